//! Saving and restoring a loader's state.

use std::sync::mpsc::channel;

use burn_stoker::loader::{LoaderBuilder, LoaderState};
use burn_stoker::prelude::*;
use burn_stoker::sampler::{Epoch, Order};
use stoker_tests::*;

fn settings(builder: LoaderBuilder<Sample>) -> LoaderBuilder<Sample> {
    builder.batch_size(4).shuffle(true).seed(9)
}

fn through_json(state: LoaderState) -> LoaderState {
    serde_json::from_str(&serde_json::to_string(&state).unwrap()).unwrap()
}

#[test]
fn restoring_at_every_step_gives_the_remaining_batches_and_reads_no_others() {
    let original = settings(augmented(18)).num_workers(3).build().unwrap();
    let (mut states, mut batches) = (vec![original.state().unwrap()], Vec::<Seen>::new());
    for batch in (0..2).flat_map(|_| original.iter()) {
        batches.push(batch.unwrap().into());
        states.push(original.state().unwrap());
    }
    batches.extend(epoch(&original));

    for (step, state) in states.into_iter().map(through_json).enumerate() {
        assert_eq!((state.epoch(), state.batches()), (step as u64 / 5, step % 5));
        let ((sender, reads), data) = (channel(), numbered(18));
        let watched = FromFn(18, move |index| {
            sender.send(index).map_or_else(|_| unreachable!(), |()| data.get(index))
        });
        let restored = settings(on_flex(watched.transform_first(augmentation())))
            .num_workers(step % 3)
            .build()
            .unwrap();
        restored.restore(&state).unwrap();
        let own = restored.state().unwrap();
        assert_eq!((own.epoch(), own.batches()), (state.epoch(), state.batches()));
        let remaining: Vec<_> = (state.epoch()..3).flat_map(|_| epoch(&restored)).collect();
        assert!(remaining == batches[step..], "step {step}");
        assert_eq!(sorted(reads.try_iter()), sorted(indices(&remaining)));
    }
}

#[test]
fn a_state_from_another_loader_is_refused_with_the_reason() {
    let state = settings(augmented(18)).build().unwrap().state().unwrap();
    let others = [
        (settings(augmented(19)), "dataset length is 18, but the loader's is 19"),
        (settings(augmented(18)).batch_size(5), "batch_size is 4"),
        (settings(augmented(18)).seed(1), "seed is 9"),
        (settings(augmented(18)).drop_last(true), "drop_last"),
        (settings(augmented(18)).shuffle(false), "sampler"),
        (
            settings(augmented(18)).shuffle(false).sampler(RandomSampler::new().replacement(true)),
            "sampler",
        ),
    ];
    for (other, phrase) in others {
        assert_refused(other.build().unwrap().restore(&state), &[phrase]);
    }
    for (right, wrong, phrase) in [
        ("\"version\":3", "\"version\":4", "version is 4"),
        (",,", ",x,", "undamaged"),
        ("\"batches\":0", "\"batches\":99", "batch 99"),
    ] {
        let edited =
            serde_json::from_str(&serde_json::to_string(&state).unwrap().replace(right, wrong))
                .unwrap();
        assert_refused(settings(augmented(18)).build().unwrap().restore(&edited), &[phrase]);
    }
}

#[test]
fn a_state_that_is_saved_at_an_error_goes_on_with_the_failed_batch() {
    let batches = epoch(&settings(augmented(18)).build().unwrap());
    for (step, workers) in [(0, 0), (2, 2), (4, 0), (4, 2)] {
        let (data, bad) = (numbered(18), batches[step].indices[1]);
        let damaged = FromFn(18, move |index| match index == bad {
            true => Err(DatasetError::new(std::io::Error::other("it is damaged"))),
            false => data.get(index),
        });
        let stopped = settings(on_flex(damaged.transform_first(augmentation())));
        let stopped = stopped.num_workers(workers).build().unwrap();
        let mut running = stopped.iter();
        assert_eq!(running.position(|batch| batch.is_err()), Some(step));
        let repaired = settings(augmented(18)).build().unwrap();
        repaired.restore(&stopped.state().unwrap()).unwrap();
        assert!(epoch(&repaired) == batches[step..], "step {step}");

        // A consumer that goes on has chosen to do without it.
        running.next();
        let state = stopped.state().unwrap();
        assert_eq!(5 * state.epoch() as usize + state.batches(), 5.min(step + 2));
    }
}

#[test]
fn a_state_that_is_saved_when_the_sampler_fails_keeps_its_epoch() {
    struct FailsLater;

    impl Sampler for FailsLater {
        fn order(&self, epoch: &Epoch) -> Order {
            (epoch.number() as usize..epoch.dataset_len()).collect()
        }
    }

    let loader = augmented(4).sampler(FailsLater).start_epoch(1).build().unwrap();
    assert_refused(loader.iter().next().unwrap(), &["the sampler gave 3"]);
    assert_eq!(loader.state().unwrap().epoch(), 1);
}

#[test]
fn a_starting_epoch_skips_the_earlier_ones() {
    let original = settings(augmented(18)).build().unwrap();
    let third = [(); 3].map(|()| epoch(&original))[2].clone();
    assert!(
        epoch(&*settings(augmented(18)).start_epoch(2).build().unwrap().to_device(&devices()[0].1))
            == third
    );
}

#[test]
fn slices_have_a_state_between_epochs_only() {
    let loader = settings(augmented(18)).build().unwrap();
    let (first, second) = (loader.slice(0, 9), loader.slice(9, 18));
    epoch(&*first);
    assert_refused(loader.state(), &["between epochs"]);
    epoch(&*second);
    assert_eq!(loader.state().unwrap().epoch(), 1);
}

#[test]
fn setting_the_restored_epoch_keeps_the_place_in_it() {
    let [stopped, resumed] = [(); 2].map(|()| augmented(8).batch_size(2).build().unwrap());
    stopped.iter().next().unwrap().unwrap();
    let state = stopped.state().unwrap();
    resumed.restore(&state).unwrap();
    resumed.set_epoch(state.epoch());
    assert_eq!(indices(&epoch(&resumed)), [2, 3, 4, 5, 6, 7]);
    resumed.set_epoch(state.epoch());
    assert_eq!(epoch(&resumed).len(), 4);
}
