use std::collections::HashMap;
use std::io::{BufWriter, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use burn_dataset::Dataset;
use serde::Serialize;
use serde_json::{Value, json};

use super::DetectionFiles;
use super::id::Id;
use crate::failure::argument;
use crate::target::{BoxFormat, ImageId, InstanceMask, Instances};
use crate::{Error, Result, Size};

/// Predictions, gathered for a file that pycocotools' `loadRes` and the evaluation servers read.
///
/// The file has COCO's own category ids.
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// # let (coco, found): (DetectionFiles, Vec<(burn_stoker::target::ImageId, Instances)>) = (Yolo::open("")?, vec![]);
/// let mut results = CocoResults::new(&coco);
/// for (image_id, predictions) in &found {
///     results.add(image_id, predictions)?;
/// }
/// results.save("results.json")?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct CocoResults {
    category_ids: Vec<Id>,
    /// Each image's size, where the labels state it.
    sizes: HashMap<ImageId, Option<Size>>,
    rows: Vec<Row>,
}

#[derive(Debug, Clone, Serialize)]
struct Row {
    image_id: ImageId,
    category_id: Id,
    bbox: [f32; 4],
    score: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    segmentation: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    keypoints: Vec<f32>,
}

impl CocoResults {
    /// For the images of `dataset`, whose labels it turns back into category ids.
    pub fn new(dataset: &DetectionFiles) -> Self {
        let ids = dataset.files.targets().map(|own| own.id().cloned());
        Self {
            category_ids: (0..).map_while(|label| dataset.category(label)).collect(),
            sizes: ids
                .zip(0..dataset.len())
                .filter_map(|(id, index)| Some((id?, dataset.stated_size(index))))
                .collect(),
            rows: Vec::new(),
        }
    }

    /// Adds one image's predictions, once they have been [restored](crate::Origin::restore). One with no
    /// score gets 1.
    ///
    /// # Errors
    /// If the dataset has no such image or label, that image has another size, or a score is not finite.
    pub fn add(&mut self, image_id: &ImageId, predictions: &Instances) -> Result<()> {
        let refuse = |cause: String| argument(cause).with_context(format!("the image {image_id}"));
        let stated = self
            .sizes
            .get(image_id)
            .ok_or_else(|| refuse("the dataset has none of that id; use the batch's ids".into()))?;
        if let Some(size) = stated.filter(|&size| size != predictions.canvas()) {
            let canvas = predictions.canvas();
            return Err(refuse(format!(
                "it is {size:#}, but the predictions are for {canvas}; restore them by its Origin"
            )));
        }
        let runs = |mask: &InstanceMask| json!({"size": [mask.size().height, mask.size().width], "counts": mask.to_compressed()});
        let rows = predictions.objects().iter().map(|object| {
            let (label, classes, score) =
                (object.label(), self.category_ids.len(), object.score().unwrap_or(1.0));
            let unknown = || {
                refuse(format!(
                    "the label {label} is not one of the {classes} classes; count them from 0"
                ))
            };
            Ok(Row {
                image_id: image_id.clone(),
                category_id: self.category_ids.get(label).ok_or_else(unknown)?.clone(),
                bbox: object.coordinates(BoxFormat::Xywh),
                score: score
                    .is_finite()
                    .then_some(score)
                    .ok_or_else(|| refuse(format!("a score is {score}; check the model")))?,
                segmentation: object.mask().map(runs),
                keypoints: object.key_points().concat(),
            })
        });
        self.rows.extend(rows.collect::<Result<Vec<_>>>()?);
        Ok(())
    }

    /// Writes the file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let write = || {
            let mut file = AtomicWriteFile::open(&path)?;
            let mut buffered = BufWriter::new(&mut file);
            serde_json::to_writer(&mut buffered, &self.rows)?;
            buffered.flush()?;
            drop(buffered);
            file.commit()
        };
        write().map_err(|error| Error::io(&path, error))
    }
}
