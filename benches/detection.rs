//! The Rust side of `detection.py`, which makes the files.

use std::path::Path;
use std::time::Instant;

use burn::tensor::Device;
use burn_stoker::prelude::*;
use burn_stoker::{Error, Result};
use stoker_benches::{WORKERS, data_folder, recipe, resident_megabytes, take_turns};

fn main() -> Result<()> {
    let (root, start) = (data_folder().join("detection"), Instant::now());
    let coco =
        |name: &str| CocoDetection::builder(root.join("images"), root.join(name)).build_instances();
    let arguments = Vec::from_iter(std::env::args().skip(1));
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["yolo"] => contend(start, mosaics(fitted(&root)?), 16),
        ["yolo", "cached"] => contend(start, mosaics(fitted(&root)?.cached(usize::MAX)), 16),
        ["jitter"] => contend(start, coco("few.json")?.transform(recipe("mask-rcnn-train")), 8),
        ["open"] => {
            let objects = coco("train2017.json")?.object_labels().flatten().count();
            println!("{objects} {} {}", start.elapsed().as_secs_f64(), resident_megabytes("VmHWM"));
            Ok(())
        }
        ["round-trip", name] => {
            round_trip(coco("few.json")?, recipe(name), &root.join("results.json"))
        }
        ["windows"] => windows(&root.join("large.tif")),
        _ => {
            println!("run benches/compare.py detection, which drives this program");
            Ok(())
        }
    }
}

fn fitted(root: &Path) -> Result<impl Dataset<Sample<Instances>> + 'static> {
    Ok(Yolo::open(root.join("data.yaml"))?.transform(Resize::new(640).max_size(640)))
}

fn mosaics(fitted: impl Dataset<Sample<Instances>> + 'static) -> impl Dataset<Sample<Instances>> {
    fitted.combined(Mosaic::new(1280).fill(114)).transform(recipe("yolo-train"))
}

fn contend(
    start: Instant,
    samples: impl Dataset<Sample<Instances>> + 'static,
    batch_size: usize,
) -> Result<()> {
    let builder = Loader::builder(samples).batch_size(batch_size).shuffle(true);
    let loader = builder.num_workers(WORKERS).device(&Device::flex()).build()?;
    take_turns(start, || {
        loader.iter().map(|batch| batch.expect("a batch failed").images.dims()[0])
    });
    Ok(())
}

/// Takes each batch's own boxes and masks for predictions, as a perfect model would give them.
fn round_trip(files: DetectionFiles, steps: Compose, output: &Path) -> Result<()> {
    let mut results = CocoResults::new(&files);
    let samples =
        files.transform(steps.then(FormatInstances::new().format(BoxFormat::Xyxy).mask_stride(1)));
    let builder =
        Loader::builder(samples).batch_size(2).batcher(ImageBatcher::new().pad_to_multiple(32));
    for batch in &builder.device(&Device::flex()).build()? {
        let ImageBatch { targets, origins, .. } = batch?;
        let masks = targets.masks.expect("they were asked for");
        let [_, longest, height, width] = masks.dims();
        let boxes = Vec::from_iter(targets.boxes.into_data().iter::<f32>());
        let labels = Vec::from_iter(targets.labels.into_data().iter::<i64>());
        let pixels = Vec::from_iter(masks.into_data().iter::<bool>().map(u8::from));
        let object = |at: usize| {
            let mask = Image::from_vec(
                pixels[at * height * width..][..height * width].to_vec(),
                [height, width, 1],
                Layout::Hwc,
            )?;
            let object =
                Instance::new(boxes.as_chunks().0[at], BoxFormat::Xyxy, labels[at] as usize)?;
            Ok(object.with_mask(InstanceMask::from_image(mask, |value| value > 0.0)?))
        };
        for (image, origin) in origins.iter().enumerate() {
            let objects = (image * longest..)
                .take(targets.counts[image])
                .map(object)
                .collect::<Result<Vec<_>, Error>>()?;
            results.add(
                &targets.ids[image],
                &origin.restore(Instances::new(objects, [height, width])?)?,
            )?;
        }
    }
    results.save(output)
}

fn windows(path: &Path) -> Result<()> {
    let windows = Tiles::random(ImageFiles::new([(path, ())]), 512)?.transform(ToTensor::new());
    let loader = Loader::builder(windows)
        .batch_size(8)
        .num_workers(WORKERS)
        .device(&Device::flex())
        .build()?;
    let (start, mut count) = (Instant::now(), 0);
    for batch in &loader {
        count += batch?.images.dims()[0];
    }
    println!("{count} {} {}", start.elapsed().as_secs_f64(), resident_megabytes("VmHWM"));
    Ok(())
}
