//! The two geometric steps of SSD's augmentation.

use serde::{Deserialize, Serialize};

use crate::failure::argument;
use crate::random::{self, Generator};
use crate::target::{Boxes, Instances, Targets, box_area, parts_of, shared_area};
use crate::transform::targets::with_boxes;
use crate::transform::{Transform, check};
use crate::{Fill, Image, PaddingMode, Result, Size};

/// Puts some images at a random place on a larger canvas.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RandomZoomOut {
    fill: Fill,
    side_range: [f64; 2],
    p: f64,
}

impl RandomZoomOut {
    /// Half of the images, on zeros, with sides up to four times as long.
    pub fn new() -> Self {
        Self { fill: Fill::default(), side_range: [1.0, 4.0], p: 0.5 }
    }

    setters! {
        /// The colour of the canvas.
        fill: impl Into<Fill>;
        /// The range of the canvas's sides over the image's.
        side_range: range;
        /// The probability.
        p: f64;
    }
}

default_is_new!(RandomZoomOut);

impl Transform for RandomZoomOut {
    fn transform(&self, mut image: Image) -> Result<Image> {
        self.validate()?;
        let mut rng = random::rng();
        if rng.chance(self.p) {
            let factor = rng.within(self.side_range);
            let [across, down] =
                [image.width(), image.height()].map(|side| (side as f64 * factor) as usize - side);
            let (left, top) = (rng.below(across), rng.below(down));
            image.pad(
                [left, top, across - left, down - top].into(),
                PaddingMode::Constant,
                &self.fill,
            )?;
        }
        Ok(image)
    }

    fn validate(&self) -> Result<()> {
        check::range("side_range", self.side_range, 1.0..=1000.0)?;
        check::probability(self.p).and(self.fill.check())
    }
}

/// torchvision tries for ever. After this many overlaps have each had their trials, the image is left whole.
const MAX_ROUNDS: usize = 100;

/// Crops at random, so that some box overlaps the crop by a random least amount.
///
/// Boxes whose centres fall outside lose their area: follow it with
/// [`SanitizeBoundingBoxes`](crate::transform::SanitizeBoundingBoxes).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RandomIoUCrop {
    min_scale: f64,
    max_scale: f64,
    min_aspect_ratio: f64,
    max_aspect_ratio: f64,
    sampler_options: Vec<f64>,
    trials: usize,
}

impl RandomIoUCrop {
    /// torchvision's defaults.
    pub fn new() -> Self {
        Self {
            min_scale: 0.3,
            max_scale: 1.0,
            min_aspect_ratio: 0.5,
            max_aspect_ratio: 2.0,
            sampler_options: vec![0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0],
            trials: 40,
        }
    }

    setters! {
        /// The least share of each side. The default is 0.3.
        min_scale: f64;
        /// The greatest share of each side. The default is 1.
        max_scale: f64;
        /// The least width over height. The default is 0.5.
        min_aspect_ratio: f64;
        /// The greatest width over height. The default is 2.
        max_aspect_ratio: f64;
        /// The least overlaps to choose from, as intersection over union. 1 leaves the image whole.
        sampler_options: impl Into<Vec<f64>>;
        /// Crops to try for each overlap, up to 1000. The default is 40.
        trials: usize;
    }

    /// A crop as left, top, right, bottom, if this trial finds one.
    fn try_crop(
        &self,
        rng: &mut Generator,
        size: Size,
        boxes: &[[f32; 4]],
        least_overlap: f64,
    ) -> Option<[f32; 4]> {
        let [width, height] = [size.width, size.height]
            .map(|side| (side as f64 * rng.uniform(self.min_scale, self.max_scale)) as usize);
        if !(self.min_aspect_ratio..=self.max_aspect_ratio)
            .contains(&(width as f64 / height as f64))
        {
            return None;
        }
        let (left, top) = (rng.below(size.width - width), rng.below(size.height - height));
        let crop = [left, top, left + width, top + height].map(|edge| edge as f32);
        let overlaps = |corners: &[f32; 4]| {
            holds_centre(crop, *corners)
                && f64::from(intersection_over_union(crop, *corners)) >= least_overlap
        };
        boxes.iter().any(overlaps).then_some(crop)
    }
}

default_is_new!(RandomIoUCrop);

fn holds_centre(crop: [f32; 4], corners: [f32; 4]) -> bool {
    (0..2).all(|axis| {
        let centre = (corners[axis] + corners[axis + 2]) / 2.0;
        crop[axis] < centre && centre < crop[axis + 2]
    })
}

fn intersection_over_union(a: [f32; 4], b: [f32; 4]) -> f32 {
    let shared = shared_area(a, b);
    shared / (box_area(a) + box_area(b) - shared)
}

impl Transform for RandomIoUCrop {
    transform_by_transform_with!();

    fn transform_with(&self, image: Image, targets: &mut Targets<'_>) -> Result<Image> {
        self.validate()?;
        let (size, mut rng) = (image.size(), random::rng());
        let sets = parts_of(with_boxes(targets, &image)?).filter_map(|part| part.bounds());
        let boxes = Vec::from_iter(sets.flatten());
        for _ in 0..MAX_ROUNDS {
            let least_overlap = self.sampler_options[rng.below(self.sampler_options.len())];
            if least_overlap >= 1.0 {
                break;
            }
            if let Some(crop) =
                (0..self.trials).find_map(|_| self.try_crop(&mut rng, size, &boxes, least_overlap))
            {
                let clear_if_outside = |corners: &mut [f32; 4]| {
                    if !holds_centre(crop, *corners) {
                        *corners = [0.0; 4];
                    }
                };
                for boxes in targets.find::<Boxes>(&image)? {
                    boxes.corners.iter_mut().for_each(clear_if_outside);
                }
                for Instances { objects, .. } in targets.find(&image)? {
                    objects.iter_mut().for_each(|object| clear_if_outside(&mut object.corners));
                }
                let [left, top, right, bottom] = crop.map(|edge| edge as usize);
                return image.crop(top, left, [bottom - top, right - left]);
            }
        }
        Ok(image)
    }

    fn validate(&self) -> Result<()> {
        check::range("min_scale with max_scale", [self.min_scale, self.max_scale], 0.0..=1.0)?;
        check::range(
            "min_aspect_ratio with max_aspect_ratio",
            [self.min_aspect_ratio, self.max_aspect_ratio],
            check::POSITIVE,
        )?;
        if self.sampler_options.is_empty() {
            return Err(argument("sampler_options is empty; give at least one overlap"));
        }
        self.sampler_options.iter().try_for_each(|&overlap| {
            check::number("an overlap in sampler_options", overlap, 0.0..)
        })?;
        check::count("trials", self.trials, 1..=1000)
    }
}
