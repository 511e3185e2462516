//! A target whose kind is known only at run time.

use burn::tensor::{Device, Int, Tensor};

use crate::Result;
use crate::batch::{BoxesBatch, Collate, InstancesBatch};
use crate::failure::incompatible;
use crate::target::{Boxes, Instances, Mask, Parts, Target};

/// The target of an [`AnyDataset`](super::AnyDataset)'s sample.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum AnyTarget {
    /// The data has no targets.
    None,
    /// A class index.
    Class(usize),
    /// A class id for each pixel.
    Mask(Mask),
    /// Boxes, each with a class index.
    Boxes(Box<Boxes>),
    /// Objects, with whatever masks and key points they have.
    Instances(Box<Instances>),
}

impl AnyTarget {
    pub(super) fn boxes(&self) -> Option<Boxes> {
        match self {
            Self::Boxes(boxes) => Some(Boxes::clone(boxes)),
            Self::Instances(instances) => Some(instances.boxes()),
            _ => None,
        }
    }
}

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

impl Target for AnyTarget {
    fn parts<'a>(&'a mut self, parts: &mut Parts<'a>) {
        match self {
            Self::None | Self::Class(_) => {}
            Self::Mask(mask) => mask.parts(parts),
            Self::Boxes(boxes) => boxes.parts(parts),
            Self::Instances(instances) => instances.parts(parts),
        }
    }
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

macro_rules! any_target_from {
    ($($target:ty: $given:pat => $any:expr),*) => {$(
        impl From<$target> for AnyTarget {
            fn from($given: $target) -> Self {
                $any
            }
        }
    )*};
}

any_target_from! {
    (): () => Self::None,
    usize: class => Self::Class(class),
    Mask: mask => Self::Mask(mask),
    Boxes: boxes => Self::Boxes(boxes.into()),
    Instances: instances => Self::Instances(instances.into())
}
