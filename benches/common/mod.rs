//! What the benchmarks share: their data, the reference pipelines, and a fair way to compare.

pub mod fused;
pub mod stock;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use burn_stoker::prelude::*;

/// A row of the tables that `tables.py` and the sweep write.
#[derive(serde::Deserialize, Collate)]
#[allow(missing_docs)]
pub struct Row {
    pub a: f32,
    pub b: f32,
    pub c: f32,
    pub d: f32,
    pub e: f32,
    pub f: f32,
    pub g: f32,
    pub h: f32,
    pub label: usize,
}

/// The number of workers that every contender gets.
pub const WORKERS: usize = 2;
/// The batch size of the `cifar` workload.
pub const CIFAR_BATCH: usize = 128;

/// The folder that `STOKER_DATA` names. See benches/README.md for what it holds.
pub fn data_folder() -> PathBuf {
    std::env::var_os("STOKER_DATA").map(PathBuf::from).unwrap_or_else(|| {
        eprintln!(
            "set STOKER_DATA to the folder of benchmark data that benches/README.md describes"
        );
        std::process::exit(2)
    })
}

/// The batch size of the workloads on photos.
pub const PHOTOS_BATCH: usize = 64;

/// `count` photos from all over the data's folder of them, with repeats if it has fewer.
pub fn some_photos(count: usize) -> burn_stoker::Result<ImageFiles> {
    let all = ImageFolder::open(data_folder().join("photos"))?;
    Ok(ImageFiles::new(
        (0..count).map(|number| (all.path(number * all.len() / count), number % 1000)),
    ))
}

/// One of the `stoker` program's recipes.
pub fn recipe(name: &str) -> Compose {
    let recipes = concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/stoker-cli/recipes");
    Compose::load(format!("{recipes}/{name}.toml")).expect("the recipe is valid")
}

/// The `cifar` workload: pad 4, crop 32, flip, to f32 CHW, normalise.
pub fn cifar_pipeline() -> Compose {
    built_in(include_str!("../../crates/stoker-cli/recipes/cifar10-train.toml"))
}

/// The `photos` workload: a random resized crop to 224, flip, to f32 CHW, normalise.
pub fn photos_pipeline() -> Compose {
    built_in(include_str!("../../crates/stoker-cli/recipes/imagenet-train.toml"))
}

/// The bundle's benchmarks run far from the checkout.
fn built_in(recipe: &str) -> Compose {
    recipe.parse().expect("the recipe is valid")
}

/// Runs one epoch, and counts the images in its tensors.
pub fn run_epoch(loader: &dyn DataLoader<ImageBatch>) -> usize {
    loader
        .iter()
        .map(|batch| std::hint::black_box(batch.expect("a batch failed")).images.dims()[0])
        .sum()
}

/// A turn is as many epochs as fill this, since one of a few milliseconds would measure the noise.
const SHORTEST_TURN: Duration = Duration::from_millis(300);

/// A name, and a function that runs one epoch and counts its images.
pub type Contender<'a> = (&'a str, &'a dyn Fn() -> usize);

/// The images per second of one turn.
pub fn rate(epoch: &dyn Fn() -> usize) -> f64 {
    let (start, mut images) = (Instant::now(), 0);
    while start.elapsed() < SHORTEST_TURN {
        images += epoch();
    }
    images as f64 / start.elapsed().as_secs_f64()
}

/// Lets the contenders take turns, so that a noisy moment hits them all, and prints each one's
/// median rate and the median ratio of the first one's rate to its.
pub fn alternate(contenders: &[Contender], rounds: usize) {
    let round = |_| contenders.iter().map(|(_, epoch)| rate(epoch)).collect::<Vec<_>>();
    let rates: Vec<_> = (0..=rounds).map(round).collect();
    let after_warm_up = &rates[1..];
    println!("| loader | samples/s | range | {} over it |\n|---|---|---|---|", contenders[0].0);
    for (column, (name, _)) in contenders.iter().enumerate() {
        let [low, median, high] = spread(after_warm_up.iter().map(|round| round[column]));
        let [_, ratio, _] = spread(after_warm_up.iter().map(|round| round[0] / round[column]));
        println!("| {name} | {median:.0} | {low:.0}-{high:.0} | {ratio:.2}x |");
    }
}

/// The smallest, the median and the largest.
pub fn spread(values: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    [values[0], values[values.len() / 2], values[values.len() - 1]]
}

/// `VmRSS` for the memory resident now, or `VmHWM` for its peak.
pub fn resident_megabytes(field: &str) -> f64 {
    let status =
        std::fs::read_to_string("/proc/self/status").expect("this benchmark needs Linux's /proc");
    let kibibytes = status
        .lines()
        .find_map(|line| line.strip_prefix(field)?.split_whitespace().nth(1)?.parse::<f64>().ok());
    kibibytes.expect("the field is in /proc/self/status") * 1024.0 / 1e6
}

/// Acts as a contender of `contenders.py`. `epoch` gives the size of each batch.
pub fn take_turns<Sizes: Iterator<Item = usize>>(start: Instant, epoch: impl Fn() -> Sizes) {
    let (opening, mut warm_up) = (start.elapsed().as_secs_f64(), epoch());
    let first = warm_up.next().unwrap_or(0);
    println!("{opening} {}", start.elapsed().as_secs_f64());
    println!("{}", (first + warm_up.sum::<usize>()) as f64 / start.elapsed().as_secs_f64());
    for _ in std::io::stdin().lines() {
        println!("{}", rate(&|| epoch().sum()));
    }
}
