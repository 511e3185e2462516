//! Finding a data set's files, and their splits, in a pattern, a folder or a Hub repository.

mod card;
mod names;

use std::collections::{BTreeSet, HashSet};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use stoker_core::failure::argument;
use stoker_core::{Error, ErrorKind, Result, Setting};

use self::card::Config;
use self::names::Splits;
pub use self::names::is_same_split;
use super::Format;
use super::web_dataset::info::Info;
use crate::tree::matcher;
use crate::volume::harmless;
use crate::{Tree, extension_of, has_image_extension};

/// A folder of shards may hold a few pictures for its README.
const MAX_PICTURES: usize = 16;

/// The files of one split.
#[derive(Debug, Clone)]
pub enum Data {
    /// In the order of their rows.
    Shards(Format, Vec<PathBuf>),
    /// Loose images, or those of zip files.
    Folder {
        /// What holds the classes, or the list of labels.
        root: PathBuf,
        /// The images below it that belong to something else.
        excluded: HashSet<PathBuf>,
    },
}

/// A part of a data set.
#[derive(Debug, Clone)]
pub struct Split {
    /// `None` if the data has no splits.
    pub name: Option<String>,
    data: Data,
    /// What shows that some of its files are missing. It does not stop the other splits being read.
    gap: Option<Error>,
}

impl Split {
    /// # Errors
    /// If some of its files are missing.
    pub fn data(&self) -> Result<&Data> {
        self.gap.clone().map_or(Ok(&self.data), Err)
    }

    /// Of files that were found, and not named.
    fn discovered(name: Option<String>, data: Data) -> Self {
        let gap = if let Data::Shards(_, files) = &data {
            names::require_complete(files).err()
        } else {
            None
        };
        Self { name, data, gap }
    }
}

/// What to look for, and where.
pub struct Repository<'a> {
    /// What holds the files.
    pub tree: &'a Tree,
    /// `None` takes any kind of data.
    pub format: Option<Format>,
    /// The configuration. `None` takes the default.
    pub config: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Shards(Format),
    Zips,
    Images,
}

impl Kind {
    fn of(file: &Path) -> Option<Self> {
        // Spark leaves `_temporary`, and an image folder may list its labels in Parquet.
        let is_aside = file.iter().any(|part| part.as_encoded_bytes().starts_with(b"_"))
            || file.ends_with("metadata.parquet");
        match Format::of(file) {
            Some(format) => (!is_aside).then_some(Self::Shards(format)),
            None if extension_of(file) == "zip" => Some(Self::Zips),
            None => has_image_extension(file).then_some(Self::Images),
        }
    }
}

fn nothing_in(path: &Path, what: &str) -> Error {
    Error::new(ErrorKind::NotFound, format!("it holds no {what}; check the path")).with_path(path)
}

impl Repository<'_> {
    /// Whether `folder` holds shards, and not loose images.
    pub fn holds_shards(tree: &Tree, folder: &Path) -> bool {
        let (mut shards, mut images, mut is_numbered) = (0, 0, false);
        tree.search(folder, |file| {
            match Kind::of(file.strip_prefix(folder).unwrap_or(&file)) {
                Some(Kind::Shards(_)) => {
                    (shards, is_numbered) = (shards + 1, is_numbered || names::is_numbered(&file))
                }
                Some(Kind::Images) => images += 1,
                _ => {}
            }
            if images.max(shards) > MAX_PICTURES {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        shards > images || is_numbered || tree.is_file(&folder.join("_info.json"))
    }

    /// The splits of `paths`, which are one folder, one zip file or any number of shards. The training split is first.
    pub fn splits(&self, paths: &[PathBuf]) -> Result<Vec<Split>> {
        let mut splits = match paths {
            [folder]
                if (extension_of(folder) == "zip" || !self.tree.is_file(folder))
                    && Format::of(folder).is_none_or(|_| self.tree.is_folder(folder)) =>
            {
                self.of_folder(folder).map_err(|error| error.with_path(folder))?
            }
            _ => vec![Split { name: None, data: self.named(paths)?, gap: None }],
        };
        splits.sort_by_key(|split| {
            split.name.as_ref().map(|name| (name != "train", !is_same_split(name, "train")))
        });
        Ok(splits)
    }

    fn named(&self, paths: &[PathBuf]) -> Result<Data> {
        // img2dataset's side files match `*` too.
        let formats = [Format::WebDataset, Format::Parquet].into_iter();
        let is_there = |format: &Format| paths.iter().any(|path| Format::of(path) == Some(*format));
        let format = self
            .format
            .or(formats.clone().find(is_there))
            .ok_or_else(|| nothing_in(&paths[0], "Parquet or tar files"))?;
        let is_shard = |path: &&PathBuf| !is_there(&format) || Format::of(path) == Some(format);
        Ok(Data::Shards(format, paths.iter().filter(is_shard).cloned().collect()))
    }

    fn of_folder(&self, folder: &Path) -> Result<Vec<Split>> {
        let info = if self.format == Some(Format::Parquet) {
            Info::default()
        } else {
            Info::of(self.tree, folder)?
        };
        if info.splits.values().any(|split| !split.filenames.is_empty()) {
            let files =
                |names: Vec<String>| names.iter().map(|name| harmless(name).into()).collect();
            let splits =
                info.splits.into_iter().map(|(name, split)| (name, files(split.filenames)));
            return self.finish(folder, Kind::Shards(Format::WebDataset), splits.collect(), &[]);
        }
        let config = self.chosen_config(card::configs(self.tree, folder)?)?;
        let root = match (&config, self.config) {
            (Some(config), _) => joined(folder, &config.data_dir),
            (None, Some(name)) if self.tree.is_folder(&joined(folder, name)) => {
                joined(folder, name)
            }
            (None, None | Some("default")) => folder.into(),
            (None, Some(name)) => {
                return Err(argument(format!("it has no configuration {name:?}"))
                    .with_fix("leave {} out", [Setting::Config]));
            }
        };
        let mut files: Vec<_> = self.tree.files_below(&root, Path::new(""))?.collect();
        files.sort_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
        let (mut listed, mut gaps) = (Splits::new(), Vec::new());
        for (name, patterns) in config.iter().flat_map(Config::splits) {
            let (found, unmatched) = matching(&files, patterns)?;
            listed.push((name, found));
            gaps.push(unmatched.map(|pattern| {
                let cause = format!(
                    "its README lists {pattern:?}, which matches no file; fetch what is missing"
                );
                Error::new(ErrorKind::NotFound, cause).with_path(&root)
            }));
        }
        let candidates: Vec<_> = if listed.is_empty() {
            files.iter().collect()
        } else {
            listed.iter().flat_map(|(_, files)| files).collect()
        };
        let kind = self.kind_of(&candidates).ok_or_else(|| match self.format {
            Some(Format::Parquet) => nothing_in(&root, "Parquet files"),
            Some(Format::WebDataset) => nothing_in(&root, "tar files"),
            None => nothing_in(&root, "Parquet, tar, zip or image files"),
        })?;
        files.retain(|file| Kind::of(file) == Some(kind));
        listed.iter_mut().for_each(|(_, files)| files.retain(|file| Kind::of(file) == Some(kind)));
        let splits = match kind {
            _ if !listed.is_empty() => listed,
            Kind::Images => names::splits_of_images(files.clone()),
            _ => require_one_config(names::splits_of_shards(files.clone()))?,
        };
        let mut splits = self.finish(&root, kind, splits, &files)?;
        splits.iter_mut().zip(gaps).for_each(|(split, gap)| split.gap = gap.or(split.gap.take()));
        Ok(splits)
    }

    fn chosen_config(&self, mut configs: Vec<Config>) -> Result<Option<Config>> {
        let find = |is_it: &dyn Fn(&Config) -> bool| configs.iter().position(is_it);
        let position = match self.config {
            _ if configs.is_empty() => return Ok(None),
            Some(name) => find(&|config| config.config_name == name),
            None => find(&|config| config.default)
                .or(find(&|config| config.config_name == "default" || configs.len() == 1)),
        };
        let position = position.ok_or_else(|| {
            choose_config(configs.iter().map(|config| &config.config_name).collect::<Vec<_>>())
        })?;
        Ok(Some(configs.swap_remove(position)))
    }

    fn kind_of(&self, files: &[&PathBuf]) -> Option<Kind> {
        let count = |kind| files.iter().filter(|file| Kind::of(file) == Some(kind)).count();
        let packed = [Kind::Shards(Format::WebDataset), Kind::Shards(Format::Parquet), Kind::Zips];
        match self.format {
            Some(format) => Some(Kind::Shards(format)).filter(|&kind| count(kind) > 0),
            None if count(Kind::Images) > MAX_PICTURES.max(packed.map(count).iter().sum()) => {
                Some(Kind::Images)
            }
            // Of equals the last is taken, so tar files win over the Parquet files that img2dataset puts beside them.
            None => packed
                .into_iter()
                .rev()
                .filter(|&kind| count(kind) > 0)
                .max_by_key(|&kind| count(kind))
                .or((count(Kind::Images) > 0).then_some(Kind::Images)),
        }
    }

    /// `all` has every file of the `kind` below `root`, which make one split if there are no `splits`.
    fn finish(
        &self,
        root: &Path,
        kind: Kind,
        splits: Splits,
        all: &[PathBuf],
    ) -> Result<Vec<Split>> {
        let absolute =
            |files: &[PathBuf]| files.iter().map(|file| root.join(file)).collect::<Vec<_>>();
        let data = |files: &[PathBuf]| match kind {
            Kind::Shards(format) => Result::<_>::Ok(Data::Shards(format, absolute(files))),
            Kind::Zips => Ok(Data::Folder {
                root: self.tree.join_archives(&absolute(files))?,
                excluded: HashSet::new(),
            }),
            Kind::Images => {
                let (start, own): (_, HashSet<_>) =
                    (folder_of_split(files), files.iter().collect());
                let others =
                    all.iter().filter(|file| file.starts_with(&start) && !own.contains(file));
                Ok(Data::Folder {
                    excluded: others.map(|file| root.join(file)).collect(),
                    root: joined(root, &start.to_string_lossy()),
                })
            }
        };
        match (&splits[..], kind) {
            // The splits may be folders in the archive.
            ([], Kind::Zips) => {
                let root = self.tree.join_archives(&absolute(all))?;
                let images: Vec<_> = self
                    .tree
                    .files_below(&root, Path::new(""))?
                    .filter(|file| has_image_extension(file))
                    .collect();
                self.finish(&root, Kind::Images, names::splits_of_images(images.clone()), &images)
            }
            ([], Kind::Images) => Ok(vec![Split::discovered(
                None,
                Data::Folder { root: root.into(), excluded: HashSet::new() },
            )]),
            ([], _) => Ok(vec![Split::discovered(None, data(all)?)]),
            _ => splits
                .into_iter()
                .map(|(name, files)| Ok(Split::discovered(Some(name), data(&files)?)))
                .collect(),
        }
    }
}

/// The files that `patterns` match, in their order and each once, and the first pattern that matches none.
fn matching<'a>(
    files: &[PathBuf],
    patterns: &'a [String],
) -> Result<(Vec<PathBuf>, Option<&'a String>)> {
    let (mut found, mut seen, mut unmatched) = (Vec::new(), HashSet::new(), None);
    for pattern in patterns {
        let matcher = matcher(&harmless(pattern))?;
        let matches: Vec<_> = files.iter().filter(|file| matcher.is_match(file)).collect();
        unmatched = unmatched.or(matches.is_empty().then_some(pattern));
        found.extend(matches.into_iter().filter(|file| seen.insert(*file)).cloned());
    }
    Ok((found, unmatched))
}

/// `relative` comes from a file, so it is kept below `folder`.
fn joined(folder: &Path, relative: &str) -> PathBuf {
    Some(harmless(relative))
        .filter(|name| !name.is_empty())
        .map_or(folder.into(), |name| folder.join(name))
}

/// The folder that all of `files` lie in, or the one above that which is named for their split.
fn folder_of_split(files: &[PathBuf]) -> PathBuf {
    let folders = files.first().into_iter().flat_map(|first| first.ancestors().skip(1));
    let shared: Vec<_> =
        folders.filter(|folder| files.iter().all(|file| file.starts_with(folder))).collect();
    let named =
        shared.iter().rfind(|folder| folder.file_name().and_then(names::split_in).is_some());
    named.or(shared.first()).map_or(PathBuf::new(), PathBuf::from)
}

fn choose_config(names: impl std::fmt::Debug) -> Error {
    argument(format!("it has the configurations {names:?}"))
        .with_fix("name one with {}", [Setting::Config])
}

/// Refuses to join folders that each have their own splits.
fn require_one_config(splits: Splits) -> Result<Splits> {
    for (_, files) in &splits {
        let outermost = files.iter().filter_map(|file| file.parent()?.iter().next());
        let configs: BTreeSet<_> = outermost
            .filter(|name| {
                names::split_in(name).is_none() && !name.as_encoded_bytes().contains(&b'=')
            })
            .collect();
        if configs.len() > 1 {
            return Err(choose_config(Vec::from_iter(configs)));
        }
    }
    Ok(splits)
}
