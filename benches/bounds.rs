//! The loader's bounds on memory and on waiting, where each is hardest to keep. Linux only.

use std::process::Command;
use std::time::{Duration, Instant};

use burn::data::dataset::DatasetError;
use burn::tensor::Device;
use burn_stoker::ImageStack;
use burn_stoker::prelude::*;
use clap::{Parser, ValueEnum};
use stoker_benches::*;

const ROUNDS: usize = 9;
const DELAY: Duration = Duration::from_millis(20);

#[derive(Clone, Copy, ValueEnum)]
enum Case {
    /// RandomCrop(224) on 12-megapixel PNG files; batch 64; two workers.
    CropPng,
    /// The same on progressive JPEG files.
    CropProgressive,
    /// 224x224 floats; batch 1024; 32 workers; a consumer that is slower than they are.
    ManyWorkers,
    /// The `photos` workload, with and without 20 ms added to every read.
    SlowPhotos,
    /// Small images from a `get` that sleeps 20 ms; batch 256.
    SlowGet,
}

#[derive(Parser)]
struct Arguments {
    /// By default each runs in turn, in a process of its own.
    case: Option<Case>,
    /// `cargo bench` passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

/// A dataset of `len` items that goes round and round another, and waits before each read.
struct Repeated<D> {
    inner: D,
    len: usize,
    delay: Duration,
}

impl<D: Dataset<Sample>> Dataset<Sample> for Repeated<D> {
    fn get(&self, index: usize) -> Result<Sample, DatasetError> {
        std::thread::sleep(self.delay);
        self.inner.get(index % self.inner.len())
    }

    fn len(&self) -> usize {
        self.len
    }
}

type Outcome = Result<(), Box<dyn std::error::Error>>;

fn main() -> Outcome {
    match Arguments::parse().case {
        Some(Case::CropPng) => crop("large-png"),
        Some(Case::CropProgressive) => crop("large-progressive"),
        Some(Case::ManyWorkers) => many_workers(),
        Some(Case::SlowPhotos) => slow_photos(),
        Some(Case::SlowGet) => slow_get(),
        None => {
            Case::value_variants().iter().filter_map(Case::to_possible_value).try_for_each(|case| {
                println!("{}", case.get_name());
                let status =
                    Command::new(std::env::current_exe()?).arg(case.get_name()).status()?;
                if status.success() { Ok(()) } else { Err(status.to_string().into()) }
            })
        }
    }
}

fn to_floats() -> Compose {
    Compose::new().then(ToTensor::new()).then(Normalize::imagenet())
}

fn grey_images(
    side: usize,
    len: usize,
    delay: Duration,
) -> burn_stoker::Result<impl Dataset<Sample>> {
    let stack =
        ImageStack::new(vec![128u8; 64 * 3 * side * side], [64, 3, side, side], Layout::Chw)?;
    Ok(Repeated { inner: ArrayDataset::new(stack, 0..64)?, len, delay }
        .transform_first(to_floats()))
}

fn print_peak(loader: &Loader, step: Duration) -> Outcome {
    let start = Instant::now();
    for batch in loader {
        let _in_use = batch?;
        std::thread::sleep(step);
    }
    println!("peak {:.0} MB; {:.1?}", resident_megabytes("VmHWM"), start.elapsed());
    Ok(())
}

fn crop(folder: &str) -> Outcome {
    let files = Repeated {
        inner: ImageFolder::open(data_folder().join(folder))?,
        len: 192,
        delay: Duration::ZERO,
    };
    let data = files.transform_first(Compose::new().then(RandomCrop::new(224)).then(to_floats()));
    let builder = Loader::builder(data).batch_size(64).num_workers(WORKERS);
    print_peak(&builder.device(&Device::flex()).build()?, Duration::ZERO)
}

fn many_workers() -> Outcome {
    let builder = Loader::builder(grey_images(224, 16 * 1024, Duration::ZERO)?)
        .batch_size(1024)
        .num_workers(32);
    print_peak(&builder.device(&Device::flex()).build()?, Duration::from_millis(500))
}

/// Each turn has a new loader, so that none reads ahead in the other's time.
fn slow_photos() -> Outcome {
    let photos = ImageFolder::open(data_folder().join("photos"))?;
    let turn = |delay| {
        let slow = Repeated { inner: photos.clone(), len: photos.len(), delay };
        let builder = Loader::builder(slow.transform_first(photos_pipeline())).shuffle(true);
        let loader = builder.batch_size(PHOTOS_BATCH).device(&Device::flex()).build();
        let loader = loader.expect("the settings are valid");
        [1, 2].map(|epochs| rate(&|| (0..epochs).map(|_| run_epoch(&loader)).sum()))
    };
    let rounds: Vec<_> = (0..ROUNDS).map(|_| [turn(DELAY), turn(Duration::ZERO)]).collect();
    for (at, name) in ["the first epoch", "the next two"].into_iter().enumerate() {
        let [_, slow, _] = spread(rounds.iter().map(|[slow, _]| slow[at]));
        let [low, median, high] = spread(rounds.iter().map(|[slow, fast]| slow[at] / fast[at]));
        println!(
            "{name}: {slow:.0} images/s, {median:.2}x ({low:.2}-{high:.2}) of the page cache's"
        );
    }
    Ok(())
}

fn slow_get() -> Outcome {
    let mut asked = Instant::now();
    let builder = Loader::builder(grey_images(32, 2048, DELAY)?).batch_size(256).shuffle(true);
    let loader = builder.device(&Device::flex()).build()?;
    for epoch in 1..=3 {
        let mut waits = Vec::new();
        for batch in &loader {
            batch?;
            waits.push(std::mem::replace(&mut asked, Instant::now()).elapsed().as_secs_f64());
        }
        let [_, median, longest] = spread(waits[1..].iter().copied());
        println!(
            "epoch {epoch}: first batch {:.3} s; others {median:.3} s, at most {longest:.3} s",
            waits[0]
        );
    }
    Ok(())
}
