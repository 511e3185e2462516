//! Every kind of batch holds what it holds on burn.

use burn_stoker::inspect::AnyTarget;
use burn_stoker::tch::prelude::*;
use ndarray::{Array2, Array3, ArrayD};
use stoker_tests::{assert_refused, augmentation, labelled, numbered};
use tch::Kind;

use crate::{Read, Values, noise, on_tch};

/// Compares these tensors, and these other values, of each batch in two shuffled epochs.
macro_rules! assert_same {
    ($builder:expr, |$batch:ident| [$($tensor:expr),*] $(, $other:expr)*) => {{
        macro_rules! batches {
            ($library:ident) => {{
                use crate::$library::*;
                let loader = $builder.batch_size(4).shuffle(true).seed(3).build().unwrap();
                Vec::from_iter(loader.iter().chain(&loader).map(|batch| {
                    let $batch = batch.unwrap();
                    ([$($tensor.read()),*], ($($other.clone(),)*))
                }))
            }};
        }
        let (found, expected) = (batches!(on_tch), batches!(on_burn));
        assert!(found.len() >= 4);
        assert_eq!(found, expected);
    }};
}

const SIZE: [usize; 2] = [12, 16];

fn each<I: Clone + Send + Sync + 'static>(item: impl Fn(usize) -> I) -> InMemory<I> {
    InMemory::new((0..7).map(item))
}

fn steps() -> Compose {
    let moves = Compose::new().then(RandomCrop::new(10)).then(RandomHorizontalFlip::default());
    moves.then(ToTensor::new())
}

fn with_targets<T: Target + Clone + Send + Sync + 'static>(
    target: impl Fn(usize) -> T,
) -> impl Dataset<Sample<T>> + 'static {
    each(|number| Sample::new(noise(number, SIZE), target(number))).transform(steps())
}

fn mask(number: usize) -> Mask {
    Mask::new(Array2::from_shape_fn(SIZE, |(y, x)| (300 * number + 16 * y + x) as u16)).unwrap()
}

fn planes(number: usize, channels: usize) -> Array3<f32> {
    Array3::from_shape_fn((SIZE[0], SIZE[1], channels), |(y, x, channel)| {
        (number * 1000 + y * 40 + x * 2 + channel) as f32 / 8.0
    })
}

#[test]
fn a_batch_has_the_values_and_kinds_that_pytorch_would_give() {
    let rows = InMemory::new([(vec![5u32, 6], Some(0.5f64), 7u8), (vec![8], None, 9)]);
    let loader = Loader::builder(rows).batch_size(2).build().unwrap();
    let (tokens, ages, classes) = loader.iter().next().unwrap().unwrap().values;
    let of = |kind, shape: &[i64], values: &[f64]| Values {
        kind,
        shape: shape.into(),
        values: values.into(),
    };
    assert_eq!(tokens.values.read(), of(Kind::Int64, &[2, 2], &[5.0, 6.0, 8.0, 0.0]));
    assert_eq!(tokens.padding_mask.read(), of(Kind::Bool, &[2, 2], &[0.0, 0.0, 0.0, 1.0]));
    assert_eq!(ages.values.read(), of(Kind::Float, &[2], &[0.5, 0.0]));
    assert_eq!(ages.present.read(), of(Kind::Bool, &[2], &[1.0, 0.0]));
    assert_eq!(classes.read(), of(Kind::Int64, &[2], &[7.0, 9.0]));
}

#[test]
fn images_small_and_large_in_either_layout() {
    for (side, layout) in [(12, Layout::Chw), (12, Layout::Hwc), (80, Layout::Chw)] {
        let steps = Compose::new()
            .then(RandomResizedCrop::new(side))
            .then(ToTensor::new().layout(layout))
            .then(Normalize::cifar10());
        let data = || numbered(7).transform_first(steps.clone());
        assert_same!(load(data()), |batch| [batch.images, batch.targets], batch.keys());
        assert_same!(
            load(data()).batcher(ImageBatcher::new().upload(Upload::Bytes)).always_use_uploaders(),
            |batch| [batch.images]
        );
    }
}

#[test]
fn padded_images() {
    let data = || each(|number| Sample::new(noise(number, [5 + number, 12 - number]), number));
    assert_same!(
        load(data().transform(ToTensor::new())).batcher(ImageBatcher::new().pad_to_multiple(4)),
        |batch| [batch.images, batch.padding_mask()],
        batch.sizes
    );
}

#[test]
fn views_clips_and_pairs() {
    let views = || Views::new([8, 4].map(RandomResizedCrop::new)).then(ToTensor::new());
    assert_same!(load(numbered(7).transform_views(views())), |batch| [
        batch.views[0],
        batch.views[1],
        batch.targets
    ]);
    let clip =
        |number| (Frames::new((0..3).map(|at| noise(3 * number + at, SIZE))).unwrap(), number);
    assert_same!(load(each(clip).transform(steps())), |batch| [batch.values.0, batch.values.1]);
    let side = || numbered(7).transform_first(augmentation());
    assert_same!(load(Zipped::new(side(), side()).unwrap()), |batch| [
        batch.0.images,
        batch.1.images
    ]);
}

#[test]
fn masks_dense_values_and_flow() {
    assert_same!(load(with_targets(mask)), |batch| [batch.images, batch.targets]);
    let dense = |number| Dense::values(planes(number, 1)).unwrap();
    assert_same!(load(with_targets(dense)), |batch| [batch.targets]);
    let flow = |number| Flow::new(planes(number, 2)).unwrap();
    assert_same!(load(with_targets(flow)), |batch| [batch.targets.vectors, batch.targets.valid]);
}

#[test]
fn boxes_rotated_boxes_and_key_points() {
    let boxes = |number| {
        let boxes = (0..number % 3).map(|at| ([3.0, 2.0 + at as f32, 9.0, 8.0], number + at));
        Boxes::new(boxes, BoxFormat::Xyxy, SIZE).unwrap()
    };
    assert_same!(
        load(with_targets(boxes)),
        |batch| [batch.targets.boxes, batch.targets.labels],
        batch.targets.counts
    );
    let rotated = |number| {
        let boxes = (0..number % 3).map(|at| ([8.0, 6.0, 4.0, 2.0, 0.25 * at as f32], number));
        RotatedBoxes::new(boxes, SIZE).unwrap()
    };
    assert_same!(load(with_targets(rotated)), |batch| [batch.targets.boxes, batch.targets.labels]);
    let points =
        |number| KeyPoints::new((0..number % 2).map(|_| [number as f32, 6.0]), SIZE).unwrap();
    assert_same!(load(with_targets(points)), |batch| [batch.targets.points, batch.targets.visible]);
}

#[test]
fn instances() {
    let objects = |number: usize| {
        let object = |at: usize| {
            let x = (3 + at) as f32;
            let outline =
                InstanceMask::from_polygons(&[[x, 2.0, 11.0, 2.0, x, 9.0]], SIZE).unwrap();
            let object = Instance::new([x, 2.0, 11.0, 9.0], BoxFormat::Xyxy, number).unwrap();
            let object = object.with_mask(outline).with_crowd(at == 1).with_difficult(number == 2);
            object.with_key_points([[x + 3.0, 4.0, 2.0]], None).unwrap()
        };
        Instances::new((0..=number % 3).map(object), SIZE).unwrap()
    };
    assert_same!(
        load(with_targets(objects).transform(FormatInstances::new().mask_stride(2))),
        |batch| [
            batch.targets.boxes,
            batch.targets.labels,
            batch.targets.valid,
            batch.targets.crowd,
            batch.targets.difficult,
            batch.targets.masks.as_ref().unwrap(),
            batch.targets.key_points.as_ref().unwrap()
        ],
        batch.targets.counts
    );
}

#[test]
fn numbers_arrays_and_sequences() {
    let numbers =
        |at: usize| (at > 2, -(at as i16), at as f64 / 3.0, [at as f32; 2], [[at as u8; 2]; 3]);
    assert_same!(load(each(numbers)), |batch| [
        batch.values.0,
        batch.values.1,
        batch.values.2,
        batch.values.3,
        batch.values.4
    ]);
    let arrays = |at| (planes(at, 2).reversed_axes(), vec![at as f32; 3]);
    assert_same!(load(each(arrays)).batcher(ItemBatcher::new()), |batch| [
        batch.values.0,
        batch.values.1
    ]);
    assert_same!(load(each(|at| ArrayD::from_elem(vec![2, 3], at as i32))), |batch| [batch
        .values
        .into_tensor::<3>()
        .unwrap()]);
    assert_same!(
        load(each(|at| Sequence::new(vec![[at as f32, 0.5]; at]).fill(-1.0))),
        |batch| [batch.values.values, batch.values.padding_mask],
        batch.values.lengths
    );
}

#[test]
fn rows_of_no_values_are_an_empty_tensor() {
    let loader = Loader::builder(each(|_| Vec::<f32>::new())).batch_size(7).build().unwrap();
    assert_eq!(loader.iter().next().unwrap().unwrap().values.size(), [7, 0]);
}

#[test]
fn windows() {
    let series = Series::new(Array2::from_shape_fn((12, 2), |(row, at)| (10 * row + at) as f32));
    assert_same!(
        load(Windows::new(&series, 3, 2).unwrap()),
        |batch| [batch.input, batch.target],
        batch.keys()
    );
}

#[test]
fn derived_structs_with_options() {
    assert_same!(
        load(
            each(|number| Lesion {
                image: noise(number, SIZE),
                second: noise(number + 10, SIZE),
                outline: (number > 1).then(|| mask(number)),
                patient: Patient {
                    age: (number % 2 == 0).then_some(number as f32),
                    name: number.to_string()
                },
                tokens: vec![7; number],
                id: u64::MAX - number as u64,
            })
            .transform(steps())
        ),
        |batch| [
            batch.image,
            batch.second,
            batch.outline.values.as_ref().unwrap(),
            batch.patient.age.values,
            batch.patient.age.present,
            batch.tokens.values
        ],
        batch.outline.positions,
        batch.patient.name,
        batch.id
    );
}

#[test]
fn targets_whose_kind_is_known_at_run_time() {
    let loader = on_tch::load(each(AnyTarget::Class)).batcher(ItemBatcher::new()).batch_size(3);
    let batch = loader.build().unwrap().iter().next().unwrap().unwrap().values;
    let burn_stoker::tch::inspect::AnyTargetBatch::Classes(classes) = batch else {
        panic!("{batch:?}")
    };
    assert_eq!(classes.read().values, [0.0, 1.0, 2.0]);
}

#[test]
fn mixed_images() {
    let data = || labelled((0..7).map(|at| at % 3)).transform_first(augmentation());
    assert_same!(load(data()).batcher(MixUp::new(3)), |batch| [batch.images, batch.targets]);
    assert_same!(load(data()).batcher(CutMix::new(3)), |batch| [batch.images, batch.targets]);
    for layout in [Layout::Chw, Layout::Hwc] {
        let data = || labelled((0..7).map(|at| at % 3)).transform(ToTensor::new().layout(layout));
        assert_same!(
            load(data()).batcher({
                let mixer = MixUpOrCutMix::new(3).label_smoothing(0.1).upload(Upload::Bytes);
                mixer.mode(MixMode::Element)
            }),
            |batch| [batch.images, batch.targets]
        );
    }
}

#[test]
fn images_take_the_batchers_dtype_if_it_is_a_float() {
    let first = |kind| {
        let builder = on_tch::load(numbered(2).transform(ToTensor::new()));
        builder.batcher(ImageBatcher::new().dtype(kind)).build().unwrap().iter().next().unwrap()
    };
    let [half, full] = [Kind::Half, Kind::Float].map(|kind| first(kind).unwrap().images);
    assert_eq!(half.read(), full.to_kind(Kind::Half).read());
    assert_refused(first(Kind::Uint8), &["Uint8", "dtype"]);
}
