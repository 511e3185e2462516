//! Finding a dataset's shards, and their splits, in a pattern, a folder or a Hub repository.

mod card;
mod names;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use stoker_core::failure::argument;
use stoker_core::{Error, ErrorKind, Result, Setting};

use self::card::Config;
use self::names::Splits;
pub use self::names::{is_same_split, usual_split};
use super::Format;
use super::web_dataset::info::Info;
use crate::Tree;
use crate::tree::matcher;
use crate::volume::harmless;

/// The files of a part of a dataset.
#[derive(Debug, Clone)]
pub struct Split {
    /// `None` if the data has no splits.
    pub name: Option<String>,
    /// In the order of their rows.
    pub files: Vec<PathBuf>,
    /// What shows that some of its files are missing. It does not stop the other splits being read.
    pub gap: Option<Error>,
}

impl Split {
    /// A split of shards that were found below `root`, and not named.
    fn discovered(root: &Path, name: Option<String>, files: &[PathBuf]) -> Self {
        let files = Vec::from_iter(files.iter().map(|file| root.join(file)));
        Self { name, gap: names::require_complete(&files).err(), files }
    }

    /// The splits that timm's `_info.json` in `folder` lists, if it lists any, and their format.
    pub fn of_info(tree: &Tree, folder: &Path) -> Result<Option<(Format, Vec<Self>)>> {
        let splits = Info::of(tree, folder)?.splits.into_iter();
        let listed =
            splits.filter(|(_, split)| !split.filenames.is_empty()).map(|(name, split)| {
                let files =
                    Vec::from_iter(split.filenames.iter().map(|name| harmless(name).into()));
                Self::discovered(folder, Some(name), &files)
            });
        let listed = Vec::from_iter(listed);
        let format = listed.first().map(|first| Format::of(&first.files[0]));
        Ok(format.map(|format| (format.unwrap_or(Format::WebDataset), listed)))
    }
}

impl Format {
    /// The format of the shards among a repository's `files`, unless they are mostly loose `images`.
    #[doc(hidden)]
    pub fn among(files: &[PathBuf], images: usize) -> Option<Self> {
        let count = |format: &Self| files.iter().filter(|file| format.is_of(file)).count();
        // Of equals the last is taken, so tar files win over the Parquet files that img2dataset puts beside them.
        let format = [Self::Parquet, Self::WebDataset].into_iter().max_by_key(count)?;
        let is_numbered = files.iter().any(|file| format.is_of(file) && names::is_numbered(file));
        (count(&format) > images || is_numbered).then_some(format)
    }

    fn is_of(self, file: &Path) -> bool {
        // Spark leaves `_temporary`, and an image folder may list its labels in Parquet.
        let is_aside = || {
            file.iter().any(|part| part.as_encoded_bytes().starts_with(b"_"))
                || file.ends_with("metadata.parquet")
        };
        Self::of(file) == Some(self) && !is_aside()
    }
}

/// One configuration of a repository, as its `README.md` describes it.
pub struct Card {
    /// The folder of its files.
    pub root: PathBuf,
    /// Each split's name and patterns. With none, the names of the files decide.
    patterns: Vec<(String, Vec<String>)>,
}

impl Card {
    /// The configuration of this `name` in `folder`, or else the default one. A folder that no `README.md`
    /// describes has a configuration for each folder in it.
    pub fn of(tree: &Tree, folder: &Path, name: Option<&str>) -> Result<Self> {
        let config = chosen_config(card::configs(tree, folder)?, name)?;
        let root = match (&config, name) {
            (Some(config), _) => joined(folder, &config.data_dir),
            (None, Some(name)) if tree.is_folder(&joined(folder, name)) => joined(folder, name),
            (None, None | Some("default")) => folder.into(),
            (None, Some(name)) => {
                return Err(argument(format!("it has no configuration {name:?}"))
                    .with_fix("leave {} out", [Setting::Config]));
            }
        };
        let patterns = config.iter().flat_map(Config::splits);
        Ok(Self { root, patterns: patterns.map(|(name, own)| (name, own.into())).collect() })
    }

    /// Whether it lists the files of its splits.
    pub fn lists_splits(&self) -> bool {
        !self.patterns.is_empty()
    }

    /// The splits that it lists, each with those of `files` that it matches. These are relative to the root.
    pub fn listed(&self, files: &[PathBuf]) -> Result<Vec<Split>> {
        let mut files = Vec::from_iter(files);
        files.sort_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
        let split = |(name, patterns): &(String, Vec<String>)| {
            let mut split = Split { name: Some(name.clone()), files: Vec::new(), gap: None };
            let mut seen = HashSet::new();
            for pattern in patterns {
                let matcher = matcher(&harmless(pattern))?;
                let matches = Vec::from_iter(files.iter().filter(|file| matcher.is_match(file)));
                if matches.is_empty() && split.gap.is_none() {
                    let cause = format!(
                        "its README lists {pattern:?}, which matches no file; fetch what is missing"
                    );
                    split.gap = Some(Error::new(ErrorKind::NotFound, cause).with_path(&self.root));
                }
                let new = matches.into_iter().filter(|file| seen.insert(*file));
                split.files.extend(new.map(|&file| file.clone()));
            }
            Ok(split)
        };
        self.patterns.iter().map(split).collect()
    }

    /// The splits of the shards among `files`, which are relative to the root. There are none if it has no such shards.
    pub fn shards(&self, files: &[PathBuf], format: Format) -> Result<Vec<Split>> {
        let of_format = |files: &[PathBuf]| {
            Vec::from_iter(files.iter().filter(|file| format.is_of(file)).cloned())
        };
        let mut shards = of_format(files);
        shards.sort_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
        if shards.is_empty() {
            return Ok(Vec::new());
        }
        if self.lists_splits() {
            let listed = self.listed(files)?.into_iter().map(|Split { name, files, gap }| {
                let split = Split::discovered(&self.root, name, &of_format(&files));
                Split { gap: gap.or(split.gap), ..split }
            });
            return Ok(listed.collect());
        }
        Ok(match require_one_config(names::splits_of_shards(shards.clone()))? {
            none if none.is_empty() => vec![Split::discovered(&self.root, None, &shards)],
            splits => (splits.into_iter())
                .map(|(name, files)| Split::discovered(&self.root, Some(name), &files))
                .collect(),
        })
    }
}

fn chosen_config(mut configs: Vec<Config>, name: Option<&str>) -> Result<Option<Config>> {
    let find = |is_it: &dyn Fn(&Config) -> bool| configs.iter().position(is_it);
    let position = match name {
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

/// `relative` comes from a file, so it is kept below `folder`.
fn joined(folder: &Path, relative: &str) -> PathBuf {
    Some(harmless(relative))
        .filter(|name| !name.is_empty())
        .map_or(folder.into(), |name| folder.join(name))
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
