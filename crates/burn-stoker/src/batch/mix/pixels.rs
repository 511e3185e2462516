//! Doing a plan to a batch's pixels, on the host or on the device.

use std::ops::Range;

use stoker_data::collate::Values;

use super::super::library::{self, Tensor};
use super::super::route::StagedImages;
use super::super::stacker::Stacked;
use super::super::upload;
use super::plan::{Mix, Plan};
use crate::Layout;

/// Gives whether it has mixed them. A blend of bytes is no byte, so that is left to the device.
pub(super) fn try_on_host(plan: &Plan, images: &mut StagedImages) -> bool {
    let Some(stacked) = images.stacked() else { return false };
    let has_blends = plan.mixes.iter().any(|mix| matches!(mix, Mix::Blend(_)));
    let is_possible = !has_blends || stacked.buffer.values == Values::Floats;
    if is_possible {
        on_host(plan, stacked);
    }
    is_possible
}

/// Goes from each image to its partner, so only the first of each such ring needs to be kept aside.
fn on_host(plan: &Plan, Stacked { buffer, layout, .. }: &mut Stacked) {
    let [count, planes, height, width, pixel_values] = match (buffer.shape, *layout) {
        ([count, channels, height, width], Layout::Chw) => [count, channels, height, width, 1],
        ([count, height, width, channels], _) => [count, 1, height, width, channels],
    };
    let pixel_bytes = pixel_values * buffer.values.size();
    let len = planes * height * width * pixel_bytes;
    let for_each_span = |mix: &Mix, work: &mut dyn FnMut(Range<usize>)| match mix {
        Mix::Nothing => {}
        Mix::Blend(_) => work(0..len),
        Mix::Cut([rows, columns]) => {
            for row in (0..planes).flat_map(|plane| rows.clone().map(move |y| plane * height + y)) {
                work(
                    (row * width + columns.start) * pixel_bytes
                        ..(row * width + columns.end) * pixel_bytes,
                );
            }
        }
    };
    let take = |mix: &Mix, own: &mut [u8], other: &[u8]| match *mix {
        Mix::Blend(share) => {
            blend(bytemuck::cast_slice_mut(own), bytemuck::cast_slice(other), share)
        }
        _ => for_each_span(mix, &mut |span| own[span.clone()].copy_from_slice(&other[span])),
    };
    let mut images = Vec::from_iter(buffer.memory.bytes_mut()[..count * len].chunks_exact_mut(len));
    let (mut aside, mut is_done) = (vec![0f32; len.div_ceil(size_of::<f32>())], vec![false; count]);
    let aside = &mut bytemuck::cast_slice_mut(&mut aside)[..len];
    while let Some(first) = is_done.iter().position(|is_done| !is_done) {
        let next = |&at: &usize| Some(plan.partners[at]).filter(|&partner| partner != first);
        let ring = Vec::from_iter(std::iter::successors(Some(first), next));
        let last = ring[ring.len() - 1];
        for_each_span(&plan.mixes[last], &mut |span| {
            aside[span.clone()].copy_from_slice(&images[first][span])
        });
        for &pair in ring.array_windows() {
            let [own, other] = images.get_disjoint_mut(pair).expect("a ring has no image twice");
            take(&plan.mixes[pair[0]], own, other);
        }
        take(&plan.mixes[last], images[last], aside);
        ring.into_iter().for_each(|position| is_done[position] = true);
    }
}

fn blend(own: &mut [f32], other: &[f32], own_share: f32) {
    for (own, other) in own.iter_mut().zip(other) {
        *own = *own * own_share + other * (1.0 - own_share);
    }
}

pub fn on_device(plan: &Plan, values: Tensor<4>, layout: Layout) -> Tensor<4> {
    let (count, device) = (plan.mixes.len(), values.device());
    let floats = |values: Vec<f32>, shape| upload::floats(values, shape, &device);
    let blend_share = |mix: &Mix| if let Mix::Blend(share) = mix { *share } else { 1.0 };
    let kept: Tensor<4> = floats(plan.mixes.iter().map(blend_share).collect(), [count, 1, 1, 1]);
    if !plan.mixes.iter().any(|mix| matches!(mix, Mix::Cut(_))) {
        return with_partners::<4>(plan, values, kept);
    }
    let [rows, columns] = [(0, plan.size.height), (1, plan.size.width)].map(|(axis, side)| {
        let is_cut = |mix: &Mix, at| matches!(mix, Mix::Cut(ranges) if ranges[axis].contains(&at));
        let flags =
            plan.mixes.iter().flat_map(|mix| (0..side).map(move |at| f32::from(is_cut(mix, at))));
        let mut shape = [count, 1, 1, 1];
        shape[axis + if layout == Layout::Chw { 2 } else { 1 }] = side;
        floats(flags.collect(), shape)
    });
    with_partners::<4>(plan, values, kept - rows * columns)
}

/// Keeps a share of each value, and takes the rest from the partner's.
pub fn with_partners<const D: usize>(plan: &Plan, values: Tensor<D>, kept: Tensor<D>) -> Tensor<D> {
    let partners = Vec::from_iter(plan.partners.iter().map(|&partner| partner as i32));
    let partners = upload::tensor(partners, [plan.partners.len()], &values.device());
    library::blend::<D>(values, partners, kept)
}
