//! Targets that follow their image through a pipeline: masks, dense values, boxes, key points and whole objects.

pub(crate) mod annotations;
mod boxes;
mod dense;
mod flip_order;
pub(crate) mod footprint;
pub(crate) mod instances;
mod key_points;
mod mask;
mod parts;
mod restore;
mod stitcher;

pub(crate) use annotations::{Annotations, carrying_over, with_target};
pub use boxes::{BoxFormat, Boxes};
pub(crate) use boxes::{box_area, shared_area};
pub use dense::Dense;
pub use instances::{ImageId, Instance, InstanceMask, Instances};
pub use key_points::KeyPoints;
pub use mask::Mask;
pub use parts::Parts;
pub(crate) use parts::{Part, parts_of};
pub use stitcher::Stitcher;

/// A target that can go through a pipeline with its image, and into a batch.
///
/// A target with nothing to move, such as a class, needs an empty implementation.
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
    note = "add `impl Target for {Self} {{}}`, with `parts` if it holds masks, boxes or key points",
    note = "an image in a target follows as `Dense::picture(image)`"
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

unmoved_targets!((), bool, u8, u16, u32, u64, usize, i32, i64, f32, f64, String);

macro_rules! collections_of_targets {
    ($([$($parameter:tt)*] $collection:ty),*) => {$(
        impl<T: Target, $($parameter)*> Target for $collection {
            fn parts<'a>(&'a mut self, parts: &mut Parts<'a>) {
                self.iter_mut().for_each(|target| target.parts(parts));
            }
        }
    )*};
}

collections_of_targets!([] Vec<T>, [] Option<T>, [const N: usize] [T; N]);

impl<A: Target, B: Target> Target for (A, B) {
    fn parts<'a>(&'a mut self, parts: &mut Parts<'a>) {
        self.0.parts(parts);
        self.1.parts(parts);
    }
}

impl<A: Target, B: Target, C: Target> Target for (A, B, C) {
    fn parts<'a>(&'a mut self, parts: &mut Parts<'a>) {
        self.0.parts(parts);
        self.1.parts(parts);
        self.2.parts(parts);
    }
}
