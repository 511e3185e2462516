//! Chooses the number of readers, the size of parts and the prefetch from what samples have cost.
//! Draws follow a sample's position, so none of this changes a batch.

use std::time::Duration;

use crate::limits::Limits;

/// A batch of samples that each take less than this, in seconds, is not worth sharing among threads.
const CHEAP_SAMPLE: f64 = 50e-6;
/// A part of a batch should take about this many seconds.
const PART_SECONDS: f64 = 2e-3;
/// Waking a consumer costs some microseconds, so it should find about this many seconds of work finished.
const BURST_SECONDS: f64 = 200e-6;
/// A batch that takes more seconds than this is worth a wake-up of its own.
const TINY_BATCH: f64 = 50e-6;
/// The most batches that a consumer is woken for.
const MAX_BURST: usize = 32;
/// A sample that sleeps for fewer seconds is not worth a reader.
const MIN_SLEEP: f64 = 100e-6;
/// An average follows about this many recent samples.
const AVERAGED_SAMPLES: f64 = 16.0;
/// A probe costs some microseconds, so after the first tasks only one in this many has it.
const PROBED_EVERY: u64 = 4;
const FIRST_PROBES: u64 = 32;
/// The prefetch when workers share each batch.
const SHARED_BATCHES: usize = 4;
/// The most batches of unknown size that are prefetched, unless they are too small to give each thread
/// two samples.
const MAX_BATCHES_OF_UNKNOWN_SIZE: usize = 16;
/// The share of the largest batch's size that is still expected after each smaller one.
const PEAK_DECAY: f64 = 0.95;

/// A moving average for one sample.
#[derive(Default)]
struct Average(Option<f64>);

impl Average {
    fn add(&mut self, total: f64, samples: usize) {
        let samples = samples as f64;
        let (mean, weight) = (total / samples, samples / (samples + AVERAGED_SAMPLES));
        self.0 = Some(self.0.map_or(mean, |old| old + weight * (mean - old)));
    }
}

/// How long a task kept its thread running, and how long that slept in reads.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Probe {
    pub running: Duration,
    pub sleeping: Duration,
}

/// What one task has measured.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Measurement {
    pub samples: usize,
    /// The time in the dataset, without any wait for a permit. `None` if the task read nothing.
    pub reading: Option<Duration>,
    /// A worker's time in the batcher. `None` if the task did not collate.
    pub batching: Option<Duration>,
    pub probe: Option<Probe>,
    /// What the samples that were read hold, or 0 if that is unknown.
    pub sample_bytes: usize,
    /// What the batcher has added to that, such as painted masks. `None` unless it has run to its end.
    pub collated_bytes: Option<usize>,
}

/// Times are in seconds.
#[derive(Default)]
pub(super) struct Tuner {
    reading: Average,
    batching: Average,
    running: Average,
    sleeping: Average,
    sample_bytes: Average,
    /// For one sample of the largest recent batch, since targets are padded to a batch's longest.
    collated_bytes: Option<f64>,
    /// The number and the total length of the sleeps so far.
    sleeps: (u32, f64),
    tasks: u64,
}

impl Tuner {
    pub fn add(&mut self, measurement: &Measurement) {
        let &Measurement { samples, reading, batching, probe, sample_bytes, .. } = measurement;
        if let Some(time) = reading {
            self.reading.add(time.as_secs_f64(), samples);
        }
        if let Some(time) = batching {
            self.batching.add(time.as_secs_f64(), samples);
        }
        if sample_bytes > 0 {
            self.sample_bytes.add(sample_bytes as f64, samples);
        }
        if let Some(Probe { running, sleeping }) = probe {
            let sleeping = sleeping.as_secs_f64();
            self.running.add(running.as_secs_f64(), samples);
            self.sleeping.add(sleeping, samples);
            if sleeping >= MIN_SLEEP * samples as f64 {
                self.sleeps = (self.sleeps.0.saturating_add(1), self.sleeps.1 + sleeping);
            }
        }
    }

    /// Notes what the batcher has added to a finished batch of `samples`.
    pub fn add_collated(&mut self, bytes: usize, samples: usize) {
        let earlier = self.collated_bytes.unwrap_or(0.0) * PEAK_DECAY;
        self.collated_bytes = Some(earlier.max(bytes as f64 / samples as f64));
    }

    pub fn are_samples_cheap(&self) -> bool {
        self.sample_seconds().is_some_and(|seconds| seconds < CHEAP_SAMPLE)
    }

    fn sample_seconds(&self) -> Option<f64> {
        Some(self.reading.0? + self.batching.0.unwrap_or(0.0))
    }

    /// Whether the next task is to measure a [`Probe`].
    pub fn is_time_to_probe(&mut self) -> bool {
        self.tasks += 1;
        self.tasks <= FIRST_PROBES || self.tasks.is_multiple_of(PROBED_EVERY)
    }

    /// The time that a sample sleeps over the time that it runs. `None` unless reads are slow.
    fn sleep_ratio(&self) -> Option<f64> {
        let (running, sleeping) = (self.running.0?, self.sleeping.0?);
        // One short stall, such as the first touch of a page of code, starts no threads.
        let is_regular = matches!(self.sleeps, (3.., 0.01..) | (_, 0.2..));
        let is_slow = !self.are_samples_cheap() && sleeping >= MIN_SLEEP.max(running / 4.0);
        (is_regular && is_slow).then(|| sleeping / running)
    }

    /// What Little's law asks for, with twice the sleepers to cover the reads that take longer.
    fn needed_readers(&self, limits: &Limits) -> usize {
        self.sleep_ratio()
            .map_or(0, |ratio| (limits.workers as f64 * (1.0 + 2.0 * ratio)).ceil() as usize)
    }

    /// How many threads should read instead of the workers. By default it is 0 unless reads are slow.
    pub fn readers(&self, limits: &Limits) -> usize {
        limits.readers.unwrap_or_else(|| self.needed_readers(limits).min(limits.max_readers))
    }

    /// Whether reads are slow, and more of them at once would keep the workers busier.
    pub fn lacks_readers(&self, limits: &Limits) -> bool {
        limits.can_overlap && self.needed_readers(limits) > self.readers(limits)
    }

    /// How many samples of a batch one thread takes at a time.
    pub fn part_len(&self, limits: &Limits) -> usize {
        match self.sample_seconds() {
            _ if !limits.can_split => limits.batch_size,
            _ if self.readers(limits) > 0 => 1,
            _ if self.are_samples_cheap() => limits.batch_size,
            Some(seconds) => ((PART_SECONDS / seconds) as usize)
                .clamp(1, limits.batch_size.div_ceil(limits.workers)),
            None => 1,
        }
    }

    /// How many batches may be finished or in progress in each of `queues`.
    pub fn prefetch(&self, limits: &Limits, queues: usize) -> usize {
        if let Some(batches) = limits.prefetch {
            return batches;
        }
        if self.reading.0.is_none() && limits.readers.is_none() {
            return if limits.can_split { 1 } else { 2 };
        }
        // Each thread has a part in hand, and as many again are finished or waiting.
        let parts = 2 * limits.workers.max(self.readers(limits));
        let for_threads = parts.saturating_mul(self.part_len(limits)).div_ceil(limits.batch_size);
        let by_count = match self.sample_bytes.0 {
            Some(_) => usize::MAX,
            None if limits.can_split => {
                MAX_BATCHES_OF_UNKNOWN_SIZE.max(parts.div_ceil(limits.batch_size))
            }
            // A read in flight is a whole batch here.
            None => MAX_BATCHES_OF_UNKNOWN_SIZE.max(self.readers(limits)),
        };
        let wanted = for_threads.max(SHARED_BATCHES.min(parts)).min(by_count);
        wanted.max(2 * self.wanted_burst(limits)).min(self.batches_that_fit(limits, queues))
    }

    /// How many finished batches a waiting consumer is woken for, in a queue like that of
    /// [`collation_limit`](Self::collation_limit). The workers have as many again to go on with.
    pub fn burst(&self, limits: &Limits, queues: usize, len: usize) -> usize {
        let most =
            (self.prefetch(limits, queues) / 2).min(self.collation_limit(limits, queues, len));
        self.wanted_burst(limits).min(most).max(1)
    }

    /// It is 1 unless batches are tiny, and their size is known.
    fn wanted_burst(&self, limits: &Limits) -> usize {
        let seconds = self.sample_seconds().map(|seconds| seconds * limits.batch_size as f64);
        match seconds.zip(self.collated_bytes) {
            Some((seconds @ ..TINY_BATCH, bytes)) if bytes > 0.0 => {
                ((BURST_SECONDS / seconds) as usize).min(MAX_BURST)
            }
            _ => 1,
        }
    }

    /// How many batches at the front of a queue may be collated, when it has begun `len` and is one of
    /// `queues`. Targets can grow a thousandfold then, so it is one until a batch has shown by how much.
    pub fn collation_limit(&self, limits: &Limits, queues: usize, len: usize) -> usize {
        match self.collated_bytes {
            _ if limits.prefetch.is_some() => usize::MAX,
            None => 1,
            Some(0.0) => usize::MAX,
            Some(bytes) => {
                let begun = len as f64 * self.sample_bytes.0.unwrap_or(0.0);
                (((bytes_for_each_row(limits, queues) - begun) / bytes) as usize).max(1)
            }
        }
    }

    /// One batch is always allowed. Until one has been collated, as much is kept free as the samples take.
    fn batches_that_fit(&self, limits: &Limits, queues: usize) -> usize {
        let read = self.sample_bytes.0.unwrap_or(0.0);
        match read + self.collated_bytes.unwrap_or(read) {
            0.0 => usize::MAX,
            bytes => ((bytes_for_each_row(limits, queues) / bytes) as usize).max(1),
        }
    }
}

/// A queue's equal part of `prefetch_bytes`, over the batch size. So it compares with one sample of each batch.
fn bytes_for_each_row(limits: &Limits, queues: usize) -> f64 {
    limits.prefetch_bytes as f64 / (limits.batch_size as f64 * queues as f64)
}
