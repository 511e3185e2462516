//! Which images of a batch are mixed, and how much: drawn first, then done to pixels and targets alike.

use std::collections::HashMap;
use std::ops::Range;

use super::{MixMode, Mixer};
use crate::Size;
use crate::random::{self, Generator};

/// What one image takes from its partner.
#[derive(Debug, Clone, Default)]
pub enum Mix {
    #[default]
    Nothing,
    /// It keeps this share of each value.
    Blend(f32),
    /// These rows and columns.
    Cut([Range<usize>; 2]),
}

pub struct Plan {
    pub size: Size,
    /// Each position's partner. No two have the same.
    pub partners: Vec<usize>,
    pub mixes: Vec<Mix>,
}

impl Plan {
    /// `samples` tells which images are of the same sample, and may be empty.
    pub(in super::super) fn draw(
        mixer: &Mixer,
        count: usize,
        size: Size,
        samples: &[usize],
        has_copies: bool,
    ) -> Self {
        let partners = match mixer.mode.is_some() || has_copies {
            true => pairs(count, samples),
            false => (0..count).map(|position| (position + count - 1) % count).collect(),
        };
        let mut rng = random::rng();
        let mut mixes = vec![Mix::Nothing; count];
        if mixer.until_epoch.is_none_or(|end| random::epoch() < end) {
            for (position, &partner) in partners.iter().enumerate() {
                mixes[position] = match mixer.mode.unwrap_or_default() {
                    MixMode::Batch if position > 0 => mixes[0].clone(),
                    MixMode::Pair if partner < position => mixes[partner].clone(),
                    _ => draw_mix(mixer, size, &mut rng),
                };
            }
        }
        (0..count).filter(|&at| partners[at] == at).for_each(|alone| mixes[alone] = Mix::Nothing);
        Self { size, partners, mixes }
    }

    /// The share of its pixels that an image keeps.
    pub fn own_share(&self, position: usize) -> f32 {
        match &self.mixes[position] {
            Mix::Nothing => 1.0,
            Mix::Blend(share) => *share,
            Mix::Cut([rows, columns]) => {
                1.0 - (rows.len() * columns.len()) as f32
                    / (self.size.height * self.size.width) as f32
            }
        }
    }
}

/// With each sample's copies side by side, the first half meets the second. So only a sample that fills
/// more than half of the batch has copies with no partner, as has the middle of an odd batch.
fn pairs(count: usize, samples: &[usize]) -> Vec<usize> {
    let mut firsts = HashMap::new();
    let first_copy = |at| samples.get(at).map_or(at, |sample| *firsts.entry(sample).or_insert(at));
    let groups = Vec::from_iter((0..count).map(first_copy));
    let mut partners = Vec::from_iter(0..count);
    let mut grouped = partners.clone();
    grouped.sort_by_key(|&position| groups[position]);
    for (&one, &other) in grouped.iter().zip(&grouped[count.div_ceil(2)..]) {
        if groups[one] != groups[other] {
            partners.swap(one, other);
        }
    }
    partners
}

fn draw_mix(mixer: &Mixer, size: Size, rng: &mut Generator) -> Mix {
    let cutmix_p = match (mixer.mixup_alpha > 0.0, mixer.cutmix_alpha > 0.0) {
        (true, true) => mixer.cutmix_p,
        (true, false) => 0.0,
        (false, true) => 1.0,
        (false, false) => return Mix::Nothing,
    };
    if !rng.chance(mixer.p) {
        return Mix::Nothing;
    }
    if !rng.chance(cutmix_p) {
        return Mix::Blend(rng.dirichlet(mixer.mixup_alpha, 2)[0] as f32);
    }
    // The edges may cut the rectangle off, so the share that is kept may rise.
    let reach = 0.5 * (1.0 - rng.dirichlet(mixer.cutmix_alpha, 2)[0]).sqrt();
    let [columns, rows] = [size.width, size.height].map(|side| {
        let (centre, reach) = (rng.below(side), (reach * side as f64) as usize);
        centre.saturating_sub(reach)..side.min(centre + reach)
    });
    Mix::Cut([rows, columns])
}
