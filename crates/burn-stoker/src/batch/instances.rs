//! Batches of whole objects.

use stoker_data::collate::targets::HostInstances;

use super::collate::{Collate, collate_by_stage};
use super::library::{Bool, Int, MaybeClone, Tensor};
use super::staging::{Pending, Staging};
use super::upload::{self, exact_floats};
use crate::Result;
use crate::target::{ImageId, Instances};

/// The objects of a batch, each image's padded to the longest list, and to at least one.
/// [`FormatInstances`](crate::transform::FormatInstances) says in what form.
#[derive(Debug, MaybeClone)]
#[non_exhaustive]
pub struct InstancesBatch {
    /// `[batch, objects, 4]`. Padding is 0.
    pub boxes: Tensor<3>,
    /// `[batch, objects]`. Padding is -1.
    pub labels: Tensor<2, Int>,
    /// `[batch, objects]`: false for padding.
    pub valid: Tensor<2, Bool>,
    /// `[batch, objects]`: the regions of many objects.
    pub crowd: Tensor<2, Bool>,
    /// `[batch, objects]`: the objects that VOC calls difficult.
    pub difficult: Tensor<2, Bool>,
    /// `[batch, objects, height, width]`, if a `mask_stride` asks for them.
    pub masks: Option<Tensor<4, Bool>>,
    /// `[batch, objects, points, 3]`, as x, y and visibility, if any object has some. A point that is not
    /// labelled, or has left the image, is zeros.
    pub key_points: Option<Tensor<4>>,
    /// How many of each image's objects are real.
    pub counts: Vec<usize>,
    /// Each image's id. It is empty unless they all have one.
    pub ids: Vec<ImageId>,
}

impl Collate for Instances {
    type Batch = InstancesBatch;

    collate_by_stage!();

    fn stage(targets: Vec<Self>, _: &mut Staging<'_>) -> Result<Pending<InstancesBatch>> {
        let host = HostInstances::new(&targets)?;
        let counts = targets.iter().map(Self::len).collect();
        let ids: Option<_> = targets.iter().map(|own| own.id().cloned()).collect();
        Ok(Box::new(|device| {
            Ok(InstancesBatch {
                boxes: exact_floats(host.boxes, device),
                labels: upload::array(host.labels, device),
                valid: upload::array(host.valid, device),
                crowd: upload::array(host.crowd, device),
                difficult: upload::array(host.difficult, device),
                masks: host.masks.map(|masks| upload::array(masks, device)),
                key_points: host.key_points.map(|points| exact_floats(points, device)),
                counts,
                ids: ids.unwrap_or_default(),
            })
        }))
    }
}
