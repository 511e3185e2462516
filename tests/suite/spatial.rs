//! Data sets and batches of masks, boxes and key points.

use burn_stoker::prelude::*;
use ndarray::Array2;
use stoker_tests::files::{IMAGE_KINDS, image_folder, write};
use stoker_tests::*;

const COCO: &str = r#"{
    "images": [
        {"id": 42, "file_name": "sub\\b.png", "height": 12, "width": 12},
        {"id": 7, "file_name": "a.png", "height": 12, "width": 12}
    ],
    "annotations": [
        {"id": 1, "image_id": 42, "category_id": 90, "bbox": [1, 2, 3, 4.5], "iscrowd": 0, "segmentation": [[1, 2]]},
        {"id": 2, "image_id": 42, "category_id": 3, "bbox": [0, 0, 12, 12], "iscrowd": 1},
        {"id": 3, "image_id": 42, "category_id": 3, "bbox": [6, 6, 2, 2]}
    ],
    "categories": [{"id": 90, "name": "toothbrush"}, {"id": 3, "name": "car"}]
}"#;

type Scene = (Mask, Boxes, KeyPoints);

/// Image n is n + 1 rows of 3, with n boxes and n key points.
fn scenes() -> impl Dataset<(Array2<u8>, Scene)> {
    FromFn(3, |n: usize| {
        let size = [n + 1, 3];
        let boxes =
            Boxes::new((0..n).map(|label| ([0.0, 0.0, 1.0, 1.0], label)), BoxFormat::Xyxy, size)
                .unwrap();
        let mask = Mask::new(Array2::from_shape_fn(size, |(_, x)| x as u8)).unwrap().fill(255);
        Ok((
            Array2::from_elem(size, 255),
            (mask, boxes, KeyPoints::new(vec![[0.0, 1.0]; n], size).unwrap()),
        ))
    })
}

#[test]
fn images_and_lists_of_different_sizes_are_padded() {
    let data = scenes()
        .transform(Compose::new().then(RandomHorizontalFlip::new(1.0)).then(ToTensor::new()));
    let loader = on_flex(data)
        .batch_size(3)
        .batcher(ImageBatcher::new().pad_to_multiple(2))
        .build()
        .unwrap();
    let batch = loader.iter().next().unwrap().unwrap();
    let (masks, boxes, points) = batch.targets;
    assert_eq!(
        (batch.images.dims(), masks.dims(), batch.sizes[1]),
        ([3, 1, 4, 4], [3, 4, 4], [2, 3].into())
    );
    assert_eq!(floats(batch.images)[..8], [1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    assert_eq!(floats(masks.float())[..8], [2.0, 1.0, 0.0, 255.0, 255.0, 255.0, 255.0, 255.0]);
    assert_eq!(
        (boxes.counts, floats(boxes.labels.float())),
        (vec![0, 1, 2], vec![-1.0, -1.0, 0.0, -1.0, 0.0, 1.0])
    );
    assert_eq!(floats(boxes.boxes)[8..16], [2.0, 0.0, 3.0, 1.0, 0.0, 0.0, 0.0, 0.0]);
    assert_eq!(floats(points.visible.float()), [0.0, 0.0, 1.0, 0.0, 1.0, 1.0]);
    assert_eq!(floats(points.points)[4..8], [2.0, 1.0, 0.0, 0.0]);
}

#[test]
fn a_target_left_behind_by_transform_first_is_noticed() {
    let data =
        scenes().transform_first(Compose::new().then(Resize::new([8, 8])).then(ToTensor::new()));
    assert_refused(
        on_flex(data).build().unwrap().iter().next().unwrap(),
        &["sample 0", "8x8", "1x3", "`transform`"],
    );
}

#[test]
fn a_cache_shrinks_targets_with_their_images() {
    let Sample { image, target: (mask, boxes, _), .. } =
        scenes().cached(1 << 20).max_side(2).get(2).unwrap();
    assert_eq!((image.size(), mask.image().size()), (2.into(), 2.into()));
    assert_close(&boxes.coordinates()[0], &[0.0, 0.0, 2.0 / 3.0, 2.0 / 3.0], 1e-6);
}

#[test]
fn folders_pair_images_with_the_class_ids_of_palette_masks() {
    let root = tempfile::tempdir().unwrap();
    let copy = |kind: &str, name: &str| {
        write(root.path().join(name), std::fs::read(format!("{IMAGE_KINDS}/{kind}")).unwrap())
    };
    for name in ["b", "sub/a.1"] {
        copy("baseline.jpg", &format!("{name}.jpg"));
        copy("palette.png", &format!("{name}_mask.png"));
    }
    let builder =
        SegmentationFolder::builder(root.path(), root.path()).suffixes("", "_mask").fill(255);
    let folder = builder.build().unwrap();
    assert_eq!(
        (folder.len(), folder.paths(1)),
        (2, (root.path().join("sub/a.1.jpg"), root.path().join("sub/a.1_mask.png")))
    );
    let padded = folder
        .clone()
        .transform(Pad::new(1))
        .get(0)
        .unwrap()
        .target
        .image()
        .to_vec::<u8>()
        .unwrap();
    assert_eq!(Vec::from_iter(std::collections::BTreeSet::from_iter(padded)), [0, 1, 2, 3, 4, 255]);

    copy("interlaced.png", "b_mask.png");
    let folder = || builder.build().unwrap();
    assert_refused(folder().get(0), &["sample 0", "b_mask.png", "colours"]);
    copy("palette.png", "b_mask.png");
    write(root.path().join("b.jpg"), files::png(0));
    assert_refused(folder().get(0), &["b_mask.png", "37x53", "12x12"]);
    copy("palette.png", "d_mask.png");
    assert_refused(builder.build(), &["d_mask.png", "no image"]);
    copy("baseline.jpg", "c.jpg");
    assert_refused(builder.build(), &["c.jpg", "no mask"]);
    assert_eq!(builder.allow_unpaired(true).build().unwrap().len(), 2);
}

#[test]
fn coco_annotations_become_boxes() {
    let root = image_folder(["a.png", "sub/b.png"]);
    let open = |json: &str| {
        CocoDetection::open(root.path(), write(root.path().join("instances.json"), json))
    };
    let coco = open(&format!("\u{feff}{}", COCO.replace('\n', "\r\n"))).unwrap();
    assert_eq!(
        (coco.classes(), coco.category_ids(), coco.crowds()),
        (&["car".to_owned(), "toothbrush".to_owned()][..], &[3, 90][..], 1)
    );
    assert_eq!((coco.image_id(0), coco.get(0).unwrap().target.len()), (Some(7), 0));
    let boxes = coco.get(1).unwrap().target;
    assert_eq!(
        (boxes.coordinates(), boxes.labels()),
        (vec![[1.0, 2.0, 4.0, 6.5], [6.0, 6.0, 8.0, 8.0]], &[1, 0][..])
    );

    let cases = [
        ("\"category_id\": 90", "\"category_id\": 91", "the category 91"),
        ("\"id\": 42", "\"id\": 43", "the image 42"),
        ("\"id\": 7,", "\"id\": 42,", "two images"),
        ("3, 4.5]", "-3, 4.5]", "image 42: the box"),
        ("3, 4.5]", "3]", "line 7"),
    ];
    for (right, wrong, phrase) in cases {
        assert_refused(open(&COCO.replace(right, wrong)), &["instances.json", phrase]);
    }
    assert_refused(
        open(&COCO.replace("\"height\": 12", "\"height\": 13")).unwrap().get(0),
        &["a.png", "12x12", "13x12"],
    );
}

#[test]
fn a_target_that_transform_first_leaves_behind_is_refused_even_at_the_same_size() {
    let mask = Mask::new(ndarray::Array2::<u8>::zeros((8, 8))).unwrap();
    let data =
        ArrayDataset::new(ndarray::Array3::<f32>::zeros((1, 8, 8)), [(mask, 1.0f32)]).unwrap();
    let first_batch = |step: Box<dyn Transform>| {
        let moved = data.clone().transform_first(step).transform_first(GaussianBlur::new(3));
        on_flex(moved).build().unwrap().iter().next().unwrap()
    };
    assert_refused(
        first_batch(Box::new(RandomHorizontalFlip::new(1.0))),
        &["without its target", "`transform`"],
    );
    assert_refused(first_batch(Box::new(Rotate::new(30))), &["without its target"]);
    let renewed =
        Lambda::new(|image: Image| Image::from_array(image.to_array::<f32>()?, image.layout()));
    let both = Compose::new().then(RandomVerticalFlip::new(1.0)).then(renewed);
    assert_refused(first_batch(Box::new(both)), &["without its target"]);
    first_batch(Box::new(CenterCrop::new(8))).unwrap();
    first_batch(Box::new(RandomErasing::new(1.0))).unwrap();
}
