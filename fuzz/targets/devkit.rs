#![no_main]

use stoker_data::prelude::*;
use stoker_fuzz::{file, folder, read_some};

// The input is the meta.mat of ImageNet's devkit.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for name in ["val", "ILSVRC2012_devkit_t12/data"] {
        std::fs::create_dir_all(folder().join(name)).unwrap();
    }
    file("val/ILSVRC2012_val_00000001.JPEG", b"");
    file("ILSVRC2012_devkit_t12/data/ILSVRC2012_validation_ground_truth.txt", b"2");
    file("ILSVRC2012_devkit_t12/data/meta.mat", input);
    read_some(ImageNet::builder(folder()).split("val").build());
});
