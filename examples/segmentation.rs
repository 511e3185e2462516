//! Trains a small network to label each pixel, with masks that follow their images through
//! random scaling, turning and cropping. It draws its own data.
//!
//! `cargo run --release --example segmentation`

use std::path::Path;

use burn::module::Module;
use burn::nn::PaddingConfig2d;
use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::optim::{AdamConfig, GradientsParams};
use burn::tensor::activation::{log_softmax, relu};
use burn::tensor::{Device, Int, Tensor};
use burn_stoker::prelude::*;
use burn_stoker::random::Generator;
use image::{GrayImage, RgbImage};
use stoker_examples::{Outcome, save_sheet};

/// The id of the pixels that padding and turning bring in. The loss leaves them out.
const IGNORED: u16 = 255;
const COLOURS: [[u8; 3]; 3] = [[90, 110, 90], [200, 90, 70], [80, 110, 200]];

#[derive(Module, Debug)]
struct Segmenter {
    hidden: Conv2d,
    output: Conv2d,
}

impl Segmenter {
    fn forward(&self, images: Tensor<4>) -> Tensor<4> {
        self.output.forward(relu(self.hidden.forward(images)))
    }
}

fn main() -> Outcome {
    println!("pixel accuracy: {:.1}%", run(Path::new("output/segmentation"), 200)?);
    Ok(())
}

/// Trains on `count` images, and gives the percentage of test pixels that it labels rightly.
fn run(root: &Path, count: usize) -> Outcome<f64> {
    draw_shapes(&root.join("train"), count, 1)?;
    draw_shapes(&root.join("test"), count / 10, 2)?;
    let [train, test] =
        ["train", "test"].map(|split| DataPath::new(root).split(split).fill(IGNORED).build_masks());
    let augment = Compose::new()
        .then(RandomResize::new(32, 64))
        .then(RandomRotation::new(30).interpolation(Interpolation::Bilinear))
        .then(RandomCrop::new(48).pad_if_needed(true))
        .then(ColorJitter::new().brightness(0.2));
    // `transform` moves the mask too, where `transform_first` would not.
    let train = train?.transform(augment);
    save_pairs(&train, &root.with_extension("png"))?;

    let (device, finish) =
        (Device::flex(), Compose::new().then(ToTensor::new()).then(Normalize::new([0.45], [0.25])));
    let training_device = device.clone().autodiff();
    device.seed(7);
    let train = Loader::builder(train.transform(finish.clone()))
        .batch_size(8)
        .shuffle(true)
        .device(&training_device)
        .build()?;
    // The test images keep their different sizes, and are padded to the largest of their batch.
    let test = Loader::builder(test?.transform(finish))
        .batch_size(10)
        .batcher(ImageBatcher::new().pad_to_multiple(8))
        .device(&device)
        .build()?;

    let convolution = |channels| {
        Conv2dConfig::new(channels, [3, 3])
            .with_padding(PaddingConfig2d::Same)
            .init(&training_device)
    };
    let mut model =
        Segmenter { hidden: convolution([3, 8]), output: convolution([8, COLOURS.len()]) };
    let mut optimizer = AdamConfig::new().init();
    for batch in (0..3).flat_map(|_| train.iter()) {
        let batch = batch?;
        let loss = cross_entropy(model.forward(batch.images), batch.targets);
        let gradients = GradientsParams::from_grads(loss.backward(), &model);
        model = optimizer.step(1e-2, model, gradients);
    }

    let (model, mut correct, mut counted) = (model.valid(), 0, 0);
    for batch in &test {
        let batch = batch?;
        counted += batch.sizes.iter().map(|size| size.height * size.width).sum::<usize>();
        correct += batch
            .targets
            .equal(model.forward(batch.images).argmax(1).squeeze_dim(1))
            .int()
            .sum()
            .into_scalar::<i32>();
    }
    Ok(100.0 * f64::from(correct) / counted as f64)
}

fn cross_entropy(scores: Tensor<4>, masks: Tensor<3, Int>) -> Tensor<1> {
    let masks = masks.unsqueeze_dim::<4>(1);
    let is_ignored = masks.clone().equal_elem(IGNORED);
    let of_true_class = log_softmax(scores, 1).gather(1, masks.mask_fill(is_ignored.clone(), 0));
    of_true_class.mask_fill(is_ignored, 0.0).mean().neg()
}

/// A noisy disc and square on each image, and their ids in its mask.
fn draw_shapes(folder: &Path, count: usize, seed: u64) -> Outcome {
    let mut rng = Generator::new(seed);
    for number in 0..count {
        let [width, height] = [(); 2].map(|()| 48 + rng.below(16) as u32);
        let [disc, square] =
            [(); 2].map(|()| [width, height].map(|side| rng.below(side as usize) as u32));
        let mask = GrayImage::from_fn(width, height, |x, y| match () {
            () if x.abs_diff(disc[0]).pow(2) + y.abs_diff(disc[1]).pow(2) < 250 => [1].into(),
            () if x.abs_diff(square[0]).max(y.abs_diff(square[1])) < 14 => [2].into(),
            () => [0].into(),
        });
        let image = RgbImage::from_fn(width, height, |x, y| {
            COLOURS[usize::from(mask[(x, y)][0])]
                .map(|value| (f64::from(value) + 30.0 * rng.normal()) as u8)
                .into()
        });
        for kind in ["images", "masks"] {
            std::fs::create_dir_all(folder.join(kind))?;
        }
        image.save(folder.join(format!("images/{number}.png")))?;
        mask.save(folder.join(format!("masks/{number}.png")))?;
    }
    Ok(())
}

/// A row of images, above a row of their masks.
fn save_pairs(dataset: &impl Dataset<Sample<Mask>>, path: &Path) -> Outcome {
    let mut rows = [Vec::new(), Vec::new()];
    for sample in dataset.iter().take(8) {
        let Sample { image, target, .. } = sample?;
        rows[0].push(image);
        rows[1]
            .push(target.image().to_array::<u8>()?.mapv(|id| id.saturating_mul(80)).into_image()?);
    }
    save_sheet(&rows, 2, path)?;
    println!("wrote {}", path.display());
    Ok(())
}

#[test]
fn it_labels_most_pixels_rightly() {
    let folder = tempfile::tempdir().unwrap();
    let accuracy = run(&folder.path().join("shapes"), 40).unwrap();
    assert!(accuracy > 80.0, "{accuracy}");
}
