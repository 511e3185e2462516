//! Doing a plan to a batch's pixels, on the host or on the device.

use std::ops::Range;

use burn::tensor::{DType, Device, Tensor};

use super::plan::{Mix, Plan};
use crate::Layout;
use crate::batch::canvas::Form;
use crate::batch::route::{Route, Stacked};
use crate::batch::upload;

pub(super) fn mix(plan: &Plan, mut stacked: Stacked, route: &Route, device: &Device) -> Tensor<4> {
    let (layout, has_blends) =
        (stacked.layout, plan.mixes.iter().any(|mix| matches!(mix, Mix::Blend(_))));
    // A blend of bytes is no byte.
    if has_blends && stacked.canvas.form == Form::Bytes {
        return route.send_with(stacked, device, |values| on_device(plan, values, layout));
    }
    on_host(plan, &mut stacked);
    route.send(stacked, device)
}

/// Goes from each image to its partner, so only the first of each such ring needs to be kept aside.
fn on_host(plan: &Plan, Stacked { canvas, layout, .. }: &mut Stacked) {
    let [count, planes, height, width, pixel_values] = match (canvas.shape, *layout) {
        ([count, channels, height, width], Layout::Chw) => [count, channels, height, width, 1],
        ([count, height, width, channels], _) => [count, 1, height, width, channels],
    };
    let pixel_bytes = pixel_values * canvas.form.value_bytes();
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
    let mut images = Vec::from_iter(canvas.values_mut::<u8>()[..count * len].chunks_exact_mut(len));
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

fn on_device(plan: &Plan, values: Tensor<4>, layout: Layout) -> Tensor<4> {
    let (count, device) = (plan.mixes.len(), values.device());
    let floats = |values: Vec<f32>, shape| upload::tensor(values, shape, (&device, DType::F32));
    let blend_share = |mix: &Mix| if let Mix::Blend(share) = mix { *share } else { 1.0 };
    let mut kept: Tensor<4> =
        floats(plan.mixes.iter().map(blend_share).collect(), [count, 1, 1, 1]);
    if plan.mixes.iter().any(|mix| matches!(mix, Mix::Cut(_))) {
        let [rows, columns] = [(0, plan.size.height), (1, plan.size.width)].map(|(axis, side)| {
            let is_cut =
                |mix: &Mix, at| matches!(mix, Mix::Cut(ranges) if ranges[axis].contains(&at));
            let flags = plan
                .mixes
                .iter()
                .flat_map(|mix| (0..side).map(move |at| f32::from(is_cut(mix, at))));
            let mut shape = [count, 1, 1, 1];
            shape[axis + if layout == Layout::Chw { 2 } else { 1 }] = side;
            floats(flags.collect(), shape)
        });
        kept = kept - rows * columns;
    }
    let partners = plan.partners.iter().map(|&partner| partner as i32).collect();
    let others = values.clone().select(0, upload::tensor(partners, [count], &device));
    values * kept.clone() + others * (kept.neg() + 1.0)
}
