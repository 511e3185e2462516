//! Trains a new head on a pretrained ResNet-18, and writes its predictions beside the files' names.
//!
//! `cargo run --release --example finetune -- DATA`

use std::path::{Path, PathBuf};
use std::time::Instant;

use burn::module::Module;
use burn::nn::LinearConfig;
use burn::nn::loss::CrossEntropyLossConfig;
use burn::optim::{AdamConfig, GradientsParams};
use burn::tensor::{Device, Tensor};
use burn_stoker::prelude::*;
use clap::Parser;
use stoker_examples::{Outcome, ResNet18};

/// Fine-tunes ResNet-18 on four fifths of your images, and predicts the classes of the rest.
#[derive(Parser)]
struct Arguments {
    /// A folder with a folder of images for each class, or a Parquet file.
    data: PathBuf,
    /// A ResNet-18 of timm's: its name on the Hugging Face Hub, or its folder.
    #[arg(long, default_value = "timm/resnet18.a1_in1k")]
    model: PathBuf,
    /// Train nothing, and give each image in the folder the number of its ImageNet class.
    #[arg(long)]
    imagenet: bool,
    /// Passes over the training images.
    #[arg(long, default_value_t = 3)]
    epochs: usize,
    /// The CSV file to write.
    #[arg(long, default_value = "predictions.csv")]
    output: PathBuf,
    /// flex, ndarray, wgpu, libtorch or cuda. All but flex need their cargo feature.
    #[arg(long, default_value = "flex")]
    device: String,
}

fn main() -> Outcome {
    run(Arguments::parse())
}

fn run(Arguments { data, model, imagenet, epochs, output, device }: Arguments) -> Outcome {
    let start = Instant::now();
    let (model, device) = (Pretrained::open(model)?, burn_stoker::device_by_name(&device)?);
    let network = ResNet18::pretrained(model.file("model.safetensors")?, &device)?;
    if imagenet {
        let files = ImageFolder::builder(data).build_unlabelled()?.transform_first(model.eval());
        let loader = Loader::builder(files).batch_size(32).device(&device).build()?;
        let classes = Vec::from_iter((0..1000).map(|class| class.to_string()));
        return predict(&loader, |images| network.forward(images), &classes, &output).map(drop);
    }

    let all = if data.is_dir() { ImageFolder::open(data)? } else { Parquet::open(data)? };
    let [train, valid] = stratified_split(all.clone(), [0.8, 0.2], 0)?;
    let batches = |samples| Loader::builder(samples).batch_size(32).device(&device);
    let training = batches(train.transform_first(model.train())).shuffle(true).build()?;
    let validation = batches(valid.clone().transform_first(model.eval())).build()?;

    let classes = all.classes();
    let head = train_head(&network, &training, classes.len(), epochs, &device)?;
    let scores = |images| head.forward(network.features(images));
    let predicted = predict(&validation, scores, &classes, &output)?;
    let correct = predicted.into_iter().zip(valid.labels()).filter(|(found, label)| found == label);
    let accuracy = 100.0 * correct.count() as f64 / valid.len() as f64;
    println!("{accuracy:.1}% of {} images right, after {:.0?}", valid.len(), start.elapsed());
    Ok(())
}

/// The network stays off the autodiff device, so it is frozen and keeps no activations.
fn train_head(
    network: &ResNet18,
    loader: &Loader,
    classes: usize,
    epochs: usize,
    device: &Device,
) -> Outcome<burn::nn::Linear> {
    let device = device.clone().autodiff();
    let mut head = LinearConfig::new(ResNet18::FEATURES, classes).init(&device);
    let (mut adam, loss) = (AdamConfig::new().init(), CrossEntropyLossConfig::new().init(&device));
    for epoch in 0..epochs {
        let (learning_rate, mut loss_sum) = (1e-2 * (1.0 - epoch as f64 / epochs as f64), 0.0);
        for batch in loader {
            let ImageBatch { images, targets, .. } = batch?;
            let features = Tensor::from_inner(network.features(images));
            let loss = loss.forward(head.forward(features), Tensor::from_inner(targets));
            let gradients = GradientsParams::from_grads(loss.backward(), &head);
            head = adam.step(learning_rate, head, gradients);
            loss_sum += loss.into_scalar::<f32>();
        }
        println!("epoch {}: loss {:.3}", epoch + 1, loss_sum / loader.len() as f32);
    }
    Ok(head.valid())
}

/// Writes each sample's key and class, and gives the classes in the loader's order.
fn predict<T: Send + 'static>(
    loader: &Loader<ImageBatch<T>>,
    scores: impl Fn(Tensor<4>) -> Tensor<2>,
    classes: &[String],
    output: &Path,
) -> Outcome<Vec<usize>> {
    let (mut file, mut predicted) = (csv::Writer::from_path(output)?, Vec::new());
    file.write_record(["file", "class"])?;
    for batch in loader {
        let batch = batch?;
        let best = scores(batch.images.clone()).argmax(1).into_data();
        for (key, class) in batch.keys().iter().zip(best.iter::<i64>()) {
            file.write_record([key, &classes[class as usize]])?;
            predicted.push(class as usize);
        }
    }
    file.flush()?;
    println!("wrote {}", output.display());
    Ok(predicted)
}

#[test]
fn it_writes_a_class_beside_each_validation_file() {
    let folder = tempfile::tempdir().unwrap();
    use burn::store::{BurnToPyTorchAdapter, ModuleSnapshot, SafetensorsStore};
    use stoker_examples::made_up;

    let path = |name| folder.path().join(name).display().to_string();
    made_up::photos(&folder.path().join("pets"), &["cat", "dog"], 3).unwrap();
    std::fs::write(path("config.json"), made_up::TIMM_CONFIG).unwrap();
    let mut weights = SafetensorsStore::from_file(path("model.safetensors"))
        .with_to_adapter(BurnToPyTorchAdapter);
    ResNet18::new(&Device::flex()).save_into(&mut weights).unwrap();

    let output = path("predictions.csv");
    run(Arguments::parse_from([
        "",
        &path("pets"),
        "--model",
        &path(""),
        "--epochs",
        "1",
        "--output",
        &output,
    ]))
    .unwrap();
    let table = ImageList::open(&output).unwrap();
    assert!(
        !table.is_empty() && table.classes().iter().all(|class| class == "cat" || class == "dog")
    );
}
