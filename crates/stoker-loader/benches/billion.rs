//! The time and memory that a billion samples in shards take. Linux only.
//!
//! One shard of 10,000 small JPEG files in 1,000 classes is packed, and linked to under 100,000 names, which the
//! library takes for as many shards. An argument gives another number of them. The loader's threads read and
//! decode, but no tensor is made, so burn is not built.

use std::io::{Read, Write};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Map, Value};
use stoker_data::ImageStack;
use stoker_data::collate::{BatchContext, Slot};
use stoker_data::pack::Pack;
use stoker_data::pack::ShardFormat;
use stoker_data::prelude::*;
use stoker_data::random::Generator;
use stoker_loader::{Collated, Collator, Items, RawLoader, Settings};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const SHARDS: usize = 100_000;
const SAMPLES_IN_SHARD: usize = 10_000;
const CLASSES: usize = 1000;
const BATCH_SIZE: usize = 64;
/// The memory is told after each of three such turns.
const TURN: Duration = Duration::from_secs(8);
/// The magic line and the version of `stoker.index`.
const PREAMBLE: usize = 17;

fn main() -> Outcome {
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|own| !own.starts_with('-')));
    if let [root, format] = &arguments[..] {
        return measure(Path::new(root), format);
    }
    let shards = arguments.first().map_or(Ok(SHARDS), |count| count.parse())?;
    println!("| shards | step | seconds | samples | resident MB after each turn | peak MB |");
    println!("|---|---|---|---|---|---|");
    for (format, name) in [(ShardFormat::WebDataset, "tar"), (ShardFormat::Parquet, "parquet")] {
        let root = tempfile::tempdir()?;
        make_shards(root.path(), format, name, shards)?;
        // A process of its own, so that no freed memory is there to be reused.
        assert!(
            Command::new(std::env::current_exe()?).arg(root.path()).arg(name).status()?.success()
        );
    }
    Ok(())
}

fn make_shards(root: &Path, format: ShardFormat, extension: &str, count: usize) -> Outcome {
    let (one, all, mut rng) = (root.join("one"), root.join("all"), Generator::new(0));
    let pixels = Vec::from_iter((0..SAMPLES_IN_SHARD * 192).map(|_| rng.below(256) as u8));
    let images = ImageStack::new(pixels, [SAMPLES_IN_SHARD, 8, 8, 3], Layout::Hwc)?;
    let samples = ArrayDataset::new(images, (0..SAMPLES_IN_SHARD).map(|_| rng.below(CLASSES)))?;
    let classes = (0..CLASSES).map(|class| format!("n{class:08}"));
    Pack::new(&one).format(format).quality(75).classes(classes).split("train", samples).write()?;
    let folder = if one.join("data").is_dir() { one.join("data") } else { one };
    let mut files = std::fs::read_dir(&folder)?.flatten().map(|entry| entry.path());
    let shard = files.find(|path| path.extension().is_some_and(|own| own == extension));
    let shard = shard.ok_or("no shard was packed")?;
    let names = Vec::from_iter((0..count).map(|number| format!("train-{number:06}.{extension}")));
    std::fs::create_dir(&all)?;
    for name in &names {
        #[cfg(unix)]
        std::os::unix::fs::symlink(&shard, all.join(name))?;
    }
    if format == ShardFormat::WebDataset {
        let index = std::fs::read(folder.join("stoker.index"))?;
        std::fs::write(all.join("stoker.index"), index_for(&index, &names)?)?;
    }
    Ok(())
}

/// Gives each of `names` the entry of the one shard in `index`.
fn index_for(index: &[u8], names: &[String]) -> Outcome<Vec<u8>> {
    let (len, rest) = index[PREAMBLE..].split_first_chunk().ok_or("the index is empty")?;
    let ((header, sections), mut json) =
        (rest.split_at(u32::from_le_bytes(*len) as usize), Vec::new());
    flate2::read::ZlibDecoder::new(header).read_to_end(&mut json)?;
    let entries: Map<String, Value> = serde_json::from_slice(&json)?;
    let entry = entries.values().next().ok_or("the index has no shard")?;
    let entries = std::collections::BTreeMap::from_iter(names.iter().map(|name| (name, entry)));
    let mut header = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    header.write_all(&serde_json::to_vec(&entries)?)?;
    let header = header.finish()?;
    Ok([&index[..PREAMBLE], &(header.len() as u32).to_le_bytes(), &header, sections].concat())
}

/// A batch is the number of images that it has decoded.
struct Decode;

impl Collator<Sample> for Decode {
    fn prepare(&self, sample: &mut Sample, _: Slot<'_>) -> stoker_data::Result<()> {
        sample.image.to_vec::<u8>().map(drop)
    }

    fn collate(&self, samples: Vec<Sample>, _: &BatchContext) -> stoker_data::Result<Collated> {
        Ok(Collated::Finished(Box::new(samples.len())))
    }
}

fn megabytes(field: &str) -> Outcome<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix(field)).ok_or("no such field")?;
    Ok(line.trim_matches(|each: char| !each.is_ascii_digit()).parse::<u64>()? * 1024 / 1_000_000)
}

fn measure(root: &Path, format: &str) -> Outcome {
    let report = |step: &str, seconds: Duration, samples: usize, resident: &[u64]| -> Outcome {
        let (seconds, peak) = (seconds.as_secs_f64(), megabytes("VmHWM")?);
        println!("| {format} | {step} | {seconds:.2} | {samples} | {resident:?} | {peak} |");
        Ok(())
    };
    let (start, storage) = (Instant::now(), Storage::new().cache_dir(root.join("cache")));
    let data = DataPath::new(root.join("all")).storage(storage).build_labelled()?;
    report("open", start.elapsed(), data.len(), &[megabytes("VmRSS")?])?;
    for order in ["sequential", "block shuffle", "permutation"] {
        let (start, mut settings) = (Instant::now(), Settings::new(&data));
        settings.batch_size = Some(BATCH_SIZE);
        settings.sampler = Some(match order {
            "sequential" => std::sync::Arc::new(SequentialSampler::new()),
            "block shuffle" => std::sync::Arc::new(BlockShuffleSampler::new(&data)?),
            _ => std::sync::Arc::new(PermutationSampler::new()),
        });
        let loader = RawLoader::new(settings)?;
        let mut batches = loader.iter(Items::new(data.clone()), Decode);
        batches.next().transpose()?;
        let (first, mut samples, mut resident) = (start.elapsed(), 0, Vec::new());
        for turn in 1..=3 {
            while start.elapsed() < first + turn * TURN
                && let Some(batch) = batches.next()
            {
                samples += *batch?.downcast::<usize>().map_err(|_| "it is no count")?;
            }
            resident.push(megabytes("VmRSS")?);
        }
        report(
            &format!("{order}: the first batch, and then 3 turns of {TURN:?}"),
            first,
            samples,
            &resident,
        )?;
        if order == "permutation" {
            drop(batches);
            let start = Instant::now();
            loader.state()?;
            report("the first state", start.elapsed(), data.len(), &[megabytes("VmRSS")?])?;
        }
    }
    Ok(())
}
