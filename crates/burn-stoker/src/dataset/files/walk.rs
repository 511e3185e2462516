//! Finding image files, in the order in which torchvision finds them.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

const IMAGE_EXTENSIONS: &str = "jpg jpeg jpe jfif png webp tif tiff bmp gif pnm pbm pgm ppm pam";
/// These become samples too, so that they fail aloud when read and are not lost in silence.
const UNSUPPORTED_EXTENSIONS: &str = "heic heif avif jxl jp2";
/// What systems and unpackers leave about, beside names that start with a dot.
const LITTER: [&str; 5] = ["__MACOSX", "Thumbs.db", "desktop.ini", "@eaDir", "$RECYCLE.BIN"];

pub(crate) fn has_image_extension(path: &Path) -> bool {
    let mut known = IMAGE_EXTENSIONS.split(' ').chain(UNSUPPORTED_EXTENSIONS.split(' '));
    path.extension()
        .is_some_and(|extension| known.any(|known| extension.eq_ignore_ascii_case(known)))
}

/// For a name that does not tell, such as `0001` or `frame.0001`, the first bytes do.
pub(crate) fn is_image(path: &Path) -> bool {
    let is_telling = |extension: &OsStr| {
        extension.len() <= 4 && extension.as_encoded_bytes().iter().any(u8::is_ascii_alphabetic)
    };
    if path.extension().is_some_and(is_telling) {
        return has_image_extension(path);
    }
    let mut start = [0; 12];
    let signatures: [&[u8]; 5] = [b"\xff\xd8\xff", b"\x89PNG", b"GIF8", b"II*\0", b"MM\0*"];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && (signatures.iter().any(|signature| start.starts_with(signature))
            || start.ends_with(b"WEBP"))
}

/// A folder's entries, each kind sorted by name.
#[derive(Default)]
pub(crate) struct Listing {
    pub folders: Vec<OsString>,
    pub files: Vec<OsString>,
}

pub(crate) fn list(folder: &Path) -> Result<Listing> {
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
pub(crate) fn find_file(folder: &Path, is_wanted: &impl Fn(&Path) -> bool) -> Option<PathBuf> {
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

/// In small letters.
pub(crate) fn extension_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Every file below `root/start`, relative to `root`. Links are followed, but not round a cycle.
pub(super) fn files_below(
    root: &Path,
    start: &Path,
) -> Result<impl Iterator<Item = PathBuf> + use<>> {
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
