//! The settings about threads and memory, and the bounds that follow from them.

use std::time::Duration;

use stoker_core::budget::Budget;
use stoker_core::failure::argument;
use stoker_core::{Result, Setting};

/// The number of threads that use an accelerator. Each has a stream, whose memory the device keeps, so
/// one for each worker would hold gigabytes. Threads that shared a stream would defeat burn's fusion.
pub const UPLOADERS: usize = 2;

const MAX_THREADS: usize = 1024;
/// This is enough to hide an object store's delay from small photos.
const READERS_FOR_A_WORKER: usize = 32;
const MIN_READERS: usize = 128;

/// The settings of a loader's builder that never change a batch. `LoaderBuilder` documents each.
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs)]
pub struct Options {
    pub num_workers: Option<usize>,
    pub prefetch: Option<usize>,
    pub prefetch_bytes: u64,
    pub reads_in_flight: Option<usize>,
    pub read_bytes: u64,
    pub decoded_bytes: u64,
    pub read_timeout: Option<Duration>,
    pub warn_after: Duration,
    pub get_many: bool,
}

/// What the scheduler must keep to.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Limits {
    pub workers: usize,
    /// How many more threads than `workers` may hold a core, when there are readers.
    pub spare_cores: usize,
    pub batch_size: usize,
    /// Whether several threads can read the samples of one batch.
    pub can_split: bool,
    /// Whether threads other than the workers can read.
    pub can_overlap: bool,
    /// `None` lets the tuner decide, up to `max_readers`.
    pub readers: Option<usize>,
    pub max_readers: usize,
    pub read_bytes: u64,
    pub decoded_bytes: u64,
    /// In batches. `None` lets the tuner decide, within `prefetch_bytes`.
    pub prefetch: Option<usize>,
    pub prefetch_bytes: u64,
    pub warn_after: Duration,
    pub timeout: Option<Duration>,
}

impl Options {
    /// The defaults, for a process with this budget.
    pub fn new(budget: Budget) -> Self {
        Self {
            num_workers: None,
            prefetch: None,
            prefetch_bytes: budget.prefetch_bytes(),
            reads_in_flight: None,
            read_bytes: budget.read_bytes(),
            decoded_bytes: budget.decoded_bytes(),
            read_timeout: None,
            warn_after: Duration::from_secs(10),
            get_many: false,
        }
    }

    /// The limits on a machine with `cores`. `None` if the consumer is to do all the work.
    pub(crate) fn limits(&self, batch_size: usize, cores: usize) -> Result<Option<Limits>> {
        for (name, threads) in
            [("num_workers", self.num_workers), ("reads_in_flight", self.reads_in_flight)]
        {
            if let Some(threads) = threads.filter(|&threads| threads > MAX_THREADS) {
                return Err(argument(format!("{name} is {threads}; give at most {MAX_THREADS}")));
            }
        }
        let cores = cores.min(MAX_THREADS);
        let workers = self.num_workers.unwrap_or(cores);
        if workers == 0 && self.prefetch.unwrap_or(0) == 0 {
            let refusal = |_| {
                Err(argument("a read on the consumer's own thread cannot time out")
                    .with_fix("drop {}, or raise {}", [Setting::ReadTimeout, Setting::NumWorkers]))
            };
            return self.read_timeout.map_or(Ok(None), refusal);
        }
        Ok(Some(Limits {
            workers: workers.max(1),
            // Without them a core idles while the next reader wakes, for 5% of the time. Fewer
            // workers than cores are a wish to leave the others alone.
            spare_cores: if workers >= cores { cores.div_ceil(2) } else { 0 },
            batch_size: batch_size.max(1),
            can_split: !self.get_many,
            can_overlap: workers > 0,
            readers: if workers > 0 { self.reads_in_flight } else { Some(0) },
            max_readers: (READERS_FOR_A_WORKER * workers).clamp(MIN_READERS, MAX_THREADS),
            read_bytes: self.read_bytes,
            decoded_bytes: self.decoded_bytes,
            prefetch: self.prefetch,
            prefetch_bytes: self.prefetch_bytes,
            warn_after: self.warn_after,
            timeout: self.read_timeout,
        }))
    }
}
