//! A target whose kind is known only at run time.

use burn::tensor::{Device, Int, Tensor};

use crate::Result;
use crate::batch::{BoxesBatch, Collate};
use crate::failure::incompatible;
use crate::target::{Boxes, Mask, Parts, Target};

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
}

impl Target for AnyTarget {
    fn parts<'a>(&'a mut self, parts: &mut Parts<'a>) {
        match self {
            Self::None | Self::Class(_) => {}
            Self::Mask(mask) => mask.parts(parts),
            Self::Boxes(boxes) => boxes.parts(parts),
        }
    }
}

impl Collate for AnyTarget {
    type Batch = AnyTargetBatch;

    fn collate(targets: Vec<Self>, device: &Device) -> Result<AnyTargetBatch> {
        let (count, mut classes, mut masks, mut boxes) = (targets.len(), vec![], vec![], vec![]);
        for target in targets {
            match target {
                Self::None => {}
                Self::Class(class) => classes.push(class),
                Self::Mask(mask) => masks.push(mask),
                Self::Boxes(each) => boxes.push(*each),
            }
        }
        match [classes.len(), masks.len(), boxes.len()] {
            [0, 0, 0] => Ok(AnyTargetBatch::None),
            [all, ..] if all == count => {
                Collate::collate(classes, device).map(AnyTargetBatch::Classes)
            }
            [_, all, _] if all == count => {
                Collate::collate(masks, device).map(AnyTargetBatch::Masks)
            }
            [.., all] if all == count => Collate::collate(boxes, device).map(AnyTargetBatch::Boxes),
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
    Boxes: boxes => Self::Boxes(boxes.into())
}
