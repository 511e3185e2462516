//! Datasets in NumPy's files.

pub(super) mod array;
mod conversion;
mod images;
pub(crate) mod probe;
pub(crate) mod sample;
mod stored;

use std::path::Path;

use stoker_store::expand_home;

use self::array::{Array, ArrayFile};
use super::ArrayDataset;
use super::array::Images;
use super::labelled::MAX_NUMBERED_CLASSES;
use super::options::Options;
use crate::failure::{argument, bad_file};
use crate::{Result, Setting};

const IMAGE_NAMES: [&str; 5] = ["x", "images", "image", "data", "arr_0"];
const TARGET_NAMES: [&str; 6] = ["y", "labels", "label", "targets", "target", "arr_1"];

/// The images in the file at `path`, and their targets.
pub(crate) struct Arrays<'a> {
    pub path: &'a Path,
    pub split: Option<&'a str>,
    pub options: &'a Options,
}

impl Arrays<'_> {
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
        let other = self.options.targets_file.as_deref().map(expand_home);
        let path = other.as_deref().unwrap_or(self.path);
        let file = ArrayFile::open(path)?;
        if other.is_none() && matches!(file, ArrayFile::Single(..)) {
            return Err(argument("a .npy file holds no targets")
                .with_fix("set {}, or use {}", [Setting::TargetsFile, Setting::Unlabelled])
                .with_path(path));
        }
        let array = self.choose(
            path,
            file,
            self.options.targets_array.as_deref(),
            &TARGET_NAMES,
            Setting::TargetsArray,
        )?;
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
            self.path,
            ArrayFile::open(self.path)?,
            self.options.images_array.as_deref(),
            &IMAGE_NAMES,
            Setting::ImagesArray,
        )?;
        images::images(array, self.options.layout, self.options.depth)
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
            return file.read(
                "",
                self.options.memory_map != Some(false) && setting == Setting::ImagesArray,
            );
        }
        let names = file.names();
        let is_usual = |name: &str, usual: &str| match self.split {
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
                if setting == Setting::ImagesArray { "images" } else { "targets" }
            ))
            .with_fix("set {}, or name one with {}", [Setting::Split, setting])
            .with_path(path)),
        }
    }
}
