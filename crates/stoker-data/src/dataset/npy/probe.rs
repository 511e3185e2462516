//! Reading NumPy's files when what they hold is not known beforehand.

use std::path::Path;

use super::array::ArrayFile;
use super::{IMAGE_NAMES, images};
use crate::dataset::array::Images;
use crate::failure::argument;
use crate::{Image, Layout, Result, Setting};

/// The splits that a file's arrays are named after, and whether there are arrays beside the images.
pub(crate) fn contents(path: &Path) -> Result<(Vec<String>, bool)> {
    let names = ArrayFile::open(path)?.names();
    let is_images = |part: &str| IMAGE_NAMES.iter().any(|usual| part.eq_ignore_ascii_case(usual));
    let split_of = |name: &String| match name.split_once('_')? {
        (images, split) | (split, images) if is_images(images) => Some(split.to_lowercase()),
        _ => None,
    };
    let splits: Vec<_> = names.iter().filter_map(split_of).collect();
    let has_targets = names.len() > splits.len().max(1);
    Ok((splits, has_targets))
}

/// The one image in a `.npy` file. With no `layout` it is HW or HWC.
pub(crate) fn single_image(path: &Path, layout: Option<Layout>) -> Result<Image> {
    let mut file = ArrayFile::open(path)?;
    let refuse = |problem: String| Err(argument(problem).with_path(path));
    if let ArrayFile::Archive(..) = file {
        return refuse("it is an archive of arrays; save one image with numpy.save".into());
    }
    let mut array = file.read("", false)?;
    match *array.shape {
        [1..=4, _, last] if last > 4 && layout.is_none() => {
            let cause =
                format!("an image of shape {:?} seems to have its channels first", array.shape);
            return Err(argument(cause).with_fix("set {}", [Setting::Layout]).with_path(path));
        }
        [_, _] | [_, _, _] => {}
        _ => {
            return refuse(format!(
                "an array of shape {:?} is not one image; give it two or three axes",
                array.shape
            ));
        }
    }
    array.shape.insert(0, 1);
    array.strides.insert(0, 0);
    match images::images(array, layout.or(Some(Layout::Hwc)), None)? {
        Images::Stack(stack) => Ok(stack.get(0).expect("the stack has one image")),
        Images::Read { read, .. } => read(0),
    }
}
