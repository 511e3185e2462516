//! Bad arguments are errors, never panics or NaN.

use stoker_vision::transform::*;
use stoker_vision::{Depth, ErrorKind, Layout};

use crate::support::{assert_refused, noise};

#[track_caller]
pub fn assert_invalid(step: impl Transform, phrase: &str) {
    let name = format!("step 2 ({})", step.name());
    let pipeline = Compose::new().then(ToTensor::new()).then(step);
    assert_eq!(pipeline.validate().unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert_refused(pipeline.validate(), &[&name, phrase]);
    assert_refused(pipeline.apply(noise(0, [17, 11, 3], Depth::U8, Layout::Hwc)), &[&name, phrase]);
}

#[test]
fn values_out_of_range_are_refused() {
    for std in [0.0, -1.0, f32::NAN, f32::INFINITY] {
        assert_invalid(Normalize::new([0.5], [std]), "std");
    }
    assert_invalid(Normalize::new([f32::NAN], [1.0]), "mean");
    assert_invalid(Normalize::new([0.5; 3], [0.5; 2]), "mean has 3 values and std has 2");
    assert_invalid(Normalize::new([], []), "mean has 0");
    for p in [-0.1, 1.1, f64::NAN] {
        assert_invalid(RandomHorizontalFlip::new(p), "from 0 to 1");
    }
    assert_invalid(ColorJitter::new().hue(0.6), "hue");
    assert_invalid(ColorJitter::new().brightness(-0.1), "brightness");
    assert_invalid(Grayscale::new().num_output_channels(2), "1 or 3");
    assert_invalid(Pad::new(1).fill(f32::NAN), "fill");
}

#[test]
fn empty_ranges_are_refused() {
    assert_invalid(RandomResizedCrop::new(8).scale(0.9, 0.1), "scale");
    assert_invalid(RandomResizedCrop::new(8).ratio(0.0, 1.0), "ratio");
    assert_invalid(ColorJitter::new().contrast((1.2, 0.8)), "contrast");
    assert_invalid(ToTensor::new().range(1.0, 1.0), "range");
    assert_invalid(ToTensor::new().range(0.0, 1.0).min_max(true), "choose one");
}

#[test]
fn empty_and_huge_sizes_are_refused() {
    for (side, phrase) in [(0, "empty"), (100_000, "limit"), (usize::MAX, "limit")] {
        assert_invalid(Resize::new(side), phrase);
        assert_invalid(Resize::new([side, 100_000]), phrase);
        assert_invalid(CenterCrop::new(side), phrase);
        assert_invalid(RandomCrop::new(side), phrase);
        assert_invalid(RandomResizedCrop::new(side), phrase);
    }
    assert_invalid(Pad::new(usize::MAX), "limit");
    assert_invalid(Resize::new(20).max_size(10), "max_size");
    assert_invalid(Resize::new([8, 8]).max_size(10), "max_size");
}

#[test]
fn steps_that_do_not_suit_the_image_say_what_would() {
    let image = noise(0, [17, 11, 4], Depth::U8, Layout::Hwc);
    assert_refused(
        RandomCrop::new(12).apply(&image),
        &["RandomCrop", "12x12", "17x11", "pad_if_needed"],
    );
    assert_refused(Pad::new(1).fill(0.5).apply(&image), &["whole numbers from 0 to 255"]);
    assert_refused(Pad::new(1).fill([1, 2, 3]).apply(&image), &["3 values", "4 channel"]);
    assert_refused(ColorJitter::new().hue(0.1).apply(&image), &["has 4", "Rgb"]);
    assert_refused(image.crop(usize::MAX, 0, 2), &["17x11"]);
}

#[test]
fn a_resize_to_an_endless_row_is_refused() {
    let pixel = ndarray::array![[7u8]];
    assert_refused(Resize::new([1, 200_000_000]).apply(&pixel), &["1x200000000", "limit"]);
}

#[test]
fn solarizing_from_above_white_changes_no_integer() {
    let step = RandomSolarize::new(256.0).p(1.0);
    assert_eq!(step.apply(ndarray::array![[0u8, 255]]).unwrap().to_vec::<u8>().unwrap(), [0, 255]);
    assert_refused(step.apply(ndarray::array![[0.5f32]]), &["at most 1"]);
}
