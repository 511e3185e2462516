//! A derived struct of an image and a class beside `Sample`, on the `cifar` and `photos` workloads.

use std::hint::black_box;

use burn::tensor::Device;
use burn_stoker::prelude::*;
use stoker_benches::{
    CIFAR_BATCH, PHOTOS_BATCH, WORKERS, alternate, cifar_pipeline, data_folder, photos_pipeline,
    run_epoch, some_photos,
};
use stoker_examples::Outcome;

#[derive(Collate)]
struct Picture {
    image: Image,
    class: usize,
}

/// A dataset whose own items are structs, so that no step is added to make them.
struct Pictures<D>(D);

impl<D: Dataset<Sample>> Dataset<Picture> for Pictures<D> {
    fn get(&self, index: usize) -> Result<Picture, DatasetError> {
        self.0.get(index).map(|sample| Picture { image: sample.image, class: sample.target })
    }

    fn len(&self) -> usize {
        self.0.len()
    }
}

fn compare(
    name: &str,
    data: impl Dataset<Sample> + Clone + 'static,
    pipeline: Compose,
    batch_size: usize,
) -> Outcome {
    let device = Device::flex();
    let structs = Loader::builder(Pictures(data.clone()).transform(pipeline.clone()));
    let structs = structs
        .batch_size(batch_size)
        .shuffle(true)
        .num_workers(WORKERS)
        .device(&device)
        .build()?;
    let samples = Loader::builder(data.transform(pipeline));
    let samples = samples
        .batch_size(batch_size)
        .shuffle(true)
        .num_workers(WORKERS)
        .device(&device)
        .build()?;
    let count = |batch: PictureBatch| black_box(batch).image.dims()[0];
    let of_structs = || structs.iter().map(|batch| count(batch.expect("a batch failed"))).sum();
    println!("\n{name}");
    alternate(&[("a derived struct", &of_structs), ("`Sample`", &|| run_epoch(&samples))], 15);
    Ok(())
}

fn main() -> Outcome {
    compare(
        "cifar",
        Cifar10::builder().root(data_folder()).train()?,
        cifar_pipeline(),
        CIFAR_BATCH,
    )?;
    compare("photos", some_photos(1024)?, photos_pipeline(), PHOTOS_BATCH)
}
