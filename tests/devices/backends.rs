//! The conformance suite: on every backend in the build, changing the device is the only change.

use burn::nn::LinearConfig;
use burn::nn::loss::CrossEntropyLossConfig;
use burn::optim::{GradientsParams, SgdConfig};
use burn::tensor::{DType, FloatDType};
use burn_stoker::batch::{HostBatcher, Upload};
use burn_stoker::prelude::*;
use stoker_tests::*;

/// Odd sides, so that a batch's bytes are no whole number of words.
fn pipeline(layout: Layout) -> Compose {
    let crop = RandomCrop::new([11, 9]).padding(3).fill([10, 20, 250]);
    let finish = Compose::new().then(ToTensor::new().layout(layout)).then(Normalize::cifar10());
    Compose::new()
        .then(crop)
        .then(RandomHorizontalFlip::default())
        .then(RandomVerticalFlip::default())
        .then(finish)
}

macro_rules! shuffled {
    ($builder:expr, $device:expr) => {
        $builder.batch_size(5).shuffle(true).seed(3).num_workers(2).device($device).build().unwrap()
    };
}

/// The indices and values of an epoch that never left the host.
fn on_host(pipeline: Compose) -> (Vec<usize>, Vec<f32>) {
    let loader = shuffled!(
        Loader::builder(numbered(13).transform_first(pipeline)).batcher(HostBatcher::new()),
        &devices()[0].1
    );
    let batches: Vec<_> = loader.iter().map(Result::unwrap).collect();
    assert!(batches.iter().all(|batch| batch.targets() == batch.indices()
        && batch.values().len() == batch.shape().iter().product::<usize>()));
    (
        batches.iter().flat_map(|batch| batch.indices().to_vec()).collect(),
        batches.iter().flat_map(|batch| batch.values().to_vec()).collect(),
    )
}

#[track_caller]
fn assert_equal(loader: &Loader, expected: &(Vec<usize>, Vec<f32>), tolerance: f64) {
    let batches = epoch(loader);
    assert!(
        indices(&batches) == expected.0
            && batches.iter().all(|batch| batch.targets == batch.indices)
    );
    assert_close(&images(&batches).concat(), &expected.1, tolerance);
}

#[test]
fn every_way_to_every_device_gives_the_same_batches() {
    for layout in [Layout::Chw, Layout::Hwc] {
        let expected = on_host(pipeline(layout));
        for (name, device) in devices()
            .into_iter()
            .flat_map(|(name, device)| [(name, device.clone()), (name, device.autodiff())])
        {
            for upload in [Upload::Auto, Upload::Floats, Upload::Bytes] {
                println!("{name} ({device:?}), {upload:?}, {layout:?}");
                let builder = Loader::builder(numbered(13).transform_first(pipeline(layout)))
                    .batcher(ImageBatcher::new().upload(upload));
                assert_equal(&shuffled!(builder, &device), &expected, 1e-5);
            }
            println!("{name}, on the device, {layout:?}");
            assert_equal(
                &shuffled!(Loader::on_device(numbered(13), pipeline(layout)).unwrap(), &device),
                &expected,
                1e-5,
            );
        }
    }
}

#[test]
fn what_cannot_travel_as_bytes_travels_as_floats() {
    let padded_late = || Compose::new().then(ToTensor::new()).then(Pad::new(1).fill(0.123));
    for pipeline in
        [padded_late(), Compose::new().then(ToTensor::new().min_max(true)).then(Resize::new(5))]
    {
        let expected = on_host(pipeline.clone());
        for (_, device) in devices() {
            let builder = || Loader::builder(numbered(13).transform_first(pipeline.clone()));
            assert_equal(&shuffled!(builder(), &device), &expected, 1e-5);
            assert_refused(
                shuffled!(builder().batcher(ImageBatcher::new().upload(Upload::Bytes)), &device)
                    .iter()
                    .next()
                    .unwrap(),
                &["no longer bytes"],
            );
        }
    }
    for (_, device) in devices() {
        assert_equal(
            &shuffled!(Loader::on_device(numbered(13), padded_late()).unwrap(), &device),
            &on_host(padded_late()),
            1e-5,
        );
    }
}

#[test]
fn half_precision_works_where_the_device_has_it() {
    let expected = on_host(pipeline(Layout::Chw));
    // Half a step of each type, for values below 4.
    for (dtype, tolerance) in [(FloatDType::F16, 1e-3), (FloatDType::BF16, 8e-3)] {
        for ((_, device), upload) in devices()
            .into_iter()
            .flat_map(|device| [(device.clone(), Upload::Floats), (device, Upload::Bytes)])
        {
            let loader = shuffled!(
                Loader::builder(numbered(13).transform_first(pipeline(Layout::Chw)))
                    .batcher(ImageBatcher::new().upload(upload).dtype(dtype)),
                &device
            );
            if device.supports_dtype(dtype) {
                assert_equal(&loader, &expected, tolerance);
                assert_eq!(
                    loader.iter().next().unwrap().unwrap().images.dtype(),
                    DType::from(dtype)
                );
            } else {
                assert_refused(loader.iter().next().unwrap(), &["cannot compute"]);
            }
        }
    }
}

#[test]
fn a_training_step_lowers_the_loss_on_every_device() {
    for (name, device) in devices() {
        let device = device.autodiff();
        let batch = shuffled!(
            Loader::builder(numbered(13).transform_first(pipeline(Layout::Chw))),
            &device
        )
        .iter()
        .next()
        .unwrap()
        .unwrap();
        let model = LinearConfig::new(3 * 11 * 9, 13).init(&device);
        let loss = |model: &burn::nn::Linear| {
            CrossEntropyLossConfig::new().init(&device).forward(
                model.forward(batch.images.clone().flatten::<2>(1, 3)),
                batch.targets.clone(),
            )
        };
        let before = loss(&model);
        let gradients = GradientsParams::from_grads(before.backward(), &model);
        let after = loss(&SgdConfig::new().init().step(0.01, model, gradients));
        assert!(after.into_scalar::<f32>() < before.into_scalar::<f32>(), "{name}");
    }
}

#[test]
fn masks_boxes_and_soft_targets_reach_every_device() {
    for (name, device) in devices() {
        let scene = |_| {
            let (mask, boxes) = (
                Mask::new(ndarray::array![[7u16, 300]]).unwrap(),
                Boxes::new([([0.0, 0.0, 1.0, 1.0], 4)], BoxFormat::Xyxy, [1, 2]).unwrap(),
            );
            Ok((
                ndarray::array![[0f32, 1.0]],
                (mask, boxes, KeyPoints::new([[0.0, 0.0], [5.0, 5.0]], [1, 2]).unwrap()),
            ))
        };
        let (masks, boxes, points) = shuffled!(Loader::builder(FromFn(1, scene)), &device)
            .iter()
            .next()
            .unwrap()
            .unwrap()
            .targets;
        assert_eq!(
            [floats(masks.float()), floats(boxes.labels.float()), floats(points.visible.float())]
                .concat(),
            [7.0, 300.0, 4.0, 1.0, 0.0],
            "{name}"
        );
        let mixed = |device| {
            floats(
                shuffled!(augmented(13).batcher(MixUp::new(13)), device)
                    .iter()
                    .next()
                    .unwrap()
                    .unwrap()
                    .targets,
            )
        };
        assert_close(&mixed(&device), &mixed(&devices()[0].1), 1e-5);
    }
}

#[test]
fn mixing_after_a_byte_upload_equals_mixing_on_the_host() {
    let mixed = |upload, layout, mode: Option<_>, device: &_| {
        let batcher = mode.into_iter().fold(MixUpOrCutMix::new(41), MixUpOrCutMix::mode);
        let builder = Loader::builder(numbered(41).transform_first(pipeline(layout)));
        let loader = shuffled!(builder.batcher(batcher.upload(upload)), device);
        let batches = loader.iter().map(Result::unwrap);
        batches
            .flat_map(|batch| [floats(batch.images), floats(batch.targets)].concat())
            .collect::<Vec<_>>()
    };
    let apart = Some(MixMode::Element);
    for (layout, mode) in [(Layout::Chw, None), (Layout::Chw, apart), (Layout::Hwc, apart)] {
        let expected = mixed(Upload::Floats, layout, mode, &devices()[0].1);
        for (_, device) in devices() {
            assert_close(&mixed(Upload::Bytes, layout, mode, &device), &expected, 1e-5);
        }
    }
}

/// The constants that stay on a device must not leak from one pipeline or context to another.
#[test]
fn one_batcher_serves_several_pipelines_and_devices() {
    let batcher = ImageBatcher::new().upload(Upload::Bytes);
    let unnormalized = Compose::new().then(ToTensor::new());
    for pipeline in [pipeline(Layout::Chw), unnormalized, pipeline(Layout::Hwc)] {
        let expected = on_host(pipeline.clone());
        for device in
            devices().into_iter().flat_map(|(_, device)| [device.clone().autodiff(), device])
        {
            let builder = Loader::builder(numbered(13).transform_first(pipeline.clone()));
            let loader = shuffled!(builder.batcher(batcher.clone()), &device);
            assert_equal(&loader, &expected, 1e-5);
            let images = loader.iter().next().unwrap().unwrap().images;
            assert_eq!(images.device().is_autodiff(), device.is_autodiff());
        }
    }
}

#[test]
fn a_batch_can_be_given_a_gradient() {
    for (_, device) in devices() {
        let loader = shuffled!(augmented(5), &device.clone().autodiff());
        let images = loader.iter().next().unwrap().unwrap().images.require_grad();
        let gradients = (images.clone() * 3.0).sum().backward();
        assert_eq!(floats(images.grad(&gradients).unwrap()), [3.0; 5 * 3 * 12 * 12]);
    }
}

#[test]
fn a_device_that_is_not_there_says_what_to_do() {
    assert_refused(burn_stoker::device_by_name("gpu"), &["\"gpu\"", "wgpu, libtorch"]);
    if !cfg!(feature = "cuda") {
        assert_refused(burn_stoker::device_by_name("cuda"), &["feature `cuda`"]);
    }
}
