use burn_stoker::prelude::*;
use stoker_tests::files::{cifar_pixels, cifar_record, gzip, list, tar, write};
use stoker_tests::*;
use tempfile::tempdir;

/// The training files, out of order as in the official archive. In order, their labels count from 0.
fn training_files() -> Vec<(&'static str, Vec<u8>)> {
    let file = |labels: &[u8]| labels.iter().flat_map(|&label| cifar_record(&[label])).collect();
    vec![
        ("cifar-10-batches-bin/data_batch_4.bin", file(&[5, 6, 7])),
        ("cifar-10-batches-bin/data_batch_1.bin", file(&[0, 1])),
        ("cifar-10-batches-bin/data_batch_5.bin", file(&[8, 9])),
        ("cifar-10-batches-bin/data_batch_3.bin", file(&[3, 4])),
        ("cifar-10-batches-bin/data_batch_2.bin", file(&[2])),
    ]
}

#[track_caller]
pub fn assert_counts_to_ten(cifar: burn_stoker::Result<ArrayDataset>) {
    let cifar = cifar.unwrap();
    assert_eq!((cifar.labels(), cifar.classes()[9].as_str()), (sorted(0..10), "truck"));
    for index in 0..10 {
        let image = cifar.get(index).unwrap().image;
        assert_eq!(
            (image.shape(), image.to_vec::<u8>().unwrap()),
            ([3, 32, 32], cifar_pixels(index as u8))
        );
    }
}

#[test]
fn loose_files_open_from_their_folder_or_the_one_above() {
    let root = tempdir().unwrap();
    for (name, content) in training_files() {
        write(root.path().join(name), content);
    }
    assert_counts_to_ten(Cifar10::builder().root(root.path()).train());
    assert_counts_to_ten(Cifar10::builder().root(root.path().join("cifar-10-batches-bin")).train());

    let third = root.path().join("cifar-10-batches-bin/data_batch_3.bin");
    write(&third, &cifar_record(&[1])[..3000]);
    assert_refused(
        Cifar10::builder().root(root.path()).train(),
        &["data_batch_3.bin", "3073-byte records"],
    );
    write(&third, cifar_record(&[10]));
    assert_refused(Cifar10::builder().root(root.path()).train(), &["data_batch_3.bin", "label 10"]);
    std::fs::remove_file(third).unwrap();
    assert_refused(Cifar10::builder().root(root.path()).train(), &["data_batch_3.bin", "missing"]);
    assert_refused(
        Cifar10::builder().root(root.path()).test(),
        &["cifar-10-binary.tar.gz", "download(true)"],
    );
}

#[test]
fn the_archive_opens_and_none_of_its_members_is_written() {
    let outer = tempdir().unwrap();
    let root = outer.path().join("root");
    let outside = write(outer.path().join("outside.bin"), cifar_record(&[0]));
    let mut members = training_files();
    members.push(("../escaped.txt", b"escaped".to_vec()));
    members.push(("cifar-10-batches-bin/test_batch.bin", b"->../../outside.bin".to_vec()));
    let archive = write(root.join("cifar-10-binary.tar.gz"), gzip(&tar(&members)));

    assert_counts_to_ten(Cifar10::builder().root(&root).train());
    assert_counts_to_ten(Cifar10::builder().root(&archive).train());
    assert_refused(Cifar10::builder().root(&root).test(), &["holds no file test_batch.bin"]);
    assert_eq!(
        (list(outer.path()), list(&root)),
        (vec!["outside.bin".into(), "root".into()], vec!["cifar-10-binary.tar.gz".into()])
    );
    assert_eq!(std::fs::read(outside).unwrap(), cifar_record(&[0]));
}

#[test]
fn a_damaged_archive_is_refused() {
    let root = tempdir().unwrap();
    let whole = gzip(&tar(&training_files()));
    let mut wrong_checksum = whole.clone();
    wrong_checksum[whole.len() - 6] ^= 1;
    for damaged in [&whole[..whole.len() / 2], &wrong_checksum, b"<html>Not found</html>"] {
        write(root.path().join("cifar-10-binary.tar.gz"), damaged);
        assert_refused(
            Cifar10::builder().root(root.path()).train(),
            &["cifar-10-binary.tar.gz", "replace it"],
        );
    }
}

#[test]
fn cifar_100_has_fine_and_coarse_labels() {
    let root = tempdir().unwrap();
    write(
        root.path().join("cifar-100-binary/test.bin"),
        [cifar_record(&[11, 19]), cifar_record(&[13, 99])].concat(),
    );
    for (coarse, count, names) in [
        (false, 100, ["cattle", "worm"]),
        (true, 20, ["large_omnivores_and_herbivores", "non-insect_invertebrates"]),
    ] {
        let cifar = Cifar100::builder().root(root.path()).coarse_labels(coarse).test().unwrap();
        assert_eq!(cifar.classes().len(), count);
        assert_eq!([0, 1].map(|index| cifar.classes()[cifar.labels()[index]].clone()), names);
        assert_eq!(cifar.get(1).unwrap().image.to_vec::<u8>().unwrap(), cifar_pixels(99));
    }
}
