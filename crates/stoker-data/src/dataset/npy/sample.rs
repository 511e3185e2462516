//! One image in a `.npy` file.

use std::path::Path;

use stoker_vision::internal::class_ids;

use super::array::Array;
use super::images;
use crate::dataset::array::Images;
use crate::failure::bad_file;
use crate::{DecodeOptions, Image, Layout, Result, Setting};

/// An end of the shape up to this long is taken for the channels, if it is the shortest axis.
const MAX_BANDS: usize = 16;

pub(crate) fn is_array(file: &[u8]) -> bool {
    file.starts_with(b"\x93NUMPY")
}

/// Its channels stay as they are, whatever the colour mode.
pub(crate) fn decode_array(
    path: &Path,
    file: impl AsRef<[u8]> + Send + Sync + 'static,
    options: &DecodeOptions,
    axes: Option<Layout>,
) -> Result<Image> {
    let mut array = Array::parse(path.into(), file, None)?;
    let axes = match (&array.shape[..], axes) {
        ([_, _], _) => Layout::Hwc,
        ([_, _, _], Some(axes)) => axes,
        (&[_, _, ..=4], None) => Layout::Hwc,
        (&[first, middle, last], None) if last <= MAX_BANDS && last < first.min(middle) => {
            Layout::Hwc
        }
        (&[first, middle, last], None) if first <= MAX_BANDS && first < middle.min(last) => {
            Layout::Chw
        }
        (shape @ [_, _, _], None) => {
            let cause =
                format!("an image of shape {shape:?} could have its channels first or last");
            return Err(bad_file(path, cause).with_fix("set {}", [Setting::Layout]));
        }
        (shape, _) => {
            let cause = format!("an array of shape {shape:?} is not one image; open it by itself");
            return Err(bad_file(path, cause));
        }
    };
    array.shape.insert(0, 1);
    array.strides.insert(0, 0);
    let image = match images::images(array, Some(axes), None)? {
        Images::Stack(stack) => stack.get(0).expect("the stack has one image"),
        Images::Read { read, .. } => read(0)?,
    };
    if options.wants_class_ids() { class_ids(image) } else { Ok(image) }
}
