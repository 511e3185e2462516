//! A column of each image's objects.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use stoker_vision::internal::lay_on;

use crate::dataset::files::Files;
use crate::dataset::files::detection::{Notes, UNKNOWN_SIZE};
use crate::dataset::files::targets::Targets;
use crate::dataset::warning::Warning;
use crate::failure::bad_file;
use crate::target::{ImageId, Instance, InstanceMask, Instances};
use crate::{Error, Result, Size};

/// So many small files of labels are read at a time, since each may be a request.
pub(in crate::dataset) const LABEL_FILES_AT_ONCE: usize = 32;

/// Bad objects are left out, and listed in the notes. Clones share the rows.
#[derive(Clone)]
pub(in crate::dataset) struct Objects {
    pub rows: Arc<Targets<Instances>>,
    pub classes: Vec<String>,
    /// Whether all splits are known to have these classes.
    pub has_shared_classes: bool,
    pub notes: Notes,
    /// For each image, a file in which each object's pixels hold its id.
    pub masks: Option<Files>,
    pub warnings: Vec<Warning>,
}

impl Objects {
    pub fn new(rows: Vec<Instances>, classes: Vec<String>, notes: Notes) -> Self {
        let rows = Targets::Whole(rows).into();
        Self { rows, classes, has_shared_classes: false, notes, masks: None, warnings: Vec::new() }
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        let positions = HashMap::<_, _>::from_iter(rows.iter().copied().zip(0_usize..));
        let moved = |error: &Error| {
            Some(error.clone().with_samples([*positions.get(error.samples().first()?)?]))
        };
        let bad_boxes = self.notes.bad_boxes.iter().filter_map(moved).collect();
        Self {
            rows: Targets::Whole(rows.iter().map(|&row| self.rows[row].clone()).collect()).into(),
            notes: Notes { bad_boxes, ..self.notes.clone() },
            masks: self.masks.as_ref().map(|masks| masks.select(rows)),
            ..self.clone()
        }
    }
}

/// Where the file states no size, a mask of runs does, and the polygons beside it take that.
pub(in crate::dataset) fn on_canvas(objects: Vec<Instance>, stated: Size) -> Result<Instances> {
    let mut sizes = objects.iter().filter_map(Instance::mask).map(InstanceMask::size);
    let canvas = sizes.find(|&size| size != UNKNOWN_SIZE).unwrap_or(stated);
    if canvas == stated {
        return Instances::new(objects, stated);
    }
    let mut all = Instances::new([], canvas)?;
    for object in objects {
        let own = object.mask().map_or(UNKNOWN_SIZE, InstanceMask::size);
        let mut one = Instances::new([object], own)?;
        if own == UNKNOWN_SIZE {
            lay_on(&mut one, canvas, false);
        }
        all.append(&one)?;
    }
    Ok(all)
}

/// Sorts one file's objects into the sound ones and errors for the sample at `index`. Each has its number
/// there, which is that of its line or of another `unit`.
pub(in crate::dataset) fn sound_objects(
    rows: impl IntoIterator<Item = (usize, Result<Instance, String>)>,
    unit: &str,
    path: &Path,
    index: usize,
) -> (Vec<Instance>, Vec<Error>) {
    let (mut objects, mut errors) = (Vec::new(), Vec::new());
    for (number, row) in rows {
        match row {
            Ok(object) => objects.push(object),
            Err(cause) => errors.push(
                bad_file(path, cause)
                    .with_context(format!("{unit} {number}"))
                    .with_samples([index]),
            ),
        }
    }
    (objects, errors)
}

/// The name of an image's file without its extension, as a number if it is one. ultralytics does the same.
pub(in crate::dataset) fn id_of_file(image: &Path) -> ImageId {
    let name = image.file_stem().unwrap_or_default().to_string_lossy();
    name.parse::<u32>()
        .map_or_else(|_| ImageId::Text(name.into()), |number| ImageId::Number(number.into()))
}
