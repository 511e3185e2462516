//! A thousand short epochs in which everything goes wrong.

use std::collections::BTreeSet;
use std::time::Duration;

use burn::data::dataset::DatasetError;
use burn_stoker::prelude::*;
use burn_stoker::sampler::{Epoch, Sampler};
use burn_stoker::{Error, random};
use stoker_tests::allocator::{Counting, live_bytes};
use stoker_tests::*;

const SAMPLES: usize = 37;
const BATCH: usize = 4;
const SEED: u64 = 5;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The faults follow the sample's draws, so a loader with no workers meets the same ones.
fn unreliable(workers: usize) -> Loader {
    let data = numbered(SAMPLES);
    let read = FromFn(SAMPLES, move |index| {
        match random::rng().below(100) {
            0 => return Err(DatasetError::new(Error::other("injected"))),
            // Unlike `panic!`, this prints nothing for the test harness to hoard.
            1 => std::panic::resume_unwind(Box::new("injected")),
            2 | 3 if workers > 0 => std::thread::sleep(Duration::from_millis(2)),
            _ => {}
        }
        data.get(index)
    });
    let builder = on_flex(read.transform_first(augmentation())).batch_size(BATCH).shuffle(true);
    builder.seed(SEED).num_workers(workers).build().unwrap()
}

#[test]
fn no_sample_is_lost_or_repeated_and_memory_stays_flat() {
    let (loader, alone) = (unreliable(3), unreliable(0));
    let (mut rng, mut kinds, mut memory) =
        (random::Generator::new(0), BTreeSet::new(), Vec::with_capacity(1000));
    for number in 0..1000 {
        let order: Vec<_> =
            RandomSampler::new().order(&Epoch::new(SEED, number, SAMPLES)).iter().collect();
        let taken = if rng.chance(0.3) { rng.below(loader.len()) } else { usize::MAX };
        let [found, expected] = [&loader, &alone].map(|loader| {
            Vec::from_iter(
                loader.iter().take(taken).map(|batch| batch.map(Seen::from).map_err(Error::other)),
            )
        });
        assert_eq!(found.len(), loader.len().min(taken));
        for ((found, expected), indices) in found.into_iter().zip(expected).zip(order.chunks(BATCH))
        {
            match found {
                Ok(seen) => assert!(seen.targets == indices && seen == expected.unwrap()),
                Err(error) => {
                    assert!(
                        indices.contains(&error.samples()[0])
                            && error.samples() == expected.unwrap_err().samples()
                    );
                    kinds.insert(format!("{:?}", error.kind()));
                }
            }
        }
        memory.push(live_bytes());
    }
    assert_eq!(Vec::from_iter(kinds), ["Other", "Panic"]);
    // Pools fill by chance, so there is room for a few batches, but not for 100 bytes an epoch.
    let [early, late] =
        [&memory[200..300], &memory[900..]].map(|epochs| epochs.iter().min().unwrap());
    assert!(*late < early + 60_000, "{early} bytes grew to {late}");
}
