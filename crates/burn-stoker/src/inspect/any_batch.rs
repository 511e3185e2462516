//! Batches of targets whose kind is known only at run time.

use super::AnyTarget;
use super::batch::library::{Device, Int, MaybeClone, Tensor};
use super::batch::{Collate, InstancesBatch};
use crate::Result;
use crate::failure::incompatible;

/// A batch of [`AnyTarget`]s.
#[derive(Debug, MaybeClone)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "there is one for each batch")]
pub enum AnyTargetBatch {
    /// The data has no targets.
    None,
    /// `[batch]`.
    Classes(Tensor<1, Int>),
    /// `[batch, height, width]`.
    Masks(Tensor<3, Int>),
    /// `[batch, values]`.
    Values(Tensor<2>),
    /// One for each sample.
    Text(Vec<String>),
    /// Padded to the longest list.
    Instances(InstancesBatch),
}

impl Collate for AnyTarget {
    type Batch = AnyTargetBatch;

    fn collate(targets: Vec<Self>, device: &Device) -> Result<AnyTargetBatch> {
        macro_rules! collated {
            ($variant:ident($each:ident) => $value:expr, $batch:ident) => {{
                let alike =
                    |target| if let Self::$variant($each) = target { Some($value) } else { None };
                let cause = "targets of different kinds cannot share a batch; load each kind apart";
                let all = targets.into_iter().map(alike).collect::<Option<Vec<_>>>();
                Collate::collate(all.ok_or_else(|| incompatible(cause))?, device)
                    .map(AnyTargetBatch::$batch)
            }};
        }
        match targets.iter().find(|target| !matches!(target, Self::None)) {
            None | Some(Self::None) => Ok(AnyTargetBatch::None),
            Some(Self::Class(_)) => collated!(Class(each) => each, Classes),
            Some(Self::Mask(_)) => collated!(Mask(each) => each, Masks),
            Some(Self::Values(_)) => collated!(Values(each) => each, Values),
            Some(Self::Text(_)) => collated!(Text(each) => each, Text),
            Some(Self::Instances(_)) => collated!(Instances(each) => *each, Instances),
        }
    }
}
