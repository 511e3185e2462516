//! The Rust side of `compare.py`, which describes what a contender prints.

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
    let arguments = Arguments::parse();
    let Some(workload) = arguments.workload else {
        println!("run benches/compare.py, which drives this program");
        return Ok(());
    };
    let (device, cifar) = (Device::flex(), || Cifar10::builder().root(data_folder()).train());
    if arguments.stock {
        let stock = stock::cifar(&cifar()?, &device)?;
        take_turns(|| stock.iter().map(|batch| batch.expect("a batch failed").0.dims()[0]));
        return Ok(());
    }
    if arguments.fused {
        let fused = fused::Loop::new(&cifar()?)?;
        take_turns(|| std::iter::once(0).chain(std::iter::once_with(|| fused.epoch())));
        return Ok(());
    }
    let files = |folder: &str, pipeline: Compose, batch_size| {
        let options = DecodeOptions::new().reduced_scale(arguments.reduced_scale);
        let files = ImageFolder::open(data_folder().join(folder))?.decode_options(options);
        let builder = match arguments.cached {
            true => Loader::builder(files.cached(usize::MAX).transform_first(pipeline)),
            false => Loader::builder(files.transform_first(pipeline)),
        };
        burn_stoker::Result::<_>::Ok(builder.batch_size(batch_size))
    };
    let builder = match workload {
        Workload::Cifar => {
            Loader::builder(cifar()?.transform_first(cifar_pipeline())).batch_size(CIFAR_BATCH)
        }
        Workload::Photos => files("photos", photos_pipeline(), PHOTOS_BATCH)?,
        Workload::Randaugment => files("photos", recipe("imagenet-randaugment"), PHOTOS_BATCH)?,
        Workload::Evaluation => files("photos", recipe("imagenet-eval"), PHOTOS_BATCH)?,
        Workload::Large => files("large", photos_pipeline(), LARGE_BATCH)?,
    };
    let loader = builder.shuffle(true).num_workers(arguments.workers).device(&device).build()?;
    take_turns(|| loader.iter().map(|batch| batch.expect("a batch failed").images.dims()[0]));
    Ok(())
}

/// `epoch` gives the size of each batch.
fn take_turns<Sizes: Iterator<Item = usize>>(epoch: impl Fn() -> Sizes) {
    let mut warm_up = epoch();
    warm_up.next();
    println!("first batch");
    warm_up.for_each(drop);
    println!("warm");
    for _ in std::io::stdin().lines() {
        println!("{}", rate(&|| epoch().sum()));
    }
}
