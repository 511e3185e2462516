use serde_json::json;
use stoker_tests::files::{IMAGE_KINDS, png};

use crate::support::*;

#[test]
fn every_bad_file_of_every_split_is_listed_with_its_cause() {
    let (scene, jpeg) =
        (Scene::new(), std::fs::read(format!("{IMAGE_KINDS}/baseline.jpg")).unwrap());
    scene.file("d/train/a/good.jpg", &jpeg).file("d/train/a/cut.jpg", &jpeg[..jpeg.len() - 200]);
    scene.file("d/train/a/page.png", "<html>").file("d/test/a/void.png", []);
    let run = scene.run("check d").prints(&[
        "cut.jpg: this JPEG file is damaged",
        "page.png: it holds HTML",
        "void.png: it is empty",
        "4 samples checked, 3 bad",
    ]);
    assert_eq!((run.status, run.err.as_str()), (Some(1), ""));
    let run = scene.run("check d --split test --json");
    assert_eq!((run.status, &run.json()["count"]), (Some(1), &json!(1)));
    assert_eq!(run.json()["bad_samples"][0]["path"], "d/test/a/void.png");
}

#[test]
fn missing_files_and_values_that_are_not_numbers_are_bad() {
    let scene = Scene::new();
    scene.file("1.png", png(1)).file("list.csv", "path,label\n1.png,a\n2.png,a\n3.png,b\n");
    assert_eq!(scene.run("check list.csv").prints(&["2.png", "3.png", "2 bad"]).status, Some(1));
    scene.array("x.npy", &[2, 1, 5], (0..10).map(|at| if at == 7 { f32::NAN } else { 0.0 }));
    assert_eq!(
        scene.run("check x.npy").prints(&["sample 1: x.npy", "NaN", "1 bad"]).status,
        Some(1)
    );
}

#[test]
fn duplicates_odd_images_and_empty_classes_are_warnings() {
    let scene = Scene::new();
    // The same pixels in another format are a duplicate, and in another shape they are not.
    scene
        .plain("d/train/a/1.png", [2, 3], [1, 2, 3])
        .plain("d/train/a/2.bmp", [2, 3], [1, 2, 3])
        .plain("d/train/a/3.png", [3, 2], [1, 2, 3]);
    scene
        .file("d/train/b/4.png", png(4))
        .file("d/val/a/5.png", png(4))
        .file("d/val/a/notes.txt", "");
    scene
        .image("d/val/a/6.png", image::ImageBuffer::<image::Luma<u16>, _>::new(2, 2))
        .image("d/val/a/7.png", image::RgbaImage::new(2, 2));
    scene.run("check d").done().prints(&[
        "between splits (1):\n  d/train/b/4.png = d/val/a/5.png\n",
        "within a split (1):\n  d/train/a/1.png = d/train/a/2.bmp\n",
        "empty classes (1):\n  b in val\n",
        "5 images with 3 channels of u8",
        "1 image with 1 channel of u16, such as d/val/a/6.png",
        "1 image with 4 channels of u8",
        "notes.txt",
    ]);
    let found = scene.run("check d --json").done().json();
    assert_eq!(
        found["duplicates"][1][1],
        json!({"split": "val", "index": 0, "path": "d/val/a/5.png"})
    );
    assert_eq!(found["empty_classes"], json!([{"split": "val", "class": "b"}]));
    assert_eq!(scene.run("check d/train/b").done().out, "1 sample checked, 0 bad\n");
}
