//! Giving a split the classes of the training split beside it, so that a class which it lacks shifts no label.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use stoker_core::warn;
use stoker_store::shards::{Format, is_same_split};
use stoker_store::{Tree, is_remote};
use unicode_normalization::UnicodeNormalization;

use super::ImageFiles;
use crate::failure::bad_file;
use crate::{Error, Setting};

const SPELLINGS: [&str; 5] = ["train", "training", "Train", "Training", "TRAIN"];
/// So many of a path's last names may tell its split, as in `valid/images/metadata.csv`.
const TELLING_NAMES: usize = 3;

/// The first word in `name` that is one of the `splits`, under any of its usual names.
fn word_for(splits: &[&str], name: &str) -> Option<Range<usize>> {
    let mut start = 0;
    name.as_bytes().split(|byte| !byte.is_ascii_alphabetic()).find_map(|word| {
        let range = start..start + word.len();
        start = range.end + 1;
        let word = name.get(range.clone())?;
        splits.iter().any(|split| is_same_split(word, split)).then_some(range)
    })
}

fn held_out_word(name: &str) -> Option<Range<usize>> {
    word_for(&["validation", "test"], name)
}

/// Another server, bucket or repository is never looked in.
fn is_within_its_store(path: &Path) -> bool {
    let store_names = if path.starts_with("hf://") { 4 } else { 2 };
    !is_remote(path) || path.iter().count() > store_names
}

/// The file or folder whose path is `path`, with `train` in the place of `val`, `test` or the like.
pub(super) fn training_twin(tree: &Tree, path: &Path) -> Option<PathBuf> {
    let mut names = Vec::new();
    for outer in path.ancestors().take(TELLING_NAMES).take_while(|outer| is_within_its_store(outer))
    {
        let name =
            outer.file_name()?.to_str().filter(|name| word_for(&["train"], name).is_none())?;
        names.insert(0, name);
        let twin = |spelling: &str| {
            let respelt = |name: &&str| match held_out_word(name) {
                Some(word) => [&name[..word.start], spelling, &name[word.end..]].concat(),
                None => name.to_string(),
            };
            outer.with_file_name(PathBuf::from_iter(names.iter().map(respelt)))
        };
        let mut twins = SPELLINGS.into_iter().filter(|_| held_out_word(name).is_some()).map(twin);
        if let Some(twin) = twins.find(|twin| tree.is_file(twin) || tree.is_folder(twin)) {
            return Some(twin);
        }
    }
    None
}

/// The training split's shards, for a split that has `shard`. Their numbers differ, so they are found by
/// the start of their names.
pub(super) fn training_shards(tree: &Tree, shard: &Path) -> Option<Vec<PathBuf>> {
    let name = shard.file_name()?.to_str().filter(|name| word_for(&["train"], name).is_none())?;
    let (folder, start) = (shard.parent()?, held_out_word(name).map(|word| &name[..word.start]));
    let shards_in = |folder: &Path| {
        let is_training = |other: &str| {
            start.is_none_or(|start| {
                word_for(&["train"], other).is_some_and(|word| other[..word.start] == *start)
            })
        };
        // A file in the working folder has an empty parent, which cannot be listed.
        let listed = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        let names = tree.list(listed).ok()?.files.into_iter();
        let paths = names
            .filter(|other| other.to_str().is_some_and(is_training))
            .map(|other| folder.join(other));
        Some(Vec::from_iter(paths.filter(|path| Format::of(path) == Format::of(shard))))
            .filter(|paths| !paths.is_empty())
    };
    let beside = start.filter(|_| Format::of(shard).is_some()).and_then(|_| shards_in(folder));
    beside.or_else(|| shards_in(&training_twin(tree, folder)?))
}

/// For a failure to read the training split, on behalf of the split at `path`.
pub(super) fn unreadable_twin(error: Error, path: &Path) -> Error {
    let cause = format!(
        "it shares the classes of the training split beside it, which cannot be read ({error})"
    );
    Error::new(error.kind(), cause)
        .with_fix("mend that, or give the list of {}", [Setting::Classes])
        .with_path(path)
}

/// The training split's classes, and then those that only another split has.
pub(super) struct SharedClasses {
    pub classes: Vec<String>,
    /// By that other split's own label.
    pub labels: Vec<usize>,
}

impl SharedClasses {
    /// For the split at `path`. `None` if the two have no class in common, as in few-shot learning.
    pub fn new(own: &[String], training: Vec<String>, path: &Path) -> Option<Self> {
        let (mut labels, mut is_taken) = (vec![None; own.len()], vec![false; training.len()]);
        let spellings: [fn(&str) -> String; 2] = [
            |name| name.nfc().collect(),
            |name| name.nfc().collect::<String>().to_lowercase().replace([' ', '_', '-'], ""),
        ];
        for spelling in spellings {
            // Two classes may have one name. They then pair up in their order.
            let mut free = HashMap::<_, Vec<_>>::new();
            for label in (0..training.len()).rev().filter(|&label| !is_taken[label]) {
                free.entry(spelling(&training[label])).or_default().push(label);
            }
            for (name, label) in own.iter().zip(&mut labels).filter(|(_, label)| label.is_none()) {
                *label = free
                    .get_mut(&spelling(name))
                    .and_then(Vec::pop)
                    .inspect(|&label| is_taken[label] = true);
            }
        }
        labels.iter().flatten().next()?;
        let (known, mut classes) = (training.len(), training);
        let place = |(name, label): (&String, Option<usize>)| {
            label.unwrap_or_else(|| {
                classes.push(name.clone());
                classes.len() - 1
            })
        };
        let labels = own.iter().zip(labels).map(place).collect();
        if let new @ [first, ..] = &classes[known..] {
            let count = new.len();
            let cause = format!(
                "{first:?} is the first of {count} class(es) that its training split lacks, whose labels start at {known}"
            );
            warn(bad_file(path, cause));
        }
        Some(Self { classes, labels })
    }
}

/// A target that is made of labels.
pub(crate) trait Labels {
    /// `new` has the new label for each old one.
    fn renumbered(&self, new: &[usize]) -> Self;
}

impl Labels for usize {
    fn renumbered(&self, new: &[usize]) -> Self {
        new[*self]
    }
}

impl Labels for Vec<usize> {
    fn renumbered(&self, new: &[usize]) -> Self {
        self.iter().map(|&label| new[label]).collect()
    }
}

impl<T> ImageFiles<T> {
    /// The same samples, with the labels that their classes have in `training`, if there is such a split.
    pub(crate) fn sharing_classes(self, training: Option<Vec<String>>, path: &Path) -> Self
    where
        T: Labels,
    {
        let shared =
            training.and_then(|training| SharedClasses::new(&self.classes, training, path));
        let Some(SharedClasses { classes, labels }) = shared else { return self };
        let targets = self.targets().map(|target| target.renumbered(&labels)).collect();
        Self { classes: classes.into(), ..self.with_targets(targets) }
    }
}
