use burn::module::Module;
use burn::nn::loss::CrossEntropyLossConfig;
use burn::optim::{AdamConfig, GradientsParams};
use burn::train::{ClassificationOutput, InferenceStep, TrainOutput, TrainStep};
use burn_stoker::prelude::*;

use crate::Outcome;
use crate::network::Classifier;

impl Classifier {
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
