//! A saved state fits only the same samples in the same order, wherever they are stored.

use std::path::Path;

use burn::data::dataset::transform::MapperDataset;
use burn_stoker::loader::LoaderState;
use burn_stoker::prelude::*;
use stoker_tests::files::{png, tar, write, zip};
use stoker_tests::shards::{Fixtures, write_shards};
use stoker_tests::*;

const LEN: usize = 12;

fn loader<I: Send + 'static>(dataset: impl Dataset<I> + 'static) -> Loader<usize> {
    struct Count;

    impl<I> burn::data::dataloader::batcher::Batcher<I, usize> for Count {
        fn batch(&self, items: Vec<I>, _: &burn::tensor::Device) -> usize {
            items.len()
        }
    }

    on_flex(dataset).batch_size(4).shuffle(true).burn_batcher(Count).build().unwrap()
}

fn state<I: Send + 'static>(dataset: impl Dataset<I> + 'static) -> LoaderState {
    let loader = loader(dataset);
    loader.iter().next().unwrap().unwrap();
    serde_json::from_str(&serde_json::to_string(&loader.state().unwrap()).unwrap()).unwrap()
}

/// Files with one class, so that only their names tell them apart.
fn files(root: &Path, numbers: impl IntoIterator<Item = usize>) -> ImageFiles {
    let file = |number: usize| write(root.join(format!("{number}.png")), png(number as u8));
    ImageFiles::new(numbers.into_iter().map(|number| (file(number), 0)))
}

fn swapped() -> Vec<usize> {
    let mut numbers = Vec::from_iter(0..LEN);
    numbers.swap(4, 9);
    numbers
}

#[test]
fn files_in_another_order_are_refused_beneath_every_wrapper_and_moved_ones_are_not() {
    let (here, there) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let wrappers: [fn(ImageFiles) -> Loader<usize>; 9] = [
        loader,
        |files| loader(std::sync::Arc::new(files).transform_first(ToTensor::new())),
        |files| loader(files.cached(0).transform(ToTensor::new())),
        |files| loader(Subset::new(files, 2..LEN).unwrap()),
        |files| loader(Joined::new([files.clone(), files]).unwrap()),
        |files| loader(Retargeted::new(files, |_| ())),
        |files| loader(Tiles::grid(files, 6, 0).unwrap()),
        |files| loader(Zipped::new(numbered(LEN), files).unwrap()),
        |files| loader(MapperDataset::new(files, ToTensor::new().into_mapper())),
    ];
    for wrap in wrappers {
        let saved = wrap(files(here.path(), 0..LEN)).state().unwrap();
        wrap(files(there.path(), 0..LEN)).restore(&saved).unwrap();
        for (root, numbers) in
            [(&here, swapped()), (&there, swapped()), (&here, Vec::from_iter(1..=LEN))]
        {
            assert_refused(
                wrap(files(root.path(), numbers)).restore(&saved),
                &["another order", "set_epoch"],
            );
        }
    }
}

#[test]
fn repacked_data_restores_unless_its_order_has_changed() {
    let fixtures = Fixtures::empty();
    let members = |order: &[usize]| {
        let each = order.iter().enumerate().flat_map(|(key, &number)| {
            [
                (format!("{key:04}.png"), png(number as u8)),
                (format!("{key:04}.cls"), (number / 4).to_string().into()),
            ]
        });
        let (names, contents): (Vec<_>, Vec<_>) = each.unzip();
        tar(&Vec::from_iter(names.iter().map(String::as_str).zip(contents)))
    };
    let shard = |name: &str, order: &[usize]| {
        WebDataset::builder(write(fixtures.path(name), members(order)))
            .storage(fixtures.storage())
            .build()
            .unwrap()
    };
    let names = Vec::from_iter((0..LEN).map(|number| format!("{}/{number:02}.png", number / 4)));
    let contents = Vec::from_iter(names.iter().map(String::as_str).zip((0..).map(png)));
    contents
        .iter()
        .for_each(|(name, content)| drop(write(fixtures.path("folder").join(name), content)));
    let saved = state(ImageFolder::open(fixtures.path("folder")).unwrap());

    let zipped = ImageFolder::open(write(fixtures.path("all.zip"), zip(&contents))).unwrap();
    for repacked in [zipped, shard("same.tar", &Vec::from_iter(0..LEN))] {
        let loader = loader(repacked);
        loader.restore(&saved).unwrap();
        assert_eq!(loader.iter().map(Result::unwrap).collect::<Vec<_>>().len(), 2);
    }
    assert_refused(loader(shard("other.tar", &swapped())).restore(&saved), &["another order"]);
}

#[test]
fn shards_subsets_and_arrays_in_another_order_are_refused() {
    let fixtures = Fixtures::empty();
    write_shards(&fixtures.path(""), 2, 6, 0);
    let shards = |pattern| {
        WebDataset::builder(fixtures.path(pattern))
            .storage(fixtures.storage())
            .build_unlabelled()
            .unwrap()
    };
    let joined = |names: [&'static str; 2]| Joined::unmatched(names.map(shards));
    let saved = state(shards("{0..1}.tar"));
    loader(joined(["0.tar", "1.tar"])).restore(&saved).unwrap();
    assert_refused(loader(joined(["1.tar", "0.tar"])).restore(&saved), &["another order"]);

    let subset = |indices| Subset::new(FromFn(2 * LEN, Ok), indices).unwrap();
    let saved = state(subset(0..LEN));
    loader(subset(0..LEN)).restore(&saved).unwrap();
    assert_refused(loader(subset(LEN..2 * LEN)).restore(&saved), &["another subset"]);

    assert_refused(loader(labelled(swapped())).restore(&state(numbered(LEN))), &["other labels"]);
}

#[test]
fn the_same_files_with_a_corrected_label_restore() {
    let root = tempfile::tempdir().unwrap();
    let original = files(root.path(), 0..LEN);
    let corrected =
        ImageFiles::new((0..LEN).map(|index| (original.path(index), usize::from(index == 3))));
    loader(corrected).restore(&state(original)).unwrap();
}
