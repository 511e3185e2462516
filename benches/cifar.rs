//! The `cifar` workload on flex, beside burn's stock loader and a hand-fused loop.

use std::time::Duration;

use burn::tensor::Device;
use burn_stoker::prelude::*;
use criterion::{Criterion, SamplingMode, Throughput};
use stoker_benches::{
    CIFAR_BATCH, Contender, WORKERS, alternate, cifar_pipeline, data_folder, fused, run_epoch,
    stock,
};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::flex();
    let cifar = Cifar10::builder().root(data_folder()).train()?;
    let images = cifar.len();
    let stock = stock::cifar(&cifar, WORKERS, &device)?;
    let fused = fused::Loop::new(&cifar)?;
    let ours = Loader::builder(cifar.transform_first(cifar_pipeline()))
        .batch_size(CIFAR_BATCH)
        .shuffle(true)
        .num_workers(WORKERS)
        .device(&device)
        .build()?;

    let contenders: [Contender; 3] = [
        ("burn-stoker", &|| run_epoch(&ours)),
        ("hand-fused loop", &|| fused.epoch()),
        ("burn's stock loader", &|| {
            stock.iter().map(|batch| batch.expect("a batch failed").0.dims()[0]).sum()
        }),
    ];
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_secs(1))
        .configure_from_args();
    let mut group = criterion.benchmark_group("cifar");
    group.throughput(Throughput::Elements(images as u64)).sampling_mode(SamplingMode::Flat);
    for (name, epoch) in contenders {
        group.bench_function(name, |bencher| bencher.iter(|| assert_eq!(epoch(), images)));
    }
    group.finish();
    criterion.final_summary();

    alternate(&contenders, 15);
    Ok(())
}
