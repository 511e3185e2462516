//! The record of samples left out because of their files.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use stoker_core::{Error, Result, warn};

pub(super) struct Skipped {
    /// The most of an epoch that may be left out.
    max_share: f64,
    errors: Mutex<BTreeMap<Vec<usize>, Error>>,
}

impl Skipped {
    pub fn new(max_share: f64) -> Self {
        Self { max_share, errors: Mutex::default() }
    }

    /// Notes a batch's skipped samples, which bring those of an epoch of `len` to `count`.
    pub fn record(&self, skipped: &[Error], count: usize, len: usize) -> Result<()> {
        for error in skipped {
            let mut errors = self.errors.lock().unwrap_or_else(PoisonError::into_inner);
            errors.entry(error.samples().into()).or_insert_with(|| {
                warn(format_args!("skipping {error}"));
                error.clone()
            });
        }
        match skipped.last() {
            Some(latest) if count as f64 > self.max_share * len as f64 => Err(latest.clone().with_context(format!(
                "{count} of the epoch's {len} samples are bad so far, past the max_skipped_share of {}",
                self.max_share
            ))),
            _ => Ok(()),
        }
    }

    pub fn errors(&self) -> Vec<Error> {
        self.errors.lock().unwrap_or_else(PoisonError::into_inner).values().cloned().collect()
    }
}
