//! Look-up tables on bytes.

/// The output for each byte.
pub(crate) type Table = [u8; 256];

pub(crate) fn tabulate(function: impl Fn(u8) -> u8) -> Table {
    std::array::from_fn(|byte| function(byte as u8))
}

pub(crate) fn look_up(table: &Table, input: &[u8], output: &mut [u8]) {
    for (value, &byte) in output.iter_mut().zip(input) {
        *value = table[usize::from(byte)];
    }
}
