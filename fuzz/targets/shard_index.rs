#![no_main]

use burn_stoker::prelude::*;
use stoker_fuzz::{file, read_some, storage};

/// zlib's format with no compression, so that the checksums do not stop the fuzzer.
fn packed(json: &[u8]) -> Vec<u8> {
    let sums = json.iter().fold((1, 0), |(low, high), &byte| {
        let low = (low + u32::from(byte)) % 65521;
        (low, (high + low) % 65521)
    });
    let (len, checksum) = (json.len() as u16, sums.1 << 16 | sums.0);
    [&[0x78, 1, 1][..], &len.to_le_bytes(), &(!len).to_le_bytes(), json, &checksum.to_be_bytes()]
        .concat()
}

// The input is the header's JSON and each section's, a line each.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let parts: Vec<_> = input.split(|&byte| byte == b'\n').map(packed).collect();
    let header_len = (parts[0].len() as u32).to_le_bytes();
    file(
        "stoker.index",
        &[&b"stoker index\n\x01\0\0\0"[..], &header_len, &parts.concat()].concat(),
    );
    read_some(WebDataset::builder(file("0.tar", &[0; 4096])).storage(storage()).build());
});
