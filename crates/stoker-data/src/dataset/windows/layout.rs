//! Where windows lie along runs of consecutive elements, whatever the elements are.

use std::ops::Range;
use std::sync::Arc;

use burn_dataset::DatasetError;
use stoker_core::context::Context;
use stoker_core::warn;

use crate::dataset::assert_in_range;
use crate::dataset::draws::Draws;
use crate::dataset::keys::{self, Keys, SampleKey};
use crate::failure::argument;
use crate::{Result, random};

/// How long windows are, and where they start. A number converts to windows of that length.
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// // One clip from anywhere in each video, of every fourth frame.
/// let anywhere = SlidingWindow::new(16).dilation(4).stride(usize::MAX).random_start(true);
/// ```
///
/// What is too short for a window gives none, and a warning counts those.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub struct SlidingWindow {
    pub(super) length: usize,
    stride: Option<usize>,
    dilation: usize,
    random_start: bool,
}

impl SlidingWindow {
    /// Windows of `length` rows, tokens or frames.
    pub fn new(length: usize) -> Self {
        Self { length, stride: None, dilation: 1, random_start: false }
    }

    /// How far each window starts after the one before. The default is 1 over the rows of a series. Over tokens
    /// and frames it is the length times the dilation, so that the windows do not overlap.
    pub fn stride(self, stride: usize) -> Self {
        Self { stride: Some(stride), ..self }
    }

    /// How far apart a window's elements lie: 2 takes every other one. The default is 1.
    pub fn dilation(self, dilation: usize) -> Self {
        Self { dilation, ..self }
    }

    /// Whether each window starts anywhere short of the next one's place, by its sample's random state. Over the
    /// epochs every possible start then comes up, and an epoch keeps its length.
    pub fn random_start(self, random_start: bool) -> Self {
        Self { random_start, ..self }
    }

    pub(super) fn stride_or(self, default: usize) -> Self {
        self.stride(self.stride.unwrap_or(default))
    }
}

impl From<usize> for SlidingWindow {
    fn from(length: usize) -> Self {
        Self::new(length)
    }
}

/// Where a window's elements lie within its run.
pub(super) struct Positions {
    /// From the first to the last.
    pub span: Range<usize>,
    pub dilation: usize,
}

impl Positions {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = usize> {
        self.span.clone().step_by(self.dilation)
    }
}

/// The windows of some runs, of which none crosses from one run into another. It holds nothing for each window.
pub(super) struct Layout {
    stride: usize,
    dilation: usize,
    /// From a window's first element to its last.
    span: usize,
    /// Each run's length, and the index past its last window.
    runs: Vec<(usize, usize)>,
    random_start: bool,
}

impl Layout {
    /// Each window has `extra` elements after those of `window`, as targets. `names` are what messages call
    /// the runs and their elements.
    pub fn new(
        window: SlidingWindow,
        extra: usize,
        run_lengths: impl IntoIterator<Item = usize>,
        [runs_name, elements]: [&str; 2],
    ) -> Result<Self> {
        let SlidingWindow { length, dilation, random_start, .. } = window;
        let stride = window.stride.unwrap_or(length.saturating_mul(dilation));
        for (name, value) in [("length", length), ("dilation", dilation), ("stride", stride)] {
            if value == 0 {
                return Err(argument(format!("the window's {name} is 0; give at least 1")));
            }
        }
        let span = (length - 1).saturating_add(extra).saturating_mul(dilation).saturating_add(1);
        let mut end = 0;
        let runs = Vec::from_iter(run_lengths.into_iter().map(|len| {
            end += len.checked_sub(span).map_or(0, |spare| spare / stride + 1);
            (len, end)
        }));
        if end == 0 {
            let longest = runs.iter().map(|&(len, _)| len).max().unwrap_or(0);
            return Err(argument(format!(
                "a window spans {span} {elements}, but there are at most {longest} in a row; make it shorter"
            )));
        }
        let (short, all) = (runs.iter().filter(|&&(len, _)| len < span).count(), runs.len());
        if short > 0 {
            warn(format!(
                "{short} of the {all} {runs_name} give no window, since they have fewer than its {span} {elements}"
            ));
        }
        Ok(Self { stride, dilation, span, runs, random_start })
    }

    pub fn len(&self) -> usize {
        self.runs.last().map_or(0, |&(_, end)| end)
    }

    pub fn stride(&self) -> usize {
        self.stride
    }

    /// The run of the window at `index`, and its start there before any random shift.
    #[inline]
    pub fn locate(&self, index: usize) -> (usize, usize) {
        assert_in_range(index, self.len());
        let run = self.runs.partition_point(|&(_, end)| end <= index);
        let first = run.checked_sub(1).map_or(0, |before| self.runs[before].1);
        (run, (index - first) * self.stride)
    }

    /// The run of the window at `index`, and where its elements lie this time.
    #[inline]
    fn place(&self, index: usize) -> (usize, Positions) {
        let (run, mut start) = self.locate(index);
        if self.random_start {
            let spare = self.runs[run].0 - self.span - start;
            start += random::rng().below(self.stride.min(spare + 1));
        }
        (run, Positions { span: start..start + self.span, dilation: self.dilation })
    }
}

/// What every dataset of windows has: their layout, their keys and their random states. Clones share them.
#[derive(Clone)]
pub(super) struct Slider {
    pub layout: Arc<Layout>,
    keys: Keys,
    /// `None` if nothing is drawn, since outside a loader it holds a count for each window.
    draws: Option<Arc<Draws>>,
}

impl Slider {
    /// `key` gives that of the element with a run and a position in it. A window has the key of its first.
    pub fn new(
        layout: Layout,
        reader_draws: bool,
        key: impl Fn(usize, usize) -> SampleKey + Send + Sync + 'static,
    ) -> Self {
        let layout = Arc::new(layout);
        let own = layout.clone();
        let keys = Keys::new(move |index| {
            let (run, start) = own.locate(index);
            key(run, start)
        });
        let draws = (reader_draws || layout.random_start)
            .then(|| Arc::new(Draws::new((layout.len(), keys.clone()))));
        Self { layout, keys, draws }
    }

    /// The body of a `len`.
    pub fn answer_len(&self) -> usize {
        keys::answer(self.layout.len(), || self.keys.clone())
    }

    /// The body of a `get`. `read` is given the window's run and its positions there.
    #[inline]
    pub fn get<O>(
        &self,
        index: usize,
        read: impl FnOnce(usize, Positions, &Context) -> Result<O>,
    ) -> Result<O, DatasetError> {
        let read = |context: &Context| {
            let (run, positions) = self.layout.place(index);
            read(run, positions, context)
        };
        match &self.draws {
            Some(draws) => draws.get(index, read),
            None => Ok(Context::with(read).map_err(|error| error.with_samples([index]))?),
        }
    }
}
