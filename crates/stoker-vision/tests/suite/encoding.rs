//! Encoding and saving images. `tests/compare_packed.py` compares the bytes of JPEG files with Pillow's.

use stoker_vision::random::Generator;
use stoker_vision::transform::{Jpeg, ToDtype, Transform};
use stoker_vision::{ColorMode, DecodeOptions, Depth, FileFormat, Image, Layout};

/// Channels first, so that every format but NumPy's must reorder it.
fn noise(rng: &mut Generator, shape: [usize; 3], depth: Depth) -> Image {
    let values = (0..shape.iter().product()).map(|_| rng.below(256) as u8).collect();
    ToDtype::new(depth)
        .scale(true)
        .apply(Image::from_vec(values, shape, Layout::Chw).unwrap())
        .unwrap()
}

fn decoded(file: Vec<u8>) -> Image {
    DecodeOptions::new().color(ColorMode::Unchanged).decode(file).unwrap().with_layout(Layout::Chw)
}

#[test]
fn a_jpeg_has_the_pixels_that_torchvisions_would_and_any_crop_of_it_decodes() {
    let mut rng = Generator::new(0);
    for case in 0..200 {
        let (height, width, quality) =
            (1 + rng.below(70), 1 + rng.below(90), 1 + rng.below(100) as u8);
        let image = noise(&mut rng, [1 + case % 2 * 2, height, width], Depth::U8);
        let file = image.encode(FileFormat::Jpeg(quality)).unwrap();
        let other = image::load_from_memory(&file).unwrap();
        assert_eq!((other.height() as usize, other.width() as usize), (height, width));
        let (top, left) = (rng.below(height), rng.below(width));
        let part = |image: Image| {
            image.crop(top, left, [height - top, width - left]).unwrap().to_vec::<u8>()
        };
        let expected = Jpeg::new(f64::from(quality)).apply(image).unwrap();
        assert_eq!(part(decoded(file)).unwrap(), part(expected).unwrap(), "case {case}");
    }
}

#[test]
fn png_and_npy_files_hold_every_value() {
    let mut rng = Generator::new(1);
    for (channels, depth) in
        (1..=4).flat_map(|channels| [(channels, Depth::U8), (channels, Depth::U16)])
    {
        let mut image = noise(&mut rng, [channels, 5, 7], depth);
        if depth == Depth::U16 {
            let values = (0..channels * 35).map(|_| rng.below(1 << 16) as u16).collect();
            image = Image::from_vec(values, image.shape(), Layout::Chw).unwrap();
        }
        let found = image::load_from_memory(&image.encode(FileFormat::Png).unwrap()).unwrap();
        assert_eq!(found, image.to_dynamic().unwrap());
    }
    let image = noise(&mut rng, [9, 2, 3], Depth::F32);
    let file = image.encode(FileFormat::Npy).unwrap();
    let array = npyz::NpyFile::new(&file[..]).unwrap();
    assert_eq!(array.shape(), [9, 2, 3]);
    assert_eq!(array.into_vec::<f32>().unwrap(), image.to_vec::<f32>().unwrap());
}

#[test]
fn saving_goes_by_the_extension_and_a_refusal_leaves_the_old_file() {
    let (folder, rng) = (tempfile::tempdir().unwrap(), &mut Generator::new(2));
    let image = noise(rng, [3, 4, 5], Depth::U8);
    for (name, format) in
        [("a.JPEG", FileFormat::JPEG), ("a.png", FileFormat::Png), ("a.npy", FileFormat::Npy)]
    {
        image.save(folder.path().join(name)).unwrap();
        assert_eq!(std::fs::read(folder.path().join(name)).unwrap(), image.encode(format).unwrap());
    }
    for (name, shape, depth, fix) in [
        ("a.gif", [3, 2, 2], Depth::U8, ".jpg, .png or .npy"),
        ("a.JPEG", [4, 2, 2], Depth::U8, "save as .png"),
        ("a.JPEG", [1, 1, 65_501], Depth::U8, "save as .png"),
        ("a.png", [3, 2, 2], Depth::F32, "ToImage"),
        ("a.png", [5, 2, 2], Depth::U8, "save as .npy"),
        ("nowhere/a.png", [3, 2, 2], Depth::U8, "cannot write"),
    ] {
        let error =
            noise(rng, shape, depth).save(folder.path().join(name)).unwrap_err().to_string();
        assert!(error.contains(name) && error.contains(fix), "{error}");
    }
    assert_eq!(Image::open(folder.path().join("a.png")).unwrap().size(), image.size());
    assert_eq!(folder.path().read_dir().unwrap().count(), 3);
    assert!(image.encode(FileFormat::Jpeg(0)).is_err());
}
