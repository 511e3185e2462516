//! Boxes, masks and key points as files write them. An error is the cause alone.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::cells::number;
use crate::dataset::files::detection::UNKNOWN_SIZE;
use crate::target::{BoxFormat, Instance, InstanceMask};
use crate::{Error, Size};

/// The visibility of a key point that is in view.
pub(in crate::dataset) const SEEN: f32 = 2.0;

/// The cause alone, of an error that a reader gives its own fix.
pub(in crate::dataset) fn cause_of(error: Error) -> String {
    error.to_string().split("; ").next().unwrap_or_default().into()
}

pub(in crate::dataset) fn box_numbers(value: &Value) -> Option<[f32; 4]> {
    let [a, b, c, d] =
        <&[_; 4]>::try_from(value.as_array()?.as_slice()).ok()?.each_ref().map(number);
    Some([a?, b?, c?, d?].map(|number| number as f32))
}

/// Exporters that do not know a size write 0, -1 or null.
pub(in crate::dataset) fn side(value: &Value) -> Option<usize> {
    number(value).filter(|&side| side >= 1.0).map(|side| side as usize)
}

/// The object in the upright box round `points`.
pub(in crate::dataset) fn enclosing(points: &[[f32; 2]], label: usize) -> Result<Instance, String> {
    let grow = |[left, top, right, bottom]: [f32; 4], &[x, y]: &[f32; 2]| {
        [left.min(x), top.min(y), right.max(x), bottom.max(y)]
    };
    let corners = points.iter().fold([f32::MAX, f32::MAX, f32::MIN, f32::MIN], grow);
    Instance::new(corners, BoxFormat::Xyxy, label).map_err(cause_of)
}

/// An object with the polygon of `ring` as its mask.
pub(in crate::dataset) fn outlined(
    ring: &[[f32; 2]],
    label: usize,
    canvas: Size,
) -> Result<Instance, String> {
    let mask = InstanceMask::from_polygons(&[ring.as_flattened()], canvas).map_err(cause_of)?;
    Ok(enclosing(ring, label)?.with_mask(mask))
}

/// The key points of a kind of object.
pub(in crate::dataset) struct Skeleton {
    pub points: usize,
    pub flip_order: Option<Arc<[usize]>>,
}

impl Skeleton {
    /// Points pair up if their names differ only in the side that they name.
    pub fn of<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let names = Vec::from_iter(names.map(str::to_lowercase));
        let other = |(own, name): (usize, &String)| {
            names.iter().position(|other| *other == mirrored(name) && other != name).unwrap_or(own)
        };
        let order = Vec::from_iter(names.iter().enumerate().map(other));
        let is_paired =
            order.iter().enumerate().all(|(own, &other)| order[other] == own) && !order.is_sorted();
        Self { points: names.len(), flip_order: is_paired.then(|| order.into()) }
    }
}

/// `right_eye` for `left_eye`, and `r_knee` for `l_knee`.
fn mirrored(name: &str) -> String {
    let is_gap = |each: char| !each.is_alphabetic();
    let mirror = |part: &str| match part.trim_end_matches(is_gap) {
        "l" => part.replacen('l', "r", 1),
        "r" => part.replacen('r', "l", 1),
        word if word.contains("left") => part.replace("left", "right"),
        _ => part.replace("right", "left"),
    };
    name.split_inclusive(is_gap).map(mirror).collect()
}

/// From the JSON of a `segmentation`. Its shape tells polygons from runs, whatever `iscrowd` says.
pub(in crate::dataset) fn mask_of(
    json: &str,
    canvas: Size,
) -> Result<Option<InstanceMask>, String> {
    #[derive(Deserialize)]
    struct Runs {
        size: [usize; 2],
        counts: Value,
    }
    let neither = |_| "the segmentation is neither polygons nor runs".to_owned();
    let mask = match json {
        "\"\"" | "{}" => return Ok(None),
        _ if json.starts_with('[') => {
            match &serde_json::from_str::<Vec<Vec<f64>>>(json).map_err(neither)?[..] {
                [] => return Ok(None),
                rings => InstanceMask::from_polygons(rings, canvas),
            }
        }
        _ => match serde_json::from_str(json).map_err(neither)? {
            Runs { size, .. } if canvas != UNKNOWN_SIZE && canvas != size.into() => {
                return Err(format!(
                    "the mask is {:#}, but its image is {canvas}",
                    Size::from(size)
                ));
            }
            Runs { size, counts: Value::String(text) } => {
                InstanceMask::from_compressed(&text, size)
            }
            Runs { size, counts } => {
                InstanceMask::from_counts(Vec::deserialize(counts).map_err(neither)?, size)
            }
        },
    };
    mask.map(Some).map_err(|error| format!("the mask is bad: {}", cause_of(error)))
}
