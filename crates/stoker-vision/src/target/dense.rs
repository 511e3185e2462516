use super::{Canvas, Move, Projection, Warp};
use crate::failure::argument;
use crate::image::Inverse;
use crate::image::plan::Sampling;
use crate::{Depth, Fill, Image, Interpolation, IntoImage, Layout, Padding, Result, Size};

/// Which of a pipeline's steps reach a second image. Each choice includes those before it, and the
/// image gets the draws that were made for the first.
///
/// A transform of your own that makes a new image cannot be repeated, so it is an error under `Color` and `Input`. `AugMix` takes only an
/// image that nothing follows. A mirror does not swap a stereo pair.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Follows {
    /// Crops, flips, resizes and warps.
    Geometry,
    /// `ToTensor`, `Normalize`, `ToDtype`, `ToImage` and `Rgb`, as suits a picture that a model is to predict.
    Normalization,
    /// Colour steps, filters, noise and erasing, but for those in [`InputOnly`](crate::transform::InputOnly).
    /// Each image gets noise of its own.
    Color,
    /// Every step, with the step's own interpolation and fill. It is part of the input, as the second image
    /// of a stereo pair is.
    Input,
}

/// Values for each pixel, such as a depth map or a second image. They move with their image, by an
/// interpolation and a fill of their own, and no other step touches them unless [`follows`](Self::follows)
/// says so. Vectors, which must turn with the image, are a [`Flow`](super::Flow).
///
/// ```
/// use ndarray::{Array2, Array3};
/// # extern crate stoker_vision as burn_stoker;
/// use burn_stoker::{target::Dense, transform::*};
///
/// let sharp = Dense::picture(Array3::<u8>::zeros((40, 40, 3)))?.scale(4);
/// let (_, sharp) = RandomCrop::new(6).apply_with(Array3::<u8>::zeros((10, 10, 3)), sharp)?;
/// assert_eq!(sharp.image().shape(), [24, 24, 3]);
///
/// let depth = Dense::values(Array2::<f32>::ones((10, 10)))?.fill(-1.0);
/// # Ok::<(), burn_stoker::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Dense {
    pub(crate) image: Image,
    interpolation: Interpolation,
    fill: Fill,
    pub(crate) scale: usize,
    is_picture: bool,
    pub(super) follows: Follows,
    pub(super) canvas: Canvas,
}

impl Dense {
    /// Measurements, such as depths or heights. A batch has them unscaled. They move by the nearest
    /// pixel, which never blends a value with one that marks a hole.
    pub fn values(values: impl IntoImage) -> Result<Self> {
        let image = values.into_image()?;
        Ok(Self {
            canvas: Canvas::new(image.size()),
            image,
            interpolation: Interpolation::NearestExact,
            fill: Fill::default(),
            scale: 1,
            is_picture: false,
            follows: Follows::Geometry,
        })
    }

    /// A second image. It moves by bilinear interpolation, and a batch scales it as `ToTensor` does.
    pub fn picture(picture: impl IntoImage) -> Result<Self> {
        Ok(Self {
            interpolation: Interpolation::Bilinear,
            is_picture: true,
            ..Self::values(picture)?
        })
    }

    setters! {
        /// How it is resized and warped.
        interpolation: Interpolation;
        /// The value of pixels that come from outside it. The default is 0.
        fill: impl Into<Fill>;
        /// Which steps reach it. The default is the geometric ones.
        follows: Follows;
    }

    /// How many times as long as its image's its sides are. The default is 1.
    #[must_use]
    pub fn scale(self, scale: usize) -> Self {
        let sides = [self.image.height(), self.image.width()].map(|side| side / scale.max(1));
        Self { scale, canvas: Canvas::new(sides), ..self }
    }

    /// The values.
    pub fn image(&self) -> &Image {
        &self.image
    }

    /// Whether it is a second image, and not measurements.
    pub fn is_picture(&self) -> bool {
        self.is_picture
    }

    /// The values as a batch has them: f32, with their channels first.
    pub fn to_floats(&self) -> Result<Image> {
        let mut image = self.image.clone().with_layout(Layout::Chw);
        image.convert_depth(
            Depth::F32,
            if self.is_picture { 1.0 / image.depth().white() } else { 1.0 },
        )?;
        Ok(image)
    }

    pub(super) fn is_smooth(&self) -> bool {
        self.interpolation != Interpolation::NearestExact
    }

    /// The same move, in the pixels of values that are `scale` times as large as their image.
    fn scaled(&self, change: &Move, canvas: Size) -> Result<Move> {
        let scale = self.scale;
        let scaled = |size: Size| Size::new(size.height * scale, size.width * scale);
        Ok(match *change {
            Move::Crop { top, left, size } => {
                Move::Crop { top: top * scale, left: left * scale, size: scaled(size) }
            }
            Move::Pad(Padding { left, top, right, bottom }, mode) => {
                Move::Pad([left, top, right, bottom].map(|side| side * scale).into(), mode)
            }
            Move::Resize(size) => Move::Resize(scaled(size)),
            Move::Warp(Warp::Project(projection, size)) if scale > 1 => {
                let zoom = |by: f64| Projection::linear([[by, 0.0], [0.0, by]], [0.0; 2]);
                let projection = zoom(1.0 / scale as f64).then(projection).then(zoom(scale as f64));
                Move::Warp(Warp::Project(projection, scaled(size)))
            }
            Move::Warp(Warp::Displace(ref fields)) if scale > 1 => {
                let longer = fields.iter().flatten().map(|offset| offset * scale as f32).collect();
                let fields =
                    Image::from_vec(longer, [2, canvas.height, canvas.width], Layout::Chw)?;
                let mut right = fields.resize(scaled(canvas), Interpolation::Bilinear)?.to_vec()?;
                let down = right.split_off(right.len() / 2);
                Move::Warp(Warp::Displace([right, down].into()))
            }
            _ => change.clone(),
        })
    }

    pub(super) fn resample(&mut self, change: &Move, canvas: Size) -> Result<()> {
        let (interpolation, fill) = (self.interpolation, self.fill.clone());
        self.resample_by(change, canvas, &Sampling { interpolation, fill, as_pillow: false })
    }

    pub(super) fn resample_by(
        &mut self,
        change: &Move,
        canvas: Size,
        sampling: &Sampling,
    ) -> Result<()> {
        let moved = self.image.clone().moved(&self.scaled(change, canvas)?, sampling);
        self.image = moved.map_err(|error| error.with_context("the target"))?;
        // Only the image's own inverse is ever asked for.
        self.image.state.metadata.inverse = Inverse::new();
        Ok(())
    }

    pub(super) fn check_scale(&self) -> Result<()> {
        let (size, scale) = (self.image.size(), self.scale);
        if ![size.height, size.width].iter().all(|side| side.is_multiple_of(scale)) {
            return Err(argument(format!(
                "a dense target of {size:#} cannot be {scale} times its image; correct its scale"
            )));
        }
        Ok(())
    }
}
