//! Datasets and batches of masks, boxes and key points.

use burn_stoker::prelude::*;
use ndarray::Array2;
use stoker_tests::files::{IMAGE_KINDS, write};
use stoker_tests::*;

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
            (
                mask,
                boxes,
                KeyPoints::new(vec![[0.0, 1.0]; n], size)
                    .unwrap()
                    .continuous(false)
                    .flip_order([])
                    .unwrap(),
            ),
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
        SegmentationFolder::builder(root.path(), root.path()).mask_suffix("_mask").fill(255);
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
fn a_table_gives_the_classes_of_colours() {
    let root = files::image_folder(["images/a.png"]);
    let path = write(root.path().join("masks/a.png"), []);
    let color = |_, y| [[0, 0, 0], [128, 64, 0], [9, 9, 9]][y as usize / 4].into();
    image::RgbImage::from_fn(12, 12, color).save(path).unwrap();
    let builder =
        SegmentationFolder::builder(root.path().join("images"), root.path().join("masks"));
    let ids = |colors: &[([u8; 3], u16)]| {
        let mask = builder.clone().colors(colors.to_vec()).build()?.get(0)?.target;
        Ok::<_, burn_stoker::Error>(Vec::from_iter(
            mask.image().to_vec::<u16>()?.into_iter().step_by(48),
        ))
    };
    let table = [([0; 3], 0), ([128, 64, 0], 300), ([9; 3], 0)];
    assert_eq!(ids(&table).unwrap(), [0, 300, 0]);
    assert_refused(ids(&table[..2]), &["masks/a.png", "#090909 at row 8, column 0", "colors"]);
    assert_refused(ids(&[([0; 3], 0), ([0; 3], 1)]), &["two classes"]);
}

#[test]
fn the_caches_budget_counts_masks_wherever_they_are() {
    let side = 100;
    let masks = FromFn(10, move |_| {
        let mask = Mask::new(Array2::<u16>::zeros((side, side))).unwrap();
        Ok((Array2::<u8>::zeros((side, side)), (7usize, vec![mask.clone(), mask])))
    });
    let cached = masks.cached(3 * 5 * side * side);
    (0..10).for_each(|index| drop(cached.get(index).unwrap()));
    assert_eq!(cached.bytes_used() / (5 * side * side), 2);
}

#[test]
fn coordinates_and_measurements_stay_exact_on_a_device_of_a_short_type() {
    use burn::tensor::{DType, Device, FloatDType};
    // A device takes its types once in a process.
    process::alone(|| {
        let mut device = Device::flex();
        device.configure(FloatDType::BF16).unwrap();
        let corners @ [x, y, ..] = [513.0, 601.5, 1001.25, 1023.0];
        let boxes = Boxes::new([(corners, 0)], BoxFormat::Xyxy, 1024).unwrap();
        assert_eq!(floats(Boxes::collate(vec![boxes], &device).unwrap().boxes), corners);
        let points = KeyPoints::new([[x, y]], 1024).unwrap();
        assert_eq!(floats(KeyPoints::collate(vec![points], &device).unwrap().points), [x, y]);
        let object = Instance::new(corners, BoxFormat::Xyxy, 0).unwrap();
        let object = object.with_key_points([[x, y, 2.0]], None).unwrap();
        let batch =
            Instances::collate(vec![Instances::new([object], 1024).unwrap()], &device).unwrap();
        assert_eq!(floats(batch.boxes), corners);
        assert_eq!(floats(batch.key_points.unwrap()), [x, y, 2.0]);

        let depths = Dense::values(ndarray::array![[x, y]]).unwrap();
        assert_eq!(floats(Dense::collate(vec![depths], &device).unwrap()), [x, y]);
        assert_eq!(floats(f32::collate(vec![x], &device).unwrap()), [x]);
        assert_eq!(floats(f64::collate(vec![601.5], &device).unwrap()), [y]);
        assert_eq!(floats(Collate::collate(vec![corners], &device).unwrap()), corners);
        assert_eq!(floats(Collate::collate(vec![corners.to_vec()], &device).unwrap()), corners);
        // A second image is compared with a model's output, as the first is its input.
        let picture = Dense::picture(ndarray::array![[0u8, 255]]).unwrap();
        assert_eq!(Dense::collate(vec![picture], &device).unwrap().dtype(), DType::BF16);
    });
}

#[test]
fn flow_and_rotated_boxes_are_padded_in_a_batch() {
    let samples = FromFn(2, |n: usize| {
        let size = [1, n + 1];
        let flow = Image::from_vec([3.0f32, 1.0].repeat(n + 1), [1, n + 1, 2], Layout::Hwc)?;
        let boxes = RotatedBoxes::new(vec![([0.5, 0.5, 1.0, 0.5, 30.0], 7); n], size)?;
        Ok((Array2::<u8>::zeros(size), (Flow::new(flow)?, boxes)))
    });
    let flipped = samples
        .transform(Compose::new().then(RandomHorizontalFlip::new(1.0)).then(ToTensor::new()));
    let loader = on_flex(flipped).batch_size(2).batcher(ImageBatcher::new().pad_to_multiple(1));
    let (flow, boxes) = loader.build().unwrap().iter().next().unwrap().unwrap().targets;
    assert_eq!((flow.vectors.dims(), flow.valid.dims()), ([2, 2, 1, 2], [2, 1, 2]));
    assert_eq!(floats(flow.vectors), [-3.0, 0.0, 1.0, 0.0, -3.0, -3.0, 1.0, 1.0]);
    assert_eq!(floats(flow.valid.float()), [1.0, 0.0, 1.0, 1.0]);
    assert_eq!((boxes.counts, floats(boxes.labels.float())), (vec![0, 1], vec![-1.0, 7.0]));
    assert_close(
        &floats(boxes.boxes),
        [[0.0; 5], [1.5, 0.5, 1.0, 0.5, -30.0]].as_flattened(),
        1e-4,
    );
}
