use std::fmt;
use std::io::IsTerminal;

use stoker_core::warn;

use crate::Result;
use crate::failure::argument;

/// The variables of the rank, the size and the local rank, for torchrun, Open MPI, MPICH and Slurm.
///
/// The others are often started by Slurm, so they come first. Slurm's count is that of the
/// step: `SLURM_NTASKS` is also set in a batch script, where there is only one process.
const LAUNCHERS: [[&str; 3]; 4] = [
    [PLAIN_RANK, PLAIN_SIZE, "LOCAL_RANK"],
    ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"],
    ["PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"],
    [SLURM_RANK, "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"],
];
const PLAIN_RANK: &str = "RANK";
const PLAIN_SIZE: &str = "WORLD_SIZE";
const SLURM_RANK: &str = "SLURM_PROCID";
/// PMIx has no variable for the size.
const PMIX_RANK: &str = "PMIX_RANK";

/// What one launcher's variables say.
struct Launch {
    rank_name: &'static str,
    size_name: &'static str,
    rank: usize,
    size: usize,
    local_rank: Option<usize>,
}

impl Launch {
    /// Whether it is the `outer` launcher's process, or one of as many that each of those has started
    /// in turn. The first of those may also choose to run alone.
    fn fits_within(&self, outer: &Self) -> bool {
        let each = self.size.checked_div(outer.size).filter(|each| each * outer.size == self.size);
        each.and_then(|each| self.rank.checked_div(each)) == Some(outer.rank)
            || (self.size, outer.rank) == (1, 0)
    }
}

impl fmt::Display for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={} and {}={}", self.rank_name, self.rank, self.size_name, self.size)
    }
}

/// One process's place among those that train together.
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let rank = Rank::from_env()?;
/// println!("process {} of {}", rank.rank(), rank.world_size());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// [`from_env`](Self::from_env) reads the first launcher's variables that are set, and with none is the only process.
///
/// | launcher | rank | world size | local rank | processes on the machine |
/// |---|---|---|---|---|
/// | torchrun | `RANK` | `WORLD_SIZE` | `LOCAL_RANK` | `LOCAL_WORLD_SIZE` |
/// | Open MPI | `OMPI_COMM_WORLD_RANK` | `OMPI_COMM_WORLD_SIZE` | `OMPI_COMM_WORLD_LOCAL_RANK` | `OMPI_COMM_WORLD_LOCAL_SIZE` |
/// | MPICH, Intel MPI | `PMI_RANK` | `PMI_SIZE` | `MPI_LOCALRANKID` | `MPI_LOCALNRANKS` |
/// | Slurm's `srun` | `SLURM_PROCID` | `SLURM_STEP_NUM_TASKS` | `SLURM_LOCALID` | `SLURM_STEP_TASKS_PER_NODE` |
///
/// `PMIX_RANK` alone needs `WORLD_SIZE` beside it. These are errors, since each could give several processes the same rank:
///
/// - Launchers that disagree, as when `srun`'s tasks inherit a `RANK` from their script. torchrun and MPI may number their
///   own processes inside Slurm's tasks, and so may a `RANK` that counts through equal blocks of them.
/// - A rank with no size, or a size with no rank, that no later launcher agrees with.
/// - A run by hand in a shell from `srun --pty` that has several tasks.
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

    /// As torchrun, the `mpirun` of Open MPI or MPICH, or Slurm's `srun` says. With none of them, the only process.
    ///
    /// # Errors
    /// If the variables disagree, or this is run by hand in a shell that `srun --pty` started as one of several tasks.
    pub fn from_env() -> Result<Self> {
        let variable =
            |name: &str| std::env::var_os(name).map(|value| value.to_string_lossy().into_owned());
        Self::from_variables(variable, std::io::stdin().is_terminal())
    }

    fn from_variables(
        variable: impl Fn(&str) -> Option<String>,
        has_terminal: bool,
    ) -> Result<Self> {
        let number = |name: &str| {
            let not_a_number =
                |value| argument(format!("{name} is {value:?}; set it to a whole number"));
            variable(name)
                .map(|value| value.trim().parse().map_err(|_| not_a_number(value)))
                .transpose()
        };
        // Job scripts often export one of a pair, and leave the other to the launcher.
        let (mut launched, mut halves) = (Vec::new(), Vec::new());
        for [rank_name, size_name, local_name] in LAUNCHERS {
            match (number(rank_name)?, number(size_name)?) {
                (Some(rank), Some(size)) => launched.push(Launch {
                    rank_name,
                    size_name,
                    rank,
                    size,
                    local_rank: number(local_name)?,
                }),
                (None, None) => {}
                (Some(0), None) if rank_name == SLURM_RANK => {}
                (rank, size) if launched.is_empty() => {
                    halves.push((rank_name, size_name, rank, size))
                }
                _ => {}
            }
        }
        // A program that starts MPI by itself may be given a PMIx rank of 0.
        match (number(PMIX_RANK)?, number(PLAIN_SIZE)?) {
            (Some(rank), _) if launched.iter().any(|launch| launch.rank == rank) => {}
            (None, _) | (Some(0), None) => {}
            (Some(rank), Some(size)) => launched.push(Launch {
                rank_name: PMIX_RANK,
                size_name: PLAIN_SIZE,
                rank,
                size,
                local_rank: None,
            }),
            (Some(rank), None) => {
                return Err(argument(format!(
                    "{PMIX_RANK} is {rank}, and no launcher agrees with it; set {PLAIN_SIZE} to the number of processes, and unset the variables of other launchers"
                )));
            }
        }
        let agrees = |rank, size| {
            launched.first().is_some_and(|own| rank == Some(own.rank) || size == Some(own.size))
        };
        if let Some((rank_name, size_name, ..)) =
            halves.iter().find(|(.., rank, size)| !agrees(*rank, *size))
        {
            return Err(argument(format!(
                "only one of {rank_name} and {size_name} is set, and no launcher agrees with it; set both, or neither"
            )));
        }
        let Some((own, outer)) = launched.split_first() else { return Self::new(0, 1) };
        // torchrun and MPI number their own processes, whatever has started them. Without torchrun,
        // RANK may be a job script's, which all its tasks inherit.
        let is_by_torchrun =
            own.rank_name == PLAIN_RANK && variable("TORCHELASTIC_RUN_ID").is_some();
        let is_to_agree = |(at, other): &(usize, &Launch)| {
            !is_by_torchrun
                && (other.rank_name == PMIX_RANK || (own.rank_name == PLAIN_RANK && *at == 0))
        };
        if let Some((_, other)) =
            outer.iter().enumerate().filter(is_to_agree).find(|(_, other)| !own.fits_within(other))
        {
            return Err(argument(format!(
                "the launchers disagree, with {own} but {other}; unset the pair that is wrong, such as one that a job script has exported"
            )));
        }
        if own.rank_name == SLURM_RANK
            && own.rank == 0
            && own.size > 1
            && variable("SLURM_PTY_PORT").is_some()
        {
            let doubt = argument(format!(
                "Slurm makes this the first of {} tasks, but it was started from `srun --pty`, so the others may not run; \
                 start them all with `srun`, or set RANK=0 and WORLD_SIZE=1",
                own.size
            ));
            // A step that is started from such a shell inherits the variable, but not the terminal.
            if has_terminal { return Err(doubt) } else { warn(doubt) }
        }
        let local_rank =
            launched.iter().filter(|each| each.rank == own.rank).find_map(|each| each.local_rank);
        let rank = Self::new(own.rank, own.size).map_err(|error| {
            error.with_context(format!("{} and {}", own.rank_name, own.size_name))
        })?;
        Ok(Self { local_rank: local_rank.unwrap_or(own.rank), ..rank })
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

#[cfg(test)]
mod tests {
    use super::Rank;

    fn read(variables: &str) -> Result<[usize; 3], String> {
        let variable = |name: &str| {
            variables
                .split(' ')
                .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=').map(str::to_owned))
        };
        Rank::from_variables(variable, variables.contains("terminal"))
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
    fn mpich_is_known_and_half_a_pair_is_completed_by_a_launcher_that_agrees() {
        let slurm = "SLURM_PROCID=5 SLURM_STEP_NUM_TASKS=8 SLURM_LOCALID=1";
        assert_eq!(read("PMI_RANK=5 PMI_SIZE=8 MPI_LOCALRANKID=2"), Ok([5, 8, 2]));
        for others in ["PMI_RANK=5 PMI_SIZE=8", "WORLD_SIZE=8", "RANK=5", "RANK=5 WORLD_SIZE=8"] {
            assert_eq!(read(&format!("{slurm} {others}")), Ok([5, 8, 1]), "{others}");
        }
        assert!(
            read(&format!("{slurm} WORLD_SIZE=32")).unwrap_err().contains("no launcher agrees")
        );
    }

    #[test]
    fn a_shell_from_srun_is_not_taken_for_one_of_its_tasks() {
        let shell = "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4 SLURM_PTY_PORT=4040";
        assert!(read(&format!("{shell} terminal")).unwrap_err().contains("--pty"));
        assert_eq!(read(&format!("{shell} terminal RANK=0 WORLD_SIZE=1")), Ok([0, 1, 0]));
        assert_eq!(read(shell), Ok([0, 4, 0]));
    }

    #[test]
    fn launchers_that_disagree_are_refused_unless_one_has_started_the_other() {
        let slurm = "SLURM_PROCID=2 SLURM_STEP_NUM_TASKS=4 SLURM_LOCALID=0";
        let mpi = "OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=4 PMIX_RANK=2";
        for launcher in [slurm, mpi, "PMI_RANK=2 PMI_SIZE=4", "PMIX_RANK=2"] {
            for size in [1, 4] {
                let inherited = read(&format!("{launcher} RANK=0 WORLD_SIZE={size}")).unwrap_err();
                assert!(
                    inherited.contains("disagree") && inherited.contains("RANK=0"),
                    "{inherited}"
                );
            }
            let torchrun = "RANK=0 WORLD_SIZE=4 LOCAL_RANK=0 TORCHELASTIC_RUN_ID=none";
            assert_eq!(read(&format!("{launcher} {torchrun}")), Ok([0, 4, 0]));
        }
        assert_eq!(read(&format!("{mpi} RANK=5 WORLD_SIZE=8 LOCAL_RANK=1")), Ok([5, 8, 1]));
        // mpirun starts one daemon on each node with srun.
        assert_eq!(read(&format!("{mpi} SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4")), Ok([2, 4, 2]));
    }

    #[test]
    fn a_rank_from_pmix_alone_needs_a_size() {
        assert!(read("PMIX_RANK=3").unwrap_err().contains("set WORLD_SIZE"));
        assert_eq!(
            [read("PMIX_RANK=3 WORLD_SIZE=4"), read("PMIX_RANK=0")],
            [Ok([3, 4, 3]), Ok([0, 1, 0])]
        );
        assert_eq!(read("PMIX_RANK=0 WORLD_SIZE=4"), Ok([0, 4, 0]));
        assert!(read("PMIX_RANK=3 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2").is_err());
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
