use super::{Epoch, Order, Sampler};
use crate::Result;
use crate::failure::argument;

/// The variables of the rank, the size and the local rank, for torchrun, Open MPI and Slurm.
///
/// The first two are often started by Slurm, so they come first. Slurm's count is that of the
/// step: `SLURM_NTASKS` is also set in a batch script, where there is only one process.
const LAUNCHERS: [[&str; 3]; 3] = [
    ["RANK", "WORLD_SIZE", "LOCAL_RANK"],
    ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"],
    ["SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"],
];

/// One process's place among those that train together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rank {
    rank: usize,
    world_size: usize,
    local_rank: usize,
}

impl Rank {
    /// Process `rank`, counted from 0, of `world_size`.
    pub fn new(rank: usize, world_size: usize) -> Result<Self> {
        if rank >= world_size {
            return Err(argument(format!(
                "there is no rank {rank} among {world_size} processes; count ranks from 0"
            )));
        }
        Ok(Self { rank, world_size, local_rank: rank })
    }

    /// As torchrun, Open MPI's `mpirun` or Slurm's `srun` says. With none of them, the only process.
    pub fn from_env() -> Result<Self> {
        Self::from_variables(|name| {
            std::env::var_os(name).map(|value| value.to_string_lossy().into_owned())
        })
    }

    fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let number = |name: &str| {
            let not_a_number =
                |value| argument(format!("{name} is {value:?}; set it to a whole number"));
            variable(name)
                .map(|value| value.trim().parse().map_err(|_| not_a_number(value)))
                .transpose()
        };
        for [rank_name, size_name, local_name] in LAUNCHERS {
            match (number(rank_name)?, number(size_name)?) {
                (Some(rank), Some(size)) => {
                    let rank = Self::new(rank, size).map_err(|error| {
                        error.with_context(format!("{rank_name} and {size_name}"))
                    })?;
                    return Ok(Self {
                        local_rank: number(local_name)?.unwrap_or(rank.rank),
                        ..rank
                    });
                }
                (None, None) => {}
                (Some(0), None) if rank_name == "SLURM_PROCID" => {}
                _ => {
                    return Err(argument(format!(
                        "only one of {rank_name} and {size_name} is set; set both, or neither"
                    )));
                }
            }
        }
        Self::new(0, 1)
    }

    /// Counted from 0.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The number of processes.
    pub fn world_size(&self) -> usize {
        self.world_size
    }

    /// The rank among the processes of this machine, by which to choose a GPU.
    pub fn local_rank(&self) -> usize {
        self.local_rank
    }
}

#[derive(Debug, Clone, Copy)]
enum Remainder {
    Repeat,
    Drop,
    Keep,
}

/// Gives one process its share of another sampler's order. All processes need the same seed.
///
/// Each sample is augmented as it would be by a single process.
#[derive(Debug, Clone)]
#[must_use]
pub struct DistributedSampler<S> {
    sampler: S,
    rank: Rank,
    remainder: Remainder,
}

impl<S: Sampler> DistributedSampler<S> {
    /// For training: every process takes as many steps. If the processes do not divide the order,
    /// its first few samples are repeated, as in PyTorch.
    pub fn new(sampler: S, rank: Rank) -> Self {
        Self { sampler, rank, remainder: Remainder::Repeat }
    }

    /// For training too, but the last few samples are dropped in place of repeating any.
    pub fn dropping(sampler: S, rank: Rank) -> Self {
        Self { sampler, rank, remainder: Remainder::Drop }
    }

    /// For evaluation: every sample exactly once, so some processes may get one fewer, or none.
    pub fn exact(sampler: S, rank: Rank) -> Self {
        Self { sampler, rank, remainder: Remainder::Keep }
    }

    /// The length of the order that the processes share.
    fn shared_len(&self, dataset_len: usize) -> usize {
        let len = self.sampler.num_samples(dataset_len);
        match self.remainder {
            Remainder::Repeat => len.next_multiple_of(self.rank.world_size),
            Remainder::Drop => len - len % self.rank.world_size,
            Remainder::Keep => len,
        }
    }
}

impl<S: Sampler> Sampler for DistributedSampler<S> {
    fn order(&self, epoch: &Epoch) -> Order {
        let whole = self.sampler.order(epoch);
        assert_eq!(
            whole.len(),
            self.sampler.num_samples(epoch.dataset_len()),
            "an order's length must be its sampler's num_samples"
        );
        whole.shard(self.rank.rank, self.rank.world_size, self.shared_len(epoch.dataset_len()))
    }

    fn num_samples(&self, dataset_len: usize) -> usize {
        self.shared_len(dataset_len).saturating_sub(self.rank.rank).div_ceil(self.rank.world_size)
    }

    fn validate(&self, dataset_len: usize) -> Result<()> {
        self.sampler.validate(dataset_len)?;
        match self.sampler.num_samples(dataset_len) {
            len @ 1.. if self.shared_len(dataset_len) == 0 => Err(argument(format!(
                "{} processes would drop all {len} samples; use DistributedSampler::new",
                self.rank.world_size
            ))),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Rank;

    fn read(variables: &str) -> Result<[usize; 3], String> {
        let variable = |name: &str| {
            variables
                .split(' ')
                .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=').map(str::to_owned))
        };
        Rank::from_variables(variable)
            .map(|rank| [rank.rank, rank.world_size, rank.local_rank])
            .map_err(|error| error.to_string())
    }

    #[test]
    fn the_innermost_launcher_decides() {
        let slurm = "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2 SLURM_LOCALID=0";
        assert_eq!(read(slurm), Ok([1, 2, 0]));
        assert_eq!(read(&format!("{slurm} RANK=5 WORLD_SIZE=8 LOCAL_RANK=1")), Ok([5, 8, 1]));
        assert_eq!(
            read(&format!("{slurm} OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=3")),
            Ok([2, 3, 2])
        );
        assert_eq!(
            [read(""), read("SLURM_PROCID=0 SLURM_NTASKS=4")],
            [Ok([0, 1, 0]), Ok([0, 1, 0])]
        );
    }

    #[test]
    fn variables_that_make_no_sense_are_refused() {
        for (variables, phrase) in [
            ("RANK=1", "only one"),
            ("RANK=x WORLD_SIZE=2", "RANK is \"x\""),
            ("RANK=2 WORLD_SIZE=2", "no rank 2"),
        ] {
            assert!(read(variables).unwrap_err().contains(phrase), "{variables}");
        }
    }
}
