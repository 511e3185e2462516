//! Windows on large images.

mod decoded;
#[cfg(test)]
mod tests;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use burn_dataset::{Dataset, DatasetError};
use rayon::prelude::*;
use stoker_core::budget::Budget;
use stoker_core::context::Context;
use stoker_vision::internal::{by_windows, drop_unseen_objects, is_in_windows, with_target};

pub(super) use self::decoded::DecodedFiles;
use super::deferred::finish;
use super::draws::{Draws, each_in_its_scope};
use super::keys::{Keys, len_and_keys};
use super::{IntoSample, Labelled, Sample, assert_in_range, read_sample};
use crate::failure::argument;
use crate::target::Target;
use crate::{Result, Size, random};

/// Windows on large images, with their targets.
///
/// Of a tiled TIFF file, only the tiles under a window are read. Any other file is decoded once for all its
/// windows, and its pixels are kept: up to 512 MiB in memory, and the rest in the dataset's
/// [disk cache](crate::Storage). A TIFF file that is past the limits of [`DecodeOptions`](crate::DecodeOptions)
/// is read by its strips or tiles, and the limits then hold for the window.
///
/// An image that is smaller than a window gives what it has. A window's [`Origin`](crate::Origin) leads back
/// to the whole image.
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let scenes = SegmentationFolder::builder("images", "masks").build()?;
/// let train = Tiles::random(scenes.clone(), 512)?.transform(RandomQuarterTurn::new());
/// let test = Tiles::grid(scenes, 512, 64)?;
/// # Ok::<(), burn_stoker::Error>(())
/// ```
///
/// The disk cache gives them up to three quarters of its space. Past that, a JPEG or a striped TIFF is read by its rows, and other files take
/// turns in memory, which is slow in a shuffled epoch, so a warning says so. A dataset of your own gets all this through `Image::open`.
/// Transforms belong after the tiles, since one beneath them runs again for each.
pub struct Tiles<D, T> {
    dataset: D,
    read: fn(&D, usize) -> Result<Sample<T>>,
    grid: Grid,
    decoded: Arc<DecodedFiles>,
    is_random: bool,
    /// Each image's size, and the index past its last tile.
    images: Vec<(Size, usize)>,
    draws: Draws,
}

#[derive(Clone, Copy)]
struct Grid {
    size: Size,
    overlap: usize,
}

impl Grid {
    /// For down and across: how far a window can move in an image of `whole`, and how far the next one lies.
    fn slack(self, whole: Size) -> [(usize, usize); 2] {
        [(whole.height, self.size.height), (whole.width, self.size.width)]
            .map(|(side, window)| (side.saturating_sub(window), window - self.overlap))
    }

    fn counts(self, whole: Size) -> [usize; 2] {
        self.slack(whole).map(|(spare, step)| spare.div_ceil(step) + 1)
    }

    fn tiles_in(self, whole: Size) -> usize {
        self.counts(whole).iter().product()
    }
}

impl<D: Sync, T: Target> Tiles<D, T> {
    /// Covers each image row by row, with windows of `size` that share `overlap` pixels with their
    /// neighbours. The last of a row or a column steps back to end at the edge.
    ///
    /// Each image is opened once, for its size.
    pub fn grid<I, E>(dataset: D, size: impl Into<Size>, overlap: usize) -> Result<Self>
    where
        D: Dataset<I, E>,
        I: IntoSample<Target = T>,
        E: std::error::Error + Send + Sync + 'static,
    {
        Self::new(dataset, Grid { size: size.into(), overlap }, Budget::of_process().tile_bytes())
    }

    fn new<I, E>(dataset: D, grid: Grid, memory_bytes: u64) -> Result<Self>
    where
        D: Dataset<I, E>,
        I: IntoSample<Target = T>,
        E: std::error::Error + Send + Sync + 'static,
    {
        let (Grid { size, overlap }, (len, keys)) = (grid, len_and_keys(|| dataset.len()));
        if overlap >= size.height.min(size.width) {
            return Err(argument(format!(
                "tiles of {size} cannot overlap by {overlap}; make them larger than that"
            )));
        }
        let mut tiles = Self {
            dataset,
            read: read_sample,
            grid,
            decoded: DecodedFiles::new(grid, memory_bytes).into(),
            is_random: false,
            images: Vec::new(),
            draws: Draws::new((0, Keys::unknown())),
        };
        let size_of = |index| {
            Context::with(|context| tiles.open(index, context))
                .map(|whole| whole.image.size())
                .map_err(|error| error.with_samples([index]))
        };
        let sizes: Vec<_> = (0..len).into_par_iter().map(size_of).collect();
        for size in sizes {
            let size = size?;
            tiles.draws.len += grid.tiles_in(size);
            tiles.images.push((size, tiles.draws.len));
        }
        // Each tile has the key of its image.
        let ends = Vec::from_iter(tiles.images.iter().map(|&(_, end)| end));
        let keys = Keys::new(move |index| keys.get(ends.partition_point(|&end| end <= index)));
        Ok(Self { draws: Draws::new((tiles.draws.len, keys)), ..tiles })
    }

    /// Windows of `size` at random places, new in each epoch. Each image gives as many as would cover it.
    pub fn random<I, E>(dataset: D, size: impl Into<Size>) -> Result<Self>
    where
        D: Dataset<I, E>,
        I: IntoSample<Target = T>,
        E: std::error::Error + Send + Sync + 'static,
    {
        Ok(Self { is_random: true, ..Self::grid(dataset, size, 0)? })
    }

    /// See [`Transformed::seed`](super::Transformed::seed).
    #[must_use]
    pub fn seed(mut self, seed: u64) -> Self {
        self.draws.seed = seed;
        self
    }

    /// The index, in the dataset beneath, of the image that the tile at `index` is of.
    ///
    /// # Panics
    /// If `index` is out of range.
    #[doc(hidden)]
    pub fn image_of(&self, index: usize) -> usize {
        assert_in_range(index, self.draws.len);
        self.images.partition_point(|&(_, end)| end <= index)
    }

    /// The indices of an image's tiles.
    ///
    /// # Panics
    /// If `image` is out of range.
    #[doc(hidden)]
    pub fn tiles_of(&self, image: usize) -> Range<usize> {
        assert_in_range(image, self.images.len());
        image.checked_sub(1).map_or(0, |before| self.images[before].1)..self.images[image].1
    }

    /// The dataset of whole images.
    pub fn dataset(&self) -> &D {
        &self.dataset
    }

    fn open(&self, image: usize, context: &Context) -> Result<Sample<T>> {
        let read = || context.deferring_decoding(|| (self.read)(&self.dataset, image));
        by_windows(Some(self.decoded.clone()), read)
    }

    fn cut(&self, index: usize, context: &Context) -> Result<Sample<T>> {
        let image = self.image_of(index);
        let (whole, number) = (self.images[image].0, index - self.tiles_of(image).start);
        let (slack, [_, columns]) = (self.grid.slack(whole), self.grid.counts(whole));
        let [top, left] = if self.is_random {
            let mut rng = random::rng();
            slack.map(|(spare, _)| rng.below(spare + 1))
        } else {
            [(number / columns, slack[0]), (number % columns, slack[1])]
                .map(|(place, (spare, step))| spare.min(place * step))
        };
        let size = [whole.height - slack[0].0, whole.width - slack[1].0];
        let Sample { image, mut target } = self.open(image, context)?;
        let mut image = with_target(image, &mut target, |image, _| image.crop(top, left, size))?;
        drop_unseen_objects(&mut target)?;
        // This is reading, which must not wait until the sample has a core.
        if is_in_windows(&image) {
            image.load()?;
        }
        finish(image, target)
    }
}

impl<D: Send + Sync, T: Target> Dataset<Sample<T>> for Tiles<D, T> {
    fn get(&self, index: usize) -> Result<Sample<T>, DatasetError> {
        self.draws.get(index, |context| self.cut(index, context))
    }

    fn get_many(&self, indices: Vec<usize>) -> Result<Vec<Sample<T>>, DatasetError> {
        each_in_its_scope(&indices, |index| self.get(index))
    }

    fn len(&self) -> usize {
        self.draws.answer_len()
    }
}

/// A tile has the label of its image.
impl<D: Labelled + Sync, T: Target> Tiles<D, T> {
    /// Its labels, given those of the dataset beneath.
    fn own_labels(&self, labels: Vec<usize>) -> Vec<usize> {
        let labels = labels.into_iter().enumerate();
        labels.flat_map(|(image, label)| self.tiles_of(image).map(move |_| label)).collect()
    }
}

impl<D: Labelled + Sync, T: Target> Labelled for Tiles<D, T> {
    fn labels(&self) -> Vec<usize> {
        self.own_labels(self.dataset.labels())
    }

    fn try_labels(&self) -> Result<Vec<usize>> {
        Ok(self.own_labels(self.dataset.try_labels()?))
    }

    fn classes(&self) -> Vec<String> {
        self.dataset.classes()
    }

    fn labels_are_targets(&self) -> bool {
        self.dataset.labels_are_targets()
    }
}

impl<D, T> fmt::Debug for Tiles<D, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tiles")
            .field("size", &self.grid.size)
            .field("len", &self.draws.len)
            .finish_non_exhaustive()
    }
}
