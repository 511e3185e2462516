//! Telling of what is no error, but may not be what was meant.

use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static PRINTS: AtomicBool = AtomicBool::new(true);

/// Whether warnings go to standard error as well as to the `log` crate, which is the default. Turn
/// it off if your logger shows them there already.
pub fn print_warnings(prints: bool) {
    PRINTS.store(prints, Relaxed);
}

/// Logs a warning and prints it. It may be the only sign of lost data, and a logger may drop it, or
/// write it only to a file, as that of burn's `SupervisedTraining` does.
pub fn warn(message: impl Display) {
    log::warn!(target: "burn_stoker", "{message}");
    if PRINTS.load(Relaxed) {
        // Unlike `eprintln!`, this does not panic if standard error is closed.
        let _ = writeln!(std::io::stderr(), "burn-stoker: {message}");
    }
}
