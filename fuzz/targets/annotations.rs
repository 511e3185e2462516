#![no_main]

use stoker_data::prelude::*;
use stoker_fuzz::{file, folder, image, move_some};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    image();
    let builder = CocoDetection::builder(folder(), file("coco.json", input));
    move_some(builder.clone().drop_bad_boxes(true).keep_crowds(true).build_instances());
    let Ok(coco) = builder.build() else { return };
    for boxes in coco.files().targets() {
        assert!(boxes.labels().iter().all(|&label| label < coco.classes().len()));
        assert!(boxes.coordinates().as_flattened().iter().all(|value| value.is_finite()));
    }
});
