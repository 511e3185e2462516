//! The inverse transform at full scale with AVX-512, a block at a time.
//!
//! A pass makes four vectors of sums. Each has two places of the transform, for all eight of the block's lines.

use std::arch::x86_64::*;

use super::{Axis, Block, ZIGZAG};

/// The frequencies that one multiplication takes together: the even ones, and then the odd.
const PAIRS: [[usize; 2]; 4] = [[0, 4], [2, 6], [1, 3], [5, 7]];

/// Where a pass leaves the value of a place and a line, among its 64.
const fn after_pass(place: usize, line: usize) -> usize {
    let (is_mirror, near) = (place >= 4, if place < 4 { place } else { 7 - place });
    let lane = near % 2 * 8 + line;
    near / 2 * 32 + lane / 4 * 8 + is_mirror as usize * 4 + lane % 4
}

/// For each pass and pair, the permutation that puts those two frequencies of each line side by side, twice over.
const INPUTS: [[[i16; 32]; 4]; 2] = {
    let (mut in_zigzag, mut at) = ([0; 64], 0);
    while at < 64 {
        in_zigzag[ZIGZAG[at] as usize] = at as i16;
        at += 1;
    }
    let (mut inputs, mut at) = ([[[0; 32]; 4]; 2], 0);
    while at < 4 * 32 {
        let (pair, word) = (at / 32, at % 32);
        let (frequency, line) = (PAIRS[pair][word % 2], word / 2 % 8);
        inputs[0][pair][word] = in_zigzag[8 * frequency + line];
        inputs[1][pair][word] = after_pass(line, frequency) as i16;
        at += 1;
    }
    inputs
};

/// For the places 0 and 1, and for 2 and 3, the weights of each pair.
const WEIGHTS: [[[i16; 32]; 4]; 2] = {
    let (mut weights, mut at) = ([[[0; 32]; 4]; 2], 0);
    while at < 2 * 4 * 32 {
        let (half, pair, word) = (at / 128, at / 32 % 4, at % 32);
        let (frequency, place) = (PAIRS[pair][word % 2], 2 * half + word / 16);
        weights[half][pair][word] = Axis::<8>::WEIGHTS[frequency][place] as i16;
        at += 1;
    }
    weights
};

/// The permutations that make the upper and the lower four rows of two blocks, from their packed bytes.
const OUTPUTS: [[u8; 64]; 2] = {
    let (mut outputs, mut at) = ([[0; 64]; 2], 0);
    while at < 128 {
        let (y, block, x) = (at / 16, at / 8 % 2, at % 8);
        let word = after_pass(x, y);
        let byte = word % 32 / 8 * 16 + word / 32 * 8 + word % 8;
        outputs[at / 64][at % 64] = (64 * block + byte) as u8;
        at += 1;
    }
    outputs
};

#[target_feature(enable = "avx512bw,avx512vbmi,avx512vnni")]
pub fn inverse_transform(pairs: &[[Block; 2]], table: &Block, samples: &mut [u8]) {
    let table: [__m512i; 2] = bytemuck::cast(*table);
    let output = samples.as_chunks_mut::<16>().0;
    let bytes_of = |block: &Block| {
        let [low, high]: [__m512i; 2] = bytemuck::cast(*block);
        let scaled = [_mm512_mullo_epi16(low, table[0]), _mm512_mullo_epi16(high, table[1])];
        let [low, high] = pass::<1>(pass::<0>(scaled));
        _mm512_xor_si512(_mm512_packs_epi16(low, high), _mm512_set1_epi8(i8::MIN))
    };
    for (number, [left, right]) in pairs.iter().enumerate() {
        let (left, right) = (bytes_of(left), bytes_of(right));
        for half in 0..2 {
            let rows = _mm512_permutex2var_epi8(left, bytemuck::cast(OUTPUTS[half]), right);
            let rows: [[u8; 16]; 4] = bytemuck::cast(rows);
            for y in 0..4 {
                output[(4 * half + y) * pairs.len() + number] = rows[y];
            }
        }
    }
}

/// The first pass is number 0.
#[target_feature(enable = "avx512bw,avx512vnni")]
#[inline]
fn pass<const NUMBER: usize>([low, high]: [__m512i; 2]) -> [__m512i; 2] {
    let shift = Axis::<8>::SHIFTS[NUMBER];
    let (rounding, shift) = (_mm512_set1_epi32(1 << (shift - 1)), _mm_cvtsi32_si128(shift));
    let input =
        |pair: usize| _mm512_permutex2var_epi16(low, bytemuck::cast(INPUTS[NUMBER][pair]), high);
    let inputs = [input(0), input(1), input(2), input(3)];
    let two_places = |half: usize| {
        let weights: [__m512i; 4] = bytemuck::cast(WEIGHTS[half]);
        let add = |sums, pair: usize| _mm512_dpwssd_epi32(sums, inputs[pair], weights[pair]);
        let even = add(add(rounding, 0), 1);
        let odd = add(_mm512_madd_epi16(inputs[2], weights[2]), 3);
        _mm512_packs_epi32(
            _mm512_sra_epi32(_mm512_add_epi32(even, odd), shift),
            _mm512_sra_epi32(_mm512_sub_epi32(even, odd), shift),
        )
    };
    [two_places(0), two_places(1)]
}
