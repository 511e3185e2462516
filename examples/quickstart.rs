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
use stoker_examples::{Classifier, FASHION_SAMPLE, Outcome, accuracy, save_sheet};

const EPOCHS: usize = 4;
const SAVED: &str = "output/quickstart";

fn main() -> Outcome {
    let device = Device::flex();
    let training_device = device.clone().autodiff();
    device.seed(7);

    let augment =
        Compose::new().then(RandomCrop::new(28).padding(2)).then(RandomHorizontalFlip::default());
    let finish = Compose::new().then(ToTensor::new()).then(Normalize::fashion_mnist());

    // The first three steps leave Fashion-MNIST as it is, and fit any other picture to the model.
    let fit = Compose::new().then(Grayscale::new()).then(Resize::new(28)).then(CenterCrop::new(28));
    let evaluate = finish.steps().fold(fit, Compose::then);

    let fashion = FashionMnist::builder().root(FASHION_SAMPLE);
    let train = fashion.train()?.transform_first(augment);
    save_augmentations(&train, Path::new("output/quickstart.png"))?;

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
    for epoch in 0..EPOCHS {
        let learning_rate = 4e-3 * (1.0 - epoch as f64 / EPOCHS as f64);
        let mut loss_sum = 0.0;
        for batch in train.iter() {
            let batch = batch?;
            let loss = cross_entropy.forward(model.forward(batch.images), batch.targets);
            let gradients = GradientsParams::from_grads(loss.backward(), &model);
            model = optimizer.step(learning_rate, model, gradients);
            loss_sum += loss.into_scalar::<f32>();
        }
        println!("epoch {}: loss {:.3}", epoch + 1, loss_sum / train.len() as f32);
    }

    println!("test accuracy: {:.1}%", accuracy(&model, &test)?);
    std::fs::create_dir_all(SAVED)?;
    std::fs::write(format!("{SAVED}/pipeline.toml"), evaluate.to_toml()?)?;
    std::fs::write(format!("{SAVED}/classes.json"), serde_json::to_string(&classes)?)?;
    std::fs::write(format!("{SAVED}/model.bpk"), &*model.valid().into_record().into_bytes()?)?;
    println!("wrote the model, its pipeline and its classes to {SAVED}");
    Ok(())
}

/// One sample a row. Every read of a sample augments it anew.
fn save_augmentations(dataset: &impl Dataset<Sample>, path: &Path) -> Outcome {
    let row = |index| (0..10).map(|_| dataset.get(index).map(|sample| sample.image)).collect();
    save_sheet(&(0..6).map(row).collect::<Result<Vec<_>, _>>()?, 3, path)?;
    println!("wrote {}", path.display());
    Ok(())
}
