use std::collections::{BTreeMap, HashMap};
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};

use stoker_core::warn;
use stoker_store::Tree;

use super::CocoDetection;
use super::file::{Annotation, Category, File, Id};
use crate::dataset::files::text::Text;
use crate::dataset::files::{ImageFiles, Index};
use crate::failure::bad_file;
use crate::target::{BoxFormat, Boxes};
use crate::{DecodeOptions, Error, Result, Setting, Size, Storage};

/// The settings of a [`CocoDetection`].
#[derive(Debug, Clone)]
#[must_use]
pub struct CocoDetectionBuilder {
    images: PathBuf,
    annotations: PathBuf,
    encoding: Option<String>,
    drop_bad_boxes: bool,
    keep_crowds: bool,
    storage: Storage,
}

impl CocoDetectionBuilder {
    pub(super) fn new(images: PathBuf, annotations: PathBuf) -> Self {
        Self {
            images,
            annotations,
            encoding: None,
            drop_bad_boxes: false,
            keep_crowds: false,
            storage: Storage::new(),
        }
    }

    /// Whether to leave out a box that is not four finite numbers, or has a negative side, in place
    /// of refusing the file. [`CocoDetection::bad_boxes`] lists them.
    pub fn drop_bad_boxes(self, drop_bad_boxes: bool) -> Self {
        Self { drop_bad_boxes, ..self }
    }

    /// Whether regions with `iscrowd` set are boxes like any other. CVAT sets it on every mask.
    pub fn keep_crowds(self, keep_crowds: bool) -> Self {
        Self { keep_crowds, ..self }
    }

    /// The encoding of a file with no byte-order mark, such as `"windows-1252"`. The default is UTF-8.
    pub fn encoding(self, name: impl Into<String>) -> Self {
        Self { encoding: Some(name.into()), ..self }
    }

    /// How an address is reached, and what is kept of it on disk.
    pub fn storage(self, storage: Storage) -> Self {
        Self { storage, ..self }
    }

    /// Reads the annotations, without opening any image.
    ///
    /// # Errors
    /// If an id is repeated or refers to nothing, or a box is bad.
    pub fn build(&self) -> Result<CocoDetection> {
        let coco = self.index()?;
        match coco.bad_boxes() {
            [] => {}
            [first, ..] if !self.drop_bad_boxes => return Err(with_fix_for_bad_box(first.clone())),
            all => warn(bad_file(
                &coco.annotations,
                format!("{} bad box(es) were left out", all.len()),
            )),
        }
        coco.left_out_crowds().filter(|_| coco.has_no_boxes()).into_iter().for_each(warn);
        Ok(coco)
    }

    /// Leaves bad boxes out whatever the settings, and warns of nothing.
    pub(crate) fn index(&self) -> Result<CocoDetection> {
        let tree = Tree::new(&self.storage);
        let (images, annotations) = (tree.enter(&self.images), tree.enter(&self.annotations));
        Self { images, annotations, ..self.clone() }.read(&tree)
    }

    fn read(&self, tree: &Tree) -> Result<CocoDetection> {
        let text = Text::read(tree, &self.annotations, self.encoding.as_deref())?;
        let file = File::parse(&text.content)
            .map_err(|error| self.invalid(format!("it is not a COCO file of boxes ({error})")))?;
        let names = file.categories.iter().map(|category| &category.name);
        for name in names.chain(file.images.iter().map(|image| &image.file_name)) {
            let named = |error: Error| error.with_context(format!("the name {name:?}"));
            text.require_intact(name).map_err(|error| named(error).with_path(&self.annotations))?;
        }
        drop(text);
        self.index_file(tree, file)
    }

    fn index_file(
        &self,
        tree: &Tree,
        File { mut images, annotations, mut categories }: File,
    ) -> Result<CocoDetection> {
        categories.sort_by_key(|Category { id, .. }| id.number().map_or(id.clone(), Id::Number));
        let labels =
            self.positions(categories.iter().map(|category| &category.id), "categories")?;
        images.sort_by(|one, other| one.id.cmp(&other.id));
        let indices = self.positions(images.iter().map(|image| &image.id), "images")?;

        let (mut boxes, mut bad_boxes, mut crowds) = (BTreeMap::<_, Vec<_>>::new(), Vec::new(), 0);
        for (position, annotation) in annotations.iter().enumerate() {
            let find = |positions: &HashMap<&Id, usize>, id: &Id, what: &str| {
                let found = positions.get(id).or_else(|| positions.get(&id.respelt()?));
                found.copied().ok_or_else(|| {
                    self.invalid(format!(
                        "annotation {position} refers to the {what} {id}, which the file lacks"
                    ))
                })
            };
            let label = find(&labels, &annotation.category_id, "category")?;
            let index = find(&indices, &annotation.image_id, "image")?;
            match sound_box(annotation) {
                _ if annotation.iscrowd && !self.keep_crowds => crowds += 1,
                Ok(bbox) => boxes.entry(index).or_default().push((bbox, label)),
                Err(problem) => {
                    let image = &images[index];
                    let id = if annotation.id.is_null() {
                        String::new()
                    } else {
                        format!(" (id {})", annotation.id)
                    };
                    let cause = format!(
                        "image {}: {problem}, in annotation {position}{id} on {}",
                        image.id, image.file_name
                    );
                    bad_boxes.push(bad_file(&self.annotations, cause).with_samples([index]));
                }
            }
        }

        let mut entries = Vec::with_capacity(images.len());
        for (index, image) in images.iter().enumerate() {
            let canvas = image.height.zip(image.width).map_or(super::UNKNOWN_SIZE, Size::from);
            let boxes =
                Boxes::new(boxes.remove(&index).unwrap_or_default(), BoxFormat::Xywh, canvas)?;
            entries.push((
                Path::new(&image.file_name.replace('\\', "/")).into(),
                boxes.format(BoxFormat::Xyxy),
            ));
        }
        let (category_ids, classes): (Vec<_>, _) =
            categories.into_iter().map(|category| (category.id, category.name)).unzip();
        let index = Index { entries, classes, ..Index::new(tree, &self.images) };
        Ok(CocoDetection {
            files: ImageFiles::from_index(index)
                .decode_options(DecodeOptions::new().exif_orientation(false)),
            annotations: self.annotations.clone(),
            category_numbers: category_ids
                .iter()
                .map(Id::number)
                .collect::<Option<_>>()
                .unwrap_or_default(),
            category_ids,
            image_ids: images.into_iter().map(|image| image.id).collect(),
            crowds,
            bad_boxes: AssertUnwindSafe(bad_boxes).into(),
        })
    }

    fn positions<'a>(
        &self,
        ids: impl Iterator<Item = &'a Id>,
        what: &str,
    ) -> Result<HashMap<&'a Id, usize>> {
        let mut positions = HashMap::new();
        for (position, id) in ids.enumerate() {
            if positions.insert(id, position).is_some() {
                return Err(self.invalid(format!("two {what} have the id {id}")));
            }
        }
        Ok(positions)
    }

    fn invalid(&self, cause: String) -> Error {
        bad_file(&self.annotations, cause).with_fix("correct it, or export it again", [])
    }
}

fn sound_box(annotation: &Annotation) -> Result<[f32; 4], String> {
    let bbox @ [left, top, width, height] = annotation.bbox.ok_or("the box is not four numbers")?;
    let is_side = |start: f32, len: f32| len >= 0.0 && (start + len - start).is_finite();
    if is_side(left, width) && is_side(top, height) {
        return Ok(bbox);
    }
    Err(format!("the box {bbox:?} has a negative or infinite side"))
}

impl CocoDetection {
    fn has_no_boxes(&self) -> bool {
        self.files.targets().all(Boxes::is_empty)
    }

    pub(crate) fn left_out_crowds(&self) -> Option<Error> {
        let all = if self.has_no_boxes() { ", which leaves no boxes" } else { "" };
        let cause =
            format!("{} crowd region(s), with iscrowd set, were left out{all}", self.crowds);
        let error = bad_file(&self.annotations, cause)
            .with_fix("to read them as boxes, set {}", [Setting::KeepCrowds]);
        (self.crowds > 0).then_some(error)
    }
}

pub(crate) fn with_fix_for_bad_box(error: Error) -> Error {
    error.with_fix("correct it, or set {}", [Setting::DropBadBoxes])
}
