//! Where each row, or each column, of an output comes from.
//!
//! Any chain of pads, crops and flips is a short list of runs along each axis.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Walk {
    Forward,
    Backward,
    Repeat,
    /// Outside the source.
    Fill,
}

/// `len` outputs in a row, the first of which comes from `first`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Run {
    first: u32,
    len: u32,
    pub walk: Walk,
}

impl Run {
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len as usize
    }

    /// The source of the run's `offset`th output. It means nothing for a fill.
    #[inline(always)]
    pub fn source(self, offset: usize) -> usize {
        match self.walk {
            Walk::Forward => self.first as usize + offset,
            Walk::Backward => self.first as usize - offset,
            Walk::Repeat | Walk::Fill => self.first as usize,
        }
    }

    /// The sources that the run reads.
    #[inline(always)]
    pub fn span(self) -> Range<usize> {
        let (first, last) = (self.source(0), self.source(self.len() - 1));
        first.min(last)..first.max(last) + 1
    }

    #[inline]
    fn reversed(self) -> Self {
        let walk = match self.walk {
            Walk::Forward => Walk::Backward,
            Walk::Backward => Walk::Forward,
            still => still,
        };
        Self { first: self.source(self.len() - 1) as u32, len: self.len, walk }
    }
}

/// Never empty, and no run in it is. Callers keep lengths below 2^31.
#[derive(Debug, Clone)]
pub(crate) struct Axis {
    runs: SmallVec<[Run; 3]>,
    len: u32,
}

impl Axis {
    #[inline]
    pub fn identity(len: usize) -> Self {
        let len = len as u32;
        let whole = Run { first: 0, len, walk: Walk::Forward };
        Self { runs: SmallVec::from_buf_and_len([whole; 3], 1), len }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    #[inline(always)]
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The source of each output; `None` is the fill.
    #[inline(always)]
    pub fn sources(&self) -> impl Iterator<Item = Option<usize>> {
        self.runs.iter().flat_map(|&run| {
            (0..run.len()).map(move |offset| (run.walk != Walk::Fill).then(|| run.source(offset)))
        })
    }

    /// Each output's position and source, with every run read forwards, as caches expect.
    #[inline(always)]
    pub fn in_source_order(&self) -> impl Iterator<Item = (usize, Option<usize>)> {
        let starts =
            self.runs.iter().scan(0, |next, run| Some(std::mem::replace(next, *next + run.len())));
        self.runs.iter().zip(starts).flat_map(|(&run, start)| {
            (0..run.len()).map(move |step| {
                let offset = if run.walk == Walk::Backward { run.len() - 1 - step } else { step };
                (start + offset, (run.walk != Walk::Fill).then(|| run.source(offset)))
            })
        })
    }

    #[inline]
    pub fn has_fill(&self) -> bool {
        self.runs.iter().any(|run| run.walk == Walk::Fill)
    }

    /// The sources, if the axis is nothing but a crop.
    #[inline]
    pub fn window(&self) -> Option<Range<usize>> {
        match *self.runs() {
            [run] if run.walk == Walk::Forward => Some(run.span()),
            _ => None,
        }
    }

    /// Whether the axis is nothing but a crop and a flip.
    pub fn is_one_stretch(&self) -> bool {
        matches!(self.runs(), [Run { walk: Walk::Forward | Walk::Backward, .. }])
    }

    /// Follows the source when it shrinks by `factor`. The axis is one stretch, at least that long.
    pub fn shrink(&mut self, factor: usize) {
        let run = self.runs[0];
        let [start, end] = [run.span().start, run.span().end].map(|at| (at + factor / 2) / factor);
        *self = Self::identity(end);
        self.crop(start, end - start);
        if run.walk == Walk::Backward {
            self.flip();
        }
    }

    /// The smallest range that holds every source read; `0..1` if none is.
    pub fn bounds(&self) -> Range<usize> {
        let spans = self.runs.iter().filter(|run| run.walk != Walk::Fill).map(|run| run.span());
        spans.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..1)
    }

    /// Follows the source when its first `dropped` entries, which are not read, are cut away.
    pub fn rebase(&mut self, dropped: usize) {
        for run in self.runs.iter_mut().filter(|run| run.walk != Walk::Fill) {
            run.first -= dropped as u32;
        }
    }

    #[inline]
    pub fn crop(&mut self, start: usize, len: usize) {
        let (mut to_skip, mut to_take) = (start as u32, len as u32);
        let runs = self.runs.as_mut_slice();
        let mut kept = 0;
        for index in 0..runs.len() {
            let run = runs[index];
            let skipped = to_skip.min(run.len);
            let taken = to_take.min(run.len - skipped);
            to_skip -= skipped;
            to_take -= taken;
            if taken > 0 {
                runs[kept] = Run { first: run.source(skipped as usize) as u32, len: taken, ..run };
                kept += 1;
            }
        }
        self.runs.truncate(kept);
        self.len = len as u32;
    }

    #[inline]
    pub fn flip(&mut self) {
        self.runs.reverse();
        for run in &mut self.runs {
            *run = run.reversed();
        }
    }

    #[inline]
    pub fn pad_with_fill(&mut self, before: usize, after: usize) {
        let fill = Run { first: 0, len: 0, walk: Walk::Fill };
        self.surround(Run { len: before as u32, ..fill }, Run { len: after as u32, ..fill });
    }

    pub fn pad_with_edge(&mut self, before: usize, after: usize) {
        let repeat = |edge: Run, len: usize| {
            let walk = if edge.walk == Walk::Fill { Walk::Fill } else { Walk::Repeat };
            Run { first: edge.first, len: len as u32, walk }
        };
        let last = self.runs[self.runs.len() - 1].reversed();
        self.surround(repeat(self.runs[0], before), repeat(last, after));
    }

    /// Mirrors as often as it takes, as NumPy does.
    pub fn pad_with_mirror(&mut self, before: usize, after: usize, repeat_edge: bool) {
        if self.len == 1 {
            return self.pad_with_edge(before, after);
        }
        let mut period = self.clone();
        let mut mirror = self.clone();
        mirror.flip();
        if repeat_edge {
            period.append(&mirror);
        } else if self.len > 2 {
            mirror.crop(1, self.len() - 2);
            period.append(&mirror);
        }
        let start = (period.len() - before % period.len()) % period.len();
        let len = before + self.len() + after;
        *self = Self { runs: smallvec![], len: 0 };
        while self.len() < start + len {
            self.append(&period);
        }
        self.crop(start, len);
    }

    fn append(&mut self, other: &Self) {
        self.runs.extend_from_slice(&other.runs);
        self.len += other.len;
    }

    #[inline]
    fn surround(&mut self, before: Run, after: Run) {
        self.len += before.len + after.len;
        if let ([only], 1.., 1..) = (self.runs(), before.len, after.len) {
            self.runs = SmallVec::from_buf([before, *only, after]);
            return;
        }
        if before.len > 0 {
            self.runs.insert(0, before);
        }
        if after.len > 0 {
            self.runs.push(after);
        }
    }
}
