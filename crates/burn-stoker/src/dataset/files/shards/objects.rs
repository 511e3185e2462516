//! From a column of objects to each image's instances.

use std::sync::Once;

use serde_json::{Map, Value};
use stoker_store::shards::{Files, Shards};

use super::opened::{Opened, column_called};
use super::targets;
use crate::dataset::DetectionFiles;
use crate::dataset::files::coco::{Id, box_numbers, mask_of, number};
use crate::dataset::files::detection::{Notes, UNKNOWN_SIZE, cause_of, on_canvas};
use crate::failure::{argument, bad_file};
use crate::target::{ImageId, Instance};
use crate::{Error, ErrorKind, Result, Setting, Size};

const BOX_FIELDS: [&str; 4] = ["bbox", "bboxes", "boxes", "box"];
const CLASS_FIELDS: [&str; 8] =
    ["category", "categories", "category_id", "label", "labels", "class", "classes", "class_id"];

/// One field of each of a cell's objects. The cell is a struct of lists, or a list of structs.
fn field<'a>(cell: &'a Value, name: &str) -> Vec<&'a Value> {
    match cell {
        Value::Array(objects) => objects.iter().map(|object| &object[name]).collect(),
        _ => cell[name].as_array().into_iter().flatten().collect(),
    }
}

fn first_object(cells: &[Value]) -> Option<&Map<String, Value>> {
    cells.iter().find_map(|cell| cell.as_object().or(cell[0].as_object()))
}

/// The first of `names` that some cell has.
fn field_among(cells: &[Value], names: &[&'static str], what: &str) -> Result<&'static str> {
    let Some(first) = first_object(cells) else {
        return match cells
            .iter()
            .all(|cell| cell.is_null() || cell.as_array().is_some_and(Vec::is_empty))
        {
            true => Ok(names[0]),
            false => Err(Error::new(ErrorKind::BadFile, "its column holds no objects")
                .with_fix("set {}", [Setting::LabelColumn])),
        };
    };
    names.iter().copied().find(|name| first.contains_key(*name)).ok_or_else(|| {
        let cause = format!(
            "its objects have {:?}, but no {what} called {names:?}; rename it",
            Vec::from_iter(first.keys())
        );
        Error::new(ErrorKind::BadFile, cause)
    })
}

impl Opened<'_> {
    /// `None` if it has no column that is, or is named as, one of objects.
    fn objects_column(&self, shards: &Shards) -> Option<String> {
        let named = |name: &str| column_called(shards, name).ok();
        self.settings.label_column.as_deref().map_or_else(|| named("objects"), named)
    }

    /// Whether that column is seen to have boxes.
    #[cfg(feature = "inspect")]
    pub fn has_objects(&self, shards: &Shards) -> bool {
        let cells = self
            .objects_column(shards)
            .and_then(|column| shards.images(&self.settings.choice).ok()?.cells(&column).ok());
        cells
            .as_deref()
            .and_then(first_object)
            .is_some_and(|first| BOX_FIELDS.iter().any(|name| first.contains_key(*name)))
    }

    /// Leaves bad boxes out whatever the settings.
    pub fn instances(&self) -> Result<DetectionFiles> {
        let loose = |_: &_, _: &_| {
            Err(argument("it has loose images; open its annotations as COCO, YOLO or VOC data"))
        };
        self.either(|shards| self.read_instances(shards), loose)
    }

    fn read_instances(&self, shards: &Shards) -> Result<DetectionFiles> {
        let column = self.objects_column(shards).ok_or_else(|| {
            let cause = format!(
                "none of its columns {:?} is known to hold objects",
                shards.value_columns()
            );
            Error::new(ErrorKind::BadFile, cause)
                .with_fix("name one with {}", [Setting::LabelColumn])
        })?;
        let files = shards.images(&self.settings.choice)?;
        let cells = files.cells(&column)?;
        let (box_field, class_field) = (
            field_among(&cells, &BOX_FIELDS, "boxes")?,
            field_among(&cells, &CLASS_FIELDS, "classes")?,
        );
        let (labels, classes) = self.object_labels(
            &files,
            &cells,
            class_field,
            shards.classes(&format!("{column}.{class_field}"))?.as_deref(),
        )?;
        let [ids, heights, widths] = ["image_id", "height", "width"].map(|name| files.cells(name));
        let (ids, heights, widths) = (ids?, heights?, widths?);

        let mut notes = Notes {
            origin: self.origin.clone(),
            overrun_warning: Some(Once::new()),
            ..Notes::default()
        };
        let (mut all, mut labels) = (Vec::new(), labels.into_iter());
        for (row, cell) in cells.iter().enumerate() {
            let side = |cells: &[Value]| {
                number(&cells[row]).filter(|&side| side >= 1.0).map(|side| side as usize)
            };
            let canvas = side(&heights).zip(side(&widths)).map_or(UNKNOWN_SIZE, Size::from);
            let [boxes, classes, numbers, crowds, masks] =
                [box_field, class_field, "id", "iscrowd", "segmentation"]
                    .map(|name| field(cell, name));
            let (own_labels, mut objects) =
                (Vec::from_iter(labels.by_ref().take(classes.len())), Vec::new());
            for at in 0..boxes.len().max(classes.len()) {
                let is_crowd =
                    crowds.get(at).is_some_and(|&flag| *flag == true || number(flag) == Some(1.0));
                let object = || {
                    let given =
                        boxes.get(at).zip(own_labels.get(at)).ok_or("it lacks a box or a class")?;
                    let coordinates = box_numbers(given.0).ok_or("the box is not four numbers")?;
                    let object = Instance::new(coordinates, self.settings.box_format, *given.1)
                        .map_err(cause_of)?;
                    let object = numbers
                        .get(at)
                        .and_then(|id| id.as_i64())
                        .into_iter()
                        .fold(object, Instance::with_id);
                    // The field has no fixed form on the Hub. A batch that asks for a missing mask says so.
                    let mask =
                        masks.get(at).and_then(|mask| mask_of(&mask.to_string(), canvas).ok()?);
                    Ok::<_, String>(
                        mask.into_iter().fold(object.with_crowd(is_crowd), Instance::with_mask),
                    )
                };
                match object() {
                    _ if is_crowd && !self.settings.keep_crowds => notes.crowds += 1,
                    Ok(object) => objects.push(object),
                    Err(cause) => notes.bad_boxes.push(
                        bad_file(&files.path(row), format!("object {at}: {cause}"))
                            .with_samples([row]),
                    ),
                }
            }
            let id = Id::try_from(ids[row].clone()).map_or(ImageId::Number(row as i64), Into::into);
            all.push(
                on_canvas(objects, canvas)
                    .map_err(|error| error.with_path(files.path(row)))?
                    .with_id(id),
            );
        }
        Ok(DetectionFiles::new(self.finish(files, Ok((all, classes)))?, notes, true))
    }

    /// The label of every object, row after row, and the classes.
    fn object_labels(
        &self,
        files: &Files,
        cells: &[Value],
        name: &str,
        declared: targets::Declared,
    ) -> Result<(Vec<usize>, Vec<String>)> {
        let each = cells.iter().enumerate().flat_map(|(row, cell)| {
            field(cell, name).into_iter().map(move |class| (row, class.clone()))
        });
        let (rows, given): (Vec<_>, Vec<_>) = each.unzip();
        let classes = match declared.is_none() && targets::has_names(&given) {
            true => self.shared_classes(|train| Ok(train.instances()?.classes().to_vec()))?,
            false => self.settings.classes.clone(),
        };
        targets::single(&given, declared, classes).map_err(|error| match *error.samples() {
            [object] => error.with_samples([rows[object]]).with_path(files.path(rows[object])),
            _ => error,
        })
    }
}
