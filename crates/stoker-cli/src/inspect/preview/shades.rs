//! Which values show as black and as white.

use std::fmt;

use burn_stoker::Depth;

use super::cell::Cell;

/// Noise and ringing reach a little past black and white.
const MARGIN: f32 = 0.05;
/// Deep images that stay below this share of white would look black.
const DARK: f32 = 0.25;

/// Whether clipping the values to 0..1 would leave a true picture.
pub(in crate::inspect) fn is_mostly_unit(values: &[f32]) -> bool {
    let inside = values.iter().filter(|value| (-MARGIN..=1.0 + MARGIN).contains(*value)).count();
    2 * inside >= values.len()
}

/// In the units of a [`Cell`], whose white is 1.
#[derive(Clone, Copy)]
pub(super) struct Shades {
    black: f32,
    white: f32,
    /// The value in the image's own type that a cell holds as 1.
    unit: f32,
}

impl Shades {
    const PLAIN: Self = Self { black: 0.0, white: 1.0, unit: 1.0 };

    pub fn of_originals<'a>(cells: impl Iterator<Item = &'a Cell> + Clone) -> Self {
        let range = Self::range_of(cells.clone());
        let is_legible = range.black >= 0.0 && (DARK..=1.0).contains(&range.white);
        if is_legible || cells.into_iter().all(|cell| cell.depth == Depth::U8) {
            Self::PLAIN
        } else {
            range
        }
    }

    /// The originals' own shades where those suit, so that a change of brightness shows as one.
    pub fn of_augmentations<'a>(self, cells: impl Iterator<Item = &'a Cell> + Clone) -> Self {
        let range = Self::range_of(cells.clone());
        let suits = |shades: &Self| {
            let shown: Vec<_> = cells
                .clone()
                .flat_map(|cell| &cell.values)
                .map(|&value| shades.share(value))
                .collect();
            is_mostly_unit(&shown) && shades.share(range.white) < 1.0 / DARK.powi(2)
        };
        [Self { unit: range.unit, ..self }, Self::PLAIN].into_iter().find(suits).unwrap_or(range)
    }

    fn range_of<'a>(cells: impl Iterator<Item = &'a Cell> + Clone) -> Self {
        let finite = cells
            .clone()
            .flat_map(|cell| cell.values.iter().copied())
            .filter(|value| value.is_finite());
        let (black, white) = finite
            .fold((f32::MAX, f32::MIN), |(low, high), value| (low.min(value), high.max(value)));
        let unit =
            if cells.into_iter().all(|cell| cell.depth == Depth::U16) { 65535.0 } else { 1.0 };
        if black < white { Self { black, white, unit } } else { Self::PLAIN }
    }

    fn share(self, value: f32) -> f32 {
        (value - self.black) / (self.white - self.black)
    }

    pub fn byte(self, value: f32) -> u8 {
        (self.share(value) * 255.0).round() as u8
    }
}

/// Nothing, unless the values are stretched.
impl fmt::Display for Shades {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if (self.black, self.white) == (0.0, 1.0) {
            return Ok(());
        }
        let [black, white] = [self.black, self.white].map(|value| value * self.unit);
        let decimals = (2.0 - (white - black).log10().floor()).max(0.0) as usize;
        write!(f, "\nshown {black:.decimals$} to {white:.decimals$}")
    }
}
