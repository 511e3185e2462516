//! Opening a path with whatever targets it has.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use stoker_core::warn;
use stoker_store::Tree;

use super::{AnyDataset, AnyTarget, Warning};
use crate::dataset::builtin::detect;
use crate::dataset::data_path::require_to_apply;
use crate::dataset::layout::Description;
use crate::dataset::npy::{Arrays, probe};
use crate::dataset::options::Options;
use crate::dataset::table::{Table, TargetKind, with_fix_for_bad_box};
use crate::dataset::{DataLayout, DataPath, DetectionFiles, ImageFiles, SegmentationFolder};
use crate::failure::incompatible;
use crate::target::Target;
use crate::{Image, Layout, Result};

/// The splits of some data.
#[doc(hidden)]
pub enum Contents {
    Images(Vec<AnyDataset>),
    /// Each with its name.
    Tables(Vec<(Option<String>, Table)>),
}

impl AnyDataset {
    /// Opens the training split of whatever is at `path`, or its only one. [`DataPath::open`] takes options.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        DataPath::new(path).open()
    }
}

impl DataPath {
    /// Opens one split, with the target that its layout or its columns show.
    ///
    /// # Errors
    /// If no one layout explains the data's annotations, or those cannot be read.
    pub fn open(&self) -> Result<AnyDataset> {
        let dataset = self.open_quietly()?;
        dataset
            .warnings()
            .chunk_by(|one, next| one.concern == next.concern)
            .for_each(|alike| warn(&alike[0].details));
        Ok(dataset)
    }

    /// Like [`open`](Self::open), but it keeps its warnings and prints none.
    #[doc(hidden)]
    pub fn open_quietly(&self) -> Result<AnyDataset> {
        let description = self.describe_quietly(false)?;
        open_split(&description, description.chosen()?)
    }

    /// Opens every split, unless one is [chosen](Self::split), to check it. A sample with a missing file or
    /// a bad box is then one that cannot be read, and warnings are only kept.
    pub fn open_all(&self) -> Result<Vec<AnyDataset>> {
        let description = self.describe_quietly(true)?;
        self.open_each(&description, &self.positions(&description, true)?)
    }

    /// As [`open_all`](Self::open_all) if it is `to_check`, or else as [`open_quietly`](Self::open_quietly). It takes
    /// a table with no images too.
    #[doc(hidden)]
    pub fn contents(&self, to_check: bool) -> Result<Contents> {
        let description = self.describe_quietly(to_check)?;
        let positions = self.positions(&description, to_check)?;
        if !positions.iter().all(|&position| description.is_plain_table(position)) {
            return self.open_each(&description, &positions).map(Contents::Images);
        }
        let table = |position| {
            Ok((description.split_name(position).map(String::from), description.table(position)?))
        };
        positions.into_iter().map(table).collect::<Result<_>>().map(Contents::Tables)
    }

    pub(crate) fn positions(&self, description: &Description, are_all: bool) -> Result<Vec<usize>> {
        Ok(if are_all && self.options.split.is_none() {
            description.distinct()
        } else {
            vec![description.chosen()?]
        })
    }

    fn open_each(&self, description: &Description, positions: &[usize]) -> Result<Vec<AnyDataset>> {
        let mut all = positions
            .iter()
            .map(|&own| open_split(description, own))
            .collect::<Result<Vec<_>>>()?;
        if let Some(first) = all
            .first_mut()
            .filter(|_| self.options.split.is_none() && description.options().is_lenient)
        {
            first.about_mut().ignored.extend(description.unexplained());
        }
        Ok(all)
    }

    pub(crate) fn describe_quietly(&self, is_lenient: bool) -> Result<Description> {
        self.describe(|options| {
            (options.warnings, options.is_lenient) = (Some(Arc::new(Mutex::default())), is_lenient)
        })
    }

    /// Opens the path as one image, channels last: an image file, or a `.npy` array of two or three axes.
    pub fn open_image(&self) -> Result<Image> {
        let tree = Tree::new(&self.options.storage);
        Ok(ImageFiles::open_one(&tree, &tree.enter(&self.path), &self.options)?
            .with_layout(Layout::Hwc))
    }
}

pub(crate) fn take_warnings(options: &Options) -> Vec<Warning> {
    let kept = options
        .warnings
        .iter()
        .map(|kept| std::mem::take(&mut *kept.lock().unwrap_or_else(PoisonError::into_inner)));
    let mut all = Vec::from_iter(kept.flatten());
    all.sort_by_key(|warning| warning.concern);
    all
}

pub(crate) fn open_split(description: &Description, position: usize) -> Result<AnyDataset> {
    let (path, split, options) =
        (&description.origin, description.split_name(position), description.options());
    let mut dataset = match description.layout {
        DataLayout::Builtin => {
            let gone = || incompatible("its files have gone; put them back").with_path(path);
            let array = detect::only(path)?.ok_or_else(gone)?.open(split == Some("train"))?;
            AnyDataset::new(array.clone()).labelled_as(&array)
        }
        DataLayout::Arrays => of_arrays(&Arrays { path, split, options })?,
        _ => of_table(&description.table(position)?, options, path)?,
    };
    let about = dataset.about_mut();
    (about.origin, about.split, about.layout) =
        (path.clone(), split.map(String::from), description.layout);
    about.warnings = take_warnings(options);
    Ok(dataset)
}

fn of_arrays(arrays: &Arrays) -> Result<AnyDataset> {
    let options = arrays.options;
    if options.unlabelled || !(options.targets_file.is_some() || probe::contents(arrays.path)?.1) {
        return arrays.build_unlabelled().map(AnyDataset::new);
    }
    if options.values.is_some() {
        return arrays.build_values().map(AnyDataset::new);
    }
    let array = arrays.build()?;
    Ok(AnyDataset::new(array.clone()).labelled_as(&array))
}

fn of_files<T: Target + Into<AnyTarget> + Clone + Send + Sync + 'static>(
    files: &ImageFiles<T>,
) -> AnyDataset {
    AnyDataset::of_files(files.clone(), ImageFiles::decode_options)
}

fn of_table(table: &Table, options: &Options, path: &Path) -> Result<AnyDataset> {
    let kind = table.natural_target()?;
    require_to_apply(options, &kind, path)?;
    let mut dataset = match &kind {
        TargetKind::Nothing => of_files(&table.images()?),
        TargetKind::Class => {
            let files = table.labelled()?;
            of_files(&files).labelled_as(&files)
        }
        TargetKind::Classes => {
            let files = table.multi_labelled()?;
            let mut dataset = of_files(&files);
            dataset.about_mut().count_classes(files.target_names().into(), files.all_labels());
            dataset
        }
        TargetKind::Values(names) => of_files(&table.images_with_values(names)?),
        TargetKind::Text(name) => of_files(&table.images_with_text(name)?),
        TargetKind::Mask => {
            let pairs = table.images_with_masks()?;
            let mut dataset =
                AnyDataset::of_files(pairs.clone(), SegmentationFolder::decode_options);
            dataset.about_mut().mask_classes = pairs.classes().into();
            dataset
        }
        TargetKind::Objects => {
            let files = table.images_with_objects()?;
            let mut dataset = AnyDataset::of_files(files.clone(), DetectionFiles::decode_options);
            let about = dataset.about_mut();
            about.count_classes(files.classes().into(), files.object_labels().flatten());
            let bad_boxes = files.bad_boxes().iter().filter(|_| !options.drop_bad_boxes);
            about.bad_targets.extend(bad_boxes.cloned().map(with_fix_for_bad_box));
            dataset
        }
    };
    dataset.about_mut().ignored = table.ignored().into();
    Ok(dataset)
}
