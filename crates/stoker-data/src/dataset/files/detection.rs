//! Image files with their objects, whatever format those were read from.

use std::path::PathBuf;
use std::sync::Arc;

use burn_dataset::{Dataset, DatasetError};
use stoker_vision::internal::lay_on;

use super::ImageFiles;
use super::id::Id;
use super::orientation::{Doubts, require_size};
use super::targets::Targets;
use crate::dataset::classes::{Numbering, sealed};
use crate::dataset::{Blocks, NamedClasses, Sample, Sharded, assert_in_range};
use crate::target::{ImageId, Instance, InstanceMask, Instances};
use crate::{ColorMode, DecodeOptions, Error, Result, Size};

/// The canvas of objects whose image has no size in their file, until that image is read.
pub(in crate::dataset) const UNKNOWN_SIZE: Size = Size::new(0, 0);
/// Rounding puts a box this many pixels outside its image.
pub const SLACK: f32 = 1.5;

/// Image files with [`Instances`] for each, those with no objects included. Clones share the index.
///
/// [`DataPath::build_instances`](crate::dataset::DataPath::build_instances) makes one. An image whose size is not
/// the one that its labels state is an error.
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let files = DataPath::new("export.zip").drop_bad_boxes(true).build_instances()?;
/// for object in files.get(0)?.target.objects() {
///     println!("{} at {:?}", files.classes()[object.label()], object.coordinates(BoxFormat::Xyxy));
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// An object that cannot be read refuses the data, by its file and line, unless `drop_bad_boxes` is set. A byte-order mark, the line
/// endings, tabs and empty rows change nothing. [`CocoDetection`](super::CocoDetection), [`Yolo`](crate::dataset::Yolo) and
/// [`Voc`](crate::dataset::Voc) have the rules of those formats. The others are:
///
/// - **Labelme.** Rectangles, polygons, circles, lines and points are read. The shapes of one `group_id` and label are one object, and the
///   group's points are its key points. Polygons and circles give masks. Shapes of the type `mask` count as bad boxes.
/// - **A list with a row for each box,** in columns such as `xmin, ymin, xmax, ymax`, `x, y, w, h` or `bbox`. The rows of one file are one
///   sample, and a row with an empty box is an image with no objects. With no column of classes, each box has the class `object`.
/// - **The Hub's Parquet or `metadata` file,** whose column `objects` has `bbox`, `category`, and any `id`, `iscrowd` and COCO `segmentation`.
///
/// Where the columns' names state no format, boxes are `xywh` or `xyxy` in pixels, or those or `cxcywh` in fractions of the image's sides.
/// The one in which they fit their images is chosen on opening, by the columns `width` and `height` or else by the first 32 images with boxes.
/// Centres in pixels need `box_format`, and pass for `xywh` if they fit their images that way too.
///
/// Photos are turned upright for YOLO, Labelme, lists and Parquet, as ultralytics, Labelme and `datasets` turn them, and not for COCO and VOC.
/// A stated size that fits only the other way overrules that, and `exif_orientation` overrules both.
#[derive(Debug, Clone)]
pub struct DetectionFiles {
    pub(super) files: ImageFiles<Instances>,
    /// For each image, a file in which each object's pixels hold its id.
    pub(super) object_masks: Option<ImageFiles<()>>,
    /// For each class, its label in the files, if the classes have been changed.
    pub(super) file_labels: Option<Arc<[Option<usize>]>>,
    pub(in crate::dataset) notes: Arc<Notes>,
    pub(super) doubts: Doubts,
}

/// What a reader has found beside the objects.
#[derive(Debug, Clone, Default)]
pub(in crate::dataset) struct Notes {
    /// Whether the format's own tools turn photos upright.
    pub is_upright: bool,
    /// By label. With none, labels are their own ids.
    pub category_ids: Vec<Id>,
    /// Whether coordinates are shares of the image's sides, on a canvas of one pixel.
    pub are_shares: bool,
    pub crowds: usize,
    /// Each names its sample.
    pub bad_boxes: Vec<Error>,
}

impl DetectionFiles {
    pub(in crate::dataset) fn new(
        files: ImageFiles<Instances>,
        object_masks: Option<ImageFiles<()>>,
        notes: Notes,
    ) -> Self {
        Self {
            files: files.upright_by_default(notes.is_upright),
            object_masks: object_masks.map(|masks| masks.upright_by_default(false)),
            file_labels: None,
            notes: notes.into(),
            doubts: Doubts::default(),
        }
        .decode_options(DecodeOptions::new())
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
        let targets = self.files.targets().map(|own| with_objects(own, pair));
        Ok(Self { files: self.files.with_targets(targets.collect::<Result<Vec<_>>>()?)?, ..self })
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

    pub(crate) fn image_ids(&self) -> impl Iterator<Item = Option<&ImageId>> {
        self.files.targets().map(Instances::id)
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

    /// Each image's size. Where the labels state none, as YOLO's do not, it comes from the image's header.
    pub fn sizes(&self) -> Result<Vec<Size>> {
        self.files.sizes_unless(|index| self.stated_size(index))
    }

    /// The objects of the image at `index`, in pixels. No more than the image's header is read.
    pub(crate) fn objects(&self, index: usize) -> Result<Instances> {
        let mut objects = self.files.targets[index].clone();
        if self.notes.are_shares {
            lay_on(&mut objects, self.files.size(index)?, true);
        }
        Ok(objects)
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

    fn read(&self, index: usize) -> Result<Sample<Instances>> {
        assert_in_range(index, self.files.targets.len());
        let (mut target, stated) = (self.files.targets[index].clone(), self.stated_size(index));
        let image = self.files.fitted(index, stated, &self.doubts)?;
        match stated {
            Some(stated) => {
                require_size(&self.path(index), image.size(), "its annotations are for", stated)?
            }
            None => lay_on(&mut target, image.size(), self.notes.are_shares),
        }
        if let Some(masks) = &self.object_masks {
            let mut ids = masks.image(index)?;
            ids.load()?;
            require_size(&masks.path(index), ids.size(), "its image is", image.size())?;
            target = with_objects(&target, |object| {
                let own = InstanceMask::from_image(&ids, |id| Some(id as i64) == object.id())?;
                Ok(object.clone().with_mask(own))
            })?;
        }
        Ok(Sample::new(image, target))
    }
}

/// The objects that have a new label, with that. `labels` has one for each old label.
pub(in crate::dataset) fn relabelled(
    own: &Instances,
    labels: &[Option<usize>],
) -> Result<Instances> {
    let mut kept = own.clone();
    kept.retain(|object| labels[object.label()].is_some());
    with_objects(&kept, |object| Ok(object.clone().with_label(labels[object.label()].unwrap_or(0))))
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
        let targets =
            self.files.targets().map(|own| relabelled(own, &labels)).collect::<Result<_>>()?;
        let mut file_labels = vec![None; classes.len()];
        for (old, new) in
            labels.iter().enumerate().rev().filter_map(|(old, &new)| Some((old, new?)))
        {
            file_labels[new] = self.file_labels.as_ref().map_or(Some(old), |labels| labels[old]);
        }
        let files = self.files.holding(Targets::Whole(targets), classes.into());
        Ok(Self { files, file_labels: Some(file_labels.into()), ..self })
    }
}

impl Sharded for DetectionFiles {
    fn blocks(&self) -> Result<Blocks> {
        self.files.blocks()
    }
}
