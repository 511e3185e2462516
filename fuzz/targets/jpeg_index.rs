#![no_main]

use stoker_jpeg::{Decoder, Header, Index, Reach, Region};

// The last bytes choose the regions, and the index's size. An index must change nothing.
libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((file, &[bytes, ref choices @ ..])) = input.split_last_chunk::<11>() else { return };
    let Ok(Header { height, width, .. }) = Header::parse(file) else { return };
    if height * width > 1 << 15 {
        return;
    }
    let (index, mut decoder) = (Index::default(), Decoder::default());
    for &[top, left, down, across, power] in choices.as_chunks().0 {
        let shrink = 1usize << (power % 4);
        let [rows, columns] =
            [(height, top, down), (width, left, across)].map(|(side, at, len)| {
                let (side, at) = (side.div_ceil(shrink), usize::from(at));
                at % side..side.min(at % side + 1 + usize::from(len))
            });
        let region = Region { rows, columns, shrink };
        let reach = if power & 4 == 0 { Reach::Region } else { Reach::Whole };
        let mut decode = |index| {
            let pixels = decoder.decode(file, &region, index, reach).ok()?;
            let mut values = vec![0; region.rows.len() * pixels.columns.len() * pixels.channels];
            pixels.write(region.rows.start, &mut values);
            Some(values)
        };
        assert!(decode(Some((&index, 4 * usize::from(bytes)))) == decode(None));
    }
});
