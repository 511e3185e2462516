//! What was understood of some data, with no pass over its pixels.

use std::path::PathBuf;

use burn_dataset::Dataset;
use serde_json::{Map, Value, json};

use super::open::{open_split, take_warnings};
use super::{AnyTarget, Concern, Warning};
use crate::dataset::data_path::require_to_apply;
use crate::dataset::layout::Description;
use crate::dataset::names::split_word;
use crate::dataset::table::{Table, TargetKind};
use crate::dataset::{DataLayout, DataPath};
use crate::failure::argument;
use crate::target::{BoxFormat, Instance};
use crate::{Error, Result};

/// What [`DataPath::overview`] has understood. `stoker show` prints it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Overview {
    /// How its files are laid out.
    pub layout: DataLayout,
    /// Each split's name, and its number of samples. Data with no splits is called as its path is, or `train`.
    pub splits: Vec<(String, usize)>,
    /// The split that the columns and the sample are of.
    pub split: String,
    /// Each column's name and type: `image`, `mask`, `objects`, `class`, `number`, `text`, `list` or `struct`.
    pub columns: Vec<(String, &'static str)>,
    /// What [`DataPath::open`] makes of the columns: `class`, `classes`, `values`, `text`, `mask`, `objects` or
    /// `none`. If it would refuse them, this is `None` and a warning says why.
    pub target: Option<&'static str>,
    /// By label.
    pub classes: Vec<String>,
    /// One sample, by its columns.
    pub sample: Map<String, Value>,
    /// The files that are neither samples nor their annotations.
    pub unexplained: Vec<PathBuf>,
    /// What may not be meant.
    pub warnings: Vec<Warning>,
}

impl DataPath {
    /// Describes the data, and the sample at `index` of the chosen split.
    pub fn overview(&self, index: usize) -> Result<Overview> {
        let description = self.describe_quietly(false)?;
        let distinct = description.distinct();
        let chosen = match description.chosen() {
            Err(_) if self.options.split.is_none() => distinct[0],
            chosen => chosen?,
        };
        let of_all = self.path.file_name().and_then(|name| split_word(name.to_str()?));
        let name = |position| {
            description.split_name(position).or(of_all.as_deref()).unwrap_or("train").to_owned()
        };
        let mut overview = Overview {
            layout: description.layout,
            splits: Vec::new(),
            split: name(chosen),
            columns: Vec::new(),
            target: None,
            classes: Vec::new(),
            sample: Map::new(),
            unexplained: description.unexplained(),
            warnings: take_warnings(description.options()),
        };
        let is_in_memory = matches!(description.layout, DataLayout::Arrays | DataLayout::Builtin);
        for position in
            distinct.iter().copied().chain((!distinct.contains(&chosen)).then_some(chosen))
        {
            let (index, warnings) = ((position == chosen).then_some(index), &mut Vec::new());
            let len = match is_in_memory {
                true => overview.of_array(&description, position, index)?,
                false => overview.of_table(&description, position, index, warnings)?,
            };
            overview.splits.push((name(position), len));
            overview.warnings.append(warnings);
        }
        Ok(overview)
    }
}

fn require_in_range(index: usize, len: usize) -> Result<()> {
    match index < len {
        true => Ok(()),
        false => {
            Err(argument(format!("there is no sample {index} among {len}; give a smaller index")))
        }
    }
}

fn object_as_json(object: &Instance, classes: &[String]) -> Value {
    // An f32 would print with digits that its file never had.
    let rounded = |numbers: &[f32]| {
        Vec::from_iter(numbers.iter().map(|&own| (f64::from(own) * 100.0).round() / 100.0))
    };
    let mut fields = json!({"class": classes[object.label()], "box": rounded(&object.coordinates(BoxFormat::Xyxy))});
    if let Some(mask) = object.mask() {
        fields["mask"] = mask.polygons().map_or(json!("runs"), |rings| {
            rings.iter().map(|ring| json!(rounded(ring.as_flattened()))).collect()
        });
    }
    if object.key_points().iter().any(|point| point[2] > 0.0) {
        fields["key_points"] =
            object.key_points().iter().map(|point| json!(rounded(point))).collect();
    }
    fields
}

impl Overview {
    fn add(&mut self, name: impl Into<String>, kind: &'static str, cell: Value) {
        let name = name.into();
        self.columns.retain(|(own, _)| *own != name);
        self.sample.insert(name.clone(), cell);
        self.columns.push((name, kind));
    }

    /// Gives the split's length, and takes the sample at `index` if there is one.
    fn of_array(
        &mut self,
        description: &Description,
        position: usize,
        index: Option<usize>,
    ) -> Result<usize> {
        let dataset = open_split(description, position)?;
        if let Some(index) = index {
            require_in_range(index, dataset.len())?;
            let sample = dataset.get(index)?;
            let image = &sample.image;
            self.add("image", "image", json!({"height": image.height(), "width": image.width(), "channels": image.channels()}));
            self.classes = dataset.classes();
            self.target = Some(match sample.target {
                AnyTarget::Class(label) => {
                    self.add("label", "class", json!(self.classes[label]));
                    "class"
                }
                AnyTarget::Values(values) => {
                    self.add("values", "list", json!(values));
                    "values"
                }
                _ => "none",
            });
        }
        Ok(dataset.len())
    }

    /// The overview of a table that has no images.
    fn of_table(
        &mut self,
        description: &Description,
        position: usize,
        index: Option<usize>,
        warnings: &mut Vec<Warning>,
    ) -> Result<usize> {
        let whole = description.table(position)?;
        let kind = whole.natural_target();
        let table =
            if matches!(kind, Ok(TargetKind::Objects)) { whole.by_image()? } else { whole.clone() };
        if let Some(index) = index.filter(|&index| index > 0 || !table.is_empty()) {
            require_in_range(index, table.len())?;
            kind.iter().try_for_each(|kind| {
                require_to_apply(description.options(), kind, &description.origin)
            })?;
            table
                .overview(index)?
                .into_iter()
                .for_each(|(name, kind, cell)| self.add(name, kind, cell));
            match kind.and_then(|kind| self.take_target(&whole, &kind, index).map(|()| kind)) {
                Ok(kind) => self.target = Some(kind.name()),
                Err(error) => warnings.push(Warning::new(Concern::NoTarget, error)),
            }
        }
        warnings.extend(take_warnings(description.options()));
        match description.options().drop_unlabelled {
            true => Ok(open_split(description, position).map_or(table.len(), |kept| kept.len())),
            false => Ok(table.len()),
        }
    }

    fn take_target(&mut self, table: &Table, kind: &TargetKind, index: usize) -> Result<(), Error> {
        match kind {
            TargetKind::Class => {
                self.classes = crate::dataset::Labelled::classes(&table.labelled()?)
            }
            TargetKind::Classes => self.classes = table.multi_labelled()?.target_names().into(),
            TargetKind::Mask => self.classes = table.images_with_masks()?.classes().into(),
            TargetKind::Objects => {
                let files = table.images_with_objects()?;
                self.classes = files.classes().into();
                let objects = files
                    .objects(index)?
                    .objects()
                    .iter()
                    .map(|object| object_as_json(object, &self.classes))
                    .collect();
                self.add("objects", "objects", objects);
            }
            _ => {}
        }
        Ok(())
    }
}
