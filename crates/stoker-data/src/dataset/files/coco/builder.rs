use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use stoker_store::Tree;

use super::file::{Annotation, File, ImageEntry, without_nan};
use super::shapes::{self, Skeleton};
use super::{CocoDetection, categories};
use crate::dataset::files::box_format::WrittenBoxes;
use crate::dataset::files::detection::{Notes, UNKNOWN_SIZE, on_canvas};
use crate::dataset::files::id::Id;
use crate::dataset::files::text::Text;
use crate::dataset::files::{DetectionFiles, ImageFiles, Index, RotatedFiles};
use crate::failure::bad_file;
use crate::target::BoxFormat;
use crate::{Error, Result, Size, Storage};

/// So many annotations become objects at a time, which bounds what waits to be sorted by image.
const AT_ONCE: usize = 1 << 14;

/// The settings of a [`CocoDetection`].
#[derive(Debug, Clone)]
#[must_use]
pub struct CocoDetectionBuilder {
    images: PathBuf,
    annotations: PathBuf,
    encoding: Option<String>,
    drop_bad_boxes: bool,
    keep_crowds: bool,
    are_rotated: bool,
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
            are_rotated: false,
            storage: Storage::new(),
        }
    }

    /// Whether to leave out a box that is not four finite numbers, or has a negative side, in place
    /// of refusing the file. [`CocoDetection::bad_boxes`] lists them.
    pub fn drop_bad_boxes(self, drop_bad_boxes: bool) -> Self {
        Self { drop_bad_boxes, ..self }
    }

    /// Whether regions with `iscrowd` set are kept: as boxes like any other, or as objects with that flag. CVAT sets it on every mask.
    pub fn keep_crowds(self, keep_crowds: bool) -> Self {
        Self { keep_crowds, ..self }
    }

    /// The encoding of a file with no byte-order mark, such as `"windows-1252"`. The default is UTF-8.
    pub fn encoding(self, name: impl Into<String>) -> Self {
        Self { encoding: Some(name.into()), ..self }
    }

    /// How a URL is reached, and what is kept of it on disk.
    pub fn storage(self, storage: Storage) -> Self {
        Self { storage, ..self }
    }

    /// Reads the annotations, without opening any image.
    ///
    /// # Errors
    /// If an id is repeated or refers to nothing, a box is bad, or the boxes are plainly corners or fractions.
    pub fn build(&self) -> Result<CocoDetection> {
        self.judged(self.index(false)?).map(CocoDetection::of)
    }

    /// Like [`build`](Self::build), with each object's mask, key points, id and crowd flag. A bad mask or
    /// bad key points make a bad box. Key points pair up by the `left` and `right` in their names.
    pub fn build_instances(&self) -> Result<DetectionFiles> {
        self.judged(self.index(true)?)
    }

    /// Like [`build`](Self::build), with each box turned by CVAT's `attributes.rotation`. The other two
    /// give the upright box round a rotated one.
    pub fn build_rotated(&self) -> Result<RotatedFiles> {
        Self { are_rotated: true, ..self.clone() }.build_instances().map(RotatedFiles)
    }

    fn judged(&self, files: DetectionFiles) -> Result<DetectionFiles> {
        let boxes = files.files.targets().enumerate().flat_map(|(index, own)| {
            let size = files.stated_size(index);
            own.objects().iter().map(move |object| (object.coordinates(BoxFormat::Xywh), size))
        });
        WrittenBoxes::new(boxes)
            .require_coco_format()
            .map_err(|error| error.with_path(&files.notes.origin))?;
        files.judged(self.drop_bad_boxes)
    }

    /// Leaves bad boxes out whatever the settings, and does not judge their format.
    pub(crate) fn index(&self, has_shapes: bool) -> Result<DetectionFiles> {
        let tree = Tree::new(&self.storage);
        let (images, annotations) = (tree.enter(&self.images), tree.enter(&self.annotations));
        Self { images, annotations, ..self.clone() }.read(&tree, has_shapes)
    }

    fn read(&self, tree: &Tree, has_shapes: bool) -> Result<DetectionFiles> {
        let text = Text::read(tree, &self.annotations, self.encoding.as_deref())?;
        let json = without_nan(&text.content);
        let file: File = serde_json::from_str(&json)
            .map_err(|error| self.invalid(format!("it is not a COCO file of boxes ({error})")))?;
        let names = file.categories.iter().map(|category| &category.name);
        for name in names.chain(file.images.iter().map(|image| &image.file_name)) {
            let named = |error: Error| error.with_context(format!("the name {name:?}"));
            text.require_intact(name).map_err(|error| named(error).with_path(&self.annotations))?;
        }
        self.index_file(tree, file, has_shapes)
    }

    fn index_file(
        &self,
        tree: &Tree,
        File { mut images, annotations, mut categories }: File,
        has_shapes: bool,
    ) -> Result<DetectionFiles> {
        categories::sort(&mut categories);
        let (shared, labels) =
            categories::shared(tree, &self.annotations, self.encoding.as_deref(), &categories)?;
        let places =
            self.positions(categories.iter().map(|category| &category.id), "categories")?;
        images.sort_by(|one, other| one.id.cmp(&other.id));
        let indices = self.positions(images.iter().map(|image| &image.id), "images")?;
        let skeletons = Vec::from_iter(categories.iter().map(Skeleton::of));

        let mut notes = Notes { origin: self.annotations.clone(), ..Notes::default() };
        let (mut objects, mut counts) = (Vec::new(), vec![0; images.len()]);
        let find = |position: usize, positions: &HashMap<&Id, usize>, id: &Id, what: &str| {
            positions.get(id).or_else(|| positions.get(&id.respelt()?)).copied().ok_or_else(|| {
                self.invalid(format!(
                    "annotation {position} refers to the {what} {id}, which the file lacks"
                ))
            })
        };
        let mut wanted = Vec::with_capacity(annotations.len());
        for (position, annotation) in annotations.iter().enumerate() {
            let category = find(position, &places, &annotation.category_id, "category")?;
            let index = find(position, &indices, &annotation.image_id, "image")?;
            if annotation.iscrowd && !self.keep_crowds {
                notes.crowds += 1;
            } else {
                counts[index] += 1;
                wanted.push((position, index, category));
            }
        }
        objects.extend(counts.into_iter().map(Vec::with_capacity));
        let object = |&(position, index, category): &(usize, usize, usize)| match has_shapes {
            _ if self.are_rotated => {
                shapes::rotated(&annotations[position], labels[category], canvas(&images[index]))
            }
            true => shapes::whole(
                &annotations[position],
                labels[category],
                &skeletons[category],
                canvas(&images[index]),
            ),
            false => shapes::boxed(&annotations[position], labels[category]),
        };
        for some in wanted.chunks(AT_ONCE) {
            for (&(position, index, _), object) in
                some.iter().zip(some.par_iter().map(object).collect::<Vec<_>>())
            {
                match object {
                    Ok(object) => objects[index].push(object),
                    Err(problem) => {
                        let error = self.bad_box(
                            &problem,
                            position,
                            &annotations[position],
                            &images[index],
                        );
                        notes.bad_boxes.push(error.with_samples([index]));
                    }
                }
            }
        }

        let mut index = Index::new(tree, &self.images);
        for (image, objects) in images.into_iter().zip(objects) {
            let named = |error: Error| {
                error.with_context(format!("image {}", image.id)).with_path(&self.annotations)
            };
            let instances =
                on_canvas(objects, canvas(&image)).map_err(named)?.with_id(image.id.into());
            index.entries.push((Path::new(&image.file_name.replace('\\', "/")).into(), instances));
        }
        (notes.category_ids, index.classes) = shared.into_iter().unzip();
        Ok(DetectionFiles::new(ImageFiles::from_index(index), notes, false))
    }

    fn bad_box(
        &self,
        problem: &str,
        position: usize,
        annotation: &Annotation,
        image: &ImageEntry,
    ) -> Error {
        let id = annotation.id.map_or(String::new(), |id| format!(" (id {id})"));
        let ImageEntry { id: image_id, file_name, .. } = image;
        bad_file(
            &self.annotations,
            format!("image {image_id}: {problem}, in annotation {position}{id} on {file_name}"),
        )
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

fn canvas(image: &ImageEntry) -> Size {
    image.height.zip(image.width).map_or(UNKNOWN_SIZE, Size::from)
}
