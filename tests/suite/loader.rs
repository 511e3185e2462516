//! Order, reproducibility, lengths and prefetch.

use std::collections::BTreeSet;
use std::sync::mpsc::channel;

use burn::data::dataloader::DataLoaderIterator;
use burn::data::dataloader::split::split_dataloader;
use burn::tensor::Device;
use burn_stoker::prelude::*;
use stoker_tests::gate::{Gate, wait_until};
use stoker_tests::*;

#[test]
fn any_number_of_workers_gives_the_same_batches_and_each_epoch_others() {
    let run = |workers, prefetch| {
        let loader = augmented(101)
            .batch_size(8)
            .shuffle(true)
            .seed(7)
            .num_workers(workers)
            .prefetch(prefetch)
            .build()
            .unwrap();
        [epoch(&loader), epoch(&loader), epoch(&loader)]
    };
    let expected = run(0, 0);
    for (workers, prefetch) in [(0, 3), (1, 2), (2, 0), (2, 4), (7, 14)] {
        assert!(run(workers, prefetch) == expected, "{workers} workers, prefetch {prefetch}");
    }
    for (epoch, next) in expected.iter().zip(&expected[1..]) {
        assert_ne!(indices(epoch), indices(next));
        assert_eq!(sorted(indices(epoch)), sorted(0..101));
        assert!(epoch.iter().all(|batch| batch.indices == batch.targets));
    }
}

#[test]
fn augmentation_differs_by_epoch_seed_and_draw_even_in_a_fixed_order() {
    let loader = |seed| {
        augmented(1)
            .batch_size(2)
            .sampler(SubsetRandomSampler::new([0, 0]))
            .seed(seed)
            .build()
            .unwrap()
    };
    let (first, second) = (loader(0), loader(1));
    let all: Vec<_> = [&first, &first, &second, &second]
        .into_iter()
        .flat_map(|loader| images(&epoch(loader)))
        .collect();
    let distinct: BTreeSet<Vec<u32>> =
        all.iter().map(|image| image.iter().map(|value| value.to_bits()).collect()).collect();
    assert_eq!(distinct.len(), 8);
}

#[test]
fn the_batch_size_does_not_change_the_samples() {
    let run = |batch_size| {
        images(&epoch(&augmented(30).batch_size(batch_size).shuffle(true).build().unwrap()))
    };
    assert!(run(4) == run(7));
}

#[test]
fn set_epoch_repeats_an_epoch() {
    let loader = augmented(20).batch_size(8).shuffle(true).build().unwrap();
    let (_, second) = (epoch(&loader), epoch(&loader));
    assert_eq!(loader.epoch(), 2);
    loader.set_epoch(1);
    assert!(epoch(&loader) == second);
}

#[test]
fn batches_come_in_order_when_early_ones_are_slow() {
    let (data, first, others) = (numbered(12), Gate::default(), Gate::opened());
    let gates = [first.clone(), others.clone()];
    let slow_start = FromFn(12, move |index| {
        gates[usize::from(index >= 2)].pass();
        data.get(index)
    });
    let builder = on_flex(slow_start.transform_first(ToTensor::new())).batch_size(2);
    let loader = builder.num_workers(4).reads_in_flight(0).prefetch(6).build().unwrap();
    let batches = loader.iter();
    assert!(first.settled_arrivals(&loader) > 0 && others.arrivals() == 10);
    first.open();
    assert_eq!(Vec::from_iter(batches.flat_map(|batch| batch.unwrap().indices)), sorted(0..12));
}

#[test]
fn lengths_and_progress_follow_the_sampler_and_drop_last() {
    for (drop_last, steps) in [(false, vec![4, 8, 10]), (true, vec![4, 8])] {
        let loader = augmented(50)
            .batch_size(4)
            .sampler(SubsetRandomSampler::new(20..30))
            .drop_last(drop_last)
            .build()
            .unwrap();
        assert_eq!(
            (loader.len(), DataLoader::num_items(&loader)),
            (steps.len(), steps[steps.len() - 1])
        );
        let mut batches = loader.iter();
        for &processed in &steps {
            assert!(!batches.progress().is_completed());
            batches.next().unwrap().unwrap();
            assert_eq!(batches.progress().items_processed, processed);
        }
        assert!(batches.progress().is_completed() && batches.next().is_none());
    }
    assert_eq!(augmented(0).shuffle(true).build().unwrap().iter().count(), 0);
}

#[test]
fn prefetch_reads_ahead_by_its_bound_and_no_further() {
    for (workers, prefetch) in [(0, 0), (0, 3), (2, 0), (2, 5)] {
        let ((sender, reads), data) = (channel(), numbered(40));
        let watched = FromFn(40, move |index| {
            let _ = sender.send(index);
            data.get(index)
        });
        let loader = on_flex(watched.transform_first(ToTensor::new()))
            .batch_size(2)
            .num_workers(workers)
            .prefetch(prefetch)
            .build()
            .unwrap();
        let mut batches = loader.iter();
        batches.next().unwrap().unwrap();
        wait_until(|| loader.active_threads() == 0);
        assert_eq!(sorted(reads.try_iter()), sorted(0..2 * (1 + prefetch)), "{workers} workers");
    }
}

#[test]
fn two_iterators_of_one_loader_can_be_interleaved() {
    let build = || augmented(30).batch_size(4).shuffle(true).num_workers(1).build().unwrap();
    let (loader, twin) = (build(), build());
    let pairs: (Vec<Seen>, Vec<Seen>) = loader
        .iter()
        .zip(loader.iter())
        .map(|(a, b)| (a.unwrap().into(), b.unwrap().into()))
        .unzip();
    assert!(pairs == (epoch(&twin), epoch(&twin)));
}

#[test]
fn slices_share_one_global_shuffle_and_its_augmentations() {
    let build = || augmented(50).batch_size(4).shuffle(true).build().unwrap();
    let whole = build();
    let parts = split_dataloader(
        std::sync::Arc::new(build()),
        &[Device::flex(), Device::flex(), Device::flex()],
    );
    assert_eq!(parts.iter().map(|part| part.num_items()).collect::<Vec<_>>(), [16, 16, 18]);
    for _ in 0..3 {
        let (joined, expected): (Vec<_>, _) =
            (parts.iter().flat_map(|part| epoch(&**part)).collect(), epoch(&whole));
        assert_eq!(indices(&joined), indices(&expected));
        assert!(images(&joined) == images(&expected));
    }
}

#[test]
fn views_made_anew_for_each_epoch_still_advance() {
    let loader = augmented(50).batch_size(50).shuffle(true).build().unwrap();
    assert_ne!(
        indices(&epoch(&*loader.to_device(&Device::flex()))),
        indices(&epoch(&*loader.to_device(&Device::flex())))
    );
    assert_ne!(indices(&epoch(&*loader.slice(0, 25))), indices(&epoch(&*loader.slice(0, 25))));
}

#[test]
fn contradictory_settings_are_refused_at_build_time() {
    assert_refused(augmented(5).batch_size(0).build(), &["batch_size"]);
    assert_refused(
        augmented(5).shuffle(true).sampler(SequentialSampler::new()).build(),
        &["shuffle", "sampler"],
    );
    assert_refused(augmented(5).batch_size(8).drop_last(true).build(), &["all 5 samples"]);
    assert_refused(augmented(5).num_workers(usize::MAX).build(), &["num_workers"]);
}
