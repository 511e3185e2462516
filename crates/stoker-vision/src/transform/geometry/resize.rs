use serde::{Deserialize, Serialize};

use crate::failure::argument;
use crate::transform::Transform;
use crate::{Image, Interpolation, Result, Size};

/// What [`Resize`] aims for. Made from one number or from `[height, width]`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ResizeTarget {
    /// This length for the shorter side, keeping the proportions.
    ShorterSide(usize),
    /// This size, whatever the proportions were.
    Exact(Size),
}

impl From<usize> for ResizeTarget {
    fn from(side: usize) -> Self {
        Self::ShorterSide(side)
    }
}

macro_rules! exact_from {
    ($($pair:ty),*) => {$(
        impl From<$pair> for ResizeTarget {
            fn from(size: $pair) -> Self {
                Self::Exact(size.into())
            }
        }
    )*};
}

exact_from!([usize; 2], (usize, usize), Size);

/// Whose arithmetic decides a size or a place that falls between two pixels. A model's outputs can
/// depend on that one pixel.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Rounding {
    /// That of torchvision, and of timm.
    #[default]
    Torchvision,
    /// That of the image processors of transformers.
    Transformers,
}

impl Rounding {
    /// Python's `round` takes halves to the even side.
    pub(super) fn whole(self, value: f64) -> usize {
        match self {
            Self::Torchvision => value.round_ties_even() as usize,
            Self::Transformers => value as usize,
        }
    }
}

/// How an image that keeps its proportions meets a size that has others.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum KeepRatio {
    /// As large as fits inside the size.
    Inside,
    /// As small as covers the size.
    Cover,
}

/// Scales the image, with antialiasing.
///
/// ```
/// # extern crate stoker_vision as burn_stoker;
/// # use burn_stoker::{target::*, transform::*, *};
/// let photo = ndarray::Array3::<u8>::zeros((375, 500, 3));
/// assert_eq!(Resize::new(75).apply(&photo)?.shape(), [75, 100, 3]);
/// assert_eq!(Resize::new([64, 64]).apply(&photo)?.shape(), [64, 64, 3]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Resize {
    size: ResizeTarget,
    interpolation: Interpolation,
    max_size: Option<usize>,
    keep_ratio: Option<KeepRatio>,
    #[serde(default)]
    rounding: Rounding,
}

impl Resize {
    /// `Resize::new(256)` makes the shorter side 256; `Resize::new([224, 224])` sets both sides.
    pub fn new(size: impl Into<ResizeTarget>) -> Self {
        Self {
            size: size.into(),
            interpolation: Interpolation::Bilinear,
            max_size: None,
            keep_ratio: None,
            rounding: Rounding::Torchvision,
        }
    }

    setters! {
        /// The filter. The default is bilinear.
        interpolation: Interpolation;
        /// A cap on the longer side, for which the shorter side gives way.
        max_size: Some usize;
        /// Keeps the proportions where both sides are given.
        keep_ratio: Some KeepRatio;
        /// It matters beside `max_size` or `keep_ratio`.
        rounding: Rounding;
    }

    fn output_size(&self, input: Size) -> Size {
        let side = match (self.size, self.keep_ratio) {
            (ResizeTarget::Exact(size), None) => return size,
            (ResizeTarget::Exact(size), Some(keep)) => return self.fitted(input, size, keep),
            (ResizeTarget::ShorterSide(side), _) => side,
        };
        let sides = [input.height.min(input.width), input.height.max(input.width)];
        let [short, long] = match (self.rounding, self.max_size) {
            (Rounding::Transformers, Some(max_size)) => as_for_detr(sides, side, max_size),
            (_, max_size) => as_in_torchvision(sides, side, max_size),
        };
        if input.width <= input.height { Size::new(long, short) } else { Size::new(short, long) }
    }

    /// timm divides by a ratio where transformers multiplies by its inverse, which rounds otherwise.
    fn fitted(&self, input: Size, frame: Size, keep: KeepRatio) -> Size {
        let pairs = [(input.height, frame.height), (input.width, frame.width)];
        let pairs = pairs.map(|(side, wanted)| (side as f64, wanted as f64));
        let (side, wanted) =
            match (pairs[0].0 / pairs[0].1 > pairs[1].0 / pairs[1].1, keep == KeepRatio::Inside) {
                (true, true) | (false, false) => pairs[0],
                _ => pairs[1],
            };
        let scaled = |(own, _): (f64, f64)| match self.rounding {
            Rounding::Torchvision => own / (side / wanted),
            Rounding::Transformers => own * (wanted / side),
        };
        pairs.map(|pair| self.rounding.whole(scaled(pair)).max(1)).into()
    }
}

fn scaled(value: usize, times: usize, over: usize) -> usize {
    (value as u128 * times as u128 / over as u128) as usize
}

/// From the shorter and the longer side to the new ones.
fn as_in_torchvision([short, long]: [usize; 2], side: usize, cap: Option<usize>) -> [usize; 2] {
    let long = scaled(side, long, short);
    match cap.filter(|&cap| long > cap) {
        Some(cap) => [scaled(cap, side, long).max(1), cap],
        None => [side, long],
    }
}

/// The sides as DETR's processor rounds them. The longer may end a pixel short of its cap, or stay a little past it.
fn as_for_detr(sides: [usize; 2], side: usize, cap: usize) -> [usize; 2] {
    let [short, long] = sides.map(|side| side as f64);
    let is_capped = long / short * side as f64 > cap as f64;
    let exact = if is_capped { cap as f64 * short / long } else { side as f64 };
    match exact.round_ties_even() as usize {
        side if side == sides[0] => sides,
        side => [side.max(1), (exact * long / short) as usize],
    }
}

impl Transform for Resize {
    fn transform(&self, image: Image) -> Result<Image> {
        self.validate()?;
        let size = self.output_size(image.size());
        image.resize_later(size, self.interpolation)
    }

    fn validate(&self) -> Result<()> {
        match (self.size, self.max_size) {
            (ResizeTarget::ShorterSide(_), _) if self.keep_ratio.is_some() => Err(argument(
                "one number keeps the proportions already; give [height, width], or drop keep_ratio",
            )),
            (ResizeTarget::Exact(size), None) => size.check(),
            (ResizeTarget::Exact(_), Some(_)) => Err(argument(
                "max_size has no meaning beside an exact size; give one number as the size, or drop max_size",
            )),
            (ResizeTarget::ShorterSide(side), Some(max_size)) if max_size < side => {
                Err(argument(format!("max_size is {max_size}, below the size of {side}; raise it")))
            }
            (ResizeTarget::ShorterSide(side), _) => Size::from(side).check(),
        }
    }
}
