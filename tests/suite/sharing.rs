//! However threads divide a batch, it is the one that the caller's own thread makes.

use std::collections::BTreeSet;
use std::thread::current;
use std::time::Duration;

use burn::data::dataloader::batcher::Batcher;
use burn::data::dataset::DatasetError;
use burn::tensor::Device;
use burn_stoker::batch::{TryBatcher, Upload};
use burn_stoker::loader::LoaderBuilder;
use burn_stoker::prelude::*;
use burn_stoker::random::{self, Generator};
use burn_stoker::{Error, ErrorKind};
use stoker_tests::*;

const SAMPLES: usize = 29;
/// Large enough to be rendered into its slot ahead of the batch.
const SIDE: usize = 80;

/// Noise that draws in `get`. Its sleeps make threads share its batches, and finish them in any order.
fn drawing(bad: &'static [usize]) -> impl Dataset<Sample> {
    let mut rng = Generator::new(1);
    let noise =
        ndarray::Array4::from_shape_simple_fn((SAMPLES, 90, 100, 3), || rng.below(256) as u8);
    let data = ArrayDataset::new(noise, 0..SAMPLES).unwrap();
    FromFn(SAMPLES, move |index| {
        std::thread::sleep(Duration::from_micros(random::rng().below(400) as u64));
        if bad.contains(&index) {
            return Err(DatasetError::new(Error::new(ErrorKind::BadFile, "damaged")));
        }
        Ok(Sample::new(data.get(index)?.image, random::rng().below(5)))
    })
}

fn pipeline() -> Compose {
    let crop =
        Compose::new().then(RandomCrop::new(SIDE).padding(4)).then(RandomHorizontalFlip::default());
    crop.then(ToTensor::new()).then(Normalize::imagenet())
}

/// Two epochs under seeded choices of every setting about threads and bounds.
fn assert_all_agree<I: Send + 'static, B: TryBatcher<I, Batch: Send>, V: PartialEq>(
    builder: impl Fn() -> LoaderBuilder<I, B>,
    values: impl Fn(B::Batch) -> V,
) -> Vec<Result<V, Vec<usize>>> {
    let run = |builder: LoaderBuilder<I, B>| {
        let loader = builder.batch_size(6).shuffle(true).seed(3).build().unwrap();
        let outcome = |batch: Result<_, _>| {
            batch.map(&values).map_err(|error| Error::other(error).samples().to_vec())
        };
        (0..2).flat_map(|_| loader.iter().map(outcome)).collect::<Vec<_>>()
    };
    let (expected, mut rng) = (run(builder().num_workers(0)), Generator::new(0));
    for round in 0..12 {
        let workers = [1, 2, 3, 9][rng.below(4)];
        let (reads, prefetch) = (
            [None, Some(0), Some(1), Some(20)][rng.below(4)],
            [None, Some(0), Some(3)][rng.below(3)],
        );
        let bytes = [0, 1 << 20, 1 << 30][rng.below(3)];
        let builder = builder().num_workers(workers).prefetch_bytes(bytes);
        let builder = reads.into_iter().fold(builder, LoaderBuilder::reads_in_flight);
        let builder = prefetch.into_iter().fold(builder, LoaderBuilder::prefetch);
        let uploads = round % 2 == 1;
        let builder = if uploads { builder.always_use_uploaders() } else { builder };
        assert!(
            run(builder) == expected,
            "{workers} workers, {reads:?} reads, prefetch {prefetch:?} or {bytes} bytes, uploaders: {uploads}"
        );
    }
    expected
}

#[test]
fn floats_and_bytes_fill_their_slots_with_each_images_own_values() {
    // burn's `Batcher` is given whole items, so nothing is rendered ahead for it.
    struct OneByOne;

    impl Batcher<Sample, Vec<Vec<f32>>> for OneByOne {
        fn batch(&self, items: Vec<Sample>, _: &Device) -> Vec<Vec<f32>> {
            items.iter().map(|sample| sample.image.to_vec().unwrap()).collect()
        }
    }

    let builder = || on_flex(drawing(&[]).transform_first(pipeline()));
    let expected = assert_all_agree(|| builder().burn_batcher(OneByOne), |images| images.concat());
    for (upload, tolerance) in [(Upload::Floats, 0.0), (Upload::Bytes, 1e-5)] {
        let found =
            assert_all_agree(|| builder().batcher(ImageBatcher::new().upload(upload)), Seen::from);
        assert_eq!(found.len(), 10);
        for (found, expected) in found.into_iter().zip(&expected) {
            assert_close(&found.unwrap().images.concat(), expected.as_ref().unwrap(), tolerance);
        }
    }
}

#[test]
fn mixed_padded_and_many_viewed_batches_agree() {
    let builder = || on_flex(drawing(&[]).transform_first(pipeline()));
    let mixed = assert_all_agree(
        || builder().batcher(MixUpOrCutMix::new(5)),
        |batch| (floats(batch.images), floats(batch.targets)),
    );
    let padded =
        assert_all_agree(|| builder().batcher(ImageBatcher::new().pad_to_multiple(32)), Seen::from);
    let viewed = assert_all_agree(
        || on_flex(drawing(&[]).transform_views(Views::new([pipeline(), pipeline()]))),
        |batch| batch.views.into_iter().map(floats).collect::<Vec<_>>(),
    );
    assert!(mixed.iter().all(Result::is_ok));
    assert_eq!(padded[0].as_ref().unwrap().images[0].len(), 3 * 96 * 96);
    assert!(viewed.iter().all(|views| views.as_ref().is_ok_and(|views| views[0] != views[1])));
}

#[test]
fn the_same_samples_are_skipped_and_the_same_are_blamed() {
    const BAD: &[usize] = &[0, 4, 5, 11, 17, 28];
    let builder = |bad| on_flex(drawing(bad).transform_first(pipeline()));
    let unwrap =
        |batches: Vec<Result<_, _>>| batches.into_iter().map(Result::unwrap).collect::<Vec<Seen>>();
    let whole = unwrap(assert_all_agree(|| builder(&[]), Seen::from));
    let thinned = unwrap(assert_all_agree(|| builder(BAD).skip_bad_files(true), Seen::from));
    let good =
        indices(&whole).into_iter().zip(images(&whole)).filter(|(index, _)| !BAD.contains(index));
    assert!(good.eq(indices(&thinned).into_iter().zip(images(&thinned))));

    for (outcome, batch) in assert_all_agree(|| builder(BAD), Seen::from).into_iter().zip(whole) {
        let first_bad = batch.indices.iter().copied().find(|index| BAD.contains(index));
        assert!(outcome == first_bad.map_or(Ok(batch), |index| Err(vec![index])));
    }
}

#[test]
fn unlike_images_are_named_even_if_a_batch_of_the_first_would_not_fit_in_memory() {
    // Padding takes no memory until it is rendered. A batch of the first would take 100 TB.
    let image = Image::from_vec(vec![0u8], [1, 1, 1], Layout::Hwc).unwrap();
    let data = FromFn(100_000, move |index| {
        let padding = Pad::new(if index == 0 { 8000 } else { 0 });
        Ok(Sample::new(ToTensor::new().apply(padding.apply(image.clone())?)?, 0usize))
    });
    let loader = on_flex(data).batch_size(100_000).build().unwrap();
    assert_refused(loader.iter().next().unwrap(), &["16001x16001 and 1x1", "Resize"]);
}

/// Gives its items and the name of its thread. It refuses the items in its list as damaged files.
struct Recording(&'static [usize]);

impl TryBatcher<usize> for Recording {
    type Batch = (Vec<usize>, String);

    fn try_batch(&self, items: Vec<usize>, _: &Device) -> burn_stoker::Result<Self::Batch> {
        assert_eq!(burn_stoker::batch::current_indices(), items);
        match items.iter().find(|item| self.0.contains(item)) {
            Some(&bad) => Err(Error::new(ErrorKind::BadFile, "damaged").with_samples([bad])),
            None => Ok((items, current().name().unwrap_or_default().into())),
        }
    }
}

fn recorded(bad: &'static [usize], len: usize) -> LoaderBuilder<usize, Recording> {
    on_flex(FromFn(len, Ok)).batcher(Recording(bad)).batch_size(2)
}

#[test]
fn a_batcher_runs_on_two_fixed_threads_for_an_accelerator_and_on_the_workers_otherwise() {
    let threads = |builder: LoaderBuilder<_, Recording>| {
        let loader = builder.build().unwrap();
        BTreeSet::from_iter((0..20).flat_map(|_| loader.iter()).map(|batch| batch.unwrap().1))
    };
    for (workers, reads) in [(1, 0), (16, 0), (16, 40)] {
        let builder = || recorded(&[], 64).num_workers(workers).reads_in_flight(reads);
        let uploaders = threads(builder().always_use_uploaders());
        assert!((1..=2).contains(&uploaders.len()), "{uploaders:?}");
        assert!(uploaders.iter().all(|name| name.starts_with("stoker_upload")), "{uploaders:?}");
        assert!(threads(builder()).iter().all(|name| name.starts_with("stoker-")));
    }
    let alone = threads(recorded(&[], 4).num_workers(0).always_use_uploaders());
    assert_eq!(Vec::from_iter(alone), [current().name().unwrap_or_default()]);
}

#[test]
fn a_file_that_the_batcher_finds_damaged_is_skipped_or_replaced_on_an_uploader_too() {
    for (equal_steps, expected) in [
        (false, vec![vec![0], vec![5], vec![6, 7]]),
        (true, vec![vec![0], vec![5], vec![5], vec![6, 7]]),
    ] {
        for (workers, uploads) in [(0, false), (0, true), (3, false), (3, true)] {
            let builder = recorded(&[1, 2, 3, 4], 8).skip_bad_files(true).equal_steps(equal_steps);
            let builder = if uploads { builder.always_use_uploaders() } else { builder };
            let loader = builder.num_workers(workers).build().unwrap();
            let (batches, threads): (Vec<_>, Vec<_>) = loader.iter().map(Result::unwrap).unzip();
            assert_eq!((&batches, loader.skipped().len()), (&expected, 4));
            let is_on_uploader = |name: &String| name.starts_with("stoker_upload");
            assert!(threads.iter().all(|name| is_on_uploader(name) == (uploads && workers > 0)));
        }
    }
}
