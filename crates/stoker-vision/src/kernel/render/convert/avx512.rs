//! With AVX-512, sixteen outputs are one load and one permutation.

use std::arch::x86_64::*;

use smallvec::SmallVec;

use super::each_row;
use crate::Pixel;
use crate::kernel::axis::Walk;
use crate::kernel::render::{Gather, Rescale};

pub const LANES: usize = 16;
/// The first byte of each lane.
const LOW_BYTES: u64 = 0x1111_1111_1111_1111;

/// How to make sixteen neighbouring outputs from a source row.
#[derive(Clone, Copy)]
struct Group {
    picks: __m512i,
    /// Where the load starts, and the bytes of it that are read.
    start: usize,
    loaded: u64,
    /// The outputs that are not the fill.
    shown: u16,
    column: usize,
}

/// Returns `false` if sixteen neighbouring outputs lie too far apart for one load.
#[target_feature(enable = "avx512bw,avx512vbmi")]
pub fn convert<S: Pixel>(
    gather: &Gather<S>,
    rescale: &[Rescale],
    upcoming: &[u8],
    output: &mut [f32],
) -> bool {
    let width = gather.columns.len();
    // With a count that is known, the plan of a small image stays in registers.
    if width == 2 * LANES {
        let groups = group_at(gather, 0).zip(group_at(gather, LANES)).map(<[_; 2]>::from);
        return groups.map(|groups| follow(groups, gather, rescale, upcoming, output)).is_some();
    }
    // The last group steps back to overlap its neighbour.
    let columns = (0..width).step_by(LANES).map(|column| column.min(width - LANES));
    let groups: Option<SmallVec<[_; 16]>> =
        columns.map(|column| group_at(gather, column)).collect();
    groups.map(|groups| follow(&groups[..], gather, rescale, upcoming, output)).is_some()
}

#[target_feature(enable = "avx512bw,avx512vbmi")]
fn follow<S: Pixel>(
    groups: impl AsRef<[Group]>,
    gather: &Gather<S>,
    rescale: &[Rescale],
    upcoming: &[u8],
    output: &mut [f32],
) {
    let end = |group: &Group| group.start + 64 - group.loaded.leading_zeros() as usize;
    let reach = groups.as_ref().iter().map(end).fold(0, usize::max);
    each_row(
        gather,
        rescale,
        reach,
        upcoming,
        output,
        |source, Rescale { shift, scale }, fill, row| {
            for group in groups.as_ref() {
                // SAFETY: the bytes that are read end within `reach`, and `source` is at least that long.
                let bytes = unsafe {
                    _mm512_maskz_loadu_epi8(group.loaded, source.as_ptr().add(group.start).cast())
                };
                let mut values = _mm512_cvtepi32_ps(_mm512_maskz_permutexvar_epi8(
                    LOW_BYTES,
                    group.picks,
                    bytes,
                ));
                for stage in 0..Rescale::STAGES {
                    values = _mm512_mul_ps(
                        _mm512_sub_ps(values, _mm512_set1_ps(shift[stage])),
                        _mm512_set1_ps(scale[stage]),
                    );
                }
                let values = _mm512_mask_blend_ps(group.shown, _mm512_set1_ps(fill), values);
                // SAFETY: no group starts later than `LANES` before the row's end.
                unsafe { _mm512_storeu_ps(row.as_mut_ptr().add(group.column), values) };
            }
        },
    );
}

#[target_feature(enable = "avx512bw")]
#[inline]
fn group_at<S>(gather: &Gather<S>, column: usize) -> Option<Group> {
    let lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    let stride = gather.source.pixel_stride as i32;
    let (mut offsets, mut shown, mut run_start) = (_mm512_setzero_si512(), 0, 0);
    for run in gather.columns.runs() {
        let within = _mm512_add_epi32(lanes, _mm512_set1_epi32(column as i32 - run_start));
        run_start += run.len() as i32;
        let step = match run.walk {
            Walk::Forward => stride,
            Walk::Backward => -stride,
            Walk::Repeat => 0,
            Walk::Fill => continue,
        };
        let own = _mm512_cmplt_epu32_mask(within, _mm512_set1_epi32(run.len() as i32));
        let first = _mm512_set1_epi32(run.source(0) as i32 * stride);
        let steps = _mm512_mullo_epi32(within, _mm512_set1_epi32(step));
        (offsets, shown) = (_mm512_mask_add_epi32(offsets, own, first, steps), shown | own);
    }
    let last = _mm512_reduce_max_epi32(offsets);
    let start = _mm512_mask_reduce_min_epi32(shown, offsets).min(last);
    let picks = _mm512_sub_epi32(offsets, _mm512_set1_epi32(start));
    let loaded = u64::MAX >> 63_u32.checked_sub((last - start) as u32)?;
    Some(Group { picks, start: start as usize, loaded, shown, column })
}
