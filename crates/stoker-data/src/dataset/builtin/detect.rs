//! Telling which well-known dataset a folder or an archive holds.

use std::path::{Path, PathBuf};

use super::{
    ArrayDataset, Cifar10, Cifar100, Emnist, Location, Open, Split, idx, mnist, not_found,
};
use crate::Result;
use crate::failure::incompatible;

/// The folders that downloads and archives make.
const FOLDERS: &str = "mnist MNIST/raw fashion-mnist FashionMNIST/raw kmnist KMNIST/raw raw emnist \
    EMNIST/raw gzip cifar-10-batches-bin cifar-10-batches-py cifar-100-binary cifar-100-python";
const EMNIST: [Emnist; 6] = [
    Emnist::ByClass,
    Emnist::ByMerge,
    Emnist::Balanced,
    Emnist::Letters,
    Emnist::Digits,
    Emnist::Mnist,
];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Format {
    Idx,
    Emnist(Emnist),
    Cifar10,
    Cifar100,
}

/// Files of a well-known dataset.
#[derive(Debug, Clone)]
pub(crate) struct Found {
    format: Format,
    root: PathBuf,
    /// What to give to get these files and no others.
    pub path: PathBuf,
    pub splits: Vec<&'static str>,
}

/// The one dataset at `path`, if there is any.
pub(crate) fn only(path: &Path) -> Result<Option<Found>> {
    let mut found = find(path);
    if found.len() > 1 {
        let paths: Vec<_> = found.iter().map(|each| &each.path).collect();
        let cause = format!("it holds several datasets; give one of {paths:?}");
        return Err(incompatible(cause).with_path(path));
    }
    Ok(found.pop())
}

/// Every dataset at `path`: a folder, the one above it, an archive, or one of the IDX files.
fn find(path: &Path) -> Vec<Found> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    if path.is_file() {
        if [".tar", ".tar.gz", ".tgz"].iter().any(|ending| name.ends_with(ending))
            && name.contains("cifar")
            // Such as `cifar10-train-0000.tar`, which is a shard.
            && !name.contains("000")
        {
            let format = if name.contains("100") { Format::Cifar100 } else { Format::Cifar10 };
            return vec![Found {
                format,
                root: path.into(),
                path: path.into(),
                splits: vec!["train", "test"],
            }];
        }
        let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
        let is_named = |found: &Found| match found.format {
            Format::Idx => !name.starts_with("emnist"),
            Format::Emnist(variant) => {
                name.starts_with(&format!("emnist-{variant:?}").to_lowercase())
            }
            _ => false,
        };
        return loose_in(folder)
            .into_iter()
            .filter(|found| name.contains("-ubyte") && is_named(found))
            .collect();
    }
    let mut found = loose_in(path);
    if found.is_empty() {
        found.extend(FOLDERS.split_whitespace().flat_map(|folder| loose_in(&path.join(folder))));
    }
    for (format, stem) in [(Format::Cifar10, "cifar-10"), (Format::Cifar100, "cifar-100")] {
        let archive = ["binary.tar.gz", "binary.tar", "python.tar.gz", "python.tar"]
            .map(|ending| path.join(format!("{stem}-{ending}")))
            .into_iter()
            .find(|archive| archive.is_file());
        if let Some(archive) = archive.filter(|_| found.iter().all(|loose| loose.format != format))
        {
            found.extend(find(&archive));
        }
    }
    found
}

fn loose_in(folder: &Path) -> Vec<Found> {
    let idx = |stem: String| {
        idx::find(folder, &format!("{stem}-images"), 3)
            .or_else(|| idx::find(folder, &format!("{stem}-labels"), 1))
    };
    let cifar = |stem: &str| {
        [".bin", ""]
            .map(|suffix| folder.join(format!("{stem}{suffix}")))
            .into_iter()
            .find(|file| file.is_file())
    };
    let first_file = |format: Format, split: &str| match (format, split) {
        (Format::Idx, "train") => idx("train".into()),
        (Format::Idx, _) => idx("t10k".into()),
        (Format::Emnist(variant), _) => idx(format!("emnist-{variant:?}-{split}").to_lowercase()),
        (Format::Cifar10, "train") => {
            (1..=5).find_map(|number| cifar(&format!("data_batch_{number}")))
        }
        (Format::Cifar10, _) => cifar("test_batch"),
        (Format::Cifar100, _) => cifar(split),
    };
    let in_format = |format: Format| {
        let (splits, files): (Vec<_>, Vec<_>) = ["train", "test"]
            .into_iter()
            .filter_map(|split| Some((split, first_file(format, split)?)))
            .unzip();
        let file = files.into_iter().next()?;
        let path = if let Format::Emnist(_) = format { file } else { folder.into() };
        Some(Found { format, root: folder.into(), path, splits })
    };
    [Format::Idx, Format::Cifar10, Format::Cifar100]
        .into_iter()
        .chain(EMNIST.map(Format::Emnist))
        .filter_map(in_format)
        .collect()
}

impl Found {
    pub fn open(&self, is_train: bool) -> Result<ArrayDataset> {
        let location = Location { root: Some(self.root.clone()), ..Location::default() };
        let split = if is_train { Split::Train } else { Split::Test };
        match self.format {
            Format::Idx => self.open_idx(if is_train { "train" } else { "t10k" }),
            Format::Emnist(variant) => variant.open(&location, split),
            Format::Cifar10 => Cifar10.open(&location, split),
            Format::Cifar100 => Cifar100::builder().dataset.open(&location, split),
        }
    }

    fn open_idx(&self, prefix: &str) -> Result<ArrayDataset> {
        let find = |kind: &str, axes| {
            idx::find(&self.root, &format!("{prefix}-{kind}"), axes).ok_or_else(|| {
                not_found(
                    &self.root,
                    format!(
                        "{prefix}-{kind}-idx{axes}-ubyte is not here; put it beside the other files"
                    ),
                )
            })
        };
        let labels = find("labels", 1)?;
        let pair = idx::read_pair(&find("images", 3)?, &labels, 0..=u8::MAX)?;
        let classes = match mnist::likely_classes(&pair.labels, &labels) {
            Some(names) => names.map(String::from).to_vec(),
            None => crate::dataset::labelled::numbered_classes(&pair.labels),
        };
        pair.into_dataset(classes)
    }
}
