//! Data sets in NumPy's files.

mod array;
mod conversion;
mod images;
pub(crate) mod probe;
mod stored;

use std::path::{Path, PathBuf};
use stoker_store::expand_home;

use self::array::{Array, ArrayFile};
use super::ArrayDataset;
use super::array::Images;
use super::labelled::MAX_NUMBERED_CLASSES;
use crate::failure::{argument, bad_file};
use crate::{Depth, Layout, Result, Setting};

const IMAGE_NAMES: [&str; 5] = ["x", "images", "image", "data", "arr_0"];
const TARGET_NAMES: [&str; 6] = ["y", "labels", "label", "targets", "target", "arr_1"];

/// Images in a `.npy` or `.npz` file, of shape NHW, NHWC or NCHW.
///
/// `uint8`, `uint16` and `float32` keep their depth, and `bool` becomes `u8` black and white. All
/// other types become f32 with their values unchanged, which ToTensor does not scale: see
/// [`depth`](NpyBuilder::depth). A `.npy` file of 64 MiB or more [stays on disk](NpyBuilder::memory_map),
/// and each image is read when it is asked for.
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let keras = Npy::builder("mnist.npz").split("train").build()?;
/// let own = Npy::builder("images.npy").targets_file("labels.npy").build()?;
/// # Ok::<(), burn_stoker::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Npy;

impl Npy {
    /// Starts to describe the file at `path`.
    pub fn builder(path: impl AsRef<Path>) -> NpyBuilder {
        NpyBuilder {
            path: expand_home(path.as_ref()),
            split: None,
            images: None,
            targets: None,
            targets_file: None,
            layout: None,
            depth: None,
            memory_map: true,
        }
    }
}

/// The settings of an [`Npy`].
#[derive(Debug, Clone)]
#[must_use]
pub struct NpyBuilder {
    path: PathBuf,
    split: Option<String>,
    images: Option<String>,
    targets: Option<String>,
    targets_file: Option<PathBuf>,
    layout: Option<Layout>,
    depth: Option<Depth>,
    memory_map: bool,
}

impl NpyBuilder {
    /// Takes a `.npz` file's arrays named like `x_train` and `y_train`, or `train_images` and
    /// `train_labels`. Without it they are named like `x` and `y`, or `images` and `labels`.
    pub fn split(self, split: impl Into<String>) -> Self {
        Self { split: Some(split.into()), ..self }
    }

    /// The name of a `.npz` file's array of images.
    pub fn images(self, name: impl Into<String>) -> Self {
        Self { images: Some(name.into()), ..self }
    }

    /// The name of a `.npz` file's array of targets.
    pub fn targets(self, name: impl Into<String>) -> Self {
        Self { targets: Some(name.into()), ..self }
    }

    /// Another file that holds the targets.
    pub fn targets_file(self, path: impl AsRef<Path>) -> Self {
        Self { targets_file: Some(expand_home(path.as_ref())), ..self }
    }

    /// The order of an image's axes. It is needed unless exactly one end has four values or fewer.
    pub fn layout(self, layout: Layout) -> Self {
        Self { layout: Some(layout), ..self }
    }

    /// The depth to give the images, such as `U8` for bytes that were saved as `int64`. Values are
    /// not scaled, and one that does not fit is an error.
    pub fn depth(self, depth: Depth) -> Self {
        Self { depth: Some(depth), ..self }
    }

    /// Whether a `.npy` file of 64 MiB or more stays on disk, as with NumPy's `mmap_mode`. That is the default,
    /// and a file that is then saved over is an error. With `false` it is read into memory, which spares each
    /// image a system call. A file in Fortran order always is.
    pub fn memory_map(self, memory_map: bool) -> Self {
        Self { memory_map, ..self }
    }

    /// Opens the images, with a class index each.
    pub fn build(&self) -> Result<ArrayDataset> {
        self.build_with(|array, index, row| match *row {
            [label] if (label as usize).min(MAX_NUMBERED_CLASSES - 1) as f64 == label => {
                Ok(label as usize)
            }
            [label] => Err(bad_file(
                &array.path,
                format!("the label {label} is no class index below {MAX_NUMBERED_CLASSES}"),
            )
            .with_fix("number the classes from 0, or use {}", [Setting::Values])
            .with_samples([index])),
            _ => Err(bad_file(
                &array.path,
                format!("its shape {:?} is not one label for each image", array.shape),
            )
            .with_fix("use {}", [Setting::Values])),
        })
    }

    /// Opens the images, with a row of numbers each: regression values, or a 0 or 1 for each class.
    pub fn build_values(&self) -> Result<ArrayDataset<Vec<f32>>> {
        self.build_with(|_, _, row| Ok(row.iter().map(|&value| value as f32).collect()))
    }

    /// Opens the images alone, for inference.
    pub fn build_unlabelled(&self) -> Result<ArrayDataset<()>> {
        let images = self.open_images()?;
        let targets = vec![(); images.len()];
        ArrayDataset::from_images(images, targets)
    }

    fn build_with<T>(
        &self,
        target: impl Fn(&Array, usize, &[f64]) -> Result<T>,
    ) -> Result<ArrayDataset<T>> {
        let images = self.open_images()?;
        let path = self.targets_file.as_ref().unwrap_or(&self.path);
        let file = ArrayFile::open(path)?;
        if self.targets_file.is_none() && matches!(file, ArrayFile::Single(..)) {
            return Err(argument("a .npy file holds no targets")
                .with_fix("set {}, or use {}", [Setting::TargetsFile, Setting::Unlabelled])
                .with_path(path));
        }
        let array =
            self.choose(path, file, self.targets.as_deref(), &TARGET_NAMES, Setting::TargetsArray)?;
        let (columns, column_stride) = match *array.shape {
            [rows] if rows == images.len() => (1, 0),
            [rows, columns] if rows == images.len() && columns > 0 => (columns, array.strides[1]),
            _ => {
                return Err(bad_file(
                    &array.path,
                    format!(
                        "its shape {:?} is not a row for each of {} images; use the targets of the same split",
                        array.shape,
                        images.len()
                    ),
                ));
            }
        };
        let value_at = array.reader();
        let row = |index| {
            (0..columns)
                .map(|column| value_at(index * array.strides[0] + column * column_stride))
                .collect::<Vec<_>>()
        };
        let targets = (0..images.len())
            .map(|index| target(&array, index, &row(index)))
            .collect::<Result<Vec<_>>>()?;
        ArrayDataset::from_images(images, targets)
    }

    fn open_images(&self) -> Result<Images> {
        let array = self.choose(
            &self.path,
            ArrayFile::open(&self.path)?,
            self.images.as_deref(),
            &IMAGE_NAMES,
            Setting::ImagesArray,
        )?;
        images::images(array, self.layout, self.depth)
    }

    fn choose(
        &self,
        path: &Path,
        mut file: ArrayFile,
        wanted: Option<&str>,
        usual: &[&str],
        setting: Setting,
    ) -> Result<Array> {
        if let ArrayFile::Single(..) = file {
            if wanted.is_some() || (self.split.is_some() && path == self.path) {
                return Err(argument(
                    "a .npy file holds one array with no name; drop the name and the split",
                )
                .with_path(path));
            }
            return file.read("", self.memory_map && setting == Setting::ImagesArray);
        }
        let names = file.names();
        let is_usual = |name: &str, usual: &str| match &self.split {
            Some(split) => [format!("{usual}_{split}"), format!("{split}_{usual}")]
                .iter()
                .any(|full| name.eq_ignore_ascii_case(full)),
            None => {
                name.eq_ignore_ascii_case(usual)
                    || (names.len() == 1 && (setting == Setting::ImagesArray || path != self.path))
            }
        };
        let is_wanted = |name: &&String| {
            wanted.map_or_else(
                || usual.iter().any(|usual| is_usual(name, usual)),
                |wanted| *name == wanted,
            )
        };
        match names.iter().filter(is_wanted).collect::<Vec<_>>()[..] {
            [name] => file.read(name, false),
            _ => Err(argument(format!(
                "which of its arrays {names:?} holds the {} is not clear",
                setting.name()
            ))
            .with_fix("set {}, or name one with {}", [Setting::Split, setting])
            .with_path(path)),
        }
    }
}
