//! A tar file has no directory, so one is made by walking its headers.

use std::collections::HashMap;
use std::io::{self, BufRead, Read, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use flate2::bufread::MultiGzDecoder;
use serde::{Deserialize, Serialize};
use stoker_core::failure::{bad_file, failed_read};
use stoker_core::{Error, ErrorKind, Result, warn};
use tar::EntryType;

use crate::cache::{Cache, Key, Unpacked};
use crate::expansion::require_modest;
use crate::progress::progress_bar;
use crate::volume::{harmless, name_within};
use crate::{Object, Reader, packed_json};

const RECORD: u64 = 512;
/// A request for each header would be slower than reading a remote file whole, several requests at a time.
const REMOTE_STEP: u64 = 16 << 20;
/// A label and the headers round it.
const LOCAL_STEP: u64 = 8 << 10;

#[derive(Serialize, Deserialize)]
pub(crate) struct Directory {
    /// In the file's order. A link has its target's range.
    pub members: Vec<(String, Range<u64>)>,
    /// Set if the file is gzipped. The ranges are then of what it unpacks to.
    pub unpacked_size: Option<u64>,
}

/// It is shown each member's name, range and content.
pub(crate) type Visit<'a> = &'a mut dyn FnMut(&str, Range<u64>, &mut dyn Read) -> io::Result<()>;

impl Directory {
    /// From the cache, if the file has been walked before.
    pub fn kept(file: &Arc<dyn Object>, cache: &Cache) -> Result<Self> {
        let key = Key::of_index(&format!("tar directory 1 of {}", file.version()));
        cache.get_or_make(
            &key,
            |bytes| packed_json::parse(bytes).ok(),
            || {
                if file.is_remote() {
                    let notice =
                        "a tar file has no index, so it is read whole once, into the disk cache";
                    warn(Error::new(ErrorKind::Other, notice).with_path(file.path()));
                }
                let bar = progress_bar(file.size(), "indexing");
                let directory = Self::walk(file, cache, &mut |_, range, _| {
                    bar.set_position(range.end);
                    Ok(())
                })?;
                let bytes = packed_json::to_bytes(&directory);
                Ok((directory, bytes))
            },
        )
    }

    pub fn walk(file: &Arc<dyn Object>, cache: &Cache, visit: Visit) -> Result<Self> {
        let (path, step) = (file.path(), if file.is_remote() { REMOTE_STEP } else { LOCAL_STEP });
        let mut reader = Reader::new(file.clone(), step);
        let failed = |error| failed_read(path, error);
        let ((members, end), unpacked_size) = if reader
            .fill_buf()
            .map_err(failed)?
            .starts_with(b"\x1f\x8b")
        {
            let (walked, size) = Unpacked::first_pass(cache, &gunzipped_version(file), |copy| {
                let mut archive = concatenated(Gunzip::reading(file, reader, copy));
                read_members(archive.entries(), visit).map_err(failed)
            })?;
            (walked, Some(size))
        } else {
            (read_members(concatenated(reader).entries_with_seek(), visit).map_err(failed)?, None)
        };
        // A file that was cut between two members shows it only by the lack of its closing zeros.
        if end.next_multiple_of(RECORD) + RECORD > unpacked_size.unwrap_or(file.size()) {
            return Err(bad_file(path, "it is cut short; replace it with a whole copy"));
        }
        Ok(Self { members, unpacked_size })
    }
}

/// Zeros do not end it, so that files joined by `cat` are read whole.
fn concatenated<R: Read>(reader: R) -> tar::Archive<R> {
    let mut archive = tar::Archive::new(reader);
    archive.set_ignore_zeros(true);
    archive
}

type Members = Vec<(String, Range<u64>)>;

/// Lists the members, and gives where the last one ends.
fn read_members<R: Read>(
    entries: io::Result<tar::Entries<R>>,
    visit: Visit,
) -> io::Result<(Members, u64)> {
    let (mut members, mut links, mut end) = (Vec::new(), Vec::new(), 0);
    for entry in entries? {
        let mut entry = entry?;
        let (raw_name, start) =
            (String::from_utf8_lossy(&entry.path_bytes()).into_owned(), entry.raw_file_position());
        let name = harmless(&raw_name);
        end = start.saturating_add(entry.size()).min(u64::MAX / 2);
        let target =
            String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into_owned();
        match entry.header().entry_type() {
            EntryType::Regular | EntryType::Continuous if !raw_name.ends_with('/') => {
                visit(&name, start..end, &mut entry)?
            }
            EntryType::Link => links.push((members.len(), Some(harmless(&target)))),
            EntryType::Symlink if target.starts_with('/') => links.push((members.len(), None)),
            EntryType::Symlink => {
                links.push((members.len(), name_within(&Path::new(&name).with_file_name(target))))
            }
            EntryType::GNUSparse => {
                let cause = format!(
                    "{name:?} is stored sparse, which is not supported; make the file again without --sparse"
                );
                return Err(io::Error::other(Error::new(ErrorKind::BadFile, cause)));
            }
            _ => continue,
        }
        members.push((name, start..end));
    }
    if !links.is_empty() {
        let ranges: HashMap<_, _> = members.iter().cloned().collect();
        // A link that leads out of the archive stays an empty file, which fails aloud if it is read.
        for (position, target) in links {
            members[position].1 =
                target.and_then(|target| ranges.get(&target).cloned()).unwrap_or(0..0);
        }
    }
    Ok((members, end))
}

fn gunzipped_version(file: &Arc<dyn Object>) -> String {
    format!("{} gunzipped", file.version())
}

/// What the ranges of a [`Directory`] are of.
pub(crate) fn content(
    file: &Arc<dyn Object>,
    unpacked_size: Option<u64>,
    cache: &Arc<Cache>,
) -> Arc<dyn Object> {
    let (Some(size), packed) = (unpacked_size, file.clone()) else { return file.clone() };
    Arc::new(Unpacked::new(file.path(), size, gunzipped_version(file), cache, move |copy| {
        let mut content = Gunzip::reading(&packed, Reader::new(packed.clone(), REMOTE_STEP), copy);
        io::copy(&mut content, &mut io::sink())
            .map(drop)
            .map_err(|error| failed_read(packed.path(), error))
    }))
}

/// Unpacks within the limit on expansion, and copies what it gives.
struct Gunzip<'a> {
    path: &'a Path,
    decoder: MultiGzDecoder<Reader>,
    unpacked: u64,
    copy: &'a mut dyn Write,
}

impl<'a> Gunzip<'a> {
    fn reading(
        file: &'a Arc<dyn Object>,
        reader: Reader,
        copy: &'a mut dyn Write,
    ) -> impl Read + 'a {
        let gunzip =
            Self { path: file.path(), decoder: MultiGzDecoder::new(reader), unpacked: 0, copy };
        io::BufReader::with_capacity(128 << 10, gunzip)
    }
}

impl Read for Gunzip<'_> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let len = self.decoder.read(output)?;
        self.unpacked += len as u64;
        let packed = io::Seek::stream_position(self.decoder.get_mut())?;
        require_modest(self.path, packed, self.unpacked).map_err(io::Error::other)?;
        self.copy.write_all(&output[..len])?;
        Ok(len)
    }
}
