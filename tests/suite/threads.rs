//! Random draws on the threads that a user's step works on.

use burn_stoker::prelude::*;
use burn_stoker::random;
use rayon::prelude::*;
use stoker_tests::process::{argument, this_test, warnings_of};
use stoker_tests::*;

fn draw() -> f32 {
    random::rng().below(1 << 20) as f32
}

/// An epoch of images that are made of what `draws` gives.
fn drawn(draws: fn() -> Vec<f32>, workers: usize) -> burn_stoker::Result<Vec<Vec<f32>>> {
    let step = Lambda::new(move |_| Image::from_vec(draws(), [1, 4, 4], Layout::Chw));
    let loader =
        on_flex(numbered(6).transform_first(step)).batch_size(2).num_workers(workers).build()?;
    Ok(images(&loader.iter().map(|batch| batch.map(Seen::from)).collect::<Result<Vec<_>, _>>()?))
}

#[test]
fn draws_in_a_parallel_iterator_are_the_samples_own_or_an_error() {
    // Another test's loader with no workers could otherwise share rayon's threads with this one.
    if argument().is_none() {
        return drop(warnings_of(this_test("")));
    }
    let in_parallel = || (0..16).into_par_iter().map(|_| draw()).collect();
    let expected = drawn(|| (0..16).map(|_| draw()).collect(), 0).unwrap();
    for workers in [1, 3] {
        assert_eq!(drawn(in_parallel, workers).unwrap(), expected);
    }
    assert_refused(drawn(in_parallel, 0), &["sample 0", "random::fork"]);
    assert_ne!(in_parallel(), in_parallel());
}

#[test]
fn a_forked_scope_takes_a_samples_draws_to_any_thread() {
    let on_rayon = || {
        let scopes = Vec::from_iter((0..16).map(|_| random::fork()));
        scopes.into_par_iter().map(|scope| scope.enter(draw)).collect()
    };
    let on_own_threads = || {
        let spawn =
            |scope: random::Scope| std::thread::spawn(move || scope.enter(draw)).join().unwrap();
        (0..16).map(|_| spawn(random::fork())).collect()
    };
    let expected = drawn(on_rayon, 0).unwrap();
    assert!(expected[0][0] != expected[0][1] && expected[0] != expected[1]);
    assert_eq!(drawn(on_rayon, 2).unwrap(), expected);
    assert_eq!(drawn(on_own_threads, 2).unwrap(), expected);
}
