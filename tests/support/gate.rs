//! Holding threads at a point of a test's choosing.

use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use burn_stoker::loader::Loader;

/// Only a test that has failed waits this long.
const FOR_EVER: Duration = Duration::from_secs(120);

/// Returns once a condition holds that nothing gives a signal for.
#[track_caller]
pub fn wait_until(mut is_met: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_met() {
        assert!(start.elapsed() < FOR_EVER, "the condition was awaited in vain");
        std::thread::park_timeout(Duration::from_millis(1));
    }
}

#[derive(Clone, Default)]
pub struct Gate(Arc<(Mutex<State>, Condvar)>);

#[derive(Default)]
struct State {
    is_open: bool,
    arrivals: usize,
}

impl Gate {
    /// A gate that only counts.
    pub fn opened() -> Self {
        let gate = Self::default();
        gate.open();
        gate
    }

    /// Returns once the gate is open.
    pub fn pass(&self) {
        self.change(|state| state.arrivals += 1);
        self.wait_until(|state| state.is_open);
    }

    pub fn open(&self) {
        self.change(|state| state.is_open = true);
    }

    pub fn arrivals(&self) -> usize {
        self.0.0.lock().unwrap().arrivals
    }

    pub fn await_arrivals(&self, count: usize) {
        self.wait_until(|state| state.arrivals >= count);
    }

    /// The arrivals once `loader` can get no further, since each of its threads is idle, waits for a
    /// permit or is held here.
    #[track_caller]
    pub fn settled_arrivals<O: Send + 'static>(&self, loader: &Loader<O>) -> usize {
        let held = || {
            Some(self.0.0.lock().unwrap()).filter(|own| !own.is_open).map_or(0, |own| own.arrivals)
        };
        wait_until(|| held() == loader.active_threads());
        self.arrivals()
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.0.0.lock().unwrap());
        self.0.1.notify_all();
    }

    fn wait_until(&self, is_met: impl Fn(&State) -> bool) {
        let (state, changed) = &*self.0;
        let waited =
            changed.wait_timeout_while(state.lock().unwrap(), FOR_EVER, |state| !is_met(state));
        let has_timed_out = waited.unwrap().1.timed_out();
        assert!(!has_timed_out, "the gate waited in vain");
    }
}
