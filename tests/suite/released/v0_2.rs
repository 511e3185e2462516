//! Release 0.2.0.

use std::collections::BTreeMap;

use burn_stoker::dataset::{Blocks, Sharded};
use burn_stoker::prelude::*;
use burn_stoker::sampler::Epoch;
use serde_json::from_value;
use stoker_tests::shards::{BY_CLASS, Fixtures, assert_samples};
use stoker_tests::*;

use super::{fingerprint, json, path, weighted_means};

#[test]
fn a_seed_gives_the_computed_shuffle_that_it_gave() {
    let expected: BTreeMap<usize, Vec<usize>> =
        from_value(json("0.2.0/permutations.json")).unwrap();
    assert_eq!(expected.len(), 4);
    for (len, start) in expected {
        let order = PermutationSampler::new().order(&Epoch::new(7, 1, len));
        assert_eq!(Vec::from_iter(order.iter().take(10)), start);
    }
}

#[test]
fn the_first_index_of_shards_opens_them_unread() {
    let fixtures = Fixtures::new("tars/pets");
    std::fs::copy(path("0.2.0/stoker.index"), fixtures.path("tars/pets/stoker.index")).unwrap();
    let server = web::WebServer::of_folder(fixtures.path("tars/pets"));
    let files = WebDataset::builder(server.url("train-{0000..0002}.tar"))
        .storage(fixtures.storage())
        .build()
        .unwrap();
    assert!(server.take_requests().0.iter().all(|request| !request.path.contains(".tar")));
    assert_samples(&files, 0..12);
}

/// The cache was filled from a Hub on loopback. It holds a commit, a list of files, blocks, and the
/// indexes of Parquet files, of shards and of an archive.
#[test]
fn the_first_disk_cache_serves_its_data_offline() {
    let fixtures = Fixtures::empty();
    let file = std::fs::File::open(path("0.2.0/disk_cache.zip")).unwrap();
    zip::ZipArchive::new(file).unwrap().extract(fixtures.path("cache")).unwrap();
    let storage = (fixtures.storage())
        .variable("HF_ENDPOINT", std::fs::read_to_string(fixtures.path("cache/endpoint")).unwrap())
        .variable("HF_HUB_CACHE", fixtures.path("python").to_str().unwrap())
        .variable("HF_HUB_OFFLINE", "1");
    for name in ["me/parquet", "me/tars", "me/gzipped"] {
        assert_samples(&HubDataset::builder(name).storage(storage.clone()).build().unwrap(), 0..12);
    }
    let archive = ImageFolder::builder("hf://datasets/me/archive/pets.tar").storage(storage);
    assert_samples(&archive.build().unwrap(), BY_CLASS);
}

/// These figures are the release's own output: they show a change, not a fault.
#[track_caller]
fn assert_as_released(name: &str, found: &[f64]) {
    println!("{name}");
    let expected: Vec<f64> = from_value(json("0.2.0/batches.json")[name].clone()).unwrap();
    assert_close(found, &expected, 1e-3);
}

type Scene = (Instances, Mask);

/// Six pictures, each with a triangle in a place of its own.
fn scenes() -> ArrayDataset<Scene> {
    let size = [48, 60];
    let images = ndarray::Array4::from_shape_fn((6, 48, 60, 3), |(n, y, x, c)| {
        ((x * x / 17 + y * (c + n + 1)) % 200 + 20) as u8
    });
    let scene = |n: usize| {
        let [left, top, right, bottom] = [4 + 3 * n, 6 + n, 30 + 4 * n, 40].map(|at| at as f32);
        let outline = InstanceMask::from_polygons(&[[left, top, right, top, left, bottom]], size);
        let object = Instance::new([left, top, right, bottom], BoxFormat::Xyxy, n).unwrap();
        let classes =
            ndarray::Array2::from_shape_fn(size, |(y, x)| ((x / 25 + y / 30 + n) % 4) as u8);
        let objects = Instances::new([object.with_mask(outline.unwrap())], size);
        (objects.unwrap(), Mask::new(classes).unwrap())
    };
    ArrayDataset::new(images, (0..6).map(scene)).unwrap()
}

/// Two epochs, as the means of the batches' images, boxes and classes.
fn of_scenes(data: impl Dataset<Sample<Scene>> + 'static) -> Vec<f64> {
    let loader = on_flex(data.transform(ToTensor::new())).shuffle(true).seed(7).build().unwrap();
    let mut parts = [const { Vec::new() }; 3];
    for batch in (0..2).flat_map(|_| loader.iter()) {
        let ImageBatch { images, targets: (objects, classes), .. } = batch.unwrap();
        parts[0].extend(floats(images));
        parts[1].extend(floats(objects.boxes));
        parts[2].extend(floats(classes.float()));
    }
    parts.iter().flat_map(|values| weighted_means(values).into_iter().take(2)).collect()
}

#[test]
fn a_seed_gives_the_steps_that_it_gave() {
    let steps = Compose::load(path("0.2.0/new_steps.toml")).unwrap();
    for (position, step) in steps.steps().enumerate() {
        let found = match step.name() {
            // Its mixtures take no target.
            "TimmAugment" => {
                let image = scenes().get(0).unwrap().image;
                let run = |seed| burn_stoker::random::with_seed(seed, || step.apply(&image));
                (0..6).flat_map(|seed| fingerprint(&run(seed).unwrap())).collect()
            }
            _ => of_scenes(scenes().transform(step.clone())),
        };
        assert_as_released(&format!("{position:02} {}", step.name()), &found);
    }
    assert_as_released("Mosaic", &of_scenes(scenes().combined(Mosaic::new(80).fill(114))));
    // Masks of classes do not blend, so a blank one is added after.
    let blends = Retargeted::new(scenes(), |(objects, _)| objects).combined(Blend::new()).p(0.7);
    let blank = || Mask::new(ndarray::Array2::<u8>::zeros([48, 60])).unwrap();
    assert_as_released("Blend", &of_scenes(Retargeted::new(blends, move |own| (own, blank()))));
    assert_as_released("CopyPaste", &of_scenes(scenes().combined(CopyPaste::new())));
    assert_as_released("Tiles", &of_scenes(Tiles::random(scenes(), 32).unwrap()));
}

#[test]
fn a_seed_mixes_as_it_did() {
    for mode in [MixMode::Batch, MixMode::Pair, MixMode::Element] {
        let mixing = MixUpOrCutMix::new(12).mode(mode).label_smoothing(0.1);
        let loader = augmented(12).batch_size(4).shuffle(true).seed(7).batcher(mixing);
        let means = |batch: ImageBatch<burn::tensor::Tensor<2>>| {
            [floats(batch.images), floats(batch.targets)].map(|values| weighted_means(&values))
        };
        let found =
            Vec::from_iter(loader.build().unwrap().iter().flat_map(|batch| means(batch.unwrap())));
        assert_as_released(&format!("mixing by {mode:?}"), found.as_flattened());
    }
}

#[test]
fn a_seed_gives_the_orders_that_it_gave() {
    struct Packed;

    impl Sharded for Packed {
        fn blocks(&self) -> burn_stoker::Result<Blocks> {
            Ok(Blocks::new(vec![(3, 1000); 8]))
        }
    }

    let labels = Vec::from_iter((0..24).map(|index| index * index % 5));
    let sizes = (0..24).map(|index| Size::from([30 + index * 7 % 40, 50]));
    let blocks = || BlockShuffleSampler::new(&Packed).unwrap().window(2000);
    let samplers: [(_, &dyn Sampler); 7] = [
        ("AspectRatioSampler", &AspectRatioSampler::new(sizes, 4)),
        ("BlockShuffleSampler", &blocks()),
        ("BlockShuffleSampler in lanes", &blocks().lanes(2)),
        ("ClassBalancedSampler", &ClassBalancedSampler::new(&labels)),
        ("MixtureSampler", &MixtureSampler::new([6, 18], [0.7, 0.3])),
        ("PkSampler", &PkSampler::new(&labels, 2, 3)),
        ("RepeatedSampler", &RepeatedSampler::new(RandomSampler::new(), 3)),
    ];
    for (name, sampler) in samplers {
        let order = sampler.order(&Epoch::new(7, 1, 24));
        assert_as_released(name, &Vec::from_iter(order.iter().map(|index| index as f64)));
    }
}
