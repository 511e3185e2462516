#![no_main]

use stoker_data::prelude::*;
use stoker_fuzz::{file, read_some, storage};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let name = if input.starts_with(b"PK") { "data.zip" } else { "data.tar" };
    let folder = ImageFolder::builder(file(name, input)).storage(storage());
    read_some(folder.build());
    read_some(folder.build_unlabelled());
});
