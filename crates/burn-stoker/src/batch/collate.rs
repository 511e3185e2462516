use burn::tensor::{DType, Device, Element, FloatDType, Int, Tensor};

use super::upload;
use crate::Result;
use crate::failure::incompatible;
use crate::target::Target;

/// A target that [`ImageBatcher`](super::ImageBatcher) can gather into a batch.
///
/// | target | batch |
/// |---|---|
/// | integers, `bool` | `Tensor<1, Int>` |
/// | `f32`, `f64` | `Tensor<1>` |
/// | `Vec<f32>`, `[f32; N]` | `Tensor<2>` |
/// | `String` | `Vec<String>` |
/// | `()` | `()` |
/// | [`Mask`](crate::target::Mask) | `Tensor<3, Int>` |
/// | [`Boxes`](crate::target::Boxes) | [`BoxesBatch`](super::BoxesBatch) |
/// | [`KeyPoints`](crate::target::KeyPoints) | [`KeyPointsBatch`](super::KeyPointsBatch) |
/// | [`Instances`](crate::target::Instances) | [`InstancesBatch`](super::InstancesBatch) |
/// | [`Dense`](crate::target::Dense) | `Tensor<4>` |
/// | [`RotatedBoxes`](crate::target::RotatedBoxes) | [`RotatedBoxesBatch`](super::RotatedBoxesBatch) |
/// | [`Flow`](crate::target::Flow) | [`FlowBatch`](super::FlowBatch) |
/// | two or three targets | as many batches |
///
/// Coordinates and other numbers are f32 even where the device's own type is shorter, since bf16 would round
/// a box past 512 to 4 pixels. Only [pictures](crate::target::Dense::picture) take that type.
#[diagnostic::on_unimplemented(
    message = "targets of type `{Self}` cannot be gathered into a batch",
    note = "implement `Collate` for it, or give the loader a `.batcher(..)`"
)]
pub trait Collate: Target + Send + Sized + 'static {
    /// The targets of one batch.
    type Batch;

    /// Gathers one batch's targets, of which there is at least one, on `device`.
    fn collate(targets: Vec<Self>, device: &Device) -> Result<Self::Batch>;

    /// Does the part of [`collate`](Self::collate) that needs no device, and gives the rest. Targets with
    /// pixels do theirs here, on any worker, so that they do not hold up the few threads that upload.
    #[doc(hidden)]
    fn stage(targets: Vec<Self>) -> Result<StagedTargets<Self::Batch>> {
        Ok(Box::new(|device| Self::collate(targets, device)))
    }
}

/// What is left to do on the device for a batch of targets.
pub(super) type StagedTargets<B> = Box<dyn FnOnce(&Device) -> Result<B> + Send>;

macro_rules! collate_integers {
    ($($integer:ty),*) => {$(
        impl Collate for $integer {
            type Batch = Tensor<1, Int>;

            fn collate(targets: Vec<Self>, device: &Device) -> Result<Self::Batch> {
                collate_as_i32(targets.into_iter().map(|target| target as i128), device)
            }
        }
    )*};
}

collate_integers!(bool, u8, u16, u32, u64, usize, i32, i64);

/// i32 is the widest integer that every backend has.
fn collate_as_i32(
    targets: impl ExactSizeIterator<Item = i128>,
    device: &Device,
) -> Result<Tensor<1, Int>> {
    let mut values = Vec::with_capacity(targets.len());
    for target in targets {
        let too_large = |_| {
            incompatible(format!(
                "the target {target} does not fit a 32-bit integer; number the classes from 0"
            ))
        };
        values.push(i32::try_from(target).map_err(too_large)?);
    }
    let shape = [values.len()];
    Ok(upload::tensor(values, shape, device))
}

/// A tensor of f32, or of f64 if that is the device's own type.
pub(super) fn exact_floats<const D: usize>(
    values: Vec<impl Element>,
    shape: [usize; D],
    device: &Device,
) -> Tensor<D> {
    let is_wide = device.settings().float_dtype == FloatDType::F64;
    upload::tensor(values, shape, (device, if is_wide { DType::F64 } else { DType::F32 }))
}

macro_rules! collate_floats {
    ($($float:ty),*) => {$(
        impl Collate for $float {
            type Batch = Tensor<1>;

            fn collate(targets: Vec<Self>, device: &Device) -> Result<Self::Batch> {
                let shape = [targets.len()];
                Ok(exact_floats(targets, shape, device))
            }
        }
    )*};
}

collate_floats!(f32, f64);

impl Collate for Vec<f32> {
    type Batch = Tensor<2>;

    fn collate(targets: Vec<Self>, device: &Device) -> Result<Self::Batch> {
        let len = targets.first().map_or(0, Vec::len);
        if let Some(other) = targets.iter().find(|target| target.len() != len) {
            return Err(incompatible(format!(
                "targets of {len} and {} values cannot share a batch; pad them to one length",
                other.len()
            )));
        }
        Ok(exact_floats(targets.concat(), [targets.len(), len], device))
    }
}

impl<const N: usize> Collate for [f32; N] {
    type Batch = Tensor<2>;

    fn collate(targets: Vec<Self>, device: &Device) -> Result<Self::Batch> {
        let shape = [targets.len(), N];
        Ok(exact_floats(targets.into_flattened(), shape, device))
    }
}

impl Collate for String {
    type Batch = Vec<Self>;

    fn collate(targets: Vec<Self>, _: &Device) -> Result<Self::Batch> {
        Ok(targets)
    }
}

impl Collate for () {
    type Batch = ();

    fn collate(_: Vec<Self>, _: &Device) -> Result<()> {
        Ok(())
    }
}

macro_rules! collate_tuple {
    ($($part:ident $position:tt),*) => {
        impl<$($part: Collate),*> Collate for ($($part),*) {
            type Batch = ($($part::Batch),*);

            fn collate(targets: Vec<Self>, device: &Device) -> Result<Self::Batch> {
                let parts: ($(Vec<$part>),*) = targets.into_iter().collect();
                Ok(($($part::collate(parts.$position, device)?),*))
            }

            fn stage(targets: Vec<Self>) -> Result<StagedTargets<Self::Batch>> {
                let parts: ($(Vec<$part>),*) = targets.into_iter().collect();
                let staged = ($($part::stage(parts.$position)?),*);
                Ok(Box::new(|device| Ok(($((staged.$position)(device)?),*))))
            }
        }
    };
}

collate_tuple!(A 0, B 1);
collate_tuple!(A 0, B 1, C 2);
