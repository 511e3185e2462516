use crate::failure::argument;
use crate::image::trail::Moment;
use crate::image::{Move, Projection, Trail, Warp};
use crate::{Depth, Fill, Image, Interpolation, IntoImage, Layout, Padding, Result, Size};

/// Values for each pixel, such as a depth map or a second image. They move with their image, by an
/// interpolation and a fill of their own, and no colour step touches them.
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
#[derive(Debug)]
pub struct Dense {
    pub(crate) image: Image,
    interpolation: Interpolation,
    fill: Fill,
    pub(crate) scale: usize,
    is_picture: bool,
    pub(super) made: Moment,
}

impl Clone for Dense {
    fn clone(&self) -> Self {
        let mut image = self.image.clone();
        super::footprint::visit_clone(&mut image);
        Self { image, fill: self.fill.clone(), ..*self }
    }
}

impl Dense {
    /// Measurements, such as depths or heights. A batch has them unscaled. They move by the nearest
    /// pixel, which never blends a value with one that marks a hole.
    pub fn values(values: impl IntoImage) -> Result<Self> {
        Ok(Self {
            image: values.into_image()?,
            interpolation: Interpolation::NearestExact,
            fill: Fill::default(),
            scale: 1,
            is_picture: false,
            made: Moment::now(),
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
        /// How many times as long as its image's its sides are. The default is 1.
        scale: usize;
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

    /// The size of the image that it is for.
    pub(super) fn canvas(&self) -> Result<Size> {
        let (size, scale) = (self.image.size(), self.scale);
        if ![size.height, size.width].iter().all(|side| side.is_multiple_of(scale)) {
            return Err(argument(format!(
                "a dense target of {size} cannot be {scale} times its image; correct its scale"
            )));
        }
        Ok(Size::new(size.height / scale, size.width / scale))
    }

    pub(super) fn is_smooth(&self) -> bool {
        self.interpolation != Interpolation::NearestExact
    }

    pub(super) fn follow(&mut self, change: Move) -> Result<()> {
        let moved = self.moved(change);
        self.image = moved.map_err(|error| error.with_context("the target"))?;
        // Only the image's own way back is ever asked for.
        self.image.state.carried.trail = Trail::new();
        Ok(())
    }

    fn moved(&self, change: Move) -> Result<Image> {
        let (mut image, scale) = (self.image.clone(), self.scale);
        let scaled = |size: Size| Size::new(size.height * scale, size.width * scale);
        match change {
            Move::Crop { top, left, size } => image.crop(top * scale, left * scale, scaled(size)),
            Move::Pad(Padding { left, top, right, bottom }, mode) => {
                let padding = [left, top, right, bottom].map(|side| side * scale).into();
                image.pad(padding, mode, &self.fill).map(|()| image)
            }
            Move::FlipHorizontal => Ok(image.flip_horizontal()),
            Move::FlipVertical => Ok(image.flip_vertical()),
            Move::Resize(size) => image.resize_later(scaled(size), self.interpolation),
            Move::Warp(warp) if scale == 1 => image.warp(warp, self.interpolation, &self.fill),
            Move::Warp(Warp::Project(projection, size)) => {
                let zoom = |by: f64| Projection::linear([[by, 0.0], [0.0, by]], [0.0; 2]);
                let projection = zoom(1.0 / scale as f64).then(projection).then(zoom(scale as f64));
                image.warp(Warp::Project(projection, scaled(size)), self.interpolation, &self.fill)
            }
            Move::Warp(Warp::Displace(fields)) => {
                let Size { height, width } = self.canvas()?;
                let longer =
                    fields.concat().into_iter().map(|offset| offset * scale as f32).collect();
                let fields = Image::from_vec(longer, [2, height, width], Layout::Chw)?;
                let fields = fields.resize(image.size(), Interpolation::Bilinear)?.to_vec()?;
                let (right, down) = fields.split_at(fields.len() / 2);
                image.warp(Warp::Displace([right, down]), self.interpolation, &self.fill)
            }
        }
    }
}
