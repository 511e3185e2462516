//! Finding files, in the order in which torchvision finds them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use stoker_core::{Error, Result};

/// What systems and unpackers leave about, beside names that start with a dot.
const LITTER: [&str; 5] = ["__MACOSX", "Thumbs.db", "desktop.ini", "@eaDir", "$RECYCLE.BIN"];

/// A folder's entries, each kind sorted by name.
#[derive(Default)]
pub struct Listing {
    /// With links to folders.
    pub folders: Vec<OsString>,
    /// All else.
    pub files: Vec<OsString>,
}

/// Leaves out hidden entries and litter.
pub fn list(folder: &Path) -> Result<Listing> {
    let failed = |error| Error::io(folder, error);
    let mut listing = Listing::default();
    for entry in folder.read_dir().map_err(failed)? {
        let entry = entry.map_err(failed)?;
        let (name, kind) = (entry.file_name(), entry.file_type().map_err(failed)?);
        if name.as_encoded_bytes().starts_with(b".")
            || LITTER.iter().any(|litter| name.eq_ignore_ascii_case(litter))
        {
            continue;
        }
        let is_folder = kind.is_dir() || (kind.is_symlink() && entry.path().is_dir());
        if is_folder { &mut listing.folders } else { &mut listing.files }.push(name);
    }
    listing.folders.sort_unstable();
    listing.files.sort_unstable();
    Ok(listing)
}

/// The first file below `folder` that `is_wanted`, within a few levels.
pub fn find_file(folder: &Path, is_wanted: &impl Fn(&Path) -> bool) -> Option<PathBuf> {
    const LEVELS: usize = 8;
    let mut pending = vec![(folder.to_owned(), 0)];
    while let Some((folder, level)) = pending.pop() {
        let Listing { folders, files } = list(&folder).unwrap_or_default();
        if let Some(file) = files.iter().map(|name| folder.join(name)).find(|file| is_wanted(file))
        {
            return Some(file);
        }
        pending.extend(
            folders.iter().filter(|_| level < LEVELS).map(|name| (folder.join(name), level + 1)),
        );
    }
    None
}

/// Every file below `root/start`, relative to `root`. Links are followed, but not round a cycle.
pub fn files_below(root: &Path, start: &Path) -> Result<impl Iterator<Item = PathBuf> + use<>> {
    let real = |path: &Path| path.canonicalize().map_err(|error| Error::io(path, error));
    // Python sorts folders by their whole path as text, which puts `a-b` between `a` and `a/b`.
    let mut files_by_folder = BTreeMap::<OsString, Vec<OsString>>::new();
    let mut ancestors = if start.as_os_str().is_empty() { Vec::new() } else { vec![real(root)?] };
    let mut pending = vec![(start.to_owned(), ancestors.len())];
    while let Some((folder, depth)) = pending.pop() {
        let path = root.join(&folder);
        let real_path = real(&path)?;
        ancestors.truncate(depth);
        if !ancestors.contains(&real_path) {
            ancestors.push(real_path);
            let Listing { folders, files } = list(&path)?;
            pending.extend(folders.into_iter().map(|name| (folder.join(name), depth + 1)));
            files_by_folder.insert(folder.into_os_string(), files);
        }
    }
    Ok(files_by_folder.into_iter().flat_map(|(folder, files)| {
        files.into_iter().map(move |name| Path::new(&folder).join(name))
    }))
}
