#![no_main]

use stoker_data::prelude::*;
use stoker_fuzz::{assert_whole_or_refused, file, folder};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    file("test_batch", input);
    assert_whole_or_refused(Cifar10::builder().root(folder()).test());
});
