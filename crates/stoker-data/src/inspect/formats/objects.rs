//! YOLO's and VOC's layouts, and what every format of objects shares.

use std::path::Path;

use super::{Format, Place};
use crate::Result;
use crate::dataset::files::detection::with_fix_for_bad_box;
use crate::dataset::files::{voc, yolo};
use crate::dataset::{self, DetectionFiles, SegmentationFolder, VocBuilder, YoloBuilder};
use crate::inspect::{AnyDataset, Concern, Warning};

/// Makes `dataset`, which reads `files`, tell what their labels hold.
pub(super) fn described(
    place: &Place,
    mut dataset: AnyDataset,
    files: &DetectionFiles,
) -> AnyDataset {
    let (about, bad_boxes) = (dataset.about_mut(), files.bad_boxes().iter().cloned());
    about.count_classes(files.classes().to_vec(), files.object_labels().flatten());
    about.ignored = files.ignored().collect();
    if place.settings.drop_bad_boxes {
        about.warnings.extend(bad_boxes.map(|error| Warning::new(Concern::DroppedBoxes, error)));
    } else {
        about.bad_targets.extend(bad_boxes.map(with_fix_for_bad_box));
    }
    about
        .warnings
        .extend(files.left_out_crowds().map(|error| Warning::new(Concern::Crowds, error)));
    dataset
}

pub(super) fn of_objects(
    place: &Place,
    files: &DetectionFiles,
    is_upright: bool,
) -> Result<AnyDataset> {
    let options = place.settings.decode_options(is_upright);
    let paired = place
        .settings
        .flip_order
        .clone()
        .into_iter()
        .try_fold(files.clone(), DetectionFiles::flip_order)?;
    Ok(described(
        place,
        AnyDataset::of_files(paired, DetectionFiles::decode_options, options),
        files,
    ))
}

/// The caller may want the folders themselves, as classes or as images with no targets.
fn is_wanted_as_folder(Place { settings, tree, path }: &Place) -> bool {
    let names_a_folder =
        settings.classes.iter().flatten().any(|name| tree.is_folder(&path.join(name)));
    tree.is_folder(path) && (settings.unlabelled || names_a_folder)
}

pub(super) struct Yolo;

impl Format for Yolo {
    fn description(&self) -> &'static str {
        "YOLO's data.yaml"
    }

    fn detect(
        &self,
        place @ Place { settings, tree, path }: &Place,
    ) -> Result<Option<Vec<String>>> {
        if is_wanted_as_folder(place) {
            return Ok(None);
        }
        let found = yolo::Description::find(tree, path, settings.encoding.as_deref())?;
        let found = found.filter(|data| !tree.is_folder(path) || !data.is_beside_other_data(tree));
        Ok(found.map(|data| data.splits.into_iter().map(|(name, _)| name).collect()))
    }

    fn open(
        &self,
        place @ Place { settings, tree, path }: &Place,
        split: Option<&str>,
    ) -> Result<AnyDataset> {
        let yolo = dataset::Yolo::builder(path).storage(tree.storage());
        let yolo = split.into_iter().fold(yolo, YoloBuilder::split);
        let yolo = settings.classes.iter().fold(yolo, YoloBuilder::classes);
        let yolo = settings.encoding.iter().fold(yolo, YoloBuilder::encoding);
        of_objects(place, &yolo.index()?, true)
    }
}

pub(super) struct Voc;

/// Its splits, and whether they are read for their masks of classes: by choice, or for want of boxes.
fn voc_splits(
    Place { settings, tree, .. }: &Place,
    root: &Path,
) -> Result<(Vec<(String, voc::Split)>, bool)> {
    let of_boxes = voc::splits(tree, root, false)?;
    match settings.class_masks || !of_boxes.iter().any(|(_, split)| split.has_boxes()) {
        true => Ok((voc::splits(tree, root, true)?, true)),
        false => Ok((of_boxes, false)),
    }
}

impl Format for Voc {
    fn description(&self) -> &'static str {
        "a VOC folder"
    }

    fn detect(&self, place @ Place { tree, path, .. }: &Place) -> Result<Option<Vec<String>>> {
        if !tree.is_folder(path) || is_wanted_as_folder(place) {
            return Ok(None);
        }
        let mut names =
            Vec::from_iter(voc_splits(place, path)?.0.into_iter().map(|(name, _)| name));
        names.sort_by_key(|name| name != "train");
        Ok(Some(names).filter(|names| !names.is_empty()))
    }

    /// `trainval` repeats two others, and `cat_val` one.
    fn is_repeat(&self, split: &str, all: &[String]) -> bool {
        let is_there = |name: &str| all.iter().any(|other| other == name);
        (split == "trainval" && is_there("train") && is_there("val"))
            || split.rsplit_once('_').is_some_and(|(_, whole)| is_there(whole))
    }

    fn open(
        &self,
        place @ Place { settings, tree, path }: &Place,
        split: Option<&str>,
    ) -> Result<AnyDataset> {
        let voc = dataset::Voc::builder(path).storage(tree.storage());
        let voc = split.into_iter().fold(voc, VocBuilder::split);
        let voc = settings.classes.iter().fold(voc, VocBuilder::classes);
        let voc = settings.encoding.iter().fold(voc, VocBuilder::encoding);
        Ok(match voc_splits(place, path)? {
            (_, true) => AnyDataset::of_files(
                voc.build_masks()?,
                SegmentationFolder::decode_options,
                settings.decode_options(false),
            ),
            (_, false) => of_objects(place, &voc.index()?, false)?,
        })
    }
}
