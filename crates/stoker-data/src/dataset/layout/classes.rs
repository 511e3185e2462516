//! A folder for each class, and images with no targets.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::description::{Description, Split};
use super::search::Search;
use super::splits::{self, Part};
use crate::dataset::inventory::{FileId, Folder, by_folder, is_zip, shared_start};
use crate::dataset::names::{is_among, is_container, is_side_of_pair, split_word};
use crate::dataset::options::DataLayout;
use crate::dataset::table::Table;
use crate::dataset::warning::{Concern, Warning};
use crate::failure::{argument, bad_file};
use crate::{Error, ErrorKind, Result, Setting};

/// A test split keeps its images in a folder called so, since torchvision wants one.
const NO_CLASS: &str = "unknown unlabeled unlabelled";

/// The class of each folder of some images.
pub(super) struct ClassFolders {
    /// For each folder, the place among its names of the one that is its class.
    depths: HashMap<u32, usize>,
    /// Whether folders with the names of splits are splits.
    are_inner: bool,
    /// Sorted.
    pub names: BTreeSet<String>,
}

fn class_name(folder: &Folder, depth: usize) -> &str {
    let name = &folder.names[depth];
    if is_zip(name.as_ref()) { &name[..name.len() - ".zip".len()] } else { name }
}

/// The images in a folder, and its names below its split, each with its place.
struct Branch<'a> {
    id: u32,
    images: usize,
    names: Vec<(usize, &'a str)>,
}

/// The folders that hold nearly all of `branches`, and whether classes follow those.
fn trunk<'a>(branches: &[Branch<'a>]) -> (Vec<&'a str>, bool) {
    let (total, mut trunk) =
        (branches.iter().map(|branch| branch.images).sum::<usize>(), Vec::new());
    loop {
        let next = BTreeSet::from_iter(
            branches.iter().filter_map(|branch| Some(branch.names.get(trunk.len())?.1)),
        );
        let loose = branches.iter().filter(|branch| branch.names.len() <= trunk.len());
        let is_bare = 10 * loose.map(|branch| branch.images).sum::<usize>() <= total;
        match next.first() {
            Some(only) if next.len() == 1 && is_bare => trunk.push(*only),
            _ => {
                return (
                    trunk,
                    next.len() > 1 && is_bare && !next.iter().all(|name| is_container(name)),
                );
            }
        }
    }
}

impl ClassFolders {
    pub fn none() -> Self {
        Self { depths: HashMap::new(), are_inner: true, names: BTreeSet::new() }
    }

    /// The folders in the top one are the classes, whatever they are called.
    pub fn at_the_top(search: &Search) -> Self {
        let inner = by_folder(&search.images)
            .filter(|own| !search.inventory.folder(own[0]).names.is_empty());
        Self::of_depths(search, inner.map(|own| (own[0].folder, 0)).collect(), false)
    }

    fn of_depths(search: &Search, depths: HashMap<u32, usize>, are_inner: bool) -> Self {
        let name = |(&id, &depth): (&u32, _)| {
            class_name(&search.inventory.folders[id as usize], depth).to_owned()
        };
        Self { names: depths.iter().map(name).collect(), depths, are_inner }
    }

    /// The class is the outermost folder that tells images apart, below their split and any wrappers. By the Hub's
    /// rules it is the innermost, where all images lie equally deep.
    pub fn of(search: &Search, images: &[FileId]) -> Result<Self> {
        let inventory = &*search.inventory;
        let are_inner = splits::are_in_split_folders(inventory, images);
        let mut groups = splits::by_folders(search, images, are_inner);
        let has_splits = groups.iter().any(|(name, _)| name.is_some());
        groups.retain(|(name, _)| name.is_some() || !has_splits);
        let branch = |own: &[FileId]| {
            let folder = inventory.folder(own[0]);
            let of_all = || inventory.wrappers.iter().rposition(|name| split_word(name).is_some());
            let start = folder
                .split_depth
                .filter(|_| are_inner)
                .or_else(of_all)
                .map_or(0, |depth| depth + 1);
            // An archive of folders is only their wrapper.
            let is_kept = |&(depth, name): &(usize, &str)| {
                !is_zip(name.as_ref()) || depth + 1 == folder.names.len()
            };
            let names = folder
                .names
                .iter()
                .map(String::as_str)
                .enumerate()
                .skip(start)
                .filter(is_kept)
                .collect();
            Branch { id: own[0].folder, images: own.len(), names }
        };
        let groups = Vec::from_iter(
            groups
                .iter()
                .map(|(name, images)| (name, Vec::from_iter(by_folder(images).map(branch)))),
        );
        let trunks = Vec::from_iter(groups.iter().map(|(_, branches)| trunk(branches)));
        let wrappers = HashSet::<_>::from_iter(
            trunks.iter().filter(|own| own.1).flat_map(|own| own.0.iter().copied()),
        );
        let mut depths = HashMap::new();
        for ((split, branches), (trunk, _)) in groups.iter().zip(&trunks) {
            let is_split = |name: &str| {
                split_word(name)
                    .zip(split.as_deref())
                    .is_some_and(|(one, other)| stoker_store::shards::is_same_split(&one, other))
            };
            let is_bare = !search.is_for_class_folders() || split.is_some();
            let is_wrapper = |name: &&&str| {
                wrappers.contains(**name)
                    || is_split(name)
                    || (is_bare
                        && (is_container(name)
                            || is_zip(name.as_ref())
                            || is_among(NO_CLASS, name)))
            };
            let start = trunk.iter().take_while(is_wrapper).count();
            let is_even =
                branches.iter().all(|branch| branch.names.len() == branches[0].names.len());
            let class = |branch: &Branch| match branch.names.get(start..)? {
                [_, .., (depth, last)] if search.is_hub && is_even && !is_container(last) => {
                    Some((branch.id, *depth))
                }
                names => Some((branch.id, names.first()?.0)),
            };
            depths.extend(branches.iter().filter_map(class));
        }
        // What differs above the splits is the classes, as in `cat/train`, unless they have their own.
        let above = |id: u32| {
            let folder = &inventory.folders[id as usize];
            folder.split_depth.filter(|_| are_inner).map(|depth| &folder.names[..depth])
        };
        let all = groups
            .iter()
            .flat_map(|(_, branches)| branches)
            .filter_map(|branch| Some((branch.id, above(branch.id)?)));
        let homes = BTreeSet::from_iter(
            all.clone()
                .filter(|(id, _)| depths.is_empty() || depths.contains_key(id))
                .map(|own| own.1),
        );
        if let (Some(first), Some(last), 2..) = (homes.first(), homes.last(), homes.len()) {
            let depth = shared_start(first, last);
            if !depths.is_empty() || homes.iter().any(|home| home.len() == depth) {
                let homes = Vec::from_iter(
                    homes.iter().take(4).map(|home| inventory.root.join(PathBuf::from_iter(*home))),
                );
                let fix = "open one of them, or leave the others out with {}";
                return Err(argument(format!(
                    "it holds several datasets with splits of their own, in {homes:?}"
                ))
                .with_fix(fix, [Setting::Exclude])
                .with_path(&inventory.root));
            }
            depths.extend(all.map(|(id, _)| (id, depth)));
        }
        Ok(Self::of_depths(search, depths, are_inner))
    }

    fn of_image<'a>(&self, search: &'a Search, id: FileId) -> Option<&'a str> {
        Some(class_name(search.inventory.folder(id), *self.depths.get(&id.folder)?))
    }

    /// Whether they are two or more, and none is called like a part of another layout.
    pub fn are_plain(&self) -> bool {
        self.names.len() > 1 && !self.names.iter().any(|name| is_container(name))
    }

    /// Whether most of `images` lie outside them, or they are only containers, so that they are no classes.
    pub fn are_none(&self, search: &Search, images: &[FileId]) -> bool {
        let has_splits = by_folder(images)
            .any(|own| self.are_inner && search.inventory.folder(own[0]).split.is_some());
        let inside = by_folder(images)
            .filter(|own| self.depths.contains_key(&own[0].folder))
            .map(<[_]>::len);
        self.names.iter().all(|name| is_container(name))
            || (!has_splits && 2 * inside.sum::<usize>() < images.len())
    }

    /// Why they may be something else than classes.
    pub fn doubt(&self, search: &Search) -> Option<Error> {
        let mut inner = BTreeMap::<_, BTreeSet<_>>::new();
        for (&id, &depth) in &self.depths {
            let folder = &search.inventory.folders[id as usize];
            inner.entry(class_name(folder, depth)).or_default().insert(folder.names.get(depth + 1));
        }
        let is_class = |name: &Option<&String>| name.is_some_and(|name| self.names.contains(name));
        let names = Vec::from_iter(self.names.iter().take(8));
        let cause = match inner.iter().find(|(_, own)| own.len() > 1 && own.iter().all(is_class)) {
            Some((copy, _)) => format!("its folder {copy:?} holds the other classes again"),
            None if self.names.len() > 1
                && (!self.are_plain() || self.names.iter().all(|name| is_side_of_pair(name))) =>
            {
                format!(
                    "its folders {names:?} look like the parts of a layout, and not like classes"
                )
            }
            None => return None,
        };
        let fix = "open one of them, leave one out with {}, give a folder of masks with {}, or set {} to classes";
        Some(
            argument(cause)
                .with_fix(fix, [Setting::Exclude, Setting::Masks, Setting::ReadAs])
                .with_path(&search.inventory.root),
        )
    }

    /// The folders beside the classes that hold no images, each with a file that it does hold.
    fn without_images(&self, search: &Search) -> Vec<(PathBuf, Option<PathBuf>)> {
        let folders = &search.inventory.folders;
        let homes = HashSet::<_>::from_iter(
            self.depths.iter().map(|(&id, &depth)| &folders[id as usize].names[..depth]),
        );
        let mut found = BTreeMap::new();
        let depths = BTreeSet::from_iter(homes.iter().map(|home| home.len()));
        for (folder, &depth) in
            folders.iter().flat_map(|folder| depths.iter().map(move |depth| (folder, depth)))
        {
            if folder.names.len() > depth
                && homes.contains(&folder.names[..depth])
                && !self.names.contains(class_name(folder, depth))
            {
                let file = folder.listing.files.first().map(|name| folder.path.join(name));
                let own: &mut Option<_> =
                    found.entry(PathBuf::from_iter(&folder.names[..=depth])).or_default();
                *own = own.take().or(file);
            }
        }
        found.into_iter().collect()
    }

    /// The splits of `images`, and the images that are their samples. A split with no class folders has no targets.
    pub fn splits(
        &self,
        search: &Search,
        images: &[FileId],
        parts: Vec<Part>,
        layout: DataLayout,
    ) -> (Vec<Split>, Vec<FileId>) {
        let names: Arc<[String]> = self.names.iter().cloned().collect();
        let label = |own: &[FileId]| {
            Some((
                own[0].folder,
                names
                    .binary_search_by(|name| Some(&**name).cmp(&self.of_image(search, own[0])))
                    .ok()?,
            ))
        };
        let labels = Arc::new(HashMap::<_, _>::from_iter(by_folder(images).filter_map(label)));
        let in_classes = move |mut images: Vec<FileId>| {
            let label = |id: &FileId| labels.get(&id.folder).copied();
            let has_classes = by_folder(&images).any(|own| label(&own[0]).is_some());
            let mut own = Vec::from_iter(
                by_folder(&images).filter(|own| !has_classes || label(&own[0]).is_some()),
            );
            own.sort_by_key(|own| label(&own[0]));
            let labels =
                Vec::from_iter(own.iter().flat_map(|own| {
                    label(&own[0]).map_or(Vec::new(), |label| vec![label; own.len()])
                }));
            images = own.concat();
            (images, has_classes.then_some(labels))
        };
        // Such a split then gets the same labels as when it is opened by itself. The Hub's have the sorted union.
        let is_below_split = |(&id, &depth): (&u32, &usize)| {
            search.inventory.folders[id as usize].split_depth.is_some_and(|split| split < depth)
        };
        let has_own_classes = layout == DataLayout::Classes
            && self.are_inner
            && self.depths.iter().all(is_below_split);
        let mut explained = Vec::new();
        let split = |Part { name, images, is_listed }| {
            explained.extend(
                (!is_listed)
                    .then(|| images().ok())
                    .flatten()
                    .into_iter()
                    .flat_map(|own| in_classes(own).0),
            );
            let (inventory, options) = (search.inventory.clone(), search.lookup.options.clone());
            let (in_classes, names) = (in_classes.clone(), names.clone());
            Split::new(name, move || {
                let (images, labels) = in_classes(images()?);
                let table =
                    Table::of_images(&inventory.root, layout, &options, inventory.files(&images));
                Ok(match labels {
                    Some(labels) if has_own_classes => {
                        let classes = labels.chunk_by(usize::eq);
                        let own = classes.clone().map(|all| names[all[0]].clone()).collect();
                        let renumbered = classes.zip(0..).flat_map(|(all, at)| vec![at; all.len()]);
                        table.with_labels("label", renumbered.collect(), own)
                    }
                    Some(labels) => table.with_labels("label", labels, names.clone()),
                    None => Table { is_unannotated: true, ..table },
                })
            })
        };
        (parts.into_iter().map(split).collect(), explained)
    }

    /// `lists` may list its splits. `has_twin` tells that a training split beside it has the classes that it lacks.
    pub fn describe(
        mut self,
        search: &Search,
        lists: &[FileId],
        has_twin: bool,
    ) -> Result<Description> {
        let (root, mut warnings) = (&search.inventory.root, Vec::new());
        let has_folder = |name: &Path| {
            self.depths
                .keys()
                .any(|&id| search.inventory.folders[id as usize].path.starts_with(name))
        };
        for (folder, file) in self
            .without_images(search)
            .into_iter()
            .filter(|(own, _)| !has_folder(own))
            .collect::<Vec<_>>()
        {
            let is_refused =
                search.is_for_class_folders() && search.options().classes.is_none() && !has_twin;
            let cause = match file
                .as_ref()
                .and_then(|file| file.file_name())
                .filter(|name| !stoker_store::has_image_extension(name.as_ref()))
            {
                Some(name) => {
                    format!("it holds no images, only files such as {name:?}, so it is no class")
                }
                None => "this class has no images".into(),
            };
            let fix = "leave it out with {}, or keep its label by giving the list of {}";
            let error = argument(cause)
                .with_fix(fix, [Setting::Exclude, Setting::Classes])
                .with_path(root.join(&folder));
            match file {
                _ if is_refused => return Err(error),
                None if !search.is_hub => {
                    self.names.extend(folder.file_name().map(|name| name.to_string_lossy().into()))
                }
                _ => {}
            }
        }
        if let Some(garbled) =
            self.depths.keys().map(|&id| &search.inventory.folders[id as usize]).find(|folder| {
                folder.path.to_str().is_none()
                    && self.names.iter().any(|name| name.contains(char::REPLACEMENT_CHARACTER))
            })
        {
            return Err(bad_file(
                &root.join(&garbled.path),
                "this folder's name is not Unicode; rename it",
            ));
        }
        if let (Some(only), 1, false, None) =
            (self.names.first(), self.names.len(), has_twin, &search.options().classes)
        {
            let cause =
                format!("all its images have the one class {only:?}; check that this is meant");
            warnings.push(Warning::new(Concern::OneClass, argument(cause).with_path(root)));
        }
        let mut spellings = HashMap::new();
        let twins = self
            .names
            .iter()
            .find_map(|name| Some((name, spellings.insert(name.to_lowercase(), name)?)));
        if let Some((one, other)) = twins.filter(|(one, _)| one.chars().count() > 1) {
            let cause =
                format!("{one:?} and {other:?} are two classes; if they are one, spell them alike");
            warnings.push(Warning::new(Concern::Classes, bad_file(root, cause)));
        }
        let layout = if search.is_hub { DataLayout::ImageFolder } else { DataLayout::Classes };
        let parts = splits::of_images(search, &search.images, lists, self.are_inner, |_| false)?;
        let is_indexed = parts.iter().any(|part| part.is_listed);
        let (splits, mut explained) = self.splits(search, &search.images, parts, layout);
        explained.extend(lists);
        Ok(Description { warnings, is_indexed, ..search.describe(layout, splits, explained) })
    }
}

/// `images` alone, in the splits that they have.
pub(super) fn without_targets(
    search: &Search,
    images: &[FileId],
    lists: &[FileId],
) -> Result<Description> {
    if images.is_empty() {
        let cause = match search.others.first() {
            Some(&file) => format!(
                "it holds no image files, only others such as {}; check the path",
                search.shown(file)
            ),
            None => "it holds no image files; check the path and any filter".into(),
        };
        return Err(Error::new(ErrorKind::NotFound, cause).with_path(&search.inventory.root));
    }
    let reads_all = search.is_for_class_folders()
        && search.options().unlabelled
        && search.options().split.is_none();
    let are_inner = !reads_all && splits::are_in_split_folders(&search.inventory, images);
    let parts = splits::of_images(search, images, lists, are_inner, |_| false)?;
    let layout = if search.is_hub { DataLayout::ImageFolder } else { DataLayout::Images };
    let is_indexed = parts.iter().any(|part| part.is_listed);
    let (splits, mut explained) = ClassFolders::none().splits(search, images, parts, layout);
    explained.extend(lists);
    Ok(Description { is_indexed, ..search.describe(layout, splits, explained) })
}
