#![no_main]

use stoker_data::prelude::*;
use stoker_fuzz::{file, folder, image, move_some};

// The input is YOLO's rows, its `data.yaml` without the folders, and VOC's XML, with a zero between them.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.split(|&byte| byte == 0).chain(std::iter::repeat(&[][..]));
    let mut part = || parts.next().unwrap_or_default();
    image();
    file("a.txt", part());
    // The folders are fixed, so that no input names others of this machine.
    let yaml = file("data.yaml", &[b"path: .\ntrain: .\n", part()].concat());
    file("a.xml", part());
    move_some(Yolo::builder(yaml).drop_bad_boxes(true).build());
    move_some(Voc::builder(folder()).drop_bad_boxes(true).build());
});
