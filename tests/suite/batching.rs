//! The image batcher, its targets, and tensors.

use burn::tensor::{Device, Tensor};
use burn_stoker::batch::{Collate, TryBatcher};
use burn_stoker::prelude::*;
use ndarray::{Array3, Array4, array};
use stoker_tests::*;

#[test]
fn a_stack_of_plain_arrays_becomes_nchw_tensors() {
    let stack =
        Array4::from_shape_fn((1000, 12, 16, 3), |(n, y, x, c)| (n + 3 * y + 5 * x + 70 * c) as u8);
    let pipeline = Compose::new().then(ToTensor::new()).then(Normalize::new([0.5], [0.25]));
    let loader =
        on_flex(ArrayDataset::new(stack.clone(), 0..1000usize).unwrap().transform_first(pipeline))
            .batch_size(300)
            .build()
            .unwrap();
    assert_eq!(stoker_tests::last_of(4, &loader).images.dims(), [100, 3, 12, 16]);
    let expected: Vec<f64> = stack
        .permuted_axes([0, 3, 1, 2])
        .iter()
        .map(|&byte| (f64::from(byte) / 255.0 - 0.5) / 0.25)
        .collect();
    assert_close(&images(&epoch(&loader)).concat(), &expected, 1e-6);
}

#[test]
fn a_batch_that_is_kept_or_changed_does_not_disturb_others() {
    let build = || augmented(40).batch_size(4).num_workers(0).build().unwrap();
    let (loader, expected) = (build(), images(&epoch(&build())).concat());
    let kept: Vec<_> = loader.iter().map(|batch| batch.unwrap().images.neg()).collect();
    epoch(&loader);
    assert_eq!(floats(Tensor::cat(kept, 0).neg()), expected);
}

#[test]
fn unlike_images_give_an_error_that_names_both() {
    let first_batch = |odd_shape: (usize, usize, usize)| {
        let data = FromFn(8, move |index| {
            Ok((Array3::<u8>::zeros(if index == 6 { odd_shape } else { (20, 30, 3) }), index))
        });
        on_flex(data.transform_first(ToTensor::new()))
            .batch_size(4)
            .build()
            .unwrap()
            .iter()
            .nth(1)
            .unwrap()
    };
    assert_refused(first_batch((25, 10, 3)), &["samples [4, 6]", "20x30", "25x10", "Resize"]);
    assert_refused(first_batch((20, 30, 1)), &["samples [4, 6]", "3 and 1 channels", "Rgb"]);
    assert_refused(
        on_flex(numbered(3)).build().unwrap().iter().next().unwrap(),
        &["sample 0", "u8", "ToTensor"],
    );
    assert_refused(
        ImageBatcher::new().try_batch(Vec::<Sample>::new(), &Device::flex()),
        &["at least one"],
    );
}

#[test]
fn targets_of_every_kind_are_gathered() {
    let device = Device::flex();
    let (classes, vectors) =
        Collate::collate(vec![(3u8, [0.5f32, 1.0]), (4, [2.0, 3.0])], &device).unwrap();
    assert_eq!((floats(classes.float()), vectors.dims()), (vec![3.0, 4.0], [2, 2]));
    assert_eq!(floats(vectors), [0.5, 1.0, 2.0, 3.0]);
    assert_eq!(floats(Collate::collate(vec![0.25f64, -1.0], &device).unwrap()), [0.25, -1.0]);
    assert_refused(
        Collate::collate(vec![vec![1.0f32], vec![1.0, 2.0]], &device),
        &["1 and 2 values"],
    );
    assert_refused(Collate::collate(vec![1u64 << 40], &device), &["32-bit"]);
}

#[test]
fn images_go_to_tensors_and_back() {
    let bytes = array![[[0u8, 51, 102], [153, 204, 255]]];
    assert_refused(bytes.view().into_image().unwrap().to_tensor(&Device::flex()), &["ToTensor"]);
    let tensor = ToTensor::new().apply(&bytes).unwrap().to_tensor(&Device::flex()).unwrap();
    assert_eq!(tensor.dims(), [3, 1, 2]);
    assert_close(&floats(tensor.clone()), &[0.0, 0.6, 0.2, 0.8, 0.4, 1.0], 1e-6);
    let back = ToImage::new().apply(Image::from_tensor(tensor, Layout::Chw).unwrap()).unwrap();
    assert_eq!(back.to_array::<u8>().unwrap(), bytes);
}

#[test]
fn normalize_and_its_inverse_work_on_tensors() {
    let normalize = Normalize::new([0.5, 1.0], [0.25, 2.0]);
    let image = Tensor::<3>::from_data([[[1.0, 0.0]], [[3.0, 5.0]]], &Device::flex());
    assert_eq!(floats(normalize.apply_to_tensor(image.clone()).unwrap()), [2.0, -2.0, 1.0, 2.0]);
    let batch = normalize.apply_to_tensor(Tensor::stack::<4>(vec![image.clone(); 3], 0)).unwrap();
    assert_eq!(floats(batch.clone()), [2.0, -2.0, 1.0, 2.0].repeat(3));
    assert_eq!(
        floats(normalize.inverse().apply_to_tensor(batch).unwrap()),
        [1.0, 0.0, 3.0, 5.0].repeat(3)
    );
    assert_refused(Normalize::imagenet().apply_to_tensor(image), &["3 channels", "has 2"]);
}
