//! Reads in flight: their overlap, their bounds, and `get_many`.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use burn::data::dataset::DatasetError;
use burn_stoker::loader::{LoaderBuilder, Stage};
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
struct Crowd {
    now: AtomicUsize,
    most: AtomicUsize,
}

impl Crowd {
    fn join_for(&self, time: Duration) {
        self.most.fetch_max(self.now.fetch_add(1, Relaxed) + 1, Relaxed);
        std::thread::sleep(time);
        self.now.fetch_sub(1, Relaxed);
    }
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
        gate.assert_settles_at(in_flight);
        gate.open();
        assert_eq!(batches.next().unwrap().unwrap().indices, sorted(0..64));
    }
}

#[test]
#[cfg(unix)]
fn a_get_that_sleeps_is_overlapped_unasked_while_transforms_keep_to_the_workers() {
    let crowds = Arc::new([Crowd::default(), Crowd::default()]);
    let (reads, transforms) = (crowds.clone(), crowds.clone());
    let data = watched(numbered(200), move |_| reads[0].join_for(Duration::from_millis(10)));
    let step = move |image| {
        transforms[1].join_for(Duration::from_micros(100));
        ToTensor::new().apply(image)
    };
    let loader = on_flex(data.transform_first(Lambda::new(step)))
        .batch_size(50)
        .num_workers(1)
        .build()
        .unwrap();
    assert_eq!(indices(&epoch(&loader)), sorted(0..200));
    let has_spare_core = std::thread::available_parallelism().unwrap().get() == 1;
    let [reads, transforms] = [0, 1].map(|at| crowds[at].most.load(Relaxed));
    assert!(reads > 1 && transforms <= 1 + usize::from(has_spare_core), "{reads} and {transforms}");
}

#[test]
fn files_in_flight_keep_within_their_bytes() {
    let root = tempfile::tempdir().unwrap();
    (0..16)
        .for_each(|number| drop(files::write(root.path().join(format!("a/{number}.png")), png(0))));
    for (bytes, in_flight) in [(0, 1), (png(0).len() * 7 / 2, 3), (1 << 20, 8)] {
        let (gate, files) = (Gate::default(), ImageFolder::open(root.path()).unwrap());
        let held = FromFn(16, {
            let gate = gate.clone();
            move |index| files.get(index).inspect(|_| gate.pass())
        });
        let builder = on_flex(held.transform_first(ToTensor::new())).batch_size(16);
        let loader = builder.reads_in_flight(8).read_bytes(bytes as u64).build().unwrap();
        let mut batches = loader.iter();
        gate.assert_settles_at(in_flight);
        gate.open();
        assert_eq!(batches.next().unwrap().unwrap().indices, sorted(0..16));
    }
}

#[test]
fn finished_batches_keep_within_their_bytes_unless_prefetch_is_set() {
    const BATCH_BYTES: u64 = 4 * 12 * 12 * 3 * 4;
    for (bytes, prefetch, ahead) in [(0, None, 1), (3 * BATCH_BYTES + 9, None, 3), (0, Some(5), 5)]
    {
        let reads = Gate::default();
        reads.open();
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
        reads.assert_settles_at(4 * (1 + ahead));
    }
}

#[test]
fn users_code_runs_for_an_epoch_only_once_that_has_begun() {
    let (reads, label) = (Gate::default(), Arc::new(AtomicUsize::new(0)));
    reads.open();
    let (data, counted, current) = (numbered(24), reads.clone(), label.clone());
    let slow = FromFn(24, move |index| {
        counted.pass();
        std::thread::sleep(Duration::from_millis(5));
        Ok(Sample::new(data.get(index)?.image, current.load(Relaxed)))
    });
    let loader = on_flex(slow.transform_first(ToTensor::new())).batch_size(4).build().unwrap();
    for number in 0..4 {
        label.store(number, Relaxed);
        assert!(epoch(&loader).iter().all(|batch| batch.targets == [number; 4]));
        reads.assert_settles_at(24 * (number + 1));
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

#[test]
fn each_stage_has_its_own_time_and_the_slowest_is_named() {
    const PAUSE: Duration = Duration::from_millis(200);
    let root = image_folder(["a/0.png", "a/1.png"]);
    for slow in [Stage::Reading, Stage::Transforming] {
        let pause = move |stage| std::thread::sleep(PAUSE * u32::from(stage == slow));
        let data = watched(ImageFolder::open(root.path()).unwrap(), move |_| pause(Stage::Reading));
        let step = Lambda::new(move |image| {
            ToTensor::new().apply(image).inspect(|_| pause(Stage::Transforming))
        });
        let loader = on_flex(data.transform_first(step)).num_workers(0).build().unwrap();
        assert_eq!(loader.statistics().bottleneck(), None);
        epoch(&loader);
        let statistics = loader.statistics();
        assert!(statistics.stages().all(|(_, time)| !time.is_zero()), "{statistics}");
        assert_eq!(statistics.bottleneck(), Some(slow));
        assert!(statistics.to_string().contains("raise num_workers"), "{statistics}");
    }
}

#[test]
fn more_reads_in_flight_are_advised_only_where_reads_sleep() {
    let report = |read: fn(), reads: Option<usize>| {
        let data = watched(numbered(64).transform_first(ToTensor::new()), move |_| read());
        let builder = reads.into_iter().fold(on_flex(data), LoaderBuilder::reads_in_flight);
        let loader = builder.batch_size(16).build().unwrap();
        epoch(&loader);
        loader.statistics().to_string()
    };
    let compute = || (0..200_000).for_each(|number| _ = std::hint::black_box(number));
    let in_memory = report(compute, None);
    assert!(in_memory.ends_with("the bottleneck is reading"), "{in_memory}");
    let remote = report(|| std::thread::sleep(Duration::from_millis(20)), Some(2));
    assert!(remote.ends_with("raise reads_in_flight"), "{remote}");
}
