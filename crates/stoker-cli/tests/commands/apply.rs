use stoker_tests::assert_close;
use stoker_tests::files::png;

use crate::support::*;

const NORMALIZE: &str = r#"{type = "ToTensor"}, {type = "Normalize", mean = [0.5], std = [0.25]}"#;

#[test]
fn an_array_comes_out_chw_after_to_tensor_and_hwc_otherwise() {
    let scene = Scene::new();
    scene.array("in.npy", &[1, 2, 3], [0u8, 51, 102, 153, 204, 255]).pipeline(NORMALIZE);
    scene.run("apply p.toml in.npy -o out.npy --device flex").done();
    let (shape, values) = scene.read_array::<f32>("out.npy");
    assert_eq!(shape, [3, 1, 2]);
    assert_close(&values, &[-2.0, 0.4, -1.2, 1.2, -0.4, 2.0], 1e-6);

    scene
        .array("in.npy", &[2, 2], [1u16, 2, 3, 60_000])
        .pipeline(r#"{type = "RandomHorizontalFlip", p = 1}"#);
    scene.run("apply p.toml in.npy -o out.npy").done();
    assert_eq!(scene.read_array::<u16>("out.npy"), (vec![2, 2, 1], vec![2, 1, 60_000, 3]));
    scene.run("apply p.toml in.npy -o out.png").done();
    assert_eq!(scene.read_image("out.png").into_luma16().into_raw(), [2, 1, 60_000, 3]);
}

#[test]
fn a_png_has_normalize_undone() {
    let scene = Scene::new();
    scene.file("in.png", png(77)).pipeline(NORMALIZE).run("apply p.toml in.png -o out.png").done();
    assert_eq!(scene.read_image("out.png"), scene.read_image("in.png"));
}

#[test]
fn the_seed_decides_the_draws() {
    let scene = Scene::new();
    scene.file("in.png", png(0));
    let output = |seed: u64| {
        scene.run(&format!("apply imagenet-train in.png -o out.npy --seed {seed}")).done();
        scene.read_array::<f32>("out.npy")
    };
    assert!(output(1) == output(1) && output(1) != output(2));
}

#[test]
fn every_recipe_gives_the_usual_shape() {
    let scene = Scene::new();
    scene.plain("cifar10.png", [32, 32], [9; 3]).plain("mnist.png", [28, 28], [9; 3]).plain(
        "photo.png",
        [30, 40],
        [9; 3],
    );
    let recipes =
        stoker_tests::files::list(concat!(env!("CARGO_MANIFEST_DIR"), "/recipes").as_ref());
    assert_eq!(recipes.len(), 20);
    for recipe in recipes.iter().map(|file| file.trim_end_matches(".toml")) {
        let apply = |input: &str| scene.run(&format!("apply {recipe} {input}.png -o out.npy"));
        let (input, shape) = match recipe.rsplit_once('-').unwrap_or((recipe, "")) {
            ("cifar10", _) => ("cifar10", [3, 32, 32]),
            ("mnist", _) => ("mnist", [3, 28, 28]),
            ("resnet", "a3") => ("photo", [3, 160, 160]),
            ("dino", _) => continue,
            ("imagenet" | "resnet" | "deit" | "three" | "simclr", _) => ("photo", [3, 224, 224]),
            ("yolo", "eval") => ("photo", [3, 640, 640]),
            (_, "eval") => ("photo", [3, 800, 1066]),
            _ => {
                apply("photo").fails(1, &["the sample has no"]);
                continue;
            }
        };
        apply(input).done();
        assert_eq!(scene.read_array::<f32>("out.npy").0, shape, "{recipe}");
    }
}

#[test]
fn views_are_timed_whole_and_shown_one_at_a_time() {
    let scene = Scene::new();
    scene.plain("d/a/1.png", [30, 40], [9; 3]).plain("d/b/1.png", [30, 40], [9; 3]);
    let side = |seed| {
        scene.run(&format!("apply dino d/a/1.png -o out.npy --seed {seed}")).done();
        scene.read_array::<f32>("out.npy").0[1]
    };
    assert_eq!(std::collections::BTreeSet::from_iter((0..16).map(side)), [96, 224].into());
    assert_eq!(scene.run("bench simclr d --json").json()["count"], 2);
    scene.run("preview dino d -o grid.png").done();
    scene.pipeline(r#"{type = "FiveCrop", size = 9}"#);
    scene.run("apply p.toml d/a/1.png -o out.npy").fails(1, &["p.toml", "several crops"]);
}

#[test]
fn a_models_config_or_folder_means_its_evaluation_pipeline() {
    let scene = Scene::new();
    let timm = r#"{"pretrained_cfg": {"input_size": [3, 6, 4], "mean": [0.2], "std": [0.5]}}"#;
    let vit = r#"{"image_processor_type": "ViTImageProcessor", "size": 5}"#;
    scene.plain("a.png", [30, 40], [255; 3]).file("t/config.json", timm);
    scene.file("v/preprocessor_config.json", vit).file("bad.json", vit.replace("ViT", "Donut"));
    for (model, shape, white) in
        [("t/config.json", [3, 6, 4], 1.6), ("t", [3, 6, 4], 1.6), ("v", [3, 5, 5], 1.0)]
    {
        scene.run(&format!("apply {model} a.png -o out.npy")).done();
        let (found, values) = scene.read_array::<f32>("out.npy");
        assert!(found == shape && values.iter().all(|value| (value - white).abs() < 1e-6));
    }
    scene.run("apply bad.json a.png -o out.npy").fails(1, &["bad.json", "DonutImageProcessor"]);
}

#[test]
fn what_would_be_misread_or_clipped_is_refused() {
    let scene = Scene::new();
    scene.pipeline("").array("chw.npy", &[3, 8, 8], [0u8; 192]).array(
        "far.npy",
        &[1, 2],
        [300f32, 900.0],
    );
    scene.array("cube.npy", &[8, 8, 8], [0u8; 512]);
    scene.run("apply p.toml cube.npy -o out.npy").fails(1, &["cube.npy", "--layout"]);
    scene.run("apply p.toml cube.npy -o out.npy --layout chw").done();
    scene.run("apply p.toml chw.npy -o out.npy").done();
    assert_eq!(scene.read_array::<u8>("out.npy").0, [8, 8, 3]);
    scene.run("apply p.toml far.npy -o out.png").fails(1, &["out.png", "save as .npy"]);
    scene
        .pipeline(r#"{type = "RandomCrop", size = 9}"#)
        .run("apply p.toml far.npy -o out.npy")
        .fails(1, &["far.npy", "step 1 (RandomCrop)"]);
    scene
        .pipeline(r#"{type = "RandomCorp"}"#)
        .run("apply p.toml far.npy -o out.npy")
        .fails(1, &["p.toml", "RandomCrop"]);
    scene.run("apply cifar far.npy -o out.npy").fails(1, &["cifar10-train"]);
}

#[test]
fn the_device_gives_the_hosts_array_of_either_type() {
    let scene = Scene::new();
    scene.array("in.npy", &[4, 6, 3], (0..72u8).map(|at| at * 3));
    let output = |flag: &str| {
        scene.run(format!("apply p.toml in.npy -o out.npy --seed 2 {flag}").trim()).done();
    };
    let steps = r#"{type = "RandomResizedCrop", size = [3, 5]}, {type = "RandomInvert", p = 1}"#;
    scene.pipeline(steps);
    let [bytes, on_device] =
        ["", "--on-device"].map(|flag| (output(flag), scene.read_array::<u8>("out.npy")).1);
    assert_eq!(bytes, on_device);
    scene.pipeline(&format!("{steps}, {NORMALIZE}"));
    let [floats, on_device] =
        ["", "--on-device"].map(|flag| (output(flag), scene.read_array::<f32>("out.npy")).1);
    assert_eq!(floats.0, on_device.0);
    assert_close(&on_device.1, &floats.1, 1e-5);
}
