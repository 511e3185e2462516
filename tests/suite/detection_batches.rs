//! Batches of objects, steps over several samples, and the way to a results file.

use burn::data::dataset::InMemDataset;
use burn::tensor::{Bool, Tensor};
use burn_stoker::batch::InstancesBatch;
use burn_stoker::loader::LoaderBuilder;
use burn_stoker::prelude::*;
use burn_stoker::random::with_seed;
use ndarray::Array3;
use serde_json::{Value, json};
use stoker_tests::files::{image_folder, write};
use stoker_tests::{assert_close, assert_refused, floats, on_flex, sorted};

/// A square of the shade `10 * id` on black, with its mask.
fn square(id: usize, [height, width]: [usize; 2], [top, left]: [usize; 2]) -> Sample<Instances> {
    let is_inside =
        |y: usize, x: usize| (top..top + 8).contains(&y) && (left..left + 8).contains(&x);
    let image = Array3::from_shape_fn((height, width, 1), |(y, x, _)| {
        u8::from(is_inside(y, x)) * 10 * id as u8
    });
    let [x, y] = [left as f32, top as f32];
    let mask = InstanceMask::from_polygons(
        &[[x, y, x + 8.0, y, x + 8.0, y + 8.0, x, y + 8.0]],
        [height, width],
    )
    .unwrap();
    let object = Instance::new([x, y, 8.0, 8.0], BoxFormat::Xywh, id).unwrap().with_mask(mask);
    let object = object.with_key_points([[x + 4.0, y + 2.0, 2.0]], None).unwrap();
    Sample::new(image.into_image().unwrap(), Instances::new([object], [height, width]).unwrap())
}

fn squares() -> InMemDataset<Sample<Instances>> {
    InMemDataset::new((1..=12).map(|id| square(id, [20, 24], [id, 14 - id])).collect())
}

fn flags<const D: usize>(tensor: Tensor<D, Bool>) -> Vec<f32> {
    floats(tensor.float())
}

#[test]
fn a_batch_is_padded_and_formatted_as_a_model_takes_it() {
    let mut empty = square(2, [16, 8], [0, 0]);
    empty.target.retain(|_| false);
    let format = FormatInstances::new().format(BoxFormat::Cxcywh).normalize(true).mask_stride(4);
    let samples = InMemDataset::new(vec![square(1, [8, 16], [0, 4]), empty])
        .transform(format)
        .transform(ToTensor::new());
    let loader = on_flex(samples)
        .batch_size(2)
        .batcher(ImageBatcher::new().pad_to_multiple(4))
        .build()
        .unwrap();
    let batch = loader.iter().next().unwrap().unwrap();
    let padded = flags(batch.padding_mask());
    let is_padding = |at: usize| if at < 256 { at / 16 >= 8 } else { at % 16 >= 8 };
    assert_eq!(padded, Vec::from_iter((0..512).map(|at| f32::from(is_padding(at)))));
    assert_eq!(
        Vec::from_iter(batch.origins.iter().map(|origin| origin.size())),
        [[8, 16], [16, 8]].map(Size::from)
    );

    let InstancesBatch { boxes, labels, valid, masks, key_points, counts, .. } = batch.targets;
    assert_eq!(floats(boxes), [0.5, 0.5, 0.5, 1.0, 0.0, 0.0, 0.0, 0.0]);
    assert_eq!(
        (floats(labels.float()), flags(valid), counts),
        (vec![1.0, -1.0], vec![1.0, 0.0], vec![1, 0])
    );
    assert_eq!(floats(key_points.unwrap()), [0.5, 0.25, 2.0, 0.0, 0.0, 0.0]);
    assert_eq!(
        flags(masks.unwrap()),
        Vec::from_iter((0..32).map(|at| f32::from([1, 2, 5, 6].contains(&at))))
    );
}

#[test]
fn objects_that_were_left_behind_are_refused_and_no_objects_are_a_batch() {
    let loader = on_flex(
        squares().transform_first(RandomHorizontalFlip::new(1.0)).transform(ToTensor::new()),
    )
    .build()
    .unwrap();
    assert_refused(loader.iter().next().unwrap(), &["transform_first"]);
    let steps = Compose::new()
        .then(SanitizeBoundingBoxes::new().min_size(9.0))
        .then(FormatInstances::new().mask_stride(1))
        .then(ToTensor::new());
    let batch = on_flex(squares().transform(steps))
        .batch_size(3)
        .build()
        .unwrap()
        .iter()
        .next()
        .unwrap()
        .unwrap();
    assert_eq!((batch.targets.boxes.dims(), batch.targets.counts), ([3, 1, 4], vec![0; 3]));
    assert_eq!(Vec::from_iter(batch.targets.valid.into_data().iter::<bool>()), [false; 3]);
}

/// The pixels of each shade are those of the masks of its label, and each box is tight round its mask.
#[track_caller]
fn assert_painted_alike(Sample { image, target, .. }: &Sample<Instances>) {
    let mut painted = vec![0; image.height() * image.width()];
    for object in target.objects() {
        let mask = object.mask().unwrap().to_image().unwrap().to_array::<u8>().unwrap();
        let inside = Vec::from_iter(
            mask.indexed_iter().filter(|(_, value)| **value > 0).map(|((y, x, _), _)| [x, y]),
        );
        inside
            .iter()
            .for_each(|[x, y]| painted[y * image.width() + x] += 10 * object.label() as u8);
        let along = |axis: usize| inside.iter().map(move |place| place[axis]);
        let tight = [
            along(0).min(),
            along(1).min(),
            along(0).max().map(|x| x + 1),
            along(1).max().map(|y| y + 1),
        ];
        assert_eq!(object.coordinates(BoxFormat::Xyxy), tight.map(|edge| edge.unwrap() as f32));
    }
    assert_eq!(painted, image.to_vec::<u8>().unwrap());
}

#[test]
fn mosaics_and_pasted_objects_stay_with_their_pixels() {
    let (mosaics, pasted) = (
        squares().combined(Mosaic::new([40, 48])),
        squares().combined(CopyPaste::new().share(1.0)),
    );
    let mut counts = [0; 2];
    for index in (0..120).map(|turn| turn % 12) {
        for (count, sample) in
            counts.iter_mut().zip([mosaics.get(index).unwrap(), pasted.get(index).unwrap()])
        {
            assert_painted_alike(&sample);
            *count += sample.target.len();
        }
    }
    assert!(counts[0] > 400 && (215..240).contains(&counts[1]), "{counts:?}");
}

#[test]
fn a_blend_has_the_objects_of_both() {
    let [one, other] = [square(10, [8, 16], [0, 0]), square(20, [16, 16], [8, 8])]
        .map(|sample| (sample.image, sample.target));
    let (image, objects) = with_seed(0, || Blend::new().combine(one, vec![other])).unwrap();
    let pixels = image.to_array::<u8>().unwrap();
    let shares = [f32::from(pixels[[0, 0, 0]]) / 100.0, f32::from(pixels[[15, 15, 0]]) / 200.0];
    assert!(
        (shares[0] + shares[1] - 1.0).abs() < 0.01 && (0.3..0.7).contains(&shares[0]),
        "{shares:?}"
    );
    assert_eq!(objects.boxes().coordinates(), [[0.0, 0.0, 8.0, 8.0], [8.0, 8.0, 16.0, 16.0]]);
    assert_refused(stoker_tests::numbered(4).combined(Blend::new()).get(0), &["Blend", "MixUp"]);
}

fn combining() -> LoaderBuilder<Sample<Instances>> {
    let mosaics = squares()
        .transform(RandomHorizontalFlip::default())
        .combined(Mosaic::new([20, 24]))
        .until_epoch(2);
    on_flex(mosaics.combined(Blend::new()).p(0.5).until_epoch(2).transform(ToTensor::new()))
        .shuffle(true)
        .seed(3)
}

/// Each sample's index, pixels and number of objects.
fn seen(
    batches: impl Iterator<Item = Result<ImageBatch<InstancesBatch>, DatasetError>>,
) -> Vec<(usize, Vec<f32>, usize)> {
    batches
        .map(Result::unwrap)
        .map(|batch| (batch.indices[0], floats(batch.images), batch.targets.counts[0]))
        .collect()
}

#[test]
fn partners_follow_the_seed_whatever_the_workers_ranks_or_resumes() {
    let serial = combining().batch_size(1).num_workers(0).build().unwrap();
    let epochs = [(); 3].map(|()| seen(serial.iter()));
    assert!(epochs[0] != epochs[1] && epochs[1].iter().any(|sample| sample.2 > 1));
    assert!(epochs[2].iter().all(|sample| sample.2 == 1), "combining has not ended");

    let parallel = combining().batch_size(1).num_workers(3).build().unwrap();
    let mut batches = parallel.iter();
    let mut resumed = seen(batches.by_ref().take(5));
    let again = combining().batch_size(1).build().unwrap();
    again.restore(&parallel.state().unwrap()).unwrap();
    resumed.extend(seen(again.iter()));
    assert!(resumed == epochs[0] && seen(again.iter()) == epochs[1]);

    for rank in 0..2 {
        let sampler = DistributedSampler::new(RandomSampler::new(), Rank::new(rank, 2).unwrap());
        let share =
            seen(combining().shuffle(false).batch_size(1).sampler(sampler).build().unwrap().iter());
        assert!(share.iter().eq(epochs[0].iter().skip(rank).step_by(2)));
    }
}

#[test]
fn batches_are_grouped_by_their_proportions() {
    let sizes =
        Vec::from_iter((0..50).map(|index| Size::from([[30, 40], [40, 30], [20, 60]][index % 3])));
    let loader = stoker_tests::augmented(50)
        .batch_size(4)
        .sampler(AspectRatioSampler::new(sizes, 4))
        .build()
        .unwrap();
    let [first, second] = [(); 2].map(|()| stoker_tests::epoch(&loader));
    assert_eq!(sorted(stoker_tests::indices(&first)), Vec::from_iter(0..50));
    assert!(
        first != second
            && first[..12]
                .iter()
                .all(|batch| batch.indices.iter().all(|index| index % 3 == batch.indices[0] % 3))
    );
}

#[test]
fn predictions_are_written_in_the_originals_terms() {
    let root = image_folder(["a.png"]);
    let annotations = json!({
        "images": [{"id": 9, "file_name": "a.png", "height": 12, "width": 12}],
        "categories": [{"id": 90, "name": "kite"}],
        "annotations": [],
    });
    let files = CocoDetection::builder(
        root.path(),
        write(root.path().join("a.json"), annotations.to_string()),
    )
    .build_instances()
    .unwrap();
    let steps = Compose::new()
        .then(Letterbox::new([24, 48]))
        .then(RandomHorizontalFlip::new(1.0))
        .then(ToTensor::new());
    let batch =
        on_flex(files.clone().transform(steps)).build().unwrap().iter().next().unwrap().unwrap();

    // The image lies in columns 12 to 36, mirrored, and the model's mask is at a stride of 2.
    let mask =
        InstanceMask::from_polygons(&[[17.0, 0.0, 18.0, 0.0, 18.0, 5.0, 17.0, 5.0]], [12, 24])
            .unwrap();
    let kite = Instance::new([17.0, 0.0, 18.0, 5.0], BoxFormat::Xyxy, 0)
        .unwrap()
        .with_mask(mask)
        .with_score(0.5);
    let predicted = Instances::new([kite], [12, 24]).unwrap();
    let (mut results, id) = (CocoResults::new(&files), &batch.targets.ids[0]);
    assert_refused(results.add(id, &predicted), &["12x24", "restore"]);
    results.add(id, &batch.origins[0].restore(predicted).unwrap()).unwrap();
    results.save(root.path().join("results.json")).unwrap();

    let rows: Value =
        serde_json::from_slice(&std::fs::read(root.path().join("results.json")).unwrap()).unwrap();
    assert_close(
        &serde_json::from_value::<Vec<f64>>(rows[0]["bbox"].clone()).unwrap(),
        &[0, 0, 1, 5],
        1e-5,
    );
    assert_eq!(rows[0]["segmentation"], json!({"size": [12, 12], "counts": "05[4"}));
    assert_eq!(
        [&rows[0]["image_id"], &rows[0]["category_id"], &rows[0]["score"]],
        [&json!(9), &json!(90), &json!(0.5)]
    );
}
