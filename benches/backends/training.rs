//! How much of ResNet-18's training on the `photos` workload is spent waiting for data.

use std::time::{Duration, Instant};

use burn::nn::loss::CrossEntropyLossConfig;
use burn::optim::{GradientsParams, SgdConfig};
use burn::tensor::{Device, Tensor};
use burn_stoker::prelude::*;
use clap::Args;
use stoker_benches::stock::{self, Batch};
use stoker_benches::*;
use stoker_examples::ResNet18;

use crate::{Outcome, Setup};

/// The first steps compile and tune the device's kernels.
const WARM_UP_STEPS: usize = 3;

type Batches<'a> = Box<dyn Iterator<Item = Result<Batch, DatasetError>> + 'a>;
type Epochs<'a> = &'a dyn Fn() -> Batches<'a>;

#[derive(Args)]
pub struct Arguments {
    #[arg(long, default_value_t = 128)]
    batch_size: usize,
    /// The timed steps of each turn
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u16).range(1..))]
    steps: u16,
}

struct Turn {
    first_batch: Duration,
    /// Like `total`, from the first batch on.
    waiting: Duration,
    total: Duration,
}

pub fn run(setup: &Setup, &Arguments { batch_size, steps }: &Arguments) -> Outcome {
    let (device, workers, steps) =
        (setup.device.clone().autodiff(), setup.workers, usize::from(steps));
    // Each of the stock loader's workers has a share of its own, which must fill whole batches.
    let photos = some_photos((steps + 1).next_multiple_of(workers.max(1)) * batch_size)?;
    let ours = |on_device| {
        let builder = Loader::builder(photos.clone().transform_first(photos_pipeline()));
        let builder = builder.batch_size(batch_size).shuffle(true).num_workers(workers);
        builder.transform_on_device(on_device).device(&device).build()
    };
    let (on_host, on_device) = (ours(false)?, ours(true)?);
    let theirs = stock::photos(&photos, batch_size, workers, &device);
    let batches = |loader: &Loader| {
        loader.iter().map(|batch| batch.map(|batch| (batch.images, batch.targets)))
    };
    let kept = batches(&on_host).next().ok_or("there is no batch")??;
    let contenders: [(&str, Epochs); 4] = [
        ("none: one batch, kept", &|| Box::new(std::iter::repeat_with(|| Ok(kept.clone())))),
        ("host", &|| Box::new(batches(&on_host))),
        ("device", &|| Box::new(batches(&on_device))),
        ("burn's stock loader", &|| Box::new(theirs.iter())),
    ];

    let mut step = trainer(&device);
    (0..WARM_UP_STEPS).try_for_each(|_| step(kept.clone()))?;
    let mut turns = contenders.map(|_| Vec::new());
    for _ in 0..setup.rounds {
        for ((_, batches), turns) in contenders.iter().zip(&mut turns) {
            turns.push(turn(batches(), steps, &mut step)?);
        }
    }

    println!("\nResNet-18, batches of {batch_size}, {workers} workers");
    println!("| loader | images/s | waiting | range | first batch, s |\n|---|---|---|---|---|");
    for ((name, _), turns) in contenders.iter().zip(&turns) {
        let of = |figure: &dyn Fn(&Turn) -> f64| spread(turns.iter().map(figure));
        let rate = of(&|turn| (steps * batch_size) as f64 / turn.total.as_secs_f64())[1];
        let [low, share, high] = of(&|turn| 100.0 * turn.waiting.div_duration_f64(turn.total));
        let first = of(&|turn| turn.first_batch.as_secs_f64())[1];
        println!("| {name} | {rate:.1} | {share:.2}% | {low:.2}-{high:.2} | {first:.2} |");
    }
    Ok(())
}

/// Each step ends by waiting for the device, so the device is idle while the next batch is awaited.
fn trainer(device: &Device) -> impl FnMut(Batch) -> Outcome {
    let (mut model, mut optimizer) = (ResNet18::new(device), SgdConfig::new().init());
    let cross_entropy = CrossEntropyLossConfig::new().init(device);
    move |(images, labels)| {
        let loss: Tensor<1> = cross_entropy.forward(model.forward(images), labels);
        let gradients = GradientsParams::from_grads(loss.backward(), &model);
        model = optimizer.step(1e-3, model.clone(), gradients);
        device.sync()?;
        match loss.into_scalar::<f32>() {
            loss if loss.is_finite() => Ok(()),
            loss => Err(format!("the loss is {loss}").into()),
        }
    }
}

fn turn(
    mut batches: Batches,
    steps: usize,
    step: &mut impl FnMut(Batch) -> Outcome,
) -> Outcome<Turn> {
    let mut wait_and_step = || -> Outcome<Duration> {
        let start = Instant::now();
        let batch = batches.next().ok_or("the epoch ended early")??;
        let waited = start.elapsed();
        step(batch).map(|()| waited)
    };
    let (first_batch, start) = (wait_and_step()?, Instant::now());
    let waiting = (0..steps).map(|_| wait_and_step()).sum::<Outcome<_>>()?;
    Ok(Turn { first_batch, waiting, total: start.elapsed() })
}
