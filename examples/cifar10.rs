//! Trains a CIFAR-10 classifier with burn's `SupervisedTraining`, and saves it.
//!
//! `cargo run --release --example cifar10 -- --data FOLDER`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use burn::module::Module;
use burn::optim::AdamWConfig;
use burn::optim::lr_scheduler::linear::LinearLrSchedulerConfig;
use burn::train::metric::{AccuracyMetric, LossMetric};
use burn::train::{Learner, SupervisedTraining};
use burn_stoker::ErrorKind;
use burn_stoker::prelude::*;
use clap::Parser;
use stoker_examples::{Classifier, Outcome, accuracy};

/// Records `--epochs`, since a checkpoint's learning rate only fits a run of that length.
const EPOCHS_FILE: &str = "epochs.txt";

/// Trains a CIFAR-10 classifier.
#[derive(Parser)]
struct Arguments {
    /// CIFAR-10's folder or archive, or its Parquet files: a folder, `s3://BUCKET/FOLDER` or
    /// `hf://datasets/uoft-cs/cifar10`. Without it, the data is downloaded to the cache folder.
    #[arg(long)]
    data: Option<PathBuf>,
    /// flex, ndarray, wgpu, libtorch or cuda. All but flex need their cargo feature.
    #[arg(long, default_value = "flex")]
    device: String,
    /// Transform on the device, and leave the host only the random parameters.
    #[arg(long)]
    on_device: bool,
    /// Passes over the training split.
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u16).range(1..))]
    epochs: u16,
    /// The samples in a step.
    #[arg(long, default_value_t = 64)]
    batch_size: usize,
    /// Go on from the latest checkpoint in the output folder. Give the same `--epochs` again.
    #[arg(long)]
    resume: bool,
    /// Where the model, checkpoints and the logs go.
    #[arg(long, default_value = "output/cifar10")]
    output: PathBuf,
}

fn main() -> Outcome {
    run(Arguments::parse())
}

fn run(arguments: Arguments) -> Outcome {
    let epochs = usize::from(arguments.epochs);
    let device = burn_stoker::device_by_name(&arguments.device)?;
    device.seed(7);
    let checkpoint =
        arguments.resume.then(|| latest_checkpoint(&arguments.output, epochs)).transpose()?;

    let [train, test] = open(arguments.data.as_deref())?;
    let finish = Compose::new().then(ToTensor::new()).then(Normalize::cifar10());
    let augment = Compose::new()
        .then(RandomCrop::new(32).padding(4))
        .then(RandomHorizontalFlip::default())
        .then(finish.clone());
    let train = Loader::builder(train.transform_first(augment))
        .batch_size(arguments.batch_size)
        .shuffle(true)
        .drop_last(true)
        .seed(7)
        .transform_on_device(arguments.on_device)
        .device(&device)
        .build()?;
    let test =
        Loader::builder(test.transform_first(finish)).batch_size(250).device(&device).build()?;

    let model = Classifier::new(&[3, 32, 64, 128], 32, 10, &device.autodiff());
    let schedule = LinearLrSchedulerConfig::new(3e-3, 0.0, epochs * train.len()).init()?;
    let learner = Learner::new(model, AdamWConfig::new().with_weight_decay(0.05).init(), schedule);
    std::fs::create_dir_all(&arguments.output)
        .map_err(|error| burn_stoker::Error::io(&arguments.output, error))?;
    let plan = arguments.output.join(EPOCHS_FILE);
    std::fs::write(&plan, epochs.to_string())
        .map_err(|error| burn_stoker::Error::io(&plan, error))?;
    let mut training =
        SupervisedTraining::new(&arguments.output, Arc::new(train.clone()), Arc::new(test.clone()))
            .metrics((AccuracyMetric::new(), LossMetric::new()))
            .num_epochs(epochs)
            .with_default_checkpointers()
            .summary();
    if let Some(epoch) = checkpoint {
        training = training.resume(epoch, &train);
    }
    let result = training.launch(learner);
    // burn stops at a failed batch, and leaves it to the caller to look.
    if let Some(error) = result.error {
        return Err(error.into());
    }

    println!("the loader {}", train.statistics());
    let path = arguments.output.join("model.bpk");
    result.model.clone().save_file(&path)?;
    println!("saved {}", path.display());
    println!("test accuracy: {:.1}%", accuracy(&result.model, &test)?);
    Ok(())
}

/// The training and test splits. Nothing else depends on where they live.
fn open(data: Option<&Path>) -> Outcome<[Arc<dyn Dataset<Sample>>; 2]> {
    let cifar =
        data.map_or(Cifar10::builder().download(true), |data| Cifar10::builder().root(data));
    match (cifar.train(), data) {
        (Err(error), Some(data)) if error.kind() == ErrorKind::NotFound => {
            let split = |name| {
                Parquet::builder(data)
                    .split(name)
                    .build()
                    .map_err(|other| format!("{error}\nand as Parquet: {other}"))
            };
            Ok([Arc::new(split("train")?), Arc::new(split("test")?)])
        }
        (train, _) => Ok([Arc::new(train?), Arc::new(cifar.test()?)]),
    }
}

/// The last epoch, counted from 1, of which all three files were saved.
fn latest_checkpoint(output: &Path, epochs: usize) -> Outcome<usize> {
    if let Ok(planned) = std::fs::read_to_string(output.join(EPOCHS_FILE))
        && planned.trim() != epochs.to_string()
    {
        return Err(format!(
            "the run in {} was started with --epochs {}; give that again",
            output.display(),
            planned.trim()
        )
        .into());
    }
    let folder = output.join("checkpoint");
    let is_whole = |epoch: &usize| {
        ["model", "optim", "scheduler"]
            .iter()
            .all(|part| folder.join(format!("{part}-{epoch}.bpk")).is_file())
    };
    Ok((1..=epochs)
        .rev()
        .find(is_whole)
        .ok_or_else(|| format!("{} holds no checkpoint; run without --resume", folder.display()))?)
}

#[test]
fn it_trains_and_resumes_only_the_same_run() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name).display().to_string();
    stoker_examples::made_up::cifar10(folder.path(), 1).unwrap();
    let (data, output) = (path(""), path("output"));
    let run_with = |more: &[&str]| {
        let usual = ["", "--data", &data, "--output", &output, "--batch-size", "4"];
        run(Arguments::parse_from(usual.iter().chain(more)))
    };
    run_with(&["--epochs", "1"]).unwrap();
    assert_eq!(latest_checkpoint(Path::new(&output), 1).unwrap(), 1);
    assert!(
        run_with(&["--epochs", "2", "--resume"]).unwrap_err().to_string().contains("--epochs 1")
    );
    std::fs::remove_file(path("output/model.bpk")).unwrap();
    run_with(&["--epochs", "1", "--resume"]).unwrap();
    assert!(Path::new(&path("output/model.bpk")).is_file());
}
