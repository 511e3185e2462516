//! One tree of paths over disks, archives and servers.
//!
//! `photos/cat/1.jpg`, `photos.zip/cat/1.jpg` and `s3://bucket/photos.zip/cat/1.jpg` are all paths, so
//! a reader that is written for folders reads them all.

mod derived;
mod pattern;
mod storage;
mod walk;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stoker_core::{Error, ErrorKind, Result};

pub(crate) use self::pattern::matcher;
pub use self::storage::Storage;
use crate::archive::{Archive, is_archive};
use crate::cache::Cache;
use crate::config::Config;
use crate::index_cache::IndexCache;
use crate::remote::Remote;
use crate::secrets::Secrets;
use crate::threads::Memo;
use crate::volume::{Kind, Listing, Volume, name_within};
use crate::{LocalFile, Object, expand_home};

/// What one dataset sees. It remembers archives' directories and remote listings, so the view stays
/// as it was when it was opened. Clones share it.
#[derive(Clone)]
pub struct Tree(Arc<Shared>);

struct Shared {
    config: Config,
    cache: Arc<Cache>,
    indexes: IndexCache,
    secrets: Arc<Secrets>,
    remote: Remote,
    /// `None` for a folder that is only named like an archive.
    archives: Memo<PathBuf, Option<Arc<Archive>>>,
    /// By server. See [`Tree::survey`].
    outages: Memo<String, Error>,
}

/// Whether `path` is a URL, such as `s3://bucket/x`.
pub fn is_remote(path: &Path) -> bool {
    let text = path.as_os_str().as_encoded_bytes();
    let scheme = text.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
    scheme > 1 && text[scheme..].starts_with(b"://")
}

/// Such as `s3://bucket`. `None` for a path on a disk.
fn server_of(path: &Path) -> Option<String> {
    is_remote(path)
        .then(|| Vec::from_iter(path.to_string_lossy().split(['/', '\\']).take(3)).join("/"))
}

pub(crate) fn not_found(path: &Path) -> Error {
    Error::new(ErrorKind::NotFound, "there is no such file or folder; check the path")
        .with_path(path)
}

impl Tree {
    /// Nothing is read yet.
    pub fn new(storage: &Storage) -> Self {
        storage.tree.clone().unwrap_or_else(|| {
            let config = &storage.config;
            let (cache, secrets) = (Arc::new(Cache::new(config)), Arc::default());
            let remote = Remote::new(config, &cache, &secrets);
            Self(Arc::new(Shared {
                config: config.clone(),
                cache,
                indexes: IndexCache::new(config.index_bytes),
                secrets,
                remote,
                archives: Memo::default(),
                outages: Memo::default(),
            }))
        })
    }

    /// The settings by which another reader gets this very tree.
    pub fn storage(&self) -> Storage {
        Storage { config: self.0.config.clone(), tree: Some(self.clone()) }
    }

    pub(crate) fn indexes(&self) -> &IndexCache {
        &self.0.indexes
    }

    pub(crate) fn cache(&self) -> &Arc<Cache> {
        &self.0.cache
    }

    /// Takes a path as a user gave it, and gives the one to use from then on. The password or the
    /// signature of a URL stays in the tree, so no message can show it.
    pub fn enter(&self, path: &Path) -> PathBuf {
        if !is_remote(path) {
            return expand_home(path);
        }
        let url = path.to_string_lossy();
        url.strip_prefix("file://").map_or_else(|| self.0.secrets.hide(&url).into(), PathBuf::from)
    }

    /// The archive that `path` is, if it is one.
    fn archive_at(&self, path: &Path) -> Result<Option<Arc<Archive>>> {
        if !is_archive(path) {
            return Ok(None);
        }
        let found = self.0.archives.get_if_found(path.into(), || match self.kind(path)? {
            Some(Kind::File) => {
                let archive =
                    Archive::open(self.open(path)?, self.cache(), self.0.config.zip_names)?;
                Ok(Some(Some(archive.into())))
            }
            Some(Kind::Folder) => Ok(Some(None)),
            None => Ok(None),
        });
        Ok(found?.flatten())
    }

    /// The innermost archive round `path`, and the name in that.
    fn in_archive(&self, path: &Path) -> Result<Option<(Arc<Archive>, String)>> {
        for outer in path.ancestors().skip(1) {
            let Some(archive) = self.archive_at(outer)? else { continue };
            let inner = path.strip_prefix(outer).unwrap_or(path);
            return Ok(name_within(inner).map(|name| (archive, name)));
        }
        Ok(None)
    }

    /// Runs a `look` at `path`, whose failure its caller may take to mean that nothing is there.
    ///
    /// If the server could not be reached, that guess could drop a split or a list of classes. So
    /// every later use of that server by this tree fails, which also spares each its own long wait.
    pub(crate) fn survey<T>(&self, path: &Path, look: impl FnOnce() -> Result<T>) -> Result<T> {
        let before = self.0.remote.outages();
        look().inspect_err(|error| {
            let is_outage = error.kind() == ErrorKind::Io && self.0.remote.outages() > before;
            if let Some(server) = server_of(path).filter(|_| is_outage) {
                let _ = self.0.outages.get(server, || Ok(error.clone()));
            }
        })
    }

    /// `None` for a path on a disk.
    fn volume(&self, path: &Path) -> Result<Option<(Arc<dyn Volume>, String)>> {
        if let Some(outage) = server_of(path).and_then(|server| self.0.outages.known(&server)) {
            return Err(match outage.path() == Some(path) {
                true => outage,
                false => Error::new(ErrorKind::Io, format!("{outage}, and open the dataset again"))
                    .with_path(path),
            });
        }
        match self.in_archive(path)? {
            Some((archive, name)) => Ok(Some((archive, name))),
            None if is_remote(path) => self
                .0
                .remote
                .volume(&path.to_string_lossy())
                .map(Some)
                .map_err(|error| error.with_path(path)),
            None => Ok(None),
        }
    }

    fn kind(&self, path: &Path) -> Result<Option<Kind>> {
        let Some((volume, name)) = self.volume(path)? else {
            let kind = |metadata: std::fs::Metadata| match metadata.is_dir() {
                true => Some(Kind::Folder),
                false => metadata.is_file().then_some(Kind::File),
            };
            return Ok(path.metadata().ok().and_then(kind));
        };
        volume.kind(&name).map_err(|error| error.with_path(path))
    }

    /// Whether there is a regular file at `path`, and it can be reached.
    pub fn is_file(&self, path: &Path) -> bool {
        matches!(self.survey(path, || self.kind(path)), Ok(Some(Kind::File)))
    }

    /// Whether there is a folder at `path`, or an archive, which can be listed like one.
    pub fn is_folder(&self, path: &Path) -> bool {
        self.survey(path, || self.kind(path))
            .is_ok_and(|kind| kind == Some(Kind::Folder) || (kind.is_some() && is_archive(path)))
    }

    /// Whether `path` is an archive, or lies in one.
    pub fn is_packed(&self, path: &Path) -> bool {
        path.ancestors()
            .any(|outer| matches!(self.survey(outer, || self.archive_at(outer)), Ok(Some(_))))
    }

    /// Whether each look at a file in `folder` costs a request, since its server lists nothing.
    pub fn is_unlisted(&self, folder: &Path) -> bool {
        let can_list = || match (self.archive_at(folder)?, self.volume(folder)?) {
            (None, Some((volume, name))) => volume.can_list(&name),
            _ => Ok(true),
        };
        is_remote(folder) && !self.survey(folder, can_list).unwrap_or(false)
    }

    /// Says why nothing is at `path`, if nothing is.
    pub fn require(&self, path: &Path) -> Result<()> {
        match self.kind(path)? {
            Some(_) => Ok(()),
            None => self.open(path).map(drop),
        }
    }

    /// The entries of a folder or an archive.
    pub fn list(&self, folder: &Path) -> Result<Listing> {
        self.list_starting(folder, "")
    }

    /// Like `list`, but it may leave out the entries whose names do not have this `start`.
    fn list_starting(&self, folder: &Path, start: &str) -> Result<Listing> {
        self.survey(folder, || {
            let listing = match self.archive_at(folder)? {
                Some(archive) => archive.list(""),
                None => match self.volume(folder)? {
                    Some((volume, name)) => volume.list_starting(&name, start),
                    None => return Listing::of_disk(folder),
                },
            };
            listing.map_err(|error| error.with_path(folder))?.ok_or_else(|| not_found(folder))
        })
    }

    /// Finds a file, without reading it.
    pub fn open(&self, path: &Path) -> Result<Arc<dyn Object>> {
        match self.volume(path)? {
            Some((volume, name)) => {
                let object = volume.open(&name, path).map_err(|error| error.with_path(path))?;
                object.ok_or_else(|| not_found(path))
            }
            None => Ok(Arc::new(LocalFile::at(path)?)),
        }
    }

    /// A whole file.
    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        if self.volume(path)?.is_none() {
            // This also reads a pipe.
            return std::fs::read(path).map_err(|error| Error::io(path, error));
        }
        let object = self.open(path)?;
        object.read(0..object.size())
    }

    /// A whole file as text, in UTF-8 unless a byte-order mark says otherwise.
    pub(crate) fn read_text(&self, path: &Path) -> Result<String> {
        Ok(encoding_rs::UTF_8.decode(&self.read(path)?).0.into_owned())
    }

    /// The folders in the archive at `path` that hold all the rest, and that its listing leaves out.
    pub fn wrapper_in(&self, path: &Path) -> Result<PathBuf> {
        Ok(self.archive_at(path)?.map(|archive| archive.wrapper().into()).unwrap_or_default())
    }

    /// For a member of an archive: a number for what holds it, and the bytes that it takes there.
    pub fn place_of(&self, path: &Path) -> Option<(usize, std::ops::Range<u64>)> {
        let (archive, name) = self.in_archive(path).ok()??;
        archive.place_of(&name)
    }
}

impl fmt::Debug for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tree").finish_non_exhaustive()
    }
}
