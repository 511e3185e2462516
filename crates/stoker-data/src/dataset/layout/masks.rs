//! Telling masks from photos, and pairing the two.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::description::{Description, Split};
use super::pairing::{Pairs, Side};
use super::search::Search;
use super::splits::{self, Part};
use crate::dataset::files::segmentation::MaskSettings;
use crate::dataset::files::{Files, ImageFiles};
use crate::dataset::formats::legend;
use crate::dataset::inventory::{FileId, Folder, Inventory, Lookup, by_folder, stem_and_extension};
use crate::dataset::names::{
    is_image_word, is_mask_word, names_derived, names_images, names_object_masks,
};
use crate::dataset::options::{DataLayout, Options};
use crate::dataset::table::{FileColumn, Masks, Table, known};
use crate::failure::bad_file;
use crate::transform::{ToDtype, Transform};
use crate::{ColorMode, Depth, Error, ErrorKind, Image, Layout, Result, Setting};

/// The id of the pixels that VOC's masks leave unlabelled.
const VOID: u16 = 255;
/// In a mask, at least this share of the pixels are like the one to their left. In a photo few are.
const FLAT: f64 = 0.6;
/// So few folders are compared with each other, where no name shows which has masks.
const MAX_COMPARED_FOLDERS: usize = 8;
const MARKS: [char; 4] = ['_', '-', '.', ' '];

type Stem<'a> = &'a dyn Fn(&str) -> Option<&str>;

/// The masks among a folder's images.
pub(super) struct MaskFiles {
    /// What holds them, which is another folder's listing if that was given.
    inventory: Arc<Inventory>,
    pairs: Pairs,
    /// The images that are not masks.
    pub photos: Vec<FileId>,
    /// The first mask.
    example: FileId,
    /// Whether they are in VOC's `SegmentationClass`, which has masks for only some of the images.
    pub are_vocs: bool,
}

/// The name without the words at its end that say that it is a mask.
fn without_mask_words(mut stem: &str) -> &str {
    while let Some((rest, _)) = stem.rsplit_once(MARKS).filter(|(_, word)| is_mask_word(word)) {
        stem = rest;
    }
    stem
}

/// The name without the words at its ends that say what the file is, as `1` for `mask_1` and for `1_sat`.
fn bare(mut stem: &str) -> &str {
    let is_role = |word| is_mask_word(word) || is_image_word(word);
    while let Some((rest, _)) = stem.rsplit_once(MARKS).filter(|(_, word)| is_role(word)) {
        stem = rest;
    }
    stem.split_once(MARKS).filter(|(word, _)| is_role(word)).map_or(stem, |(_, rest)| rest)
}

/// A stem without any last word, such as CamVid's `_L`.
fn shortened(stem: &str) -> &str {
    bare(
        stem.rsplit_once(MARKS)
            .filter(|(_, word)| !word.contains(char::is_numeric))
            .map_or(stem, |(rest, _)| rest),
    )
}

/// This runs for every image, so it looks only at the ends of the name.
fn is_called_mask(stem: &str) -> bool {
    let is_word = |word: &str| {
        word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_alphabetic()) && is_mask_word(word)
    };
    stem.contains(MARKS) && stem.rsplit(MARKS).take(2).chain(stem.split(MARKS).take(1)).any(is_word)
}

fn in_folders(
    inventory: &Inventory,
    images: &[FileId],
    is_wanted: impl Fn(&Folder) -> bool,
) -> Vec<FileId> {
    by_folder(images).filter(|own| is_wanted(inventory.folder(own[0]))).flatten().copied().collect()
}

fn has_name(folder: &Folder, test: fn(&str) -> bool) -> bool {
    folder.names.iter().any(|name| test(name))
}

/// Those of `images` in which each object has an id of its own.
pub(super) fn of_objects(search: &Search) -> Vec<FileId> {
    in_folders(&search.inventory, &search.images, |folder| {
        folder.is_of_targets && has_name(folder, names_object_masks)
    })
}

/// The images that are neither the masks of objects nor pictures drawn from the data.
pub(super) fn originals(search: &Search) -> Vec<FileId> {
    let inner = |folder: &Folder| {
        folder
            .names
            .iter()
            .skip(search.inventory.wrappers.len())
            .any(|name| names_derived(name) || names_object_masks(name))
    };
    in_folders(&search.inventory, &search.images, |folder| !inner(folder))
}

fn decoded(inventory: &Inventory, id: FileId, color: ColorMode) -> Result<Image> {
    let options = Options { color: Some(color), ..Options::default() };
    ImageFiles::of(inventory.files(&[id]), &options, Arc::default()).image(0)
}

/// The share of an image's pixels that are like the one to their left.
fn flatness(inventory: &Inventory, id: FileId) -> Option<f64> {
    let image = decoded(inventory, id, ColorMode::Unchanged).ok()?.with_layout(Layout::Hwc);
    let values = ToDtype::new(Depth::F32).apply(&image).ok()?.to_vec::<f32>().ok()?;
    let pixels = values.chunks_exact(image.channels());
    Some(
        pixels.clone().zip(pixels.skip(1)).filter(|(one, next)| one == next).count() as f64
            / (image.height() * image.width()) as f64,
    )
}

impl MaskFiles {
    /// `None` if no images are the masks of others.
    pub fn find(search: &Search) -> Result<Option<Self>> {
        let (options, own) = (search.options(), &search.inventory);
        let originals = originals(search);
        let has_suffix = |inventory: &Inventory, id: FileId| {
            options
                .mask_suffix
                .as_ref()
                .is_some_and(|suffix| !suffix.is_empty() && inventory.stem(id).ends_with(suffix))
        };
        let (inventory, masks, photos): (_, Vec<_>, Vec<_>) = match &options.masks {
            Some(folder) => {
                let given = search.lookup.tree.enter(folder);
                let folder = if search.lookup.tree.is_folder(&given)
                    || !search.lookup.tree.is_folder(&own.root.join(folder))
                {
                    given
                } else {
                    own.root.join(folder)
                };
                let other = Arc::new(Inventory::of(&search.lookup.tree, &folder, options)?);
                let is_mask = |id: FileId| {
                    other.id_of(&own.path(id)).is_some()
                        && (folder != own.root || has_suffix(own, id))
                };
                let photos = originals.into_iter().filter(|&id| !is_mask(id)).collect();
                let masks = other
                    .images
                    .iter()
                    .copied()
                    .filter(|&id| folder != own.root || has_suffix(&other, id))
                    .collect();
                (other, masks, photos)
            }
            None => {
                let is_mask = |at: usize| {
                    let (id, before) = (originals[at], originals[at.saturating_sub(1)]);
                    let (stem, extension) = stem_and_extension(own.name(id));
                    // `1.png` beside `1.jpg` may be its mask.
                    let follows_photo = extension == "png"
                        && at > 0
                        && before.folder == id.folder
                        && own.stem(before) == stem;
                    own.folder(id).is_of_targets
                        || is_called_mask(stem)
                        || has_suffix(own, id)
                        || follows_photo
                };
                let (masks, photos): (Vec<_>, Vec<_>) =
                    (0..originals.len()).partition(|&at| is_mask(at));
                let [masks, photos] =
                    [masks, photos].map(|all| all.into_iter().map(|at| originals[at]).collect());
                (own.clone(), masks, photos)
            }
        };
        let (Some(&example), false) = (masks.first(), photos.is_empty()) else { return Ok(None) };
        let pairs = paired(
            options,
            Side { inventory: own, files: &photos, stem: &|own| Some(own) },
            &inventory,
            &masks,
        );
        let is_plain = own.folder(photos[0]).names.last().is_none_or(|name| names_images(name))
            || by_folder(&photos).all(|each| has_name(own.folder(each[0]), names_images));
        let is_named = options.masks.is_some()
            || options.mask_suffix.is_some()
            || search.asks_for(DataLayout::Masks)
            || (is_plain
                && by_folder(&masks).all(|each| own.folder(each[0]).is_of_targets)
                && !own.folder(photos[0]).names.is_empty());
        let looks_like_masks = || {
            let most = pairs.of_image.len() * 2 >= masks.len().min(photos.len())
                && pairs.of_image.len() * 8 >= masks.len();
            most && pairs
                .files()
                .min()
                .and_then(|first| flatness(&inventory, first))
                .is_some_and(|flat| flat >= FLAT)
        };
        let are_vocs = inventory
            .folder(example)
            .names
            .last()
            .is_some_and(|name| name.to_lowercase().starts_with("segmentationclass"));
        Ok((is_named || looks_like_masks()).then_some(Self {
            inventory,
            pairs,
            photos,
            example,
            are_vocs,
        }))
    }

    pub fn example(&self) -> String {
        self.inventory.relative(self.example).display().to_string()
    }

    pub fn has(&self, path: &Path) -> bool {
        self.inventory.id_of(path).is_some_and(|id| self.pairs.files().any(|mask| mask == id))
    }

    /// Its files, if they are in the search's own listing.
    pub fn explained(&self, search: &Search) -> Vec<FileId> {
        let paths =
            self.pairs.files().map(|id| match Arc::ptr_eq(&self.inventory, &search.inventory) {
                true => Some(id),
                false => search.inventory.id_of(&self.inventory.path(id)),
            });
        paths.flatten().chain(of_objects(search)).collect()
    }

    /// `samples` are the photos that should each have a mask, and `lists` may list their splits.
    pub fn describe(
        self,
        search: &Search,
        samples: impl Fn(&Pairs, &[FileId]) -> Vec<FileId>,
        lists: &[FileId],
    ) -> Result<Description> {
        let (options, own) = (search.options(), &search.inventory);
        if let Some(doubt) = self.pairs.rivals.as_ref().or(self.pairs.twins.as_ref()) {
            return Err(doubt.clone().with_fix(
                "set the {}, or leave one out with {}",
                [Setting::MaskSuffix, Setting::Exclude],
            ));
        }
        let is_apart = options.masks.is_some() && !self.inventory.root.starts_with(&own.root);
        let mut images = if is_apart || self.pairs.of_image.is_empty() {
            self.photos.clone()
        } else {
            samples(&self.pairs, &self.photos)
        };
        images.retain(|&id| {
            options.image_suffix.as_ref().is_none_or(|suffix| own.stem(id).ends_with(suffix))
        });
        let lists = splits::lists_for(search, lists, true);
        let parts = splits::of_images(search, &images, &lists, true, |id| {
            self.pairs.of_image.contains_key(id)
        })?;
        let legends = Vec::from_iter(
            search.others.iter().copied().filter(|&id| legend::is_legend(own.name(id))),
        );
        let settings = self.settings(&search.lookup, &legends)?;
        let mut explained = [self.explained(search), legends, lists].concat();
        let is_indexed = parts.iter().any(|part| part.is_listed);
        explained.extend(images.iter().filter(|id| {
            !is_indexed
                && (self.pairs.of_image.contains_key(id)
                    || !(self.are_vocs || options.allow_unpaired))
        }));
        let masks = Arc::new(self);
        let split = |part: Part| {
            let (masks, lookup, own, settings) =
                (masks.clone(), search.lookup.clone(), own.clone(), settings.clone());
            Split::new(part.name.clone(), move || masks.table(&lookup, &own, &part, &settings))
        };
        Ok(Description {
            is_indexed,
            ..search.describe(DataLayout::Masks, parts.into_iter().map(split).collect(), explained)
        })
    }

    /// What the `legends` say, which must agree.
    fn settings(&self, lookup: &Lookup, legends: &[FileId]) -> Result<MaskSettings> {
        let mut settings = None::<MaskSettings>;
        for path in legends.iter().filter_map(|&id| Some(lookup.inventory.as_ref()?.path(id))) {
            let own = legend::read(lookup, &path)?;
            let known = settings.get_or_insert(own.clone());
            if known.classes.iter().zip(&*own.classes).any(|(one, other)| one != other) {
                let fix = "make them agree, or leave one out with {}";
                return Err(bad_file(
                    &path,
                    "it numbers the classes otherwise than a file beside it",
                )
                .with_fix(fix, [Setting::Exclude]));
            }
            if own.classes.len() > known.classes.len() {
                *known = own;
            }
        }
        let mut settings = MaskSettings {
            fill: if self.are_vocs { VOID } else { 0 },
            ..settings.unwrap_or_default()
        };
        // A grey or palette file holds the ids themselves.
        let is_in_color = || {
            decoded(&self.inventory, self.example, ColorMode::Unchanged)
                .map_or(true, |own| own.channels() > 2)
        };
        settings.colors = settings.colors.filter(|_| is_in_color());
        Ok(settings)
    }

    fn table(
        &self,
        lookup: &Lookup,
        own: &Inventory,
        part: &Part,
        settings: &MaskSettings,
    ) -> Result<Table> {
        let (mut images, options, of_image) =
            ((part.images)()?, &lookup.options, &self.pairs.of_image);
        let table = |images: &[FileId]| {
            Table::of_images(&own.root, DataLayout::Masks, options, own.files(images))
        };
        let has_none = !images.iter().any(|id| of_image.contains_key(id));
        if options.unlabelled || (has_none && !of_image.is_empty()) {
            return Ok(Table { is_unannotated: true, ..table(&images) });
        }
        let unpaired = |path, other: &str, suffix| {
            let error = Error::new(ErrorKind::NotFound, format!("it has no {other}"));
            error
                .with_fix("add one, or set {} or {}", [suffix, Setting::AllowUnpaired])
                .with_path(path)
        };
        if !options.allow_unpaired || has_none {
            let is_required = part.is_listed || !self.are_vocs || has_none;
            if let Some(&image) = images.iter().find(|id| is_required && !of_image.contains_key(id))
            {
                // An image whose name goes on past a mask's is the one with a suffix.
                let has_suffix = self
                    .pairs
                    .orphans
                    .iter()
                    .any(|&mask| own.stem(image).starts_with(self.inventory.stem(mask)));
                let suffix = if has_suffix { Setting::ImageSuffix } else { Setting::MaskSuffix };
                return Err(unpaired(
                    own.path(image),
                    &format!("mask like {}", self.example()),
                    suffix,
                ));
            }
            let is_own = |id: &&FileId| {
                !self.are_vocs && self.inventory.folder(**id).may_be_of(part.name.as_deref())
            };
            if let Some(&mask) = self.pairs.orphans.iter().find(is_own) {
                return Err(unpaired(self.inventory.path(mask), "image", Setting::MaskSuffix));
            }
        }
        images.retain(|id| of_image.contains_key(id));
        if !part.is_listed {
            let suffix = options.image_suffix.as_deref().unwrap_or_default();
            let name = |&id: &FileId| {
                own.folder(id).path.join(own.stem(id).strip_suffix(suffix).unwrap_or_default())
            };
            match self.are_vocs {
                true => images.sort_by_cached_key(name),
                false => images.sort_by_cached_key(|id| name(id).into_os_string()),
            }
        }
        let files: Files =
            self.inventory.files(&Vec::from_iter(images.iter().map(|id| of_image[id])));
        let masks = FileColumn {
            name: "mask".into(),
            read: known(Masks { files, settings: settings.clone() }),
        };
        Ok(Table { masks: Some(masks), ..table(&images) })
    }
}

/// By the names as they are, or else by ever looser readings of them, until most photos have a mask.
fn paired(options: &Options, photos: Side, inventory: &Inventory, masks: &[FileId]) -> Pairs {
    fn without<'a>(
        suffix: &'a Option<String>,
        otherwise: fn(&str) -> &str,
    ) -> impl Fn(&str) -> Option<&str> + 'a {
        move |stem| {
            suffix
                .as_ref()
                .map_or(Some(otherwise(stem)), |suffix| stem.strip_suffix(suffix.as_str()))
        }
    }

    type Reading = fn(&str) -> &str;
    let readings: [[Reading; 2]; 5] = [
        [|own| own, |own| own],
        [|own| own, without_mask_words],
        [|own| own, bare],
        [bare, bare],
        [bare, shortened],
    ];
    let mut best = None::<Pairs>;
    for [of_image, of_mask] in readings {
        let (of_image, of_mask): (Stem, Stem) =
            (&without(&options.image_suffix, of_image), &without(&options.mask_suffix, of_mask));
        let pairs = Pairs::of(
            Side { stem: of_image, ..photos },
            Side { inventory, files: masks, stem: of_mask },
        );
        if 2 * pairs.of_image.len() >= photos.files.len().min(masks.len()).max(1) {
            return pairs;
        }
        best = best.filter(|best| best.of_image.len() >= pairs.of_image.len()).or(Some(pairs));
    }
    best.unwrap_or_default()
}

/// Why two of some class folders may be photos and their masks, though no name says so.
pub(super) fn doubt(search: &Search) -> Option<Error> {
    let inventory = &search.inventory;
    let folders = Vec::from_iter(by_folder(&search.images).take(MAX_COMPARED_FOLDERS + 1));
    let mut by_names = HashMap::new();
    for own in folders.iter().filter(|_| folders.len() <= MAX_COMPARED_FOLDERS) {
        let key = (&inventory.folder(own[0]).split, own.len(), inventory.stem(own[0]));
        let Some(other) = by_names.insert(key, *own) else { continue };
        let stems =
            |files: &[FileId]| HashSet::<_>::from_iter(files.iter().map(|&id| inventory.stem(id)));
        let mut both = [own[0], other[0]].map(|id| (flatness(inventory, id).unwrap_or(FLAT), id));
        both.sort_by(|one, other| one.0.total_cmp(&other.0));
        if let [(..0.5, photo), (0.9.., mask)] = both
            && stems(own) == stems(other)
        {
            let cause = format!(
                "{} looks like the mask of {}, and not like another class",
                search.shown(mask),
                search.shown(photo)
            );
            let fix = "give its folder with {}, or set {} to classes";
            return Some(
                bad_file(&inventory.root, cause).with_fix(fix, [Setting::Masks, Setting::ReadAs]),
            );
        }
    }
    None
}
