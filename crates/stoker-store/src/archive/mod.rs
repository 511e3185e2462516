//! Zip and tar files as folders. Nothing is unpacked under a member's name.

pub(crate) mod tar;
mod zip;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use stoker_core::failure::bad_file;
use stoker_core::{Result, warn};

use crate::cache::Cache;
use crate::volume::{Catalogue, Kind, Listing, Volume};
use crate::{Object, Part, extension_of};

pub(crate) fn is_archive(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip")) || is_tar(path)
}

/// By its name. It may be gzipped.
pub fn is_tar(path: &Path) -> bool {
    let ends_in = |path: &Path, known: &str| {
        path.extension().is_some_and(|found| found.eq_ignore_ascii_case(known))
    };
    ends_in(path, "tar")
        || ends_in(path, "tgz")
        || (ends_in(path, "gz")
            && path.file_stem().is_some_and(|stem| ends_in(Path::new(stem), "tar")))
}

enum Member {
    Tar(Range<u64>),
    Zip(zip::Entry),
}

pub(crate) struct Archive {
    /// The archives that it is made of.
    containers: Vec<Arc<dyn Object>>,
    /// Each with its container's position.
    members: Catalogue<(usize, Member)>,
    /// The folders that hold all the rest, innermost first, and then the root. A path may leave them out.
    wrappers: Vec<String>,
    cache: Arc<Cache>,
}

impl Archive {
    pub fn open(files: &[Arc<dyn Object>], cache: &Arc<Cache>) -> Result<Self> {
        let (mut containers, mut members) = (Vec::new(), Vec::new());
        for (position, file) in files.iter().enumerate() {
            if extension_of(file.path()) == "zip" {
                let entries = zip::directory(file)?.into_iter();
                members.extend(entries.map(|(name, entry)| (name, (position, Member::Zip(entry)))));
                containers.push(file.clone());
            } else {
                let tar::Directory { members: found, unpacked_size } =
                    tar::Directory::kept(file, cache)?;
                members.extend(
                    found.into_iter().map(|(name, range)| (name, (position, Member::Tar(range)))),
                );
                containers.push(tar::content(file, unpacked_size, cache));
            }
        }
        let (members, repeated) = Catalogue::new(members);
        match (repeated, files) {
            (Some(name), [only]) => warn(repeated_name(only.path(), &name)),
            (Some(name), [first, ..]) => {
                let cause = format!(
                    "it and the archives beside it hold {name:?} twice; open each by itself"
                );
                return Err(bad_file(first.path(), cause));
            }
            _ => {}
        }
        let mut wrappers = vec![String::new()];
        while let Listing { folders, files } = members.list(&wrappers[0])
            && let ([only], []) = (&folders[..], &files[..])
            && wrappers.len() <= MAX_WRAPPERS
        {
            wrappers.insert(0, joined(&wrappers[0], &only.to_string_lossy()));
        }
        Ok(Self { containers, members, wrappers, cache: cache.clone() })
    }

    fn full_name(&self, name: &str) -> Option<(String, Kind)> {
        self.wrappers.iter().map(|wrapper| joined(wrapper, name)).find_map(|name| {
            let kind = self.members.kind(&name)?;
            Some((name, kind))
        })
    }

    fn member(&self, name: &str) -> Option<(&Arc<dyn Object>, &Member)> {
        let (container, member) = self.members.get(&self.full_name(name)?.0)?;
        Some((&self.containers[*container], member))
    }

    pub fn place_of(&self, name: &str) -> Option<(usize, Range<u64>)> {
        let (container, member) = self.member(name)?;
        let range = match member {
            Member::Tar(range) => range.clone(),
            Member::Zip(entry) => entry.range(),
        };
        Some((Arc::as_ptr(container).addr(), range))
    }
}

const MAX_WRAPPERS: usize = 8;

fn joined(folder: &str, name: &str) -> String {
    let slash = if folder.is_empty() || name.is_empty() { "" } else { "/" };
    [folder, slash, name].concat()
}

fn repeated_name(archive: &Path, name: &str) -> stoker_core::Error {
    bad_file(
        archive,
        format!("it holds {name:?} more than once; only one is read, as when it is unpacked"),
    )
}

impl Volume for Archive {
    fn kind(&self, name: &str) -> Result<Option<Kind>> {
        Ok(self.full_name(name).map(|(_, kind)| kind))
    }

    fn list(&self, folder: &str) -> Result<Option<Listing>> {
        let folder = self.full_name(folder).filter(|&(_, kind)| kind == Kind::Folder);
        Ok(folder.map(|(name, _)| self.members.list(&name)))
    }

    fn open(&self, name: &str, path: &Path) -> Result<Option<Arc<dyn Object>>> {
        let Some((container, member)) = self.member(name) else { return Ok(None) };
        let (path, whole) = (path.to_owned(), container.clone());
        Ok(Some(match member {
            Member::Tar(range) => Arc::new(Part { path, whole, range: range.clone() }),
            Member::Zip(entry) => Arc::new(entry.open(path, whole, &self.cache)?),
        }))
    }
}
