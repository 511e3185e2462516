//! What a loader sends, where it cuts a pipeline, and what goes with the images.

use burn::tensor::Device;
use burn_stoker::batch::{HostBatcher, MultiViewBatch};
use burn_stoker::loader::{HostReason, LoaderBuilder};
use burn_stoker::prelude::*;
use stoker_tests::*;

use super::{picture, steps};

fn bytes(seed: usize, [height, width]: [usize; 2]) -> Image {
    let values = picture(seed as u64, [3, height, width]).mapv(|value| (value * 255.0) as u8);
    Image::from_array(values, Layout::Chw).unwrap()
}

fn photos(count: usize, size: [usize; 2]) -> impl Dataset<(Image, usize)> + 'static {
    FromFn(count, move |index| Ok((bytes(index, size), index)))
}

/// The same loader on the host and on the device, each after an epoch whose batches were equal.
#[track_caller]
fn both_ways(builder: impl Fn() -> LoaderBuilder<Sample>) -> [Loader; 2] {
    let loaders = [false, true]
        .map(|on_device| builder().transform_on_device(on_device).batch_size(4).build().unwrap());
    let [expected, found] = loaders.each_ref().map(|loader| images(&epoch(loader)).concat());
    assert_eq!(
        found.iter().map(|value| value.is_nan()).collect::<Vec<_>>(),
        expected.iter().map(|value| value.is_nan()).collect::<Vec<_>>()
    );
    let [expected, found] = [expected, found]
        .map(|values| Vec::from_iter(values.into_iter().filter(|value| !value.is_nan())));
    assert_close(&found, &expected, 1e-5);
    loaders
}

fn host_steps<O: Send + 'static>(loader: &Loader<O>) -> Vec<(String, HostReason)> {
    loader.host_steps().into_iter().map(|step| (step.step, step.reason)).collect()
}

#[test]
fn a_step_with_no_device_form_runs_on_the_host_in_its_place() {
    let halve =
        Lambda::new(|image: Image| Image::from_array(image.to_array::<u8>()? / 2, image.layout()));
    let cases = [
        (Compose::new().then(RandomApply::new(Jpeg::new(30))), "Jpeg", HostReason::HostOnly),
        (Compose::new().then(AugMix::new()), "AugMix", HostReason::HostOnly),
        (Compose::new().then(halve), "Lambda", HostReason::NewImage),
        (Compose::new().then(ToTensor::new().min_max(true)), "ToTensor", HostReason::ReadsPixels),
    ];
    for (step, name, reason) in cases {
        // None of the three may change places with another.
        let pipeline = Compose::new()
            .then(RandomSolarize::new(100.0).p(1.0))
            .then(step)
            .then(RandomInvert::new(1.0))
            .then(ToTensor::new());
        let [on_host, on_device] = both_ways(|| on_flex(numbered(9).transform(pipeline.clone())));
        assert_eq!(
            (host_steps(&on_host), host_steps(&on_device)),
            (vec![], vec![(name.into(), reason)])
        );
        let [_, kept] = both_ways(|| {
            Loader::on_device(numbered(9), pipeline.clone()).unwrap().device(&Device::flex())
        });
        assert_eq!(host_steps(&kept), [(name.into(), reason)]);
    }
}

#[test]
fn only_the_crop_is_sent_and_the_host_resizes_a_large_one() {
    let sent = |crop: usize| {
        let pipeline = Compose::new()
            .then(RandomCrop::new(crop))
            .then(Resize::new(16))
            .then(RandomInvert::new(1.0))
            .then(ToTensor::new());
        let [_, loader] = both_ways(|| on_flex(photos(1, [400, 400]).transform(pipeline.clone())));
        (loader.statistics().bytes_sent as usize, host_steps(&loader))
    };
    // The rest is the resize's weights.
    let (small, steps) = sent(100);
    assert!((3 * 100 * 100..3 * 400 * 400 / 4).contains(&small) && steps.is_empty(), "{small}");
    let (large, steps) = sent(300);
    assert!((3 * 16 * 16..2000).contains(&large), "{large}");
    assert_eq!(steps, [("Resize".into(), HostReason::LargeInput)]);
}

#[test]
fn several_views_of_an_image_are_sent_once() {
    let view = Compose::new().then(RandomCrop::new(90)).then(RandomInvert::default());
    let views = Views::new(vec![view; 4]).then(ToTensor::new());
    for (_, device) in devices() {
        let [(expected, _), (found, sent)] = [false, true].map(|on_device| {
            let builder = Loader::builder(photos(2, [100, 100]).transform_views(views.clone()))
                .transform_on_device(on_device);
            let loader = builder.batch_size(2).device(&device).build().unwrap();
            let batch: MultiViewBatch = loader.iter().next().unwrap().unwrap();
            (
                Vec::from_iter(batch.views.into_iter().flat_map(floats)),
                loader.statistics().bytes_sent,
            )
        });
        assert_close(&found, &expected, 1e-5);
        // Apart they would take 4 * 3 * 90 * 90 bytes each.
        assert!(sent < 2 * 40_000, "{sent}");
    }
}

#[test]
fn a_data_set_on_the_device_is_sent_once_and_takes_any_pipeline() {
    let pixels = ndarray::Array4::from_shape_fn((8, 64, 64, 3), |(n, y, x, c)| {
        (n * 31 + y * x + c * 50) as u8
    });
    let dataset = ArrayDataset::new(pixels, 0..8usize).unwrap();
    let pipeline = steps(
        r#"{ type = "RandomCrop", size = 8 }, { type = "RandomEqualize" }, { type = "ToTensor" }"#,
    );
    let epochs = |builder: LoaderBuilder<Sample>, device: &Device| {
        let loader = builder
            .batcher(CutMix::new(8))
            .batch_size(4)
            .shuffle(true)
            .device(device)
            .build()
            .unwrap();
        [(); 2].map(|()| {
            let values =
                Vec::from_iter(loader.iter().flat_map(|batch| floats(batch.unwrap().images)));
            (values, loader.statistics().bytes_sent)
        })
    };
    let expected =
        epochs(Loader::builder(dataset.clone().transform(pipeline.clone())), &Device::flex());
    for (_, device) in devices() {
        let [first, second] =
            epochs(Loader::on_device(dataset.clone(), pipeline.clone()).unwrap(), &device);
        assert_close(
            &[first.0, second.0].concat(),
            &[&expected[0].0[..], &expected[1].0].concat(),
            1e-5,
        );
        assert!(
            first.1 >= 8 * 64 * 64 * 3 && second.1 - first.1 < first.1 / 2,
            "{} then {}",
            first.1,
            second.1
        );
    }
    assert_refused(Loader::on_device(dataset, RandomInvert::new(2.0)), &["p is 2"]);
}

#[test]
fn undefined_values_spread_no_further_than_on_the_host() {
    let with_gap = |index| {
        let mut values = picture(index as u64, [3, 20, 20]);
        values[[1, 4, 4]] = if index == 1 { f32::NAN } else { 0.5 };
        Ok((Image::from_array(values, Layout::Chw)?, index))
    };
    let [_, loader] = both_ways(|| on_flex(FromFn(3, with_gap).transform(Resize::new(15))));
    assert_eq!(
        (loader.host_steps()[0].reason, loader.host_steps()[0].images),
        (HostReason::NotFinite, 1)
    );
}

#[test]
fn a_pasted_rectangle_takes_no_undefined_value_from_outside_it() {
    let with_gap = |index| {
        let mut values = picture(index as u64, [1, 20, 20]);
        values[[0, 0, index]] = f32::NAN;
        Ok((Image::from_array(values, Layout::Chw)?, index))
    };
    let gaps = |device: &Device, on_device| {
        let builder = Loader::builder(FromFn(4, with_gap))
            .batcher(CutMix::new(4))
            .transform_on_device(on_device);
        let batch =
            builder.batch_size(4).device(device).build().unwrap().iter().next().unwrap().unwrap();
        Vec::from_iter(floats(batch.images).into_iter().map(f32::is_nan))
    };
    for (_, device) in devices() {
        assert_eq!(gaps(&device, true), gaps(&Device::flex(), false));
    }
}

#[test]
fn a_sharp_filter_clips_sixteen_bits_where_the_host_does() {
    let squares = ndarray::Array2::from_shape_fn((12, 12), |(y, x)| {
        u16::MAX * u16::from((y / 3 + x / 4) % 2 == 0)
    });
    let pipeline = steps(
        r#"{ type = "Resize", size = [17, 20], interpolation = "bicubic" }, { type = "ToTensor" }"#,
    );
    let values = |on_device| {
        let squares = squares.clone();
        let dataset =
            FromFn(1, move |index| Ok((squares.clone(), index))).transform(pipeline.clone());
        images(&epoch(&on_flex(dataset).transform_on_device(on_device).build().unwrap())).concat()
    };
    assert_close(&values(true), &values(false), 1e-4);
}

#[test]
fn files_caches_mosaics_and_users_batchers_give_the_same_batches() {
    let folder = tempfile::tempdir().unwrap();
    for index in 0..5 {
        let path = folder.path().join(format!("{index}.{}", ["jpg", "png"][index % 2]));
        bytes(index, [150 + index, 200]).to_dynamic().unwrap().save(path).unwrap();
    }
    let mut paths =
        Vec::from_iter(std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()));
    paths.sort();
    let files = || ImageFiles::new(paths.iter().cloned().zip(0usize..));
    let pipeline = steps(
        r#"{ type = "RandomResizedCrop", size = 24 }, { type = "RandomAutocontrast" }, { type = "ToTensor" }"#,
    );
    let [on_host, on_device] = both_ways(|| on_flex(files().transform(pipeline.clone())));
    assert_eq!(host_steps(&on_device), []);
    both_ways(|| {
        on_flex(files().transform(Resize::new(100)).cached(1 << 20).transform(pipeline.clone()))
    });
    let reduced = || files().decode_options(DecodeOptions::new().reduced_scale(true));
    both_ways(|| {
        on_flex(
            reduced().transform(Compose::new().then(RandomInvert::new(1.0)).then(pipeline.clone())),
        )
    });
    let masked =
        |sample: Sample| Ok((sample.image, Mask::new(ndarray::Array2::<u8>::zeros((40, 40)))?));
    let mosaics = || {
        let joined =
            files().transform(Resize::new([40, 40])).transform(masked).combined(Mosaic::new(64));
        joined
            .transform(|sample: Sample<Mask>| Ok(sample.map_target(|_| 0usize)))
            .transform(pipeline.clone())
    };
    assert_eq!(
        host_steps(&both_ways(|| on_flex(mosaics()))[1]),
        [("Mosaic".into(), HostReason::HostOnly)]
    );

    on_host.set_epoch(0);
    let builder =
        on_flex(files().transform(pipeline)).batcher(HostBatcher::new()).transform_on_device(true);
    let values = Vec::from_iter(
        builder
            .batch_size(4)
            .build()
            .unwrap()
            .iter()
            .flat_map(|batch| batch.unwrap().values().to_vec()),
    );
    assert_eq!(values, images(&epoch(&on_host)).concat());
}

#[test]
fn a_structs_images_and_masks_come_as_from_the_host() {
    #[derive(Collate)]
    struct Pair {
        before: Image,
        after: Image,
        change: Mask,
    }

    let pair = |index| {
        let change =
            Mask::new(ndarray::Array2::from_shape_fn((30, 30), |(y, x)| (x / 3 + y) as u8))?;
        Ok(Pair { before: bytes(index, [30; 2]), after: bytes(index + 9, [30; 2]), change })
    };
    let pipeline = steps(
        r#"{ type = "RandomResizedCrop", size = 16 }, { type = "RandomInvert" }, { type = "ToTensor" }"#,
    );
    let values = |device: &Device, on_device| {
        let builder = Loader::builder(FromFn(3, pair).transform(pipeline.clone()))
            .transform_on_device(on_device);
        let batch =
            builder.batch_size(3).device(device).build().unwrap().iter().next().unwrap().unwrap();
        [floats(batch.before), floats(batch.after), floats(batch.change.float())].concat()
    };
    for (_, device) in devices() {
        assert_close(&values(&device, true), &values(&Device::flex(), false), 1e-5);
    }
}
