//! Data sets of Parquet files, of WebDataset shards, and on the Hugging Face Hub.

mod builder;
mod objects;
mod opened;
mod settings;
mod targets;

use std::path::Path;

use stoker_store::shards::Format;

pub(crate) use self::opened::Opened;
pub use self::settings::ShardsBuilder;
use super::ImageFiles;
use crate::Result;

/// Images in a column of Parquet files, as the Hugging Face Hub keeps them. It needs the `parquet` feature.
///
/// The files are given as one file, a pattern, or a folder, whose splits are found as on the Hub.
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let train = Parquet::open("s3://bucket/imagenet/data/train-*.parquet")?;
/// let test = Parquet::builder("cifar100").split("test").label_column("fine_label").build()?;
/// # Ok::<(), burn_stoker::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Parquet;

impl Parquet {
    /// Opens the training split, with one class for each image.
    pub fn open(files: impl AsRef<Path>) -> Result<ImageFiles> {
        Self::builder(files).build()
    }

    /// Starts to describe the data in `files`.
    pub fn builder(files: impl AsRef<Path>) -> ShardsBuilder {
        ShardsBuilder::new(files.as_ref(), Some(Format::Parquet))
    }
}

/// Tar files in which the members of a sample share the start of their names: `0001.jpg`, `0001.cls`.
///
/// A field such as `cls` or `seg.png` is a column, and so is each key of a JSON field, such as
/// `json.label`. Shards with no `stoker.index` beside them are indexed when they are first opened,
/// which reads remote ones whole.
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let train = WebDataset::open("https://host/train-{0000..1023}.tar")?;
/// let captioned = WebDataset::builder("cc3m").build_text("txt")?;
/// # Ok::<(), burn_stoker::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct WebDataset;

impl WebDataset {
    /// Opens the training split, with one class for each image.
    pub fn open(shards: impl AsRef<Path>) -> Result<ImageFiles> {
        Self::builder(shards).build()
    }

    /// Starts to describe the data in `shards`: one file, a pattern or a folder.
    pub fn builder(shards: impl AsRef<Path>) -> ShardsBuilder {
        ShardsBuilder::new(shards.as_ref(), Some(Format::WebDataset))
    }
}

/// A data set on the Hugging Face Hub: of Parquet files, WebDataset shards, zip files or folders of
/// images. It needs the `remote` feature, and most need `parquet`.
///
/// It is read at the commit that its revision has when it is opened. `HF_TOKEN`, `HF_HUB_OFFLINE` and
/// the like mean what they do in Python, and the files that Python has downloaded are used.
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let train = HubDataset::open("uoft-cs/cifar10")?;
/// let test = HubDataset::builder("uoft-cs/cifar10@v1.0").split("test").build()?;
/// # Ok::<(), burn_stoker::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct HubDataset;

impl HubDataset {
    /// Opens the training split, with one class for each image.
    pub fn open(name: impl AsRef<str>) -> Result<ImageFiles> {
        Self::builder(name).build()
    }

    /// Starts to describe the data set `OWNER/NAME`, or `OWNER/NAME@REVISION` with a branch, a tag or a commit.
    pub fn builder(name: impl AsRef<str>) -> ShardsBuilder {
        let name = name.as_ref().trim_start_matches("hf://datasets/");
        let (name, revision) = name.split_at(name.find('@').unwrap_or(name.len()));
        ShardsBuilder::new(
            format!("hf://datasets/{name}{}", revision.replace('/', "%2F")).as_ref(),
            None,
        )
    }
}
