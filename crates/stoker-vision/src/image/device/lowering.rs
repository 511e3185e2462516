//! From an image's postponed ops to instructions.

use std::borrow::Cow;
use std::ops::Range;

use super::{Instruction, Kind, Program, Rounding};
use crate::failure::incompatible;
use crate::image::plan::{Filter, Op};
use crate::image::source::Source;
use crate::image::{Fused, Image, Move, Size};
use crate::kernel::axis::Axis;
use crate::{Depth, Result};

/// Where a device finds the part of an image's source that it has been sent.
pub(super) struct Location {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    /// The numbers of a [`Kind::Source`].
    pub numbers: [usize; 4],
}

/// Appends one image's instructions, and follows its shape and its type meanwhile.
pub(super) struct Lowering<'a> {
    program: &'a mut Program,
    pub channels: usize,
    pub size: Size,
    pub depth: Depth,
}

impl Image {
    /// The source that a device starts from, and the fused ops that read it.
    pub(super) fn first_stage(&self) -> (&Source, &Fused) {
        match self.postponed() {
            Some(postponed) => (&postponed.source, &postponed.stages[0].0),
            None => (&self.state.source, &self.state.fused),
        }
    }
}

impl Program {
    /// For `images` that were made from the [stand-ins](crate::internal::stand_in) of a tensor's, in its order.
    /// They are alike, and there is at least one.
    pub fn of_tensor(images: &[Image]) -> Result<Self> {
        images.iter().try_for_each(Image::require_stand_in)?;
        Self::new(images, |position| {
            let extent = images[position].first_stage().0.extent();
            let numbers = [position * extent.values(), extent.pixels(), extent.width, 1];
            Location { rows: 0..extent.height, columns: 0..extent.width, numbers }
        })
    }

    pub(super) fn new(images: &[Image], locate: impl Fn(usize) -> Location) -> Result<Self> {
        let (count, first) = (images.len(), &images[0]);
        let mut program = Self {
            instructions: Vec::with_capacity(6 * count),
            images: Vec::with_capacity(count),
            tables: Vec::with_capacity(2 * count * (first.height() + first.width() + 16)),
            layout: first.layout(),
        };
        for (position, image) in images.iter().enumerate() {
            let start = program.instructions.len();
            Lowering::append(&mut program, image, locate(position))?;
            program.images.push(start..program.instructions.len());
        }
        let values = |each: &Instruction| each.shape.iter().map(|&side| side as usize).product();
        let most_values: usize = program.instructions.iter().map(values).max().unwrap_or(0);
        require_indexable(program.tables.len().max(most_values.saturating_mul(count)))?;
        Ok(program)
    }
}

/// Devices count in i32.
pub(super) fn require_indexable(values: usize) -> Result<()> {
    i32::try_from(values).map(drop).map_err(|_| {
        incompatible(format!(
            "a device cannot transform {values} values at once; make the images or the batch smaller"
        ))
    })
}

impl<'a> Lowering<'a> {
    fn append(program: &'a mut Program, image: &Image, location: Location) -> Result<()> {
        let ((source, first), Location { rows, columns, numbers }) =
            (image.first_stage(), location);
        let channels = if first.repeats_first_channel { 1 } else { first.channels };
        let size = Size::new(rows.len(), columns.len());
        let mut own = Self { program, channels, size, depth: source.depth() };
        own.push(Kind::Source, Rounding::NONE, numbers.map(|number| number as u32));

        let stages = image.postponed().map_or(&[][..], |postponed| &postponed.stages);
        let (mut origin, mut fused) = ([rows.start, columns.start], Cow::Borrowed(first));
        for (number, (_, op)) in stages.iter().enumerate() {
            let next = stages.get(number + 1).map_or(&image.state.fused, |(next, _)| next);
            fused = own.stage(&fused, std::mem::take(&mut origin), op.as_ref(), next)?;
        }
        own.fused(&fused, origin);
        Ok(())
    }

    /// `origin` is where the image lies in the source that `fused` counts in. It gives what is left to do of `next`,
    /// the fused ops after `op`.
    #[inline]
    fn stage<'b>(
        &mut self,
        fused: &Fused,
        origin: [usize; 2],
        op: Option<&Op>,
        next: &'b Fused,
    ) -> Result<Cow<'b, Fused>> {
        if let Some(Op::Move(Move::Resize(size), sampling)) = op {
            // A resize reads a crop in place.
            let crop = self
                .plain_crop(fused, origin)
                .filter(|_| fused.rescalings == 0)
                .unwrap_or_else(|| {
                    self.fused(fused, origin);
                    [0..self.size.height, 0..self.size.width]
                });
            // It also makes only the rows and columns that are shown, in their final order.
            let (whole, is_folded) =
                ([size.height, size.width].map(Axis::identity), !next.has_fill());
            let shown = if is_folded { [&next.rows, &next.columns] } else { whole.each_ref() };
            self.resize(crop, *size, sampling.interpolation, shown);
            if is_folded {
                let [rows, columns] = shown.map(|axis| Axis::identity(axis.len()));
                return Ok(Cow::Owned(Fused { rows, columns, ..next.clone() }));
            }
            return Ok(Cow::Borrowed(next));
        }
        self.fused(fused, origin);
        match op {
            Some(Op::Move(Move::Warp(warp), sampling)) => self.warp(warp, sampling)?,
            Some(Op::Color(color)) => self.color(color),
            Some(&Op::Filter(Filter::Sharpness(factor))) => self.blend(Kind::Sharpen, factor),
            Some(&Op::Filter(Filter::Gaussian(size, sigma))) => self.gaussian(size, sigma),
            Some(&Op::Filter(Filter::BoxBlur(sigma))) => self.box_blur(sigma),
            Some(Op::Noise { draws, spread, clip }) => self.noise(draws.clone(), *spread, *clip),
            Some(Op::Erase(area, eraser)) => self.erase(area, eraser)?,
            Some(&Op::Convert(depth, scale)) => {
                self.depth = depth;
                self.scale(Rounding::nearest(depth), |_| [scale, 0.0]);
            }
            Some(op) => unreachable!("{op:?} is never postponed"),
            None => {}
        }
        Ok(Cow::Borrowed(next))
    }

    /// The rows and columns that `fused` shows, if they are a rectangle with the image's own channels.
    pub fn plain_crop(&self, fused: &Fused, [top, left]: [usize; 2]) -> Option<[Range<usize>; 2]> {
        let (rows, columns) = (fused.rows.window()?, fused.columns.window()?);
        (fused.channels == self.channels && (fused.channels == 1 || !fused.repeats_first_channel))
            .then(|| [rows.start - top..rows.end - top, columns.start - left..columns.end - left])
    }

    /// Appends an instruction whose output has the present shape, and gives the table to extend for it.
    #[inline]
    pub fn push<const N: usize>(
        &mut self,
        kind: Kind,
        rounding: Rounding,
        numbers: [u32; N],
    ) -> &mut Vec<u32> {
        let Program { instructions, tables, .. } = &mut *self.program;
        instructions.push(Instruction {
            kind,
            shape: [self.channels, self.size.height, self.size.width].map(|side| side as u32),
            table: tables.len() as u32,
            rounding,
            numbers: std::array::from_fn(|at| numbers.get(at).copied().unwrap_or(0)),
        });
        tables
    }

    /// Multiplies each channel by the first of its pair, and adds the second.
    #[inline]
    pub fn scale(&mut self, rounding: Rounding, pair: impl Fn(usize) -> [f32; 2]) {
        let (channels, table) = (self.channels, self.push(Kind::Scale, rounding, []));
        for part in 0..2 {
            table.extend((0..channels).map(|channel| pair(channel)[part].to_bits()));
        }
    }
}
