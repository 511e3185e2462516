use crate::failure::argument;
use crate::image::Move;
use crate::image::trail::Moment;
use crate::{Result, Size};

/// Points `[x, y]` on an image of a known size. They keep their order, and none is ever dropped.
#[derive(Debug, Clone, PartialEq)]
pub struct KeyPoints {
    points: Vec<[f32; 2]>,
    visible: Vec<bool>,
    canvas: Size,
    continuous: bool,
    pub(super) made: Moment,
}

impl KeyPoints {
    /// Points on an image of size `canvas`. Mark one that is not visible by placing it outside.
    ///
    /// # Errors
    /// If a point is not finite.
    pub fn new(
        points: impl IntoIterator<Item = [f32; 2]>,
        canvas: impl Into<Size>,
    ) -> Result<Self> {
        let points: Vec<_> = points.into_iter().collect();
        if let Some(point) =
            points.iter().find(|point| !point.iter().all(|coordinate| coordinate.is_finite()))
        {
            return Err(argument(format!(
                "the key point {point:?} is not finite; place a missing one outside the image, at [-1, -1]"
            )));
        }
        let mut key_points = Self {
            visible: vec![true; points.len()],
            points,
            canvas: canvas.into(),
            continuous: false,
            made: Moment::now(),
        };
        key_points.hide_those_outside();
        Ok(key_points)
    }

    setters! {
        /// Whether the first pixel spans 0 to 1 in every step, so that its centre is `[0.5, 0.5]`.
        ///
        /// By default the points move as in torchvision, which reckons so in every step but a flip:
        /// there it takes `x` to `width - 1 - x`. That is exact for whole pixel numbers, but up to
        /// a pixel off in a pipeline that also scales or turns.
        continuous: bool;
    }

    /// Each point, even where it has left the image.
    pub fn points(&self) -> &[[f32; 2]] {
        &self.points
    }

    /// Whether each point has been inside the image at every step.
    pub fn visible(&self) -> &[bool] {
        &self.visible
    }

    /// The size of the image that the points are on.
    pub fn canvas(&self) -> Size {
        self.canvas
    }

    pub(super) fn heap_size(&self) -> usize {
        size_of_val(&*self.points) + size_of_val(&*self.visible)
    }

    pub(crate) fn append(&mut self, other: &Self) {
        self.points.extend(&other.points);
        self.visible.extend(&other.visible);
    }

    pub(crate) fn clamp(&mut self) {
        let limits =
            [self.canvas.width, self.canvas.height].map(|side| side.saturating_sub(1) as f32);
        for point in &mut self.points {
            *point = std::array::from_fn(|axis| point[axis].clamp(0.0, limits[axis]));
        }
    }

    pub(super) fn follow(&mut self, change: Move) {
        let [right, down] = match change {
            Move::FlipHorizontal if !self.continuous => [-1.0, 0.0],
            Move::FlipVertical if !self.continuous => [0.0, -1.0],
            _ => [0.0; 2],
        };
        for point in &mut self.points {
            let [x, y] = change.map(*point, self.canvas);
            *point = [x + right, y + down];
        }
        self.canvas = change.canvas_after(self.canvas);
        // A flip loses no pixel, though torchvision's can put a point just outside.
        if [right, down] == [0.0; 2] {
            self.hide_those_outside();
        }
    }

    fn hide_those_outside(&mut self) {
        for (visible, [x, y]) in self.visible.iter_mut().zip(&self.points) {
            *visible &= (0.0..self.canvas.width as f32).contains(x)
                && (0.0..self.canvas.height as f32).contains(y);
        }
    }
}
