//! The host and the device side by side, on every backend in the build. With no part named, it
//! runs `rates` and `host`.

mod host;
mod kernels;
mod rates;
mod training;
mod workloads;

use burn::tensor::Device;
use clap::{Parser, Subcommand};

const BACKENDS: [(&str, bool); 5] = [
    ("flex", true),
    ("ndarray", cfg!(feature = "ndarray")),
    ("wgpu", cfg!(feature = "wgpu")),
    ("libtorch", cfg!(feature = "tch")),
    ("cuda", cfg!(feature = "cuda")),
];

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    part: Option<Part>,
    /// [default: every one in the build]
    #[arg(long, global = true, value_delimiter = ',')]
    device: Vec<String>,
    /// Of cifar, cifar-randaugment, photos, photos-randaugment and simclr [default: all]
    #[arg(long, global = true, value_delimiter = ',')]
    workload: Vec<String>,
    /// For every loader
    #[arg(long, global = true, default_value_t = stoker_benches::WORKERS)]
    workers: usize,
    /// The turns that each loader gets
    #[arg(long, global = true, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// Passed by cargo
    #[arg(long, global = true, hide = true)]
    bench: bool,
}

#[derive(Subcommand)]
enum Part {
    /// Images a second by each way to the device, beside burn's stock loader
    Rates,
    /// The host's time for an image, and the bytes sent for it
    Host,
    /// The kernels that a CubeCL device launches for a batch
    Kernels,
    /// Images a second from one worker to one for each core
    Scaling,
    /// The device's memory after the first epoch and after the twentieth
    Memory,
    /// How much of ResNet-18's training is spent waiting for data
    Training(training::Arguments),
    #[command(hide = true)]
    Launch { batch_size: usize, batches: usize },
}

/// What a part runs on.
struct Setup<'a> {
    name: &'a str,
    device: Device,
    workloads: Vec<workloads::Workload>,
    workers: usize,
    rounds: usize,
}

fn main() -> Outcome {
    let Arguments { part, mut device, workload, workers, rounds, .. } = Arguments::parse();
    if device.is_empty() {
        device
            .extend(BACKENDS.iter().filter(|(_, is_on)| *is_on).map(|(name, _)| name.to_string()));
    }
    for name in &device {
        let (device, workloads) =
            (burn_stoker::device_by_name(name)?, workloads::named(&workload)?);
        let setup = Setup { name, device, workloads, workers, rounds: rounds.into() };
        match &part {
            None => rates::compare(&setup).and_then(|()| host::measure(&setup)),
            Some(Part::Rates) => rates::compare(&setup),
            Some(Part::Host) => host::measure(&setup),
            Some(Part::Kernels) => kernels::count(&setup),
            Some(Part::Scaling) => rates::scale(&setup),
            Some(Part::Memory) => rates::watch_memory(&setup),
            Some(Part::Training(arguments)) => training::run(&setup, arguments),
            &Some(Part::Launch { batch_size, batches }) => {
                kernels::launch(&setup, batch_size, batches)
            }
        }?;
    }
    Ok(())
}
