//! Images and transforms, with no tensor library attached.
//!
//! This crate is the pixel half of `burn-stoker`, which re-exports all of it. Depend on it alone
//! to augment images without compiling burn. Without its default features it has no C and opens no files,
//! and builds for `wasm32-unknown-unknown`: see [`Preprocessor`].
//!
//! ```
//! use stoker_vision::{Image, Layout, random, transform::*};
//!
//! let augment = Compose::new()
//!     .then(RandomCrop::new(32).padding(4))
//!     .then(RandomHorizontalFlip::default())
//!     .then(ToTensor::new())
//!     .then(Normalize::cifar10());
//!
//! let image = Image::from_vec(vec![128u8; 32 * 32 * 3], [32, 32, 3], Layout::Hwc)?;
//! let output = random::with_seed(7, || augment.apply(image))?;
//! assert_eq!(output.shape(), [3, 32, 32]);
//! # Ok::<(), stoker_vision::Error>(())
//! ```
//!
//! | default feature | adds |
//! |---|---|
//! | `formats` | TIFF, BMP, GIF, PNM and lossless JPEG, and the `image` crate's types. It is all Rust |
//! | `fs` | `formats`, `Image::open`, `Image::save` and each `load`. It also keeps scratch memory for every core, which helps a server on many threads |
//! | `c-decoders` | libwebp, libdeflate and zstd, for faster WebP, PNG and TIFF with the same pixels |

#[macro_use]
mod pixel;

#[macro_use]
mod setters;

mod decode;
mod encode;
mod from_table;
mod image;
mod kernel;
mod model_config;
mod preprocessor;
#[cfg(feature = "fs")]
mod save;
pub mod target;
pub mod transform;

pub use crate::image::{Fill, Image, ImageStack, IntoImage, Padding, PaddingMode, Size};
pub use crate::image::{Interpolation, MAX_OUTPUT_PIXELS, Origin};
pub use decode::{ColorMode, DecodeOptions};
pub use encode::FileFormat;
pub use model_config::ModelConfig;
pub use pixel::{Depth, Layout, Pixel};
pub use preprocessor::{ImageInput, Preprocessed, Preprocessor};
use stoker_core::failure;
#[doc(inline)]
pub use stoker_core::random;
pub use stoker_core::{Error, ErrorKind, Result, Setting};

/// What `burn-stoker` needs from this crate beyond its interface. Any release may change it.
#[doc(hidden)]
pub mod internal {
    #[cfg(feature = "formats")]
    pub use crate::decode::DECODERS;
    pub use crate::decode::{
        Format, JpegIndexes, class_ids, decode_sample, decodes_lazily, release_memory,
        room_for_file,
    };
    #[cfg(feature = "fs")]
    pub use crate::decode::{
        WindowCache, WindowCost, by_windows, is_windowed, open_windows, opens_by_windows,
        size_in_header, window_cache, window_cost,
    };
    pub use crate::encode::little_endian_bytes;
    pub use crate::from_table::{FromTable, hand_over};
    pub use crate::image::device::*;
    pub use crate::image::plan::{Color, Eraser, Filter, Op, Plan, Sampling};
    pub use crate::image::postponed::{prepare_for_device, run_postponed, stand_in};
    pub use crate::image::{
        BandLayout, FileNotes, KeptImage, Moments, compact, compact_size, file_notes,
        file_notes_mut, forbid_reduced_scale, in_row, is_in_windows, is_loaded, moments, of_values,
        of_windows, render_batch, settle, stored_channels, unheeded_orientation,
    };
    pub use crate::kernel::color::LUMA_WEIGHTS;
    pub use crate::model_config::{Config, find_config, is_model_config};
    pub use crate::random::scope::*;
    pub use crate::target::alignment::{pair, require_aligned};
    pub use crate::target::follow::{pad_target, with_target, without_target};
    pub use crate::target::instances::batch::{
        batch_box, batch_key_points, batch_mask_size, paint_masks,
    };
    pub use crate::target::instances::lay_on;
    pub use crate::target::memory::{compact_target, size_of_parts, size_of_target};
    pub use crate::target::objects::drop_unseen_objects;
    pub use crate::target::picture::{picture_beside, picture_on};
    pub use crate::transform::file::{AnyPipeline, names as transform_names};
    pub use crate::transform::step::run_step;
}
