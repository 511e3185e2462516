//! Making the part of a source that the fused ops need, and letting go of the rest.

use std::ops::Range;
use std::sync::Arc;

use stoker_core::stopwatch::{Stage, in_stage};

use super::source::{Covering, Decoder, Maker, Pending, Region, Source, Work};
use super::{Extent, Fused, Image, Raster, Size};
use crate::{Depth, Layout, Result};

/// A smaller source is not worth a copy.
const MIN_TRIMMED_BYTES: usize = 64 << 10;

impl Image {
    /// Does any decoding that is pending, so that reading the values cannot fail on a damaged file.
    #[inline]
    pub fn load(&mut self) -> Result<()> {
        match self.state.source {
            Source::Pending(_) => self.decode_needed(1),
            Source::Pixels(_) => Ok(()),
        }
    }

    /// An image of which only the part that is needed in the end is ever made.
    pub(crate) fn pending(
        extent: Extent,
        depth: Depth,
        maker: Maker,
        make: impl Fn(&Region) -> Result<Covering> + Send + Sync + 'static,
    ) -> Self {
        Self::of_decoder(extent, depth, maker, Arc::new(make))
    }

    /// Like [`pending`](Self::pending), for a decoder that is more than a closure.
    pub(crate) fn of_decoder(
        extent: Extent,
        depth: Depth,
        maker: Maker,
        decoder: Arc<dyn Decoder>,
    ) -> Self {
        let pending =
            Pending { work: Work::Decode(decoder), maker, extent, depth, is_transposed: false };
        Self::from_parts(|| (Source::Pending(pending), Fused::identity(extent)))
    }

    /// `None` once its source is pixels.
    pub(crate) fn maker(&self) -> Option<Maker> {
        if let Source::Pending(pending) = &self.state.source { Some(pending.maker) } else { None }
    }

    /// Puts off `work`, whose output has `size`, until it is known which part is needed.
    pub(super) fn defer(&mut self, size: Size, work: Work) {
        let extent =
            Extent { height: size.height, width: size.width, ..self.extent(self.layout()) };
        let (maker, depth) = (Maker::Step, self.depth());
        self.state.source =
            Source::Pending(Pending { work, maker, extent, depth, is_transposed: false });
        self.state.fused = Fused::identity(extent);
    }

    /// Narrows the image to the part that some work needs. It is no move, so nothing follows it.
    pub(super) fn narrow(&mut self, [rows, columns]: [Range<usize>; 2]) {
        self.state.fused.rows.crop(rows.start, rows.len());
        self.state.fused.columns.crop(columns.start, columns.len());
    }

    /// Swaps rows and columns, before anything else has been done to the image.
    pub(crate) fn transpose_whole(&mut self) -> Result<()> {
        let state = &mut *self.state;
        if let Source::Pending(pending) = &mut state.source {
            pending.is_transposed = true;
            std::mem::swap(&mut state.fused.rows, &mut state.fused.columns);
            return Ok(());
        }
        self.transpose()
    }

    /// Swaps rows and columns. It is no move, so nothing follows it.
    pub(super) fn transpose(&mut self) -> Result<()> {
        if self.state.fused.has_fill() {
            self.render()?;
        }
        self.load()?;
        let Fused { rows, columns, .. } = &self.state.fused;
        let pixels =
            self.pixels().transposed(rows.sources().flatten(), columns.sources().flatten());
        let Fused { rows, columns, .. } = Fused::identity(pixels.extent);
        (self.state.fused.rows, self.state.fused.columns) = (rows, columns);
        self.state.source = Source::Pixels(pixels);
        Ok(())
    }

    /// Like [`load`](Self::load), at a reduced scale if that is allowed and leaves at least `target`.
    pub(super) fn load_for_resize(&mut self, target: Size) -> Result<()> {
        let Fused { rows, columns, .. } = &self.state.fused;
        let may_reduce = self.maker() == Some(Maker::File { may_reduce: true })
            && rows.is_one_stretch()
            && columns.is_one_stretch();
        let is_enough = |shrink: &usize| {
            rows.len() / shrink >= target.height && columns.len() / shrink >= target.width
        };
        let Some(shrink) = [8, 4, 2].into_iter().find(is_enough).filter(|_| may_reduce) else {
            return self.load();
        };
        self.state.fused.rows.shrink(shrink);
        self.state.fused.columns.shrink(shrink);
        self.decode_needed(shrink)
    }

    /// The fused ops already count in pixels of the shrunk image.
    fn decode_needed(&mut self, shrink: usize) -> Result<()> {
        let (Source::Pending(pending), fused) = (&self.state.source, &self.state.fused) else {
            return Ok(());
        };
        let region = Region { rows: fused.rows.bounds(), columns: fused.columns.bounds(), shrink };
        let stage = if pending.maker == Maker::Step { Stage::Transform } else { Stage::Decode };
        let (pixels, origin) =
            in_stage(stage, || pending.cover(region)).map_err(|error| self.blame(error))?;
        self.narrow_source(pixels, origin);
        Ok(())
    }

    /// Takes as the source a part of the old one that starts at `[top, left]`.
    pub(super) fn narrow_source(&mut self, part: Raster, [top, left]: [usize; 2]) {
        self.state.fused.rows.rebase(top);
        self.state.fused.columns.rebase(left);
        self.state.source = Source::Pixels(part);
    }

    #[inline]
    pub(super) fn load_and_trim(&mut self) -> Result<()> {
        self.load()?;
        let (source, fused) = (self.pixels(), &self.state.fused);
        if !source.is_kept
            && source.extent.values() * source.depth.bytes() >= MIN_TRIMMED_BYTES
            && 2 * fused.rows.bounds().len() * fused.columns.bounds().len()
                <= source.extent.pixels()
        {
            self.trim_source();
        }
        Ok(())
    }

    /// Leaves the source with just the rectangle that the fused ops read.
    pub(super) fn trim_source(&mut self) {
        let (source, fused) = (self.pixels(), &self.state.fused);
        let (rows, columns, order) =
            (fused.rows.bounds(), fused.columns.bounds(), source.extent.order);
        let mut window = Fused::identity(source.extent);
        window.rows.crop(rows.start, rows.len());
        window.columns.crop(columns.start, columns.len());
        if window.extent(order) != source.extent {
            let part = with_pixel!(source.depth, P => {
                Raster::build::<P>(window.extent(order), |output| window.write(source, order, &[], output))
            });
            self.narrow_source(part, [rows.start, columns.start]);
        }
    }
}

/// Ends a pipeline: decodes what is pending, and lets go of a large source of which little is left,
/// which would otherwise live until its batch is made.
#[inline]
pub fn settle(image: &mut Image) -> Result<()> {
    if image.postpones() && image.is_left_to_device() {
        return Ok(());
    }
    image.load_and_trim()
}

/// An image of the given height, width and channels, of which `read` is asked for only the rows and
/// columns that are needed in the end.
pub fn of_windows(
    [height, width, channels]: [usize; 3],
    depth: Depth,
    read: impl Fn([Range<usize>; 2]) -> Result<Image> + Send + Sync + 'static,
) -> Image {
    let make = move |region: &Region| {
        let mut window = read([region.rows.clone(), region.columns.clone()])?;
        Ok((window.render()?.clone(), region.corner()))
    };
    Image::pending(
        Extent { height, width, channels, order: Layout::Hwc },
        depth,
        Maker::Windows,
        make,
    )
}

/// Whether its pixels have been decoded.
pub fn is_loaded(image: &Image) -> bool {
    image.maker().is_none()
}

/// Whether its pixels are still in a file that is read by windows, and may be too many to load.
pub fn is_in_windows(image: &Image) -> bool {
    image.maker() == Some(Maker::Windows)
}

/// Keeps a pending decode at full scale, so that it gives the pixels of one that was done earlier.
pub fn forbid_reduced_scale(image: &mut Image) {
    if let Source::Pending(Pending { maker: Maker::File { may_reduce }, .. }) =
        &mut image.state.source
    {
        *may_reduce = false;
    }
}

/// The bytes that [`compact`] would leave the image with.
pub fn compact_size(image: &Image) -> usize {
    image.size().pixels() * image.distinct_channels() * image.depth().bytes()
        + size_of::<super::State>()
}

/// Does what is pending, into memory of exactly the image's size that no pool wants back.
pub fn compact(image: &mut Image) -> Result<()> {
    let (channels, repeats) = (image.channels(), image.state.fused.repeats_first_channel);
    image.keep_channels(image.distinct_channels());
    let pixels = image.render()?;
    // What a dataset keeps already is not held twice.
    let exact = match pixels.is_kept && pixels.buffer.bytes().len() == pixels.bytes().len() {
        true => pixels.clone(),
        false => {
            with_pixel!(pixels.depth, P => Raster::new(pixels.values::<P>().to_vec(), pixels.extent))
        }
    };
    image.replace(Raster { is_kept: true, ..exact });
    if repeats {
        image.repeat_first_channel(channels);
    }
    Ok(())
}

/// The channels that a newly opened image has in its file, before they were made RGB.
pub fn stored_channels(image: &Image) -> usize {
    image.state.source.extent().channels
}
