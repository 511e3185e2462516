//! What a policy's string says.

use std::ops::RangeInclusive;
use std::str::FromStr;

use super::any_of;
use super::operation::Operation;
use super::tables::{self, Chain};
use crate::random::Generator;

/// The magnitude at which an operation has its full strength.
const FULL: f64 = 10.0;
/// A larger `mstd` means an even draw between 0 and the magnitude.
const MAX_DEVIATION: f64 = 100.0;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Policy {
    pub kind: Kind,
    deviation: f64,
    max_magnitude: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Learned(&'static [Chain]),
    Rand { set: Set, count: usize, p: f64, magnitude: f64 },
    AugMix { width: usize, depth: Option<usize>, alpha: f64, magnitude: f64 },
}

/// The operations that RandAugment draws from.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Set {
    Even(&'static [Operation]),
    /// None of these comes twice for one image.
    Weighted(&'static [(Operation, f64)]),
}

impl Set {
    pub fn draw(self, count: usize, rng: &mut Generator) -> Vec<Operation> {
        match self {
            Self::Even(operations) => any_of(operations, count, rng),
            Self::Weighted(operations) => {
                // The first to arrive, when each comes at its weight's rate.
                let arrival = |&(operation, weight)| (rng.exponential() / weight, operation);
                let mut arrivals: Vec<(f64, _)> = operations.iter().map(arrival).collect();
                arrivals.sort_by(|a, b| a.0.total_cmp(&b.0));
                arrivals.into_iter().take(count).map(|(_, operation)| operation).collect()
            }
        }
    }
}

impl Policy {
    /// The share of an operation's full strength, for one use of it.
    pub fn draw_share(&self, magnitude: f64, rng: &mut Generator) -> f64 {
        let magnitude = match self.deviation {
            0.0 => magnitude,
            ..=MAX_DEVIATION => magnitude + self.deviation * rng.normal(),
            _ => rng.uniform(0.0, magnitude),
        };
        magnitude.clamp(0.0, self.max_magnitude) / FULL
    }
}

/// What follows the policy's name. Each is taken out as it is understood.
struct Sections<'a>(Vec<&'a str>);

impl<'a> Sections<'a> {
    fn take(&mut self, key: &str, is_value: impl Fn(&str) -> bool) -> Option<&'a str> {
        let at =
            self.0.iter().position(|section| section.strip_prefix(key).is_some_and(&is_value))?;
        Some(&self.0.remove(at)[key.len()..])
    }

    fn number(&mut self, key: &str, allowed: RangeInclusive<f64>) -> Result<Option<f64>, String> {
        let check = |text: &str| {
            text.parse().ok().filter(|number| allowed.contains(number)).ok_or_else(|| {
                format!("{key} is {text:.20}; give {} to {}", allowed.start(), allowed.end())
            })
        };
        self.take(key, |text| text.starts_with(|first: char| first.is_ascii_digit()))
            .map(check)
            .transpose()
    }

    fn count(&mut self, key: &str, allowed: RangeInclusive<f64>) -> Result<Option<usize>, String> {
        match self.number(key, allowed)? {
            Some(number) if number.fract() != 0.0 => {
                Err(format!("{key} is {number}; give a whole number"))
            }
            number => Ok(number.map(|number| number as usize)),
        }
    }

    fn rand(&mut self) -> Result<Kind, String> {
        let is_increasing = self.count("inc", 0.0..=1.0)? == Some(1);
        let set = match self.take("t", |_| true) {
            None if is_increasing => Set::Even(&tables::INCREASING),
            None => Set::Even(&tables::RAND),
            Some("3a") => Set::Even(&tables::THREE),
            Some("3aw") => Set::Weighted(&tables::THREE_WEIGHTED),
            Some("weights") => Set::Weighted(&tables::WEIGHTED),
            Some(other) => {
                return Err(format!(
                    "there is no set called {other:.20?}; give 3a, 3aw or weights"
                ));
            }
        };
        let most = if let Set::Weighted(operations) = set { operations.len() } else { 100 };
        Ok(Kind::Rand {
            set,
            count: self.count("n", 0.0..=most as f64)?.unwrap_or(2),
            p: self.number("p", 0.0..=1.0)?.unwrap_or(0.5),
            magnitude: self.number("m", 0.0..=100.0)?.unwrap_or(FULL),
        })
    }

    fn augmix(&mut self) -> Result<Kind, String> {
        // It chooses between two ways to the same sum.
        self.count("b", 0.0..=1.0)?;
        Ok(Kind::AugMix {
            width: self.count("w", 1.0..=100.0)?.unwrap_or(3),
            depth: self.count("d", 0.0..=100.0)?.filter(|&depth| depth > 0),
            alpha: self.number("a", 1e-6..=1e6)?.unwrap_or(1.0),
            magnitude: self.number("m", 0.0..=100.0)?.unwrap_or(3.0),
        })
    }
}

impl FromStr for Policy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parts = text.trim().split('-');
        let (name, mut sections) = (parts.next().unwrap_or_default(), Sections(parts.collect()));
        let (kind, known) = match name {
            "rand" => (sections.rand()?, "m, n, p, mstd, mmax, inc and t"),
            "augmix" => (sections.augmix()?, "m, w, d, a, b and mstd"),
            _ => (Kind::Learned(tables::learned(name)?), "mstd"),
        };
        let max_magnitude =
            if name == "rand" { sections.number("mmax", 1.0..=100.0)? } else { None };
        let deviation = sections.number("mstd", 0.0..=1e9)?;
        if let Some(section) = sections.0.first() {
            return Err(format!(
                "{section:.20?} is not understood, or comes twice; {name} takes {known}"
            ));
        }
        Ok(Self {
            kind,
            deviation: deviation.unwrap_or(if name == "augmix" { f64::INFINITY } else { 0.0 }),
            max_magnitude: max_magnitude.unwrap_or(FULL),
        })
    }
}
