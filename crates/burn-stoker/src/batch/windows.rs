//! Batching windows over series and tokens. `Window` lies in a crate without tensors, so it cannot derive this.

use super::BatchInfo;
use super::collate::{Collate, Visit, collate_by_stage, describe, stage_field};
use super::library::{MaybeClone, Tensor};
use super::staging::{Pending, Staging};
use crate::Result;
use crate::dataset::Window;

/// A batch of [`Window`]s. By default they are of a series, and `[batch, length, columns]`. Those of a token
/// file are a `Tensor<2, Int>`.
#[derive(Debug, MaybeClone)]
pub struct WindowBatch<T = Tensor<3>> {
    /// Each window's input.
    pub input: T,
    /// Each window's target.
    pub target: T,
    info: BatchInfo,
}

impl<T> WindowBatch<T> {
    /// See [`BatchInfo::keys`].
    pub fn keys(&self) -> Vec<String> {
        self.info.keys()
    }

    /// The windows' indices.
    pub fn info(&self) -> &BatchInfo {
        &self.info
    }
}

impl<T: Collate> Collate for Window<T> {
    type Batch = WindowBatch<T::Batch>;

    collate_by_stage!();

    fn stage(windows: Vec<Self>, staging: &mut Staging<'_>) -> Result<Pending<Self::Batch>> {
        let (windows, info) = describe(windows, staging)?;
        let (inputs, targets) = windows.into_iter().map(|own| (own.input, own.target)).unzip();
        let input = stage_field::<T>("the field `input`", inputs, staging)?;
        let target = stage_field::<T>("the field `target`", targets, staging)?;
        Ok(Box::new(|device| {
            Ok(WindowBatch { input: input(device)?, target: target(device)?, info })
        }))
    }

    #[inline]
    fn visit_images(&mut self, visit: &mut impl Visit) -> Result<()> {
        self.input.visit_images(visit)?;
        self.target.visit_images(visit)
    }
}
