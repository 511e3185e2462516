//! `transform_first` and `transform`.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use burn_stoker::prelude::*;
use stoker_tests::*;

fn read(dataset: &impl Dataset<Sample>, index: usize) -> Vec<f32> {
    dataset.get(index).unwrap().image.to_vec().unwrap()
}

#[test]
fn a_chain_equals_the_composed_pipeline() {
    let first = || RandomResizedCrop::new(12);
    let chained = || numbered(9).transform_first(first()).transform(augmentation());
    let composed =
        || numbered(9).transform_first(Compose::new().then(first()).then(augmentation()));
    assert_eq!(read(&chained(), 4), read(&composed(), 4));
    assert!(
        epoch(&on_flex(chained()).build().unwrap()) == epoch(&on_flex(composed()).build().unwrap())
    );
}

#[test]
fn outside_a_loader_draws_follow_the_seed_the_index_and_its_count_of_reads() {
    let build = |seed| numbered(2).transform_first(augmentation()).seed(seed);
    let (a, b) = (build(1), build(1));
    let reads = [read(&a, 0), read(&a, 0), read(&a, 1)];
    assert_ne!(reads[0], reads[1]);
    assert_eq!([read(&b, 1), read(&b, 0), read(&b, 0)], [2, 0, 1].map(|at| reads[at].clone()));
    assert_ne!(read(&build(2), 0), reads[0]);
}

#[test]
fn nothing_runs_until_a_sample_is_read() {
    let calls = Arc::new(AtomicUsize::new(0));
    let counter = calls.clone();
    let counted = labelled([1, 0, 1]).with_classes(["no", "yes"]).unwrap().transform_first(
        Lambda::new(move |image| {
            counter.fetch_add(1, Ordering::Relaxed);
            Ok(image)
        }),
    );
    assert_eq!(
        (counted.labels(), counted.classes()),
        (vec![1, 0, 1], vec!["no".into(), "yes".into()])
    );
    assert_eq!(calls.load(Ordering::Relaxed), 0);
    counted.get(2).unwrap();
    assert_eq!(calls.load(Ordering::Relaxed), 1);
}

#[test]
fn a_closure_can_change_the_whole_item() {
    let rows = FromFn(3, |index| Ok(format!("{index}")))
        .transform(|text: String| Ok((ndarray::array![[0.5f32]], text.len() as f32 + 0.5)));
    let batch = on_flex(rows.transform_first(ToTensor::new()))
        .batch_size(3)
        .build()
        .unwrap()
        .iter()
        .next()
        .unwrap()
        .unwrap();
    assert_eq!(floats(batch.targets), [1.5; 3]);
}

#[test]
fn arrays_and_targets_must_agree() {
    assert_refused(
        ArrayDataset::new(ndarray::Array3::<u8>::zeros((3, 2, 2)), [0, 1]),
        &["3 images but 2 targets"],
    );
    assert_refused(
        ArrayDataset::new(ndarray::Array4::<u8>::zeros((1, 3, 8, 8)), [0]),
        &["channels first", "ImageStack::from_array"],
    );
    assert_refused(labelled([0, 2]).with_classes(["a", "b"]), &["sample 1", "label is 2"]);
}

#[test]
fn a_clone_goes_on_with_the_draws_of_its_original() {
    let pixels = |data: &dyn Dataset<Sample>| data.get(0).unwrap().image.to_vec::<f32>().unwrap();
    let [alone, cloned] =
        [(); 2].map(|()| stoker_tests::numbered(1).transform_first(stoker_tests::augmentation()));
    let expected = [pixels(&alone), pixels(&alone)];
    assert_ne!(expected[0], expected[1]);
    assert_eq!([pixels(&cloned.clone()), pixels(&cloned)], expected);
}
