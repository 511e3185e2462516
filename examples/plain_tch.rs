//! Feeds plain `tch::Tensor`s, with no burn model, from batches in host memory.
//!
//! `cargo run --release --features tch --example plain_tch`

use burn_stoker::batch::{HostBatch, HostBatcher};
use burn_stoker::prelude::*;
use stoker_examples::{FASHION_SAMPLE, Outcome};
use tch::nn::{self, Module, OptimizerConfig};

fn tensors(batch: &HostBatch, device: tch::Device) -> (tch::Tensor, tch::Tensor) {
    let images =
        tch::Tensor::from_slice(batch.values()).reshape(batch.shape().map(|side| side as i64));
    let labels: Vec<i64> = batch.targets().iter().map(|&label| label as i64).collect();
    (images.to(device), tch::Tensor::from_slice(&labels).to(device))
}

fn main() -> Outcome {
    let fashion = FashionMnist::builder().root(FASHION_SAMPLE);
    let finish = Compose::new().then(ToTensor::new()).then(Normalize::fashion_mnist());
    let loader = |split: ArrayDataset| {
        Loader::builder(split.transform_first(finish.clone()))
            .batch_size(100)
            .shuffle(true)
            .batcher(HostBatcher::new())
            .build()
    };
    let (train, test) = (loader(fashion.train()?)?, loader(fashion.test()?)?);

    let weights = nn::VarStore::new(tch::Device::cuda_if_available());
    let model = nn::seq().add_fn(|images| images.flatten(1, -1)).add(nn::linear(
        weights.root(),
        28 * 28,
        10,
        Default::default(),
    ));
    let mut optimizer = nn::Adam::default().build(&weights, 1e-3)?;
    for batch in (0..3).flat_map(|_| train.iter()) {
        let (images, labels) = tensors(&batch?, weights.device());
        optimizer.backward_step(&model.forward(&images).cross_entropy_for_logits(&labels));
    }

    let mut accuracy = 0.0;
    for batch in &test {
        let (images, labels) = tensors(&batch?, weights.device());
        accuracy += model.forward(&images).accuracy_for_logits(&labels).double_value(&[])
            / test.len() as f64;
    }
    println!("test accuracy: {:.1}%", 100.0 * accuracy);
    Ok(())
}
