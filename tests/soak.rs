//! Thousands of short epochs in which everything goes wrong.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use burn::data::dataloader::batcher::Batcher;
use burn::data::dataset::DatasetError;
use burn::tensor::Device;
use burn_stoker::loader::LoaderBuilder;
use burn_stoker::prelude::*;
use burn_stoker::random::{self, Generator};
use burn_stoker::sampler::{Epoch, Sampler};
use burn_stoker::{Error, ErrorKind};
use stoker_tests::allocator::{Counting, live_bytes};
use stoker_tests::gate::{Gate, wait_until};
use stoker_tests::*;

static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

const SAMPLES: usize = 37;
const BATCH: usize = 4;
const SEED: u64 = 5;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The faults follow the sample's draws, so a loader with no workers meets the same ones. A read that
/// sticks waits at `stuck`.
fn unreliable(workers: usize, stuck: Option<Gate>) -> LoaderBuilder<Sample> {
    let data = numbered(SAMPLES);
    let read = FromFn(SAMPLES, move |index| {
        match random::rng().below(100) {
            0 => return Err(DatasetError::new(Error::other("injected"))),
            // Unlike `panic!`, this prints nothing for the test harness to hoard.
            1 => std::panic::resume_unwind(Box::new("injected")),
            2 | 3 if workers > 0 => std::thread::sleep(Duration::from_millis(2)),
            4 => stuck.iter().for_each(Gate::pass),
            _ => {}
        }
        data.get(index)
    });
    let builder = on_flex(read.transform_first(augmentation())).batch_size(BATCH).shuffle(true);
    builder.seed(SEED).num_workers(workers)
}

/// Compares the first batches of two loaders' next epoch, and gives the kinds of error among them.
fn compare(loader: &Loader, alone: &Loader, taken: usize) -> BTreeSet<String> {
    let order = Vec::from_iter(
        RandomSampler::new().order(&Epoch::new(SEED, loader.epoch(), SAMPLES)).iter(),
    );
    let [found, expected] = [loader, alone].map(|loader| {
        Vec::from_iter(
            loader.iter().take(taken).map(|batch| batch.map(Seen::from).map_err(Error::other)),
        )
    });
    assert_eq!(found.len(), loader.len().min(taken));
    let mut kinds = BTreeSet::new();
    for ((found, expected), indices) in found.into_iter().zip(expected).zip(order.chunks(BATCH)) {
        match found {
            Ok(seen) => assert!(seen.targets == indices && seen == expected.unwrap()),
            Err(error) => {
                assert!(indices.contains(&error.samples()[0]));
                assert!(
                    error.kind() == ErrorKind::TimedOut
                        || error.samples() == expected.unwrap_err().samples()
                );
                kinds.insert(format!("{:?}", error.kind()));
            }
        }
    }
    kinds
}

#[test]
fn no_sample_is_lost_or_repeated_and_memory_stays_flat() {
    let _alone = ONE_AT_A_TIME.lock();
    // Left to itself, the loader would start readers, each with memory of its own, at any time.
    for reads in [0, 5] {
        let [loader, alone] =
            [3, 0].map(|workers| unreliable(workers, None).reads_in_flight(reads).build().unwrap());
        let (mut rng, mut kinds, mut memory) =
            (Generator::new(0), BTreeSet::new(), Vec::with_capacity(1000));
        for _ in 0..1000 {
            let taken = if rng.chance(0.3) { rng.below(loader.len()) } else { usize::MAX };
            kinds.extend(compare(&loader, &alone, taken));
            memory.push(live_bytes());
        }
        assert_eq!(Vec::from_iter(kinds), ["Other", "Panic"]);
        // Pools fill by chance, so a few batches are allowed, but not 100 bytes an epoch.
        let [early, late] =
            [&memory[200..300], &memory[900..]].map(|epochs| epochs.iter().min().unwrap());
        assert!(*late < early + 60_000, "{early} bytes grew to {late} with {reads} reads");
    }
}

#[test]
fn stuck_reads_cost_only_their_batches() {
    let _alone = ONE_AT_A_TIME.lock();
    for reads in [None, Some(0), Some(5)] {
        let gate = Gate::default();
        // A busy machine may time out a healthy read too, which `compare` allows.
        let builder = unreliable(3, Some(gate.clone())).read_timeout(Duration::from_millis(30));
        let loader =
            reads.into_iter().fold(builder, LoaderBuilder::reads_in_flight).build().unwrap();
        let alone = unreliable(0, None).build().unwrap();
        let kinds =
            BTreeSet::from_iter((0..100).flat_map(|_| compare(&loader, &alone, usize::MAX)));
        assert_eq!(Vec::from_iter(kinds), ["Other", "Panic", "TimedOut"]);
        gate.open();
    }
}

#[test]
fn a_loader_that_is_dropped_at_any_stage_returns_and_frees_all_that_it_held() {
    /// Stands in each stage, and holds up the threads that come to the chosen one.
    #[derive(Clone)]
    struct Trap {
        stage: usize,
        gate: Gate,
        token: Arc<()>,
    }

    impl Trap {
        fn at(&self, stage: usize) {
            if stage == self.stage {
                self.gate.pass();
            }
        }
    }

    impl Batcher<Sample, Arc<()>> for Trap {
        fn batch(&self, _: Vec<Sample>, _: &Device) -> Arc<()> {
            self.at(2);
            self.token.clone()
        }
    }

    let _alone = ONE_AT_A_TIME.lock();
    let mut rng = Generator::new(0);
    for round in 0..300 {
        // In a read, a transform or the batcher; or with batches waiting, into the next epoch too.
        let (stage, gate, token) = (round % 4, Gate::default(), Arc::new(()));
        let trap = Trap { stage, gate: gate.clone(), token: token.clone() };
        let (in_read, in_transform, data) = (trap.clone(), trap.clone(), numbered(SAMPLES));
        let data = FromFn(SAMPLES, move |index| data.get(index).inspect(|_| in_read.at(0)));
        let data = data
            .transform_first(Lambda::new(move |image| Ok(image).inspect(|_| in_transform.at(1))));
        let builder =
            on_flex(data).burn_batcher(trap).batch_size(BATCH).num_workers(1 + rng.below(4));
        let builder = if rng.chance(0.5) { builder.always_use_uploaders() } else { builder };
        let loader = builder.reads_in_flight(rng.below(3) * 4).build().unwrap();
        let mut batches = loader.iter();
        match stage {
            3 => batches.by_ref().take(rng.below(12)).for_each(|batch| drop(batch.unwrap())),
            _ => gate.await_arrivals(1),
        }
        // A thread that stays stuck costs the drop a second, so most are let go meanwhile.
        if round >= 2 {
            let gate = gate.clone();
            std::thread::spawn(move || gate.open());
        }
        drop((loader, batches));
        gate.open();
        // A thread that was left behind ends in its own time.
        wait_until(|| Arc::strong_count(&token) == 1);
    }
}
