//! The training and validation pipelines of a fine-tuning recipe, on your own folders.
//!
//! `cargo run --release --example image_folder -- TRAIN [--valid VALID]`

use std::path::PathBuf;

use burn_stoker::prelude::*;
use clap::Parser;
use stoker_examples::{Classifier, Outcome, accuracy, train};

/// Trains a small classifier on a folder that has a folder of images for each class.
#[derive(Parser)]
struct Arguments {
    /// The training images.
    train: PathBuf,
    /// The validation images. Without it, a fifth of each class is held out.
    #[arg(long)]
    valid: Option<PathBuf>,
    /// The side of the square that the network sees.
    #[arg(long, default_value_t = 224, value_parser = clap::value_parser!(u16).range(16..))]
    size: u16,
    /// Passes over the training images.
    #[arg(long, default_value_t = 3)]
    epochs: usize,
    /// flex, ndarray, wgpu, libtorch or cuda. All but flex need their cargo feature.
    #[arg(long, default_value = "flex")]
    device: String,
}

fn main() -> Outcome {
    run(Arguments::parse()).map(drop)
}

/// Gives the errors of the training files that it has skipped.
fn run(arguments: Arguments) -> Outcome<Vec<burn_stoker::Error>> {
    let size = usize::from(arguments.size);
    let device = burn_stoker::device_by_name(&arguments.device)?;
    let training_device = device.clone().autodiff();

    let all = ImageFolder::open(&arguments.train)?;
    let classes = all.classes();
    let whole = |folder: ImageFiles| Subset::new(folder.clone(), 0..folder.len());
    let [train_files, valid_files] = match &arguments.valid {
        // The training classes keep the labels from shifting if this folder lacks one.
        Some(valid) => {
            [whole(all)?, whole(ImageFolder::builder(valid).classes(&classes).build()?)?]
        }
        None => stratified_split(all, [0.8, 0.2], 7)?,
    };
    println!(
        "{} classes, {} training and {} validation images",
        classes.len(),
        train_files.len(),
        valid_files.len()
    );

    let finish = Compose::new().then(ToTensor::new()).then(Normalize::imagenet());
    let augment = Compose::new()
        .then(RandomResizedCrop::new(size).scale(0.35, 1.0))
        .then(RandomHorizontalFlip::default())
        .then(ColorJitter::new().brightness(0.2).contrast(0.2).saturation(0.2))
        .then(finish.clone());
    let evaluate =
        Compose::new().then(Resize::new(size * 8 / 7)).then(CenterCrop::new(size)).then(finish);

    // The cache comes before the random transforms, so every epoch is augmented anew.
    let train_set = train_files.cached(2 << 30).max_side(size * 2).transform_first(augment);
    let train_loader = Loader::builder(train_set)
        .batch_size(32)
        .shuffle(true)
        .skip_bad_files(true)
        .device(&training_device)
        .build()?;
    let valid_loader = Loader::builder(valid_files.transform_first(evaluate))
        .batch_size(64)
        .device(&device)
        .build()?;

    // A pretrained network would go here.
    let model = Classifier::new(&[3, 8, 16, 32, 32], size, classes.len(), &training_device);
    let model = train(model, &train_loader, arguments.epochs)?;
    println!("skipped {} bad training file(s)", train_loader.skipped().len());
    println!("validation accuracy: {:.1}%", accuracy(&model, &valid_loader)?);
    Ok(train_loader.skipped())
}

#[test]
fn it_trains_past_a_bad_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name).display().to_string();
    for split in ["mine", "other"] {
        stoker_examples::made_up::photos(&folder.path().join(split), &["cat", "dog"], 3).unwrap();
    }
    std::fs::write(path("mine/cat/1.jpg"), "no photo").unwrap();
    let arguments = ["", &path("mine"), "--valid", &path("other"), "--size", "16", "--epochs", "1"];
    let skipped = run(Arguments::parse_from(arguments)).unwrap();
    assert!(skipped.len() == 1 && skipped[0].path().unwrap().ends_with("cat/1.jpg"), "{skipped:?}");
}
