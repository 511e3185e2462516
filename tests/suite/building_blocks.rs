//! Joining, zipping, filtering and relabelling datasets.

use std::path::PathBuf;
use std::sync::Arc;

use burn_stoker::dataset::Sharded;
use burn_stoker::prelude::*;
use stoker_tests::files::{image_folder, write};
use stoker_tests::*;
use tempfile::TempDir;

/// Two folders whose classes overlap. Their files are gone, unless `are_kept`.
fn two_folders(are_kept: bool) -> (TempDir, [ImageFiles; 2]) {
    let root =
        image_folder(["a/cat/1.png", "a/dog/2.png", "a/dog/3.png", "b/ant/4.png", "b/dog/5.png"]);
    let folders = ["a", "b"].map(|name| ImageFolder::open(root.path().join(name)).unwrap());
    if !are_kept {
        ["a", "b"].iter().for_each(|name| std::fs::remove_dir_all(root.path().join(name)).unwrap());
    }
    (root, folders)
}

/// Each sample's file and class, as in `1 cat`.
fn listed(dataset: &(impl Labelled + Paths)) -> Vec<String> {
    let line = |(index, label): (usize, usize)| {
        let file = dataset.path_of(index).unwrap_or("none".into());
        format!("{} {}", file.file_stem().unwrap().display(), dataset.classes()[label])
    };
    dataset.labels().into_iter().enumerate().map(line).collect()
}

#[test]
fn classes_are_matched_chosen_and_renamed_by_name_with_no_file_read() {
    let (_root, [first, second]) = two_folders(false);
    let both = Joined::new([first.clone(), second]).unwrap();
    assert_eq!(
        (both.labels(), both.lens(), both.locate(3)),
        (vec![0, 1, 1, 2, 1], vec![3, 2], (1, 0))
    );
    assert_eq!(listed(&both), ["1 cat", "2 dog", "3 dog", "4 ant", "5 dog"]);

    let chosen = both.clone().choose_classes(["ant", "cat"]).unwrap();
    assert_eq!(
        (chosen.labels(), listed(&chosen)),
        (vec![1, 0], vec!["1 cat".into(), "4 ant".into()])
    );
    let renamed =
        both.clone().rename_classes(|name| if name == "ant" { "insect" } else { "pet" }).unwrap();
    assert_eq!(
        (renamed.labels(), renamed.classes()),
        (vec![0, 0, 0, 1, 0], vec!["pet".into(), "insect".into()])
    );
    let odd = Subset::repeat(Subset::filter(both.clone(), |_, index| index % 2 == 1), 2).unwrap();
    assert_eq!(listed(&odd), ["2 dog", "4 ant", "2 dog", "4 ant"]);

    let arrays = labelled([1, 0]).with_classes(["dog", "eel"]).unwrap();
    let mixed = Joined::pair(first.transform_first(ToTensor::new()), arrays).unwrap();
    assert_eq!(listed(&mixed), ["1 cat", "2 dog", "3 dog", "none eel", "none dog"]);

    assert_refused(both.clone().choose_classes(["Cat"]), &["no class \"Cat\"", "\"cat\""]);
    assert_refused(both.clone().choose_classes(["cat", "cat"]), &["twice"]);
    assert_refused(Subset::repeat(both, usize::MAX), &["repeating", "memory"]);
}

#[test]
fn mapped_classes_are_the_labels_and_other_targets_leave_the_old_ones() {
    let parity = Retargeted::new(labelled([7, 4, 9]), |label| label % 2);
    assert_eq!(
        (parity.labels(), parity.classes().len(), parity.get(2).unwrap().target),
        (vec![1, 0, 1], 2, 1)
    );
    let halves = Retargeted::new(labelled([7, 4]), |label| label as f32 / 2.0);
    assert_eq!(
        (halves.labels(), halves.classes().len(), halves.get(0).unwrap().target),
        (vec![7, 4], 8, 3.5)
    );
}

#[test]
fn a_batch_has_its_labels_and_its_keys_through_every_wrapper() {
    let (root, [first, second]) = two_folders(true);
    let joined = Joined::pair(first.cached(1 << 20), Subset::new(second, [1, 0]).unwrap()).unwrap();
    let chosen =
        Arc::new(joined.choose_classes(["dog", "ant"]).unwrap().transform_first(augmentation()));
    let sampler = BlockShuffleSampler::new(&chosen).unwrap();
    let batch = on_flex(chosen.clone())
        .batch_size(4)
        .sampler(sampler)
        .build()
        .unwrap()
        .iter()
        .next()
        .unwrap()
        .unwrap();
    let (keys, seen) = (batch.keys(), Seen::from(batch));
    assert_eq!(sorted(seen.indices.clone()), [0, 1, 2, 3]);
    for ((key, index), target) in
        keys.into_iter().map(PathBuf::from).zip(seen.indices).zip(seen.targets)
    {
        assert_eq!(
            key,
            root.path().join(["a/dog/2.png", "a/dog/3.png", "b/dog/5.png", "b/ant/4.png"][index])
        );
        assert_eq!((Some(key), target), (chosen.path_of(index), index / 3));
    }
    assert!(chosen.blocks().is_ok());

    let rows =
        Subset::new(numbered(9).cached(1 << 20), [8, 2]).unwrap().transform_first(augmentation());
    let loader = on_flex(rows).batch_size(2).build().unwrap();
    for _ in 0..2 {
        assert_eq!(loader.iter().next().unwrap().unwrap().keys(), ["8", "2"]);
    }
}

#[test]
fn reading_a_batch_at_once_gives_the_same_draws_as_one_by_one() {
    let part = |count| numbered(count).transform_first(RandomCrop::new(12).padding(4));
    let batches = |get_many| {
        let joined = Joined::new([part(5), part(7)]).unwrap().transform_first(augmentation());
        epoch(&on_flex(joined).batch_size(5).shuffle(true).get_many(get_many).build().unwrap())
    };
    assert_eq!(batches(true), batches(false));
}

#[test]
fn zipped_samples_keep_their_places_and_have_draws_of_their_own() {
    let large =
        Compose::new().then(Resize::new(80)).then(RandomCrop::new(76)).then(ToTensor::new());
    let part = || numbered(6).transform_first(large.clone());
    let batches = |get_many| {
        let builder = on_flex(Zipped::new(part(), part()).unwrap()).batch_size(3).shuffle(true);
        let loader = builder.get_many(get_many).build().unwrap();
        Vec::from_iter(loader.iter().map(|pair| <[_; 2]>::from(pair.unwrap()).map(Seen::from)))
    };
    for [first, second] in batches(false) {
        assert!(first.targets == second.targets && first.images != second.images);
    }
    assert_eq!(batches(true), batches(false));

    let views = numbered(6).transform_views(Views::new([large.clone(), large.clone()]));
    let builder = on_flex(Zipped::new(part(), views).unwrap()).batch_size(3);
    let loader = builder.batcher((MixUp::new(6), ImageBatcher::new())).build().unwrap();
    let (mixed, unlabelled) = loader.iter().next().unwrap().unwrap();
    assert_eq!((mixed.targets.dims(), unlabelled.views.len()), ([3, 6], 2));
    assert_refused(Zipped::new(numbered(2), numbered(3)), &["2 and 3"]);
}

#[test]
fn the_objects_of_joined_detection_data_are_matched_by_name() {
    let yolo = |names: &str| {
        let root = image_folder(["images/train/a.png"]);
        write(root.path().join("labels/train/a.txt"), "0 .5 .5 .2 .2\n1 .5 .5 .4 .4\n");
        let description =
            write(root.path().join("data.yaml"), format!("train: images/train\nnames: {names}"));
        (Yolo::open(description).unwrap(), root)
    };
    let [(first, _one), (second, _other)] = ["[cat, dog]", "[ant, cat]"].map(yolo);
    let labels = |sample: Sample<Instances>| {
        Vec::from_iter(sample.target.objects().iter().map(Instance::label))
    };
    let both = Joined::new([first, second.clone()]).unwrap();
    assert_eq!([0, 1].map(|index| labels(both.get(index).unwrap())), [[0, 1], [2, 0]]);
    assert_eq!(both.parts()[1].classes(), ["cat", "dog", "ant"]);
    assert_eq!([0, 1, 2].map(|label| both.parts()[1].category_id(label)), [Some(1), None, Some(0)]);
    let cats = second.choose_classes(["cat"]).unwrap();
    assert_eq!((labels(cats.get(0).unwrap()), cats.category_id(0)), (vec![0], Some(1)));
    assert_close(
        &cats.get(0).unwrap().target.objects()[0].coordinates(BoxFormat::Xywh)[2..],
        &[4.8; 2],
        1e-5,
    );
}
