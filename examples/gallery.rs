//! Draws the pictures of docs/transforms.md: the original, then what each transform makes of it.
//!
//! `cargo run --release --example gallery`

use std::path::Path;

use burn_stoker::batch::TryBatcher;
use burn_stoker::prelude::*;
use burn_stoker::random::with_seed;
use stoker_examples::{Outcome, landscape, save_sheet};

const CATALOGUE: &str = include_str!("../crates/stoker-vision/tests/catalogue.toml");
const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/gallery");
/// The house, the tree and the sun.
const OBJECTS: [[f32; 4]; 3] =
    [[84.0, 90.0, 296.0, 300.0], [333.0, 143.0, 437.0, 310.0], [379.0, 34.0, 451.0, 106.0]];
/// Their effect is a few pixels wide, so they are shown close up.
const FINE: [&str; 4] = ["RandomAdjustSharpness", "GaussianBlur", "GaussianNoise", "Jpeg"];
/// They leave the picture as it is.
const INVISIBLE: [&str; 8] = [
    "ToTensor",
    "ToDtype",
    "ToImage",
    "Rgb",
    "Identity",
    "ClampBoundingBoxes",
    "ClampKeyPoints",
    "ConvertBoundingBoxFormat",
];

fn main() -> Outcome {
    let original = landscape()?;
    for step in
        CATALOGUE.parse::<Compose>()?.steps().filter(|step| !INVISIBLE.contains(&step.name()))
    {
        match step.name() {
            "Compose" => save("Normalize", [original.clone(), as_stored(step.apply(&original)?)?])?,
            name @ ("RandomIoUCrop" | "SanitizeBoundingBoxes") => {
                let boxes =
                    Boxes::new(OBJECTS.into_iter().zip(0..), BoxFormat::Xyxy, original.size())?;
                let steps = match name {
                    "RandomIoUCrop" => {
                        Compose::new().then(step.clone()).then(SanitizeBoundingBoxes::new())
                    }
                    _ => Compose::new()
                        .then(RandomCrop::new(260))
                        .then(SanitizeBoundingBoxes::new().min_size(60.0)),
                };
                let draw = |seed| {
                    with_seed(seed, || steps.apply_with(&original, boxes.clone())).and_then(outline)
                };
                save(
                    name,
                    [
                        outline((original.clone(), boxes.clone()))?,
                        draw(1)?,
                        draw(2)?,
                        draw(3)?,
                        draw(4)?,
                    ],
                )?;
            }
            name => {
                let mut outputs = (1..=4)
                    .map(|seed| with_seed(seed, || step.apply(&original)))
                    .collect::<Result<Vec<_>, _>>()?;
                outputs.dedup_by_key(|image| image.to_vec::<u8>().ok());
                save(name, [original.clone()].into_iter().chain(outputs))?;
            }
        }
    }
    let crop = RandomResizedCrop::new(224);
    for (name, views) in [
        ("FiveCrop", FiveCrop::new(224).into()),
        ("TenCrop", TenCrop::new(224).into()),
        ("Views", Views::new([crop.clone(), crop])),
    ] {
        save(name, [original.clone()].into_iter().chain(with_seed(1, || views.apply(&original))?))?;
    }
    save_mixes(&original)?;
    save_linear(&original)
}

/// Mixes the picture with its own negative, upside down.
fn save_mixes(original: &Image) -> Outcome {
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
        save(name, [original.clone(), other.clone(), mix(1)?, mix(2)?, mix(3)?])?;
    }
    Ok(())
}

/// A matrix that takes each value's left neighbour from it, which whitening roughly does.
fn save_linear(original: &Image) -> Outcome {
    let small = ToTensor::new().apply(Resize::new([24, 32]).apply(original)?)?;
    let matrix = ndarray::Array2::from_shape_fn((2304, 2304), |(from, to)| {
        f32::from(from == to) - f32::from(from + 1 == to)
    });
    let edges = as_stored(LinearTransformation::new(&matrix, [0.0; 2304]).apply(&small)?)?;
    let enlarge = |image: Image| image.resize(original.size(), Interpolation::NearestExact);
    save("LinearTransformation", [enlarge(small)?, enlarge(edges)?])
}

/// Shows values outside 0..1 by stretching them into it.
fn as_stored(image: Image) -> burn_stoker::Result<Image> {
    ToTensor::new()
        .min_max(true)
        .apply(Image::from_array(image.to_array::<f32>()?, image.layout())?)
}

fn outline((image, boxes): (Image, Boxes)) -> burn_stoker::Result<Image> {
    let mut pixels = image.to_array::<u8>()?;
    for [left, top, right, bottom] in boxes.coordinates() {
        for ((y, x, channel), value) in pixels.indexed_iter_mut() {
            let depth =
                (x as f32 - left).min(right - x as f32).min(y as f32 - top).min(bottom - y as f32);
            if (0.0..8.0).contains(&depth) {
                *value = [255, 0, 255][channel];
            }
        }
    }
    pixels.into_image()
}

fn save(name: &str, images: impl IntoIterator<Item = Image>) -> Outcome {
    let shrink = |image: Image| match FINE.contains(&name) {
        true => image.crop(140, 200, [75, 100]),
        false => {
            image.clone().resize([image.height() / 5, image.width() / 5], Interpolation::Bilinear)
        }
    };
    let row = images.into_iter().map(shrink).collect::<Result<Vec<_>, _>>()?;
    save_sheet(&[row], 1, &Path::new(FOLDER).join(format!("{name}.png")))
}
