//! A tensor is the memory that its values were written to, and that lasts as long as any view of it.

use std::sync::{Arc, Mutex};

use burn_stoker::Result;
use burn_stoker::tch::batch::TryBatcher;
use burn_stoker::tch::prelude::*;
use stoker_data::collate::Slot;
use stoker_tests::numbered;
use stoker_vision::internal::source_in_place;
use tch::Device;

use crate::Read;

const SIDE: usize = 80;

fn large_images() -> impl Dataset<Sample> + 'static {
    let steps = Compose::new().then(RandomResizedCrop::new(SIDE)).then(ToTensor::new());
    numbered(12).transform_first(steps)
}

/// Notes where each image's values lie once a worker has rendered them, before there is any batch.
struct Watching<B>(B, Arc<Mutex<[usize; 12]>>);

impl<B: TryBatcher<Sample>> TryBatcher<Sample> for Watching<B> {
    type Batch = B::Batch;

    fn prepare(&self, sample: &mut Sample, slot: Slot<'_>, device: &Device) -> Result<()> {
        self.0.prepare(sample, slot, device)?;
        self.1.lock().unwrap()[sample.target] =
            source_in_place(&sample.image).unwrap().as_ptr().addr();
        Ok(())
    }

    fn try_batch(&self, samples: Vec<Sample>, device: &Device) -> Result<B::Batch> {
        self.0.try_batch(samples, device)
    }
}

fn assert_rendered_in_place(batcher: impl TryBatcher<Sample, Batch = ImageBatch>) {
    let addresses = Arc::default();
    let builder = Loader::builder(large_images()).batch_size(4).shuffle(true).num_workers(2);
    let loader = builder.batcher(Watching(batcher, Arc::clone(&addresses))).build().unwrap();
    let mut seen = 0;
    for ImageBatch { images, indices, .. } in loader.iter().map(Result::unwrap) {
        for (position, index) in (0..).zip(indices) {
            assert_eq!(images.get(position).data_ptr().addr(), addresses.lock().unwrap()[index]);
            seen += 1;
        }
    }
    assert_eq!(seen, 12);
}

#[test]
fn workers_render_images_into_the_tensor() {
    assert_rendered_in_place(ImageBatcher::new());
    assert_rendered_in_place(MixUpOrCutMix::new(12));
}

#[test]
fn a_view_outlives_its_batch_and_its_loader() {
    let loader = Loader::builder(large_images()).batch_size(4).build().unwrap();
    let ImageBatch { images, targets, .. } = loader.iter().next().unwrap().unwrap();
    let views = [images.narrow(0, 1, 2).transpose(1, 3), targets.narrow(0, 2, 2)];
    let expected = views.each_ref().map(Read::read);
    drop((images, targets));
    // These batches would take the memory, had it been freed or gone back to a pool.
    for batch in loader.endless().take(30) {
        let mut batch = batch.unwrap();
        let _ = (batch.images.fill_(-1.0), batch.targets.fill_(-1));
    }
    drop(loader);
    assert_eq!(views.each_ref().map(Read::read), expected);
}

#[test]
fn a_gradient_is_of_the_batch_that_its_graph_saw() {
    let loader = Loader::builder(large_images()).batch_size(4).build().unwrap();
    let images = loader.iter().next().unwrap().unwrap().images;
    let (weights, expected) = (images.ones_like().set_requires_grad(true), images.read());
    let loss = (&weights * images).sum(None);
    loader.endless().take(30).for_each(|batch| drop(batch.unwrap().images.zero_()));
    drop(loader);
    loss.backward();
    assert_eq!(weights.grad().read(), expected);
}
