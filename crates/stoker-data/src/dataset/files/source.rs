//! Where each of a data set's files is, and reading one.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stoker_core::context::Context;
use stoker_store::shards::{self, BLOCK_BYTES};
use stoker_store::{FirstReads, Object, Tree};
use stoker_vision::internal::{
    JpegIndexes, decode_sample, decodes_lazily, is_windowed, open_windows, room_for_file,
};

use crate::dataset::Blocks;
use crate::dataset::keys::SampleKey;
use crate::dataset::tiles::DecodedFiles;
use crate::{DecodeOptions, Image, Result};

pub(super) enum Source {
    Paths(Paths),
    /// The files of some shards, the path or the pattern that led to those, and what holds them.
    Rows(shards::Files, PathBuf, Tree),
}

pub(super) struct Paths {
    tree: Tree,
    root: PathBuf,
    /// They are relative to `root`, unless they are absolute.
    names: Vec<Box<Path>>,
    ignored: Vec<Box<Path>>,
    first_reads: FirstReads,
}

impl Paths {
    pub fn new(tree: Tree, root: PathBuf, names: Vec<Box<Path>>, ignored: Vec<Box<Path>>) -> Self {
        Self { tree, root, first_reads: FirstReads::new(names.len()), names, ignored }
    }

    /// The members of an archive go by their places in it.
    fn blocks(&self) -> Blocks {
        let places = self.names.iter().map(|name| self.tree.place_of(&self.root.join(name)));
        let (mut block_of, mut bytes, mut numbers) = (Vec::new(), Vec::new(), HashMap::new());
        for place in places {
            let Some((archive, range)) = place else { return Blocks::apart(self.names.len()) };
            let block = *numbers.entry((archive, range.start / BLOCK_BYTES)).or_insert_with(|| {
                bytes.push(0);
                bytes.len() - 1
            });
            bytes[block] += range.end - range.start;
            block_of.push(block);
        }
        Blocks::of_samples(&block_of, |block| bytes[block])
    }
}

impl Source {
    pub fn root(&self) -> &Path {
        let (Self::Paths(Paths { root, .. }) | Self::Rows(_, root, _)) = self;
        root
    }

    pub fn tree(&self) -> &Tree {
        let (Self::Paths(Paths { tree, .. }) | Self::Rows(.., tree)) = self;
        tree
    }

    pub fn path(&self, index: usize) -> PathBuf {
        match self {
            Self::Paths(paths) => paths.root.join(&paths.names[index]),
            Self::Rows(files, ..) => files.path(index),
        }
    }

    pub fn key(&self, index: usize) -> SampleKey {
        match self {
            Self::Paths(paths) => SampleKey::of_file(&paths.names[index]),
            Self::Rows(files, ..) => {
                let (shard, row) = files.row(index);
                SampleKey::of_row(shard, row)
            }
        }
    }

    /// The paths from the root. Rows have none.
    pub fn names(&self) -> &[Box<Path>] {
        if let Self::Paths(paths) = self { &paths.names } else { &[] }
    }

    pub fn ignored(&self) -> impl ExactSizeIterator<Item = PathBuf> {
        let names = if let Self::Paths(paths) = self { &paths.ignored[..] } else { &[] };
        names.iter().map(|name| self.root().join(name))
    }

    pub fn blocks(&self) -> Result<Blocks> {
        match self {
            Self::Paths(paths) => Ok(paths.blocks()),
            Self::Rows(files, ..) => files.blocks().map(Blocks::new),
        }
    }

    /// `path` is that of `index`.
    pub fn read(
        &self,
        index: usize,
        path: &Path,
        options: &DecodeOptions,
        indexes: &JpegIndexes,
        context: &Context,
    ) -> Result<Image> {
        context.permits().inspect(|permits| permits.begin_reading(path));
        let file = match self {
            Self::Paths(paths) => paths.tree.open(path)?,
            Self::Rows(files, ..) => files.open(index)?,
        };
        let open = || self.open(file.clone(), index, path, options, indexes, context);
        match DecodedFiles::current() {
            Some(decoded) => {
                Ok(decoded.open_with(&file, options, self.tree(), open)?.with_path(path))
            }
            None => open(),
        }
    }

    fn open(
        &self,
        file: Arc<dyn Object>,
        index: usize,
        path: &Path,
        options: &DecodeOptions,
        indexes: &JpegIndexes,
        context: &Context,
    ) -> Result<Image> {
        // A shard notices its own changes.
        let first_reads =
            if let Self::Paths(paths) = self { Some(&paths.first_reads) } else { None };
        if is_windowed(&*file) {
            return Ok(open_windows(options, file)?.with_path(path));
        }
        context.permits().inspect(|permits| permits.reserve_bytes(file.size()));
        let mut bytes = room_for_file(options, file.size())?;
        file.read_at(0, &mut bytes)?;
        // Nothing was made of a damaged file, so it may have been repaired since.
        if indexes.take_damage(index) {
            first_reads.inspect(|reads| reads.forget(index));
        }
        let first_read = first_reads.map(|reads| (reads, FirstReads::checksum(&bytes)));
        let image = match decodes_lazily(options, &bytes) {
            true => decode_sample(options, bytes, indexes, index),
            false => context.on_core(|| options.decode(bytes)),
        }?;
        // A file that was caught half written has not been read yet.
        first_read.map_or(Ok(()), |(reads, checksum)| reads.require_same(index, path, checksum))?;
        Ok(image.with_path(path))
    }
}
