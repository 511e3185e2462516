//! The Rust side of `compare.py`. `contenders.py` describes what a contender prints.

use std::path::Path;
use std::time::Instant;

use burn::tensor::Device;
use burn_stoker::prelude::*;
use clap::{Parser, ValueEnum};
use stoker_benches::*;

const LARGE_BATCH: usize = 8;

#[derive(Clone, Copy, ValueEnum)]
enum Workload {
    Cifar,
    Photos,
    Randaugment,
    A1,
    Evaluation,
    Large,
}

#[derive(Parser)]
struct Arguments {
    workload: Option<Workload>,
    #[arg(long, default_value_t = WORKERS)]
    workers: usize,
    #[arg(long)]
    cached: bool,
    #[arg(long)]
    reduced_scale: bool,
    /// The budget for the indexes of JPEG files.
    #[arg(long)]
    index_bytes: Option<u64>,
    /// Other data: a folder, a zip file, or a pattern of shards.
    #[arg(long)]
    data: Option<String>,
    /// In bytes.
    #[arg(long)]
    disk_cache: Option<u64>,
    #[arg(long)]
    block_shuffle: bool,
    /// burn's stock loader, on `cifar`.
    #[arg(long)]
    stock: bool,
    /// The hand-fused loop, on `cifar`.
    #[arg(long)]
    fused: bool,
    /// `cargo bench` passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (arguments, start) = (Arguments::parse(), Instant::now());
    let Some(workload) = arguments.workload else {
        println!("run benches/compare.py, which drives this program");
        return Ok(());
    };
    let (device, cifar) = (Device::flex(), || Cifar10::builder().root(data_folder()).train());
    if arguments.stock {
        let stock = stock::cifar(&cifar()?, arguments.workers, &device)?;
        take_turns(start, || stock.iter().map(|batch| batch.expect("a batch failed").0.dims()[0]));
        return Ok(());
    }
    if arguments.fused {
        let fused = fused::Loop::new(&cifar()?)?;
        take_turns(start, || std::iter::once(0).chain(std::iter::once_with(|| fused.epoch())));
        return Ok(());
    }
    let storage = arguments.disk_cache.into_iter().fold(Storage::new(), Storage::disk_cache);
    let files = |folder: &str, pipeline: Compose, batch_size| {
        let options = DecodeOptions::new().reduced_scale(arguments.reduced_scale);
        let options =
            arguments.index_bytes.into_iter().fold(options, DecodeOptions::jpeg_index_bytes);
        let path = arguments.data.as_ref().map_or(data_folder().join(folder), Into::into);
        let files = open(&path, storage.clone())?.decode_options(options);
        let sampler: Box<dyn Sampler> = match arguments.block_shuffle {
            true => Box::new(BlockShuffleSampler::new(&files)?),
            false => Box::new(RandomSampler::new()),
        };
        let builder = match arguments.cached {
            true => Loader::builder(files.cached(usize::MAX).transform_first(pipeline)),
            false => Loader::builder(files.transform_first(pipeline)),
        };
        burn_stoker::Result::<_>::Ok(builder.sampler(sampler).batch_size(batch_size))
    };
    let builder = || {
        let builder = match workload {
            Workload::Cifar if arguments.data.is_some() => {
                files("", cifar_pipeline(), CIFAR_BATCH)?
            }
            Workload::Cifar => Loader::builder(cifar()?.transform_first(cifar_pipeline()))
                .batch_size(CIFAR_BATCH)
                .shuffle(true),
            Workload::Photos => files("photos", photos_pipeline(), PHOTOS_BATCH)?,
            Workload::Randaugment => files("photos", recipe("imagenet-randaugment"), PHOTOS_BATCH)?,
            Workload::A1 => files("photos", recipe("resnet-a1"), PHOTOS_BATCH)?,
            Workload::Evaluation => files("photos", recipe("imagenet-eval"), PHOTOS_BATCH)?,
            Workload::Large => files("large", photos_pipeline(), LARGE_BATCH)?,
        };
        burn_stoker::Result::<_>::Ok(builder.num_workers(arguments.workers).device(&device))
    };
    if let Workload::A1 = workload {
        let mixing = MixUpOrCutMix::new(1000).mixup_alpha(0.2).label_smoothing(0.1);
        let sampler = RepeatedSampler::new(RandomSampler::new(), 3);
        compete(start, &builder()?.sampler(sampler).drop_last(true).batcher(mixing).build()?);
    } else {
        compete(start, &builder()?.build()?);
    }
    Ok(())
}

fn compete<T: Send + 'static>(start: Instant, loader: &Loader<ImageBatch<T>>) {
    take_turns(start, || {
        loader.iter().map(|batch| batch.expect("a batch failed").images.dims()[0])
    });
}

fn open(path: &Path, storage: Storage) -> burn_stoker::Result<ImageFiles> {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("tar") => WebDataset::builder(path).storage(storage).build(),
        Some("parquet") => Parquet::builder(path).storage(storage).build(),
        _ => ImageFolder::builder(path).storage(storage).build(),
    }
}
