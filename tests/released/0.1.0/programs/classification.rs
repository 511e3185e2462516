//! The data side of torchvision's classification recipe, on tiny images of coloured noise.

use std::path::Path;

use burn::module::Module;
use burn::nn::{Linear, LinearConfig};
use burn::optim::{AdamConfig, GradientsParams};
use burn::tensor::activation::log_softmax;
use burn::tensor::{Device, Tensor};
use burn_stoker::prelude::*;
use burn_stoker::random::Generator;
use burn_stoker::sampler::{Epoch, Order, Sampler};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;
/// Mixing gives each image a probability for each class.
type SoftBatch = ImageBatch<Tensor<2>>;

/// Each class is bright in the channel of its index.
const CLASSES: [&str; 3] = ["apple", "lime", "plum"];
const CROP: usize = 16;
const BATCH: usize = 6;
const PROCESSES: usize = 2;
const SMOOTHING: f64 = 0.1;

/// Repeated augmentation: a shuffle with each index so many times in a row, cut to the length of
/// the data set. `DistributedSampler` then deals the copies out to different processes.
struct Repeated(usize);

impl Sampler for Repeated {
    fn order(&self, epoch: &Epoch) -> Order {
        let shuffled = RandomSampler::new().order(epoch);
        let copies = shuffled.iter().flat_map(|index| std::iter::repeat_n(index, self.0));
        copies.take(epoch.dataset_len()).collect()
    }
}

fn train_preset(policy: impl Transform) -> Compose {
    Compose::new()
        .then(RandomResizedCrop::new(CROP).interpolation(Interpolation::Bilinear))
        .then(RandomHorizontalFlip::new(0.5))
        .then(policy)
        .then(ToTensor::new())
        .then(Normalize::imagenet())
        .then(RandomErasing::new(0.1))
}

fn eval_preset() -> Compose {
    Compose::new()
        .then(Resize::new(CROP * 8 / 7))
        .then(CenterCrop::new(CROP))
        .then(ToTensor::new())
        .then(Normalize::new([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))
}

fn train_loader(
    files: &ImageFiles,
    policy: impl Transform,
    sampler: impl Sampler,
    rank: usize,
) -> burn_stoker::Result<Loader<SoftBatch>> {
    let mixing = MixUpOrCutMix::new(files.classes().len())
        .mixup_alpha(0.2)
        .cutmix_alpha(1.0)
        .label_smoothing(SMOOTHING);
    Loader::builder(files.clone().transform_first(train_preset(policy)))
        .batch_size(BATCH)
        .sampler(DistributedSampler::new(sampler, Rank::new(rank, PROCESSES)?))
        .batcher(mixing)
        .seed(7)
        .num_workers(2)
        .device(&Device::flex().autodiff())
        .build()
}

/// The model is one linear layer on the mean colour.
fn forward(model: &Linear, images: Tensor<4>) -> Tensor<2> {
    model.forward(images.flatten::<3>(2, 3).mean_dim(2).flatten(1, 2))
}

fn train(loader: &Loader<SoftBatch>, epochs: usize) -> Outcome<Linear> {
    let device = Device::flex().autodiff();
    device.seed(7);
    let mut model = LinearConfig::new(3, CLASSES.len()).init(&device);
    let mut optimizer = AdamConfig::new().init();
    for batch in (0..epochs).flat_map(|_| loader.iter()) {
        let ImageBatch { images, targets, .. } = batch?;
        let loss = (log_softmax(forward(&model, images), 1) * targets).sum_dim(1).mean().neg();
        let gradients = GradientsParams::from_grads(loss.backward(), &model);
        model = optimizer.step(0.1, model, gradients);
    }
    Ok(model.valid())
}

/// How many samples the model gets right, and how many it saw, over all processes.
fn top1(model: &Linear, files: &ImageFiles) -> Outcome<(i32, usize)> {
    let (mut correct, mut seen) = (0, 0);
    for rank in 0..PROCESSES {
        let share =
            DistributedSampler::exact(SequentialSampler::new(), Rank::new(rank, PROCESSES)?);
        let loader = Loader::builder(files.clone().transform_first(eval_preset()))
            .batch_size(4)
            .sampler(share)
            .device(&Device::flex())
            .build()?;
        for batch in &loader {
            let ImageBatch { images, targets, indices, .. } = batch?;
            let predicted = forward(model, images).argmax(1).flatten(0, 1);
            correct += targets.equal(predicted).int().sum().into_scalar::<i32>();
            seen += indices.len();
        }
    }
    Ok((correct, seen))
}

/// A batch's indices, pixels and targets, in a form that can be compared.
type Seen = (Vec<usize>, Vec<f32>, Vec<f32>);

/// Up to `limit` batches of the next epoch, once their targets are seen to be smoothed.
fn checked(loader: &Loader<SoftBatch>, limit: usize) -> Outcome<Vec<Seen>> {
    let mut seen = Vec::new();
    for batch in loader.iter().take(limit) {
        let ImageBatch { images, targets, indices, .. } = batch?;
        assert_eq!(images.dims(), [BATCH, 3, CROP, CROP]);
        assert_eq!(targets.dims(), [BATCH, CLASSES.len()]);
        let targets: Vec<f32> = targets.into_data().iter().collect();
        let floor = SMOOTHING as f32 / CLASSES.len() as f32;
        for row in targets.chunks(CLASSES.len()) {
            assert!((row.iter().sum::<f32>() - 1.0).abs() < 1e-5, "{row:?}");
            // Two images are mixed at most, so some class has only its share of the smoothing.
            let least = row.iter().copied().fold(1.0, f32::min);
            assert!((least - floor).abs() < 1e-5, "{row:?}");
        }
        seen.push((indices, images.into_data().iter().collect(), targets));
    }
    Ok(seen)
}

fn draw(root: &Path, class: usize, count: usize, rng: &mut Generator) -> Outcome {
    let folder = root.join(CLASSES[class]);
    std::fs::create_dir_all(&folder)?;
    for number in 0..count {
        let [width, height] = [(); 2].map(|()| 24 + rng.below(16) as u32);
        let means = [0, 1, 2].map(|channel| if channel == class { 170 } else { 30 });
        let pixel = |_, _| means.map(|mean| mean + rng.below(60) as u8).into();
        image::RgbImage::from_fn(width, height, pixel)
            .save(folder.join(format!("{number}.png")))?;
    }
    Ok(())
}

fn main() -> Outcome {
    let (folder, mut rng) = (tempfile::tempdir()?, Generator::new(1));
    let [train_root, valid_root] = ["train", "val"].map(|split| folder.path().join(split));
    for class in 0..CLASSES.len() {
        draw(&train_root, class, 16, &mut rng)?;
    }
    // The first class is missing here, which must not shift the labels of the others.
    draw(&valid_root, 1, 5, &mut rng)?;
    draw(&valid_root, 2, 4, &mut rng)?;
    let files = ImageFolder::open(&train_root)?;
    let valid = ImageFolder::builder(&valid_root).classes(files.classes()).build()?;
    assert_eq!(valid.classes(), CLASSES);
    assert_eq!(valid.labels(), [1, 1, 1, 1, 1, 2, 2, 2, 2]);

    // The processes share out a plain shuffle, and each gets one copy of a repeated sample.
    let (mut plain, mut repeated) = (Vec::new(), Vec::new());
    for rank in 0..PROCESSES {
        let policy = || RandAugment::new().magnitude(9).interpolation(Interpolation::Bilinear);
        let loader = train_loader(&files, policy(), RandomSampler::new(), rank)?;
        plain.extend(checked(&loader, usize::MAX)?.into_iter().flat_map(|batch| batch.0));
        let loader = train_loader(&files, policy(), Repeated(PROCESSES), rank)?;
        repeated.push(checked(&loader, usize::MAX)?);
    }
    plain.sort_unstable();
    assert!(plain.into_iter().eq(0..files.len()));
    assert_eq!(repeated[0].len(), files.len() / PROCESSES / BATCH);
    for (ours, theirs) in repeated[0].iter().zip(&repeated[1]) {
        assert_eq!(ours.0, theirs.0);
        assert!(ours.1 != theirs.1, "each copy is augmented anew");
    }

    // Only the first process saves a checkpoint, and the second resumes from it mid-epoch.
    let build = |rank| train_loader(&files, TrivialAugmentWide::new(), Repeated(3), rank);
    let (first, second, resumed) = (build(0)?, build(1)?, build(1)?);
    checked(&first, usize::MAX)?;
    checked(&first, 1)?;
    let saved = serde_json::to_string(&first.state()?)?;
    resumed.restore(&serde_json::from_str(&saved)?)?;
    second.set_epoch(1);
    assert!(checked(&resumed, usize::MAX)? == checked(&second, usize::MAX)?[1..]);

    let model = train(&build(0)?, 8)?;
    assert_eq!(top1(&model, &valid)?, (9, 9));
    Ok(())
}
