//! `stoker check` and a loader agree on which JPEG files are damaged.

use burn_stoker::prelude::*;
use burn_stoker::random::{Generator, with_seed};
use stoker_tests::files::{jpeg_kinds, write};
use stoker_tests::{epoch, indices, on_flex, sorted};

use crate::support::Scene;

fn crop() -> Compose {
    Compose::new().then(RandomCrop::new(6)).then(ToTensor::new())
}

#[test]
fn every_crop_in_every_epoch_has_the_verdict_of_the_check() {
    let (root, mut rng, mut paths) = (Scene::new(), Generator::new(3), Vec::new());
    for whole in jpeg_kinds() {
        for way in (0..4).cycle().take(24) {
            let (mut file, len) = (whole.clone(), whole.len() / 8);
            let start = whole.len() / 2 + rng.below(whole.len() / 2 - len - 2);
            match way {
                0 => file[start..][..len].fill(0),
                1 => file[start..][..len].fill_with(|| rng.below(255) as u8),
                2 => drop(file.drain(start..start + len)),
                _ => {}
            }
            paths.push(write(root.path().join(format!("a/{:03}.jpg", paths.len())), file));
        }
    }
    let checkup = root.run("check . --json").json();
    let bad = Vec::from_iter(
        checkup["bad_samples"]
            .as_array()
            .unwrap()
            .iter()
            .map(|bad| bad["index"].as_u64().unwrap() as usize),
    );
    assert!(bad.len() > 75 && bad.iter().all(|index| index % 4 != 3), "{bad:?}");
    for options in [DecodeOptions::new(), DecodeOptions::new().jpeg_index_bytes(0)] {
        let files = ImageFolder::open(root.path()).unwrap().decode_options(options);
        let resized = Compose::new().then(RandomResizedCrop::new(6)).then(ToTensor::new());
        for pipeline in [crop(), resized] {
            let loader = on_flex(files.clone().transform_first(pipeline))
                .batch_size(5)
                .shuffle(true)
                .num_workers(2);
            let loader = loader.skip_bad_files(true).max_skipped_share(1.0).build().unwrap();
            for batches in (0..6).map(|_| epoch(&loader)) {
                assert_eq!(
                    sorted([indices(&batches), bad.clone()].concat()),
                    sorted(0..paths.len())
                );
            }
        }
    }
    for (index, path) in paths.iter().enumerate() {
        let alone = Image::open(path)
            .and_then(|image| with_seed(1, || crop().apply(image)?.to_vec::<f32>()));
        assert_eq!(alone.is_err(), bad.contains(&index));
    }
}
