//! Batches of targets whose kind is known only at run time.

use burn::tensor::{Device, Int, Tensor};

use super::AnyTarget;
use crate::Result;
use crate::batch::{BoxesBatch, Collate, InstancesBatch};
use crate::failure::incompatible;

/// A batch of [`AnyTarget`]s.
#[derive(Debug, Clone)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "there is one for each batch")]
pub enum AnyTargetBatch {
    /// The data has no targets.
    None,
    /// `[batch]`.
    Classes(Tensor<1, Int>),
    /// `[batch, height, width]`.
    Masks(Tensor<3, Int>),
    /// Padded to the longest list.
    Boxes(BoxesBatch),
    /// Likewise.
    Instances(InstancesBatch),
}

impl Collate for AnyTarget {
    type Batch = AnyTargetBatch;

    fn collate(targets: Vec<Self>, device: &Device) -> Result<AnyTargetBatch> {
        let count = targets.len();
        let (mut classes, mut masks, mut boxes, mut objects) = (vec![], vec![], vec![], vec![]);
        for target in targets {
            match target {
                Self::None => {}
                Self::Class(class) => classes.push(class),
                Self::Mask(mask) => masks.push(mask),
                Self::Boxes(each) => boxes.push(*each),
                Self::Instances(each) => objects.push(*each),
            }
        }
        match count {
            _ if classes.len() + masks.len() + boxes.len() + objects.len() == 0 => {
                Ok(AnyTargetBatch::None)
            }
            all if all == classes.len() => {
                Collate::collate(classes, device).map(AnyTargetBatch::Classes)
            }
            all if all == masks.len() => Collate::collate(masks, device).map(AnyTargetBatch::Masks),
            all if all == boxes.len() => Collate::collate(boxes, device).map(AnyTargetBatch::Boxes),
            all if all == objects.len() => {
                Collate::collate(objects, device).map(AnyTargetBatch::Instances)
            }
            _ => Err(incompatible(
                "targets of different kinds cannot share a batch; load each kind apart",
            )),
        }
    }
}
