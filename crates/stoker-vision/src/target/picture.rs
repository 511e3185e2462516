//! Second images, which repeat more of their image's plan than its moves.

use super::{Canvas, Dense, Follows, Move};
use crate::failure::incompatible;
use crate::image::plan::{Color, Op, Sampling};
use crate::random::scope::Key;
use crate::{Depth, Image, Result};

/// What a picture must follow for `op` to reach it.
fn reach(op: &Op) -> Follows {
    match op {
        Op::Move(..) => Follows::Geometry,
        Op::Rescale(_)
        | Op::Normalized(_)
        | Op::Convert(..)
        | Op::Layout(_)
        | Op::Color(Color::Rgb) => Follows::Normalization,
        _ => Follows::Color,
    }
}

impl Dense {
    /// Repeats an op that is no move, if it reaches this picture. `depth` is the image's before the op, and
    /// `position` the picture's among the target's parts.
    pub(super) fn repeat(&mut self, op: &Op, depth: Depth, position: usize) -> Result<()> {
        if self.follows >= reach(op) {
            let repeated =
                self.adapted(op, depth, position).and_then(|op| self.image.clone().run(op));
            self.image = repeated.map_err(|error| error.with_context("a second image"))?;
        }
        Ok(())
    }

    /// The op in this picture's units and pixels.
    fn adapted(&self, op: &Op, depth: Depth, position: usize) -> Result<Op> {
        let (own, channels) = (self.image.depth(), self.image.channels());
        let ratio = own.white() / depth.white();
        Ok(match op {
            Op::Rescale(pairs) => {
                if pairs.len() != channels && pairs.iter().any(|pair| *pair != pairs[0]) {
                    return Err(incompatible(format!(
                        "it has {channels} channel(s), but the figures are for {}; put Rgb first, \
                         or put this step in InputOnly",
                        pairs.len()
                    )));
                }
                Op::Rescale(
                    pairs.iter().map(|(shift, scale)| (shift * ratio, scale / ratio)).collect(),
                )
            }
            Op::Convert(depth, scale) => Op::Convert(*depth, scale / ratio),
            _ if own != depth && reach(op) == Follows::Color => {
                return Err(incompatible(format!(
                    "it is {own} and the first is {depth}, so they cannot share a colour step; put ToTensor first"
                )));
            }
            Op::Color(Color::Permute(order)) if order.len() != channels => {
                return Err(incompatible(format!(
                    "it has {channels} channel(s) and the first has {}, so they cannot share a permutation; \
                     put Rgb first, or put this step in InputOnly",
                    order.len()
                )));
            }
            // Equal noise would tell a model which pixels lie at the same place.
            Op::Noise { draws, spread, clip } => {
                let key = Key::new(draws.clone().below(usize::MAX) as u64).with(position as u64);
                Op::Noise { draws: key.generator(), spread: *spread, clip: *clip }
            }
            Op::Erase(area, eraser) => Op::Erase(
                area.clone().map(|side| side.start * self.scale..side.end * self.scale),
                eraser.clone(),
            ),
            _ => op.clone(),
        })
    }

    /// Moves exactly as the image has, whatever its own interpolation and fill are.
    pub(super) fn repeat_move(&mut self, change: &Move, sampling: &Sampling) -> Result<()> {
        self.resample_by(change, self.canvas.size, sampling)?;
        self.canvas = Canvas::new(change.canvas_after(self.canvas.size));
        Ok(())
    }

    /// Makes the scale the one that its size and its canvas give. The error ends with `fix`.
    pub(super) fn fit_scale(&mut self, fix: &str) -> Result<()> {
        let (own, canvas) = (self.image.size(), self.canvas.size);
        self.scale = own.height / canvas.height;
        if [canvas.height, canvas.width].map(|side| side * self.scale) != [own.height, own.width] {
            return Err(self.image.blame(incompatible(format!(
                "an image of {own} is no whole multiple of the input's {canvas}, so the two cannot move together; {fix}"
            ))));
        }
        Ok(())
    }
}

/// Makes `picture` a target that lies on `image`, at the scale that their sizes give.
pub fn picture_on(image: &Image, picture: Image, follows: Follows) -> Result<Dense> {
    let mut dense = Dense::picture(picture)?.follows(follows);
    dense.canvas = Canvas::new(image.size());
    dense.fit_scale(
        "crop it to one, put the smallest image first, or mark it #[collate(fixed)] to keep it out of the pipeline",
    )?;
    Ok(dense)
}

/// Undoes [`picture_on`]. Once `image` is floats, the picture is too, whichever steps it has followed.
pub fn picture_beside(image: &Image, picture: Dense) -> Result<Image> {
    match image.depth() {
        Depth::F32 => Ok(picture.to_floats()?.with_layout(image.layout())),
        _ => Ok(picture.image),
    }
}
