#![no_main]

use std::sync::LazyLock;

use stoker_data::collate::{BatchContext, Slot};
use stoker_data::prelude::*;
use stoker_loader::{Collated, Collator, Items, LoaderState, RawLoader, Settings};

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

static LOADER: LazyLock<RawLoader> = LazyLock::new(|| {
    let mut settings = Settings::new(&InMemory::new(0..10));
    (settings.batch_size, settings.shuffle, settings.seed) = (Some(3), true, 7);
    settings.options.num_workers = Some(0);
    RawLoader::new(settings).unwrap()
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(state) = serde_json::from_slice::<LoaderState>(input) else { return };
    if LOADER.restore(&state).is_ok() {
        let own = LOADER.state().unwrap();
        assert_eq!(own.epoch(), state.epoch());
        let batches = LOADER.iter(Items::new(InMemory::new(0..10)), List);
        assert!(batches.map(Result::unwrap).count() <= LOADER.len().saturating_sub(own.batches()));
    }
});
