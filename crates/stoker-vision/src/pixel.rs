//! The types of a pixel's values, and their order in memory.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Runs `$body` with `$p` naming the Rust type of a [`Depth`].
macro_rules! with_pixel {
    ($depth:expr, $p:ident => $body:expr) => {
        match $depth {
            $crate::Depth::U8 => {
                type $p = u8;
                $body
            }
            $crate::Depth::U16 => {
                type $p = u16;
                $body
            }
            $crate::Depth::F32 => {
                type $p = f32;
                $body
            }
        }
    };
}

/// The type of an image's values.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Depth {
    /// 0 to 255.
    #[serde(alias = "uint8")]
    U8,
    /// 0 to 65535.
    #[serde(alias = "uint16")]
    U16,
    /// Any range. Colour transforms take 0 as black and 1 as white.
    #[serde(alias = "float32")]
    F32,
}

impl Depth {
    pub(crate) fn white(self) -> f32 {
        with_pixel!(self, P => P::WHITE)
    }

    pub(crate) fn bytes(self) -> usize {
        with_pixel!(self, P => size_of::<P>())
    }
}

impl fmt::Display for Depth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(with_pixel!(self, P => std::any::type_name::<P>()))
    }
}

/// The order of an image's axes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Layout {
    /// Height, width, channels: the order of image files and NumPy arrays.
    #[serde(alias = "HWC")]
    Hwc,
    /// Channels, height, width: the order that convolutions take.
    #[serde(alias = "CHW")]
    Chw,
}

impl Layout {
    /// Reads a shape in this layout as `[height, width, channels]`.
    pub(crate) fn to_hwc(self, [a, b, c]: [usize; 3]) -> [usize; 3] {
        match self {
            Self::Hwc => [a, b, c],
            Self::Chw => [b, c, a],
        }
    }
}

/// A type that an image's values can have: `u8`, `u16` or `f32`.
pub trait Pixel: Value {
    /// This type as a value.
    const DEPTH: Depth;
}

/// Seals [`Pixel`] and holds the arithmetic that kernels share.
pub trait Value: bytemuck::Pod + PartialOrd + fmt::Debug + Send + Sync {
    #[doc(hidden)]
    const WHITE: f32;
    #[doc(hidden)]
    fn to_f32(self) -> f32;
    #[doc(hidden)]
    fn to_i32(self) -> i32;
    /// Integers are clamped and truncated, as torchvision does; floats stay as they are.
    #[doc(hidden)]
    fn truncated(value: f32) -> Self;
    /// Integers are clamped and rounded; floats stay as they are.
    #[doc(hidden)]
    fn nearest(value: f32) -> Self;
}

macro_rules! integer_pixel {
    ($type:ty, $depth:ident) => {
        impl Pixel for $type {
            const DEPTH: Depth = Depth::$depth;
        }

        impl Value for $type {
            const WHITE: f32 = <$type>::MAX as f32;

            #[inline(always)]
            fn to_f32(self) -> f32 {
                f32::from(self)
            }

            #[inline(always)]
            fn to_i32(self) -> i32 {
                i32::from(self)
            }

            #[inline(always)]
            fn truncated(value: f32) -> Self {
                stoker_core::cpu::truncate_within(value, Self::WHITE) as $type
            }

            #[inline(always)]
            fn nearest(value: f32) -> Self {
                Self::truncated(value + 0.5)
            }
        }
    };
}

integer_pixel!(u8, U8);
integer_pixel!(u16, U16);

impl Pixel for f32 {
    const DEPTH: Depth = Depth::F32;
}

impl Value for f32 {
    const WHITE: f32 = 1.0;

    #[inline(always)]
    fn to_f32(self) -> f32 {
        self
    }

    #[inline(always)]
    fn to_i32(self) -> i32 {
        self as i32
    }

    #[inline(always)]
    fn truncated(value: f32) -> Self {
        value
    }

    #[inline(always)]
    fn nearest(value: f32) -> Self {
        value
    }
}
