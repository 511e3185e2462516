//! The workloads `cifar` and `photos`, through each interface that a program can call.

use std::hint::black_box;

use burn::data::dataloader::DataLoaderBuilder;
use burn::data::dataloader::batcher::Batcher;
use burn::data::dataset::transform::MapperDataset;
use burn::tensor::{Device, Tensor};
use burn_stoker::prelude::*;
use stoker_benches::*;
use stoker_examples::Outcome;

use crate::{Work, make_values};

/// What a user would write first: a tensor for each image, and burn's `stack`.
struct StackTensors;

impl Batcher<Sample, Tensor<4>> for StackTensors {
    fn batch(&self, items: Vec<Sample>, device: &Device) -> Tensor<4> {
        let tensor = |item: Sample| item.image.to_tensor(device).expect("the image is sound");
        Tensor::stack(items.into_iter().map(tensor).collect(), 0)
    }
}

pub fn set_up(name: &str, workload: &str) -> Outcome<Work> {
    if workload == "cifar" {
        let cifar = Cifar10::builder().root(data_folder()).test()?;
        return through(name, cifar, cifar_pipeline(), CIFAR_BATCH);
    }
    let photos = ImageFolder::open(data_folder().join("photos"))?;
    through(name, photos, photos_pipeline(), PHOTOS_BATCH)
}

fn through(
    name: &str,
    dataset: impl Dataset<Sample> + 'static,
    pipeline: Compose,
    batch_size: usize,
) -> Outcome<Work> {
    let device = Device::flex();
    if name == "burn's loader, with our Mapper and Batcher" {
        let builder = DataLoaderBuilder::new(ImageBatcher::new()).batch_size(batch_size).shuffle(0);
        let mapped = MapperDataset::new(dataset, pipeline.into_mapper());
        let loader = builder.num_workers(WORKERS).set_device(device).build(mapped);
        return Ok(Box::new(move || Ok(run_epoch(&*loader))));
    }
    let transformed = dataset.transform_first(pipeline);
    if name == "get" {
        return Ok(Box::new(move || {
            transformed.iter().try_for_each(|sample| make_values(sample?.image))?;
            Ok(transformed.len())
        }));
    }
    let builder = Loader::builder(transformed).batch_size(batch_size).shuffle(true);
    let builder = builder.num_workers(WORKERS).device(&device);
    if name == "Loader, with a user's batcher" {
        let loader = builder.burn_batcher(StackTensors).build()?;
        return Ok(Box::new(move || loader.iter().map(|own| Ok(black_box(own?).dims()[0])).sum()));
    }
    let loader = builder.build()?;
    Ok(Box::new(move || Ok(run_epoch(&loader))))
}
