//! Both workloads on every backend in the build, by each way of reaching the device, beside burn's
//! stock loader. Each epoch ends by waiting for the device. `STOKER_DEVICES=flex,wgpu` picks some,
//! and `STOKER_WORKERS` gives every loader that many workers in place of two.

use std::time::Duration;

use burn::tensor::Device;
use burn_stoker::batch::Upload;
use burn_stoker::prelude::*;
use criterion::{Criterion, SamplingMode, Throughput};
use stoker_benches::*;

const BACKENDS: [(&str, bool); 5] = [
    ("flex", true),
    ("ndarray", cfg!(feature = "ndarray")),
    ("wgpu", cfg!(feature = "wgpu")),
    ("libtorch", cfg!(feature = "tch")),
    ("cuda", cfg!(feature = "cuda")),
];
const ROUNDS: usize = 9;
const CIFAR_IMAGES: usize = 50_000;
/// On software Vulkan the stock loader takes half a minute over all of CIFAR-10.
const CIFAR_IMAGES_ON_SOFTWARE: usize = 20 * CIFAR_BATCH;
const PHOTOS_FOR_A_WORKER: usize = 2 * PHOTOS_BATCH;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn main() -> Outcome {
    let workers = std::env::var("STOKER_WORKERS").map_or(Ok(WORKERS), |count| count.parse())?;
    let photos = some_photos(workers * PHOTOS_FOR_A_WORKER)?;
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    let chosen = std::env::var("STOKER_DEVICES").ok();
    let is_chosen =
        |name| chosen.as_ref().is_none_or(|names| names.split(',').any(|each| each == name));
    for (name, _) in BACKENDS.into_iter().filter(|&(name, is_on)| is_on && is_chosen(name)) {
        let device = burn_stoker::device_by_name(name)?;
        let cifar =
            like_cifar(if is_software(&device) { CIFAR_IMAGES_ON_SOFTWARE } else { CIFAR_IMAGES })?;
        let mut ours = uploading(&cifar, &cifar_pipeline(), CIFAR_BATCH, workers, &device)?;
        ours.push((
            "on device",
            Loader::on_device(cifar.clone(), cifar_pipeline())?
                .batch_size(CIFAR_BATCH)
                .shuffle(true)
                .num_workers(workers)
                .device(&device)
                .build()?,
        ));
        compare(
            &mut criterion,
            &format!("cifar on {name}"),
            &*stock::cifar(&cifar, workers, &device)?,
            &ours,
            &device,
        );
        compare(
            &mut criterion,
            &format!("photos on {name}"),
            &*stock::photos(&photos, PHOTOS_BATCH, workers, &device),
            &uploading(&photos, &photos_pipeline(), PHOTOS_BATCH, workers, &device)?,
            &device,
        );
    }
    criterion.final_summary();
    Ok(())
}

fn is_software(_device: &Device) -> bool {
    #[cfg(feature = "wgpu")]
    return _device.identity().is_some_and(|identity| identity.physical.is_none());
    #[cfg(not(feature = "wgpu"))]
    false
}

/// No step's time depends on the values, and the real ones would not fit in the bundle.
fn like_cifar(count: usize) -> Outcome<ArrayDataset> {
    let pixels: Vec<u8> = rand::random_iter().take(count * 3 * 32 * 32).collect();
    let images = ImageStack::new(pixels, [count, 3, 32, 32], Layout::Chw)?;
    Ok(ArrayDataset::new(images, (0..count).map(|index| index % 10))?)
}

fn uploading(
    dataset: &(impl Dataset<Sample> + Clone + 'static),
    pipeline: &Compose,
    batch_size: usize,
    workers: usize,
    device: &Device,
) -> Outcome<Vec<(&'static str, Loader)>> {
    let build = |(name, upload)| {
        let builder = Loader::builder(dataset.clone().transform_first(pipeline.clone()))
            .batcher(ImageBatcher::new().upload(upload));
        Ok((
            name,
            builder
                .batch_size(batch_size)
                .shuffle(true)
                .num_workers(workers)
                .device(device)
                .build()?,
        ))
    };
    [("floats", Upload::Floats), ("bytes", Upload::Bytes)].into_iter().map(build).collect()
}

fn compare(
    criterion: &mut Criterion,
    title: &str,
    stock: &dyn DataLoader<stock::Batch>,
    ours: &[(&str, Loader)],
    device: &Device,
) {
    let synced = |images: usize| device.sync().map(|()| images).expect("the device failed");
    let stock_epoch =
        || synced(stock.iter().map(|batch| batch.expect("a batch failed").0.dims()[0]).sum());
    let epochs: Vec<_> =
        ours.iter().map(|(name, loader)| (*name, move || synced(run_epoch(loader)))).collect();
    let mut contenders: Vec<Contender> =
        epochs.iter().map(|(name, epoch)| (*name, epoch as _)).collect();
    contenders.push(("burn's stock loader", &stock_epoch));

    let mut group = criterion.benchmark_group(title);
    group
        .throughput(Throughput::Elements(stock.num_items() as u64))
        .sampling_mode(SamplingMode::Flat);
    for (name, epoch) in &contenders {
        group.bench_function(*name, |bencher| bencher.iter(epoch));
    }
    group.finish();
    println!("{title}");
    alternate(&contenders, ROUNDS);
}
