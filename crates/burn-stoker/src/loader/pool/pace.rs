//! How to divide the work, from how long samples have taken. None of it changes a batch.

use std::time::Duration;

use super::Limits;

/// A batch of samples that are quicker than this, in seconds, is not worth sharing.
const QUICK_SAMPLE: f64 = 50e-6;
/// A share of a batch should take about this long.
const PART_SECONDS: f64 = 2e-3;
/// A sample that sleeps for less is not worth a thread.
const MIN_SLEEP: f64 = 100e-6;
/// So many samples make up an average.
const MEMORY: f64 = 16.0;
/// Reading the clocks costs some microseconds, so after the first tasks only this share have it done.
const PROBED_EVERY: u64 = 4;
const FIRST_PROBES: u64 = 32;
/// The batches ahead of the consumer when workers share each.
const SHARED_BATCHES: usize = 4;
/// The most batches ahead, if each is slow to make, and of a size that is not known.
const MAX_UNWEIGHED_BATCHES: usize = 16;

/// An average over recent samples.
#[derive(Default)]
struct Recent(Option<f64>);

impl Recent {
    fn add(&mut self, total: f64, samples: usize) {
        let (mean, weight) = (total / samples as f64, samples as f64 / (samples as f64 + MEMORY));
        self.0 = Some(self.0.map_or(mean, |old| old + weight * (mean - old)));
    }
}

/// What one task measured.
pub(super) struct Measurement {
    pub samples: usize,
    /// Not counting the time in queues. `None` if it read no samples.
    pub reading: Option<Duration>,
    /// `None` if it made no batch.
    pub batching: Option<Duration>,
    /// How long it ran, and how long it slept in a read, if it looked.
    pub probe: Option<[Duration; 2]>,
    pub bytes: usize,
}

/// Each average is for one sample, in seconds or bytes.
#[derive(Default)]
pub(super) struct Pace {
    reading: Recent,
    batching: Recent,
    running: Recent,
    sleeping: Recent,
    bytes: Recent,
    /// The number and the total length of the sleeps so far.
    sleeps: (u32, f64),
    tasks: u64,
}

impl Pace {
    pub fn add(&mut self, Measurement { samples, reading, batching, probe, bytes }: Measurement) {
        if let Some(time) = reading {
            self.reading.add(time.as_secs_f64(), samples);
        }
        if let Some(time) = batching {
            self.batching.add(time.as_secs_f64(), samples);
        }
        if bytes > 0 {
            self.bytes.add(bytes as f64, samples);
        }
        if let Some([running, sleeping]) = probe.map(|times| times.map(|time| time.as_secs_f64())) {
            self.running.add(running, samples);
            self.sleeping.add(sleeping, samples);
            if sleeping >= MIN_SLEEP * samples as f64 {
                self.sleeps = (self.sleeps.0.saturating_add(1), self.sleeps.1 + sleeping);
            }
        }
    }

    pub fn is_quick(&self) -> bool {
        self.sample_seconds().is_some_and(|seconds| seconds < QUICK_SAMPLE)
    }

    fn sample_seconds(&self) -> Option<f64> {
        Some(self.reading.0? + self.batching.0.unwrap_or(0.0))
    }

    /// Whether the next task is to read its thread's clocks.
    pub fn is_time_to_probe(&mut self) -> bool {
        self.tasks += 1;
        self.tasks <= FIRST_PROBES || self.tasks.is_multiple_of(PROBED_EVERY)
    }

    /// The time that a sample sleeps over the time that it runs. `None` unless reads are slow.
    fn sleep_ratio(&self) -> Option<f64> {
        let (running, sleeping) = (self.running.0?, self.sleeping.0?);
        // One hiccup, such as the first touch of a page of code, starts no threads.
        let is_habit = matches!(self.sleeps, (3.., 0.01..) | (_, 0.2..));
        let is_slow = is_habit && !self.is_quick() && sleeping >= MIN_SLEEP.max(running / 4.0);
        is_slow.then(|| sleeping / running)
    }

    /// By Little's law, with as many again in hand for the reads that take longer.
    fn needed_readers(&self, limits: &Limits) -> usize {
        self.sleep_ratio()
            .map_or(0, |ratio| (limits.workers as f64 * (1.0 + 2.0 * ratio)).ceil() as usize)
    }

    /// How many threads should read, in the place of the workers. 0 unless reads are slow.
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
            _ if self.is_quick() => limits.batch_size,
            Some(seconds) => ((PART_SECONDS / seconds) as usize)
                .clamp(1, limits.batch_size.div_ceil(limits.workers)),
            None => 1,
        }
    }

    /// How many batches may be ready or in the making.
    pub fn window(&self, limits: &Limits) -> usize {
        if let Some(batches) = limits.prefetch {
            return batches;
        }
        if self.reading.0.is_none() && limits.readers.is_none() {
            return if limits.can_split { 1 } else { 2 };
        }
        let (threads, part_len) = (limits.workers.max(self.readers(limits)), self.part_len(limits));
        // Each thread has a part in hand, and as many again are finished or waiting.
        let for_threads = (2 * threads).saturating_mul(part_len).div_ceil(limits.batch_size);
        let most = match self.bytes.0 {
            Some(bytes) => {
                (limits.prefetch_bytes as f64 / (bytes * limits.batch_size as f64)) as usize
            }
            None if part_len > 1 && !self.is_quick() => MAX_UNWEIGHED_BATCHES,
            None => usize::MAX,
        };
        for_threads.max(SHARED_BATCHES.min(2 * threads)).min(most).max(1)
    }
}
