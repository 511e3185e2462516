//! The JPEG decoder by itself: regions, reduced scales and indexes.

use std::io::{Cursor, Read};

use stoker_jpeg::{Decoder, Flaw, Header, Index, Reach, Region};
use stoker_vision::random::{Generator, rng, with_seed};
use stoker_vision::{Image, Layout};

/// From no index, through marks on some rows, to marks along each row.
const INDEX_BYTES: [usize; 5] = [0, 40, 170, 400, usize::MAX];

/// For the cases of `kinds` that are for this decoder alone.
pub fn shrink_of(name: &str) -> Option<usize> {
    let modes = ["whole/", "half/", "quarter/", "eighth/"];
    modes.iter().position(|mode| name.starts_with(mode)).map(|power| 1 << power)
}

fn random_region(rng: &mut Generator, size: [usize; 2], shrink: usize) -> Region {
    let [rows, columns] = size.map(|side| {
        let start = rng.below(side.div_ceil(shrink));
        start..start + 1 + rng.below(side.div_ceil(shrink) - start)
    });
    Region { rows, columns, shrink }
}

fn decode(
    file: &[u8],
    region: &Region,
    index: Option<(&Index, usize)>,
) -> stoker_jpeg::Result<Vec<u8>> {
    decode_with(file, region, index, Reach::Region)
}

/// Grey or RGB bytes.
fn decode_with(
    file: &[u8],
    region: &Region,
    index: Option<(&Index, usize)>,
    reach: Reach,
) -> stoker_jpeg::Result<Vec<u8>> {
    let mut decoder = Decoder::default();
    let pixels = decoder.decode(file, region, index, reach)?;
    let (width, channels) = (pixels.columns.len(), pixels.channels);
    let mut bytes = vec![0; region.rows.len() * width * channels];
    pixels.write(region.rows.start, &mut bytes);
    let mut wanted = Vec::new();
    for row in bytes.chunks(width * channels) {
        let row = row.chunks(channels).skip(region.columns.start - pixels.columns.start);
        row.take(region.columns.len())
            .for_each(|pixel| wanted.extend_from_slice(&pixel[..channels.min(3)]));
    }
    Ok(wanted)
}

/// Tries the whole, and regions at their first reading and at later ones.
pub fn first_wrong(file: &[u8], shrink: usize, expected: Image) -> Option<String> {
    let Header { height, width, .. } = Header::parse(file).unwrap();
    let whole =
        Region { rows: 0..height.div_ceil(shrink), columns: 0..width.div_ceil(shrink), shrink };
    let (channels, mut rng) = (expected.channels(), with_seed(file.len() as u64, rng));
    let expected = expected.with_layout(Layout::Hwc).to_vec::<u8>().unwrap();
    let is_wrong = |region: &Region, index: Option<(&Index, usize)>| {
        let rows = expected
            .chunks(whole.columns.len() * channels)
            .take(region.rows.end)
            .skip(region.rows.start);
        let part =
            rows.map(|row| &row[region.columns.start * channels..region.columns.end * channels]);
        let expected = Ok(Vec::from_iter(part).concat());
        [Reach::Whole, Reach::Region]
            .into_iter()
            .any(|reach| decode_with(file, region, index, reach) != expected)
    };
    if is_wrong(&whole, None) {
        return Some("the whole".into());
    }
    INDEX_BYTES.into_iter().find_map(|bytes| {
        let index = Index::default();
        let mut regions = (0..3).map(|_| random_region(&mut rng, [height, width], shrink));
        regions
            .find(|region| is_wrong(region, Some((&index, bytes))))
            .map(|region| format!("{region:?}, {bytes} bytes"))
    })
}

fn indexed_files() -> Vec<Vec<u8>> {
    let mut archive =
        zip::ZipArchive::new(Cursor::new(include_bytes!("../reference/kinds.zip"))).unwrap();
    let names = archive.file_names().map(|name| name.unwrap().into_owned());
    let names =
        Vec::from_iter(names.filter(|name| name.contains("/indexed-") && name.ends_with(".jpg")));
    assert_eq!(names.len(), 6);
    let read = |name: &String| {
        let mut content = Vec::new();
        archive.by_name(name).unwrap().read_to_end(&mut content).unwrap();
        content
    };
    names.iter().map(read).collect()
}

#[test]
fn an_index_changes_neither_the_pixels_nor_the_verdict_of_a_damaged_file() {
    let (mut rng, mut verdicts) = (with_seed(17, rng), [0; 2]);
    for whole in indexed_files() {
        for round in 0..80 {
            let (mut file, index) = (whole.clone(), Index::default());
            for _ in 0..round % 4 {
                file[700 + rng.below(whole.len() - 702)] = rng.below(255) as u8;
            }
            for _ in 0..4 {
                let shrink = 1 << rng.below(2);
                let region = random_region(&mut rng, [101, 150], shrink);
                let unindexed = decode(&file, &region, None);
                assert!(
                    decode(&file, &region, Some((&index, INDEX_BYTES[round % 5]))) == unindexed
                );
                let is_sound = Decoder::default()
                    .verify(&file)
                    .is_ok_and(|flaw| flaw.is_none_or(Flaw::is_harmless));
                for index in [&index, &Index::default()] {
                    let judged = decode_with(
                        &file,
                        &region,
                        Some((index, INDEX_BYTES[round % 5])),
                        Reach::Whole,
                    );
                    assert!(if is_sound { judged == unindexed } else { judged.is_err() });
                }
                verdicts[usize::from(unindexed.is_ok())] += 1;
            }
        }
    }
    assert!(verdicts.iter().all(|&count| count > 100), "{verdicts:?}");
}

#[test]
fn with_an_index_the_rows_above_a_region_are_not_read() {
    for mut file in indexed_files() {
        let (index, region) =
            (Index::default(), Region { rows: 80..101, columns: 90..150, shrink: 1 });
        let expected = decode(&file, &region, Some((&index, usize::MAX)));
        // The same number of bytes, with none that is stuffed, at the start of the first scan.
        let start = file.len() - Header::parse(&file).unwrap().scans.len();
        let plain = file[start..][..4].iter_mut().take_while(|byte| **byte != 0xff);
        plain.for_each(|byte| *byte = if *byte == 0xfe { 0 } else { 0xfe });
        assert!(decode(&file, &region, Some((&index, usize::MAX))) == expected);
        let has_restarts = file.windows(2).any(|marker| marker == [0xff, 0xd0]);
        assert!(has_restarts || decode(&file, &region, None) != expected);
    }
}

#[test]
fn the_index_of_another_file_is_not_followed() {
    let (file, index) = (indexed_files().swap_remove(0), Index::default());
    let region = Region { rows: 80..101, columns: 90..150, shrink: 1 };
    decode(&file, &region, Some((&index, usize::MAX))).unwrap();
    let start = file.len() - Header::parse(&file).unwrap().scans.len();
    let longer = [&file[..start], &[0x55; 9], &file[start..]].concat();
    assert!(decode(&longer, &region, Some((&index, usize::MAX))) == decode(&longer, &region, None));
}
