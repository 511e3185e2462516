//! This library's side of the sweep, which `__main__.py` drives.
//!
//! A line of JSON on standard input sets a case up, and is answered by "ready" or by an error. A line with a
//! number repeats that case for so many seconds, and is answered by its samples per second.

mod samplers;
mod ways;

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Instant;

use burn_stoker::prelude::*;
use burn_stoker::sampler::Epoch;
use burn_stoker::{ColorMode, DecodeOptions, Depth};
use serde::Deserialize;
use stoker_benches::Row;
use stoker_examples::Outcome;

/// Does a case's work once, and counts its samples.
type Work = Box<dyn FnMut() -> Outcome<usize>>;

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Case {
    /// A pipeline on the images of a `.npy` file.
    Step { pipeline: String, images: PathBuf },
    /// Opening each file, and a pipeline on it.
    Files { pipeline: String, paths: Vec<PathBuf> },
    /// Opening a dataset, and reading each of its samples in a random order.
    Source { path: PathBuf },
    /// Opening a table, and parsing its numbers.
    Table { path: PathBuf },
    /// One epoch's order.
    Sampler { name: String, len: usize },
    /// A later epoch of a workload, through one interface.
    Way { name: String, workload: String },
}

/// Does whatever is pending on the image, as `numpy.ascontiguousarray` does for the peers.
fn make_values(mut image: Image) -> Outcome {
    black_box(match image.depth() {
        Depth::U8 => image.as_slice::<u8>()?.len(),
        Depth::U16 => image.as_slice::<u16>()?.len(),
        _ => image.as_slice::<f32>()?.len(),
    });
    Ok(())
}

fn step(pipeline: Compose, path: &Path) -> Outcome<Work> {
    let stack = Npy::builder(path).build_unlabelled()?.stacked(usize::MAX)?;
    let images = stack.iter().map(|sample| Ok(sample?.image)).collect::<Outcome<Vec<_>>>()?;
    let side = images[0].height();
    let corners = [0.2, 0.2, 0.7, 0.8].map(|share| share * side as f32);
    let boxes = Boxes::new([(corners, 0)], BoxFormat::Xyxy, [side, side])?;
    let boxes = pipeline.steps().any(|step| step.name() == "RandomIoUCrop").then_some(boxes);
    Ok(Box::new(move || {
        for image in &images {
            make_values(match &boxes {
                Some(boxes) => pipeline.apply_with(image.clone(), boxes.clone())?.0,
                None => pipeline.apply(image.clone())?,
            })?;
        }
        Ok(images.len())
    }))
}

fn files(pipeline: Compose, paths: Vec<PathBuf>) -> Work {
    let (options, is_array) = (
        DecodeOptions::new().color(ColorMode::Unchanged),
        paths[0].extension().is_some_and(|extension| extension == "npy"),
    );
    Box::new(move || {
        // Only a dataset reads an array as an image.
        let arrays = is_array.then(|| ImageFiles::new(paths.iter().map(|path| (path, ()))));
        for (index, path) in paths.iter().enumerate() {
            let image = match &arrays {
                Some(arrays) => arrays.get(index)?.image,
                None => options.open(path)?,
            };
            make_values(pipeline.apply(image)?)?;
        }
        Ok(paths.len())
    })
}

fn read_shuffled<T>(dataset: &impl Dataset<Sample<T>>) -> Outcome<usize> {
    let order = RandomSampler::new().order(&Epoch::new(0, 0, dataset.len()));
    order.iter().try_for_each(|index| make_values(dataset.get(index)?.image))?;
    Ok(dataset.len())
}

fn source(path: &Path) -> Outcome<usize> {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("npy") => read_shuffled(&Npy::builder(path).build_unlabelled()?),
        Some("json") => read_shuffled(&DataPath::new(path).build_instances()?),
        _ if path.join("cifar-10-batches-bin").exists() => {
            read_shuffled(&Cifar10::builder().root(path).train()?)
        }
        _ if path.ends_with("mnist") => read_shuffled(&Mnist::builder().root(path).train()?),
        _ => read_shuffled(&DataPath::new(path).build_labelled()?),
    }
}

impl Case {
    fn set_up(self) -> Outcome<Work> {
        Ok(match self {
            Self::Step { pipeline, images } => step(pipeline.parse()?, &images)?,
            Self::Files { pipeline, paths } => files(pipeline.parse()?, paths),
            Self::Source { path } => Box::new(move || source(&path)),
            Self::Table { path } => Box::new(move || {
                let rows = Table::open(&path)?.rows::<Row>()?;
                // A Parquet file's row groups are read when they are first needed.
                (0..rows.len()).step_by(1000).try_for_each(|row| rows.get(row).map(drop))?;
                Ok(rows.len())
            }),
            Self::Sampler { name, len } => samplers::set_up(&name, len)?,
            Self::Way { name, workload } => ways::set_up(&name, &workload)?,
        })
    }
}

fn main() -> Outcome {
    if std::env::args().nth(1).as_deref() != Some("--serve") {
        println!("run `python -m sweep` in benches/, which drives this program");
        return Ok(());
    }
    let mut current: Work = Box::new(|| Err("no case has been set up".into()));
    for line in std::io::stdin().lines() {
        let line = line?;
        if let Ok(seconds) = line.parse::<f64>() {
            let (start, mut samples) = (Instant::now(), 0);
            while samples == 0 || start.elapsed().as_secs_f64() < seconds {
                samples += current()?;
            }
            println!("{}", samples as f64 / start.elapsed().as_secs_f64());
            continue;
        }
        let warmed_up = serde_json::from_str::<Case>(&line)?.set_up().and_then(|mut work| {
            work()?;
            Ok(work)
        });
        match warmed_up.map(|work| current = work) {
            Ok(()) => println!("ready"),
            Err(error) => println!("{error}"),
        }
    }
    Ok(())
}
