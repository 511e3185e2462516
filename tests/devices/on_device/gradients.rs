//! Gradients in the input, against finite differences of the host's results and against kornia's.

use burn::tensor::{Device, Tensor, TensorData};
use burn_stoker::prelude::*;
use burn_stoker::random::{self, Generator};
use stoker_tests::*;

use super::{on_host, pictures, stacked, steps, values_of};

const SEED: u64 = 9;

/// Between them they have every kind of instruction.
const PIPELINES: [&str; 9] = [
    r#"{ type = "RandomResizedCrop", size = [9, 11], interpolation = "bicubic" }, { type = "GaussianBlur", kernel_size = 5 }"#,
    r#"{ type = "RandomCrop", size = 12, padding = 3, padding_mode = "reflect" }, { type = "RandomQuarterTurn" }"#,
    r#"{ type = "RandomPerspective", p = 0.8, fill = 0.3 }, { type = "ElasticTransform", alpha = 30 }"#,
    r#"{ type = "RandomRotation", degrees = 40, interpolation = "bicubic" }, { type = "RandomChannelPermutation" }"#,
    r#"{ type = "ColorJitter", brightness = 0.4, contrast = 0.4, saturation = 0.4, hue = 0.3 }"#,
    r#"{ type = "RandomHsv" }, { type = "RandomGrayscale", p = 0.5 }, { type = "RandomInvert" }"#,
    r#"{ type = "RandomAutocontrast", p = 0.8 }, { type = "RandomAdjustSharpness", sharpness_factor = 0.3 }"#,
    r#"{ type = "GaussianNoise" }, { type = "Normalize", mean = 0.5, std = 0.3 }, { type = "RandomErasing", p = 0.8, value = "random" }"#,
    r#"{ type = "RandomSolarize", threshold = 0.97 }, { type = "Cutout", size = 5 }"#,
];

/// An unoptimised wgpu takes seconds to compile each case's kernels, so it gets only those that crop.
fn devices_for(case: &str) -> Vec<(&'static str, Device)> {
    let is_quick = |name| {
        name != "wgpu"
            || !cfg!(debug_assertions)
            || ["RandomCrop", "CenterCrop"].iter().any(|step| case.contains(step))
    };
    devices().into_iter().filter(|&(name, _)| is_quick(name)).collect()
}

/// The loss is a sum of the output's values, with these weights.
fn weights(len: usize) -> Vec<f32> {
    (0..len).map(|at| (at as f32).sin()).collect()
}

fn gradient(transform: impl FnOnce(Tensor<4>) -> Tensor<4>, images: Tensor<4>) -> Vec<f32> {
    let images = images.require_grad();
    let output = random::with_seed(SEED, || transform(images.clone()));
    let weights = TensorData::new(weights(output.shape().num_elements()), output.dims());
    let loss = (Tensor::from_data(weights, &images.device()) * output).sum();
    floats(images.grad(&loss.backward()).unwrap())
}

fn gradient_of(pipeline: &Compose, images: Tensor<4>) -> Vec<f32> {
    gradient(|images| pipeline.apply_to_tensor(images).unwrap(), images)
}

#[test]
fn gradients_agree_with_finite_differences() {
    const STEP: f32 = 2e-4;
    let (shape, mut rng) = ([3, 12, 12], Generator::new(0));
    let images = pictures(3, shape);
    for text in PIPELINES {
        let pipeline = steps(text);
        let loss = |at: usize, change: f32| {
            let mut values = values_of(&images);
            values[at] += change;
            let images = values
                .chunks(values.len() / 3)
                .map(|values| Image::from_slice(values, shape, Layout::Chw).unwrap());
            let output = values_of(&on_host(&pipeline, &Vec::from_iter(images), SEED));
            weights(output.len())
                .into_iter()
                .zip(output)
                .map(|(weight, value)| f64::from(weight) * f64::from(value))
                .sum::<f64>()
        };
        let places = Vec::from_iter((0..40).map(|_| rng.below(3 * 3 * 12 * 12)));
        let expected = Vec::from_iter(
            places
                .iter()
                .map(|&at| ((loss(at, STEP) - loss(at, -STEP)) / f64::from(2.0 * STEP)) as f32),
        );
        assert!(expected.iter().any(|slope| slope.abs() > 0.05), "{text}");
        for (name, device) in devices_for(text) {
            println!("{name}: {text}");
            let found = gradient_of(&pipeline, stacked(&images, &device.autodiff()));
            assert_close(&Vec::from_iter(places.iter().map(|&at| found[at])), &expected, 5e-3);
        }
    }
}

#[test]
fn gradients_agree_with_kornias() {
    let fixture: serde_json::Value =
        serde_json::from_str(include_str!("../../fixtures/gradients.json")).unwrap();
    let numbers =
        |value: &serde_json::Value| serde_json::from_value::<Vec<f32>>(value.clone()).unwrap();
    let shape: [usize; 4] = serde_json::from_value(fixture["shape"].clone()).unwrap();
    for (step, expected) in fixture["gradients"].as_object().unwrap() {
        for (name, device) in devices_for(step) {
            println!("{name}: {step}");
            let images = Tensor::from_data(
                TensorData::new(numbers(&fixture["images"]), shape),
                &device.autodiff(),
            );
            // kornia weighs red by 0.299, and torchvision by 0.2989.
            assert_close(
                &gradient_of(&steps(&format!("{{ {step} }}")), images),
                &numbers(expected),
                5e-4,
            );
        }
    }
}

#[test]
fn tables_have_a_gradient_of_zero_and_grey_has_a_finite_one() {
    for (_, device) in devices_for("tables") {
        let images = stacked(&pictures(2, [3, 20, 20]), &device.clone().autodiff());
        for step in [
            r#"{ type = "RandomPosterize", bits = 3, p = 1 }"#,
            r#"{ type = "RandomEqualize", p = 1 }"#,
        ] {
            assert_eq!(gradient_of(&steps(step), images.clone()), [0.0; 2400]);
        }
        let flat = steps(
            r#"{ type = "RandomAutocontrast", p = 1 }, { type = "RandomHsv" }, { type = "ColorJitter", hue = 0.3 }"#,
        );
        for level in [0.0, 0.5] {
            assert!(
                gradient_of(&flat, images.full_like(level)).iter().all(|slope| slope.is_finite())
            );
        }
    }
}

#[test]
fn mixing_hands_each_share_of_the_gradient_to_its_image() {
    let device = Device::flex().autodiff();
    let (images, labels) =
        (stacked(&pictures(2, [1, 1, 1]), &device), Tensor::arange(0..2, &device));
    let mix = |images| MixUp::new(2).apply_to_tensor(images, labels.clone()).unwrap();
    let kept = floats(random::with_seed(SEED, || mix(images.clone())).1)[0];
    let second = weights(2)[1];
    assert_close(
        &gradient(|images| mix(images).0, images),
        &[(1.0 - kept) * second, kept * second],
        1e-6,
    );
}
