//! What the test programs share.

#![allow(missing_docs)]

/// The Rust in 0.2.0's manual, with the changelog's upgrade steps applied. A change that breaks one
/// of these programs needs such a step.
#[cfg(doctest)]
mod manual_0_2 {
    #[doc = include_str!("../released/0.2.0/manual/backends.md")]
    struct Backends;
    #[doc = include_str!("../released/0.2.0/manual/datasets.md")]
    struct Datasets;
    #[doc = include_str!("../released/0.2.0/manual/detection.md")]
    struct Detection;
    #[doc = include_str!("../released/0.2.0/manual/distributed.md")]
    struct Distributed;
    #[doc = include_str!("../released/0.2.0/manual/extending.md")]
    struct Extending;
    #[doc = include_str!("../released/0.2.0/manual/fine-tuning.md")]
    struct FineTuning;
    #[doc = include_str!("../released/0.2.0/manual/readme.md")]
    struct Readme;
    #[doc = include_str!("../released/0.2.0/manual/reproducibility.md")]
    struct Reproducibility;
    #[doc = include_str!("../released/0.2.0/manual/storage.md")]
    struct Storage;
    #[doc = include_str!("../released/0.2.0/manual/transforms.md")]
    struct Transforms;
}

pub mod allocator;
pub mod files;
pub mod gate;
pub mod hub;
pub mod layouts;
pub mod process;
pub mod s3;
pub mod server;
pub mod shards;
pub mod web;

use std::fmt::Display;
use std::path::PathBuf;

use burn::data::dataset::DatasetError;
use burn::tensor::{Device, Tensor};
use burn_stoker::loader::LoaderBuilder;
use burn_stoker::prelude::*;
use burn_stoker::random::Generator;

pub const FASHION_SAMPLE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../datasets/fashion-mnist-sample");

/// The Parquet files of `fixtures/make_columns.py`.
pub const COLUMNS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/columns.zip");

/// A path under `STOKER_TEST_DATA`, for the ignored tests on real data.
pub fn real_data(path: &str) -> PathBuf {
    PathBuf::from(
        std::env::var_os("STOKER_TEST_DATA").expect("set STOKER_TEST_DATA; see CONTRIBUTING.md"),
    )
    .join(path)
}

/// Every backend whose feature is on. One that is on but cannot be opened fails the test.
pub fn devices() -> Vec<(&'static str, Device)> {
    let all = [
        ("flex", true),
        ("ndarray", cfg!(feature = "ndarray")),
        ("wgpu", cfg!(feature = "wgpu")),
        ("libtorch", cfg!(feature = "tch")),
        ("cuda", cfg!(feature = "cuda")),
    ];
    all.into_iter()
        .filter(|&(_, is_on)| is_on)
        .map(|(name, _)| (name, burn_stoker::device_by_name(name).unwrap()))
        .collect()
}

/// Noise of 12x12 RGB, each image's target being its index.
pub fn numbered(count: usize) -> ArrayDataset {
    labelled(0..count)
}

pub fn labelled(labels: impl IntoIterator<Item = usize>) -> ArrayDataset {
    let (labels, mut rng) = (Vec::from_iter(labels), Generator::new(0));
    ArrayDataset::new(
        ndarray::Array4::from_shape_simple_fn((labels.len(), 12, 12, 3), || rng.below(256) as u8),
        labels,
    )
    .unwrap()
}

pub fn augmentation() -> Compose {
    Compose::new()
        .then(RandomCrop::new(12).padding(3))
        .then(RandomHorizontalFlip::default())
        .then(ColorJitter::new().brightness(0.4))
        .then(ToTensor::new())
        .then(Normalize::cifar10())
}

/// A loader of augmented, [`numbered`] images on flex.
pub fn augmented(count: usize) -> LoaderBuilder<Sample> {
    on_flex(numbered(count).transform_first(augmentation()))
}

pub fn on_flex<I: 'static>(dataset: impl Dataset<I> + 'static) -> LoaderBuilder<I> {
    Loader::builder(dataset).device(&Device::flex())
}

/// A dataset of `len` items that a closure makes.
pub struct FromFn<F>(pub usize, pub F);

impl<I, F: Fn(usize) -> Result<I, DatasetError> + Send + Sync> Dataset<I> for FromFn<F> {
    fn get(&self, index: usize) -> Result<I, DatasetError> {
        (self.1)(index)
    }

    fn len(&self) -> usize {
        self.0
    }
}

/// A batcher that leaves the items as they are.
pub struct Listing;

impl<I> burn_stoker::batch::TryBatcher<I> for Listing {
    type Batch = Vec<I>;

    fn try_batch(&self, items: Vec<I>, _: &Device) -> burn_stoker::Result<Vec<I>> {
        Ok(items)
    }
}

/// A sample's index, and a draw that stands for its augmentation.
pub type Drawn = (usize, usize);

/// A loader of `len` such samples, on the consumer's thread.
pub fn drawing(len: usize) -> LoaderBuilder<Drawn, Listing> {
    let draw = |index| Ok((index, burn_stoker::random::rng().below(1 << 30)));
    on_flex(FromFn(len, draw)).batcher(Listing).num_workers(0)
}

/// An entry of what `fixtures/make_sequences.py` writes.
pub fn sequences_fixture(name: &str) -> serde_json::Value {
    let text = include_str!("../fixtures/sequences.json");
    serde_json::from_str::<serde_json::Value>(text).unwrap()[name].take()
}

/// A batch on the host.
#[derive(Debug, Clone, PartialEq)]
pub struct Seen {
    pub indices: Vec<usize>,
    pub targets: Vec<usize>,
    pub images: Vec<Vec<f32>>,
}

impl From<ImageBatch> for Seen {
    fn from(batch: ImageBatch) -> Self {
        let targets: Vec<_> =
            batch.targets.into_data().iter::<i64>().map(|target| target as usize).collect();
        let values = floats(batch.images);
        Self {
            indices: batch.indices,
            images: values.chunks(values.len() / targets.len()).map(Vec::from).collect(),
            targets,
        }
    }
}

pub fn floats<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().try_into_vec_as().unwrap()
}

pub fn epoch(loader: &dyn DataLoader<ImageBatch>) -> Vec<Seen> {
    loader.iter().map(|batch| batch.unwrap().into()).collect()
}

/// Takes the first `count` batches of an epoch, each of which must succeed, and gives the last.
#[track_caller]
pub fn last_of<O>(count: usize, loader: &dyn DataLoader<O>) -> O {
    let batches = Vec::from_iter(loader.iter().take(count).map(Result::unwrap));
    assert_eq!(batches.len(), count);
    batches.into_iter().next_back().unwrap()
}

pub fn indices(batches: &[Seen]) -> Vec<usize> {
    batches.iter().flat_map(|batch| batch.indices.clone()).collect()
}

pub fn images(batches: &[Seen]) -> Vec<Vec<f32>> {
    batches.iter().flat_map(|batch| batch.images.clone()).collect()
}

pub fn sorted(items: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let mut items = Vec::from_iter(items);
    items.sort_unstable();
    items
}

#[track_caller]
pub fn assert_close(
    found: &[impl Into<f64> + Copy],
    expected: &[impl Into<f64> + Copy],
    tolerance: f64,
) {
    assert_eq!(found.len(), expected.len());
    for (position, (&found, &expected)) in found.iter().zip(expected).enumerate() {
        let (found, expected) = (found.into(), expected.into());
        assert!(
            (found - expected).abs() <= tolerance,
            "value {position} is {found}, not {expected}"
        );
    }
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T, impl Display>, phrases: &[&str]) {
    let Err(error) = result else { panic!("it was not refused; expected {phrases:?}") };
    let message = error.to_string();
    for phrase in phrases {
        assert!(message.contains(phrase), "{phrase:?} is not in {message:?}");
    }
}
