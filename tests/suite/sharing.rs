//! However threads divide a batch, it is the one that the caller's own thread makes.

use std::rc::Rc;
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

/// Noise that draws in `get`, and is slow enough for its batches to be shared.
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
    for _ in 0..12 {
        let workers = [1, 2, 3, 9][rng.below(4)];
        let (reads, prefetch) = (
            [None, Some(0), Some(1), Some(20)][rng.below(4)],
            [None, Some(0), Some(3)][rng.below(3)],
        );
        let bytes = [0, 1 << 20, 1 << 30][rng.below(3)];
        let builder = builder().num_workers(workers).prefetch_bytes(bytes);
        let builder = reads.into_iter().fold(builder, LoaderBuilder::reads_in_flight);
        let builder = prefetch.into_iter().fold(builder, LoaderBuilder::prefetch);
        assert!(
            run(builder) == expected,
            "{workers} workers, {reads:?} reads, prefetch {prefetch:?} or {bytes} bytes"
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

#[test]
fn items_that_cannot_leave_their_thread_still_load() {
    struct Sum;

    impl Batcher<Rc<usize>, usize> for Sum {
        fn batch(&self, items: Vec<Rc<usize>>, _: &Device) -> usize {
            items.iter().map(|item| **item).sum()
        }
    }

    let data = FromFn(6, |index| Ok(Rc::new(index)));
    let builder = on_flex(data).burn_batcher(Sum).batch_size(2).num_workers(3).reads_in_flight(4);
    assert_eq!(Vec::from_iter(builder.build().unwrap().iter().flatten()), [1, 5, 9]);
}
