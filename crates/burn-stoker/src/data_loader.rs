//! The loader behind burn's traits.

use std::sync::Arc;

use burn::data::dataloader::batcher::Batcher;
use burn::data::dataloader::{DataLoader, DataLoaderIterator, Progress};
use burn::tensor::Device;

use crate::loader::{Batches, Loader, LoaderBuilder};

impl<O: Send + 'static> DataLoader<O> for Loader<O> {
    /// An error is also given as a warning, since `SupervisedTraining` stops at one without a word.
    fn iter<'a>(&'a self) -> Box<dyn DataLoaderIterator<O> + 'a> {
        let mut batches = Self::iter(self);
        batches.warns_of_errors = true;
        Box::new(batches)
    }

    fn num_items(&self) -> usize {
        Self::num_items(self)
    }

    fn to_device(&self, device: &Device) -> Arc<dyn DataLoader<O>> {
        let mut loader = self.clone();
        loader.device = device.clone();
        Arc::new(loader)
    }

    /// Slices each epoch's order, not the dataset, so the slices share one shuffle. Those that burn
    /// cuts for its devices have [equal steps](LoaderBuilder::equal_steps).
    fn slice(&self, start: usize, end: usize) -> Arc<dyn DataLoader<O>> {
        let mut loader = self.clone();
        loader.raw = self.raw.slice(start, end);
        Arc::new(loader)
    }
}

impl<O: Send + 'static> DataLoaderIterator<O> for Batches<O> {
    fn progress(&self) -> Progress {
        let [delivered, len] = self.raw.progress();
        Progress::new(delivered, len, Some("items".to_owned()))
    }
}

impl<I: 'static, B> LoaderBuilder<I, B> {
    /// Any burn `Batcher`, in place of [`ImageBatcher`](crate::batch::ImageBatcher). It can fail only by a panic.
    pub fn burn_batcher<O>(
        self,
        batcher: impl Batcher<I, O> + 'static,
    ) -> LoaderBuilder<I, Box<dyn Batcher<I, O>>> {
        self.with_batcher(Box::new(batcher))
    }
}
