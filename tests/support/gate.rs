//! Holding threads at a point of a test's choosing.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

/// Only a test that has failed waits this long.
const FOR_EVER: Duration = Duration::from_secs(120);

#[derive(Clone, Default)]
pub struct Gate(Arc<(Mutex<State>, Condvar)>);

#[derive(Default)]
struct State {
    is_open: bool,
    arrivals: usize,
}

impl Gate {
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

    /// Waits for `count` arrivals, and a moment more for any that should not come.
    #[track_caller]
    pub fn assert_settles_at(&self, count: usize) {
        self.await_arrivals(count);
        std::thread::sleep(Duration::from_millis(100));
        assert_eq!(self.arrivals(), count);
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
