//! The splits that are to be packed.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use burn_dataset::Dataset;
use stoker_store::shards::write::Kind;

use crate::dataset::data_path::require_to_apply;
use crate::dataset::files::Stored;
use crate::dataset::layout::Description;
use crate::dataset::names::split_word;
use crate::dataset::options::Options;
use crate::dataset::table::packed::{Packed, PackedTarget};
use crate::dataset::table::{Table, TargetKind};
use crate::dataset::{DataLayout, DataPath, ImageFiles, Labelled, Sample};
use crate::failure::bad_file;
use crate::inspect::{AnyDataset, AnyTarget, open_split, take_warnings};
use crate::target::{ImageId, Target};
use crate::{ColorMode, DecodeOptions, Error, Layout, Result, Setting, random};

/// One split.
pub(super) struct Source {
    pub name: String,
    pub dataset: AnyDataset,
    pub declaration: Packed,
    /// The type of its images' ids, if it has objects.
    pub id_kind: Kind,
    /// How its images are read.
    pub options: Arc<Options>,
    /// `None` if its images are only pixels.
    pub files: Option<SourceFiles>,
}

pub(super) struct SourceFiles {
    pub stored: Stored,
    /// The folder that keys start from.
    root: PathBuf,
    /// Those of an earlier pack.
    keys: Option<Vec<String>>,
}

fn id_kind<'a>(mut ids: impl Iterator<Item = Option<&'a ImageId>>) -> Kind {
    if ids.any(|id| matches!(id, Some(ImageId::Text(_)))) { Kind::Text } else { Kind::Integer }
}

/// An index would only serve a file's later readings.
fn read_once() -> DecodeOptions {
    DecodeOptions::new().jpeg_index_bytes(0)
}

impl Source {
    /// The source for a dataset that is not empty. Its first sample shows what its targets are.
    pub fn of_pixels(name: String, dataset: AnyDataset, classes: Vec<String>) -> Result<Self> {
        let Sample { target, .. } = random::with_seed(0, || dataset.get(0))?;
        let declaration = Packed::new(super::targets::kind_of(&target), classes);
        let (declaration, id) = match &target {
            AnyTarget::Mask(mask) => (declaration.with(Setting::Fill, mask.fill_id()), None),
            AnyTarget::Instances(objects) => (declaration, objects.id()),
            _ => (declaration, None),
        };
        let options = Options {
            color: Some(ColorMode::Unchanged),
            layout: Some(Layout::Hwc),
            ..Options::default()
        };
        Ok(Self {
            name,
            declaration: declaration.read_as(&options),
            id_kind: id_kind([id].into_iter()),
            options: options.into(),
            files: None,
            dataset,
        })
    }

    fn of_table(name: String, table: &Table, origin: &Path, kind: &TargetKind) -> Result<Self> {
        fn of_files<T>(files: ImageFiles<T>) -> (Stored, AnyDataset)
        where
            T: Target + Into<AnyTarget> + std::fmt::Debug + Clone + Send + Sync + 'static,
        {
            (files.stored(), AnyDataset::new(files.decode_options(read_once())))
        }

        let mut ids = Kind::Integer;
        let named = |target, files: ImageFiles<Vec<f32>>| {
            (Packed::new(target, files.target_names().into()), of_files(files))
        };
        let (declaration, (stored, dataset)) = match kind {
            TargetKind::Nothing => {
                (Packed::new(PackedTarget::None, Vec::new()), of_files(table.images()?))
            }
            TargetKind::Text(name) => (
                Packed::new(PackedTarget::Text, Vec::new()),
                of_files(table.images_with_text(name)?),
            ),
            TargetKind::Class => {
                let files = table.labelled()?;
                (Packed::new(PackedTarget::Class, files.classes()), of_files(files))
            }
            TargetKind::Classes => named(PackedTarget::Classes, table.multi_labelled()?),
            TargetKind::Values(names) => {
                named(PackedTarget::Values, table.images_with_values(names)?)
            }
            TargetKind::Mask => {
                let pairs = table.images_with_masks()?;
                (
                    pairs.declaration(),
                    (pairs.stored(), AnyDataset::new(pairs.decode_options(read_once()))),
                )
            }
            TargetKind::Objects => {
                let files = table.images_with_objects()?;
                ids = id_kind(files.image_ids());
                (
                    files.declaration(),
                    (files.stored(), AnyDataset::new(files.decode_options(read_once()))),
                )
            }
        };
        let root = if dataset.is_empty() || stored.path(0).starts_with(origin) {
            origin
        } else {
            origin.parent().unwrap_or(origin)
        };
        let keys = table.packed_keys()?.filter(|keys| keys.len() == dataset.len());
        Ok(Self {
            name,
            dataset,
            declaration: declaration.read_as(table.options()),
            id_kind: ids,
            options: table.options().clone(),
            files: Some(SourceFiles { stored, root: root.into(), keys }),
        })
    }

    /// Every split of `data`, unless it names one, and the path that they are from.
    pub fn all_of(data: &DataPath, warn: &dyn Fn(&Error)) -> Result<(Vec<Self>, PathBuf)> {
        let description = data.describe_quietly(false)?;
        let of_whole = description.origin.file_name().and_then(|name| split_word(name.to_str()?));
        let mut all = Vec::new();
        for position in data.positions(&description, true)? {
            let name = description.split_name(position).or(of_whole.as_deref()).unwrap_or("train");
            all.extend(Self::of_split(name.into(), &description, position, warn)?);
        }
        Ok((all, description.origin))
    }

    /// `None` if it is empty.
    fn of_split(
        name: String,
        description: &Description,
        position: usize,
        warn: &dyn Fn(&Error),
    ) -> Result<Option<Self>> {
        let origin = &description.origin;
        if matches!(description.layout, DataLayout::Builtin | DataLayout::Arrays) {
            let dataset = open_split(description, position)?;
            let classes = dataset.classes();
            return (!dataset.is_empty())
                .then(|| Self::of_pixels(name, dataset, classes))
                .transpose();
        }
        if description.is_plain_table(position) {
            let cause =
                "it is a table with no images, and only images are packed; read it as it is";
            return Err(bad_file(origin, cause));
        }
        let table = description.table(position)?;
        let mut source = None;
        if !table.is_empty() {
            let kind = table.natural_target()?;
            require_to_apply(description.options(), &kind, origin)?;
            source = Some(Self::of_table(name, &table, origin, &kind)?);
            table.columns_beside(&kind)?.iter().for_each(warn);
        }
        let warnings = take_warnings(description.options());
        let kinds = warnings.chunk_by(|one, next| one.concern == next.concern);
        kinds.for_each(|alike| warn(&alike[0].details));
        Ok(source)
    }

    /// The path of a sample's image within its data, or else its index.
    pub fn key(&self, index: usize) -> String {
        match &self.files {
            None => index.to_string(),
            Some(SourceFiles { keys: Some(keys), .. }) => keys[index].clone(),
            Some(SourceFiles { stored, root, .. }) => {
                let path = stored.path(index);
                let key = path.strip_prefix(root).unwrap_or(&path).to_string_lossy();
                key.replace(std::path::MAIN_SEPARATOR, "/")
            }
        }
    }
}
