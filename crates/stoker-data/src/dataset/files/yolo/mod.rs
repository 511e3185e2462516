//! Boxes, polygons and poses in YOLO's format.

mod description;
mod rows;
mod yaml;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use stoker_core::warn;
use stoker_store::{Tree, extension_of, in_parallel};

pub(crate) use self::description::Description;
use self::description::NAME_LISTS;
use self::rows::RowForm;
use super::detection::{LABEL_FILES_AT_ONCE, Notes, id_of_file, sound_objects};
use super::layout::{chosen_split, is_image_folder};
use super::text::Text;
use super::{DetectionFiles, ImageFiles, Index, RotatedFiles};
use crate::dataset::labelled::{MAX_NUMBERED_CLASSES, numbered_classes};
use crate::failure::bad_file;
use crate::target::{Instance, Instances};
use crate::{Error, ErrorKind, Result, Storage};

/// Images with a text file of labels each, as ultralytics and Roboflow write them: boxes, polygons, poses
/// or [rotated boxes](YoloBuilder::build_rotated).
///
/// It is given as its `data.yaml`, under any name, or as its folder or archive, which need have none.
/// An image with no label file has no objects. Photos are turned upright, as ultralytics turns them.
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let train = Yolo::open("coco8/data.yaml")?;
/// let valid = Yolo::builder("coco8.zip").split("val").build()?;
/// # Ok::<(), burn_stoker::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Yolo;

impl Yolo {
    /// Reads the labels of the training split, without opening any image.
    pub fn open(data: impl AsRef<Path>) -> Result<DetectionFiles> {
        Self::builder(data).build()
    }

    /// Starts to describe the data that [`open`](Self::open) would read.
    pub fn builder(data: impl AsRef<Path>) -> YoloBuilder {
        YoloBuilder {
            data: data.as_ref().into(),
            split: None,
            classes: None,
            encoding: None,
            drop_bad_boxes: false,
            are_rotated: false,
            storage: Storage::new(),
        }
    }
}

/// The settings of a [`Yolo`].
#[derive(Debug, Clone)]
#[must_use]
pub struct YoloBuilder {
    data: PathBuf,
    split: Option<String>,
    classes: Option<Vec<String>>,
    encoding: Option<String>,
    drop_bad_boxes: bool,
    are_rotated: bool,
    storage: Storage,
}

impl YoloBuilder {
    /// `train`, which is the default, `val` or `test`.
    pub fn split(self, name: impl Into<String>) -> Self {
        Self { split: Some(name.into()), ..self }
    }

    /// The classes' names in label order, in place of any that the data has.
    pub fn classes(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { classes: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Whether to leave out a row that cannot be read, in place of refusing the data.
    /// [`DetectionFiles::bad_boxes`] lists them.
    pub fn drop_bad_boxes(self, drop_bad_boxes: bool) -> Self {
        Self { drop_bad_boxes, ..self }
    }

    /// The encoding of files with no byte-order mark, such as `"windows-1252"`. The default is UTF-8.
    pub fn encoding(self, name: impl Into<String>) -> Self {
        Self { encoding: Some(name.into()), ..self }
    }

    /// How a URL is reached, and what is kept of it on disk.
    pub fn storage(self, storage: Storage) -> Self {
        Self { storage, ..self }
    }

    /// Reads the labels, without opening any image.
    pub fn build(&self) -> Result<DetectionFiles> {
        self.index()?.judged(self.drop_bad_boxes)
    }

    /// Like [`build`](Self::build), for rows that are a class and the four corners of a rotated box, which
    /// ultralytics calls OBB. Nothing in the files tells them from polygons.
    pub fn build_rotated(&self) -> Result<RotatedFiles> {
        Self { are_rotated: true, ..self.clone() }.build().map(RotatedFiles)
    }

    /// Leaves bad rows out whatever the settings.
    pub(crate) fn index(&self) -> Result<DetectionFiles> {
        let tree = Tree::new(&self.storage);
        let path = tree.enter(&self.data);
        tree.require(&path)?;
        let data = Description::find(&tree, &path, self.encoding.as_deref())?.ok_or_else(|| {
            bad_file(&path, "it has no data.yaml, and no labels/ beside images/; give that file or their folder")
        })?;
        self.read(&tree, &data).map_err(|error| error.with_path(&data.origin))
    }

    fn read(&self, tree: &Tree, data: &Description) -> Result<DetectionFiles> {
        let mut found = Found::default();
        for entry in chosen_split(self.split.as_deref(), &data.splits)? {
            let place = data.resolve(tree, entry, None)?;
            match tree.is_folder(&place) {
                true => found.add_folder(tree, &place)?,
                false => found.add_list(tree, data, &place, self.encoding.as_deref())?,
            }
        }
        if found.images.is_empty() {
            return Err(Error::new(
                ErrorKind::NotFound,
                "its split has no images; check its folders",
            ));
        }
        let mut names = self.classes.clone().unwrap_or_else(|| data.yaml.names.0.clone());
        if let (true, Some(count @ ..=MAX_NUMBERED_CLASSES)) = (names.is_empty(), data.yaml.nc) {
            names = (0..count).map(|label| label.to_string()).collect();
        }
        let form = RowForm {
            classes: if names.is_empty() { MAX_NUMBERED_CLASSES } else { names.len() },
            are_rotated: self.are_rotated,
            key_points: data.yaml.kpt_shape,
            flip_order: data.yaml.flip_idx.as_deref().map(Into::into),
        };
        let read = |(index, image): (usize, &PathBuf)| {
            let file = label_file_of(image);
            match Text::read(tree, &file, self.encoding.as_deref()) {
                Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
                text => Ok(Some(sound_objects(
                    text?.lines().map(|(line, row)| (line, form.parse(row))),
                    &file,
                    index,
                ))),
            }
        };
        let labels = in_parallel(found.images.iter().enumerate(), LABEL_FILES_AT_ONCE, read)?;
        if labels.iter().all(Option::is_none) {
            let cause = "no image of the split has a label file, such as this one, so none has objects; check the folders";
            warn(bad_file(&label_file_of(&found.images[0]), cause));
        }

        let mut notes = Notes { origin: data.origin.clone(), are_shares: true, ..Notes::default() };
        let mut index = Index { ignored: found.ignored, ..Index::new(tree, "") };
        for (image, labels) in found.images.into_iter().zip(labels) {
            let (objects, errors) = labels.unwrap_or_default();
            notes.bad_boxes.extend(errors);
            let instances = Instances::new(objects, 1)?.with_id(id_of_file(&image));
            index.entries.push((image.into(), instances));
        }
        let highest =
            index.entries.iter().flat_map(|(_, own)| own.objects()).map(Instance::label).max();
        index.classes = if names.is_empty() { numbered_classes(&highest) } else { names };
        Ok(DetectionFiles::new(ImageFiles::from_index(index), notes, true))
    }
}

/// The files of one split.
#[derive(Default)]
struct Found {
    images: Vec<PathBuf>,
    ignored: Vec<Box<Path>>,
}

impl Found {
    fn add_folder(&mut self, tree: &Tree, folder: &Path) -> Result<()> {
        let below = |folder: &Path| {
            Ok(Vec::from_iter(
                tree.files_below(folder, Path::new(""))?.map(|name| folder.join(name)),
            ))
        };
        let (images, mut others): (Vec<_>, Vec<_>) = Result::<_>::map(below(folder), |all| {
            all.into_iter().partition(|file| tree.is_image(file))
        })?;
        let labels = labels_of(folder);
        if labels != folder && tree.is_folder(&labels) {
            others.extend(below(&labels)?);
        }
        let used = HashSet::<_>::from_iter(images.iter().map(|image| label_file_of(image)));
        let is_expected = |file: &PathBuf| {
            used.contains(file)
                || NAME_LISTS.iter().any(|name| file.ends_with(name))
                || extension_of(file) == "cache"
        };
        self.ignored.extend(others.into_iter().filter(|file| !is_expected(file)).map(Into::into));
        self.images.extend(images);
        Ok(())
    }

    fn add_list(
        &mut self,
        tree: &Tree,
        data: &Description,
        list: &Path,
        encoding: Option<&str>,
    ) -> Result<()> {
        let text = Text::read(tree, list, encoding)?;
        let find = |(line, entry)| {
            let image =
                text.require_intact(entry).and_then(|()| data.resolve(tree, entry, list.parent()));
            image.map_err(|error| error.with_context(format!("line {line}")).with_path(list))
        };
        self.images.extend(in_parallel(text.lines(), LABEL_FILES_AT_ONCE, find)?);
        Ok(())
    }
}

/// The path with its last `images` made `labels`. With none, labels lie beside their images.
fn labels_of(images: &Path) -> PathBuf {
    let is_named = |folder: &&Path| {
        folder.file_name().and_then(|name| name.to_str()).is_some_and(is_image_folder)
    };
    match images.ancestors().find(is_named) {
        Some(folder) => {
            folder.with_file_name("labels").join(images.strip_prefix(folder).unwrap_or(images))
        }
        None => images.into(),
    }
}

fn label_file_of(image: &Path) -> PathBuf {
    labels_of(image).with_extension("txt")
}
