//! MixUp and CutMix.

use std::collections::BTreeSet;

use burn::tensor::Tensor;
use burn_stoker::batch::TryBatcher;
use burn_stoker::prelude::*;
use stoker_tests::*;

/// Each batch's images and soft targets. Every value of an image is its class, 0 to 4.
fn mixed(
    batcher: impl TryBatcher<Sample, Batch = ImageBatch<Tensor<2>>>,
    layout: Layout,
    workers: usize,
) -> Vec<(Vec<f32>, Vec<f32>)> {
    let images = ndarray::Array4::from_shape_fn((1001, 7, 9, 3), |(index, ..)| (index % 5) as f32);
    let data = ArrayDataset::new(images, (0..1001).map(|index| index % 5))
        .unwrap()
        .transform_first(ToTensor::new().layout(layout));
    let loader = on_flex(data).batch_size(4).num_workers(workers).batcher(batcher).build().unwrap();
    loader
        .iter()
        .map(|batch| batch.map(|batch| (floats(batch.images), floats(batch.targets))).unwrap())
        .collect()
}

fn is_pasted(images: &[f32]) -> bool {
    images.iter().all(|value| value.fract() == 0.0)
}

#[test]
fn the_label_weights_are_the_real_shares_of_the_pixels() {
    for (layout, mode) in [
        (Layout::Chw, None),
        (Layout::Hwc, None),
        (Layout::Chw, Some(MixMode::Pair)),
        (Layout::Hwc, Some(MixMode::Element)),
    ] {
        let batcher =
            mode.into_iter().fold(MixUpOrCutMix::new(5).cutmix_p(0.7), MixUpOrCutMix::mode);
        let batches = mixed(batcher.clone(), layout, 2);
        for (images, targets) in &batches {
            for (image, target) in images.chunks(189).zip(targets.chunks(5)) {
                let expected_mean: f32 =
                    target.iter().zip(0u8..).map(|(share, class)| share * f32::from(class)).sum();
                assert_close(
                    &[image.iter().sum::<f32>() / 189.0, target.iter().sum()],
                    &[expected_mean, 1.0],
                    1e-4,
                );
            }
        }
        assert_close(
            &[batches.iter().filter(|(images, _)| is_pasted(&images[..189])).count() as f64
                / 251.0],
            &[0.7],
            0.11,
        );
        assert!(batches == mixed(batcher, layout, 0));
    }
}

#[test]
fn each_image_is_mixed_with_the_one_before_by_a_beta_share() {
    let batches = mixed(MixUp::new(5), Layout::Chw, 2);
    let (images, targets) = &batches[0];
    let own = targets[0];
    assert_close(
        &targets[..10],
        &[own, 0.0, 0.0, 1.0 - own, 0.0, 1.0 - own, own, 0.0, 0.0, 0.0],
        1e-6,
    );
    assert_close(&[images[0], images[189]], &[3.0 * (1.0 - own), own], 1e-6);

    let larger_share = |batches: Vec<(_, Vec<f32>)>| {
        batches[..250]
            .iter()
            .map(|(_, targets)| targets[..5].iter().copied().fold(0.0, f32::max))
            .sum::<f32>()
            / 250.0
    };
    // The larger of two shares has a mean of 3/4 for an alpha of 1, and of 1/2 + 1/π for 1/2.
    assert_close(
        &[larger_share(batches), larger_share(mixed(MixUp::new(5).alpha(0.5), Layout::Chw, 2))],
        &[0.75, 0.8183],
        0.035,
    );
}

#[test]
fn cutmix_pastes_one_rectangle_into_every_channel() {
    let mut clipped = 0;
    for (batch, (images, _)) in mixed(CutMix::new(5), Layout::Chw, 2)[..250].iter().enumerate() {
        let (own, image) = ((batch * 4 + 1) % 5, &images[189..378]);
        let foreign: Vec<_> = (0..63).filter(|&at| image[at] != own as f32).collect();
        let extent =
            |place: fn(&usize) -> usize| foreign.iter().map(place).collect::<BTreeSet<_>>().len();
        assert_eq!(foreign.len(), extent(|at| at / 9) * extent(|at| at % 9));
        assert!(is_pasted(images) && image[..63] == image[63..126]);
        clipped += usize::from(foreign.contains(&62));
    }
    assert!(clipped > 10, "only {clipped} rectangles reached a corner");
}

/// The share that each image of each full batch keeps, and the class that it takes the rest from.
fn shares(batches: &[(Vec<f32>, Vec<f32>)]) -> Vec<[(f32, Option<usize>); 4]> {
    let of_batch = |(batch, (_, targets)): (usize, &(_, Vec<f32>))| {
        std::array::from_fn(|position| {
            let (own, target) = ((batch * 4 + position) % 5, &targets[position * 5..][..5]);
            (target[own], (0..5).find(|&class| class != own && target[class] > 0.0))
        })
    };
    batches[..250].iter().enumerate().map(of_batch).collect()
}

#[test]
fn a_mode_says_which_images_share_a_draw() {
    for (mode, draws) in [(MixMode::Batch, 1), (MixMode::Pair, 2), (MixMode::Element, 4)] {
        for (batch, own) in
            shares(&mixed(MixUp::new(5).mode(mode), Layout::Chw, 2)).iter().enumerate()
        {
            let different = BTreeSet::from_iter(own.map(|(share, _)| share.to_bits()));
            assert_eq!(different.len(), draws, "{mode:?}");
            assert_eq!(
                own.map(|(_, other)| other),
                [2, 3, 0, 1].map(|at| Some((batch * 4 + at) % 5))
            );
            assert_eq!(own[0].0 == own[2].0, mode != MixMode::Element);
        }
    }
    // As in timm, the probability is drawn for each element too.
    let some = shares(&mixed(MixUp::new(5).mode(MixMode::Element).p(0.3), Layout::Chw, 2));
    let counts = Vec::from_iter(
        some.iter().map(|own| own.iter().filter(|(_, other)| other.is_some()).count()),
    );
    let unmixed = counts.iter().filter(|&&count| count == 0).count() as f64 / 250.0;
    assert_close(
        &[counts.iter().sum::<usize>() as f64 / 1000.0, unmixed],
        &[0.3, 0.7f64.powi(4)],
        0.07,
    );
}

#[test]
fn an_alpha_of_zero_turns_its_kind_off() {
    let pasted = |batcher: MixUpOrCutMix| {
        let batches = mixed(batcher, Layout::Chw, 2);
        let is_mixed = shares(&batches).iter().any(|own| own[0].1.is_some());
        (batches[..250].iter().filter(|(images, _)| is_pasted(images)).count(), is_mixed)
    };
    assert_eq!(pasted(MixUpOrCutMix::new(5).mixup_alpha(0.0)), (250, true));
    assert_eq!(pasted(MixUpOrCutMix::new(5).cutmix_alpha(0.0)), (0, true));
    assert_eq!(pasted(MixUpOrCutMix::new(5).mixup_alpha(0.0).cutmix_alpha(0.0)), (250, false));
}

/// The share that each image of the next epoch keeps. Each sample is a class.
fn kept_shares(loader: &Loader<ImageBatch<Tensor<2>>>) -> Vec<f32> {
    let kept = |batch: ImageBatch<Tensor<2>>| {
        let targets = floats(batch.targets);
        let rows = targets.chunks(targets.len() / batch.indices.len());
        Vec::from_iter(rows.zip(batch.indices).map(|(row, index)| row[index]))
    };
    loader.iter().flat_map(|batch| kept(batch.unwrap())).collect()
}

#[test]
fn mixing_stops_at_its_epoch_though_batches_are_made_ahead() {
    let batcher = MixUp::new(8).until_epoch(2).label_smoothing(0.2);
    let loader = augmented(8).batch_size(4).prefetch(9).batcher(batcher).build().unwrap();
    let is_mixed =
        [(); 4].map(|()| kept_shares(&loader).iter().any(|own| (own - 0.825).abs() > 1e-6));
    assert_eq!(is_mixed, [true, true, false, false]);
}

#[test]
fn no_sample_is_mixed_with_its_own_copy_on_any_number_of_ranks() {
    for (rank, ranks) in [(0, 1), (0, 2), (1, 2), (2, 3)] {
        let repeated = RepeatedSampler::new(RandomSampler::new(), 3);
        let sampler = DistributedSampler::new(repeated, Rank::new(rank, ranks).unwrap());
        let builder = augmented(48).batch_size(8).sampler(sampler);
        let kept = kept_shares(&builder.batcher(MixUp::new(48).alpha(50.0)).build().unwrap());
        assert!(kept.len() == 48 / ranks && kept.iter().all(|&own| own < 0.9), "{kept:?}");
    }
}

#[test]
fn a_last_batch_of_one_works_and_smoothing_spreads_evenly() {
    let (images, targets) =
        mixed(MixUp::new(5).label_smoothing(0.1), Layout::Chw, 2).pop().unwrap();
    assert_eq!(images, [0.0; 189]);
    assert_close(&targets, &[0.92, 0.02, 0.02, 0.02, 0.02], 1e-6);
    assert!(
        mixed(CutMix::new(5).p(0.0), Layout::Chw, 2).iter().all(|(_, targets)| is_pasted(targets))
    );
}

#[test]
fn bad_settings_and_labels_are_refused() {
    let first_batch = |batcher| {
        augmented(4)
            .batch_size(4)
            .batcher(batcher)
            .build()
            .and_then(|loader| Ok(loader.iter().next().unwrap()?))
    };
    assert_refused(first_batch(MixUp::new(3)), &["sample 3", "MixUp", "num_classes is 3"]);
    assert_refused(first_batch(MixUp::new(4).alpha(-1.0)), &["alpha is -1"]);
    assert_refused(first_batch(MixUp::new(4).label_smoothing(f64::NAN)), &["label_smoothing"]);
}

#[test]
fn a_batchers_bad_argument_is_refused_when_the_loader_is_built() {
    assert_refused(
        augmented(4).batcher(MixUpOrCutMix::new(4).mixup_alpha(f64::NAN)).build(),
        &["MixUp's alpha is NaN"],
    );
    assert_refused(
        augmented(4).batcher(ImageBatcher::new().pad_to_multiple(0)).build(),
        &["pad_to_multiple"],
    );
}
