//! timm's operations and draws, against timm's own.

use std::collections::BTreeSet;

use ndarray::Array2;
use stoker_vision::random::with_seed;
use stoker_vision::transform::*;
use stoker_vision::{Depth, Image, Interpolation, IntoImage};

use crate::arguments::assert_invalid;
use crate::draws::{assert_share, draws};
use crate::support::*;

const FILL: [u8; 3] = [124, 116, 104];

/// Each seed must give one of timm's two directions, and some seed each of them.
#[track_caller]
fn assert_operations(names: &str, interpolation: Interpolation, tolerance: f32) {
    for (name, magnitude) in names.split_whitespace().flat_map(|name| [(name, 3), (name, 10)]) {
        let case =
            format!("timm/{name}/{}/{magnitude}", format!("{interpolation:?}").to_lowercase());
        let expected = [0, 1].map(|direction| values(&reference(&format!("{case}/{direction}"))));
        let step = TimmAugment::new(format!("rand-m{magnitude}-n1-p1")).operations([name]);
        let step = step.interpolation(interpolation).fill(FILL);
        for layout in LAYOUTS {
            let differences =
                draws(8, step.clone(), &stored_as(&reference("timm/input"), layout), |output| {
                    expected
                        .each_ref()
                        .map(|expected| largest_difference(&values(&output), expected))
                });
            let each_fits = differences.iter().all(|[one, other]| one.min(*other) <= tolerance);
            let both_come =
                [0, 1].map(|direction| differences.iter().any(|own| own[direction] <= tolerance));
            assert!(
                each_fits && both_come == [true; 2],
                "{case} in {layout:?} is off by {differences:?}"
            );
        }
    }
}

#[test]
fn tone_operations_are_exact() {
    let names = "Equalize Invert Posterize PosterizeIncreasing PosterizeOriginal Solarize SolarizeIncreasing SolarizeAdd";
    assert_operations(names, Interpolation::Bilinear, 0.0);
}

#[test]
fn blends_and_the_blur_are_within_two_grey_levels() {
    assert_operations(
        "AutoContrast Brightness BrightnessIncreasing Desaturate",
        Interpolation::Bilinear,
        1.0,
    );
    let names = "Color ColorIncreasing Contrast ContrastIncreasing Sharpness SharpnessIncreasing GaussianBlur";
    assert_operations(names, Interpolation::Bilinear, 2.0);
}

#[test]
fn warps_are_within_a_grey_level_at_their_edges_too() {
    let names = "Rotate ShearX ShearY TranslateX TranslateY TranslateXRel TranslateYRel";
    assert_operations(names, Interpolation::Bilinear, 1.0);
    assert_operations(names, Interpolation::Bicubic, 1.0);
}

/// The two-sample Kolmogorov-Smirnov test at the 0.1% level, for 4,000 draws on each side, of which
/// `theirs` has every fourth. Values within `slack` of each other count as equal.
#[track_caller]
fn assert_alike(case: &str, mut ours: Vec<f32>, theirs: &[f32], slack: f32) {
    ours.sort_by(f32::total_cmp);
    let share = |sample: &[f32], up_to: f32| {
        sample.partition_point(|&value| value <= up_to) as f32 / sample.len() as f32
    };
    let gap = |one: &[f32], other: &[f32]| {
        one.iter().map(|&value| share(one, value) - share(other, value + slack)).fold(0.0, f32::max)
    };
    let gap = gap(&ours, theirs).max(gap(theirs, &ours));
    assert!(gap < 1.95 * (2.0f32 / 4000.0).sqrt(), "{case} is {gap} from timm's");
}

fn assert_changes_alike(case: &str, step: impl Transform) {
    let input = reference("timm/input");
    let before = values(&input);
    let changes = draws(4000, step, &input, |output| {
        let change = Vec::from_iter(
            values(&output).iter().zip(&before).map(|(after, before)| after - before),
        );
        [change.iter().sum::<f32>(), change.iter().map(|own| own.abs()).sum()]
            .map(|sum| sum / change.len() as f32)
    });
    let expected = reference_array(&format!("timm/changes/{case}")).into_vec::<f32>().unwrap();
    for (figure, expected) in expected.chunks(1000).enumerate() {
        assert_alike(case, changes.iter().map(|own| own[figure]).collect(), expected, 0.6);
    }
}

#[test]
fn policies_change_an_image_as_much_and_as_often_as_timms() {
    let policies =
        "rand-m9-mstd0.5-inc1 rand-m7-n3-p0.8 rand-m12-mmax15-mstd101-inc1 rand-m8-tweights
        rand-m9-t3a rand-m9-t3aw augmix-m5-w4-d2 original-mstd0.5 originalr v0 v0r 3a";
    for policy in policies.split_whitespace() {
        assert_changes_alike(policy, TimmAugment::new(policy).fill(FILL));
    }
}

#[test]
fn random_interpolation_is_bilinear_or_bicubic_by_halves() {
    assert_changes_alike(
        "crop",
        RandomResizedCrop::new([21, 26]).interpolation(Interpolation::Random),
    );
    let (input, resize) = (reference("timm/input"), |filter| Resize::new(9).interpolation(filter));
    let fixed = [Interpolation::Bilinear, Interpolation::Bicubic]
        .map(|filter| values(&resize(filter).apply(&input).unwrap()));
    let which = |output: Image| fixed.iter().position(|own| *own == values(&output)).unwrap() == 0;
    assert_share(&draws(400, resize(Interpolation::Random), &input, which), 0.5);
}

#[test]
fn erasing_covers_as_much_as_timms_in_each_of_its_modes() {
    let blank = Array2::<f32>::zeros((40, 60)).into_image().unwrap();
    let erase = RandomErasing::new(0.7).scale(0.02, 1.0 / 3.0).ratio(0.3, 1.0 / 0.3);
    for count in [1, 3] {
        let share = |output: Image| {
            values(&output).iter().filter(|&&value| value != 0.0).count() as f32 / 2400.0
        };
        let expected = reference_array(&format!("timm/erased/{count}")).into_vec().unwrap();
        assert_alike(
            "erasing",
            draws(4000, erase.clone().random_value().max_count(count), &blank, share),
            &expected,
            0.0,
        );
    }
    let colours =
        |output: Image| BTreeSet::from_iter(values(&output).into_iter().map(f32::to_bits)).len();
    assert_eq!(draws(20, RandomErasing::new(1.0).random_color(), &blank, colours), [2; 20]);
}

#[test]
fn deeper_images_change_as_bytes_do() {
    let (input, step) = (reference("timm/input"), TimmAugment::new("rand-m5-n1-p1-inc1"));
    for (depth, seed) in [Depth::U16, Depth::F32]
        .into_iter()
        .flat_map(|depth| (0..60).map(move |seed| (depth, seed)))
    {
        let [there, back] = [depth, Depth::U8].map(|depth| ToDtype::new(depth).scale(true));
        let deep = Compose::new().then(there).then(step.clone()).then(back);
        let [bytes, deep] =
            [with_seed(seed, || step.apply(&input)), with_seed(seed, || deep.apply(&input))];
        let difference = largest_difference(&values(&bytes.unwrap()), &values(&deep.unwrap()));
        assert!(difference <= 2.0, "seed {seed} in {depth:?} is off by {difference}");
    }
}

#[test]
fn a_policy_that_is_not_understood_is_refused() {
    for (policy, phrase) in [
        ("random-m9", "start it with rand"),
        ("rand-m9-x2", "\"x2\" is not understood"),
        ("rand-m9-m8", "comes twice"),
        ("rand-n1.5", "whole number"),
        ("rand-p2", "p is 2"),
        ("rand-tall", "no set called"),
        ("v0-m9", "takes mstd"),
    ] {
        assert_invalid(TimmAugment::new(policy), phrase);
    }
    assert_invalid(TimmAugment::new("rand").operations(["Shear"]), "unknown variant `Shear`");
    assert_invalid(RandomErasing::new(0.5).max_count(0), "max_count");
}
