//! The blocks of the datasets that wrap another.

use super::{Cached, Subset, Transformed, TransformedFirst};
use crate::Result;
use crate::sampler::{Blocks, Sharded};

impl<D: Sharded> Sharded for Subset<D> {
    fn blocks(&self) -> Result<Blocks> {
        let all = self.dataset().blocks()?;
        let mut block_of = vec![0; all.samples()];
        (0..all.count()).for_each(|block| {
            all.places(block).for_each(|place| block_of[all.index(place)] = block)
        });
        let own = Vec::from_iter(self.indices().iter().map(|&index| block_of[index]));
        Ok(Blocks::of_samples(&own, |block| all.bytes(block)))
    }
}

macro_rules! forward_blocks {
    ($($wrapper:ident<D, $($other:ident),*>),*) => {$(
        impl<D: Sharded, $($other),*> Sharded for $wrapper<D, $($other),*> {
            fn blocks(&self) -> Result<Blocks> {
                self.dataset().blocks()
            }
        }
    )*};
}

forward_blocks!(Cached<D, T, O>, Transformed<D, O>, TransformedFirst<D, O>);
