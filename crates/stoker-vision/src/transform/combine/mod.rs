//! Steps that make one sample of several.

mod blend;
mod copy_paste;
mod mosaic;

pub use blend::Blend;
pub use copy_paste::CopyPaste;
pub use mosaic::{Mosaic, collage};

use std::any::Any;

use crate::failure::incompatible;
use crate::target::objects::{refuse_mask_stacks, require_matching_lists};
use crate::target::parts::{Part, parts_and_lists};
use crate::target::{Dense, Target, Targets, with_target};
use crate::{Fill, Image, Padding, PaddingMode, Result, Size};

/// A step over several samples whose targets are `T`. A dataset's `combined` draws the partners.
///
/// ```
/// # extern crate stoker_vision as burn_stoker;
/// use burn_stoker::{Image, Result, target::Instances, transform::*};
///
/// /// Puts a partner to the right of each image.
/// struct SideBySide;
///
/// impl Combine<Instances> for SideBySide {
///     fn combine(&self, own: (Image, Instances), mut partners: Vec<(Image, Instances)>) -> Result<(Image, Instances)> {
///         let (height, width) = (own.0.height(), own.0.width());
///         collage([height, 2 * width], 0, [(own, [0, 0]), (partners.remove(0), [0, width as isize])])
///     }
/// }
/// ```
pub trait Combine<T>: Send + Sync + 'static {
    /// How many other samples it takes. The default is 1.
    fn partners(&self) -> usize {
        1
    }

    /// Makes one sample of its own and of that many partners. It may draw from [`random::rng`](crate::random::rng).
    fn combine(&self, own: (Image, T), partners: Vec<(Image, T)>) -> Result<(Image, T)>;
}

fn exactly<T, const N: usize>(partners: Vec<T>) -> Result<[T; N]> {
    let count = partners.len();
    partners
        .try_into()
        .map_err(|_| incompatible(format!("it was given {count} partner(s); give it {N}")))
}

/// Puts the image's first pixel at `[top, left]` on a canvas of `size`, of which it must reach some part.
fn placed<T: Target>(
    (image, mut target): (Image, T),
    [top, left]: [isize; 2],
    size: Size,
    fill: &Fill,
) -> Result<(Image, T)> {
    let place = |image: Image, _: &mut Targets| {
        let [rows, columns] = overlap(image.size(), [top, left], size);
        let [cut_rows, cut_columns] = [top, left].map(|start| start.min(0).unsigned_abs());
        let mut image = image.crop(cut_rows, cut_columns, [rows.len(), columns.len()])?;
        let padding = [columns.start, rows.start, size.width - columns.end, size.height - rows.end];
        image.pad(Padding::from(padding), PaddingMode::Constant, fill)?;
        Ok(image)
    };
    Ok((with_target(image, &mut target, place)?, target))
}

/// The rows and columns of `canvas` that an image at `[top, left]` covers.
fn overlap(image: Size, [top, left]: [isize; 2], canvas: Size) -> [std::ops::Range<usize>; 2] {
    [(top, image.height, canvas.height), (left, image.width, canvas.width)].map(
        |(start, len, side)| {
            let [start, end] = [start, start.saturating_add_unsigned(len)]
                .map(|edge| (edge.max(0) as usize).min(side));
            start..end
        },
    )
}

/// Adds the objects of `other`, and what belongs to them, to `own`. Each two masks or dense targets go to `join`.
fn merge<T: Target>(
    own: &mut T,
    other: &mut T,
    mut join: impl FnMut(&mut Dense, &Dense) -> Result<()>,
) -> Result<()> {
    refuse_mask_stacks(own).and(refuse_mask_stacks(other))?;
    let (parts, others) = (parts_and_lists(own), parts_and_lists(other));
    if parts.is_empty() {
        return Err(incompatible(
            "the target has no objects, boxes or masks, so the partners' would be lost; for classes, give the loader MixUp or CutMix",
        ));
    }
    let unlike = || incompatible("the samples' targets have different parts; give each the same");
    if parts.len() != others.len() {
        return Err(unlike());
    }
    for pair in parts.into_iter().zip(others) {
        match pair {
            (Part::List(own), Part::List(other)) => own.take_from(other).ok_or_else(unlike)?,
            (Part::Geometry(own), Part::Geometry(other))
            | (Part::WholeImage(own), Part::WholeImage(other))
                if Any::type_id(&*own) == Any::type_id(&*other) =>
            {
                match own.dense().zip(other.dense()) {
                    Some((own, other)) => join(own, other)?,
                    None => own.join(other)?,
                }
            }
            _ => return Err(unlike()),
        }
    }
    require_matching_lists(own)
}
