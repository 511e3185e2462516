//! timm's policies, which differ from torchvision's in their operations, their scales and their draws.

mod operation;
mod policy;
mod tables;

use serde::{Deserialize, Serialize};

use self::operation::{Operation, Settings};
use self::policy::{Kind, Policy};
use super::augmix::blend_copies;
use crate::failure::argument;
use crate::random::Generator;
use crate::transform::{Transform, check};
use crate::{Depth, Fill, Image, Interpolation, Result, random};

/// A policy of timm's, by the string that its `--aa` takes.
///
/// | starts with | is | sections, with their defaults |
/// |---|---|---|
/// | `rand` | RandAugment | `m10` magnitude, `n2` operations, `p0.5`, `mstd0`, `mmax10`, `inc0`, and `tweights`, `t3a` or `t3aw` for another set |
/// | `augmix` | AugMix | `m3`, `w3` copies, `d` operations on each, `a1` alpha, `b0`, `mstd` |
/// | `original`, `originalr`, `v0`, `v0r` | AutoAugment | `mstd0` |
/// | `3a` | 3-Augment | `mstd0` |
///
/// ```
/// # extern crate stoker_vision as burn_stoker;
/// use burn_stoker::transform::*;
///
/// TimmAugment::new("rand-m9-mstd0.5-inc1").fill([124, 116, 104]).validate()?;
/// # Ok::<(), burn_stoker::Error>(())
/// ```
///
/// Its operations, scales and random choices are timm's, and differ from those of torchvision's `RandAugment`. A section that is not understood is an error.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TimmAugment {
    policy: Parsed,
    operations: Option<Vec<String>>,
    interpolation: Interpolation,
    fill: Option<Fill>,
}

/// A policy's text, which is read once.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
struct Parsed(String, Result<Policy, String>);

impl From<String> for Parsed {
    fn from(text: String) -> Self {
        let policy = text.parse();
        Self(text, policy)
    }
}

impl From<Parsed> for String {
    fn from(parsed: Parsed) -> Self {
        parsed.0
    }
}

impl TimmAugment {
    /// The policy, with random interpolation and a fill of middle grey.
    pub fn new(policy: impl Into<String>) -> Self {
        let policy = policy.into().into();
        Self { policy, operations: None, interpolation: Interpolation::Random, fill: None }
    }

    setters! {
        /// How the geometric operations interpolate.
        interpolation: Interpolation;
    }

    /// The colour of what the geometric operations leave. timm's training script gives the data's mean.
    #[must_use]
    pub fn fill(self, fill: impl Into<Fill>) -> Self {
        Self { fill: Some(fill.into()), ..self }
    }

    /// The operations for `rand` or `augmix` to draw from, by timm's names, such as `"ShearX"`.
    #[must_use]
    pub fn operations(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { operations: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    fn checked(&self) -> Result<(&Policy, Option<Vec<Operation>>)> {
        let Parsed(text, policy) = &self.policy;
        let policy =
            policy.as_ref().map_err(|cause| argument(format!("policy is {text:.60?}: {cause}")))?;
        check::warp(self.interpolation, self.fill.as_ref().unwrap_or(&Fill::default()))?;
        let Some(names) = &self.operations else { return Ok((policy, None)) };
        if names.is_empty() || matches!(policy.kind, Kind::Learned(_)) {
            return Err(argument(
                "operations is empty, or the policy has its own; name some, for rand or augmix",
            ));
        }
        Ok((policy, Some(names.iter().map(|name| name.parse()).collect::<Result<_>>()?)))
    }
}

impl Transform for TimmAugment {
    fn transform(&self, mut image: Image) -> Result<Image> {
        let (policy, chosen) = self.checked()?;
        image.require_colours()?;
        let grey = 128.0 / 255.0 * image.depth().white();
        let grey = Fill::from(if image.depth() == Depth::F32 { grey } else { grey.round() });
        let settings = Settings {
            interpolation: self.interpolation,
            fill: self.fill.as_ref().unwrap_or(&grey),
            shift: if matches!(policy.kind, Kind::AugMix { .. }) { 0.3 } else { 0.45 },
        };
        let run =
            |image, (operation, p, magnitude): (Operation, _, _), rng: &mut Generator| match rng
                .chance(p)
            {
                true => operation.run(image, policy.draw_share(magnitude, rng), rng, &settings),
                false => Ok(image),
            };
        let mut rng = random::rng();
        match policy.kind {
            Kind::Learned(chains) => {
                let chain = chains[rng.below(chains.len())];
                chain.iter().try_fold(image, |image, &step| run(image, step, &mut rng))
            }
            Kind::Rand { set, count, p, magnitude } => {
                let operations = match &chosen {
                    Some(chosen) => any_of(chosen, count, &mut rng),
                    None => set.draw(count, &mut rng),
                };
                for operation in operations {
                    image = run(image, (operation, p, magnitude), &mut rng)?;
                }
                Ok(image)
            }
            Kind::AugMix { width, depth, alpha, magnitude } => {
                let operations = chosen.as_deref().unwrap_or(&tables::AUGMIX);
                blend_copies(image, alpha, width, &mut rng, |mut copy, rng| {
                    let depth = depth.unwrap_or_else(|| 1 + rng.below(3));
                    for operation in any_of(operations, depth, rng) {
                        copy = run(copy, (operation, 1.0, magnitude), rng)?;
                    }
                    Ok(copy)
                })
            }
        }
    }

    fn validate(&self) -> Result<()> {
        self.checked().map(drop)
    }
}

/// The same one may come again.
fn any_of(operations: &[Operation], count: usize, rng: &mut Generator) -> Vec<Operation> {
    (0..count).map(|_| operations[rng.below(operations.len())]).collect()
}
