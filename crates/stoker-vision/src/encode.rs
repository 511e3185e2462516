//! The bytes of an image's file.

use std::path::Path;

use png::{BitDepth, ColorType, Compression};

use crate::failure::{argument, incompatible};
use crate::{Depth, Error, Image, Layout, Result};

/// A kind of file that an [`Image`] can be [encoded](Image::encode) as. No value is scaled or clipped to fit one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FileFormat {
    /// Grey or RGB of `u8`, at a quality from 1 to 100. The pixels are those of the file that Pillow would save. It has
    /// restart markers, so a crop is decoded without what lies round it.
    Jpeg(u8),
    /// Up to four channels of `u8` or `u16`, without loss.
    Png,
    /// Any image, as a NumPy array of its [shape](Image::shape).
    Npy,
}

impl FileFormat {
    /// JPEG at a quality of 90.
    pub const JPEG: Self = Self::Jpeg(90);

    /// The one that the extension of `path` stands for, in any letter case.
    pub fn of_path(path: impl AsRef<Path>) -> Option<Self> {
        match &*path.as_ref().extension()?.to_str()?.to_ascii_lowercase() {
            "jpg" | "jpeg" => Some(Self::JPEG),
            "png" => Some(Self::Png),
            "npy" => Some(Self::Npy),
            _ => None,
        }
    }

    /// Without its dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Jpeg(_) => "jpg",
            Self::Png => "png",
            Self::Npy => "npy",
        }
    }

    /// Whether a file of this format can hold `image` as it is.
    pub fn holds(self, image: &Image) -> bool {
        match (self, image.depth(), image.channels()) {
            (Self::Jpeg(_), Depth::U8, 1 | 3) => {
                image.height().max(image.width()) <= stoker_jpeg::MAX_SIDE
            }
            (Self::Png, Depth::U8 | Depth::U16, 1..=4) | (Self::Npy, ..) => true,
            _ => false,
        }
    }

    /// Checks the quality.
    pub fn validate(self) -> Result<()> {
        match self {
            Self::Jpeg(quality @ (0 | 101..)) => {
                Err(argument(format!("the quality is {quality}; give one from 1 to 100")))
            }
            _ => Ok(()),
        }
    }
}

impl Image {
    /// The bytes of a file that holds the image.
    ///
    /// ```
    /// # extern crate stoker_vision as burn_stoker;
    /// use burn_stoker::{FileFormat, Image, Layout};
    ///
    /// let image = Image::from_vec(vec![0u8, 50, 100, 150, 200, 250], [1, 2, 3], Layout::Hwc)?;
    /// let file = image.encode(FileFormat::Png)?;
    /// assert_eq!(Image::decode(file)?.to_vec::<u8>()?, image.to_vec::<u8>()?);
    /// # Ok::<(), burn_stoker::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the format cannot [hold](FileFormat::holds) the image, or the image's own file turns out to be damaged.
    pub fn encode(&self, format: FileFormat) -> Result<Vec<u8>> {
        format.validate()?;
        if !format.holds(self) {
            return Err(self.does_not_fit(format));
        }
        match format {
            FileFormat::Jpeg(quality) => {
                let planes = self.clone().with_layout(Layout::Chw).to_vec()?;
                Ok(stoker_jpeg::encode(&planes, [self.height(), self.width()], quality))
            }
            FileFormat::Png => png(self),
            FileFormat::Npy => npy(self),
        }
    }

    fn does_not_fit(&self, format: FileFormat) -> Error {
        let name = if format == FileFormat::Png { "PNG" } else { "JPEG" };
        let fix = match self.depth() {
            _ if FileFormat::Png.holds(self) => "save as .png",
            Depth::F32 if self.channels() <= 4 => {
                "save as .npy, or undo any Normalize and make bytes with ToImage"
            }
            _ => "save as .npy",
        };
        let (channels, depth, size) = (self.channels(), self.depth(), self.size());
        incompatible(format!(
            "a {name} cannot hold {channels} channels of {depth} at {size}; {fix}"
        ))
    }
}

fn png(image: &Image) -> Result<Vec<u8>> {
    use ColorType::*;
    let interleaved = image.clone().with_layout(Layout::Hwc);
    let (depth, values) = match image.depth() {
        Depth::U8 => (BitDepth::Eight, interleaved.to_vec()?),
        _ => (
            BitDepth::Sixteen,
            interleaved.to_vec()?.into_iter().flat_map(u16::to_be_bytes).collect(),
        ),
    };
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, image.width() as u32, image.height() as u32);
    encoder.set_color([Grayscale, GrayscaleAlpha, Rgb, Rgba][image.channels() - 1]);
    encoder.set_depth(depth);
    encoder.set_compression(Compression::Fast);
    let mut writer = encoder.write_header().map_err(Error::other)?;
    writer.write_image_data(&values).and_then(|()| writer.finish()).map_err(Error::other)?;
    Ok(file)
}

/// Version 1 of the format.
fn npy(image: &Image) -> Result<Vec<u8>> {
    const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
    const HEADER_BYTES: usize = 128;
    let kind = match image.depth() {
        Depth::U8 => "|u1",
        Depth::U16 => "<u2",
        _ => "<f4",
    };
    let ([first, second, third], len) = (image.shape(), HEADER_BYTES - MAGIC.len() - 2);
    let fields = format!(
        "{{'descr': '{kind}', 'fortran_order': False, 'shape': ({first}, {second}, {third}), }}"
    );
    let header = format!("{fields:0$}\n", len - 1);
    Ok([MAGIC, &(len as u16).to_le_bytes(), header.as_bytes(), &little_endian_bytes(image)?]
        .concat())
}

/// The values, in the order of the image's layout.
pub fn little_endian_bytes(image: &Image) -> Result<Vec<u8>> {
    Ok(match image.depth() {
        Depth::U8 => image.to_vec()?,
        Depth::U16 => image.to_vec()?.into_iter().flat_map(u16::to_le_bytes).collect(),
        _ => image.to_vec()?.into_iter().flat_map(f32::to_le_bytes).collect(),
    })
}
