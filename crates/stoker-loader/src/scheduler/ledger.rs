//! Who holds the cores and the memory for unfinished samples, and who waits for them.
//!
//! burn's `get` is one call that reads, decodes and transforms, so slow reads are overlapped by making
//! it on more threads than there are cores. The permits keep a hundred such threads from holding a
//! hundred decoded images. This is a state machine of its own, so that it can have its own lock.

use std::collections::{BTreeMap, BTreeSet};

use super::ThreadId;
use crate::limits::Limits;

/// Larger amounts count as this one, so that no sum overflows, whatever a file claims.
const MAX_AMOUNT: u64 = 1 << 40;

/// What a permit is for, in the order in which a sample needs them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Resource {
    FileBytes,
    DecodedBytes,
    Core,
}

impl Resource {
    pub const ALL: [Self; 3] = [Self::FileBytes, Self::DecodedBytes, Self::Core];
}

#[derive(Default)]
struct Supply {
    capacity: u64,
    used: u64,
    /// The priority, the thread and the amount of each request. The oldest task goes first, so that a
    /// sample which is decoded is finished before another is begun.
    waiting: BTreeSet<(u64, ThreadId, u64)>,
}

impl Supply {
    /// One request is always allowed, however large it is.
    fn fits(&self, amount: u64) -> bool {
        self.used == 0 || self.used.saturating_add(amount) <= self.capacity
    }
}

pub(crate) struct Ledger {
    supplies: [Supply; Resource::ALL.len()],
    /// What each thread holds. One with no entry is not held back, and is not counted.
    held: BTreeMap<ThreadId, [u64; Resource::ALL.len()]>,
}

impl Ledger {
    pub fn new(limits: &Limits) -> Self {
        let cores = (limits.workers + limits.spare_cores) as u64;
        let supplies = [limits.read_bytes, limits.decoded_bytes, cores]
            .map(|capacity| Supply { capacity, ..Supply::default() });
        Self { supplies, held: BTreeMap::new() }
    }

    pub fn add_thread(&mut self, thread: ThreadId) {
        self.held.insert(thread, Default::default());
    }

    /// Takes back all that a thread holds or waits for. `wake` gets each thread that may go on.
    pub fn remove_thread(&mut self, thread: ThreadId, mut wake: impl FnMut(ThreadId)) {
        for supply in &mut self.supplies {
            supply.waiting.extract_if(.., |&(_, own, _)| own == thread).for_each(|_| wake(thread));
        }
        Resource::ALL.into_iter().for_each(|resource| self.release(thread, resource, &mut wake));
        self.held.remove(&thread);
    }

    /// Gives whether the thread may go on. If not, it waits until a release wakes it, with its permit.
    ///
    /// A thread waits only if it holds none of this resource or of a later one, so no circle of
    /// threads can wait for each other. A sample of several files may therefore exceed a capacity.
    pub fn request(
        &mut self,
        thread: ThreadId,
        priority: u64,
        resource: Resource,
        amount: u64,
    ) -> bool {
        let (at, amount) = (resource as usize, amount.min(MAX_AMOUNT));
        if self.try_acquire(thread, resource, amount) {
            return true;
        }
        let may_wait = self.held[&thread][at..].iter().all(|&held| held == 0);
        match may_wait {
            true => drop(self.supplies[at].waiting.insert((priority, thread, amount))),
            false => self.grant(thread, resource, amount),
        }
        !may_wait
    }

    /// Like [`request`](Self::request), but it changes nothing if the amount does not fit.
    pub fn try_acquire(&mut self, thread: ThreadId, resource: Resource, amount: u64) -> bool {
        let fits = self.supplies[resource as usize].fits(amount);
        if fits {
            self.grant(thread, resource, amount.min(MAX_AMOUNT));
        }
        fits || !self.held.contains_key(&thread)
    }

    fn grant(&mut self, thread: ThreadId, resource: Resource, amount: u64) {
        if let Some(held) = self.held.get_mut(&thread) {
            held[resource as usize] += amount;
            self.supplies[resource as usize].used += amount;
        }
    }

    /// Takes back all that a thread holds of a resource. `wake` gets each thread that is given some.
    pub fn release(
        &mut self,
        thread: ThreadId,
        resource: Resource,
        mut wake: impl FnMut(ThreadId),
    ) {
        let (at, supply) = (resource as usize, &mut self.supplies[resource as usize]);
        supply.used -= self.held.get_mut(&thread).map_or(0, |held| std::mem::take(&mut held[at]));
        while supply.fits(1)
            && let Some(&request) = supply.waiting.iter().find(|request| supply.fits(request.2))
        {
            let (_, next, amount) = request;
            supply.waiting.remove(&request);
            supply.used += amount;
            self.held.entry(next).or_default()[at] += amount;
            wake(next);
        }
    }

    pub fn waiting_threads(&self) -> usize {
        self.supplies.iter().map(|supply| supply.waiting.len()).sum()
    }
}
