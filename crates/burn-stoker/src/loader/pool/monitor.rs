//! A lock whose holder can wake other threads, which is put off until it unlocks. Woken sooner, a
//! thread would take the holder's core only to wait for the lock.

use std::ops::{Deref, DerefMut};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// What a thread can wait for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Signal {
    TaskForWorker,
    TaskForReader,
    /// A batch is finished, or a thread has ended. This one wakes all who wait for it.
    Change,
}

const SIGNALS: [Signal; 3] = [Signal::TaskForWorker, Signal::TaskForReader, Signal::Change];

#[derive(Default)]
pub(super) struct Monitor<T> {
    value: Mutex<T>,
    waiting: [Condvar; SIGNALS.len()],
}

impl<T> Monitor<T> {
    pub fn lock(&self) -> Locked<'_, T> {
        let guard = self.value.lock().unwrap_or_else(PoisonError::into_inner);
        Locked { guard, due: Due { waiting: &self.waiting, signals: Default::default() } }
    }

    pub fn wake_all(&self) {
        self.waiting.iter().for_each(Condvar::notify_all);
    }
}

/// Fields drop in order, so it unlocks and then signals.
pub(super) struct Locked<'a, T> {
    guard: MutexGuard<'a, T>,
    due: Due<'a>,
}

struct Due<'a> {
    waiting: &'a [Condvar; SIGNALS.len()],
    signals: [bool; SIGNALS.len()],
}

impl Due<'_> {
    fn send(&mut self) {
        for (signal, is_due) in SIGNALS.into_iter().zip(std::mem::take(&mut self.signals)) {
            match signal {
                _ if !is_due => {}
                Signal::Change => self.waiting[signal as usize].notify_all(),
                _ => self.waiting[signal as usize].notify_one(),
            }
        }
    }
}

impl Drop for Due<'_> {
    fn drop(&mut self) {
        self.send();
    }
}

impl<T> Locked<'_, T> {
    pub fn signal(&mut self, signal: Signal) {
        self.due.signals[signal as usize] = true;
    }

    /// It may return for no reason.
    pub fn wait(self, signal: Signal, longest: Option<Duration>) -> Self {
        let Self { guard, mut due } = self;
        due.send();
        let waiting = &due.waiting[signal as usize];
        let guard = match longest {
            Some(time) => {
                waiting.wait_timeout(guard, time).unwrap_or_else(PoisonError::into_inner).0
            }
            None => waiting.wait(guard).unwrap_or_else(PoisonError::into_inner),
        };
        Self { guard, due }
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
