#![no_main]

use stoker_data::prelude::*;
use stoker_fuzz::{decode_in_parts, stored_zlib};

fn chunk(kind: &[u8], content: &[u8]) -> Vec<u8> {
    let named = [kind, content].concat();
    let (len, checksum) = (content.len() as u32, crc32fast::hash(&named));
    [&len.to_be_bytes()[..], &named, &checksum.to_be_bytes()].concat()
}

// The input is a header, one further chunk and the filtered rows. The checksums are made here, so that
// they do not stop the fuzzer.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let &[width, height, bits, color, interlacing, further, ref rest @ ..] = input else { return };
    let Some((further, rows)) = rest.split_at_checked(further.into()) else { return };
    let header = [0, 0, 0, width, 0, 0, 0, height, bits, color, 0, 0, interlacing];
    let mut file = [b"\x89PNG\r\n\x1a\n".to_vec(), chunk(b"IHDR", &header)].concat();
    if let Some((kind, content)) = further.split_at_checked(4) {
        file.extend(chunk(kind, content));
    }
    stored_zlib(rows).chunks(200).for_each(|piece| file.extend(chunk(b"IDAT", piece)));
    file.extend(chunk(b"IEND", &[]));
    decode_in_parts(&file);

    let options = DecodeOptions::new().color(ColorMode::Unchanged).exif_orientation(false);
    let Ok(values) = options.decode(file.clone()).and_then(|image| image.to_vec::<u8>()) else {
        return;
    };
    if bits == 8 && color != 3 && !further.starts_with(b"tRNS") {
        let Ok(mut reader) = png::Decoder::new(std::io::Cursor::new(file)).read_info() else {
            return;
        };
        let mut expected = vec![0; reader.output_buffer_size().unwrap()];
        assert!(reader.next_frame(&mut expected).is_err() || values == expected);
    }
});
