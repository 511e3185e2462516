//! The marker segments between a file's scans. See T.81, annex B.

use crate::error::CUT_SHORT;
use crate::frame::{Colors, Frame, Process, Scan, ScanComponent, nibbles, number};
use crate::huffman::Definition;
use crate::idct::Block;
use crate::{Error, Flaw, Result};

pub(crate) const START_OF_IMAGE: u8 = 0xd8;
pub(crate) const END_OF_IMAGE: u8 = 0xd9;
pub(crate) const START_OF_SCAN: u8 = 0xda;
pub(crate) const HUFFMAN_TABLES: u8 = 0xc4;
pub(crate) const QUANTISATION_TABLES: u8 = 0xdb;
pub(crate) const RESTART_INTERVAL: u8 = 0xdd;
const NUMBER_OF_LINES: u8 = 0xdc;
const ARITHMETIC_CONDITIONING: u8 = 0xcc;
const COMMENT: u8 = 0xfe;
/// The most blocks that the standard allows in an MCU.
const MAX_MCU_BLOCKS: usize = 10;

/// The typical tables of annex K.3, as a segment. Frames of Motion JPEG leave them out.
pub(crate) const TYPICAL_HUFFMAN_TABLES: &[u8] = b"\
    \x00\x00\x01\x05\x01\x01\x01\x01\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x01\x02\x03\x04\x05\
    \x06\x07\x08\x09\x0a\x0b\x10\x00\x02\x01\x03\x03\x02\x04\x03\x05\x05\x04\x04\x00\x00\x01\x7d\
    \x01\x02\x03\x00\x04\x11\x05\x12\x21\x31\x41\x06\x13\x51\x61\x07\x22\x71\x14\x32\x81\x91\xa1\
    \x08\x23\x42\xb1\xc1\x15\x52\xd1\xf0\x24\x33\x62\x72\x82\x09\x0a\x16\x17\x18\x19\x1a\x25\x26\
    \x27\x28\x29\x2a\x34\x35\x36\x37\x38\x39\x3a\x43\x44\x45\x46\x47\x48\x49\x4a\x53\x54\x55\x56\
    \x57\x58\x59\x5a\x63\x64\x65\x66\x67\x68\x69\x6a\x73\x74\x75\x76\x77\x78\x79\x7a\x83\x84\x85\
    \x86\x87\x88\x89\x8a\x92\x93\x94\x95\x96\x97\x98\x99\x9a\xa2\xa3\xa4\xa5\xa6\xa7\xa8\xa9\xaa\
    \xb2\xb3\xb4\xb5\xb6\xb7\xb8\xb9\xba\xc2\xc3\xc4\xc5\xc6\xc7\xc8\xc9\xca\xd2\xd3\xd4\xd5\xd6\
    \xd7\xd8\xd9\xda\xe1\xe2\xe3\xe4\xe5\xe6\xe7\xe8\xe9\xea\xf1\xf2\xf3\xf4\xf5\xf6\xf7\xf8\xf9\
    \xfa\x01\x00\x03\x01\x01\x01\x01\x01\x01\x01\x01\x01\x00\x00\x00\x00\x00\x00\x01\x02\x03\x04\
    \x05\x06\x07\x08\x09\x0a\x0b\x11\x00\x02\x01\x02\x04\x04\x03\x04\x07\x05\x04\x04\x00\x01\x02\
    \x77\x00\x01\x02\x03\x11\x04\x05\x21\x31\x06\x12\x41\x51\x07\x61\x71\x13\x22\x32\x81\x08\x14\
    \x42\x91\xa1\xb1\xc1\x09\x23\x33\x52\xf0\x15\x62\x72\xd1\x0a\x16\x24\x34\xe1\x25\xf1\x17\x18\
    \x19\x1a\x26\x27\x28\x29\x2a\x35\x36\x37\x38\x39\x3a\x43\x44\x45\x46\x47\x48\x49\x4a\x53\x54\
    \x55\x56\x57\x58\x59\x5a\x63\x64\x65\x66\x67\x68\x69\x6a\x73\x74\x75\x76\x77\x78\x79\x7a\x82\
    \x83\x84\x85\x86\x87\x88\x89\x8a\x92\x93\x94\x95\x96\x97\x98\x99\x9a\xa2\xa3\xa4\xa5\xa6\xa7\
    \xa8\xa9\xaa\xb2\xb3\xb4\xb5\xb6\xb7\xb8\xb9\xba\xc2\xc3\xc4\xc5\xc6\xc7\xc8\xc9\xca\xd2\xd3\
    \xd4\xd5\xd6\xd7\xd8\xd9\xda\xe2\xe3\xe4\xe5\xe6\xe7\xe8\xe9\xea\xf2\xf3\xf4\xf5\xf6\xf7\xf8\
    \xf9\xfa";

/// A place in a file, and all that the segments before it have defined.
#[derive(Default)]
pub(crate) struct Segments<'a> {
    pub rest: &'a [u8],
    pub exif: Option<&'a [u8]>,
    pub xmp: Option<&'a [u8]>,
    /// The worst so far.
    pub flaw: Option<Flaw>,
    quantisation_tables: [Option<Block>; 4],
    /// DC, then AC.
    huffman_tables: [[Option<Definition<'a>>; 4]; 2],
    restart_interval: usize,
    adobe_transform: Option<u8>,
    is_jfif: bool,
}

impl<'a> Segments<'a> {
    pub fn up_to_first_scan(file: &'a [u8]) -> Result<(Self, Frame, Scan<'a>)> {
        let rest = file.strip_prefix(&[0xff, START_OF_IMAGE]);
        let rest = rest.ok_or(Error::Damaged("it has no start marker"))?;
        let mut segments = Self { rest, ..Self::default() };
        segments.define_huffman_tables(TYPICAL_HUFFMAN_TABLES);
        let mut frame = match segments.next_header()?.ok_or(CUT_SHORT)? {
            (START_OF_SCAN, _) => return Err(Error::Damaged("it has no frame header")),
            (marker, segment) => Frame::parse(marker, segment)?,
        };
        let scan = segments.next_scan(&frame)?.ok_or(CUT_SHORT)?;
        if frame.height == 0 {
            frame.height = late_height(segments.rest).ok_or(Error::Damaged("it has no height"))?;
        }
        frame.colors = match (frame.colors, segments.adobe_transform) {
            (Colors::Rgb | Colors::YCbCr, _) if segments.is_jfif => Colors::YCbCr,
            (Colors::YCbCr, Some(0)) => Colors::Rgb,
            (Colors::Rgb, Some(1..)) => Colors::YCbCr,
            (Colors::Cmyk, Some(1..)) => Colors::Ycck,
            (by_components, _) => by_components,
        };
        if let (3, Some(2..)) | (4, Some(1 | 3..)) =
            (frame.components.len(), segments.adobe_transform)
        {
            segments.note(Flaw::AdobeTransform);
        }
        Ok((segments, frame, scan))
    }

    /// `None` at the end of the image. After a scan's header, `rest` starts at its data.
    pub fn next_scan(&mut self, frame: &Frame) -> Result<Option<Scan<'a>>> {
        let invalid = Error::Damaged("a scan's header is not valid");
        match self.next_header()? {
            Some((START_OF_SCAN, segment)) => self.scan(frame, segment).map(Some).ok_or(invalid),
            Some(_) => Err(Error::Damaged("it has a second frame header")),
            None => Ok(None),
        }
    }

    pub fn note(&mut self, flaw: Flaw) {
        self.flaw = self.flaw.max(Some(flaw));
    }

    /// Takes in tables and metadata, up to the next header of a frame or a scan.
    fn next_header(&mut self) -> Result<Option<(u8, &'a [u8])>> {
        loop {
            let marker = match self.next_marker() {
                Some(END_OF_IMAGE) => return Ok(None),
                // These have no segment, and mean nothing outside a scan.
                Some(0x01 | 0xd0..=0xd7) => continue,
                Some(marker) => marker,
                None => {
                    self.note(Flaw::NoEndMarker);
                    return Ok(None);
                }
            };
            let (&len, after) = self.rest.split_first_chunk().ok_or(CUT_SHORT)?;
            let segment;
            (segment, self.rest) =
                after.split_at_checked(number(len).saturating_sub(2)).ok_or(CUT_SHORT)?;
            let defined = match marker {
                HUFFMAN_TABLES => self.define_huffman_tables(segment),
                QUANTISATION_TABLES => self.define_quantisation_tables(segment),
                RESTART_INTERVAL => {
                    segment.as_array().map(|&interval| self.restart_interval = number(interval))
                }
                0xe0..=0xef => {
                    self.read_metadata(marker, segment);
                    continue;
                }
                COMMENT | NUMBER_OF_LINES | ARITHMETIC_CONDITIONING => continue,
                0xc0..=0xcf | START_OF_SCAN => return Ok(Some((marker, segment))),
                0xde => return Err(Error::Unsupported("hierarchical coding")),
                0xf7 => return Err(Error::Unsupported("JPEG-LS")),
                _ => return Err(Error::Damaged("it has an unknown marker")),
            };
            defined.ok_or(Error::Damaged("one of its tables is not valid"))?;
        }
    }

    fn next_marker(&mut self) -> Option<u8> {
        let is_marker = |pair: &[u8]| pair[0] == 0xff && !matches!(pair[1], 0 | 0xff);
        let start = self.rest.windows(2).position(is_marker)?;
        // Any number of 0xff may come before a marker.
        if let Some(last) = self.rest[..start].iter().rposition(|&byte| byte != 0xff) {
            self.note(Flaw::StrayBytes(last + 1));
        }
        let marker = self.rest[start + 1];
        self.rest = &self.rest[start + 2..];
        Some(marker)
    }

    fn read_metadata(&mut self, marker: u8, segment: &'a [u8]) {
        match marker {
            0xe0 if segment.starts_with(b"JFIF\0") => {
                self.is_jfif = true;
                if segment.get(5) != Some(&1) {
                    self.note(Flaw::JfifVersion);
                }
            }
            0xe1 => {
                self.exif = self.exif.or(segment.strip_prefix(b"Exif\0\0"));
                self.xmp = segment.strip_prefix(b"http://ns.adobe.com/xap/1.0/\0").or(self.xmp);
            }
            0xee if segment.starts_with(b"Adobe") => {
                self.adobe_transform = segment.get(11).copied()
            }
            _ => {}
        }
    }

    fn define_huffman_tables(&mut self, mut segment: &'a [u8]) -> Option<()> {
        while let Some((&id, after)) = segment.split_first() {
            let (counts, after) = after.split_first_chunk::<16>()?;
            let bytes;
            (bytes, segment) =
                after.split_at_checked(counts.iter().copied().map(usize::from).sum())?;
            let [class, slot] = nibbles(id);
            *self.huffman_tables.get_mut(class)?.get_mut(slot)? =
                Some(Definition { counts, bytes });
        }
        Some(())
    }

    fn define_quantisation_tables(&mut self, mut segment: &[u8]) -> Option<()> {
        while let Some((&id, after)) = segment.split_first() {
            let [precision @ (0 | 1), slot] = nibbles(id) else { return None };
            let (table, len) = (after.get(..64 << precision)?, 1 << precision);
            *self.quantisation_tables.get_mut(slot)? = Some(std::array::from_fn(|at| {
                table[at * len..][..len].iter().fold(0, |value, &byte| value << 8 | i16::from(byte))
            }));
            segment = &after[table.len()..];
        }
        Some(())
    }

    fn scan(&mut self, frame: &Frame, segment: &[u8]) -> Option<Scan<'a>> {
        let &[count @ 1..=4, ref selectors @ .., start, end, approximation] = segment else {
            return None;
        };
        (selectors.len() == 2 * usize::from(count)).then_some(())?;
        let mut components = Vec::<ScanComponent>::with_capacity(count.into());
        for &[id, slots] in selectors.as_chunks().0 {
            // Some encoders give every component the same id.
            let is_free = |position| components.iter().all(|taken| taken.position != position);
            let (position, component) = (0..)
                .zip(&frame.components)
                .find(|&(position, component)| component.id == id && is_free(position))?;
            let [dc_table, ac_table] = [0, 1].map(|class| {
                self.huffman_tables[class].get(nibbles(slots)[class]).copied().flatten()
            });
            let quantisation_table = self.quantisation_tables[component.quantisation_slot];
            components.push(ScanComponent { position, dc_table, ac_table, quantisation_table });
        }
        let blocks = components.iter().map(|each| frame.components[each.position].sampling);
        let blocks: usize = blocks.map(|[down, across]| down * across).sum();
        (count == 1 || blocks <= MAX_MCU_BLOCKS).then_some(())?;

        let [high_bit, low_bit] = nibbles(approximation).map(|bit| bit as u32);
        let (band, high_bit, low_bit) = if frame.process == Process::Progressive {
            let is_band =
                if start == 0 { end == 0 } else { count == 1 && (start..64).contains(&end) };
            (is_band && low_bit <= 13 && (high_bit == 0 || high_bit == low_bit + 1))
                .then_some(())?;
            (start.into()..=end.into(), high_bit, low_bit)
        } else {
            if frame.process == Process::Sequential && [start, end, approximation] != [0, 63, 0] {
                self.note(Flaw::ScanParameters);
            }
            (0..=63, 0, 0)
        };
        Some(Scan { components, band, high_bit, low_bit, restart_interval: self.restart_interval })
    }
}

/// A frame whose height is 0 gives it in a segment after its first scan.
fn late_height(scans: &[u8]) -> Option<usize> {
    let start = memchr::memmem::find(scans, &[0xff, NUMBER_OF_LINES, 0, 4])?;
    Some(number(*scans[start + 4..].first_chunk()?)).filter(|&height| height > 0)
}
