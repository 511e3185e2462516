//! Batching the pairs of a [`Zipped`](crate::dataset::Zipped) data set.

use burn::tensor::Device;

use super::{Collate, ImageBatch, ImageBatcher, Slot, TryBatcher};
use crate::Result;
use crate::dataset::Sample;

impl<T: Collate, U: Collate> TryBatcher<(Sample<T>, Sample<U>)> for ImageBatcher {
    type Batch = (ImageBatch<T::Batch>, ImageBatch<U::Batch>);

    fn validate(&self) -> Result<()> {
        TryBatcher::<Sample>::validate(self)
    }

    fn prepare(&self, (first, second): &mut (Sample<T>, Sample<U>), slot: Slot<'_>) -> Result<()> {
        let mut views = [first.image.clone(), second.image.clone()];
        self.prepare_views(&mut views, slot)?;
        [first.image, second.image] = views;
        Ok(())
    }

    fn try_batch(
        &self,
        items: Vec<(Sample<T>, Sample<U>)>,
        device: &Device,
    ) -> Result<Self::Batch> {
        let (firsts, seconds) = items.into_iter().unzip();
        Ok((self.batch_of_view(firsts, 0, device)?, self.batch_of_view(seconds, 1, device)?))
    }
}

impl<A: TryBatcher<I>, B: TryBatcher<J>, I, J> TryBatcher<(I, J)> for (A, B) {
    type Batch = (A::Batch, B::Batch);

    fn validate(&self) -> Result<()> {
        self.0.validate().and_then(|()| self.1.validate())
    }

    /// A slot has room for one batcher's images.
    fn prepare(&self, (first, _): &mut (I, J), slot: Slot<'_>) -> Result<()> {
        self.0.prepare(first, slot)
    }

    fn try_batch(&self, items: Vec<(I, J)>, device: &Device) -> Result<Self::Batch> {
        let (firsts, seconds) = items.into_iter().unzip();
        Ok((self.0.try_batch(firsts, device)?, self.1.try_batch(seconds, device)?))
    }
}
