//! Runs the scheduler and the ledger against simulated threads, a simulated consumer and a simulated
//! clock. A seed decides how long each wake-up takes and which thread it wakes.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;
use std::time::Duration;

use stoker_core::random::Generator;

use super::*;

/// A run that has not ended by then is taken to hang.
const HORIZON: Duration = Duration::from_secs(3600);

/// What happens to a sample, apart from its costs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    Fails,
    /// Its read takes this much longer.
    Stalls(Duration),
}

/// A dataset, its batcher and its consumers. Times and sizes are for one sample, unless they say otherwise.
#[derive(Debug, Clone, Default)]
pub(super) struct Workload {
    pub samples: usize,
    /// The number of iterators, less one.
    pub more_queues: usize,
    /// The mean time that a read sleeps.
    pub sleep: Duration,
    pub compute: Duration,
    pub collate: Duration,
    /// For a batch, on an accelerator.
    pub upload: Option<Duration>,
    /// The consumer's time for a batch.
    pub step: Duration,
    pub file_bytes: u64,
    pub decoded_bytes: u64,
    pub sample_bytes: usize,
    pub collated_bytes: usize,
    /// By position.
    pub faults: BTreeMap<usize, Fault>,
    /// The system refuses threads past this number.
    pub max_threads: Option<usize>,
    /// A consumer drops its iterator after this many batches.
    pub stops_after: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Whole,
    Failed,
    TimedOut,
}

/// A quantity and its highest value.
#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Gauge {
    now: u64,
    pub peak: u64,
}

impl Gauge {
    fn add(&mut self, amount: u64) {
        self.now += amount;
        self.peak = self.peak.max(self.now);
    }
}

/// What a run has shown. It is counted here, apart from the scheduler's own books.
#[derive(Debug, Default)]
pub(super) struct Record {
    /// What each consumer was given.
    pub delivered: BTreeMap<QueueId, Vec<(Range<usize>, Verdict)>>,
    pub reads: BTreeMap<(QueueId, usize), usize>,
    pub reads_in_flight: Gauge,
    /// By resource.
    pub held: [Gauge; 3],
    pub batches_ahead: Gauge,
    pub collated_ahead: Gauge,
    /// What those batches hold.
    pub bytes_ahead: Gauge,
    /// How often a real thread would have locked the scheduler, and how often the ledger.
    pub scheduler_locks: usize,
    pub ledger_locks: usize,
    /// How often a consumer has gone to sleep.
    pub consumer_waits: usize,
    pub collating_threads: BTreeSet<ThreadId>,
    pub uploading_threads: BTreeSet<ThreadId>,
    pub roles: BTreeMap<ThreadId, Role>,
    /// The sample of each warning, and its time.
    pub warnings: Vec<(usize, Duration)>,
    pub time: Duration,
    pub lacks_readers: bool,
}

impl Record {
    pub fn threads(&self, role: Role) -> usize {
        self.roles.values().filter(|&&own| own == role).count()
    }
}

enum Operation {
    BeginSample(usize),
    Acquire(Resource, u64),
    Sleep(Duration),
    Compute(Duration),
    Release(Resource),
    EndSample,
}

struct Running {
    task: Task,
    script: VecDeque<Operation>,
    outcome: Outcome,
    measurement: Measurement,
}

#[derive(Default)]
struct Thread {
    running: Option<Running>,
    sample: Option<usize>,
    ticks: u64,
    /// The permit that it waits for.
    request: Option<(Resource, u64)>,
    held: [u64; 3],
    is_abandoned: bool,
}

struct Batch {
    positions: Range<usize>,
    read: usize,
    is_collated: bool,
    verdict: Verdict,
}

enum Event {
    Resume(ThreadId),
    Consume(QueueId),
    Inspect,
}

pub(super) struct Simulation {
    workload: Workload,
    scheduler: Scheduler,
    ledger: Ledger,
    rng: Generator,
    now: Duration,
    /// By time, and then by the order in which they were planned.
    events: BTreeMap<(Duration, u64), Event>,
    planned: u64,
    threads: BTreeMap<ThreadId, Thread>,
    idle: [Vec<ThreadId>; 3],
    batches: BTreeMap<BatchId, Batch>,
    /// The batches that each consumer still wants.
    consumers: BTreeMap<QueueId, usize>,
    waiting_consumers: BTreeSet<QueueId>,
    record: Record,
}

impl Simulation {
    /// Runs until every consumer has its batches, and panics if that never happens.
    pub fn run(limits: Limits, workload: &Workload, seed: u64) -> Record {
        let mut simulation = Self {
            workload: workload.clone(),
            scheduler: Scheduler::new(limits),
            ledger: Ledger::new(&limits),
            rng: Generator::new(seed),
            now: Duration::ZERO,
            events: BTreeMap::new(),
            planned: 0,
            threads: BTreeMap::new(),
            idle: Default::default(),
            batches: BTreeMap::new(),
            consumers: BTreeMap::new(),
            waiting_consumers: BTreeSet::new(),
            record: Record::default(),
        };
        for _ in 0..=workload.more_queues {
            let steps = Steps::new(0..workload.samples, limits.batch_size);
            let wanted = steps.clone().take(workload.stops_after.unwrap_or(usize::MAX)).count();
            let queue = simulation.scheduler.open_queue(steps);
            simulation.consumers.insert(queue, wanted);
            simulation.plan(Duration::ZERO, Event::Consume(queue));
        }
        simulation.plan(Duration::ZERO, Event::Inspect);
        while !simulation.consumers.is_empty() {
            simulation.obey();
            simulation.advance();
            assert!(simulation.now < HORIZON, "it hangs: seed {seed}, {limits:?}, {workload:?}");
        }
        let lacks_readers = simulation.scheduler.lacks_readers();
        Record { time: simulation.now, lacks_readers, ..simulation.record }
    }

    fn plan(&mut self, delay: Duration, event: Event) {
        self.planned += 1;
        self.events.insert((self.now + delay, self.planned), event);
    }

    fn plan_wake_up(&mut self, event: Event) {
        let delay = Duration::from_micros(self.rng.below(50) as u64);
        self.plan(delay, event);
    }

    fn advance(&mut self) {
        let ((time, _), event) = self.events.pop_first().expect("an inspection is always planned");
        self.now = time;
        match event {
            Event::Resume(thread) => self.resume(thread),
            Event::Consume(queue) => self.consume(queue),
            Event::Inspect => {
                if !self.waiting_consumers.is_empty() {
                    self.scheduler.inspect(self.now, |id| {
                        let Thread { sample, ticks, request, .. } = self.threads[&id];
                        Some(Progress { sample: sample.filter(|_| request.is_none())?, ticks })
                    });
                }
                self.plan(self.scheduler.inspection_period(), Event::Inspect);
            }
        }
    }

    fn obey(&mut self) {
        while let Some(order) = self.scheduler.next_order() {
            match order {
                Order::Spawn(id, _) if Some(self.threads.len()) == self.workload.max_threads => {
                    self.scheduler.spawn_failed(id);
                }
                Order::Spawn(id, role) => {
                    self.threads.insert(id, Thread::default());
                    self.record.roles.insert(id, role);
                    self.ledger.add_thread(id);
                    self.plan_wake_up(Event::Resume(id));
                }
                // As with a condition variable, nothing happens if no thread is waiting.
                Order::Wake(role) if self.idle[role as usize].is_empty() => {}
                Order::Wake(role) => {
                    let idle = &mut self.idle[role as usize];
                    let id = idle.swap_remove(self.rng.below(idle.len()));
                    self.plan_wake_up(Event::Resume(id));
                }
                Order::WakeConsumers => {
                    for queue in std::mem::take(&mut self.waiting_consumers) {
                        self.plan_wake_up(Event::Consume(queue));
                    }
                }
                Order::Warn { sample, .. } => self.record.warnings.push((sample, self.now)),
                Order::Abandon { thread, batch, .. } => self.abandon(thread, batch),
            }
        }
    }

    fn abandon(&mut self, id: ThreadId, batch: Option<BatchId>) {
        if let Some(batch) = batch {
            self.batches.get_mut(&batch).unwrap().verdict = Verdict::TimedOut;
        }
        let mut woken = Vec::new();
        self.ledger.remove_thread(id, |next| woken.push(next));
        Resource::ALL.into_iter().for_each(|resource| self.count_release(id, resource));
        self.thread(id).is_abandoned = true;
        self.record.reads_in_flight.now -= 1;
        self.wake_with_permits(woken);
    }

    fn consume(&mut self, queue: QueueId) {
        self.record.scheduler_locks += 1;
        if self.consumers[&queue] == 0 {
            self.consumers.remove(&queue);
            self.scheduler.close_queue(queue);
            let own = Vec::from_iter(self.batches.keys().copied().filter(|id| id.queue == queue));
            return own.into_iter().for_each(|id| _ = self.remove_batch(id));
        }
        let Some(id) = self.scheduler.take_batch(queue) else {
            self.waiting_consumers.insert(queue);
            self.record.consumer_waits += 1;
            return;
        };
        let batch = self.remove_batch(id);
        assert!(batch.is_collated || batch.verdict == Verdict::TimedOut);
        self.record.delivered.entry(queue).or_default().push((batch.positions, batch.verdict));
        *self.consumers.get_mut(&queue).unwrap() -= 1;
        self.plan(self.workload.step, Event::Consume(queue));
    }

    fn remove_batch(&mut self, id: BatchId) -> Batch {
        let batch = self.batches.remove(&id).unwrap();
        self.record.batches_ahead.now -= 1;
        self.record.collated_ahead.now -= u64::from(batch.is_collated);
        let Workload { sample_bytes, collated_bytes, .. } = self.workload;
        let bytes = sample_bytes + usize::from(batch.is_collated) * collated_bytes;
        self.record.bytes_ahead.now -= (bytes * batch.positions.len()) as u64;
        batch
    }

    fn thread(&mut self, id: ThreadId) -> &mut Thread {
        self.threads.get_mut(&id).unwrap()
    }

    /// Runs a thread until it sleeps, waits or ends.
    fn resume(&mut self, id: ThreadId) {
        loop {
            if let Some(running) = &mut self.thread(id).running
                && let Some(operation) = running.script.pop_front()
            {
                match self.perform(id, operation) {
                    true => continue,
                    false => return,
                }
            }
            self.record.scheduler_locks += 1;
            if let Some(Running { task, outcome, measurement, .. }) = self.thread(id).running.take()
                && self.scheduler.finish_task(id, &task, outcome, Some(measurement))
                && let Action::Read(part) = task.action
            {
                self.batches.get_mut(&task.batch).unwrap().read += part.len();
            }
            if self.scheduler.should_end(id) {
                return self.scheduler.thread_ended(id);
            }
            let task = self.scheduler.next_task(id);
            // A real thread signals before it waits, so it cannot wake itself.
            self.obey();
            let Some(task) = task else {
                return self.idle[self.record.roles[&id] as usize].push(id);
            };
            self.thread(id).running = Some(self.script(id, task));
        }
    }

    /// Gives whether the thread goes on at once.
    fn perform(&mut self, id: ThreadId, operation: Operation) -> bool {
        match operation {
            Operation::BeginSample(sample) => {
                let thread = self.thread(id);
                (thread.sample, thread.ticks) = (Some(sample), thread.ticks + 1);
                let (queue, counts) =
                    (thread.running.as_ref().unwrap().task.batch.queue, !thread.is_abandoned);
                *self.record.reads.entry((queue, sample)).or_default() += 1;
                self.record.reads_in_flight.add(counts.into());
            }
            Operation::EndSample => {
                self.thread(id).sample = None;
                self.record.reads_in_flight.now -= u64::from(!self.threads[&id].is_abandoned);
            }
            Operation::Acquire(resource, amount) => {
                self.record.ledger_locks += 1;
                let priority = self.thread(id).running.as_ref().unwrap().task.priority.unwrap();
                if !self.ledger.request(id, priority, resource, amount) {
                    self.thread(id).request = Some((resource, amount));
                    return false;
                }
                self.count_grant(id, resource, amount);
            }
            Operation::Release(resource) => {
                self.record.ledger_locks += 1;
                let mut woken = Vec::new();
                self.ledger.release(id, resource, |next| woken.push(next));
                self.count_release(id, resource);
                self.wake_with_permits(woken);
            }
            Operation::Sleep(time) | Operation::Compute(time) => {
                self.plan(time, Event::Resume(id));
                return false;
            }
        }
        true
    }

    fn count_grant(&mut self, id: ThreadId, resource: Resource, amount: u64) {
        if !self.thread(id).is_abandoned {
            self.thread(id).held[resource as usize] += amount;
            self.record.held[resource as usize].add(amount);
        }
    }

    fn count_release(&mut self, id: ThreadId, resource: Resource) {
        let amount = std::mem::take(&mut self.thread(id).held[resource as usize]);
        self.record.held[resource as usize].now -= amount;
    }

    fn wake_with_permits(&mut self, threads: Vec<ThreadId>) {
        for id in threads {
            let (resource, amount) = self.thread(id).request.take().expect("it was waiting");
            self.thread(id).ticks += 1;
            self.count_grant(id, resource, amount);
            self.plan_wake_up(Event::Resume(id));
        }
    }

    /// What a thread does for a task, and what it will have measured.
    fn script(&mut self, id: ThreadId, task: Task) -> Running {
        let Workload { collate, upload, sample_bytes, collated_bytes, .. } = self.workload;
        let (positions, action) = (task.positions.clone(), task.action.clone());
        let batch = self.batches.entry(task.batch).or_insert_with(|| {
            self.record.batches_ahead.add(1);
            self.record.bytes_ahead.add((sample_bytes * positions.len()) as u64);
            let positions = positions.clone();
            Batch { positions, read: 0, is_collated: false, verdict: Verdict::Whole }
        });
        if action == Action::Collate {
            assert!(batch.read == positions.len() || batch.verdict == Verdict::Failed);
        }
        let measurement = Measurement { samples: positions.len(), ..Measurement::default() };
        let mut running =
            Running { task, script: VecDeque::new(), outcome: Outcome::Finished, measurement };
        match &action {
            Action::Read(part) => self.script_reads(&mut running, part.clone()),
            Action::ReadAndCollate => self.script_reads(&mut running, positions.clone()),
            Action::Collate => {}
            Action::Upload => {
                self.record.uploading_threads.insert(id);
                running.script.push_back(Operation::Compute(upload.unwrap()));
                running.measurement.collated_bytes = Some(0);
            }
        }
        if matches!(action, Action::Collate | Action::ReadAndCollate) {
            let batch = self.batches.get_mut(&running.task.batch).unwrap();
            assert!(!std::mem::replace(&mut batch.is_collated, true), "it is collated twice");
            self.record.collated_ahead.add(1);
            self.record.bytes_ahead.add((collated_bytes * positions.len()) as u64);
            self.record.collating_threads.insert(id);
            running.outcome = Outcome::Finished;
            if batch.verdict == Verdict::Whole {
                let time = collate * positions.len() as u32;
                running.script.push_back(Operation::Compute(time));
                running.measurement.batching = Some(time);
                running.measurement.collated_bytes = Some(collated_bytes * positions.len());
                running.outcome = upload.map_or(Outcome::Finished, |_| Outcome::NeedsUpload);
            }
        }
        running
    }

    fn script_reads(&mut self, running: &mut Running, part: Range<usize>) {
        use Operation::*;
        let Workload { sleep, compute, file_bytes, decoded_bytes, sample_bytes, .. } =
            self.workload;
        let (mut sleeping, mut samples) = (Duration::ZERO, 0);
        running.outcome = Outcome::Read;
        for position in part {
            let fault = self.workload.faults.get(&position).copied();
            let stall = if let Some(Fault::Stalls(time)) = fault { time } else { Duration::ZERO };
            let sleep = sleep * (50 + self.rng.below(101) as u32) / 100 + stall;
            let operations = [
                BeginSample(position),
                Acquire(Resource::FileBytes, file_bytes),
                Sleep(sleep),
                Acquire(Resource::DecodedBytes, decoded_bytes),
                Acquire(Resource::Core, 1),
                Compute(compute),
                Release(Resource::Core),
                Release(Resource::DecodedBytes),
                Release(Resource::FileBytes),
                EndSample,
            ];
            running.script.extend(operations.into_iter().filter(|operation| match operation {
                Acquire(..) | Release(_) => running.task.priority.is_some(),
                Sleep(time) => !time.is_zero(),
                _ => true,
            }));
            (sleeping, samples) = (sleeping + sleep, samples + 1);
            if fault == Some(Fault::Fails) {
                self.batches.get_mut(&running.task.batch).unwrap().verdict = Verdict::Failed;
                running.outcome = Outcome::ReadFailed;
                break;
            }
        }
        let probe = Probe { running: compute * samples, sleeping };
        running.measurement = Measurement {
            samples: samples as usize,
            reading: Some(probe.running + probe.sleeping),
            probe: running.task.is_probed.then_some(probe),
            sample_bytes: sample_bytes * samples as usize,
            ..running.measurement
        };
    }
}
