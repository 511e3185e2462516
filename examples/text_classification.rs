//! Trains a classifier of reviews, in batches of like lengths. The tokenizer is one of the `tokenizers` crate. It
//! writes its own reviews.
//!
//! `cargo run --release --example text_classification`

use burn::module::Module;
use burn::nn::loss::CrossEntropyLossConfig;
use burn::nn::{Embedding, EmbeddingConfig};
use burn::optim::{AdamConfig, GradientsParams};
use burn::tensor::{Device, Tensor};
use burn_stoker::batch::SequenceBatch;
use burn_stoker::prelude::*;
use burn_stoker::random::Generator;
use stoker_examples::Outcome;
use tokenizers::{EncodeOptions, Tokenizer};

/// A `Vec` of integers is padded to the longest of its batch, and comes with a mask.
#[derive(Clone, Collate)]
struct Review {
    tokens: Vec<u32>,
    label: usize,
}

/// The texts are tokenized at once, since the buckets are made of their lengths.
fn loader(
    texts: &[(String, usize)],
    tokenizer: &Tokenizer,
    device: &Device,
) -> Outcome<Loader<ReviewBatch>> {
    let review = |(text, label): &(String, usize)| {
        let encodings = tokenizer.encode(text, &EncodeOptions::default()).wait();
        encodings.map(|all| Review { tokens: all[0].ids().to_vec(), label: *label })
    };
    let reviews = texts.iter().map(review).collect::<Result<InMemory<_>, _>>();
    let reviews = reviews.map_err(burn_stoker::Error::other)?;
    let sampler = BucketSampler::by_length(reviews.items().iter().map(|own| own.tokens.len()), 16);
    Ok(Loader::builder(reviews).sampler(sampler).device(device).build()?)
}

/// Each word scores each class, and a text has the mean of its words' scores, as in fastText.
#[derive(Module, Debug)]
struct BagOfWords {
    scores: Embedding,
}

impl BagOfWords {
    fn forward(&self, tokens: SequenceBatch) -> Tensor<2> {
        let is_word = tokens.padding_mask.bool_not().float().unsqueeze_dim::<3>(2);
        let sums = (self.scores.forward(tokens.values) * is_word.clone()).sum_dim(1);
        (sums / is_word.sum_dim(1)).squeeze_dim(1)
    }
}

/// Gives the loss of the last epoch, as a share of that of a constant guess.
fn train(loader: &Loader<ReviewBatch>, epochs: usize) -> Outcome<f32> {
    let scores = EmbeddingConfig::new(vocabulary().count(), OPINIONS.len()).init(loader.device());
    let (mut model, mut optimizer) = (BagOfWords { scores }, AdamConfig::new().init());
    let cross_entropy = CrossEntropyLossConfig::new().init(loader.device());
    let mut losses = Vec::new();
    for _ in 0..epochs {
        losses.clear();
        for batch in loader {
            let ReviewBatch { tokens, label, .. } = batch?;
            let loss = cross_entropy.forward(model.forward(tokens), label);
            losses.push(loss.clone().into_scalar::<f32>());
            let gradients = GradientsParams::from_grads(loss.backward(), &model);
            model = optimizer.step(0.2, model, gradients);
        }
    }
    Ok(losses.iter().sum::<f32>() / losses.len() as f32 / (OPINIONS.len() as f32).ln())
}

/// The share of the batches' places that are padding.
fn padding(loader: &Loader<ReviewBatch>) -> Outcome<f32> {
    let (mut words, mut places) = (0, 0);
    for batch in loader {
        let tokens = batch?.tokens;
        words += tokens.lengths.iter().sum::<usize>();
        places += tokens.values.dims().iter().product::<usize>();
    }
    Ok(1.0 - words as f32 / places as f32)
}

const FILLERS: [&str; 8] = ["the", "film", "plot", "cast", "was", "and", "rather", "very"];
const OPINIONS: [[&str; 3]; 3] =
    [["dull", "poor", "awful"], ["fair", "passable", "plain"], ["fine", "moving", "superb"]];

fn vocabulary() -> impl Iterator<Item = &'static str> {
    ["[PAD]", "[UNK]"].into_iter().chain(FILLERS).chain(OPINIONS.into_iter().flatten())
}

/// A pretrained model's comes from `tokenizers::from_file("tokenizer.json")`.
fn word_tokenizer() -> Outcome<Tokenizer> {
    let ids = vocabulary().zip(0..).map(|(word, id)| (word.into(), id.into()));
    let description = serde_json::json!({
        "version": "1.0",
        "pre_tokenizer": { "type": "Whitespace" },
        "model": { "type": "WordLevel", "vocab": serde_json::Map::from_iter(ids), "unk_token": "[UNK]" },
    });
    Ok(tokenizers::from_str(&description.to_string()).map_err(burn_stoker::Error::other)?)
}

/// Texts of 4 to 60 words, of which every fourth tells the class. The classes are equally common.
fn write_reviews(count: usize) -> Vec<(String, usize)> {
    let mut rng = Generator::new(1);
    let review = |number: usize| {
        let label = number % OPINIONS.len();
        let words = (0..4 + rng.below(57)).map(|place| {
            let choices = if place % 4 == 3 { &OPINIONS[label][..] } else { &FILLERS };
            choices[rng.below(choices.len())]
        });
        (Vec::from_iter(words).join(" "), label)
    };
    (0..count).map(review).collect()
}

fn run(epochs: usize) -> Outcome<[f32; 2]> {
    let device = Device::flex().autodiff();
    device.seed(7);
    let loader = loader(&write_reviews(480), &word_tokenizer()?, &device)?;
    Ok([train(&loader, epochs)?, padding(&loader)?])
}

fn main() -> Outcome {
    let [loss, padding] = run(10)?.map(|share| 100.0 * share);
    println!("the loss is {loss:.1}% of a constant guess's; the batches are {padding:.1}% padding");
    Ok(())
}

/// Without buckets, nearly half of a batch would be padding.
#[test]
fn it_trains_on_little_padding() {
    let [loss, padding] = run(3).unwrap();
    assert!(loss < 0.2 && padding < 0.1, "{loss} {padding}");
}
