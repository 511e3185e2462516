//! From an annotation to an object. An error is the cause alone.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::file::{Annotation, Category};
use crate::Size;
use crate::dataset::files::detection::{UNKNOWN_SIZE, cause_of};
use crate::target::{BoxFormat, Instance, InstanceMask, RotatedBoxes};

/// What a category says of its key points.
#[derive(Default)]
pub(super) struct Skeleton {
    points: usize,
    flip_order: Option<Arc<[usize]>>,
}

impl Skeleton {
    /// Points pair up if their names differ only in the side that they name.
    pub fn of(category: &Category) -> Self {
        let names = category.keypoints.as_array().into_iter().flatten();
        let names =
            Vec::from_iter(names.map(|name| name.as_str().unwrap_or_default().to_lowercase()));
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

/// The clockwise turn of the box about its centre, in degrees. Other tools' attributes may be anything.
fn rotation(annotation: &Annotation) -> f32 {
    let text = annotation.attributes.map(RawValue::get).filter(|text| text.contains("rotation"));
    let attributes = text.and_then(|text| serde_json::from_str::<Value>(text).ok());
    attributes.and_then(|attributes| attributes["rotation"].as_f64()).unwrap_or(0.0) as f32
}

fn corners([left, top, width, height]: [f32; 4], degrees: f32) -> Result<[[f32; 2]; 4], String> {
    let centred = [left + width / 2.0, top + height / 2.0, width, height, degrees];
    Ok(RotatedBoxes::new([(centred, 0)], UNKNOWN_SIZE).map_err(cause_of)?.corners()[0])
}

/// With its box's corners as a mask.
pub(super) fn rotated(
    annotation: &Annotation,
    label: usize,
    canvas: Size,
) -> Result<Instance, String> {
    let object = boxed(annotation, label)?;
    let corners = corners(annotation.bbox.unwrap_or_default(), rotation(annotation))?;
    Ok(object.with_mask(
        InstanceMask::from_polygons(&[corners.as_flattened()], canvas).map_err(cause_of)?,
    ))
}

/// A rotated box becomes the upright one round it.
pub(super) fn boxed(annotation: &Annotation, label: usize) -> Result<Instance, String> {
    let bbox = annotation.bbox.ok_or("the box is not four numbers")?;
    let object =
        Instance::new(bbox, BoxFormat::Xywh, label).ok().filter(|_| bbox[2].min(bbox[3]) >= 0.0);
    let mut object =
        object.ok_or_else(|| format!("the box {bbox:?} has a negative or infinite side"))?;
    let degrees = rotation(annotation);
    if degrees != 0.0 {
        let hull = corners(bbox, degrees)?.into_iter().fold(
            [f32::MAX, f32::MAX, f32::MIN, f32::MIN],
            |[left, top, right, bottom], [x, y]| {
                [left.min(x), top.min(y), right.max(x), bottom.max(y)]
            },
        );
        object = Instance::new(hull, BoxFormat::Xyxy, label).map_err(cause_of)?;
    }
    let id = annotation.id.and_then(|id| id.get().trim_matches('"').parse().ok());
    Ok(id.into_iter().fold(object.with_crowd(annotation.iscrowd), Instance::with_id))
}

/// With its mask and key points.
pub(super) fn whole(
    annotation: &Annotation,
    label: usize,
    skeleton: &Skeleton,
    canvas: Size,
) -> Result<Instance, String> {
    let mask =
        annotation.segmentation.map(|text| mask_of(text.get(), canvas)).transpose()?.flatten();
    let object = mask.into_iter().fold(boxed(annotation, label)?, Instance::with_mask);
    let numbers: Vec<f32> = match annotation.keypoints {
        Some(text) => serde_json::from_str(text.get())
            .map_err(|_| "the key points are not a list of numbers")?,
        None => Vec::new(),
    };
    let points = match (numbers.as_chunks(), skeleton.points) {
        (([], []), count) => vec![[0.0; 3]; count],
        ((points, []), count) if count == 0 || count == points.len() => points.to_vec(),
        _ => {
            return Err(format!(
                "{} numbers are not x, y and visibility for each key point of its category",
                numbers.len()
            ));
        }
    };
    object.with_key_points(points, skeleton.flip_order.clone()).map_err(cause_of)
}

/// From the JSON of a `segmentation`. Its shape tells polygons from runs, whatever `iscrowd` says.
pub(in crate::dataset::files) fn mask_of(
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
                return Err(format!("the mask is {}, but its image is {canvas}", Size::from(size)));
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
