use super::{bad_file, past_limit};
use crate::image::Extent;
use crate::{Depth, Result, Setting};

/// The channels that a decoded image has. The bit depth is always the file's.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ColorMode {
    /// Three, as from Pillow's `convert("RGB")`: grey is repeated and alpha is dropped.
    #[default]
    Rgb,
    /// One, as from Pillow's `convert("L")`.
    Gray,
    /// The file's own, alpha and further bands included. A palette PNG or TIFF gives its indices.
    /// CMYK, YCbCr and the palettes of other formats give colours.
    Unchanged,
    /// One, of the numbers that a mask's file stores: the indices of any palette, 0 and 1 from a
    /// 1-bit file, and `u16` from wider numbers. A file of colours is an error.
    ClassIds,
}

/// How image files are read.
///
/// ```no_run
/// # extern crate stoker_vision as burn_stoker;
/// use burn_stoker::{ColorMode, DecodeOptions};
///
/// let scan = DecodeOptions::new().color(ColorMode::Unchanged).open("scan.tiff")?;
/// # Ok::<(), burn_stoker::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DecodeOptions {
    pub(super) color: ColorMode,
    pub(super) exif_orientation: bool,
    pub(super) reduced_scale: bool,
    pub(super) pages_as_bands: bool,
    pub(super) verify: bool,
    pub(super) jpeg_index_bytes: u64,
    max_pixels: u64,
    pub(super) max_bytes: u64,
}

impl DecodeOptions {
    /// Upright RGB at full scale, within the default limits.
    pub fn new() -> Self {
        Self {
            color: ColorMode::Rgb,
            exif_orientation: true,
            reduced_scale: false,
            pages_as_bands: false,
            verify: false,
            jpeg_index_bytes: 512 << 20,
            max_pixels: 1 << 28,
            max_bytes: 1 << 30,
        }
    }

    setters! {
        /// The channels. The default is RGB.
        color: ColorMode;
        /// Whether to turn a photo as its EXIF or XMP orientation says, which is the default. Pillow and
        /// torchvision's `ImageFolder` ignore it.
        exif_orientation: bool;
        /// Whether a JPEG that is about to be shrunk to half its size or less may be decoded at
        /// 1/2, 1/4 or 1/8 scale. That saves time and memory. It changes pixels
        /// slightly, so it is off by default.
        reduced_scale: bool;
        /// Whether the pages of a TIFF file are the bands of one image, as microscopes save their
        /// channels. By default only the first page is read.
        pages_as_bands: bool;
        /// Whether to read every scan of a JPEG to its end as it is opened, so that damage anywhere
        /// in it is an error, whatever the crop. By default a JPEG is read only as far as it is
        /// needed, which is faster. Other formats are always read whole.
        verify: bool;
        /// The most memory that a data set spends on remembering where the rows of its JPEG files
        /// start, so that after a file's first reading it reads only what a crop needs. No file takes
        /// over a 32nd of its size, and no pixel changes. The default is 512 MiB; 0 turns it off.
        jpeg_index_bytes: u64;
        /// The most pixels that a file may claim. The default is 2^28, or 268 megapixels.
        max_pixels: u64;
        /// The most bytes that a file may have, and that its decoded pixels may take. The default
        /// is 1 GiB.
        max_bytes: u64;
    }

    pub(super) fn check_file_size(&self, bytes: u64) -> Result<()> {
        if bytes > self.max_bytes {
            let cause = format!("its {bytes} bytes are past the limit of {}", self.max_bytes);
            return Err(past_limit(cause, Setting::MaxBytes));
        }
        Ok(())
    }

    /// Judges a header, before anything is allocated on its word.
    pub(super) fn check_claim(
        &self,
        [height, width, channels]: [usize; 3],
        depth: Depth,
    ) -> Result<()> {
        let pixels = (height as u64).saturating_mul(width as u64);
        let bytes = pixels.saturating_mul((channels * depth.bytes()) as u64);
        let claim = format_args!("it claims {height}x{width} pixels");
        if pixels > self.max_pixels {
            let cause = format!("{claim}, past the limit of {}", self.max_pixels);
            Err(past_limit(cause, Setting::MaxPixels))
        } else if bytes > self.max_bytes {
            let cause =
                format!("{claim}, whose {bytes} bytes are past the limit of {}", self.max_bytes);
            Err(past_limit(cause, Setting::MaxBytes))
        } else if !Extent::is_possible([height, width, channels]) {
            Err(bad_file(format!("{claim}, which no image can have; replace or remove it")))
        } else {
            Ok(())
        }
    }
}

impl Default for DecodeOptions {
    fn default() -> Self {
        Self::new()
    }
}
