//! Shards whose indexes and labels do not fit in their budget, and so are read again.

use burn_stoker::pack::Pack;
use burn_stoker::pack::ShardFormat;
use burn_stoker::prelude::*;
use burn_stoker::random::Generator;
use stoker_tests::files::{files_below, png, tar, write};
use stoker_tests::shards::{Fixtures, without_kept_pixels};
use stoker_tests::{assert_refused, epoch, indices, on_flex, sorted};

const SHARDS: usize = 24;
const SAMPLES: usize = 10 * SHARDS;
const NAMES: [&str; 3] = ["ant", "bee", "cat"];

/// Shards of ten samples. Sample `n` is `png(n)`, and has no class if its `label` is empty.
fn write_tars(fixtures: &Fixtures, label: impl Fn(usize) -> &'static str) {
    for shard in 0..SHARDS {
        let members = (10 * shard..10 * shard + 10).flat_map(|number| {
            [
                (format!("{number}.png"), png(number as u8)),
                (format!("{number}.cls"), label(number).into()),
            ]
        });
        let (names, contents): (Vec<_>, Vec<_>) = members.unzip();
        let content = tar(&Vec::from_iter(names.iter().map(String::as_str).zip(contents)));
        write(fixtures.path(&format!("tar/{shard:02}.tar")), content);
    }
    DataPath::new(fixtures.path("tar")).write_index(None).unwrap();
}

/// It has room for no labels, and for only the few indexes that are always kept.
fn cramped(fixtures: &Fixtures, name: &str) -> DataPath {
    DataPath::new(fixtures.path(name)).storage(fixtures.storage().index_bytes(0))
}

#[track_caller]
fn assert_is(sample: Sample, number: usize) {
    let expected = image::load_from_memory(&png(number as u8)).unwrap().into_bytes();
    assert_eq!((sample.image.to_vec::<u8>().unwrap(), sample.target), (expected, 2 - number % 3));
}

#[test]
fn any_order_gives_each_sample_with_its_label_in_either_format() {
    let fixtures = Fixtures::empty();
    write_tars(&fixtures, |number| NAMES[2 - number % 3]);
    let pack = Pack::new(fixtures.path("parquet")).data(cramped(&fixtures, "tar")).shuffle(false);
    pack.format(ShardFormat::Parquet).shard_size(1).write().unwrap();
    let no_disk = fixtures.storage().index_bytes(0).disk_cache(0);
    for path in [
        cramped(&fixtures, "tar"),
        cramped(&fixtures, "tar").storage(no_disk),
        cramped(&fixtures, "parquet"),
    ] {
        let (data, mut rng) =
            (without_kept_pixels(&path.build_labelled().unwrap()), Generator::new(0));
        assert_eq!(data.classes(), NAMES);
        assert!(data.targets().copied().eq((0..SAMPLES).map(|number| 2 - number % 3)));
        for number in (0..1000).map(|_| rng.below(SAMPLES)) {
            assert_is(data.get(number).unwrap(), number);
        }
        let sampler = BlockShuffleSampler::new(&data).unwrap();
        let loader = on_flex(data.transform_first(ToTensor::new())).sampler(sampler).batch_size(16);
        assert_eq!(sorted(indices(&epoch(&loader.build().unwrap()))), sorted(0..SAMPLES));
    }
}

#[test]
fn only_an_index_that_is_needed_again_goes_to_the_disk_cache_and_it_may_be_lost_there() {
    let fixtures = Fixtures::empty();
    write_tars(&fixtures, |number| NAMES[2 - number % 3]);
    let (data, cache) = (
        without_kept_pixels(&cramped(&fixtures, "tar").build_labelled().unwrap()),
        fixtures.path("cache"),
    );
    let entries_after_a_pass = || {
        (0..SAMPLES).for_each(|number| assert_is(data.get(number).unwrap(), number));
        if cache.exists() { files_below(&cache).len() } else { 0 }
    };
    assert!(entries_after_a_pass() < SHARDS / 2);
    assert!(entries_after_a_pass() >= SHARDS);
    entries_after_a_pass();
    std::fs::remove_dir_all(&cache).unwrap();
    entries_after_a_pass();
}

#[test]
fn bad_labels_are_found_on_opening_and_the_first_is_named() {
    let fixtures = Fixtures::empty();
    let is_missing = |number: usize| [137, 138, 201].contains(&number);
    write_tars(&fixtures, |number| if is_missing(number) { "" } else { NAMES[2 - number % 3] });
    let path = cramped(&fixtures, "tar");
    assert_refused(path.build_labelled(), &["sample 137:", "137.png", "the first of 3 sample(s)"]);

    let path = path.drop_unlabelled(true);
    let data = path.build_labelled().unwrap();
    assert_eq!(data.len(), SAMPLES - 3);
    for (index, number) in (0..SAMPLES).filter(|&number| !is_missing(number)).enumerate() {
        assert_is(data.get(index).unwrap(), number);
    }
    assert_refused(
        path.classes(["ant", "cat"]).build_labelled(),
        &["sample 1:", "00.tar", "\"bee\""],
    );
}

#[test]
fn labels_that_change_after_opening_are_an_error() {
    let fixtures = Fixtures::empty();
    write_tars(&fixtures, |number| NAMES[number % 3]);
    let data = cramped(&fixtures, "tar").build_labelled().unwrap();
    write_tars(&fixtures, |number| NAMES[number % 2]);
    assert_refused(data.try_labels(), &["stoker.index", "changed"]);
}

#[test]
fn a_state_does_not_depend_on_the_budget() {
    let fixtures = Fixtures::empty();
    write_tars(&fixtures, |number| NAMES[number % 3]);
    let paths = [cramped(&fixtures, "tar"), DataPath::new(fixtures.path("tar"))];
    let [cramped, roomy] = paths.map(|path| {
        let loader = on_flex(path.build_labelled().unwrap()).build().unwrap();
        serde_json::to_string(&loader.state().unwrap()).unwrap()
    });
    assert_eq!(cramped, roomy);
}
