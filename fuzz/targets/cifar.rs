#![no_main]

use stoker_data::prelude::*;
use stoker_fuzz::{assert_whole_or_refused, file, folder};

// The input is read both as loose records and as an archive.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let archive = file("archive", input);
    file("test_batch.bin", input);
    file("test.bin", input);
    for root in [folder(), &archive] {
        assert_whole_or_refused(Cifar10::builder().root(root).test());
        assert_whole_or_refused(Cifar100::builder().root(root).test());
    }
    assert_whole_or_refused(Cifar10::builder().root(&archive).train());
});
