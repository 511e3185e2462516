//! Getting what a web address leads to.

use std::io::Write;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex};

use http::StatusCode;
use reqwest::Url;
use stoker_core::{Error, ErrorKind, Result};

use super::client::{Client, Failure, Reply};
use crate::object::changed;
use crate::threads::lock;

const MAX_REDIRECTS: usize = 10;

pub(super) struct Link {
    client: Arc<Client>,
    url: Url,
    /// It goes only to the origin of `url`.
    token: Option<Arc<str>>,
    /// What to do if access is refused.
    advice: &'static str,
    /// Where `url` last led. That is often a signed address, which is slow to get, and expires.
    target: Mutex<Option<Url>>,
}

/// What tells one content of a file from the next.
#[derive(Clone)]
pub(super) struct Identity {
    pub size: Option<u64>,
    /// Its `ETag`, or else its time of modification.
    pub validator: Option<String>,
}

impl Identity {
    pub fn of(reply: &Reply) -> Self {
        let size = match reply.status() {
            StatusCode::OK => reply.header("content-length"),
            _ => reply.header("content-range").and_then(|range| range.rsplit('/').next()),
        };
        let tag = reply.header("etag").map(|tag| tag.trim_start_matches("W/"));
        Self {
            size: size.and_then(|size| size.parse().ok()),
            validator: tag.or(reply.header("last-modified")).map(str::to_owned),
        }
    }

    fn contradicts(&self, other: &Self) -> bool {
        self.size.zip(other.size).is_some_and(|(one, other)| one != other)
            || self
                .validator
                .as_ref()
                .zip(other.validator.as_ref())
                .is_some_and(|(one, other)| one != other)
    }
}

pub(super) fn is_gone(status: StatusCode) -> bool {
    matches!(status, StatusCode::NOT_FOUND | StatusCode::GONE)
}

impl Link {
    pub fn new(client: &Arc<Client>, url: Url) -> Self {
        let advice = "check the credentials, and that they have not expired";
        Self { client: client.clone(), url, token: None, advice, target: Mutex::new(None) }
    }

    pub fn with_token(self, token: Option<Arc<str>>, advice: &'static str) -> Self {
        Self { token, advice, ..self }
    }

    /// The error for a status that asking again would not change.
    pub fn refusal(&self, status: StatusCode) -> Error {
        let fix =
            if matches!(status.as_u16(), 401 | 403) { self.advice } else { "check the address" };
        Error::new(ErrorKind::Io, format!("the server answers {status}; {fix}"))
    }

    /// Gives `receive` the reply at the end of any redirects.
    pub fn get<T>(
        &self,
        range: Option<&Range<u64>>,
        mut receive: impl FnMut(Reply) -> Result<T, Failure>,
    ) -> Result<T> {
        let mut expired = None;
        loop {
            let mut target = lock(&self.target);
            let Some(known) = target.clone().filter(|known| Some(known) != expired.as_ref()) else {
                // The other threads wait, and then use what this one finds.
                return self.follow(self.url.clone(), range, |reply| {
                    *target = Some(reply.url().clone());
                    receive(reply)
                });
            };
            drop(target);
            let received = self.follow(known.clone(), range, |reply| {
                let has_expired =
                    known != self.url && reply.status().is_client_error() && expired.is_none();
                if has_expired { Ok(None) } else { receive(reply).map(Some) }
            })?;
            match received {
                Some(value) => return Ok(value),
                None => expired = Some(known),
            }
        }
    }

    fn follow<T>(
        &self,
        mut url: Url,
        range: Option<&Range<u64>>,
        mut receive: impl FnMut(Reply) -> Result<T, Failure>,
    ) -> Result<T> {
        for _ in 0..=MAX_REDIRECTS {
            let mut request =
                self.client.http()?.get(url.clone()).header("accept-encoding", "identity");
            if let Some(Range { start, end }) = range {
                request = request.header("range", format!("bytes={start}-{}", end - 1));
            }
            if let Some(token) = self.token.as_ref().filter(|_| url.origin() == self.url.origin()) {
                request = request.bearer_auth(token);
            }
            let request = request.build().map_err(|error| Error::other(error.without_url()))?;
            let step = self.client.send(&request, |reply| {
                let next = reply.header("location").filter(|_| reply.status().is_redirection());
                match next.and_then(|next| url.join(next).ok()) {
                    Some(next) => Ok(Err(next)),
                    None => receive(reply).map(Ok),
                }
            });
            match step? {
                Ok(value) => return Ok(value),
                Err(next) => url = next,
            }
        }
        Err(Error::new(
            ErrorKind::Io,
            format!("it redirects more than {MAX_REDIRECTS} times; check the address"),
        ))
    }

    /// Writes `range` of the file at `path`, which must still be the `known` one. A body that is cut
    /// short is taken up where it ended. With no size known, the range may run past the end.
    pub fn copy(
        &self,
        path: &Path,
        known: &Identity,
        range: Range<u64>,
        output: &mut dyn Write,
    ) -> Result<()> {
        let mut written = 0;
        let copied = self.get(Some(&range).filter(|_| known.size.is_some()), |reply| {
            let body_start = match reply.status() {
                status if is_gone(status) => return Err(changed(path, "it has gone").into()),
                StatusCode::RANGE_NOT_SATISFIABLE => {
                    return Err(changed(path, "it is shorter").into());
                }
                StatusCode::OK => 0,
                StatusCode::PARTIAL_CONTENT if first_byte(&reply) == Some(range.start) => {
                    range.start
                }
                StatusCode::PARTIAL_CONTENT => {
                    return Err(Failure::Passing("it sends another range".into()));
                }
                status => return Err(self.refusal(status).into()),
            };
            if known.contradicts(&Identity::of(&reply)) {
                return Err(changed(path, "the server has another version").into());
            }
            let mut wanted = range.start + written - body_start..range.end - body_start;
            let outcome = reply.copy(&mut wanted, output);
            written = wanted.start + body_start - range.start;
            match wanted.is_empty() || known.size.is_none() {
                true => outcome,
                false => outcome.and(Err(Failure::Passing("its reply is cut short".into()))),
            }
        });
        copied.map_err(|error| error.with_path(path))
    }
}

fn first_byte(reply: &Reply) -> Option<u64> {
    reply.header("content-range")?.strip_prefix("bytes ")?.split('-').next()?.parse().ok()
}
