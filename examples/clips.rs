//! Trains a model to tell which way a bar moves, on clips from folders of frames. It draws its own videos.
//!
//! `cargo run --release --example clips`

use std::collections::BTreeMap;
use std::path::Path;

use burn::nn::loss::CrossEntropyLossConfig;
use burn::nn::{Linear, LinearConfig};
use burn::optim::{AdamConfig, GradientsParams};
use burn::tensor::{Device, Int, Tensor};
use burn_stoker::batch::ItemBatch;
use burn_stoker::prelude::*;
use burn_stoker::random::Generator;
use stoker_examples::Outcome;

const FRAMES: usize = 4;
const CROP: usize = 20;

/// The clips are `[batch, frames, channels, height, width]`, and beside them are their classes.
type ClipLoader = Loader<ItemBatch<(Tensor<5>, Tensor<1, Int>)>>;

/// The files are such as `left/video_7/12.png`. It gives the video of each clip of the validation too.
fn loaders(root: &Path, device: &Device) -> Outcome<(ClipLoader, ClipLoader, Vec<usize>)> {
    let frames = ImageFolder::open(root)?;
    let folders = (0..frames.len()).map(|frame| frames.path(frame).with_file_name(""));
    let [train, valid] = stratified_group_split(frames.clone(), folders, [0.75, 0.25], 7)?;

    let window = SlidingWindow::new(FRAMES).dilation(2).stride(3);
    let (train, valid) =
        (Clips::new(train, window.random_start(true))?, Clips::new(valid, window)?);
    let videos = valid.videos();
    let train =
        train.transform_first(Compose::new().then(RandomCrop::new(CROP)).then(ToTensor::new()));
    let valid =
        valid.transform_first(Compose::new().then(CenterCrop::new(CROP)).then(ToTensor::new()));
    let load = |clips| Loader::builder(clips).batch_size(8).device(device);
    Ok((load(train).shuffle(true).build()?, load(valid).build()?, videos))
}

/// The model sees how bright each column of each frame is.
fn logits(model: &Linear, clips: Tensor<5>) -> Tensor<2> {
    model.forward(clips.mean_dim(2).mean_dim(3).flatten(1, 4))
}

fn train(loader: &ClipLoader, steps: usize) -> Outcome<Linear> {
    let mut model = LinearConfig::new(FRAMES * CROP, 2).init(loader.device());
    let cross_entropy = CrossEntropyLossConfig::new().init(loader.device());
    let mut optimizer = AdamConfig::new().init();
    for batch in loader.endless().take(steps) {
        let (clips, classes) = batch?.values;
        let loss = cross_entropy.forward(logits(&model, clips), classes);
        let gradients = GradientsParams::from_grads(loss.backward(), &model);
        model = optimizer.step(0.05, model, gradients);
    }
    Ok(model)
}

/// For each video, the mean over its clips of the probability that the model gives its class.
fn confidences(model: &Linear, loader: &ClipLoader, videos: &[usize]) -> Outcome<Vec<f32>> {
    let mut of_videos = BTreeMap::<usize, Vec<f32>>::new();
    for batch in loader {
        let ItemBatch { values: (clips, classes), info, .. } = batch?;
        let all = burn::tensor::activation::softmax(logits(model, clips), 1);
        let own = all.gather(1, classes.unsqueeze_dim(1)).into_data();
        for (clip, probability) in info.indices.into_iter().zip(own.iter::<f32>()) {
            of_videos.entry(videos[clip]).or_default().push(probability);
        }
    }
    Ok(of_videos.values().map(|own| own.iter().sum::<f32>() / own.len() as f32).collect())
}

/// Videos of 12 frames, in which a bar moves by a pixel each time.
fn draw_videos(root: &Path, count: usize) -> Outcome {
    let mut rng = Generator::new(1);
    for video in 0..count {
        let (class, start) = (["left", "right"][video % 2], 4 + rng.below(4));
        let folder = root.join(class).join(format!("video_{video}"));
        std::fs::create_dir_all(&folder)?;
        for frame in 0..12 {
            let bar = start + if class == "left" { 11 - frame } else { frame };
            let value = |(_, x)| if (bar..bar + 2).contains(&x) { 255u8 } else { 0 };
            let image = ndarray::Array2::from_shape_fn((24, 24), value).into_image()?;
            image.to_dynamic()?.save(folder.join(format!("{frame}.png")))?;
        }
    }
    Ok(())
}

fn run(root: &Path, steps: usize) -> Outcome<Vec<f32>> {
    draw_videos(root, 24)?;
    let device = Device::flex().autodiff();
    device.seed(7);
    let (training, validation, videos) = loaders(root, &device)?;
    confidences(&train(&training, steps)?, &validation, &videos)
}

fn main() -> Outcome {
    let confidences = run(Path::new("output/clips"), 300)?;
    println!("the probability of the right direction, for each unseen video: {confidences:.2?}");
    Ok(())
}

/// No single frame tells the direction, so the model learns only if a clip's frames are in order.
#[test]
fn it_tells_the_direction_of_unseen_videos() {
    let confidences = run(tempfile::tempdir().unwrap().path(), 80).unwrap();
    assert_eq!(confidences.len(), 6);
    assert!(confidences.iter().all(|&own| own > 0.8), "{confidences:?}");
}
