//! Trains on 100 MNIST images of each digit, chosen through a `SubsetRandomSampler`.
//!
//! `cargo run --release --example mnist_subset -- --data FOLDER`

use std::path::PathBuf;

use burn_stoker::prelude::*;
use clap::Parser;
use stoker_examples::{Classifier, Outcome, accuracy, train};

/// Trains a digit classifier on a thousand images.
#[derive(Parser)]
struct Arguments {
    /// The folder of MNIST's IDX files. Without it, they are downloaded to the cache folder.
    #[arg(long)]
    data: Option<PathBuf>,
    /// The images of each digit to train on.
    #[arg(long, default_value_t = 100)]
    per_class: usize,
    /// Passes over those.
    #[arg(long, default_value_t = 12)]
    epochs: usize,
    /// flex, ndarray, wgpu, libtorch or cuda. All but flex need their cargo feature.
    #[arg(long, default_value = "flex")]
    device: String,
}

fn main() -> Outcome {
    run(Arguments::parse()).map(drop)
}

/// Gives the number of images that it has trained on.
fn run(arguments: Arguments) -> Outcome<usize> {
    let device = burn_stoker::device_by_name(&arguments.device)?;
    let training_device = device.clone().autodiff();
    device.seed(7);

    let mnist = match &arguments.data {
        Some(data) => Mnist::builder().root(data),
        None => Mnist::builder().download(true),
    };
    let finish = Compose::new().then(ToTensor::new()).then(Normalize::mnist());
    let digits = mnist
        .train()?
        .transform_first(RandomCrop::new(28).padding(2))
        .transform_first(finish.clone());

    let sampler = SubsetRandomSampler::new(indices_per_class(&digits, arguments.per_class, 7)?);
    let total = digits.len();
    let subset = Loader::builder(digits)
        .batch_size(50)
        .sampler(sampler)
        .seed(7)
        .device(&training_device)
        .build()?;
    let test = Loader::builder(mnist.test()?.transform_first(finish))
        .batch_size(250)
        .device(&device)
        .build()?;
    println!("training on {} of {total} images", subset.num_items());

    let model =
        train(Classifier::new(&[1, 16, 32], 28, 10, &training_device), &subset, arguments.epochs)?;
    println!("test accuracy: {:.1}%", accuracy(&model, &test)?);
    Ok(subset.num_items())
}

#[test]
fn it_trains_on_so_many_of_each_digit() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name).display().to_string();
    stoker_examples::made_up::idx_files(folder.path(), 20).unwrap();
    let arguments = ["", "--data", &path(""), "--per-class", "1", "--epochs", "1"];
    assert_eq!(run(Arguments::parse_from(arguments)).unwrap(), 10);
}
