//! Real files against the pixels that `expect_real_data.py` wrote.

use burn_stoker::ErrorKind;
use burn_stoker::prelude::*;
use stoker_tests::*;

fn files(set: &str, options: DecodeOptions) -> ImageFiles<()> {
    ImageFolder::builder(real_data("decoding").join(set))
        .build_unlabelled()
        .unwrap()
        .decode_options(options)
}

/// The mean distance from the expected pixels, in grey levels.
fn error(image: Image) -> f64 {
    let expected = Npy::builder(format!("{}.npy", image.path().unwrap().display()))
        .layout(Layout::Hwc)
        .build_unlabelled();
    let expected = expected.unwrap().get(0).unwrap().image;
    assert_eq!(
        (image.shape(), image.depth()),
        (expected.shape(), expected.depth()),
        "{:?}",
        image.path()
    );
    let [found, expected] = [image, expected]
        .map(|image| ToTensor::new().apply(image).unwrap().to_vec::<f32>().unwrap());
    found.iter().zip(&expected).map(|(a, b)| f64::from((a - b).abs()) * 255.0).sum::<f64>()
        / found.len() as f64
}

#[test]
#[ignore = "needs STOKER_TEST_DATA"]
fn pngsuite_decodes_exactly_and_its_invalid_files_fail() {
    let (suite, mut invalid) = (files("pngsuite", DecodeOptions::new()), 0);
    for index in 0..suite.len() {
        let name = suite.path(index).file_name().unwrap().to_str().unwrap().to_owned();
        if name.starts_with('x') {
            assert_eq!(
                burn_stoker::Error::other(suite.get(index).expect_err(&name)).kind(),
                ErrorKind::BadFile
            );
            invalid += 1;
        } else {
            assert_eq!(error(suite.get(index).unwrap().image), 0.0, "{name}");
        }
    }
    println!("{} files, {invalid} of them invalid", suite.len());
    assert!(suite.len() > 170 && invalid == 14);
}

#[test]
#[ignore = "needs STOKER_TEST_DATA"]
fn all_eight_orientations_come_out_upright() {
    let errors: Vec<_> = files("exif", DecodeOptions::new())
        .iter()
        .map(|sample| error(sample.unwrap().image))
        .collect();
    assert_close(&errors, &[0.0; 8], 1.0);
}

#[test]
#[ignore = "needs STOKER_TEST_DATA"]
fn photos_match_torchvisions_evaluation_crop() {
    let evaluation = Compose::new().then(Resize::new(256)).then(CenterCrop::new(224));
    let photos =
        files("photos", DecodeOptions::new().exif_orientation(false)).transform_first(evaluation);
    let errors: Vec<_> = photos.iter().map(|sample| error(sample.unwrap().image)).collect();
    println!(
        "mean error {:.3}, worst photo {:.3}",
        errors.iter().sum::<f64>() / 250.0,
        errors.iter().copied().fold(0.0, f64::max)
    );
    assert_close(&errors, &[0.0; 250], 1.0);
}
