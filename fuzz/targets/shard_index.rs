#![no_main]

use stoker_data::prelude::*;
use stoker_fuzz::{file, read_some, storage, stored_zlib};

// The input is the header's JSON and each section's, a line each.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let parts: Vec<_> = input.split(|&byte| byte == b'\n').map(stored_zlib).collect();
    let header_len = (parts[0].len() as u32).to_le_bytes();
    file(
        "stoker.index",
        &[&b"stoker index\n\x01\0\0\0"[..], &header_len, &parts.concat()].concat(),
    );
    read_some(WebDataset::builder(file("0.tar", &[0; 4096])).storage(storage()).build());
});
