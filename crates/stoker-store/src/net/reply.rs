//! A server's reply, whose body must come at a reasonable rate.

use std::io::Write;
use std::ops::Range;
use std::time::{Duration, Instant};

use bytes::Bytes;
use reqwest::header::HeaderMap;
use reqwest::{Request, Response, StatusCode, Url};
use stoker_core::{Error, ErrorKind, Result};

use super::Failure;
use super::runtime::wait;

/// In bytes a second. At less, MNIST would take three hours.
const MIN_RATE: f64 = 1024.0;
/// Listings and other replies whose length is not known beforehand.
const LONGEST_DOCUMENT: u64 = 256 << 20;

fn is_fast_enough(bytes: u64, time: Duration) -> bool {
    bytes > 0 && bytes as f64 >= MIN_RATE * time.as_secs_f64()
}

/// A response whose body has not been read.
pub(crate) struct Reply {
    response: Response,
    asked_at: Instant,
    /// The body's rate is judged each time that this much has been spent waiting for it.
    period: Duration,
    waited: Duration,
    received: u64,
}

impl Reply {
    /// Sends `request`. `timeout` is that of `http`.
    pub fn to(
        request: Request,
        http: &reqwest::Client,
        timeout: Duration,
    ) -> Result<Self, Failure> {
        let asked_at = Instant::now();
        let response = wait(async { http.execute(request).await })??;
        Ok(Self { response, asked_at, period: timeout, waited: Duration::ZERO, received: 0 })
    }

    pub fn status(&self) -> StatusCode {
        self.response.status()
    }

    pub fn url(&self) -> &Url {
        self.response.url()
    }

    pub fn headers(&self) -> &HeaderMap {
        self.response.headers()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers().get(name)?.to_str().ok()
    }

    /// Where it redirects to.
    pub fn location(&self) -> Option<Url> {
        self.url().join(self.header("location").filter(|_| self.status().is_redirection())?).ok()
    }

    /// The offset in the file at which a partial body starts.
    pub fn first_byte(&self) -> Option<u64> {
        self.header("content-range")?.strip_prefix("bytes ")?.split('-').next()?.parse().ok()
    }

    /// The next bytes of the body. A timeout alone would wait for ever on a server that trickles.
    pub fn chunk(&mut self) -> Result<Option<Bytes>, Failure> {
        if self.waited >= self.period {
            let Self { received, waited, .. } = *self;
            if !is_fast_enough(received, waited) {
                let cause = format!("it is too slow, at {received} bytes in {waited:.0?}");
                return Err(Failure::transient(cause));
            }
            (self.received, self.waited) = (0, Duration::ZERO);
        }
        let start = Instant::now();
        let chunk = wait(self.response.chunk())??;
        self.waited += start.elapsed();
        self.received += chunk.as_ref().map_or(0, |chunk| chunk.len() as u64);
        Ok(chunk)
    }

    /// Writes the bytes of the body that lie in `wanted`, whose start it moves past them.
    pub fn copy(&mut self, wanted: &mut Range<u64>, output: &mut dyn Write) -> Result<(), Failure> {
        let mut position = 0;
        // Reading on to the end, where that is near, keeps the connection for the next request.
        while position <= wanted.end {
            let chunk = match self.chunk() {
                Ok(Some(chunk)) => chunk,
                Err(failure) if !wanted.is_empty() => return Err(failure),
                _ => break,
            };
            let within = |at: u64| at.saturating_sub(position).min(chunk.len() as u64) as usize;
            let part = &chunk[within(wanted.start)..within(wanted.end)];
            output.write_all(part).map_err(Error::other)?;
            wanted.start += part.len() as u64;
            position += chunk.len() as u64;
        }
        Ok(())
    }

    /// Like `copy`, for a body that should hold all of `wanted`.
    pub fn copy_all(
        &mut self,
        wanted: &mut Range<u64>,
        output: &mut dyn Write,
    ) -> Result<(), Failure> {
        let start = wanted.start;
        match self.copy(wanted, output) {
            outcome @ Err(Failure::Permanent(_)) => outcome,
            _ if wanted.is_empty() => Ok(()),
            _ if is_fast_enough(wanted.start - start, self.asked_at.elapsed()) => {
                Err(Failure::Partial)
            }
            outcome => outcome.and(Err(Failure::transient("its reply is cut short"))),
        }
    }

    pub fn body(mut self) -> Result<Vec<u8>, Failure> {
        let expected = self.response.content_length().unwrap_or(0).min(LONGEST_DOCUMENT);
        let (mut body, mut wanted) = (Vec::with_capacity(expected as usize), 0..LONGEST_DOCUMENT);
        self.copy(&mut wanted, &mut body)?;
        if wanted.is_empty() {
            let cause = "the server's reply is longer than 256 MiB; check the URL";
            return Err(Error::new(ErrorKind::Io, cause).into());
        }
        Ok(body)
    }
}
