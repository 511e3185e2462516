//! The record of samples left out because of their files.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use stoker_vision::internal::warn;

use crate::{Error, ErrorKind, Result};

#[derive(Default)]
pub(super) struct Skipped(Mutex<BTreeMap<usize, Error>>);

impl Skipped {
    /// Notes a damaged or missing file, and hands any other error back: a failing disk or a wrong
    /// pipeline would otherwise empty the epoch.
    pub fn record(&self, index: usize, error: Error) -> Result<()> {
        if !matches!(error.kind(), ErrorKind::BadFile | ErrorKind::NotFound) {
            return Err(error);
        }
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(index).or_insert_with(|| {
            warn(format_args!("skipping {error}"));
            error
        });
        Ok(())
    }

    pub fn errors(&self) -> Vec<Error> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
    }
}
