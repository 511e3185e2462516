//! The generator's streams, and the distributions of the drawn parameters.

use std::collections::BTreeSet;

use rand::Rng;
use stoker_vision::random::{self, with_seed};
use stoker_vision::transform::*;
use stoker_vision::{Image, Interpolation};

use crate::support::{coordinates, reference_array, values};

/// What `measure` finds in the outputs of `count` seeds.
pub fn draws<T>(
    count: u64,
    transform: impl Transform,
    input: &Image,
    measure: impl Fn(Image) -> T,
) -> Vec<T> {
    (0..count).map(|seed| measure(with_seed(seed, || transform.apply(input)).unwrap())).collect()
}

/// The Kolmogorov-Smirnov test at the 0.1% level. `slack` allows for rounding to whole pixels.
#[track_caller]
pub fn assert_uniform(mut sample: Vec<f64>, low: f64, high: f64, slack: f64) {
    sample.sort_by(f64::total_cmp);
    let count = sample.len() as f64;
    let gaps = sample
        .iter()
        .enumerate()
        .map(|(rank, value)| ((value - low) / (high - low) - (rank as f64 + 0.5) / count).abs());
    let gap = gaps.fold(0.0, f64::max);
    assert!(gap < 1.95 / count.sqrt() + slack, "{gap} from uniform on {low}..{high}");
}

/// The share of `true`, to within four standard errors.
#[track_caller]
pub fn assert_share(outcomes: &[bool], p: f64) {
    let count = outcomes.len() as f64;
    let share = outcomes.iter().filter(|&&outcome| outcome).count() as f64 / count;
    assert!((share - p).abs() < 4.0 * (p * (1.0 - p) / count).sqrt(), "{share} is not {p}");
}

#[test]
fn the_streams_of_a_seed_are_pinned() {
    let expected = [0, 1]
        .map(|number| reference_array(&format!("stream_{number}")).into_vec::<u64>().unwrap());
    let [mut first, mut second] = with_seed(7, || [random::rng(), random::rng()]);
    assert_eq!([0; 8].map(|_| first.next_u64()), expected[0][..]);
    assert_eq!(second.below(1000) as u128, (u128::from(expected[1][0]) * 1000) >> 64);
    assert_eq!(second.uniform(0.0, 1.0), (expected[1][1] >> 11) as f64 / 2f64.powi(53));
}

#[test]
fn an_inner_scope_leaves_the_outer_one_as_it_was() {
    let draw = || random::rng().next_u64();
    let interrupted = with_seed(1, || (draw(), with_seed(2, draw), draw()));
    assert_eq!((interrupted.0, interrupted.2), with_seed(1, || (draw(), draw())));
    assert_eq!(interrupted.1, with_seed(2, draw));
    assert_ne!(draw(), draw());
}

#[test]
fn random_crop_reaches_every_offset() {
    let corners = draws(400, RandomCrop::new(1), &coordinates(3, 4), |crop| {
        values(&crop).iter().map(|&at| at as u8).collect::<Vec<_>>()
    });
    let expected: BTreeSet<_> = (0..3).flat_map(|y| (0..4).map(move |x| vec![y, x])).collect();
    assert_eq!(BTreeSet::from_iter(corners), expected);
}

#[test]
fn flips_happen_with_their_probability() {
    assert_share(
        &draws(4000, RandomHorizontalFlip::new(0.3), &coordinates(1, 2), |image| {
            values(&image)[2] == 1.0
        }),
        0.3,
    );
    assert_share(
        &draws(4000, RandomVerticalFlip::default(), &coordinates(2, 1), |image| {
            values(&image)[0] == 1.0
        }),
        0.5,
    );
}

/// The height and width of the rectangle whose quarter points a 2x2 nearest resize picked.
fn crop_sides(output: Image) -> [f64; 2] {
    let picked = values(&output);
    [2.0 * f64::from(picked[2] - picked[0]), 2.0 * f64::from(picked[5] - picked[4])]
}

#[test]
fn random_resized_crop_draws_a_uniform_area_and_a_log_uniform_ratio() {
    let crop = RandomResizedCrop::new(2)
        .scale(0.03, 0.12)
        .ratio(0.5, 8.0)
        .interpolation(Interpolation::NearestExact);
    let sides = draws(3000, crop, &coordinates(2000, 2000), crop_sides);
    assert_uniform(
        sides.iter().map(|[height, width]| (width / height).ln()).collect(),
        0.5f64.ln(),
        8f64.ln(),
        0.0,
    );
    assert_uniform(
        sides.iter().map(|[height, width]| height * width / 4e6).collect(),
        0.03,
        0.12,
        0.0,
    );
}

#[test]
fn random_resized_crop_falls_back_to_the_middle() {
    let crop = RandomResizedCrop::new([4, 8]).scale(2.0, 3.0).ratio(1.0, 2.0);
    assert_eq!(
        values(&crop.apply(coordinates(4, 100)).unwrap()),
        values(&coordinates(4, 100).crop(0, 46, [4, 8]).unwrap())
    );
}

#[test]
fn colour_jitter_draws_its_factor_around_one() {
    let grey = Image::from_vec(vec![0.25f32], [1, 1, 1], stoker_vision::Layout::Hwc).unwrap();
    assert_uniform(
        draws(3000, ColorJitter::new().brightness(0.4), &grey, |image| {
            f64::from(values(&image)[0]) * 4.0
        }),
        0.6,
        1.4,
        0.0,
    );
    assert_uniform(
        draws(3000, ColorJitter::new().brightness(1.5), &grey, |image| {
            f64::from(values(&image)[0]) * 4.0
        }),
        0.0,
        2.5,
        0.0,
    );
}
