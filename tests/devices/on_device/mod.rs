//! Pipelines that a device runs, on every backend in the build. The host's kernels are the reference.

mod gradients;
mod loader;
mod parity;
mod tensors;

use burn::tensor::{Device, Tensor, TensorData};
use burn_stoker::prelude::*;
use burn_stoker::random::{self, Generator};

/// The steps of a pipeline file, written as its inline tables.
fn steps(tables: &str) -> Compose {
    format!("version = 1\ntransform = [{tables}]").parse().unwrap()
}

/// Waves with noise on them, from 0 to 1 but never at either end. Each `seed` gives others.
fn picture(seed: u64, [channels, height, width]: [usize; 3]) -> ndarray::Array3<f32> {
    let mut rng = Generator::new(seed);
    let phase = rng.uniform(0.0, 6.0) as f32;
    ndarray::Array3::from_shape_fn((channels, height, width), |(channel, y, x)| {
        let wave = (phase + 0.21 * x as f32 + 2.0 * channel as f32).sin()
            * (0.13 * y as f32 + phase).cos();
        0.5 + 0.33 * wave + rng.uniform(-0.12, 0.12) as f32
    })
}

fn pictures(count: u64, shape: [usize; 3]) -> Vec<Image> {
    (0..count).map(|seed| Image::from_array(picture(seed, shape), Layout::Chw).unwrap()).collect()
}

fn values_of(images: &[Image]) -> Vec<f32> {
    images.iter().flat_map(|image| image.to_vec::<f32>().unwrap()).collect()
}

fn stacked(images: &[Image], device: &Device) -> Tensor<4> {
    let [a, b, c] = images[0].shape();
    Tensor::from_data(TensorData::new(values_of(images), [images.len(), a, b, c]), device)
}

/// What the host makes of one image after another.
fn on_host(pipeline: &Compose, images: &[Image], seed: u64) -> Vec<Image> {
    random::with_seed(seed, || images.iter().map(|image| pipeline.apply(image).unwrap()).collect())
}

/// The share of values that differ by more than `tolerance`, or are undefined.
#[track_caller]
fn share_beyond(found: &[f32], expected: &[f32], tolerance: f32) -> f64 {
    assert_eq!(found.len(), expected.len());
    let within = found
        .iter()
        .zip(expected)
        .filter(|(found, expected)| (*found - *expected).abs() <= tolerance);
    1.0 - within.count() as f64 / found.len() as f64
}
