//! The datasets that a table can become.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::box_format::WrittenBoxes;
use serde_json::Value;
use stoker_store::shards::Dictionary;

use super::cells::{Cell, Cells};
use super::objects::Objects;
use super::packed::VALUES;
use super::roles::ClassColumns;
use super::shared_classes::{Classes, Shared};
use super::{Earlier, Masks, Table, once};
use crate::dataset::files::detection::{UNKNOWN_SIZE, relabelled};
use crate::dataset::files::segmentation::MaskSettings;
use crate::dataset::files::targets::Targets;
use crate::dataset::files::{DetectionFiles, Files, ImageFiles, SegmentationFolder};
use crate::dataset::labelled::ClassList;
use crate::dataset::options::DataLayout;
use crate::dataset::warning::Concern;
use crate::failure::{argument, bad_file};
use crate::target::{BoxFormat, Instances};
use crate::{Error, Result, Setting};

impl Table {
    /// Its images, with no targets.
    pub fn images(&self) -> Result<ImageFiles<()>> {
        Ok(ImageFiles::of(self.image_files()?, &self.options, self.ignored.clone()))
    }

    /// Its images, with one class each.
    pub fn labelled(&self) -> Result<ImageFiles> {
        if !self.has_images() {
            self.image_files()?;
        }
        if self.options.label_column.is_none() && self.class_column.is_none() {
            self.require_a_row_for_each_image()?;
        }
        if let Some(column) = self.label_column()?
            && let Some(dictionary) = self.dictionary(column)?
        {
            return self.labelled_by(column, dictionary);
        }
        let (table, labels, classes) = self.with_one_class_each()?;
        Ok(table.images()?.holding(Targets::Whole(labels), classes.into()))
    }

    /// Only the different values of `column` are given labels, and a sample's value is looked up when it is read.
    fn labelled_by(&self, column: usize, mut dictionary: Dictionary) -> Result<ImageFiles> {
        let entries = dictionary.entries();
        let is_class =
            Vec::from_iter(entries.iter().map(|own| !self.is_no_class(Cell::Json(&own.1))));
        if let Some(first) = is_class.iter().position(|&own| !own).map(|at| entries[at].0) {
            dictionary = dictionary.filter(&is_class)?;
            self.leave_out(column, "label", first, dictionary.files().len())?;
        }
        let kept = Vec::from_iter((0..is_class.len()).filter(|&at| is_class[at]));
        let (labels, classes) =
            self.with_each_value(column)?.select(kept.clone()).labels_and_classes()?;
        let mut targets = vec![0; is_class.len()];
        kept.into_iter().zip(labels).for_each(|(at, label)| targets[at] = label);
        let files =
            Files::of_rows(self.image_files()?.tree(), &self.origin, dictionary.files().clone());
        let images = ImageFiles::of(files, &self.options, self.ignored.clone());
        Ok(images.holding(Targets::Coded { dictionary, targets }, classes.into()))
    }

    pub(super) fn labels_and_classes(&self) -> Result<(Vec<usize>, Vec<String>)> {
        self.with_one_class_each().map(|(_, labels, classes)| (labels, classes))
    }

    /// The rows that have a class, their labels, and the classes.
    fn with_one_class_each(&self) -> Result<(Self, Vec<usize>, Vec<String>)> {
        let (table, rows, classes) = self.shared_labels(false)?;
        let labels = match rows {
            OwnLabels::Single(labels) => labels,
            OwnLabels::Several(labels) => match labels.iter().position(|own| own.len() != 1) {
                None => labels.concat(),
                Some(row) => {
                    let cause = format!("it has {} classes", labels[row].len());
                    return Err(table.refuse(row, cause).with_fix("use {}", [Setting::MultiLabel]));
                }
            },
        };
        Ok((table, labels, classes))
    }

    /// The numbers of each row in `columns`. A column of lists gives all of theirs.
    pub fn values(&self, columns: impl IntoIterator<Item: AsRef<str>>) -> Result<Vec<Vec<f32>>> {
        let (table, columns) = self.with_values(columns)?;
        Ok(table.numbers(&columns)?.0)
    }

    pub(crate) fn multi_labelled(&self) -> Result<ImageFiles<Vec<f32>>> {
        let (table, rows, classes) = self.shared_labels(true)?;
        let labels = match rows {
            OwnLabels::Single(labels) => labels.into_iter().map(|label| vec![label]).collect(),
            OwnLabels::Several(labels) => labels,
        };
        Ok(table.images()?.holding(Targets::multi_hot(labels, classes.len()), classes.into()))
    }

    pub(crate) fn images_with_values(&self, names: &[String]) -> Result<ImageFiles<Vec<f32>>> {
        let (table, columns) = self.with_values(names)?;
        let (values, found) = table.numbers(&columns)?;
        let packed =
            self.packed.as_ref().filter(|own| names == [VALUES] && own.names.len() == found.len());
        let names = packed.map_or(found, |packed| packed.names.clone());
        Ok(table.images()?.holding(Targets::Whole(values), names.into()))
    }

    pub(crate) fn images_with_text(&self, name: &str) -> Result<ImageFiles<String>> {
        let (table, _) = self.with_values([name])?;
        table.images()?.with_targets(table.column(name)?)
    }

    pub(crate) fn images_with_masks(&self) -> Result<SegmentationFolder> {
        let Masks { files, settings } = match &self.masks {
            Some(column) => (column.read)().map_err(|error| error.with_path(&self.origin))?,
            None if self.free_columns().is_empty() && !self.layout.is_shards() => {
                return Err(self.has_no("masks"));
            }
            None => {
                let error = self.refuse_columns("it has no mask for each image".into());
                return Err(error.with_fix("name their column with {}", [Setting::MaskColumn]));
            }
        };
        let settings = MaskSettings {
            fill: self.options.fill.unwrap_or(settings.fill),
            colors: self.options.colors.clone().or(settings.colors),
            classes: self.options.classes.clone().map_or(settings.classes, Into::into),
        };
        SegmentationFolder::new(
            self.images()?,
            ImageFiles::of(files, &self.options, Arc::default()),
            settings,
        )
    }

    /// Bad objects refuse the data, unless they are to be dropped or only looked at.
    pub(crate) fn images_with_objects(&self) -> Result<DetectionFiles> {
        let (table, options) = (self.by_image()?, &self.options);
        let Objects { rows, classes, notes, masks, warnings, .. } = table.shared_objects()?;
        if self.layout == DataLayout::Coco && !options.is_lenient {
            let boxes = rows.iter().flat_map(|own| {
                let size = Some(own.canvas()).filter(|&size| size != UNKNOWN_SIZE);
                own.objects().iter().map(move |object| (object.coordinates(BoxFormat::Xywh), size))
            });
            WrittenBoxes::new(boxes)
                .require_coco_format()
                .map_err(|error| error.with_path(&self.origin))?;
        }
        match &notes.bad_boxes[..] {
            all @ [first, ..] if options.drop_bad_boxes && options.warnings.is_none() => {
                let cause = format!(
                    "{} bad box(es) were left out, of which the first is: {first}",
                    all.len()
                );
                options.warn(Concern::DroppedBoxes, bad_file(&self.origin, cause));
            }
            all if options.drop_bad_boxes => {
                all.iter().for_each(|each| options.warn(Concern::DroppedBoxes, each.clone()))
            }
            [first, ..] if !options.is_lenient => return Err(with_fix_for_bad_box(first.clone())),
            _ => {}
        }
        if notes.crowds > 0 {
            let all =
                if rows.iter().all(Instances::is_empty) { ", which leaves no boxes" } else { "" };
            let cause =
                format!("{} crowd region(s), with iscrowd set, were left out{all}", notes.crowds);
            let fix = "to read them as boxes, set {}";
            options.warn(
                Concern::Crowds,
                bad_file(&self.origin, cause).with_fix(fix, [Setting::KeepCrowds]),
            );
        }
        for warning in table.warnings[self.warnings.len()..].iter().chain(&warnings) {
            options.warn(warning.concern, warning.details.clone());
        }
        let masks = masks.map(|files| ImageFiles::of(files, options, Arc::default()));
        let files =
            DetectionFiles::new(table.images()?.holding(rows, classes.into()), masks, notes);
        options.flip_order.clone().into_iter().try_fold(files, DetectionFiles::flip_order)
    }

    /// The same rows, whose classes are the folders that their images are in.
    pub(crate) fn by_folder(&self) -> Result<Self> {
        let folder_of = |path: std::path::PathBuf| {
            let name = path.parent().and_then(Path::file_name).and_then(|name| name.to_str());
            name.map(String::from)
                .ok_or_else(|| bad_file(&path, "no folder names its class; move it into one"))
        };
        let folders = self.image_files()?.paths().map(folder_of).collect::<Result<Vec<_>>>()?;
        let found = ClassList::merged(BTreeSet::from_iter(&folders));
        let labels = folders.iter().filter_map(|name| found.position(name)).collect();
        let mut table = self.clone().with_labels("folder", labels, found.into_names().into());
        for Earlier { table, declaring } in &mut table.earlier {
            let whole = table.clone();
            *table = once(move || whole()?.by_folder());
            *declaring = Some(table.clone());
        }
        Ok(table)
    }

    /// Refuses a list of boxes, whose classes are those of objects.
    fn require_a_row_for_each_image(&self) -> Result<()> {
        let (mut seen, has_boxes) = (HashSet::new(), self.box_columns().is_some());
        if has_boxes && !self.image_files()?.paths().all(|path| seen.insert(path)) {
            let cause = "it has a row for each box, and so several for one image".into();
            let fix = "use build_instances, or for a sample of each row name its classes with {}";
            return Err(self.refuse_columns(cause).with_fix(fix, [Setting::LabelColumn]));
        }
        Ok(())
    }

    fn with_values(
        &self,
        names: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<(Self, Vec<usize>)> {
        let columns = names
            .into_iter()
            .map(|name| self.position(name.as_ref()))
            .collect::<Result<Vec<_>>>()?;
        if columns.is_empty() {
            return Err(argument("no column of values is named")
                .with_fix("name one, or use {}", [Setting::Unlabelled]));
        }
        let complete = |table: Self, &column: &usize| {
            table.complete(column, "value", |cell| cell.is_missing())
        };
        Ok((columns.iter().try_fold(self.clone(), complete)?, columns))
    }

    /// Its rows that have a target in `column`. Any other is an error, unless those are to be dropped.
    fn complete(
        &self,
        column: usize,
        what: &str,
        is_missing: impl Fn(Cell) -> bool,
    ) -> Result<Self> {
        let cells = self.cells(column)?;
        let Some(first) = cells.iter().position(&is_missing) else { return Ok(self.clone()) };
        let kept = Vec::from_iter((0..self.len).filter(|&row| !is_missing(cells.get(row))));
        self.leave_out(column, what, first, kept.len())?;
        Ok(self.select(kept))
    }

    /// Refuses the rows with no target, or warns of them. `first` is one, and `kept` rows have a target.
    fn leave_out(&self, column: usize, what: &str, first: usize, kept: usize) -> Result<()> {
        let name = &self.columns[column].name;
        if kept == 0 {
            let cause = format!(
                "none of its samples has a {what} in the column {name:?}, as in most test splits"
            );
            return Err(bad_file(&self.origin, cause).with_fix("use {}", [Setting::Unlabelled]));
        }
        let count = self.len - kept;
        let error = self.refuse(
            first,
            format!("it has no {what} in the column {name:?}, as the first of {count} sample(s)"),
        );
        if !self.options.drop_unlabelled {
            return Err(error
                .with_fix("fill them in, or leave them out with {}", [Setting::DropUnlabelled]));
        }
        self.options.warn(Concern::LeftOut, error.with_fix("they are left out", []));
        Ok(())
    }

    /// The rows that have a class in `column`, in which an empty text may be an image with none of several.
    fn with_classes(&self, column: usize, may_be_several: bool) -> Result<Self> {
        let is_none = |cell: Cell| may_be_several && matches!(cell, Cell::Text(_));
        self.complete(column, "label", |cell| self.is_no_class(cell) && !is_none(cell))
    }

    fn own_labels(
        &self,
        columns: &ClassColumns,
        may_be_several: bool,
    ) -> Result<(OwnLabels, Vec<String>)> {
        Ok(match columns {
            &ClassColumns::One(column) if may_be_several => {
                let found =
                    self.multiple_labels(&self.columns[column].name, &self.cells(column)?)?;
                (OwnLabels::Several(found.rows), found.classes)
            }
            &ClassColumns::One(column) => {
                let found = self.single_labels(&self.columns[column].name, &self.cells(column)?)?;
                (OwnLabels::Single(found.rows), found.classes)
            }
            ClassColumns::OneHot(columns) => {
                let name = |label: usize| self.columns[columns[label]].name.clone();
                let cells = self.one_hot_labels(columns)?.into_iter().map(Value::from_iter);
                let names: Arc<[String]> = (0..columns.len()).map(name).collect();
                let table =
                    Self { declared: Arc::new(move |_| Ok(Some(names.clone()))), ..self.clone() };
                let found = table.multiple_labels("", &Cells::Json(cells.collect()))?;
                (OwnLabels::Several(found.rows), found.classes)
            }
        })
    }

    fn declared_classes(&self, columns: &ClassColumns) -> Result<Option<Vec<String>>> {
        Ok(match columns {
            &ClassColumns::One(column) => {
                (self.declared)(&self.columns[column].name)?.map(|names| names.to_vec())
            }
            ClassColumns::OneHot(all) => {
                Some(all.iter().map(|&at| self.columns[at].name.clone()).collect())
            }
        })
    }

    /// The rows that have a target, their labels, and the classes that the splits share.
    fn shared_labels(&self, may_be_several: bool) -> Result<(Self, OwnLabels, Vec<String>)> {
        let columns = self.class_columns()?.ok_or_else(|| self.has_no("classes"))?;
        let table = match columns {
            ClassColumns::One(column) => self.with_classes(column, may_be_several)?,
            ClassColumns::OneHot(_) => self.clone(),
        };
        let (mut labels, classes) = table.own_labels(&columns, may_be_several)?;
        let are_declared = self.declared_classes(&columns)?.is_some();
        // A number is its own label, which is not worth reading a column of every training shard for.
        if self.layout.is_shards() && !are_declared && !may_be_several && classes[0] == "0" {
            return Ok((table, labels, classes));
        }
        let classes_of = |other: &Self| {
            let Some(columns) = other.class_columns()? else { return Ok(Classes::default()) };
            if let Some(declared) = other.declared_classes(&columns)? {
                return Ok(declared.into());
            }
            let ClassColumns::One(column) = columns else {
                unreachable!("one-hot columns declare their classes")
            };
            let other = other.with_each_value(column)?;
            let cells = other.cells(column)?;
            let labelled = (0..other.len).filter(|&row| !other.is_no_class(cells.get(row)));
            Ok(other.select(labelled.collect()).own_labels(&columns, may_be_several)?.1.into())
        };
        let own = Classes::from(classes);
        let Some(shared) = self.shared_classes(&own, are_declared, classes_of)? else {
            return Ok((table, labels, own.names));
        };
        let renumber = |label: &mut usize| *label = shared.labels[*label];
        match &mut labels {
            OwnLabels::Single(labels) => labels.iter_mut().for_each(renumber),
            OwnLabels::Several(labels) => labels.iter_mut().flatten().for_each(renumber),
        }
        Ok((table, labels, shared.classes.names))
    }

    /// Its objects, with the classes that the splits share. The table has a row for each image.
    fn shared_objects(&self) -> Result<Objects> {
        let mut objects = self.own_objects()?;
        let classes_of = |objects: &Objects| Classes {
            names: objects.classes.clone(),
            ids: objects.notes.category_ids.clone(),
        };
        let of_other = |other: &Self| match other.declared_object_classes()? {
            Some(declared) => Ok(declared.to_vec().into()),
            None if !other.has_objects()? => Ok(Classes::default()),
            None => Ok(classes_of(&other.by_image()?.own_objects()?)),
        };
        let are_declared =
            self.layout == DataLayout::Coco || self.declared_object_classes()?.is_some();
        let are_numbers = self.layout.is_shards()
            && !are_declared
            && objects.classes.first().is_none_or(|first| first == "0");
        if !objects.has_shared_classes
            && !are_numbers
            && let Some(Shared { classes, labels }) =
                self.shared_classes(&classes_of(&objects), are_declared, of_other)?
        {
            if !labels.iter().copied().eq(0..labels.len()) {
                let labels = Vec::from_iter(labels.into_iter().map(Some));
                let rows = objects.rows.iter().map(|own| relabelled(own, &labels));
                objects.rows = Targets::Whole(rows.collect::<Result<_>>()?).into();
            }
            (objects.classes, objects.notes.category_ids) = (classes.names, classes.ids);
        }
        Ok(objects)
    }
}

enum OwnLabels {
    Single(Vec<usize>),
    Several(Vec<Vec<usize>>),
}

pub(crate) fn with_fix_for_bad_box(error: Error) -> Error {
    error.with_fix("correct it, or set {}", [Setting::DropBadBoxes])
}
