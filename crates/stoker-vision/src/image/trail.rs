//! Telling whether an image has moved away from its target.
//!
//! A step that is given the image alone cannot reach the target. So the image keeps a mark of where
//! it lay before each such step, and each mask, set of boxes and set of key points keeps the moment
//! at which it was made. A part belongs where the image lay at the first mark after that moment. One
//! that a closure makes anew, to match what it does to the image, is thus taken at its word.

use std::cell::Cell;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use smallvec::SmallVec;

use super::origin::Bend;
use super::{Image, Move, Placement, Size, Warp};

/// It stays at 0 in a program with no such parts, which then keeps no marks.
static CLOCK: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// When the closure began that this thread is in, if any.
    static CLOSURE_START: Cell<Option<u64>> = const { Cell::new(None) };
    static PARTS_MADE: Cell<u64> = const { Cell::new(0) };
}

/// The moment at which a part was made, or last followed its image. It is no part of the part's value.
#[derive(Clone, Copy)]
pub(crate) struct Moment(u64);

impl Moment {
    pub fn now() -> Self {
        PARTS_MADE.set(PARTS_MADE.get() + 1);
        Self(CLOCK.fetch_add(1, Relaxed))
    }
}

impl PartialEq for Moment {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("_")
    }
}

#[derive(Clone, Copy)]
struct Mark {
    /// Above the moment of every part that was there before the step.
    time: u64,
    size: Size,
    placement: Placement,
}

/// Where an image lies now, and where it lay before the steps that may have left its target behind.
pub(crate) struct Trail {
    pub placement: Placement,
    /// The height and width of the original, or zeros until it moves.
    pub(super) original: [u32; 2],
    /// The last of the moves that no matrix describes.
    pub(super) bend: Option<Arc<Bend>>,
    marks: SmallVec<[Mark; 1]>,
    /// Set before each step, so that a brand-new image that comes out of it can be told.
    pub is_continued: bool,
    /// Whether the target was just made anew, ahead of a matching change to the image.
    has_new_target: bool,
}

impl Clone for Trail {
    /// Every step of a pipeline clones it, and `SmallVec` is slow to find that it is empty.
    #[inline(always)]
    fn clone(&self) -> Self {
        let marks = if self.marks.is_empty() { SmallVec::new() } else { self.marks.clone() };
        Self { marks, bend: self.bend.clone(), ..*self }
    }
}

impl Trail {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            placement: Placement::ORIGINAL,
            original: [0; 2],
            bend: None,
            marks: SmallVec::new(),
            is_continued: false,
            has_new_target: false,
        }
    }

    /// `canvas` is the image's size before the move.
    #[inline(always)]
    pub fn follow(&mut self, change: Move, canvas: Size) {
        if let Some(start) = CLOSURE_START.get()
            && self.marks.last().is_none_or(|mark| mark.time < start)
        {
            self.mark(start, canvas);
        }
        self.note_original(canvas);
        if let Move::Warp(Warp::Displace(fields)) = change {
            let (fields, earlier) = (fields.map(Vec::from), self.bend.take());
            self.bend =
                Some(Arc::new(Bend { fields, size: canvas, placement: self.placement, earlier }));
        }
        self.placement.follow(change, canvas);
    }

    #[inline(always)]
    fn note_original(&mut self, size: Size) {
        if self.original == [0; 2] {
            self.original = [size.height as u32, size.width as u32];
        }
    }

    /// The trail of `output`, a brand-new image that a step made from one of `size` with this trail.
    #[cold]
    pub fn continued_by(mut self, size: Size, output: &Image) -> Self {
        self.note_original(size);
        match output.state.carried.trail.placement {
            Placement::ORIGINAL => self.placement.follow(Move::Resize(output.size()), size),
            own => self.placement = self.placement.then(own),
        }
        self
    }

    fn mark(&mut self, time: u64, size: Size) {
        if self.marks.last().is_none_or(|mark| (mark.time, mark.size) != (time, size)) {
            self.marks.push(Mark { time, size, placement: self.placement });
        }
    }

    /// Whether an image of `size` has moved since a part of that size was made. A part that was
    /// made for a size which the image reached only now has nothing to be compared with.
    pub fn has_left(&self, made: Moment, size: Size) -> bool {
        let home = self.marks.iter().find(|mark| mark.time > made.0 && mark.size == size);
        home.is_some_and(|home| !home.placement.agrees_with(&self.placement, size))
    }
}

/// Call it before a step of a data set that is given the image without its target.
#[inline]
pub fn leave_target(image: &mut Image) {
    if let time @ 1.. = CLOCK.load(Relaxed) {
        let size = image.size();
        image.state.carried.trail.mark(time, size);
    }
}

/// Like `leave_target`, for a change that the caller may have made to the target too.
#[inline]
pub fn leave_target_unless_new(image: &mut Image) {
    if !std::mem::take(&mut image.state.carried.trail.has_new_target)
        && CLOSURE_START.get().is_none()
    {
        leave_target(image);
    }
}

/// Runs `change` on the image's target, and notes if it makes any part anew.
pub fn changing_target<R>(image: &mut Image, change: impl FnOnce() -> R) -> R {
    let before = PARTS_MADE.get();
    let target = change();
    image.state.carried.trail.has_new_target |= PARTS_MADE.get() != before;
    target
}

/// Runs a closure on a whole item, whose images cannot be reached. Each is marked as it first moves.
pub fn watching_moves<R>(closure: impl FnOnce() -> R) -> R {
    struct Restore(Option<u64>);

    impl Drop for Restore {
        fn drop(&mut self) {
            CLOSURE_START.set(self.0);
        }
    }

    let start = (CLOCK.load(Relaxed) > 0).then(|| CLOCK.fetch_add(1, Relaxed) + 1);
    let _outer = Restore(CLOSURE_START.replace(start));
    closure()
}
