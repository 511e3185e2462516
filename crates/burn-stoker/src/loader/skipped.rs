//! The record of samples left out because of their files.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use stoker_core::warn;

use crate::{Error, ErrorKind, Result};

pub(super) struct Skipped {
    /// The most of an epoch that may be left out.
    max_share: f64,
    errors: Mutex<BTreeMap<usize, Error>>,
}

impl Skipped {
    pub fn new(max_share: f64) -> Self {
        Self { max_share, errors: Mutex::default() }
    }

    /// Notes the damaged or missing file of one sample. Any other error stays one: a failing disk or
    /// a wrong pipeline would otherwise empty the epoch.
    pub fn record(&self, error: Error) -> Result<Error> {
        let (ErrorKind::BadFile | ErrorKind::NotFound, &[index]) = (error.kind(), error.samples())
        else {
            return Err(error);
        };
        self.errors.lock().unwrap_or_else(PoisonError::into_inner).entry(index).or_insert_with(
            || {
                warn(format_args!("skipping {error}"));
                error.clone()
            },
        );
        Ok(error)
    }

    /// Judges `count` skipped samples of an epoch of `len`, of which `latest` is the last.
    pub fn check_share(&self, count: usize, len: usize, latest: Error) -> Result<()> {
        if count as f64 <= self.max_share * len as f64 {
            return Ok(());
        }
        Err(latest.with_context(format!(
            "{count} of the epoch's {len} samples are bad so far, past the max_skipped_share of {}",
            self.max_share
        )))
    }

    pub fn errors(&self) -> Vec<Error> {
        self.errors.lock().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
    }
}
