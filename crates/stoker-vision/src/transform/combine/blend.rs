use super::{Combine, exactly, merge, placed};
use crate::failure::incompatible;
use crate::target::Target;
use crate::transform::check;
use crate::{Fill, Image, Result, Size, random};

/// Mix-up for detection: blends two images, and keeps the objects of both.
///
/// Images of different sizes are padded with zeros at the right and bottom.
#[derive(Debug, Clone, PartialEq)]
pub struct Blend {
    alpha: f64,
}

impl Blend {
    /// With ultralytics' `alpha` of 32, which gives each image about half.
    pub fn new() -> Self {
        Self { alpha: 32.0 }
    }

    setters! {
        /// The parameter of the beta distribution that the share is drawn from.
        alpha: f64;
    }
}

default_is_new!(Blend);

impl<T: Target> Combine<T> for Blend {
    fn combine(&self, own: (Image, T), partners: Vec<(Image, T)>) -> Result<(Image, T)> {
        check::number("alpha", self.alpha, check::POSITIVE)?;
        let [partner] = exactly(partners)?;
        let size =
            Size::new(own.0.height().max(partner.0.height()), own.0.width().max(partner.0.width()));
        let [own, partner] =
            [own, partner].map(|sample| placed(sample, [0; 2], size, &Fill::default()));
        let ((mut image, mut target), (other_image, mut other)) = (own?, partner?);
        merge(&mut target, &mut other, |_, _| {
            Err(incompatible(
                "a pixel cannot have two masks' classes or two dense values; use Mosaic or CopyPaste",
            ))
        })?;
        image.blend(other_image, random::rng().dirichlet(self.alpha, 2)[0] as f32)?;
        Ok((image, target))
    }
}
