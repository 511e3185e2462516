//! The samples of each component in a rectangle of MCUs, and the pixels that they make.

use std::ops::Range;

use crate::color;
use crate::frame::{Colors, Frame, MAX_COMPONENTS, Process};
use crate::idct::{Block, inverse_transform};
use crate::row::Row;
use crate::upsample::{MIN_INTERPOLATED_WIDTH, Plane};
use crate::{Error, Flaw, Result};

/// Halved samples are interpolated from their neighbours, which lie this many pixels away at most.
const MARGIN: usize = 2;

/// A rectangle of an image as it is when shrunk by `shrink`, which is 1, 2, 4 or 8.
#[derive(Debug, Clone)]
#[allow(missing_docs, reason = "the type's description says it")]
pub struct Region {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    pub shrink: usize,
}

/// Whether the frame is lossy, and each sample covers a whole number of pixels, as libjpeg asks too.
pub(crate) fn is_decodable(frame: &Frame) -> bool {
    let mcu = frame.mcu_size();
    let divides = |sampling: [usize; 2]| {
        [0, 1].iter().all(|&axis| mcu[axis].is_multiple_of(8 * sampling[axis]))
    };
    frame.process != Process::Lossless && frame.components.iter().all(|each| divides(each.sampling))
}

/// The MCUs that a region needs, and how their blocks become pixels.
pub(crate) struct Window {
    pub mcus: [Range<usize>; 2],
    /// Those of the image that the MCUs cover.
    pixels: [Range<usize>; 2],
    components: Vec<Component>,
    colors: Colors,
}

struct Component {
    sampling: [usize; 2],
    /// The samples that a block gives each way.
    side: usize,
    /// The pixels that a sample covers.
    subsampling: [usize; 2],
    is_interpolated: bool,
    /// The blocks in a row of its plane: a whole number of pairs.
    blocks_across: usize,
}

impl Window {
    pub fn around(frame: &Frame, Region { rows, columns, shrink }: &Region) -> Result<Self> {
        if !is_decodable(frame) {
            return Err(Error::Unsupported("lossless coding, or fractional sampling"));
        }
        let mcu = frame.mcu_size().map(|side| side / shrink);
        let size = [frame.height, frame.width].map(|side| side.div_ceil(*shrink));
        let component = |sampling: [usize; 2]| {
            // At a reduced scale, libjpeg shrinks chroma less, so as not to stretch it afterwards.
            let fits = |side: &usize| {
                [0, 1].iter().all(|&axis| mcu[axis].is_multiple_of(sampling[axis] * side))
            };
            let side = [8, 4, 2].into_iter().find(fits).unwrap_or(1);
            let subsampling = [0, 1].map(|axis| mcu[axis] / (sampling[axis] * side));
            let is_interpolated = *shrink < 8
                && (subsampling == [2, 1]
                    || matches!(subsampling, [1 | 2, 2]) && size[1] >= MIN_INTERPOLATED_WIDTH);
            Component { sampling, side, subsampling, is_interpolated, blocks_across: 0 }
        };
        let mut components =
            Vec::from_iter(frame.components.iter().map(|each| component(each.sampling)));
        let mcus = [(0, rows), (1, columns)].map(|(axis, wanted)| {
            let is_blended =
                components.iter().any(|each| each.is_interpolated && each.subsampling[axis] > 1);
            let margin = if is_blended { MARGIN } else { 0 };
            wanted.start.saturating_sub(margin) / mcu[axis]
                ..size[axis].min(wanted.end + margin).div_ceil(mcu[axis])
        });
        for component in &mut components {
            component.blocks_across = (component.sampling[1] * mcus[1].len()).next_multiple_of(2);
        }
        let pixels = [0, 1]
            .map(|axis| mcus[axis].start * mcu[axis]..size[axis].min(mcus[axis].end * mcu[axis]));
        Ok(Self { mcus, pixels, components, colors: frame.colors })
    }

    pub fn needs_ac(&self) -> [bool; MAX_COMPONENTS] {
        std::array::from_fn(|position| {
            self.components.get(position).is_some_and(|each| each.side > 1)
        })
    }

    pub fn make_room(&self, planes: &mut [Vec<u8>]) -> Result<()> {
        for (component, plane) in self.components.iter().zip(planes) {
            let len = self.mcus[0].len() * component.sampling[0] * component.band_len();
            // A file's header sets that length, so it may be past reach.
            if let Some(more) = len.checked_sub(plane.len()) {
                plane.try_reserve_exact(more).map_err(|_| Error::OutOfMemory(len))?;
                plane.resize(len, 0);
            }
        }
        Ok(())
    }

    /// Fills the part of `planes` that lies in the frame's row `number`, if any does.
    pub fn transform(
        &self,
        number: usize,
        row: &Row,
        quantisation_tables: &[Option<Block>],
        planes: &mut [Vec<u8>],
    ) {
        if !self.mcus[0].contains(&number) {
            return;
        }
        let components = self.components.iter().zip(quantisation_tables.iter().flatten());
        for (position, (component, table)) in components.enumerate() {
            let [down, across] = component.sampling;
            let bands = planes[position].chunks_exact_mut(component.band_len());
            for (y, samples) in
                bands.skip((number - self.mcus[0].start) * down).take(down).enumerate()
            {
                let first =
                    row.start(position, y) + across * (self.mcus[1].start - row.columns.start);
                let pairs = row.blocks[first..][..component.blocks_across].as_chunks().0;
                inverse_transform(component.side, pairs, table, samples);
            }
        }
    }
}

impl Component {
    /// The samples in a row of blocks.
    fn band_len(&self) -> usize {
        self.side * self.side * self.blocks_across
    }
}

/// A decoded rectangle, whose colours are worked out as its rows are asked for.
pub struct Pixels<'a> {
    /// The image's columns that it has: at least those of the region.
    pub columns: Range<usize>,
    /// The bytes of a pixel: one for grey, and four for colour, of which the last is padding, since those
    /// resize faster than three.
    pub channels: usize,
    /// The harmless one that [a reading of the whole](crate::Reach::Whole) has found, if any.
    pub flaw: Option<Flaw>,
    rows: Range<usize>,
    planes: Vec<Plane<'a>>,
    colors: Colors,
}

impl<'a> Pixels<'a> {
    pub(crate) fn new(window: Window, planes: &'a [Vec<u8>], flaw: Option<Flaw>) -> Self {
        let Window { pixels: [rows, columns], components, colors, .. } = window;
        let planes = components.iter().zip(planes).map(|(component, values)| Plane {
            values,
            stride: component.side * component.blocks_across,
            subsampling: component.subsampling,
            is_interpolated: component.is_interpolated,
        });
        let channels = if colors == Colors::Gray { 1 } else { 4 };
        Self { columns, channels, flaw, rows, planes: planes.collect(), colors }
    }

    /// Fills `output` with whole rows of the region, from the image's row `top` on.
    pub fn write(&self, top: usize, output: &mut [u8]) {
        let size = [self.rows.len(), self.columns.len()];
        color::write_rows(&self.planes, self.colors, size, top - self.rows.start, output);
    }
}
