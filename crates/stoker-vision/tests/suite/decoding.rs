//! Files of every kind, against Pillow's pixels.

use std::path::PathBuf;

use stoker_vision::random::with_seed;
use stoker_vision::transform::*;
use stoker_vision::{ColorMode, DecodeOptions, Depth, ErrorKind, Image, PaddingMode};

use crate::support::{assert_refused, largest_difference, reference, values};

fn path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/reference/images", name].iter().collect()
}

fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(path(name)).unwrap()
}

fn names() -> Vec<String> {
    let names: Vec<_> = path("")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    assert!(names.len() > 40);
    names
}

fn loaded(image: stoker_vision::Result<Image>) -> stoker_vision::Result<Image> {
    image.and_then(|mut image| image.load().map(|()| image))
}

fn mean_difference(a: &Image, b: &Image) -> f32 {
    assert_eq!((a.size(), a.channels()), (b.size(), b.channels()));
    let (a, b) = (values(a), values(b));
    a.iter().zip(&b).map(|(a, b)| (a - b).abs()).sum::<f32>() / a.len() as f32
}

#[test]
fn every_kind_of_file_decodes_upright_to_pillows_rgb() {
    for name in names() {
        let (image, expected) = (loaded(Image::open(path(&name))).unwrap(), reference(&name));
        assert_eq!(
            (image.size(), image.channels(), image.depth()),
            (expected.size(), 3, expected.depth()),
            "{name}"
        );
        assert_eq!(largest_difference(&values(&image), &values(&expected)), 0.0, "{name}");
    }
}

#[test]
fn colour_modes_give_grey_or_the_files_own_channels() {
    let open = |color, name| DecodeOptions::new().color(color).open(path(name)).unwrap();
    assert_eq!(
        values(&open(ColorMode::Unchanged, "palette.png")),
        values(&reference("palette_indices"))
    );
    assert!(
        largest_difference(
            &values(&open(ColorMode::Gray, "alpha.png")),
            &values(&reference("alpha_as_gray"))
        ) <= 1.0
    );
    for (name, channels) in [
        ("gray.jpg", 1),
        ("gray_alpha.png", 2),
        ("cmyk.jpg", 3),
        ("alpha.png", 4),
        ("float.tiff", 1),
    ] {
        assert_eq!(open(ColorMode::Unchanged, name).channels(), channels, "{name}");
    }
    assert_eq!(open(ColorMode::Gray, "deep.png").depth(), Depth::U16);
}

#[test]
fn the_orientation_can_be_ignored() {
    let as_stored =
        DecodeOptions::new().exif_orientation(false).open(path("orientation_6.jpg")).unwrap();
    assert_eq!(values(&as_stored), values(&Image::open(path("baseline.jpg")).unwrap()));
}

#[test]
fn decoding_only_a_crop_gives_the_pixels_of_the_whole() {
    let pipelines = [
        Compose::new().then(RandomCrop::new([5, 9])),
        Compose::new().then(RandomHorizontalFlip::default()).then(RandomResizedCrop::new(8)),
        Compose::new()
            .then(RandomCrop::new(20).padding(25))
            .then(ColorJitter::new().brightness(0.3))
            .then(ToTensor::new()),
        Compose::new().then(RandomCrop::new(12).padding(6).padding_mode(PaddingMode::Reflect)),
    ];
    for name in names().iter().filter(|name| name.to_lowercase().contains(".jp")) {
        let (pending, whole) =
            (Image::open(path(name)).unwrap(), loaded(Image::open(path(name))).unwrap());
        for (seed, pipeline) in (0..60).zip(pipelines.iter().cycle()) {
            let [cropped, expected] = [&pending, &whole]
                .map(|image| values(&with_seed(seed, || pipeline.apply(image)).unwrap()));
            assert!(cropped == expected, "{name}, seed {seed}");
        }
    }
}

#[test]
fn a_reduced_scale_is_opt_in_and_close() {
    for name in ["baseline.jpg", "progressive.jpg", "gray.jpg", "cmyk.jpg", "orientation_7.jpg"] {
        for side in [4, 8, 16] {
            let shrink = |options: DecodeOptions| {
                let image = options.open(path(name)).unwrap();
                // The same whole blocks of the file, so that the crop's edges need not move.
                let (top, left) = if name.starts_with("orientation") { (5, 5) } else { (0, 16) };
                Resize::new(side).apply(image.crop(top, left, 32).unwrap()).unwrap()
            };
            let difference = mean_difference(
                &shrink(DecodeOptions::new().reduced_scale(true)),
                &shrink(DecodeOptions::new()),
            );
            // Averaging blocks blurs otherwise than the triangle filter, the more so the larger they are.
            assert!(
                difference > 0.0 && difference < 80.0 / side as f32,
                "{name} at {side}: {difference}"
            );
        }
    }
}

#[test]
fn a_file_cut_short_is_an_error_or_has_lost_no_pixel() {
    for name in names()
        .iter()
        .filter(|name| !name.starts_with("orientation") && !name.starts_with("turned"))
    {
        let file = bytes(name);
        let whole = values(&Image::decode(file.clone()).unwrap());
        for len in (0..file.len()).step_by(file.len() / 60 + 1).chain(file.len() - 40..file.len()) {
            match loaded(Image::decode(file[..len].to_vec())) {
                Ok(image) => assert!(
                    values(&image) == whole,
                    "{name} cut to {len} of {} bytes decodes",
                    file.len()
                ),
                Err(error) => assert_eq!(error.kind(), ErrorKind::BadFile, "{name}: {error}"),
            }
        }
    }
}

#[test]
fn a_jpeg_cut_short_fails_even_where_the_crop_is_whole() {
    let file = bytes("baseline.jpg");
    let cut = &file[..file.len() - 100];
    assert_refused(Image::decode(cut.to_vec()), &["JPEG", "cut short"]);
    assert_refused(Image::decode([cut, &[0; 4000]].concat()), &["JPEG", "cut short"]);
    assert_refused(loaded(Image::decode([cut, b"\xff\xd9"].concat())), &["JPEG", "damaged"]);
}

#[test]
fn a_jpeg_with_any_byte_changed_decodes_or_is_refused() {
    let mut rng = stoker_vision::random::Generator::new(0);
    for name in ["baseline.jpg", "restarts.jpg", "half_chroma.jpeg", "gray.jpg"] {
        let (whole, mut refused) = (bytes(name), 0);
        for at in 0..whole.len() {
            let mut file = whole.clone();
            file[at] ^= 1 + rng.below(255) as u8;
            let crop = RandomCrop::new(9).pad_if_needed(true);
            if let Err(error) =
                Image::decode(file).and_then(|image| with_seed(at as u64, || crop.apply(image)))
            {
                assert_eq!(error.kind(), ErrorKind::BadFile, "{name}, byte {at}: {error}");
                refused += 1;
            }
        }
        assert!((1..whole.len()).contains(&refused));
    }
}

#[test]
fn errors_name_the_file_and_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let jpeg = bytes("baseline.jpg");
    let patched = [&jpeg[..jpeg.len() - 100], b"\xff\xd9"].concat();
    let cases: [(&[u8], _); 5] = [
        (b"", "empty"),
        (b"\n<!DOCTYPE html>", "HTML"),
        (b"version https://git-lfs", "git lfs pull"),
        (b"ftypheic", "convert"),
        (&patched, "damaged"),
    ];
    for (content, phrase) in cases {
        let path = folder.path().join("photo.jpg");
        std::fs::write(&path, content).unwrap();
        assert_refused(
            Image::open(&path).and_then(|image| Resize::new(8).apply(image)),
            &["photo.jpg", phrase],
        );
    }
    assert_refused(Image::open(folder.path().join("gone.png")), &["gone.png", "check the path"]);
    assert_refused(Image::open(folder.path()), &["not a regular file"]);
    assert_refused(
        RandomCrop::new(99).apply(Image::open(path("plain.bmp")).unwrap()),
        &["plain.bmp", "RandomCrop"],
    );
}

#[test]
fn limits_are_adjustable_and_hold_for_every_format() {
    for name in names() {
        assert_refused(
            DecodeOptions::new().max_pixels(37 * 53 - 1).open(path(&name)),
            &[&name, "max_pixels"],
        );
        assert_refused(
            DecodeOptions::new().max_bytes(1500).open(path(&name)),
            &[&name, "max_bytes"],
        );
        DecodeOptions::new().max_pixels(37 * 53).open(path(&name)).unwrap();
    }
}

/// Pillow gives green and black for this file, whose palette has two colours and whose indices are 1 and 3.
#[test]
fn an_index_past_a_gifs_palette_is_black_whatever_was_decoded_before() {
    let gif = |indices: &[u8]| {
        let start = b"GIF89a\x02\0\x01\0\x80\0\0\xff\0\0\0\xff\0,\0\0\0\0\x02\0\x01\0\0\x02\x02";
        Image::decode([start, indices, b"\0;"].concat()).unwrap().to_vec::<u8>().unwrap()
    };
    assert_eq!(gif(b"\x4c\x0a"), [0, 255, 0, 0, 255, 0]);
    assert_eq!(gif(b"\xcc\x0a"), [0, 255, 0, 0, 0, 0]);
}

#[test]
fn a_palette_that_ends_within_a_colour_is_refused() {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 1, 1);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(&[1, 2, 3, 4][..]);
    encoder.write_header().unwrap().write_image_data(&[0]).unwrap();
    assert_refused(Image::decode(file), &["PNG", "palette"]);
}
