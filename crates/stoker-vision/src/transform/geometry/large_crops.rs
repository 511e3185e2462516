//! The crops of DETR's, Mask R-CNN's and segmenters' recipes. None fails on an image that is too small.

use serde::{Deserialize, Serialize};

use crate::failure::argument;
use crate::random::{self, Generator};
use crate::target::{Mask, Targets};
use crate::transform::targets::required;
use crate::transform::{Transform, check};
use crate::{Depth, Fill, Image, PaddingMode, Result, Size};

/// mmsegmentation takes whatever comes after this many.
const ATTEMPTS: usize = 10;

fn at_most(size: Size, limit: Size) -> Size {
    Size::new(size.height.min(limit.height), size.width.min(limit.width))
}

/// The top and left of a crop that fits.
fn draw_corner(rng: &mut Generator, image: Size, crop: Size) -> [usize; 2] {
    [image.height - crop.height, image.width - crop.width].map(|spare| rng.below(spare + 1))
}

/// Cuts out a rectangle of random height and width, at a random place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RandomSizeCrop {
    min_size: usize,
    max_size: usize,
}

impl RandomSizeCrop {
    /// Each side is from `min_size` to `max_size`, both included, and at most the image's.
    pub fn new(min_size: usize, max_size: usize) -> Self {
        Self { min_size, max_size }
    }
}

impl Transform for RandomSizeCrop {
    fn transform(&self, image: Image) -> Result<Image> {
        self.validate()?;
        let mut rng = random::rng();
        let size = Size::from([image.height(), image.width()].map(|side| {
            let [least, most] = [self.min_size, self.max_size].map(|bound| bound.min(side));
            least + rng.below(most - least + 1)
        }));
        let [top, left] = draw_corner(&mut rng, image.size(), size);
        image.crop(top, left, size)
    }

    fn validate(&self) -> Result<()> {
        if !(1..=self.max_size).contains(&self.min_size) {
            let Self { min_size, max_size } = self;
            return Err(argument(format!(
                "min_size is {min_size} and max_size {max_size}; give at least 1, the smaller first"
            )));
        }
        Ok(())
    }
}

/// Crops a side that is too long, and pads one that is too short at the right or the bottom. After
/// [`ScaleJitter`](super::ScaleJitter), that is large-scale jitter.
///
/// As in detectron2 and torchvision's reference, one draw places the crop along both sides.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FixedSizeCrop {
    size: Size,
    fill: Fill,
}

impl FixedSizeCrop {
    /// Outputs of `size`.
    pub fn new(size: impl Into<Size>) -> Self {
        Self { size: size.into(), fill: Fill::default() }
    }

    setters! {
        /// The colour of the padding.
        fill: impl Into<Fill>;
    }
}

impl Transform for FixedSizeCrop {
    fn transform(&self, image: Image) -> Result<Image> {
        self.validate()?;
        let (kept, share) = (at_most(self.size, image.size()), random::rng().uniform(0.0, 1.0));
        let [top, left] = [image.height() - kept.height, image.width() - kept.width]
            .map(|spare| (share * (spare + 1) as f64) as usize);
        let mut image = image.crop(top, left, kept)?;
        let padding = [0, 0, self.size.width - kept.width, self.size.height - kept.height];
        image.pad(padding.into(), PaddingMode::Constant, &self.fill)?;
        Ok(image)
    }

    fn validate(&self) -> Result<()> {
        self.size.check().and(self.fill.check())
    }
}

/// Crops at random, and tries again up to ten times while one class fills too much of the target's
/// [`Mask`], as mmsegmentation's `cat_max_ratio` does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ClassLimitedCrop {
    size: Size,
    max_share: f64,
    ignore: u16,
}

impl ClassLimitedCrop {
    /// A crop of `size`, or as much of that as the image has.
    pub fn new(size: impl Into<Size>) -> Self {
        Self { size: size.into(), max_share: 0.75, ignore: 255 }
    }

    setters! {
        /// The share of the pixels that no class may reach. The default is 0.75.
        max_share: f64;
        /// The id whose pixels do not count. The default is 255.
        ignore: u16;
    }

    fn is_mixed(&self, mut ids: Image) -> Result<bool> {
        ids.convert_depth(Depth::U16, 1.0)?;
        let mut counts = std::collections::HashMap::<_, usize>::new();
        for run in
            ids.render()?.values::<u16>().chunk_by(u16::eq).filter(|run| run[0] != self.ignore)
        {
            *counts.entry(run[0]).or_default() += run.len();
        }
        let limit = self.max_share * counts.values().sum::<usize>() as f64;
        Ok(counts.len() > 1 && counts.values().all(|&count| (count as f64) < limit))
    }
}

impl Transform for ClassLimitedCrop {
    transform_by_transform_with!();

    fn transform_with(&self, image: Image, targets: &mut Targets<'_>) -> Result<Image> {
        self.validate()?;
        let (whole, mut rng) = (image.size(), random::rng());
        let size = at_most(self.size, whole);
        let ids = required::<Mask>(targets, &image, "masks")?[0].image().clone();
        let [mut top, mut left] = draw_corner(&mut rng, whole, size);
        for _ in 0..ATTEMPTS {
            if self.is_mixed(ids.clone().crop(top, left, size)?)? {
                break;
            }
            [top, left] = draw_corner(&mut rng, whole, size);
        }
        image.crop(top, left, size)
    }

    fn validate(&self) -> Result<()> {
        self.size.check().and(check::number("max_share", self.max_share, 0.0..=1.0))
    }
}
