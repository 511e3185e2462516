//! Stacking masks and dense values, and padding lists of objects, on the host.

use stoker_vision::internal::{batch_box, batch_key_points, batch_mask_size, paint_masks};

use super::{Buffer, HostArray, Number, Zeroed};
use crate::failure::incompatible;
use crate::target::{Dense, Flow, Instance, Instances, Mask};
use crate::{Depth, Image, Layout, Result, Size};

/// The shape `[lists, longest]`, and each list followed by `filler`. That length is at least 1, since not every
/// backend has empty tensors.
fn padded<T: Clone>(
    lists: impl Iterator<Item = Vec<T>>,
    filler: T,
) -> ([usize; 2], impl Iterator<Item = T>) {
    let lists: Vec<_> = lists.collect();
    let longest = lists.iter().map(Vec::len).max().unwrap_or(0).max(1);
    let pad =
        move |list: Vec<T>| list.into_iter().chain(std::iter::repeat(filler.clone())).take(longest);
    ([lists.len(), longest], lists.into_iter().flat_map(pad))
}

/// `[lists, longest]`, padded with false.
pub fn pad_flags<B: Buffer<bool>>(lists: impl Iterator<Item = Vec<bool>>) -> Result<HostArray<B>> {
    let (shape, flags) = padded(lists, false);
    HostArray::collect(shape.into(), flags)
}

/// `[lists, longest, N]`, padded with zeros.
pub fn pad_coordinates<const N: usize, B: Buffer<f32>>(
    lists: impl Iterator<Item = Vec<[f32; N]>>,
) -> Result<HostArray<B>> {
    let ([count, longest], coordinates) = padded(lists, [0.0; N]);
    HostArray::collect(vec![count, longest, N], coordinates.flatten())
}

/// `[lists, longest]` class indices, padded with -1.
pub fn pad_labels<B: Buffer<i32>>(lists: impl Iterator<Item = Vec<usize>>) -> Result<HostArray<B>> {
    let narrow = |labels: Vec<usize>| {
        usize::check(&labels).map_err(|(_, error)| error)?;
        Ok(labels.into_iter().map(usize::stored).collect())
    };
    let (shape, labels) = padded(lists.map(narrow).collect::<Result<Vec<_>>>()?.into_iter(), -1);
    HostArray::collect(shape.into(), labels)
}

/// `[batch, height, width]` class ids.
pub fn stack_masks<B: Buffer<i32>>(masks: &[Mask]) -> Result<HostArray<B>> {
    let size = masks.first().map_or(Size::new(0, 0), |mask| mask.image().size());
    let mut ids = HostArray::<B>::with_capacity(vec![masks.len(), size.height, size.width])?;
    for mask in masks.iter().map(Mask::image) {
        if mask.channels() != 1 || mask.size() != size {
            return Err(incompatible(format!(
                "a batch takes masks of one channel and one size, {size:#}, but one has the shape {:?}; merge or resize it",
                mask.shape()
            )));
        }
        match mask.depth() {
            Depth::U8 => u8::append(&mask.to_vec()?, &mut ids.values)?,
            _ => u16::append(&mask.to_vec()?, &mut ids.values)?,
        }
    }
    Ok(ids)
}

/// `[batch, channels, height, width]`.
pub fn stack_dense<B: Zeroed<f32>>(targets: &[Dense]) -> Result<HostArray<B>> {
    let planes = targets.iter().map(Dense::to_floats).collect::<Result<Vec<_>>>()?;
    let shape @ [channels, height, width] = planes.first().map_or([1; 3], Image::shape);
    let mut array = HostArray::<B>::zeros(vec![planes.len(), channels, height, width])?;
    let slots = array.values.as_mut().chunks_exact_mut(channels * height * width);
    for (plane, slot) in planes.iter().zip(slots) {
        if plane.shape() != shape {
            return Err(incompatible(format!(
                "dense targets of the shapes {shape:?} and {:?} cannot share a batch; make them alike",
                plane.shape()
            )));
        }
        plane.write_to(slot)?;
    }
    Ok(array)
}

/// The vectors as `[batch, 2, height, width]`, and whether each is valid as `[batch, height, width]`.
pub fn stack_flows<Floats: Buffer<f32>, Flags: Buffer<bool>>(
    flows: &[Flow],
) -> Result<(HostArray<Floats>, HostArray<Flags>)> {
    let size = flows.first().map_or(Size::new(1, 1), |flow| flow.image().size());
    let mut vectors =
        HostArray::<Floats>::with_capacity(vec![flows.len(), 2, size.height, size.width])?;
    let mut valid = HostArray::<Flags>::with_capacity(vec![flows.len(), size.height, size.width])?;
    for flow in flows.iter().map(Flow::image) {
        if flow.size() != size {
            return Err(incompatible(format!(
                "flows of {size:#} and {} cannot share a batch; make them alike",
                flow.size()
            )));
        }
        let planes = flow.clone().with_layout(Layout::Chw).to_vec::<f32>()?;
        let (own, flags) = planes.split_at(2 * size.height * size.width);
        vectors.values.append(own.iter().copied());
        valid.values.append(flags.iter().map(|&flag| flag > 0.0));
    }
    Ok((vectors, valid))
}

/// A batch's objects on the host, each image's padded to the longest list. burn-stoker's `InstancesBatch`
/// describes the fields.
#[allow(missing_docs)]
pub struct HostInstances<Floats, Integers, Flags> {
    pub boxes: HostArray<Floats>,
    pub labels: HostArray<Integers>,
    pub valid: HostArray<Flags>,
    pub crowd: HostArray<Flags>,
    pub difficult: HostArray<Flags>,
    pub masks: Option<HostArray<Flags>>,
    pub key_points: Option<HostArray<Floats>>,
}

impl<Floats: Buffer<f32>, Integers: Buffer<i32>, Flags: Zeroed<bool>>
    HostInstances<Floats, Integers, Flags>
{
    /// Pads `targets`, and paints their masks.
    pub fn new(targets: &[Instances]) -> Result<Self> {
        let flags = |of: fn(&Instance) -> bool| pad_flags(each(targets, |_, object| of(object)));
        let labels = pad_labels(each(targets, |_, object| object.label()))?;
        Ok(Self {
            boxes: pad_coordinates(each(targets, batch_box))?,
            valid: flags(|_| true)?,
            crowd: flags(Instance::is_crowd)?,
            difficult: flags(Instance::is_difficult)?,
            masks: painted_masks(targets, labels.shape[1])?,
            key_points: key_points(targets)?,
            labels,
        })
    }
}

/// For each image, the list of what `of` gives for its objects.
fn each<T>(
    targets: &[Instances],
    of: impl Fn(&Instances, &Instance) -> T,
) -> impl Iterator<Item = Vec<T>> {
    targets.iter().map(move |own| own.objects().iter().map(|object| of(own, object)).collect())
}

fn painted_masks<B: Zeroed<bool>>(
    targets: &[Instances],
    longest: usize,
) -> Result<Option<HostArray<B>>> {
    let size = targets.first().and_then(batch_mask_size);
    if targets.iter().any(|own| batch_mask_size(own) != size) {
        return Err(incompatible(
            "masks of different sizes cannot share a batch; give each image one size and one mask_stride",
        ));
    }
    let Some(Size { height, width, .. }) = size else { return Ok(None) };
    let mut masks = HostArray::<B>::zeros(vec![targets.len(), longest, height, width])?;
    let slots = masks.values.as_mut().chunks_exact_mut((longest * height * width).max(1));
    targets.iter().zip(slots).try_for_each(|(own, pixels)| paint_masks(own, pixels))?;
    Ok(Some(masks))
}

fn key_points<B: Buffer<f32>>(targets: &[Instances]) -> Result<Option<HostArray<B>>> {
    let (sides, objects) = padded(each(targets, batch_key_points), Vec::new());
    let objects = Vec::from_iter(objects);
    if objects.iter().all(Vec::is_empty) {
        return Ok(None);
    }
    let HostArray { values, shape } = pad_coordinates(objects.into_iter())?;
    Ok(Some(HostArray { values, shape: [&sides, &shape[1..]].concat() }))
}
