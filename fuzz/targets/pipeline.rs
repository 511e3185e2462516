#![no_main]

use stoker_data::prelude::*;

/// A pipeline may ask for a huge image or a million operations, which is slow but no fault.
fn has_only_small_numbers(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_digit() && !".e-".contains(c))
        .filter_map(|word| word.parse::<f64>().ok())
        .all(|number| number.abs() <= 64.0)
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = text.parse::<Views>();
    let Ok(pipeline) = text.parse::<Compose>() else { return };
    let written = pipeline.to_toml().unwrap();
    assert_eq!(written.parse::<Compose>().unwrap().to_toml().unwrap(), written);
    if pipeline.steps().len() <= 3 && has_only_small_numbers(text) {
        let image = ndarray::Array3::from_shape_fn((7, 9, 3), |(y, x, c)| (y * 31 + x * c) as u8);
        let _ = stoker_data::random::with_seed(0, || pipeline.apply(image));
    }
});
