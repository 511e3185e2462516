//! Depths, layouts, ranges, and the order of steps.

use ndarray::{Array2, Array3, array, s};
use stoker_vision::transform::*;
use stoker_vision::{Depth, Image, ImageStack, IntoImage, Layout};

use crate::support::{assert_refused, largest_difference, noise, values};

fn rgb() -> Image {
    noise(0, [17, 11, 3], Depth::U8, Layout::Hwc)
}

#[track_caller]
fn assert_values(image: stoker_vision::Result<Image>, expected: &[f32]) {
    let found = values(&image.unwrap());
    assert!(largest_difference(&found, expected) <= 1e-6, "{found:?} is not {expected:?}");
}

#[test]
fn a_plain_array_needs_no_conversion_step() {
    let pipeline = Compose::new()
        .then(Resize::new([60, 80]))
        .then(Pad::new(2))
        .then(ToTensor::new())
        .then(Normalize::new([0.5; 3], [0.25; 3]));
    let array = Array3::from_shape_fn((120, 160, 3), |(_, _, channel)| [0u8, 51, 255][channel]);
    let output = pipeline.apply(&array).unwrap().to_array::<f32>().unwrap();
    assert_eq!(output.dim(), (3, 64, 84));
    assert!(largest_difference(&output.slice(s![.., 30, 40]).to_vec(), &[-2.0, -1.2, 2.0]) < 1e-6);
    assert_eq!(output.slice(s![.., 0, 0]).to_vec(), [-2.0; 3]);
}

#[test]
fn arrays_are_read_in_logical_order_however_they_are_stored() {
    let array = array![[1u8, 2, 3], [4, 5, 6], [7, 8, 9]];
    assert_values(array.t().into_image(), &[1.0, 4.0, 7.0, 2.0, 5.0, 8.0, 3.0, 6.0, 9.0]);
    assert_values(array.clone().slice_move(s![1..2, ..]).into_image(), &[4.0, 5.0, 6.0]);
    assert_values(array.slice(s![..;-2, 1..]).into_image(), &[8.0, 9.0, 2.0, 3.0]);
}

#[test]
fn image_buffers_make_the_round_trip() {
    let buffer = image::ImageBuffer::from_fn(3, 2, |x, y| image::Rgb([x as u16, y as u16, 40_000]));
    let image = (&buffer).into_image().unwrap();
    assert_eq!((image.shape(), image.depth()), ([2, 3, 3], Depth::U16));
    assert_eq!(
        image.with_layout(Layout::Chw).to_dynamic().unwrap(),
        image::DynamicImage::from(buffer)
    );
    assert_refused(Array2::<f32>::zeros((2, 2)).into_image().unwrap().to_dynamic(), &["ToImage"]);
}

#[test]
fn sixteen_bit_values_are_divided_by_65535() {
    assert_values(
        ToTensor::new().apply(array![[0u16, 32768, 65535]]),
        &[0.0, 32768.0 / 65535.0, 1.0],
    );
}

#[test]
fn floats_are_kept_unless_a_range_is_asked_for() {
    let floats = array![[-20.73f32, -5.3, 10.13]];
    assert_values(ToTensor::new().apply(&floats), &[-20.73, -5.3, 10.13]);
    assert_values(ToTensor::new().range(-30.0, 20.0).apply(&floats), &[0.1854, 0.494, 0.8026]);
    assert_values(ToTensor::new().min_max(true).apply(&floats), &[0.0, 0.5, 1.0]);
    assert_values(ToTensor::new().min_max(true).apply(array![[4.5f32, 4.5]]), &[0.0, 0.0]);
    assert_refused(
        ToTensor::new().min_max(true).apply(array![[0.0, f32::INFINITY]]),
        &["infinite"],
    );
}

#[test]
fn one_channel_needs_rgb_before_a_three_channel_normalize() {
    let normalize =
        Compose::new().then(ToTensor::new()).then(Normalize::new([0.0, 0.25, 0.5], [0.5; 3]));
    assert_refused(
        normalize.apply(array![[0.5f32]]),
        &["step 2 (Normalize)", "3 channels", "has 1", "Rgb"],
    );
    let with_rgb = Compose::new().then(Rgb::new()).then(normalize);
    assert_values(with_rgb.apply(array![[0.5f32]]), &[1.0, 0.5, 0.0]);
    assert_values(with_rgb.apply(array![[255u8]]), &[2.0, 1.5, 1.0]);
}

#[test]
fn declared_chw_data_is_not_permuted_again() {
    let array = Array3::from_shape_fn((3, 5, 7), |(c, y, x)| (c * 35 + y * 7 + x) as f32);
    assert_refused(array.clone().into_image(), &["channels first", "Image::from_array"]);
    let image = Image::from_array(array.clone(), Layout::Chw).unwrap();
    assert_eq!(ToTensor::new().apply(&image).unwrap().to_array::<f32>().unwrap(), array);
    assert_eq!(
        ToTensor::new().layout(Layout::Hwc).apply(&image).unwrap().to_array::<f32>().unwrap(),
        array.permuted_axes([1, 2, 0])
    );
}

#[test]
fn to_image_and_the_inverse_undo_the_trip() {
    let there = Compose::new().then(ToTensor::new()).then(Normalize::imagenet());
    assert_refused(
        there.clone().then(ToImage::new()).apply(rgb()),
        &["step 3 (ToImage)", "Normalize::inverse"],
    );
    let back =
        there.then(Normalize::imagenet().inverse()).then(ToImage::new()).apply(rgb()).unwrap();
    assert_eq!(back.to_array::<u8>().unwrap(), rgb().to_array::<u8>().unwrap());
}

#[test]
fn a_misplaced_step_is_told_where_it_belongs() {
    assert_refused(Normalize::cifar10().apply(rgb()), &["Normalize", "u8", "after ToTensor"]);
    let normalized =
        Compose::new().then(ToTensor::new()).then(Normalize::cifar10()).then(Resize::new(8));
    assert_refused(
        normalized.clone().then(ColorJitter::new().hue(0.1)).apply(rgb()),
        &["step 4 (ColorJitter)", "before Normalize"],
    );
    assert_refused(
        normalized.then(Grayscale::new()).apply(rgb()),
        &["step 4 (Grayscale)", "before Normalize"],
    );
}

#[test]
fn geometry_after_to_tensor_clamps_nothing() {
    let pipeline = Compose::new()
        .then(ToTensor::new())
        .then(Resize::new([3, 5]))
        .then(CenterCrop::new(1))
        .then(Pad::new([1, 0, 0, 0]).fill(-7.5));
    assert_values(pipeline.apply(Array2::from_elem((8, 8), -4.0f32)), &[-7.5, -4.0]);
}

#[test]
fn grey_uses_rec_601_and_keeps_white() {
    assert_values(Grayscale::new().apply(array![[[255u8, 0, 0], [255, 255, 255]]]), &[76.0, 255.0]);
}

#[test]
fn a_negative_hue_shift_wraps_around() {
    let red = array![[[255u8, 0, 0]]];
    assert_values(ColorJitter::new().hue([-1.0 / 3.0; 2]).apply(red), &[0.0, 0.0, 255.0]);
}

#[test]
fn shapes_and_depths_that_do_not_match_are_refused() {
    assert_refused(
        Image::from_slice(&[0u8; 5], [2, 3, 1], Layout::Hwc),
        &["need 6 values", "5 were given"],
    );
    assert_refused(Image::from_slice(&[0u8; 0], [0, 3, 1], Layout::Hwc), &["[0, 3, 1]"]);
    assert_refused(
        ImageStack::new(vec![0u8; 8], [usize::MAX, 2, 2, 2], Layout::Hwc),
        &["8 were given"],
    );
    assert_refused(rgb().to_vec::<f32>(), &["u8", "ToTensor"]);
    assert_refused(rgb().write_to(&mut [0u8; 3]), &["[17, 11, 3]"]);
}
