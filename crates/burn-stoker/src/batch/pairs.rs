//! Batching the pairs of a [`Zipped`](crate::dataset::Zipped) data set.

use burn::tensor::Device;
use stoker_data::collate::{BatchContext, item};

use super::images::BatchesKind;
use super::{Collate, ImageBatch, ImageBatcher, Slot, Staged, TryBatcher};
use crate::Result;
use crate::dataset::Sample;

impl<T: Collate, U: Collate> BatchesKind<(Sample<T>, Sample<U>), item::Pair> for ImageBatcher {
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
        let (first, second) = (
            self.stage_view(firsts, 0, batch, device)?,
            self.stage_view(seconds, 1, batch, device)?,
        );
        Ok(Box::new(move |batcher, device| Ok((first(batcher, device)?, second(batcher, device)?))))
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
