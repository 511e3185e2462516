//! Models' configs, against what timm's and transformers' own classes make of them.

use burn_stoker::prelude::*;
use burn_stoker::random::with_seed;
use ndarray::{Array2, Array3};
use serde_json::{Value, json};
use stoker_tests::files::write;
use stoker_tests::hub::Hub;
use stoker_tests::{assert_close, assert_refused};
use tempfile::TempDir;

const PROCESSOR: &str = "preprocessor_config.json";

/// As `make_pretrained.py` draws it.
fn picture([height, width]: [usize; 2]) -> Array3<u8> {
    Array3::from_shape_fn((height, width, 3), |(y, x, c)| {
        ((7 * x + 11 * (c + 1) * y + x * y % 29) % 200 + 25) as u8
    })
}

fn folder(files: &Value) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files.as_object().unwrap() {
        write(folder.path().join(name), content.to_string());
    }
    folder
}

fn open(files: Value) -> burn_stoker::Result<Pretrained> {
    Pretrained::open(folder(&files).path())
}

fn names(steps: &Compose) -> String {
    Vec::from_iter(steps.steps().map(|step| step.name().to_owned())).join(" ")
}

#[test]
fn evaluation_is_within_two_grey_levels_of_pythons_and_survives_a_file() {
    let cases = include_str!("../fixtures/pretrained.jsonl").lines();
    for case in cases.map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        let (files, field) = (&case["files"], |name: &str| case[name].clone());
        let model = open(files.clone()).unwrap();
        let steps =
            if case["at_test_size"] == true { model.eval_at_test_size() } else { model.eval() };
        let steps: Compose = steps.to_toml().unwrap().parse().unwrap();
        let input = picture(serde_json::from_value(field("input")).unwrap());
        let output = steps.apply(&input).unwrap().to_array::<f32>().unwrap();
        assert_eq!(json!(output.shape()), case["shape"], "{files}");
        let (channels, height, width) = output.dim();
        let expected: Vec<f64> = serde_json::from_value(field("values")).unwrap();
        for (at, expected) in expected.into_iter().enumerate() {
            let found =
                output[[at % channels, at / 5 * (height - 1) / 4, at % 5 * (width - 1) / 4]];
            let levels = (f64::from(found) - expected).abs() / case["grey_level"].as_f64().unwrap();
            assert!(levels <= 2.01, "{files} is off by {levels} at {at} of {}", case["input"]);
        }
        assert_eq!(with_seed(0, || model.train().apply(&input)).unwrap().channels(), channels);
    }
}

#[test]
fn training_has_the_models_size_filter_and_statistics() {
    let config =
        json!({"input_size": [3, 20, 16], "mean": [0.2, 0.4, 0.6], "std": [0.5, 0.5, 0.5]});
    let timm = open(json!({"config.json": {"pretrained_cfg": config}})).unwrap();
    let expected = Compose::new()
        .then(Rgb::new())
        .then(RandomResizedCrop::new([20, 16]).interpolation(Interpolation::Bicubic))
        .then(RandomHorizontalFlip::default())
        .then(
            TimmAugment::new("rand-m9").interpolation(Interpolation::Bicubic).fill([51, 102, 153]),
        )
        .then(ToTensor::new())
        .then(Normalize::new([0.2, 0.4, 0.6], [0.5; 3]));
    assert_eq!(timm.train_with("rand-m9").to_toml().unwrap(), expected.to_toml().unwrap());
    assert_eq!(
        names(&timm.train()),
        "Rgb RandomResizedCrop RandomHorizontalFlip ColorJitter ToTensor Normalize"
    );
    assert!(names(&timm.train_with("3a")).contains("TimmAugment ColorJitter"));
    let changed =
        timm.train().without("ColorJitter").with_step_at(1, RandomVerticalFlip::default());
    assert_eq!(
        names(&changed),
        "Rgb RandomVerticalFlip RandomResizedCrop RandomHorizontalFlip ToTensor Normalize"
    );
    assert_eq!(timm.eval().apply(Array2::<u8>::zeros((9, 9))).unwrap().shape(), [3, 20, 16]);

    let detr = open(json!({PROCESSOR: {"image_processor_type": "DetrImageProcessor"}})).unwrap();
    assert!(
        detr.train()
            .to_toml()
            .unwrap()
            .contains("[480, 512, 544, 576, 608, 640, 672, 704, 736, 768, 800]")
    );
}

#[test]
fn segformers_labels_are_reduced_with_the_image_resized() {
    let config = json!({"feature_extractor_type": "SegformerFeatureExtractor", "size": 4, "reduce_labels": true});
    let mask = Mask::new(ndarray::array![[0u8, 1], [255, 7]]).unwrap();
    let (_, mask) =
        open(json!({PROCESSOR: config})).unwrap().eval().apply_with(picture([2, 2]), mask).unwrap();
    let ids = mask.image().to_vec::<u8>().unwrap();
    assert_close(&[ids[0], ids[3], ids[12], ids[15]], &[255, 0, 255, 6], 0.0);
}

#[test]
fn what_is_not_understood_is_refused_by_name() {
    let vit = |key: &str, value| json!({PROCESSOR: {"image_processor_type": "ViTImageProcessor", key: value}});
    let timm = |key: &str, value| json!({"config.json": {"pretrained_cfg": {key: value}}});
    for (files, phrases) in [
        (
            vit("image_processor_type", json!("DonutImageProcessor")),
            [PROCESSOR, "DonutImageProcessor"],
        ),
        (vit("do_flip_channel_order", json!(true)), [PROCESSOR, "do_flip_channel_order"]),
        (vit("crop_pct", json!(0.9)), ["crop_pct", "not understood"]),
        (vit("data_format", json!("channels_last")), ["data_format", "channels_last"]),
        (vit("do_pad", json!(true)), ["do_pad", "not understood"]),
        (vit("resample", json!(5)), ["resample", "5"]),
        (vit("size", json!({"longest_edge": 9})), ["size", "shortest_edge"]),
        (vit("size", json!(0)), [PROCESSOR, "Resize"]),
        (vit("size", json!(1u64 << 60)), [PROCESSOR, "Resize"]),
        (vit("rescale_factor", json!(0)), [PROCESSOR, "ToTensor"]),
        (vit("image_std", json!([0, 1, 1])), [PROCESSOR, "std"]),
        (timm("crop_mode", json!("pad")), ["crop_mode", "pad"]),
        (timm("crop_pct", json!(0)), ["config.json", "crop_pct"]),
        (timm("crop_border_pixels", json!(4)), ["crop_border_pixels", "not understood"]),
        (timm("input_size", json!([4, 9, 9])), ["mean", "4 channel"]),
        (
            json!({PROCESSOR: {"size": 9}, "config.json": {"model_type": "levit"}}),
            ["model_type", "levit"],
        ),
        (
            json!({PROCESSOR: {"do_resize": true, "crop_size": 9}}),
            [PROCESSOR, "names no processor"],
        ),
        (json!({"config.json": {"model_type": "bert"}}), ["neither", PROCESSOR]),
        (json!({PROCESSOR: [1]}), [PROCESSOR, "no JSON object"]),
    ] {
        assert_refused(open(files), &phrases);
    }
}

#[test]
fn a_model_opens_by_its_file_or_its_name_and_offline_once_it_is_cached() {
    let files =
        json!({PROCESSOR: {"size": 9}, "config.json": {"model_type": "resnet"}, "weights": 7});
    let (model, home) = (folder(&files), tempfile::tempdir().unwrap());
    let expected = Pretrained::open(model.path()).unwrap().eval().to_toml().unwrap();
    for name in [PROCESSOR, "config.json"] {
        assert_eq!(
            Pretrained::open(model.path().join(name)).unwrap().eval().to_toml().unwrap(),
            expected
        );
    }
    let hub = Hub::start(&home.path().join("hub"));
    let commit = hub.push("maker/net", "main", model.path());
    let storage = hub.storage(Storage::new().cache_dir(home.path()), home.path());
    for (name, offline) in [
        ("maker/net", ""),
        ("hf-hub:maker/net", ""),
        (&format!("hf://maker/net@{commit}"), ""),
        ("hf://models/maker/net/config.json", ""),
        ("maker/net", "1"),
    ] {
        let model =
            Pretrained::open_with(name, &storage.clone().variable("HF_HUB_OFFLINE", offline))
                .unwrap();
        assert_eq!(
            (model.eval().to_toml().unwrap(), model.file("weights").unwrap()),
            (expected.clone(), b"7".into())
        );
    }
    assert_refused(
        Pretrained::open_with("maker/other", &storage),
        &["maker/other", "no such model"],
    );
    assert_refused(Pretrained::open_with("maker/config.json", &storage), &["check the path"]);
}
