//! Which samples are stored together, as a dataset tells a sampler.

use std::ops::Range;
use std::sync::Arc;

use crate::Result;

/// A dataset that can tell which of its samples are stored together, for a
/// [`BlockShuffleSampler`](crate::sampler::BlockShuffleSampler).
pub trait Sharded {
    /// No image is read.
    fn blocks(&self) -> Result<Blocks>;
}

/// A dataset's samples, in groups that are cheap to read together.
#[derive(Debug, Clone, Default)]
pub struct Blocks {
    /// Where each block ends among the samples, and its size. None is empty.
    blocks: Vec<(usize, u64)>,
    /// The samples' indices, block after block, unless they count up.
    indices: Option<Vec<usize>>,
}

impl Blocks {
    /// From each block's number of consecutive samples, and its bytes.
    pub fn new(blocks: impl IntoIterator<Item = (usize, u64)>) -> Self {
        let end_of = |end: &mut usize, (samples, bytes)| {
            *end += samples;
            Some((*end, bytes))
        };
        let blocks =
            blocks.into_iter().filter(|&(samples, _)| samples > 0).scan(0, end_of).collect();
        Self { blocks, indices: None }
    }

    /// For samples that are each as cheap to read as any other.
    pub(crate) fn apart(len: usize) -> Self {
        Self::new(std::iter::repeat_n((1, 1), len))
    }

    /// From each sample's block, and each block's size.
    pub(crate) fn of_samples(block_of: &[usize], bytes: impl Fn(usize) -> u64) -> Self {
        let mut indices = Vec::from_iter(0..block_of.len());
        indices.sort_by_key(|&index| block_of[index]);
        let groups = indices.chunk_by(|&one, &next| block_of[one] == block_of[next]);
        let blocks = Self::new(groups.map(|group| (group.len(), bytes(block_of[group[0]]))));
        Self { indices: Some(indices), ..blocks }
    }

    /// Those of datasets that come one after another.
    pub(crate) fn joined(parts: &[Self]) -> Self {
        let (mut blocks, mut indices) = (Vec::new(), Vec::new());
        for part in parts {
            let start = indices.len();
            blocks.extend(part.blocks.iter().map(|&(end, bytes)| (start + end, bytes)));
            indices.extend((0..part.samples()).map(|place| start + part.index(place)));
        }
        Self { blocks, indices: Some(indices) }
    }

    pub(crate) fn count(&self) -> usize {
        self.blocks.len()
    }

    pub(crate) fn samples(&self) -> usize {
        self.blocks.last().map_or(0, |&(end, _)| end)
    }

    pub(crate) fn bytes(&self, block: usize) -> u64 {
        self.blocks[block].1
    }

    /// The places of a block's samples, for [`index`](Self::index).
    pub(crate) fn places(&self, block: usize) -> Range<usize> {
        block.checked_sub(1).map_or(0, |before| self.blocks[before].0)..self.blocks[block].0
    }

    pub(crate) fn index(&self, place: usize) -> usize {
        self.indices.as_ref().map_or(place, |indices| indices[place])
    }
}

impl<D: Sharded + ?Sized> Sharded for Arc<D> {
    fn blocks(&self) -> Result<Blocks> {
        D::blocks(self)
    }
}
