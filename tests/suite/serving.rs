//! What is served, against what a loader gives for the same files.

use std::path::Path;

use burn::tensor::Device;
use burn_stoker::prelude::*;
use stoker_tests::files::write;
use stoker_tests::{devices, floats, on_flex, real_data};

fn pipelines() -> [Compose; 2] {
    [Interpolation::Bilinear, Interpolation::Bicubic].map(|filter| {
        let fit =
            Compose::new().then(Resize::new(64).interpolation(filter)).then(CenterCrop::new(56));
        fit.then(ToTensor::new()).then(Normalize::imagenet())
    })
}

/// The pipeline goes through its file on the way.
fn assert_serves_the_loaders_batch(photos: &[Vec<u8>], device: &Device) {
    let folder = tempfile::tempdir().unwrap();
    for (number, photo) in photos.iter().enumerate() {
        write(folder.path().join(format!("photos/class/{number:04}.jpg")), photo);
    }
    for pipeline in pipelines() {
        let saved = folder.path().join("pipeline.toml");
        write(&saved, pipeline.to_toml().unwrap());
        let served = Preprocessor::load(saved).unwrap().tensor(photos, device).unwrap().images;
        assert_eq!((served.dims(), &served.device()), ([photos.len(), 3, 56, 56], device));

        let data =
            ImageFolder::open(folder.path().join("photos")).unwrap().transform_first(pipeline);
        let loader = on_flex(data).batch_size(photos.len()).build().unwrap();
        assert!(floats(served) == floats(loader.iter().next().unwrap().unwrap().images));
    }
}

fn read_all(folder: &Path) -> Vec<Vec<u8>> {
    folder.read_dir().unwrap().map(|entry| std::fs::read(entry.unwrap().path()).unwrap()).collect()
}

#[test]
fn the_tensor_has_the_loaders_bits_for_every_kind_of_file_on_every_backend() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../crates/stoker-vision/tests/reference/images");
    for (_, device) in devices() {
        assert_serves_the_loaders_batch(&read_all(&folder), &device);
    }
}

#[test]
#[ignore = "needs STOKER_TEST_DATA"]
fn real_photos_are_served_with_the_loaders_bits() {
    let classes = real_data("photos").read_dir().unwrap().take(40);
    let photos = Vec::from_iter(classes.map(|class| read_all(&class.unwrap().path()).remove(0)));
    assert_serves_the_loaders_batch(&photos, &Device::flex());
}

#[test]
fn threads_share_one_preprocessor() {
    let [pipeline, _] = pipelines();
    let preprocessor = Preprocessor::new(pipeline).unwrap();
    let photo = include_bytes!("../../crates/stoker-vision/tests/reference/images/baseline.jpg");
    let serve = || preprocessor.floats(photo).unwrap().images;
    let alone = serve();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert!((0..20).all(|_| serve() == alone)));
        }
    });
}
