use std::fmt;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stoker_core::warn;
use stoker_store::{expand_home, extension_of};

use crate::dataset::files::{
    CocoDetection, DetectionFiles, ImageFiles, RotatedFiles, SegmentationFolder,
};
use crate::dataset::layout::{Description, Request, find};
use crate::dataset::npy::Arrays;
use crate::dataset::options::{Colors, DataLayout, Options, does_not_apply};
use crate::dataset::table::{Table, TargetKind};
use crate::dataset::{ArrayDataset, Paths};
use crate::failure::{argument, bad_file};
use crate::target::BoxFormat;
use crate::{ColorMode, Depth, Layout, Result, Setting, Storage};

#[doc = include_str!("builder.md")]
#[must_use]
pub struct DataPath<D = ()> {
    pub(crate) path: PathBuf,
    wanted: &'static [DataLayout],
    pub(crate) options: Options,
    output: PhantomData<fn() -> D>,
}

/// The builder method of an option, by the type that holds it.
macro_rules! setter {
    ($doc:literal $name:ident: $argument:ty => |$own:ident, $value:ident| $set:expr) => {
        #[doc = $doc]
        pub fn $name(mut self, $value: $argument) -> Self {
            let $own = &mut self.options.$name;
            $set;
            self
        }
    };
    ($doc:literal $name:ident [bool]) => {
        setter!($doc $name: bool => |own, is_set| *own = is_set);
    };
    ($doc:literal $name:ident [Option<String>]) => {
        setter!($doc $name: impl Into<String> => |own, text| *own = Some(text.into()));
    };
    ($doc:literal $name:ident [Option<PathBuf>]) => {
        setter!($doc $name: impl AsRef<Path> => |own, path| *own = Some(path.as_ref().into()));
    };
    ($doc:literal $name:ident [Vec<PathBuf>]) => {
        setter!($doc $name: impl AsRef<Path> => |own, path| own.push(path.as_ref().into()));
    };
    ($doc:literal $name:ident [Option<Vec<$item:ident>>]) => {
        setter!($doc $name: impl IntoIterator<Item = setter!(@item $item)> => |own, items| {
            *own = Some(items.into_iter().map(Into::into).collect())
        });
    };
    ($doc:literal $name:ident [Option<Colors>]) => {
        setter!($doc $name: impl IntoIterator<Item = ([u8; 3], u16)> => |own, classes| {
            *own = Some(Colors::from_iter(classes))
        });
    };
    ($doc:literal $name:ident [Option<$type:ty>]) => {
        setter!($doc $name: $type => |own, value| *own = Some(value));
    };
    (@item String) => { impl Into<String> };
    (@item $item:ident) => { $item };
}

macro_rules! setters {
    ($($heading:literal { $(
        #[doc = $doc:literal]
        $variant:ident $name:ident $type:tt $value:literal for $layouts:tt
        $(, flag $flag:literal)? $(, called $called:literal)?;
    )* })*) => { $($(setter!($doc $name $type);)*)* };
}

impl DataPath {
    /// Nothing is read yet.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self::of(path, &[])
    }

    /// Sets an option from the text of its flag. An error says what to give instead.
    #[doc(hidden)]
    pub fn set(&mut self, setting: Setting, text: &str) -> Result<(), String> {
        self.options.set(setting, text)
    }

    /// Every text that an option takes, if they are few.
    #[doc(hidden)]
    pub fn choices(setting: Setting) -> Vec<&'static str> {
        Options::choices(setting)
    }
}

impl<D> DataPath<D> {
    pub(super) fn of(path: impl AsRef<Path>, wanted: &'static [DataLayout]) -> Self {
        Self {
            path: expand_home(path.as_ref()),
            wanted,
            options: Options::default(),
            output: PhantomData,
        }
    }

    stoker_core::data_options!(setters);

    /// Keeps only the images for whose path `keep` is true.
    pub fn filter(mut self, keep: impl Fn(&Path) -> bool + Send + Sync + 'static) -> Self {
        self.options.filter = Some(Arc::new(keep));
        self
    }

    /// How a URL is reached, and what is kept of it on disk.
    pub fn storage(mut self, storage: Storage) -> Self {
        self.options.storage = storage;
        self
    }

    /// Finds the layout, with the options as `change` leaves them.
    pub(crate) fn describe(&self, change: impl FnOnce(&mut Options)) -> Result<Description> {
        let mut options = self.options.clone();
        change(&mut options);
        // VOC's masks of classes are a layout like any other.
        let is_for_masks =
            self.wanted == [DataLayout::Voc] && (options.wants_masks || options.class_masks);
        let wanted = if is_for_masks { &[DataLayout::Masks] } else { self.wanted };
        let description = find(Request { path: &self.path, wanted, options })?;
        description.warn();
        Ok(description)
    }

    /// The chosen split, to make a target of this `kind` of.
    fn table_for(&self, kind: TargetKind, change: impl FnOnce(&mut Options)) -> Result<Table> {
        require_to_apply(&self.options, &kind, &self.path)?;
        let description = self.describe(change)?;
        description.table(description.chosen()?)
    }
}

/// Refuses an option for another kind of target than `kind`.
pub(crate) fn require_to_apply(options: &Options, kind: &TargetKind, path: &Path) -> Result<()> {
    use TargetKind::*;
    let applies = |setting: Setting| match (setting, setting.flag().map_or("", |flag| flag.heading))
    {
        (Setting::Unlabelled, _) => *kind == Nothing,
        // One builder may serve for a split with targets, and for one with none.
        _ if *kind == Nothing => true,
        (Setting::Values, _) => matches!(kind, Values(_)),
        (Setting::Text, _) => matches!(kind, Text(_)),
        (Setting::MultiLabel, _) => *kind == Classes,
        (_, "Masks") => *kind == Mask,
        (_, "Objects") => *kind == Objects,
        _ => true,
    };
    match options.given().map(|(setting, _)| setting).find(|&setting| !applies(setting)) {
        Some(setting) => {
            Err(does_not_apply(setting, path, format!("is read for the target `{}`", kind.name())))
        }
        None => Ok(()),
    }
}

/// The builders of image files. `Npy`'s has methods of its own.
pub trait OfFiles {}

impl OfFiles for () {}
impl OfFiles for ImageFiles {}
impl OfFiles for DetectionFiles {}
impl OfFiles for CocoDetection {}
impl OfFiles for SegmentationFolder {}

impl<D: OfFiles> DataPath<D> {
    /// The split as a table, to combine its columns.
    pub fn table(&self) -> Result<Table> {
        if self.options.drop_unlabelled {
            return Err(does_not_apply(
                Setting::DropUnlabelled,
                &self.path,
                "is read as a table, with all its rows",
            ));
        }
        let description = self.describe(|_| {})?;
        description.table(description.chosen()?)
    }

    /// Opens the data, with one class for each image.
    pub fn build_labelled(&self) -> Result<ImageFiles> {
        self.table_for(TargetKind::Class, |_| {})?.labelled()
    }

    /// Opens the data, with each image's folder as its class, whatever else the data says of it.
    pub fn build_by_folder(&self) -> Result<ImageFiles> {
        self.table_for(TargetKind::Class, |_| {})?.by_folder()?.labelled()
    }

    /// Opens the data, with any number of classes for each image. A target has a 1 for each class that the
    /// image has, and a 0 for the others.
    pub fn build_multi_label(&self) -> Result<ImageFiles<Vec<f32>>> {
        self.table_for(TargetKind::Classes, |_| {})?.multi_labelled()
    }

    /// Opens the data, with the numbers in `columns` as each image's target. A column of lists gives all of theirs.
    ///
    /// No transform changes them. If they are coordinates, make [`KeyPoints`](crate::target::KeyPoints) or `Boxes` of them first.
    pub fn build_values(
        &self,
        columns: impl IntoIterator<Item: Into<String>>,
    ) -> Result<ImageFiles<Vec<f32>>> {
        let names = Vec::from_iter(columns.into_iter().map(Into::into));
        let kind = TargetKind::Values(names.clone());
        self.table_for(kind, |options| options.values = Some(names.clone()))?
            .images_with_values(&names)
    }

    /// Opens the data, with the text in `column`, such as a caption, as each image's target. A sidecar file's
    /// column is its extension, such as `txt`.
    pub fn build_text(&self, column: impl AsRef<str>) -> Result<ImageFiles<String>> {
        let name = column.as_ref();
        self.table_for(TargetKind::Text(name.into()), |options| options.text = Some(name.into()))?
            .images_with_text(name)
    }

    /// Opens the data, with a mask for each image.
    pub fn build_masks(&self) -> Result<SegmentationFolder> {
        let pairs = self
            .table_for(TargetKind::Mask, |options| options.wants_masks = true)?
            .images_with_masks()?;
        let masks = (0..burn_dataset::Dataset::len(&pairs)).map(|index| pairs.paths(index).1);
        warn_of(
            masks,
            &["jpg", "jpeg"],
            "mask(s) saved as JPEG, which changes class ids; save the originals as PNG",
        );
        Ok(pairs)
    }

    /// Opens the data, with each image's objects: their boxes, and any masks, key points, ids and flags.
    pub fn build_instances(&self) -> Result<DetectionFiles> {
        self.build_objects(|_| {})
    }

    /// Opens YOLO's OBB rows, or COCO's boxes with CVAT's `attributes.rotation`, as rotated boxes. Nothing in YOLO's
    /// files tells those rows from polygons.
    pub fn build_rotated(&self) -> Result<RotatedFiles> {
        self.build_objects(|options| options.rotated = true).map(RotatedFiles)
    }

    /// Opens the images alone, for inference.
    pub fn build_unlabelled(&self) -> Result<ImageFiles<()>> {
        self.table_for(TargetKind::Nothing, |options| options.unlabelled = true)?.images()
    }

    fn build_objects(&self, change: impl FnOnce(&mut Options)) -> Result<DetectionFiles> {
        let files = self.table_for(TargetKind::Objects, change)?.images_with_objects()?;
        let is_label = |path: &PathBuf| {
            let folder = path.parent().unwrap_or(path);
            crate::dataset::names::names_targets(
                &folder.file_name().unwrap_or_default().to_string_lossy(),
            ) || folder.ancestors().take(3).any(|outer| outer.ends_with("labels"))
                || files.path_of(0).is_some_and(|first| first.parent() == Some(folder))
        };
        let is_empty = burn_dataset::Dataset::is_empty(&files);
        warn_of(
            files.ignored().filter(|path| !is_empty && is_label(path)),
            &["txt", "xml"],
            "label file(s) with no image, which are left out",
        );
        Ok(files)
    }
}

/// Counts those of `paths` that have one of `extensions`, as `what`.
fn warn_of(paths: impl Iterator<Item = PathBuf>, extensions: &[&str], what: &str) {
    let found = Vec::from_iter(paths.filter(|path| extensions.contains(&&*extension_of(path))));
    if let Some(first) = found.first() {
        warn(bad_file(first, format!("it is the first of {} {what}", found.len())));
    }
}

impl DataPath<ImageFiles> {
    /// Opens the data, with one class for each image. No image is read.
    pub fn build(&self) -> Result<ImageFiles> {
        self.build_labelled()
    }
}

impl DataPath<DetectionFiles> {
    /// Opens the data, with each image's objects. No image is read.
    pub fn build(&self) -> Result<DetectionFiles> {
        self.build_instances()
    }
}

impl DataPath<CocoDetection> {
    /// Opens the data, with each image's boxes alone. No image is read.
    pub fn build(&self) -> Result<CocoDetection> {
        self.build_objects(|options| options.boxes_alone = true).map(CocoDetection::of)
    }
}

impl DataPath<SegmentationFolder> {
    /// Pairs the images with their masks, without reading them.
    pub fn build(&self) -> Result<SegmentationFolder> {
        self.build_masks()
    }
}

impl DataPath<ArrayDataset> {
    /// Opens the images, with a class index each.
    pub fn build(&self) -> Result<ArrayDataset> {
        self.arrays()?.build()
    }

    /// Opens the images, with a row of numbers each: regression values, or a 0 or 1 for each class.
    pub fn build_values(&self) -> Result<ArrayDataset<Vec<f32>>> {
        self.arrays()?.build_values()
    }

    /// Opens the images alone, for inference.
    pub fn build_unlabelled(&self) -> Result<ArrayDataset<()>> {
        self.arrays()?.build_unlabelled()
    }

    fn arrays(&self) -> Result<Arrays<'_>> {
        if self.path.is_dir() {
            let cause = "it is a folder, not a file of arrays; open it with DataPath";
            return Err(argument(cause).with_path(&self.path));
        }
        self.options.require_to_apply(DataLayout::Arrays, &self.path)?;
        Ok(Arrays {
            path: &self.path,
            split: self.options.split.as_deref(),
            options: &self.options,
        })
    }
}

impl Table {
    /// The training split of whatever is at `path`. [`DataPath::table`] takes options.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        DataPath::new(path).table()
    }
}

impl<D> Clone for DataPath<D> {
    fn clone(&self) -> Self {
        Self { path: self.path.clone(), options: self.options.clone(), ..*self }
    }
}

// A URL may hold a password.
impl<D> fmt::Debug for DataPath<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let options = Vec::from_iter(self.options.given().map(|(setting, _)| setting.name()));
        f.debug_struct("DataPath")
            .field("path", &stoker_store::Tree::new(&Storage::new()).enter(&self.path))
            .field("options", &options)
            .finish_non_exhaustive()
    }
}
