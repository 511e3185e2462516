//! A lock whose holder can wake other threads, which is put off until it unlocks. Woken sooner, a
//! thread would take the holder's core only to wait for the lock.

use std::ops::{Deref, DerefMut};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::scheduler::Role;

/// What a thread can wait for.
#[derive(Clone, Copy)]
pub(super) enum Signal {
    /// It wakes one idle thread of this role.
    Task(Role),
    /// It wakes every consumer, and a loader that is being dropped.
    Consumers,
}

const SIGNALS: usize = Role::ALL.len() + 1;

impl Signal {
    fn index(self) -> usize {
        match self {
            Self::Task(role) => role as usize,
            Self::Consumers => SIGNALS - 1,
        }
    }
}

pub(super) struct Monitor<T> {
    value: Mutex<T>,
    waiting: [Condvar; SIGNALS],
}

impl<T> Monitor<T> {
    pub fn new(value: T) -> Self {
        Self { value: Mutex::new(value), waiting: Default::default() }
    }

    pub fn lock(&self) -> Locked<'_, T> {
        let guard = self.value.lock().unwrap_or_else(PoisonError::into_inner);
        Locked { guard, pending: Pending { waiting: &self.waiting, signals: Default::default() } }
    }

    pub fn wake_all(&self) {
        self.waiting.iter().for_each(Condvar::notify_all);
    }
}

/// Fields drop in order, so it unlocks and then signals.
pub(super) struct Locked<'a, T> {
    guard: MutexGuard<'a, T>,
    pending: Pending<'a>,
}

struct Pending<'a> {
    waiting: &'a [Condvar; SIGNALS],
    signals: [bool; SIGNALS],
}

impl Pending<'_> {
    fn send(&mut self) {
        for (index, is_pending) in std::mem::take(&mut self.signals).into_iter().enumerate() {
            match is_pending {
                true if index == Signal::Consumers.index() => self.waiting[index].notify_all(),
                true => self.waiting[index].notify_one(),
                false => {}
            }
        }
    }
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        self.send();
    }
}

impl<T> Locked<'_, T> {
    pub fn signal(&mut self, signal: Signal) {
        self.pending.signals[signal.index()] = true;
    }

    /// It may return for no reason.
    pub fn wait(self, signal: Signal, longest: Option<Duration>) -> Self {
        let Self { guard, mut pending } = self;
        pending.send();
        let waiting = &pending.waiting[signal.index()];
        let guard = match longest {
            Some(time) => {
                waiting.wait_timeout(guard, time).unwrap_or_else(PoisonError::into_inner).0
            }
            None => waiting.wait(guard).unwrap_or_else(PoisonError::into_inner),
        };
        Self { guard, pending }
    }
}

impl<T> Deref for Locked<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.guard
    }
}

impl<T> DerefMut for Locked<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.guard
    }
}
