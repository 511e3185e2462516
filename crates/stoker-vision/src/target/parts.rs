//! Finding the parts of a target, whatever its type.

use std::any::Any;
use std::fmt;

use super::{Geometry, Target};

/// Collects what moves with an image. See [`Target`].
#[derive(Default)]
pub struct Parts<'a> {
    found: Vec<Part<'a>>,
    /// Whether a `Vec` counts as one part with an entry for each object, and not as its elements.
    keeps_lists: bool,
}

pub(crate) enum Part<'a> {
    Geometry(&'a mut dyn Geometry),
    /// One in an array, which belongs to no object.
    WholeImage(&'a mut dyn Geometry),
    List(&'a mut dyn List),
}

/// A `Vec` of any targets.
pub(crate) trait List: Any + Target {
    fn count(&self) -> usize;

    fn keep(&mut self, is_kept: &[bool]);

    /// Takes the entries of `other`, if that has the same type.
    fn take_from(&mut self, other: &mut dyn Any) -> Option<()>;
}

impl<T: Target + 'static> List for Vec<T> {
    fn count(&self) -> usize {
        self.len()
    }

    fn keep(&mut self, is_kept: &[bool]) {
        keep_flagged(self, is_kept);
    }

    fn take_from(&mut self, other: &mut dyn Any) -> Option<()> {
        other.downcast_mut().map(|other| self.append(other))
    }
}

/// Drops the values whose flag is false.
pub(super) fn keep_flagged<T>(values: &mut Vec<T>, is_kept: &[bool]) {
    let mut flags = is_kept.iter();
    values.retain(|_| flags.next() != Some(&false));
}

#[diagnostic::do_not_recommend]
impl<G: Geometry> Target for G {
    fn parts<'a>(&'a mut self, parts: &mut Parts<'a>) {
        parts.found.push(Part::Geometry(self));
    }
}

impl<T: Target + 'static> Target for Vec<T> {
    fn parts<'a>(&'a mut self, parts: &mut Parts<'a>) {
        if parts.keeps_lists && !self.iter_mut().any(|entry| has_objects(entry)) {
            parts.found.push(Part::List(self));
        } else {
            self.iter_mut().for_each(|entry| entry.parts(parts));
        }
    }
}

impl<T: Target, const N: usize> Target for [T; N] {
    fn parts<'a>(&'a mut self, parts: &mut Parts<'a>) {
        if parts.keeps_lists && !self.iter_mut().any(|entry| has_objects(entry)) {
            parts.found.extend(self.iter_mut().flat_map(parts_of).map(Part::WholeImage));
        } else {
            self.iter_mut().for_each(|entry| entry.parts(parts));
        }
    }
}

/// Everything in `target` that moves.
#[inline]
pub(crate) fn parts_of<T: Target + ?Sized>(
    target: &mut T,
) -> impl ExactSizeIterator<Item = &mut dyn Geometry> {
    let mut parts = Parts::default();
    target.parts(&mut parts);
    parts.found.into_iter().map(|part| match part {
        Part::Geometry(geometry) | Part::WholeImage(geometry) => geometry,
        Part::List(_) => unreachable!("lists were not asked for"),
    })
}

pub(crate) fn has_objects(target: &mut dyn Target) -> bool {
    parts_of(target).any(|part| part.bounds().is_some())
}

/// Like [`parts_of`], but in a target that has objects each `Vec` stays whole.
pub(crate) fn parts_and_lists(target: &mut dyn Target) -> Vec<Part<'_>> {
    let mut parts = Parts { found: Vec::new(), keeps_lists: has_objects(target) };
    target.parts(&mut parts);
    parts.found
}

impl fmt::Debug for Parts<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Parts").field("len", &self.found.len()).finish_non_exhaustive()
    }
}
