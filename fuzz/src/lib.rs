//! What the fuzz targets share.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use burn_stoker::prelude::*;

/// The folder that this process's inputs are written to.
pub fn folder() -> &'static Path {
    static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
    FOLDER.path()
}

/// Writes an input, since the readers take paths.
pub fn file(name: &str, content: &[u8]) -> PathBuf {
    let path = folder().join(name);
    std::fs::write(&path, content).unwrap();
    path
}

/// A refusal must name a file, and what opens must be readable to its last sample.
pub fn assert_whole_or_refused(opened: burn_stoker::Result<ArrayDataset>) {
    match opened {
        Ok(dataset) => {
            let last = dataset.get(dataset.len() - 1).unwrap();
            assert!(last.target < dataset.classes().len());
            last.image.to_vec::<u8>().unwrap();
        }
        Err(error) => assert!(error.path().is_some(), "{error}"),
    }
}
