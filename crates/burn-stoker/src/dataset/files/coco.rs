use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use burn::data::dataset::{Dataset, DatasetError};
use serde::Deserialize;

use super::{ImageFiles, Index};
use crate::dataset::Sample;
use crate::failure::bad_file;
use crate::paths::expand_home;
use crate::target::{BoxFormat, Boxes};
use crate::{DecodeOptions, Error, Result};

#[derive(Deserialize)]
struct File {
    images: Vec<ImageEntry>,
    /// The files of test splits have none.
    #[serde(default)]
    annotations: Vec<Annotation>,
    categories: Vec<Category>,
}

/// Some exporters give ids as text.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(untagged, expecting = "expected an id: a whole number or text")]
enum Id {
    Number(i64),
    Text(String),
}

impl std::fmt::Display for Id {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Text(text) => write!(f, "{text:?}"),
        }
    }
}

#[derive(Deserialize)]
struct ImageEntry {
    id: Id,
    file_name: String,
    height: f64,
    width: f64,
}

#[derive(Deserialize)]
struct Annotation {
    image_id: Id,
    category_id: Id,
    bbox: [f32; 4],
    #[serde(default)]
    iscrowd: serde_json::Value,
}

#[derive(Deserialize)]
struct Category {
    id: i64,
    name: String,
}

/// Images with boxes, from an annotation file in COCO's format.
///
/// Images come in the order of their ids, those without boxes included. Boxes are read out as
/// [`BoxFormat::Xyxy`]. Labels count from 0 in the order of the categories' ids, which may have
/// gaps. Crowd regions are left out, as training recipes leave them, and counted. EXIF orientations
/// are ignored by default, as COCO's own tools ignore them.
#[derive(Debug, Clone)]
pub struct CocoDetection {
    files: ImageFiles<Boxes>,
    category_ids: Vec<i64>,
    image_ids: Vec<Id>,
    crowds: usize,
}

impl CocoDetection {
    /// Reads `annotations`, whose file names are relative to `images`.
    ///
    /// # Errors
    /// If an id is repeated or refers to nothing, or a box has a negative side.
    pub fn open(images: impl AsRef<Path>, annotations: impl AsRef<Path>) -> Result<Self> {
        let path = expand_home(annotations.as_ref());
        let bytes = std::fs::read(&path).map_err(|error| Error::io(&path, error))?;
        let file = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0);
        let file = file.map_err(|error| {
            bad_file(
                &path,
                format!("it is not a COCO file of boxes ({error}); correct it, or export it again"),
            )
        })?;
        Self::index(file, expand_home(images.as_ref())).map_err(|problem| {
            bad_file(&path, format!("{problem}; correct it, or export it again"))
        })
    }

    fn index(mut file: File, root: PathBuf) -> Result<Self, String> {
        file.categories.sort_by_key(|category| category.id);
        if let Some(pair) = file.categories.windows(2).find(|pair| pair[0].id == pair[1].id) {
            return Err(format!("two categories have the id {}", pair[0].id));
        }
        let labels: HashMap<_, _> =
            file.categories.iter().map(|category| Id::Number(category.id)).zip(0..).collect();
        let mut images = BTreeMap::new();
        for image in file.images {
            if let Some((twin, _)) = images.insert(image.id.clone(), (image, Vec::new())) {
                return Err(format!("two images have the id {}", twin.id));
            }
        }
        let mut crowds = 0;
        for (position, Annotation { image_id, category_id, bbox, iscrowd }) in
            file.annotations.into_iter().enumerate()
        {
            let dangling = |what: &str, id: &Id| {
                format!("annotation {position} refers to the {what} {id}, which the file lacks")
            };
            let label =
                *labels.get(&category_id).ok_or_else(|| dangling("category", &category_id))?;
            let (_, boxes) =
                images.get_mut(&image_id).ok_or_else(|| dangling("image", &image_id))?;
            if iscrowd == 1 || iscrowd == true { crowds += 1 } else { boxes.push((bbox, label)) }
        }

        let image_ids = images.keys().cloned().collect();
        let entry = |(image, boxes): (ImageEntry, Vec<_>)| {
            let boxes =
                Boxes::new(boxes, BoxFormat::Xywh, [image.height as usize, image.width as usize])
                    .map_err(|error| format!("image {}: {error}", image.id))?;
            Ok((
                Path::new(&image.file_name.replace('\\', "/")).into(),
                boxes.format(BoxFormat::Xyxy),
            ))
        };
        let entries = images.into_values().map(entry).collect::<Result<_, String>>()?;
        let (category_ids, classes) =
            file.categories.into_iter().map(|category| (category.id, category.name)).unzip();
        let files = ImageFiles::from_index(Index { root, entries, classes, ignored: Vec::new() });
        Ok(Self {
            files: files.decode_options(DecodeOptions::new().exif_orientation(false)),
            category_ids,
            image_ids,
            crowds,
        })
    }

    /// How the images are read.
    #[must_use]
    pub fn decode_options(self, options: DecodeOptions) -> Self {
        Self { files: self.files.decode_options(options), ..self }
    }

    /// The paths and the boxes, without the pixels.
    pub fn files(&self) -> &ImageFiles<Boxes> {
        &self.files
    }

    /// Each category's name, by label.
    pub fn classes(&self) -> &[String] {
        &self.files.index.classes
    }

    /// Each category's id in the file, by label.
    pub fn category_ids(&self) -> &[i64] {
        &self.category_ids
    }

    /// The file's id of the image at `index`, if there is one and it is a number.
    pub fn image_id(&self, index: usize) -> Option<i64> {
        if let Id::Number(id) = self.image_ids.get(index)? { Some(*id) } else { None }
    }

    /// The number of crowd regions that were left out.
    pub fn crowds(&self) -> usize {
        self.crowds
    }
}

impl Dataset<Sample<Boxes>> for CocoDetection {
    fn get(&self, index: usize) -> Result<Sample<Boxes>, DatasetError> {
        let sample = self.files.get(index)?;
        let (found, stated) = (sample.image.size(), sample.target.canvas());
        if found != stated {
            let message = format!(
                "it is {found}, but its annotations are for {stated}; correct them, or set exif_orientation if the image is turned"
            );
            return Err(DatasetError::new(
                bad_file(&self.files.path(index), message).with_samples([index]),
            ));
        }
        Ok(sample)
    }

    fn len(&self) -> usize {
        self.files.len()
    }
}
