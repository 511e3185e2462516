//! Targets that follow their image through a pipeline. Each implements [`Geometry`], as a type of your own can.
//!
//! | target | moves | in a batch |
//! |---|---|---|
//! | [`Mask`] | by the nearest pixel, with its own `fill` | `Tensor<3, Int>` |
//! | [`Boxes`], [`RotatedBoxes`] | by their corners | padded, with the label -1 |
//! | [`KeyPoints`] | exactly; a mirror swaps left and right | padded, invisible |
//! | [`Instances`] | as whole objects | padded, with a mask of which are real |
//! | [`Dense`] | by its own `interpolation` and `fill` | `Tensor<4>` |
//! | [`Flow`] | by the nearest pixel; its vectors turn, mirror and stretch | `Tensor<4>`, with a mask of which are valid |
//!
//! Tuples of these are targets too, and so is a struct that derives `Collate` or implements [`Target`].
//!
//! # What belongs to a box
//!
//! What belongs to a box is dropped with it by `SanitizeBoundingBoxes`, and joined with it by a mosaic. With several sets of boxes
//! in a target, a part belongs to the set before it.
//!
//! | beside the boxes | is |
//! |---|---|
//! | a `Vec`, of numbers, masks or anything else | an entry for each box; another length is an error |
//! | `KeyPoints` | an equal run for each box; another count is an error |
//! | a `Mask` with as many channels as boxes, and more than one | a channel for each box; a mosaic refuses it |
//! | anything in an array, such as `[court_corners]`, or in a `fixed` field; a `Sequence`; a single value, any other `Mask`; `KeyPoints` or a `Mask` beside `Instances` | about the whole image, and left alone |
//!
//! # Targets that are left behind
//!
//! It is an error to leave a target behind when its image moves. After `transform_first`, `transform_views` or a mapper, the dataset
//! refuses the sample, whatever the batcher. After `map_image` or a closure, the next pipeline, `ImageBatcher` or `HostBatcher` does, but a
//! batcher of your own does not. A closure that makes the target anew is taken at its word. Put one that drops the target, or makes it
//! for the final size, before `transform_first`.

pub(crate) mod alignment;
mod boxes;
mod canvas;
mod dense;
mod flow;
pub(crate) mod follow;
mod geometry;
pub(crate) mod instances;
mod key_points;
mod mask;
pub(crate) mod memory;
pub(crate) mod objects;
pub(crate) mod parts;
pub(crate) mod picture;
mod points;
mod restore;
mod rotated;
mod stitcher;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

pub(crate) use alignment::{pair, require_aligned};
pub use boxes::{BoxFormat, Boxes};
pub(crate) use boxes::{box_area, shared_area};
pub use canvas::Canvas;
pub use dense::{Dense, Follows};
pub use flow::Flow;
pub use follow::Targets;
pub(crate) use follow::with_target;
pub use geometry::Geometry;
pub(crate) use geometry::downcast;
pub use instances::{ImageId, Instance, InstanceMask, Instances};
pub use key_points::KeyPoints;
pub use mask::Mask;
pub use parts::Parts;
pub(crate) use parts::parts_of;
pub use rotated::RotatedBoxes;
pub use stitcher::Stitcher;

pub use crate::image::{Move, Projection, Warp};

/// A target that can go through a pipeline with its image, and into a batch.
///
/// A target with nothing to move, such as a class, needs an empty implementation. A `Vec` that stands
/// beside boxes has an entry for each, which is dropped with its box.
///
/// ```
/// # extern crate stoker_vision as burn_stoker;
/// use burn_stoker::target::{Boxes, Mask, Parts, Target};
///
/// struct Scene {
///     road: Mask,
///     cars: Boxes,
///     city: String,
/// }
///
/// impl Target for Scene {
///     fn parts<'a>(&'a mut self, parts: &mut Parts<'a>) {
///         self.road.parts(parts);
///         self.cars.parts(parts);
///     }
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not known as a target",
    note = "derive `Collate` for a struct, or add `impl Target for {Self} {{}}`, with `parts` if it holds masks, boxes or key points",
    note = "for a shape of your own that moves with the image, implement `Geometry`",
    note = "an image in a target follows as `Dense::picture(image)`, and an array as `Dense::values(array)`"
)]
pub trait Target {
    /// Passes `parts` on to each target that this holds and that must move with the image.
    fn parts<'a>(&'a mut self, parts: &mut Parts<'a>) {
        let _ = parts;
    }
}

macro_rules! unmoved_targets {
    ($($target:ty),*) => {$(impl Target for $target {})*};
}

unmoved_targets!((), bool, char, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, f32, f64);
unmoved_targets!(u128, i128, Duration, String, &str, Box<str>, Arc<str>, Cow<'_, str>);
unmoved_targets!(OsString, PathBuf, &Path, ImageId);

/// An array of more axes may lie on the image, so it is no target until it is a [`Dense`].
impl<T> Target for ndarray::Array1<T> {}

/// These are shared, sorted or in no fixed order, so they hold only values that do not move.
macro_rules! unmoved_collections {
    ($($value:ty),*) => {$(
        unmoved_targets!(Arc<[$value]>, BTreeSet<$value>);
        impl<S> Target for HashSet<$value, S> {}
        impl<K, S> Target for HashMap<K, $value, S> {}
    )*};
}

unmoved_collections!(u8, u16, u32, u64, usize, i32, i64, f32, f64, String);

macro_rules! collections_of_targets {
    ($([$($parameter:tt)*] $collection:ty: $entries:ident),*) => {$(
        impl<T: Target, $($parameter)*> Target for $collection {
            fn parts<'a>(&'a mut self, parts: &mut Parts<'a>) {
                self.$entries().for_each(|target| target.parts(parts));
            }
        }
    )*};
}

collections_of_targets!([] Option<T>: iter_mut, [] Box<[T]>: iter_mut, [K] BTreeMap<K, T>: values_mut);

macro_rules! tuples_of_targets {
    ($(($($part:ident $position:tt),*)),*) => {$(
        impl<$($part: Target),*> Target for ($($part),*) {
            fn parts<'a>(&'a mut self, parts: &mut Parts<'a>) {
                $(self.$position.parts(parts);)*
            }
        }
    )*};
}

tuples_of_targets!((A 0, B 1), (A 0, B 1, C 2), (A 0, B 1, C 2, D 3));
tuples_of_targets!((A 0, B 1, C 2, D 3, E 4), (A 0, B 1, C 2, D 3, E 4, F 5));
