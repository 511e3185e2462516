//! Threads and memory of the whole process.

#![allow(unsafe_code, reason = "a counting allocator")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use burn_stoker::batch::Upload;
use burn_stoker::prelude::*;
use stoker_tests::files::{cifar_record, write};
use stoker_tests::*;

struct Counting;

static LIVE_BYTES: AtomicUsize = AtomicUsize::new(0);
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.fetch_add(layout.size(), Relaxed);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn memory_is_the_pixels_plus_the_batches_in_flight() {
    const IMAGES: usize = 1000;
    const BATCH_BYTES: usize = 8 * 3072 * 4;
    const PREFETCH: usize = 4;
    let _alone = ONE_AT_A_TIME.lock();
    let root = tempfile::tempdir().unwrap();
    for number in 1..=5 {
        write(
            root.path().join(format!("data_batch_{number}.bin")),
            cifar_record(&[1]).repeat(IMAGES / 5),
        );
    }
    epoch(&augmented(1).build().unwrap());

    let before = LIVE_BYTES.load(Relaxed);
    let pipeline = Compose::new()
        .then(RandomCrop::new(32).padding(4))
        .then(ToTensor::new())
        .then(Normalize::cifar10());
    let cifar = Cifar10::builder().root(root.path()).train().unwrap().transform_first(pipeline);
    let loader = on_flex(cifar)
        .batch_size(8)
        .shuffle(true)
        .num_workers(2)
        .prefetch(PREFETCH)
        .build()
        .unwrap();
    for number in 0..50 {
        assert_eq!(loader.iter().flatten().count(), IMAGES / 8);
        let used = LIVE_BYTES.load(Relaxed) - before;
        assert!(
            used <= IMAGES * 3072 * 11 / 10 + (PREFETCH + 1) * BATCH_BYTES,
            "{used} bytes after epoch {number}"
        );
    }
}

#[test]
fn the_byte_path_stages_a_quarter_of_the_bytes() {
    let _alone = ONE_AT_A_TIME.lock();
    let data = ArrayDataset::new(ndarray::Array4::<u8>::zeros((64, 128, 128, 3)), 0..64).unwrap();
    // The buffer that was uploaded stays with the batcher, for the next batch.
    let staged = [Upload::Floats, Upload::Bytes].map(|upload| {
        let builder = on_flex(data.clone().transform_first(ToTensor::new()))
            .try_batcher(ImageBatcher::new().upload(upload));
        let loader = builder.batch_size(64).num_workers(0).build().unwrap();
        assert_eq!(loader.iter().flatten().count(), 1);
        let with_buffer = LIVE_BYTES.load(Relaxed);
        drop(loader);
        (with_buffer as f64 - LIVE_BYTES.load(Relaxed) as f64) / f64::from(64 * 128 * 128 * 3)
    });
    assert_close(&staged, &[4.0, 1.0], 0.2);
}

#[test]
#[cfg(target_os = "linux")]
fn threads_and_device_memory_stay_flat_over_200_epochs() {
    let _alone = ONE_AT_A_TIME.lock();
    for (name, device) in devices() {
        let loader = augmented(8)
            .batch_size(4)
            .shuffle(true)
            .num_workers(2)
            .device(&device)
            .build()
            .unwrap();
        let after = |epochs: usize| {
            (0..epochs).for_each(|_| assert_eq!(epoch(&*loader.to_device(&device)).len(), 2));
            device.sync().unwrap();
            (
                std::fs::read_dir("/proc/self/task").unwrap().count(),
                device.memory_pool_usage().map(|usage| usage.bytes_reserved),
            )
        };
        let (settled, later) = (after(30), after(200));
        assert!(
            later.0 <= settled.0 && later.1 <= settled.1,
            "{name}: {settled:?} grew to {later:?}"
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn dropped_iterators_neither_hang_nor_leak_threads() {
    let _alone = ONE_AT_A_TIME.lock();
    // A thread names itself as it starts, and its entry outlives its `join` by a moment.
    let workers_settle_at = |count: usize| {
        let name = |task: std::fs::DirEntry| std::fs::read_to_string(task.path().join("comm")).ok();
        (0..1000).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(5));
            std::fs::read_dir("/proc/self/task")
                .unwrap()
                .flatten()
                .filter_map(name)
                .filter(|name| name.starts_with("stoker-"))
                .count()
                == count
        })
    };
    let loader = augmented(200).batch_size(4).num_workers(3).build().unwrap();
    for taken in 0..40 {
        assert_eq!(loader.iter().take(taken).flatten().count(), taken);
    }
    assert_eq!(indices(&epoch(&loader)), sorted(0..200));
    assert!(workers_settle_at(3));

    let mut outliving = loader.iter();
    drop(loader);
    outliving.next().unwrap().unwrap();
    drop(outliving);
    assert!(workers_settle_at(0));
}
