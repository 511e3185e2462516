//! A bucket of S3, Google Cloud Storage or Azure. `object_store` signs the requests and reads the
//! replies, and our own client sends them.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use object_store::aws::AmazonS3Builder;
use object_store::azure::MicrosoftAzureBuilder;
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::path::Path as Location;
use object_store::{GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig};
use stoker_core::failure::argument;
use stoker_core::{Error, ErrorKind, Result};

use super::Shared;
use super::client::{innermost_cause, wait};
use super::connector::{Connector, Refusal};
use super::fetched::Fetched;
use crate::Object;
use crate::object::changed;
use crate::threads::Memo;
use crate::tree::{Kind, Listing, Volume};

#[derive(Clone, Copy)]
pub(super) enum Cloud {
    Amazon,
    Google,
    Azure,
}

impl Cloud {
    fn prefix(self) -> &'static str {
        match self {
            Self::Amazon => "AWS_",
            Self::Google => "GOOGLE_",
            Self::Azure => "AZURE_",
        }
    }

    /// `object_store`'s own messages hold the request's address, which may hold a signature.
    fn explain(self, error: &object_store::Error) -> Error {
        if status(error) == Some(404) {
            return Error::new(ErrorKind::NotFound, "there is no such bucket; check its name");
        }
        let cause = innermost_cause(error);
        let prefix = self.prefix();
        let fix = format!(
            "check the credentials in the {prefix} variables, or for public data set {prefix}SKIP_SIGNATURE=true"
        );
        Error::new(ErrorKind::Io, format!("{cause}; {fix}"))
    }
}

/// A file's size, and its `ETag` or else its time of modification.
#[derive(Clone)]
struct About {
    size: u64,
    e_tag: Option<String>,
    modified: i64,
}

impl From<ObjectMeta> for About {
    fn from(ObjectMeta { size, e_tag, last_modified, .. }: ObjectMeta) -> Self {
        Self { size, e_tag, modified: last_modified.timestamp() }
    }
}

/// A folder's entries by name. A folder among them has no `About`.
type Entries = Arc<HashMap<String, Option<About>>>;

pub(super) struct Bucket {
    cloud: Cloud,
    store: Arc<dyn ObjectStore>,
    /// Its address and its server's, since two servers may each have a bucket of one name.
    identity: String,
    shared: Shared,
    /// An error where listing is not allowed, which is not asked again.
    folders: Memo<String, Result<Entries>>,
    /// The files of those folders.
    files: Memo<String, Option<About>>,
}

fn location(name: &str) -> Result<Location> {
    Location::parse(name)
        .map_err(|error| argument(format!("it is no valid name of an object ({error}); rename it")))
}

fn status(error: &object_store::Error) -> Option<u16> {
    Refusal::within(error).map(|refusal| refusal.status.as_u16())
}

impl Bucket {
    /// `address` is such as `s3://bucket`.
    pub fn new(cloud: Cloud, address: &str, shared: &Shared) -> Result<Self> {
        let variables = shared.storage.variables_from(cloud.prefix());
        macro_rules! build {
            ($builder:ty) => {{
                let settings = variables
                    .iter()
                    .filter_map(|(name, value)| Some((name.to_lowercase().parse().ok()?, value)));
                let builder = settings.fold(<$builder>::from_env(), |builder, (key, value)| {
                    builder.with_config(key, value)
                });
                let builder =
                    builder.with_retry(RetryConfig { max_retries: 0, ..RetryConfig::default() });
                let builder =
                    builder.with_url(address).with_http_connector(Connector(shared.client.clone()));
                builder.build().map(|store| Arc::new(store) as Arc<dyn ObjectStore>)
            }};
        }
        let store = match cloud {
            Cloud::Amazon => build!(AmazonS3Builder),
            Cloud::Google => build!(GoogleCloudStorageBuilder),
            Cloud::Azure => build!(MicrosoftAzureBuilder),
        };
        let names_server = |name: &&String| {
            ["ENDPOINT", "BASE_URL", "ACCOUNT_NAME"].iter().any(|part| name.contains(part))
        };
        let servers: Vec<_> = variables
            .iter()
            .filter(|(name, _)| names_server(name))
            .map(|(_, value)| value)
            .collect();
        Ok(Self {
            cloud,
            store: store.map_err(|error| cloud.explain(&error))?,
            identity: format!("{address} {servers:?}"),
            shared: shared.clone(),
            folders: Memo::default(),
            files: Memo::default(),
        })
    }

    fn entries(&self, folder: &str) -> Result<Result<Entries>> {
        self.folders.get(folder.into(), || {
            let start = location(folder)?;
            let found = match wait(self.store.list_with_delimiter(Some(&start)))? {
                Ok(found) => found,
                Err(error) if matches!(status(&error), Some(401 | 403)) => {
                    return Ok(Err(self.cloud.explain(&error)));
                }
                Err(error) => return Err(self.cloud.explain(&error)),
            };
            let folders = found.common_prefixes.into_iter().map(|inner| (inner, None));
            let files =
                found.objects.into_iter().map(|meta| (meta.location.clone(), Some(meta.into())));
            // Consoles mark a folder with an empty object of its name.
            let inner = files.chain(folders).filter(|(location, _)| *location != start);
            Ok(Ok(Arc::new(
                inner
                    .filter_map(|(location, about)| Some((location.filename()?.into(), about)))
                    .collect(),
            )))
        })
    }

    /// `Some(None)` for a folder.
    fn find(&self, name: &str) -> Result<Option<Option<About>>> {
        let (folder, own_name) = name.rsplit_once('/').unwrap_or(("", name));
        if name.is_empty() {
            return Ok(Some(None));
        }
        let denial = match self.entries(folder)? {
            Ok(entries) => return Ok(entries.get(own_name).cloned()),
            Err(denial) => denial,
        };
        // Keys may allow reading alone, or listing only below some prefix.
        let file = self.files.get(name.into(), || match wait(self.store.head(&location(name)?))? {
            Ok(meta) => Ok(Some(meta.into())),
            Err(error) if status(&error) == Some(404) => Ok(None),
            // The answer to a `HEAD` has no body to say why.
            Err(error) if matches!(status(&error), Some(401 | 403)) => Err(denial),
            Err(error) => Err(self.cloud.explain(&error)),
        });
        match file {
            Ok(Some(about)) => Ok(Some(Some(about))),
            _ if self.entries(name)?.is_ok_and(|entries| !entries.is_empty()) => Ok(Some(None)),
            missing => missing.map(|_| None),
        }
    }
}

impl Volume for Bucket {
    fn kind(&self, name: &str) -> Result<Option<Kind>> {
        Ok(self.find(name)?.map(|about| if about.is_some() { Kind::File } else { Kind::Folder }))
    }

    fn list(&self, folder: &str) -> Result<Option<Listing>> {
        let entries = self.entries(folder)??;
        let mut listing = Listing::default();
        for (name, about) in entries.iter() {
            listing.add(name.into(), if about.is_some() { Kind::File } else { Kind::Folder });
        }
        Ok((!entries.is_empty() || self.kind(folder)? == Some(Kind::Folder))
            .then(|| listing.sorted()))
    }

    fn open(&self, name: &str, path: &Path) -> Result<Option<Arc<dyn Object>>> {
        let Some(Some(About { size, e_tag, modified })) = self.find(name)? else { return Ok(None) };
        let version = format!(
            "{} {name} {size} {}",
            self.identity,
            e_tag.clone().unwrap_or(modified.to_string())
        );
        let (cloud, store, location) = (self.cloud, self.store.clone(), location(name)?);
        let fetch = move |path: &Path, range: Range<u64>| {
            let len = range.end - range.start;
            let options = GetOptions {
                if_match: e_tag.clone(),
                range: Some(range.into()),
                ..GetOptions::default()
            };
            let get = async {
                let reply = store.get_opts(&location, options).await?;
                Ok((reply.meta.size, reply.bytes().await?))
            };
            match wait(get)? {
                Ok((now, bytes)) if now == size && bytes.len() as u64 == len => Ok(bytes.into()),
                Ok(_) => Err(changed(path, "its size is another")),
                Err(error) => Err(match status(&error) {
                    Some(412 | 416) => changed(path, "the store has another version"),
                    Some(404) => changed(path, "it has gone"),
                    _ => cloud.explain(&error).with_path(path),
                }),
            }
        };
        Ok(Some(Arc::new(Fetched::new(path, size, version, &self.shared.ahead, fetch))))
    }
}
