use std::sync::Arc;

use super::{Cached, Subset, Transformed, TransformedFirst};
use crate::Result;

/// A data set that can tell which of its samples are stored together, for a
/// [`BlockShuffleSampler`](crate::sampler::BlockShuffleSampler).
pub trait Sharded {
    /// No image is read.
    fn blocks(&self) -> Result<Blocks>;
}

/// A data set's samples, in groups that are cheap to read together.
#[derive(Debug, Clone, Default)]
pub struct Blocks {
    /// Each sample's block.
    pub(crate) of_sample: Vec<u32>,
    /// Each block's size.
    pub(crate) bytes: Vec<u64>,
}

impl Blocks {
    /// From each block's number of consecutive samples, and its bytes.
    pub fn new(blocks: impl IntoIterator<Item = (usize, u64)>) -> Self {
        let mut all = Self::default();
        for (block, (samples, bytes)) in (0..).zip(blocks) {
            all.of_sample.extend(std::iter::repeat_n(block, samples));
            all.bytes.push(bytes);
        }
        all
    }

    /// For samples that are each as cheap to read as any other.
    pub(crate) fn apart(len: usize) -> Self {
        Self::new(std::iter::repeat_n((1, 1), len))
    }
}

impl<D: Sharded> Sharded for Subset<D> {
    fn blocks(&self) -> Result<Blocks> {
        let Blocks { of_sample, bytes } = self.dataset().blocks()?;
        Ok(Blocks {
            of_sample: self.indices().iter().map(|&index| of_sample[index]).collect(),
            bytes,
        })
    }
}

impl<D: Sharded + ?Sized> Sharded for Arc<D> {
    fn blocks(&self) -> Result<Blocks> {
        D::blocks(self)
    }
}

macro_rules! forward_blocks {
    ($($wrapper:ident),*) => {$(
        impl<D: Sharded, T> Sharded for $wrapper<D, T> {
            fn blocks(&self) -> Result<Blocks> {
                self.dataset().blocks()
            }
        }
    )*};
}

forward_blocks!(Cached, Transformed, TransformedFirst);
