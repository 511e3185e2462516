//! Choosing each row's image, and its mask.

use std::collections::HashMap;

use stoker_core::failure::bad_file;
use stoker_core::{Error, Result, Setting, warn};

use super::files::{Files, Runs};
use super::{Contents, FileColumn, Shard, Shards};
use crate::has_image_extension;
use crate::image_names::starts_like_image;

const IMAGE_NAMES: &str = "image img images picture photo pixel_values rgb";
const MASK_NAMES: &str =
    "mask masks seg segmentation segmentation_mask annotation label labels label_map";
/// So many rows are looked at to tell whether a binary column holds images.
const SNIFFED_ROWS: usize = 8;

/// Which columns of files to read. What is not named is found, where only one reading fits.
#[derive(Debug, Clone, Default)]
pub struct Choice {
    /// The images' column.
    pub image: Option<String>,
    /// The masks' column.
    pub mask: Option<String>,
}

/// `seg` for a tar file's `seg.png`, and nothing for its `png`.
fn stem(column: &str) -> String {
    let name = column.to_lowercase();
    let is_suffixed =
        has_image_extension(format!("_.{name}").as_ref()) || name.rsplit('.').next() == Some("npy");
    if is_suffixed { name.rsplit_once('.').unwrap_or_default().0.into() } else { name }
}

fn is_among(names: &str, column: &str) -> bool {
    let stem = stem(column);
    names.split(' ').any(|name| name == stem)
}

/// The columns of one set of rows.
struct Shape<'a> {
    shard: &'a dyn Shard,
    first_row: usize,
    columns: Vec<(usize, &'a FileColumn)>,
    /// Whether each binary column holds images, by its name.
    sniffed: &'a mut HashMap<String, bool>,
}

impl Shape<'_> {
    fn refusal(&self, cause: &str, setting: Setting) -> Error {
        let names: Vec<_> = self.columns.iter().map(|(_, column)| &column.name).collect();
        let path = match self.columns.first().filter(|_| self.shard.contents().shapes.len() > 1) {
            Some(&(column, _)) => self.shard.file_path(self.first_row, column),
            None => self.shard.path().into(),
        };
        bad_file(&path, format!("{cause}, among {names:?}")).with_fix("name one with {}", [setting])
    }

    fn named(&self, name: &str) -> Option<usize> {
        let find = |is_it: &dyn Fn(&str) -> bool| {
            self.columns.iter().find(|(_, column)| is_it(&column.name))
        };
        let found =
            find(&|own| own == name).or_else(|| find(&|own| own.eq_ignore_ascii_case(name)));
        found
            .or_else(|| find(&|own| stem(own) == name.to_lowercase()))
            .map(|&(position, _)| position)
    }

    fn images(&mut self) -> Result<Vec<usize>> {
        let Self { shard, columns, sniffed, .. } = self;
        let sniff = |position| {
            let rows = 0..shard.contents().len().min(SNIFFED_ROWS);
            let mut verdicts = rows.map(|row| starts_like_image(shard.open(row, position)));
            verdicts.find(|verdict| !matches!(verdict, Ok(false))).unwrap_or(Ok(false))
        };
        let mut images = Vec::new();
        for &(position, FileColumn { name, holds_images }) in columns.iter() {
            let known = holds_images.or((columns.len() == 1).then_some(true));
            let is_image = match known.or_else(|| sniffed.get(name).copied()) {
                Some(is_image) => is_image,
                None => *sniffed.entry(name.clone()).or_insert(sniff(position)?),
            };
            images.extend(is_image.then_some(position));
        }
        // An array is the image where there is no other, and a mask does not count as one.
        let files = &shard.contents().files;
        let are_masks = images.iter().all(|&at| is_among(MASK_NAMES, &files[at].name));
        let is_image = |name: &str| images.is_empty() || (are_masks && stem(name).is_empty());
        let arrays = columns.iter().filter(|(_, own)| own.holds_arrays() && is_image(&own.name));
        images.extend(Vec::from_iter(arrays.map(|&(position, _)| position)));
        Ok(images)
    }

    /// The only one of `candidates`, or else the only one that passes the first test that any passes.
    fn only(
        &self,
        mut candidates: Vec<usize>,
        tests: &[&dyn Fn(&str) -> bool],
        setting: Setting,
    ) -> Result<Option<usize>> {
        let name = |position: usize| &self.shard.contents().files[position].name;
        for test in tests {
            if candidates.iter().any(|&position| test(name(position))) {
                candidates.retain(|&position| test(name(position)));
            }
        }
        match candidates[..] {
            [] | [_] => Ok(candidates.pop()),
            _ => Err(self.refusal("it has several images that could be meant", setting)),
        }
    }

    /// `None` for rows with no image.
    fn choose(&mut self, choice: &Choice, needs_mask: bool) -> Result<Option<[usize; 2]>> {
        let given_mask = choice.mask.as_ref().and_then(|name| self.named(name));
        let image = match &choice.image {
            Some(name) => self.named(name),
            None => {
                let mut candidates = self.images()?;
                candidates.retain(|&position| Some(position) != given_mask);
                let is_usual = |name: &str| stem(name).is_empty() || is_among(IMAGE_NAMES, name);
                self.only(
                    candidates,
                    &[&|name| !is_among(MASK_NAMES, name), &is_usual],
                    Setting::ImageColumn,
                )?
            }
        };
        let Some(image) = image.filter(|_| needs_mask) else {
            return Ok(image.map(|image| [image; 2]));
        };
        let mask = match choice.mask {
            Some(_) => given_mask,
            None => {
                let others =
                    self.images()?.into_iter().filter(|&position| position != image).collect();
                self.only(others, &[&|name| is_among(MASK_NAMES, name)], Setting::MaskColumn)?
            }
        };
        Ok(Some([image, mask.ok_or_else(|| self.refusal("it has no mask", Setting::MaskColumn))?]))
    }
}

impl Shards {
    /// Each row's image. A tar file's members that belong to no image are left out, with a warning.
    pub fn images(&self, choice: &Choice) -> Result<Files> {
        self.select(choice, false).map(|[images, _]| images)
    }

    /// Every row, for its values alone.
    pub fn rows(&self) -> Files {
        let mut runs = Runs::default();
        for (number, shard) in (0..).zip(self.0.iter()) {
            runs.push(number, 0..shard.contents().len() as u32, 0);
        }
        Files::new(self, runs)
    }

    /// Each row's image, and its mask.
    pub fn images_and_masks(&self, choice: &Choice) -> Result<[Files; 2]> {
        self.select(choice, true)
    }

    /// Whether a column of files has this name, with or without an extension.
    pub fn has_files_called(&self, name: &str) -> bool {
        let mut files = self.0.iter().flat_map(|shard| &shard.contents().files);
        files.any(|own| {
            own.name.eq_ignore_ascii_case(name) || stem(&own.name) == name.to_lowercase()
        })
    }

    /// Whether some column of images has a usual name for masks.
    pub fn have_masks(&self) -> bool {
        let is_mask = |column: &FileColumn| {
            let is_array = column.holds_arrays() && !stem(&column.name).starts_with("label");
            (column.holds_images != Some(false) || is_array) && is_among(MASK_NAMES, &column.name)
        };
        self.0.iter().any(|shard| {
            shard.contents().files.len() > 1 && shard.contents().files.iter().any(is_mask)
        })
    }

    fn select(&self, choice: &Choice, needs_mask: bool) -> Result<[Files; 2]> {
        let mut selected = <[Runs; 2]>::default();
        let (mut sniffed, mut left_out, mut first_left_out) = (HashMap::new(), 0, None);
        for (number, shard) in (0..).zip(self.0.iter()) {
            let Contents { files, shapes, runs, .. } = shard.contents();
            let (mut chosen, mut rows) = (HashMap::new(), 0..0);
            for &(len, shape) in runs {
                rows = rows.end..rows.end + len;
                let columns =
                    shapes[shape].iter().map(|&position| (position, &files[position])).collect();
                let mut of_rows = Shape {
                    shard: &**shard,
                    first_row: rows.start as usize,
                    columns,
                    sniffed: &mut sniffed,
                };
                let pair = match chosen.get(&shape) {
                    Some(&known) => known,
                    None => {
                        *chosen.entry(shape).insert_entry(of_rows.choose(choice, needs_mask)?).get()
                    }
                };
                let Some(pair) = pair else {
                    let error = of_rows.refusal("it has no image", Setting::ImageColumn);
                    if shapes.len() == 1 {
                        return Err(error);
                    }
                    (left_out, first_left_out) = (left_out + len, first_left_out.or(Some(error)));
                    continue;
                };
                for (runs, column) in
                    selected.iter_mut().zip(pair).take(1 + usize::from(needs_mask))
                {
                    runs.push(number, rows.clone(), column as u32);
                }
            }
        }
        let selected = selected.map(|runs| Files::new(self, runs));
        if selected[0].len() == 0 {
            return Err(first_left_out.expect("there are rows, and all were left out"));
        }
        let (shard, _, column) = selected[0].at(0);
        shard.require_files(column)?;
        first_left_out.iter().for_each(|error| {
            warn(
                error
                    .clone()
                    .with_context(format!("the first of {left_out} sample(s) that are left out")),
            )
        });
        Ok(selected)
    }
}
