//! What each release stored and gave. Nothing under `released/` may be changed to make these pass.

use burn_stoker::prelude::*;
use burn_stoker::random::with_seed;
use serde_json::{Value, from_value};
use stoker_tests::*;

fn path(name: &str) -> String {
    format!("{}/released/0.1.0/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn json(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(path(name)).unwrap()).unwrap()
}

fn loader() -> Loader {
    builder().shuffle(true).build().unwrap()
}

fn builder() -> burn_stoker::loader::LoaderBuilder<Sample> {
    let images = ndarray::Array3::from_shape_vec((10, 4, 4), (0..160u8).collect()).unwrap();
    let data = ArrayDataset::new(images, 0..10)
        .unwrap()
        .transform_first(Compose::load(path("pipeline.toml")).unwrap());
    on_flex(data).batch_size(3).seed(7)
}

#[track_caller]
fn assert_batches_from(start: usize, found: &[Seen]) {
    let expected: Vec<Value> = from_value(json("batches.json")).unwrap();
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
    loader.restore(&from_value(json("state.json")).unwrap()).unwrap();
    assert_batches_from(6, &epoch(&loader));
}

/// The shape, then means under weights that change with every value, so that a moved pixel shows.
fn fingerprint(image: &Image) -> Vec<f64> {
    let values = ToDtype::new(Depth::F32).apply(image).unwrap().to_vec::<f32>().unwrap();
    let mean = |period: usize| {
        let weighted =
            values.iter().enumerate().map(|(at, &value)| f64::from(value) * (at % period) as f64);
        weighted.sum::<f64>() / values.len() as f64
    };
    image.shape().map(|side| side as f64).into_iter().chain([2, 101, 10_007].map(mean)).collect()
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
        (Compose::load(path("every_step.toml")).unwrap(), json("every_step.json"));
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
            from_value::<Vec<usize>>(json("batches.json")[batch]["indices"].clone()).unwrap()
        })
        .collect();
    let [old, new] =
        ["state_of_two.json", "../0.2.0/state.json"].map(|name| from_value(json(name)).unwrap());
    for (state, rank) in [(&old, 0), (&old, 1), (&new, 0), (&new, 1)] {
        let sampler = DistributedSampler::new(RandomSampler::new(), Rank::new(rank, 2).unwrap());
        let own = builder().sampler(sampler).build().unwrap();
        own.restore(state).unwrap();
        assert_eq!(own.state().unwrap(), new);
        assert_eq!(indices(&epoch(&own)), [expected[rank], expected[rank + 2]]);
    }
    let alone = loader();
    assert_refused(alone.restore(&old), &["sampler"]);
    alone.restore(&new).unwrap();
    assert_batches_from(6, &epoch(&alone));
}

#[test]
fn a_seed_gives_the_computed_shuffle_that_it_gave() {
    let expected: std::collections::BTreeMap<usize, Vec<usize>> =
        from_value(json("../0.2.0/permutations.json")).unwrap();
    assert_eq!(expected.len(), 4);
    for (len, start) in expected {
        let order = PermutationSampler::new().order(&burn_stoker::sampler::Epoch::new(7, 1, len));
        assert_eq!(Vec::from_iter(order.iter().take(10)), start);
    }
}

#[test]
fn the_first_index_of_shards_opens_them_unread() {
    let fixtures = shards::Fixtures::new("tars/pets");
    std::fs::copy(path("../0.2.0/stoker.index"), fixtures.path("tars/pets/stoker.index")).unwrap();
    let server = web::WebServer::of_folder(fixtures.path("tars/pets"));
    let files = WebDataset::builder(server.url("train-{0000..0002}.tar"))
        .storage(fixtures.storage())
        .build()
        .unwrap();
    assert!(server.take_requests().0.iter().all(|request| !request.path.contains(".tar")));
    shards::assert_samples(&files, 0..12);
}
