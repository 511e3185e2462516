//! Reading one tar shard by its index.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use stoker_core::object::changed;
use stoker_core::{Error, ErrorKind, Result};

use super::index::{Entry, Sections};
use super::sample_table::SampleTable;
use super::samples::{Member, Sample, holds_value};
use crate::archive::tar;
use crate::shards::{BLOCK_BYTES, Block, Contents, Shard};
use crate::threads::Lazy;
use crate::{Object, Part, Tree};

/// Members that lie closer are read as one.
const NEAR: u64 = 16 << 10;

pub(super) struct TarShard {
    tree: Tree,
    path: PathBuf,
    entry: Entry,
    sections: Sections,
    content: Lazy<Arc<dyn Object>>,
    samples: SampleTable,
}

/// No fault of one sample's, so it is never skipped as a bad file.
fn not_as_indexed(path: &Path, how: &str) -> Error {
    let cause = format!(
        "it is not the shard that was indexed ({how}); restore it, or run `stoker index` again"
    );
    Error::new(ErrorKind::Io, cause).with_path(path)
}

impl TarShard {
    pub fn new(tree: &Tree, path: &Path, entry: Entry, sections: Sections) -> Self {
        Self {
            tree: tree.clone(),
            path: path.into(),
            entry,
            sections,
            content: Lazy::new(),
            samples: SampleTable::new(),
        }
    }

    /// Checks the file against its entry, and reads from it from now on.
    pub fn attach(
        &self,
        file: impl FnOnce() -> Result<Arc<dyn Object>>,
    ) -> Result<&Arc<dyn Object>> {
        self.content.get(|| match file()? {
            file if file.size() == self.entry.size => {
                Ok(tar::content(&file, self.entry.unpacked_size, self.tree.cache()))
            }
            file => Err(not_as_indexed(
                &self.path,
                &format!("it has {} bytes, not {}", file.size(), self.entry.size),
            )),
        })
    }

    fn sample(&self, row: usize) -> Result<Sample> {
        self.samples.get(row, &self.tree, &self.path, &self.entry, &self.sections)
    }

    fn member_path(&self, key: &str, column: usize) -> PathBuf {
        let name = match self.contents().files[column].name.as_str() {
            "" => key.into(),
            field => format!("{key}.{field}"),
        };
        self.path.join(crate::volume::harmless(&name))
    }
}

impl Shard for TarShard {
    fn path(&self) -> &Path {
        &self.path
    }

    fn tree(&self) -> &Tree {
        &self.tree
    }

    fn contents(&self) -> &Contents {
        &self.entry.contents
    }

    fn cells(&self, column: usize) -> Result<Vec<Value>> {
        self.sections.read(&self.entry, Some(column))
    }

    fn json(&self, column: usize) -> Result<Vec<u8>> {
        self.sections.json(&self.entry, column)
    }

    fn file_path(&self, row: usize, column: usize) -> PathBuf {
        let key = self.sample(row).map_or_else(|_| row.to_string().into(), |sample| sample.key);
        self.member_path(&key, column)
    }

    fn open(&self, row: usize, column: usize) -> Result<Arc<dyn Object>> {
        let gone = |error: Error| {
            if error.kind() == ErrorKind::NotFound {
                changed(&self.path, "it has gone")
            } else {
                error
            }
        };
        let whole = self.attach(|| self.tree.open(&self.path).map_err(gone))?.clone();
        let Sample { key, members } = self.sample(row)?;
        let own = members.iter().find(|member| member.column == column);
        let Member { range, checksum, .. } =
            own.ok_or_else(|| not_as_indexed(&self.path, "a member is missing"))?;
        let part = Part { path: self.member_path(&key, column), whole, range: range.clone() };
        if checksum.is_none() {
            return Ok(Arc::new(part));
        }
        // The labels came from the index, so they are checked along with the image.
        let gave_value = |member: &Member| {
            self.contents().files.get(member.column).is_some_and(|file| holds_value(&file.name))
        };
        let checked = members.iter().filter(|member| member.column == column || gave_value(member));
        let checks =
            checked.filter_map(|member| Some((member.range.clone(), member.checksum?))).collect();
        Ok(Arc::new(Checked { part, checks }))
    }

    fn blocks(&self, _: usize) -> Result<Vec<Block>> {
        let (Entry { size, unpacked_size, .. }, len) = (&self.entry, self.contents().len() as u64);
        // A gzipped shard can only be read whole.
        let count = if unpacked_size.is_some() {
            1
        } else {
            ((size + BLOCK_BYTES / 2) / BLOCK_BYTES).clamp(1, len.max(1))
        };
        let start = |block: u64| (len * block / count) as usize;
        Ok((0..count)
            .map(|block| (start(block)..start(block + 1), unpacked_size.unwrap_or(*size) / count))
            .collect())
    }
}

/// A member that is read together with the others that have a checksum.
struct Checked {
    part: Part,
    checks: Vec<(std::ops::Range<u64>, u32)>,
}

impl Object for Checked {
    fn path(&self) -> &Path {
        self.part.path()
    }

    fn size(&self) -> u64 {
        self.part.size()
    }

    fn version(&self) -> String {
        self.part.version()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let Part { whole, range: own, .. } = &self.part;
        self.checks.iter().try_for_each(|(range, _)| whole.require_within(range))?;
        for near in self
            .checks
            .chunk_by(|(one, _), (next, _)| (one.end..one.end + NEAR).contains(&next.start))
        {
            let start = near[0].0.start;
            let bytes = whole.read(start..near[near.len() - 1].0.end)?;
            for (range, checksum) in near {
                let content = &bytes[(range.start - start) as usize..(range.end - start) as usize];
                if crc32fast::hash(content) != *checksum {
                    return Err(not_as_indexed(
                        whole.path(),
                        &format!(
                            "the sample of {:?} differs",
                            self.path().file_name().unwrap_or_default()
                        ),
                    ));
                }
                if range == own {
                    buffer.copy_from_slice(&content[offset as usize..][..buffer.len()]);
                }
            }
        }
        Ok(())
    }

    fn is_remote(&self) -> bool {
        self.part.is_remote()
    }
}
