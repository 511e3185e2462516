//! Users' code that works on other threads, or reads more than its sample.

use burn::data::dataloader::batcher::Batcher;
use burn::tensor::Device;
use burn_stoker::prelude::*;
use burn_stoker::random;
use rayon::prelude::*;
use stoker_tests::files::image_folder;
use stoker_tests::process::{argument, this_test, warnings_of, without_hanging};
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
fn draws_in_a_parallel_iterator_are_the_samples_own() {
    // These draws would make other tests' loaders read a sample twice.
    if argument().is_none() {
        return drop(warnings_of(this_test("")));
    }
    let in_parallel = || (0..16).into_par_iter().map(|_| draw()).collect();
    let expected = drawn(|| (0..16).map(|_| draw()).collect(), 0).unwrap();
    for workers in [0, 1, 3] {
        assert_eq!(drawn(in_parallel, workers).unwrap(), expected);
    }

    struct Drawing(fn() -> Vec<f32>);

    impl Batcher<Sample, (usize, Vec<f32>)> for Drawing {
        fn batch(&self, items: Vec<Sample>, _: &Device) -> (usize, Vec<f32>) {
            (items[0].target, self.0())
        }
    }

    let batches = |draws, workers| {
        let builder = on_flex(numbered(6)).batch_size(2).num_workers(workers);
        Vec::from_iter(
            builder.burn_batcher(Drawing(draws)).build().unwrap().iter().map(Result::unwrap),
        )
    };
    assert_eq!(batches(in_parallel, 2), batches(|| (0..16).map(|_| draw()).collect(), 0));
}

#[test]
fn a_step_can_wait_for_a_task_that_it_gives_to_rayon() {
    let spawned = || {
        let (sender, receiver) = std::sync::mpsc::channel();
        rayon::spawn(move || sender.send(vec![1.0; 16]).unwrap());
        receiver.recv().unwrap()
    };
    assert_eq!(without_hanging(move || drawn(spawned, 2).unwrap()), vec![vec![1.0; 16]; 6]);
}

#[test]
fn a_batcher_that_reads_files_gives_their_memory_back() {
    struct Mining(ImageFiles);

    impl Batcher<Sample, usize> for Mining {
        fn batch(&self, _: Vec<Sample>, _: &Device) -> usize {
            self.0.get(0).unwrap().image.width()
        }
    }

    let root = image_folder(["a/0.png", "a/1.png", "b/2.png", "b/3.png"]);
    let files = ImageFolder::open(root.path()).unwrap();
    let builder =
        on_flex(files.clone()).num_workers(4).get_many(true).read_bytes(0).decoded_bytes(0);
    let loader = builder.burn_batcher(Mining(files)).build().unwrap();
    let widths = move || Vec::from_iter((0..5).flat_map(|_| loader.iter()).map(Result::unwrap));
    assert_eq!(without_hanging(widths), [12; 20]);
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
