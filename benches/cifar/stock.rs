//! burn's own loader, used as burn's examples use it: `image` operations and a tensor per item.

use std::sync::Arc;

use burn::data::dataloader::DataLoaderBuilder;
use burn::data::dataloader::batcher::Batcher;
use burn::data::dataset::InMemDataset;
use burn::data::dataset::transform::{Mapper, MapperDataset};
use burn::tensor::{Device, Int, Tensor, TensorData};
use burn_stoker::prelude::*;
use image::{RgbImage, imageops};
use stoker_benches::{CIFAR_BATCH, WORKERS};

type Item = (RgbImage, i32);
type Batch = (Tensor<4>, Tensor<1, Int>);

struct Augment;

impl Mapper<Item, Item> for Augment {
    fn map(&self, (image, label): &Item) -> Item {
        let mut padded = RgbImage::new(40, 40);
        imageops::replace(&mut padded, image, 4, 4);
        let mut cropped = imageops::crop_imm(
            &padded,
            rand::random_range(0..=8),
            rand::random_range(0..=8),
            32,
            32,
        )
        .to_image();
        if rand::random() {
            imageops::flip_horizontal_in_place(&mut cropped);
        }
        (cropped, *label)
    }
}

struct TensorPerItem(Normalize);

impl Batcher<Item, Batch> for TensorPerItem {
    fn batch(&self, items: Vec<Item>, device: &Device) -> Batch {
        let labels: Vec<_> = items.iter().map(|(_, label)| *label).collect();
        let to_tensor = |(image, _): Item| {
            Tensor::<3>::from_data(
                TensorData::new(image.into_raw(), [32, 32, 3]).convert::<f32>(),
                device,
            )
            .permute([2, 0, 1])
                / 255.0
        };
        let images = Tensor::stack::<4>(items.into_iter().map(to_tensor).collect(), 0);
        let per_channel =
            |figures: &[f32]| Tensor::<1>::from_data(figures, device).reshape([1, 3, 1, 1]);
        (
            (images - per_channel(self.0.mean())) / per_channel(self.0.std()),
            Tensor::from_data(labels.as_slice(), device),
        )
    }
}

pub fn loader(
    cifar: &ArrayDataset,
    device: &Device,
) -> Result<Arc<dyn DataLoader<Batch>>, Box<dyn std::error::Error>> {
    let mut items = Vec::new();
    for sample in cifar.iter() {
        let sample = sample?;
        items.push((sample.image.to_dynamic()?.into_rgb8(), sample.target as i32));
    }
    let builder = DataLoaderBuilder::new(TensorPerItem(Normalize::cifar10()))
        .batch_size(CIFAR_BATCH)
        .shuffle(0)
        .num_workers(WORKERS);
    Ok(builder
        .set_device(device.clone())
        .build(MapperDataset::new(InMemDataset::new(items), Augment)))
}
