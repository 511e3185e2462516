use std::ops::Range;

use super::{Combine, exactly, merge, overlap, placed};
use crate::failure::argument;
use crate::target::{Target, objects::drop_unseen_objects};
use crate::{Fill, Image, Result, Size, random};

/// Lays samples on a canvas of `size`, each with its first pixel at its `[top, left]`, and joins their targets.
///
/// What reaches outside is cut off, and only the parts of files that later steps keep are decoded. The
/// result has the first sample's path and [origin](Image::origin), and whatever in its target neither moves
/// nor belongs to an object.
///
/// # Errors
/// If there are no tiles, one lies wholly outside, two overlap, or they differ in channels or depth.
pub fn collage<T: Target>(
    size: impl Into<Size>,
    fill: impl Into<Fill>,
    tiles: impl IntoIterator<Item = ((Image, T), [isize; 2])>,
) -> Result<(Image, T)> {
    let (size, fill, mut tiles) = (size.into(), fill.into(), tiles.into_iter());
    let mut areas = Vec::<[Range<usize>; 2]>::new();
    let mut place = |(tile, corner): ((Image, T), [isize; 2])| {
        let area = overlap(tile.0.size(), corner, size);
        let meets = |other: &[Range<usize>; 2]| {
            (0..2).all(|at| area[at].start < other[at].end && other[at].start < area[at].end)
        };
        if area.iter().any(Range::is_empty) || areas.iter().any(meets) {
            return Err(argument(format!(
                "a {} tile at {corner:?} lies outside the {size} canvas, or on another tile; move it",
                tile.0.size()
            )));
        }
        areas.push(area.clone());
        Ok((placed(tile, corner, size, &fill)?, area))
    };
    let ((mut image, mut target), _) =
        place(tiles.next().ok_or_else(|| argument("a collage has no tiles; give at least one"))?)?;
    let mut patches = Vec::new();
    for tile in tiles {
        let ((patch, mut other), area) = place(tile)?;
        merge(&mut target, &mut other, |own, other| {
            let scaled = area.clone().map(|span| span.start * own.scale..span.end * own.scale);
            own.image.paste(vec![(other.image.clone(), scaled)])
        })?;
        patches.push((patch, area));
    }
    image.paste(patches)?;
    drop_unseen_objects(&mut target)?;
    Ok((image, target))
}

/// YOLO's mosaic: four images meet at a random point in the middle half of a canvas.
///
/// Resize them to about half of the canvas first, and follow it with a
/// [`RandomAffine`](crate::transform::RandomAffine) of the final `size`.
#[derive(Debug, Clone, PartialEq)]
pub struct Mosaic {
    size: Size,
    fill: Fill,
}

impl Mosaic {
    /// A canvas of `size`, which for YOLO at 640 is 1280.
    pub fn new(size: impl Into<Size>) -> Self {
        Self { size: size.into(), fill: Fill::default() }
    }

    setters! {
        /// The colour of the canvas.
        fill: impl Into<Fill>;
    }
}

impl<T: Target> Combine<T> for Mosaic {
    fn partners(&self) -> usize {
        3
    }

    fn combine(&self, own: (Image, T), partners: Vec<(Image, T)>) -> Result<(Image, T)> {
        self.size.check()?;
        let ([right, below, across], mut rng) = (exactly(partners)?, random::rng());
        let [y, x] = [self.size.height, self.size.width]
            .map(|side| (side.div_ceil(4) + rng.below(side / 2)) as isize);
        let tiles = [own, right, below, across].into_iter().zip(0..).map(|(tile, quarter)| {
            let top = if quarter < 2 { y - tile.0.height() as isize } else { y };
            let left = if quarter % 2 == 0 { x - tile.0.width() as isize } else { x };
            (tile, [top, left])
        });
        collage(self.size, self.fill.clone(), tiles)
    }
}
