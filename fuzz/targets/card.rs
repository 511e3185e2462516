#![no_main]

use stoker_data::prelude::*;
use stoker_fuzz::{file, folder, read_some, storage};

// The input is a repository's README, its `_info.json` and a pattern, with a zero between them.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.split(|&byte| byte == 0);
    file("README.md", parts.next().unwrap_or_default());
    file("_info.json", parts.next().unwrap_or(b"{}"));
    file("train-0.tar", &[0; 1024]);
    read_some(WebDataset::builder(folder()).storage(storage()).build());
    let pattern = String::from_utf8_lossy(parts.next().unwrap_or_default()).replace('/', "");
    let _ = WebDataset::builder(folder().join(format!("t{pattern}"))).storage(storage()).build();
});
