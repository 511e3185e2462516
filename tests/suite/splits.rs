use burn_stoker::prelude::*;
use stoker_tests::*;

fn class_sizes(dataset: &impl Labelled) -> Vec<usize> {
    (0..3)
        .map(|class| dataset.labels().into_iter().filter(|&label| label == class).count())
        .collect()
}

fn unbalanced() -> ArrayDataset {
    labelled([vec![0; 60], vec![1; 30], vec![2; 10]].concat())
}

#[test]
fn a_subset_reads_the_given_indices() {
    let subset = Subset::new(numbered(10), [7, 2]).unwrap();
    assert_eq!((subset.get(0).unwrap().target, subset.labels()), (7, vec![7, 2]));
    assert_refused(Subset::new(numbered(10), [10]), &["index 10"]);
}

#[test]
fn a_random_split_covers_everything_once() {
    let parts = random_split(numbered(11), [0.5, 0.25, 0.25], 1).unwrap();
    // PyTorch gives these lengths too.
    assert_eq!(parts.each_ref().map(|part| part.len()), [6, 3, 2]);
    assert_eq!(sorted(parts.iter().flat_map(Labelled::labels)), sorted(0..11));
    let first = |seed| random_split(numbered(11), [6, 5], seed).unwrap()[0].indices().to_vec();
    assert_eq!(first(1), parts[0].indices());
    assert_ne!(first(1), first(2));
    assert_refused(random_split(numbered(11), [6, 6], 0), &["[6, 6]", "11 samples"]);
    assert_refused(random_split(numbered(11), [0.5, 0.6], 0), &["add up to 1"]);
}

#[test]
fn each_part_takes_its_own_transforms() {
    let [train, valid] = random_split(numbered(10), [8, 2], 0).unwrap();
    let (train, valid) =
        (train.transform_first(RandomCrop::new(5)), valid.transform_first(CenterCrop::new(9)));
    assert_eq!([train.get(0), valid.get(0)].map(|sample| sample.unwrap().image.width()), [5, 9]);
}

#[test]
fn a_stratified_split_keeps_the_class_proportions() {
    let parts = stratified_split(unbalanced(), [0.7, 0.2, 0.1], 0).unwrap();
    assert_eq!(parts.each_ref().map(class_sizes), [[42, 21, 7], [12, 6, 2], [6, 3, 1]]);
    assert_eq!(sorted(parts.iter().flat_map(|part| part.indices().to_vec())), sorted(0..100));
}

#[test]
fn folds_hold_each_sample_out_once() {
    let stratified = stratified_k_fold(unbalanced(), 5, 0).unwrap();
    assert!(stratified.iter().all(|fold| class_sizes(&fold.valid) == [12, 6, 2]));
    for folds in [k_fold(unbalanced(), 3, 0).unwrap(), stratified] {
        assert_eq!(
            sorted(folds.iter().flat_map(|fold| fold.valid.indices().to_vec())),
            sorted(0..100)
        );
        assert!(
            folds.iter().all(|fold| sorted([fold.train.indices(), fold.valid.indices()].concat())
                == sorted(0..100))
        );
    }
    assert_refused(k_fold(numbered(3), 4, 0), &["k is 4"]);
}

#[test]
fn a_few_samples_of_each_class_can_be_chosen() {
    let chosen = indices_per_class(&unbalanced(), 4, 0).unwrap();
    assert_ne!(chosen, indices_per_class(&unbalanced(), 4, 1).unwrap());
    assert_eq!(class_sizes(&Subset::new(unbalanced(), chosen).unwrap()), [4, 4, 4]);
    assert_refused(
        indices_per_class(&unbalanced().with_classes(["a", "b", "rare"]).unwrap(), 11, 0),
        &["\"rare\"", "only 10"],
    );
}

#[test]
fn a_batch_of_a_fold_names_its_files() {
    let names = ["a/0.png", "a/1.png", "b/2.png", "b/3.png"];
    let root = stoker_tests::files::image_folder(names);
    let part = Subset::new(ImageFolder::open(root.path()).unwrap(), [3, 1]).unwrap();
    let loader = on_flex(part.cached(1 << 20).transform_first(ToTensor::new())).batch_size(2);
    let batch = loader.build().unwrap().iter().next().unwrap().unwrap();
    assert_eq!(batch.paths, [3, 1].map(|index| Some(root.path().join(names[index]))));
}
