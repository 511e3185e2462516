//! Writing one image to a file.

use std::path::Path;

use burn_stoker::transform::{ToImage, Transform};
use burn_stoker::{Depth, FileFormat, Image, Result};
use stoker_core::failure::incompatible;

/// [`Image::save`], but in a PNG, floats from 0 to 1 become bytes: see
/// [`Compose::unnormalized`](burn_stoker::transform::Compose::unnormalized).
pub fn save_image(image: &Image, path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    if image.depth() != Depth::F32 || FileFormat::of_path(path) != Some(FileFormat::Png) {
        return image.save(path);
    }
    as_bytes(image).map_err(|error| error.with_path(path))?.save(path)
}

fn as_bytes(image: &Image) -> Result<Image> {
    if !super::preview::is_mostly_unit(&image.to_vec()?) {
        return Err(incompatible(
            "the values are far outside 0 to 1, so a PNG would clip them; save as .npy, or give ToTensor a range or min_max",
        ));
    }
    ToImage::new().apply(image)
}
