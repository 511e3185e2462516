//! Decoding some pages once, to learn where each value lies. From then on a value is read by itself.

use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::Compression;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::ByteArrayType;
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;
use stoker_core::{Error, Result};

use super::guarded;
use super::snappy::{self, SnappyPage};
use crate::cache::{Cache, Unpacked};
use crate::expansion::most_unpacked;
use crate::index_cache::Footprint;
use crate::threads::Allowance;
use crate::{Object, Part};

/// The bytes of all the pages that are being decoded.
static DECODING: Allowance = Allowance::new(512 << 20);
const ROWS_AT_A_TIME: usize = 64;
/// What a survey keeps of a page: its objects, and with Snappy 16 bytes or more for each 64 KiB.
const PAGE_BYTES: usize = 512;
const PAGE_RATIO: usize = 2048;

type Parsed<T> = parquet::errors::Result<T>;

/// Consecutive pages of a binary column, which can be decoded without any others.
#[derive(Clone)]
pub(super) struct Pages {
    pub file: Arc<dyn Object>,
    pub chunk: Arc<ColumnChunkMetaData>,
    pub range: Range<u64>,
    pub rows: usize,
}

/// A value's place in a decompressed page.
#[derive(Clone, Copy)]
struct Spot {
    page: u32,
    start: u32,
    len: u32,
}

struct Decoded {
    /// Each page's content as the file has it, where that is, and the page.
    stored: Vec<(u64, Bytes, Page)>,
    /// Their contents decompressed, and then each value that is in no page as it is.
    pages: Vec<Bytes>,
    spots: Vec<Option<Spot>>,
}

/// Where `part` lies in `whole`, if it is a view of the same memory.
fn offset_in(whole: &[u8], part: &[u8]) -> Option<usize> {
    let offset = part.as_ptr().addr().checked_sub(whole.as_ptr().addr())?;
    (offset + part.len() <= whole.len()).then_some(offset)
}

impl Pages {
    fn with_decoded<T>(&self, work: impl FnOnce(Decoded) -> Result<T>) -> Result<T> {
        DECODING.spend(2 * (self.range.end - self.range.start), || {
            let bytes = Bytes::from(self.file.read(self.range.clone())?);
            work(guarded(self.file.path(), || self.decode(&bytes))?)
        })
    }

    fn reader(
        &self,
        bytes: &Bytes,
        compression: Compression,
    ) -> Parsed<SerializedPageReader<Bytes>> {
        let chunk = (*self.chunk)
            .clone()
            .into_builder()
            .set_dictionary_page_offset(None)
            .set_data_page_offset(0);
        let chunk = chunk
            .set_total_compressed_size(bytes.len() as i64)
            .set_compression(compression)
            .build()?;
        SerializedPageReader::new(bytes.clone().into(), &chunk, self.rows, None)
    }

    fn decode(&self, bytes: &Bytes) -> Parsed<Decoded> {
        let mut budget = most_unpacked(bytes.len() as u64);
        let mut reserve = |len: usize| {
            budget = budget
                .checked_sub(len as u64)
                .ok_or(ParquetError::General("it expands past the limit".into()))?;
            Parsed::Ok(())
        };
        // The crate does not tell where a page lies, but its content is a view of `bytes`.
        let mut stored = Vec::new();
        let mut decompressing = self.reader(bytes, self.chunk.compression())?;
        for raw in self.reader(bytes, Compression::UNCOMPRESSED)? {
            let raw = raw?;
            let content = raw.buffer().clone();
            let page = match self.chunk.compression() {
                Compression::UNCOMPRESSED => raw,
                Compression::SNAPPY => snappy::decompress(raw)?,
                _ => {
                    decompressing.next().ok_or(ParquetError::EOF("a page is missing".into()))??
                }
            };
            reserve(page.buffer().len())?;
            stored.push((
                self.range.start + offset_in(bytes, &content).unwrap_or(0) as u64,
                content,
                page,
            ));
        }
        let decompressed: Vec<_> = stored.iter().map(|(.., page)| page.clone()).collect();
        let mut pages: Vec<_> = decompressed.iter().map(|page| page.buffer().clone()).collect();

        let leaf = self.chunk.column_descr_ptr();
        let mut reader = ColumnReaderImpl::<ByteArrayType>::new(
            leaf.clone(),
            Box::new(Replay(decompressed.into_iter())),
        );
        let (mut spots, mut values, mut levels) = (Vec::new(), Vec::new(), Vec::new());
        while spots.len() <= self.rows
            && let (rows @ 1.., ..) =
                reader.read_records(ROWS_AT_A_TIME, Some(&mut levels), None, &mut values)?
        {
            // A column that cannot be null has no levels.
            levels.resize(rows, leaf.max_def_level());
            let mut values = values.drain(..);
            for level in levels.drain(..) {
                let Some(value) = (level == leaf.max_def_level()).then(|| values.next()).flatten()
                else {
                    spots.push(None);
                    continue;
                };
                let found = pages[..stored.len()]
                    .iter()
                    .enumerate()
                    .find_map(|(page, bytes)| Some((page, offset_in(bytes, value.data())?)));
                let (page, start) = found.unwrap_or((pages.len(), 0));
                spots.push(Some(Spot {
                    page: page as u32,
                    start: start as u32,
                    len: value.len() as u32,
                }));
                if found.is_none() {
                    reserve(value.len())?;
                    pages.push(value.data().to_vec().into());
                }
            }
        }
        if spots.len() != self.rows {
            return Err(ParquetError::General(format!(
                "a page has {} rows, not {}",
                spots.len(),
                self.rows
            )));
        }
        spots.shrink_to_fit();
        Ok(Decoded { stored, pages, spots })
    }

    fn part(&self, whole: &Arc<dyn Object>, start: u64, len: usize) -> Arc<dyn Object> {
        Arc::new(Part {
            path: self.file.path().into(),
            whole: whole.clone(),
            range: start..start + len as u64,
        })
    }

    /// Each page as an object that reads from the file, if all of them can be read in part.
    fn in_place(&self, Decoded { stored, pages, .. }: &Decoded) -> Option<Vec<Arc<dyn Object>>> {
        let in_place = |(start, stored, page): &(u64, Bytes, Page)| {
            let part = self.part(&self.file, *start, stored.len());
            match self.chunk.compression() {
                _ if stored.as_ptr() == page.buffer().as_ptr() => Some(part),
                Compression::SNAPPY => Some(Arc::new(SnappyPage::new(part, stored, page)?) as _),
                _ => None,
            }
        };
        (stored.len() == pages.len()).then(|| stored.iter().map(in_place).collect())?
    }

    /// Each page as an object that reads from the disk cache.
    fn unpacked(&self, decoded: &Decoded, cache: &Arc<Cache>) -> Result<Vec<Arc<dyn Object>>> {
        fn write(decoded: &Decoded, output: &mut dyn Write) -> Result<()> {
            decoded.pages.iter().try_for_each(|page| output.write_all(page)).map_err(Error::other)
        }
        let (version, own) =
            (format!("{} pages 1 {:?}", self.file.version(), self.range), self.clone());
        let ((), size) = Unpacked::first_pass(cache, &version, |output| write(decoded, output))?;
        let again =
            move |output: &mut dyn Write| own.with_decoded(|decoded| write(&decoded, output));
        let whole: Arc<dyn Object> =
            Arc::new(Unpacked::new(self.file.path(), size, version, cache, again));
        let mut end = 0;
        let next_part = |page: &Bytes| {
            end += page.len() as u64;
            self.part(&whole, end - page.len() as u64, page.len())
        };
        Ok(decoded.pages.iter().map(next_part).collect())
    }
}

pub(super) struct Survey {
    pages: Vec<Arc<dyn Object>>,
    spots: Vec<Option<Spot>>,
}

/// A range of an object.
pub(super) type Located = (Arc<dyn Object>, Range<u64>);

impl Survey {
    pub fn of(source: &Pages, cache: &Arc<Cache>) -> Result<(Self, Footprint)> {
        source.with_decoded(|decoded| {
            let pages =
                source.in_place(&decoded).map_or_else(|| source.unpacked(&decoded, cache), Ok)?;
            let of_pages = decoded.pages.iter().map(|page| PAGE_BYTES + page.len() / PAGE_RATIO);
            let bytes = size_of_val(&decoded.spots[..]) + of_pages.sum::<usize>();
            Ok((Self { pages, spots: decoded.spots }, Footprint { bytes, samples: source.rows }))
        })
    }

    pub fn find(&self, row: usize) -> Option<Located> {
        let Spot { page, start, len } = self.spots[row]?;
        Some((self.pages[page as usize].clone(), start.into()..u64::from(start) + u64::from(len)))
    }
}

/// Gives pages that have been read already.
struct Replay(std::vec::IntoIter<Page>);

impl Iterator for Replay {
    type Item = Parsed<Page>;

    fn next(&mut self) -> Option<Parsed<Page>> {
        self.0.next().map(Ok)
    }
}

impl PageReader for Replay {
    fn get_next_page(&mut self) -> Parsed<Option<Page>> {
        Ok(self.0.next())
    }

    fn peek_next_page(&mut self) -> Parsed<Option<PageMetadata>> {
        let about = |page: &Page| PageMetadata {
            num_rows: None,
            num_levels: Some(page.num_values() as usize),
            is_dict: page.is_dictionary_page(),
        };
        Ok(self.0.as_slice().first().map(about))
    }

    fn skip_next_page(&mut self) -> Parsed<()> {
        self.get_next_page().map(drop)
    }
}
