//! One attempt at one mirror.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use sha2::{Digest, Sha256};
use ureq::unversioned::resolver::DefaultResolver;

use super::Download;
use super::proxy::ProxyConnector;
use crate::progress::progress_bar;

/// In bytes a second. At less, MNIST would take three hours.
const MIN_RATE: f64 = 1024.0;

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    /// No other mirror would help.
    #[error(transparent)]
    Disk(io::Error),
    #[error(transparent)]
    Request(ureq::Error),
    #[error(transparent)]
    Read(io::Error),
    #[error("it is an HTML page")]
    Html,
    #[error("it has more than the {0} bytes expected")]
    TooLong(u64),
    #[error("it has {found} of the {expected} bytes expected")]
    TooShort { found: u64, expected: u64 },
    #[error("its SHA-256 is {0}")]
    Checksum(String),
}

pub(super) fn download(file: &Download, url: &str, destination: &Path) -> Result<(), Failure> {
    // Naming the provider keeps TLS working in programs that enable a second one.
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum secrecy, which public, checksummed files do not need"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = ureq::tls::TlsConfig::builder().unversioned_rustls_crypto_provider(provider).build();
    let timeout = Some(file.timeout);
    let config = || {
        ureq::Agent::config_builder()
            .tls_config(tls.clone())
            .user_agent(concat!("burn-stoker/", env!("CARGO_PKG_VERSION")))
            .accept_encoding("identity")
            .timeout_resolve(timeout)
            .timeout_connect(timeout)
            .timeout_recv_response(timeout)
            .timeout_per_read(timeout)
            .timeout_per_write(timeout)
    };
    let connector = ProxyConnector::new(config().proxy(None).build());
    let agent = ureq::Agent::with_parts(config().build(), connector, DefaultResolver::default());
    let body = agent.get(url).call().map_err(Failure::Request)?.into_body().into_reader();
    let body = Paced { body, period: file.timeout, start: Instant::now(), received: 0 };

    let progress = progress_bar(file.bytes, &file.name);
    let output = File::create(destination).map_err(Failure::Disk)?;
    copy_verified(file, progress.wrap_read(body), &output)?;
    output.sync_all().map_err(Failure::Disk)
}

/// Fails once a period has brought less than [`MIN_RATE`].
struct Paced<R> {
    body: R,
    period: Duration,
    start: Instant,
    received: usize,
}

impl<R: Read> Read for Paced<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.body.read(buffer)?;
        self.received += len;
        if len > 0 && self.start.elapsed() >= self.period {
            if (self.received as f64) < MIN_RATE * self.period.as_secs_f64() {
                let cause = format!(
                    "it is too slow, at {} bytes in {:.0?}",
                    self.received,
                    self.start.elapsed()
                );
                return Err(io::Error::new(io::ErrorKind::TimedOut, cause));
            }
            (self.start, self.received) = (Instant::now(), 0);
        }
        Ok(len)
    }
}

/// Stops as soon as the input runs past the expected size.
pub(super) fn copy_verified(
    file: &Download,
    mut input: impl Read,
    mut output: impl Write,
) -> Result<(), Failure> {
    let (mut hasher, mut found, mut is_html) = (Sha256::new(), 0, false);
    let mut buffer = vec![0; 1 << 16];
    while found <= file.bytes {
        let chunk = match input.read(&mut buffer) {
            Ok(0) => break,
            Ok(len) => &buffer[..len],
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) => return Err(Failure::Read(error)),
        };
        is_html |= found == 0 && chunk.trim_ascii_start().starts_with(b"<");
        found += chunk.len() as u64;
        hasher.update(chunk);
        output.write_all(chunk).map_err(Failure::Disk)?;
    }
    let sha256: String = hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
    Err(match found.cmp(&file.bytes) {
        std::cmp::Ordering::Equal if sha256 == file.sha256 => return Ok(()),
        _ if is_html => Failure::Html,
        std::cmp::Ordering::Greater => Failure::TooLong(file.bytes),
        std::cmp::Ordering::Less => Failure::TooShort { found, expected: file.bytes },
        std::cmp::Ordering::Equal => Failure::Checksum(sha256),
    })
}
