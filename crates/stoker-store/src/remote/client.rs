//! Sending one request until it is answered.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use http::{HeaderMap, StatusCode};
use reqwest::{Request, Response, Url};
use stoker_core::{Error, ErrorKind, Result};
use tokio::runtime::{Builder, Runtime};

use crate::Storage;
use crate::threads::{Allowance, Lazy, lock};

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// The Hub counts requests in windows of five minutes.
const LONGEST_ASKED_PAUSE: Duration = Duration::from_secs(600);
const LONGEST_CONNECT: Duration = Duration::from_secs(5);
/// A server that has never answered gets no more, since its address is likely wrong.
const FEWEST_ATTEMPTS: u32 = 3;
/// Listings and other replies whose length is not known beforehand.
const LONGEST_DOCUMENT: u64 = 256 << 20;

static CONNECTIONS: Allowance = Allowance::new(64);

/// It serves only sockets and timers. Futures run on the thread that waits for them, which may
/// therefore belong to a runtime of the user's.
fn runtime() -> Result<&'static Runtime> {
    static RUNTIME: Lazy<Runtime> = Lazy::new();
    RUNTIME.get(|| {
        let mut builder = Builder::new_multi_thread();
        builder
            .worker_threads(1)
            .thread_name("stoker-net")
            .enable_all()
            .build()
            .map_err(Error::other)
    })
}

pub(super) fn wait<F: Future>(future: F) -> Result<F::Output> {
    let _entered = runtime()?.enter();
    // Within a user's task, tokio would otherwise wait for that task to yield.
    Ok(futures_lite::future::block_on(tokio::task::unconstrained(future)))
}

pub(super) enum Failure {
    /// Another attempt may succeed.
    Passing(String),
    Lasting(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Lasting(error)
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        // An address may hold a signature.
        Self::Passing(innermost_cause(&error.without_url()))
    }
}

pub(super) fn causes<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> impl Iterator<Item = &'a (dyn std::error::Error + 'static)> {
    std::iter::successors(Some(error), |error| error.source())
}

pub(super) fn innermost_cause(error: &(dyn std::error::Error + 'static)) -> String {
    causes(error).last().unwrap_or(error).to_string()
}

/// A response whose body has not been read.
pub(super) struct Reply(Response);

impl Reply {
    pub fn status(&self) -> StatusCode {
        self.0.status()
    }

    pub fn url(&self) -> &Url {
        self.0.url()
    }

    pub fn headers(&self) -> &HeaderMap {
        self.0.headers()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers().get(name)?.to_str().ok()
    }

    /// Writes the bytes of the body that lie in `wanted`, whose start it moves past them.
    pub fn copy(mut self, wanted: &mut Range<u64>, output: &mut dyn Write) -> Result<(), Failure> {
        let mut position = 0;
        // Reading on to the end, where that is near, keeps the connection for the next request.
        while position <= wanted.end
            && let Some(chunk) = wait(self.0.chunk())??
        {
            let within = |at: u64| at.saturating_sub(position).min(chunk.len() as u64) as usize;
            let part = &chunk[within(wanted.start)..within(wanted.end)];
            output.write_all(part).map_err(Error::other)?;
            wanted.start += part.len() as u64;
            position += chunk.len() as u64;
        }
        Ok(())
    }

    pub fn body(self) -> Result<Vec<u8>, Failure> {
        let expected = self.0.content_length().unwrap_or(0).min(LONGEST_DOCUMENT);
        let (mut body, mut wanted) = (Vec::with_capacity(expected as usize), 0..LONGEST_DOCUMENT);
        self.copy(&mut wanted, &mut body)?;
        if wanted.is_empty() {
            let cause = "the server's reply is longer than 256 MiB; check the address";
            return Err(Error::new(ErrorKind::Io, cause).into());
        }
        Ok(body)
    }

    /// `Retry-After`, in seconds or as a date, or else the `t` of the Hub's `RateLimit`.
    fn asked_pause(&self) -> Option<Duration> {
        let seconds = |text: &str| text.trim().parse().ok().map(Duration::from_secs);
        let until =
            |date| httpdate::parse_http_date(date).ok()?.duration_since(SystemTime::now()).ok();
        let pause = match self.header("retry-after") {
            Some(after) => seconds(after).or_else(|| until(after)),
            None if self.status() == StatusCode::TOO_MANY_REQUESTS => self
                .header("ratelimit")?
                .split(';')
                .find_map(|part| seconds(part.trim().strip_prefix("t=")?)),
            None => None,
        };
        pause.map(|pause| pause.min(LONGEST_ASKED_PAUSE))
    }
}

/// What all the requests to one server share.
#[derive(Default, Clone, Copy)]
struct Server {
    has_answered: bool,
    failing_since: Option<Instant>,
    paused_until: Option<Instant>,
}

pub(super) struct Client {
    http: Lazy<reqwest::Client>,
    timeout: Duration,
    retry_for: Duration,
    /// By origin.
    servers: Mutex<HashMap<String, Server>>,
}

impl Client {
    pub fn new(storage: &Storage) -> Self {
        let Storage { timeout, retry_for, .. } = *storage;
        Self { http: Lazy::new(), timeout, retry_for, servers: Mutex::default() }
    }

    pub fn http(&self) -> Result<&reqwest::Client> {
        self.http.get(|| {
            // Another crate's features can turn decompression on, which would shift every range.
            let plain = reqwest::Client::builder().no_gzip().no_brotli().no_zstd().no_deflate();
            let builder = plain
                .tls_backend_preconfigured(tls()?)
                .user_agent(concat!("burn-stoker/", env!("CARGO_PKG_VERSION")))
                .redirect(reqwest::redirect::Policy::none())
                .connect_timeout(self.timeout.min(LONGEST_CONNECT))
                .read_timeout(self.timeout);
            builder.build().map_err(Error::other)
        })
    }

    /// Gives `receive` each reply that is not the server's own failure, until it takes one.
    pub fn send<T>(
        &self,
        request: &Request,
        mut receive: impl FnMut(Reply) -> Result<T, Failure>,
    ) -> Result<T> {
        let (origin, start) = (request.url().origin().ascii_serialization(), Instant::now());
        let mut attempts = 0;
        loop {
            if let Some(until) = self.note(&origin, |_| ()).paused_until {
                std::thread::sleep(until.saturating_duration_since(Instant::now()));
            }
            let cause = match CONNECTIONS
                .spend(1, || self.attempt(request, &origin).and_then(&mut receive))
            {
                Err(Failure::Passing(cause)) => cause,
                Err(Failure::Lasting(error)) => return Err(error),
                Ok(value) => {
                    self.note(&origin, |server| server.failing_since = None);
                    return Ok(value);
                }
            };
            attempts += 1;
            let server =
                self.note(&origin, |server| _ = server.failing_since.get_or_insert(Instant::now()));
            let is_late = server.failing_since.map_or(start, |since| since.min(start)).elapsed()
                >= self.retry_for;
            if attempts >= FEWEST_ATTEMPTS && (is_late || !server.has_answered) {
                let message = format!(
                    "{attempts} requests to {origin} failed ({cause}); check the address, the server and the network"
                );
                return Err(Error::new(ErrorKind::Io, message));
            }
            let pause = FIRST_PAUSE.saturating_mul(1 << attempts.min(16)).min(LONGEST_PAUSE);
            // Requests that failed together do not all come back together.
            std::thread::sleep(
                pause.mul_f64(0.5 + (RandomState::new().hash_one(0) % 512) as f64 / 1024.0),
            );
        }
    }

    fn note(&self, origin: &str, change: impl FnOnce(&mut Server)) -> Server {
        let mut servers = lock(&self.servers);
        let server = servers.entry(origin.into()).or_default();
        change(server);
        *server
    }

    fn attempt(&self, request: &Request, origin: &str) -> Result<Reply, Failure> {
        let (http, request) = (self.http()?, request.try_clone().expect("no body is a stream"));
        let reply = Reply(wait(async { http.execute(request).await })??);
        let is_passing = matches!(reply.status().as_u16(), 408 | 429 | 500 | 502..=504);
        self.note(origin, |server| {
            let until =
                reply.asked_pause().filter(|_| is_passing).map(|pause| Instant::now() + pause);
            (server.has_answered, server.paused_until) = (true, server.paused_until.max(until));
        });
        if is_passing { Err(Failure::Passing(reply.status().to_string())) } else { Ok(reply) }
    }
}

/// It trusts the system's authorities, for private servers, and Mozilla's, for containers that have none.
fn tls() -> Result<rustls::ClientConfig> {
    let mut roots =
        rustls::RootCertStore::from_iter(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    #[allow(deprecated, reason = "ring lacks post-quantum secrecy, but needs only a C compiler")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let versions =
        rustls::ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    Ok(versions.map_err(Error::other)?.with_root_certificates(roots).with_no_client_auth())
}
