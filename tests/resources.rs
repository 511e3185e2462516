//! Threads and memory of the whole process.

use std::sync::Mutex;

use burn_stoker::ImageStack;
use burn_stoker::batch::Upload;
use burn_stoker::pack::Pack;
use burn_stoker::pack::ShardFormat;
use burn_stoker::prelude::*;
use stoker_tests::allocator::{Counting, allocations, live_bytes, peak_bytes};
use stoker_tests::files::{cifar_record, files_below, write};
use stoker_tests::gate::wait_until;
use stoker_tests::*;

static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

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

    let before = live_bytes();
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
        let used = live_bytes() - before;
        assert!(
            used <= IMAGES * 3072 * 11 / 10 + (PREFETCH + 1) * BATCH_BYTES,
            "{used} bytes after epoch {number}"
        );
    }
}

#[test]
fn no_decoded_source_outlives_its_sample() {
    const SOURCE_BYTES: usize = 1000 * 1000 * 3;
    let _alone = ONE_AT_A_TIME.lock();
    let root = tempfile::tempdir().unwrap();
    image::RgbImage::new(1000, 1000).save(write(root.path().join("a/0.png"), "")).unwrap();
    let files = Subset::new(ImageFolder::open(root.path()).unwrap(), [0; 48]).unwrap();
    // Small crops wait for their batch, and large ones go into their slots.
    for (side, workers, reads) in [(16, 2, 0), (100, 2, 0), (100, 0, 0), (16, 2, 24)] {
        let data = files
            .clone()
            .transform_first(Compose::new().then(RandomCrop::new(side)).then(ToTensor::new()));
        let builder = on_flex(data).batch_size(48).num_workers(workers).reads_in_flight(reads);
        // A reader holds its source while it waits for a core, so only the budget bounds how many do.
        let builder = builder.decoded_bytes(3 * SOURCE_BYTES as u64);
        let peak = peak_bytes(|| assert_eq!(builder.build().unwrap().iter().flatten().count(), 1));
        assert!(
            peak < 10 * SOURCE_BYTES,
            "{peak} bytes for {side}, {workers} workers and {reads} reads"
        );
    }
}

#[test]
fn masks_that_are_painted_in_the_batch_count_towards_prefetch_bytes() {
    const SIDE: usize = 1024;
    // Each sample has 60 masks of a byte a pixel, and an image of floats.
    const BATCH_BYTES: usize = 4 * (60 + 4) * SIDE * SIDE;
    const BUDGET: usize = 600 << 20;
    let _alone = ONE_AT_A_TIME.lock();
    let mask = InstanceMask::from_polygons(&[[0.0, 0.0, 9.0, 0.0, 0.0, 9.0]], SIDE).unwrap();
    let object = Instance::new([0.0, 0.0, 9.0, 9.0], BoxFormat::Xyxy, 0).unwrap().with_mask(mask);
    let image = Image::from_vec(vec![0u8; SIDE * SIDE], [SIDE, SIDE, 1], Layout::Hwc).unwrap();
    let data = FromFn(400, move |_| {
        Ok(Sample::new(image.clone(), Instances::new(vec![object.clone(); 60], SIDE)?))
    });
    let steps = Compose::new().then(FormatInstances::new().mask_stride(1)).then(ToTensor::new());
    // Two batches fit with their masks, and 37 would by their images alone.
    let builder = on_flex(data.transform(steps)).batch_size(4).num_workers(16);
    let loader = builder.prefetch_bytes(BUDGET as u64).build().unwrap();
    let peak = peak_bytes(|| {
        let mut batches = loader.iter();
        let held = batches.next().unwrap().unwrap();
        wait_until(|| loader.active_threads() == 0);
        assert_eq!(held.targets.masks.unwrap().dims(), [4, 60, SIDE, SIDE]);
    });
    // The consumer holds a batch beside the budget, and the threads have some memory of their own.
    assert!((2 * BATCH_BYTES..BUDGET + BATCH_BYTES + (32 << 20)).contains(&peak), "{peak} bytes");
}

fn cifar_loader(images: usize, batch_size: usize) -> Loader {
    let stack = ImageStack::new(vec![0u8; images * 3072], [images, 3, 32, 32], Layout::Chw);
    let pipeline = Compose::new()
        .then(RandomCrop::new(32).padding(4))
        .then(RandomHorizontalFlip::default())
        .then(ToTensor::new())
        .then(Normalize::cifar10());
    let data = ArrayDataset::new(stack.unwrap(), 0..images).unwrap().transform_first(pipeline);
    on_flex(data).batch_size(batch_size).shuffle(true).num_workers(0).build().unwrap()
}

#[test]
fn the_cifar_pipeline_allocates_for_each_batch_and_not_for_each_sample() {
    let _alone = ONE_AT_A_TIME.lock();
    let [small, large] = [8, 256].map(|batch_size| {
        let loader = cifar_loader(4 * batch_size, batch_size);
        let epoch = |_| {
            let before = allocations();
            assert_eq!(loader.iter().flatten().count(), 4);
            allocations() - before
        };
        // The first epoch fills the pools, and the test harness allocates now and then.
        (0..5).map(epoch).min()
    });
    assert_eq!(small, large);
}

#[test]
fn ten_times_the_data_adds_only_its_order_to_the_loader() {
    let _alone = ONE_AT_A_TIME.lock();
    let [_warm_up, small, large] = [500, 500, 5000].map(|images| {
        let loader = cifar_loader(images, 50);
        let before = live_bytes();
        loader.iter().map(|_| live_bytes().saturating_sub(before)).max().unwrap()
    });
    assert!(large <= small + 4500 * size_of::<usize>() + 4096, "{small} bytes grew to {large}");
}

#[test]
fn the_byte_path_stages_a_quarter_of_the_bytes() {
    let _alone = ONE_AT_A_TIME.lock();
    let data = ArrayDataset::new(ndarray::Array4::<u8>::zeros((64, 128, 128, 3)), 0..64).unwrap();
    // The buffer that was uploaded stays with the batcher, for the next batch.
    let staged = [Upload::Floats, Upload::Bytes].map(|upload| {
        let builder = on_flex(data.clone().transform_first(ToTensor::new()))
            .batcher(ImageBatcher::new().upload(upload));
        let loader = builder.batch_size(64).num_workers(0).build().unwrap();
        assert_eq!(loader.iter().flatten().count(), 1);
        let with_buffer = live_bytes();
        drop(loader);
        (with_buffer as f64 - live_bytes() as f64) / f64::from(64 * 128 * 128 * 3)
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
            // Left to itself, the loader may start readers at any time.
            .reads_in_flight(0)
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
    let await_workers = |count: usize| {
        let name = |task: std::fs::DirEntry| std::fs::read_to_string(task.path().join("comm")).ok();
        wait_until(|| {
            let names = std::fs::read_dir("/proc/self/task").unwrap().flatten().filter_map(name);
            names.filter(|name| name.starts_with("stoker-")).count() == count
        });
    };
    let loader = augmented(200).batch_size(4).num_workers(3).build().unwrap();
    for taken in 0..40 {
        assert_eq!(loader.iter().take(taken).flatten().count(), taken);
    }
    assert_eq!(indices(&epoch(&loader)), sorted(0..200));
    await_workers(3);

    let mut outliving = loader.iter();
    drop(loader);
    outliving.next().unwrap().unwrap();
    drop(outliving);
    await_workers(0);
}

#[test]
fn several_labels_for_each_image_take_memory_by_their_number() {
    const ROWS: usize = 5_000;
    const CLASSES: usize = 10_000;
    let _alone = ONE_AT_A_TIME.lock();
    let root = stoker_tests::files::image_folder(["a.png"]);
    let rows = (0..ROWS).map(|row| format!("a.png,{};{}\n", 2 * row, 2 * row + 1));
    let list =
        write(root.path().join("tags.csv"), format!("path,labels\n{}", String::from_iter(rows)));
    let peak = peak_bytes(|| {
        let files = ImageList::builder(&list).build_multi_label().unwrap();
        let mut expected = vec![0.0; CLASSES];
        expected[14..16].fill(1.0);
        assert!(files.get(7).unwrap().target == expected);
        assert!(files.targets().len() == ROWS && files.targets().nth(7) == Some(&expected));
        let loader =
            on_flex(files.transform(ToTensor::new())).batch_size(2).num_workers(0).build().unwrap();
        loader.iter().next().unwrap().unwrap();
        loader.state().unwrap();
    });
    assert!(peak < ROWS * CLASSES * 4 / 20, "{peak} bytes");
}

#[test]
fn shards_take_no_memory_for_each_sample_past_their_budget() {
    const SAMPLES_IN_SHARD: usize = 1000;
    let _alone = ONE_AT_A_TIME.lock();
    for (format, extension) in [(ShardFormat::WebDataset, "tar"), (ShardFormat::Parquet, "parquet")]
    {
        let root = tempfile::tempdir().unwrap();
        let (packed, images) =
            (root.path().join("packed"), ndarray::Array4::<u8>::zeros((SAMPLES_IN_SHARD, 1, 1, 3)));
        let samples = ArrayDataset::new(images, (0..SAMPLES_IN_SHARD).map(|index| index % 100));
        let classes = (0..100).map(|class| format!("class {class}"));
        Pack::new(&packed)
            .format(format)
            .classes(classes)
            .split("train", samples.unwrap())
            .write()
            .unwrap();
        let shard =
            files_below(&packed).into_iter().find(|name| name.ends_with(extension)).unwrap();
        let [few, many] = [10, 30].map(|shards| {
            let folder = root.path().join(shards.to_string());
            std::fs::create_dir(&folder).unwrap();
            for number in 0..shards {
                std::fs::hard_link(
                    packed.join(&shard),
                    folder.join(format!("{number}.{extension}")),
                )
                .unwrap();
            }
            let storage = Storage::new().cache_dir(root.path().join("cache")).index_bytes(0);
            let path = DataPath::new(folder).storage(storage);
            if format == ShardFormat::WebDataset {
                path.write_index(None).unwrap();
            }
            // Data this small would keep its pixels, which have a budget of their own.
            let data = stoker_tests::shards::without_kept_pixels(&path.build_labelled().unwrap());
            for index in (7..data.len()).step_by(SAMPLES_IN_SHARD / 2) {
                data.get(index).unwrap();
            }
            let with_data = live_bytes();
            drop(data);
            with_data - live_bytes()
        });
        // Each further shard takes a few kilobytes, and a label alone would take four bytes.
        assert!(many < few + 20 * SAMPLES_IN_SHARD * 3, "{extension}: {few} bytes grew to {many}");
    }
}
