//! Paths as users write them.

use std::path::{Path, PathBuf};

/// Scripts ported from torchvision say `~/data`, which no shell has expanded.
pub fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), dirs::home_dir()) {
        (Ok(below_home), Some(home)) => home.join(below_home),
        _ => path.to_owned(),
    }
}

/// In small letters.
pub fn extension_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
