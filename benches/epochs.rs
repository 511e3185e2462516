//! This library's side of `compare.py`: for each line on standard input, one epoch and its rate.

use std::time::Instant;

use burn::tensor::Device;
use burn_stoker::prelude::*;
use clap::{Parser, ValueEnum};
use stoker_benches::{
    CIFAR_BATCH, PHOTOS_BATCH, WORKERS, cifar_pipeline, data_folder, photos_pipeline, run_epoch,
};

const LARGE_BATCH: usize = 8;

#[derive(Clone, Copy, ValueEnum)]
enum Workload {
    Cifar,
    Photos,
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
    /// `cargo bench` passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = Arguments::parse();
    let Some(workload) = arguments.workload else {
        println!("run benches/compare.py, which drives this program");
        return Ok(());
    };
    let photos = |folder: &str| {
        let files = ImageFolder::open(data_folder().join(folder))?;
        let files =
            files.decode_options(DecodeOptions::new().reduced_scale(arguments.reduced_scale));
        let pipeline = photos_pipeline();
        burn_stoker::Result::<_>::Ok(match arguments.cached {
            true => Loader::builder(files.cached(usize::MAX).transform_first(pipeline)),
            false => Loader::builder(files.transform_first(pipeline)),
        })
    };
    let builder = match workload {
        Workload::Cifar => Loader::builder(
            Cifar10::builder().root(data_folder()).train()?.transform_first(cifar_pipeline()),
        )
        .batch_size(CIFAR_BATCH),
        Workload::Photos => photos("photos")?.batch_size(PHOTOS_BATCH),
        Workload::Large => photos("large")?.batch_size(LARGE_BATCH),
    };
    let loader =
        builder.shuffle(true).num_workers(arguments.workers).device(&Device::flex()).build()?;
    for _ in std::io::stdin().lines() {
        let start = Instant::now();
        let images = run_epoch(&loader);
        println!("{}", images as f64 / start.elapsed().as_secs_f64());
    }
    Ok(())
}
