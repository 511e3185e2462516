//! Look-up tables and histograms of bytes.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "aarch64")]
mod neon;

use stoker_core::cpu::{Level, level};

/// The output for each byte.
pub(crate) type Table = [u8; 256];

pub(crate) fn tabulate(function: impl Fn(u8) -> u8) -> Table {
    std::array::from_fn(|byte| function(byte as u8))
}

pub(crate) fn look_up(table: &Table, input: &[u8], output: &mut [u8]) {
    let done = match level() {
        Level::Plain => 0,
        #[cfg(target_arch = "wasm32")]
        Level::Simd128 => 0,
        #[cfg(target_arch = "aarch64")]
        // SAFETY: `level` found NEON on this processor.
        Level::Neon => unsafe { neon::look_up(table, input, output) },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `level` found AVX2 on this processor.
        Level::Avx2 => unsafe { avx2::look_up(table, input, output) },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `level` found AVX-512 with VBMI on this processor.
        Level::Avx512 => unsafe { avx512::look_up(table, input, output) },
    };
    for (value, &byte) in output[done..].iter_mut().zip(&input[done..]) {
        *value = table[usize::from(byte)];
    }
}

/// The table that spreads a plane's bytes evenly, by Pillow's and torchvision's rule.
pub(crate) fn equalizer(plane: &[u8]) -> Table {
    // Neighbours are often equal, and would wait for each other on a single count.
    let mut partial = [[0usize; 256]; 4];
    let (blocks, rest) = plane.as_chunks::<4>();
    for block in blocks {
        for (counts, &byte) in partial.iter_mut().zip(block) {
            counts[usize::from(byte)] += 1;
        }
    }
    rest.iter().for_each(|&byte| partial[0][usize::from(byte)] += 1);
    let counts: [usize; 256] =
        std::array::from_fn(|byte| partial.iter().map(|counts| counts[byte]).sum());

    let step = (plane.len() - counts.iter().rfind(|&&count| count > 0).unwrap_or(&0)) / 255;
    let mut below = step / 2;
    std::array::from_fn(|byte| {
        let level = below.checked_div(step).map_or(byte, |level| level.min(255));
        below += counts[byte];
        level as u8
    })
}
