//! The arrays that a batch's numbers are written into. Each tensor library chooses their memory, so that it need
//! not copy them.

use super::pool::{untouched_zeros, zeros};
use crate::{Error, ErrorKind, Result};

/// Host memory that is filled with values of type `S`, from its start. It may hold them as another type.
pub trait Buffer<S>: Sized {
    /// Room for `len` values, if there is that much memory.
    fn with_capacity(len: usize) -> Option<Self>;

    /// Adds `values` to the end. They must fit.
    fn append(&mut self, values: impl Iterator<Item = S>);

    /// The buffer of `values`, of which there are `len`.
    fn collect(len: usize, values: impl Iterator<Item = S>) -> Option<Self> {
        let mut buffer = Self::with_capacity(len)?;
        buffer.append(values);
        Some(buffer)
    }
}

/// A buffer that can also be written in any order.
pub trait Zeroed<S>: Buffer<S> + AsMut<[S]> {
    /// `len` zeros, if there is that much memory.
    fn zeros(len: usize) -> Option<Self>;
}

impl<S> Buffer<S> for Vec<S> {
    fn with_capacity(len: usize) -> Option<Self> {
        let mut values = Self::new();
        values.try_reserve_exact(len).ok().map(|()| values)
    }

    #[inline]
    fn append(&mut self, values: impl Iterator<Item = S>) {
        self.extend(values);
    }

    /// Values that come from a `Vec` of their own size stay where they are.
    #[inline]
    fn collect(_: usize, values: impl Iterator<Item = S>) -> Option<Self> {
        Some(values.collect())
    }
}

impl Zeroed<f32> for Vec<f32> {
    fn zeros(len: usize) -> Option<Self> {
        zeros(len).ok()
    }
}

/// Most of a mask is never painted.
impl Zeroed<bool> for Vec<bool> {
    fn zeros(len: usize) -> Option<Self> {
        untouched_zeros(len).ok()
    }
}

/// A batch's numbers in row-major order, ready to become a tensor.
#[derive(Debug, Clone, PartialEq)]
pub struct HostArray<B> {
    /// The [`Buffer`] of as many as the shape has.
    pub values: B,
    /// The number of samples, and the sides of each.
    pub shape: Vec<usize>,
}

impl<B> HostArray<B> {
    /// The array of `values`, which fill the shape.
    pub fn collect<S>(shape: Vec<usize>, values: impl Iterator<Item = S>) -> Result<Self>
    where
        B: Buffer<S>,
    {
        Self::allocate(shape, |len| B::collect(len, values))
    }

    /// An array of zeros.
    pub fn zeros<S>(shape: Vec<usize>) -> Result<Self>
    where
        B: Zeroed<S>,
    {
        Self::allocate(shape, B::zeros)
    }

    /// It has no values yet.
    pub(super) fn with_capacity<S>(shape: Vec<usize>) -> Result<Self>
    where
        B: Buffer<S>,
    {
        Self::allocate(shape, B::with_capacity)
    }

    fn allocate(shape: Vec<usize>, buffer: impl FnOnce(usize) -> Option<B>) -> Result<Self> {
        match buffer(shape.iter().copied().fold(1, usize::saturating_mul)) {
            Some(values) => Ok(Self { values, shape }),
            None => Err(Error::new(
                ErrorKind::Io,
                format!("there is no memory for a batch of the shape {shape:?}; make it smaller"),
            )),
        }
    }
}
