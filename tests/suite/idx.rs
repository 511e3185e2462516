//! MNIST and its relatives.

use burn_stoker::prelude::*;
use stoker_tests::files::{gzip, idx, write};
use stoker_tests::*;
use tempfile::tempdir;

const PIXELS: [u8; 12] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12];

fn open(images: &[u8], labels: &[u8]) -> burn_stoker::Result<ArrayDataset> {
    let root = tempdir().unwrap();
    write(root.path().join("train-images-idx3-ubyte"), images);
    write(root.path().join("train-labels-idx1-ubyte"), labels);
    Mnist::builder().root(root.path()).train()
}

#[test]
fn the_embedded_sample_opens() {
    let fashion = FashionMnist::builder().root(FASHION_SAMPLE);
    let (train, test) = (fashion.train().unwrap(), fashion.test().unwrap());
    assert_eq!(
        (train.len(), test.len(), train.get(0).unwrap().image.shape()),
        (6000, 1000, [28, 28, 1])
    );
    assert_eq!(train.classes()[train.labels()[0]], "Ankle boot");
}

#[test]
fn every_usual_name_folder_and_compression_gives_the_same_data() {
    for folder in ["", "mnist", "MNIST/raw", "raw"] {
        for (separator, suffix, layers) in
            [('-', "", 0), ('-', ".gz", 1), ('.', "", 0), ('.', ".gz", 2), ('-', ".gz", 0)]
        {
            let root = tempdir().unwrap();
            for (stem, axes, content) in
                [("images", 3, idx(&[2, 2, 3], &PIXELS)), ("labels", 1, idx(&[2], &[9, 4]))]
            {
                let content = (0..layers).fold(content, |content, _| gzip(&content));
                write(
                    root.path()
                        .join(folder)
                        .join(format!("t10k-{stem}{separator}idx{axes}-ubyte{suffix}")),
                    content,
                );
            }
            let mnist = Mnist::builder().root(root.path()).test().unwrap();
            let image = mnist.get(1).unwrap().image;
            assert_eq!(
                (mnist.labels(), image.shape(), image.to_vec::<u8>().unwrap()),
                (vec![9, 4], [2, 3, 1], PIXELS[6..].to_vec())
            );
        }
    }
}

#[test]
fn one_familys_files_are_not_read_as_anothers() {
    assert_refused(
        Mnist::builder().root(FASHION_SAMPLE).train(),
        &["train-labels", "belongs to FashionMnist"],
    );
    assert_refused(Kmnist::builder().root(FASHION_SAMPLE).test(), &["belongs to FashionMnist"]);
}

#[test]
fn kmnist_has_its_own_folder_and_names() {
    let root = tempdir().unwrap();
    write(root.path().join("KMNIST/raw/train-images-idx3-ubyte"), idx(&[2, 2, 3], &PIXELS));
    write(root.path().join("KMNIST/raw/train-labels-idx1-ubyte"), idx(&[2], &[0, 9]));
    assert_eq!(Kmnist::builder().root(root.path()).train().unwrap().classes()[9], "wo");
    assert_refused(
        Mnist::builder().root(root.path()).train(),
        &["train-images-idx3-ubyte.gz", "download(true)"],
    );
}

#[test]
fn emnist_is_upright_and_its_letters_start_at_a() {
    let root = tempdir().unwrap();
    for (variant, labels) in [("letters", [1, 26]), ("balanced", [10, 46])] {
        write(
            root.path().join(format!("gzip/emnist-{variant}-test-images-idx3-ubyte.gz")),
            gzip(&idx(&[2, 2, 3], &PIXELS)),
        );
        write(
            root.path().join(format!("gzip/emnist-{variant}-test-labels-idx1-ubyte.gz")),
            gzip(&idx(&[2], &labels)),
        );
    }
    for (variant, names) in [(Emnist::Letters, ["a", "z"]), (Emnist::Balanced, ["A", "t"])] {
        let emnist = variant.builder().root(root.path()).test().unwrap();
        assert_eq!(
            emnist
                .labels()
                .into_iter()
                .map(|label| emnist.classes()[label].clone())
                .collect::<Vec<_>>(),
            names
        );
        let image = emnist.get(0).unwrap().image;
        assert_eq!(
            (image.shape(), image.to_vec::<u8>().unwrap()),
            ([3, 2, 1], vec![1, 4, 2, 5, 3, 6])
        );
    }
    assert_refused(
        Emnist::ByClass.builder().root(root.path()).train(),
        &["emnist-byclass-train-images", "gzip.zip"],
    );
}

#[test]
fn damaged_files_are_refused_by_name() {
    let (images, labels) = (idx(&[2, 2, 3], &PIXELS), idx(&[2], &[0, 1]));
    let huge = idx(&[2, u32::MAX, u32::MAX], &PIXELS);
    for claims_more in [huge.clone(), gzip(&huge), gzip(&idx(&[2, 2, 4], &PIXELS))] {
        assert_refused(open(&claims_more, &labels), &["train-images", "holds less"]);
    }
    assert_refused(open(&idx(&[2, 2, 2], &PIXELS), &labels), &["train-images", "holds more"]);
    assert_refused(
        open(&images, &idx(&[3], &[0, 1, 2])),
        &["2 images", "train-labels", "3 labels"],
    );
    assert_refused(
        open(&images, &idx(&[2], &[0, 10])),
        &["sample 1", "train-labels", "label is 10"],
    );
    assert_refused(open(&labels, &images), &["train-images", "not an IDX file"]);
    assert_refused(open(b"<html></html>", &labels), &["not an IDX file"]);
    for file in [gzip(&images), images] {
        for len in 0..file.len() {
            assert_refused(open(&file[..len], &labels), &["train-images", "replace it"]);
        }
    }
}
