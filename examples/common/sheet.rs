use std::path::Path;

use burn_stoker::prelude::*;
use image::{RgbImage, imageops};

use crate::Outcome;

const GAP: u32 = 4;

/// Saves rows of images as one PNG, each image enlarged `zoom` times.
pub fn save_sheet(rows: &[Vec<Image>], zoom: usize, path: &Path) -> Outcome {
    let largest = |side: fn(&Image) -> usize| {
        (rows.iter().flatten().map(side).max().unwrap_or(0) * zoom) as u32 + GAP
    };
    let (cell_width, cell_height) = (largest(Image::width), largest(Image::height));
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0) as u32;
    let mut sheet = RgbImage::from_pixel(
        columns * cell_width + GAP,
        rows.len() as u32 * cell_height + GAP,
        [255; 3].into(),
    );
    for (y, row) in (0..).zip(rows) {
        for (x, image) in (0..).zip(row) {
            let enlarged = ToImage::new().apply(image)?.resize(
                [image.height() * zoom, image.width() * zoom],
                Interpolation::NearestExact,
            )?;
            imageops::replace(
                &mut sheet,
                &enlarged.to_dynamic()?.into_rgb8(),
                (x * cell_width + GAP).into(),
                (y * cell_height + GAP).into(),
            );
        }
    }
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).map_err(|error| burn_stoker::Error::io(folder, error))?;
    }
    Ok(sheet.save(path).map_err(|error| burn_stoker::Error::other(error).with_path(path))?)
}
