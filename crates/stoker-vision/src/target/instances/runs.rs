//! A set of pixels, as runs down its columns, which is the order that COCO counts in.

use std::ops::Range;

use crate::Size;

/// A pixel's centre that lies on an edge belongs to the side after it, whatever the rounding.
const TIE: f64 = 1e-6;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Run {
    pub column: u32,
    pub top: u32,
    /// The first row past it.
    pub bottom: u32,
}

/// They are in order, and none is empty or touches another.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Runs(Vec<Run>);

impl Runs {
    /// The pixels that are in any of `runs`.
    pub fn union(runs: impl IntoIterator<Item = Run>) -> Self {
        let mut runs = Vec::from_iter(runs.into_iter().filter(|run| run.top < run.bottom));
        runs.sort_unstable();
        runs.dedup_by(|next, run| {
            let touches = next.column == run.column && next.top <= run.bottom;
            run.bottom = if touches { run.bottom.max(next.bottom) } else { run.bottom };
            touches
        });
        Self(runs)
    }

    /// From each `[column, row]` at which going down enters the set or leaves it.
    pub fn of_edges(mut edges: Vec<[u32; 2]>) -> Self {
        edges.sort_unstable_by_key(|&[column, row]| u64::from(column) << 32 | u64::from(row));
        Self::union(edges.as_chunks().0.iter().map(|&[[column, top], [_, bottom]]| Run {
            column,
            top,
            bottom,
        }))
    }

    /// `write` is given each of `rows`, and says which of its `columns` are in the set.
    pub fn of_rows(
        [rows, columns]: [Range<usize>; 2],
        mut write: impl FnMut(usize, &mut [bool]),
    ) -> Self {
        let (mut above, mut own, mut edges) =
            (vec![false; columns.len()], vec![false; columns.len()], Vec::new());
        for row in rows.start..=rows.end {
            if row < rows.end {
                write(row, &mut own)
            } else {
                own.fill(false)
            }
            if own != above {
                let changes = columns
                    .clone()
                    .zip(own.iter().zip(&above))
                    .filter(|(_, (own, above))| own != above);
                edges.extend(changes.map(|(column, _)| [column as u32, row as u32]));
            }
            std::mem::swap(&mut above, &mut own);
        }
        Self::of_edges(edges)
    }

    pub fn as_slice(&self) -> &[Run] {
        &self.0
    }

    pub fn area(&self) -> usize {
        self.0.iter().map(|run| (run.bottom - run.top) as usize).sum()
    }

    /// The rows and the columns that it reaches into. `None` if it is empty.
    pub fn bounds(&self) -> Option<[Range<usize>; 2]> {
        let rows =
            self.0.iter().map(|run| run.top).min()?..self.0.iter().map(|run| run.bottom).max()?;
        let columns = self.0.first()?.column..self.0.last()?.column + 1;
        Some([rows, columns].map(|range| range.start as usize..range.end as usize))
    }

    pub fn contains(&self, [x, y]: [f32; 2]) -> bool {
        let (column, row) = (x as u32, y as u32);
        let before =
            &self.0[..self.0.partition_point(|run| (run.column, run.top) <= (column, row))];
        x.min(y) >= 0.0 && before.last().is_some_and(|run| run.column == column && row < run.bottom)
    }

    /// The pixels that are not in `other`.
    pub fn without(&self, other: &Self) -> Self {
        let (mut left, mut holes) = (Vec::new(), other.as_slice());
        for mut run in self.0.iter().copied() {
            holes = &holes[holes
                .partition_point(|hole| (hole.column, hole.bottom) <= (run.column, run.top))..];
            for hole in
                holes.iter().take_while(|hole| hole.column == run.column && hole.top < run.bottom)
            {
                left.push(Run { bottom: hole.top, ..run });
                run.top = hole.bottom;
            }
            left.push(run);
        }
        Self::union(left)
    }

    /// Marks its pixels in `output`, which is clear, is `width` wide and starts at `[top, left]`.
    /// Only the rows and columns that it reaches into are touched.
    pub fn paint(&self, output: &mut [bool], width: usize, [top, left]: [usize; 2]) {
        let Some([rows, columns]) = self.bounds() else { return };
        let at = |row: usize, column: usize| (row - top) * width + column - left;
        // Marking each run's two ends lets the rest be filled a row at a time.
        for run in &self.0 {
            for row in
                [run.top as usize, run.bottom as usize].into_iter().filter(|&row| row < rows.end)
            {
                output[at(row, run.column as usize)] = true;
            }
        }
        for row in rows.start + 1..rows.end {
            let (above, own) = output[at(row - 1, columns.start)..].split_at_mut(width);
            own[..columns.len()].iter_mut().zip(above).for_each(|(own, above)| *own ^= *above);
        }
    }

    /// The nearest pixels on a canvas of `size`, where each of x and y goes to `scale * it + shift`.
    pub fn stretched(&self, [across, down]: [(f64, f64); 2], size: Size) -> Self {
        let covered = |[start, end]: [u32; 2], (scale, shift): (f64, f64), side: usize| {
            let [start, end] = [start, end].map(|edge| {
                (scale * f64::from(edge) + shift - 0.5 - TIE).ceil().clamp(0.0, side as f64) as u32
            });
            start.min(end)..start.max(end)
        };
        Self::union(self.0.chunk_by(|one, next| one.column == next.column).flat_map(|runs| {
            covered([runs[0].column, runs[0].column + 1], across, size.width).flat_map(
                move |column| {
                    runs.iter().map(move |run| {
                        let rows = covered([run.top, run.bottom], down, size.height);
                        Run { column, top: rows.start, bottom: rows.end }
                    })
                },
            )
        }))
    }

    /// The pixels `within` some rows and columns whose `[column, row]` has its `source` point in this set.
    pub fn sampled(
        &self,
        within: [Range<usize>; 2],
        source: impl Fn([usize; 2]) -> [f64; 2],
    ) -> Self {
        let Some([rows, columns]) = self.bounds() else { return Self::default() };
        let mut pixels = vec![false; rows.len() * columns.len()];
        self.paint(&mut pixels, columns.len(), [rows.start, columns.start]);
        let first_column = within[1].start;
        Self::of_rows(within, |row, output| {
            for (column, is_set) in (first_column..).zip(output) {
                let [x, y] =
                    source([column, row]).map(|place| (place + TIE).floor() as isize as usize);
                *is_set = rows.contains(&y)
                    && columns.contains(&x)
                    && pixels[(y - rows.start) * columns.len() + x - columns.start];
            }
        })
    }
}
