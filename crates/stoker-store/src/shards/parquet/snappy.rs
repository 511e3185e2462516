//! Reading part of a page that is compressed with Snappy, as most of the Hub's images are.
//!
//! Snappy's compressors work on fragments of 64 KiB, each by itself. The format does not promise
//! that, so it is checked for each page.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use parquet::column::page::Page;
use stoker_core::Result;
use stoker_core::object::zeros;

use super::damaged;
use crate::Object;

const FRAGMENT: usize = 1 << 16;
/// A length has seven bits in each byte.
const LONGEST_LENGTH: usize = 5;
/// Three bytes give at most 64.
const MAX_RATIO: usize = 22;
/// Shorter literals are not worth remembering.
const LONG_LITERAL: usize = FRAGMENT / 8;

pub(super) struct SnappyPage {
    stored: Arc<dyn Object>,
    plain_start: usize,
    /// What the rest decompresses to.
    len: usize,
    /// Where each fragment starts in `stored`, and then the end.
    fragments: Vec<u32>,
    /// What is stored as it is, like nearly all of an image file, and where that starts in `stored`.
    literals: Vec<(Range<u32>, u32)>,
}

/// The bytes that an element takes, those that it gives, and how far back it copies them from.
fn element(bytes: &[u8]) -> Option<[usize; 3]> {
    let tag = usize::from(*bytes.first()?);
    let number = |len: usize| {
        Some(bytes.get(1..=len)?.iter().rfold(0, |number, &byte| number << 8 | usize::from(byte)))
    };
    Some(match (tag & 3, tag >> 2) {
        (0, short @ ..60) => [short + 2, short + 1, 0],
        (0, long) => number(long - 59).map(|len| [long - 57 + len, len + 1, 0])?,
        (1, rest) => [2, 4 + (rest & 7), (tag >> 5) << 8 | number(1)?],
        (2, rest) => [3, rest + 1, number(2)?],
        (_, rest) => [5, rest + 1, number(4)?],
    })
}

/// Writes Snappy's header so that it ends where `space` does, and gives its start.
fn write_length(len: usize, space: &mut [u8]) -> usize {
    let start = space.len() - (len.max(1).ilog2() as usize / 7 + 1);
    for (position, byte) in space[start..].iter_mut().enumerate() {
        *byte = (len >> (7 * position)) as u8 & 0x7f
            | if len >> (7 * position) > 0x7f { 0x80 } else { 0 };
    }
    start
}

/// A page of version 2 starts with levels, which are not compressed, and nor may the rest be.
fn plain_start(page: &Page) -> usize {
    match *page {
        Page::DataPageV2 { is_compressed: false, ref buf, .. } => buf.len(),
        Page::DataPageV2 { def_levels_byte_len, rep_levels_byte_len, .. } => {
            def_levels_byte_len as usize + rep_levels_byte_len as usize
        }
        _ => 0,
    }
}

/// As the `parquet` crate would, but into memory from [`zeros`].
pub(super) fn decompress(mut page: Page) -> parquet::errors::Result<Page> {
    let start = plain_start(&page);
    let (Page::DataPage { buf, .. }
    | Page::DataPageV2 { buf, .. }
    | Page::DictionaryPage { buf, .. }) = &mut page;
    if let Some((plain, packed @ [_, ..])) = buf.split_at_checked(start) {
        let len = snap::raw::decompress_len(packed)?.min(packed.len().saturating_mul(MAX_RATIO));
        let mut content = zeros((start + len) as u64).map_err(std::io::Error::other)?;
        content[..start].copy_from_slice(plain);
        snap::raw::Decoder::new().decompress(packed, &mut content[start..])?;
        *buf = content.into();
    }
    Ok(page)
}

impl SnappyPage {
    /// `stored` has `bytes`, which are known to decompress to `page`. `None` if its fragments depend on each other.
    pub fn new(stored: Arc<dyn Object>, bytes: &[u8], page: &Page) -> Option<Self> {
        let plain_start = plain_start(page);
        let header = bytes
            .get(plain_start..)?
            .iter()
            .position(|byte| byte & 0x80 == 0)
            .map_or(0, |last| last + 1);
        let (mut at, mut len, mut fragments) = (plain_start + header, 0, Vec::new());
        let mut literals = Vec::new();
        while at < bytes.len() {
            let ([taken, given, back], within) = (element(&bytes[at..])?, len % FRAGMENT);
            if back > within || within + given > FRAGMENT {
                return None;
            }
            fragments.extend((within == 0).then_some(at as u32));
            if back == 0 && given >= LONG_LITERAL {
                literals.push((len as u32..(len + given) as u32, (at + taken - given) as u32));
            }
            (at, len) = (at + taken, len + given);
        }
        fragments.push(at as u32);
        (plain_start + len == page.buffer().len()).then_some(Self {
            stored,
            plain_start,
            len,
            fragments,
            literals,
        })
    }
}

impl Object for SnappyPage {
    fn path(&self) -> &Path {
        self.stored.path()
    }

    fn size(&self) -> u64 {
        (self.plain_start + self.len) as u64
    }

    fn version(&self) -> String {
        format!("{} decompressed", self.stored.version())
    }

    /// Only values are read, and they lie past the levels.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let Some(start) =
            (offset as usize).checked_sub(self.plain_start).filter(|_| !buffer.is_empty())
        else {
            return Ok(());
        };
        let holder =
            self.literals.partition_point(|(span, _)| (span.end as usize) < start + buffer.len());
        if let Some((span, stored)) = self.literals.get(holder)
            && let Some(within) = start.checked_sub(span.start as usize)
        {
            return self.stored.read_at(u64::from(*stored) + within as u64, buffer);
        }
        let (first, end) = (start / FRAGMENT, (start + buffer.len()).div_ceil(FRAGMENT));
        let mut packed =
            vec![0; LONGEST_LENGTH + (self.fragments[end] - self.fragments[first]) as usize];
        self.stored.read_at(self.fragments[first].into(), &mut packed[LONGEST_LENGTH..])?;
        let header = write_length(
            (end * FRAGMENT).min(self.len) - first * FRAGMENT,
            &mut packed[..LONGEST_LENGTH],
        );
        let unpacked = snap::raw::Decoder::new().decompress_vec(&packed[header..]);
        let unpacked = unpacked.map_err(|error| damaged(self.path(), &error.to_string()))?;
        buffer.copy_from_slice(&unpacked[start % FRAGMENT..][..buffer.len()]);
        Ok(())
    }

    fn is_remote(&self) -> bool {
        self.stored.is_remote()
    }
}
