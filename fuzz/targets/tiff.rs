#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if input.starts_with(b"II") || input.starts_with(b"MM") {
        stoker_fuzz::decode_in_parts(input);
    }
});
