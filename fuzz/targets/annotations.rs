#![no_main]

use burn_stoker::prelude::*;
use stoker_fuzz::{file, folder};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(coco) = CocoDetection::open(folder(), file("coco.json", input)) else { return };
    for boxes in coco.files().targets() {
        assert!(boxes.labels().iter().all(|&label| label < coco.classes().len()));
        assert!(boxes.coordinates().as_flattened().iter().all(|value| value.is_finite()));
    }
});
