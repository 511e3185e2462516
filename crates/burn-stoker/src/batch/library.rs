//! burn's types and operations, by the names that batches use for those of any tensor library.

pub use std::clone::Clone as MaybeClone;

pub use burn::tensor::kind::Basic;
pub use burn::tensor::{Bool, Device, Element, Float, FloatDType, Int, Tensor};

use super::backend::Backend;
use crate::Result;
use crate::failure::catch_panic;

/// burn's backends take a `Vec` as it is.
pub type HostArray<S> = stoker_data::collate::HostArray<Vec<S>>;

pub fn chosen_device(device: Option<Device>) -> Result<Device> {
    device.map_or_else(|| catch_panic("burn's default device", || Ok(Device::default())), Ok)
}

/// Whether `device` is sent bytes by default.
pub fn is_accelerator(device: &Device) -> bool {
    Backend::of(device).is_accelerator()
}

pub fn reshape<const D: usize, const TO: usize, K: Basic>(
    tensor: Tensor<D, K>,
    shape: [usize; TO],
) -> Tensor<TO, K> {
    tensor.reshape(shape)
}

/// Whether either is true, once both are broadcast to one shape.
pub fn either(one: Tensor<3, Bool>, other: Tensor<3, Bool>) -> Tensor<3, Bool> {
    let shape: [usize; 3] = std::array::from_fn(|axis| one.dims()[axis].max(other.dims()[axis]));
    one.expand(shape).bool_or(other.expand(shape))
}

/// Keeps a share of each value, and takes the rest from the row of its partner.
pub fn blend<const D: usize>(
    values: Tensor<D>,
    partners: Tensor<1, Int>,
    kept: Tensor<D>,
) -> Tensor<D> {
    let others = values.clone().select(0, partners);
    // A share of 0 must not hand on a NaN.
    let is = |share: f32| kept.clone().equal_elem(share).expand(others.dims());
    let (is_replaced, is_kept) = (is(0.0), is(1.0));
    values.mask_fill(is_replaced, 0.0) * kept.clone()
        + others.mask_fill(is_kept, 0.0) * (kept.neg() + 1.0)
}
