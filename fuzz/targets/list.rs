#![no_main]

use stoker_data::prelude::*;
use stoker_fuzz::file;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let list = ImageList::builder(file("list.csv", input)).allow_missing(true);
    if let Ok(files) = list.build() {
        let classes = files.classes().len();
        assert!(files.labels().iter().all(|&label| label < classes));
    }
    for files in [list.build_multi_label(), list.build_values(["x", "y"])].into_iter().flatten() {
        assert!(files.targets().all(|target| target.len() == files.target_names().len()));
        assert!(files.targets().flatten().all(|value| value.is_finite()));
    }
    let _ = list.encoding("windows-1252").classes(["cat", "7"]).build();
});
