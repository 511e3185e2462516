//! A remote object, read in ranges through the disk cache.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed};

use stoker_core::{Error, ErrorKind, Result, Setting, warn};

use crate::cache::{BLOCK, Cache, Key, Piece};
use crate::threads::Allowance;
use crate::{Object, in_parallel};

/// One connection is slower than a network, so a long read is cut into requests of so many blocks.
const BLOCKS_IN_REQUEST: usize = 8;
const REQUESTS_IN_READ: usize = 8;
/// Ranges that lie closer are fetched as one, since a request costs more than these bytes.
const MERGED_GAP: u64 = 16 << 10;

/// Each takes memory and a file's handle.
static BLOCKS_IN_FLIGHT: Allowance = Allowance::new(128);

/// It gives exactly the bytes of a range that is not empty.
type Fetch = Box<dyn Fn(&Path, Range<u64>) -> Result<Vec<u8>> + Send + Sync>;

/// The cache, and whether fetching whole blocks for it pays.
///
/// It does not when data larger than the cache is read in a random order: the rest of each block is
/// evicted unread. So no more than the budget is fetched unasked, and twice what the cache has served.
pub(super) struct ReadAhead {
    pub cache: Arc<Cache>,
    credit: AtomicI64,
    has_warned: AtomicBool,
}

impl ReadAhead {
    pub fn new(cache: &Arc<Cache>) -> Self {
        Self { cache: cache.clone(), credit: 0.into(), has_warned: false.into() }
    }

    fn note_served(&self, bytes: usize) {
        self.credit.fetch_add(2 * bytes as i64, Relaxed);
    }

    fn allows(&self, surplus: u64) -> bool {
        let budget = self.cache.budget().min(1 << 60) as i64;
        let spend = |credit: i64| Some(credit - surplus as i64).filter(|left| left + budget >= 0);
        let is_allowed = self.credit.fetch_update(Relaxed, Relaxed, spend).is_ok();
        if !is_allowed && !self.has_warned.swap(true, Relaxed) {
            let cause =
                "the disk cache is too small for this order, so most samples cost a request each";
            warn(
                Error::new(ErrorKind::Io, cause)
                    .with_fix("raise {}, or use {}", [Setting::DiskCache, Setting::BlockShuffle]),
            );
        }
        is_allowed
    }
}

pub(super) struct Fetched {
    path: PathBuf,
    size: u64,
    version: String,
    ahead: Arc<ReadAhead>,
    fetch: Fetch,
}

fn span(piece: &Piece) -> Range<u64> {
    let start = piece.block * BLOCK + piece.offset as u64;
    start..start + piece.output.len() as u64
}

fn are_adjacent(one: &Piece, next: &Piece) -> bool {
    one.block + 1 == next.block
}

impl Fetched {
    pub fn new(
        path: &Path,
        size: u64,
        version: String,
        ahead: &Arc<ReadAhead>,
        fetch: impl Fn(&Path, Range<u64>) -> Result<Vec<u8>> + Send + Sync + 'static,
    ) -> Self {
        Self { path: path.into(), size, version, ahead: ahead.clone(), fetch: Box::new(fetch) }
    }

    /// Fills adjacent pieces with one request.
    fn fetch_run(&self, run: &mut [Piece]) -> Result<()> {
        let cache = &self.ahead.cache;
        let exact = span(&run[0]).start..span(&run[run.len() - 1]).end;
        let whole = exact.start / BLOCK * BLOCK..exact.end.next_multiple_of(BLOCK).min(self.size);
        let surplus = (exact.start - whole.start) + (whole.end - exact.end);
        let is_kept = cache.budget() > 0 && self.ahead.allows(surplus);
        let range = if is_kept { whole } else { exact };
        let bytes = (self.fetch)(&self.path, range.clone())?;
        for (piece, block) in run.iter().zip(bytes.chunks(BLOCK as usize)).filter(|_| is_kept) {
            cache.put(&Key::of_block(&self.version, piece.block), block);
        }
        for piece in run {
            let start = (span(piece).start - range.start) as usize;
            piece.output.copy_from_slice(&bytes[start..][..piece.output.len()]);
        }
        Ok(())
    }

    /// Fetches each piece, or waits for the thread or process that is fetching its block.
    fn fill_all(&self, mut pieces: Vec<Piece>) -> Result<()> {
        let cache = &self.ahead.cache;
        let is_missing = |piece: &mut Piece| {
            let is_served = cache.fill(&self.version, piece);
            self.ahead.note_served(if is_served { piece.output.len() } else { 0 });
            !is_served
        };
        while !pieces.is_empty() {
            let rival = BLOCKS_IN_FLIGHT.spend(pieces.len() as u64, || {
                let mut rival = None;
                let claim = |piece: &Piece| cache.claim(&Key::of_block(&self.version, piece.block));
                let claims: Vec<_> = pieces
                    .iter()
                    .map_while(|piece| claim(piece).map_err(|other| rival = Some(other)).ok())
                    .collect();
                let mut claimed: Vec<_> = pieces.drain(..claims.len()).collect();
                claimed.retain_mut(is_missing);
                claimed
                    .chunk_by_mut(are_adjacent)
                    .try_for_each(|run| self.fetch_run(run))
                    .map(|()| rival)
            })?;
            if let Some(rival) = rival {
                rival.wait();
                pieces.retain_mut(is_missing);
            }
        }
        Ok(())
    }

    /// The bytes of `ranges`, end to end.
    fn fetch_scattered(&self, ranges: &[Range<u64>]) -> Result<Vec<u8>> {
        let is_near = |one: &Range<u64>, next: &Range<u64>| {
            (one.end..=one.end + MERGED_GAP).contains(&next.start)
        };
        let fetch_near = |near: &[Range<u64>]| {
            let Range { start, end } = near[0].start..near[near.len() - 1].end;
            let requests = (start..end).step_by(BLOCKS_IN_REQUEST * BLOCK as usize);
            let fetch = |from: u64| {
                (self.fetch)(&self.path, from..end.min(from + BLOCKS_IN_REQUEST as u64 * BLOCK))
            };
            let bytes = in_parallel(requests, REQUESTS_IN_READ, fetch)?.concat();
            let part = |range: &Range<u64>| {
                &bytes[(range.start - start) as usize..(range.end - start) as usize]
            };
            Ok(near.iter().map(part).collect::<Vec<_>>().concat())
        };
        Ok(in_parallel(ranges.chunk_by(is_near), REQUESTS_IN_READ, fetch_near)?.concat())
    }
}

impl Object for Fetched {
    fn path(&self) -> &Path {
        &self.path
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn version(&self) -> String {
        self.version.clone()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let len = buffer.len();
        let missing = self.ahead.cache.read_blocks(&self.version, offset, buffer);
        self.ahead.note_served(len - missing.iter().map(|piece| piece.output.len()).sum::<usize>());
        let mut missing = missing.into_iter();
        let groups =
            std::iter::repeat_with(|| missing.by_ref().take(BLOCKS_IN_REQUEST).collect::<Vec<_>>());
        in_parallel(groups.take_while(|group| !group.is_empty()), REQUESTS_IN_READ, |group| {
            self.fill_all(group)
        })
        .map(drop)
    }

    fn is_remote(&self) -> bool {
        true
    }

    fn gather(&self, ranges: &[Range<u64>]) -> Result<Vec<Vec<u8>>> {
        ranges.iter().try_for_each(|range| self.require_within(range))?;
        let cut = |mut bytes: &[u8]| {
            let parts = ranges
                .iter()
                .map(|range| Some(bytes.split_off(..(range.end - range.start) as usize)?.to_vec()));
            parts.collect::<Option<Vec<_>>>()
        };
        let key = Key::of_index(&format!("ranges {ranges:?} of {}", self.version));
        self.ahead.cache.get_or_make(&key, cut, || {
            let bytes = self.fetch_scattered(ranges)?;
            Ok((cut(&bytes).expect("each range was fetched"), bytes))
        })
    }
}
