use std::sync::Once;

use stoker_core::warn;

use super::{Combine, exactly, merge, placed};
use crate::failure::incompatible;
use crate::target::instances::Runs;
use crate::target::{Instance, Part, Target, parts_of};
use crate::transform::check;
use crate::{Fill, Image, Result, random};

/// Pastes some of a partner's objects over the image, by their masks, after Ghiasi and others (2021).
///
/// They keep their places, so it follows the scaling and cropping of each. An object that is partly
/// covered loses those pixels and has its box tightened, and one that is wholly covered is dropped.
/// Crowds are not pasted. Masks of classes and dense targets take the same pixels.
#[derive(Debug, Clone, PartialEq)]
pub struct CopyPaste {
    share: f64,
}

impl CopyPaste {
    /// Pastes half of the objects.
    pub fn new() -> Self {
        Self { share: 0.5 }
    }

    setters! {
        /// The probability that each of the partner's objects is pasted.
        share: f64;
    }

    /// Leaves the partner with the objects to paste, and gives their pixels.
    fn choose(&self, partner: &mut impl Target) -> Result<Runs> {
        static WARNING: Once = Once::new();
        let (mut rng, mut pixels, mut has_objects) = (random::rng(), Vec::new(), false);
        let mut is_chosen = |object: &Instance| {
            let Some(mask) = object.mask() else {
                WARNING.call_once(|| {
                    warn("CopyPaste met an object with no mask, and pastes none of those")
                });
                return false;
            };
            let before = pixels.len();
            if !object.is_crowd() && rng.chance(self.share) {
                pixels.extend_from_slice(mask.runs().as_slice());
            }
            pixels.len() > before
        };
        let mut has_loose_parts = false;
        for part in parts_of(partner) {
            match part {
                Part::Instances(instances) => {
                    instances.retain(&mut is_chosen);
                    has_objects = true;
                }
                Part::Boxes(_) | Part::KeyPoints(_) => has_loose_parts = true,
                Part::Mask(_) | Part::Dense(_) => {}
            }
        }
        if has_loose_parts || !has_objects {
            return Err(incompatible(
                "it takes objects with masks; give each sample Instances, and no Boxes or KeyPoints",
            ));
        }
        Ok(Runs::union(pixels))
    }
}

default_is_new!(CopyPaste);

impl<T: Target> Combine<T> for CopyPaste {
    fn combine(
        &self,
        (mut image, mut target): (Image, T),
        partners: Vec<(Image, T)>,
    ) -> Result<(Image, T)> {
        check::number("share", self.share, 0.0..=1.0)?;
        let [partner] = exactly(partners)?;
        let (other_image, mut other) = placed(partner, [0; 2], image.size(), &Fill::default())?;
        let pasted = self.choose(&mut other)?;
        let Some(area) = pasted.bounds() else { return Ok((image, target)) };
        for mut part in parts_of(&mut target) {
            part.require_on(&image)?;
            if let Part::Instances(instances) = part {
                instances.objects.retain_mut(|object| object.cover(&pasted));
            }
        }
        let mut is_taken = vec![false; area[0].len() * area[1].len()];
        pasted.paint(&mut is_taken, area[1].len(), [area[0].start, area[1].start]);
        merge(&mut target, &mut other, |own, other| match own.scale {
            1 => own.image.paste_where(other.image.clone(), area.clone(), &is_taken),
            _ => Err(incompatible(
                "it takes no dense target that is larger than its image; use Mosaic",
            )),
        })?;
        image.paste_where(other_image, area, &is_taken)?;
        Ok((image, target))
    }
}
