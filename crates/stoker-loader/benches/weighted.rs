//! The time to the first batch, and to a state, when 50 million samples are drawn by weight.

use std::sync::Arc;
use std::time::Instant;

use stoker_data::collate::{BatchContext, Slot};
use stoker_data::prelude::*;
use stoker_data::random::Generator;
use stoker_loader::{Collated, Collator, Items, RawLoader, Settings};

const SAMPLES: usize = 50_000_000;

/// A batch is its items.
struct List;

impl Collator<usize> for List {
    fn prepare(&self, _: &mut usize, _: Slot<'_>) -> stoker_data::Result<()> {
        Ok(())
    }

    fn collate(&self, items: Vec<usize>, _: &BatchContext) -> stoker_data::Result<Collated> {
        Ok(Collated::Finished(Box::new(items)))
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (data, mut rng) = (InMemory::new(0..SAMPLES), Generator::new(0));
    let weights = Vec::from_iter((0..SAMPLES).map(|_| 1.0 / (1 + rng.below(1000)) as f64));
    println!("| replacement | seconds to the first batch | then to a state |\n|---|---|---|");
    for replacement in [true, false, true, false, true, false] {
        let (start, mut settings) = (Instant::now(), Settings::new(&data));
        let sampler = WeightedRandomSampler::new(weights.iter().copied(), SAMPLES);
        settings.sampler = Some(Arc::new(sampler.replacement(replacement)));
        settings.batch_size = Some(256);
        let loader = RawLoader::new(settings)?;
        let mut batches = loader.iter(Items::new(data.clone()), List);
        batches.next().ok_or("there is no batch")??;
        let first = start.elapsed();
        loader.state()?;
        let [first, state] = [first, start.elapsed() - first].map(|time| time.as_secs_f64());
        println!("| {replacement} | {first:.2} | {state:.4} |");
    }
    Ok(())
}
