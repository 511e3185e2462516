//! CIFAR-10 and CIFAR-100: finding their files, loose or in the archive.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;

use super::cifar_records::{Labelling, Records};
use super::{
    ArrayDataset, BuiltinBuilder, Location, Official, Open, Split, cifar_classes, not_found,
};
use crate::failure::{bad_file, failed_read};
use crate::{Result, Setting};

const MIRRORS: [&str; 2] =
    ["https://www.cs.toronto.edu/~kriz/", "https://cave.cs.toronto.edu/kriz/"];
const READ_BUFFER: usize = 1 << 18;

/// Ten classes of small colour photos, by Krizhevsky, Nair and Hinton.
///
/// 50,000 training and 10,000 test images of 32x32 RGB `u8`, from the official binary files or
/// the Python ones that torchvision keeps, which are read as data with nothing executed. The root
/// can be their folder, the one above it, or the archive, which is read without unpacking.
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let train = Cifar10::builder().download(true).train()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Cifar10;

/// Like [`Cifar10`], with 100 classes in 20 groups.
#[derive(Debug, Clone)]
pub struct Cifar100 {
    coarse_labels: bool,
}

impl Cifar10 {
    /// Starts to say where the files are.
    pub fn builder() -> BuiltinBuilder<Self> {
        BuiltinBuilder::new(Self)
    }
}

impl Cifar100 {
    /// Starts to say where the files are.
    pub fn builder() -> BuiltinBuilder<Self> {
        BuiltinBuilder::new(Self { coarse_labels: false })
    }
}

impl BuiltinBuilder<Cifar100> {
    /// Whether to label each image with its group, not its class. The default is the class.
    pub fn coarse_labels(mut self, coarse_labels: bool) -> Self {
        self.dataset.coarse_labels = coarse_labels;
        self
    }
}

impl Open for Cifar10 {
    fn open(&self, location: &Location, split: Split) -> Result<ArrayDataset> {
        let files = Files {
            editions: [
                Edition::binary("cifar-10-batches-bin", "cifar-10-binary.tar"),
                Edition::python("cifar-10-batches-py", "cifar-10-python.tar"),
            ],
            archive: Official {
                name: "cifar-10-binary.tar.gz",
                bytes: 170_052_171,
                sha256: "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd",
            },
            stems: match split {
                Split::Train => &[
                    "data_batch_1",
                    "data_batch_2",
                    "data_batch_3",
                    "data_batch_4",
                    "data_batch_5",
                ],
                Split::Test => &["test_batch"],
            },
            labelling: Labelling {
                bytes: 1,
                chosen_byte: 0,
                pickle_key: "labels",
                classes: cifar_classes::TEN,
            },
        };
        files.open(location)
    }
}

impl Open for Cifar100 {
    fn open(&self, location: &Location, split: Split) -> Result<ArrayDataset> {
        let files = Files {
            editions: [
                Edition::binary("cifar-100-binary", "cifar-100-binary.tar"),
                Edition::python("cifar-100-python", "cifar-100-python.tar"),
            ],
            archive: Official {
                name: "cifar-100-binary.tar.gz",
                bytes: 168_513_733,
                sha256: "58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec",
            },
            stems: match split {
                Split::Train => &["train"],
                Split::Test => &["test"],
            },
            labelling: match self.coarse_labels {
                true => Labelling {
                    bytes: 2,
                    chosen_byte: 0,
                    pickle_key: "coarse_labels",
                    classes: cifar_classes::COARSE,
                },
                false => Labelling {
                    bytes: 2,
                    chosen_byte: 1,
                    pickle_key: "fine_labels",
                    classes: cifar_classes::FINE,
                },
            },
        };
        files.open(location)
    }
}

/// One of the two forms in which the files are published.
struct Edition {
    folder: &'static str,
    /// Without its `.gz`, which some browsers strip as they download.
    archive: &'static str,
    suffix: &'static str,
}

impl Edition {
    fn binary(folder: &'static str, archive: &'static str) -> Self {
        Self { folder, archive, suffix: ".bin" }
    }

    fn python(folder: &'static str, archive: &'static str) -> Self {
        Self { folder, archive, suffix: "" }
    }
}

/// The files of one split.
struct Files {
    editions: [Edition; 2],
    archive: Official,
    stems: &'static [&'static str],
    labelling: Labelling,
}

impl Files {
    fn open(&self, location: &Location) -> Result<ArrayDataset> {
        let root = location.root()?;
        let paths_in = |folder: PathBuf, edition: &Edition| {
            self.stems.iter().map(|stem| folder.join(format!("{stem}{}", edition.suffix))).collect()
        };
        let sets: Vec<Vec<PathBuf>> = self
            .editions
            .iter()
            .flat_map(|edition| {
                [root.join(edition.folder), root.clone()].map(|folder| paths_in(folder, edition))
            })
            .collect();
        if let Some(paths) = sets.iter().find(|paths| paths.iter().all(|path| path.is_file())) {
            return self.read_loose(paths);
        }
        let archives = self.editions.iter().flat_map(|edition| {
            [".gz", ""].map(|suffix| root.join(format!("{}{suffix}", edition.archive)))
        });
        if let Some(archive) =
            std::iter::once(root.clone()).chain(archives).find(|archive| archive.is_file())
        {
            return self.read_archive(&archive);
        }
        if location.download {
            return self.read_archive(&location.fetch(&self.archive, &MIRRORS, &root)?);
        }
        let partial = sets.iter().find(|paths| paths.iter().any(|path| path.is_file()));
        Err(match partial.and_then(|paths| paths.iter().find(|path| !path.is_file())) {
            Some(file) => not_found(file, "it is missing".into())
                .with_fix("unpack the archive again, or fetch it with {}", [Setting::Download]),
            None => not_found(
                &root,
                format!("neither {}/ nor {} is here", self.editions[0].folder, self.archive.name),
            )
            .with_fix("put one of them here, or fetch it with {}", [Setting::Download]),
        })
    }

    fn read_loose(&self, paths: &[PathBuf]) -> Result<ArrayDataset> {
        let mut records = Records::new(self.labelling, paths.len());
        for (position, path) in paths.iter().enumerate() {
            let file = File::open(path).map_err(|error| failed_read(path, error))?;
            let len = file.metadata().map_err(|error| failed_read(path, error))?.len();
            records.read(position, path, len, BufReader::with_capacity(READ_BUFFER, file))?;
        }
        records.into_dataset()
    }

    /// Nothing is written, so no member's name or link can reach the disk.
    fn read_archive(&self, path: &Path) -> Result<ArrayDataset> {
        let failed = |error| failed_read(path, error);
        let mut file = BufReader::with_capacity(READ_BUFFER, File::open(path).map_err(failed)?);
        let content: Box<dyn Read> = match file.fill_buf().map_err(failed)? {
            [0x1f, 0x8b, ..] => {
                Box::new(BufReader::with_capacity(READ_BUFFER, MultiGzDecoder::new(file)))
            }
            _ => Box::new(file),
        };
        let mut archive = tar::Archive::new(content);
        let mut records = Records::new(self.labelling, self.stems.len());
        for member in archive.entries().map_err(failed)? {
            let member = member.map_err(failed)?;
            let name = member
                .path()
                .map_err(failed)?
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            let position = self
                .stems
                .iter()
                .position(|stem| *stem == name.strip_suffix(".bin").unwrap_or(&name));
            if let Some(position) = position.filter(|_| member.header().entry_type().is_file()) {
                records.read(position, &path.join(name), member.size(), member)?;
            }
        }
        // gzip verifies its checksum at the very end.
        io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(failed)?;
        if let Some(position) = records.missing() {
            return Err(bad_file(
                path,
                format!(
                    "it holds no file {}.bin; replace it with {}",
                    self.stems[position], self.archive.name
                ),
            ));
        }
        records.into_dataset()
    }
}
