//! Look-up tables and histograms of bytes.

/// The output for each byte.
pub(crate) type Table = [u8; 256];

pub(crate) fn tabulate(function: impl Fn(u8) -> u8) -> Table {
    std::array::from_fn(|byte| function(byte as u8))
}

pub(crate) fn look_up(table: &Table, input: &[u8], output: &mut [u8]) {
    let done = match stoker_cpu::level() {
        stoker_cpu::Level::Plain => 0,
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `level` found AVX2 on this processor.
        stoker_cpu::Level::Avx2 => unsafe { x86::look_up_avx2(table, input, output) },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `level` found AVX-512 with VBMI on this processor.
        stoker_cpu::Level::Avx512 => unsafe { x86::look_up_avx512(table, input, output) },
    };
    for (value, &byte) in output[done..].iter_mut().zip(&input[done..]) {
        *value = table[usize::from(byte)];
    }
}

/// Both give the number of bytes done, which is that of the whole vectors.
#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::Table;

    #[target_feature(enable = "avx2")]
    pub fn look_up_avx2(table: &Table, input: &[u8], output: &mut [u8]) -> usize {
        let rows =
            bytemuck::cast::<_, [__m128i; 16]>(*table).map(|row| _mm256_broadcastsi128_si256(row));
        let blocks = input.as_chunks::<32>().0;
        for (result, &block) in output.as_chunks_mut::<32>().0.iter_mut().zip(blocks) {
            let (mut bytes, mut found): (__m256i, _) =
                (bytemuck::cast(block), _mm256_setzero_si256());
            for row in rows {
                // Only bytes below 16 keep their top bit clear, and the shuffle zeroes the others.
                found = _mm256_or_si256(
                    found,
                    _mm256_shuffle_epi8(row, _mm256_adds_epu8(bytes, _mm256_set1_epi8(0x70))),
                );
                bytes = _mm256_sub_epi8(bytes, _mm256_set1_epi8(16));
            }
            *result = bytemuck::cast(found);
        }
        blocks.len() * 32
    }

    #[target_feature(enable = "avx512bw,avx512vbmi")]
    pub fn look_up_avx512(table: &Table, input: &[u8], output: &mut [u8]) -> usize {
        // SAFETY: the reference is to 64 bytes, and the load needs no alignment.
        let load = |bytes: &[u8; 64]| unsafe { _mm512_loadu_si512(bytes.as_ptr().cast()) };
        let [a, b, c, d] = std::array::from_fn(|quarter| load(&table.as_chunks().0[quarter]));
        let blocks = input.as_chunks::<64>().0;
        for (result, block) in output.as_chunks_mut::<64>().0.iter_mut().zip(blocks) {
            let bytes = load(block);
            let found = _mm512_mask_blend_epi8(
                _mm512_movepi8_mask(bytes),
                _mm512_permutex2var_epi8(a, bytes, b),
                _mm512_permutex2var_epi8(c, bytes, d),
            );
            // SAFETY: likewise for the store.
            unsafe { _mm512_storeu_si512(result.as_mut_ptr().cast(), found) };
        }
        blocks.len() * 64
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
