//! Release 0.1.0.

use burn_stoker::prelude::*;
use burn_stoker::random::with_seed;
use serde_json::{Value, from_value};
use stoker_tests::*;

use super::{fingerprint, json, path};

pub(super) fn loader() -> Loader {
    builder().shuffle(true).build().unwrap()
}

fn builder() -> burn_stoker::loader::LoaderBuilder<Sample> {
    let images = ndarray::Array3::from_shape_vec((10, 4, 4), (0..160u8).collect()).unwrap();
    let data = ArrayDataset::new(images, 0..10)
        .unwrap()
        .transform_first(Compose::load(path("0.1.0/pipeline.toml")).unwrap());
    on_flex(data).batch_size(3).seed(7)
}

#[track_caller]
pub(super) fn assert_batches_from(start: usize, found: &[Seen]) {
    let expected: Vec<Value> = from_value(json("0.1.0/batches.json")).unwrap();
    assert_eq!(found.len(), expected.len() - start);
    for (found, expected) in found.iter().zip(&expected[start..]) {
        assert_eq!(Value::from(found.indices.clone()), expected["indices"]);
        assert_close(
            &found.images.concat(),
            &from_value::<Vec<f64>>(expected["values"].clone()).unwrap(),
            2e-6,
        );
    }
}

#[test]
fn a_seed_gives_the_batches_that_it_gave() {
    let loader = loader();
    assert_batches_from(0, &[epoch(&loader), epoch(&loader)].concat());
}

#[test]
fn a_saved_state_resumes_where_it_was() {
    let loader = loader();
    loader.restore(&from_value(json("0.1.0/state.json")).unwrap()).unwrap();
    assert_batches_from(6, &epoch(&loader));
}

/// Unlike the others, these figures are the release's own output: they show a change, not a fault.
#[test]
fn every_step_draws_and_does_what_it_did() {
    let image = ndarray::Array3::from_shape_fn((375, 500, 3), |(y, x, c)| {
        ((x * x / 97 + y * (c + 1)) % 200 + 20) as u8
    });
    let boxes =
        Boxes::new([([100.0, 80.0, 400.0, 300.0], 0)], BoxFormat::Xyxy, [375, 500]).unwrap();
    let target = (boxes, KeyPoints::new([[9.0; 2]], [375, 500]).unwrap());
    let (steps, expected) =
        (Compose::load(path("0.1.0/every_step.toml")).unwrap(), json("0.1.0/every_step.json"));
    for (position, step) in steps.steps().enumerate() {
        let run = |seed| {
            with_seed(seed, || match step.name() {
                "AugMix" => step.apply(&image),
                _ => step.apply_with(&image, target.clone()).map(|(output, _)| output),
            })
        };
        let found: Vec<_> = (0..2).flat_map(|seed| fingerprint(&run(seed).unwrap())).collect();
        println!("{}", step.name());
        assert_close(&found, &from_value::<Vec<f64>>(expected[position].clone()).unwrap(), 1e-4);
    }
}

#[test]
fn the_state_of_two_processes_resumes_on_two_and_from_version_2_on_any() {
    let expected: Vec<usize> = [6, 7]
        .iter()
        .flat_map(|&batch| {
            from_value::<Vec<usize>>(json("0.1.0/batches.json")[batch]["indices"].clone()).unwrap()
        })
        .collect();
    let [old, new] =
        ["0.1.0/state_of_two.json", "0.2.0/state.json"].map(|name| from_value(json(name)).unwrap());
    for (state, rank) in [(&old, 0), (&old, 1), (&new, 0), (&new, 1)] {
        let sampler = DistributedSampler::new(RandomSampler::new(), Rank::new(rank, 2).unwrap());
        let own = builder().sampler(sampler).build().unwrap();
        own.restore(state).unwrap();
        assert_eq!((own.state().unwrap().epoch(), own.state().unwrap().batches()), (1, 1));
        assert_eq!(indices(&epoch(&own)), [expected[rank], expected[rank + 2]]);
    }
    let alone = loader();
    assert_refused(alone.restore(&old), &["sampler"]);
    alone.restore(&new).unwrap();
    assert_batches_from(6, &epoch(&alone));
}
