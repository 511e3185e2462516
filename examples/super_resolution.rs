//! Trains a small network to enlarge images four times: on pairs from two folders, and on sharp images alone, which
//! are degraded on the fly. It draws its own data.
//!
//! `cargo run --release --example super_resolution`

use std::path::{Path, PathBuf};

use burn::module::Module;
use burn::nn::PaddingConfig2d;
use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::optim::{AdamConfig, GradientsParams};
use burn::tensor::{Device, Tensor};
use burn_stoker::loader::LoaderBuilder;
use burn_stoker::prelude::*;
use burn_stoker::random::Generator;
use stoker_examples::Outcome;

/// The transforms act on `low`. `high` follows at its own scale, and is normalised too.
#[derive(Collate)]
struct Pair {
    low: Image,
    high: Image,
}

/// Each file in `low` goes with the one of its name in `high`.
fn loaders(root: &Path, device: &Device) -> Outcome<[Loader<PairBatch>; 2]> {
    let files = |folder| ImageFolder::builder(root.join(folder)).build_unlabelled();
    let crop = |side| Compose::new().then(RandomCrop::new(side)).then(RandomQuarterTurn::new());
    let finish = Compose::new().then(ToTensor::new()).then(Normalize::new([0.5], [0.5]));

    let (lows, highs) = (files("low")?, root.join("high"));
    let partners =
        (0..lows.len()).map(|index| highs.join(lows.path(index).file_name().unwrap_or_default()));
    let paired = lows
        .with_targets(partners)?
        .transform(|low: Sample<PathBuf>| {
            Ok(Pair { low: low.image, high: Image::open(low.target)? })
        })
        .transform(crop(8).then(finish.clone()));

    let blur = Compose::new().then(GaussianBlur::new(5)).then(Resize::new(8));
    let degrade = blur.then(GaussianNoise::new().sigma((0.0, 0.03))).then(Jpeg::new((70, 95)));
    let degraded = files("high")?
        .transform(|sharp: Sample<()>| Ok(Pair { low: sharp.image.clone(), high: sharp.image }))
        .transform(crop(32).then(InputOnly::new(degrade)).then(finish));

    let load = |each: LoaderBuilder<Pair>| each.batch_size(4).shuffle(true).device(device).build();
    Ok([load(Loader::builder(paired))?, load(Loader::builder(degraded))?])
}

/// One convolution, whose channels are the 4x4 pixels that each of its input's becomes.
#[derive(Module, Debug)]
struct Enlarger {
    convolution: Conv2d,
}

impl Enlarger {
    fn forward(&self, low: Tensor<4>) -> Tensor<4> {
        let [count, channels, height, width] = low.dims();
        let blocks = self.convolution.forward(low).reshape([count, channels, 4, 4, height, width]);
        blocks.permute([0, 1, 4, 2, 5, 3]).reshape([count, channels, 4 * height, 4 * width])
    }
}

/// Gives the squared error of the last epoch, as a share of that of a constant guess.
fn train(loader: &Loader<PairBatch>, epochs: usize) -> Outcome<f32> {
    let config = Conv2dConfig::new([3, 3 * 16], [3, 3]).with_padding(PaddingConfig2d::Same);
    let mut model = Enlarger { convolution: config.init(loader.device()) };
    let (mut optimizer, mut error, mut spread) = (AdamConfig::new().init(), 0.0, 0.0);
    for _ in 0..epochs {
        (error, spread) = (0.0, 0.0);
        for batch in loader {
            let PairBatch { low, high, .. } = batch?;
            spread += high.clone().flatten::<1>(0, 3).var(0).into_scalar::<f32>();
            let loss = (model.forward(low) - high).square().mean();
            error += loss.clone().into_scalar::<f32>();
            let gradients = GradientsParams::from_grads(loss.backward(), &model);
            model = optimizer.step(2e-2, model, gradients);
        }
    }
    Ok(error / spread)
}

/// Waves of colour in `high/`, and each at a quarter of its size in `low/`.
fn draw_pairs(root: &Path, count: usize) -> Outcome {
    let mut rng = Generator::new(1);
    for number in 0..count {
        let waves = [(); 3].map(|()| [(); 2].map(|()| rng.uniform(-0.2, 0.2)));
        let value = |(y, x, channel): (usize, usize, usize)| {
            let [down, across] = waves[channel];
            (128.0 + 120.0 * (down * y as f64 + across * x as f64).sin()) as u8
        };
        let high = ndarray::Array3::from_shape_fn((48, 64, 3), value).into_image()?;
        let low = high.clone().resize([12, 16], Interpolation::Bicubic)?;
        for (folder, image) in [("high", high), ("low", low)] {
            std::fs::create_dir_all(root.join(folder))?;
            image.to_dynamic()?.save(root.join(folder).join(format!("{number:03}.png")))?;
        }
    }
    Ok(())
}

fn run(root: &Path, epochs: usize) -> Outcome<[f32; 2]> {
    draw_pairs(root, 32)?;
    let device = Device::flex().autodiff();
    device.seed(7);
    let [paired, degraded] = loaders(root, &device)?;
    Ok([train(&paired, epochs)?, train(&degraded, epochs)?])
}

fn main() -> Outcome {
    let [paired, degraded] =
        run(Path::new("output/super_resolution"), 30)?.map(|share| 100.0 * share);
    println!("the error, as a share of a constant guess's:");
    println!("  from two folders     {paired:.1}%\n  degraded on the fly  {degraded:.1}%");
    Ok(())
}

/// The network can learn only if each pair shows the same place.
#[test]
fn both_ways_train() {
    let shares = run(tempfile::tempdir().unwrap().path(), 6).unwrap();
    assert!(shares.iter().all(|&share| share < 0.25), "{shares:?}");
}
