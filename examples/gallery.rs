//! Draws the pictures of docs/reference/transforms.md: the original, then what each transform makes of it.
//!
//! `cargo run --release --example gallery`

use std::path::Path;

use burn_stoker::batch::TryBatcher;
use burn_stoker::prelude::*;
use burn_stoker::random::with_seed;
use stoker_examples::{Outcome, draw_objects, landscape, landscape_objects, save_sheet};

const CATALOGUE: &str = include_str!("../crates/stoker-vision/tests/catalogue.toml");
const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/reference/gallery");
/// Their effect is a few pixels wide, so they are shown close up.
const FINE: [&str; 4] = ["RandomAdjustSharpness", "GaussianBlur", "GaussianNoise", "Jpeg"];
/// They leave the picture as it is.
const INVISIBLE: [&str; 10] = [
    "ToTensor",
    "ToDtype",
    "ToImage",
    "Rgb",
    "Identity",
    "ClampBoundingBoxes",
    "ClampKeyPoints",
    "ConvertBoundingBoxFormat",
    "FormatInstances",
    "ReduceLabels",
];

fn main() -> Outcome {
    draw(Path::new(FOLDER))
}

fn draw(folder: &Path) -> Outcome {
    let original = landscape()?;
    for step in
        CATALOGUE.parse::<Compose>()?.steps().filter(|step| !INVISIBLE.contains(&step.name()))
    {
        match step.name() {
            "Compose" => {
                save(folder, "Normalize", [original.clone(), as_stored(step.apply(&original)?)?])?
            }
            "RandomIoUCrop" => {
                save_on_objects(folder, "RandomIoUCrop", &step, SanitizeBoundingBoxes::new())?
            }
            name @ "SanitizeBoundingBoxes" => save_on_objects(
                folder,
                name,
                &RandomCrop::new(260),
                SanitizeBoundingBoxes::new().min_size(60.0),
            )?,
            name @ "TightenBoxes" => {
                save_on_objects(folder, name, &RandomRotation::new(45), step.clone())?
            }
            name @ "ClassLimitedCrop" => {
                let sky = Mask::new(ndarray::Array2::from_shape_fn((375, 500), |(y, _)| {
                    u8::from(y < 265)
                }))?;
                save_draws(folder, name, &original, || {
                    Ok(step.apply_with(&original, sky.clone())?.0)
                })?;
            }
            // One that is drawn alone is always in its first epoch.
            "Schedule" => {}
            // With no target, it is no different from its own steps.
            "InputOnly" => {}
            name => save_draws(folder, name, &original, || step.apply(&original))?,
        }
    }
    let crop = RandomResizedCrop::new(224);
    for (name, views) in [
        ("FiveCrop", FiveCrop::new(224).into()),
        ("TenCrop", TenCrop::new(224).into()),
        ("Views", Views::new([crop.clone(), crop])),
    ] {
        save(
            folder,
            name,
            [original.clone()].into_iter().chain(with_seed(1, || views.apply(&original))?),
        )?;
    }
    save_combined(folder, "Mosaic", Mosaic::new([375, 500]).fill(114), 0.5)?;
    save_combined(folder, "Blend", Blend::new(), 1.0)?;
    save_combined(folder, "CopyPaste", CopyPaste::new().share(0.7), 1.0)?;
    save_mixes(folder, &original)?;
    save_linear(folder, &original)
}

fn save_draws(
    folder: &Path,
    name: &str,
    original: &Image,
    draw: impl Fn() -> burn_stoker::Result<Image>,
) -> Outcome {
    let mut outputs = (1..=4).map(|seed| with_seed(seed, &draw)).collect::<Result<Vec<_>, _>>()?;
    outputs.dedup_by_key(|image| image.to_vec::<u8>().ok());
    save(folder, name, [original.clone()].into_iter().chain(outputs))
}

fn save_on_objects(
    folder: &Path,
    name: &str,
    first: &(impl Transform + Clone),
    second: impl Transform,
) -> Outcome {
    let (sample, steps) =
        ((landscape()?, landscape_objects()?), Compose::new().then(first.clone()).then(second));
    save_draws(folder, name, &outline(sample.clone())?, || {
        outline(steps.apply_with(&sample.0, sample.1.clone())?)
    })
}

/// The partners are the picture's mirror image, in other colours. All are shrunk to `scale` first.
fn save_combined(folder: &Path, name: &str, step: impl Combine<Instances>, scale: f64) -> Outcome {
    let (image, objects, resize) =
        (landscape()?, landscape_objects()?, Resize::new((375.0 * scale) as usize));
    let vary = Compose::new()
        .then(resize.clone())
        .then(RandomHorizontalFlip::new(1.0))
        .then(RandomHsv::new().hue(0.5).value(0.0));
    save_draws(folder, name, &outline((image.clone(), objects.clone()))?, || {
        let partners = (0..step.partners())
            .map(|_| vary.apply_with(&image, objects.clone()))
            .collect::<Result<_, _>>()?;
        outline(step.combine(resize.apply_with(&image, objects.clone())?, partners)?)
    })
}

/// Mixes the picture with its own negative, upside down.
fn save_mixes(folder: &Path, original: &Image) -> Outcome {
    let other = RandomInvert::new(1.0).apply(original)?.flip_vertical();
    let pair = [original, &other]
        .map(|image| ToTensor::new().apply(image).map(|image| Sample::new(image, 0usize)));
    let (pair, device) =
        (pair.into_iter().collect::<Result<Vec<_>, _>>()?, burn::tensor::Device::flex());
    let mixers: [(_, &dyn TryBatcher<Sample, Batch = _>); 2] =
        [("MixUp", &MixUp::new(1)), ("CutMix", &CutMix::new(1))];
    for (name, mixer) in mixers {
        let mix = |seed| {
            Image::from_tensor(
                with_seed(seed, || mixer.try_batch(pair.clone(), &device))?
                    .images
                    .narrow(0, 0, 1)
                    .squeeze_dim(0),
                Layout::Chw,
            )
        };
        save(folder, name, [original.clone(), other.clone(), mix(1)?, mix(2)?, mix(3)?])?;
    }
    Ok(())
}

/// A matrix that takes each value's left neighbour from it, which whitening roughly does.
fn save_linear(folder: &Path, original: &Image) -> Outcome {
    let small = ToTensor::new().apply(Resize::new([24, 32]).apply(original)?)?;
    let matrix = ndarray::Array2::from_shape_fn((2304, 2304), |(from, to)| {
        f32::from(from == to) - f32::from(from + 1 == to)
    });
    let edges = as_stored(LinearTransformation::new(&matrix, [0.0; 2304]).apply(&small)?)?;
    let enlarge = |image: Image| image.resize(original.size(), Interpolation::NearestExact);
    save(folder, "LinearTransformation", [enlarge(small)?, enlarge(edges)?])
}

/// Shows values outside 0..1 by stretching them into it.
fn as_stored(image: Image) -> burn_stoker::Result<Image> {
    ToTensor::new()
        .min_max(true)
        .apply(Image::from_array(image.to_array::<f32>()?, image.layout())?)
}

fn outline((image, objects): (Image, Instances)) -> burn_stoker::Result<Image> {
    draw_objects(&image, &objects, 6.0)
}

fn save(folder: &Path, name: &str, images: impl IntoIterator<Item = Image>) -> Outcome {
    let shrink = |image: Image| match FINE.contains(&name) {
        true => image.crop(140, 200, [75, 100]),
        false => {
            image.clone().resize([image.height() / 5, image.width() / 5], Interpolation::Bilinear)
        }
    };
    let row = images.into_iter().map(shrink).collect::<Result<Vec<_>, _>>()?;
    save_sheet(&[row], 1, &folder.join(format!("{name}.png")))
}

#[test]
fn it_draws_each_picture_of_the_book() {
    let folder = tempfile::tempdir().unwrap();
    draw(folder.path()).unwrap();
    let sizes = |folder: &Path| DataPath::new(folder).build_unlabelled().unwrap().sizes().unwrap();
    assert_eq!(sizes(folder.path()), sizes(Path::new(FOLDER)));
}
