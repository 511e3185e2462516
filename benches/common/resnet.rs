//! ResNet-18, after He and others (2016).

use burn::module::Module;
use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::nn::pool::MaxPool2dConfig;
use burn::nn::{BatchNorm, BatchNormConfig, Linear, LinearConfig, PaddingConfig2d};
use burn::tensor::activation::relu;
use burn::tensor::{Device, Tensor};

/// Each block's channels in, channels out and stride.
const BLOCKS: [[usize; 3]; 8] = [
    [64, 64, 1],
    [64, 64, 1],
    [64, 128, 2],
    [128, 128, 1],
    [128, 256, 2],
    [256, 256, 1],
    [256, 512, 2],
    [512, 512, 1],
];

/// With random weights, and ImageNet's 1,000 classes.
#[derive(Module, Debug)]
pub struct ResNet18 {
    stem: NormedConv,
    blocks: Vec<Block>,
    head: Linear,
}

#[derive(Module, Debug)]
struct Block {
    first: NormedConv,
    second: NormedConv,
    shortcut: Option<NormedConv>,
}

#[derive(Module, Debug)]
struct NormedConv {
    conv: Conv2d,
    norm: BatchNorm,
}

impl ResNet18 {
    /// A new network on `device`.
    pub fn new(device: &Device) -> Self {
        let block = |[from, to, stride]: [usize; 3]| Block {
            first: NormedConv::new([from, to], 3, stride, device),
            second: NormedConv::new([to, to], 3, 1, device),
            shortcut: (stride > 1).then(|| NormedConv::new([from, to], 1, stride, device)),
        };
        Self {
            stem: NormedConv::new([3, 64], 7, 2, device),
            blocks: BLOCKS.map(block).into(),
            head: LinearConfig::new(512, 1000).init(device),
        }
    }

    /// Each image's score for each class.
    pub fn forward(&self, images: Tensor<4>) -> Tensor<2> {
        let pool = MaxPool2dConfig::new([3, 3]).with_strides([2, 2]);
        let pool = pool.with_padding(PaddingConfig2d::Explicit(1, 1, 1, 1)).init();
        let start = pool.forward(relu(self.stem.forward(images)));
        let features = self.blocks.iter().fold(start, |x, block| block.forward(x));
        self.head.forward(features.flatten::<3>(2, 3).mean_dim(2).flatten(1, 2))
    }
}

impl Block {
    fn forward(&self, x: Tensor<4>) -> Tensor<4> {
        let residual = self.second.forward(relu(self.first.forward(x.clone())));
        relu(residual + self.shortcut.iter().fold(x, |x, shortcut| shortcut.forward(x)))
    }
}

impl NormedConv {
    fn new(channels: [usize; 2], side: usize, stride: usize, device: &Device) -> Self {
        let margin = side / 2;
        let conv = Conv2dConfig::new(channels, [side; 2])
            .with_stride([stride; 2])
            .with_padding(PaddingConfig2d::Explicit(margin, margin, margin, margin))
            .with_bias(false);
        Self { conv: conv.init(device), norm: BatchNormConfig::new(channels[1]).init(device) }
    }

    fn forward(&self, x: Tensor<4>) -> Tensor<4> {
        self.norm.forward(self.conv.forward(x))
    }
}
