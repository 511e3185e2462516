//! What a process makes of the variables that its launcher sets.

use burn_stoker::prelude::*;
use stoker_tests::gate::Gate;
use stoker_tests::process::{argument, this_test, warnings_of};
use stoker_tests::*;

/// Runs the current test again, with variables such as `A=1 B=2`.
fn run_with(variables: &str) {
    let mut command = this_test(variables);
    command.envs(variables.split(' ').map(|pair| pair.split_once('=').unwrap()));
    warnings_of(command);
}

#[test]
fn a_task_is_not_taken_for_the_first_because_its_rank_is_inherited_or_has_no_size() {
    if argument().is_some() {
        return assert_refused(Rank::from_env(), &["agree", "WORLD_SIZE"]);
    }
    run_with("RANK=0 WORLD_SIZE=4 SLURM_PROCID=2 SLURM_STEP_NUM_TASKS=4");
    run_with("PMIX_RANK=2");
}

#[test]
fn as_many_processes_as_cores_take_one_worker_each() {
    let cores = std::thread::available_parallelism().unwrap();
    if argument().is_none() {
        run_with(&format!("LOCAL_WORLD_SIZE={cores}"));
        return run_with(&format!(
            "SLURM_STEP_TASKS_PER_NODE={cores}(x2) SLURM_NODEID=1 SLURM_CPUS_ON_NODE={cores}"
        ));
    }
    let (gate, data) = (Gate::default(), numbered(40));
    let held = gate.clone();
    let watched = FromFn(40, move |index| data.get(index).inspect(|_| held.pass()));
    let loader =
        on_flex(watched.transform_first(ToTensor::new())).reads_in_flight(0).build().unwrap();
    let _batches = loader.iter();
    assert_eq!(gate.settled_arrivals(&loader), 1);
    gate.open();
}

#[test]
fn a_gpu_can_be_named_by_its_number() {
    let missing =
        if cfg!(feature = "cuda") { "no GPU 99" } else { "enable the cargo feature `cuda`" };
    assert_refused(burn_stoker::device_by_name("cuda:99"), &[missing]);
    if cfg!(feature = "wgpu") {
        assert_refused(burn_stoker::device_by_name("wgpu:99"), &["no GPU 99"]);
    }
    for name in ["flex:1", "cuda:x", "tpu"] {
        assert_refused(burn_stoker::device_by_name(name), &["no device called", "cuda:1"]);
    }
}
