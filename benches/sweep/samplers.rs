//! Each sampler, with the arguments of its peers in `samplers.py`.

use std::hint::black_box;

use burn_stoker::prelude::*;
use burn_stoker::sampler::{Blocks, Epoch, Sharded};
use stoker_examples::Outcome;

use crate::Work;

const CLASSES: usize = 100;
const BATCH: usize = 64;

pub fn set_up(name: &str, len: usize) -> Outcome<Work> {
    let labels = Vec::from_iter((0..len).map(|index| index * 7919 % CLASSES));
    let weighted = || WeightedRandomSampler::new(labels.iter().map(|&own| own as f64 + 1.0), len);
    let sampler: Box<dyn Sampler> = match name {
        "SequentialSampler" => Box::new(SequentialSampler::new()),
        "RandomSampler" => Box::new(RandomSampler::new()),
        "RandomSampler, with replacement" => Box::new(RandomSampler::new().replacement(true)),
        "PermutationSampler" => Box::new(PermutationSampler::new()),
        "SubsetRandomSampler" => Box::new(SubsetRandomSampler::new((0..len).step_by(2))),
        "WeightedRandomSampler" => Box::new(weighted()),
        "WeightedRandomSampler, without replacement" => Box::new(weighted().replacement(false)),
        "ClassBalancedSampler" => Box::new(ClassBalancedSampler::new(&labels)),
        "MixtureSampler" => Box::new(MixtureSampler::new([len / 4, len - len / 4], [1, 1])),
        "DistributedSampler" => {
            Box::new(DistributedSampler::new(RandomSampler::new(), Rank::new(1, 4)?))
        }
        "RepeatedSampler" => Box::new(RepeatedSampler::new(RandomSampler::new(), 3)),
        "PkSampler" => Box::new(PkSampler::new(&labels, 16, 4)),
        "BucketSampler" => Box::new(BucketSampler::new(&labels, BATCH)),
        "AspectRatioSampler" => {
            let sizes = labels.iter().map(|own| Size::new(100, 50 + own));
            Box::new(AspectRatioSampler::new(sizes, BATCH))
        }
        "BlockShuffleSampler" => Box::new(BlockShuffleSampler::new(&Stored(len))?),
        _ => return Err(format!("{name} is no sampler").into()),
    };
    sampler.validate(len)?;
    let mut number = 0;
    Ok(Box::new(move || {
        number += 1;
        black_box(sampler.order(&Epoch::new(0, number, len)).iter().sum::<usize>());
        Ok(len)
    }))
}

/// So many photos, in blocks of 8 MiB.
struct Stored(usize);

impl Sharded for Stored {
    fn blocks(&self) -> burn_stoker::Result<Blocks> {
        Ok(Blocks::new(vec![(100, 8 << 20); self.0 / 100]))
    }
}
