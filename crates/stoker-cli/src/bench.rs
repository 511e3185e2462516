use std::num::NonZeroUsize;

use burn_stoker::inspect::Throughput;
use burn_stoker::loader::LoaderBuilder;
use burn_stoker::prelude::*;
use burn_stoker::{Result, device_by_name};
use bytesize::ByteSize;
use clap::Args;
use indicatif::HumanCount;
use serde_json::json;

use crate::arguments::{Data, device_names};
use crate::recipes::Pipeline;
use crate::terminal::{Report, progress};

/// Time the loader: one epoch to warm up, then the median of three
#[derive(Args)]
#[command(
    after_help = "Examples:\n  stoker bench cifar10-train data/ --batch-size 128\n  stoker bench imagenet-train pets/ --cache 4GB --json"
)]
pub struct Bench {
    #[command(flatten)]
    pipeline: Pipeline,
    /// The number of images in a batch
    #[arg(long, value_name = "N", default_value = "64")]
    batch_size: NonZeroUsize,
    /// The number of threads [default: one for each core, up to 8]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(0..=1024))]
    workers: Option<u16>,
    /// The device that the batches go to
    #[arg(long, value_name = "D", default_value = "flex", value_parser = device_names())]
    device: String,
    /// Keep this much of the decoded images in memory, such as 500MB or 4GiB
    #[arg(long, value_name = "SIZE")]
    cache: Option<ByteSize>,
    /// Pad the images of a batch to one size, a multiple of this
    #[arg(long, value_name = "N")]
    pad_to_multiple: Option<NonZeroUsize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    data: Data,
}

impl Bench {
    pub fn run(self) -> Result<Report> {
        let device = device_by_name(&self.device)?;
        let (pipeline, dataset) = (self.pipeline.load()?, self.data.open()?);
        let builder = match self.cache {
            Some(size) => Loader::builder(
                dataset.cached(size.0.try_into().unwrap_or(usize::MAX)).transform(pipeline),
            ),
            None => Loader::builder(dataset.transform(pipeline)),
        };
        let builder =
            self.workers.map(usize::from).into_iter().fold(builder, LoaderBuilder::num_workers);
        let multiple = self.pad_to_multiple.map(usize::from);
        let builder = builder
            .batcher(multiple.into_iter().fold(ImageBatcher::new(), ImageBatcher::pad_to_multiple));
        let loader =
            builder.batch_size(self.batch_size.get()).shuffle(true).device(&device).build()?;
        let bar = progress(Throughput::EPOCHS * loader.len(), "batches");
        let Throughput { images_per_second, epochs, statistics, .. } =
            Throughput::measure(&loader, || bar.inc(1))?;

        let images = (epochs.len() * loader.num_items()) as f64;
        let stages = [
            ("reading", statistics.reading, "files and arrays"),
            ("transforming", statistics.transforming, "decoding JPEG, resizing, colour"),
            ("batching", statistics.batching, "pads, crops, flips and scaling, in one pass"),
            ("uploading", statistics.uploading, "to the device"),
        ]
        .map(|(name, time, meaning)| (name, 1e6 * time.as_secs_f64() / images, meaning));
        if self.json {
            let times: serde_json::Map<_, _> =
                stages.into_iter().map(|(name, time, _)| (name.into(), time.into())).collect();
            return Ok(Report::json(&json!({
                "images_per_second": images_per_second,
                "epochs": epochs,
                "count": loader.num_items(),
                "microseconds_per_image": times,
            })));
        }
        let (whole, total) = (
            |rate: &f64| HumanCount(rate.round() as u64).to_string(),
            stages.iter().map(|stage| stage.1).sum::<f64>(),
        );
        let mut report = Report::default();
        report.line(format!(
            "{} images/s on {} (epochs: {})",
            whole(&images_per_second),
            self.device,
            Vec::from_iter(epochs.iter().map(whole)).join("; ")
        ));
        report.line("");
        report.line("the workers' time for each image:");
        for (name, time, meaning) in stages {
            report.line(format!(
                "  {name:<12} {time:>9.2} µs {:>4.0}%  {meaning}",
                100.0 * time / total
            ));
        }
        Ok(report)
    }
}
