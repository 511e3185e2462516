#![no_main]

use stoker_data::prelude::*;
use stoker_fuzz::{file, read_some};

// The input is read as many images, as one image, and as tokens.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let path = file(if input.starts_with(b"PK") { "a.npz" } else { "a.npy" }, input);
    for stays_on_disk in [false, true] {
        match Npy::builder(&path).memory_map(stays_on_disk).build_unlabelled() {
            Ok(images) => {
                images.iter().take(3).flatten().for_each(|mut own| drop(own.image.load()))
            }
            Err(error) => assert!(error.path().is_some(), "{error}"),
        }
    }
    read_some(Ok(ImageFiles::new([(&path, ())])));
    for format in [TokenFormat::Npy, TokenFormat::U16] {
        let Ok(tokens) = TokenFile::open(&path, format) else { continue };
        if let Ok(read) = tokens.read(0..tokens.len()) {
            assert_eq!(read.len(), tokens.len());
        }
    }
});
