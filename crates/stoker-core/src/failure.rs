//! Shorthands for errors, and the catching of panics in users' code.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use crate::{Error, ErrorKind, Result};

/// An argument is outside its range.
#[cold]
pub fn argument(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidArgument, message)
}

/// A step or a batch cannot take an image.
#[cold]
pub fn incompatible(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Incompatible, message)
}

/// A file is damaged, past a limit or of another format.
#[cold]
pub fn bad_file(path: &Path, message: impl Into<String>) -> Error {
    Error::new(ErrorKind::BadFile, message).with_path(path)
}

/// No fault of a file's, so it is never skipped as a bad one.
#[cold]
pub fn out_of_memory(bytes: usize) -> Error {
    let message = format!("there is no memory for its {bytes} bytes; free some, or shrink it");
    Error::new(ErrorKind::Io, message)
}

/// Sorts a failed read into the system's fault and the content's, which decompressors report too.
#[cold]
pub fn failed_read(path: &Path, error: std::io::Error) -> Error {
    if let Some(own) = error.get_ref().and_then(|inner| inner.downcast_ref::<Error>()) {
        return own.clone().with_path(path);
    }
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
pub fn catch_panic<T>(culprit: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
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
