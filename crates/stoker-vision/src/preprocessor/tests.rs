//! These open no files, so they also run on wasm32.

use super::*;
use crate::Layout;
use crate::random::{Generator, with_seed};
use crate::target::{BoxFormat, Boxes};
use crate::transform::*;

macro_rules! files {
    ($($name:literal),*) => {
        [$(($name, include_bytes!(concat!("../../tests/reference/images/", $name)))),*]
    };
}

/// Each has 37x53 pixels as it is stored. The turned ones are 53x37 upright.
const FILES: [(&str, &[u8]); 12] = files![
    "baseline.jpg",
    "full_chroma.JPG",
    "progressive.jpg",
    "gray.jpg",
    "cmyk.jpg",
    "orientation_6.jpg",
    "alpha.png",
    "palette.png",
    "interlaced.png",
    "lossless.webp",
    "lossy.webp",
    "turned.webp"
];
const PHOTO: &[u8] = FILES[0].1;

fn resnet() -> Preprocessor {
    let fit = Compose::new().then(Resize::new(32)).then(CenterCrop::new(28));
    Preprocessor::new(fit.then(ToTensor::new()).then(Normalize::imagenet())).unwrap()
}

#[track_caller]
fn assert_bad_input(result: Result<Preprocessed>, phrase: &str) -> Error {
    let error = result.map(|batch| batch.shape).unwrap_err();
    assert!(error.kind().is_bad_input() && error.to_string().contains(phrase), "{error}");
    error
}

fn black_png([height, width]: [u32; 2]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut writer = png::Encoder::new(&mut file, width, height).write_header().unwrap();
    writer.write_image_data(&vec![0; (height * width) as usize]).unwrap();
    drop(writer);
    file
}

#[test]
fn files_give_pillows_pixels_normalised() {
    let archive = std::io::Cursor::new(include_bytes!("../../tests/reference/images.npz"));
    let mut archive = zip::ZipArchive::new(archive).unwrap();
    let text = "version = 1\ntransform = [{ type = 'ToTensor' }, { type = 'Normalize', mean = 0.25, std = 0.5 }]";
    let preprocessor: Preprocessor = text.parse().unwrap();
    for (name, file) in FILES {
        let pillows = npyz::NpyFile::new(archive.by_name(&format!("{name}.npy")).unwrap()).unwrap();
        let batch = preprocessor.floats(file).unwrap();
        assert_eq!(
            batch.shape.map(|side| side as u64),
            *[&[1], pillows.shape()].concat(),
            "{name}"
        );
        for (found, byte) in batch.images.iter().zip(pillows.into_vec::<u8>().unwrap()) {
            assert!((found - (f32::from(byte) / 255.0 - 0.25) / 0.5).abs() < 1e-6, "{name}");
        }
    }
}

#[test]
fn a_list_is_its_images_one_after_another_on_every_level() {
    let (preprocessor, files) = (resnet(), FILES.map(|(_, file)| file));
    let singles = files.map(|file| preprocessor.floats(file).unwrap().images).concat();
    for batch in stoker_core::cpu::on_each_level(|| preprocessor.floats(&files).unwrap()) {
        assert_eq!((batch.shape, batch.origins.len()), ([12, 3, 28, 28], 12));
        assert!(batch.images == singles);
    }
    let images = files.map(|file| Image::decode(file).unwrap());
    assert!(preprocessor.floats(&images).unwrap().images == singles);
    assert!(preprocessor.floats(&files.map(Vec::from).to_vec()).unwrap().images == singles);
}

#[test]
fn predictions_go_back_to_the_picture() {
    let preprocessor =
        Preprocessor::new(Compose::new().then(Letterbox::new(50)).then(ToTensor::new()));
    let batch = preprocessor.unwrap().floats(&black_png([60, 100])).unwrap();
    // The picture was halved, and put 10 rows down.
    let predicted = Boxes::new([([5.0, 10.0, 20.0, 40.0], 0)], BoxFormat::Xyxy, 50).unwrap();
    assert_eq!(
        batch.origins[0].restore(predicted).unwrap().coordinates(),
        [[10.0, 0.0, 40.0, 60.0]]
    );
}

#[test]
fn a_models_config_is_read_from_text() {
    let grey = Image::from_vec(vec![51u8; 40 * 60 * 3], [40, 60, 3], Layout::Hwc).unwrap();
    let timm = r#"{"pretrained_cfg": {"input_size": [3, 16, 16], "mean": 0.1, "std": 0.5}}"#;
    let transformers = "\u{feff}{\"image_processor_type\": \"ViTImageProcessor\", \"size\": 8}";
    let pipeline =
        r#"{"version": 1, "transform": [{"type": "CenterCrop", "size": 4}, {"type": "ToTensor"}]}"#;
    for (text, side, value) in [(timm, 16, 0.2), (transformers, 8, -0.6), (pipeline, 4, 0.2)] {
        let batch = text.parse::<Preprocessor>().unwrap().floats(&grey).unwrap();
        assert_eq!(batch.shape, [1, 3, side, side]);
        assert!(batch.images.iter().all(|found| (found - value).abs() < 1e-6));
    }
    // ConvNeXt's processor resizes to 16 and crops, where ViT's would squash.
    let model = r#"{"model_type": "resnet"}"#;
    let config = ModelConfig::with_model(r#"{"size": 14, "do_resize": true}"#, model).unwrap();
    assert_eq!(config.eval().apply(grey).unwrap().origin().crop_offset(), [1, 5]);
    let error = model.parse::<Preprocessor>().unwrap_err();
    assert!(error.to_string().contains("give its preprocessor_config.json"), "{error}");
}

#[test]
fn what_a_stranger_can_get_wrong_is_bad_input() {
    let preprocessor = resnet();
    assert_bad_input(preprocessor.floats(b""), "empty");
    assert_bad_input(preprocessor.floats(b"<html>"), "HTML");
    assert_bad_input(preprocessor.floats(b"II*\0 and no more"), "TIFF");
    assert_bad_input(preprocessor.floats(&black_png([1, 4000])), "max_aspect_ratio");
    assert_bad_input(preprocessor.floats(&Vec::<Image>::new()), "there are 0 images");
    assert_bad_input(preprocessor.floats(&[PHOTO; 257]), "max_images");
    let error = assert_bad_input(preprocessor.floats(&[PHOTO, &PHOTO[..800]]), "cut short");
    assert_eq!(error.samples(), [1]);

    let mut huge = PHOTO.to_vec();
    let frame = huge.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    huge[frame + 5..][..4].copy_from_slice(&[0x20, 1, 0x20, 0]);
    assert_bad_input(
        preprocessor.floats(&huge),
        "8193x8192 pixels (height x width), past the limit",
    );
    let strict = resnet().decode_options(DecodeOptions::new().max_bytes(900));
    assert_bad_input(strict.floats(PHOTO), "951 bytes are past the limit");

    let lenient = resnet().max_aspect_ratio(usize::MAX);
    assert_eq!(lenient.floats(&black_png([1, 4000])).unwrap().shape, [1, 3, 28, 28]);
    assert_bad_input(lenient.floats(&black_png([1, 300_000])), "step 1 (Resize)");
    let whole = Preprocessor::new(ToTensor::new()).unwrap();
    assert_bad_input(whole.floats(&[PHOTO, FILES[5].1]), "one at a time");
}

#[test]
fn a_webp_frame_cannot_hide_behind_a_small_canvas() {
    let chunk = |kind: &[u8], content: &[u8]| {
        [kind, &(content.len() as u32).to_le_bytes(), content].concat()
    };
    // A width and a height, each less one, in three bytes.
    let sides = [52, 0, 0, 36, 0, 0];
    let file = |flags: u8, body: &[u8]| {
        let canvas = chunk(b"VP8X", &[&[flags, 0, 0, 0][..], &sides].concat());
        chunk(b"RIFF", &[&b"WEBP"[..], &canvas, body].concat())
    };
    let still_and_animated = |frame: &[u8]| {
        let placed = chunk(b"ANMF", &[&[0; 6][..], &sides, &[0; 4], frame].concat());
        [file(0, frame), file(2, &[chunk(b"ANIM", &[0; 6]), placed].concat())]
    };
    let mut frame = FILES[10].1[12..].to_vec();
    assert_eq!(resnet().floats(&still_and_animated(&frame)).unwrap().shape, [2, 3, 28, 28]);
    frame[14..18].copy_from_slice(&[0xff, 0x3f, 0xff, 0x3f]);
    for file in still_and_animated(&frame) {
        assert_bad_input(resnet().floats(&file), "larger than its canvas");
    }
}

#[test]
fn a_faulty_pipeline_is_not_bad_input() {
    let no_floats = Preprocessor::new(Resize::new(8)).unwrap().floats(PHOTO).unwrap_err();
    assert!(no_floats.to_string().contains("add ToTensor"));
    for error in [no_floats, Preprocessor::new(Resize::new(0)).unwrap_err()] {
        assert!(!error.kind().is_bad_input(), "{error}");
    }
    #[cfg(panic = "unwind")]
    {
        let failing = Preprocessor::new(Lambda::new(|_| panic!("a bug"))).unwrap();
        assert_eq!(failing.floats(PHOTO).unwrap_err().kind(), ErrorKind::Panic);
    }
}

#[test]
fn damaged_files_give_floats_or_bad_input() {
    let (preprocessor, mut rng, mut refused) = (resnet(), Generator::new(25), 0);
    for (name, file) in FILES.into_iter().cycle().take(3000) {
        let mut file = file.to_vec();
        for _ in 0..=rng.below(3) {
            let at = rng.below(file.len());
            file[at] = rng.below(256) as u8;
        }
        if rng.chance(0.2) {
            file.truncate(rng.below(file.len()));
        }
        match preprocessor.floats(&file) {
            Ok(batch) => assert!(batch.images.iter().all(|value| value.abs() < 2.7), "{name}"),
            Err(error) => {
                assert!(error.kind().is_bad_input(), "{name}: {error}");
                refused += 1;
            }
        }
    }
    assert!((1000..2900).contains(&refused), "{refused}");
}

#[test]
fn random_steps_answer_alike_unless_they_are_given_a_seed() {
    let random =
        Preprocessor::new(Compose::new().then(RandomCrop::new(4)).then(ToTensor::new())).unwrap();
    let answer = || random.floats(PHOTO).unwrap().images;
    assert_eq!(answer(), answer());
    assert_eq!(with_seed(1, answer), with_seed(1, answer));
    assert_ne!(with_seed(1, answer), with_seed(2, answer));
}
