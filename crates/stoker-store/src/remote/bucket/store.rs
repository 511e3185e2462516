//! The three requests that reading a bucket takes. `object_store` signs each attempt and reads its reply.

use std::ops::Range;
use std::path::Path;

use http::{Extensions, StatusCode};
use object_store::list::{PaginatedListOptions, PaginatedListResult};
use object_store::path::Path as Location;
use object_store::{GetOptions, ObjectMeta};
use stoker_core::failure::argument;
use stoker_core::object::changed;
use stoker_core::{Error, ErrorKind, Result};

use super::backend::Backend;
use super::cloud::Cloud;
use super::connector::{ToStore, Unanswered};
use crate::net::{Client, Failure, Setback, causes, innermost_cause, wait};

/// A file's size, and its `ETag` or else its time of modification.
#[derive(Clone)]
pub(super) struct About {
    pub size: u64,
    pub e_tag: Option<String>,
    pub modified: i64,
}

/// Why the store will not do what it was asked, however often it is asked.
#[derive(Clone)]
pub(super) enum Refusal {
    Denied(Error),
    /// A listing holds a key that is no path, such as `a//b`.
    StrayKey(Error),
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        let (Refusal::Denied(error) | Refusal::StrayKey(error)) = refusal;
        error
    }
}

pub(super) struct Store {
    pub cloud: Cloud,
    pub backend: Box<dyn Backend>,
    pub client: std::sync::Arc<Client>,
}

pub(super) fn location(name: &str) -> Result<Location> {
    Location::parse(name)
        .map_err(|error| argument(format!("it is no valid name of an object ({error}); rename it")))
}

fn to_store(range: Option<Range<u64>>) -> Extensions {
    let mut extensions = Extensions::new();
    extensions.insert(ToStore { range });
    extensions
}

fn unanswered(error: &object_store::Error) -> Option<&Unanswered> {
    causes(error).find_map(|cause| cause.downcast_ref())
}

fn status(error: &object_store::Error) -> Option<u16> {
    unanswered(error)?.refusal.as_ref().map(StatusCode::as_u16)
}

/// `object_store`'s own messages hold the request's URL, which may hold a signature.
fn setback(error: &object_store::Error) -> Setback {
    let unexpected = || {
        let cause = innermost_cause(error);
        let message =
            format!("the store cannot be read ({cause}); check its endpoint and its credentials");
        Error::new(ErrorKind::Io, message).into()
    };
    unanswered(error).map_or_else(unexpected, |unanswered| unanswered.setback.clone())
}

fn denial(error: &object_store::Error) -> Refusal {
    Refusal::Denied(Error::new(ErrorKind::Io, setback(error).failure.to_string()))
}

fn stray_key(error: &object_store::path::Error) -> Refusal {
    use object_store::path::Error::{BadSegment, EmptySegment};
    let key = match error {
        EmptySegment { path } | BadSegment { path, .. } => path.clone(),
        other => other.to_string(),
    };
    let message = format!(
        "it holds a key that starts {key:?}, which is no path; rename or remove that, or open a folder below"
    );
    Refusal::StrayKey(Error::new(ErrorKind::Io, message))
}

impl Store {
    pub fn about(&self, ObjectMeta { size, mut e_tag, last_modified, .. }: ObjectMeta) -> About {
        // Azure quotes a tag in a header but not in a listing, and both must name one version.
        if self.cloud == Cloud::Azure {
            e_tag = e_tag.map(|tag| tag.trim_matches('"').into());
        }
        About { size, e_tag, modified: last_modified.timestamp() }
    }

    /// One page of the files and folders whose keys start with `prefix`.
    pub fn page(
        &self,
        prefix: &str,
        page_token: Option<String>,
        max_keys: Option<usize>,
    ) -> Result<Result<PaginatedListResult, Refusal>> {
        let options = PaginatedListOptions {
            delimiter: Some("/".into()),
            max_keys,
            page_token,
            extensions: to_store(None),
            ..PaginatedListOptions::default()
        };
        let prefix = Some(prefix).filter(|prefix| !prefix.is_empty());
        self.client.retry(|| match wait(self.backend.list_paginated(prefix, options.clone()))? {
            Ok(page) => Ok(Ok(page)),
            Err(object_store::Error::InvalidPath { source }) => Ok(Err(stray_key(&source))),
            Err(error) => match status(&error) {
                Some(401 | 403) => Ok(Err(denial(&error))),
                Some(404) => {
                    let cause = "there is no such bucket; check its name";
                    Err(Error::new(ErrorKind::NotFound, cause).into())
                }
                _ => Err(setback(&error)),
            },
        })
    }

    /// `None` if there is no such file.
    pub fn head(&self, name: &str) -> Result<Result<Option<About>, Refusal>> {
        let location = location(name)?;
        let options =
            GetOptions { head: true, extensions: to_store(None), ..GetOptions::default() };
        self.client.retry(|| match wait(self.backend.get_opts(&location, options.clone()))? {
            Ok(found) => Ok(Ok(Some(self.about(found.meta)))),
            // Azure has objects for its folders.
            Err(object_store::Error::NotFound { .. }) => Ok(Ok(None)),
            Err(error) => match status(&error) {
                Some(404) => Ok(Ok(None)),
                // The answer to a `HEAD` has no body, so a wrong region or signature looks alike.
                Some(_) => Ok(Err(denial(&error))),
                None => Err(setback(&error)),
            },
        })
    }

    /// `range` of the file at `location`, which errors call `path`. It must still be as `about` says.
    pub fn read(
        &self,
        location: &Location,
        path: &Path,
        about: &About,
        range: Range<u64>,
    ) -> Result<Vec<u8>> {
        let mut received = Vec::new();
        let read = self.client.retry(|| {
            let rest = range.start + received.len() as u64..range.end;
            let options = GetOptions {
                if_match: about.e_tag.clone(),
                range: Some(rest.clone().into()),
                extensions: to_store(Some(rest.clone())),
                ..GetOptions::default()
            };
            let get = async {
                let reply = self.backend.get_opts(location, options).await?;
                Ok((reply.meta.size, reply.bytes().await?))
            };
            let error: object_store::Error = match wait(get)? {
                Ok((size, bytes))
                    if (size, bytes.len() as u64) == (about.size, rest.end - rest.start) =>
                {
                    return Ok(bytes);
                }
                Ok(_) => return Err(changed(path, "its size is another").into()),
                Err(error) => error,
            };
            received.extend_from_slice(unanswered(&error).map_or(&[], |part| &part.received));
            let mut setback = setback(&error);
            match status(&error) {
                Some(412 | 416) => setback = changed(path, "the store has another version").into(),
                Some(404) => setback.failure = Failure::Vanished(changed(path, "it has gone")),
                _ => {}
            }
            Err(setback)
        });
        let last = read.map_err(|error| error.with_path(path))?;
        Ok(if received.is_empty() { last.into() } else { [&received[..], &last].concat() })
    }
}
