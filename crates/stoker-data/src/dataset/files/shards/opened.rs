//! One split of some shards, and the data sets that it can become.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;
use stoker_core::warn;
use stoker_store::Tree;
use stoker_store::shards::{Data, Files, Format, Shards, Split, is_same_split};

use super::ShardsBuilder;
use super::targets::{self, Declared};
use crate::dataset::files::list::columns::is_label;
use crate::dataset::files::metadata::metadata_in;
use crate::dataset::files::source::Source;
use crate::dataset::files::training_split::{Labels, training_shards, unreadable_twin};
use crate::dataset::{
    ImageFiles, ImageFolder, ImageFolderBuilder, ImageList, ImageListBuilder, Labelled,
    SegmentationFolder,
};
use crate::failure::{argument, bad_file};
use crate::{Error, ErrorKind, Result, Setting};

/// WebDataset's own fields of classes, which win over any key of a JSON field.
const CLASS_FIELDS: [&str; 2] = ["cls", "cls2"];

pub(crate) struct Opened<'a> {
    pub(super) settings: &'a ShardsBuilder,
    tree: Tree,
    pub(super) origin: PathBuf,
    content: Content,
    /// The training split, if this is another.
    train: Option<Split>,
    /// One of its shards, if the data has no training split, so that one may lie beside it.
    lone_shard: Option<(Format, PathBuf)>,
}

/// How the classes of the training split are known.
pub(super) enum Known<'a> {
    /// The data declares them for the column, or the `column.field`, of this name.
    Declared(&'a str),
    /// They are whatever its rows hold.
    FromRows,
}

enum Content {
    Shards(Shards),
    Folder { root: PathBuf, excluded: HashSet<PathBuf> },
}

fn position_of(wanted: Option<&str>, splits: &[Split]) -> Result<usize> {
    let name = wanted.unwrap_or("train");
    let find = |is_it: &dyn Fn(&str) -> bool| {
        splits.iter().position(|split| is_it(split.name.as_deref().unwrap_or("train")))
    };
    let found = find(&|own| own == name).or(find(&|own| is_same_split(own, name)));
    found.or((wanted.is_none() && splits.len() == 1).then_some(0)).ok_or_else(|| {
        match Vec::from_iter(splits.iter().filter_map(|split| split.name.as_ref())) {
            names if names.is_empty() => {
                argument("it has no splits").with_fix("leave {} out", [Setting::Split])
            }
            names => argument(format!("it has no split {name:?}, only {names:?}"))
                .with_fix("name one with {}", [Setting::Split]),
        }
    })
}

impl<'a> Opened<'a> {
    pub(super) fn new(
        settings: &'a ShardsBuilder,
        tree: Tree,
        origin: PathBuf,
        splits: Vec<Split>,
    ) -> Result<Self> {
        let position = position_of(settings.split.as_deref(), &splits)
            .map_err(|error| error.with_path(&origin))?;
        let (data, train) =
            (splits[position].data()?.clone(), position_of(Some("train"), &splits).ok());
        let is_lone = train.is_none_or(|train| splits[train].name.is_none());
        let lone_shard = match &data {
            Data::Shards(format, paths) if is_lone => {
                paths.first().map(|path| (*format, path.clone()))
            }
            _ => None,
        };
        let train = train.filter(|&train| train != position).map(|train| splits[train].clone());
        Ok(Self { train, lone_shard, ..Self::alone(settings, tree, origin, data)? })
    }

    fn alone(settings: &'a ShardsBuilder, tree: Tree, origin: PathBuf, data: Data) -> Result<Self> {
        let content = match data {
            Data::Shards(format, paths) => Content::Shards(
                Shards::open(&tree, format, &paths).map_err(|error| error.with_path(&origin))?,
            ),
            Data::Folder { root, excluded } => Content::Folder { root, excluded },
        };
        Ok(Self { settings, tree, origin, content, train: None, lone_shard: None })
    }

    fn other_split(&self, data: Data) -> Result<Self> {
        Self::alone(self.settings, self.tree.clone(), self.origin.clone(), data)
    }

    /// `None` for loose images.
    pub fn shards(&self) -> Option<&Shards> {
        if let Content::Shards(shards) = &self.content { Some(shards) } else { None }
    }

    /// Runs `from_shards`, or for loose images `from_folder`.
    pub(super) fn either<T>(
        &self,
        from_shards: impl FnOnce(&Shards) -> Result<T>,
        from_folder: impl FnOnce(&Path, &HashSet<PathBuf>) -> Result<T>,
    ) -> Result<T> {
        let outcome = match &self.content {
            Content::Shards(shards) => from_shards(shards),
            Content::Folder { root, excluded } => from_folder(root, excluded),
        };
        outcome.map_err(|error| error.with_path(&self.origin))
    }

    fn folder(&self, root: &Path, excluded: &HashSet<PathBuf>) -> ImageFolderBuilder {
        let excluded = excluded.clone();
        ImageFolder::builder(root)
            .storage(self.tree.storage())
            .filter(move |path| !excluded.contains(path))
    }

    fn list(&self, root: &Path, classes: Option<Vec<String>>) -> ImageListBuilder {
        let list = ImageList::builder(root).storage(self.tree.storage());
        let list = self.settings.label_column.iter().fold(list, ImageListBuilder::label_column);
        classes.into_iter().fold(list, ImageListBuilder::classes)
    }

    /// The classes that were given, or else those that `classes_of` finds in the training split, so
    /// that a class which this split lacks shifts no label.
    pub(super) fn shared_classes(
        &self,
        classes_of: impl FnOnce(Self) -> Result<Vec<String>>,
    ) -> Result<Option<Vec<String>>> {
        let of_train = |train: &Split| classes_of(self.other_split(train.data()?.clone())?);
        self.settings
            .classes
            .clone()
            .map(Ok)
            .or_else(|| self.train.as_ref().map(of_train))
            .transpose()
    }

    /// The classes of the training split, in the data or beside it, if there is one and this is another.
    pub(super) fn training_classes(
        &self,
        known: Known,
        classes_of: impl FnOnce(Self) -> Result<Vec<String>>,
    ) -> Result<Option<Vec<String>>> {
        let beside = |(format, shard): &(Format, PathBuf)| {
            Some(Data::Shards(*format, training_shards(&self.tree, shard)?))
        };
        // A training split of which some files are missing does not stop the others being read.
        let within = self.train.as_ref().and_then(|train| train.data().ok().cloned());
        let classes = match (within.or_else(|| beside(self.lone_shard.as_ref()?)), known) {
            (Some(data), Known::FromRows) => self.other_split(data).and_then(classes_of).map(Some),
            // All files of a split declare the same, and tar shards declare theirs for all splits.
            (Some(Data::Shards(Format::Parquet, paths)), Known::Declared(column)) => {
                let first = Shards::open(&self.tree, Format::Parquet, &paths[..paths.len().min(1)]);
                first.and_then(|first| Ok(first.classes(column)?.map(|names| names.to_vec())))
            }
            _ => Ok(None),
        };
        classes.map_err(|error| unreadable_twin(error, &self.origin))
    }

    /// `None` if no column could be meant.
    pub fn label_column(&self, shards: &Shards) -> Result<Option<String>> {
        if let Some(name) = &self.settings.label_column {
            return column_called(shards, name).map(Some);
        }
        let tests: [&dyn Fn(&str) -> bool; 3] = [
            &|name| CLASS_FIELDS.contains(&name),
            &|name| is_label(name.trim_start_matches("json.")) || name == "json.cls",
            &|name| !matches!(shards.classes(name), Ok(None)),
        ];
        let passing = |test: &dyn Fn(&str) -> bool| {
            Vec::from_iter(shards.value_columns().into_iter().filter(|name| test(name)))
        };
        match tests.into_iter().map(passing).find(|names| !names.is_empty()).as_deref() {
            None => Ok(None),
            Some([only]) => Ok(Some((*only).into())),
            Some(names) => Err(bad_file(
                &self.origin,
                format!("any of its columns {names:?} could hold the classes"),
            )
            .with_fix("name one with {}", [Setting::LabelColumn])),
        }
    }

    /// The images, and each one's cell of each of `columns`. `is_missing` tells a cell that holds no target.
    fn rows(
        &self,
        shards: &Shards,
        columns: &[String],
        is_missing: fn(&Value) -> bool,
    ) -> Result<(Files, Vec<Vec<Value>>)> {
        let mut files = shards.images(&self.settings.choice)?;
        let mut cells = columns.iter().map(|name| files.cells(name)).collect::<Result<Vec<_>>>()?;
        let kept = Vec::from_iter(
            (0..files.len()).map(|row| !cells.iter().any(|column| is_missing(&column[row]))),
        );
        let Some(first) = kept.iter().position(|is_kept| !is_kept) else {
            return Ok((files, cells));
        };
        let (count, names) =
            (kept.iter().filter(|is_kept| !**is_kept).count(), columns.join(" or "));
        if count == files.len() {
            let error = Error::new(
                ErrorKind::BadFile,
                format!("none of its samples has a {names}, as in most test splits"),
            );
            return Err(error.with_fix("use {}", [Setting::Unlabelled]));
        }
        let error = bad_file(
            &files.path(first),
            format!("it is the first of {count} sample(s) with no {names}"),
        );
        if !self.settings.drop_unlabelled {
            return Err(error.with_fix("leave them out with {}", [Setting::DropUnlabelled]));
        }
        warn(error.with_fix("they are left out", []));
        files.retain(&kept);
        for column in &mut cells {
            let mut kept = kept.iter();
            column.retain(|_| kept.next() == Some(&true));
        }
        Ok((files, cells))
    }

    /// `targets` also gives the names that go with them. Its errors name a row as a sample.
    pub(super) fn finish<T>(
        &self,
        files: Files,
        targets: Result<(Vec<T>, Vec<String>)>,
    ) -> Result<ImageFiles<T>> {
        let (targets, classes) = targets.map_err(|error| match *error.samples() {
            [row] => error.with_path(files.path(row)),
            _ => error,
        })?;
        Ok(ImageFiles::from_source(
            Source::Rows(files, self.origin.clone(), self.tree.clone()),
            targets,
            classes,
        ))
    }

    /// A target's length is the number of classes if it `is_multi_label`, so then numbered ones are shared too.
    fn with_classes<T: Labels>(
        &self,
        shards: &Shards,
        is_multi_label: bool,
        classes_of: impl Fn(Self) -> Result<Vec<String>>,
        targets: impl Fn(&[Value], Declared, Option<Vec<String>>) -> Result<(Vec<T>, Vec<String>)>,
    ) -> Result<ImageFiles<T>> {
        let column = self.label_column(shards)?.ok_or_else(|| {
            Error::new(
                ErrorKind::BadFile,
                format!(
                    "none of its columns {:?} is known to hold classes",
                    shards.value_columns()
                ),
            )
            .with_fix("name one with {}, or use {}", [Setting::LabelColumn, Setting::Unlabelled])
        })?;
        let declared = shards.classes(&column)?;
        let (files, cells) =
            self.rows(shards, std::slice::from_ref(&column), targets::is_no_class)?;
        let are_names = declared.is_none() && targets::has_names(&cells[0]);
        let classes = if are_names {
            self.shared_classes(&classes_of)?
        } else {
            self.settings.classes.clone()
        };
        let training = match (&classes, &declared) {
            (None, Some(_)) => self.training_classes(Known::Declared(&column), classes_of)?,
            (None, None) if are_names || is_multi_label => {
                self.training_classes(Known::FromRows, classes_of)?
            }
            _ => None,
        };
        let files = self.finish(files, targets(&cells[0], declared.as_deref(), classes))?;
        Ok(files.sharing_classes(training, &self.origin))
    }

    pub fn labelled(&self) -> Result<ImageFiles> {
        let classes_of = |train: Self| Ok(train.labelled()?.classes());
        self.either(
            |shards| self.with_classes(shards, false, classes_of, targets::single),
            |root, excluded| {
                let folder = self.folder(root, excluded);
                // What shows that the split has no labels must not depend on the training split's.
                let own = match metadata_in(&self.tree, root)
                    .filter(|_| self.settings.label_column.is_some())
                {
                    Some(_) => return self.list(root, self.shared_classes(classes_of)?).build(),
                    None => folder.build()?,
                };
                match self.shared_classes(classes_of)? {
                    Some(classes) => own.relabelled(classes),
                    None => Ok(own),
                }
            },
        )
    }

    pub(super) fn multi_label(&self) -> Result<ImageFiles<Vec<f32>>> {
        let classes_of = |train: Self| Ok(train.multi_label()?.target_names().to_vec());
        self.either(
            |shards| {
                Ok(self.with_classes(shards, true, classes_of, targets::multiple)?.multi_hot())
            },
            |root, _| self.list(root, self.shared_classes(classes_of)?).build_multi_label(),
        )
    }

    pub(super) fn values(&self, names: &[String]) -> Result<ImageFiles<Vec<f32>>> {
        let from_shards = |shards: &Shards| {
            if names.is_empty() {
                return Err(argument(
                    "no column of values is named; name one, or use build_unlabelled",
                ));
            }
            let columns =
                names.iter().map(|name| column_called(shards, name)).collect::<Result<Vec<_>>>()?;
            let (files, cells) = self.rows(shards, &columns, Value::is_null)?;
            self.finish(files, targets::values(&cells, names))
        };
        self.either(from_shards, |root, _| self.list(root, None).build_values(names))
    }

    pub(super) fn text(&self, name: &str) -> Result<ImageFiles<String>> {
        let from_shards = |shards: &Shards| {
            let (files, cells) =
                self.rows(shards, &[column_called(shards, name)?], Value::is_null)?;
            self.finish(files, Ok((cells[0].iter().map(targets::as_text).collect(), Vec::new())))
        };
        self.either(from_shards, |_, _| {
            Err(argument(
                "it has loose images, and text is read only from shards; use build_unlabelled",
            ))
        })
    }

    pub fn masks(&self) -> Result<SegmentationFolder> {
        let from_shards = |shards: &Shards| {
            let [images, masks] = shards.images_and_masks(&self.settings.choice)?;
            let (positions, nothing) = (Vec::from_iter(0..images.len()), vec![(); images.len()]);
            let (images, masks) = (
                self.finish(images, Ok((positions, Vec::new())))?,
                self.finish(masks, Ok((nothing, Vec::new())))?,
            );
            SegmentationFolder::new(images, masks, self.settings.masks.clone())
        };
        self.either(from_shards, |_, _| {
            Err(argument("it has loose images; open two of its folders as a SegmentationFolder"))
        })
    }

    pub fn unlabelled(&self) -> Result<ImageFiles<()>> {
        let from_shards = |shards: &Shards| {
            let files = shards.images(&self.settings.choice)?;
            let nothing = vec![(); files.len()];
            self.finish(files, Ok((nothing, Vec::new())))
        };
        self.either(from_shards, |root, excluded| self.folder(root, excluded).build_unlabelled())
    }
}

/// A key of a JSON field may be given without the field's name.
pub(super) fn column_called(shards: &Shards, name: &str) -> Result<String> {
    let columns = shards.value_columns();
    let exact = [name.to_owned(), format!("json.{name}")]
        .into_iter()
        .find(|name| columns.contains(&name.as_str()));
    let found = exact
        .or_else(|| Some((*columns.iter().find(|own| own.eq_ignore_ascii_case(name))?).into()));
    found.ok_or_else(|| {
        argument(format!("it has no column of values called {name:?}; choose from {columns:?}"))
    })
}
