use std::sync::Once;

use stoker_core::warn;

use super::{Combine, exactly, merge, placed};
use crate::failure::incompatible;
use crate::target::instances::Runs;
use crate::target::objects::retain_objects;
use crate::target::parts::{Part, parts_and_lists};
use crate::target::{Instance, Instances, Target, downcast, parts_of, require_aligned};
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
        let (mut rng, mut pixels) = (random::rng(), Vec::new());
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
        require_instances(partner)?;
        retain_instances(partner, |object| is_chosen(object))?;
        Ok(Runs::union(pixels))
    }
}

default_is_new!(CopyPaste);

/// Refuses shapes outside of [`Instances`], which could not be told what covers them.
fn require_instances(target: &mut impl Target) -> Result<()> {
    let (mut has_objects, mut has_loose_shapes) = (false, false);
    for part in parts_and_lists(target) {
        match part {
            Part::List(list) => has_loose_shapes |= parts_of(list).len() > 0,
            Part::Geometry(part) | Part::WholeImage(part) => match downcast::<Instances>(part) {
                Some(_) => has_objects = true,
                None => has_loose_shapes |= part.dense().is_none(),
            },
        }
    }
    if has_loose_shapes || !has_objects {
        return Err(incompatible(
            "it takes objects with masks; give each sample Instances, and no Boxes, KeyPoints or Vec of masks",
        ));
    }
    Ok(())
}

fn retain_instances(
    target: &mut impl Target,
    mut keep: impl FnMut(&mut Instance) -> bool,
) -> Result<()> {
    retain_objects(target, |part, _| {
        downcast::<Instances>(part)
            .into_iter()
            .flat_map(|own| &mut own.objects)
            .map(&mut keep)
            .collect()
    })
}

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
        require_aligned(&image, &mut target)?;
        retain_instances(&mut target, |object| object.cover(&pasted))?;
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
