use std::num::{NonZeroU64, NonZeroUsize};
use std::sync::Arc;
use std::time::{Duration, Instant};

use burn_stoker::Setting;
use burn_stoker::batch::TryBatcher;
use burn_stoker::inspect::AnyTarget;
use burn_stoker::loader::{HostStep, LoaderBuilder, Stage};
use burn_stoker::prelude::*;
use burn_stoker::{Result, device_by_name};
use bytesize::ByteSize;
use clap::Args;
use indicatif::HumanCount;
use serde_json::json;
use stoker_vision::internal::AnyPipeline;

use crate::arguments::{Data, device_name};
use crate::inspect::Throughput;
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
    /// The number of threads that decode, transform and batch [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(0..=1024))]
    workers: Option<u16>,
    /// The number of reads that may be under way [default: as many as slow reads call for]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(0..=1024))]
    reads_in_flight: Option<u16>,
    /// Fail if one sample takes this long
    #[arg(long, value_name = "SECONDS")]
    read_timeout: Option<NonZeroU64>,
    /// The device that the batches go to: flex, ndarray, wgpu, libtorch or cuda; wgpu:N or cuda:N for a GPU
    #[arg(long, value_name = "D", default_value = "flex", value_parser = device_name)]
    device: String,
    /// Run the pipeline on the device, and leave the host only reading, decoding and drawing
    #[arg(long)]
    on_device: bool,
    /// Keep this much of the decoded images in memory, such as 500MB or 4GiB
    #[arg(long, value_name = "SIZE")]
    cache: Option<ByteSize>,
    /// Shuffle blocks, and then within a window of this size [default: 1GiB, or a sixteenth of the data]
    #[arg(long, value_name = "SIZE", num_args = 0..=1, require_equals = true)]
    block_shuffle: Option<Option<ByteSize>>,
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
        let pipeline = self.pipeline.load()?;
        let start = Instant::now();
        let dataset = self.data.open()?;
        let blocks = self.block_shuffle.map(|window| {
            let windows = window.map(|size| size.0).into_iter();
            BlockShuffleSampler::new(&dataset)
                .map(|sampler| windows.fold(sampler, BlockShuffleSampler::window))
        });
        let blocks = blocks.transpose()?;
        let samples: Arc<dyn Dataset<Sample<AnyTarget>>> = match self.cache {
            Some(size) => Arc::new(dataset.cached(size.0.try_into().unwrap_or(usize::MAX))),
            None => Arc::new(dataset),
        };
        match pipeline {
            AnyPipeline::Single(steps) => self.measure(
                &self.builder(samples.transform(steps), blocks).device(&device).build()?,
                start,
            ),
            AnyPipeline::Views(views) => self.measure(
                &self.builder(samples.transform_views(views), blocks).device(&device).build()?,
                start,
            ),
        }
    }

    fn measure<O: Send + 'static>(&self, loader: &Loader<O>, start: Instant) -> Result<Report> {
        let (opening, bar) =
            (start.elapsed(), progress(Throughput::EPOCHS * loader.len(), "batches"));
        let measured = Measured {
            throughput: Throughput::measure(loader, || bar.inc(1))?,
            opening,
            count: loader.num_items(),
            host_steps: loader.host_steps(),
        };
        Ok(if self.json { measured.as_json() } else { measured.as_text(&self.device) })
    }

    fn builder<I: 'static>(
        &self,
        dataset: impl Dataset<I> + 'static,
        blocks: Option<BlockShuffleSampler>,
    ) -> LoaderBuilder<I>
    where
        ImageBatcher: TryBatcher<I>,
    {
        let builder = Loader::builder(dataset);
        let builder =
            self.workers.map(usize::from).into_iter().fold(builder, LoaderBuilder::num_workers);
        let builder = self
            .reads_in_flight
            .map(usize::from)
            .into_iter()
            .fold(builder, LoaderBuilder::reads_in_flight);
        let timeout = self.read_timeout.map(|seconds| Duration::from_secs(seconds.get()));
        let builder = timeout.into_iter().fold(builder, LoaderBuilder::read_timeout);
        let multiple = self.pad_to_multiple.map(usize::from);
        let batcher = multiple.into_iter().fold(ImageBatcher::new(), ImageBatcher::pad_to_multiple);
        let builder = match blocks {
            Some(sampler) => builder.sampler(sampler),
            None => builder.shuffle(true),
        };
        builder
            .batcher(batcher)
            .batch_size(self.batch_size.get())
            .transform_on_device(self.on_device)
    }
}

struct Measured {
    throughput: Throughput,
    /// Opening the data, and building the loader.
    opening: Duration,
    /// The images in an epoch.
    count: usize,
    host_steps: Vec<HostStep>,
}

impl Measured {
    fn timed_images(&self) -> f64 {
        (self.throughput.epochs.len() * self.count) as f64
    }

    /// Handing over is left out, since on a CPU backend that includes the device's own work.
    fn host_microseconds_per_image(&self) -> f64 {
        let on_host = self.microseconds_per_image().filter(|&(stage, _)| stage != Stage::Uploading);
        on_host.map(|(_, time)| time).sum()
    }

    fn bytes_sent_per_image(&self) -> f64 {
        self.throughput.statistics.bytes_sent as f64 / self.timed_images()
    }

    fn microseconds_per_image(&self) -> impl Iterator<Item = (Stage, f64)> {
        let images = self.timed_images();
        self.throughput
            .statistics
            .stages()
            .map(move |(stage, time)| (stage, 1e6 * time.as_secs_f64() / images))
    }

    fn seconds_to_first_batch(&self) -> f64 {
        (self.opening + self.throughput.first_batch).as_secs_f64()
    }

    fn first_epoch_rate(&self) -> f64 {
        self.count as f64 / (self.opening + self.throughput.first_epoch).as_secs_f64()
    }

    fn as_json(&self) -> Report {
        let times =
            self.microseconds_per_image().map(|(stage, time)| (stage.name().into(), time.into()));
        let bottleneck = self.throughput.statistics.bottleneck();
        Report::json(&json!({
            "images_per_second": self.throughput.images_per_second,
            "epochs": self.throughput.epochs,
            "first_epoch_images_per_second": self.first_epoch_rate(),
            "seconds_to_first_batch": self.seconds_to_first_batch(),
            "count": self.count,
            "microseconds_per_image": serde_json::Map::from_iter(times),
            "host_microseconds_per_image": self.host_microseconds_per_image(),
            "bytes_sent_per_image": self.bytes_sent_per_image(),
            "host_steps": Vec::from_iter(self.host_steps.iter().map(|step| json!({"step": step.step, "reason": step.reason.to_string(), "images": step.images}))),
            "bottleneck": bottleneck.map(Stage::name),
            "advice": self.throughput.statistics.advice(Setting::flag_name),
        }))
    }

    fn as_text(&self, device: &str) -> Report {
        let Throughput { images_per_second, epochs, statistics, .. } = &self.throughput;
        let whole = |rate: &f64| HumanCount(rate.round() as u64).to_string();
        let mut report = Report::default();
        let epochs = Vec::from_iter(epochs.iter().map(whole)).join("; ");
        report
            .line(format!("{} images/s on {device} (epochs: {epochs})", whole(images_per_second)));
        report.line(format!(
            "from a cold start: the first batch after {:.2} s, and {} images/s in the first epoch",
            self.seconds_to_first_batch(),
            whole(&self.first_epoch_rate())
        ));
        report.line("");
        report.line("the threads' time for each image:");
        let total: f64 = self.microseconds_per_image().map(|(_, time)| time).sum();
        for (stage, time) in self.microseconds_per_image() {
            report.line(format!(
                "  {:<12} {time:>9.2} µs {:>4.0}%",
                stage.name(),
                100.0 * time / total
            ));
        }
        report.line(format!(
            "the device is sent {} bytes for each image",
            whole(&self.bytes_sent_per_image())
        ));
        for step in &self.host_steps {
            report.line(format!("{step} ({} images)", HumanCount(step.images)));
        }
        if let Some(stage) = statistics.bottleneck() {
            report.line("");
            let advice = statistics.advice(Setting::flag_name).map(|advice| format!(": {advice}"));
            report.line(format!(
                "the bottleneck is {}{}",
                stage.name(),
                advice.unwrap_or_default()
            ));
        }
        report
    }
}
