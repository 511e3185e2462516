//! ImageNet and Tiny ImageNet, on small copies in the published layouts.

use std::path::Path;

use burn_stoker::prelude::*;
use stoker_tests::assert_refused;
use stoker_tests::files::{gzip, image_folder, png, tar, write, zip};

/// It numbers the classes fox 1, dog 2 and tench 3, and has a synset above them.
const META: &[u8] = include_bytes!("../fixtures/meta.mat");
const TENCH: &str = "n01440764";
const DOG: &str = "n02100735";
const FOX: &str = "n02119789";

/// Each sample's name and label.
fn listed(root: &Path, split: &str) -> Vec<(String, usize)> {
    let files = ImageNet::builder(root).split(split).build().unwrap();
    assert_eq!(files.classes(), [TENCH, DOG, FOX]);
    let row = |index| {
        let name = files.path(index).file_stem().unwrap().to_str().unwrap().to_owned();
        (name, files.get(index).unwrap().target)
    };
    (0..files.len()).map(row).collect()
}

fn val(number: usize) -> String {
    format!("ILSVRC2012_val_{number:08}")
}

fn devkit(ground_truth: &str) -> Vec<u8> {
    gzip(&tar(&[
        ("ILSVRC2012_devkit_t12/data/meta.mat", META.into()),
        ("ILSVRC2012_devkit_t12/data/ILSVRC2012_validation_ground_truth.txt", ground_truth.into()),
    ]))
}

#[test]
fn the_archives_open_as_they_are_with_torchvisions_labels() {
    let root = tempfile::tempdir().unwrap();
    let (root, class) = (root.path(), |id| tar(&[(&format!("{id}_1.JPEG"), png(1))]));
    let classes = [FOX, TENCH, DOG].map(|id| (format!("{id}.tar"), class(id)));
    write(
        root.join("ILSVRC2012_img_train.tar"),
        tar(&classes.each_ref().map(|(name, tar)| (name.as_str(), tar.clone()))),
    );
    let names = [2, 1, 3].map(|number| val(number) + ".JPEG");
    write(
        root.join("ILSVRC2012_img_val.tar"),
        tar(&names.each_ref().map(|name| (name.as_str(), png(2)))),
    );
    assert_eq!(
        listed(root, "train"),
        Vec::from_iter([TENCH, DOG, FOX].map(|id| format!("{id}_1")).into_iter().zip(0..))
    );
    assert_refused(ImageNet::builder(root).split("val").build(), &[&val(1), "devkit"]);
    assert_eq!(ImageNet::builder(root).split("val").build_unlabelled().unwrap().len(), 3);

    let archive = write(root.join("ILSVRC2012_devkit_t12.tar.gz"), devkit("1\r\n3\r\n1\r\n"));
    assert_eq!(listed(root, "validation"), [(val(2), 0), (val(1), 2), (val(3), 2)]);
    write(&archive, devkit("1\n4\n2\n\n\n"));
    assert_refused(ImageNet::builder(root).split("val").build(), &["ground_truth.txt", "line 2"]);
    assert_refused(ImageNet::builder(root).split("test").build(), &["no split \"test\""]);
}

#[test]
fn a_half_sorted_validation_folder_loses_nothing_and_a_cut_devkit_is_refused() {
    let root =
        image_folder([&*format!("val/{DOG}/{}.JPEG", val(1)), &format!("val/{}.JPEG", val(2))]);
    let data = root.path().join("ILSVRC2012_devkit_t12/data");
    write(data.join("ILSVRC2012_validation_ground_truth.txt"), "2\n3\n");
    write(data.join("meta.mat"), META);
    assert_eq!(listed(root.path(), "val"), [(val(2), 0), (val(1), 1)]);
    for len in (0..META.len()).step_by(17) {
        write(data.join("meta.mat"), &META[..len]);
        assert_refused(
            ImageNet::builder(root.path()).split("val").build(),
            &["meta.mat", "damaged"],
        );
    }
}

#[test]
fn kaggles_copy_and_a_sorted_one_open() {
    let images = [
        format!("train/{FOX}/a.JPEG"),
        format!("val/{}.JPEG", val(1)),
        format!("val/{}.JPEG", val(2)),
    ];
    let root = image_folder(
        images.map(|name| format!("ILSVRC/Data/CLS-LOC/{name}")).iter().map(String::as_str),
    );
    write(
        root.path().join("LOC_synset_mapping.txt"),
        format!("{TENCH} tench, Tinca tinca\n{DOG} setter\n{FOX} kit fox\n"),
    );
    let solution = format!(
        "ImageId,PredictionString\n{},{DOG} 1 2 3 4 {DOG} 5 6 7 8 \n{},{FOX} 1 2 3 4 \n",
        val(2),
        val(1)
    );
    write(root.path().join("LOC_val_solution.csv"), solution);
    assert_eq!(listed(root.path(), "train"), [("a".into(), 2)]);
    assert_eq!(listed(root.path(), "val"), [(val(2), 1), (val(1), 2)]);

    let names = [("train", TENCH), ("train", DOG), ("train", FOX), ("val", FOX)]
        .map(|(split, id)| format!("{split}/{id}/a.JPEG"));
    let sorted = image_folder(names.iter().map(String::as_str));
    assert_eq!(listed(sorted.path(), "val"), [("a".into(), 2)]);
    write(sorted.path().join("val/n00000001/b.JPEG"), png(1));
    assert_refused(ImageNet::builder(sorted.path()).split("val").build(), &["n00000001"]);
    assert_refused(ImageNet::open(sorted.path().join("val")), &["train and val"]);
}

#[test]
fn tiny_imagenet_opens_in_its_zip_file() {
    let members = [
        ("wnids.txt".to_owned(), format!("{FOX}\n{TENCH}\n{DOG}\n").into()),
        (format!("train/{DOG}/images/{DOG}_0.JPEG"), png(1)),
        (format!("train/{DOG}/{DOG}_boxes.txt"), format!("{DOG}_0.JPEG\t0\t10\t63\t58\n").into()),
        (
            "val/val_annotations.txt".into(),
            format!("val_0.JPEG\t{FOX}\t0\t32\t44\t62\nval_1.JPEG\t{TENCH}\t5\t5\t9\t9\n").into(),
        ),
        ("val/images/val_0.JPEG".into(), png(2)),
        ("val/images/val_1.JPEG".into(), png(3)),
        ("test/images/test_0.JPEG".into(), png(4)),
    ]
    .map(|(name, content)| (format!("tiny-imagenet-200/{name}"), content));
    let folder = tempfile::tempdir().unwrap();
    let archive = zip(&members.each_ref().map(|(name, content)| (name.as_str(), content.clone())));
    let archive = write(folder.path().join("tiny-imagenet-200.zip"), archive);
    assert_eq!(listed(&archive, "train"), [(format!("{DOG}_0"), 1)]);
    assert_eq!(listed(&archive, "val"), [("val_1".into(), 0), ("val_0".into(), 2)]);
    let test = ImageNet::builder(&archive).split("test");
    assert_eq!(test.build_unlabelled().unwrap().len(), 1);
    assert_refused(test.build(), &["test", "no classes", "build_unlabelled"]);
}
