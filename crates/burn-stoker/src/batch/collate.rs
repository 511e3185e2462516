//! The trait of all that can be batched, and its implementations for text, images and tuples.

use std::path::PathBuf;
use std::sync::Arc;

use stoker_data::collate::{BatchContext, BatchInfo, check_alike};
use stoker_data::dataset::image_item::Pictures;

use super::library::{Device, Tensor, reshape};
use super::route::Route;
use super::staging::{Pending, Staging};
use crate::dataset::Frames;
use crate::failure::{argument, incompatible};
use crate::{Image, Result};

/// An item, or a part of one, that can be gathered into a batch. [Derive](macro@super::Collate) it for a struct.
///
/// | type | batch |
/// |---|---|
/// | integers, `bool` | `Tensor<1, Int>` |
/// | `f32`, `f64` | `Tensor<1>` |
/// | `[T; N]`, `[[T; N]; M]` and `ndarray` arrays of numbers | a tensor of one more axis |
/// | `ArrayD` | [`ArrayBatch`](super::ArrayBatch) |
/// | a `Vec` or an `Arc<[_]>` of floats, all of one length | `Tensor<2>` |
/// | a `Vec` or an `Arc<[_]>` of integers; a [`Sequence`](super::Sequence) | [`SequenceBatch`](super::SequenceBatch) |
/// | `String`, `&str`, `Arc<str>`, `PathBuf`, `Vec<String>`, `Option<String>` | a `Vec` of them |
/// | an `Option` of a number or of `[T; N]` | [`OptionBatch`](super::OptionBatch) |
/// | any other `Option` | [`PartialBatch`](super::PartialBatch) |
/// | `()` | `()` |
/// | [`Image`], [`Dense`](crate::target::Dense) | `Tensor<4>` |
/// | [`Frames`] | `Tensor<5>` |
/// | [`Mask`](crate::target::Mask) | `Tensor<3, Int>` |
/// | [`Boxes`](crate::target::Boxes) | [`BoxesBatch`](super::BoxesBatch) |
/// | [`KeyPoints`](crate::target::KeyPoints) | [`KeyPointsBatch`](super::KeyPointsBatch) |
/// | [`Instances`](crate::target::Instances) | [`InstancesBatch`](super::InstancesBatch) |
/// | [`RotatedBoxes`](crate::target::RotatedBoxes) | [`RotatedBoxesBatch`](super::RotatedBoxesBatch) |
/// | [`Flow`](crate::target::Flow) | [`FlowBatch`](super::FlowBatch) |
/// | [`Window`](crate::dataset::Window) | [`WindowBatch`](super::WindowBatch) |
/// | a tuple of up to six | as many batches |
///
/// Coordinates and other numbers are f32 even where the device's own type is shorter, since bf16 would round
/// a box past 512 to 4 pixels. Only images and [pictures](crate::target::Dense::picture) take that type.
///
/// [Derive it](macro@super::Collate) for a struct. Implement it for an enum, or for a batch of another form:
///
/// ```
/// # use burn_stoker::prelude::*;
/// use burn::tensor::{Device, Int, Tensor};
///
/// #[derive(Clone, Copy)]
/// enum Turn {
///     Left,
///     Right,
/// }
///
/// // It has nothing that moves with an image.
/// impl Target for Turn {}
///
/// impl Collate for Turn {
///     type Batch = Tensor<1, Int>;
///
///     fn collate(turns: Vec<Self>, device: &Device) -> burn_stoker::Result<Self::Batch> {
///         Collate::collate(turns.into_iter().map(|turn| turn as usize).collect(), device)
///     }
/// }
///
/// assert_eq!(Turn::collate(vec![Turn::Left, Turn::Right], &Device::flex())?.dims(), [2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "values of type `{Self}` cannot be gathered into a batch",
    note = "derive or implement `Collate` for it, or give the loader a `.batcher(..)`"
)]
pub trait Collate: Send + Sized + 'static {
    /// The values of one batch.
    type Batch;

    /// Gathers one batch's values, of which there is at least one, on `device`.
    fn collate(values: Vec<Self>, device: &Device) -> Result<Self::Batch>;

    /// Does the part of [`collate`](Self::collate) that needs no device, and gives the rest. That part runs on
    /// any worker, so that it does not hold up the few threads that upload.
    #[doc(hidden)]
    fn stage(values: Vec<Self>, staging: &mut Staging<'_>) -> Result<Pending<Self::Batch>> {
        let _ = staging;
        Ok(Box::new(|device| Self::collate(values, device)))
    }

    /// Shows `visit` the images that it has in each tensor, in the order in which `stage` stacks those.
    #[doc(hidden)]
    #[inline]
    fn visit_images(&mut self, visit: &mut impl Visit) -> Result<()> {
        let _ = visit;
        Ok(())
    }
}

/// It is given the images that one item has in one tensor.
pub trait Visit: FnMut(&mut [Image]) -> Result<()> {}

impl<F: FnMut(&mut [Image]) -> Result<()>> Visit for F {}

/// Both stages, one after the other.
pub fn collate_at_once<T: Collate>(values: Vec<T>, device: &Device) -> Result<T::Batch> {
    T::stage(values, &mut Staging::new(&Route::default(), &BatchContext::current(), device))?(
        device,
    )
}

/// `Collate::collate` for a type whose work is in `stage`.
macro_rules! collate_by_stage {
    () => {
        fn collate(
            values: Vec<Self>,
            device: &super::library::Device,
        ) -> crate::Result<Self::Batch> {
            super::collate::collate_at_once(values, device)
        }
    };
}

pub(super) use collate_by_stage;

/// Stages one field of a struct, which errors call `phrase`.
pub fn stage_field<T: Collate>(
    phrase: &'static str,
    values: Vec<T>,
    staging: &mut Staging,
) -> Result<Pending<T::Batch>> {
    T::stage(values, staging).map_err(|error| error.with_context(phrase))
}

/// Gives `items` back with their description, in which each one's first image stands for it.
pub fn describe<T: Collate>(mut items: Vec<T>, staging: &Staging) -> Result<(Vec<T>, BatchInfo)> {
    if items.is_empty() {
        return Err(argument("a batch needs at least one sample; give it some"));
    }
    let mut firsts = Vec::new();
    for item in &mut items {
        let mut first = None;
        item.visit_images(&mut |images: &mut [Image]| {
            first.get_or_insert_with(|| images[0].clone());
            Ok(())
        })?;
        firsts.extend(first);
    }
    let info = BatchInfo::new(items.len(), firsts.iter(), staging.batch);
    Ok((items, info))
}

macro_rules! collate_as_lists {
    ($($value:ty),*) => {$(
        impl Collate for $value {
            type Batch = Vec<Self>;

            fn collate(values: Vec<Self>, _: &Device) -> Result<Self::Batch> {
                Ok(values)
            }
        }
    )*};
}

collate_as_lists!(String, &'static str, Arc<str>, PathBuf, Vec<String>);

impl Collate for () {
    type Batch = ();

    fn collate(_: Vec<Self>, _: &Device) -> Result<()> {
        Ok(())
    }
}

impl Collate for Image {
    type Batch = Tensor<4>;

    collate_by_stage!();

    fn stage(images: Vec<Self>, staging: &mut Staging<'_>) -> Result<Pending<Tensor<4>>> {
        staging.images(images)
    }

    #[inline]
    fn visit_images(&mut self, visit: &mut impl Visit) -> Result<()> {
        visit(std::slice::from_mut(self))
    }
}

impl Collate for Frames {
    type Batch = Tensor<5>;

    collate_by_stage!();

    fn stage(clips: Vec<Self>, staging: &mut Staging<'_>) -> Result<Pending<Tensor<5>>> {
        // Once the frames are in one list, an error can no longer tell their samples.
        let firsts = Vec::from_iter(clips.iter().map(|clip| clip.images()[0].clone()));
        let ([a, b, c], len) =
            (check_alike(&firsts, staging.batch)?.shape(), clips[0].images().len());
        drop(firsts);
        if let Some(position) = clips.iter().position(|clip| clip.images().len() != len) {
            let error = incompatible(format!(
                "clips of {len} and {} frames cannot share a batch; give each as many",
                clips[position].images().len()
            ));
            return Err(staging.batch.blame(error, clips.len(), &[0, position]));
        }
        let shape = [clips.len(), len, a, b, c];
        let frames = staging.images(clips.into_iter().flat_map(Self::into_images).collect())?;
        Ok(Box::new(move |device| Ok(reshape(frames(device)?, shape))))
    }

    fn visit_images(&mut self, visit: &mut impl Visit) -> Result<()> {
        visit(self.images_mut())
    }
}

macro_rules! collate_tuples {
    ($(($($part:ident $position:tt),*)),*) => {$(
        impl<$($part: Collate),*> Collate for ($($part),*) {
            type Batch = ($($part::Batch),*);

            collate_by_stage!();

            fn stage(values: Vec<Self>, staging: &mut Staging<'_>) -> Result<Pending<Self::Batch>> {
                let parts: ($(Vec<$part>),*) = values.into_iter().collect();
                let pending = ($($part::stage(parts.$position, staging)?),*);
                Ok(Box::new(|device| Ok(($((pending.$position)(device)?),*))))
            }

            #[inline]
            fn visit_images(&mut self, visit: &mut impl Visit) -> Result<()> {
                $(self.$position.visit_images(visit)?;)*
                Ok(())
            }
        }
    )*};
}

collate_tuples!((A 0, B 1), (A 0, B 1, C 2), (A 0, B 1, C 2, D 3));
collate_tuples!((A 0, B 1, C 2, D 3, E 4), (A 0, B 1, C 2, D 3, E 4, F 5));
