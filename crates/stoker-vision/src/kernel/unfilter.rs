//! Undoing PNG's filters.
//!
//! A pixel needs its left and upper neighbours first, so a row cannot be done in vectors. A diagonal can: many rows
//! advance together, each a pixel behind the one above.

use stoker_core::cpu::vectorized;

/// Pixels of three and six bytes are read as four and eight.
pub(crate) const SPARE_BYTES: usize = 2;
/// The bytes of one diagonal.
const LANES: usize = 128;
/// The diagonals that are gathered at a time, which fit the processor's first cache.
const STEPS: usize = 128;
/// Before a diagonal's own pixels lies the one in the row above them all.
const LINE: usize = 8 + LANES;

/// `filtered` has a byte for its filter before each row of `width` pixels. `None` if some filter is unknown.
pub(crate) fn unfilter(
    filtered: &[u8],
    width: usize,
    pixel_bytes: usize,
    output: &mut [u8],
) -> Option<()> {
    match pixel_bytes {
        1 => in_diagonals::<1, 1>(filtered, width, output),
        2 => in_diagonals::<2, 2>(filtered, width, output),
        3 => in_diagonals::<3, 4>(filtered, width, output),
        4 => in_diagonals::<4, 4>(filtered, width, output),
        6 => in_diagonals::<6, 8>(filtered, width, output),
        _ => in_diagonals::<8, 8>(filtered, width, output),
    }
}

/// A pixel has `BYTES`, and takes `SLOT` lanes.
fn in_diagonals<const BYTES: usize, const SLOT: usize>(
    filtered: &[u8],
    width: usize,
    output: &mut [u8],
) -> Option<()> {
    let (row_len, mut lines) = (width * BYTES, [[0; LINE]; 2 + STEPS]);
    let height = output.len() / row_len;
    for top in (0..height).step_by(LANES / SLOT) {
        let (rows, mut filters) = ((height - top).min(LANES / SLOT), [0; LANES]);
        let row_of = |row: usize| &filtered[(top + row) * (1 + row_len)..];
        for (row, own) in filters.as_chunks_mut::<SLOT>().0[..rows].iter_mut().enumerate() {
            *own = [Some(row_of(row)[0]).filter(|&filter| filter <= 4)?; SLOT];
        }
        let (above, output) = output.split_at_mut(top * row_len);
        // What lies left of the image is zero, and so is the row above it.
        lines[..(rows + 3).min(2 + STEPS)].fill([0; LINE]);
        for start in (0..width + rows).step_by(STEPS) {
            // The row above is number 0. The pixel `x` of a row lies in the diagonal `x + row`.
            let columns = |row: usize| {
                let first = start.saturating_sub(row).min(width);
                (
                    first..(start + STEPS).saturating_sub(row).min(width),
                    2 + row.saturating_sub(start),
                )
            };
            let slot = |row: usize| 8 - SLOT + row * SLOT;
            if top > 0 {
                let (xs, first) = columns(0);
                let pixels = &above[above.len() - row_len..].as_chunks::<BYTES>().0[xs];
                for (line, pixel) in lines[first..].iter_mut().zip(pixels) {
                    line[slot(0)..][..BYTES].copy_from_slice(pixel);
                }
            }
            for row in 1..=rows {
                let (xs, first) = columns(row);
                let pixels =
                    &row_of(row - 1)[1 + xs.start * BYTES..][..xs.len() * BYTES + SLOT - BYTES];
                for (line, pixel) in
                    lines[first..].iter_mut().zip(pixels.windows(SLOT).step_by(BYTES))
                {
                    line[slot(row)..][..SLOT].copy_from_slice(pixel);
                }
            }
            predict::<SLOT>(&mut lines[..2 + STEPS.min(width + rows - start)], &filters);
            for (row, output) in (1..=rows).zip(output.chunks_exact_mut(row_len)) {
                let (xs, first) = columns(row);
                for (pixel, line) in
                    output.as_chunks_mut::<BYTES>().0[xs].iter_mut().zip(&lines[first..])
                {
                    pixel.copy_from_slice(&line[slot(row)..][..BYTES]);
                }
            }
            lines.copy_within(STEPS.., 0);
        }
    }
    Some(())
}

/// Adds the predictions to all lines but the first two, which are finished.
fn predict<const SLOT: usize>(lines: &mut [[u8; LINE]], filters: &[u8; LANES]) {
    vectorized(
        #[inline(always)]
        move || {
            for step in 2..lines.len() {
                let lanes = |step: usize, start: usize| {
                    *lines[step][start..].first_chunk::<LANES>().expect("a line is longer")
                };
                let (lefts, ups, corners) =
                    (lanes(step - 1, 8), lanes(step - 1, 8 - SLOT), lanes(step - 2, 8 - SLOT));
                let mut own = lanes(step, 8);
                for lane in 0..LANES {
                    let (left, up, filter) = (lefts[lane], ups[lane], filters[lane]);
                    let mean = (left & up) + ((left ^ up) >> 1);
                    let plain = if filter & 1 == 0 { 0 } else { left }
                        | if filter & 2 == 0 { 0 } else { up };
                    let simple = if filter == 3 { mean } else { plain };
                    let paeth = paeth(left, up, corners[lane]);
                    own[lane] = own[lane].wrapping_add(if filter == 4 { paeth } else { simple });
                }
                lines[step][8..].copy_from_slice(&own);
            }
        },
    );
}

/// Whichever neighbour is nearest to `left + up - corner`, worked out in bytes.
#[inline(always)]
fn paeth(left: u8, up: u8, corner: u8) -> u8 {
    let (to_left, to_up) = (up.abs_diff(corner), left.abs_diff(corner));
    // With both on one side of the corner, it is the furthest.
    let to_corner =
        if (left < corner) == (up < corner) { u8::MAX } else { to_left.abs_diff(to_up) };
    let nearer = if to_left <= to_up { left } else { up };
    if to_left.min(to_up) <= to_corner { nearer } else { corner }
}

#[cfg(test)]
mod tests {
    use stoker_core::cpu::on_each_level;

    use super::*;
    use crate::random::Generator;

    /// Section 9 of PNG's specification, a byte at a time.
    fn by_the_book(filtered: &[u8], row_len: usize, pixel_bytes: usize) -> Vec<u8> {
        let mut output = Vec::<u8>::new();
        for row in filtered.chunks_exact(1 + row_len) {
            for (x, &byte) in row[1..].iter().enumerate() {
                let earlier =
                    |by: usize| output.len().checked_sub(by).map_or(0, |at| i32::from(output[at]));
                let [left, corner] = [0, row_len]
                    .map(|up| if x < pixel_bytes { 0 } else { earlier(up + pixel_bytes) });
                let up = earlier(row_len);
                let paeth = [left, up, corner]
                    .into_iter()
                    .min_by_key(|own| (left + up - corner - own).abs());
                let prediction =
                    [0, left, up, (left + up) / 2, paeth.unwrap()][usize::from(row[0])];
                output.push(byte.wrapping_add(prediction as u8));
            }
        }
        output
    }

    #[test]
    fn diagonals_give_what_rows_do() {
        let mut rng = Generator::new(26);
        for case in 0..120 {
            let (pixel_bytes, longest) = ([1, 2, 3, 4, 6, 8][case % 6], [8, 40, 300][case / 6 % 3]);
            let (height, width) = (1 + rng.below(longest), 1 + rng.below(longest));
            let row_len = width * pixel_bytes;
            let byte =
                |at: usize| rng.below(if at.is_multiple_of(1 + row_len) { 5 } else { 256 }) as u8;
            let mut filtered = Vec::from_iter((0..height * (1 + row_len)).map(byte));
            let expected = by_the_book(&filtered, row_len, pixel_bytes);
            filtered.extend([9; SPARE_BYTES]);
            let mut found = vec![1; expected.len()];
            on_each_level(|| {
                assert!(
                    unfilter(&filtered, width, pixel_bytes, &mut found).is_some()
                        && found == expected
                )
            });
            filtered[(height - 1) * (1 + row_len)] = 5;
            assert!(unfilter(&filtered, width, pixel_bytes, &mut found).is_none());
        }
    }
}
