//! tch's types and operations, by the names that batches use for those of any tensor library.

pub use plain_tch::{Device, Kind as FloatDType};
pub use stoker_derive::NoClone as MaybeClone;

pub use super::storage::Element;
use super::storage::Storage;
use crate::Result;
use crate::failure::argument;

pub type HostArray<S> = stoker_data::collate::HostArray<Storage<S>>;

/// A `tch::Tensor`. The parameters only tell a reader its number of axes and its kind.
pub type Tensor<const D: usize, K = Float> = <K as Untyped>::Tensor;

/// An alias must use its parameters.
pub trait Untyped {
    type Tensor;
}

impl<K> Untyped for K {
    type Tensor = plain_tch::Tensor;
}

pub trait Basic {}

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident),*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        pub enum $kind {}

        impl Basic for $kind {}
    )*};
}

kinds!(
    /// `Kind::Float`, unless the batcher was given another `dtype` for its images.
    Float,
    /// `Kind::Int64`.
    Int,
    /// `Kind::Bool`.
    Bool
);

/// A `tch::Device` can name one that is not there.
pub fn chosen_device(device: Option<Device>) -> Result<Device> {
    let device = device.unwrap_or(Device::Cpu);
    plain_tch::Tensor::f_empty([1], (FloatDType::Float, device)).map(|_| device).map_err(|error| {
        // A backtrace or a list of kernels follows.
        let text = error.to_string();
        let cause = text.lines().flat_map(|line| line.split(". ")).next().unwrap_or_default();
        argument(format!(
            "libtorch cannot use {device:?} ({cause}); choose Device::Cpu, or link a libtorch that has that device"
        ))
    })
}

pub fn is_accelerator(device: &Device) -> bool {
    *device != Device::Cpu
}

pub fn sides(shape: &[usize]) -> Vec<i64> {
    shape.iter().map(|&side| side as i64).collect()
}

pub fn reshape<const D: usize>(tensor: plain_tch::Tensor, shape: [usize; D]) -> Tensor<D> {
    tensor.reshape(sides(&shape))
}

/// Whether either is true, once both are broadcast to one shape.
pub fn either(one: Tensor<3, Bool>, other: Tensor<3, Bool>) -> Tensor<3, Bool> {
    one.logical_or(&other)
}

/// Keeps a share of each value, and takes the rest from the row of its partner.
pub fn blend<const D: usize>(
    values: Tensor<D>,
    partners: Tensor<1, Int>,
    kept: Tensor<D>,
) -> Tensor<D> {
    let others = values.index_select(0, &partners);
    values * &kept + others * (1.0 - kept)
}
