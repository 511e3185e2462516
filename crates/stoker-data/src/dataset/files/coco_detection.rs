use std::sync::Arc;

use burn_dataset::{Dataset, DatasetError};

use super::detection::{Notes, UNKNOWN_SIZE};
use super::id::Id;
use super::orientation::{Doubts, require_size};
use super::targets::Targets;
use super::{DetectionFiles, ImageFiles};
use crate::dataset::{Blocks, Sample, Sharded};
use crate::target::{BoxFormat, Boxes, ImageId, Instances};
use crate::{DecodeOptions, Error, Result};

/// Images with boxes, from an annotation file in COCO's format.
///
/// Images come in the order of their ids, those without boxes included. Boxes are read out as
/// [`BoxFormat::Xyxy`]. Labels count from 0 in the order of the categories' ids, which may have
/// gaps. A file such as `val.json` has the classes of the `train.json` beside it.
/// Crowd regions are left out, as is usual in training, with a warning that counts them. A photo is read as
/// it is stored, as by COCO's own tools, unless only the upright one has the stated size. A size that the file lacks is the image's own.
///
/// For masks and key points, use the builder's [`build_instances`](crate::dataset::DataPath::build_instances).
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let coco = CocoDetection::builder("val2017", "annotations/instances_val2017.json").build_instances()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Polygons, both kinds of RLE and key points are read. Ids may be text. A ring of two points is passed over. Key points pair up in a
/// mirror by the `left` and `right` in their names, unless `flip_order` says otherwise.
#[derive(Debug, Clone)]
pub struct CocoDetection {
    files: ImageFiles<Boxes>,
    image_ids: Vec<ImageId>,
    notes: Arc<Notes>,
    doubts: Doubts,
}

impl CocoDetection {
    pub(in crate::dataset) fn of(
        DetectionFiles { files, notes, doubts, .. }: DetectionFiles,
    ) -> Self {
        let boxes = Targets::Whole(files.targets().map(Instances::boxes).collect());
        Self {
            files: files.holding(boxes, files.classes.clone()),
            image_ids: files.targets().filter_map(Instances::id).cloned().collect(),
            notes,
            doubts,
        }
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

    /// What is wrong with each box that [`drop_bad_boxes`](crate::dataset::DataPath::drop_bad_boxes) left out.
    pub fn bad_boxes(&self) -> &[Error] {
        &self.notes.bad_boxes
    }

    fn read(&self, index: usize) -> Result<Sample<Boxes>> {
        let boxes = self.files.targets[index].clone();
        let stated = boxes.canvas();
        let image =
            self.files.fitted(index, (stated != UNKNOWN_SIZE).then_some(stated), &self.doubts)?;
        let found = image.size();
        if stated == UNKNOWN_SIZE {
            let listed = boxes.coordinates().into_iter().zip(boxes.labels().iter().copied());
            return Ok(Sample::new(image, Boxes::new(listed, BoxFormat::Xyxy, found)?));
        }
        require_size(&self.files.path(index), found, "its annotations are for", stated)?;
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
