//! The settings of where data lives.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use super::Tree;
use crate::config::Config;
use crate::expand_home;

/// How a dataset reaches remote data, and what it keeps of it on disk. The defaults come from the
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
///
#[doc = include_str!("storage.md")]
#[must_use]
#[derive(Clone)]
pub struct Storage {
    pub(super) config: Config,
    /// Set where one reader hands on to another, so that both see the same files.
    pub(super) tree: Option<Tree>,
}

impl Storage {
    /// The defaults.
    pub fn new() -> Self {
        Self { config: Config::default(), tree: None }
    }

    /// The folder that the disk cache lies in. The default is the one that `BURN_STOKER_CACHE` names,
    /// or else `burn-stoker` in the user's cache folder.
    pub fn cache_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.config.cache_dir = Some(expand_home(folder.as_ref()));
        self
    }

    /// The most bytes that the disk cache may hold, of all the datasets that share its folder. With
    /// 0 nothing is written. By default it grows to 20 GiB, to 2 GiB if it lies in memory, and never
    /// past half of the space that its disk has for it.
    pub fn disk_cache(mut self, bytes: u64) -> Self {
        self.config.disk_cache = Some(bytes);
        self
    }

    /// The most memory that a dataset of shards keeps for where its samples lie and for their classes. What does
    /// not fit is read again. By default all is kept if that takes no more than a sixteenth of the
    /// memory, and otherwise at most 256 MiB.
    pub fn index_bytes(mut self, bytes: u64) -> Self {
        self.config.index_bytes = Some(bytes);
        self
    }

    /// Acts as if this environment variable were set: one of the Hub's, such as `HF_TOKEN`, or one that
    /// starts with `AWS_`, `GOOGLE_` or `AZURE_`.
    pub fn variable(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.config.variables.insert(name.into().to_ascii_uppercase(), value.into());
        self
    }

    /// How long a server may stay silent, or send less than a kilobyte a second, before it is asked
    /// again. The default is 15 seconds.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.config.timeout = timeout;
        self
    }

    /// For how long a request that keeps failing is tried again. The default is a minute. A wait that
    /// the server asks for does not count.
    pub fn retry_for(mut self, retry_for: Duration) -> Self {
        self.config.retry_for = retry_for;
        self
    }

    /// The encoding of the names in a zip file that does not state one.
    #[doc(hidden)]
    pub fn zip_names(mut self, encoding: Option<&'static encoding_rs::Encoding>) -> Self {
        self.config.zip_names = encoding;
        self
    }
}

impl Default for Storage {
    fn default() -> Self {
        Self::new()
    }
}

// The values of the variables are secrets.
impl fmt::Debug for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Storage")
            .field("cache_dir", &self.config.cache_dir)
            .field("disk_cache", &self.config.disk_cache)
            .field("index_bytes", &self.config.index_bytes)
            .field("variables", &self.config.variables.keys())
            .finish_non_exhaustive()
    }
}
