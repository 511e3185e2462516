//! Sorting images into splits, in the same way for every layout: by a repository's README, by lists of their
//! names, by their folders, or by their own names.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use stoker_store::shards::{is_same_split, usual_split};

use super::search::Search;
use crate::dataset::inventory::{FileId, Folder, Inventory, Lookup, by_folder};
use crate::dataset::names::{ColumnNames, is_among, mirror_key, split_word};
use crate::dataset::table::{Read, known, once};
use crate::failure::argument;
use crate::{Error, ErrorKind, Result, Setting};

/// The split of samples that have none, beside samples that do.
pub(super) const OTHER: &str = "other";

/// The images of one split.
pub(super) struct Part {
    pub name: Option<String>,
    pub images: Read<Vec<FileId>>,
    /// Whether a list gives them, and so their order.
    pub is_listed: bool,
}

impl Part {
    fn of(name: Option<String>, images: Vec<FileId>) -> Self {
        Self { name, images: known(images), is_listed: false }
    }
}

/// The name that `datasets` gives a split, if the Hub's rules hold.
pub(super) fn named(search: &Search, word: String) -> String {
    usual_split(&word).filter(|_| search.is_hub).map_or(word, String::from)
}

/// Whether folders with the names of splits are that, where they could be classes, as `train` is beside `car`.
pub(super) fn are_in_split_folders(inventory: &Inventory, images: &[FileId]) -> bool {
    let (mut count, mut is_nested, mut exact) = (0, false, HashSet::new());
    for own in by_folder(images) {
        let folder = inventory.folder(own[0]);
        let Some(depth) = folder.split_depth else { continue };
        count += own.len();
        is_nested |= folder.names.len() > depth + 1;
        exact.extend(usual_split(&folder.names[depth]));
    }
    count == images.len() || exact.len() > 1 || (is_nested && 2 * count > images.len())
}

/// By the folders that they are in. Images outside those have no name. Unless `are_inner` splits, only a folder
/// that holds them all can be one.
pub(super) fn by_folders(
    search: &Search,
    images: &[FileId],
    are_inner: bool,
) -> Vec<(Option<String>, Vec<FileId>)> {
    let inventory = &*search.inventory;
    let of_all = inventory.wrappers.iter().rev().find(|name| split_word(name).is_some());
    let has_inner =
        are_inner && by_folder(images).any(|own| inventory.folder(own[0]).split.is_some());
    let mut groups = BTreeMap::<_, (Option<&String>, Vec<_>)>::new();
    for own in by_folder(images) {
        let folder = inventory.folder(own[0]);
        let name =
            if has_inner { folder.split_depth.map(|depth| &folder.names[depth]) } else { of_all };
        // `train_1` and `train_2` are one split, but only the Hub joins `train` and `train_extra`.
        let key = name.map(|name| match split_word(name).and_then(|word| usual_split(&word)) {
            Some(usual) if search.is_hub => usual.into(),
            _ => mirror_key(&[name.trim_end_matches(".zip").replace(char::is_numeric, "")]),
        });
        groups.entry(key).or_insert((name, Vec::new())).1.extend(own);
    }
    let words = Vec::from_iter(groups.values().filter_map(|(name, _)| split_word((*name)?)));
    let name_of = |name: &String| match split_word(name) {
        Some(word) if words.iter().filter(|other| is_same_split(other, &word)).count() == 1 => {
            named(search, word)
        }
        _ => name.trim_end_matches(".zip").into(),
    };
    groups.into_values().map(|(name, images)| (name.map(name_of), images)).collect()
}

/// The splits of `images`. `lists` are the files that may each list one, and `are_inner` is as for [`by_folders`].
/// Images outside every split are one of their own if `has_targets` holds for any.
pub(super) fn of_images(
    search: &Search,
    images: &[FileId],
    lists: &[FileId],
    are_inner: bool,
    has_targets: impl Fn(&FileId) -> bool,
) -> Result<Vec<Part>> {
    if !search.listed.is_empty() {
        let own = |files: &Vec<FileId>| {
            files.iter().copied().filter(|id| images.binary_search(id).is_ok()).collect()
        };
        return Ok(search
            .listed
            .iter()
            .map(|(name, files)| Part::of(Some(name.clone()), own(files)))
            .collect());
    }
    let mut groups = by_folders(search, images, are_inner);
    let reads_all = search.is_for_class_folders() && search.options().split.is_none();
    if !lists.is_empty() && !reads_all {
        return by_lists(search, images, lists, groups);
    }
    if let ([(None, _)], false) = (&groups[..], reads_all) {
        groups = by_file_names(search, images).unwrap_or(groups);
    }
    if groups.len() > 1 {
        groups.retain(|(name, images)| name.is_some() || images.iter().any(&has_targets));
        groups.iter_mut().for_each(|(name, _)| _ = name.get_or_insert(OTHER.into()));
    }
    Ok(groups.into_iter().map(|(name, images)| Part::of(name, images)).collect())
}

/// Only if every name has a split's word, and not all the same one.
fn by_file_names(search: &Search, images: &[FileId]) -> Option<Vec<(Option<String>, Vec<FileId>)>> {
    let mut groups = BTreeMap::<_, (String, Vec<_>)>::new();
    for &id in images {
        let word = split_word(search.inventory.stem(id))?;
        groups.entry(usual_split(&word)).or_insert((word, Vec::new())).1.push(id);
    }
    (groups.len() > 1)
        .then(|| groups.into_values().map(|(word, own)| (Some(named(search, word)), own)).collect())
}

pub(super) fn is_image_set(folder: &Folder) -> bool {
    folder.names.iter().any(|name| name.eq_ignore_ascii_case("ImageSets"))
}

/// Those of `lists` that are for the task: VOC has one folder of them for boxes, and one for masks.
pub(super) fn lists_for(search: &Search, lists: &[FileId], for_masks: bool) -> Vec<FileId> {
    let is_called = |id: FileId, names| {
        search.inventory.folder(id).names.last().is_some_and(|own| is_among(names, own))
    };
    let tasks = if for_masks { ["segmentation", "imagesets"] } else { ["main", "imagesets"] };
    let in_sets = |id: &FileId| is_image_set(search.inventory.folder(*id));
    let of_task = |task| {
        Vec::from_iter(lists.iter().copied().filter(|&id| in_sets(&id) && is_called(id, task)))
    };
    let found = tasks.into_iter().map(of_task).find(|own| !own.is_empty());
    found.unwrap_or_else(|| lists.iter().copied().filter(|id| !in_sets(id)).collect())
}

/// A split for each list, and one for each folder that has no list. With no list for training, that is the rest.
fn by_lists(
    search: &Search,
    images: &[FileId],
    lists: &[FileId],
    by_folder: Vec<(Option<String>, Vec<FileId>)>,
) -> Result<Vec<Part>> {
    let (inventory, all) = (&search.inventory, Arc::<[FileId]>::from(images));
    let mut parts = Vec::<Part>::new();
    for (position, &list) in lists.iter().enumerate() {
        let stem = inventory.stem(list);
        if let Some(&twin) = lists[..position].iter().find(|&&other| inventory.stem(other) == stem)
        {
            let cause = format!(
                "both {} and {} list one of its splits",
                search.shown(twin),
                search.shown(list)
            );
            let fix = "open the folder of one dataset, or leave the other out with {}";
            return Err(argument(cause)
                .with_fix(fix, [Setting::Exclude])
                .with_path(&inventory.root));
        }
        let word = split_word(stem).filter(|word| {
            let alike = lists.iter().filter_map(|&other| split_word(inventory.stem(other)));
            alike.filter(|other| is_same_split(other, word)).count() == 1
                && !is_image_set(inventory.folder(list))
        });
        let (lookup, inventory, all) = (search.lookup.clone(), inventory.clone(), all.clone());
        let images = once(move || listed(&lookup, &inventory, list, &all));
        parts.push(Part { name: Some(word.unwrap_or(stem.into())), images, is_listed: true });
    }
    let has_list = |parts: &[Part], name: &str| {
        parts.iter().any(|part| part.name.as_ref().is_some_and(|own| is_same_split(own, name)))
    };
    let has_training = parts
        .iter()
        .any(|part| part.name.as_ref().is_some_and(|own| own.to_lowercase().starts_with("train")));
    let takes_the_rest = !has_training && !is_image_set(inventory.folder(lists[0]));
    let mut unlisted = by_folder;
    unlisted
        .retain(|(name, _)| name.as_ref().map_or(takes_the_rest, |name| !has_list(&parts, name)));
    if !unlisted.is_empty() {
        let named = parts.iter().map(|part| (part.images)()).collect::<Result<Vec<_>>>()?;
        let named = HashSet::<_>::from_iter(named.into_iter().flatten());
        for (name, mut images) in unlisted {
            images.retain(|id| !named.contains(id));
            parts.extend(
                (!images.is_empty()).then(|| Part::of(name.or(Some("train".into())), images)),
            );
        }
    }
    Ok(parts)
}

/// The images that `list` names, of `all`, which are sorted.
fn listed(
    lookup: &Lookup,
    inventory: &Inventory,
    list: FileId,
    all: &[FileId],
) -> Result<Vec<FileId>> {
    let (path, split) = (inventory.path(list), split_word(inventory.stem(list)));
    let (text, mut images) = (lookup.text(&path)?, Vec::new());
    let rank = |id| {
        all.binary_search(&id)
            .is_ok()
            .then(|| u8::from(inventory.folder(id).may_be_of(split.as_deref())))
    };
    for (position, (line, row)) in text.lines().enumerate() {
        let row = row.trim_matches(['"', ',']);
        // One class's set flags each image, with -1 where the class is absent.
        let flagged = row
            .rsplit_once(char::is_whitespace)
            .filter(|(_, flag)| matches!(*flag, "-1" | "0" | "1"));
        let mut readings = [Some((row, "1")), flagged].into_iter().flatten();
        let found = readings.find_map(|(name, flag)| {
            Some((inventory.find(name.trim_end(), rank), flag)).filter(|own| !own.0.is_empty())
        });
        let cause = match found.as_ref().map(|(found, flag)| (&found[..], *flag)) {
            Some((_, "-1")) => continue,
            Some((&[image], _)) => {
                images.push(image);
                continue;
            }
            Some((several, _)) => {
                let [one, other] = [0, 1].map(|at| inventory.relative(several[at]));
                format!(
                    "{row:?} could be {} or {}; give its folder and its extension",
                    one.display(),
                    other.display()
                )
            }
            None if position == 0 && (ColumnNames::PATHS.has(row) || ColumnNames::IDS.has(row)) => {
                continue;
            }
            None => format!("{row:?} has no image; add it, or remove the row"),
        };
        let error = text
            .require_intact(row)
            .err()
            .unwrap_or_else(|| Error::new(ErrorKind::NotFound, cause));
        return Err(error.with_context(format!("line {line}")).with_path(path));
    }
    Ok(images)
}
