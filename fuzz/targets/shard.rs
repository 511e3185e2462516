#![no_main]

use stoker_data::prelude::*;
use stoker_fuzz::{file, read_some, storage};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let data =
        WebDataset::builder(file("data.tar", input)).storage(storage()).drop_unlabelled(true);
    read_some(data.build());
    read_some(data.build_text("txt"));
    let _ = data.build_masks();
});
