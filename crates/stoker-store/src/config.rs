//! The values that a `Storage` sets, for the cache and the clients that obey them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

/// It has no `Debug`, since the values of the variables are secrets.
#[derive(Clone)]
pub(crate) struct Config {
    pub cache_dir: Option<PathBuf>,
    pub disk_cache: Option<u64>,
    pub index_bytes: Option<u64>,
    pub variables: BTreeMap<String, String>,
    pub timeout: Duration,
    pub retry_for: Duration,
    /// The encoding of the names in a zip file that does not say that they are UTF-8.
    pub zip_names: Option<&'static encoding_rs::Encoding>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            cache_dir: None,
            disk_cache: None,
            index_bytes: None,
            variables: BTreeMap::new(),
            timeout: Duration::from_secs(15),
            retry_for: Duration::from_secs(60),
            zip_names: None,
        }
    }
}

#[cfg(feature = "remote")]
impl Config {
    /// The environment's variables whose names start with `prefix`, overruled by those set here.
    pub fn variables_from(&self, prefix: &str) -> BTreeMap<String, String> {
        let inherited = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        inherited
            .chain(self.variables.clone())
            .filter(|(name, _)| name.starts_with(prefix))
            .collect()
    }

    /// An empty one counts as not set.
    pub fn variable_called(&self, name: &str) -> Option<String> {
        self.variables_from(name).remove(name).filter(|value| !value.is_empty())
    }
}
