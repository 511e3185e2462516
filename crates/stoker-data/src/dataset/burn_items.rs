//! The items of burn's own vision datasets, as samples.

use burn_dataset::vision::{Annotation, ImageDatasetItem, MnistItem, PixelData};

use super::{IntoSample, Sample};
use crate::failure::incompatible;
use crate::{Image, Layout, Result};

/// burn holds MNIST's bytes as floats up to 255. They become `u8` again, so that ToTensor scales them.
impl IntoSample for MnistItem {
    type Target = usize;

    fn into_sample(self) -> Result<Sample> {
        let (values, shape) =
            (self.image.as_flattened(), [self.image.len(), self.image[0].len(), 1]);
        let bytes: Vec<u8> = values.iter().map(|&value| value as u8).collect();
        if !bytes.iter().zip(values).all(|(&byte, &value)| f32::from(byte) == value) {
            return Err(incompatible(
                "an MnistItem holds values other than whole numbers up to 255; pass it on as burn reads it",
            ));
        }
        Ok(Sample::new(Image::from_vec(bytes, shape, Layout::Hwc)?, self.label.into()))
    }
}

/// For items with one label. burn's masks and boxes would not move with their image, so they are refused.
impl IntoSample for ImageDatasetItem {
    type Target = usize;

    fn into_sample(self) -> Result<Sample> {
        let Annotation::Label(label) = self.annotation else {
            return Err(incompatible("its annotation is not one label; read it with ImageList, SegmentationFolder or CocoDetection").with_path(&self.image_path));
        };
        let (height, width) = (self.image_height, self.image_width);
        let shape = |values: usize| [height, width, values / height.saturating_mul(width).max(1)];
        let image = match self.image {
            PixelData::U8(values) => from_values(values, shape),
            PixelData::U16(values) => from_values(values, shape),
            PixelData::F32(values) => from_values(values, shape),
        };
        let image = image.map_err(|error| error.with_path(&self.image_path))?;
        Ok(Sample::new(image.with_path(self.image_path), label))
    }
}

fn from_values<P: crate::Pixel>(
    values: Vec<P>,
    shape: impl Fn(usize) -> [usize; 3],
) -> Result<Image> {
    let shape = shape(values.len());
    Image::from_vec(values, shape, Layout::Hwc)
}
