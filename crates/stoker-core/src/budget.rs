//! The one memory budget of a process, from which every default in bytes is derived.

use crate::machine;

const MIB: u64 = 1 << 20;

/// The memory that a process may count on. Its shares add up to 7/8 at most, and most have a ceiling,
/// past which more memory gains no speed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Budget {
    bytes: u64,
}

impl Budget {
    /// A budget of `bytes` in all.
    pub fn new(bytes: u64) -> Self {
        Self { bytes }
    }

    /// This process's [share of the machine](machine::memory).
    pub fn of_process() -> Self {
        Self::new(machine::memory())
    }

    /// For the batches that are ready or in the making, with their targets.
    pub fn prefetch_bytes(self) -> u64 {
        (self.bytes / 4).min(1536 * MIB)
    }

    /// For the files of unfinished samples.
    pub fn read_bytes(self) -> u64 {
        (self.bytes / 16).min(256 * MIB)
    }

    /// For the pixels that those files decode to. It needs no ceiling, since a decode takes a core.
    pub fn decoded_bytes(self) -> u64 {
        self.bytes / 8
    }

    /// For a dataset's indexes of its JPEG files.
    pub fn jpeg_index_bytes(self) -> u64 {
        (self.bytes / 8).min(512 * MIB)
    }

    /// For a dataset's indexes of its shards, which take `whole` bytes in all. Past the ceiling, more memory
    /// gains little unless it holds them all.
    pub fn shard_index_bytes(self, whole: u64) -> u64 {
        let share = (self.bytes / 16).min(8192 * MIB);
        share.min(256 * MIB).max(if whole <= share { whole } else { 0 })
    }

    /// For the whole images that are kept to cut tiles from.
    pub fn tile_bytes(self) -> u64 {
        (self.bytes / 8).min(512 * MIB)
    }

    /// For idle scratch memory. Each core can keep a 12-megapixel photo, its file and a copy.
    pub fn scratch_bytes(self, cores: usize) -> u64 {
        (self.bytes / 8).min((96 * MIB).saturating_mul(cores as u64))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shares(bytes: u64, cores: usize) -> [u64; 7] {
        let budget = Budget::new(bytes);
        [
            budget.prefetch_bytes(),
            budget.read_bytes(),
            budget.decoded_bytes(),
            budget.jpeg_index_bytes(),
            budget.shard_index_bytes(u64::MAX),
            budget.tile_bytes(),
            budget.scratch_bytes(cores),
        ]
    }

    #[test]
    fn the_shares_fit_in_the_budget_on_any_machine() {
        for bytes in (0..64).map(|bits| 1 << bits).chain([0, u64::MAX]) {
            for cores in [1, 16, 1024] {
                assert!(shares(bytes, cores).iter().sum::<u64>() <= bytes - bytes / 8);
            }
        }
    }

    #[test]
    fn the_shares_are_those_of_the_manual() {
        let mebibytes = |total: u64| shares(total * MIB, 16).map(|bytes| bytes / MIB);
        assert_eq!(mebibytes(1024), [256, 64, 128, 128, 64, 128, 128]);
        assert_eq!(mebibytes(65_536), [1536, 256, 8192, 512, 256, 512, 1536]);
    }

    #[test]
    fn shards_take_more_than_the_ceiling_only_for_indexes_that_fit_whole() {
        let mebibytes = |whole| Budget::new(16_384 * MIB).shard_index_bytes(whole * MIB) / MIB;
        assert_eq!([1, 700, 1024, 1025].map(mebibytes), [256, 700, 1024, 256]);
    }
}
