//! Seeded properties of orders and of saved states, over every sampler. No tensor is made.

use std::sync::Arc;

use stoker_core::Result;
use stoker_core::random::{self, Generator};
use stoker_data::collate::{BatchContext, Slot};
use stoker_data::dataset::{Blocks, Sharded};
use stoker_data::prelude::*;
use stoker_data::sampler::{Batching, Epoch};
use stoker_loader::{Collated, Collator, Items, LoaderState, RawLoader, Settings};

const KINDS: usize = 13;

/// A dataset of this length, in blocks of seven samples.
struct InBlocks(usize);

impl Sharded for InBlocks {
    fn blocks(&self) -> Result<Blocks> {
        Ok(Blocks::new((0..self.0).step_by(7).map(|start| ((self.0 - start).min(7), 1000))))
    }
}

/// One of every kind of sampler, with arguments from a seed.
#[derive(Debug, Clone, Copy)]
struct Case {
    seed: u64,
    len: usize,
}

impl Case {
    fn new(seed: u64) -> Self {
        Self { seed, len: 12 + Generator::new(seed).below(40) }
    }

    fn sampler(self) -> Box<dyn Sampler> {
        let (mut rng, len) = (Generator::new(!self.seed), self.len);
        let (labels, drawn) = (Vec::from_iter((0..len).map(|index| index % 3)), 8 + rng.below(50));
        match self.seed as usize % KINDS {
            0 => Box::new(SequentialSampler::new()),
            1 => Box::new(RandomSampler::new()),
            2 => Box::new(RandomSampler::new().replacement(true).num_samples(drawn)),
            3 => Box::new(SubsetRandomSampler::new((0..drawn).map(|_| rng.below(len)))),
            4 => Box::new(WeightedRandomSampler::new((0..len).map(|at| 1 + at as u32), drawn)),
            5 => Box::new(PermutationSampler::new()),
            6 => {
                let sizes = (0..len).map(|_| Size::new(10 + rng.below(20), 10 + rng.below(20)));
                Box::new(AspectRatioSampler::new(sizes, 2))
            }
            7 => Box::new(ClassBalancedSampler::new(labels)),
            8 => Box::new(MixtureSampler::new([5, len - 5], [1, 2])),
            9 => Box::new(PkSampler::new(labels, 2, 2)),
            10 => Box::new(RepeatedSampler::new(RandomSampler::new(), 2 + rng.below(2))),
            11 => Box::new(BlockShuffleSampler::new(&InBlocks(len)).unwrap().window(3000)),
            _ => Box::new(BlockShuffleSampler::new(&InBlocks(len)).unwrap().lanes(2)),
        }
    }

    /// The batch size, if the sampler has one.
    fn batch_size(self) -> Option<usize> {
        if let Batching::Fixed(size) = self.sampler().batching() { Some(size) } else { None }
    }
}

type Distribute = fn(Box<dyn Sampler>, Rank) -> DistributedSampler<Box<dyn Sampler>>;

#[test]
fn ranks_partition_every_samplers_order() {
    for seed in 0..30 * KINDS as u64 {
        let (case, mut rng) = (Case::new(seed), Generator::new(seed + 1000));
        let (ranks, group) = (1 + rng.below(9), case.batch_size().unwrap_or(1 + rng.below(4)));
        let epoch = Epoch::new(seed, rng.below(5) as u64, case.len);
        case.sampler().validate(case.len).unwrap();
        let whole = Vec::from_iter(case.sampler().order(&epoch).iter());
        let (len, round) = (whole.len(), ranks * group);
        let kinds: [(Distribute, usize, bool); 3] = [
            (DistributedSampler::exact, len, false),
            (DistributedSampler::dropping, len - len % round, true),
            (DistributedSampler::new, len.next_multiple_of(round), true),
        ];
        for (distribute, total, has_equal_steps) in kinds {
            let share = |rank| {
                let sampler =
                    distribute(case.sampler(), Rank::new(rank, ranks).unwrap()).by_batch(group);
                let share = Vec::from_iter(sampler.order(&epoch).iter());
                assert_eq!(share.len(), sampler.num_samples(case.len), "{case:?}");
                share
            };
            let shares = Vec::from_iter((0..ranks).map(share));
            assert!(
                !has_equal_steps || shares.iter().all(|own| own.len() == total / ranks),
                "{case:?}"
            );
            // Taking a group from each rank in turn gives the order back, and goes round it for repeats.
            let turns = (0..len)
                .flat_map(|turn| shares.iter().filter_map(move |own| own.chunks(group).nth(turn)));
            assert!(
                turns.flatten().eq(whole.iter().cycle().take(total)),
                "{case:?}, {ranks} ranks of {group}"
            );
        }
    }
}

/// A sample's index, and a draw that stands for its augmentation.
type Drawn = (usize, usize);

struct Drawing(usize);

impl Dataset<Drawn> for Drawing {
    fn get(&self, index: usize) -> Result<Drawn, DatasetError> {
        Ok((index, random::rng().below(1 << 30)))
    }

    fn len(&self) -> usize {
        self.0
    }
}

struct Listing;

impl Collator<Drawn> for Listing {
    fn prepare(&self, _: &mut Drawn, _: Slot<'_>) -> Result<()> {
        Ok(())
    }

    fn collate(&self, items: Vec<Drawn>, _: &BatchContext) -> Result<Collated> {
        Ok(Collated::Finished(Box::new(items)))
    }
}

/// The loaders of a run, one for each rank.
struct Run(Case, Vec<RawLoader>);

impl Run {
    /// The batch size changes only with the number of ranks, as a restore needs.
    fn new(case: Case, ranks: usize) -> Self {
        let of_rank = |rank| {
            let mut settings = Settings::new(&Drawing(case.len));
            let sampler =
                DistributedSampler::exact(case.sampler(), Rank::new(rank, ranks).unwrap());
            settings.seed = case.seed;
            settings.sampler = Some(Arc::new(sampler));
            settings.batch_size = case.batch_size().or(Some(1 + (case.seed as usize + ranks) % 4));
            settings.options.num_workers = Some(usize::from(rank == 1));
            RawLoader::new(settings).unwrap()
        };
        Self(case, (0..ranks).map(of_rank).collect())
    }

    fn restored(case: Case, ranks: usize, state: &LoaderState) -> Self {
        let run = Self::new(case, ranks);
        run.1.iter().for_each(|loader| loader.restore(state).unwrap());
        run
    }

    /// The next epoch's steps. Each has its samples in the shared order, and the first rank's state after it.
    fn epoch(&self) -> Vec<(Vec<Drawn>, LoaderState)> {
        let start = |loader: &RawLoader| loader.iter(Items::new(Drawing(self.0.len)), Listing);
        let mut epochs = Vec::from_iter(self.1.iter().map(start));
        let group = self.0.batch_size().unwrap_or(1);
        let step = || {
            let batches = epochs.iter_mut().filter_map(Iterator::next);
            let batches: Vec<Vec<Drawn>> =
                batches.map(|batch| *batch.unwrap().downcast().unwrap()).collect();
            let turns = (0..batches.first()?.len()).flat_map(|turn| {
                batches.iter().filter_map(move |batch| batch.chunks(group).nth(turn))
            });
            Some((turns.flatten().copied().collect(), self.1[0].state().unwrap()))
        };
        std::iter::from_fn(step).collect()
    }
}

fn samples(steps: &[(Vec<Drawn>, LoaderState)]) -> Vec<Drawn> {
    steps.iter().flat_map(|(samples, _)| samples.clone()).collect()
}

#[test]
fn a_state_restores_at_every_step_on_any_number_of_ranks() {
    for seed in 0..2 * KINDS as u64 {
        let (case, mut rng) = (Case::new(seed), Generator::new(seed + 2000));
        let alone = Run::new(case, 1);
        let expected = [(); 3].map(|()| samples(&alone.epoch()));
        let first = Run::new(case, 1 + rng.below(5)).epoch();
        assert_eq!(samples(&first), expected[0], "{case:?}");

        // What a restored run gives must be what is left after `used` samples, and then a whole epoch.
        let resume = |state: &LoaderState, used: usize, ranks| {
            let (run, len) = (Run::restored(case, ranks, state), expected[0].len());
            let rest = run.epoch();
            assert_eq!(samples(&rest), expected[used / len][used % len..], "{case:?}, {state:?}");
            assert_eq!(samples(&run.epoch()), expected[used / len + 1], "{case:?}, {state:?}");
            rest
        };
        for (step, (_, state)) in first.iter().enumerate() {
            let used = samples(&first[..=step]).len();
            for ranks in 1..=5 {
                let rest = resume(state, used, ranks);
                // A resumed run can be stopped and resumed again, by yet another number of ranks.
                if used < expected[0].len() {
                    let stop = rng.below(rest.len());
                    resume(&rest[stop].1, used + samples(&rest[..=stop]).len(), 1 + rng.below(5));
                }
            }
        }
    }
}
