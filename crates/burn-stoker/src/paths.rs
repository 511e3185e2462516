//! Paths as users write them.

use std::path::{Path, PathBuf};

/// Recipes ported from torchvision say `~/data`, which no shell has expanded.
pub(crate) fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), dirs::home_dir()) {
        (Ok(below_home), Some(home)) => home.join(below_home),
        _ => path.to_owned(),
    }
}
