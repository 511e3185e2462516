//! Batches of `tch::Tensor`s, beside `HostBatcher`'s, which make no tensor, and beside copying those into one.

use burn_stoker::tch::batch::{HostBatch, HostBatcher};
use burn_stoker::tch::prelude::*;
use stoker_benches::{
    CIFAR_BATCH, PHOTOS_BATCH, WORKERS, alternate, cifar_pipeline, data_folder, photos_pipeline,
    some_photos,
};
use tch::Tensor;

const ROUNDS: usize = 15;

fn main() -> burn_stoker::Result<()> {
    println!("cifar");
    let cifar = Cifar10::builder().root(data_folder()).train()?;
    compare(cifar, &cifar_pipeline(), CIFAR_BATCH)?;
    println!("photos");
    compare(some_photos(16 * PHOTOS_BATCH)?, &photos_pipeline(), PHOTOS_BATCH)
}

fn compare(
    dataset: impl Dataset<Sample> + Clone + 'static,
    pipeline: &Compose,
    batch_size: usize,
) -> burn_stoker::Result<()> {
    let builder = || {
        let samples = dataset.clone().transform_first(pipeline.clone());
        Loader::builder(samples).batch_size(batch_size).shuffle(true).num_workers(WORKERS)
    };
    let (tensors, host) = (builder().build()?, builder().batcher(HostBatcher::new()).build()?);
    let copy = |batch: HostBatch| {
        let classes = Vec::from_iter(batch.targets().iter().map(|&class| class as i64));
        let _images =
            Tensor::from_slice(batch.values()).reshape(batch.shape().map(|side| side as i64));
        Tensor::from_slice(&classes).numel()
    };
    alternate(
        &[
            ("tensors", &|| epoch(&tensors, |batch| batch.targets.numel())),
            ("HostBatcher", &|| epoch(&host, |batch| batch.targets().len())),
            ("HostBatcher, then Tensor::from_slice", &|| epoch(&host, copy)),
        ],
        ROUNDS,
    );
    Ok(())
}

fn epoch<O: Send + 'static>(loader: &Loader<O>, count: impl Fn(O) -> usize) -> usize {
    loader.iter().map(|batch| count(batch.expect("a batch failed"))).sum()
}
