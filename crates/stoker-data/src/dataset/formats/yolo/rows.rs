//! From a row of a label file to an object, on a canvas of one pixel. An error is the cause alone.

use std::sync::Arc;

use crate::Size;
use crate::dataset::labelled::MAX_NUMBERED_CLASSES;
use crate::dataset::table::shapes::{self, SEEN, cause_of};
use crate::target::{BoxFormat, Instance};

/// ultralytics forgives a coordinate this much outside the image.
const SLACK: f32 = 0.01;
/// A rotated box is not cut to its image, so its corners may reach well outside.
const ROTATED_SLACK: f32 = 0.5;

pub(super) const POSES_WITH_NO_SHAPE: &str = "its rows hold a box and key points, but no data.yaml has their \
    kpt_shape; add one, such as `kpt_shape: [17, 3]`";

/// What the rows of one dataset look like.
pub(super) struct RowForm<'a> {
    /// Their names, if the data has any.
    pub classes: &'a [Option<String>],
    pub are_rotated: bool,
    /// The number of key points, and of numbers for each.
    pub key_points: Option<[usize; 2]>,
    pub flip_order: Option<Arc<[usize]>>,
}

impl RowForm<'_> {
    pub fn parse(&self, row: &str) -> Result<Instance, String> {
        let number = |word: &str| {
            let number = word.parse::<f32>().ok().filter(|number| number.is_finite());
            number.ok_or_else(|| {
                format!("{:?} is not a number", word.chars().take(40).collect::<String>())
            })
        };
        let numbers = row.split_whitespace().map(number).collect::<Result<Vec<_>, _>>()?;
        let (&class, numbers) = numbers.split_first().ok_or("it is empty")?;
        let count = if self.classes.is_empty() { MAX_NUMBERED_CLASSES } else { self.classes.len() };
        if class.fract() != 0.0 || !(0.0..count as f32).contains(&class) {
            return Err(format!(
                "its class {class} is not one of the {count} classes, which count from 0"
            ));
        }
        if self.classes.get(class as usize) == Some(&None) {
            return Err(format!("its class {class} is not among the names"));
        }
        let (label, count) = (class as usize, numbers.len() + 1);
        match (self.key_points, numbers.split_first_chunk()) {
            _ if self.are_rotated && count == 9 => outlined(numbers, label, ROTATED_SLACK),
            _ if self.are_rotated => Err(format!(
                "it has {count} numbers, where a rotated box has a class and 8 for its corners"
            )),
            (None, Some((&centred, []))) => boxed(centred, label),
            (None, Some((_, rest))) if has_visibilities(rest) => Err(POSES_WITH_NO_SHAPE.into()),
            // Nothing tells four corners from those of a rotated box.
            (None, _) if numbers.len() >= 6 && numbers.len().is_multiple_of(2) => {
                outlined(numbers, label, if count == 9 { ROTATED_SLACK } else { SLACK })
            }
            (None, _) => Err(format!(
                "it has {count} numbers, where a box has 5, a polygon an odd number from 7, and key points need a kpt_shape"
            )),
            (Some([points, width]), Some((&centred, rest)))
                if rest.len() == points.saturating_mul(width) =>
            {
                let points =
                    rest.chunks_exact(width).map(key_point).collect::<Result<Vec<_>, _>>()?;
                boxed(centred, label)?
                    .with_key_points(points, self.flip_order.clone())
                    .map_err(cause_of)
            }
            (Some(shape), _) => Err(format!(
                "its {count} numbers are not a class, a box and key points of the shape {shape:?}"
            )),
        }
    }
}

fn require_shares(numbers: &[f32], slack: f32) -> Result<(), String> {
    match numbers.iter().find(|number| !(-slack..=1.0 + slack).contains(number)) {
        Some(number) => Err(format!(
            "{number} is outside 0 to 1, but coordinates are shares of the image's sides"
        )),
        None => Ok(()),
    }
}

fn boxed(centred: [f32; 4], label: usize) -> Result<Instance, String> {
    require_shares(&centred, SLACK)?;
    Instance::new(centred, BoxFormat::Cxcywh, label).map_err(cause_of)
}

fn outlined(ring: &[f32], label: usize, slack: f32) -> Result<Instance, String> {
    require_shares(ring, slack)?;
    shapes::outlined(ring.as_chunks().0, label, Size::new(1, 1))
}

/// Whether every third number is 0, 1 or 2, and some is 2.
fn has_visibilities(numbers: &[f32]) -> bool {
    let (points, rest) = numbers.as_chunks::<3>();
    rest.is_empty()
        && points.iter().all(|point| [0.0, 1.0, SEEN].contains(&point[2]))
        && points.iter().any(|point| point[2] == SEEN)
}

/// Whether `objects` that were read as polygons are each a box and key points: all have as many numbers, every
/// point lies in the box that the first four would be, and most have an outline that no one would draw.
pub(super) fn are_poses(objects: &[&Instance]) -> bool {
    let rings = objects.iter().map(|object| object.mask()?.polygons()?.pop());
    let Some(rings) = rings.collect::<Option<Vec<_>>>() else { return false };
    let fits = |ring: &&[[f32; 2]]| {
        let is_inside = |point: &[f32; 2]| {
            *point == [0.0; 2]
                || (0..2)
                    .all(|axis| (point[axis] - ring[0][axis]).abs() <= ring[1][axis] / 2.0 + SLACK)
        };
        ring.len() == rings[0].len() && ring[2..].iter().all(is_inside)
    };
    rings.iter().all(fits)
        && 2 * rings.iter().filter(|ring| is_unlikely_outline(ring)).count() > rings.len()
}

/// It crosses itself, or its second corner lies far from all the others.
fn is_unlikely_outline(ring: &[[f32; 2]]) -> bool {
    const MAX_CORNERS: usize = 256;
    let turn = |a: [f32; 2], b: [f32; 2], c: [f32; 2]| {
        (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
    };
    let edges =
        || (0..ring.len().min(MAX_CORNERS)).map(|at| (ring[at], ring[(at + 1) % ring.len()]));
    let crosses =
        |(a, b), (c, d)| turn(a, b, c) * turn(a, b, d) < 0.0 && turn(c, d, a) * turn(c, d, b) < 0.0;
    let distance = |point: &[f32; 2]| (point[0] - ring[0][0]).hypot(point[1] - ring[0][1]);
    ring[2..].iter().all(|point| 4.0 * distance(point) < distance(&ring[1]))
        || edges().any(|one| edges().any(|other| crosses(one, other)))
}

/// With no visibility of its own, a point is missing where it is negative or at the very corner.
fn key_point(numbers: &[f32]) -> Result<[f32; 3], String> {
    let (x, y) = (numbers[0], numbers[1]);
    let visibility = numbers.get(2).copied().unwrap_or(if x.min(y) < 0.0 || x.max(y) == 0.0 {
        0.0
    } else {
        SEEN
    });
    if visibility <= 0.0 {
        return Ok([0.0; 3]);
    }
    require_shares(&[x, y], SLACK).map(|()| [x, y, visibility])
}
