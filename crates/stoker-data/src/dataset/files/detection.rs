//! Image files with their objects, whatever format those were read from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use burn_dataset::{Dataset, DatasetError};
use rayon::prelude::*;
use stoker_core::warn;
use stoker_store::extension_of;
use stoker_vision::internal::{by_windows, lay_on};

use super::id::Id;
use super::training_split::SharedClasses;
use super::{ImageFiles, with_fix_for_size};
use crate::dataset::classes::{Numbering, sealed};
use crate::dataset::{Blocks, NamedClasses, Sample, Sharded};
use crate::failure::bad_file;
use crate::target::{ImageId, Instance, InstanceMask, Instances};
use crate::{ColorMode, DecodeOptions, Error, Result, Setting, Size};

/// The canvas of objects whose image has no size in their file, until that image is read.
pub(super) const UNKNOWN_SIZE: Size = Size::new(0, 0);
/// Rounding puts a box this many pixels outside its image.
pub const SLACK: f32 = 1.5;
/// So many small files of labels are read at a time, since each may be a request.
pub(super) const LABEL_FILES_AT_ONCE: usize = 32;

/// Image files with [`Instances`] for each, those with no objects included. Clones share the index.
///
/// [`Yolo`](super::Yolo), [`Voc`](super::Voc), and the `build_instances` of
/// [COCO's](super::CocoDetectionBuilder::build_instances) and of [shards'](super::ShardsBuilder::build_instances)
/// builders make one. An image whose size is not the one that its labels state is an error.
#[derive(Debug, Clone)]
pub struct DetectionFiles {
    pub(super) files: ImageFiles<Instances>,
    /// For each image, a file in which each object's pixels hold its id.
    pub(super) object_masks: Option<ImageFiles<()>>,
    /// For each class, its label in the files, if the classes have been changed.
    pub(super) file_labels: Option<Arc<[Option<usize>]>>,
    pub(super) notes: Arc<Notes>,
}

/// What a reader has found beside the objects.
#[derive(Debug, Default)]
pub(super) struct Notes {
    /// The file or folder that the labels are from.
    pub origin: PathBuf,
    /// By label. With none, labels are their own ids.
    pub category_ids: Vec<Id>,
    /// Whether coordinates are shares of the image's sides, on a canvas of one pixel.
    pub are_shares: bool,
    pub crowds: usize,
    /// Each names its sample.
    pub bad_boxes: Vec<Error>,
}

impl DetectionFiles {
    pub(super) fn new(files: ImageFiles<Instances>, notes: Notes, is_upright: bool) -> Self {
        let files = files.decode_options(DecodeOptions::new().exif_orientation(is_upright));
        Self { files, object_masks: None, file_labels: None, notes: notes.into() }
    }

    /// Refuses bad boxes, or warns that they were left out. It also counts whatever else was.
    pub(super) fn judged(self, drops_bad_boxes: bool) -> Result<Self> {
        match self.bad_boxes() {
            [] => {}
            [first, ..] if !drops_bad_boxes => return Err(with_fix_for_bad_box(first.clone())),
            all => warn(bad_file(
                &self.notes.origin,
                format!("{} bad box(es) were left out", all.len()),
            )),
        }
        self.left_out_crowds().into_iter().for_each(warn);
        let unpaired = Vec::from_iter(
            self.ignored().filter(|path| matches!(&*extension_of(path), "txt" | "xml")),
        );
        if let Some(first) = unpaired.first() {
            let cause = format!(
                "it is the first of {} label file(s) with no image, which are left out",
                unpaired.len()
            );
            warn(bad_file(first, cause));
        }
        Ok(self)
    }

    /// For files that call their classes by name, so that the new labels are the only ones.
    pub(super) fn sharing_classes(
        self,
        SharedClasses { classes, labels }: SharedClasses,
    ) -> Result<Self> {
        let labels = labels.into_iter().map(Some).collect();
        Ok(Self { file_labels: None, ..self.renumbered(Numbering { labels, classes })? })
    }

    /// How the images are read.
    #[must_use]
    pub fn decode_options(self, options: DecodeOptions) -> Self {
        let of_masks = options.clone().color(ColorMode::ClassIds);
        let object_masks = self.object_masks.map(|masks| masks.decode_options(of_masks));
        Self { files: self.files.decode_options(options), object_masks, ..self }
    }

    /// Says which key point takes each one's place in a mirror image, where the files do not. `[]` says that
    /// none change places. See [`Instance::with_key_points`].
    pub fn flip_order(self, order: impl Into<Arc<[usize]>>) -> Result<Self> {
        let order = order.into();
        let pair = |object: &Instance| match object.key_points() {
            [] => Ok(object.clone()),
            points => object.clone().with_key_points(points.iter().copied(), Some(order.clone())),
        };
        let targets =
            self.files.targets().map(|own| with_objects(own, pair)).collect::<Result<_>>()?;
        Ok(Self { files: self.files.with_targets(targets), ..self })
    }

    /// Each class's name, by label.
    pub fn classes(&self) -> &[String] {
        &self.files.classes
    }

    /// The labels of each image's objects. No image is read.
    #[doc(hidden)]
    pub fn object_labels(&self) -> impl ExactSizeIterator<Item = impl Iterator<Item = usize>> {
        self.files.targets().map(|own| own.objects().iter().map(Instance::label))
    }

    /// The id that the file gives the class `label`, if that is a number. Only COCO's differ from their labels.
    pub fn category_id(&self, label: usize) -> Option<i64> {
        self.category(label)?.number()
    }

    /// The label of the class that the file calls `category_id`.
    pub fn label_of(&self, category_id: i64) -> Option<usize> {
        (0..self.classes().len()).find(|&label| self.category_id(label) == Some(category_id))
    }

    pub(super) fn category(&self, label: usize) -> Option<Id> {
        let label = match &self.file_labels {
            Some(labels) => (*labels.get(label)?)?,
            None if label < self.classes().len() => label,
            None => return self.notes.category_ids.get(label).cloned(),
        };
        Some(self.notes.category_ids.get(label).cloned().unwrap_or(Id::Number(label as i64)))
    }

    /// Each image's size. Where the labels state none, as YOLO's do not, the image is opened for it.
    pub fn sizes(&self) -> Result<Vec<Size>> {
        let size = |index| match self.stated_size(index) {
            Some(size) => Ok(size),
            None => Ok(by_windows(None, || self.files.get(index))?.image.size()),
        };
        (0..self.len()).into_par_iter().map(size).collect::<Vec<_>>().into_iter().collect()
    }

    pub(super) fn stated_size(&self, index: usize) -> Option<Size> {
        Some(self.files.targets[index].canvas())
            .filter(|&size| size != UNKNOWN_SIZE && !self.notes.are_shares)
    }

    /// The image file of the sample at `index`.
    ///
    /// # Panics
    /// If `index` is out of range.
    pub fn path(&self, index: usize) -> PathBuf {
        self.files.path(index)
    }

    /// The files that are not samples, such as labels with no image.
    pub fn ignored(&self) -> impl ExactSizeIterator<Item = PathBuf> {
        self.files.ignored()
    }

    /// The number of crowd regions that were left out.
    pub fn crowds(&self) -> usize {
        self.notes.crowds
    }

    /// What is wrong with each object that `drop_bad_boxes` left out, with its file and its line or row.
    pub fn bad_boxes(&self) -> &[Error] {
        &self.notes.bad_boxes
    }

    fn has_no_objects(&self) -> bool {
        self.files.targets().all(Instances::is_empty)
    }

    pub(crate) fn left_out_crowds(&self) -> Option<Error> {
        let all = if self.has_no_objects() { ", which leaves no boxes" } else { "" };
        let cause =
            format!("{} crowd region(s), with iscrowd set, were left out{all}", self.crowds());
        let error = bad_file(&self.notes.origin, cause)
            .with_fix("to read them as boxes, set {}", [Setting::KeepCrowds]);
        (self.crowds() > 0).then_some(error)
    }

    fn read(&self, index: usize) -> Result<Sample<Instances>> {
        let Sample { image, mut target } = self.files.get(index)?;
        match self.stated_size(index) {
            Some(stated) => require_size(&self.path(index), image.size(), stated)?,
            None => lay_on(&mut target, image.size(), self.notes.are_shares),
        }
        if let Some(masks) = &self.object_masks {
            let mut ids = masks.get(index)?.image;
            ids.load()?;
            require_size(&masks.path(index), ids.size(), image.size())?;
            target = with_objects(&target, |object| {
                let own = InstanceMask::from_image(&ids, |id| Some(id as i64) == object.id())?;
                Ok(object.clone().with_mask(own))
            })?;
        }
        Ok(Sample::new(image, target))
    }
}

/// Where the file states no size, a mask of runs does, and the polygons beside it take that.
pub(super) fn on_canvas(objects: Vec<Instance>, stated: Size) -> Result<Instances> {
    let mut sizes = objects.iter().filter_map(Instance::mask).map(InstanceMask::size);
    let canvas = sizes.find(|&size| size != UNKNOWN_SIZE).unwrap_or(stated);
    if canvas == stated {
        return Instances::new(objects, stated);
    }
    let mut all = Instances::new([], canvas)?;
    for object in objects {
        let own = object.mask().map_or(UNKNOWN_SIZE, InstanceMask::size);
        let mut one = Instances::new([object], own)?;
        if own == UNKNOWN_SIZE {
            lay_on(&mut one, canvas, false);
        }
        all.append(&one)?;
    }
    Ok(all)
}

fn with_objects(
    own: &Instances,
    change: impl Fn(&Instance) -> Result<Instance>,
) -> Result<Instances> {
    let changed = Instances::new(
        own.objects().iter().map(change).collect::<Result<Vec<_>>>()?,
        own.canvas(),
    )?;
    Ok(own.id().cloned().into_iter().fold(changed, Instances::with_id))
}

pub(super) fn require_size(path: &Path, found: Size, stated: Size) -> Result<()> {
    if found != stated {
        let cause = format!("it is {found}, but its annotations are for {stated}");
        return Err(with_fix_for_size(bad_file(path, cause), [found, stated]));
    }
    Ok(())
}

pub(crate) fn with_fix_for_bad_box(error: Error) -> Error {
    error.with_fix("correct it, or set {}", [Setting::DropBadBoxes])
}

/// Sorts one file's objects, each with its line, into the sound ones and errors for the sample at `index`.
pub(super) fn sound_objects(
    rows: impl IntoIterator<Item = (usize, Result<Instance, String>)>,
    path: &Path,
    index: usize,
) -> (Vec<Instance>, Vec<Error>) {
    let (mut objects, mut errors) = (Vec::new(), Vec::new());
    for (line, row) in rows {
        match row {
            Ok(object) => objects.push(object),
            Err(cause) => errors.push(
                bad_file(path, cause).with_context(format!("line {line}")).with_samples([index]),
            ),
        }
    }
    (objects, errors)
}

/// The name of an image's file without its extension, as a number if it is one. ultralytics does the same.
pub(super) fn id_of_file(image: &Path) -> ImageId {
    let name = image.file_stem().unwrap_or_default().to_string_lossy();
    name.parse::<u32>()
        .map_or_else(|_| ImageId::Text(name.into()), |number| ImageId::Number(number.into()))
}

/// The cause alone, of an error that a reader gives its own fix.
pub(super) fn cause_of(error: Error) -> String {
    error.to_string().split("; ").next().unwrap_or_default().into()
}

impl Dataset<Sample<Instances>> for DetectionFiles {
    fn get(&self, index: usize) -> Result<Sample<Instances>, DatasetError> {
        self.read(index).map_err(|error| DatasetError::new(error.with_samples([index])))
    }

    fn len(&self) -> usize {
        self.files.len()
    }
}

impl sealed::Sealed for DetectionFiles {}

impl NamedClasses for DetectionFiles {
    type Output = Self;

    fn class_names(&self) -> Vec<String> {
        self.classes().into()
    }

    fn renumbered(self, Numbering { labels, classes }: Numbering) -> Result<Self> {
        let relabelled = |own: &Instances| {
            let mut kept = own.clone();
            kept.retain(|object| labels[object.label()].is_some());
            with_objects(&kept, |object| {
                Ok(object.clone().with_label(labels[object.label()].unwrap_or(0)))
            })
        };
        let targets = self.files.targets().map(relabelled).collect::<Result<_>>()?;
        let mut file_labels = vec![None; classes.len()];
        for (old, new) in
            labels.iter().enumerate().rev().filter_map(|(old, &new)| Some((old, new?)))
        {
            file_labels[new] = self.file_labels.as_ref().map_or(Some(old), |labels| labels[old]);
        }
        let files = ImageFiles { classes: classes.into(), ..self.files.with_targets(targets) };
        Ok(Self { files, file_labels: Some(file_labels.into()), ..self })
    }
}

impl Sharded for DetectionFiles {
    fn blocks(&self) -> Result<Blocks> {
        self.files.blocks()
    }
}
