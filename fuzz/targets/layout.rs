#![no_main]

use stoker_data::prelude::*;
use stoker_fuzz::{file, storage};

// The input is a folder's files, with a zero between them: each a path, a line break and its content.
// They go into a tar file, whose members reach no other path of this machine.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut archive = tar::Builder::new(Vec::new());
    for member in input.split(|&byte| byte == 0).take(40) {
        let mut parts = member.splitn(2, |&byte| byte == b'\n');
        let name = String::from_utf8_lossy(parts.next().unwrap_or_default());
        let content = parts.next().unwrap_or(b"P5 1 1 255 \x01");
        // An annotation must name no path outside the archive.
        let before = [b" ", content].concat().into_iter();
        if before.zip(content).any(|(before, &byte)| {
            byte == b'/' && !(before.is_ascii_alphanumeric() || before == b'<')
        }) {
            return;
        }
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        if archive.append_data(&mut header, &*name, content).is_err() {
            return;
        }
    }
    let path = file("data.tar", &archive.into_inner().unwrap());
    match DataPath::new(path).storage(storage()).open() {
        Ok(data) => data.iter().take(3).for_each(drop),
        Err(error) => assert!(error.path().is_some(), "{error}"),
    }
});
