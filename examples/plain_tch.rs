//! Trains a model of plain `tch` on Fashion-MNIST, with none of burn's tensors.
//!
//! `cargo run --release --features tch --example plain_tch`

use burn_stoker::tch::prelude::*;
use stoker_examples::{FASHION_SAMPLE, Outcome};
use tch::nn::{self, Module, OptimizerConfig};

fn main() -> Outcome {
    println!("test accuracy: {:.1}%", run()?);
    Ok(())
}

/// Gives the test accuracy, in percent.
fn run() -> Outcome<f64> {
    let device = tch::Device::cuda_if_available();
    let fashion = FashionMnist::builder().root(FASHION_SAMPLE);
    let finish = Compose::new().then(ToTensor::new()).then(Normalize::fashion_mnist());
    let loader = |split: ArrayDataset| {
        Loader::builder(split.transform_first(finish.clone())).batch_size(100).device(&device)
    };
    let train = loader(fashion.train()?).shuffle(true).build()?;
    let test = loader(fashion.test()?).build()?;

    let weights = nn::VarStore::new(device);
    let linear = nn::linear(weights.root(), 28 * 28, 10, Default::default());
    let model = nn::seq().add_fn(|images| images.flatten(1, -1)).add(linear);
    let mut optimizer = nn::Adam::default().build(&weights, 1e-3)?;
    for batch in (0..3).flat_map(|_| train.iter()) {
        let ImageBatch { images, targets, .. } = batch?;
        optimizer.backward_step(&model.forward(&images).cross_entropy_for_logits(&targets));
    }

    let mut correct = 0;
    for batch in &test {
        let ImageBatch { images, targets, .. } = batch?;
        let is_right = model.forward(&images).argmax(1, false).eq_tensor(&targets);
        correct += is_right.sum(None).int64_value(&[]);
    }
    Ok(100.0 * correct as f64 / test.num_items() as f64)
}

#[test]
fn it_learns() {
    assert!(run().unwrap() > 70.0);
}
