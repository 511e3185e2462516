//! Verified downloads, and the folder that they go to.

mod transfer;

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use stoker_core::failure::{argument, bad_file};
use stoker_core::{Error, ErrorKind, Result, printable, warn};

use self::transfer::Verifier;
use crate::file_lock::{self, FileLock, Stale};
use crate::net::Transport;

const CACHE_VARIABLE: &str = "BURN_STOKER_CACHE";
const PROXY_VARIABLES: [&str; 6] =
    ["ALL_PROXY", "all_proxy", "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];

/// Where datasets are kept when no root is given: the folder that `BURN_STOKER_CACHE` names, or
/// else `burn-stoker` in the user's cache folder.
pub fn cache_dir() -> Result<PathBuf> {
    match std::env::var_os(CACHE_VARIABLE) {
        Some(folder) if !folder.is_empty() => Ok(folder.into()),
        _ => dirs::cache_dir().map(|cache| cache.join("burn-stoker")).ok_or_else(|| {
            Error::new(
                ErrorKind::NotFound,
                format!("this user has no cache folder; give a root, or set {CACHE_VARIABLE}"),
            )
        }),
    }
}

/// A file of known size and SHA-256, and the mirrors that serve it.
///
/// Redirects are followed, and `ALL_PROXY`, `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` obeyed, for
/// HTTP and SOCKS proxies. Certificates are checked against the system's roots and Mozilla's. A
/// progress bar shows when standard error is a terminal.
#[derive(Debug, Clone)]
#[must_use]
pub struct Download {
    name: String,
    bytes: u64,
    sha256: String,
    mirrors: Vec<String>,
    timeout: Duration,
}

impl Download {
    /// The file called `name`. `sha256` is in hexadecimal.
    pub fn new(name: impl Into<String>, bytes: u64, sha256: &str) -> Self {
        Self {
            name: name.into(),
            bytes,
            sha256: sha256.to_ascii_lowercase(),
            mirrors: Vec::new(),
            timeout: Duration::from_secs(30),
        }
    }

    /// Adds a base URL, to which the name is appended. Mirrors are tried in order.
    pub fn mirror(mut self, base_url: impl Into<String>) -> Self {
        self.mirrors.push(base_url.into());
        self
    }

    /// How long a mirror may stay silent, or send less than a kilobyte a second, before the next is
    /// tried. The default is 30 seconds.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Makes sure that `folder` holds the file, and gives its path.
    ///
    /// The file takes its name only once it is whole and verified. Of several processes, one
    /// downloads and the others wait for it, for as long as it is not suspended.
    ///
    /// # Errors
    /// If every mirror fails, or the folder holds another file of that name, which is left alone.
    pub fn fetch(&self, folder: impl AsRef<Path>) -> Result<PathBuf> {
        self.validate()?;
        let folder = folder.as_ref();
        let path = folder.join(&self.name);
        if !path.exists() {
            fs::create_dir_all(folder).map_err(|error| Error::io(folder, error))?;
            let lock = lock(&folder.join(format!(".{}.lock", self.name)))?;
            if !path.exists() {
                // A suspended holder of the lock may yet go on writing its own partial file.
                let mark = match lock {
                    Some(_) => String::new(),
                    None => format!(".{:x}", RandomState::new().hash_one(0)),
                };
                self.download(&folder.join(format!(".{}{mark}.part", self.name)), &path)?;
                return Ok(path);
            }
        }
        let mut verifier = Verifier::new(self);
        File::open(&path)
            .and_then(|file| io::copy(&mut file.take(self.bytes.saturating_add(1)), &mut verifier))
            .map_err(|error| Error::io(&path, error))?;
        match verifier.finish() {
            Ok(()) => Ok(path),
            Err(failure) => Err(bad_file(
                &path,
                format!(
                    "it is not the expected file ({failure}); move it away to download it again"
                ),
            )),
        }
    }

    fn validate(&self) -> Result<()> {
        if Path::new(&self.name).file_name() != Some(self.name.as_ref()) {
            return Err(argument(format!(
                "{:?} is not a plain file name; put any folder in the mirror's URL",
                self.name
            )));
        }
        if self.sha256.len() != 64 || !self.sha256.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return Err(argument(format!(
                "{:?} is not a SHA-256; give 64 hexadecimal digits",
                self.sha256
            )));
        }
        Ok(())
    }

    fn download(&self, partial: &Path, path: &Path) -> Result<()> {
        let mut proxies = PROXY_VARIABLES.iter().filter_map(|name| std::env::var(name).ok());
        let proxy = proxies.find(|url| !url.is_empty());
        let http = Transport { proxy, ..Transport::new(self.timeout) }.build();
        let (http, mut failures) = (http.map_err(|error| error.with_path(path))?, String::new());
        for mirror in &self.mirrors {
            let url = format!("{}/{}", mirror.trim_end_matches('/'), self.name);
            let outcome = transfer::download(self, &http, &url, partial);
            if outcome.is_err() {
                // The next attempt overwrites it anyway.
                let _ = fs::remove_file(partial);
            }
            match outcome {
                Ok(()) => return fs::rename(partial, path).map_err(|error| Error::io(path, error)),
                Err(transfer::Failure::Disk(error)) => return Err(Error::io(path, error)),
                Err(failure) => failures += &format!("{url}: {failure}; "),
            }
        }
        let message = format!(
            "no mirror delivered it: {failures}fetch {} ({} bytes, SHA-256 {}) another way, and put it at this path",
            self.name, self.bytes, self.sha256
        );
        Err(Error::new(ErrorKind::Download, message).with_path(path))
    }
}

/// `None` if its holder has stopped. The file stays, since removing it would let two processes lock
/// two different files.
fn lock(path: &Path) -> Result<Option<FileLock>> {
    let try_lock = || {
        FileLock::try_new(path).map_err(|error| {
            Error::io(path, error)
                .with_context("cannot lock it, so download to a writable, local disk")
        })
    };
    let mut held = try_lock()?;
    if held.is_none() {
        let path = printable(&path.to_string_lossy());
        warn(format_args!("waiting for another process's download, which holds {path}"));
    }
    while held.is_none() {
        match file_lock::wait_for(path) {
            Ok(()) => held = try_lock()?,
            Err(Stale) => break,
        }
    }
    Ok(held)
}
