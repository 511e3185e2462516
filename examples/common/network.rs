//! The classifier's layers. They need nothing of training, so the web example builds them too.

use burn::module::Module;
use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::nn::pool::{MaxPool2d, MaxPool2dConfig};
use burn::nn::{BatchNorm, BatchNormConfig, Linear, LinearConfig, PaddingConfig2d};
use burn::tensor::activation::relu;
use burn::tensor::{Device, Tensor};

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

    /// The quickstart's network, for Fashion-MNIST.
    pub fn for_fashion(device: &Device) -> Self {
        Self::new(&[1, 16, 32], 28, 10, device)
    }

    /// Each image's score for each class.
    pub fn forward(&self, images: Tensor<4>) -> Tensor<2> {
        let through =
            |x, block: &Block| relu(block.norm.forward(block.pool.forward(block.conv.forward(x))));
        self.head.forward(self.blocks.iter().fold(images, through).flatten(1, 3))
    }
}
