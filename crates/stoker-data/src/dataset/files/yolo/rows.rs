//! From a row of a label file to an object, on a canvas of one pixel. An error is the cause alone.

use std::sync::Arc;

use crate::dataset::files::detection::cause_of;
use crate::target::{BoxFormat, Instance, InstanceMask};

/// ultralytics forgives a coordinate this much outside the image.
const SLACK: f32 = 0.01;
/// A rotated box is not cut to its image, so its corners may reach well outside.
const ROTATED_SLACK: f32 = 0.5;
const SEEN: f32 = 2.0;

/// What the rows of one data set look like.
pub(super) struct RowForm {
    /// The number of classes.
    pub classes: usize,
    pub are_rotated: bool,
    /// The number of key points, and of numbers for each.
    pub key_points: Option<[usize; 2]>,
    pub flip_order: Option<Arc<[usize]>>,
}

impl RowForm {
    pub fn parse(&self, row: &str) -> Result<Instance, String> {
        let number = |word: &str| {
            let number = word.parse::<f32>().ok().filter(|number| number.is_finite());
            number.ok_or_else(|| {
                format!("{:?} is not a number", word.chars().take(40).collect::<String>())
            })
        };
        let numbers = row.split_whitespace().map(number).collect::<Result<Vec<_>, _>>()?;
        let (&class, numbers) = numbers.split_first().ok_or("it is empty")?;
        if class.fract() != 0.0 || !(0.0..self.classes as f32).contains(&class) {
            return Err(format!(
                "its class {class} is not one of the {} classes, which count from 0",
                self.classes
            ));
        }
        let (label, count) = (class as usize, numbers.len() + 1);
        match (self.key_points, numbers.split_first_chunk()) {
            _ if self.are_rotated && count == 9 => outlined(numbers, label, ROTATED_SLACK),
            _ if self.are_rotated => Err(format!(
                "it has {count} numbers, where a rotated box has a class and 8 for its corners"
            )),
            (None, Some((&centred, []))) => boxed(centred, label),
            (None, _) if numbers.len() >= 6 && numbers.len().is_multiple_of(2) => {
                outlined(numbers, label, SLACK)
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
    let extreme = |axis: usize, pick: fn(f32, f32) -> f32| {
        ring[axis..].iter().step_by(2).copied().fold(ring[axis], pick)
    };
    let corners =
        [extreme(0, f32::min), extreme(1, f32::min), extreme(0, f32::max), extreme(1, f32::max)];
    let mask = InstanceMask::from_polygons(&[ring], 1).map_err(cause_of)?;
    Ok(Instance::new(corners, BoxFormat::Xyxy, label).map_err(cause_of)?.with_mask(mask))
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
