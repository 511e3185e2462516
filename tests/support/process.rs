//! Tests that need a process of their own, and tests of what might never end.

use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

const ARGUMENT: &str = "STOKER_TEST_ARGUMENT";
/// No test takes this long unless it hangs.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// Runs the current test again in another process, in which [`argument`] gives `argument`.
pub fn this_test(argument: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap(), "--nocapture"]);
    command.env(ARGUMENT, argument).stdout(Stdio::null());
    command
}

/// `None` in the first process.
pub fn argument() -> Option<String> {
    std::env::var(ARGUMENT).ok()
}

/// What a process that must succeed writes to standard error.
#[track_caller]
pub fn warnings_of(mut command: Command) -> String {
    let output = command.output().unwrap();
    let warnings = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{warnings}");
    warnings
}

/// Runs `work` in another process, which gets `None`. The first gets what that wrote to standard error.
#[track_caller]
pub fn alone(work: impl FnOnce()) -> Option<String> {
    if argument().is_some() {
        work();
        return None;
    }
    Some(warnings_of(this_test("alone")))
}

/// Fails where `work` would hang.
#[track_caller]
pub fn without_hanging<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let (sender, receiver) = channel();
    std::thread::spawn(move || sender.send(work()));
    match receiver.recv_timeout(PATIENCE) {
        Ok(value) => value,
        Err(RecvTimeoutError::Timeout) => panic!("it hangs"),
        Err(RecvTimeoutError::Disconnected) => panic!("it panicked"),
    }
}

/// For a test that waits for a timeout, which should be short, but not so short that a healthy reply
/// misses it. `attempt` gives `None` if one did, and then gets twice as long.
#[track_caller]
pub fn with_short_timeout<T>(attempt: impl FnMut(Duration) -> Option<T>) -> T {
    let doubling = std::iter::successors(Some(Duration::from_millis(200)), |time| Some(*time * 2));
    doubling.take_while(|time| *time < PATIENCE).find_map(attempt).expect("it always times out")
}

/// A process that is stopped, as by Ctrl-Z. It is killed when this is dropped.
pub struct Suspended(Child);

impl Suspended {
    pub fn new(process: Child) -> Self {
        let suspended = Self(process);
        let stop = format!("kill -STOP {}", suspended.0.id());
        assert!(Command::new("sh").args(["-c", &stop]).status().unwrap().success());
        suspended
    }
}

impl Drop for Suspended {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
