//! The data and the pipelines, and a loader for each way to the device.

use burn::tensor::Device;
use burn_stoker::ImageStack;
use burn_stoker::batch::{MultiViewBatch, Upload};
use burn_stoker::loader::{LoaderBuilder, LoaderStatistics};
use burn_stoker::prelude::*;
use stoker_benches::*;

use crate::Outcome;

const CIFAR_IMAGES: usize = 50_000;
/// A CPU takes many seconds to run a policy on all of CIFAR-10 as tensors.
const CIFAR_IMAGES_ON_A_CPU: usize = 20 * CIFAR_BATCH;
const PHOTOS_FOR_A_WORKER: usize = PHOTOS_BATCH;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Way {
    /// The host transforms.
    Host(Upload),
    Device,
    /// Likewise, with a dataset that stays there.
    Kept,
    /// As `Device`, but with only the crop and its resize, and with nothing sent. What is left is reading,
    /// decoding, and resizing the crops that are too large for the device.
    DecodingAlone,
}

impl Way {
    pub fn name(self) -> &'static str {
        match self {
            Self::Host(Upload::Floats) => "host, floats",
            Self::Host(_) => "host, bytes",
            Self::Device => "device",
            Self::Kept => "device, with the data kept there",
            Self::DecodingAlone => "decoding alone",
        }
    }
}

#[derive(Clone)]
pub enum Steps {
    Cifar(Compose),
    Photos(Compose),
    Views(Views),
}

#[derive(Clone)]
pub struct Workload {
    pub name: &'static str,
    pub steps: Steps,
    pub batch_size: usize,
}

pub fn named(names: &[String]) -> Outcome<Vec<Workload>> {
    let simclr = include_str!("../../crates/stoker-cli/recipes/simclr.toml").parse()?;
    let all = [
        ("cifar", Steps::Cifar(cifar_pipeline()), CIFAR_BATCH),
        (
            "cifar-randaugment",
            Steps::Cifar(cifar_pipeline().with_step_at(2, RandAugment::new())),
            CIFAR_BATCH,
        ),
        ("photos", Steps::Photos(photos_pipeline()), PHOTOS_BATCH),
        (
            "photos-randaugment",
            Steps::Photos(photos_pipeline().with_step_at(2, RandAugment::new())),
            PHOTOS_BATCH,
        ),
        ("simclr", Steps::Views(simclr), PHOTOS_BATCH),
    ]
    .map(|(name, steps, batch_size)| Workload { name, steps, batch_size });
    let find = |name: &String| {
        all.iter()
            .find(|each| each.name == name)
            .cloned()
            .ok_or_else(|| format!("there is no workload {name}").into())
    };
    if names.is_empty() { Ok(all.into()) } else { names.iter().map(find).collect() }
}

/// No step's time depends on the values, and the real ones would not fit in the bundle.
pub fn like_cifar(device: &Device) -> Outcome<ArrayDataset> {
    let count = if burn_stoker::internal::is_accelerator(device) {
        CIFAR_IMAGES
    } else {
        CIFAR_IMAGES_ON_A_CPU
    };
    let pixels: Vec<u8> = rand::random_iter().take(count * 3 * 32 * 32).collect();
    let images = ImageStack::new(pixels, [count, 3, 32, 32], Layout::Chw)?;
    Ok(ArrayDataset::new(images, (0..count).map(|index| index % 10))?)
}

pub fn photos(workers: usize) -> Outcome<ImageFiles> {
    Ok(some_photos(workers.max(2) * PHOTOS_FOR_A_WORKER)?)
}

/// A loader of any kind of batch.
pub trait AnyLoader {
    /// Calls `each` after every batch of an epoch, for as long as that gives true. It gives the epoch's samples.
    fn run(&self, each: &mut dyn FnMut() -> bool) -> usize;

    fn statistics(&self) -> LoaderStatistics;

    /// Ends by waiting for the device.
    fn epoch(&self) -> usize {
        self.run(&mut || true)
    }
}

impl<O: Send + 'static> AnyLoader for Loader<O> {
    fn run(&self, each: &mut dyn FnMut() -> bool) -> usize {
        // A batch that is dropped before its device has run it would be left out by fusion.
        self.iter().all(|batch| {
            let _batch = batch.expect("a batch failed");
            self.device().flush().expect("the device failed");
            each()
        });
        self.device().sync().expect("the device failed");
        self.num_items()
    }

    fn statistics(&self) -> LoaderStatistics {
        Loader::statistics(self)
    }
}

struct Dropping;

impl<I> burn_stoker::batch::TryBatcher<I> for Dropping {
    type Batch = ();

    fn try_batch(&self, _: Vec<I>, _: &Device) -> burn_stoker::Result<()> {
        Ok(())
    }
}

impl Workload {
    pub fn ways(&self) -> Vec<Way> {
        let mut ways = vec![Way::Host(Upload::Bytes), Way::Host(Upload::Floats), Way::Device];
        ways.extend(matches!(self.steps, Steps::Cifar(_)).then_some(Way::Kept));
        ways
    }

    pub fn loader(&self, way: Way, workers: usize, device: &Device) -> Outcome<Box<dyn AnyLoader>> {
        let (crop, settings) = (RandomResizedCrop::new(224), (way, workers, device));
        match (self.steps.clone(), way) {
            (Steps::Cifar(steps), Way::Kept) => self
                .build::<_, ImageBatch>(Loader::on_device(like_cifar(device)?, steps)?, settings),
            (Steps::Cifar(steps), _) => {
                self.build(Loader::builder(like_cifar(device)?.transform(steps)), settings)
            }
            (Steps::Photos(_), Way::DecodingAlone) => {
                self.build(Loader::builder(photos(workers)?.transform(crop)), settings)
            }
            (Steps::Photos(steps), _) => {
                self.build(Loader::builder(photos(workers)?.transform(steps)), settings)
            }
            (Steps::Views(mut views), _) => {
                if way == Way::DecodingAlone {
                    views = Views::new(vec![crop.interpolation(Interpolation::Bicubic); 2]);
                }
                self.build::<_, MultiViewBatch>(
                    Loader::builder(photos(workers)?.transform_views(views)),
                    settings,
                )
            }
        }
    }

    fn build<I: Send + 'static, O: Send + 'static>(
        &self,
        builder: LoaderBuilder<I>,
        (way, workers, device): (Way, usize, &Device),
    ) -> Outcome<Box<dyn AnyLoader>>
    where
        ImageBatcher: burn_stoker::batch::TryBatcher<I, Batch = O>,
    {
        let builder =
            builder.batch_size(self.batch_size).shuffle(true).num_workers(workers).device(device);
        Ok(match way {
            Way::Host(upload) => {
                Box::new(builder.batcher(ImageBatcher::new().upload(upload)).build()?)
            }
            Way::DecodingAlone => {
                Box::new(builder.transform_on_device(true).batcher(Dropping).build()?)
            }
            Way::Device | Way::Kept => Box::new(builder.transform_on_device(true).build()?),
        })
    }
}
