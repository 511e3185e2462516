//! `apply_to_tensor`, with its targets, and as a burn `Mapper`.

use burn::data::dataset::transform::Mapper;
use burn::tensor::{DType, Device, FloatDType, Int, Tensor, TensorData};
use burn_stoker::batch::TryBatcher;
use burn_stoker::prelude::*;
use burn_stoker::random;
use stoker_tests::*;

use super::{on_host, pictures, share_beyond, stacked, steps, values_of};

const GEOMETRY: &str = r#"{ type = "RandomResizedCrop", size = [20, 18] }, { type = "RandomHorizontalFlip" },
    { type = "RandomAffine", degrees = 20, shear = 5, interpolation = "bilinear" }, { type = "Pad", padding = 2 }"#;

fn augment() -> Compose {
    let jitter = ColorJitter::new().brightness(0.4).contrast(0.4).saturation(0.4).hue(0.2);
    steps(GEOMETRY)
        .then(RandomApply::new(jitter).p(0.8))
        .then(GaussianBlur::new(5))
        .then(RandomErasing::default())
}

#[test]
fn a_tensor_gets_the_draws_of_one_image_after_another() {
    let images = pictures(7, [3, 30, 41]);
    for layout in [Layout::Chw, Layout::Hwc] {
        let pipeline = augment().then(ToTensor::new().layout(layout)).then(Normalize::imagenet());
        let expected = on_host(&pipeline, &images, 3);
        for device in
            devices().into_iter().flat_map(|(_, device)| [device.clone(), device.autodiff()])
        {
            let found =
                random::with_seed(3, || pipeline.apply_to_tensor(stacked(&images, &device)))
                    .unwrap();
            assert_eq!(
                (&found.dims()[1..], found.is_autodiff()),
                (&expected[0].shape()[..], device.is_autodiff())
            );
            assert_close(&floats(found), &values_of(&expected), 1e-4);

            let single = stacked(&images[..1], &device).squeeze_dim::<3>(0);
            let found = random::with_seed(3, || pipeline.apply_to_tensor(single)).unwrap();
            assert_close(&floats(found), &values_of(&expected[..1]), 1e-4);
        }
    }
}

#[test]
fn a_tensor_shrinks_by_any_ratio() {
    let (images, pipeline) = (pictures(2, [1, 300, 400]), Compose::new().then(Resize::new([3, 5])));
    for (_, device) in devices() {
        let found = pipeline.apply_to_tensor(stacked(&images, &device)).unwrap();
        assert_close(&floats(found), &values_of(&on_host(&pipeline, &images, 0)), 1e-4);
    }
}

#[test]
fn half_precision_stays_half_precision() {
    let (images, pipeline) = (pictures(3, [3, 30, 41]), steps(GEOMETRY));
    for (_, device) in devices().into_iter().filter(|(_, device)| device.supports_dtype(DType::F16))
    {
        let input = stacked(&images, &device).cast(FloatDType::F16);
        let found = random::with_seed(1, || pipeline.apply_to_tensor(input)).unwrap();
        assert_eq!(found.dtype(), DType::F16);
        // The input and the output are each rounded once, by up to a step of 2^-11.
        assert_close(&floats(found), &values_of(&on_host(&pipeline, &images, 1)), 1e-3);
    }
}

#[test]
fn masks_boxes_and_key_points_follow_as_on_the_host() {
    let (images, pipeline, size) = (pictures(4, [3, 30, 41]), augment(), [30, 41]);
    let ids = ndarray::Array2::from_shape_fn(size, |(y, x)| (y / 4 * 1000 + x / 5) as u16);
    let target = (
        Boxes::new([([5.0, 6.0, 30.0, 22.0], 1)], BoxFormat::Xyxy, size).unwrap(),
        KeyPoints::new([[20.0, 15.0], [3.0, 28.0]], size).unwrap().flip_order([1, 0]).unwrap(),
    );
    let with_mask = (Mask::new(&ids).unwrap().fill(255), target.clone());
    let apply = |image| pipeline.apply_with(image, with_mask.clone()).unwrap().1;
    let (masks, expected): (Vec<_>, Vec<_>) =
        random::with_seed(2, || images.iter().map(apply).unzip());
    let masks = Vec::from_iter(
        masks.iter().flat_map(|mask| mask.image().to_vec::<u16>().unwrap()).map(f32::from),
    );
    assert!(masks.contains(&255.0));
    for (name, device) in devices() {
        let apply =
            || pipeline.apply_to_tensor_with(stacked(&images, &device), vec![target.clone(); 4]);
        let found = random::with_seed(2, apply).unwrap();
        assert_eq!(format!("{:?}", found.targets), format!("{expected:?}"));
        assert!(found.origins.iter().all(|origin| origin.size() == size.into()));

        let all_ids = Vec::from_iter(ids.iter().map(|&id| i32::from(id))).repeat(4);
        let moved = found
            .move_masks(Tensor::from_data(TensorData::new(all_ids, [4, 30, 41]), &device), 255)
            .unwrap();
        assert_eq!(moved.dims(), [4, 24, 22]);
        assert!(share_beyond(&floats(moved.float()), &masks, 0.0) <= 0.005, "{name}");
        assert_refused(
            found.move_masks(Tensor::zeros([4, 30, 40], &device), 0),
            &["[4, 30, 40]", "[4, 30, 41]"],
        );
    }
}

#[test]
fn a_pipeline_is_a_mapper_of_tensors() {
    let images = stacked(&pictures(2, [3, 30, 41]), &Device::flex());
    let twice = |seed| {
        let mapper = augment().into_mapper().seed(seed);
        [(); 2].map(|()| floats::<4>(mapper.map(&images)))
    };
    let [first, second] = twice(1);
    assert!(first != second && twice(1) == [first.clone(), second] && twice(2)[0] != first);
}

#[test]
fn mixing_a_tensor_equals_mixing_a_batch() {
    let (images, mixer) = (
        pictures(6, [3, 12, 9]),
        MixUpOrCutMix::new(7).mode(MixMode::Element).label_smoothing(0.1),
    );
    let samples = Vec::from_iter(images.iter().cloned().zip(1usize..));
    let expected = random::with_seed(4, || mixer.try_batch(samples, &Device::flex())).unwrap();
    for (_, device) in devices() {
        let labels = Tensor::<1, Int>::arange(1..7, &device);
        let (mixed, targets) =
            random::with_seed(4, || mixer.apply_to_tensor(stacked(&images, &device), labels))
                .unwrap();
        assert_close(&floats(mixed), &floats(expected.images.clone()), 1e-5);
        assert_close(&floats(targets), &floats(expected.targets.clone()), 1e-5);
        assert_refused(
            mixer.apply_to_tensor(stacked(&images, &device), Tensor::zeros([5], &device)),
            &["5 labels"],
        );
    }
}

#[test]
fn what_cannot_run_on_a_tensor_is_refused_by_name() {
    let images = stacked(&pictures(4, [3, 16, 16]), &Device::flex());
    let refused = |pipeline: Compose, words: &[&str]| {
        assert_refused(random::with_seed(0, || pipeline.apply_to_tensor(images.clone())), words)
    };
    let flip = || Compose::new().then(RandomInvert::new(1.0));
    refused(
        flip().then(AugMix::new()),
        &["step 2 (AugMix)", "no form for a device", "dataset's pipeline"],
    );
    refused(flip().then(ToTensor::new().min_max(true)), &["step 2 (ToTensor)", "reads the values"]);
    refused(
        flip().then(Lambda::new(|_| Image::from_vec(vec![0f32], [1; 3], Layout::Chw))),
        &["step 2 (Lambda)", "new image"],
    );
    refused(
        steps(r#"{ type = "RandomResize", min_size = 4, max_size = 40 }"#),
        &["cannot share a tensor"],
    );
    let stored = flip().apply(&pictures(1, [3, 16, 16])[0]).unwrap();
    refused(flip().then(Lambda::new(move |_| Ok(stored.clone()))), &["new image"]);
    refused(flip().then(ToDtype::new(Depth::U8)), &["ends in integers"]);
    refused(Compose::new().then(Normalize::imagenet()).then(flip()), &["normalised"]);
    assert_refused(flip().apply_to_tensor(images.clone().flatten::<2>(0, 2)), &["2 axes"]);
    assert_refused(
        flip().apply_to_tensor(Tensor::<4>::zeros([0, 3, 4, 4], &Device::flex())),
        &["0 images"],
    );
    assert_refused(flip().apply_to_tensor_with(images, vec![(); 3]), &["4 images and 3 targets"]);
}
