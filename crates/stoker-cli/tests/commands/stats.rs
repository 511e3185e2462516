use serde_json::json;
use stoker_tests::files::{cifar_record, gzip, idx, tar};
use stoker_tests::{FASHION_SAMPLE, assert_close, real_data};

use crate::support::*;

#[test]
fn a_folder_gives_its_classes_sizes_and_figures() {
    let scene = Scene::new();
    scene.plain("pets/cat/1.png", [2, 3], [0, 51, 255]).plain(
        "pets/cat/2.png",
        [4, 3],
        [255, 51, 0],
    );
    scene.plain("pets/dog/1.png", [1, 6], [0, 51, 255]);
    let stats = scene.run("stats pets --json").done().json();
    assert_eq!((&stats["count"], &stats["classes"]), (&json!(3), &json!({"cat": 2, "dog": 1})));
    assert_eq!((&stats["height"], &stats["width"]), (&json!([1, 4]), &json!([3, 6])));
    assert_close(&numbers(&stats["mean"]), &[0.5, 0.2, 0.5], 1e-6);
    assert_close(&numbers(&stats["std"]), &[0.5, 0.0, 0.5], 1e-6);
    assert_close(&numbers(&stats["mean_image_std"]), &[0.0; 3], 1e-6);
    scene.run("stats pets").done().prints(&[
        "3 images",
        "height 1 to 4, width 3 to 6",
        "2  66.7%  cat",
        "Normalize::new([0.5000, 0.2000, 0.5000], [0.5000, 1.0000, 0.5000])",
    ]);
    assert_eq!(numbers(&scene.run("stats pets --json --color gray").json()["mean"]).len(), 1);
}

#[test]
fn every_kind_of_data_is_detected() {
    let scene = Scene::new();
    scene
        .file("idx/train-images-idx3-ubyte", idx(&[2, 1, 1], &[0, 255]))
        .file("idx/train-labels-idx1-ubyte.gz", gzip(&idx(&[2], &[1, 1])));
    scene.file("above/cifar-10-batches-bin/test_batch.bin", cifar_record(&[3]));
    scene.file("cifar-100-binary.tar.gz", gzip(&tar(&[("x/train.bin", cifar_record(&[0, 0]))])));
    for name in [
        "split/train/a/1.png",
        "split/train/b/1.png",
        "split/val/b/1.png",
        "flat/1.png",
        "seg/images/1.png",
    ] {
        scene.plain(name, [2, 2], [7; 3]);
    }
    scene.image("seg/masks/1.png", image::GrayImage::new(2, 2));
    scene.file("list.csv", "photo;kind\r\nflat/1.png;cat\r\n");
    scene.array("x.npy", &[3, 5, 5], [1u8; 75]).array("y.npy", &[3], [1i64, 0, 1]);
    for (data, count, class, members) in [
        ("idx", 2, "1", json!(2)),
        ("idx/train-images-idx3-ubyte", 2, "1", json!(2)),
        ("above", 1, "cat", json!(1)),
        ("cifar-100-binary.tar.gz", 1, "apple", json!(1)),
        ("split", 2, "a", json!(1)),
        ("split --split val", 1, "a", json!(0)),
        ("split --unlabelled", 2, "a", json!(null)),
        ("flat", 1, "flat", json!(null)),
        ("seg", 1, "images", json!(null)),
        ("list.csv --path-column photo --label-column kind", 1, "cat", json!(1)),
        ("x.npy", 3, "1", json!(null)),
        ("x.npy --targets-file y.npy", 3, "1", json!(2)),
        (coco(&scene), 1, "cat", json!(1)),
    ] {
        let stats = scene.run(&format!("stats {data} --json")).done().json();
        assert_eq!(
            (&stats["count"], &stats["classes"][class]),
            (&json!(count), &members),
            "{data}"
        );
    }
    let fashion: Run = scene
        .command(STOKER)
        .args(["stats", FASHION_SAMPLE, "--split", "test"])
        .output()
        .unwrap()
        .into();
    fashion.done().prints(&["in test", "Ankle boot"]);
}

#[test]
fn what_is_ambiguous_names_the_flag_that_decides() {
    let scene = Scene::new();
    scene.plain("1.png", [2, 2], [7; 3]).file("list.csv", "left,right,label\n1.png,1.png,cat\n");
    scene.run("stats list.csv").fails(1, &["list.csv", "--path-column"]);
    scene.array("x.npy", &[1, 3, 3, 3], [0u8; 27]).run("stats x.npy").fails(1, &["--layout"]);
    scene.run("stats x.npy --layout chw").done();
    scene
        .array("y.npy", &[1], [4_000_000_000i64])
        .run("stats x.npy --layout chw --targets-file y.npy")
        .fails(1, &["y.npy", "no class index"]);
    scene
        .file("all/mnist/t10k-images-idx3-ubyte", [])
        .file("all/cifar-10-batches-bin/test_batch.bin", []);
    scene.run("stats all").fails(1, &["several datasets", "all/mnist"]);
    scene.run("stats all/mnist").fails(1, &["t10k-labels"]);
    scene.run("stats all/mnist --split valid").fails(2, &["only [\"test\"]"]);
}

#[test]
#[ignore = "needs STOKER_TEST_DATA"]
fn real_mnist_has_its_known_figures() {
    let run: Run = Scene::new()
        .command(STOKER)
        .args(["stats", "--json"])
        .arg(real_data("mnist"))
        .output()
        .unwrap()
        .into();
    let stats = run.done().json();
    assert_eq!((&stats["count"], &stats["classes"]["1"]), (&json!(60_000), &json!(6742)));
    assert_close(
        &[numbers(&stats["mean"])[0], numbers(&stats["std"])[0]],
        &[0.130660, 0.308108],
        1e-6,
    );
}
