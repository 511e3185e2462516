//! 1,024 processes over a billion samples in shards, simulated in one: nothing is fetched.

use std::collections::HashSet;
use std::time::Instant;

use burn_stoker::dataset::{Blocks, Sharded};
use burn_stoker::prelude::*;
use burn_stoker::sampler::{Epoch, Order};

const PROCESSES: usize = 1024;
const BILLION: usize = 1_000_000_000;
const SAMPLES_IN_BLOCK: usize = 80;
const BLOCK_BYTES: u64 = 8 << 20;
const SAMPLE_BYTES: u64 = BLOCK_BYTES / SAMPLES_IN_BLOCK as u64;
/// The disk cache asks for this much at a time, or for a sample alone once that does not pay.
const REQUEST_BYTES: u64 = 512 << 10;
const SAMPLERS: [&str; 2] = ["PermutationSampler", "BlockShuffleSampler"];

struct Shards(usize);

impl Sharded for Shards {
    fn blocks(&self) -> burn_stoker::Result<Blocks> {
        Ok(Blocks::new(std::iter::repeat_n(
            (SAMPLES_IN_BLOCK, BLOCK_BYTES),
            self.0 / SAMPLES_IN_BLOCK,
        )))
    }
}

fn order(name: &str, len: usize, rank: usize) -> burn_stoker::Result<Order> {
    let sampler: Box<dyn Sampler> = match name == SAMPLERS[0] {
        true => Box::new(PermutationSampler::new()),
        false => Box::new(BlockShuffleSampler::new(&Shards(len))?.lanes(PROCESSES)),
    };
    let sampler = DistributedSampler::exact(sampler, Rank::new(rank, PROCESSES)?);
    sampler.validate(len)?;
    Ok(sampler.order(&Epoch::new(0, 0, len)))
}

/// Linux's peak of resident memory, which is set back to the present for the next call.
fn peak_megabytes() -> std::io::Result<f64> {
    let peak = stoker_benches::resident_megabytes("VmHWM");
    std::fs::write("/proc/self/clear_refs", "5").map(|()| peak)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!(
        "| sampler | peak MB | first index, s | requests | GB fetched | over its own samples' |\n|---|---|---|---|---|---|"
    );
    for name in SAMPLERS {
        peak_megabytes()?;
        let start = Instant::now();
        let own = order(name, BILLION, PROCESSES / 2)?;
        std::hint::black_box(own.get(0));
        let (seconds, megabytes) = (start.elapsed().as_secs_f64(), peak_megabytes()?);
        // A block's two ends lie within cache blocks that are fetched whole.
        let blocks =
            HashSet::<_>::from_iter(own.iter().map(|index| index / SAMPLES_IN_BLOCK)).len() as u64;
        let (whole, alone) =
            (blocks * (BLOCK_BYTES + REQUEST_BYTES), own.len() as u64 * SAMPLE_BYTES);
        let (requests, bytes) = if whole < 2 * alone {
            (whole / REQUEST_BYTES, whole)
        } else {
            (own.len() as u64, alone)
        };
        println!(
            "| `{name}` | {megabytes:.0} | {seconds:.6} | {requests} | {:.0} | {:.2}x |",
            bytes as f64 / 1e9,
            bytes as f64 / alone as f64
        );
    }
    for name in SAMPLERS {
        let mut counts = vec![0_u8; BILLION / 100];
        for rank in 0..PROCESSES {
            order(name, counts.len(), rank)?.iter().for_each(|index| counts[index] += 1);
        }
        let once = counts.iter().filter(|&&count| count == 1).count();
        println!("{name}: the {PROCESSES} processes see {once} of {} samples once", counts.len());
        assert_eq!(once, counts.len());
    }
    Ok(())
}
