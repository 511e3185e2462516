use stoker_core::budget::Budget;
use stoker_core::context::Context;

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
    /// 1-bit file, and `u16` from wider numbers. A file of colours is an error, unless all are grey.
    ClassIds,
}

/// Writes the struct, and for each setting its default and its builder method.
macro_rules! options {
    ($(#[$about:meta])* struct DecodeOptions { $($(#[$doc:meta])* $name:ident: $type:ty = $default:expr,)* }) => {
        $(#[$about])*
        #[derive(Debug, Clone, PartialEq, Eq)]
        pub struct DecodeOptions {
            $(pub(super) $name: $type,)*
            stated: Stated,
        }

        /// The settings whose methods have been called.
        #[derive(Debug, Clone, Default, PartialEq, Eq)]
        struct Stated {
            $($name: bool,)*
        }

        impl DecodeOptions {
            /// Upright RGB at full scale, within the default limits.
            pub fn new() -> Self {
                Self { $($name: $default,)* stated: Stated::default() }
            }

            $(
                $(#[$doc])*
                #[must_use]
                pub fn $name(mut self, $name: $type) -> Self {
                    (self.$name, self.stated.$name) = ($name, true);
                    self
                }
            )*

            /// These options, with each setting that was made in `changes`.
            #[must_use]
            pub fn merged(mut self, changes: &Self) -> Self {
                $(if changes.stated.$name {
                    self = self.$name(changes.$name);
                })*
                self
            }
        }
    };
}

options! {
    /// How image files are read. A dataset that is given them changes only the settings that were made.
    ///
    /// ```no_run
    /// # extern crate stoker_vision as burn_stoker;
    /// use burn_stoker::{ColorMode, DecodeOptions};
    ///
    /// let scan = DecodeOptions::new().color(ColorMode::Unchanged).open("scan.tiff")?;
    /// # Ok::<(), burn_stoker::Error>(())
    /// ```
    ///
    #[doc = include_str!("options.md")]
    struct DecodeOptions {
        /// The channels. The default is RGB.
        color: ColorMode = ColorMode::Rgb,
        /// Whether to turn a photo as its EXIF or XMP orientation says. That is the default, except
        /// for photos with masks or with COCO's or VOC's boxes, which are drawn on the pixels as
        /// stored. Pillow and torchvision's `ImageFolder` ignore the orientation.
        exif_orientation: bool = true,
        /// Whether a JPEG that is about to be shrunk to half its size or less may be decoded at
        /// 1/2, 1/4 or 1/8 scale. That saves time and memory. It changes pixels
        /// slightly, so it is off by default.
        reduced_scale: bool = false,
        /// Whether the pages of a TIFF file are the bands of one image, as microscopes save their
        /// channels. By default only the first page is read.
        pages_as_bands: bool = false,
        /// Whether damage anywhere in a JPEG is an error, whatever the crop, which is the default.
        /// A dataset judges each file once, as it first decodes it. With `false`, a damaged file
        /// gives whatever pixels it still has, which may be wrong.
        verify: bool = true,
        /// The most memory that a dataset spends on making later epochs faster. If its decoded pixels fit, it
        /// keeps them, and all the datasets of a process together keep no more. Otherwise it remembers where the
        /// rows of its JPEG files start, in at most a 32nd of each file's size. No pixel changes. The default is
        /// 512 MiB, or an eighth of the process's memory if that is less; 0 turns both off.
        jpeg_index_bytes: u64 = Budget::of_process().jpeg_index_bytes(),
        /// The most pixels that a file may claim. The default is 2^28, or 268 megapixels.
        max_pixels: u64 = 1 << 28,
        /// The most bytes that a file may have, and that its decoded pixels may take. The default
        /// is 1 GiB.
        max_bytes: u64 = 1 << 30,
        /// Whether to read a file whole as it is opened, and keep notes on it for `stoker check`.
        #[doc(hidden)]
        takes_notes: bool = false,
    }
}

impl DecodeOptions {
    /// Changes the default of [`exif_orientation`](Self::exif_orientation), which a stated one overrules.
    #[doc(hidden)]
    #[must_use]
    pub fn upright_by_default(mut self, is_upright: bool) -> Self {
        if !self.stated.exif_orientation {
            self.exif_orientation = is_upright;
        }
        self
    }

    /// The same, with the other orientation. `None` if that was stated.
    #[doc(hidden)]
    pub fn turned_otherwise(&self) -> Option<Self> {
        (!self.states_orientation()).then(|| self.clone().exif_orientation(!self.exif_orientation))
    }

    /// Whether a file is read for the numbers that a mask stores.
    #[doc(hidden)]
    pub fn wants_class_ids(&self) -> bool {
        self.color == ColorMode::ClassIds
    }

    /// What a dataset may spend on keeping decoded pixels. Those of a reduced scale depend on the pipeline.
    #[doc(hidden)]
    pub fn bytes_for_pixels(&self) -> u64 {
        if self.reduced_scale || self.takes_notes { 0 } else { self.jpeg_index_bytes }
    }

    pub(super) fn states_orientation(&self) -> bool {
        self.stated.exif_orientation
    }

    pub(super) fn check_file_size(&self, bytes: u64) -> Result<()> {
        if bytes > self.max_bytes {
            let cause = format!("its {bytes} bytes are past the limit of {}", self.max_bytes);
            return Err(past_limit(cause, Setting::MaxBytes));
        }
        Ok(())
    }

    /// Judges a header before anything is allocated on its word, and waits until a loader has the memory.
    pub(super) fn check_claim(
        &self,
        [height, width, channels]: [usize; 3],
        depth: Depth,
    ) -> Result<()> {
        let pixels = (height as u64).saturating_mul(width as u64);
        let bytes = pixels.saturating_mul((channels * depth.bytes()) as u64);
        let claim = format_args!("it claims {height}x{width} pixels (height x width)");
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
            Context::peek(|context| {
                if let Some(permits) = context.and_then(Context::permits) {
                    permits.reserve_decoded_bytes(bytes);
                }
            });
            Ok(())
        }
    }
}

impl Default for DecodeOptions {
    fn default() -> Self {
        Self::new()
    }
}
