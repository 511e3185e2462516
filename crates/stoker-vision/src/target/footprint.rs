//! The memory of a target of any type.
//!
//! A cache asks only `Clone` of its targets. So the images in one, its masks and dense values, are reached
//! as it is cloned.

use std::any::Any;
use std::cell::Cell;

use super::{Boxes, Instances, KeyPoints};
use crate::Image;
use crate::image::{compact, compact_size};

#[derive(Clone, Copy)]
struct Visit {
    compacts: bool,
    bytes: usize,
}

thread_local! {
    static VISIT: Cell<Option<Visit>> = const { Cell::new(None) };
}

/// A mask calls this on its clone's image.
pub(super) fn visit_clone(image: &mut Image) {
    let Some(Visit { compacts, bytes }) = VISIT.get() else { return };
    VISIT.set(Some(Visit { compacts, bytes: bytes + compact_size(image) }));
    if compacts {
        // A damaged file stays pending, and fails when it is read, as it would with no cache.
        let _ = compact(image);
    }
}

fn visiting<T: Clone>(target: &T, compacts: bool) -> (T, usize) {
    VISIT.set(Some(Visit { compacts, bytes: 0 }));
    (target.clone(), VISIT.take().map_or(0, |visit| visit.bytes))
}

/// The bytes of the masks in [`compact_target`]'s clone.
pub fn size_of_masks<T: Clone>(target: &T) -> usize {
    visiting(target, false).1
}

/// The bytes that a target holds beyond its own size, if it is a list or text.
pub fn size_of_list<T: 'static>(target: &T) -> usize {
    let any: &dyn Any = target;
    let sizes = [
        any.downcast_ref().map(Boxes::heap_size),
        any.downcast_ref().map(KeyPoints::heap_size),
        any.downcast_ref().map(Instances::heap_size),
        any.downcast_ref().map(|values: &Vec<f32>| size_of_val(values.as_slice())),
        any.downcast_ref().map(String::len),
    ];
    sizes.into_iter().flatten().sum()
}

/// A clone whose masks hold no more memory than they need.
pub fn compact_target<T: Clone>(target: &T) -> T {
    visiting(target, true).0
}
