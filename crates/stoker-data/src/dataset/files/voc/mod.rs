//! Boxes and masks in Pascal VOC's layout.

mod folders;
mod xml;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use stoker_core::warn;
use stoker_store::{Tree, in_parallel};
use unicode_normalization::UnicodeNormalization;

use self::folders::{ByName, Samples, files_by_name, is_xml};
pub(crate) use self::folders::{Split, splits};
use self::xml::Annotation;
use super::detection::{LABEL_FILES_AT_ONCE, Notes, UNKNOWN_SIZE, id_of_file, sound_objects};
use super::layout::chosen_split;
use super::segmentation::MaskSettings;
use super::text::Text;
use super::training_split::{SharedClasses, training_twin, unreadable_twin};
use super::{DetectionFiles, ImageFiles, Index, SegmentationFolder};
use crate::dataset::labelled::ClassList;
use crate::failure::bad_file;
use crate::target::Instances;
use crate::{DecodeOptions, Error, ErrorKind, Result, Storage};

/// The id of the pixels that VOC's masks leave unlabelled.
const VOID: u16 = 255;

/// Images with an XML file each, as Pascal VOC, labelImg and Roboflow write them.
///
/// It is given as the folder that holds `JPEGImages/` and `Annotations/`, one above that, or one with the
/// files side by side. Images and annotations pair up by their names, whatever `filename` says. Corners
/// become those of pixels counted from 0. EXIF orientations are ignored by default.
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let boxes = Voc::builder("VOCdevkit/VOC2012").split("trainval").build()?;
/// let masks = Voc::builder("VOCdevkit/VOC2012").split("val").build_masks()?;
/// # Ok::<(), burn_stoker::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Voc;

impl Voc {
    /// Reads the boxes of the training split, without opening any image.
    pub fn open(folder: impl AsRef<Path>) -> Result<DetectionFiles> {
        Self::builder(folder).build()
    }

    /// Starts to describe the data that [`open`](Self::open) would read.
    pub fn builder(folder: impl AsRef<Path>) -> VocBuilder {
        VocBuilder {
            folder: folder.as_ref().into(),
            split: None,
            classes: None,
            encoding: None,
            drop_bad_boxes: false,
            drop_difficult: false,
            object_masks: false,
            storage: Storage::new(),
        }
    }
}

/// The settings of a [`Voc`].
#[derive(Debug, Clone)]
#[must_use]
pub struct VocBuilder {
    folder: PathBuf,
    split: Option<String>,
    classes: Option<Vec<String>>,
    encoding: Option<String>,
    drop_bad_boxes: bool,
    drop_difficult: bool,
    object_masks: bool,
    storage: Storage,
}

impl VocBuilder {
    /// An image set, such as `trainval` or `cat_val`, or a split's folder. The default is `train`, or the only one.
    pub fn split(self, name: impl Into<String>) -> Self {
        Self { split: Some(name.into()), ..self }
    }

    /// The classes in label order. By default they are the names in every split, sorted. A folder such as
    /// `valid` that is opened by itself has those of the `train` beside it.
    pub fn classes(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { classes: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Whether to leave out an object whose box is bad or whose class is not listed, in place of refusing
    /// the data. [`DetectionFiles::bad_boxes`] lists them.
    pub fn drop_bad_boxes(self, drop_bad_boxes: bool) -> Self {
        Self { drop_bad_boxes, ..self }
    }

    /// Whether to leave out the objects that are marked `difficult`. By default they keep that flag.
    pub fn drop_difficult(self, drop_difficult: bool) -> Self {
        Self { drop_difficult, ..self }
    }

    /// Whether each object has its mask from `SegmentationObject/`. The image sets are then those for segmentation.
    pub fn object_masks(self, object_masks: bool) -> Self {
        Self { object_masks, ..self }
    }

    /// The encoding of files with no byte-order mark, such as `"gbk"`. The default is UTF-8.
    pub fn encoding(self, name: impl Into<String>) -> Self {
        Self { encoding: Some(name.into()), ..self }
    }

    /// How a URL is reached, and what is kept of it on disk.
    pub fn storage(self, storage: Storage) -> Self {
        Self { storage, ..self }
    }

    /// Reads the annotations, without opening any image. Each object's id is its place in its file, from 1.
    pub fn build(&self) -> Result<DetectionFiles> {
        self.index()?.judged(self.drop_bad_boxes)
    }

    /// Pairs the images with the masks of classes in `SegmentationClass/`, whose fill is VOC's 255.
    pub fn build_masks(&self) -> Result<SegmentationFolder> {
        self.opening(true, |tree, _, split| {
            let (samples, masks) =
                self.with_masks(tree, split, split.class_masks.as_deref(), "SegmentationClass")?;
            let entries = samples.into_iter().map(|(_, image)| image.into()).zip(0..).collect();
            let images = ImageFiles::from_index(Index { entries, ..Index::new(tree, "") });
            SegmentationFolder::new(images, masks, MaskSettings { fill: VOID, colors: None })
        })
    }

    /// Leaves bad boxes out whatever the settings.
    pub(crate) fn index(&self) -> Result<DetectionFiles> {
        let files = self.index_alone()?;
        let (tree, root) = (files.files.source.tree().clone(), files.notes.origin.clone());
        let is_voc = |twin: &PathBuf| splits(&tree, twin, false).is_ok_and(|all| !all.is_empty());
        let twin = self.classes.is_none().then(|| training_twin(&tree, &root).filter(is_voc));
        let Some(folder) = twin.flatten() else { return Ok(files) };
        let training = Self {
            folder,
            split: None,
            object_masks: false,
            storage: tree.storage(),
            ..self.clone()
        };
        let training = training.index_alone().map_err(|error| unreadable_twin(error, &root))?;
        match SharedClasses::new(files.classes(), training.classes().into(), &root) {
            Some(shared) => files.sharing_classes(shared),
            None => Ok(files),
        }
    }

    fn index_alone(&self) -> Result<DetectionFiles> {
        self.opening(self.object_masks, |tree, all, split| {
            let (samples, object_masks) = match self.object_masks {
                true => {
                    let (samples, masks) = self.with_masks(
                        tree,
                        split,
                        split.object_masks.as_deref(),
                        "SegmentationObject",
                    )?;
                    (samples, Some(masks))
                }
                false => (self.samples(tree, split, |_| true)?, None),
            };
            let objects = DetectionFiles { object_masks, ..self.read(tree, all, split, samples)? };
            Ok(objects.decode_options(DecodeOptions::new().exif_orientation(false)))
        })
    }

    /// Gives `open` all the splits, and the chosen one.
    fn opening<T>(
        &self,
        for_masks: bool,
        open: impl FnOnce(&Tree, &[(String, Split)], &Split) -> Result<T>,
    ) -> Result<T> {
        let tree = Tree::new(&self.storage);
        let root = tree.enter(&self.folder);
        let all = splits(&tree, &root, for_masks)?;
        if all.is_empty() {
            return Err(bad_file(
                &root,
                "it has no Annotations/ beside JPEGImages/, and no XML files beside images; give their folder",
            ));
        }
        chosen_split(self.split.as_deref(), &all)
            .and_then(|split| open(&tree, &all, split))
            .map_err(|error| error.with_path(root))
    }

    fn samples(
        &self,
        tree: &Tree,
        split: &Split,
        is_wanted: impl Fn(&Path) -> bool,
    ) -> Result<Samples> {
        Some(split.samples(tree, self.encoding.as_deref(), is_wanted)?)
            .filter(|samples| !samples.is_empty())
            .ok_or_else(|| {
                Error::new(ErrorKind::NotFound, "its split has no images; check its folders")
            })
    }

    fn with_masks(
        &self,
        tree: &Tree,
        split: &Split,
        folder: Option<&Path>,
        called: &str,
    ) -> Result<(Samples, ImageFiles<()>)> {
        let missing = |cause: String| Error::new(ErrorKind::NotFound, cause);
        let folder =
            folder.ok_or_else(|| missing(format!("it has no {called}/; read its boxes alone")))?;
        let masks = files_by_name(tree, folder, |file| tree.is_image(file))?;
        let samples = self.samples(tree, split, |name| masks.contains_key(name))?;
        let mask_of = |(name, image): &(PathBuf, PathBuf)| match masks.get(name) {
            Some(mask) => Ok((mask.as_path().into(), ())),
            None => Err(missing(format!(
                "it has no mask in {called}/; add one, or remove it from its image set"
            ))
            .with_path(image)),
        };
        let entries = samples.iter().map(mask_of).collect::<Result<_>>()?;
        Ok((samples, ImageFiles::from_index(Index { entries, ..Index::new(tree, "") })))
    }

    fn read(
        &self,
        tree: &Tree,
        all: &[(String, Split)],
        split: &Split,
        samples: Samples,
    ) -> Result<DetectionFiles> {
        let files_of = |split: &Split| {
            split
                .annotations
                .as_ref()
                .map_or(Ok(ByName::new()), |folder| files_by_name(tree, folder, is_xml))
        };
        let own = files_of(split)?;
        // A class that this split lacks must shift no label, so the others' files are read too.
        let mut wanted =
            BTreeSet::from_iter(samples.iter().filter_map(|(name, _)| own.get(name).cloned()));
        let mut seen = BTreeSet::new();
        for (_, other) in all
            .iter()
            .filter(|(_, other)| self.classes.is_none() && seen.insert(&other.annotations))
        {
            wanted.extend(files_of(other)?.into_values());
        }
        let parse = |file: PathBuf| {
            let text = Text::read(tree, &file, self.encoding.as_deref())?;
            Ok((file.clone(), Annotation::parse(&text, &file)))
        };
        let parsed = HashMap::<_, _>::from_iter(in_parallel(wanted, LABEL_FILES_AT_ONCE, parse)?);
        let names = parsed
            .values()
            .flatten()
            .flat_map(|file| &file.objects)
            .map(|object| object.name.nfc().collect::<String>());
        let found =
            || BTreeSet::from_iter(names).into_iter().filter(|name| !name.is_empty()).collect();
        let classes = ClassList::new(self.classes.clone().unwrap_or_else(found))?;

        let (mut notes, mut index) =
            (Notes { origin: tree.enter(&self.folder), ..Notes::default() }, Index::new(tree, ""));
        let mut unannotated = Vec::new();
        for (position, (name, image)) in samples.iter().enumerate() {
            let instances = match own.get(name).map(|file| (file, &parsed[file])) {
                Some((file, Ok(annotation))) => {
                    self.instances(annotation, file, position, &classes, &mut notes)?
                }
                other => {
                    match other.and_then(|(_, parsed)| parsed.as_ref().err()) {
                        Some(error) => notes.bad_boxes.push(error.clone().with_samples([position])),
                        None => unannotated.push(image),
                    }
                    Instances::new([], UNKNOWN_SIZE)?
                }
            };
            index.entries.push((image.as_path().into(), instances.with_id(id_of_file(image))));
        }
        if let Some(first) = unannotated.first() {
            warn(bad_file(
                first,
                format!(
                    "it is the first of {} image(s) with no XML file, which have no objects",
                    unannotated.len()
                ),
            ));
        }
        if !split.is_listed() && !self.object_masks {
            let names = BTreeSet::from_iter(samples.iter().map(|(name, _)| name));
            index.ignored.extend(
                own.iter()
                    .filter(|(name, _)| !names.contains(name))
                    .map(|(_, file)| file.as_path().into()),
            );
        }
        index.classes = classes.into_names();
        Ok(DetectionFiles::new(ImageFiles::from_index(index), notes, false))
    }

    fn instances(
        &self,
        annotation: &Annotation,
        file: &Path,
        index: usize,
        classes: &ClassList,
        notes: &mut Notes,
    ) -> Result<Instances> {
        let rows = annotation.objects.iter().zip(1..).map(|(object, id)| {
            let label = classes.position(&object.name).ok_or_else(|| {
                format!("the object's name {:?} is not one of the classes", object.name)
            });
            (
                object.line,
                label.and_then(|label| object.instance(label)).map(|instance| instance.with_id(id)),
            )
        });
        let (mut objects, errors) = sound_objects(rows, file, index);
        objects.retain(|object| !(self.drop_difficult && object.is_difficult()));
        notes.bad_boxes.extend(errors);
        Instances::new(objects, annotation.size)
    }
}
