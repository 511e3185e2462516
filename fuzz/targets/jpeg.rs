#![no_main]

use stoker_data::prelude::*;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let file = [&[0xff, 0xd8, 0xff], input.get(3..).unwrap_or_default()].concat();
    let _ = DecodeOptions::new().max_pixels(1 << 14).takes_notes(true).decode(file.clone());
    let Ok(image) = DecodeOptions::new().max_pixels(1 << 14).decode(file) else { return };
    let _ = stoker_data::random::with_seed(input.len() as u64, || {
        RandomResizedCrop::new(4).apply(&image)
    });
    let _ = image.to_vec::<u8>();
});
