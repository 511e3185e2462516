//! From a column of objects to each image's instances.

use serde_json::{Map, Value};
use stoker_store::in_parallel;
use stoker_store::shards::{Files, Shards};
use stoker_vision::internal::room_for_file;

use super::opened::{Known, Opened, column_called};
use super::targets;
use crate::dataset::DetectionFiles;
use crate::dataset::files::box_format::{MAX_FRACTION, WrittenBoxes};
use crate::dataset::files::coco::{box_numbers, mask_of, number};
use crate::dataset::files::detection::{Notes, UNKNOWN_SIZE, cause_of, on_canvas};
use crate::dataset::files::id::Id;
use crate::dataset::files::training_split::{Labels, SharedClasses};
use crate::failure::{argument, bad_file};
use crate::target::{BoxFormat, ImageId, Instance};
use crate::{DecodeOptions, Error, ErrorKind, Result, Setting, Size};

const BOX_FIELDS: [&str; 4] = ["bbox", "bboxes", "boxes", "box"];
const CLASS_FIELDS: [&str; 8] =
    ["category", "categories", "category_id", "label", "labels", "class", "classes", "class_id"];
/// Where no column has the sizes, so many images are opened to see how the boxes lie in them.
const MEASURED_IMAGES: usize = 32;
const MEASURED_AT_ONCE: usize = 4;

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

/// Whether every number in `value` could be a fraction of an image's side.
fn is_in_fractions(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().all(is_in_fractions),
        other => number(other).is_some_and(|number| number <= MAX_FRACTION.into()),
    }
}

/// `None` for a file that cannot be decoded, which fails by name when its sample is read.
fn measured(files: &Files, row: usize) -> Result<Option<Size>> {
    let options = DecodeOptions::new();
    let measure = || -> Result<Size> {
        let file = files.open(row)?;
        let mut bytes = room_for_file(&options, file.size())?;
        file.read_at(0, &mut bytes)?;
        Ok(options.decode(bytes)?.size())
    };
    match measure() {
        Err(error) if error.kind() != ErrorKind::Io => Ok(None),
        size => size.map(Some),
    }
}

impl Opened<'_> {
    /// `None` if it has no column that is, or is named as, one of objects.
    fn objects_column(&self, shards: &Shards) -> Option<String> {
        let named = |name: &str| column_called(shards, name).ok();
        self.settings.label_column.as_deref().map_or_else(|| named("objects"), named)
    }

    /// Whether that column is seen to have boxes.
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
        let (labels, classes) =
            self.object_labels(shards, &files, &cells, [&column, class_field])?;
        let [ids, heights, widths] = ["image_id", "height", "width"].map(|name| files.cells(name));
        let (ids, heights, widths) = (ids?, heights?, widths?);

        let side =
            |cell: &Value| number(cell).filter(|&side| side >= 1.0).map(|side| side as usize);
        let size = |(height, width)| side(height).zip(side(width)).map(Size::from);
        let sizes = Vec::from_iter(heights.iter().zip(&widths).map(size));
        let (format, are_shares) = self.box_format(&files, &cells, box_field, sizes.clone())?;

        let mut notes = Notes { origin: self.origin.clone(), are_shares, ..Notes::default() };
        let (mut all, mut labels) = (Vec::new(), labels.into_iter());
        for (row, cell) in cells.iter().enumerate() {
            let canvas =
                if are_shares { Size::new(1, 1) } else { sizes[row].unwrap_or(UNKNOWN_SIZE) };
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
                    if are_shares && !is_in_fractions(given.0) {
                        return Err("the box is in pixels, but the others are fractions".into());
                    }
                    let object = Instance::new(coordinates, format, *given.1).map_err(cause_of)?;
                    let object = numbers
                        .get(at)
                        .and_then(|id| id.as_i64())
                        .into_iter()
                        .fold(object, Instance::with_id);
                    // The field has no fixed form on the Hub. A batch that asks for a missing mask says so.
                    let mask = masks
                        .get(at)
                        .filter(|mask| !are_shares || is_in_fractions(mask))
                        .and_then(|mask| mask_of(&mask.to_string(), canvas).ok()?);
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

    /// The format of the boxes in the field `name`, and whether they are fractions of their images' sides.
    fn box_format(
        &self,
        files: &Files,
        cells: &[Value],
        name: &str,
        mut sizes: Vec<Option<Size>>,
    ) -> Result<(BoxFormat, bool)> {
        let written = |sizes: &[Option<Size>]| {
            WrittenBoxes::new(cells.iter().zip(sizes).flat_map(|(cell, &size)| {
                field(cell, name)
                    .into_iter()
                    .filter_map(move |each| Some((box_numbers(each)?, size)))
            }))
        };
        let are_fractions = written(&sizes).are_fractions()?;
        if let Some(format) = self.settings.box_format {
            return Ok((format, are_fractions));
        }
        if !are_fractions && sizes.iter().all(Option::is_none) {
            // Rows that lie together cost a remote file few requests.
            let rows = (0..cells.len()).filter(|&row| !field(&cells[row], name).is_empty());
            let measure = |row| Ok((row, measured(files, row)?));
            for (row, size) in in_parallel(rows.take(MEASURED_IMAGES), MEASURED_AT_ONCE, measure)? {
                sizes[row] = size;
            }
        }
        Ok((written(&sizes).format(are_fractions)?, are_fractions))
    }

    /// The label of every object, row after row, and the classes.
    fn object_labels(
        &self,
        shards: &Shards,
        files: &Files,
        cells: &[Value],
        [column, name]: [&str; 2],
    ) -> Result<(Vec<usize>, Vec<String>)> {
        let full_name = format!("{column}.{name}");
        let declared = shards.classes(&full_name)?;
        let each = cells.iter().enumerate().flat_map(|(row, cell)| {
            field(cell, name).into_iter().map(move |class| (row, class.clone()))
        });
        let (rows, given): (Vec<_>, Vec<_>) = each.unzip();
        let classes_of = |train: Self| Ok(train.instances()?.classes().to_vec());
        let are_names = declared.is_none() && targets::has_names(&given);
        let classes = if are_names {
            self.shared_classes(classes_of)?
        } else {
            self.settings.classes.clone()
        };
        let training = match (&classes, &declared) {
            (None, Some(_)) => self.training_classes(Known::Declared(&full_name), classes_of)?,
            (None, None) if are_names => self.training_classes(Known::FromRows, classes_of)?,
            _ => None,
        };
        let name_row = |error: Error| match *error.samples() {
            [object] => error.with_samples([rows[object]]).with_path(files.path(rows[object])),
            _ => error,
        };
        let (labels, classes) =
            targets::single(&given, declared.as_deref(), classes).map_err(name_row)?;
        match training.and_then(|training| SharedClasses::new(&classes, training, &self.origin)) {
            Some(shared) => Ok((labels.renumbered(&shared.labels), shared.classes)),
            None => Ok((labels, classes)),
        }
    }
}
