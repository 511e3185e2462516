#![no_main]

use stoker_data::prelude::*;
use stoker_fuzz::{file, folder, image, move_some};

// The input is Labelme's file and a legend of masks, with a zero between them.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.split(|&byte| byte == 0).chain(std::iter::repeat(&[][..]));
    image();
    file("a_mask.pgm", b"P5 1 1 255 \x01");
    file("a.json", parts.next().unwrap_or_default());
    file("labelmap.txt", parts.next().unwrap_or_default());
    let data = DataPath::new(folder());
    move_some(data.clone().read_as(DataLayout::Labelme).drop_bad_boxes(true).build_instances());
    if let Err(error) = data.read_as(DataLayout::Masks).build_masks() {
        assert!(error.path().is_some(), "{error}");
    }
});
