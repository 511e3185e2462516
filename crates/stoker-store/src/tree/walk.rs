//! Finding the files below a folder.

use std::ffi::OsString;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use stoker_core::Result;

use super::Tree;
use crate::in_parallel;
use crate::volume::{Listing, files_below};

/// How deep a search goes.
const LEVELS: usize = 8;
/// So many folders of a bucket are listed at a time.
const LISTINGS_AT_ONCE: usize = 32;

impl Tree {
    /// Shows `visit` the files below `folder`, within a few levels, until it has seen enough.
    pub fn search<T>(
        &self,
        folder: &Path,
        mut visit: impl FnMut(PathBuf) -> ControlFlow<T>,
    ) -> Option<T> {
        let mut pending = vec![(folder.to_owned(), 0)];
        while let Some((folder, level)) = pending.pop() {
            let Listing { folders, files } = self.list(&folder).unwrap_or_default();
            if let ControlFlow::Break(found) =
                files.iter().try_for_each(|name| visit(folder.join(name)))
            {
                return Some(found);
            }
            let inner = folders.iter().filter(|_| level < LEVELS);
            pending.extend(inner.map(|name| (folder.join(name), level + 1)));
        }
        None
    }

    /// The first file below `folder` that `is_wanted`, within a few levels.
    pub fn find_file(&self, folder: &Path, is_wanted: impl Fn(&Path) -> bool) -> Option<PathBuf> {
        self.search(folder, |file| match is_wanted(&file) {
            true => ControlFlow::Break(file),
            false => ControlFlow::Continue(()),
        })
    }

    /// Lists remote `folders` of `root` all at once, for walks that would wait for each in turn.
    pub fn list_ahead(&self, root: &Path, folders: &[OsString]) -> Result<()> {
        let remote = folders.iter().filter(|_| super::is_remote(root));
        in_parallel(remote, LISTINGS_AT_ONCE, |name| self.list(&root.join(name)).map(drop))
            .map(drop)
    }

    /// Every file below `root/start`, relative to `root`. Links are followed, but not round a cycle.
    pub fn files_below(
        &self,
        root: &Path,
        start: &Path,
    ) -> Result<impl Iterator<Item = PathBuf> + use<>> {
        files_below(root, start, |folder| {
            let listing = self.list(folder)?;
            self.list_ahead(folder, &listing.folders)?;
            Ok(listing)
        })
    }
}
