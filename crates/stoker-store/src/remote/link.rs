//! Getting what a URL leads to.

use std::io::Write;
use std::ops::{ControlFlow, Range};
use std::path::Path;
use std::sync::{Arc, Mutex};

use reqwest::{RequestBuilder, StatusCode, Url};
use stoker_core::object::changed;
use stoker_core::{Error, ErrorKind, Result};

use super::hub_token::Token;
use crate::net::{Client, Failure, MAX_REDIRECTS, Reply, Setback};
use crate::threads::lock;

/// Reading so many bytes of a reply that is already there is quicker than asking again for a range.
const SMALL_FILE: u64 = 1 << 20;

pub(super) struct Link {
    client: Arc<Client>,
    url: Url,
    token: Option<Arc<Token>>,
    /// Where `url` last led. That is often a signed URL, which is slow to get, and expires.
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

/// Whether `url` is shaped like a file's on the Hub, or on a mirror of it.
fn is_resolver(url: &Url) -> bool {
    url.path().contains("/resolve/")
}

/// What a request without a range finds out.
enum Resolved<T> {
    Target(Url),
    /// There was no redirect, and the reply was taken.
    Received(T),
}

type Receive<'a, T> = &'a mut dyn FnMut(Reply) -> Result<T, Failure>;

impl Link {
    pub fn new(client: &Arc<Client>, url: Url) -> Self {
        Self { client: client.clone(), url, token: None, target: Mutex::new(None) }
    }

    pub fn with_token(self, token: &Arc<Token>) -> Self {
        Self { token: Some(token.clone()), ..self }
    }

    /// The error for a reply that asking again would not change.
    pub fn refusal(&self, reply: &Reply) -> Error {
        let (status, url) = (reply.status(), reply.url());
        let token = self.token.as_ref().filter(|token| token.is_for(url));
        let fix = match status.as_u16() {
            401 | 403 if token.is_some() => "if it is gated, accept its terms, and set HF_TOKEN",
            401 | 403 if url.origin() != self.url.origin() => {
                "it is the one that the URL redirects to, so check that a proxy or a firewall lets it be reached"
            }
            401 | 403 => "check the credentials, and that they have not expired",
            _ => "check the URL",
        };
        let message = token.and_then(|token| token.explain(status));
        Error::new(ErrorKind::Io, message.unwrap_or(format!("the server answers {status}; {fix}")))
    }

    /// Gives `receive` the reply at the end of any redirects.
    pub fn get<T>(
        &self,
        range: Option<&Range<u64>>,
        mut receive: impl FnMut(Reply) -> Result<T, Failure>,
    ) -> Result<T> {
        self.client.retry(|| self.attempt(range, &mut receive))
    }

    /// Asks the target that is known, then a renewed one, and at last `url` itself.
    fn attempt<T>(&self, range: Option<&Range<u64>>, receive: Receive<T>) -> Result<T, Setback> {
        let is_known = lock(&self.target).is_some();
        let mut refused = None;
        while range.is_some() && (is_known || is_resolver(&self.url)) {
            let target = match self.resolve(refused.as_ref(), receive)? {
                Resolved::Received(value) => return Ok(value),
                Resolved::Target(target) if target == self.url => break,
                Resolved::Target(target) => target,
            };
            let (received, _) = self.follow(target.clone(), range, &mut |reply| {
                let status = reply.status();
                match status.is_client_error() && status != StatusCode::RANGE_NOT_SATISFIABLE {
                    true => Ok(None),
                    false => receive(reply).map(Some),
                }
            })?;
            if let Some(value) = received {
                return Ok(value);
            }
            if refused.replace(target).is_some() {
                break;
            }
        }
        let (value, target) = self.follow(self.url.clone(), range, receive)?;
        lock(&self.target).get_or_insert(target);
        Ok(value)
    }

    /// The known target, unless it is the `refused` one, or else a new one. It is asked for with no
    /// range, since the Hub signs a target for the range that it is given, and for no other.
    fn resolve<T>(
        &self,
        refused: Option<&Url>,
        receive: Receive<T>,
    ) -> Result<Resolved<T>, Setback> {
        let known = lock(&self.target);
        if let Some(target) = known.as_ref().filter(|&target| Some(target) != refused) {
            return Ok(Resolved::Target(target.clone()));
        }
        // The other threads wait, and then use what this one finds.
        let (mut known, mut url) = (Some(known), self.url.clone());
        for _ in 0..=MAX_REDIRECTS {
            let step = self.ask(&url, None, &mut |reply| {
                let next = reply.location();
                if let Some(next) = next.clone().filter(is_resolver) {
                    return Ok(ControlFlow::Continue(next));
                }
                let is_file = reply.status().is_success();
                let is_small = Identity::of(&reply).size.is_some_and(|size| size <= SMALL_FILE);
                let target = next.clone().or(is_file.then(|| url.clone()));
                // The lock is released here, so that nobody waits for a body.
                if let Some(mut known) = known.take() {
                    known.clone_from(&target);
                }
                Ok(ControlFlow::Break(match target {
                    Some(target) if !(is_file && is_small) => Resolved::Target(target),
                    _ => Resolved::Received(receive(reply)?),
                }))
            });
            match step? {
                ControlFlow::Continue(next) => url = next,
                ControlFlow::Break(resolved) => return Ok(resolved),
            }
        }
        Err(endless_redirects())
    }

    /// Follows redirects, and gives the result with the URL at which they ended.
    fn follow<T>(
        &self,
        mut url: Url,
        range: Option<&Range<u64>>,
        receive: Receive<T>,
    ) -> Result<(T, Url), Setback> {
        for _ in 0..=MAX_REDIRECTS {
            let step = self.ask(&url, range, &mut |reply| match reply.location() {
                Some(next) => Ok(ControlFlow::Continue(next)),
                None => receive(reply).map(ControlFlow::Break),
            });
            match step? {
                ControlFlow::Continue(next) => url = next,
                ControlFlow::Break(value) => return Ok((value, url)),
            }
        }
        Err(endless_redirects())
    }

    /// If the token is refused, it is read again, and at last left out, since public data needs none.
    fn ask<T>(
        &self,
        url: &Url,
        range: Option<&Range<u64>>,
        receive: Receive<T>,
    ) -> Result<T, Setback> {
        let token = self.token.as_deref().filter(|token| token.is_for(url));
        let (mut sent, mut tried) = (token.and_then(Token::current), Vec::new());
        loop {
            let mut request =
                self.client.http()?.get(url.clone()).header("accept-encoding", "identity");
            if let Some(Range { start, end }) = range {
                request = request.header("range", format!("bytes={start}-{}", end - 1));
            }
            request = sent.iter().fold(request, RequestBuilder::bearer_auth);
            let step = self.client.send(request, |reply| {
                let Some(token) = token else { return receive(reply).map(ControlFlow::Break) };
                if reply.status() == StatusCode::UNAUTHORIZED {
                    tried.push(sent.clone());
                    let mut others = [token.current(), None].into_iter();
                    if let Some(next) = others.find(|other| !tried.contains(other)) {
                        return Ok(ControlFlow::Continue(next));
                    }
                } else if let (None, Some(Some(refused))) = (&sent, tried.last()) {
                    token.note_invalid(refused);
                }
                receive(reply).map(ControlFlow::Break)
            });
            match step? {
                ControlFlow::Continue(next) => sent = next,
                ControlFlow::Break(value) => return Ok(value),
            }
        }
    }

    /// Writes `range` of the file at `path`, which must still be the `known` one. A body that ends
    /// early is taken up where it ended. With no size known, the range may run past the end.
    pub fn copy(
        &self,
        path: &Path,
        known: &Identity,
        mut range: Range<u64>,
        output: &mut dyn Write,
    ) -> Result<()> {
        let copied = self.client.retry(|| {
            let asked = known.size.map(|_| range.clone());
            self.attempt(asked.as_ref(), &mut |mut reply| {
                let body_start = match reply.status() {
                    status if is_gone(status) => {
                        return Err(Failure::Vanished(changed(path, "it has gone")));
                    }
                    StatusCode::RANGE_NOT_SATISFIABLE => {
                        return Err(changed(path, "it is shorter").into());
                    }
                    StatusCode::OK => 0,
                    StatusCode::PARTIAL_CONTENT => reply
                        .first_byte()
                        .filter(|&first| asked.is_some() && first <= range.start)
                        .ok_or_else(|| Failure::transient("it sends another range"))?,
                    _ => return Err(self.refusal(&reply).into()),
                };
                if known.contradicts(&Identity::of(&reply)) {
                    return Err(changed(path, "the server has another version").into());
                }
                let mut wanted = range.start - body_start..range.end - body_start;
                let outcome = match asked {
                    Some(_) => reply.copy_all(&mut wanted, output),
                    None => reply.copy(&mut wanted, output),
                };
                range.start = body_start + wanted.start;
                outcome
            })
        });
        copied.map_err(|error| error.with_path(path))
    }
}

fn endless_redirects() -> Setback {
    let message = format!("it redirects more than {MAX_REDIRECTS} times; check the URL");
    Error::new(ErrorKind::Io, message).into()
}
