//! Shorthands for errors, and the catching of panics in users' code.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use crate::{Error, ErrorKind, Result};

#[cold]
pub(crate) fn argument(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidArgument, message)
}

#[cold]
pub(crate) fn incompatible(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Incompatible, message)
}

#[cold]
pub(crate) fn bad_file(path: &Path, message: impl Into<String>) -> Error {
    Error::new(ErrorKind::BadFile, message).with_path(path)
}

/// Sorts a failed read into the system's fault and the content's, which decompressors report too.
#[cold]
pub(crate) fn failed_read(path: &Path, error: std::io::Error) -> Error {
    match error.raw_os_error() {
        Some(_) => Error::io(path, error),
        None => bad_file(
            path,
            format!("it is damaged or cut short ({error}); replace it with a whole copy"),
        ),
    }
}

/// Runs `work`, and turns a panic into an error that blames `culprit`.
#[inline]
pub(crate) fn catch_panic<T>(culprit: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let message = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref::<&str>().copied());
        Err(Error::new(
            ErrorKind::Panic,
            format!("{culprit} panicked: {}", message.unwrap_or("no message")),
        ))
    })
}
