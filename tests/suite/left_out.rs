//! What a reader leaves out, or cannot trust, is counted aloud.

use burn_stoker::prelude::*;
use serde_json::json;
use stoker_tests::files::{image_folder, write};
use stoker_tests::process::alone;

#[track_caller]
fn assert_warned(open: impl FnOnce(), phrases: &[&str]) {
    let Some(warnings) = alone(open) else { return };
    for phrase in phrases {
        assert!(warnings.contains(phrase), "{phrase:?} is not in {warnings:?}");
    }
}

#[test]
fn crowd_regions_among_other_objects_are_counted() {
    let open = || {
        let object = |crowd| json!({"image_id": 1, "category_id": 1, "bbox": [6, 6, 2, 2], "iscrowd": crowd});
        let file = json!({
            "images": [{"id": 1, "file_name": "a.png"}],
            "annotations": ([0, 1, 1].map(object)),
            "categories": [{"id": 1, "name": "cat"}],
        });
        let root = image_folder(["a.png"]);
        CocoDetection::open(root.path(), write(root.path().join("a.json"), file.to_string()))
            .unwrap();
    };
    assert_warned(open, &["a.json", "2 crowd region(s)", "keep_crowds"]);
}

#[test]
fn label_files_with_no_image_are_counted() {
    let open = || {
        let root = image_folder(["images/a.png"]);
        for name in ["a", "b", "c"] {
            write(root.path().join(format!("labels/{name}.txt")), "0 .5 .5 1 1");
        }
        Yolo::open(root.path()).unwrap();
    };
    assert_warned(open, &["b.txt", "2 label file(s) with no image"]);
}

#[test]
fn images_outside_every_class_are_counted() {
    let open = || {
        let root = image_folder(["cat/1.png", "dog/2.png", "3.png", "4.png"]);
        ImageFolder::open(root.path()).unwrap();
    };
    assert_warned(open, &["3.png", "2 image(s) in no class"]);
}

#[test]
fn masks_whose_compression_changes_their_ids_are_counted() {
    let open = || {
        let root = image_folder(["images/a.png", "images/b.png", "masks/a.png", "masks/b.JPG"]);
        SegmentationFolder::builder(root.path().join("images"), root.path().join("masks"))
            .build()
            .unwrap();
    };
    assert_warned(open, &["b.JPG", "1 mask(s) saved as JPEG"]);
}
