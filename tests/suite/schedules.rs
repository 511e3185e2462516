//! Pipelines that depend on the epoch.

use burn_stoker::prelude::*;
use burn_stoker::random::with_seed;
use stoker_tests::*;

fn growing() -> Compose {
    let crops = Schedule::over([0, 1, 3], |epoch| RandomResizedCrop::new(4 + epoch as usize));
    Compose::new().then(crops).then(ToTensor::new())
}

fn loader(steps: Compose) -> Loader {
    let builder = on_flex(numbered(12).transform_first(steps)).batch_size(4).shuffle(true);
    builder.num_workers(2).reads_in_flight(4).prefetch(20).build().unwrap()
}

#[test]
fn each_batch_has_its_own_epochs_step_however_far_the_loader_works_ahead() {
    let loader = loader(growing().to_toml().unwrap().parse().unwrap());
    let sides = [(); 5]
        .map(|()| Vec::from_iter(loader.iter().map(|batch| batch.unwrap().images.dims()[2])));
    assert_eq!(sides, [4, 5, 5, 7, 7].map(|side| vec![side; 3]));
}

#[test]
fn a_resumed_loader_goes_on_with_the_same_steps() {
    let (whole, resumed) = (loader(growing()), loader(growing()));
    (0..2).for_each(|_| drop(epoch(&whole)));
    let mut batches = whole.iter();
    batches.next().unwrap().unwrap();
    resumed.restore(&whole.state().unwrap()).unwrap();
    assert_eq!(epoch(&resumed), Vec::from_iter(batches.map(|batch| Seen::from(batch.unwrap()))));
    assert_eq!(epoch(&resumed), epoch(&whole));
}

#[test]
fn epochs_must_start_at_zero_and_rise_and_no_cache_freezes_them() {
    let falling =
        Schedule::new(Identity::new()).from_epoch(5, Rgb::new()).from_epoch(5, Rgb::new());
    assert_refused(falling.validate(), &["epochs is [0, 5, 5]"]);
    assert_refused(Schedule::over([1], |_| Rgb::new()).validate(), &["starting at 0"]);
    let fixed = numbered(1).transform_first(Schedule::new(CenterCrop::new(4)));
    assert_refused(fixed.cached(1 << 20).get(0), &["cache"]);
}

#[test]
fn a_step_with_a_seed_of_its_own_keeps_the_epoch_and_no_cache_freezes_it() {
    let seeded = || {
        let steps = growing();
        Lambda::new(move |image| with_seed(7, || steps.apply(image)))
    };
    let loader = loader(Compose::new().then(seeded()));
    let sides = [(); 4].map(|()| {
        loader
            .iter()
            .map(|batch| batch.unwrap().images.dims()[2])
            .collect::<Vec<_>>()
            .pop()
            .unwrap()
    });
    assert_eq!(sides, [4, 5, 5, 7]);
    assert_refused(numbered(1).transform_first(seeded()).cached(1 << 20).get(0), &["cache"]);
}

#[test]
fn a_flip_with_a_seed_of_its_own_still_alternates() {
    let flip = Lambda::new(|image| with_seed(7, || AlternatingFlip::new().apply(image)));
    let loader =
        on_flex(numbered(1).transform_first(Compose::new().then(flip).then(ToTensor::new())));
    let loader = loader.build().unwrap();
    let [first, second, third] = [(); 3].map(|()| epoch(&loader));
    assert!(first != second && first == third);
}

#[test]
fn a_data_set_that_is_read_a_batch_at_a_time_knows_the_epoch() {
    let data = FromFn(2, |_| Ok((ndarray::array![[0f32]], burn_stoker::random::epoch() as usize)));
    let loader = on_flex(data).batch_size(2).get_many(true).build().unwrap();
    assert_eq!([(); 3].map(|()| epoch(&loader).remove(0).targets), [[0, 0], [1, 1], [2, 2]]);
}
