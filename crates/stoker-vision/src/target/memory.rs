//! The memory that a target holds, for the budgets of a cache and of a loader.

use std::any::Any;

use super::{Target, parts_of};
use crate::image::{compact, compact_size};

/// The bytes that a target holds beyond its own size, once it is [compact](compact_target).
pub fn size_of_target<T: Target + 'static>(target: &mut T) -> usize {
    let any: &dyn Any = target;
    let values = any.downcast_ref().map(|values: &Vec<f32>| size_of_val(values.as_slice()));
    let plain = values.or(any.downcast_ref().map(String::len)).unwrap_or(0);
    plain + size_of_parts(target)
}

/// The share of that which lies in its masks, boxes and other parts that move.
#[inline]
pub fn size_of_parts(target: &mut impl Target) -> usize {
    parts_of(target).fold(0, |sum, part| {
        sum + part.heap_size() + part.dense().map_or(0, |dense| compact_size(&dense.image))
    })
}

/// Leaves its masks and dense values with no more memory than they need.
pub fn compact_target(target: &mut impl Target) {
    for dense in parts_of(target).filter_map(|part| part.dense()) {
        // A damaged file stays pending, and fails when it is read, as it would with no cache.
        let _ = compact(&mut dense.image);
    }
}
