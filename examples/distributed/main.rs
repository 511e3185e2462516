//! Trains in several processes, whose gradients MPI averages. If it is stopped, it goes on from its
//! last checkpoint, on any number of processes.
//!
//! `cargo build --release --features mpi --example distributed`, and then
//! `mpirun -n 4 target/release/examples/distributed`. `train.sbatch` does that under Slurm.

mod checkpoint;
mod collective;

use std::path::PathBuf;
use std::sync::Arc;

use burn::module::Module;
use burn::nn::loss::CrossEntropyLossConfig;
use burn::nn::{Linear, LinearConfig};
use burn::optim::{GradientsParams, SgdConfig};
use burn::tensor::Tensor;
use burn::tensor::activation::relu;
use burn_stoker::prelude::*;
use clap::Parser;
use mpi::topology::SimpleCommunicator;
use mpi::traits::Communicator;
use stoker_examples::{FASHION_SAMPLE, Outcome};

const SIDE: usize = 28;
const HIDDEN: usize = 32;
const LEARNING_RATE: f64 = 0.1;
const SEED: u64 = 7;

/// Trains a small classifier in every process that MPI has started.
#[derive(Parser)]
struct Arguments {
    /// WebDataset shards with a train and a test split, such as s3://BUCKET/FOLDER. Without it, the
    /// bundled Fashion-MNIST sample.
    #[arg(long)]
    data: Option<PathBuf>,
    /// For shards: a multiple of each number of processes that the run may have.
    #[arg(long, default_value_t = 12)]
    lanes: usize,
    /// The samples in a step, over all processes.
    #[arg(long, default_value_t = 120)]
    batch_size: usize,
    /// Passes over the training split.
    #[arg(long, default_value_t = 2)]
    epochs: u64,
    /// flex, ndarray, wgpu, libtorch or cuda. All but flex need their cargo feature.
    #[arg(long, default_value = "flex")]
    device: String,
    /// Where the checkpoint goes. Every process must see this folder.
    #[arg(long, default_value = "output/distributed")]
    output: PathBuf,
    /// The steps between checkpoints.
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..))]
    checkpoint_every: u64,
    /// Print each step's sample indices.
    #[arg(long)]
    show_samples: bool,
}

/// It has no batch statistics, so the number of processes does not change what it learns.
#[derive(Module, Debug)]
struct Model {
    hidden: Linear,
    head: Linear,
}

impl Model {
    fn forward(&self, images: Tensor<4>) -> Tensor<2> {
        self.head.forward(relu(self.hidden.forward(images.flatten::<2>(1, 3))))
    }
}

struct Data {
    train: Arc<dyn Dataset<Sample>>,
    test: Arc<dyn Dataset<Sample>>,
    order: Box<dyn Sampler>,
    classes: usize,
}

fn open(arguments: &Arguments) -> Outcome<Data> {
    let Some(shards) = &arguments.data else {
        let fashion = FashionMnist::builder().root(FASHION_SAMPLE);
        let (train, test, order) =
            (fashion.train()?, Arc::new(fashion.test()?), Box::new(RandomSampler::new()));
        return Ok(Data { classes: train.classes().len(), train: Arc::new(train), test, order });
    };
    let split = |name| WebDataset::builder(shards).split(name).build();
    let (train, test) = (split("train")?, Arc::new(split("test")?));
    let order = Box::new(BlockShuffleSampler::new(&train)?.lanes(arguments.lanes));
    Ok(Data { classes: train.classes().len(), train: Arc::new(train), test, order })
}

fn main() {
    let arguments = Arguments::parse();
    let universe =
        mpi::initialize_with_threading(mpi::Threading::Funneled).expect("MPI starts once").0;
    let world = universe.world();
    if let Err(error) = train(&arguments, &world) {
        eprintln!("process {}: {error}", world.rank());
        // The others would wait for this one for ever.
        world.abort(1);
    }
}

fn train(arguments: &Arguments, world: &SimpleCommunicator) -> Outcome {
    let rank = Rank::new(world.rank() as usize, world.size() as usize)?;
    let (processes, is_first) = (rank.world_size(), rank.rank() == 0);
    if !arguments.batch_size.is_multiple_of(processes) {
        return Err(format!("give a --batch-size that is a multiple of {processes}").into());
    }
    let (device, data) =
        (burn_stoker::device_by_name(&arguments.device)?.autodiff(), open(arguments)?);
    let finish =
        Compose::new().then(Resize::new([SIDE, SIDE])).then(Grayscale::new()).then(ToTensor::new());
    let augment = Compose::new().then(RandomHorizontalFlip::default()).then(finish.clone());
    // With these two ways of dropping, an epoch has the same steps on any number of processes.
    let train = Loader::builder(data.train.transform_first(augment))
        .sampler(DistributedSampler::dropping(data.order, rank))
        .batch_size(arguments.batch_size / processes)
        .drop_last(true)
        .seed(SEED)
        .device(&device)
        .build()?;
    let test = Loader::builder(data.test.transform_first(finish))
        .sampler(DistributedSampler::exact(SequentialSampler::new(), rank))
        .batch_size(arguments.batch_size)
        .device(&device)
        .build()?;

    // Every process starts from the same weights.
    device.seed(SEED);
    let [hidden, head] = [(SIDE * SIDE, HIDDEN), (HIDDEN, data.classes)]
        .map(|(from, to)| LinearConfig::new(from, to).init(&device));
    let mut model = checkpoint::resume(&arguments.output, Model { hidden, head }, &train)?;
    let (mut optimizer, cross_entropy) =
        (SgdConfig::new().init(), CrossEntropyLossConfig::new().init(&device));
    while train.epoch() < arguments.epochs {
        let start = train.state()?;
        let first_step = start.epoch() * train.len() as u64 + start.batches() as u64 + 1;
        for (step, batch) in (first_step..).zip(&train) {
            let ImageBatch { images, targets, indices, .. } = batch?;
            let loss = cross_entropy.forward(model.forward(images), targets);
            let gradients = GradientsParams::from_grads(loss.backward(), &model);
            let gradients = collective::average(world, gradients, &model);
            model = optimizer.step(LEARNING_RATE, model, gradients);
            let loss = collective::sum(world, &[loss.into_scalar::<f32>()])[0] / processes as f32;
            if arguments.show_samples {
                println!("step {step}: samples {indices:?}");
            }
            if is_first {
                println!("step {step}: loss {loss:.6}");
                if step.is_multiple_of(arguments.checkpoint_every) {
                    checkpoint::save(&arguments.output, step, &model, &train)?;
                }
            }
        }
    }
    let [right, all] = evaluate(world, &model, &test)?;
    if is_first {
        println!("test accuracy: {right} of {all}");
    }
    Ok(())
}

/// The processes may have unequal steps here, since they only add up their counts at the end.
fn evaluate(world: &SimpleCommunicator, model: &Model, test: &Loader) -> Outcome<[u64; 2]> {
    let mut counts = [0, 0];
    for batch in test {
        let ImageBatch { images, targets, indices, .. } = batch?;
        let guesses = model.forward(images).argmax(1).flatten::<1>(0, 1);
        counts[0] += guesses.equal(targets).int().sum().into_scalar::<i64>() as u64;
        counts[1] += indices.len() as u64;
    }
    let totals = collective::sum(world, &counts);
    Ok([totals[0], totals[1]])
}
