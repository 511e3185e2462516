//! Batches of masks, dense values, flow, boxes and key points.

use stoker_data::collate::targets::{
    pad_coordinates, pad_flags, pad_labels, stack_dense, stack_flows, stack_masks,
};

use super::collate::{Collate, collate_by_stage};
use super::library::{Bool, Int, MaybeClone, Tensor};
use super::staging::{Pending, Staging};
use super::upload::{self, exact_floats};
use crate::Result;
use crate::target::{Boxes, Dense, Flow, KeyPoints, Mask, RotatedBoxes};

/// A `[batch, height, width]` tensor of class ids.
impl Collate for Mask {
    type Batch = Tensor<3, Int>;

    collate_by_stage!();

    fn stage(targets: Vec<Self>, _: &mut Staging<'_>) -> Result<Pending<Self::Batch>> {
        let ids = stack_masks(&targets)?;
        Ok(Box::new(|device| Ok(upload::array(ids, device))))
    }
}

/// A `[batch, channels, height, width]` tensor.
impl Collate for Dense {
    type Batch = Tensor<4>;

    collate_by_stage!();

    fn stage(targets: Vec<Self>, _: &mut Staging<'_>) -> Result<Pending<Self::Batch>> {
        let (values, are_pictures) = (stack_dense(&targets)?, targets.iter().all(Self::is_picture));
        Ok(Box::new(move |device| match are_pictures {
            true => Ok(upload::array(values, device)),
            false => Ok(exact_floats(values, device)),
        }))
    }
}

/// The optical flow of a batch.
#[derive(Debug, MaybeClone)]
#[non_exhaustive]
pub struct FlowBatch {
    /// `[batch, 2, height, width]`, to the right and down, in pixels. It is 0 where it is not valid.
    pub vectors: Tensor<4>,
    /// `[batch, height, width]`.
    pub valid: Tensor<3, Bool>,
}

impl Collate for Flow {
    type Batch = FlowBatch;

    collate_by_stage!();

    fn stage(targets: Vec<Self>, _: &mut Staging<'_>) -> Result<Pending<Self::Batch>> {
        let (vectors, valid) = stack_flows(&targets)?;
        Ok(Box::new(|device| {
            Ok(FlowBatch {
                vectors: exact_floats(vectors, device),
                valid: upload::array(valid, device),
            })
        }))
    }
}

/// The boxes of a batch, each image's padded to the longest list.
#[derive(Debug, MaybeClone)]
#[non_exhaustive]
pub struct BoxesBatch {
    /// `[batch, boxes, 4]`, in the boxes' format. Padding is 0.
    pub boxes: Tensor<3>,
    /// `[batch, boxes]`. Padding is -1.
    pub labels: Tensor<2, Int>,
    /// How many of each image's boxes are real.
    pub counts: Vec<usize>,
}

/// The rotated boxes of a batch, each image's padded to the longest list.
#[derive(Debug, MaybeClone)]
#[non_exhaustive]
pub struct RotatedBoxesBatch {
    /// `[batch, boxes, 5]`, as [`RotatedBoxes::coordinates`] gives them. Padding is 0.
    pub boxes: Tensor<3>,
    /// `[batch, boxes]`. Padding is -1.
    pub labels: Tensor<2, Int>,
    /// How many of each image's boxes are real.
    pub counts: Vec<usize>,
}

macro_rules! collate_boxes {
    ($($boxes:ty => $batch:ident),*) => {$(
        impl Collate for $boxes {
            type Batch = $batch;

            collate_by_stage!();

            fn stage(targets: Vec<Self>, _: &mut Staging<'_>) -> Result<Pending<$batch>> {
                let boxes = pad_coordinates(targets.iter().map(Self::coordinates))?;
                let labels = pad_labels(targets.iter().map(|boxes| boxes.labels().to_vec()))?;
                let counts = targets.iter().map(Self::len).collect();
                Ok(Box::new(|device| {
                    let (boxes, labels) = (exact_floats(boxes, device), upload::array(labels, device));
                    Ok($batch { boxes, labels, counts })
                }))
            }
        }
    )*};
}

collate_boxes!(Boxes => BoxesBatch, RotatedBoxes => RotatedBoxesBatch);

/// The key points of a batch, each image's padded to the longest list.
#[derive(Debug, MaybeClone)]
#[non_exhaustive]
pub struct KeyPointsBatch {
    /// `[batch, points, 2]`, as x and y. Padding is 0.
    pub points: Tensor<3>,
    /// `[batch, points]`. Padding is not visible.
    pub visible: Tensor<2, Bool>,
    /// How many of each image's points are real.
    pub counts: Vec<usize>,
}

impl Collate for KeyPoints {
    type Batch = KeyPointsBatch;

    collate_by_stage!();

    fn stage(targets: Vec<Self>, _: &mut Staging<'_>) -> Result<Pending<KeyPointsBatch>> {
        let points = pad_coordinates(targets.iter().map(|set| set.points().to_vec()))?;
        let visible = pad_flags(targets.iter().map(|set| set.visible().to_vec()))?;
        let counts = targets.iter().map(|set| set.points().len()).collect();
        Ok(Box::new(|device| {
            let (points, visible) = (exact_floats(points, device), upload::array(visible, device));
            Ok(KeyPointsBatch { points, visible, counts })
        }))
    }
}
