//! Files of many kinds, against the pixels of tifffile, libjpeg-turbo and Pillow.

use std::io::{Cursor, Read};

use stoker_vision::{ColorMode, DecodeOptions, ErrorKind, Image};
use zip::ZipArchive;

use crate::jpeg_regions;
use crate::support::{image_of, largest_difference, values};

/// `reference/kinds/make.py` describes the archive.
fn assert_all_right(archive: &[u8]) {
    let archive = ZipArchive::new(Cursor::new(archive)).unwrap();
    let names: Vec<_> = archive.file_names().map(|name| name.unwrap().into_owned()).collect();
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let wrong: Vec<_> = std::thread::scope(|scope| {
        let start = |first| {
            let cases = names.as_chunks().0.iter().skip(first).step_by(threads);
            scope.spawn(|| wrong_among(cases, archive.clone()))
        };
        let running = Vec::from_iter((0..threads).map(start));
        running.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    assert!(names.len() > 400);
    assert!(wrong.is_empty(), "{} of {}:\n{}", wrong.len(), names.len() / 2, wrong.join("\n"));
}

fn wrong_among<'a>(
    cases: impl Iterator<Item = &'a [String; 2]>,
    mut archive: ZipArchive<Cursor<&[u8]>>,
) -> Vec<String> {
    let mut read = |name: &str| {
        let mut content = Vec::new();
        archive.by_name(name).unwrap().read_to_end(&mut content).unwrap();
        content
    };
    let mut wrong = Vec::new();
    for [name, answer] in cases {
        let (options, tolerance) = settings(name);
        let file = read(name);
        if let Some(shrink) = jpeg_regions::shrink_of(name) {
            let expected = image_of(npyz::NpyFile::new(Cursor::new(read(answer))).unwrap());
            wrong.extend(
                jpeg_regions::first_wrong(&file, shrink, expected)
                    .map(|at| format!("{name}: {at}")),
            );
            continue;
        }
        let open = || options.decode(file.clone());
        let loaded = open().and_then(|mut image| image.load().map(|()| image));
        let problem = match (loaded, read(answer)) {
            (Ok(image), pixels) if answer.ends_with(".npy") => {
                let expected = image_of(npyz::NpyFile::new(Cursor::new(pixels)).unwrap());
                // A JPEG's corner is decoded by itself.
                let corner = |image: Image| {
                    let (top, left) = (image.height() / 2, image.width() / 2);
                    image.clone().crop(top, left, [image.height() - top, image.width() - left])
                };
                difference(&image, &expected, tolerance).or_else(|| {
                    difference(&open().and_then(corner).unwrap(), &corner(image).unwrap(), 0.0)
                })
            }
            (Ok(_), _) => Some("it is not refused".to_owned()),
            (Err(error), phrase) => {
                let is_right = error.kind() == ErrorKind::BadFile
                    && str::from_utf8(&phrase)
                        .is_ok_and(|phrase| error.to_string().contains(phrase));
                (!is_right).then(|| error.to_string())
            }
        };
        wrong.extend(problem.map(|problem| format!("{name}: {problem}")));
    }
    wrong
}

fn settings(name: &str) -> (DecodeOptions, f32) {
    let mut parts = name.split('/');
    let options = match parts.next().unwrap() {
        "rgb" => DecodeOptions::new(),
        "ids" => DecodeOptions::new().color(ColorMode::ClassIds),
        mode => DecodeOptions::new().color(ColorMode::Unchanged).pages_as_bands(mode == "pages"),
    };
    (options, parts.next().unwrap().parse().unwrap())
}

fn difference(found: &Image, expected: &Image, tolerance: f32) -> Option<String> {
    let form = |image: &Image| (image.size(), image.channels(), image.depth());
    if form(found) != form(expected) {
        return Some(format!("it is {:?}, not {:?}", form(found), form(expected)));
    }
    let (found, expected) = (values(found), values(expected));
    let largest = largest_difference(&found, &expected);
    (found != expected && (tolerance == 0.0 || largest > tolerance))
        .then(|| format!("it is off by {largest}"))
}

#[test]
fn a_sample_of_each_family_is_read_right_or_refused_by_name() {
    assert_all_right(include_bytes!("../reference/kinds.zip"));
}

#[test]
#[ignore = "needs STOKER_TEST_KINDS, the archive of every case"]
fn every_kind_is_read_right_or_refused_by_name() {
    assert_all_right(&std::fs::read(std::env::var_os("STOKER_TEST_KINDS").unwrap()).unwrap());
}
