use super::{Epoch, Order, Sampler, check_listable, check_one_each};
use crate::Result;
use crate::dataset::{Blocks, Sharded};

const LARGEST_DEFAULT_WINDOW: u64 = 1 << 30;
/// The default window is no more than this part of the data.
const WINDOWS_IN_DATA: u64 = 16;

/// Every sample, in an order that reads few parts of the data at a time. It is for remote data that
/// is larger than the disk cache, of which it fetches each byte about once an epoch.
///
/// The blocks, of about 8 MiB, are shuffled and laid end to end. Each sample then moves from the start
/// of its block by a random distance within a window. That mixes less well than `shuffle(true)`.
///
/// ```no_run
/// # use burn_stoker::prelude::*;
/// let train = WebDataset::open("s3://bucket/train-{0000..1023}.tar")?;
/// let sampler = BlockShuffleSampler::new(&train)?.window(8 << 30);
/// let loader = Loader::builder(train).sampler(sampler).build()?;
/// # Ok::<(), burn_stoker::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct BlockShuffleSampler {
    blocks: Blocks,
    window: u64,
}

impl BlockShuffleSampler {
    /// For `dataset`, and any wrapper round it that keeps its indices.
    pub fn new(dataset: &impl Sharded) -> Result<Self> {
        let Blocks { of_sample, bytes: all_bytes } = dataset.blocks()?;
        // A subset may need nothing of a block.
        let mut bytes = vec![0; all_bytes.len()];
        of_sample.iter().for_each(|&block| bytes[block as usize] = all_bytes[block as usize]);
        let total = bytes.iter().copied().fold(0, u64::saturating_add);
        let window = (total / WINDOWS_IN_DATA).min(LARGEST_DEFAULT_WINDOW);
        Ok(Self { blocks: Blocks { of_sample, bytes }, window })
    }

    /// The bytes that are in use at a time. More mix better, and the disk cache must hold them with
    /// half as much to spare. The default is 1 GiB, or a sixteenth of the data if that is less.
    pub fn window(self, bytes: u64) -> Self {
        Self { window: bytes, ..self }
    }
}

impl Sampler for BlockShuffleSampler {
    fn order(&self, epoch: &Epoch) -> Order {
        let (Blocks { of_sample, bytes }, mut rng) = (&self.blocks, epoch.rng());
        let mut shuffled = Vec::from_iter(0..bytes.len());
        rng.shuffle(&mut shuffled);
        let (mut starts, mut end) = (vec![0.0; bytes.len()], 0.0);
        for block in shuffled {
            starts[block] = end;
            end += bytes[block] as f64;
        }
        // A part of a block in the window takes the whole block's room.
        let block = (end / bytes.iter().filter(|&&bytes| bytes > 0).count().max(1) as f64).max(1.0);
        let window = (self.window as f64 / block).floor().max(1.0) * block;
        let mut places: Vec<_> = (of_sample.iter().enumerate())
            .map(|(index, &block)| {
                ((starts[block as usize] + rng.uniform(0.0, window)).to_bits(), index)
            })
            .collect();
        // The bits of numbers that are not negative sort as the numbers do.
        places.sort_unstable();
        places.into_iter().map(|(_, index)| index).collect()
    }

    fn validate(&self, dataset_len: usize) -> Result<()> {
        check_one_each("places in blocks", self.blocks.of_sample.len(), dataset_len)?;
        check_listable(dataset_len)
    }
}
