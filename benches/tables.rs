//! An epoch of a table from Parquet. `tables.py write` makes the files. Linux only.

use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use burn::tensor::Device;
use burn_stoker::prelude::*;
use stoker_benches::{Row, WORKERS, data_folder, resident_megabytes, spread};
use stoker_examples::Outcome;

/// From opening the file to the last batch. With a `cache` that small, the table streams.
fn epoch(file: &Path, cache: Option<u64>) -> Outcome<usize> {
    let rows = Table::open(file)?.rows::<Row>()?;
    let builder = match cache {
        Some(bytes) => {
            let sampler = BlockShuffleSampler::new(&rows)?.window(bytes / 4);
            Loader::builder(rows.cache_bytes(bytes)).sampler(sampler)
        }
        None => Loader::builder(rows).shuffle(true),
    };
    let loader = builder.batch_size(256).num_workers(WORKERS).device(&Device::flex()).build()?;
    loader.iter().map(|batch| Ok(black_box(batch?).label.dims()[0])).sum()
}

fn report(name: &str, work: impl Fn() -> Outcome<usize>) -> Outcome {
    // This resets the peak.
    std::fs::write("/proc/self/clear_refs", "5")?;
    let (mut seconds, mut rows) = (Vec::new(), 0);
    for _ in 0..5 {
        let start = Instant::now();
        rows = work()?;
        seconds.push(start.elapsed().as_secs_f64());
    }
    let ([_, median, _], peak) = (spread(seconds.into_iter()), resident_megabytes("VmHWM"));
    println!("| {name} | {rows} | {median:.3} | {peak:.0} |");
    Ok(())
}

fn main() -> Outcome {
    let file = |rows: usize| data_folder().join(format!("tables/{rows}.parquet"));
    println!("| workload | rows | seconds | peak MB |\n|---|---|---|---|");
    for rows in [1_000_000, 10_000_000] {
        report("Parquet, streamed", || epoch(&file(rows), Some(64 << 20)))?;
    }
    for rows in [100_000, 1_000_000] {
        report("Parquet, shuffled", || epoch(&file(rows), None))?;
    }
    Ok(())
}
