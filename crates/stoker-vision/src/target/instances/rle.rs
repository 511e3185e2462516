//! COCO's run-length encoding: the lengths of the gaps and runs in turn, down one column after another.
//!
//! Its text form writes each length, less the one two before it from the fourth on, in characters from
//! `0`. Each holds five bits, the lowest first, and a flag if more follow. The last bit is the sign.

use super::runs::{Run, Runs};
use crate::failure::argument;
use crate::{Result, Size};

const BITS: u32 = 5;
const SIGN: u8 = 1 << (BITS - 1);
const MORE: u8 = 1 << BITS;

pub(super) fn runs_of(lengths: impl IntoIterator<Item = u64>, size: Size) -> Result<Runs> {
    size.check_sides()?;
    let (height, pixels) = (size.height as u64, size.pixels() as u64);
    let (mut runs, mut start) = (Vec::new(), 0_u64);
    for (position, len) in lengths.into_iter().enumerate() {
        let end = start.saturating_add(len);
        if position % 2 == 1 && len > 0 && end <= pixels {
            runs.extend((start / height..end.div_ceil(height)).map(|column| Run {
                column: column as u32,
                top: start.saturating_sub(column * height) as u32,
                bottom: (end - column * height).min(height) as u32,
            }));
        }
        start = end;
    }
    if start != pixels {
        return Err(argument(format!(
            "its runs add up to {start} pixels, but {size} has {pixels}"
        )));
    }
    Ok(Runs::union(runs))
}

pub(super) fn lengths_of(runs: &Runs, size: Size) -> Vec<u64> {
    let mut edges = vec![0];
    for run in runs.as_slice() {
        let [start, end] = [run.top, run.bottom]
            .map(|row| u64::from(run.column) * size.height as u64 + u64::from(row));
        match &mut edges[..] {
            [_, .., last] if *last == start => *last = end,
            _ => edges.extend([start, end]),
        }
    }
    edges.extend(Some(size.pixels() as u64).filter(|end| edges.last() != Some(end)));
    edges.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

pub(super) fn parse(text: &str) -> Option<Vec<u64>> {
    let (mut lengths, mut number, mut shift) = (Vec::<u64>::new(), 0_i64, 0);
    for character in text.bytes() {
        let digit = character.checked_sub(b'0').filter(|&digit| digit < 2 * MORE && shift < 60)?;
        number |= i64::from(digit & !MORE) << shift;
        shift += BITS;
        if digit & MORE == 0 {
            let change = if digit & SIGN == 0 { number } else { number - (1 << shift) };
            let base = if lengths.len() > 2 { lengths[lengths.len() - 2] } else { 0 };
            lengths.push(base.checked_add_signed(change)?);
            (number, shift) = (0, 0);
        }
    }
    (shift == 0).then_some(lengths)
}

pub(super) fn text_of(lengths: &[u64]) -> String {
    let mut text = String::new();
    for (position, &len) in lengths.iter().enumerate() {
        let mut change = len as i64 - if position > 2 { lengths[position - 2] as i64 } else { 0 };
        // Until what is left fits one character, with its sign.
        while !(-i64::from(SIGN)..i64::from(SIGN)).contains(&change) {
            text.push((b'0' + (change as u8 % MORE) + MORE).into());
            change >>= BITS;
        }
        text.push((b'0' + change as u8 % MORE).into());
    }
    text
}
