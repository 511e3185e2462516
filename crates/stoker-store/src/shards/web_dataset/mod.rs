//! WebDataset's tar files as shards. A tar file has no index, so one is found beside it, or in the
//! disk cache, or else made.

mod index;
pub(super) mod info;
mod sample_table;
mod samples;
mod shard;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use indicatif::ProgressBar;
use stoker_core::failure::{argument, bad_file};
use stoker_core::{Error, ErrorKind, Result, Setting, warn};

use self::index::Draft;
pub(super) use self::index::FILE_NAME as INDEX_NAME;
use self::info::Info;
pub(super) use self::samples::LONGEST_VALUE;
use self::samples::Table;
use self::shard::TarShard;
use super::{SHARDS_AT_ONCE, Shard};
use crate::cache::Key;
use crate::progress::progress_bar;
use crate::{InMemory, LocalFile, Object, Storage, Tree, in_parallel, is_remote};

/// Each holds up to 16 MiB of a remote shard.
const WALKS_AT_ONCE: usize = 8;

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

fn draft(
    tree: &Tree,
    file: &Arc<dyn Object>,
    has_checksums: bool,
    bar: &ProgressBar,
) -> Result<Draft> {
    let shown = AtomicU64::new(0);
    let progress = |position: u64| {
        bar.inc(position.min(file.size()).saturating_sub(shown.swap(position, Relaxed)))
    };
    Ok(Draft::new(file.size(), Table::walk(file, tree.cache(), has_checksums, progress)?))
}

pub(super) fn open_all(tree: &Tree, paths: &[PathBuf]) -> Result<Vec<Arc<dyn Shard>>> {
    let mut beside = BTreeMap::new();
    for folder in paths.iter().map(|path| folder_of(path)) {
        if !beside.contains_key(folder) {
            let path = folder.join(index::FILE_NAME);
            // Each costs a request to a server, even where there is no such file.
            let (index, info) = std::thread::scope(|scope| {
                let read_info = || Info::of(tree, folder);
                let helper = std::thread::Builder::new().spawn_scoped(scope, read_info);
                let index = tree.is_file(&path).then(|| index::open(tree.open(&path)?));
                (index, helper.ok().and_then(|helper| helper.join().ok()).unwrap_or_else(read_info))
            });
            let (index, info) = (index.transpose()?, info?);
            beside.insert(folder, (index, tree.is_unlisted(folder), info.classes(), info.shards()));
        }
    }
    let indexed = |path: &Path| {
        let (entries, sections) = beside[folder_of(path)].0.as_ref()?;
        Some((entries.get(&name_of(path))?.clone(), sections.clone()))
    };
    // A web server is not asked about an indexed shard until that is read.
    let is_deferred = |path: &Path| beside[folder_of(path)].1 && indexed(path).is_some();
    let files = in_parallel(paths, SHARDS_AT_ONCE, |path| {
        (!is_deferred(path)).then(|| tree.open(path)).transpose()
    })?;

    let unindexed = files.iter().flatten().filter(|file| indexed(file.path()).is_none());
    let (bytes, bar) = (unindexed.map(|file| file.size()).sum(), OnceLock::new());
    let start_walking = |file: &dyn Object| {
        if file.is_remote() {
            warn(no_index(folder_of(file.path()), bytes, tree.cache().budget()));
        }
        progress_bar(bytes, "indexing")
    };
    let kept = |file: &Arc<dyn Object>| {
        let parse = |bytes: &[u8]| {
            let (mut entries, sections) =
                index::open(Arc::new(InMemory { path: file.path().into(), bytes: bytes.into() }))
                    .ok()?;
            Some((entries.pop_first()?.1, sections))
        };
        tree.cache().get_or_make(
            &Key::of_index(&format!("samples 1 of {}", file.version())),
            parse,
            || {
                let draft = draft(tree, file, false, bar.get_or_init(|| start_walking(&**file)))?;
                let bytes = index::to_bytes([(String::new(), draft)].into());
                Ok((
                    parse(&bytes).ok_or_else(|| {
                        bad_file(
                            file.path(),
                            "it has too many members to index; cut it into more shards",
                        )
                    })?,
                    bytes,
                ))
            },
        )
    };
    in_parallel(paths.iter().zip(files), WALKS_AT_ONCE, |(path, file)| {
        let (mut entry, sections) =
            indexed(path).map_or_else(|| kept(file.as_ref().expect("it is not deferred")), Ok)?;
        let (_, _, classes, listed) = &beside[folder_of(path)];
        let (stated, declaration) = listed.get(&name_of(path)).cloned().unzip();
        entry.contents.declaration = declaration.flatten();
        if let Some(stated) = stated.filter(|&stated| stated != entry.contents.len()) {
            let cause = format!(
                "it has {} samples, but _info.json says {stated}; replace the one that is wrong",
                entry.contents.len()
            );
            return Err(bad_file(path, cause));
        }
        let labels = entry
            .contents
            .values
            .iter_mut()
            .filter(|column| matches!(&*column.name, "cls" | "json.label"));
        labels.for_each(|column| column.classes = classes.clone());
        let shard = TarShard::new(tree, path, entry, sections);
        file.map(|file| shard.attach(|| Ok(file)).map(drop)).transpose()?;
        Ok(Arc::new(shard) as Arc<dyn Shard>)
    })
}

fn no_index(folder: &Path, bytes: u64, budget: u64) -> Error {
    let cause = format!(
        "its shards have no index, so their {} MB are read once now, into the disk cache",
        bytes.div_ceil(1_000_000)
    );
    let notice = Error::new(ErrorKind::Other, cause).with_path(folder);
    match bytes <= budget {
        true => notice.with_fix("`stoker index` writes one that opens them at once", []),
        false => notice.with_fix(
            "they do not fit in {}, so keep what `stoker index` writes beside them",
            [Setting::DiskCache],
        ),
    }
}

/// The index of the one shard at `path`, which is on a disk.
pub(super) fn index_of(path: &Path) -> Result<Vec<u8>> {
    let (tree, file) = (Tree::new(&Storage::new()), Arc::new(LocalFile::at(path)?));
    let draft = draft(&tree, &(file as Arc<dyn Object>), true, &ProgressBar::hidden())?;
    Ok(index::to_bytes([(String::new(), draft)].into()))
}

/// The index of shards, each given by its name and the file of its own [index](index_of), and the fields that they have.
pub(super) fn joined_index(
    shards: impl Iterator<Item = (String, PathBuf)>,
) -> Result<(Vec<u8>, BTreeSet<String>)> {
    let draft = |(name, path): (String, PathBuf)| {
        let bytes = std::fs::read(&path).map_err(|error| Error::io(&path, error))?;
        Ok((name, Draft::of_index(Arc::new(InMemory { path, bytes }))?))
    };
    let drafts = shards.map(draft).collect::<Result<BTreeMap<_, _>>>()?;
    let fields = drafts.values().flat_map(Draft::fields).collect();
    Ok((index::to_bytes(drafts), fields))
}

/// Reads `shards` whole, and writes the index of each of their folders into that folder, or else to `output`.
/// Gives each file that it wrote, with its numbers of shards and of samples.
pub fn write_indexes(
    tree: &Tree,
    shards: &[PathBuf],
    output: Option<&Path>,
) -> Result<Vec<(PathBuf, usize, usize)>> {
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for file in in_parallel(shards, SHARDS_AT_ONCE, |path| tree.open(path))? {
        folders.entry(folder_of(file.path()).to_owned()).or_default().push(file);
    }
    if output.is_some() && folders.len() > 1 {
        return Err(argument(
            "its shards lie in several folders, and each has an index of its own; index one at a time",
        ));
    }
    let bar = progress_bar(folders.values().flatten().map(|file| file.size()).sum(), "indexing");
    let write = |(folder, files): (&PathBuf, &Vec<Arc<dyn Object>>)| {
        let path = output.map_or(folder.join(index::FILE_NAME), Path::to_owned);
        if is_remote(&path) {
            return Err(argument(
                "nothing is written to a server; name a local file for the index, and copy it here",
            )
            .with_path(path));
        }
        // It is made first, so that a folder that cannot be written to shows before the long pass.
        let mut file = atomic_write_file::AtomicWriteFile::open(&path)
            .map_err(|error| Error::io(&path, error))?;
        let drafts = in_parallel(files, WALKS_AT_ONCE, |file| {
            Ok((name_of(file.path()), draft(tree, file, true, &bar)?))
        })?;
        let samples = drafts.iter().map(|(_, draft)| draft.len()).sum();
        let bytes = index::to_bytes(drafts.into_iter().collect());
        file.write_all(&bytes)
            .and_then(|()| file.commit())
            .map_err(|error| Error::io(&path, error))?;
        Ok((path, files.len(), samples))
    };
    folders.iter().map(write).collect()
}
