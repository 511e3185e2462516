//! Batching the pairs of a [`Zipped`](crate::dataset::Zipped) dataset.

use stoker_data::collate::{BatchContext, item};

use super::images::{BatchesKind, stage_samples};
use super::library::Device;
use super::{Collate, ImageBatch, ImageBatcher, Slot, Staged, TryBatcher};
use crate::Result;
use crate::dataset::Sample;
use crate::target::Target;

impl<T: Collate + Target, U: Collate + Target> BatchesKind<(Sample<T>, Sample<U>), item::Pair>
    for ImageBatcher
{
    type Batch = (ImageBatch<T::Batch>, ImageBatch<U::Batch>);

    fn prepare(
        &self,
        (first, second): &mut (Sample<T>, Sample<U>),
        slot: Slot<'_>,
        device: &Device,
    ) -> Result<()> {
        let mut views = [first.image.clone(), second.image.clone()];
        self.prepare_views(&mut views, slot, device)?;
        [first.image, second.image] = views;
        Ok(())
    }

    fn stage(
        &self,
        items: Vec<(Sample<T>, Sample<U>)>,
        batch: &BatchContext,
        device: &Device,
    ) -> Result<Staged<Self, Self::Batch>> {
        let (firsts, seconds) = items.into_iter().unzip();
        let staging = &mut self.staging(batch, device);
        let (first, second) = (stage_samples(firsts, staging)?, stage_samples(seconds, staging)?);
        Ok(Box::new(|_, device| Ok((first(device)?, second(device)?))))
    }
}

impl<A, B, I, J> TryBatcher<(I, J)> for (A, B)
where
    A: TryBatcher<I, Batch: 'static>,
    B: TryBatcher<J, Batch: 'static>,
    I: Send + 'static,
    J: Send + 'static,
{
    type Batch = (A::Batch, B::Batch);

    fn validate(&self) -> Result<()> {
        self.0.validate().and_then(|()| self.1.validate())
    }

    /// A slot holds one batcher's images.
    fn prepare(&self, (first, _): &mut (I, J), slot: Slot<'_>, device: &Device) -> Result<()> {
        self.0.prepare(first, slot, device)
    }

    fn stage(
        &self,
        items: Vec<(I, J)>,
        batch: &BatchContext,
        device: &Device,
    ) -> Result<Staged<Self, Self::Batch>> {
        let (firsts, seconds) = items.into_iter().unzip();
        let (first, second) =
            (self.0.stage(firsts, batch, device)?, self.1.stage(seconds, batch, device)?);
        Ok(Box::new(move |(a, b), device| Ok((first(a, device)?, second(b, device)?))))
    }

    fn try_batch(&self, items: Vec<(I, J)>, device: &Device) -> Result<Self::Batch> {
        let (firsts, seconds) = items.into_iter().unzip();
        Ok((self.0.try_batch(firsts, device)?, self.1.try_batch(seconds, device)?))
    }
}
