//! The loader's settings and saved state are those of burn's.

use burn_stoker::tch::prelude::*;
use stoker_tests::{assert_refused, augmentation, numbered};

use crate::{Read, on_burn, on_tch};

macro_rules! loader {
    ($library:ident, $workers:expr) => {{
        let samples = numbered(23).transform_first(augmentation());
        let builder = $library::load(samples).batch_size(4).shuffle(true).drop_last(true);
        builder.seed(11).start_epoch(2).num_workers($workers).build().unwrap()
    }};
}

macro_rules! steps {
    ($loader:expr, $count:expr) => {{
        let batches = $loader.endless().take($count).map(Result::unwrap);
        Vec::from_iter(batches.map(|batch| (batch.indices, batch.images.read())))
    }};
}

#[test]
fn a_state_of_either_library_goes_on_in_the_other() {
    let expected = steps!(loader!(on_burn, 0), 12);
    for stop in [0, 3, 5, 7] {
        let (burns, tchs) = (loader!(on_burn, 1), loader!(on_tch, 3));
        assert_eq!(steps!(burns, stop), steps!(tchs, stop));
        let [of_burn, of_tch] = [burns.state().unwrap(), tchs.state().unwrap()];
        assert_eq!(
            serde_json::to_string(&of_burn).unwrap(),
            serde_json::to_string(&of_tch).unwrap()
        );

        let (burns, tchs) = (loader!(on_burn, 2), loader!(on_tch, 0));
        burns.restore(&of_tch).unwrap();
        tchs.restore(&of_burn).unwrap();
        assert_eq!(steps!(burns, 12 - stop), expected[stop..]);
        assert_eq!(steps!(tchs, 12 - stop), expected[stop..]);
    }
}

#[test]
fn a_batch_that_cannot_be_made_names_its_sample() {
    let loader = Loader::builder(InMemory::new([1, 1u64 << 40])).batch_size(2).build().unwrap();
    assert_refused(loader.iter().next().unwrap(), &["sample 1", "32-bit"]);
}

#[test]
fn a_device_that_is_missing_is_refused_at_once() {
    let past_the_last = tch::Device::Cuda(tch::Cuda::device_count() as usize);
    let builder = Loader::builder(InMemory::new([0.5f32])).device(&past_the_last);
    assert_refused(builder.build(), &["Cuda(", "Device::Cpu"]);
}
