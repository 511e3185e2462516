//! Which key points change places in a mirror image.

use std::sync::Arc;

use crate::failure::{argument, incompatible};
use crate::{Result, Setting};

/// A flip cannot fail, and a second one undoes the first. So a mirroring with no order is only noted, and is
/// refused when the steps end.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum FlipOrder {
    /// The point that takes each one's place. With none, each keeps its own.
    Stated(Arc<[usize]>),
    Unknown {
        is_mirrored: bool,
    },
}

impl FlipOrder {
    /// For `count` points.
    pub fn new(order: Option<Arc<[usize]>>, count: usize) -> Result<Self> {
        let Some(order) = order else { return Ok(Self::Unknown { is_mirrored: false }) };
        let is_paired = |(own, &other): (usize, &usize)| order.get(other) == Some(&own);
        if ![0, count].contains(&order.len()) || !order.iter().enumerate().all(is_paired) {
            return Err(argument(format!(
                "the flip order {order:?} does not pair {count} key points"
            )));
        }
        Ok(Self::Stated(order))
    }

    /// Puts `values`, one for each point, in their order for a mirror image.
    pub fn swap<T>(&self, values: &mut [T]) {
        if let Self::Stated(order) = self {
            let pairs = order.iter().enumerate().filter(|&(own, &other)| own < other);
            pairs.for_each(|(own, &other)| values.swap(own, other));
        }
    }

    /// Notes that `count` points were mirrored. A single one has no other to change places with.
    pub fn note_mirroring(&mut self, count: usize) {
        if let (Self::Unknown { is_mirrored }, 2..) = (self, count) {
            *is_mirrored = !*is_mirrored;
        }
    }

    /// The order of two lists of points that are put end to end, each given with its length.
    pub fn joined(lists: [(&Self, usize); 2]) -> Self {
        let mut joined = Vec::new();
        for (order, count) in lists {
            if let (Self::Unknown { .. }, 2..) = (order, count) {
                return order.clone();
            }
            let start = joined.len();
            joined.extend(start..start + count);
            order.swap(&mut joined[start..]);
        }
        Self::Stated(joined.into())
    }

    /// Refuses points whose left and right may have been exchanged.
    pub fn require_known_sides(&self) -> Result<()> {
        if matches!(self, Self::Unknown { is_mirrored: true }) {
            let cause =
                "key points were mirrored, but which of them are left and right is not known";
            let fix = "give their {}, such as 0,2,1 for a nose and two eyes, or 0,1,2 if none swap";
            return Err(incompatible(cause).with_fix(fix, [Setting::FlipOrder]));
        }
        Ok(())
    }
}
