//! Dense targets, and the steps for segmenters and for images of many bands.

use ndarray::Array2;
use stoker_vision::random::with_seed;
use stoker_vision::target::{Dense, Mask};
use stoker_vision::transform::*;
use stoker_vision::{Depth, Image, Interpolation, Layout};

use crate::support::{assert_refused, largest_difference, noise, values};

fn geometry() -> Compose {
    Compose::new()
        .then(RandomCrop::new([14, 18]).padding(3))
        .then(RandomHorizontalFlip::default())
        .then(RandomQuarterTurn::new())
}

#[test]
fn a_second_image_gets_the_geometry_and_none_of_the_colours() {
    let image = noise(0, [20, 24, 3], Depth::U8, Layout::Hwc);
    let smooth = geometry()
        .then(RandomRotation::new(30).interpolation(Interpolation::Bilinear))
        .then(Resize::new(21));
    for seed in 0..8 {
        let expected = with_seed(seed, || smooth.apply(&image)).unwrap();
        let steps = smooth.clone().then(RandomInvert::new(1.0));
        let (inverted, target) =
            with_seed(seed, || steps.apply_with(&image, Dense::picture(&image).unwrap())).unwrap();
        assert!(
            values(target.image()) == values(&expected) && values(&inverted) != values(&expected)
        );
    }
}

#[test]
fn a_larger_image_stays_a_whole_multiple() {
    let enlarged = |image: &Image| {
        image
            .clone()
            .resize([3 * image.height(), 3 * image.width()], Interpolation::NearestExact)
            .unwrap()
    };
    let image = noise(1, [20, 24, 3], Depth::U8, Layout::Hwc);
    for seed in 0..16 {
        let sharp = Dense::picture(enlarged(&image)).unwrap().scale(3);
        let (small, large) = with_seed(seed, || geometry().apply_with(&image, sharp)).unwrap();
        assert!(values(large.image()) == values(&enlarged(&small)), "seed {seed}");
    }
    assert_refused(
        geometry().apply_with(&image, Dense::picture(&image).unwrap().scale(4)),
        &["5x6", "20x24"],
    );
}

#[test]
fn depths_keep_their_values_and_their_own_fill() {
    let depths = Dense::values(ndarray::array![[1000.5f32, -7.0]]).unwrap().fill(-1.0);
    let steps = Compose::new()
        .then(Resize::new([1, 4]))
        .then(Pad::new([1, 0, 0, 0]).fill(9))
        .then(ToTensor::new());
    let (_, depths) = steps.apply_with(Array2::<u8>::zeros((1, 2)), depths).unwrap();
    assert_eq!(values(&depths.to_floats().unwrap()), [-1.0, 1000.5, 1000.5, -7.0, -7.0]);
}

#[test]
fn brightness_contrast_and_noise_take_any_number_of_bands() {
    let bands = Image::from_vec(vec![0.1f32, 0.2, 0.3, 0.4, 0.5], [1, 1, 5], Layout::Hwc).unwrap();
    let through = |step: ColorJitter| values(&step.apply(bands.clone()).unwrap());
    assert!(
        largest_difference(
            &through(ColorJitter::new().brightness([1.5; 2])),
            &[0.15, 0.3, 0.45, 0.6, 0.75]
        ) < 1e-6
    );
    assert!(
        largest_difference(
            &through(ColorJitter::new().contrast([0.5; 2])),
            &[0.2, 0.25, 0.3, 0.35, 0.4]
        ) < 1e-6
    );
    assert_eq!(GaussianNoise::new().apply(bands.clone()).unwrap().channels(), 5);
    assert_refused(ColorJitter::new().hue(0.1).apply(bands), &["channel"]);
}

#[test]
fn a_limited_crop_seeks_a_mix_of_classes() {
    let ids = Array2::from_shape_fn((10, 30), |(_, x)| u8::from(x >= 15));
    let mixed = |step: Box<dyn Transform>| {
        let is_mixed = |&seed: &u64| {
            let (_, mask) =
                with_seed(seed, || step.apply_with(ids.clone(), Mask::new(ids.clone()).unwrap()))
                    .unwrap();
            (26.0..75.0).contains(&values(mask.image()).iter().sum::<f32>())
        };
        (0..400).filter(is_mixed).count()
    };
    // 5 of the 21 places are mixed, so eleven draws find one 95 times in 100.
    assert!(
        (365..395).contains(&mixed(Box::new(ClassLimitedCrop::new(10))))
            && mixed(Box::new(RandomCrop::new(10))) < 125
    );
}

#[test]
fn quarter_turns_are_exact_and_equally_likely() {
    let turns = [
        vec![1., 2., 3., 4., 5., 6.],
        vec![3., 6., 2., 5., 1., 4.],
        vec![6., 5., 4., 3., 2., 1.],
        vec![4., 1., 5., 2., 6., 3.],
    ];
    let mut counts = [0; 4];
    for seed in 0..400 {
        let turned = values(
            &with_seed(seed, || {
                RandomQuarterTurn::new().apply(ndarray::array![[1u8, 2, 3], [4, 5, 6]])
            })
            .unwrap(),
        );
        counts[turns.iter().position(|turn| *turn == turned).unwrap()] += 1;
    }
    assert!(counts.iter().all(|count| (70..130).contains(count)), "{counts:?}");
}

#[test]
fn crops_of_random_and_of_fixed_size_take_any_image() {
    let image = Array2::<u8>::ones((5, 30));
    let sizes = (0..200).map(|seed| {
        with_seed(seed, || RandomSizeCrop::new(8, 10).apply(image.clone())).unwrap().shape()
    });
    assert_eq!(
        Vec::from_iter(std::collections::BTreeSet::from_iter(sizes)),
        [[5, 8, 1], [5, 9, 1], [5, 10, 1]]
    );
    let fixed = FixedSizeCrop::new([6, 2]).fill(7).apply(image).unwrap();
    assert_eq!(values(&fixed), [[1.0; 10].as_slice(), &[7.0; 2]].concat());
}
