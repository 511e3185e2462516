//! Several processes, and several devices in one.

use std::path::Path;
use std::sync::{Arc, Mutex};

use burn::module::Module;
use burn::nn::loss::CrossEntropyLossConfig;
use burn::nn::{Linear, LinearConfig};
use burn::optim::SgdConfig;
use burn::train::*;
use burn_stoker::prelude::*;
use burn_stoker::sampler::Sampler;
use stoker_tests::files::{image_folder, write};
use stoker_tests::process::{argument, this_test, warnings_of};
use stoker_tests::*;

type Make = fn(RandomSampler, Rank) -> DistributedSampler<RandomSampler>;

fn loader(len: usize, sampler: impl Sampler) -> Loader {
    augmented(len).batch_size(4).sampler(sampler).seed(5).build().unwrap()
}

/// Each rank's first epoch.
fn shares(len: usize, world_size: usize, make: Make) -> Vec<Vec<Seen>> {
    (0..world_size)
        .map(|rank| {
            epoch(&loader(len, make(RandomSampler::new(), Rank::new(rank, world_size).unwrap())))
        })
        .collect()
}

#[test]
fn training_has_equal_steps_and_evaluation_no_duplicates() {
    for (len, world_size) in [(12, 3), (13, 3), (25, 2), (2, 5), (0, 2)] {
        let padded = shares(len, world_size, DistributedSampler::new);
        assert!(padded.iter().all(|share| indices(share).len() == len.div_ceil(world_size)));
        assert_eq!(
            Vec::from_iter(std::collections::BTreeSet::from_iter(indices(&padded.concat()))),
            sorted(0..len)
        );
        assert_eq!(
            sorted(indices(&shares(len, world_size, DistributedSampler::exact).concat())),
            sorted(0..len)
        );
    }
    assert!(
        shares(14, 3, DistributedSampler::dropping).iter().all(|share| indices(share).len() == 4)
    );
    assert_refused(
        augmented(2)
            .sampler(DistributedSampler::dropping(RandomSampler::new(), Rank::new(0, 3).unwrap()))
            .build(),
        &["all 2 samples"],
    );
}

#[test]
fn data_sorted_by_class_reaches_every_rank_mixed() {
    for share in shares(400, 4, DistributedSampler::new) {
        assert_close(
            &[indices(&share).iter().filter(|&&index| index < 200).count() as f64],
            &[50.0],
            18.0,
        );
    }
}

#[test]
fn one_ranks_state_restores_every_rank() {
    let of_rank = |rank, world_size| {
        loader(
            40,
            DistributedSampler::new(RandomSampler::new(), Rank::new(rank, world_size).unwrap()),
        )
    };
    let (saver, other) = (of_rank(0, 2), of_rank(1, 2));
    stoker_tests::last_of(2, &saver);
    other.restore(&saver.state().unwrap()).unwrap();
    assert!(epoch(&other) == epoch(&of_rank(1, 2))[2..]);
}

/// Each sample of the second epoch, with its augmented values.
fn second_epoch(sampler: impl Sampler) -> Vec<(usize, Vec<f32>)> {
    let loader = loader(30, sampler);
    let batches = [epoch(&loader), epoch(&loader)];
    indices(&batches[1]).into_iter().zip(images(&batches[1])).collect()
}

/// Also the body of the processes that it starts.
#[test]
#[ignore = "needs mpirun"]
fn three_processes_under_mpirun_give_what_one_gives() {
    if let Some(folder) = std::env::var_os("STOKER_TEST_RANKS") {
        let rank = Rank::from_env().unwrap();
        let share = second_epoch(DistributedSampler::new(RandomSampler::new(), rank));
        return std::fs::write(
            Path::new(&folder).join(rank.rank().to_string()),
            serde_json::to_vec(&share).unwrap(),
        )
        .unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let mut mpirun = std::process::Command::new("mpirun");
    mpirun
        .args([
            "--allow-run-as-root",
            "--oversubscribe",
            "--mca",
            "oob_tcp_if_include",
            "lo",
            "-n",
            "3",
        ])
        .arg(std::env::current_exe().unwrap());
    mpirun.args([
        "--ignored",
        "--exact",
        "distributed::three_processes_under_mpirun_give_what_one_gives",
    ]);
    let output = mpirun.env("STOKER_TEST_RANKS", folder.path()).output().unwrap();
    assert!(output.status.success(), "{output:?}");

    let read = |rank: usize| {
        serde_json::from_slice::<Vec<(usize, Vec<f32>)>>(
            &std::fs::read(folder.path().join(rank.to_string())).unwrap(),
        )
        .unwrap()
    };
    let (mut together, mut alone) =
        ([0, 1, 2].map(read).concat(), second_epoch(RandomSampler::new()));
    for samples in [&mut together, &mut alone] {
        samples.sort_by_key(|(index, _)| *index);
    }
    assert!(together == alone && alone.len() == 30);
}

/// Each test that trains has a process of its own, for this and for burn's logger.
static TRAINED_ON: Mutex<Vec<usize>> = Mutex::new(Vec::new());

#[derive(Module, Debug)]
struct Recording {
    linear: Linear,
}

impl InferenceStep for Recording {
    type Input = ImageBatch;
    type Output = ClassificationOutput;

    fn step(&self, batch: ImageBatch) -> ClassificationOutput {
        let scores = self.linear.forward(batch.images.flatten::<2>(1, 3));
        let loss = CrossEntropyLossConfig::new()
            .init(&scores.device())
            .forward(scores.clone(), batch.targets.clone());
        ClassificationOutput::new(loss, scores, batch.targets)
    }
}

impl TrainStep for Recording {
    type Input = ImageBatch;
    type Output = ClassificationOutput;

    fn step(&self, batch: ImageBatch) -> TrainOutput<ClassificationOutput> {
        TRAINED_ON.lock().unwrap().extend(&batch.indices);
        let output = InferenceStep::step(self, batch);
        TrainOutput::new(self, output.loss.backward(), output)
    }
}

fn learner() -> Learner<Recording> {
    let linear = LinearConfig::new(3 * 12 * 12, 25).init(&devices()[0].1.clone().autodiff());
    Learner::new(Recording { linear }, SgdConfig::new().init(), 0.001)
}

fn training(folder: &Path, train: &Loader) -> SupervisedTraining<Recording> {
    let valid = loader(4, SequentialSampler::new());
    SupervisedTraining::new(folder, Arc::new(train.clone()), Arc::new(valid))
}

#[test]
fn one_call_resumes_supervised_training_and_its_loader() {
    if argument().is_none() {
        return drop(warnings_of(this_test("")));
    }
    let folder = tempfile::tempdir().unwrap();
    let run = |epochs, checkpoint: Option<usize>| {
        let train = loader(25, RandomSampler::new());
        let training =
            training(folder.path(), &train).with_default_checkpointers().num_epochs(epochs);
        let training =
            checkpoint.into_iter().fold(training, |training, epoch| training.resume(epoch, &train));
        assert!(training.launch(learner()).error.is_none());
    };
    run(2, None);
    run(3, Some(2));
    let unbroken = loader(25, RandomSampler::new());
    assert_eq!(*TRAINED_ON.lock().unwrap(), indices(&[(); 3].map(|()| epoch(&unbroken)).concat()));
}

#[test]
fn a_skipped_file_and_a_failed_batch_reach_the_terminal_under_supervised_training() {
    let Some(prints) = argument() else {
        assert_refused::<()>(
            Err(warnings_of(this_test("true"))),
            &["skipping sample 2", "failed: sample 2"],
        );
        return assert!(!warnings_of(this_test("false")).contains("junk.png"));
    };
    if prints == "false" {
        burn_stoker::print_warnings(false);
    }
    let (root, folder) = (image_folder(["a/0.png", "a/1.png"]), tempfile::tempdir().unwrap());
    write(root.path().join("a/junk.png"), "junk");
    for skips in [true, false] {
        let data = ImageFolder::open(root.path()).unwrap().transform_first(ToTensor::new());
        let train = on_flex(data).skip_bad_files(skips).build().unwrap();
        assert_eq!(training(folder.path(), &train).launch(learner()).error.is_none(), skips);
    }
    assert!(
        std::fs::read_to_string(folder.path().join("experiment.log")).unwrap().contains("junk.png")
    );
}

#[test]
fn supervised_training_on_two_devices_sees_each_sample_once_an_epoch() {
    if argument().is_none() {
        return drop(warnings_of(this_test("")));
    }
    let (device, folder) = (devices()[0].1.clone().autodiff(), tempfile::tempdir().unwrap());
    let strategy =
        ExecutionStrategy::multi(vec![device.clone(), device], MultiDeviceOptim::OptimMainDevice);
    let result = training(folder.path(), &loader(25, RandomSampler::new()))
        .with_training_strategy(strategy.into())
        .with_application_logger(None)
        .num_epochs(2)
        .launch(learner());
    assert!(result.error.is_none(), "{:?}", result.error);

    let seen = TRAINED_ON.lock().unwrap();
    assert_eq!(
        [sorted(seen[..25].to_vec()), sorted(seen[25..].to_vec())],
        [sorted(0..25), sorted(0..25)]
    );
    assert_ne!(sorted(seen[..8].to_vec()), sorted(seen[25..33].to_vec()));
}
