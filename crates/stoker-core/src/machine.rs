//! This process's share of the machine's cores and memory, which the defaults follow.

use std::path::Path;
use std::sync::LazyLock;

/// The cores that this process should keep busy: those that it may use, less the shares of the other
/// processes that its launcher has started on this machine. Finding out reads files, so it is 1 without `fs`.
pub fn cores() -> usize {
    if !cfg!(feature = "fs") {
        return 1;
    }
    let allowed = std::thread::available_parallelism().map_or(1, usize::from);
    share_of_cores(&ThisProcess, allowed)
}

/// The bytes that this process may count on: the machine's or the cgroup's, whichever is less, over
/// the processes that its launcher has started here. `u64::MAX` where the system does not tell.
pub fn memory() -> u64 {
    static BYTES: LazyLock<u64> = LazyLock::new(|| share_of_memory(&ThisProcess));
    *BYTES
}

/// What a process can find out about itself.
trait Environment {
    fn variable(&self, name: &str) -> Option<String>;

    fn file(&self, path: &Path) -> Option<String>;

    fn number(&self, name: &str) -> Option<usize> {
        self.variable(name)?.trim().parse().ok()
    }

    /// What follows `name` on its line of a file such as `/proc/meminfo`.
    fn field(&self, path: &str, name: &str) -> Option<String> {
        let text = self.file(path.as_ref())?;
        text.lines().find_map(|line| Some(line.strip_prefix(name)?.trim().to_owned()))
    }
}

struct ThisProcess;

impl Environment for ThisProcess {
    fn variable(&self, name: &str) -> Option<String> {
        std::env::var(name).ok()
    }

    fn file(&self, path: &Path) -> Option<String> {
        cfg!(feature = "fs").then(|| std::fs::read_to_string(path).ok())?
    }
}

/// As the innermost launcher says.
fn local_processes(environment: &impl Environment) -> usize {
    ["LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"]
        .into_iter()
        .find_map(|name| environment.number(name))
        .or_else(|| slurm_tasks(environment))
        .map_or(1, |count| count.max(1))
}

/// Slurm lists each node's tasks as `4(x2),3`, for two nodes with four and one with three.
fn slurm_tasks(environment: &impl Environment) -> Option<usize> {
    let list = environment.variable("SLURM_STEP_TASKS_PER_NODE")?;
    let mut node = environment.number("SLURM_NODEID")?;
    for run in list.split(',') {
        let (tasks, nodes) = run.trim_end_matches(')').split_once("(x").unwrap_or((run, "1"));
        match node.checked_sub(nodes.parse().ok()?) {
            Some(later) => node = later,
            None => return tasks.parse().ok(),
        }
    }
    None
}

fn share_of_cores(environment: &impl Environment, allowed: usize) -> usize {
    let processes = local_processes(environment);
    if processes == 1 {
        return allowed;
    }
    let affinity = |process: &str| {
        let mask = environment.field(&format!("/proc/{process}/status"), "Cpus_allowed:")?;
        Some(mask.chars().filter_map(|digit| digit.to_digit(16)).map(u32::count_ones).sum::<u32>()
            as usize)
    };
    // MPI and Slurm may have bound each process to a part of the cores, which is not to be divided
    // again. torchrun binds none, and a cgroup's quota is for all of them together.
    let may_be_bound =
        environment.variable("LOCAL_WORLD_SIZE").is_none() && affinity("self") == Some(allowed);
    let of_job = || environment.number("SLURM_CPUS_ON_NODE").or_else(|| affinity("1"));
    let shared = may_be_bound.then(of_job).flatten().unwrap_or(allowed);
    (shared / processes).clamp(1, allowed)
}

fn share_of_memory(environment: &impl Environment) -> u64 {
    let kibibytes = environment.field("/proc/meminfo", "MemTotal:");
    let installed = kibibytes.and_then(|text| text.strip_suffix(" kB")?.parse::<u64>().ok());
    let groups = environment.file("/proc/self/cgroup".as_ref()).unwrap_or_default();
    let mut limits = Vec::from_iter(installed.map(|kibibytes| kibibytes << 10));
    for line in groups.lines() {
        let (root, name, group) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => ("/sys/fs/cgroup", "memory.max", group),
            [_, "memory", group] => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", group),
            _ => continue,
        };
        // A limit holds for every group below it. One that is not set reads as "max".
        let limit = |group: &Path| {
            environment.file(&Path::new(root).join(group).join(name))?.trim().parse::<u64>().ok()
        };
        limits.extend(Path::new(group.trim_start_matches('/')).ancestors().filter_map(limit));
    }
    limits.into_iter().min().map_or(u64::MAX, |bytes| bytes / local_processes(environment) as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Variables and files, by name.
    impl Environment for Vec<(&str, &str)> {
        fn variable(&self, name: &str) -> Option<String> {
            self.file(name.as_ref())
        }

        fn file(&self, path: &Path) -> Option<String> {
            self.iter().find(|(name, _)| Path::new(name) == path).map(|(_, text)| (*text).into())
        }
    }

    const ALL_64: &str = "Name:\tx\nCpus_allowed:\tffffffff,ffffffff\nCpus_allowed_list:\t0-63\n";

    #[test]
    fn processes_divide_the_cores_unless_their_launcher_has() {
        let cores = |variables: &[_], own_mask, allowed| {
            let files = [("/proc/1/status", ALL_64), ("/proc/self/status", own_mask)];
            share_of_cores(&[variables, &files].concat(), allowed)
        };
        let (socket, eight) = ("Cpus_allowed:\t0,ffffffff", "Cpus_allowed:\tff00");
        let (torchrun, mpi) = ([("LOCAL_WORLD_SIZE", "4")], [("OMPI_COMM_WORLD_LOCAL_SIZE", "4")]);
        assert_eq!(cores(&[], ALL_64, 64), 64);
        assert_eq!([cores(&torchrun, ALL_64, 64), cores(&torchrun, eight, 8)], [16, 2]);
        assert_eq!([cores(&mpi, socket, 32), cores(&mpi, eight, 8)], [16, 8]);
        // These two are under a quota.
        assert_eq!([cores(&mpi, ALL_64, 8), cores(&mpi, ALL_64, 2)], [2, 1]);
        for (node, expected) in [("0", 2), ("1", 2), ("2", 4)] {
            let tasks = ("SLURM_STEP_TASKS_PER_NODE", "4(x2),2");
            let slurm = [tasks, ("SLURM_NODEID", node), ("SLURM_CPUS_ON_NODE", "8")];
            assert_eq!(cores(&slurm, eight, 8), expected);
        }
    }

    #[test]
    fn memory_is_the_least_limit_over_the_processes() {
        let memory = |more: &[_]| {
            share_of_memory(&[more, &[("/proc/meminfo", "MemTotal:     8000 kB\n")]].concat())
        };
        assert_eq!(share_of_memory(&Vec::new()), u64::MAX);
        assert_eq!([memory(&[]), memory(&[("MPI_LOCALNRANKS", "8")])], [8_192_000, 1_024_000]);
        let second_version = [
            ("/proc/self/cgroup", "0::/job/step/task\n"),
            ("/sys/fs/cgroup/job/step/task/memory.max", "max\n"),
            ("/sys/fs/cgroup/job/memory.max", "6000\n"),
            ("LOCAL_WORLD_SIZE", "2"),
        ];
        assert_eq!(memory(&second_version), 3000);
        // A container sees its own group as the root.
        let first_version = [
            ("/proc/self/cgroup", "5:cpu,cpuacct:/docker/1f\n4:memory:/docker/1f\n"),
            ("/sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n"),
        ];
        assert_eq!(memory(&first_version), 5000);
    }
}
