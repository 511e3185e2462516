//! The well-known datasets, and the builder that finds or fetches their files.

mod cifar;
mod cifar_classes;
mod cifar_records;
pub(crate) mod detect;
mod emnist;
mod idx;
mod mnist;
mod pickle;

use std::path::{Path, PathBuf};

pub use cifar::{Cifar10, Cifar100};
pub use emnist::Emnist;
pub use mnist::{FashionMnist, Kmnist, Mnist};
use stoker_store::expand_home;

use super::ArrayDataset;
use crate::download::{Download, cache_dir};
use crate::{Error, ErrorKind, Result};

/// A dataset that [`BuiltinBuilder`] opens.
pub trait Builtin: sealed::Open {}

impl<D: sealed::Open> Builtin for D {}

mod sealed {
    use super::{ArrayDataset, PathBuf, Result};

    #[derive(Debug, Clone, Copy, PartialEq, Eq)]
    pub enum Split {
        Train,
        Test,
    }

    /// Where to look, and whether to download what is not there.
    #[derive(Debug, Clone, Default)]
    pub struct Location {
        pub root: Option<PathBuf>,
        pub download: bool,
        pub mirrors: Vec<String>,
    }

    pub trait Open {
        fn open(&self, location: &Location, split: Split) -> Result<ArrayDataset>;
    }
}

use sealed::{Location, Open, Split};

/// Says where a dataset's files are, then reads a split into memory.
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let cifar = Cifar100::builder().root("data").coarse_labels(true).download(true);
/// let (train, test) = (cifar.train()?, cifar.test()?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// | dataset | is found in the root as |
/// |---|---|
/// | `Mnist`, `FashionMnist`, `Kmnist` | IDX files, gzipped or not: loose, in `mnist/` (and so on), or in torchvision's `MNIST/raw/` |
/// | `Emnist` | the files of NIST's `gzip.zip`, unzipped; it is never downloaded |
/// | `Cifar10`, `Cifar100` | the binary or the Python edition, as a folder or as its archive; unpack that to open it faster |
///
/// A split is read whole into memory. The default root is the folder that `BURN_STOKER_CACHE` names, or `burn-stoker` in your cache folder.
///
/// A [download](crate::download::Download) tries each mirror, gives one up after 30 seconds of under a kilobyte a second, and takes its
/// final name only once its SHA-256 is right. Of several processes, one downloads and the others wait. Files that you put in place are
/// judged by their structure, not by a checksum.
#[derive(Debug, Clone)]
#[must_use]
pub struct BuiltinBuilder<D> {
    dataset: D,
    location: Location,
}

impl<D: Builtin> BuiltinBuilder<D> {
    fn new(dataset: D) -> Self {
        Self { dataset, location: Location::default() }
    }

    /// The folder that holds the files, or the one above it. The default is [`cache_dir`].
    pub fn root(mut self, root: impl AsRef<Path>) -> Self {
        self.location.root = Some(root.as_ref().to_owned());
        self
    }

    /// Whether to download missing files into the root. The default is not to.
    pub fn download(mut self, download: bool) -> Self {
        self.location.download = download;
        self
    }

    /// A base URL to download from, in place of the built-in ones. Each call adds one.
    pub fn mirror(mut self, base_url: impl Into<String>) -> Self {
        self.location.mirrors.push(base_url.into());
        self
    }

    /// The training split.
    pub fn train(&self) -> Result<ArrayDataset> {
        self.dataset.open(&self.location, Split::Train)
    }

    /// The test split.
    pub fn test(&self) -> Result<ArrayDataset> {
        self.dataset.open(&self.location, Split::Test)
    }
}

/// A file as its publisher serves it.
struct Official {
    name: &'static str,
    bytes: u64,
    sha256: &'static str,
}

impl Location {
    fn root(&self) -> Result<PathBuf> {
        self.root.as_deref().map_or_else(cache_dir, |root| Ok(expand_home(root)))
    }

    fn fetch(&self, file: &Official, default_mirrors: &[&str], folder: &Path) -> Result<PathBuf> {
        let download = Download::new(file.name, file.bytes, file.sha256);
        let download = match self.mirrors.as_slice() {
            [] => default_mirrors.iter().copied().fold(download, Download::mirror),
            mirrors => mirrors.iter().fold(download, Download::mirror),
        };
        download.fetch(folder)
    }
}

fn not_found(root: &Path, message: String) -> Error {
    Error::new(ErrorKind::NotFound, message).with_path(root)
}
