//! The files behind a dataset, for a writer that copies them.

use std::fmt::Debug;
use std::path::PathBuf;
use std::sync::Arc;

use stoker_store::Object;

use super::detection::DetectionFiles;
use super::image_files::ImageFiles;
use super::segmentation::SegmentationFolder;
use super::source::Files;
use crate::Result;

pub(crate) struct Stored {
    images: Files,
    masks: Option<Files>,
    /// Writes out as much of a sample's target as is in memory.
    target: Box<dyn Fn(usize) -> String + Send + Sync>,
}

impl Stored {
    pub fn path(&self, index: usize) -> PathBuf {
        self.images.path(index)
    }

    pub fn image(&self, index: usize) -> Result<Arc<dyn Object>> {
        self.images.object(index, &self.path(index))
    }

    /// Text that changes when the sample does. No pixel is read for it.
    pub fn version(&self, index: usize) -> String {
        let files = [&self.images].into_iter().chain(&self.masks);
        let versions =
            files.map(|own| own.object(index, &own.path(index)).ok().map(|own| own.version()));
        format!("{:?} {}", Vec::from_iter(versions), (self.target)(index))
    }
}

impl<T: Debug + Clone + Send + Sync + 'static> ImageFiles<T> {
    pub(crate) fn stored(&self) -> Stored {
        let targets = self.targets.clone();
        let target = Box::new(move |index| {
            targets.cloned(index).map_or_else(|error| error.to_string(), |own| format!("{own:?}"))
        });
        Stored { images: self.files.clone(), masks: None, target }
    }
}

impl SegmentationFolder {
    pub(crate) fn stored(&self) -> Stored {
        Stored { masks: Some(self.masks.files.clone()), ..self.images.stored() }
    }
}

impl DetectionFiles {
    pub(crate) fn stored(&self) -> Stored {
        let masks = self.object_masks.as_ref().map(|masks| masks.files.clone());
        Stored { masks, ..self.files.stored() }
    }
}
