use std::path::{Path, PathBuf};

use burn::data::dataset::Dataset;
use stoker_store::Tree;

use super::{Format, Place, by_extension};
use crate::dataset::files::coco::with_fix_for_bad_box;
use crate::dataset::{CocoDetection, CocoDetectionBuilder};
use crate::failure::argument;
use crate::inspect::{AnyDataset, Concern, Warning};
use crate::target::Boxes;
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
        Place { settings: data, tree, path }: &Place,
        _: Option<&str>,
    ) -> Result<AnyDataset> {
        let index = |root: &Path| {
            let coco = CocoDetection::builder(root, path)
                .storage(tree.storage())
                .keep_crowds(data.keep_crowds);
            data.encoding.iter().fold(coco, CocoDetectionBuilder::encoding).index()
        };
        let coco = match &data.root {
            Some(root) => index(root)?,
            None => index(&find_images(tree, &index(Path::new(""))?, path)?)?,
        };
        let options = data.decode_options(false);
        let mut dataset =
            AnyDataset::of_files(coco.clone(), CocoDetection::decode_options, options);
        let about = dataset.about_mut();
        about
            .count_classes(coco.classes().to_vec(), coco.files().targets().flat_map(Boxes::labels));
        let bad_boxes = coco.bad_boxes().iter().cloned();
        if data.drop_bad_boxes {
            about
                .warnings
                .extend(bad_boxes.map(|error| Warning::new(Concern::DroppedBoxes, error)));
        } else {
            about.bad_targets.extend(bad_boxes.map(with_fix_for_bad_box));
        }
        about
            .warnings
            .extend(coco.left_out_crowds().map(|error| Warning::new(Concern::Crowds, error)));
        Ok(dataset)
    }
}

/// `annotations/instances_val2017.json` goes with `val2017/`.
fn find_images(tree: &Tree, coco: &CocoDetection, annotations: &Path) -> Result<PathBuf> {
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
        (0..coco.len().min(SOUGHT_IMAGES))
            .any(|index| tree.is_file(&folder.join(coco.files().path(index))))
    };
    folders.into_iter().find(holds_some).ok_or_else(|| {
        argument("its images are not beside it, or in the usual folders")
            .with_fix("set the {}", [Setting::Root])
            .with_path(annotations)
    })
}
