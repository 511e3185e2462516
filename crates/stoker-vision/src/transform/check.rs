//! Checks of arguments that many transforms share. NaN fails each of them.

use std::ops::{Bound, RangeBounds};

use crate::failure::argument;
use crate::{Fill, Interpolation, Result};

/// Numbers above 0.
pub(super) const POSITIVE: (Bound<f64>, Bound<f64>) = (Bound::Excluded(0.0), Bound::Unbounded);

#[inline]
pub(super) fn probability(p: f64) -> Result<()> {
    number("p", p, 0.0..=1.0)
}

#[inline]
pub(super) fn number(name: &str, value: f64, allowed: impl RangeBounds<f64>) -> Result<()> {
    if is_within(value, &allowed) {
        return Ok(());
    }
    Err(argument(format!("{name} is {value}; give a finite number{}", describe(&allowed))))
}

#[inline]
pub(super) fn range(
    name: &str,
    [low, high]: [f64; 2],
    allowed: impl RangeBounds<f64>,
) -> Result<()> {
    if is_within(low, &allowed) && is_within(high, &allowed) && low <= high {
        return Ok(());
    }
    Err(argument(format!(
        "{name} is ({low}, {high}); give two finite numbers{}, the smaller first",
        describe(&allowed)
    )))
}

pub(super) fn count(
    name: &str,
    value: usize,
    allowed: std::ops::RangeInclusive<usize>,
) -> Result<()> {
    if allowed.contains(&value) {
        return Ok(());
    }
    Err(argument(format!("{name} is {value}; give {} to {}", allowed.start(), allowed.end())))
}

pub(super) fn warp(interpolation: Interpolation, fill: &Fill) -> Result<()> {
    interpolation.taps().and(fill.check())
}

/// Pixels are computed in f32, so a number that only f64 holds counts as infinite.
#[inline]
fn is_within(value: f64, allowed: &impl RangeBounds<f64>) -> bool {
    (value as f32).is_finite() && allowed.contains(&value)
}

#[cold]
fn describe(allowed: &impl RangeBounds<f64>) -> String {
    match (allowed.start_bound(), allowed.end_bound()) {
        (Bound::Included(low), Bound::Included(high)) => format!(" from {low} to {high}"),
        (Bound::Excluded(low), Bound::Included(high)) => format!(" above {low} and up to {high}"),
        (Bound::Included(low), _) => format!(" of {low} or more"),
        (Bound::Excluded(low), _) => format!(" above {low}"),
        _ => String::new(),
    }
}
