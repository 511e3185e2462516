//! Folders that hold something else than classes.

use burn_stoker::prelude::*;
use stoker_tests::assert_refused;
use stoker_tests::files::{image_folder, write};

fn open(images: &[&str], others: &[(&str, &str)]) -> burn_stoker::Result<ImageFiles> {
    let root = image_folder(images.iter().copied());
    others.iter().for_each(|(name, content)| drop(write(root.path().join(name), content)));
    ImageFolder::open(root.path())
}

#[test]
fn no_layout_is_read_as_invented_classes() {
    assert_refused(open(&["JPEGImages/a.jpg"], &[("Annotations/a.xml", "")]), &["VOC"]);
    assert_refused(open(&["JPEGImages/a.jpg", "SegmentationClass/a.png"], &[]), &["VOC"]);
    assert_refused(open(&["VOCdevkit/VOC2012/JPEGImages/a.jpg"], &[]), &["VOC"]);
    assert_refused(open(&["images/train/a.jpg"], &[("labels/train/a.txt", "")]), &["YOLO"]);
    assert_refused(open(&["coco8/images/a.jpg"], &[("coco8/labels/a.txt", "")]), &["YOLO"]);
    assert_refused(open(&["images/a.jpg", "masks/a.png"], &[]), &["SegmentationFolder"]);
    assert_refused(open(&["val2017/a.jpg"], &[("annotations/val.json", "")]), &["val.json"]);
    assert_refused(open(&["x/pets/cat/a.png", "x/pets/dog/a.png"], &[]), &["wrapper", "x/pets"]);
    for list in ["a.png\tn01\t0\t9", "id,label\na,cat"] {
        assert_refused(
            open(&["images/a.png"], &[("val.txt", list)]),
            &["val.txt", "open that file"],
        );
    }
}

#[test]
fn one_real_class_is_read() {
    let readme = [("README.txt", "These are cats.")];
    for images in
        [&["cat/a.png"][..], &["cat/images/a.png"], &["cat/a.png", "cat/x/a.png", "cat/y/a.png"]]
    {
        assert_eq!(open(images, &readme).unwrap().classes(), ["cat"]);
    }
    let root = image_folder(["cat/x/a.png", "cat/y/a.png"]);
    assert_eq!(
        ImageFolder::builder(root.path()).classes(["cat"]).build().unwrap().labels(),
        [0, 0]
    );
}
