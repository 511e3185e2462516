//! A dataset or a model on the Hugging Face Hub, at the commit that its revision had when it was opened.

mod api;
mod python_cache;
mod settings;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use stoker_core::failure::argument;
use stoker_core::{Error, ErrorKind, Result, warn};

use self::api::{Api, Entry, is_commit};
use self::python_cache::PythonCache;
use self::settings::Settings;
use super::fetched::Fetched;
use super::link::Identity;
use super::{Shared, web};
use crate::cache::{Cache, Key};
use crate::threads::Memo;
use crate::volume::{Catalogue, Kind, Listing, Volume};
use crate::{LocalFile, Object, Part, packed_json};

/// The kinds of repository.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Section {
    Datasets,
    Models,
}

impl Section {
    /// As URLs, the API and Python's cache have it.
    fn name(self) -> &'static str {
        if self == Self::Models { "models" } else { "datasets" }
    }

    fn noun(self) -> &'static str {
        if self == Self::Models { "model" } else { "dataset" }
    }
}

/// Cuts what follows `hf://HOST/` into `OWNER/NAME@REVISION`, and the name of a file in that.
pub(super) fn split_url<'a>(host: &str, rest: &'a str) -> Result<(Section, &'a str, &'a str)> {
    let section = if host == "models" { Section::Models } else { Section::Datasets };
    let parts: Vec<_> = rest.splitn(5, '/').collect();
    // Other revisions have their slashes escaped.
    let len = match if host == section.name() { &parts[..] } else { &[] } {
        [_, name, "convert" | "pr", _, ..] if name.ends_with("@refs") => 4,
        [owner, name, ..] if !owner.is_empty() && !name.is_empty() => 2,
        _ => {
            let (noun, name) = (section.noun(), section.name());
            return Err(argument(format!(
                "it names no {noun}; write it as hf://{name}/OWNER/NAME"
            )));
        }
    };
    let (repository, name) = rest.split_at(parts[..len].join("/").len());
    Ok((section, repository, name.trim_start_matches('/')))
}

pub(super) struct Hub {
    section: Section,
    repository: String,
    commit: String,
    settings: Settings,
    /// Python's folder for this commit.
    snapshot: PathBuf,
    files: Catalogue<Entry>,
    /// Each remembers its signed URL.
    opened: Memo<String, Arc<dyn Object>>,
    shared: Shared,
}

fn offline(what: &str) -> Error {
    Error::new(
        ErrorKind::Io,
        format!("{what} is in no cache, and HF_HUB_OFFLINE is set; unset it for one run"),
    )
}

impl Hub {
    /// `id` is `OWNER/NAME` or `OWNER/NAME@REVISION`.
    pub fn open(section: Section, id: &str, shared: &Shared) -> Result<Self> {
        let (repository, revision) = id.split_once('@').unwrap_or((id, "main"));
        let (settings, cache) = (Settings::of(&shared.config)?, &*shared.ahead.cache);
        let api = Api { client: &shared.client, settings: &settings, section, repository };
        let in_python = PythonCache::new(&settings.python_cache, section, repository);
        let commit =
            pin(&api, &percent_decode_str(revision).decode_utf8_lossy(), &in_python, cache)?;
        let (snapshot, files) =
            (in_python.snapshot(&commit), files_of(&api, &commit, &in_python, cache)?);
        let (files, _) = Catalogue::new(
            files.into_iter().map(|mut file: Entry| (std::mem::take(&mut file.path), file)),
        );
        let (repository, shared) = (repository.into(), shared.clone());
        Ok(Self {
            section,
            repository,
            commit,
            settings,
            snapshot,
            files,
            opened: Memo::default(),
            shared,
        })
    }

    fn object(
        &self,
        name: &str,
        &Entry { size, ref oid, .. }: &Entry,
        path: &Path,
    ) -> Arc<dyn Object> {
        if let Some(file) =
            LocalFile::at(&self.snapshot.join(name)).ok().filter(|file| file.size() == size)
        {
            return Arc::new(Part { path: path.into(), whole: Arc::new(file), range: 0..size });
        }
        // A file that a new commit leaves as it was stays in the cache.
        let version = format!("{} {} {oid} {size}", self.settings.endpoint, self.repository);
        if self.settings.is_offline {
            let fetch = |path: &Path, _| Err(offline("a part of it").with_path(path));
            return Arc::new(Fetched::new(path, size, version, &self.shared.ahead, fetch));
        }
        let start = (self.section == Section::Datasets)
            .then_some("datasets")
            .into_iter()
            .chain(self.repository.split('/'))
            .chain(["resolve", &self.commit]);
        let link = self
            .settings
            .link(&self.shared.client, self.settings.url(start.chain(name.split('/'))));
        web::ranged(
            path,
            size,
            version,
            link,
            Identity { size: Some(size), validator: None },
            &self.shared,
        )
    }
}

/// The commit of `revision`. Without the Hub it is the one that was seen last, here or by Python.
fn pin(api: &Api, revision: &str, in_python: &PythonCache, cache: &Cache) -> Result<String> {
    let is_online = !api.settings.is_offline;
    if is_commit(revision) {
        return Ok(revision.into());
    }
    let key = Key::of_index(&format!(
        "commit 1 of {} {} {} {revision}",
        api.settings.endpoint,
        api.section.name(),
        api.repository
    ));
    let error = match is_online.then(|| api.commit_of(revision)) {
        Some(Ok(commit)) => {
            cache.put(&key, commit.as_bytes());
            return Ok(commit);
        }
        Some(Err(error)) => error,
        None => offline("it"),
    };
    let seen = cache.get(&key).or_else(|| in_python.commit_of(revision));
    match seen.and_then(|bytes| String::from_utf8(bytes).ok()).filter(|commit| is_commit(commit)) {
        Some(commit) if error.kind() == ErrorKind::Io => {
            if is_online {
                warn(error.with_context(format!(
                    "{} is read at the commit that was seen last, {commit}",
                    api.repository
                )));
            }
            Ok(commit)
        }
        _ => Err(error),
    }
}

fn files_of(api: &Api, commit: &str, in_python: &PythonCache, cache: &Cache) -> Result<Vec<Entry>> {
    let Api { settings, repository, section, .. } = api;
    let key = Key::of_index(&format!("files 1 of {} {repository} {commit}", settings.endpoint));
    let ask = || {
        let files = if settings.is_offline { Err(offline("it")) } else { api.files_of(commit) }?;
        let bytes = packed_json::to_bytes(&files);
        Ok((files, bytes))
    };
    let error = match cache.get_or_make(&key, |bytes| packed_json::parse(bytes).ok(), ask) {
        Err(error) if error.kind() == ErrorKind::Io && in_python.snapshot(commit).is_dir() => error,
        files => return files,
    };
    match in_python.listing(commit) {
        Some(files) => Ok(files),
        None if settings.is_offline || *section == Section::Models => in_python.downloaded(commit),
        // Training on some of the shards is a choice that an outage must not make.
        None => Err(error.with_fix(
            "to read the files that Python has downloaded, which may not be all, set HF_HUB_OFFLINE=1",
            [],
        )),
    }
}

impl Volume for Hub {
    fn kind(&self, name: &str) -> Result<Option<Kind>> {
        Ok(self.files.kind(name))
    }

    fn list(&self, folder: &str) -> Result<Option<Listing>> {
        Ok((self.files.kind(folder) == Some(Kind::Folder)).then(|| self.files.list(folder)))
    }

    fn open(&self, name: &str, path: &Path) -> Result<Option<Arc<dyn Object>>> {
        let open = |entry| self.opened.get(name.into(), || Ok(self.object(name, entry, path)));
        self.files.get(name).map(open).transpose()
    }
}
