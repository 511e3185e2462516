//! Trains a small detector with YOLO's recipe, on scenes that it draws itself. It reports the average
//! precision on the original images, and writes its predictions as a picture and as a COCO results file.
//!
//! `cargo run --release --example detection`

mod detector;
mod precision;
mod scenes;

use std::path::Path;

use burn::module::Module;
use burn::optim::{AdamConfig, GradientsParams};
use burn::tensor::Device;
use burn_stoker::prelude::*;
use detector::Detector;
use stoker_examples::{Outcome, draw_objects, save_sheet};

const SIDE: usize = 64;

fn main() -> Outcome {
    run(Path::new("output/detection"), 800, 30)
}

fn run(root: &Path, count: usize, epochs: u64) -> Outcome {
    scenes::write(root, count)?;
    let (train, valid) = (Yolo::open(root)?, Yolo::builder(root).split("val").build()?);
    let device = Device::flex();
    device.seed(7);
    let model = trained(train, epochs, &device.clone().autodiff())?.valid();

    let fitted = valid
        .clone()
        .transform(Compose::new().then(Letterbox::new(SIDE).fill(114)).then(ToTensor::new()));
    let (mut results, mut predictions) = (CocoResults::new(&valid), Vec::new());
    for batch in &Loader::builder(fitted).batch_size(32).device(&device).build()? {
        let batch = batch?;
        for ((found, origin), id) in
            model.predict(batch.images)?.into_iter().zip(&batch.origins).zip(&batch.targets.ids)
        {
            let found = origin.restore(found)?;
            results.add(id, &found)?;
            predictions.push(found);
        }
    }
    results.save(root.join("results.json"))?;

    let samples = valid.iter().collect::<Result<Vec<_>, _>>()?;
    let truth = Vec::from_iter(samples.iter().map(|sample| &sample.target));
    let at = |overlap| precision::average(&predictions, &truth, valid.classes().len(), overlap);
    let over_all = (0..10).map(|step| at(0.5 + 0.05 * step as f32)).sum::<f32>() / 10.0;
    println!("AP {over_all:.3}, and {:.3} at an overlap of 0.5", at(0.5));

    let draw = |(sample, mut found): (&Sample<Instances>, Instances)| {
        found.retain(|object| object.score() > Some(0.5));
        draw_objects(&sample.image, &found, 1.0)
    };
    let pictures =
        samples.iter().zip(predictions).take(12).map(draw).collect::<Result<Vec<_>, _>>()?;
    save_sheet(
        &Vec::from_iter(pictures.chunks(4).map(Vec::from)),
        2,
        &root.join("predictions.png"),
    )?;
    println!("wrote predictions.png and results.json in {}", root.display());
    Ok(())
}

fn trained(files: DetectionFiles, epochs: u64, device: &Device) -> Outcome<Detector> {
    let mut model = Detector::new(files.classes().len(), device);
    let warp = RandomAffine::new(0).translate(0.1, 0.1).scale(0.75, 1.25).size(SIDE);
    let augment = Compose::new()
        .then(warp.interpolation(Interpolation::Bilinear).fill(114))
        .then(SanitizeBoundingBoxes::new().min_size(4.0).min_visibility(0.4))
        .then(RandomHsv::new())
        .then(RandomHorizontalFlip::default())
        .then(ToTensor::new());
    let mosaics = (files.transform(Resize::new(SIDE).max_size(SIDE)).cached(usize::MAX))
        .combined(Mosaic::new(2 * SIDE).fill(114))
        .until_epoch(epochs.saturating_sub(5));
    let loader = Loader::builder(mosaics.transform(augment))
        .batch_size(16)
        .shuffle(true)
        .device(device)
        .build()?;

    let mut optimizer = AdamConfig::new().init();
    for epoch in 0..epochs {
        let (rate, mut losses) = (5e-3 * (1.0 - epoch as f64 / epochs as f64), Vec::new());
        for batch in &loader {
            let ImageBatch { images, targets, .. } = batch?;
            let loss = model.loss(images, targets);
            model = optimizer.step(
                rate,
                model.clone(),
                GradientsParams::from_grads(loss.backward(), &model),
            );
            losses.push(loss.into_scalar::<f32>());
        }
        println!("epoch {epoch}: loss {:.3}", losses.iter().sum::<f32>() / losses.len() as f32);
    }
    Ok(model)
}

#[test]
fn it_writes_its_results_and_a_picture_of_each_validation_image() {
    let folder = tempfile::tempdir().unwrap();
    run(folder.path(), 8, 1).unwrap();
    let results = std::fs::read(folder.path().join("results.json")).unwrap();
    assert!(serde_json::from_slice::<serde_json::Value>(&results).unwrap().is_array());
    // Two scenes of at least 90 pixels a side are enlarged twice.
    assert!(Image::open(folder.path().join("predictions.png")).unwrap().width() > 2 * 2 * 90);
}
