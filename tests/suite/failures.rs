//! A failure comes out as an `Err` that names its sample, and costs nothing else.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use burn::data::dataloader::batcher::Batcher;
use burn::data::dataset::DatasetError;
use burn::tensor::Device;
use burn_stoker::batch::TryBatcher;
use burn_stoker::loader::LoaderBuilder;
use burn_stoker::prelude::*;
use burn_stoker::sampler::{Epoch, Order, Sampler};
use burn_stoker::{Error, ErrorKind};
use stoker_tests::*;

/// Goes wrong once, at sample 13.
#[derive(Clone)]
struct Fault {
    panics: bool,
    armed: Arc<AtomicBool>,
}

impl Fault {
    fn trip(&self, index: usize) -> burn_stoker::Result<()> {
        if index != 13 || !self.armed.swap(false, Ordering::Relaxed) {
            return Ok(());
        }
        assert!(!self.panics, "the disk is on fire");
        Err(Error::other("the disk is on fire"))
    }
}

impl TryBatcher<Sample> for Fault {
    type Batch = ImageBatch;

    fn try_batch(&self, items: Vec<Sample>, device: &Device) -> burn_stoker::Result<ImageBatch> {
        items.iter().try_for_each(|sample| self.trip(sample.target))?;
        ImageBatcher::new().try_batch(items, device)
    }
}

impl Batcher<Sample, ImageBatch> for Fault {
    fn batch(&self, items: Vec<Sample>, device: &Device) -> ImageBatch {
        self.try_batch(items, device).unwrap()
    }
}

#[track_caller]
fn assert_survives<B: TryBatcher<Sample, Batch = ImageBatch>>(
    blamed: &[usize],
    phrase: &str,
    build: impl Fn(Fault) -> LoaderBuilder<Sample, B>,
) {
    for (workers, panics) in [(0, false), (0, true), (1, true), (3, false), (3, true)] {
        let loader = build(Fault { panics, armed: Arc::new(true.into()) })
            .batch_size(4)
            .num_workers(workers)
            .build()
            .unwrap();
        let mut batches: Vec<_> = loader.iter().collect();
        let failed = batches.remove(3);
        let error = Error::other(failed.unwrap_err());
        assert_eq!(error.samples(), blamed);
        assert!(!panics || error.kind() == ErrorKind::Panic);
        assert_refused(
            Err::<(), _>(error),
            &["13", "the disk is on fire", if panics { "panicked" } else { phrase }],
        );
        let others: Vec<_> = batches.into_iter().map(|batch| batch.unwrap().into()).collect();
        assert_eq!(indices(&others), sorted((0..12).chain(16..30)));
        assert_eq!(indices(&epoch(&loader)), sorted(0..30));
    }
}

#[test]
fn a_failing_data_set_is_reported() {
    assert_survives(&[13], "sample 13: the disk", |fault| {
        let data = numbered(30).transform_first(ToTensor::new());
        on_flex(FromFn(30, move |index| {
            fault.trip(index).map_err(DatasetError::new).and_then(|()| data.get(index))
        }))
    });
}

#[test]
fn a_failing_transform_is_reported_with_its_step() {
    assert_survives(&[13], "sample 13: step 1 (Lambda): the disk", |fault| {
        let own_index = ArrayDataset::new(
            ndarray::Array3::from_shape_fn((30, 1, 1), |(index, ..)| index as u8),
            0..30,
        )
        .unwrap();
        let failing =
            Lambda::new(move |image| fault.trip(image.to_vec::<u8>()?[0].into()).map(|()| image));
        on_flex(own_index.transform_first(Compose::new().then(failing).then(ToTensor::new())))
    });
}

#[test]
fn a_failing_batcher_is_reported_with_its_samples() {
    assert_survives(&[12, 13, 14, 15], "samples [12, 13, 14, 15]", |fault| {
        augmented(30).batcher(fault)
    });
    assert_survives(&[12, 13, 14, 15], "the batcher panicked", |fault| {
        augmented(30).burn_batcher::<ImageBatch>(fault)
    });
}

#[test]
fn a_faulty_sampler_is_reported() {
    struct Faulty;

    impl Sampler for Faulty {
        fn order(&self, epoch: &Epoch) -> Order {
            match epoch.number() {
                0 => panic!("lost my place"),
                1 => vec![0].into(),
                2 => vec![0, 99].into(),
                _ => vec![1, 0].into(),
            }
        }
    }

    let loader = augmented(2).batch_size(2).sampler(Faulty).build().unwrap();
    for phrase in
        ["the sampler panicked: lost my place", "gave 1 indices", "index 99 is out of range"]
    {
        assert_refused(loader.iter().next().unwrap(), &[phrase]);
    }
    assert_eq!(indices(&epoch(&loader)), [1, 0]);
}

#[test]
fn a_data_set_with_its_own_error_type_works() {
    struct Unreadable;

    impl Dataset<Sample, std::fmt::Error> for Unreadable {
        fn get(&self, _: usize) -> Result<Sample, std::fmt::Error> {
            Err(std::fmt::Error)
        }

        fn len(&self) -> usize {
            1
        }
    }

    assert_refused(
        Loader::builder(Unreadable).build().unwrap().iter().next().unwrap(),
        &["sample 0", "formatting"],
    );
    assert_refused(Unreadable.transform_first(ToTensor::new()).get(0), &["sample 0", "formatting"]);
}
