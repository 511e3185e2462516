use burn::module::Module;
use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::nn::loss::CrossEntropyLossConfig;
use burn::nn::pool::{MaxPool2d, MaxPool2dConfig};
use burn::nn::{BatchNorm, BatchNormConfig, Linear, LinearConfig, PaddingConfig2d};
use burn::optim::{AdamConfig, GradientsParams};
use burn::tensor::activation::relu;
use burn::tensor::{Device, Tensor};
use burn::train::{ClassificationOutput, InferenceStep, TrainOutput, TrainStep};
use burn_stoker::prelude::*;

use crate::Outcome;

/// Convolutions that each halve the image, then one linear layer.
#[derive(Module, Debug)]
pub struct Classifier {
    blocks: Vec<Block>,
    head: Linear,
}

#[derive(Module, Debug)]
struct Block {
    conv: Conv2d,
    pool: MaxPool2d,
    norm: BatchNorm,
}

impl Classifier {
    /// A network for square images of `side` pixels. `channels` starts with the images' own, and
    /// goes on with each block's.
    pub fn new(channels: &[usize], side: usize, classes: usize, device: &Device) -> Self {
        let block = |pair: &[usize]| Block {
            conv: Conv2dConfig::new([pair[0], pair[1]], [3, 3])
                .with_padding(PaddingConfig2d::Same)
                .with_bias(false)
                .init(device),
            pool: MaxPool2dConfig::new([2, 2]).with_strides([2, 2]).init(),
            norm: BatchNormConfig::new(pair[1]).init(device),
        };
        let blocks: Vec<_> = channels.windows(2).map(block).collect();
        let features = channels[blocks.len()] * (side >> blocks.len()).pow(2);
        Self { blocks, head: LinearConfig::new(features, classes).init(device) }
    }

    /// Each image's score for each class.
    pub fn forward(&self, images: Tensor<4>) -> Tensor<2> {
        let through =
            |x, block: &Block| relu(block.norm.forward(block.pool.forward(block.conv.forward(x))));
        self.head.forward(self.blocks.iter().fold(images, through).flatten(1, 3))
    }

    fn classify(&self, batch: ImageBatch) -> ClassificationOutput {
        let scores = self.forward(batch.images);
        let loss = CrossEntropyLossConfig::new()
            .init(&scores.device())
            .forward(scores.clone(), batch.targets.clone());
        ClassificationOutput::new(loss, scores, batch.targets)
    }
}

impl TrainStep for Classifier {
    type Input = ImageBatch;
    type Output = ClassificationOutput;

    fn step(&self, batch: ImageBatch) -> TrainOutput<ClassificationOutput> {
        let output = self.classify(batch);
        TrainOutput::new(self, output.loss.backward(), output)
    }
}

impl InferenceStep for Classifier {
    type Input = ImageBatch;
    type Output = ClassificationOutput;

    fn step(&self, batch: ImageBatch) -> ClassificationOutput {
        self.classify(batch)
    }
}

/// A plain training loop with Adam and a falling learning rate. `quickstart` spells one out.
pub fn train(mut model: Classifier, loader: &Loader, epochs: usize) -> Outcome<Classifier> {
    let mut optimizer = AdamConfig::new().init();
    for epoch in 0..epochs {
        let learning_rate = 3e-3 * (1.0 - epoch as f64 / epochs as f64);
        let mut loss_sum = 0.0;
        for batch in loader {
            let loss = model.classify(batch?).loss;
            let gradients = GradientsParams::from_grads(loss.backward(), &model);
            model = optimizer.step(learning_rate, model, gradients);
            loss_sum += loss.into_scalar::<f32>();
        }
        println!("epoch {}: loss {:.3}", epoch + 1, loss_sum / loader.len() as f32);
    }
    Ok(model)
}

/// The percentage of the loader's samples that the model gets right.
pub fn accuracy(model: &Classifier, loader: &Loader) -> Outcome<f64> {
    let model = model.valid();
    let mut correct = 0;
    for batch in loader {
        let batch = batch?;
        let predicted = model.forward(batch.images).argmax(1).flatten(0, 1);
        correct += batch.targets.equal(predicted).int().sum().into_scalar::<i32>();
    }
    Ok(100.0 * f64::from(correct) / loader.num_items() as f64)
}
