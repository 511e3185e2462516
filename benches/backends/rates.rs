//! Whole epochs, each of which ends by waiting for the device.

use stoker_benches::*;

use crate::workloads::{self, Way};
use crate::{Outcome, Setup};

const EPOCHS_WATCHED: usize = 20;

type Epoch<'a> = Box<dyn Fn() -> usize + 'a>;

pub fn compare(&Setup { name, ref device, ref workloads, workers, rounds }: &Setup) -> Outcome {
    for workload in workloads {
        let mut epochs: Vec<(&str, Epoch)> = Vec::new();
        for way in workload.ways() {
            let loader = workload.loader(way, workers, device)?;
            epochs.push((way.name(), Box::new(move || loader.epoch())));
        }
        let stock = match workload.name {
            "cifar" => Some(stock::cifar(&workloads::like_cifar(device)?, workers, device)?),
            "photos" => {
                Some(stock::photos(&workloads::photos(workers)?, PHOTOS_BATCH, workers, device))
            }
            _ => None,
        };
        if let Some(stock) = stock {
            let epoch = move || {
                let images =
                    stock.iter().map(|batch| batch.expect("a batch failed").0.dims()[0]).sum();
                device.sync().map(|()| images).expect("the device failed")
            };
            epochs.push(("burn's stock loader", Box::new(epoch)));
        }
        println!("\n{} on {name}, with {workers} workers", workload.name);
        alternate(&Vec::from_iter(epochs.iter().map(|(name, epoch)| (*name, &**epoch))), rounds);
    }
    Ok(())
}

pub fn scale(Setup { name, device, workloads, rounds, .. }: &Setup) -> Outcome {
    let cores = std::thread::available_parallelism()?.get();
    let counts = Vec::from_iter(
        (0..).map(|power| 1 << power).take_while(|&count| count < cores).chain([cores]),
    );
    println!("\nsamples/s on {name}, by the number of workers");
    println!(
        "| workload | way |{}",
        String::from_iter(counts.iter().map(|count| format!(" {count} |")))
    );
    println!("|---|---|{}", "---|".repeat(counts.len()));
    for workload in workloads {
        for way in workload.ways().into_iter().filter(|way| way.name() != "host, floats") {
            print!("| {} | {} |", workload.name, way.name());
            for &workers in &counts {
                let loader = workload.loader(way, workers, device)?;
                loader.epoch();
                print!(" {:.0} |", spread((0..*rounds).map(|_| rate(&|| loader.epoch())))[1]);
            }
            println!();
        }
    }
    Ok(())
}

pub fn watch_memory(Setup { name, device, workloads, workers, .. }: &Setup) -> Outcome {
    println!("\nmegabytes that {name} has reserved, while it transforms");
    println!("| workload | after 1 epoch | after {EPOCHS_WATCHED} |\n|---|---|---|");
    for workload in workloads {
        device.memory_cleanup();
        let loader = workload.loader(Way::Device, *workers, device)?;
        let reserved = |_| {
            loader.epoch();
            let usage = device.memory_pool_usage();
            usage.map_or("not told".into(), |usage| {
                format!("{:.0}", usage.bytes_reserved as f64 / 1e6)
            })
        };
        let megabytes: Vec<String> = (0..EPOCHS_WATCHED).map(reserved).collect();
        println!("| {} | {} | {} |", workload.name, megabytes[0], megabytes[EPOCHS_WATCHED - 1]);
    }
    Ok(())
}
