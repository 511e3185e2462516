//! With AVX2, eight outputs are two loads and one shuffle.

use std::arch::x86_64::*;

use smallvec::SmallVec;

use super::{LOAD_BYTES, each_row};
use crate::Pixel;
use crate::kernel::axis::Walk;
use crate::kernel::render::{Gather, Rescale};

pub const LANES: usize = 8;
const FILL: u32 = u32::MAX;

/// How to make eight neighbouring outputs from a source row.
#[derive(Clone, Copy)]
struct Group {
    shuffle: __m256i,
    /// Where the loads for outputs 0..4 and 4..8 start.
    loads: [u32; 2],
    column: usize,
}

struct Plan {
    groups: SmallVec<[Group; 32]>,
    /// No load reads this many bytes into a row, or more.
    reach: usize,
}

#[target_feature(enable = "avx2")]
pub fn convert<S: Pixel, const HAS_FILL: bool>(
    gather: &Gather<S>,
    rescale: &[Rescale],
    upcoming: &[u8],
    output: &mut [f32],
) -> bool {
    let mut plan = Plan { groups: SmallVec::new(), reach: 0 };
    if !make_plan(gather, &mut plan) {
        return false;
    }
    // With a count that is known, the plan of a small image stays in registers.
    match <[Group; 4]>::try_from(plan.groups.as_slice()) {
        Ok(groups) => follow::<S, HAS_FILL>(groups, plan.reach, gather, rescale, upcoming, output),
        Err(_) => follow::<S, HAS_FILL>(
            plan.groups.as_slice(),
            plan.reach,
            gather,
            rescale,
            upcoming,
            output,
        ),
    }
    true
}

/// `groups` and `reach` are the plan of `gather`.
#[target_feature(enable = "avx2")]
fn follow<S: Pixel, const HAS_FILL: bool>(
    groups: impl AsRef<[Group]>,
    reach: usize,
    gather: &Gather<S>,
    rescale: &[Rescale],
    upcoming: &[u8],
    output: &mut [f32],
) {
    each_row(
        gather,
        rescale,
        reach,
        upcoming,
        output,
        |source, Rescale { shift, scale }, fill, row| {
            for group in groups.as_ref() {
                let (low, high) = (group.loads[0] as usize, group.loads[1] as usize);
                // SAFETY: both loads end within `reach`, and `source` is at least that long.
                let loaded = unsafe {
                    _mm256_loadu2_m128i(
                        source.as_ptr().add(high).cast(),
                        source.as_ptr().add(low).cast(),
                    )
                };
                let mut values = _mm256_cvtepi32_ps(_mm256_shuffle_epi8(loaded, group.shuffle));
                for stage in 0..Rescale::STAGES {
                    values = _mm256_mul_ps(
                        _mm256_sub_ps(values, _mm256_set1_ps(shift[stage])),
                        _mm256_set1_ps(scale[stage]),
                    );
                }
                let is_fill = _mm256_castsi256_ps(_mm256_slli_epi32::<24>(group.shuffle));
                let values = if HAS_FILL {
                    _mm256_blendv_ps(values, _mm256_set1_ps(fill), is_fill)
                } else {
                    values
                };
                // SAFETY: the plan keeps `column + LANES` within the row's length.
                unsafe { _mm256_storeu_ps(row.as_mut_ptr().add(group.column), values) };
            }
        },
    );
}

/// Returns `false` if four neighbouring outputs lie too far apart for one load.
#[target_feature(enable = "avx2")]
fn make_plan<S>(gather: &Gather<S>, plan: &mut Plan) -> bool {
    let width = gather.columns.len();
    let stride = gather.source.pixel_stride as i32;
    let lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    let runs = gather.columns.runs();
    let (mut first_run, mut first_run_start) = (0, 0);

    for group in 0..width.div_ceil(LANES) {
        // The last group steps back to overlap its neighbour.
        let column = (group * LANES).min(width - LANES);
        while first_run_start + runs[first_run].len() <= column {
            first_run_start += runs[first_run].len();
            first_run += 1;
        }
        let mut offsets = _mm256_setzero_si256();
        let mut run_start = first_run_start;
        for run in &runs[first_run..] {
            if run_start >= column + LANES {
                break;
            }
            let (first, step) = match run.walk {
                Walk::Forward => (run.source(0) as i32 * stride, stride),
                Walk::Backward => (run.source(0) as i32 * stride, -stride),
                Walk::Repeat => (run.source(0) as i32 * stride, 0),
                Walk::Fill => (FILL as i32, 0),
            };
            let within =
                _mm256_add_epi32(lanes, _mm256_set1_epi32(column as i32 - run_start as i32));
            let of_run = _mm256_add_epi32(
                _mm256_set1_epi32(first),
                _mm256_mullo_epi32(within, _mm256_set1_epi32(step)),
            );
            offsets = _mm256_blendv_epi8(
                offsets,
                of_run,
                _mm256_cmpgt_epi32(within, _mm256_set1_epi32(-1)),
            );
            run_start += run.len();
        }

        let is_fill = _mm256_cmpeq_epi32(offsets, _mm256_set1_epi32(FILL as i32));
        let pairs = _mm256_min_epu32(offsets, _mm256_shuffle_epi32::<0b10_11_00_01>(offsets));
        let lowest = _mm256_min_epu32(pairs, _mm256_shuffle_epi32::<0b01_00_11_10>(pairs));
        // Four fills in a row read nothing, so any load in bounds will do.
        let lowest = _mm256_max_epi32(lowest, _mm256_setzero_si256());
        let picks = _mm256_andnot_si256(is_fill, _mm256_sub_epi32(offsets, lowest));
        if _mm256_testz_si256(picks, _mm256_set1_epi32(-(LOAD_BYTES as i32))) == 0 {
            return false;
        }
        // A set top bit makes the shuffle write zero; in a lane's low byte it also marks a fill.
        let zeroed = _mm256_or_si256(_mm256_set1_epi32(0x8080_8000_u32 as i32), is_fill);
        let loads =
            [_mm256_extract_epi32::<0>(lowest) as u32, _mm256_extract_epi32::<4>(lowest) as u32];
        plan.reach = plan.reach.max(loads[0].max(loads[1]) as usize + LOAD_BYTES);
        plan.groups.push(Group { shuffle: _mm256_or_si256(picks, zeroed), loads, column });
    }
    true
}
