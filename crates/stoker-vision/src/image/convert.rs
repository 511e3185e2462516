//! To and from the `image` and `ndarray` crates.

#[cfg(feature = "formats")]
use image::{DynamicImage, ImageBuffer};
use ndarray::{Array, Array2, Array3, ArrayView, Dimension};

use super::Image;
use crate::failure::argument;
#[cfg(feature = "formats")]
use crate::{Depth, failure::incompatible};
use crate::{Error, Layout, Pixel, Result};

/// More channels than this in an undeclared array, with few rows, suggests that it is CHW.
const USUAL_CHANNELS: usize = 4;

/// Anything that a transform takes as an image with no conversion step.
///
/// Arrays are `[height, width]` or `[height, width, channels]`. Declare an array that has its
/// channels first with [`Image::from_array`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an image",
    note = "a loader takes a pair for an image and its target; for any other pair, give it `.batcher(ItemBatcher::new())`"
)]
pub trait IntoImage {
    /// Converts, without a copy where the values are owned and in order.
    fn into_image(self) -> Result<Image>;

    /// The image itself, if this is one already.
    #[doc(hidden)]
    fn as_image_mut(&mut self) -> Option<&mut Image> {
        None
    }
}

impl IntoImage for Image {
    #[inline]
    fn into_image(self) -> Result<Image> {
        Ok(self)
    }

    #[inline]
    fn as_image_mut(&mut self) -> Option<&mut Image> {
        Some(self)
    }
}

impl<T: IntoImage + Clone> IntoImage for &T {
    fn into_image(self) -> Result<Image> {
        self.clone().into_image()
    }
}

impl<P: Pixel> IntoImage for Array2<P> {
    fn into_image(self) -> Result<Image> {
        Image::from_array(self.insert_axis(ndarray::Axis(2)), Layout::Hwc)
    }
}

impl<P: Pixel> IntoImage for Array3<P> {
    fn into_image(self) -> Result<Image> {
        refuse_likely_chw(self.shape(), "Image::from_array")?;
        Image::from_array(self, Layout::Hwc)
    }
}

impl<P: Pixel, D: Dimension> IntoImage for ArrayView<'_, P, D>
where
    Array<P, D>: IntoImage,
{
    fn into_image(self) -> Result<Image> {
        self.to_owned().into_image()
    }
}

#[cfg(feature = "formats")]
impl<Color> IntoImage for ImageBuffer<Color, Vec<Color::Subpixel>>
where
    Color: image::Pixel<Subpixel: Pixel>,
{
    fn into_image(self) -> Result<Image> {
        let shape =
            [self.height() as usize, self.width() as usize, usize::from(Color::CHANNEL_COUNT)];
        let mut values = self.into_raw();
        // A buffer may be longer than its image.
        values.truncate(shape.iter().product());
        Image::from_vec(values, shape, Layout::Hwc)
    }
}

#[cfg(feature = "formats")]
impl IntoImage for DynamicImage {
    fn into_image(self) -> Result<Image> {
        match self {
            Self::ImageLuma8(buffer) => buffer.into_image(),
            Self::ImageLumaA8(buffer) => buffer.into_image(),
            Self::ImageRgb8(buffer) => buffer.into_image(),
            Self::ImageRgba8(buffer) => buffer.into_image(),
            Self::ImageLuma16(buffer) => buffer.into_image(),
            Self::ImageLumaA16(buffer) => buffer.into_image(),
            Self::ImageRgb16(buffer) => buffer.into_image(),
            Self::ImageRgba16(buffer) => buffer.into_image(),
            Self::ImageRgb32F(buffer) => buffer.into_image(),
            other => other.into_rgba32f().into_image(),
        }
    }
}

pub(super) fn refuse_likely_chw(shape: &[usize], constructor: &str) -> Result<()> {
    if shape[0] <= USUAL_CHANNELS && shape[2] > USUAL_CHANNELS {
        return Err(argument(format!(
            "an image of shape {shape:?} seems to have its channels first; declare its layout with {constructor}"
        )));
    }
    Ok(())
}

pub(super) fn into_row_major<P: Copy, D: Dimension>(array: Array<P, D>) -> Vec<P> {
    if !array.is_standard_layout() {
        return array.iter().copied().collect();
    }
    let len = array.len();
    let (mut values, offset) = array.into_raw_vec_and_offset();
    values.drain(..offset.unwrap_or(0));
    values.truncate(len);
    values
}

impl Image {
    /// An image from an array whose axes are in the order of `layout`.
    pub fn from_array<P: Pixel>(array: Array3<P>, layout: Layout) -> Result<Self> {
        let shape = array.dim().into();
        Self::from_vec(into_row_major(array), shape, layout)
    }

    /// An array of the image's [`shape`](Self::shape).
    ///
    /// # Errors
    /// If `P` is not the image's depth.
    pub fn to_array<P: Pixel>(&self) -> Result<Array3<P>> {
        Array3::from_shape_vec(self.shape(), self.to_vec()?).map_err(Error::other)
    }

    /// The image as the `image` crate holds one, ready to be saved.
    ///
    /// # Errors
    /// If that crate has no such type: past four channels, or f32 with fewer than three.
    #[cfg(feature = "formats")]
    pub fn to_dynamic(&self) -> Result<DynamicImage> {
        fn buffer<Color: image::Pixel<Subpixel: Pixel>>(
            image: &Image,
        ) -> Result<ImageBuffer<Color, Vec<Color::Subpixel>>> {
            let values = image.clone().with_layout(Layout::Hwc).to_vec()?;
            let buffer = ImageBuffer::from_vec(image.width() as u32, image.height() as u32, values);
            Ok(buffer.expect("the colour type has the image's number of channels"))
        }

        match (self.depth(), self.state.fused.channels) {
            (Depth::U8, 1) => buffer(self).map(DynamicImage::ImageLuma8),
            (Depth::U8, 2) => buffer(self).map(DynamicImage::ImageLumaA8),
            (Depth::U8, 3) => buffer(self).map(DynamicImage::ImageRgb8),
            (Depth::U8, 4) => buffer(self).map(DynamicImage::ImageRgba8),
            (Depth::U16, 1) => buffer(self).map(DynamicImage::ImageLuma16),
            (Depth::U16, 2) => buffer(self).map(DynamicImage::ImageLumaA16),
            (Depth::U16, 3) => buffer(self).map(DynamicImage::ImageRgb16),
            (Depth::U16, 4) => buffer(self).map(DynamicImage::ImageRgba16),
            (Depth::F32, 3) => buffer(self).map(DynamicImage::ImageRgb32F),
            (Depth::F32, 4) => buffer(self).map(DynamicImage::ImageRgba32F),
            (depth, channels) => Err(incompatible(format!(
                "the image crate has no type for {channels} channel(s) of {depth}; convert with ToImage or Rgb, or use to_array"
            ))),
        }
    }
}
