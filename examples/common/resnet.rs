//! ResNet-18, after He and others (2016).

use burn::module::Module;
use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::nn::pool::MaxPool2dConfig;
use burn::nn::{BatchNorm, BatchNormConfig, Linear, LinearConfig, PaddingConfig2d};
use burn::store::{ModuleSnapshot, PyTorchToBurnAdapter, SafetensorsStore};
use burn::tensor::activation::relu;
use burn::tensor::{Device, Tensor};

use crate::Outcome;

/// From timm's and torchvision's names of the weights to those here, one replacement after another.
const NAMES: [(&str, &str); 9] = [
    (r"^conv1", "stem.conv"),
    (r"^bn1", "stem.norm"),
    (r"^fc", "head"),
    (r"\.conv1", ".first.conv"),
    (r"\.bn1", ".first.norm"),
    (r"\.conv2", ".second.conv"),
    (r"\.bn2", ".second.norm"),
    (r"downsample\.0", "shortcut.conv"),
    (r"downsample\.1", "shortcut.norm"),
];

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

/// With ImageNet's 1,000 classes.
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
    /// The number of features that the head takes.
    pub const FEATURES: usize = 512;

    /// With the weights of a safetensors file of timm's or torchvision's.
    pub fn pretrained(weights: Vec<u8>, device: &Device) -> Outcome<Self> {
        let mut store =
            SafetensorsStore::from_bytes(Some(weights)).with_from_adapter(PyTorchToBurnAdapter);
        for (theirs, ours) in NAMES {
            store = store.with_key_remapping(theirs, ours);
        }
        for block in 0..BLOCKS.len() {
            let theirs = format!(r"^layer{}\.{}", block / 2 + 1, block % 2);
            store = store.with_key_remapping(theirs, format!("blocks.{block}"));
        }
        let mut network = Self::new(device);
        network.load_from(&mut store)?;
        Ok(network)
    }

    /// With random weights.
    pub fn new(device: &Device) -> Self {
        let block = |[from, to, stride]: [usize; 3]| Block {
            first: NormedConv::new([from, to], 3, stride, device),
            second: NormedConv::new([to, to], 3, 1, device),
            shortcut: (stride > 1).then(|| NormedConv::new([from, to], 1, stride, device)),
        };
        Self {
            stem: NormedConv::new([3, 64], 7, 2, device),
            blocks: BLOCKS.map(block).into(),
            head: LinearConfig::new(Self::FEATURES, 1000).init(device),
        }
    }

    /// Each image's score for each class.
    pub fn forward(&self, images: Tensor<4>) -> Tensor<2> {
        self.head.forward(self.features(images))
    }

    /// What the head sees of each image.
    pub fn features(&self, images: Tensor<4>) -> Tensor<2> {
        let pool = MaxPool2dConfig::new([3, 3]).with_strides([2, 2]);
        let pool = pool.with_padding(PaddingConfig2d::Explicit(1, 1, 1, 1)).init();
        let start = pool.forward(relu(self.stem.forward(images)));
        let features = self.blocks.iter().fold(start, |x, block| block.forward(x));
        features.flatten::<3>(2, 3).mean_dim(2).flatten(1, 2)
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
