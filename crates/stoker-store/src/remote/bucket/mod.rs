//! A bucket of S3, Google Cloud Storage or Azure, as folders and files.

mod backend;
mod cloud;
mod connector;
mod credentials;
mod ini;
mod profile;
mod store;

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use stoker_core::Result;

pub(super) use self::cloud::Cloud;
use self::store::{About, Refusal, Store, location};
use super::Shared;
use super::fetched::Fetched;
use crate::Object;
use crate::threads::Memo;
use crate::volume::{Kind, Listing, Volume};

/// So many files are asked about one by one, since their folders may hold millions of others. Past
/// that the data is loose files, for which a listing is a thousand times cheaper.
const FILES_BEFORE_LISTING: usize = 64;

#[derive(Clone)]
enum Entry {
    File(About),
    Folder,
}

impl Entry {
    fn kind(&self) -> Kind {
        if matches!(self, Self::Folder) { Kind::Folder } else { Kind::File }
    }
}

/// A folder's entries, by their own names.
type Entries = Arc<HashMap<String, Entry>>;

pub(super) struct Bucket {
    store: Arc<Store>,
    /// Its URL and its server's, since two servers may each have a bucket of one name.
    identity: String,
    shared: Shared,
    /// The folders that have been listed. One that was refused is not asked for again.
    folders: Memo<String, Result<Entries, Refusal>>,
    /// What was found without listing all of its folder.
    found: Memo<String, Entry>,
    files_asked_about: AtomicUsize,
}

/// What the keys in `folder` start with.
fn prefix_of(folder: &str) -> String {
    if folder.is_empty() { String::new() } else { format!("{folder}/") }
}

fn listing_of(entries: &Entries) -> Listing {
    let mut listing = Listing::default();
    entries.iter().for_each(|(name, entry)| listing.add(name.into(), entry.kind()));
    listing.sorted()
}

impl Bucket {
    /// `url` is such as `s3://bucket`.
    pub fn new(cloud: Cloud, url: &str, shared: &Shared) -> Result<Self> {
        let (backend, servers) = cloud.connect(url, shared)?;
        Ok(Self {
            store: Arc::new(Store { cloud, backend, client: shared.client.clone() }),
            identity: format!("{url} {servers:?}"),
            shared: shared.clone(),
            folders: Memo::default(),
            found: Memo::default(),
            files_asked_about: 0.into(),
        })
    }

    /// The entries of `folder` whose names have this `start`.
    fn entries_starting(&self, folder: &str, start: &str) -> Result<Result<Entries, Refusal>> {
        let (prefix, mut entries, mut token) = (prefix_of(folder), HashMap::new(), None);
        loop {
            let page = match self.store.page(&format!("{prefix}{start}"), token, None)? {
                Ok(page) => page,
                Err(refusal) => return Ok(Err(refusal)),
            };
            // Consoles mark a folder with an empty object of its name, which is no entry of it.
            let own_name = |key: &str| {
                key.strip_prefix(&prefix).filter(|name| !name.is_empty()).map(str::to_owned)
            };
            for meta in page.result.objects {
                if let Some(name) = own_name(meta.location.as_ref()) {
                    entries.entry(name).or_insert(Entry::File(self.store.about(meta)));
                }
            }
            let folders =
                page.result.common_prefixes.iter().filter_map(|key| own_name(key.as_ref()));
            entries.extend(folders.map(|name| (name, Entry::Folder)));
            token = page.page_token;
            if token.is_none() {
                return Ok(Ok(entries.into()));
            }
        }
    }

    fn entries(&self, folder: &str) -> Result<Result<Entries, Refusal>> {
        self.folders.get(folder.into(), || self.entries_starting(folder, ""))
    }

    /// Whether any key lies in `folder`, which takes a listing of one key.
    fn holds_any(&self, folder: &str) -> Result<Result<bool, Refusal>> {
        Ok(match self.store.page(&prefix_of(folder), None, Some(1))? {
            // A page is empty but not the last where deleted versions are passed over.
            Ok(page) => Ok(page.page_token.is_some()
                || !(page.result.objects.is_empty() && page.result.common_prefixes.is_empty())),
            Err(Refusal::StrayKey(_)) => Ok(true),
            Err(denial) => Err(denial),
        })
    }

    fn find(&self, name: &str) -> Result<Option<Entry>> {
        if name.is_empty() {
            return Ok(Some(Entry::Folder));
        }
        if let Some(entry) = self.found.known(name) {
            return Ok(Some(entry));
        }
        let (folder, own_name) = name.rsplit_once('/').unwrap_or(("", name));
        let listed = match self.files_asked_about.load(Relaxed) < FILES_BEFORE_LISTING {
            true => self.folders.known(folder),
            false => Some(self.entries(folder)?),
        };
        match listed {
            Some(Ok(entries)) => Ok(entries.get(own_name).cloned()),
            // Keys may allow reading alone, or listing only below some prefix.
            _ => self.found.get_if_found(name.into(), || self.ask_about(name)),
        }
    }

    fn ask_about(&self, name: &str) -> Result<Option<Entry>> {
        let file = self.store.head(name)?;
        // An empty object may only mark a folder.
        if let Ok(Some(about @ About { size: 1.., .. })) = file {
            self.files_asked_about.fetch_add(1, Relaxed);
            return Ok(Some(Entry::File(about)));
        }
        match (self.holds_any(name)?, file) {
            (Ok(true), _) => Ok(Some(Entry::Folder)),
            (_, Ok(about)) => Ok(about.map(Entry::File)),
            // Only the listing's refusal says why.
            (Err(refusal), _) | (_, Err(refusal)) => Err(refusal.into()),
        }
    }
}

impl Volume for Bucket {
    fn kind(&self, name: &str) -> Result<Option<Kind>> {
        Ok(self.find(name)?.as_ref().map(Entry::kind))
    }

    fn list(&self, folder: &str) -> Result<Option<Listing>> {
        let entries = self.entries(folder)??;
        Ok((!entries.is_empty() || self.kind(folder)? == Some(Kind::Folder))
            .then(|| listing_of(&entries)))
    }

    fn list_starting(&self, folder: &str, start: &str) -> Result<Option<Listing>> {
        if start.is_empty() {
            return self.list(folder);
        }
        let entries = self.entries_starting(folder, start)??;
        for (name, entry) in entries.iter() {
            self.found.get(prefix_of(folder) + name, || Ok(entry.clone()))?;
        }
        Ok(Some(listing_of(&entries)))
    }

    fn can_list(&self, folder: &str) -> Result<bool> {
        match self.folders.known(folder) {
            Some(Ok(entries)) => Ok(!entries.is_empty()),
            _ => Ok(self.holds_any(folder)?.unwrap_or(false)),
        }
    }

    fn open(&self, name: &str, path: &Path) -> Result<Option<Arc<dyn Object>>> {
        let Some(Entry::File(about)) = self.find(name)? else { return Ok(None) };
        let (size, tag) = (about.size, about.e_tag.clone().unwrap_or(about.modified.to_string()));
        let version = format!("{} {name} {size} {tag}", self.identity);
        let (store, location) = (self.store.clone(), location(name)?);
        let fetch =
            move |path: &Path, range: Range<u64>| store.read(&location, path, &about, range);
        Ok(Some(Arc::new(Fetched::new(path, size, version, &self.shared.ahead, fetch))))
    }
}
