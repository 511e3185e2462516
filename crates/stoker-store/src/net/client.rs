//! Making attempts at a request until one succeeds.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant, SystemTime};

use reqwest::{RequestBuilder, StatusCode};
use stoker_core::{Error, ErrorKind, Result, warn};

use super::failure::CHECK_THE_SERVER;
use super::{Failure, Reply, Transport};
use crate::config::Config;
use crate::threads::{Allowance, Lazy, lock};

const FIRST_BACKOFF: Duration = Duration::from_millis(50);
const LONGEST_BACKOFF: Duration = Duration::from_secs(5);
/// The Hub counts requests in windows of five minutes.
const LONGEST_STATED_WAIT: Duration = Duration::from_secs(600);
/// Further ones use up `retry_for`, or a server could hold a request for ever.
const FREE_STATED_WAITS: u32 = 8;
const LONGEST_CONNECT: Duration = Duration::from_secs(5);
/// A server that has never answered gets no more, since its URL is likely wrong.
const FEWEST_ATTEMPTS: u32 = 3;
/// A file is missing for a moment while a server is deployed, or its disk is mounted again.
const LONGEST_ABSENCE: Duration = Duration::from_secs(5);
/// A server that keeps failing is warned of no more often than this.
const BETWEEN_WARNINGS: Duration = Duration::from_secs(60);

static CONNECTIONS: Allowance = Allowance::new(64);

/// A failed attempt, and the server that it was made at.
#[derive(Debug, Clone)]
pub(crate) struct Setback {
    origin: String,
    pub failure: Failure,
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        Self { origin: String::new(), failure: error.into() }
    }
}

/// What all the requests to one server share.
#[derive(Default, Clone, Copy)]
struct Server {
    has_answered: bool,
    failing_since: Option<Instant>,
    warned_at: Option<Instant>,
    /// The end of the wait that it asked for, and the status with which it asked.
    throttled: Option<(Instant, StatusCode)>,
}

impl Server {
    /// What is left of the wait that it asked for.
    fn wait(&self) -> Option<(Duration, StatusCode)> {
        let (until, status) = self.throttled?;
        Some((until.checked_duration_since(Instant::now())?, status))
    }
}

pub(crate) struct Client {
    pub transport: Transport,
    http: Lazy<reqwest::Client>,
    retry_for: Duration,
    /// By origin.
    servers: Mutex<HashMap<String, Server>>,
    outages: AtomicUsize,
}

impl Client {
    pub fn new(config: &Config) -> Self {
        let Config { timeout, retry_for, .. } = *config;
        let connect_timeout = timeout.min(LONGEST_CONNECT);
        Self {
            transport: Transport { connect_timeout, ..Transport::new(timeout) },
            http: Lazy::new(),
            retry_for,
            servers: Mutex::default(),
            outages: 0.into(),
        }
    }

    pub fn http(&self) -> Result<&reqwest::Client> {
        self.http.get(|| self.transport.build())
    }

    /// How many requests have been given up on.
    pub fn outages(&self) -> usize {
        self.outages.load(Relaxed)
    }

    /// Calls `attempt` until it succeeds. Each call makes its request anew, so that it can sign it
    /// again, and ask only for what is still missing.
    pub fn retry<T>(&self, mut attempt: impl FnMut() -> Result<T, Setback>) -> Result<T> {
        let (mut start, mut attempts, mut stated_waits) = (Instant::now(), 0, 0);
        let mut missing_since = None;
        loop {
            let Setback { origin, failure } = match attempt() {
                Ok(value) => return Ok(value),
                Err(setback) => setback,
            };
            attempts += 1;
            match failure {
                Failure::Permanent(error) => return Err(error),
                Failure::Partial => (start, attempts, missing_since) = (Instant::now(), 0, None),
                Failure::Vanished(error) => {
                    let absence = missing_since.get_or_insert_with(Instant::now).elapsed();
                    if absence >= self.retry_for.min(LONGEST_ABSENCE) {
                        return Err(error);
                    }
                    std::thread::sleep(backoff(attempts));
                }
                Failure::Throttled { .. } if stated_waits < FREE_STATED_WAITS => {
                    let waited = self.wait_as_told(&origin);
                    (start, stated_waits) = (start + waited, stated_waits + 1);
                }
                Failure::Throttled { cause, fix } | Failure::Transient { cause, fix } => {
                    if !self.is_worth_retrying(&origin, start, attempts, &cause) {
                        self.outages.fetch_add(1, Relaxed);
                        let message =
                            format!("{attempts} requests to {origin} failed ({cause}); {fix}");
                        return Err(Error::new(ErrorKind::Io, message));
                    }
                    std::thread::sleep(
                        backoff(attempts).saturating_sub(self.wait_as_told(&origin)),
                    );
                }
            }
        }
    }

    /// Gives the time that it took.
    fn wait_as_told(&self, origin: &str) -> Duration {
        let start = Instant::now();
        // Replies that were already on their way may lengthen the wait.
        while let Some((left, _)) = self.update(origin, |server| server.wait()) {
            std::thread::sleep(left);
            if start.elapsed() >= LONGEST_STATED_WAIT {
                break;
            }
        }
        start.elapsed()
    }

    /// Whether to ask again. It warns of a request that has been failing for as long as the timeout.
    fn is_worth_retrying(&self, origin: &str, start: Instant, attempts: u32, cause: &str) -> bool {
        let (is_worth_it, warns) = self.update(origin, |server| {
            let since = *server.failing_since.get_or_insert_with(Instant::now);
            let is_late = since.min(start).elapsed() >= self.retry_for;
            let is_worth_it = attempts < FEWEST_ATTEMPTS || (server.has_answered && !is_late);
            let warns = is_worth_it
                && start.elapsed() >= self.transport.timeout
                && server.warned_at.is_none_or(|time| time.elapsed() >= BETWEEN_WARNINGS);
            server.warned_at = warns.then(Instant::now).or(server.warned_at);
            (is_worth_it, warns)
        });
        if warns {
            let message = format!("requests to {origin} are failing ({cause}); still trying");
            warn(Error::new(ErrorKind::Io, message));
        }
        is_worth_it
    }

    fn update<T>(&self, origin: &str, change: impl FnOnce(&mut Server) -> T) -> T {
        change(lock(&self.servers).entry(origin.into()).or_default())
    }

    /// Sends `request` once, and gives `receive` a reply that is not the server's own failure.
    pub fn send<T>(
        &self,
        request: RequestBuilder,
        receive: impl FnOnce(Reply) -> Result<T, Failure>,
    ) -> Result<T, Setback> {
        let (http, request) = request.build_split();
        let request = request.map_err(|error| Error::other(error.without_url()))?;
        let origin = request.url().origin().ascii_serialization();
        let outcome = CONNECTIONS.spend(1, || {
            if let Some((_, status)) = self.update(&origin, |server| server.wait()) {
                return Err(Failure::Throttled { cause: name_of(status), fix: fix_for(status) });
            }
            receive(self.screen(&origin, Reply::to(request, &http, self.transport.timeout)?)?)
        });
        if !matches!(outcome, Err(Failure::Transient { .. } | Failure::Throttled { .. })) {
            self.update(&origin, |server| server.failing_since = None);
        }
        outcome.map_err(|failure| Setback { origin, failure })
    }

    /// Turns a status that asks for another attempt into its failure.
    fn screen(&self, origin: &str, reply: Reply) -> Result<Reply, Failure> {
        self.update(origin, |server| server.has_answered = true);
        let status = reply.status();
        // Cloudflare answers 520 to 524 when the server behind it fails.
        if !matches!(status.as_u16(), 408 | 429 | 500 | 502..=504 | 520..=524) {
            return Ok(reply);
        }
        let (cause, fix) = (name_of(status), fix_for(status));
        let Some(wait) = stated_wait(&reply) else { return Err(Failure::Transient { cause, fix }) };
        let is_new = self.update(origin, |server| {
            let is_new = server.wait().is_none();
            server.throttled = server.throttled.max(Some((Instant::now() + wait, status)));
            server.failing_since = None;
            is_new
        });
        if is_new {
            let seconds = wait.as_secs();
            warn(format_args!("{origin} answers {cause}; waiting {seconds} s, as it asks"));
        }
        Err(Failure::Throttled { cause, fix })
    }
}

fn name_of(status: StatusCode) -> String {
    status.canonical_reason().map_or(format!("status {}", status.as_u16()), |_| status.to_string())
}

fn fix_for(status: StatusCode) -> &'static str {
    match status {
        StatusCode::TOO_MANY_REQUESTS => {
            "it limits how often it is asked, so try later, sign in, or read shards and not loose files"
        }
        _ => CHECK_THE_SERVER,
    }
}

/// It is partly random, so that requests that failed together do not all come back together.
fn backoff(attempts: u32) -> Duration {
    let longest = FIRST_BACKOFF.saturating_mul(1 << attempts.min(16)).min(LONGEST_BACKOFF);
    longest.mul_f64(0.5 + (RandomState::new().hash_one(0) % 512) as f64 / 1024.0)
}

/// What `RateLimit` or `Retry-After` asks for, and a second more, since servers round it down.
fn stated_wait(reply: &Reply) -> Option<Duration> {
    let is_limited = reply.status() == StatusCode::TOO_MANY_REQUESTS;
    let reset = reply.header("ratelimit").filter(|_| is_limited).and_then(until_reset);
    let wait = reset.or_else(|| retry_after(reply.header("retry-after")?))?;
    Some(wait.min(LONGEST_STATED_WAIT) + Duration::from_secs(1))
}

/// It is in seconds, or a date.
fn retry_after(value: &str) -> Option<Duration> {
    let until = || httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok();
    value.trim().parse().ok().map(Duration::from_secs).or_else(until)
}

/// Reads `"api";r=0;t=55`. The Hub sends it with every reply, so a limit with requests left is no cause.
fn until_reset(limits: &str) -> Option<Duration> {
    let reset = |limit: &str| {
        let value = |name: &str| {
            let mut pairs = limit.split(';').filter_map(|part| part.split_once('='));
            pairs.find(|(key, _)| key.trim() == name)?.1.trim().parse::<u64>().ok()
        };
        value("t").filter(|_| value("r").unwrap_or(0) == 0)
    };
    limits.split(',').filter_map(reset).max().map(Duration::from_secs)
}
