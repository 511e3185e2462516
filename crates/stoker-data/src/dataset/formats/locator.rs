//! Finding the files that the cells of a list, or the names in a COCO file, stand for.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use stoker_store::shards::is_same_split;
use stoker_store::{Tree, has_image_extension, in_parallel, is_remote};
use unicode_normalization::UnicodeNormalization;

use crate::dataset::files::{Files, Names};
use crate::dataset::inventory::{FileId, Lookup, stem_and_extension};
use crate::dataset::names::{names_targets, split_word};
use crate::dataset::texts::Texts;
use crate::{Error, ErrorKind, Result, Setting};

/// With more folders than this beside a list, they are classes, and none holds all its files.
const MAX_ROOTS: usize = 32;
/// So many rows, from all over the list, show where its paths start from.
const SOUGHT_ROWS: usize = 100;
/// For fewer of a folder's files than this, a look at each is quicker than a listing may be.
const WORTH_A_LISTING: usize = 256;

/// The names of a folder's images, by their name without the extension.
type Stems = HashMap<String, Vec<OsString>>;

pub(super) struct Locator {
    lookup: Lookup,
    /// Where the paths may start from, the likeliest first.
    usual: Vec<PathBuf>,
    /// The folders beside the list, of which one may be the root.
    others: Vec<PathBuf>,
    /// That of the list.
    split: Option<String>,
    stems: Mutex<HashMap<PathBuf, Stems>>,
}

/// How a column's paths are read.
enum Start {
    /// From this folder, and by no more than so many of their last parts.
    Root(PathBuf, usize),
    /// By their names, wherever in the inventory those are.
    Anywhere,
}

/// What is to be done of a file that is not there.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Missing {
    Refuse,
    Allow,
    /// A missing file fails when it is read, and none is looked for once their root is known.
    Unchecked,
}

fn last_parts(path: &str, parts: usize) -> &str {
    let slash = path.rmatch_indices('/').nth(parts - 1).filter(|_| parts < usize::MAX);
    slash.map_or(path, |(at, _)| &path[at + 1..])
}

fn folder_and_name(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

/// The split of the folders in `path`.
fn split_in(path: &str) -> Option<String> {
    folder_and_name(path).0.rsplit('/').find_map(split_word)
}

fn may_be_alike(one: &Option<String>, other: &Option<String>) -> bool {
    one.as_ref().zip(other.as_ref()).is_none_or(|(one, other)| is_same_split(one, other))
}

impl Locator {
    /// `elsewhere` has the folders other than that of `list` in which its format keeps images.
    pub fn new(lookup: &Lookup, list: &Path, elsewhere: Vec<PathBuf>) -> Self {
        let home = list.parent().unwrap_or(Path::new(""));
        let (usual, others) = match &lookup.options.root {
            Some(root) => (vec![lookup.tree.enter(root)], Vec::new()),
            None => {
                let listing = lookup.list(home).unwrap_or_default();
                let folders = listing.folders.iter().filter(|_| listing.folders.len() <= MAX_ROOTS);
                (
                    [vec![home.into()], elsewhere].concat(),
                    folders.map(|name| home.join(name)).collect(),
                )
            }
        };
        let split = list.file_stem().and_then(OsStr::to_str).and_then(split_word);
        Self { lookup: lookup.clone(), usual, others, split, stems: Mutex::default() }
    }

    /// Whether `cell` stands for a file, from any of the places that it could start from.
    pub fn has(&self, cell: &str) -> bool {
        let cell = cell.replace('\\', "/");
        self.usual.iter().chain(&self.others).any(|root| self.is_under(root, &cell))
            || !self.by_name(&cell, false).is_empty()
    }

    fn is_under(&self, root: &Path, cell: &str) -> bool {
        !matches!(self.find(root, cell), Ok(None))
    }

    /// `is_mask` prefers a folder of masks to one of photos.
    fn by_name(&self, cell: &str, is_mask: bool) -> Vec<FileId> {
        let inventory =
            self.lookup.inventory.as_ref().filter(|_| self.lookup.options.root.is_none());
        let (Some(inventory), written) = (inventory, split_in(cell)) else { return Vec::new() };
        inventory.find(cell, |id| {
            let folder = inventory.folder(id);
            let rank = 2 * u8::from(folder.is_of_targets == is_mask)
                + u8::from(folder.may_be_of(self.split.as_deref()));
            folder.may_be_of(written.as_deref()).then_some(rank)
        })
    }

    fn start(&self, cells: &[&str], is_mask: bool) -> Result<Start> {
        let found_in = |root: &PathBuf, parts| {
            cells.iter().filter(|cell| self.is_under(root, last_parts(cell, parts))).count()
        };
        let whole = |root: &PathBuf| Ok(Start::Root(root.clone(), usize::MAX));
        // There each look would cost a request.
        if self.lookup.tree.is_unlisted(&self.usual[0]) && self.usual.len() == 1 {
            return whole(&self.usual[0]);
        }
        if let Some(root) =
            self.usual.iter().find(|root| cells.iter().any(|cell| self.is_under(root, cell)))
        {
            return whole(root);
        }
        let name_of =
            |root: &PathBuf| root.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let mut holders =
            Vec::from_iter(self.others.iter().filter(|root| found_in(root, usize::MAX) > 0));
        let preferences: [&dyn Fn(&&PathBuf) -> bool; 2] =
            [&|root| names_targets(&name_of(root)) == is_mask, &|root| {
                may_be_alike(&split_word(&name_of(root)), &self.split)
            }];
        for is_preferred in preferences {
            if holders.iter().any(is_preferred) {
                holders.retain(is_preferred);
            }
        }
        let is_known_by_name = cells.iter().any(|cell| !self.by_name(cell, is_mask).is_empty());
        let least = if is_known_by_name { cells.len() } else { cells.len() / 2 + 1 };
        match holders[..] {
            [only] if found_in(only, usize::MAX) >= least => return whole(only),
            _ if is_known_by_name => return Ok(Start::Anywhere),
            [] => {}
            _ => {
                let cause =
                    format!("its files are not beside it, and some are in each of {holders:?}");
                return Err(Error::new(ErrorKind::BadFile, cause)
                    .with_fix("set the {}, or a {}", [Setting::Root, Setting::PathTemplate]));
            }
        }
        // The paths may be those of another machine.
        let distinct =
            |parts| HashSet::<_>::from_iter(cells.iter().map(|cell| last_parts(cell, parts))).len();
        let most =
            cells.iter().map(|cell| cell.matches('/').count()).max().unwrap_or(0).min(MAX_ROOTS);
        let endings = (1..=most).rev().filter(|&parts| distinct(parts) == distinct(usize::MAX));
        let mut starts = endings
            .flat_map(|parts| self.usual.iter().chain(&self.others).map(move |root| (root, parts)));
        let fits = |&(root, parts): &(&PathBuf, usize)| {
            may_be_alike(&split_word(&name_of(root)), &split_in(cells[0]))
                && cells.iter().all(|cell| self.is_under(root, last_parts(cell, parts)))
        };
        starts
            .find(fits)
            .map_or(whole(&self.usual[0]), |(root, parts)| Ok(Start::Root(root.clone(), parts)))
    }

    /// The file of each of `cells`. `locate` makes an error name a row.
    pub fn files(
        &self,
        mut cells: Arc<Texts>,
        is_mask: bool,
        missing: Missing,
        locate: impl Fn(usize, Error) -> Error,
    ) -> Result<Files> {
        if cells.any_contains('\\') {
            cells = Arc::new(cells.iter().map(|cell| cell.replace('\\', "/")).collect());
        }
        let (tree, step) = (&self.lookup.tree, cells.len().div_ceil(SOUGHT_ROWS).max(1));
        let start = self.start(&Vec::from_iter(cells.iter().step_by(step)), is_mask)?;
        let (root, doubtful) = match &start {
            Start::Anywhere => (
                &self.lookup.inventory.as_ref().expect("names were found in it").root,
                (0..cells.len()).collect(),
            ),
            Start::Root(root, parts) => {
                if *parts < usize::MAX {
                    cells = Arc::new(cells.iter().map(|cell| last_parts(cell, *parts)).collect());
                }
                let is_checked = missing != Missing::Unchecked && !tree.is_unlisted(root);
                (root, if is_checked { self.not_as_written(root, &cells)? } else { Vec::new() })
            }
        };
        if let Some(row) =
            cells.iter().position(|cell| cell.starts_with('/')).filter(|_| is_remote(root))
        {
            let cause =
                "data from elsewhere may not name this machine's files; make its paths relative";
            return Err(locate(row, Error::new(ErrorKind::BadFile, cause)));
        }
        if doubtful.is_empty() {
            return Ok(Files::of_names(tree, root, cells.into()));
        }
        let mut doubtful = doubtful.into_iter().peekable();
        let path = |(row, cell): (usize, &str)| {
            let found = match (doubtful.next_if_eq(&row), &start) {
                (None, _) => return Ok(PathBuf::from(cell)),
                (_, Start::Root(..)) => self.find(root, cell),
                (_, Start::Anywhere) => self.only_by_name(cell, is_mask),
            };
            match found.map_err(|error| locate(row, error))? {
                None if missing == Missing::Refuse => {
                    Err(locate(row, not_a_file(&root.join(cell))))
                }
                found => Ok(found.unwrap_or(cell.into())),
            }
        };
        Ok(Files::of_names(
            tree,
            root,
            cells.iter().enumerate().map(path).collect::<Result<Names>>()?,
        ))
    }

    /// The rows whose cells are not the very paths of files under `root`, in their order.
    fn not_as_written(&self, root: &Path, cells: &Texts) -> Result<Vec<usize>> {
        let mut by_folder = HashMap::<_, Vec<_>>::new();
        for (row, cell) in cells.iter().enumerate() {
            by_folder.entry(folder_and_name(cell).0).or_default().push(row);
        }
        let check = |(folder, mut rows): (&str, Vec<usize>)| {
            let folder = root.join(folder);
            let is_worth_it = rows.len() >= WORTH_A_LISTING && !is_remote(root);
            let listing = self
                .lookup
                .listed(&folder)
                .or_else(|| is_worth_it.then(|| self.lookup.list(&folder).ok())?);
            let names = listing
                .as_ref()
                .map(|own| HashSet::<&OsStr>::from_iter(own.files.iter().map(AsRef::as_ref)));
            rows.retain(|&row| match (&names, folder_and_name(cells.get(row)).1) {
                (Some(names), name) => !names.contains(OsStr::new(name)),
                (None, name) => !self.lookup.tree.is_file(&folder.join(name)),
            });
            Ok(rows)
        };
        let threads = if is_remote(root) { 1 } else { Tree::listings_at_once(root) };
        let mut rows = in_parallel(by_folder, threads, check)?.concat();
        rows.sort_unstable();
        Ok(rows)
    }

    fn only_by_name(&self, cell: &str, is_mask: bool) -> Result<Option<PathBuf>> {
        let Some(inventory) = &self.lookup.inventory else { return Ok(None) };
        let mut found = Vec::from_iter(
            self.by_name(cell, is_mask).into_iter().map(|id| inventory.relative(id)),
        );
        if found.len() > 1 {
            return Err(Error::new(
                ErrorKind::BadFile,
                format!("{cell:?} could be any of {:?}", &found[..2]),
            )
            .with_fix("set the {}, or a {}", [Setting::Root, Setting::PathTemplate]));
        }
        Ok(found.pop())
    }

    /// The path as the disk spells it: with its extension, and with its accents, which macOS encodes
    /// one way and the rest another.
    ///
    /// # Errors
    /// If it lacks its extension, and several files differ only in theirs.
    fn find(&self, root: &Path, cell: &str) -> Result<Option<PathBuf>> {
        let respelt = [true, false].into_iter().filter(|_| !cell.is_ascii()).map(|is_composed| {
            if is_composed { cell.nfc().collect() } else { cell.nfd().collect::<String>() }
        });
        let mut spellings = std::iter::once(cell.to_owned()).chain(respelt);
        if let Some(found) =
            spellings.clone().find(|path| self.lookup.tree.is_file(&root.join(path)))
        {
            return Ok(Some(found.into()));
        }
        let with_extension = spellings.find_map(|path| {
            let (folder, stem) = folder_and_name(&path);
            let mut folders = self.stems.lock().unwrap_or_else(PoisonError::into_inner);
            let stems =
                folders.entry(root.join(folder)).or_insert_with_key(|folder| self.stems_in(folder));
            Some((PathBuf::from(folder), stems.get(stem)?.clone()))
        });
        match with_extension {
            None => Ok(None),
            Some((folder, names)) if names.len() == 1 => Ok(Some(folder.join(&names[0]))),
            Some((_, names)) => {
                Err(Error::new(ErrorKind::BadFile, format!("{cell:?} could be any of {names:?}"))
                    .with_fix("give the extension in a {}", [Setting::PathTemplate]))
            }
        }
    }

    fn stems_in(&self, folder: &Path) -> Stems {
        let (mut stems, listing) = (Stems::new(), self.lookup.list(folder).unwrap_or_default());
        let images =
            Vec::from_iter(listing.files.iter().filter(|name| has_image_extension(name.as_ref())));
        let arrays = listing
            .files
            .iter()
            .filter(|name| images.is_empty() && stoker_store::extension_of(name.as_ref()) == "npy");
        for name in images.iter().copied().chain(arrays) {
            if let Some(text) = name.to_str() {
                stems.entry(stem_and_extension(text).0.into()).or_default().push(name.clone());
            }
        }
        stems
    }
}

fn not_a_file(path: &Path) -> Error {
    Error::new(ErrorKind::NotFound, format!("{} is not a file", path.display())).with_fix(
        "correct the row, or set the {} that the paths start from, or a {}",
        [Setting::Root, Setting::PathTemplate],
    )
}
