//! From columns of values to each image's objects: a column `objects`, or a row for each box.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use stoker_store::in_parallel;

use super::box_format::{MAX_FRACTION, WrittenBoxes};
use super::cells::{Cell, Cells, number};
use super::labels::Labels;
use super::objects::{Objects, on_canvas};
use super::packed::{OBJECTS, completed};
use super::shapes::{box_numbers, cause_of, mask_of, side};
use super::{Column, Table, known};
use crate::dataset::files::detection::{Notes, UNKNOWN_SIZE};
use crate::dataset::files::id::Id;
use crate::dataset::names::{folded, is_among};
use crate::dataset::options::DataLayout;
use crate::dataset::warning::{Concern, Warning};
use crate::target::{BoxFormat, ImageId, Instance};
use crate::{ErrorKind, Result, Setting, Size};

const BOX_FIELDS: [&str; 4] = ["bbox", "bboxes", "boxes", "box"];
const CLASS_FIELDS: [&str; 8] =
    ["category", "categories", "category_id", "label", "labels", "class", "classes", "class_id"];
/// The folded names of a box's columns, and the format that they state.
const BOX_COLUMNS: [(&str, Option<BoxFormat>); 15] = [
    ("xmin ymin xmax ymax", Some(BoxFormat::Xyxy)),
    ("x1 y1 x2 y2", Some(BoxFormat::Xyxy)),
    ("x0 y0 x1 y1", Some(BoxFormat::Xyxy)),
    ("left top right bottom", Some(BoxFormat::Xyxy)),
    ("xmin ymin w h", Some(BoxFormat::Xywh)),
    ("xmin ymin width height", Some(BoxFormat::Xywh)),
    ("left top width height", Some(BoxFormat::Xywh)),
    ("bboxx bboxy bboxwidth bboxheight", Some(BoxFormat::Xywh)),
    ("cx cy w h", Some(BoxFormat::Cxcywh)),
    ("xcenter ycenter w h", Some(BoxFormat::Cxcywh)),
    ("xcenter ycenter width height", Some(BoxFormat::Cxcywh)),
    ("x y w h", None),
    ("x y width height", None),
    ("bbox", None),
    ("box", None),
];
const SIDES: [&str; 2] = ["height imageheight imgheight", "width imagewidth imgwidth"];
/// The class of boxes that have none.
const ONLY_CLASS: &str = "object";
/// Where no column has the sizes, so many images are measured to see how the boxes lie in them.
const MEASURED_IMAGES: usize = 32;
const MEASURED_AT_ONCE: usize = 4;

/// One field of each of a cell's objects. The cell is a struct of lists, or a list of structs.
fn field<'a>(cell: &'a Value, name: &str) -> Vec<&'a Value> {
    match cell {
        Value::Array(objects) => objects.iter().map(|object| &object[name]).collect(),
        _ => cell[name].as_array().into_iter().flatten().collect(),
    }
}

fn first_object(cell: &Value) -> Option<&Map<String, Value>> {
    cell.as_object().or(cell[0].as_object())
}

/// Whether every number in `value` could be a fraction of an image's side.
fn is_in_fractions(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().all(is_in_fractions),
        other => number(other).is_some_and(|number| number <= MAX_FRACTION.into()),
    }
}

/// A column of objects.
struct Nested {
    name: String,
    cells: Arc<[Value]>,
    box_field: &'static str,
    class_field: &'static str,
}

impl Table {
    fn objects_column(&self) -> Option<usize> {
        self.columns_called(self.options.label_column.as_deref().unwrap_or(OBJECTS))
            .first()
            .copied()
    }

    fn folded_column(&self, names: &str) -> Option<usize> {
        self.columns().position(|own| is_among(names, &folded(own)))
    }

    /// Those of a row for each box. Further corners are those of a quadrilateral, or key points.
    pub(super) fn box_columns(&self) -> Option<(Vec<usize>, Option<BoxFormat>)> {
        let mut sets = BOX_COLUMNS.iter().filter(|_| self.folded_column("x3").is_none());
        sets.find_map(|&(names, format)| {
            Some((
                names.split(' ').map(|name| self.folded_column(name)).collect::<Option<_>>()?,
                format,
            ))
        })
    }

    pub(super) fn has_objects(&self) -> Result<bool> {
        if self.objects.is_some() || (self.box_columns().is_some() && !self.layout.is_shards()) {
            return Ok(true);
        }
        let Some(column) = self.objects_column() else { return Ok(false) };
        let has_boxes =
            |cell: Cell| {
                Some(BOX_FIELDS.iter().any(|name| {
                    first_object(&cell.json()).is_some_and(|own| own.contains_key(*name))
                }))
            };
        let cells = self.cells(column)?;
        let mut filled =
            cells.iter().filter(|cell| !cell.is_missing() && *cell.json() != json!([]));
        Ok(self.options.label_column.is_none() || filled.find_map(has_boxes).unwrap_or(false))
    }

    /// A table with a row for each box becomes one with a row for each image. Any other stays as it is.
    pub(crate) fn by_image(&self) -> Result<Self> {
        let Some((columns, format)) = self.box_columns().filter(|_| self.objects.is_none()) else {
            return Ok(self.clone());
        };
        let class_column = self.label_column()?.or(self.folded_column("classid categoryid"));
        let classes = class_column.map(|column| self.cells(column)).transpose()?;
        let cells = columns.iter().map(|&column| self.cells(column)).collect::<Result<Vec<_>>>()?;
        let notation = self.notation(&cells);
        let (mut positions, mut firsts, mut objects) =
            (HashMap::new(), Vec::new(), Vec::<Vec<_>>::new());
        for (row, path) in self.image_files()?.paths().enumerate() {
            let position = *positions.entry(path).or_insert(firsts.len());
            if position == firsts.len() {
                firsts.push(row);
                objects.push(Vec::new());
            }
            let number = |cells: &Cells| match cells.get(row) {
                cell @ Cell::Text(text) if !text.starts_with('[') => {
                    notation.of_cell(cell).ok().flatten().into()
                }
                cell => cell.json().into_owned(),
            };
            let bbox = if let [only] = &cells[..] {
                number(only)
            } else {
                cells.iter().map(number).collect()
            };
            let class =
                classes.as_ref().map_or(ONLY_CLASS.into(), |own| own.get(row).json().into_owned());
            if !cells.iter().all(|own| own.get(row).is_missing()) {
                objects[position].push(json!({"bbox": bbox, "category": class, "row": row}));
            }
        }
        let mut table = self.select(firsts);
        let sides = SIDES.map(|names| self.folded_column(names).filter(|at| !columns.contains(at)));
        let mut others = self.free_columns();
        others.retain(|at| !columns.contains(at) && !sides.contains(&Some(*at)));
        if class_column.is_none() && !others.is_empty() {
            let cause = format!(
                "all its boxes have the class {ONLY_CLASS:?}, as none of {} is known to hold theirs",
                self.listed(others)
            );
            let details =
                self.refuse_columns(cause).with_fix("name one with {}", [Setting::LabelColumn]);
            table.warnings.push(Warning::new(Concern::Classes, details));
        }
        table.columns = sides.iter().flatten().map(|&at| table.columns[at].clone()).collect();
        let nested = Nested {
            name: OBJECTS.into(),
            cells: objects.into_iter().map(Value::Array).collect(),
            box_field: "bbox",
            class_field: "category",
        };
        let objects = table.read_objects(&nested, format, self)?;
        Ok(Self { objects: Some(known(objects)), ..table })
    }

    fn nested(&self) -> Result<Nested> {
        let column = self.objects_column().ok_or_else(|| self.has_no(OBJECTS))?;
        let cells = match self.cells(column)? {
            Cells::Json(cells) => cells,
            text => text.iter().map(|cell| cell.json().into_owned()).collect(),
        };
        let name = self.columns[column].name.clone();
        let among = |names: &[&'static str], what: &str| match cells.iter().find_map(first_object) {
            Some(first) => {
                names.iter().copied().find(|name| first.contains_key(*name)).ok_or_else(|| {
                    let keys = Vec::from_iter(first.keys());
                    self.refuse_columns(format!(
                        "its objects have {keys:?}, but no {what} called {names:?}"
                    ))
                    .with_fix("rename it, or use {}", [Setting::Unlabelled])
                })
            }
            None if cells.iter().all(|cell| cell.is_null() || *cell == json!([])) => Ok(names[0]),
            None => Err(self
                .refuse_columns(format!("its column {name:?} holds no objects"))
                .with_fix("set {}", [Setting::LabelColumn])),
        };
        let (box_field, class_field) =
            (among(&BOX_FIELDS, "boxes")?, among(&CLASS_FIELDS, "classes")?);
        Ok(Nested { name, cells, box_field, class_field })
    }

    /// Its objects, with its own classes. The table has a row for each image.
    pub(super) fn own_objects(&self) -> Result<Objects> {
        match &self.objects {
            Some(read) => read().map_err(|error| error.with_path(&self.origin)),
            None => self.read_objects(&self.nested()?, None, self),
        }
    }

    /// The classes that the data declares for its column of objects, if it does.
    pub(super) fn declared_object_classes(&self) -> Result<Option<Arc<[String]>>> {
        let Some(Column { name, .. }) = self.objects_column().map(|at| &self.columns[at]) else {
            return Ok(None);
        };
        let mut declared =
            CLASS_FIELDS.iter().map(|field| (self.declared)(&format!("{name}.{field}")));
        declared.find(|own| !matches!(own, Ok(None))).unwrap_or(Ok(None))
    }

    /// `format` is the one that the columns state. An object's `row` is one of `source`.
    fn read_objects(
        &self,
        nested: &Nested,
        format: Option<BoxFormat>,
        source: &Self,
    ) -> Result<Objects> {
        let Nested { name, cells, box_field, class_field } = nested;
        let row_of =
            |row: usize, at: usize| cells[row][at]["row"].as_u64().map_or(row, |own| own as usize);
        let each = cells.iter().enumerate().flat_map(|(row, cell)| {
            field(cell, class_field)
                .into_iter()
                .enumerate()
                .map(move |(at, class)| (row_of(row, at), class.clone()))
        });
        let (rows, given): (Vec<_>, Vec<_>) = each.unzip();
        let (of_objects, given) = (source.select(rows), Cells::Json(given.into()));
        if let Some(at) = given.iter().position(Cell::is_missing) {
            return Err(of_objects.refuse(at, "it has a box with no class; fill that in".into()));
        }
        let Labels { rows: labels, classes } =
            of_objects.single_labels(&format!("{name}.{class_field}"), &given)?;

        let cells_of = |names| self.folded_column(names).map(|at| self.cells(at)).transpose();
        let (ids, sides) = (cells_of("imageid")?, cells_of(SIDES[0])?.zip(cells_of(SIDES[1])?));
        let size = |row| {
            let (heights, widths) = sides.as_ref()?;
            side(&heights.get(row).json()).zip(side(&widths.get(row).json())).map(Size::from)
        };
        let sizes = Vec::from_iter((0..self.len).map(size));
        let (format, are_shares) = self
            .box_format(nested, self.options.box_format.or(format), sizes.clone())
            .map_err(|error| error.with_path(&self.origin))?;

        let mut notes = Notes { are_shares, is_upright: true, ..Notes::default() };
        if let Some(packed) = self.packed.as_ref().filter(|packed| packed.names == classes) {
            notes.category_ids.clone_from(&packed.category_ids);
        }
        let (mut all, mut labels) = (Vec::new(), labels.into_iter());
        for (row, cell) in cells.iter().enumerate() {
            let canvas =
                if are_shares { Size::new(1, 1) } else { sizes[row].unwrap_or(UNKNOWN_SIZE) };
            let [boxes, classes, numbers, crowds, masks] =
                [*box_field, class_field, "id", "iscrowd", "segmentation"]
                    .map(|name| field(cell, name));
            let (own_labels, mut objects) =
                (Vec::from_iter(labels.by_ref().take(classes.len())), Vec::new());
            for at in 0..boxes.len().max(classes.len()) {
                let is_crowd = crowds.get(at).is_some_and(|flag| number(flag) == Some(1.0));
                let object = || {
                    let given =
                        boxes.get(at).zip(own_labels.get(at)).ok_or("it lacks a box or a class")?;
                    let coordinates = box_numbers(given.0).ok_or("the box is not four numbers")?;
                    if are_shares && !is_in_fractions(given.0) {
                        return Err("the box is in pixels, but the others are fractions".into());
                    }
                    let object = Instance::new(coordinates, format, *given.1).map_err(cause_of)?;
                    let id = numbers.get(at).and_then(|id| id.as_i64());
                    let object =
                        id.into_iter().fold(object.with_crowd(is_crowd), Instance::with_id);
                    // The field has no fixed form on the Hub. A batch that asks for a missing mask says so.
                    let mask = masks
                        .get(at)
                        .filter(|mask| !are_shares || is_in_fractions(mask))
                        .and_then(|mask| mask_of(&mask.to_string(), canvas).ok()?);
                    let object = mask.into_iter().fold(object, Instance::with_mask);
                    if self.packed.is_some() {
                        completed(object, cell, at, canvas)
                    } else {
                        Ok(object)
                    }
                };
                match object() {
                    _ if is_crowd && !self.options.keep_crowds => notes.crowds += 1,
                    Ok(object) => objects.push(object),
                    Err(cause) => notes.bad_boxes.push(
                        source
                            .refuse(row_of(row, at), format!("object {at}: {cause}"))
                            .with_samples([row]),
                    ),
                }
            }
            let id =
                ids.as_ref().and_then(|ids| Id::try_from(ids.get(row).json().into_owned()).ok());
            let objects = on_canvas(objects, canvas).map_err(|error| (self.locate)(row, error))?;
            all.push(objects.with_id(id.map_or(ImageId::Number(row as i64), Into::into)));
        }
        Ok(Objects::new(all, classes, notes))
    }

    /// The format of the boxes, unless it is `stated`, and whether they are fractions of their images' sides.
    fn box_format(
        &self,
        Nested { cells, box_field, .. }: &Nested,
        stated: Option<BoxFormat>,
        mut sizes: Vec<Option<Size>>,
    ) -> Result<(BoxFormat, bool)> {
        let written = |sizes: &[Option<Size>]| {
            WrittenBoxes::new(cells.iter().zip(sizes).flat_map(|(cell, &size)| {
                field(cell, box_field)
                    .into_iter()
                    .filter_map(move |each| Some((box_numbers(each)?, size)))
            }))
        };
        let are_fractions = self.packed.is_none() && written(&sizes).are_fractions()?;
        if let Some(format) = stated {
            return Ok((format, are_fractions));
        }
        if !are_fractions && sizes.iter().all(Option::is_none) {
            let (files, options) = (self.image_files()?, self.options.decoding());
            // A file that cannot be decoded fails by name when its sample is read.
            let measure = |row| match files.size(row, &options, self.options.layout) {
                Err(error) if error.kind() != ErrorKind::Io => Ok((row, None)),
                size => Ok((row, Some(size?))),
            };
            // Rows that lie together cost a remote file few requests.
            let rows = (0..cells.len()).filter(|&row| !field(&cells[row], box_field).is_empty());
            for (row, size) in in_parallel(rows.take(MEASURED_IMAGES), MEASURED_AT_ONCE, measure)? {
                sizes[row] = size;
            }
        }
        let boxes = written(&sizes);
        // The Hub's guide to `imagefolder` writes boxes as COCO does.
        let is_usual =
            self.layout == DataLayout::ImageFolder && !are_fractions && boxes.may_be_cocos();
        Ok((
            if is_usual {
                boxes.format(false).unwrap_or(BoxFormat::Xywh)
            } else {
                boxes.format(are_fractions)?
            },
            are_fractions,
        ))
    }
}
