use std::ops::Range;
use std::sync::Arc;

use super::InstanceMask;
use super::mask::moved;
use super::runs::{Run, Runs};
use crate::image::Move;
use crate::target::boxes::{clamped, moved_box};
use crate::target::points::Points;
use crate::target::{BoxFormat, box_area};
use crate::{Result, Size};

/// COCO's visibility of a key point that is labelled, but covered.
const COVERED: f32 = 1.0;

/// One object: a box and a class, and whatever else is known or predicted of it.
#[derive(Debug, Clone, PartialEq)]
pub struct Instance {
    pub(crate) corners: [f32; 4],
    pub(super) label: usize,
    pub(super) mask: Option<InstanceMask>,
    pub(super) key_points: Points<3>,
    id: Option<i64>,
    score: Option<f32>,
    visibility: f32,
    is_crowd: bool,
    is_difficult: bool,
}

impl Instance {
    /// An object of the class `label`, in the box that `coordinates` give in pixels.
    ///
    /// # Errors
    /// If the box is not finite, or has a negative side.
    pub fn new(coordinates: [f32; 4], format: BoxFormat, label: usize) -> Result<Self> {
        Ok(Self {
            corners: format.checked_corners(coordinates)?,
            label,
            mask: None,
            key_points: Points::default(),
            id: None,
            score: None,
            visibility: 1.0,
            is_crowd: false,
            is_difficult: false,
        })
    }

    /// Gives it its pixels.
    #[must_use]
    pub fn with_mask(self, mask: InstanceMask) -> Self {
        Self { mask: Some(mask), ..self }
    }

    /// Gives it key points as `[x, y, visibility]`, where the first pixel spans 0 to 1. As in COCO, 0 is
    /// not labelled, 1 is covered and 2 is seen; a prediction has its confidence there.
    ///
    /// `flip_order` names the point that takes each one's place in a mirror image, such as `[0, 2, 1]`
    /// for a nose, a left eye and a right eye. An empty one says that none change places. With `None`,
    /// mirroring two points or more is an error.
    ///
    /// # Errors
    /// If a number is not finite, or `flip_order` does not pair the points.
    pub fn with_key_points(
        self,
        points: impl IntoIterator<Item = [f32; 3]>,
        flip_order: Option<Arc<[usize]>>,
    ) -> Result<Self> {
        let key_points = Points::new(points, "give a missing one as zeros")?;
        Ok(Self { key_points: key_points.with_flip_order(flip_order)?, ..self })
    }

    /// Gives it an id, which it keeps through every step.
    #[must_use]
    pub fn with_id(self, id: i64) -> Self {
        Self { id: Some(id), ..self }
    }

    /// Gives a prediction its confidence.
    #[must_use]
    pub fn with_score(self, score: f32) -> Self {
        Self { score: Some(score), ..self }
    }

    /// Says whether it is a region of many objects.
    #[must_use]
    pub fn with_crowd(self, is_crowd: bool) -> Self {
        Self { is_crowd, ..self }
    }

    /// Says whether it is one that VOC's evaluation passes over.
    #[must_use]
    pub fn with_difficult(self, is_difficult: bool) -> Self {
        Self { is_difficult, ..self }
    }

    /// Gives it another class.
    #[must_use]
    pub fn with_label(self, label: usize) -> Self {
        Self { label, ..self }
    }

    /// Its box, in pixels.
    pub fn coordinates(&self, format: BoxFormat) -> [f32; 4] {
        format.of_corners(self.corners)
    }

    /// Its class index.
    pub fn label(&self) -> usize {
        self.label
    }

    /// Its pixels, if they are known.
    pub fn mask(&self) -> Option<&InstanceMask> {
        self.mask.as_ref()
    }

    /// Each `[x, y, visibility]`. A point that has left the image has a visibility of 0.
    pub fn key_points(&self) -> &[[f32; 3]] {
        &self.key_points.list
    }

    /// The key point that takes each one's place in a mirror image, if that is known.
    pub fn flip_order(&self) -> Option<&[usize]> {
        self.key_points.flip_order.as_deref()
    }

    /// Its id, if it has one.
    pub fn id(&self) -> Option<i64> {
        self.id
    }

    /// Its confidence, if it is a prediction.
    pub fn score(&self) -> Option<f32> {
        self.score
    }

    /// Whether it is a region of many objects.
    pub fn is_crowd(&self) -> bool {
        self.is_crowd
    }

    /// Whether VOC's evaluation passes over it.
    pub fn is_difficult(&self) -> bool {
        self.is_difficult
    }

    /// The share of its box's area that crops and warps have left in the image.
    pub fn visibility(&self) -> f32 {
        self.visibility
    }

    pub(crate) fn box_area(&self) -> f32 {
        box_area(self.corners)
    }

    /// `canvas` is the size before the move.
    pub(super) fn follow(&mut self, change: &Move, canvas: Size) {
        self.clamp(canvas);
        if !self.key_points.list.is_empty() {
            self.key_points.follow(change.mirrors(canvas), |point| change.map(point, canvas));
        }
        self.mask.iter_mut().for_each(|mask| mask.follow(change));
        match change.projection(canvas) {
            Some(_) => self.corners = moved_box(self.corners, change, canvas),
            // A ripple may push any part of an edge out furthest.
            None => self.fit_box(moved(&self.box_runs(), change, canvas).bounds()),
        }
        self.clamp(change.canvas_after(canvas));
    }

    /// Cuts the box to the image, and hides the key points outside it.
    pub(crate) fn clamp(&mut self, canvas: Size) {
        let area = self.box_area();
        self.corners = clamped(self.corners, canvas);
        self.visibility *= if area > 0.0 { self.box_area() / area } else { 0.0 };
        for [x, y, visibility] in &mut self.key_points.list {
            if !(0.0..=canvas.width as f32).contains(x) || !(0.0..=canvas.height as f32).contains(y)
            {
                *visibility = 0.0;
            }
        }
    }

    /// Every pixel that the box touches.
    fn box_runs(&self) -> Runs {
        let [left, top, right, bottom] =
            if self.box_area() > 0.0 { self.corners } else { [0.0; 4] };
        let (top, bottom) = (top as u32, bottom.ceil() as u32);
        Runs::union((left as u32..right.ceil() as u32).map(|column| Run { column, top, bottom }))
    }

    /// Makes the box the least that holds some rows and columns, and the labelled key points.
    fn fit_box(&mut self, bounds: Option<[Range<usize>; 2]>) {
        let Some([rows, columns]) = bounds else { return self.corners = [0.0; 4] };
        let pixels = [columns.start, rows.start, columns.end, rows.end].map(|edge| edge as f32);
        let points = self.key_points().iter().filter(|point| point[2] > 0.0);
        self.corners = points.fold(pixels, |[left, top, right, bottom], &[x, y, _]| {
            [left.min(x), top.min(y), right.max(x), bottom.max(y)]
        });
    }

    /// Makes the mask runs, so that it stays within the box whatever follows.
    pub(crate) fn tighten(&mut self) {
        let Some(mask) = &mut self.mask else { return };
        let runs = mask.runs().into_owned();
        let bounds = runs.bounds();
        *mask = InstanceMask::of_runs(runs, mask.size);
        self.fit_box(bounds);
    }

    /// Takes away the pixels that something else now covers. Gives whether any of the object is left.
    pub(crate) fn cover(&mut self, covering: &Runs) -> bool {
        for [x, y, visibility] in &mut self.key_points.list {
            if covering.contains([*x, *y]) {
                *visibility = visibility.min(COVERED);
            }
        }
        let Some(mask) = &mut self.mask else { return true };
        let (before, left) = (mask.area(), mask.runs().without(covering));
        let after = left.area();
        if after < before {
            *mask = InstanceMask::of_runs(left, mask.size);
            self.visibility *= after as f32 / before as f32;
            self.tighten();
        }
        after > 0 || before == 0
    }

    /// Grows to hold another sighting of the same object.
    pub(super) fn join(&mut self, other: &Self) {
        let (own, others) = (self.corners, other.corners);
        self.corners = std::array::from_fn(|at| {
            if at < 2 { own[at].min(others[at]) } else { own[at].max(others[at]) }
        });
        if let Some((own, other)) = self.mask.as_mut().zip(other.mask.as_ref()) {
            let both = [own.runs().as_slice(), other.runs().as_slice()].concat();
            *own = InstanceMask::of_runs(Runs::union(both), own.size);
        }
        for (own, other) in self.key_points.list.iter_mut().zip(other.key_points()) {
            *own = if other[2] > own[2] { *other } else { *own };
        }
    }
}
