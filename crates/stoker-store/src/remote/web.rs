//! A web server, which has files but lists no folders.

use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::sync::Arc;

use reqwest::{StatusCode, Url};
use stoker_core::failure::argument;
use stoker_core::object::zeros;
use stoker_core::{Error, ErrorKind, Result};

use super::Shared;
use super::fetched::Fetched;
use super::link::{Identity, Link, is_gone};
use crate::Object;
use crate::cache::Unpacked;
use crate::threads::Memo;
use crate::volume::{Kind, Listing, Volume};

/// The parts of a query that sign a URL, in S3, CloudFront, Google Cloud and Azure. They differ
/// from run to run, so they do not tell which file is meant.
const SIGNATURE_KEYS: &str = "signature expires policy key-pair-id awsaccesskeyid googleaccessid token \
                              sig se st sp sv sr spr ss srt si skoid sktid skt ske sks skv";
const SIGNATURE_PREFIXES: [&str; 2] = ["x-amz-", "x-goog-"];

pub(super) struct Web {
    /// Such as `https://host:8000`.
    origin: String,
    shared: Shared,
    files: Memo<String, Arc<dyn Object>>,
}

impl Web {
    pub fn new(origin: &str, shared: &Shared) -> Self {
        Self { origin: origin.into(), shared: shared.clone(), files: Memo::default() }
    }

    fn find(&self, name: &str) -> Result<Option<Arc<dyn Object>>> {
        self.files.get_if_found(name.into(), || self.probe(&format!("{}/{name}", self.origin)))
    }

    /// Asks for the first byte, since a signed URL allows no `HEAD`.
    fn probe(&self, location: &str) -> Result<Option<Arc<dyn Object>>> {
        let url = Url::parse(&self.shared.secrets.restore(location));
        let url =
            url.map_err(|error| argument(format!("it is no valid URL ({error}); correct it")))?;
        let link = Link::new(&self.shared.client, url.clone());
        let found =
            link.get(Some(&(0..1)), |reply| match (reply.status(), Identity::of(&reply)) {
                (status, _) if is_gone(status) => Ok(None),
                // A folder's page, or a login's.
                _ if reply.status().is_success() && reply.url().path().ends_with('/') => Ok(None),
                (StatusCode::RANGE_NOT_SATISFIABLE, known) => {
                    Ok(Some((Identity { size: Some(0), ..known }, true)))
                }
                (StatusCode::PARTIAL_CONTENT, known) => reply.body().map(|_| Some((known, true))),
                (StatusCode::OK, known) => Ok(Some((known, false))),
                _ => Err(link.refusal(&reply).into()),
            })?;
        let Some((known, has_ranges)) = found else { return Ok(None) };
        let (path, version, cache) =
            (Path::new(location), version(url, &known), &self.shared.ahead.cache);
        let size = match known.size {
            Some(size) if has_ranges => {
                return Ok(Some(ranged(path, size, version, link, known, &self.shared)));
            }
            Some(size) => size,
            None => {
                Unpacked::first_pass(cache, &version, |output| {
                    link.copy(path, &known, 0..u64::MAX, output)
                })?
                .1
            }
        };
        let (own_path, known) = (path.to_owned(), Identity { size: Some(size), ..known });
        let whole =
            move |output: &mut dyn std::io::Write| link.copy(&own_path, &known, 0..size, output);
        Ok(Some(Arc::new(Unpacked::new(path, size, version, cache, whole))))
    }
}

/// A file on a server that takes ranges.
pub(super) fn ranged(
    path: &Path,
    size: u64,
    version: String,
    link: Link,
    known: Identity,
    shared: &Shared,
) -> Arc<dyn Object> {
    Arc::new(Fetched::new(path, size, version, &shared.ahead, move |path, range| {
        let mut bytes = zeros(range.end - range.start)?;
        link.copy(path, &known, range, &mut bytes.as_mut_slice()).map(|()| bytes)
    }))
}

fn version(url: Url, Identity { size, validator }: &Identity) -> String {
    let signs = |key: &str| {
        SIGNATURE_KEYS.split(' ').any(|known| key == known)
            || SIGNATURE_PREFIXES.iter().any(|known| key.starts_with(known))
    };
    let query: Vec<_> = url.query_pairs().filter(|(key, _)| !signs(&key.to_lowercase())).collect();
    // With nothing to tell a change by, no later run may trust what this one keeps.
    let validator = validator.clone().unwrap_or_else(|| RandomState::new().hash_one(0).to_string());
    format!("{}{} {query:?} {size:?} {validator}", url.origin().ascii_serialization(), url.path())
}

impl Volume for Web {
    fn kind(&self, name: &str) -> Result<Option<Kind>> {
        Ok(self.find(name)?.map(|_| Kind::File))
    }

    fn list(&self, _: &str) -> Result<Option<Listing>> {
        let cause = "a web server does not list its folders; name the files, as in `train-{0000..0099}.tar`, \
                     or give a list or an archive";
        Err(Error::new(ErrorKind::NotFound, cause))
    }

    fn open(&self, name: &str, _: &Path) -> Result<Option<Arc<dyn Object>>> {
        self.find(name)
    }
}
