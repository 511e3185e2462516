//! Where each of a column's files is, and reading one.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use stoker_core::context::Context;
use stoker_store::shards::{self, BLOCK_BYTES};
use stoker_store::{FirstReads, Object, Tree};
use stoker_vision::internal::{
    JpegIndexes, Key, decode_sample, decodes_lazily, is_windowed, open_windows, room_for_file,
    size_in_header,
};

use crate::dataset::Blocks;
use crate::dataset::keys::{SampleKey, name_hash};
use crate::dataset::npy::sample::{decode_array, is_array};
use crate::dataset::texts::Texts;
use crate::dataset::tiles::DecodedFiles;
use crate::{DecodeOptions, Image, Layout, Result, Size};

/// Paths, as compactly as text.
#[derive(Clone, Default)]
pub(in crate::dataset) struct Names {
    texts: Arc<Texts>,
    /// Those that are not Unicode, by their positions.
    others: HashMap<usize, PathBuf>,
}

impl Names {
    pub fn push_in(&mut self, folder: &Path, name: &OsStr) {
        let texts = Arc::make_mut(&mut self.texts);
        match (folder.to_str(), name.to_str()) {
            (Some(""), Some(name)) => texts.push(name),
            (Some(folder), Some(name)) => texts.push_parts([folder, MAIN_SEPARATOR_STR, name]),
            _ => {
                self.others.insert(texts.len(), folder.join(name));
                texts.push("");
            }
        }
    }

    fn get(&self, index: usize) -> &Path {
        match self.texts.get(index) {
            "" => self.others.get(&index).map_or(Path::new(""), PathBuf::as_path),
            text => Path::new(text),
        }
    }
}

impl From<Arc<Texts>> for Names {
    fn from(texts: Arc<Texts>) -> Self {
        Self { texts, others: HashMap::new() }
    }
}

impl<P: AsRef<Path>> FromIterator<P> for Names {
    fn from_iter<I: IntoIterator<Item = P>>(paths: I) -> Self {
        let mut names = Self::default();
        paths.into_iter().for_each(|path| names.push_in(Path::new(""), path.as_ref().as_os_str()));
        names
    }
}

/// A file for each row of a table. Clones share them.
#[derive(Clone)]
pub(in crate::dataset) struct Files(Arc<Source>);

struct Source {
    tree: Tree,
    /// What relative names start from, or the path or the pattern that led to the shards.
    root: PathBuf,
    places: Places,
    /// The hash of each shard's name.
    shard_keys: OnceLock<Vec<Key>>,
}

enum Places {
    Names(Names, FirstReads),
    /// A shard notices its own changes.
    Rows(shards::Files),
}

/// How one of the files is decoded.
#[derive(Clone, Copy)]
pub(super) struct Decoding<'a> {
    pub options: &'a DecodeOptions,
    /// The order of the axes of an image that is saved as an array.
    pub axes: Option<Layout>,
    pub indexes: &'a JpegIndexes,
}

impl Files {
    fn new(tree: &Tree, root: &Path, places: Places) -> Self {
        Self(Arc::new(Source {
            tree: tree.clone(),
            root: root.into(),
            places,
            shard_keys: OnceLock::new(),
        }))
    }

    /// The `names` are relative to `root`, unless they are absolute.
    pub fn of_names(tree: &Tree, root: &Path, mut names: Names) -> Self {
        Arc::get_mut(&mut names.texts).into_iter().for_each(Texts::shrink_to_fit);
        let first_reads = FirstReads::new(names.texts.len());
        Self::new(tree, root, Places::Names(names, first_reads))
    }

    pub fn of_paths(tree: &Tree, paths: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        Self::of_names(tree, Path::new(""), paths.into_iter().collect())
    }

    pub fn of_rows(tree: &Tree, origin: &Path, rows: shards::Files) -> Self {
        Self::new(tree, origin, Places::Rows(rows))
    }

    pub fn select(&self, indices: &[usize]) -> Self {
        let Source { tree, root, places, .. } = &*self.0;
        match places {
            Places::Names(names, _) => {
                Self::of_names(tree, root, indices.iter().map(|&index| names.get(index)).collect())
            }
            Places::Rows(rows) => Self::of_rows(tree, root, rows.select(indices)),
        }
    }

    pub fn len(&self) -> usize {
        match &self.0.places {
            Places::Names(names, _) => names.texts.len(),
            Places::Rows(rows) => rows.len(),
        }
    }

    /// Whether they have paths of their own, and are no rows of shards.
    pub(super) fn are_loose(&self) -> bool {
        matches!(self.0.places, Places::Names(..))
    }

    pub fn tree(&self) -> &Tree {
        &self.0.tree
    }

    pub fn root(&self) -> &Path {
        &self.0.root
    }

    pub fn path(&self, index: usize) -> PathBuf {
        match &self.0.places {
            Places::Names(names, _) => self.0.root.join(names.get(index)),
            Places::Rows(rows) => rows.path(index),
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        (0..self.len()).map(|index| self.path(index))
    }

    pub(super) fn key(&self, index: usize) -> SampleKey {
        match &self.0.places {
            Places::Names(names, _) => SampleKey::of_file(names.get(index)),
            Places::Rows(rows) => {
                let (shard, row) = rows.numbered_row(index);
                let keys =
                    self.0.shard_keys.get_or_init(|| rows.shard_paths().map(name_hash).collect());
                SampleKey::of_row(keys[shard], row)
            }
        }
    }

    /// The members of an archive go by their places in it.
    pub(super) fn blocks(&self) -> Result<Blocks> {
        if let Places::Rows(rows) = &self.0.places {
            return rows.blocks().map(Blocks::new);
        }
        let (mut block_of, mut bytes, mut numbers) = (Vec::new(), Vec::new(), HashMap::new());
        for place in self.paths().map(|path| self.0.tree.place_of(&path)) {
            let Some((archive, range)) = place else { return Ok(Blocks::apart(self.len())) };
            let block = *numbers.entry((archive, range.start / BLOCK_BYTES)).or_insert_with(|| {
                bytes.push(0);
                bytes.len() - 1
            });
            bytes[block] += range.end - range.start;
            block_of.push(block);
        }
        Ok(Blocks::of_samples(&block_of, |block| bytes[block]))
    }

    pub(super) fn object(&self, index: usize, path: &Path) -> Result<Arc<dyn Object>> {
        match &self.0.places {
            Places::Names(..) => self.0.tree.open(path),
            Places::Rows(rows) => rows.open(index),
        }
    }

    /// The size of the image at `index`, from its header.
    pub fn size(
        &self,
        index: usize,
        options: &DecodeOptions,
        axes: Option<Layout>,
    ) -> Result<Size> {
        let path = self.path(index);
        let measure = |file: Arc<dyn Object>| match stoker_store::extension_of(&path) == "npy" {
            true => Ok(decode_array(&path, file.read(0..file.size())?, options, axes)?.size()),
            false => size_in_header(options, file),
        };
        let size = self.object(index, &path).and_then(measure);
        size.map_err(|error| error.with_path(&path).with_samples([index]))
    }

    /// `path` is that of `index`.
    pub(super) fn read(
        &self,
        index: usize,
        path: &Path,
        decoding: Decoding,
        context: &Context,
    ) -> Result<Image> {
        context.permits().inspect(|permits| permits.begin_reading(path));
        let file = self.object(index, path)?;
        let open = || self.open(file.clone(), index, path, decoding, context);
        let image = match DecodedFiles::current() {
            Some(decoded) => decoded.open_with(&file, decoding.options, self.tree(), open),
            None => open(),
        };
        Ok(image?.with_path(path))
    }

    fn open(
        &self,
        file: Arc<dyn Object>,
        index: usize,
        path: &Path,
        Decoding { options, axes, indexes }: Decoding,
        context: &Context,
    ) -> Result<Image> {
        let first_reads =
            if let Places::Names(_, reads) = &self.0.places { Some(reads) } else { None };
        if is_windowed(&*file) {
            return open_windows(options, file);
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
            false if is_array(&bytes) => {
                context.on_core(|| decode_array(path, bytes, options, axes))
            }
            false => context.on_core(|| decode_sample(options, bytes, indexes, index)),
        }?;
        // A file that was caught half written has not been read yet.
        first_read.map_or(Ok(()), |(reads, checksum)| reads.require_same(index, path, checksum))?;
        Ok(image)
    }
}
