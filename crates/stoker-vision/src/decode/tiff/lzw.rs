//! TIFF's LZW, as in section 13 of its specification.
//!
//! Every string of the table lies in the output already, so a code is a copy from there and not a walk along a chain.

use std::hint::select_unpredictable;

const CLEAR: usize = 256;
const END: usize = 257;
const MOST_CODES: usize = 1 << 12;
/// Most strings are copied as one block of this size.
const BLOCK: usize = 16;
/// What the codes of single bytes are copied from.
static BYTES: [u8; CLEAR + BLOCK] = {
    let (mut bytes, mut at) = ([0; _], 0);
    while at < CLEAR {
        bytes[at] = at as u8;
        at += 1;
    }
    bytes
};

/// `None` unless `stream` starts with a clear code, is sound, and fills `output`.
pub(super) fn decompress(stream: &[u8], output: &mut [u8]) -> Option<()> {
    // Where each code's string starts. It ends with the first byte of the string that was written after it.
    let mut starts = Box::new([0; MOST_CODES + 1]);
    (0..=CLEAR).for_each(|byte| starts[byte] = byte);
    let (mut bit, mut width, mut next, mut len) = (0, 9, None, 0);
    while len < output.len() {
        let rest = stream.get(bit / 8..)?;
        let bytes = rest
            .first_chunk()
            .copied()
            .unwrap_or_else(|| std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0)));
        let code = (u32::from_be_bytes(bytes) << (bit % 8) >> (32 - width)) as usize;
        bit += width;
        if code == CLEAR {
            (width, next) = (9, Some(END + 1));
            continue;
        }
        // This code's string and the first byte of the following one become the code `own`.
        let own = next.filter(|&own| own <= MOST_CODES && code != END && code < own)?;
        starts[own] = len;
        let (start, is_byte) = (starts[code], code < CLEAR);
        let count = starts[code + 1] - start + usize::from(!is_byte);
        if count <= BLOCK && code + 1 < own && len + BLOCK <= output.len() {
            // In a noisy image no branch could foresee which it is.
            let block = *select_unpredictable(is_byte, &BYTES[..], output)[start..]
                .first_chunk::<BLOCK>()?;
            output[len..][..BLOCK].copy_from_slice(&block);
            len += count;
        } else if is_byte {
            output[len] = code as u8;
            len += 1;
        } else {
            // The newest code ends with a byte that it has only just written.
            let count = count.min(output.len() - len);
            output.copy_within(start..start + count - 1, len);
            output[len + count - 1] = output[start + count - 1];
            len += count;
        }
        next = Some(own + 1);
        width += usize::from(own + 1 == 1 << width && width < 12);
    }
    (bit <= 8 * stream.len()).then_some(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Generator;

    #[test]
    fn it_reads_what_weezl_writes_and_refuses_it_cut_short() {
        let mut rng = Generator::new(26);
        for case in 0..60 {
            let values = [1, 2, 16, 256][case % 4];
            let bytes = Vec::from_iter((0..1 + rng.below(30_000)).map(|_| rng.below(values) as u8));
            let stream = weezl::encode::Encoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8)
                .encode(&bytes)
                .unwrap();
            let mut found = vec![0; bytes.len()];
            assert!(decompress(&stream, &mut found).is_some() && found == bytes);
            assert!(decompress(&stream[..stream.len().saturating_sub(5)], &mut found).is_none());
        }
    }
}
