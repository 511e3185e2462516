//! The one way in, for a file, a pattern or a folder.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use stoker_store::shards::{self, Card, Format};
use stoker_store::{Tree, extension_of, has_image_extension, is_remote};

use super::description::{Description, Split};
use super::loose::{self, Outcome};
use super::search::Search;
use super::twin::training_twin;
use super::{indexes, shards as of_shards, tables};
use crate::dataset::builtin::detect;
use crate::dataset::formats::arrays;
use crate::dataset::formats::imagenet::Edition;
use crate::dataset::formats::list::is_metadata;
use crate::dataset::formats::shards::layout_of;
use crate::dataset::inventory::{FileId, Inventory, Lookup};
use crate::dataset::npy::probe;
use crate::dataset::options::{DataLayout, Options, does_not_apply};
use crate::dataset::table::{Earlier, Table, known, once};
use crate::dataset::text::encoding_called;
use crate::failure::{argument, bad_file};
use crate::{Error, ErrorKind, Result, Setting};

/// What to open.
pub(crate) struct Request<'a> {
    pub path: &'a Path,
    /// The layouts that a preset opens, the likeliest first. With none, any will do.
    pub wanted: &'a [DataLayout],
    pub options: Options,
}

struct Finder {
    lookup: Lookup,
    /// Without any secrets.
    path: PathBuf,
    wanted: Vec<DataLayout>,
    /// The training split beside it, if its name is that of another split.
    twin: Option<PathBuf>,
}

pub(crate) fn find(Request { path: given, wanted, mut options }: Request) -> Result<Description> {
    let encoding = encoding_called(options.encoding.as_deref())?;
    let tree = Tree::new(&options.storage.clone().zip_names(encoding));
    options.storage = tree.storage();
    let wanted = options.read_as.map_or(wanted.into(), |layout| vec![layout]);
    let (path, options) = (tree.enter(given), Arc::new(options));
    let mut finder = Finder {
        lookup: Lookup { tree: tree.clone(), options: options.clone(), inventory: None },
        path,
        wanted,
        twin: None,
    };
    let paths =
        if finder.may_be_shards() { tree.expand(given)? } else { vec![finder.path.clone()] };
    let description = match paths == [finder.path.clone()] {
        true => finder.describe(true)?,
        false => of_shards::of_paths(&finder.lookup, &finder.path, finder.format(), paths)?,
    };
    options.require_to_apply(description.layout, &finder.path)?;
    match &description.lookup.inventory {
        Some(inventory) if !options.exclude.is_empty() && !inventory.has_excluded => {
            Err(does_not_apply(
                Setting::Exclude,
                &finder.path,
                format!("has none of {:?}", options.exclude),
            ))
        }
        None if options.config.is_some() => {
            Err(does_not_apply(Setting::Config, &finder.path, "is no repository"))
        }
        _ => Ok(description),
    }
}

impl Finder {
    fn takes(&self, layout: DataLayout) -> bool {
        self.wanted.is_empty() || self.wanted.contains(&layout)
    }

    fn may_be_shards(&self) -> bool {
        [DataLayout::Parquet, DataLayout::WebDataset, DataLayout::Table]
            .into_iter()
            .any(|own| self.takes(own))
    }

    /// The format of shards that was asked for.
    fn format(&self) -> Option<Format> {
        [Format::Parquet, Format::WebDataset]
            .into_iter()
            .find(|&format| self.wanted.contains(&layout_of(format)))
    }

    fn of_splits(&self, layout: DataLayout, splits: Vec<Split>) -> Description {
        Description::new(&self.lookup, &self.path, layout, splits)
    }

    /// With the classes of the training split beside it, if it `may_share` those.
    fn describe(&mut self, may_share: bool) -> Result<Description> {
        let (tree, path) = (&self.lookup.tree, &self.path);
        let is_named = |layout: &DataLayout| {
            !layout.is_shards()
                && !matches!(layout, DataLayout::Yolo | DataLayout::Masks | DataLayout::Arrays)
        };
        let has_own_classes = self.lookup.options.unlabelled
            || self.lookup.options.classes.is_some()
            || Format::of(path) == Some(Format::Parquet);
        if may_share && !has_own_classes && self.wanted.first().is_none_or(is_named) {
            self.twin = training_twin(tree, path);
        }
        let mut description = match self.of_builtin()? {
            Some(builtin) => builtin,
            None if tree.is_folder(path) => self.of_folder()?,
            None => self.of_file()?,
        };
        let has_training = description.splits.len() > 1 && description.splits[0].is("train");
        if let Some(twin) =
            self.twin.clone().filter(|_| is_named(&description.layout) && !has_training)
        {
            description.twin = Some(self.twin_at(twin, description.layout));
        }
        Ok(description)
    }

    fn twin_at(&self, path: PathBuf, layout: DataLayout) -> Earlier {
        let tree = self.lookup.tree.clone();
        let root = self.lookup.options.root.as_ref().map(|root| tree.enter(root));
        let root = root.map(|root| training_twin(&tree, &root).unwrap_or(root));
        let options = Arc::new(Options {
            split: None,
            root,
            allow_missing: true,
            ..Options::clone(&self.lookup.options)
        });
        let lookup = Lookup { tree: tree.clone(), options: options.clone(), inventory: None };
        let nothing = Table::new(&path, layout, &Arc::default(), 0);
        let found = once({
            let (path, nothing) = (path.clone(), nothing.clone());
            move || match (Finder {
                lookup: lookup.clone(),
                path: path.clone(),
                wanted: vec![layout],
                twin: None,
            })
            .describe(false)
            {
                Ok(description) => Ok(description.splits[0].parts.clone()),
                // A folder of something else has no classes to share.
                Err(error) if error.kind() != ErrorKind::Io && lookup.tree.is_folder(&path) => {
                    Ok(Split::of_read(None, known(nothing.clone())).parts)
                }
                Err(error) => Err(error),
            }
        });
        let whole = found.clone();
        let declaring = once(move || {
            // Its own folders are its classes, which spares a walk through all its files.
            let folders =
                if layout == DataLayout::Classes { tree.list(&path)?.folders } else { Vec::new() };
            if folders.len() < 2 {
                return found()
                    .and_then(|Earlier { table, declaring }| declaring.unwrap_or(table)());
            }
            let kept = folders.iter().filter(|name| !options.excludes(&path, &path.join(name)));
            Ok(nothing.clone().with_labels(
                "label",
                Vec::new(),
                kept.map(|name| name.to_string_lossy().into()).collect(),
            ))
        });
        Earlier { table: once(move || (whole()?.table)()), declaring: Some(declaring) }
    }

    /// The error for a preset that was given data of another `layout`, as `file` shows.
    fn sees(&self, layout: DataLayout, file: Option<String>) -> Error {
        let (file, wanted) =
            (file.map_or(String::new(), |file| format!(" ({file})")), self.wanted[0]);
        let cause = format!("it is {layout}{file}, not {wanted}");
        let error = match self.lookup.options.read_as {
            Some(_) => argument(cause).with_fix("leave {} out", [Setting::ReadAs]),
            None => argument(format!("{cause}; open it with {}", layout.preset())),
        };
        error.with_path(&self.path)
    }

    /// Data in memory has its splits' names, and no tables.
    fn in_memory(&self, layout: DataLayout, mut names: Vec<Option<String>>) -> Description {
        names.extend(names.is_empty().then_some(None));
        let cause =
            format!("it is {layout}, and no table of files; open it with {}", layout.preset());
        let error = argument(cause).with_path(&self.path);
        let split = |name| {
            Split::new(name, {
                let error = error.clone();
                move || Err(error.clone())
            })
        };
        self.of_splits(layout, names.into_iter().map(split).collect())
    }

    fn of_builtin(&self) -> Result<Option<Description>> {
        let found = if self.takes(DataLayout::Builtin) && !is_remote(&self.path) {
            detect::only(&self.path)?
        } else {
            None
        };
        Ok(found.map(|found| {
            self.in_memory(
                DataLayout::Builtin,
                found.splits.iter().map(|&name| Some(name.into())).collect(),
            )
        }))
    }

    fn of_file(&self) -> Result<Description> {
        use DataLayout::*;
        let (Lookup { tree, options, .. }, path) = (&self.lookup, &self.path);
        if self.wanted.is_empty() && path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Err(bad_file(
                path,
                "it is not a regular file; give a folder or a file on disk",
            ));
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let by_name = match &*extension_of(path) {
            "csv" | "tsv" | "txt" | "jsonl" | "ndjson" => Some(List),
            "parquet" if is_metadata(&name) || self.wanted.contains(&List) => Some(List),
            "json" => Some(Coco),
            "yaml" | "yml" => Some(Yolo),
            "npy" | "npz" => Some(Arrays),
            _ => Format::of(path).map(layout_of),
        };
        let no_list = (self.takes(Table) && by_name != Some(Arrays) && Format::of(path).is_none())
            .then(|| tables::is_no_list(&self.lookup, path));
        if let Some(why) = no_list.flatten() {
            return Ok(self.of_splits(Table, tables::of_file(&self.lookup, path, &why)?));
        }
        // A server that lists nothing may still have a folder that says which shards it holds.
        if by_name.is_none()
            && (self.takes(WebDataset) || self.takes(Parquet))
            && !tree.is_file(path)
            && let Some((format, listed)) = shards::Split::of_info(tree, path)?
            && self.takes(layout_of(format))
        {
            return Ok(of_shards::describe(&self.lookup, path, format, listed));
        }
        let of_any_name =
            |layout: &&DataLayout| matches!(layout, List | Coco | Arrays | Parquet | WebDataset);
        let layout = match (by_name, self.wanted.iter().find(of_any_name)) {
            (Some(layout), _) if self.takes(layout) => layout,
            (Some(layout @ (Arrays | Parquet | WebDataset)), _) if self.takes(Table) => layout,
            (Some(List), _) if self.takes(ImageFolder) && is_metadata(&name) => List,
            (Some(List), Some(&layout)) | (None, Some(&layout)) if !has_image_extension(path) => {
                layout
            }
            (other, _) => {
                tree.require(path)?;
                return Err(match other {
                    Some(layout) => self.sees(layout, None),
                    None if has_image_extension(path) => {
                        bad_file(path, "it is one image, not a dataset; give its folder")
                    }
                    None => bad_file(
                        path,
                        "it is no known kind of data; give a folder, an archive, shards, a list, a COCO .json file, YOLO's data.yaml, or a .npy or .npz file",
                    ),
                });
            }
        };
        let splits = match layout {
            Parquet | WebDataset => {
                let format = if layout == Parquet { Format::Parquet } else { Format::WebDataset };
                return of_shards::of_paths(&self.lookup, path, Some(format), vec![path.clone()]);
            }
            Arrays if is_remote(path) => {
                return Err(bad_file(path, "arrays are read only from a disk; download it"));
            }
            Arrays => {
                let (names, has_images) = (probe::contents(path)?.0, !self.wanted.contains(&Table));
                let split = |name: Option<String>| {
                    let (path, own, options) = (path.clone(), name.clone(), options.clone());
                    Split::new(name, move || arrays::read(&path, own.as_deref(), &options))
                };
                let names = names.iter().cloned().map(Some).chain(names.is_empty().then_some(None));
                return Ok(self.of_splits(
                    if has_images { Arrays } else { Table },
                    names.map(split).collect(),
                ));
            }
            Yolo => indexes::of_data_file(&self.lookup, path)?,
            _ => {
                let own = if layout == List && is_metadata(&name) { ImageFolder } else { layout };
                let whole = indexes::split_of_files(&self.lookup, own, None, vec![path.clone()]);
                // `ImageList` reads all its rows unless a split is named.
                let is_divided =
                    layout == List && (self.wanted.is_empty() || options.split.is_some());
                return Ok(self.of_splits(
                    own,
                    if is_divided { indexes::by_split_column(whole)? } else { vec![whole] },
                ));
            }
        };
        Ok(self.of_splits(layout, splits))
    }

    fn of_imagenet(&self, lookup: &Lookup) -> Result<Option<Description>> {
        let is_asked_for = self.wanted.contains(&DataLayout::ImageNet);
        let Some(edition) =
            Edition::find(lookup, &self.path)?.filter(|own| own.is_published || is_asked_for)
        else {
            let cause = "it holds neither ImageNet's archives nor folders called train and val; give the folder that does";
            return if is_asked_for {
                Err(Error::new(ErrorKind::NotFound, cause).with_path(&self.path))
            } else {
                Ok(None)
            };
        };
        let edition = Arc::new(edition);
        let split = |(position, (name, _)): (usize, &(String, _))| {
            let (edition, lookup) = (edition.clone(), lookup.clone());
            let mut split = Split::new(Some(name.clone()), move || edition.read(&lookup, position));
            split.parts.declaring = None;
            split
        };
        Ok(Some(self.of_splits(
            DataLayout::ImageNet,
            edition.splits.iter().enumerate().map(split).collect(),
        )))
    }

    fn of_folder(&self) -> Result<Description> {
        let (Lookup { tree, options, .. }, path) = (&self.lookup, &self.path);
        if shards::is_tar(path) && tree.is_file(path) && self.takes(DataLayout::WebDataset) {
            let shard = match self.format() {
                Some(format) => {
                    Some(of_shards::of_paths(&self.lookup, path, Some(format), vec![path.clone()])?)
                }
                None => of_shards::of_tar(&self.lookup, path)?,
            };
            if let Some(shard) = shard {
                return Ok(shard);
            }
        }
        if self.wanted.contains(&DataLayout::ImageNet) {
            return self
                .of_imagenet(&self.lookup)
                .map(|found| found.expect("what is asked for is found or refused"));
        }
        let is_hub = path.starts_with("hf://") && self.wanted.is_empty()
            || self.wanted.first() == Some(&DataLayout::ImageFolder);
        let has_card = is_hub || self.may_be_shards() || options.config.is_some();
        let card = has_card
            .then(|| Card::of(tree, path, options.config.as_deref()))
            .transpose()
            .map_err(|error| error.with_path(path))?;
        let root = card.as_ref().map_or(path, |card| &card.root);
        let inventory = Arc::new(Inventory::of(tree, root, options)?);
        let lookup = Lookup { inventory: Some(inventory.clone()), ..self.lookup.clone() };
        if self.wanted.is_empty()
            && options.classes.is_none()
            && options.exclude.is_empty()
            && !shards::is_tar(path)
            && let Some(imagenet) = self.of_imagenet(&lookup)?
        {
            return Ok(imagenet);
        }
        let relative =
            |ids: &[FileId]| Vec::from_iter(ids.iter().map(|&id| inventory.relative(id)));
        let is_shard = |id: &FileId| Format::of(inventory.name(*id).as_ref()).is_some();
        let packed = if inventory.others.iter().any(is_shard) {
            relative(&inventory.others)
        } else {
            Vec::new()
        };
        let format = self.format().or(Format::among(&packed, inventory.images.len()));
        if let Some(format) = format {
            let Some(card) = &card else { return Err(self.sees(layout_of(format), None)) };
            let has_info = inventory.id_of(&root.join("_info.json")).is_some();
            let listed = if has_info { shards::Split::of_info(tree, root)? } else { None };
            let found = match listed {
                Some((own, listed)) if own == format => listed,
                _ => card.shards(&packed, format).map_err(|error| error.with_path(path))?,
            };
            if !found.is_empty() {
                return Ok(of_shards::describe(&lookup, path, format, found));
            }
            if let Some(other) = Format::among(&packed, inventory.images.len()) {
                return Err(self.sees(layout_of(other), None));
            }
        }
        let (mut images, mut others, mut listed) =
            (inventory.images.clone(), inventory.others.clone(), Vec::new());
        if let Some(card) = card.as_ref().filter(|card| card.lists_splits()) {
            for split in
                card.listed(&[relative(&images), relative(&others), inventory.archives()].concat())?
            {
                let mut files =
                    Vec::from_iter(split.files.iter().flat_map(|file| inventory.at_or_below(file)));
                files.sort_unstable();
                listed.push((split.name.unwrap_or_default(), split.gap.map_or(Ok(files), Err)?));
            }
            let is_listed =
                |id: &FileId| listed.iter().any(|(_, own)| own.binary_search(id).is_ok());
            images.retain(is_listed);
            others.retain(is_listed);
        }
        if (self.wanted.is_empty() && images.is_empty() || self.wanted.contains(&DataLayout::Table))
            && let Some(tables) = tables::of_folder(&lookup, &inventory, &others, &listed)?
        {
            return Ok(Description { origin: path.clone(), ..tables });
        }
        let is_hub = is_hub || !listed.is_empty();
        let (wanted, failure) = (self.wanted.clone(), OnceLock::new());
        let search = Search { lookup, inventory, wanted, is_hub, listed, images, others, failure };
        let outcome = loose::find(&search, self.twin.is_some());
        // A server that failed a look at a file refuses every later use, and says why.
        tree.require(root)?;
        match search.failure.into_inner().map_or(outcome, Err)? {
            Outcome::Fits(description) => Ok(Description { origin: path.clone(), ..description }),
            Outcome::Other(layout, file) => Err(self.sees(layout, file)),
        }
    }
}
