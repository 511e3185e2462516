//! The wider catalogue against torchvision's output, with parameters fixed.

use stoker_vision::random::with_seed;
use stoker_vision::target::{BoxFormat, Boxes, KeyPoints};
use stoker_vision::transform::*;
use stoker_vision::{Depth, Image, Interpolation, Layout};

use crate::support::*;

const GREY_LEVEL: f32 = 1.0;

#[test]
fn tone_steps_are_within_a_grey_level() {
    assert_parity("invert", "rgb gray unit deep", 0.0, RandomInvert::new(1.0));
    assert_parity("posterize", "bytes unit", 0.0, RandomPosterize::new(3).p(1.0));
    assert_parity("solarize", "bytes", 0.0, RandomSolarize::new(100.0).p(1.0));
    assert_parity("solarize_unit", "unit", 0.0, RandomSolarize::new(0.4).p(1.0));
    assert_parity("autocontrast", "dull gray", GREY_LEVEL, RandomAutocontrast::new(1.0));
    assert_parity("autocontrast", "unit", 1e-6, RandomAutocontrast::new(1.0));
    assert_parity("equalize", "dull wide gray", 0.0, RandomEqualize::new(1.0));
    assert_parity("equalize", "dull_unit", 1e-6, RandomEqualize::new(1.0));
    assert_parity("grayscale_3", "rgb", GREY_LEVEL, RandomGrayscale::new(1.0));
}

#[test]
fn filters_are_within_a_grey_level() {
    for factor in [0.0, 2.5] {
        assert_parity(
            &format!("sharpness_{factor}"),
            "rgb gray wide",
            GREY_LEVEL,
            RandomAdjustSharpness::new(factor).p(1.0),
        );
        assert_parity(
            &format!("sharpness_{factor}"),
            "unit",
            1e-5,
            RandomAdjustSharpness::new(factor).p(1.0),
        );
    }
    assert_parity("blur", "rgb gray rgba wide", GREY_LEVEL, GaussianBlur::new([3, 7]).sigma(1.3));
    assert_parity("blur", "unit", 1e-5, GaussianBlur::new([3, 7]).sigma(1.3));
}

#[test]
fn jpeg_artefacts_are_libjpegs_exactly() {
    for quality in [5, 40, 90] {
        assert_parity(&format!("jpeg_{quality}"), "rgb gray wide dull", 0.0, Jpeg::new(quality));
    }
}

#[test]
fn conversions_and_crops_match() {
    assert_parity("to_bytes", "deep unit", GREY_LEVEL, ToDtype::new(Depth::U8).scale(true));
    assert_parity("to_floats", "rgb deep", 0.0, ToDtype::new(Depth::F32));
    let matrix = ndarray::Array2::from_shape_fn((561, 561), |(row, column)| {
        ((row * 561 + column) as f64).sin() as f32
    });
    assert_parity("linear", "unit", 1e-4, LinearTransformation::new(&matrix, [0.5; 561]));
    assert_parity("crop", "rgb deep", 0.0, Crop::new(3, 2, [9, 8]));
    let crops = |views: Views| {
        views.apply(reference("rgb")).unwrap().iter().flat_map(values).collect::<Vec<_>>()
    };
    let ten = values(&reference("ten_crop/rgb"));
    assert_eq!(crops(TenCrop::new([8, 6]).into()), ten);
    assert_eq!(crops(FiveCrop::new([8, 6]).into()), ten[..ten.len() / 2]);
}

fn warps(filter: Interpolation) -> Vec<(&'static str, Box<dyn Transform>)> {
    let field = |offset: fn(f32, f32) -> f32| {
        (0..40 * 53).map(|at| offset((at / 53) as f32, (at % 53) as f32)).collect::<Vec<_>>()
    };
    let (right, down) = (field(|y, _| 2.3 * (y / 6.0).sin()), field(|_, x| 1.7 * (x / 5.0).cos()));
    let (from, to) = (
        [[0.0, 0.0], [52.0, 0.0], [52.0, 39.0], [0.0, 39.0]],
        [[6.0, 3.0], [45.0, 8.0], [50.0, 33.0], [2.0, 36.0]],
    );
    let rotate = |degrees| Rotate::new(degrees).interpolation(filter).fill(9);
    vec![
        ("rotate", Box::new(RandomRotation::new((23, 23)).interpolation(filter).fill(9))),
        ("rotate_about", Box::new(rotate(-100).center([20.0, 15.0]))),
        (
            "affine",
            Box::new(
                RandomAffine::new((17, 17))
                    .scale(1.2, 1.2)
                    .shear((8, 8))
                    .shear_y((-5, -5))
                    .interpolation(filter)
                    .fill(9),
            ),
        ),
        ("perspective", Box::new(Lambda::new(move |image| image.perspective(from, to, filter, 9)))),
        ("elastic", Box::new(Lambda::new(move |image| image.displace(&right, &down, filter, 9)))),
        ("expand", Box::new(rotate(23).expand(true))),
        ("quarter_turn", Box::new(rotate(90).expand(true))),
    ]
}

/// torchvision darkens the pixels that blend image and fill twice over, so those are left out for
/// bilinear. For nearest, a place on the very edge between two pixels can round either way.
#[test]
fn warps_match_but_for_a_share_of_edge_pixels() {
    for (mode, filter, allowed) in [
        ("nearest", Interpolation::NearestExact, 0.002),
        ("bilinear", Interpolation::Bilinear, 0.0),
    ] {
        for (name, warp) in warps(filter) {
            for (input, layout) in
                [("wide", Layout::Hwc), ("wide", Layout::Chw), ("wide_gray", Layout::Chw)]
            {
                let (image, expected) = (
                    stored_as(&reference(input), layout),
                    reference(&format!("{name}_{mode}/{input}")),
                );
                let output = warp.apply(&image).unwrap();
                assert_eq!(output.size(), expected.size(), "{name}");
                let tens =
                    Image::from_vec(vec![10f32; values(&image).len()], image.shape(), layout)
                        .unwrap();
                let is_blend = values(&warp.apply(tens).unwrap())
                    .into_iter()
                    .map(|value| 9.0001 < value && value < 9.9999);
                let differences =
                    values(&output).into_iter().zip(values(&expected)).map(|(a, b)| (a - b).abs());
                let compared: Vec<_> = differences
                    .zip(is_blend)
                    .filter(|(_, is_blend)| !is_blend)
                    .map(|(difference, _)| difference)
                    .collect();
                let off = compared.iter().filter(|&&difference| difference > GREY_LEVEL).count()
                    as f32
                    / compared.len() as f32;
                assert!(
                    off <= allowed && compared.len() * 10 > values(&output).len() * 9,
                    "{name}, {mode}, {input}: {off} of {}",
                    compared.len()
                );
            }
        }
    }
}

#[test]
fn a_bicubic_warp_reproduces_a_parabola() {
    let parabola = ndarray::Array2::from_shape_fn((8, 8), |(_, x)| (x * x) as f32);
    let shifted =
        Lambda::new(|image| image.displace(&[0.25; 64], &[0.5; 64], Interpolation::Bicubic, 0))
            .apply(parabola)
            .unwrap();
    assert!((values(&shifted)[3 * 8 + 3] - 3.25 * 3.25).abs() < 1e-4);
}

#[test]
fn boxes_and_key_points_move_as_in_torchvision() {
    let others: [(_, Box<dyn Transform>); 6] = [
        ("crop", Box::new(Crop::new(5, 9, [20, 30]))),
        ("pad", Box::new(Pad::new([1, 2, 3, 4]))),
        ("resize", Box::new(Resize::new([25, 80]))),
        ("flip_horizontal", Box::new(RandomHorizontalFlip::new(1.0))),
        ("flip_vertical", Box::new(RandomVerticalFlip::new(1.0))),
        ("center_crop", Box::new(CenterCrop::new([50, 31]))),
    ];
    // With `expand`, torchvision's targets are up to a pixel from where its image goes.
    for (name, step) in warps(Interpolation::NearestExact)
        .into_iter()
        .filter(|(name, _)| *name != "expand")
        .chain(others)
    {
        let boxes = Boxes::new(
            [([10.0, 12.0, 30.0, 25.0], 0), ([1.0, 2.0, 50.0, 9.0], 1)],
            BoxFormat::Xyxy,
            [40, 53],
        )
        .unwrap();
        let points = KeyPoints::new([[12.0, 14.0], [33.0, 20.0]], [40, 53]).unwrap();
        // torchvision takes a key point as a pixel's number in a flip, and as a place in every other step.
        let points = points.continuous(!name.starts_with("flip")).flip_order([]).unwrap();
        let (_, (boxes, points)) = step.apply_with(reference("wide"), (boxes, points)).unwrap();
        let found = [boxes.coordinates().as_flattened(), points.points().as_flattened()].concat();
        let expected = reference_array(&format!("targets/{name}")).into_vec::<f32>().unwrap();
        assert!(
            largest_difference(&found, &expected) <= 1e-4,
            "{name}: {found:?} is not {expected:?}"
        );
    }
}

#[test]
fn rand_augment_gives_each_of_torchvisions_outcomes_equally_often() {
    let input = reference("dull");
    let all = values(&reference("rand_augment/dull"));
    let outcomes: Vec<_> = all.chunks(all.len() / 28).collect();
    let mut counts = [0.0f64; 28];
    for seed in 0..2800 {
        let output = values(
            &with_seed(seed, || RandAugment::new().num_ops(1).magnitude(20).apply(&input)).unwrap(),
        );
        // A shear of 0.2 puts every fifth row exactly between two pixels.
        let is_alike = |outcome: &[f32]| {
            outcome.iter().zip(&output).filter(|(a, b)| (*a - *b).abs() > GREY_LEVEL).count() * 4
                < output.len()
        };
        let distance = |at: &usize| {
            outcomes[*at].iter().zip(&output).map(|(a, b)| (a - b).abs()).sum::<f32>() as u32
        };
        let nearest = (0..28).min_by_key(distance).unwrap();
        assert!(
            if (2..6).contains(&nearest) {
                is_alike(outcomes[nearest])
            } else {
                largest_difference(outcomes[nearest], &output) <= GREY_LEVEL
            },
            "seed {seed}, outcome {nearest}"
        );
        let twins: Vec<_> = (0..28).filter(|&at| outcomes[at] == outcomes[nearest]).collect();
        twins.iter().for_each(|&twin| counts[twin] += 1.0 / twins.len() as f64);
    }
    assert!(counts.iter().all(|count| (count - 100.0).abs() < 40.0), "{counts:?}");
}
