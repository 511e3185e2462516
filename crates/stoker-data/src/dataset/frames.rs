use super::Sample;
use super::image_item::{Followers, ImageItem, Input, Pictures};
use crate::failure::{argument, incompatible};
use crate::target::{Follows, Target};
use crate::{Image, IntoImage, Result};

/// The frames of a clip. A pipeline draws once and does the same to each, and a batch has them as one tensor of
/// `[batch, frames, channels, height, width]`.
///
/// It is an item by itself, in a `(frames, target)` pair, or as a field of a struct that derives `Collate`.
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let clip = Frames::new(vec![ndarray::Array3::<u8>::zeros((40, 40, 3)); 8])?;
/// let (clip, class) = InMemory::new([(clip, 3usize)]).transform_first(RandomCrop::new(32)).get(0)?;
/// assert_eq!(clip.images()[7].shape(), [32, 32, 3]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Frames(Vec<Image>);

impl Frames {
    /// A clip of `frames`. Those from `Image::open` are decoded only once their crop is known.
    ///
    /// # Errors
    /// If there are none, or they differ in size or in channels.
    pub fn new(frames: impl IntoIterator<Item: IntoImage>) -> Result<Self> {
        let frames = frames.into_iter().map(IntoImage::into_image).collect::<Result<Vec<_>>>()?;
        let form = |frame: &Image| format!("{} with {} channel(s)", frame.size(), frame.channels());
        let first =
            frames.first().ok_or_else(|| argument("a clip has no frames; give it at least one"))?;
        let differs =
            |frame: &Image| (frame.size(), frame.channels()) != (first.size(), first.channels());
        if let Some(position) = frames.iter().position(differs) {
            let error = incompatible(format!(
                "frame {position} is {}, but the clip's first is {}; make them alike",
                form(&frames[position]),
                form(first)
            ));
            return Err(frames[position].path().into_iter().fold(error, crate::Error::with_path));
        }
        Ok(Self(frames))
    }

    /// The frames, in order. There is at least one.
    pub fn images(&self) -> &[Image] {
        &self.0
    }

    #[doc(hidden)]
    pub fn images_mut(&mut self) -> &mut [Image] {
        &mut self.0
    }
}

impl Pictures for Frames {
    fn into_images(self) -> Vec<Image> {
        self.0
    }

    fn from_images(images: Vec<Image>) -> Self {
        Self(images)
    }
}

impl Input for Frames {
    type Rest = Followers;

    fn split(mut self) -> Result<(Image, Followers)> {
        let first = self.0.remove(0);
        Followers::new(&first, self.0, Follows::Input).map(|rest| (first, rest))
    }

    fn join(first: Image, rest: Followers) -> Result<Self> {
        let mut frames = rest.into_images(&first)?;
        frames.insert(0, first);
        Ok(Self(frames))
    }
}

impl ImageItem for Frames {
    type Target = Followers;
    type Output = Self;

    fn split(self) -> Result<Sample<Followers>> {
        Input::split(self).map(|(first, rest)| Sample::new(first, rest))
    }

    fn join(sample: Sample<Followers>) -> Result<Self> {
        Input::join(sample.image, sample.target)
    }
}

impl<T: Target> ImageItem for (Frames, T) {
    type Target = (Followers, T);
    type Output = Self;

    fn split(self) -> Result<Sample<Self::Target>> {
        Input::split(self.0).map(|(first, rest)| Sample::new(first, (rest, self.1)))
    }

    fn join(Sample { image, target: (rest, target) }: Sample<Self::Target>) -> Result<Self> {
        Ok((Input::join(image, rest)?, target))
    }
}
