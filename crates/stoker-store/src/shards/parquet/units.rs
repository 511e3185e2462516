//! The least that must be read of a binary column to find a row in it: a page, if the file has an
//! index of them and no dictionary, and otherwise the row group's whole chunk.

use std::ops::Range;
use std::sync::Arc;

use parquet::basic::Encoding;
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};
use parquet::file::page_index::index_reader::decode_offset_index;
use stoker_core::Result;

use super::cells::range_of;
use super::survey::{Located, Pages, Survey};
use super::{damaged, guarded};
use crate::index_cache::{Cached, Footprint};
use crate::shards::{BLOCK_BYTES, Block};
use crate::{Object, Tree};

/// What a unit and a chunk's metadata take, with what they point to.
const UNIT_BYTES: usize = size_of::<Unit>() + 64;
const CHUNK_BYTES: usize = size_of::<ColumnChunkMetaData>() + 256;

struct Unit {
    rows: Range<usize>,
    pages: Pages,
    survey: Cached<Survey>,
}

pub(super) struct Units {
    units: Vec<Unit>,
}

fn index_range(chunk: &ColumnChunkMetaData) -> Option<Range<u64>> {
    let has_dictionary = chunk
        .encodings()
        .any(|encoding| matches!(encoding, Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY));
    chunk.offset_index_range().filter(|_| !has_dictionary)
}

impl Units {
    pub fn of(
        file: &Arc<dyn Object>,
        groups: &[RowGroupMetaData],
        leaf: usize,
    ) -> Result<(Self, Footprint)> {
        let index_ranges: Vec<_> = guarded(file.path(), || {
            Ok(groups.iter().map(|group| index_range(group.column(leaf))).collect())
        })?;
        let mut indexes =
            file.gather(&index_ranges.iter().flatten().cloned().collect::<Vec<_>>())?.into_iter();
        let (mut units, mut group_start) = (Vec::new(), 0);
        for (group, index_range) in groups.iter().zip(index_ranges) {
            let (chunk, len) = (Arc::new(group.column(leaf).clone()), group.num_rows() as usize);
            let whole = range_of(&**file, &chunk)?;
            // Each unit's first row and first byte, and then the chunk's end.
            let mut starts = match index_range.and_then(|_| indexes.next()) {
                Some(bytes) => {
                    let index = guarded(file.path(), || decode_offset_index(&bytes))?;
                    index
                        .page_locations()
                        .iter()
                        .map(|page| (page.first_row_index as usize, page.offset as u64))
                        .collect()
                }
                None => vec![(0, whole.start)],
            };
            starts.push((len, whole.end));
            if starts[0].0 != 0
                || !starts.is_sorted_by(|one, next| one.0 <= next.0 && one.1 <= next.1)
            {
                return Err(damaged(file.path(), "its index of pages is out of order"));
            }
            for &[(first_row, start), (end_row, end)] in starts.array_windows() {
                let pages = Pages {
                    file: file.clone(),
                    chunk: chunk.clone(),
                    range: start..end,
                    rows: end_row - first_row,
                };
                units.push(Unit {
                    rows: group_start + first_row..group_start + end_row,
                    pages,
                    survey: Cached::new(),
                });
            }
            group_start += len;
        }
        units.shrink_to_fit();
        let bytes = units.len() * UNIT_BYTES + groups.len() * CHUNK_BYTES;
        Ok((Self { units }, Footprint { bytes, samples: 0 }))
    }

    /// `None` for a null.
    pub fn find(&self, row: usize, tree: &Tree) -> Result<Option<Located>> {
        let Unit { rows, pages, survey } =
            &self.units[self.units.partition_point(|unit| unit.rows.end <= row)];
        Ok(survey.get(tree.indexes(), || Survey::of(pages, tree.cache()))?.find(row - rows.start))
    }

    pub fn blocks(&self) -> Vec<Block> {
        let mut blocks: Vec<Block> = Vec::new();
        for Unit { rows, pages: Pages { range, .. }, .. } in &self.units {
            let bytes = range.end - range.start;
            match blocks.last_mut().filter(|(_, so_far)| so_far + bytes / 2 < BLOCK_BYTES) {
                Some((open, so_far)) => (open.end, *so_far) = (rows.end, *so_far + bytes),
                None => blocks.push((rows.clone(), bytes)),
            }
        }
        blocks
    }
}
