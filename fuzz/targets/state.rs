#![no_main]

use std::sync::LazyLock;

use burn_stoker::batch::{HostBatch, HostBatcher};
use burn_stoker::loader::LoaderState;
use burn_stoker::prelude::*;

static LOADER: LazyLock<Loader<HostBatch>> = LazyLock::new(|| {
    let data = ArrayDataset::new(ndarray::Array3::<f32>::zeros((10, 8, 8)), 0..10).unwrap();
    let builder = Loader::builder(data).batcher(HostBatcher::new());
    builder.batch_size(3).shuffle(true).seed(7).num_workers(0).build().unwrap()
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(state) = serde_json::from_slice::<LoaderState>(input) else { return };
    if LOADER.restore(&state).is_ok() {
        let own = LOADER.state().unwrap();
        assert_eq!(own.epoch(), state.epoch());
        assert!(
            LOADER.iter().map(Result::unwrap).count() <= LOADER.len().saturating_sub(own.batches())
        );
    }
});
