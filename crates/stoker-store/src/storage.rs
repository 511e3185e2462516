//! The settings of where data lives.

use std::collections::BTreeMap;
use std::fmt;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{Tree, expand_home};

/// How a data set reaches remote data, and what it keeps of it on disk. The defaults come from the
/// environment, so most programs need none.
///
/// ```
/// # extern crate stoker_store as burn_stoker;
/// use burn_stoker::Storage;
/// let storage = Storage::new()
///     .variable("AWS_ENDPOINT", "http://localhost:9000")
///     .cache_dir("/scratch/cache")
///     .disk_cache(200 << 30);
/// ```
#[must_use]
pub struct Storage {
    pub(crate) cache_dir: Option<PathBuf>,
    pub(crate) disk_cache: Option<u64>,
    pub(crate) variables: BTreeMap<String, String>,
    pub(crate) timeout: Duration,
    pub(crate) retry_for: Duration,
    /// Set where one reader hands on to another, so that both see the same files.
    pub(crate) tree: AssertUnwindSafe<Option<Tree>>,
}

impl Storage {
    /// The defaults.
    pub fn new() -> Self {
        Self {
            cache_dir: None,
            disk_cache: None,
            variables: BTreeMap::new(),
            timeout: Duration::from_secs(15),
            retry_for: Duration::from_secs(60),
            tree: AssertUnwindSafe(None),
        }
    }

    /// The folder that the disk cache lies in. The default is the one that `BURN_STOKER_CACHE` names,
    /// or else `burn-stoker` in the user's cache folder.
    pub fn cache_dir(self, folder: impl AsRef<Path>) -> Self {
        Self { cache_dir: Some(expand_home(folder.as_ref())), ..self }
    }

    /// The most bytes that the disk cache may hold, of all the data sets that share its folder. With
    /// 0 nothing is written. By default it grows to 20 GiB, to 2 GiB if it lies in memory, and never
    /// past half of the space that its disk has for it.
    pub fn disk_cache(self, bytes: u64) -> Self {
        Self { disk_cache: Some(bytes), ..self }
    }

    /// Acts as if this environment variable were set: one of the Hub's, such as `HF_TOKEN`, or one that
    /// starts with `AWS_`, `GOOGLE_` or `AZURE_`.
    pub fn variable(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.variables.insert(name.into().to_ascii_uppercase(), value.into());
        self
    }

    /// How long a server may stay silent, or send less than a kilobyte a second, before it is asked
    /// again. The default is 15 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// For how long a request that keeps failing is tried again. The default is a minute. A wait that
    /// the server asks for does not count.
    pub fn retry_for(self, retry_for: Duration) -> Self {
        Self { retry_for, ..self }
    }

    /// The environment's variables whose names start with `prefix`, overruled by those set here.
    #[cfg(feature = "remote")]
    pub(crate) fn variables_from(&self, prefix: &str) -> BTreeMap<String, String> {
        let inherited = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        inherited
            .chain(self.variables.clone())
            .filter(|(name, _)| name.starts_with(prefix))
            .collect()
    }

    /// An empty one counts as not set.
    #[cfg(feature = "remote")]
    pub(crate) fn variable_called(&self, name: &str) -> Option<String> {
        self.variables_from(name).remove(name).filter(|value| !value.is_empty())
    }
}

impl Default for Storage {
    fn default() -> Self {
        Self::new()
    }
}

impl Clone for Storage {
    fn clone(&self) -> Self {
        Self {
            cache_dir: self.cache_dir.clone(),
            variables: self.variables.clone(),
            tree: AssertUnwindSafe(self.tree.0.clone()),
            ..*self
        }
    }
}

// The values of the variables are secrets.
impl fmt::Debug for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Storage")
            .field("cache_dir", &self.cache_dir)
            .field("disk_cache", &self.disk_cache)
            .field("variables", &self.variables.keys())
            .finish_non_exhaustive()
    }
}
