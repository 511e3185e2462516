//! What must hold for every transform, whatever it does.

use std::collections::BTreeSet;

use stoker_vision::random::with_seed;
use stoker_vision::target::{BoxFormat, Boxes, Instance, Instances, KeyPoints, Mask};
use stoker_vision::transform::*;
use stoker_vision::{Depth, ErrorKind, Image, Result};

use crate::support::{CATALOGUE, DEPTHS, LAYOUTS, noise, stored_as, values};

/// A pipeline for each step of the catalogue, and for those steps that suit only small images.
fn pipelines() -> Vec<Compose> {
    let alone = |step| Compose::new().then(step);
    let whitening = LinearTransformation::new(
        &ndarray::Array2::from_shape_fn((12, 12), |(row, column)| (row * column % 5) as f32),
        [0.3; 12],
    );
    let small = [
        Compose::new()
            .then(Rgb::new())
            .then(CenterCrop::new(2))
            .then(ToTensor::new())
            .then(whitening),
        Compose::new()
            .then(ToTensor::new())
            .then(Normalize::new([0.4], [0.3]))
            .then(RandomErasing::new(1.0).random_value()),
        Compose::new().then(RandomCrop::new([5, 3]).pad_if_needed(true)).then(Crop::new(1, 1, 2)),
        Compose::new().then(RandomSolarize::new(0.5).p(1.0)),
    ];
    CATALOGUE.with(|all| all.steps().map(alone).chain(small).collect())
}

fn run(pipeline: &Compose, image: &Image, seed: u64) -> Result<Image> {
    let (height, width) = (image.height() as f32, image.width() as f32);
    let boxes = Boxes::new([([0.0, 0.0, width, height], 0)], BoxFormat::Xyxy, image.size())?;
    let name = pipeline.steps().next().unwrap().name().to_owned();
    let objects = Instances::new(
        [Instance::new([0.0, 0.0, width, height], BoxFormat::Xyxy, 0)?],
        image.size(),
    )?;
    let mask = Mask::new(ndarray::Array2::<u8>::zeros((image.height(), image.width())))?;
    let target = ["Box", "KeyPoints", "IoU", "Instances", "Class"]
        .iter()
        .any(|part| name.contains(part))
        .then_some(((boxes, KeyPoints::new([[0.0; 2]], image.size())?), objects, mask));
    with_seed(seed, || pipeline.apply_with(image, target)).map(|(image, _)| image)
}

#[test]
fn every_built_in_transform_is_in_the_harness() {
    let covered: BTreeSet<_> =
        pipelines().iter().flat_map(Compose::steps).map(|step| step.name().to_owned()).collect();
    let missing: Vec<_> = stoker_vision::internal::transform_names()
        .filter(|name| !covered.contains(*name))
        .collect();
    assert_eq!(missing, ["FiveCrop", "TenCrop", "Views"], "only these have a test of their own");
}

#[test]
fn every_transform_takes_every_image_or_says_why_not() {
    let shapes = [[1, 1], [17, 11]]
        .into_iter()
        .flat_map(|[height, width]| [1, 3, 4].map(|channels| [height, width, channels]));
    let inputs: Vec<_> = shapes
        .chain([[290, 350, 3]])
        .flat_map(|shape| DEPTHS.map(|depth| noise(5, shape, depth, LAYOUTS[0])))
        .collect();
    for pipeline in pipelines() {
        let from_toml: Compose = pipeline.to_toml().unwrap().parse().unwrap();
        let from_json: Compose =
            serde_json::from_str(&serde_json::to_string(&pipeline).unwrap()).unwrap();
        assert_eq!(from_json.to_toml().unwrap(), pipeline.to_toml().unwrap());
        for (seed, input) in (0..).zip(&inputs) {
            let (context, before) = (format!("{pipeline:?} on {input:?}"), values(input));
            let output = match run(&pipeline, input, seed) {
                Ok(output) => output,
                Err(error) => {
                    let message = error.to_string();
                    assert!(
                        error.kind() == ErrorKind::Incompatible
                            && message.starts_with("step ")
                            && message.contains("; "),
                        "{context}: {error}"
                    );
                    let has_a_reason = (input.channels() != 3 && message.contains("channel"))
                        || (input.height() < 200 && message.contains("fit"))
                        || (input.depth() != Depth::U8
                            && (message.contains("(Jpeg)") || message.contains("threshold")));
                    assert!(has_a_reason, "{context}: {error}");
                    continue;
                }
            };
            let expected = values(&output);
            assert!(expected.iter().all(|value| value.is_finite()), "{context}");
            assert!(values(input) == before, "{context} changed its input");
            assert!(
                values(&run(&from_toml, input, seed).unwrap()) == expected,
                "{context} differs when read from its file"
            );
            assert!(
                values(&run(&pipeline, &stored_as(input, LAYOUTS[1]), seed).unwrap()) == expected,
                "{context} differs by layout"
            );
        }
    }
}

#[test]
fn views_take_every_image_and_survive_their_file() {
    let crop = RandomResizedCrop::new(5);
    let shared = Compose::new().then(Resize::new(9));
    for (views, count) in [
        (shared.clone().split(FiveCrop::new(4)), 5),
        (shared.split(TenCrop::new([4, 6]).vertical_flip(true)), 10),
        (Views::new([crop.clone(), crop]), 2),
    ] {
        let views = views.then(ToTensor::new());
        let from_file: Views = views.to_toml().unwrap().parse().unwrap();
        for (shape, depth) in [[1, 1, 1], [17, 11, 3], [290, 350, 4]]
            .into_iter()
            .flat_map(|shape| DEPTHS.map(|depth| (shape, depth)))
        {
            let run = |views: &Views, layout| {
                with_seed(1, || views.apply(noise(0, shape, depth, layout)))
                    .unwrap()
                    .iter()
                    .map(values)
                    .collect::<Vec<_>>()
            };
            let outputs = run(&views, LAYOUTS[0]);
            assert!(outputs.len() == count && outputs == run(&from_file, LAYOUTS[1]));
            assert!(shape[0] == 1 || outputs[0] != outputs[1]);
        }
    }
}
