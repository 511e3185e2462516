//! Padding sequences to one length.

use std::iter::repeat_n;

use super::numbers::{Number, Row, Stored, unlike};
use super::{BatchContext, Buffer, HostArray};
use crate::Result;
use crate::failure::argument;
use crate::target::Target;

/// Values whose first axis differs from sample to sample, such as token ids or the steps of a series. A batch
/// pads each at its end to the longest, and has their lengths and a mask.
///
/// It holds a `Vec` or an `Arc<[_]>` of numbers, a `Vec` of arrays, or an `ndarray` array. A plain `Vec` of
/// integers is padded too, with zeros.
#[derive(Debug, Clone, PartialEq)]
pub struct Sequence<R: Row> {
    values: R,
    fill: R::Number,
    multiple: usize,
}

impl<R: Row> Sequence<R> {
    /// A sequence that is padded with zeros.
    #[inline]
    pub fn new(values: R) -> Self {
        Self { values, fill: Default::default(), multiple: 1 }
    }

    /// The value of the padding, such as a tokenizer's pad id or the label that the loss ignores.
    #[must_use]
    pub fn fill(self, fill: R::Number) -> Self {
        Self { fill, ..self }
    }

    /// Rounds the batch's length up to a multiple of this, so that a device meets fewer shapes.
    #[must_use]
    pub fn multiple(self, multiple: usize) -> Self {
        Self { multiple, ..self }
    }

    /// The values, with no padding.
    pub fn values(&self) -> &R {
        &self.values
    }
}

/// Unlike a `Vec`, it belongs to no boxes beside it.
impl<R: Row> Target for Sequence<R> {}

/// A batch of sequences on the host.
#[derive(Debug, Clone, PartialEq)]
pub struct Padded<B, Flags> {
    /// Its second side is at least 1, since not every backend has empty tensors.
    pub array: HostArray<B>,
    /// Each sequence's own length.
    pub lengths: Vec<usize>,
    /// For each place along the first two axes, whether it is padding.
    pub is_padding: HostArray<Flags>,
}

/// `sequences` side by side. All but their first axes must be equal.
pub fn pad<R: Row, B: Buffer<Stored<R>>, Flags: Buffer<bool>>(
    sequences: &[Sequence<R>],
    batch: &BatchContext,
) -> Result<Padded<B, Flags>> {
    let lengths = Vec::from_iter(sequences.iter().map(|sequence| sequence.values.sides().0));
    let multiple = sequences.iter().map(|sequence| sequence.multiple).max().unwrap_or(1);
    let longest = lengths.iter().copied().fold(1, usize::max).checked_next_multiple_of(multiple);
    let longest = longest.ok_or_else(|| {
        argument(format!("sequences cannot be padded to a multiple of {multiple}; give 1 to pad no further than needed"))
    })?;
    let others = sequences.first().map_or(&[][..], |first| first.values.sides().1);
    let mut array = HostArray::<B>::with_capacity([&[sequences.len(), longest], others].concat())?;
    let mut is_padding = HostArray::<Flags>::with_capacity(vec![sequences.len(), longest])?;
    let each = others.iter().product::<usize>();
    for (position, Sequence { values, fill, .. }) in sequences.iter().enumerate() {
        let blame = |error, positions: &[usize]| batch.blame(error, sequences.len(), positions);
        if !values.sides().1.iter().eq(others) {
            let fix = "only the first axis is padded, so put the one that varies there";
            return Err(blame(unlike(&sequences[0].values, values, fix), &[0, position]));
        }
        values.append_to(&mut array.values).map_err(|error| blame(error, &[position]))?;
        Number::check(&[*fill]).map_err(|(_, error)| blame(error, &[position]))?;
        let (len, padding) = (lengths[position], longest - lengths[position]);
        array.values.append(repeat_n(fill.stored(), padding * each));
        is_padding.values.append(repeat_n(false, len));
        is_padding.values.append(repeat_n(true, padding));
    }
    Ok(Padded { array, lengths, is_padding })
}
