#![no_main]

// BMP, WebP, GIF and PNM, with their orientations and palettes. The other formats have targets of their own.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if matches!(input.first(), Some(b'B' | b'R' | b'G' | b'P')) {
        stoker_fuzz::decode_in_parts(input);
    }
});
