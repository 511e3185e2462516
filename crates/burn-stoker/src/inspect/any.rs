//! A data set whose kind is known only at run time.

use std::path::PathBuf;
use std::sync::Arc;

use burn::data::dataset::{Dataset, DatasetError};
use burn::tensor::{Device, Int, Tensor};

use crate::Result;
use crate::batch::{BoxesBatch, Collate};
use crate::dataset::{
    ArrayDataset, CocoDetection, ImageFiles, Labelled, Sample, SegmentationFolder,
};
use crate::failure::incompatible;
use crate::target::{Boxes, Mask, Parts, Target};

/// The target of an [`AnyDataset`]'s sample.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum AnyTarget {
    /// The data has no targets.
    None,
    /// A class index.
    Class(usize),
    /// A class id for each pixel.
    Mask(Mask),
    /// Boxes, each with a class index.
    Boxes(Box<Boxes>),
}

/// A batch of [`AnyTarget`]s.
#[derive(Debug, Clone)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "there is one for each batch")]
pub enum AnyTargetBatch {
    /// The data has no targets.
    None,
    /// `[batch]`.
    Classes(Tensor<1, Int>),
    /// `[batch, height, width]`.
    Masks(Tensor<3, Int>),
    /// Padded to the longest list.
    Boxes(BoxesBatch),
}

impl Target for AnyTarget {
    fn parts<'a>(&'a mut self, parts: &mut Parts<'a>) {
        match self {
            Self::None | Self::Class(_) => {}
            Self::Mask(mask) => mask.parts(parts),
            Self::Boxes(boxes) => boxes.parts(parts),
        }
    }
}

impl Collate for AnyTarget {
    type Batch = AnyTargetBatch;

    fn collate(targets: Vec<Self>, device: &Device) -> Result<AnyTargetBatch> {
        let (count, mut classes, mut masks, mut boxes) = (targets.len(), vec![], vec![], vec![]);
        for target in targets {
            match target {
                Self::None => {}
                Self::Class(class) => classes.push(class),
                Self::Mask(mask) => masks.push(mask),
                Self::Boxes(each) => boxes.push(*each),
            }
        }
        match [classes.len(), masks.len(), boxes.len()] {
            [0, 0, 0] => Ok(AnyTargetBatch::None),
            [all, ..] if all == count => {
                Collate::collate(classes, device).map(AnyTargetBatch::Classes)
            }
            [_, all, _] if all == count => {
                Collate::collate(masks, device).map(AnyTargetBatch::Masks)
            }
            [.., all] if all == count => Collate::collate(boxes, device).map(AnyTargetBatch::Boxes),
            _ => Err(incompatible(
                "targets of different kinds cannot share a batch; load each kind apart",
            )),
        }
    }
}

#[derive(Debug)]
pub(super) enum Source {
    Array(ArrayDataset),
    UnlabelledArray(ArrayDataset<()>),
    Files(ImageFiles),
    UnlabelledFiles(ImageFiles<()>),
    Masks(SegmentationFolder),
    Boxes(CocoDetection),
}

/// One split of the data at a [`DataPath`](super::DataPath). Clones share the data.
#[derive(Debug, Clone)]
pub struct AnyDataset {
    pub(super) source: Arc<Source>,
    pub(super) split: Option<String>,
    /// The folder or file that the whole split is from.
    pub(super) origin: PathBuf,
}

impl AnyDataset {
    /// The split's name, if the data has splits.
    pub fn split(&self) -> Option<&str> {
        self.split.as_deref()
    }

    /// Each class's name, by class index. Data with masks or with no targets has none.
    pub fn classes(&self) -> Vec<String> {
        match &*self.source {
            Source::Array(array) => array.classes(),
            Source::Files(files) => files.classes(),
            Source::Boxes(coco) => coco.classes().to_vec(),
            _ => Vec::new(),
        }
    }

    /// Each sample's class index, if it has one.
    pub(super) fn labels(&self) -> Option<Vec<usize>> {
        match &*self.source {
            Source::Array(array) => Some(array.labels()),
            Source::Files(files) => Some(files.labels()),
            _ => None,
        }
    }

    /// Each class's name, and its number of samples or of boxes.
    pub(super) fn class_counts(&self) -> Vec<(String, usize)> {
        let labels = match &*self.source {
            Source::Boxes(coco) => {
                coco.files().targets().flat_map(Boxes::labels).copied().collect()
            }
            _ => self.labels().unwrap_or_default(),
        };
        let mut counts: Vec<_> = self.classes().into_iter().map(|name| (name, 0)).collect();
        labels.into_iter().for_each(|label| counts[label].1 += 1);
        counts
    }

    /// The files of a folder that are not samples.
    pub(super) fn ignored(&self) -> Vec<PathBuf> {
        match &*self.source {
            Source::Files(files) => files.ignored().collect(),
            Source::UnlabelledFiles(files) => files.ignored().collect(),
            _ => Vec::new(),
        }
    }
}

impl Dataset<Sample<AnyTarget>> for AnyDataset {
    #[inline]
    fn get(&self, index: usize) -> Result<Sample<AnyTarget>, DatasetError> {
        Ok(match &*self.source {
            Source::Array(array) => array.get(index)?.map_target(AnyTarget::Class),
            Source::UnlabelledArray(array) => array.get(index)?.map_target(|()| AnyTarget::None),
            Source::Files(files) => files.get(index)?.map_target(AnyTarget::Class),
            Source::UnlabelledFiles(files) => files.get(index)?.map_target(|()| AnyTarget::None),
            Source::Masks(folder) => folder.get(index)?.map_target(AnyTarget::Mask),
            Source::Boxes(coco) => {
                coco.get(index)?.map_target(|boxes| AnyTarget::Boxes(boxes.into()))
            }
        })
    }

    fn len(&self) -> usize {
        match &*self.source {
            Source::Array(array) => array.len(),
            Source::UnlabelledArray(array) => array.len(),
            Source::Files(files) => files.len(),
            Source::UnlabelledFiles(files) => files.len(),
            Source::Masks(folder) => folder.len(),
            Source::Boxes(coco) => coco.len(),
        }
    }
}
