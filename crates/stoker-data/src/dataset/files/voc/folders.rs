//! Finding the folders, the splits and the files of VOC data.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use stoker_store::{Listing, Tree, extension_of};

use crate::dataset::files::layout::{self, IMAGE_FOLDERS, Layout, TARGET_FOLDERS, folder_named};
use crate::dataset::files::text::Text;
use crate::failure::argument;
use crate::{Error, ErrorKind, Result};

/// Where the files of one split are.
#[derive(Clone)]
pub(crate) struct Split {
    pub(super) images: PathBuf,
    pub(super) annotations: Option<PathBuf>,
    pub(super) class_masks: Option<PathBuf>,
    pub(super) object_masks: Option<PathBuf>,
    /// The image set that lists it. With none, it is all the images.
    list: Option<PathBuf>,
}

/// Each sample's name and image.
pub(super) type Samples = Vec<(PathBuf, PathBuf)>;

/// Files by their paths from a folder, without the extension.
pub(super) type ByName = BTreeMap<PathBuf, PathBuf>;

/// Each split by its name, from the image sets for masks or from the main ones. There are none unless it is VOC data.
pub(crate) fn splits(tree: &Tree, root: &Path, for_masks: bool) -> Result<Vec<(String, Split)>> {
    let find = |folder: &Path, listing: &Listing| {
        let is_year =
            |name: &&std::ffi::OsString| name.to_string_lossy().to_lowercase().starts_with("voc20");
        match Vec::from_iter(listing.folders.iter().filter(is_year))[..] {
            [] => {}
            [year] => return splits(tree, &folder.join(year), for_masks).map(Some),
            ref years => {
                return Err(argument(format!(
                    "it holds the VOC data sets {years:?}; open one of them"
                ))
                .with_path(folder));
            }
        }
        if let Some(all) = Split::at(tree, folder, listing) {
            return Ok(Some(all.by_image_sets(tree, folder, listing, for_masks)));
        }
        let of_folder = |(name, folder): (String, PathBuf)| {
            Some((name, Split::at(tree, &folder, &tree.list(&folder).ok()?)?))
        };
        let found = Vec::from_iter(
            layout::split_folders(folder, listing).into_iter().filter_map(of_folder),
        );
        Ok(Some(found).filter(|found| !found.is_empty()))
    };
    Ok(layout::within_wrappers(tree, root, find)?.unwrap_or_default())
}

impl Split {
    fn at(tree: &Tree, folder: &Path, listing: &Listing) -> Option<Self> {
        let named = |names: &[&str]| folder_named(names, folder, listing);
        let (images, annotations) = match layout::annotated(tree, folder, listing) {
            Some(Layout::Voc) => {
                let holds_xml = |targets: &PathBuf| tree.find_file(targets, is_xml).is_some();
                (
                    named(IMAGE_FOLDERS)?,
                    TARGET_FOLDERS.iter().filter_map(|name| named(&[name])).find(holds_xml),
                )
            }
            _ => {
                let text =
                    Text::read(tree, &layout::beside_an_image("xml", folder, listing)?, None)
                        .ok()?;
                (folder.into(), Some(text.content.contains("<annotation").then(|| folder.into())?))
            }
        };
        let [class_masks, object_masks] =
            ["segmentationclass", "segmentationobject"].map(|name| named(&[name]));
        Some(Self { images, annotations, class_masks, object_masks, list: None })
    }

    fn by_image_sets(
        self,
        tree: &Tree,
        folder: &Path,
        listing: &Listing,
        for_masks: bool,
    ) -> Vec<(String, Self)> {
        let list = |folder: &Path| tree.list(folder).unwrap_or_default();
        let task = if for_masks { "segmentation" } else { "main" };
        let sets = folder_named(&["imagesets"], folder, listing)
            .map(|sets| folder_named(&[task], &sets, &list(&sets)).unwrap_or(sets));
        let files =
            sets.iter().flat_map(|sets| list(sets).files.into_iter().map(|name| sets.join(name)));
        let named = |file: PathBuf| {
            Some((
                file.file_stem()?.to_str()?.to_owned(),
                Self { list: Some(file), ..self.clone() },
            ))
        };
        match Vec::from_iter(files.filter(|file| extension_of(file) == "txt").filter_map(named)) {
            none if none.is_empty() => vec![("train".into(), self)],
            splits => splits,
        }
    }

    pub fn has_boxes(&self) -> bool {
        self.annotations.is_some()
    }

    /// With no image set, they are those that `is_wanted`.
    pub(super) fn samples(
        &self,
        tree: &Tree,
        encoding: Option<&str>,
        is_wanted: impl Fn(&Path) -> bool,
    ) -> Result<Samples> {
        let images = files_by_name(tree, &self.images, |file| tree.is_image(file))?;
        let Some(list) = &self.list else {
            return Ok(images.into_iter().filter(|(name, _)| is_wanted(name)).collect());
        };
        let (text, mut samples) = (Text::read(tree, list, encoding)?, Vec::new());
        for (line, row) in text.lines() {
            let row = row.replace('\\', "/");
            // One class's set flags each image, with -1 where the class is absent.
            let flagged = row
                .rsplit_once(char::is_whitespace)
                .filter(|(_, flag)| matches!(*flag, "-1" | "0" | "1"));
            let names = [Some((&*row, "1")), flagged].into_iter().flatten();
            let mut spellings = names.flat_map(|(name, flag)| {
                [(name.trim_end().into(), flag), (Path::new(name).with_extension(""), flag)]
            });
            match spellings
                .find_map(|(name, flag): (PathBuf, _)| Some((images.get_key_value(&name)?, flag)))
            {
                Some((_, "-1")) => {}
                Some(((name, image), _)) => samples.push((name.clone(), image.clone())),
                None => {
                    let cause = format!(
                        "{row:?} has no image in {}; add it, or remove the row",
                        self.images.display()
                    );
                    let error = text
                        .require_intact(&row)
                        .err()
                        .unwrap_or_else(|| Error::new(ErrorKind::NotFound, cause));
                    return Err(error.with_context(format!("line {line}")).with_path(list));
                }
            }
        }
        Ok(samples)
    }

    pub(super) fn is_listed(&self) -> bool {
        self.list.is_some()
    }
}

pub(super) fn is_xml(file: &Path) -> bool {
    extension_of(file) == "xml"
}

pub(super) fn files_by_name(
    tree: &Tree,
    folder: &Path,
    is_wanted: impl Fn(&Path) -> bool,
) -> Result<ByName> {
    let mut files = ByName::new();
    for (name, file) in tree
        .files_below(folder, Path::new(""))?
        .map(|name| (name.with_extension(""), folder.join(name)))
    {
        if let Some(twin) = is_wanted(&file).then(|| files.insert(name, file.clone())).flatten() {
            return Err(argument(format!(
                "it differs from {} only in its extension; remove one",
                twin.display()
            ))
            .with_path(file));
        }
    }
    Ok(files)
}
