//! burn's own loader, used as burn's examples use it: `image` operations and a tensor per item.

use std::path::PathBuf;
use std::sync::Arc;

use burn::data::dataloader::DataLoaderBuilder;
use burn::data::dataloader::batcher::Batcher;
use burn::data::dataset::InMemDataset;
use burn::data::dataset::transform::{Mapper, MapperDataset};
use burn::tensor::{Device, Int, Tensor, TensorData};
use burn_stoker::prelude::*;
use image::{RgbImage, imageops};

use crate::CIFAR_BATCH;

type Item = (RgbImage, i32);
/// Images and labels.
pub type Batch = (Tensor<4>, Tensor<1, Int>);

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

struct DecodeAndCrop;

impl Mapper<(PathBuf, i32), Item> for DecodeAndCrop {
    fn map(&self, (path, label): &(PathBuf, i32)) -> Item {
        let bytes = std::fs::read(path).expect("the photo is readable");
        let photo = image::load_from_memory(&bytes).expect("the photo is whole").into_rgb8();
        let (area, ratio) = (
            rand::random_range(0.08..1.0) * f64::from(photo.width() * photo.height()),
            rand::random_range(0.75..4.0 / 3.0),
        );
        let (width, height) = (
            ((area * ratio).sqrt() as u32).clamp(1, photo.width()),
            ((area / ratio).sqrt() as u32).clamp(1, photo.height()),
        );
        let crop = imageops::crop_imm(
            &photo,
            rand::random_range(0..=photo.width() - width),
            rand::random_range(0..=photo.height() - height),
            width,
            height,
        );
        let mut resized = imageops::resize(&*crop, 224, 224, imageops::FilterType::Triangle);
        if rand::random() {
            imageops::flip_horizontal_in_place(&mut resized);
        }
        (resized, *label)
    }
}

struct TensorPerItem(Normalize);

impl Batcher<Item, Batch> for TensorPerItem {
    fn batch(&self, items: Vec<Item>, device: &Device) -> Batch {
        let side = items[0].0.width() as usize;
        let labels: Vec<_> = items.iter().map(|(_, label)| *label).collect();
        let to_tensor = |(image, _): Item| {
            Tensor::<3>::from_data(
                TensorData::new(image.into_raw(), [side, side, 3]).convert::<f32>(),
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

/// The `cifar` workload.
pub fn cifar(
    cifar: &ArrayDataset,
    workers: usize,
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
        .num_workers(workers);
    Ok(builder
        .set_device(device.clone())
        .build(MapperDataset::new(InMemDataset::new(items), Augment)))
}

/// The `photos` workload.
pub fn photos(
    files: &ImageFiles,
    batch_size: usize,
    workers: usize,
    device: &Device,
) -> Arc<dyn DataLoader<Batch>> {
    let items = files
        .targets()
        .enumerate()
        .map(|(index, &label)| (files.path(index), label as i32))
        .collect();
    let builder = DataLoaderBuilder::new(TensorPerItem(Normalize::imagenet()))
        .batch_size(batch_size)
        .shuffle(0)
        .num_workers(workers);
    builder
        .set_device(device.clone())
        .build(MapperDataset::new(InMemDataset::new(items), DecodeAndCrop))
}
