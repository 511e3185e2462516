//! Key points, whether they stand alone or belong to an object.

use std::sync::Arc;

use super::parts::keep_flagged;
use crate::failure::{argument, incompatible};
use crate::{Result, Setting};

/// Points whose first two numbers are x and y, and the pairs of them that a mirror swaps.
#[derive(Debug, Clone, PartialEq, Default)]
pub(super) struct Points<const N: usize> {
    pub list: Vec<[f32; N]>,
    /// The point that takes each one's place in a mirror image. If it is empty, each keeps its own.
    pub flip_order: Option<Arc<[usize]>>,
    /// A second flip undoes the first, so a mirroring with no order is refused only when the steps end.
    is_mirrored: bool,
}

impl<const N: usize> Points<N> {
    /// `fix` is offered for a point that is not finite.
    pub fn new(points: impl IntoIterator<Item = [f32; N]>, fix: &str) -> Result<Self> {
        let list = Vec::from_iter(points);
        match list.iter().find(|point| !point.iter().all(|number| number.is_finite())) {
            Some(point) => Err(argument(format!("the key point {point:?} is not finite; {fix}"))),
            None => Ok(Self { list, flip_order: None, is_mirrored: false }),
        }
    }

    pub fn with_flip_order(self, flip_order: Option<Arc<[usize]>>) -> Result<Self> {
        let (order, count) = (flip_order.as_deref().unwrap_or_default(), self.list.len());
        let is_paired = |(own, &other): (usize, &usize)| order.get(other) == Some(&own);
        if ![0, count].contains(&order.len()) || !order.iter().enumerate().all(is_paired) {
            return Err(argument(format!(
                "the flip order {order:?} does not pair {count} key points"
            )));
        }
        Ok(Self { flip_order, ..self })
    }

    /// Moves each point by `map`. If that `mirrors` the image, left and right change places.
    pub fn follow(&mut self, mirrors: bool, mut map: impl FnMut([f32; 2]) -> [f32; 2]) {
        for point in &mut self.list {
            [point[0], point[1]] = map([point[0], point[1]]);
        }
        if mirrors {
            swap_pairs(&self.flip_order, &mut self.list);
            self.is_mirrored ^= self.lacks_order();
        }
    }

    /// Puts `values`, one for each point, in their order for a mirror image.
    pub fn mirror<T>(&self, values: &mut [T]) {
        swap_pairs(&self.flip_order, values);
    }

    /// A single point has no other to change places with, so it needs no order.
    fn lacks_order(&self) -> bool {
        self.flip_order.is_none() && self.list.len() > 1
    }

    /// For each point, the one that takes its place in a mirror image.
    fn partners(&self) -> Vec<usize> {
        let mut partners = Vec::from_iter(0..self.list.len());
        self.mirror(&mut partners);
        partners
    }

    pub fn append(&mut self, other: &Self) {
        let later = other.partners().into_iter().map(|partner| self.list.len() + partner);
        self.flip_order = (!self.lacks_order() && !other.lacks_order())
            .then(|| self.partners().into_iter().chain(later).collect());
        self.is_mirrored |= other.is_mirrored;
        self.list.extend(&other.list);
    }

    /// Drops the points whose flag is false. A point that loses its partner keeps its place in a mirror.
    pub fn keep(&mut self, is_kept: &[bool]) {
        let kept = Vec::from_iter((0..self.list.len()).filter(|&point| is_kept[point]));
        let partners = self.partners();
        let partner =
            |(own, &old): (usize, &usize)| kept.binary_search(&partners[old]).unwrap_or(own);
        if let Some(order) = &mut self.flip_order {
            *order = kept.iter().enumerate().map(partner).collect();
        }
        keep_flagged(&mut self.list, is_kept);
    }

    /// Refuses points whose left and right may have been exchanged.
    pub fn check(&self) -> Result<()> {
        if self.is_mirrored {
            let cause =
                "key points were mirrored, but which of them are left and right is not known";
            let fix = "give their {}, such as 0,2,1 for a nose and two eyes, or 0,1,2 if none swap";
            return Err(incompatible(cause).with_fix(fix, [Setting::FlipOrder]));
        }
        Ok(())
    }
}

fn swap_pairs<T>(order: &Option<Arc<[usize]>>, values: &mut [T]) {
    let pairs = order.iter().flat_map(|order| order.iter().enumerate());
    pairs.filter(|&(own, &other)| own < other).for_each(|(own, &other)| values.swap(own, other));
}
