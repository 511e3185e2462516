use burn_stoker::prelude::*;
use stoker_tests::files::{IMAGE_KINDS, image_folder, kind_of_file, write};
use stoker_tests::*;

fn kinds(options: DecodeOptions) -> impl Dataset<Sample> {
    ImageFolder::builder(IMAGE_KINDS)
        .build_unlabelled()
        .unwrap()
        .decode_options(options)
        .transform(|sample: Sample<()>| Ok(sample.map_target(|()| 0)))
}

fn two_epochs(dataset: impl Dataset<Sample> + 'static) -> [Vec<Seen>; 2] {
    let pipeline = Compose::new().then(RandomResizedCrop::new(6)).then(ToTensor::new());
    let loader = on_flex(dataset.transform_first(pipeline))
        .batch_size(5)
        .shuffle(true)
        .num_workers(2)
        .build()
        .unwrap();
    [epoch(&loader), epoch(&loader)]
}

#[test]
fn batches_are_the_same_at_any_budget_and_stay_fresh() {
    let uncached = two_epochs(kinds(DecodeOptions::new()));
    assert!(uncached[0] != uncached[1]);
    let reduced = || kinds(DecodeOptions::new().reduced_scale(true));
    for budget in [0, 60_000, usize::MAX] {
        assert!(
            two_epochs(kinds(DecodeOptions::new()).cached(budget)) == uncached,
            "budget {budget}"
        );
        assert!(two_epochs(reduced().cached(budget)) == uncached, "budget {budget}");
        assert!(
            two_epochs(reduced().cached(budget).max_side(20))
                == two_epochs(reduced().cached(0).max_side(20))
        );
    }
}

#[test]
fn the_jpeg_index_changes_no_batch_and_hides_no_change_to_a_file() {
    let root = tempfile::tempdir().unwrap();
    let names = ["-sample2x2.jpg", "-sample2x2-progressive.jpg", "-sample1x1-optimize.jpg"];
    let content = |name: &str| kind_of_file(&format!("indexed-{name}"));
    let paths = names.map(|name| write(root.path().join("a").join(name), content(name)));
    let files = ImageFolder::open(root.path()).unwrap();
    let unindexed =
        two_epochs(files.clone().decode_options(DecodeOptions::new().jpeg_index_bytes(0)));
    assert!(two_epochs(files.clone()) == unindexed);

    write(&paths[0], content(names[2]));
    let changed = (0..3).find(|&index| files.path(index) == paths[0]).unwrap();
    assert_refused(files.get(changed), &["changed"]);
}

#[test]
fn past_its_budget_it_keeps_what_it_has_and_reads_the_rest_from_disk() {
    let root = image_folder(["a/0.png", "a/1.png", "a/2.png", "a/3.png"]);
    // What describes a sample counts too.
    let (pixels, budget) = (12 * 12 * 3, 2 * (12 * 12 * 3 + 560));
    let cached = ImageFolder::open(root.path()).unwrap().cached(budget);
    for index in [3, 1, 0, 2, 0, 2] {
        cached.get(index).unwrap();
    }
    assert!((2 * pixels..=budget).contains(&cached.bytes_used()));
    root.close().unwrap();
    assert_eq!([0, 1, 2, 3].map(|index| cached.get(index).is_ok()), [false, true, false, true]);
}

#[test]
fn the_maximum_side_keeps_proportions_and_never_enlarges() {
    assert_eq!(
        kinds(DecodeOptions::new()).cached(1 << 20).max_side(20).get(0).unwrap().image.shape(),
        [14, 20, 3]
    );
    assert_eq!(
        kinds(DecodeOptions::new()).cached(1 << 20).max_side(99).get(0).unwrap().image.shape(),
        [37, 53, 3]
    );
}

#[test]
fn a_cache_after_a_random_step_is_refused() {
    assert_refused(
        numbered(2).transform_first(RandomHorizontalFlip::default()).cached(1 << 20).get(1),
        &["sample 1", "freeze"],
    );
    assert_eq!(
        numbered(2)
            .transform_first(CenterCrop::new(4))
            .cached(1 << 20)
            .get(1)
            .unwrap()
            .image
            .width(),
        4
    );
}
