//! Finding the file that a list's cell stands for.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use stoker_store::{Tree, has_image_extension};
use unicode_normalization::UnicodeNormalization;

use super::bad_list;
use crate::{Result, Setting};

/// With more folders than this beside a list, they are classes, and none holds all its files.
const MAX_ROOTS: usize = 32;

/// The names of a folder's images, by their name without the extension.
type Stems = HashMap<String, Vec<OsString>>;

pub(super) struct Locator {
    pub tree: Tree,
    /// Where the paths may start from. The first is the default.
    roots: Vec<PathBuf>,
    folders: RefCell<HashMap<PathBuf, Stems>>,
}

pub(super) fn as_path(cell: &str) -> Box<Path> {
    Path::new(&cell.replace('\\', "/")).into()
}

impl Locator {
    pub fn new(tree: &Tree, list: &Path, root: Option<PathBuf>) -> Self {
        let home = list.parent().unwrap_or(Path::new(""));
        let mut roots = vec![root.clone().unwrap_or(home.into())];
        if root.is_none() {
            let folders = tree.list(home).unwrap_or_default().folders;
            roots.extend(
                folders.iter().filter(|_| folders.len() <= MAX_ROOTS).map(|name| home.join(name)),
            );
        }
        Self { tree: tree.clone(), roots, folders: RefCell::default() }
    }

    /// Whether `cell` stands for a file under any of the roots.
    pub fn has(&self, cell: &str) -> bool {
        self.roots.iter().any(|root| self.is_under(root, cell))
    }

    fn is_under(&self, root: &Path, cell: &str) -> bool {
        !matches!(self.find(root, cell), Ok(None))
    }

    /// The default root, unless none of `cells` is there and most are under one other.
    pub fn settle_root<'a>(&mut self, cells: impl Iterator<Item = &'a str>) -> Result<PathBuf> {
        let cells: Vec<_> = cells.collect();
        let found_in =
            |root: &PathBuf| cells.iter().filter(|cell| self.is_under(root, cell)).count();
        if found_in(&self.roots[0]) > 0 {
            return Ok(self.roots.swap_remove(0));
        }
        let holders: Vec<_> = self.roots.iter().filter(|root| found_in(root) > 0).collect();
        match holders[..] {
            [] => Ok(self.roots[0].clone()),
            [only] if 2 * found_in(only) > cells.len() => Ok(only.clone()),
            _ => Err(bad_list(format!(
                "its files are not beside it, and some are in each of {holders:?}"
            ))
            .with_fix("set the {}, or a {}", [Setting::Root, Setting::PathTemplate])),
        }
    }

    /// The path as the disk spells it: with its extension, and with its accents, which macOS encodes
    /// one way and the rest another.
    ///
    /// # Errors
    /// If it lacks its extension, and several files differ only in theirs.
    pub fn find(&self, root: &Path, cell: &str) -> Result<Option<Box<Path>>> {
        let given = cell.replace('\\', "/");
        let respelt = [true, false].into_iter().filter(|_| !given.is_ascii()).map(|is_composed| {
            if is_composed { given.nfc().collect() } else { given.nfd().collect::<String>() }
        });
        let mut spellings = std::iter::once(given.clone()).chain(respelt);
        if let Some(found) = spellings.clone().find(|path| self.tree.is_file(&root.join(path))) {
            return Ok(Some(Path::new(&found).into()));
        }
        let with_extension = spellings.find_map(|path| {
            let (folder, stem) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
            let mut folders = self.folders.borrow_mut();
            let stems = folders
                .entry(root.join(folder))
                .or_insert_with_key(|folder| stems_in(&self.tree, folder));
            Some((PathBuf::from(folder), stems.get(stem)?.clone()))
        });
        match with_extension {
            None => Ok(None),
            Some((folder, names)) if names.len() == 1 => Ok(Some(folder.join(&names[0]).into())),
            Some((_, names)) => Err(bad_list(format!("{cell:?} could be any of {names:?}"))
                .with_fix("give the extension in a {}", [Setting::PathTemplate])),
        }
    }
}

fn stems_in(tree: &Tree, folder: &Path) -> Stems {
    let mut stems = Stems::new();
    for name in tree.list(folder).unwrap_or_default().files {
        let stem = Path::new(&name).file_stem().and_then(|stem| stem.to_str()).map(str::to_owned);
        if let Some(stem) = stem.filter(|_| has_image_extension(Path::new(&name))) {
            stems.entry(stem).or_default().push(name);
        }
    }
    stems
}
