//! Running a test in a process of its own, for what a process can have only once, or writes to standard error.

use std::process::Command;

const VARIABLE: &str = "STOKER_TEST_ALONE";

/// Starts the calling test again in a new process, which runs `work` and gets `None`. The first process gets
/// the other's standard error, once that has passed.
#[track_caller]
pub fn alone(work: impl FnOnce()) -> Option<String> {
    if std::env::var_os(VARIABLE).is_some() {
        work();
        return None;
    }
    let thread = std::thread::current();
    let output = Command::new(std::env::current_exe().unwrap())
        .args([thread.name().expect("a test's thread has its name"), "--exact", "--nocapture"])
        .env(VARIABLE, "1")
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&output.stderr).into_owned();
    let has_passed = String::from_utf8_lossy(&output.stdout).contains("1 passed");
    assert!(has_passed, "{}: {errors}", output.status);
    Some(errors)
}
