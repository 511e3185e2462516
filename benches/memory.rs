//! The resident memory of the `cifar` workload over 50 epochs. Linux only.

use burn::tensor::Device;
use burn_stoker::prelude::*;
use stoker_benches::{
    CIFAR_BATCH, WORKERS, cifar_pipeline, data_folder, resident_megabytes, run_epoch,
};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let before = resident_megabytes("VmRSS");
    let cifar = Cifar10::builder().root(data_folder()).train()?;
    println!("pixels: {:.1} MB", (cifar.len() * 3 * 32 * 32) as f64 / 1e6);
    println!("dataset open: {:.1} MB", resident_megabytes("VmRSS") - before);
    let loader = Loader::builder(cifar.transform_first(cifar_pipeline()))
        .batch_size(CIFAR_BATCH)
        .shuffle(true)
        .num_workers(WORKERS)
        .device(&Device::flex())
        .build()?;
    for epoch in 1..=50 {
        run_epoch(&loader);
        if [1, 10, 25, 50].contains(&epoch) {
            println!("after epoch {epoch}: {:.1} MB", resident_megabytes("VmRSS") - before);
        }
    }
    println!("peak: {:.1} MB", resident_megabytes("VmHWM") - before);
    Ok(())
}
