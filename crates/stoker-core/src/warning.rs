//! Telling of what is no error, but may not be what was meant.

use std::fmt::Display;
use std::io::Write;

/// Logs a warning through the `log` crate. A program that logs nothing gets it on standard error,
/// since it may be the only sign of lost or misread data.
pub fn warn(message: impl Display) {
    if log::max_level() == log::LevelFilter::Off {
        // Unlike `eprintln!`, this does not panic if standard error is closed.
        let _ = writeln!(std::io::stderr(), "burn-stoker: {message}");
    } else {
        log::warn!(target: "burn_stoker", "{message}");
    }
}
