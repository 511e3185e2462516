//! What stands in for `remote` in a build without that feature.

use std::sync::Arc;

use stoker_core::Result;
use stoker_core::failure::argument;

use crate::cache::Cache;
use crate::config::Config;
use crate::secrets::Secrets;
use crate::volume::Volume;

pub(crate) struct Remote;

impl Remote {
    pub fn new(_: &Config, _: &Arc<Cache>, _: &Arc<Secrets>) -> Self {
        Self
    }

    pub fn outages(&self) -> usize {
        0
    }

    pub fn volume(&self, _: &str) -> Result<(Arc<dyn Volume>, String)> {
        Err(argument("this build reads no URLs; turn on burn-stoker's `remote` feature"))
    }
}
