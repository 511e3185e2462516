//! How well the block shuffle mixes data of ImageNet's size that is sorted by class.

use std::collections::HashSet;

use burn_stoker::dataset::{Blocks, Sharded};
use burn_stoker::prelude::*;
use burn_stoker::sampler::Epoch;

const CLASSES: usize = 1000;
const SAMPLES_IN_CLASS: usize = 1280;
const SAMPLES: usize = CLASSES * SAMPLES_IN_CLASS;
const SAMPLES_IN_BLOCK: usize = 80;
const BLOCK_BYTES: u64 = 8 << 20;
const BATCH: usize = 256;

struct Sorted;

impl Sharded for Sorted {
    fn blocks(&self) -> burn_stoker::Result<Blocks> {
        Ok(Blocks::new(vec![(SAMPLES_IN_BLOCK, BLOCK_BYTES); SAMPLES / SAMPLES_IN_BLOCK]))
    }
}

fn report(name: &str, sampler: impl Sampler) {
    let order = Vec::from_iter(sampler.order(&Epoch::new(0, 0, SAMPLES)).iter());
    let classes = |batch: &[usize]| {
        HashSet::<_>::from_iter(batch.iter().map(|index| index / SAMPLES_IN_CLASS)).len()
    };
    let counts = Vec::from_iter(order.chunks(BATCH).map(classes));
    let mean = counts.iter().sum::<usize>() as f64 / counts.len() as f64;
    println!("| {name} | {mean:.0} | {} |", counts.iter().min().unwrap_or(&0));
}

fn main() -> burn_stoker::Result<()> {
    println!("| order | classes in a batch of {BATCH} | in the worst batch |\n|---|---|---|");
    report("a true shuffle", RandomSampler::new());
    for mebibytes in [16 << 10, 4 << 10, 1 << 10, 128] {
        report(
            &format!("a window of {mebibytes} MiB"),
            BlockShuffleSampler::new(&Sorted)?.window(mebibytes << 20),
        );
    }
    Ok(())
}
