#![no_main]

use stoker_data::prelude::*;
use stoker_fuzz::{file, read_some, storage};

// The library catches the `parquet` crate's panics, at which libFuzzer's hook would stop first.
libfuzzer_sys::fuzz_target!(init: std::panic::set_hook(Box::new(|_| {})), |input: &[u8]| {
    let data = Parquet::builder(file("data.parquet", input)).storage(storage());
    read_some(data.build());
    read_some(data.build_multi_label());
    read_some(data.build_unlabelled());
});
