//! The limit on how far compressed data may expand.

use std::path::Path;

use stoker_core::Result;
use stoker_core::failure::bad_file;

const FREE_BYTES: u64 = 256 << 20;
/// Images hardly compress, and text by ten or twenty. Deflate's own limit is 1032.
const MAX_RATIO: u64 = 100;

pub(crate) fn most_unpacked(packed: u64) -> u64 {
    packed.saturating_mul(MAX_RATIO).saturating_add(FREE_BYTES)
}

pub(crate) fn require_modest(path: &Path, packed: u64, unpacked: u64) -> Result<()> {
    if unpacked > most_unpacked(packed) {
        let cause = format!(
            "{packed} of its bytes expand to {unpacked}, past the limit of 256 MiB and {MAX_RATIO} times their size; \
             if it is sound, store it uncompressed"
        );
        return Err(bad_file(path, cause));
    }
    Ok(())
}
