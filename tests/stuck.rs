//! Reads that never return, and the warnings that a logger gets.

use std::sync::{Mutex, Once};
use std::time::Duration;

use burn_stoker::loader::LoaderBuilder;
use burn_stoker::prelude::*;
use burn_stoker::{Error, ErrorKind};
use stoker_tests::files::{image_folder, write};
use stoker_tests::gate::Gate;
use stoker_tests::*;

struct Recorder(Mutex<Vec<String>>);

static WARNINGS: Recorder = Recorder(Mutex::new(Vec::new()));

impl log::Log for Recorder {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target() == "burn_stoker"
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            self.0.lock().unwrap().push(record.args().to_string());
        }
    }

    fn flush(&self) {}
}

/// The tests share a logger, so each asks for the warnings about something of its own.
fn warnings_about(subject: &str) -> Vec<String> {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        log::set_logger(&WARNINGS).unwrap();
        log::set_max_level(log::LevelFilter::Warn);
    });
    WARNINGS.0.lock().unwrap().iter().filter(|warning| warning.contains(subject)).cloned().collect()
}

/// Four batches of two files. The sixth file, which is called `name`, waits at the gate.
fn stuck_at(name: &str, gate: &Gate) -> (tempfile::TempDir, LoaderBuilder<Sample>) {
    assert!(warnings_about(name).is_empty());
    let names = Vec::from_iter(
        (0..8).map(|index| format!("a/{index}{}.png", if index == 5 { name } else { "" })),
    );
    let root = image_folder(names.iter().map(String::as_str));
    let (files, gate) = (ImageFolder::open(root.path()).unwrap(), gate.clone());
    let data = FromFn(8, move |index| {
        files.get(index).inspect(|_| {
            if index == 5 {
                gate.pass()
            }
        })
    });
    (root, on_flex(data.transform_first(ToTensor::new())).batch_size(2))
}

/// A clock that stands still until a read waits at `gate`. Then each look that the loader takes passes
/// `looks`, and the first `steps` of them each find it a minute later.
fn clock(gate: &Gate, looks: &Gate, steps: usize) -> impl Fn() -> Duration + use<> {
    let (gate, looks) = (gate.clone(), looks.clone());
    move || {
        if gate.arrivals() > 0 {
            looks.pass();
        }
        Duration::from_secs(60 * looks.arrivals().min(steps) as u64)
    }
}

#[test]
fn a_slow_read_is_named_once_and_its_batch_still_comes() {
    let gate = Gate::default();
    let (_root, builder) = stuck_at("late", &gate);
    let (looks, builder) = (Gate::opened(), builder.warn_after(Duration::from_millis(20)));
    let loader = builder.clock(clock(&gate, &looks, 5)).build().unwrap();
    std::thread::scope(|scope| {
        let consumer = scope.spawn(|| epoch(&loader));
        looks.await_arrivals(6);
        assert_eq!(warnings_about("late").len(), 1);
        gate.open();
        assert_eq!(indices(&consumer.join().unwrap()), sorted(0..8));
    });
    assert_refused::<()>(
        Err(&warnings_about("late")[0]),
        &["sample 5", "5late.png", "read_timeout"],
    );
}

#[test]
fn a_time_out_fails_one_batch_and_the_only_thread_is_replaced() {
    for reads in [0, 1] {
        let gate = Gate::default();
        let (_root, builder) = stuck_at(&format!("never{reads}"), &gate);
        let builder =
            builder.num_workers(1).reads_in_flight(reads).read_bytes(0).skip_bad_files(true);
        // One look sees the read, and the next finds it late. No time passes for any other.
        let builder = builder.clock(clock(&gate, &Gate::opened(), 2));
        let loader = builder.read_timeout(Duration::from_millis(80)).build().unwrap();
        let mut batches: Vec<_> =
            loader.iter().map(|batch| batch.map(Seen::from).map_err(Error::other)).collect();
        let error = batches.remove(2).unwrap_err();
        assert_eq!((error.kind(), error.samples()), (ErrorKind::TimedOut, &[5][..]));
        assert_refused::<()>(Err(error), &["5never", "read_timeout"]);
        assert_eq!(indices(&Vec::from_iter(batches.into_iter().flatten())), [0, 1, 2, 3, 6, 7]);
        gate.open();
        assert_eq!(indices(&epoch(&loader)), sorted(0..8));
    }
    assert_refused(
        augmented(1).num_workers(0).read_timeout(Duration::MAX).build(),
        &["read_timeout"],
    );
}

#[test]
fn dropping_a_loader_returns_and_names_the_read_that_it_left() {
    let gate = Gate::default();
    let (_root, builder) = stuck_at("abandoned", &gate);
    let loader = builder.prefetch(4).build().unwrap();
    let batches = loader.iter();
    gate.await_arrivals(1);
    drop((loader, batches));
    assert_refused::<()>(
        Err(warnings_about("abandoned").concat()),
        &["sample 5", "left its thread"],
    );
    gate.open();
}

#[test]
fn a_skipped_file_is_logged_once() {
    assert!(warnings_about("junk.png").is_empty());
    let root = image_folder(["a/0.png", "a/1.png"]);
    write(root.path().join("a/junk.png"), "junk");
    let data = ImageFolder::open(root.path()).unwrap().transform_first(ToTensor::new());
    let loader = on_flex(data).skip_bad_files(true).build().unwrap();
    assert_eq!([epoch(&loader).len(), epoch(&loader).len()], [2, 2]);
    assert_eq!(warnings_about("junk.png").len(), 1);
}
