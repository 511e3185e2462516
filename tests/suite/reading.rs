//! Reads in flight: their overlap, their bounds, `get_many`, and where their time goes.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use burn::data::dataset::DatasetError;
use burn_stoker::batch::HostBatcher;
use burn_stoker::loader::Stage;
use burn_stoker::prelude::*;
use burn_stoker::random;
use stoker_tests::files::{image_folder, png};
use stoker_tests::gate::Gate;
use stoker_tests::*;

/// Runs `before` ahead of each read of `data`.
fn watched(
    data: impl Dataset<Sample>,
    before: impl Fn(usize) + Send + Sync,
) -> impl Dataset<Sample> {
    FromFn(data.len(), move |index| {
        before(index);
        data.get(index)
    })
}

/// Counts the threads that are in something at once.
#[derive(Default)]
#[cfg(unix)]
struct Crowd {
    now: AtomicUsize,
    most: AtomicUsize,
}

#[cfg(unix)]
impl Crowd {
    fn during(&self, work: impl FnOnce()) {
        self.most.fetch_max(self.now.fetch_add(1, Relaxed) + 1, Relaxed);
        work();
        self.now.fetch_sub(1, Relaxed);
    }
}

#[cfg(unix)]
fn sleep() {
    std::thread::sleep(Duration::from_millis(10));
}

#[test]
fn so_many_reads_are_in_flight_and_no_more() {
    for (workers, reads, in_flight) in [(1, 24, 24), (3, 0, 3), (3, 2, 2)] {
        let gate = Gate::default();
        let data = watched(numbered(64), {
            let gate = gate.clone();
            move |_| gate.pass()
        });
        let builder = on_flex(data.transform_first(ToTensor::new())).batch_size(64);
        let loader = builder.num_workers(workers).reads_in_flight(reads).build().unwrap();
        let mut batches = loader.iter();
        assert_eq!(gate.settled_arrivals(&loader), in_flight);
        gate.open();
        assert_eq!(batches.next().unwrap().unwrap().indices, sorted(0..64));
    }
}

/// Far more samples than a test takes, each of whose reads first runs `before`.
#[cfg(unix)]
fn endless(before: impl Fn() + Send + Sync) -> impl Dataset<Sample> {
    let data = numbered(1);
    FromFn(1 << 30, move |_| {
        before();
        data.get(0)
    })
}

/// The system's clocks must see a real sleep. The test goes on until they have, however long that takes.
#[test]
#[cfg(unix)]
fn a_get_that_sleeps_is_overlapped_unasked_while_transforms_keep_to_the_workers() {
    let crowds = Arc::new([Crowd::default(), Crowd::default()]);
    let (reads, transforms) = (crowds.clone(), crowds.clone());
    let data = endless(move || reads[0].during(sleep));
    let step = move |image| {
        transforms[1].during(std::thread::yield_now);
        ToTensor::new().apply(image)
    };
    let builder = on_flex(data.transform_first(Lambda::new(step))).batch_size(20);
    let loader = builder.num_workers(1).build().unwrap();
    let mut batches = loader.iter();
    gate::wait_until(|| batches.next().unwrap().is_ok() && crowds[0].most.load(Relaxed) > 2);
    let has_spare_core = std::thread::available_parallelism().unwrap().get() == 1;
    assert!(crowds[1].most.load(Relaxed) <= 1 + usize::from(has_spare_core));
}

#[test]
#[cfg(unix)]
fn more_reads_in_flight_are_advised_where_reads_sleep() {
    let builder = on_flex(endless(sleep).transform_first(ToTensor::new())).batch_size(4);
    let loader = builder.reads_in_flight(1).build().unwrap();
    let mut batches = loader.iter();
    let advice = || loader.statistics().to_string();
    gate::wait_until(|| {
        batches.next().unwrap().is_ok() && advice().ends_with("raise reads_in_flight")
    });
}

#[test]
fn files_in_flight_keep_within_their_bytes_as_read_and_as_decoded() {
    let root = tempfile::tempdir().unwrap();
    (0..16)
        .for_each(|number| drop(files::write(root.path().join(format!("a/{number}.png")), png(0))));
    let image = Image::decode(png(0)).unwrap();
    let (file, pixels, plenty) = (png(0).len(), image.shape().iter().product::<usize>(), 1 << 20);
    for (read, decoded, in_flight) in [
        (0, plenty, 1),
        (file * 7 / 2, plenty, 3),
        (plenty, plenty, 8),
        (plenty, 0, 1),
        (plenty, pixels * 9 / 2, 4),
    ] {
        let (gate, files) = (Gate::default(), ImageFolder::open(root.path()).unwrap());
        let held = FromFn(16, {
            let gate = gate.clone();
            move |index| files.get(index).inspect(|_| gate.pass())
        });
        let builder = on_flex(held.transform_first(ToTensor::new())).batch_size(16);
        let builder = builder.read_bytes(read as u64).decoded_bytes(decoded as u64);
        let loader = builder.num_workers(1).reads_in_flight(8).build().unwrap();
        let mut batches = loader.iter();
        assert_eq!(gate.settled_arrivals(&loader), in_flight);
        gate.open();
        assert_eq!(batches.next().unwrap().unwrap().indices, sorted(0..16));
    }
}

#[test]
fn finished_batches_keep_within_their_bytes_unless_prefetch_is_set() {
    // Each sample is an image of floats and a class.
    const BATCH_BYTES: u64 = 4 * (12 * 12 * 3 * 4 + 4);
    for (bytes, prefetch, ahead) in [(0, None, 1), (3 * BATCH_BYTES + 9, None, 3), (0, Some(5), 5)]
    {
        let reads = Gate::opened();
        let data = watched(numbered(80), {
            let reads = reads.clone();
            move |_| reads.pass()
        });
        let builder = on_flex(data.transform_first(ToTensor::new())).batch_size(4).num_workers(8);
        let builder =
            prefetch.into_iter().fold(builder, |builder, batches| builder.prefetch(batches));
        let loader = builder.prefetch_bytes(bytes).build().unwrap();
        let mut batches = loader.iter();
        batches.next().unwrap().unwrap();
        assert_eq!(reads.settled_arrivals(&loader), 4 * (1 + ahead));
    }
}

#[test]
fn the_masks_that_samples_hold_count_whatever_the_batcher() {
    // The masks take 15 times as much as the image.
    const BATCH_BYTES: u64 = 4 * (60 + 4) * 128 * 128;
    let (reads, pixels) = (Gate::opened(), || ndarray::Array2::<u8>::zeros((128, 128)));
    let counted = reads.clone();
    let data = FromFn(400, move |_| {
        counted.pass();
        let masks = Vec::from_iter((0..60).map(|_| Mask::new(pixels()).unwrap()));
        Ok(Sample::new(pixels().into_image()?, masks))
    });
    let builder = on_flex(data.transform(ToTensor::new())).batcher(HostBatcher::new());
    let builder = builder.batch_size(4).num_workers(16).prefetch_bytes(BATCH_BYTES * 7 / 2);
    let loader = builder.build().unwrap();
    let mut batches = loader.iter();
    batches.next().unwrap().unwrap();
    assert_eq!(reads.settled_arrivals(&loader), 4 * (1 + 3));
}

#[test]
fn users_code_runs_for_an_epoch_only_once_that_has_begun() {
    let (reads, label) = (Gate::opened(), Arc::new(AtomicUsize::new(0)));
    let (data, counted, current) = (numbered(24), reads.clone(), label.clone());
    let labelled = FromFn(24, move |index| {
        counted.pass();
        Ok(Sample::new(data.get(index)?.image, current.load(Relaxed)))
    });
    let loader = on_flex(labelled.transform_first(ToTensor::new())).batch_size(4).build().unwrap();
    for number in 0..4 {
        label.store(number, Relaxed);
        assert!(epoch(&loader).iter().all(|batch| batch.targets == [number; 4]));
        assert_eq!(reads.settled_arrivals(&loader), 24 * (number + 1));
    }
}

/// Notes the indices of each call of `get_many`.
#[derive(Clone)]
struct Database {
    data: ArrayDataset,
    calls: Arc<Mutex<Vec<Vec<usize>>>>,
}

impl Dataset<Sample> for Database {
    fn get(&self, index: usize) -> Result<Sample, DatasetError> {
        self.data.get(index)
    }

    fn get_many(&self, indices: Vec<usize>) -> Result<Vec<Sample>, DatasetError> {
        self.calls.lock().unwrap().push(indices.clone());
        self.data.get_many(indices)
    }

    fn len(&self) -> usize {
        self.data.len()
    }
}

#[test]
fn get_many_goes_through_every_wrapper_when_asked_and_changes_no_batch() {
    let run = |get_many| {
        let database = Database { data: numbered(10), calls: Arc::default() };
        let subset = Subset::new(database.clone().cached(usize::MAX), (0..10).rev()).unwrap();
        let data = subset.transform_first(RandomVerticalFlip::default()).transform(augmentation());
        let loader = on_flex(data).batch_size(4).num_workers(1).get_many(get_many).build().unwrap();
        ([epoch(&loader), epoch(&loader)], database.calls.lock().unwrap().clone())
    };
    let [(expected, no_calls), (found, calls)] = [false, true].map(run);
    assert!(found == expected && no_calls.is_empty());
    // The cache answers the second epoch.
    assert_eq!(calls, [vec![9, 8, 7, 6], vec![5, 4, 3, 2], vec![1, 0]]);
}

#[test]
fn a_data_set_that_draws_keeps_its_draws_under_get_many() {
    let run = |get_many| {
        let data = numbered(9);
        let drawing = FromFn(9, move |_| data.get(random::rng().below(9)));
        let builder = on_flex(drawing.transform_first(augmentation())).batch_size(4);
        epoch(&builder.get_many(get_many).build().unwrap())
    };
    assert!(run(true) == run(false));
}

#[test]
fn a_get_many_that_loses_items_is_an_error() {
    struct Lossy(ArrayDataset);

    impl Dataset<Sample> for Lossy {
        fn get(&self, index: usize) -> Result<Sample, DatasetError> {
            self.0.get(index)
        }

        fn get_many(&self, indices: Vec<usize>) -> Result<Vec<Sample>, DatasetError> {
            self.0.get_many(indices[1..].to_vec())
        }

        fn len(&self) -> usize {
            self.0.len()
        }
    }

    let builder = on_flex(Lossy(numbered(4)).transform_first(ToTensor::new())).batch_size(4);
    let loader = builder.get_many(true).build().unwrap();
    assert_refused(loader.iter().next().unwrap(), &["3 items for 4 indices"]);
}

/// The steps time themselves, so a busy machine lengthens both sides of each comparison.
#[test]
fn statistics_put_time_where_it_was_spent() {
    fn timed(total: &Mutex<Duration>, rounds: usize) {
        let start = Instant::now();
        (0..rounds).for_each(|number| _ = std::hint::black_box(number));
        *total.lock().unwrap() += start.elapsed();
    }

    let root = image_folder(["a/0.png", "a/1.png"]);
    let own = Arc::new([Mutex::default(), Mutex::default()]);
    let (in_read, in_step) = (own.clone(), own.clone());
    let data =
        watched(ImageFolder::open(root.path()).unwrap(), move |_| timed(&in_read[0], 500_000));
    let step = Lambda::new(move |image| {
        ToTensor::new().apply(image).inspect(|_| timed(&in_step[1], 1_000_000))
    });
    let loader = on_flex(data.transform_first(step)).num_workers(0).build().unwrap();
    assert_eq!(loader.statistics().bottleneck(), None);
    epoch(&loader);
    let (spent, [reading, transforming]) =
        (loader.statistics(), [0, 1].map(|at| *own[at].lock().unwrap()));
    assert!(spent.batches == 2 && spent.stages().all(|(_, time)| !time.is_zero()), "{spent}");
    assert!(spent.reading >= reading && spent.transforming >= transforming, "{spent}");
    assert!(spent.waiting >= spent.stages().map(|(_, time)| time).sum::<Duration>(), "{spent}");
    let slowest = spent.stages().max_by_key(|&(_, time)| time).unwrap().0;
    assert_eq!(spent.bottleneck(), Some(slowest));
    assert_eq!(
        spent.to_string().contains("raise num_workers"),
        slowest != Stage::Uploading,
        "{spent}"
    );
}
