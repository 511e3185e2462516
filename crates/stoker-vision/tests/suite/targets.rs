//! Masks, boxes and key points stay on their pixels.

use ndarray::{Array2, Array3, array};
use stoker_vision::random::{Generator, with_seed};
use stoker_vision::target::{BoxFormat, Boxes, KeyPoints, Mask};
use stoker_vision::transform::*;
use stoker_vision::{Image, Interpolation};

use crate::support::{assert_refused, values};

pub const SIZE: [usize; 2] = [48, 64];

/// A step that neither shrinks a 5x5 mark to nothing nor copies it.
pub fn geometric_step(rng: &mut Generator, whole_pixels: bool) -> Box<dyn Transform> {
    let smooth = Interpolation::Bilinear;
    match rng.below(if whole_pixels { 6 } else { 17 }) {
        0 => Box::new(RandomCrop::new([44, 52]).padding(5).pad_if_needed(true)),
        1 => Box::new(RandomHorizontalFlip::new(0.9)),
        2 => Box::new(RandomVerticalFlip::new(0.9)),
        3 => Box::new(CenterCrop::new([41, 70])),
        4 => Box::new(RandomZoomOut::new().side_range(1.0, 1.2)),
        5 => Box::new(AlternatingFlip::new()),
        6 => Box::new(Resize::new([55, 61])),
        7 => Box::new(RandomResizedCrop::new(60).scale(0.6, 1.0)),
        8 => Box::new(RandomRotation::new(180).expand(rng.chance(0.3)).interpolation(smooth)),
        9 => Box::new(
            RandomAffine::new(40)
                .translate(0.1, 0.1)
                .scale(0.9, 1.3)
                .shear(15)
                .shear_y(10)
                .interpolation(smooth),
        ),
        10 => Box::new(RandomPerspective::new(0.2).p(1.0)),
        11 => Box::new(ElasticTransform::new()),
        12 => Box::new(Letterbox::new([70, 75])),
        13 => Box::new(ScaleJitter::new(70).scale_range(0.9, 1.3)),
        14 => Box::new(RandomShortestSize::new([50, 60])),
        15 => Box::new(RandomIoUCrop::new().min_scale(0.7)),
        _ => {
            Box::new(RandomOrder::new().and(RandomResize::new(50, 60)).and(Pad::new([3, 0, 1, 6])))
        }
    }
}

/// The `[x, y]` centre of a one-channel image's weight, with the first pixel spanning 0 to 1.
fn centre(image: &Image) -> [f32; 2] {
    let (weights, width) = (values(image), image.width());
    let along = |place: &dyn Fn(usize) -> usize| {
        weights
            .iter()
            .enumerate()
            .map(|(at, weight)| weight * (place(at) as f32 + 0.5))
            .sum::<f32>()
            / weights.iter().sum::<f32>()
    };
    [along(&|at| at % width), along(&|at| at / width)]
}

#[test]
fn targets_stay_on_a_mark_through_any_chain_of_geometric_steps() {
    let mut compared = 0;
    'chains: for seed in 0..500 {
        let rng = &mut Generator::new(seed);
        let (x, y) = (18 + rng.below(28), 14 + rng.below(20));
        let mark = Array2::from_shape_fn(SIZE, |(row, column)| {
            u8::from(row.abs_diff(y) <= 2 && column.abs_diff(x) <= 2)
        });
        let (x, y) = (x as f32 + 0.5, y as f32 + 0.5);
        let mut image = Image::from_array(
            mark.mapv(f32::from).insert_axis(ndarray::Axis(2)),
            stoker_vision::Layout::Hwc,
        )
        .unwrap();
        let mut target = (
            Mask::new(mark).unwrap(),
            Boxes::new([([x, y, 5.0, 5.0], 0)], BoxFormat::Cxcywh, SIZE).unwrap(),
            KeyPoints::new([[x, y]], SIZE).unwrap(),
        );
        let mut is_bent = false;
        for position in 0..4 {
            let step = geometric_step(rng, false);
            (image, target) =
                with_seed(seed + position, || step.apply_with(image, target)).unwrap();
            let (mask, boxes, [x, y]) =
                (target.0.image(), target.1.coordinates()[0], target.2.points()[0]);
            let margin = boxes[2].max(boxes[3]) / 2.0 + 2.0;
            if x.min(y) < margin
                || x > image.width() as f32 - margin
                || y > image.height() as f32 - margin
            {
                continue 'chains;
            }
            let (context, under) =
                (format!("seed {seed}, {}", step.name()), y as usize * image.width() + x as usize);
            let distance = |[a, b]: [f32; 2]| (a - x).abs().max((b - y).abs());
            assert!(values(&image)[under] > 0.5 && values(mask)[under] == 1.0, "{context}");
            assert!(
                (boxes[0] - x).abs() < boxes[2] / 2.0 && (boxes[1] - y).abs() < boxes[3] / 2.0,
                "{context}"
            );
            // Each step may round the mask by half a pixel, which the later ones may enlarge.
            let rounding = 0.7 * (position + 1) as f32;
            // Until a step bends the mark, its centre of weight is where its centre went.
            is_bent |= step.name() == "ElasticTransform";
            assert!(
                is_bent
                    || (distance(centre(&image)) < 0.3
                        && distance(centre(mask)) < rounding
                        && distance([boxes[0], boxes[1]]) < 0.5),
                "{context}: {:?} {:?} {boxes:?} {x} {y}",
                centre(&image),
                centre(mask)
            );
            compared += 1;
        }
    }
    assert!(compared > 1500, "{compared}");
}

#[test]
fn whole_pixel_key_points_stay_exactly_on_their_pixel() {
    for seed in 0..300 {
        let rng = &mut Generator::new(seed);
        let (x, y) = (rng.below(SIZE[1]), rng.below(SIZE[0]));
        let chain = (0..5).fold(Compose::new(), |chain, _| chain.then(geometric_step(rng, true)));
        let (mark, point) = (
            Array2::from_shape_fn(SIZE, |at| u8::from(at == (y, x))),
            KeyPoints::new([[x as f32, y as f32]], SIZE).unwrap().continuous(false),
        );
        let (image, point) = with_seed(seed, || chain.apply_with(mark, point)).unwrap();
        let found = values(&image)
            .iter()
            .position(|&value| value == 1.0)
            .map(|at| [(at % image.width()) as f32, (at / image.width()) as f32]);
        assert_eq!(found, point.visible()[0].then_some(point.points()[0]), "seed {seed}");
    }
}

#[test]
fn a_mask_keeps_its_ids_takes_its_own_fill_and_ignores_colour_steps() {
    let pipeline = Compose::new()
        .then(Resize::new([1, 4]))
        .then(RandomInvert::new(1.0))
        .then(ToTensor::new())
        .then(Pad::new([1, 0, 0, 0]).fill(0.5));
    let (_, mask) = pipeline
        .apply_with(array![[0u8, 9]], Mask::new(array![[3u16, 700]]).unwrap().fill(255))
        .unwrap();
    assert_eq!(mask.image().to_vec::<u16>().unwrap(), [255, 3, 3, 700, 700]);
}

#[test]
fn a_policys_geometric_operations_move_the_mask() {
    let halves = Array2::from_shape_fn((20, 30), |(y, x)| if x + y < 25 { 60u8 } else { 180 });
    for seed in 0..100 {
        let (image, mask) = with_seed(seed, || {
            RandAugment::new().num_ops(1).apply_with(&halves, Mask::new(&halves).unwrap())
        })
        .unwrap();
        let is_moved = values(mask.image()).contains(&0.0);
        assert!(
            if is_moved {
                values(&image) == values(mask.image())
            } else {
                mask.image().to_vec::<u8>().unwrap() == halves.as_slice().unwrap()
            },
            "seed {seed}"
        );
    }
    assert_refused(
        AugMix::new().apply_with(&halves, Mask::new(&halves).unwrap()),
        &["AugMix", "RandAugment"],
    );
}

#[test]
fn boxes_convert_clamp_and_are_dropped_with_their_labels() {
    let boxes = Boxes::new(
        [([0.0, 0.0, 4.0, 4.0], 7), ([8.0, 6.0, 10.0, 4.0], 8), ([11.0, 5.0, 2.0, 2.0], 9)],
        BoxFormat::Xywh,
        20,
    )
    .unwrap();
    assert_eq!(boxes.clone().format(BoxFormat::Cxcywh).coordinates()[1], [13.0, 8.0, 10.0, 4.0]);
    let run = |steps: Compose, boxes: Boxes| {
        Compose::new()
            .then(Crop::new(5, 10, 10))
            .then(steps)
            .apply_with(Array2::<u8>::zeros((20, 20)), boxes)
            .unwrap()
            .1
    };

    let kept = run(
        Compose::new()
            .then(Rotate::new(45))
            .then(Rotate::new(-45))
            .then(SanitizeBoundingBoxes::new()),
        boxes.clone(),
    );
    assert_eq!((kept.labels(), kept.ids()), (&[8, 9][..], &[1, 2][..]));
    let large = run(
        Compose::new()
            .then(SanitizeBoundingBoxes::new().min_size(3.0))
            .then(ConvertBoundingBoxFormat::new(BoxFormat::Xyxy)),
        boxes.clone(),
    );
    assert_eq!((large.coordinates(), large.labels()), (vec![[0.0, 1.0, 8.0, 5.0]], &[8][..]));
    assert_eq!(
        run(Compose::new(), boxes.clone().clamping(false)).coordinates()[1],
        [-2.0, 1.0, 10.0, 4.0]
    );
    assert_eq!(
        run(Compose::new().then(ClampBoundingBoxes::new()), boxes.clamping(false)).coordinates()[1],
        [0.0, 1.0, 8.0, 4.0]
    );
    assert_refused(
        Boxes::new([([5.0, 5.0, 2.0, 2.0], 0)], BoxFormat::Xyxy, 20),
        &["negative", "format"],
    );
}

#[test]
fn a_key_point_that_left_the_image_stays_invisible() {
    let steps =
        Compose::new().then(Crop::new(0, 0, 4)).then(ClampKeyPoints::new()).then(Pad::new(10));
    let (_, points) = steps
        .apply_with(
            Array2::<u8>::zeros((9, 9)),
            KeyPoints::new([[1.0, 2.0], [7.0, 2.0]], 9).unwrap(),
        )
        .unwrap();
    assert_eq!(
        (points.points(), points.visible()),
        (&[[11.0, 12.0], [13.0, 12.0]][..], &[true, false][..])
    );
}

#[test]
fn a_users_step_moves_the_target_or_is_refused() {
    let rebuild = |image: Image| Image::from_array(image.to_array::<u8>()?, image.layout());
    let run = |step: Box<dyn Transform>| {
        let steps = Compose::new().then(step).then(RandomVerticalFlip::new(1.0));
        steps
            .apply_with(
                Array3::<u8>::zeros((2, 2, 3)),
                Mask::new(array![[1u8, 2], [3, 4]]).unwrap(),
            )
            .map(|(_, mask)| values(mask.image()))
    };
    assert_eq!(
        run(Box::new(Lambda::new(|image| Ok(image.flip_horizontal())))).unwrap(),
        [4.0, 3.0, 2.0, 1.0]
    );
    assert_eq!(run(Box::new(Lambda::new(rebuild))).unwrap(), [3.0, 4.0, 1.0, 2.0]);
    assert_refused(
        run(Box::new(Lambda::new(move |image| rebuild(image.flip_horizontal())))),
        &["step 1 (Lambda)", "cannot follow"],
    );
    assert_refused(
        Identity::new().apply_with(Array2::<u8>::zeros((3, 3)), Mask::new(array![[1u8]]).unwrap()),
        &["3x3", "1x1"],
    );
    assert_refused(RandomIoUCrop::new().apply(array![[0u8]]), &["no boxes", "`transform`"]);
}

#[test]
fn a_step_that_makes_a_new_image_and_then_moves_it_is_refused() {
    let renewed = |image: Image| Image::from_array(image.to_array::<u8>()?, image.layout());
    let image = ndarray::Array3::<u8>::zeros((8, 8, 3));
    let boxes = Boxes::new([([0.0, 0.0, 1.0, 1.0], 0)], BoxFormat::Xyxy, 8).unwrap();
    let in_one_step = Lambda::new(move |image| Ok(renewed(image)?.flip_horizontal()));
    assert_refused(in_one_step.apply_with(&image, boxes.clone()), &["a step of their own"]);
    let in_two = Compose::new().then(Lambda::new(renewed)).then(RandomHorizontalFlip::new(1.0));
    assert_eq!(in_two.apply_with(&image, boxes).unwrap().1.coordinates(), [[7.0, 0.0, 8.0, 1.0]]);
}

#[test]
fn a_key_point_that_is_flipped_and_resized_stays_on_its_mark() {
    let mark = Array2::from_shape_fn((8, 10), |at| f32::from(at == (5, 2)));
    let steps = Compose::new()
        .then(RandomHorizontalFlip::new(1.0))
        .then(Resize::new([32, 40]))
        .then(RandomVerticalFlip::new(1.0));
    let place = KeyPoints::new([[2.5, 5.5]], [8, 10]).unwrap();
    let (image, place) = steps.apply_with(&mark, place).unwrap();
    assert_eq!((centre(&image), place.points()), ([30.0, 10.0], &[[30.0, 10.0]][..]));
    let pixel = KeyPoints::new([[2.0, 5.0]], [8, 10]).unwrap().continuous(false);
    assert_eq!(steps.apply_with(&mark, pixel).unwrap().1.points(), [[29.5, 9.5]]);
    let corner = steps.apply_with(&mark, KeyPoints::new([[0.0, 0.0]], [8, 10]).unwrap()).unwrap().1;
    assert_eq!((corner.points(), corner.visible()), (&[[40.0, 32.0]][..], &[true][..]));
}

#[test]
fn a_mirror_refuses_plain_key_points_with_no_flip_order() {
    let eyes = KeyPoints::new([[2.0, 1.0], [7.0, 3.0]], 9).unwrap();
    let flipped = RandomHorizontalFlip::new(1.0).apply_with(Array2::<u8>::zeros((9, 9)), eyes);
    assert_refused(flipped, &["mirrored", "flip_order"]);
}

#[test]
fn plain_key_points_swap_by_their_flip_order_also_once_they_are_joined() {
    let (image, flip) = (Array2::<u8>::zeros((9, 9)), RandomHorizontalFlip::new(1.0));
    let eyes = KeyPoints::new([[2.0, 1.0], [7.0, 30.0]], 9).unwrap();
    assert_refused(eyes.clone().flip_order([1, 1]), &["flip order"]);
    let kept = flip.apply_with(&image, eyes.clone().flip_order([]).unwrap()).unwrap().1;
    assert_eq!(kept.points(), [[7.0, 1.0], [2.0, 30.0]]);
    let sample = |points| Identity::new().apply_with(&image, points).unwrap();
    let (nose, eyes) = (KeyPoints::new([[4.0, 4.0]], 9).unwrap(), eyes.flip_order([1, 0]).unwrap());
    let (image, face) =
        with_seed(0, || Blend::new().combine(sample(nose), vec![sample(eyes)])).unwrap();
    let face = flip.apply_with(image, face).unwrap().1;
    assert_eq!(face.points(), [[5.0, 4.0], [2.0, 30.0], [7.0, 1.0]]);
    assert_eq!(face.visible(), [true, false, true]);
}
