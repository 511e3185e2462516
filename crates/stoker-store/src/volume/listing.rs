//! The entries of folders, in the order in which torchvision finds them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use stoker_core::{Error, Result};

use super::Kind;

/// What systems and unpackers leave about, beside names that start with a dot.
const LITTER: [&str; 5] = ["__MACOSX", "Thumbs.db", "desktop.ini", "@eaDir", "$RECYCLE.BIN"];

/// A folder's entries, each kind sorted by name. Hidden entries and litter are left out.
#[derive(Default, Clone)]
pub struct Listing {
    /// With links to folders.
    pub folders: Vec<OsString>,
    /// All else, archives included.
    pub files: Vec<OsString>,
}

pub(crate) fn is_litter(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
        || LITTER.iter().any(|litter| name.eq_ignore_ascii_case(litter))
}

impl Listing {
    pub(crate) fn add(&mut self, name: OsString, kind: Kind) {
        if !is_litter(&name) {
            if kind == Kind::Folder { &mut self.folders } else { &mut self.files }.push(name);
        }
    }

    pub(crate) fn sorted(mut self) -> Self {
        self.folders.sort_unstable();
        self.files.sort_unstable();
        self
    }

    pub(crate) fn of_disk(folder: &Path) -> Result<Self> {
        let failed = |error| Error::io(folder, error);
        let mut listing = Self::default();
        for entry in on_disk(folder).read_dir().map_err(failed)? {
            let entry = entry.map_err(failed)?;
            let kind = entry.file_type().map_err(failed)?;
            let is_folder = kind.is_dir() || (kind.is_symlink() && entry.path().is_dir());
            listing.add(entry.file_name(), if is_folder { Kind::Folder } else { Kind::File });
        }
        Ok(listing.sorted())
    }
}

/// The parent of a bare name is empty.
fn on_disk(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}

/// Every file that `list` finds below `root/start`, relative to `root`.
pub(crate) fn files_below(
    root: &Path,
    start: &Path,
    list: impl Fn(&Path) -> Result<Listing>,
) -> Result<Box<dyn Iterator<Item = PathBuf> + Send>> {
    // Only a disk has links, and listing reports any other failure.
    let real = |path: &Path| on_disk(path).canonicalize().unwrap_or_else(|_| path.into());
    // Python sorts folders by their whole path as text, which puts `a-b` between `a` and `a/b`.
    let mut files_by_folder = BTreeMap::<OsString, Vec<OsString>>::new();
    let mut ancestors = if start.as_os_str().is_empty() { Vec::new() } else { vec![real(root)] };
    let mut pending = vec![(start.to_owned(), ancestors.len())];
    while let Some((folder, depth)) = pending.pop() {
        let path = if folder.as_os_str().is_empty() { root.into() } else { root.join(&folder) };
        let real_path = real(&path);
        ancestors.truncate(depth);
        if !ancestors.contains(&real_path) {
            ancestors.push(real_path);
            let Listing { folders, files } = list(&path)?;
            pending.extend(folders.into_iter().map(|name| (folder.join(name), depth + 1)));
            files_by_folder.insert(folder.into_os_string(), files);
        }
    }
    Ok(Box::new(files_by_folder.into_iter().flat_map(|(folder, files)| {
        files.into_iter().map(move |name| Path::new(&folder).join(name))
    })))
}
