//! One attempt at one mirror.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use reqwest::StatusCode;
use sha2::{Digest, Sha256};

use super::Download;
use crate::net::{self, MAX_REDIRECTS, Reply};
use crate::progress::progress_bar;

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    /// No other mirror would help.
    #[error(transparent)]
    Disk(#[from] io::Error),
    #[error(transparent)]
    Request(#[from] net::Failure),
    #[error("it answers {0}")]
    Status(StatusCode),
    #[error("it redirects more than {MAX_REDIRECTS} times")]
    Redirects,
    #[error("it is an HTML page")]
    Html,
    #[error("it has more than the {0} bytes expected")]
    TooLong(u64),
    #[error("it has {found} of the {expected} bytes expected")]
    TooShort { found: u64, expected: u64 },
    #[error("its SHA-256 is {0}")]
    Checksum(String),
}

pub(super) fn download(
    file: &Download,
    http: &reqwest::Client,
    url: &str,
    destination: &Path,
) -> Result<(), Failure> {
    let mut reply = get(file, http, url)?;
    let progress = progress_bar(file.bytes, &file.name);
    let (mut output, mut verifier) = (File::create(destination)?, Verifier::new(file));
    while verifier.found <= file.bytes
        && let Some(chunk) = reply.chunk()?
    {
        verifier.write_all(&chunk)?;
        output.write_all(&chunk)?;
        progress.inc(chunk.len() as u64);
    }
    verifier.finish()?;
    Ok(output.sync_all()?)
}

/// The reply at the end of any redirects.
fn get(file: &Download, http: &reqwest::Client, url: &str) -> Result<Reply, Failure> {
    let mut request = http.get(url);
    for _ in 0..=MAX_REDIRECTS {
        let built = request.header("accept-encoding", "identity").build();
        let reply = Reply::to(built.map_err(net::Failure::from)?, http, file.timeout)?;
        match reply.location() {
            Some(next) => request = http.get(next),
            None if reply.status().is_success() => return Ok(reply),
            None => return Err(Failure::Status(reply.status())),
        }
    }
    Err(Failure::Redirects)
}

/// Tells whether what is written to it is the expected file.
pub(super) struct Verifier<'a> {
    file: &'a Download,
    hasher: Sha256,
    found: u64,
    is_html: bool,
}

impl<'a> Verifier<'a> {
    pub fn new(file: &'a Download) -> Self {
        Self { file, hasher: Sha256::new(), found: 0, is_html: false }
    }

    pub fn finish(self) -> Result<(), Failure> {
        let Self { file, hasher, found, is_html } = self;
        let sha256: String = hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
        Err(match found.cmp(&file.bytes) {
            std::cmp::Ordering::Equal if sha256 == file.sha256 => return Ok(()),
            _ if is_html => Failure::Html,
            std::cmp::Ordering::Greater => Failure::TooLong(file.bytes),
            std::cmp::Ordering::Less => Failure::TooShort { found, expected: file.bytes },
            std::cmp::Ordering::Equal => Failure::Checksum(sha256),
        })
    }
}

impl Write for Verifier<'_> {
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
        self.is_html |= self.found == 0 && chunk.trim_ascii_start().starts_with(b"<");
        self.found += chunk.len() as u64;
        self.hasher.update(chunk);
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
