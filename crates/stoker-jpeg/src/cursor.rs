//! Moving through a scan's data: on, across restart markers, and by leaps.

use std::ops::Range;

use crate::bits::Bits;
use crate::entropy::Intervals;
use crate::error::CUT_SHORT;
use crate::index::{Carried, Lattice, Mark};
use crate::{Error, Flaw, Result};

/// All that is needed to read on.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub bits: Bits<'a>,
    pub carried: Carried,
}

/// How a cursor gets past what is not needed.
pub(crate) enum Gait<'a> {
    /// It reads all.
    Walks,
    /// It reads all, and makes marks. `None` is one that did not fit.
    Marks(Lattice, Vec<Option<Mark>>),
    /// To restart markers, and to any marks.
    Leaps(Option<(Lattice, &'a [Mark])>),
}

pub(crate) struct Cursor<'a> {
    pub gait: Gait<'a>,
    /// The worst in the intervals that it has left.
    pub flaw: Option<Flaw>,
    data: &'a [u8],
    intervals: &'a Intervals,
    components: usize,
    mcus: usize,
    place: Place<'a>,
    /// Those that `place` is at.
    mcu: usize,
    interval: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(
        data: &'a [u8],
        intervals: &'a Intervals,
        components: usize,
        mcus: usize,
        gait: Gait<'a>,
    ) -> Self {
        let place = Place { bits: intervals.start(0, data), carried: Carried::default() };
        Self { gait, flaw: None, data, intervals, components, mcus, place, mcu: 0, interval: 0 }
    }

    /// Gets as near to `mcu` as it can without reading.
    pub fn leap_towards(&mut self, mcu: usize) -> Result<()> {
        let Gait::Leaps(marks) = self.gait else { return Ok(()) };
        if mcu / self.intervals.len > self.interval {
            self.start_interval(mcu / self.intervals.len);
        }
        let Some((lattice, marks)) = marks else { return Ok(()) };
        let number = lattice.mark_up_to(mcu);
        if lattice.mcu_of(number) > self.mcu {
            let (position, carried) = marks[number].unpack(self.components);
            self.place =
                Place { bits: self.place.bits.moved_to(position).ok_or(CUT_SHORT)?, carried };
            self.mcu = lattice.mcu_of(number);
        }
        Ok(())
    }

    /// Has `read` take the MCUs up to `end`, run by run. It gives `None` where it cannot.
    pub fn advance(
        &mut self,
        end: usize,
        mut read: impl FnMut(&mut Place, Range<usize>) -> Option<()>,
    ) -> Result<()> {
        while self.mcu < end {
            let interval_end = self.mcus.min((self.interval + 1) * self.intervals.len);
            let mut stop = end.min(interval_end);
            if let Gait::Marks(lattice, marks) = &mut self.gait {
                if self.mcu == lattice.mcu_of(marks.len()) {
                    let Place { bits, carried } = self.place;
                    marks.push(Mark::pack(bits.position(), carried, self.components));
                }
                stop = stop.min(lattice.mcu_of(marks.len()));
            }
            let outcome = read(&mut self.place, self.mcu..stop);
            if !self.intervals.contains(self.interval, &self.place.bits) {
                return Err(CUT_SHORT);
            }
            outcome.ok_or(Error::Damaged("a scan holds an invalid code"))?;
            self.mcu = stop;
            if stop == interval_end {
                self.judge_interval();
                if self.interval + 1 < self.intervals.count() {
                    self.start_interval(self.interval + 1);
                    // Any interval after the last MCU should be empty.
                    if stop == self.mcus {
                        self.judge_interval();
                    }
                }
            }
        }
        Ok(())
    }

    fn start_interval(&mut self, number: usize) {
        let bits = self.intervals.start(number, self.data);
        self.place = Place { bits, carried: Carried::default() };
        (self.interval, self.mcu) = (number, number * self.intervals.len);
    }

    fn judge_interval(&mut self) {
        self.flaw =
            self.flaw.max(self.intervals.left_over(self.interval, &self.place.bits, self.data));
    }
}
