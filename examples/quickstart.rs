//! Trains a small network on the Fashion-MNIST sample, offline, with a plain training loop.
//! It saves what `examples/web` needs to serve it.
//!
//! `cargo run --release --example quickstart`

use std::path::Path;

use burn::module::Module;
use burn::nn::loss::CrossEntropyLossConfig;
use burn::optim::{AdamConfig, GradientsParams};
use burn::tensor::Device;
use burn_stoker::prelude::*;
use indicatif::ProgressBar;
use stoker_examples::{Classifier, FASHION_SAMPLE, Outcome, accuracy, save_sheet};

const NEXT: &str = "\
Next:
  - Open output/quickstart/augmented.png, to see what the network was trained on.
  - Add RandomRotation::new(10) to `augment` in examples/quickstart.rs, and run this again.
  - Train on your own photos: cargo run --release --example image_folder -- FOLDER
  - Start a crate of your own with docs/tutorial.md.";

fn main() -> Outcome {
    let accuracy = run(Path::new(FASHION_SAMPLE), Path::new("output/quickstart"), 4)?;
    println!("test accuracy: {accuracy:.1}%\n\n{NEXT}");
    Ok(())
}

/// Gives the test accuracy, in percent.
fn run(data: &Path, output: &Path, epochs: usize) -> Outcome<f64> {
    let device = Device::flex();
    let training_device = device.clone().autodiff();
    device.seed(7);

    let augment =
        Compose::new().then(RandomCrop::new(28).padding(2)).then(RandomHorizontalFlip::default());
    let finish = Compose::new().then(ToTensor::new()).then(Normalize::fashion_mnist());

    // The first three transforms leave Fashion-MNIST as it is, and fit any other picture to the model.
    let fit = Compose::new().then(Grayscale::new()).then(Resize::new(28)).then(CenterCrop::new(28));
    let evaluate = finish.steps().fold(fit, Compose::then);

    let fashion = FashionMnist::builder().root(data);
    let train = fashion.train()?.transform_first(augment);
    save_augmentations(&train, &output.join("augmented.png"))?;

    println!("training on {} images", train.len());
    let train = Loader::builder(train.transform_first(finish))
        .batch_size(64)
        .shuffle(true)
        .seed(7)
        .device(&training_device)
        .build()?;
    let classes = fashion.test()?.class_names();
    let test = Loader::builder(fashion.test()?.transform_first(evaluate.clone()))
        .batch_size(250)
        .device(&device)
        .build()?;

    let mut model = Classifier::for_fashion(&training_device);
    let mut optimizer = AdamConfig::new().init();
    let cross_entropy = CrossEntropyLossConfig::new().init(&training_device);
    for epoch in 0..epochs {
        let learning_rate = 4e-3 * (1.0 - epoch as f64 / epochs as f64);
        let mut loss_sum = 0.0;
        let progress = ProgressBar::new(train.len() as u64);
        for batch in &train {
            let ImageBatch { images, targets, .. } = batch?;
            let loss = cross_entropy.forward(model.forward(images), targets);
            let gradients = GradientsParams::from_grads(loss.backward(), &model);
            model = optimizer.step(learning_rate, model, gradients);
            loss_sum += loss.into_scalar::<f32>();
            progress.inc(1);
        }
        progress.finish_and_clear();
        println!("epoch {} of {epochs}: loss {:.3}", epoch + 1, loss_sum / train.len() as f32);
    }

    std::fs::write(output.join("pipeline.toml"), evaluate.to_toml()?)?;
    std::fs::write(output.join("classes.json"), serde_json::to_string(&classes)?)?;
    std::fs::write(output.join("model.bpk"), &*model.valid().into_record().into_bytes()?)?;
    println!("wrote the model, its pipeline and its classes to {}", output.display());
    accuracy(&model, &test)
}

/// One sample a row. Every read of a sample augments it anew.
fn save_augmentations(dataset: &impl Dataset<Sample>, path: &Path) -> Outcome {
    let row = |index| (0..10).map(|_| dataset.get(index).map(|sample| sample.image)).collect();
    save_sheet(&(0..6).map(row).collect::<Result<Vec<_>, _>>()?, 3, path)
}

#[test]
fn it_saves_what_a_server_needs() {
    let folder = tempfile::tempdir().unwrap();
    stoker_examples::made_up::idx_files(folder.path(), 10).unwrap();
    let output = folder.path().join("output");
    run(folder.path(), &output, 1).unwrap();
    let preprocessor = Preprocessor::load(output.join("pipeline.toml")).unwrap();
    let sheet = std::fs::read(output.join("augmented.png")).unwrap();
    assert_eq!(preprocessor.floats(&sheet[..]).unwrap().shape, [1, 1, 28, 28]);
    assert!(output.join("model.bpk").is_file());
}
