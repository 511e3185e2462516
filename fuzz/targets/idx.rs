#![no_main]

use stoker_data::prelude::*;
use stoker_fuzz::{assert_whole_or_refused, file, folder};

// The first byte says where the labels end and the images start.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&split, rest)) = input.split_first() else { return };
    let (labels, images) = rest.split_at(rest.len().min(split.into()));
    for stem in ["t10k", "emnist-letters-test"] {
        file(&format!("{stem}-labels-idx1-ubyte"), labels);
        file(&format!("{stem}-images-idx3-ubyte"), images);
    }
    assert_whole_or_refused(Mnist::builder().root(folder()).test());
    assert_whole_or_refused(Emnist::Letters.builder().root(folder()).test());
});
