//! Boxes, masks and key points in COCO's format.

mod builder;
mod categories;
mod file;
mod results;
mod shapes;

use std::path::Path;
use std::sync::Arc;

use burn_dataset::{Dataset, DatasetError};

pub use self::builder::CocoDetectionBuilder;
pub(super) use self::file::{box_numbers, number};
pub use self::results::CocoResults;
pub(super) use self::shapes::mask_of;
use super::detection::{Notes, UNKNOWN_SIZE, require_size};
use super::id::Id;
use super::{DetectionFiles, ImageFiles};
use crate::dataset::{Blocks, Sample, Sharded};
use crate::target::{BoxFormat, Boxes, ImageId, Instances};
use crate::{DecodeOptions, Error, Result};

/// Images with boxes, from an annotation file in COCO's format.
///
/// Images come in the order of their ids, those without boxes included. Boxes are read out as
/// [`BoxFormat::Xyxy`]. Labels count from 0 in the order of the categories' ids, which may have
/// gaps. A file such as `val.json` has the classes of the `train.json` beside it.
/// Crowd regions are left out, as is usual in training, with a warning that counts them. EXIF orientations
/// are ignored by default, as COCO's own tools ignore them. A size that the file lacks is the image's own.
///
/// For masks and key points, use the builder's [`build_instances`](CocoDetectionBuilder::build_instances).
#[derive(Debug, Clone)]
pub struct CocoDetection {
    files: ImageFiles<Boxes>,
    image_ids: Vec<ImageId>,
    notes: Arc<Notes>,
}

impl CocoDetection {
    pub(crate) fn of(DetectionFiles { files, notes, .. }: DetectionFiles) -> Self {
        Self {
            files: files.with_targets(files.targets().map(Instances::boxes).collect()),
            image_ids: files.targets().filter_map(Instances::id).cloned().collect(),
            notes,
        }
    }

    /// Reads `annotations`, whose file names are relative to `images`.
    ///
    /// # Errors
    /// If an id is repeated or refers to nothing, or a box has a negative side.
    pub fn open(images: impl AsRef<Path>, annotations: impl AsRef<Path>) -> Result<Self> {
        Self::builder(images, annotations).build()
    }

    /// Starts to describe the data that [`open`](Self::open) would read.
    pub fn builder(
        images: impl AsRef<Path>,
        annotations: impl AsRef<Path>,
    ) -> CocoDetectionBuilder {
        CocoDetectionBuilder::new(images.as_ref().into(), annotations.as_ref().into())
    }

    /// How the images are read.
    #[must_use]
    pub fn decode_options(self, options: DecodeOptions) -> Self {
        Self { files: self.files.decode_options(options), ..self }
    }

    /// The paths and the boxes, without the pixels. Where the file gives no size, the canvas is 0x0.
    pub fn files(&self) -> &ImageFiles<Boxes> {
        &self.files
    }

    /// Each category's name, by label.
    pub fn classes(&self) -> &[String] {
        &self.files.classes
    }

    /// The file's id of the category with this label, as text.
    pub fn category_key(&self, label: usize) -> Option<String> {
        self.notes.category_ids.get(label).map(Id::text)
    }

    /// The file's id of the image at `index`, as text.
    pub fn image_key(&self, index: usize) -> Option<String> {
        self.image_ids.get(index).map(ImageId::to_string)
    }

    /// The number of crowd regions that were left out.
    pub fn crowds(&self) -> usize {
        self.notes.crowds
    }

    /// What is wrong with each box that [`drop_bad_boxes`](CocoDetectionBuilder::drop_bad_boxes) left out.
    pub fn bad_boxes(&self) -> &[Error] {
        &self.notes.bad_boxes
    }

    fn read(&self, index: usize) -> Result<Sample<Boxes>> {
        let Sample { image, target: boxes } = self.files.get(index)?;
        let (found, stated) = (image.size(), boxes.canvas());
        if stated == UNKNOWN_SIZE {
            let listed = boxes.coordinates().into_iter().zip(boxes.labels().iter().copied());
            return Ok(Sample::new(image, Boxes::new(listed, BoxFormat::Xyxy, found)?));
        }
        require_size(&self.files.path(index), found, stated)?;
        Ok(Sample::new(image, boxes))
    }
}

impl Dataset<Sample<Boxes>> for CocoDetection {
    fn get(&self, index: usize) -> Result<Sample<Boxes>, DatasetError> {
        self.read(index).map_err(|error| DatasetError::new(error.with_samples([index])))
    }

    fn len(&self) -> usize {
        self.files.len()
    }
}

impl Sharded for CocoDetection {
    fn blocks(&self) -> Result<Blocks> {
        self.files.blocks()
    }
}
