use std::collections::HashSet;
use std::path::{Path, PathBuf};

use burn_dataset::Dataset;
use stoker_store::Tree;

use super::objects::{described, of_objects};
use super::{Format, Place, by_extension};
use crate::dataset::{CocoDetection, CocoDetectionBuilder, DetectionFiles};
use crate::failure::argument;
use crate::inspect::{AnyDataset, Concern, Warning};
use crate::{Result, Setting};

/// So many images are looked for, to tell whether a folder is theirs.
const SOUGHT_IMAGES: usize = 100;

pub(super) struct Coco;

impl Format for Coco {
    fn description(&self) -> &'static str {
        "a COCO .json file"
    }

    fn detect(&self, Place { path, .. }: &Place) -> Result<Option<Vec<String>>> {
        Ok(by_extension(path, &["json"]))
    }

    fn open(
        &self,
        place @ Place { settings: data, tree, path }: &Place,
        _: Option<&str>,
    ) -> Result<AnyDataset> {
        let index = |root: &Path, has_shapes| {
            let coco = CocoDetection::builder(root, path)
                .storage(tree.storage())
                .keep_crowds(data.keep_crowds);
            data.encoding.iter().fold(coco, CocoDetectionBuilder::encoding).index(has_shapes)
        };
        let root = match &data.root {
            Some(root) => root.clone(),
            None => find_images(tree, &index(Path::new(""), false)?, path)?,
        };
        let whole = data.instances.then(|| index(&root, true)).transpose()?;
        let boxes = match &whole {
            Some(whole) if whole.bad_boxes().is_empty() || data.drop_bad_boxes => {
                return of_objects(place, whole, false);
            }
            _ => index(&root, false)?,
        };
        // Sound boxes are of use whatever their masks are like.
        let known = HashSet::<_>::from_iter(boxes.bad_boxes().iter().map(ToString::to_string));
        let bad_shapes = whole
            .iter()
            .flat_map(DetectionFiles::bad_boxes)
            .filter(|error| !known.contains(&error.to_string()));
        let as_boxes = AnyDataset::of_files(
            CocoDetection::of(boxes.clone()),
            CocoDetection::decode_options,
            data.decode_options(false),
        );
        let mut dataset = described(place, as_boxes, &boxes);
        dataset
            .about_mut()
            .warnings
            .extend(bad_shapes.map(|error| Warning::new(Concern::BadShapes, error.clone())));
        Ok(dataset)
    }
}

/// `annotations/instances_val2017.json` goes with `val2017/`.
fn find_images(tree: &Tree, coco: &DetectionFiles, annotations: &Path) -> Result<PathBuf> {
    let stem = annotations.file_stem().unwrap_or_default().to_string_lossy();
    let (beside, split) =
        (annotations.with_file_name(""), stem.rsplit('_').next().unwrap_or_default());
    let above = beside.join("..");
    let folders = [
        beside.clone(),
        beside.join("images"),
        above.join(split),
        above.join("images").join(split),
        above.join("images"),
    ];
    let holds_some = |folder: &PathBuf| {
        (0..coco.len().min(SOUGHT_IMAGES)).any(|index| tree.is_file(&folder.join(coco.path(index))))
    };
    folders.into_iter().find(holds_some).ok_or_else(|| {
        argument("its images are not beside it, or in the usual folders")
            .with_fix("set the {}", [Setting::Root])
            .with_path(annotations)
    })
}
