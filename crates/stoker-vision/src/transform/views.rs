//! Several outputs from one image.

use serde::{Deserialize, Serialize};

use super::{CenterCrop, Compose, Transform, run_step};
use crate::failure::argument;
use crate::target::Targets;
use crate::{Image, IntoImage, Result, Size};

/// The four corners and the middle: top left, top right, bottom left, bottom right, centre.
/// It gives several images, so it goes in [`Compose::split`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FiveCrop {
    size: Size,
}

impl FiveCrop {
    /// Crops of `size`.
    pub fn new(size: impl Into<Size>) -> Self {
        Self { size: size.into() }
    }

    fn crops(&self, image: &Image) -> Result<Vec<Image>> {
        let (bottom, right) = (
            image.height().saturating_sub(self.size.height),
            image.width().saturating_sub(self.size.width),
        );
        let corners = [(0, 0), (0, right), (bottom, 0), (bottom, right)]
            .map(|(top, left)| image.clone().crop(top, left, self.size));
        corners.into_iter().chain([CenterCrop::new(self.size).transform(image.clone())]).collect()
    }
}

/// The crops of [`FiveCrop`], then those of the mirror image.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TenCrop {
    size: Size,
    vertical_flip: bool,
}

impl TenCrop {
    /// Crops of `size`.
    pub fn new(size: impl Into<Size>) -> Self {
        Self { size: size.into(), vertical_flip: false }
    }

    setters! {
        /// Whether to mirror top to bottom, not left to right.
        vertical_flip: bool;
    }
}

#[derive(Debug, Clone)]
pub(super) enum Split {
    Five(FiveCrop),
    Ten(TenCrop),
    Each(Vec<Compose>),
}

/// A pipeline that makes several views of each image, for self-supervised training or for
/// evaluation over crops. The file is decoded once.
///
/// ```
/// # extern crate stoker_vision as burn_stoker;
/// use burn_stoker::transform::*;
///
/// let augment = Compose::new().then(RandomResizedCrop::new(32)).then(RandomGrayscale::default());
/// let pair = Views::new([augment.clone(), augment]).then(ToTensor::new());
/// let ten = Compose::new().then(Resize::new(40)).split(TenCrop::new(32)).then(ToTensor::new());
///
/// let image = ndarray::Array3::<u8>::zeros((50, 60, 3));
/// assert_eq!((pair.apply(&image)?.len(), ten.apply(&image)?.len()), (2, 10));
/// # Ok::<(), burn_stoker::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Views {
    pub(super) before: Compose,
    pub(super) split: Split,
    pub(super) after: Compose,
}

impl Views {
    /// A view from each transform, each with draws of its own.
    pub fn new(transforms: impl IntoIterator<Item: Transform>) -> Self {
        Self::of(Split::Each(transforms.into_iter().map(Compose::of).collect()))
    }

    pub(super) fn of(split: Split) -> Self {
        Self { before: Compose::new(), split, after: Compose::new() }
    }

    /// Adds a step that each view goes through.
    #[must_use]
    pub fn then(self, step: impl Transform) -> Self {
        Self { after: self.after.then(step), ..self }
    }

    /// Checks the arguments, without an image.
    pub fn validate(&self) -> Result<()> {
        match &self.split {
            Split::Five(FiveCrop { size }) | Split::Ten(TenCrop { size, .. }) => size.check()?,
            Split::Each(views) if views.is_empty() => {
                return Err(argument("Views has no transforms; give one for each view"));
            }
            Split::Each(views) => views.iter().try_for_each(Compose::validate)?,
        }
        self.before.validate().and_then(|()| self.after.validate())
    }

    /// The views of one image.
    pub fn apply(&self, input: impl IntoImage) -> Result<Vec<Image>> {
        self.validate()?;
        let mut image = self.before.apply(input)?;
        image.share_source();
        let named = |name: &str, crops: Result<Vec<Image>>| {
            crops.map_err(|error| image.blame(error.with_context(name)))
        };
        let views = match &self.split {
            Split::Five(five) => named("FiveCrop", five.crops(&image))?,
            Split::Ten(ten) => {
                let mirrored = if ten.vertical_flip {
                    image.clone().flip_vertical()
                } else {
                    image.clone().flip_horizontal()
                };
                let five = FiveCrop::new(ten.size);
                [named("TenCrop", five.crops(&image))?, five.crops(&mirrored)?].concat()
            }
            Split::Each(views) => views
                .iter()
                .map(|view| run_step(view, image.clone(), &mut Targets::default()))
                .collect::<Result<_>>()?,
        };
        views.into_iter().map(|view| self.after.apply(view)).collect()
    }
}

impl From<FiveCrop> for Views {
    fn from(crops: FiveCrop) -> Self {
        Self::of(Split::Five(crops))
    }
}

impl From<TenCrop> for Views {
    fn from(crops: TenCrop) -> Self {
        Self::of(Split::Ten(crops))
    }
}

impl Compose {
    /// Ends the shared steps, and goes on with several views: [`FiveCrop`], [`TenCrop`] or [`Views`].
    pub fn split(mut self, views: impl Into<Views>) -> Views {
        let views = views.into();
        self.steps.extend(views.before.steps);
        Views { before: self, ..views }
    }
}
