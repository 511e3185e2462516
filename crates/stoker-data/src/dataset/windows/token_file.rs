//! Flat files of token ids, and the windows that a language model trains on.

use std::fmt;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use burn_dataset::{Dataset, DatasetError};
use ndarray::Array1;
use stoker_store::shards::BLOCK_BYTES;
use stoker_store::{Object, Storage, Tree};

use super::item::Window;
use super::layout::{Layout, Slider, SlidingWindow};
use super::token_format::{Encoding, TokenFormat};
use crate::Result;
use crate::dataset::draws::each_in_its_scope;
use crate::dataset::keys::SampleKey;
use crate::dataset::{Blocks, Sharded, Share};
use crate::failure::{argument, bad_file};

/// A flat file of token ids, on a disk or at a URL, or a part of one. It is never loaded whole.
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let [train, valid] = TokenFile::open("tokens.bin", TokenFormat::U16)?.split([0.99, 0.01])?;
/// let train = train.windows(SlidingWindow::new(1024).random_start(true))?;
/// # use burn_stoker::dataset::Window;
/// let Window { input, target } = train.get(0)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// [`Joined::unmatched`](crate::dataset::Joined::unmatched) joins the windows of several files. A loader's saved state hashes every
/// window's position once, so prefer a random start to a stride of 1. For very many windows take a
/// [`PermutationSampler`](crate::sampler::PermutationSampler).
#[derive(Clone)]
pub struct TokenFile {
    file: Arc<dyn Object>,
    encoding: Encoding,
    /// The file's tokens that this part has.
    part: Range<usize>,
}

impl TokenFile {
    /// Reads the start of the file alone.
    ///
    /// # Errors
    /// If the file is missing, or is not of that format.
    pub fn open(path: impl AsRef<Path>, format: TokenFormat) -> Result<Self> {
        Self::open_with(path, format, &Storage::default())
    }

    /// Like [`open`](Self::open), with the credentials and the disk cache of `storage`.
    pub fn open_with(
        path: impl AsRef<Path>,
        format: TokenFormat,
        storage: &Storage,
    ) -> Result<Self> {
        let tree = Tree::new(storage);
        let file = tree.open(&tree.enter(path.as_ref()))?;
        let encoding = Encoding::of(&*file, format)?;
        Ok(Self { file, encoding, part: 0..encoding.count })
    }

    /// The number of tokens.
    pub fn len(&self) -> usize {
        self.part.len()
    }

    /// Whether there are no tokens.
    pub fn is_empty(&self) -> bool {
        self.part.is_empty()
    }

    /// Divides the tokens into parts that follow each other, so that no window has tokens of two.
    ///
    /// # Errors
    /// If the shares do not add up to the whole.
    pub fn split<S: Share, const N: usize>(&self, shares: [S; N]) -> Result<[Self; N]> {
        let (lengths, mut end) = (S::lengths(&shares, self.len())?, self.part.start);
        Ok(std::array::from_fn(|part| {
            end += lengths[part];
            Self { part: end - lengths[part]..end, ..self.clone() }
        }))
    }

    /// The dataset of windows of this length, or of a [`SlidingWindow`].
    ///
    /// # Errors
    /// If there are too few tokens for one window.
    pub fn windows(&self, window: impl Into<SlidingWindow>) -> Result<TokenWindows> {
        let layout = Layout::new(window.into(), 1, [self.len()], ["files", "tokens"])
            .map_err(|error| error.with_path(self.file.path()))?;
        // A window is known by its file and its place, so another part of the file has other keys.
        let (of_file, first) = (SampleKey::of_file(self.file.path()), self.part.start);
        let key = move |_, start| {
            let place = Some((first + start) as u64);
            of_file.beside(SampleKey { location: place, file: place, ..SampleKey::default() })
        };
        Ok(TokenWindows { tokens: self.clone(), slider: Slider::new(layout, false, key) })
    }

    /// The tokens at these positions, counted from the start of this part.
    ///
    /// # Errors
    /// If the range runs past the end, if the file cannot be read, or if a token is negative or past `u32::MAX`.
    pub fn read(&self, range: Range<usize>) -> Result<Vec<u32>> {
        let (path, len) = (self.file.path(), self.len());
        if range.start > range.end || range.end > len {
            let cause = format!("it has no tokens {range:?}; ask for some of its {len}");
            return Err(argument(cause).with_path(path));
        }
        let (Encoding { start, width, .. }, first) = (self.encoding, self.part.start);
        let offset = |position: usize| start + (first + position) as u64 * width as u64;
        let bytes = self.file.read(offset(range.start)..offset(range.end))?;
        self.encoding.decode(&bytes).map_err(|bad| {
            let position = first + range.start + bad;
            let cause = format!(
                "its token {position} is negative or past {}; write the file with valid ids only",
                u32::MAX
            );
            bad_file(path, cause)
        })
    }
}

impl fmt::Debug for TokenFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TokenFile")
            .field("path", &self.file.path())
            .field("tokens", &self.part)
            .finish_non_exhaustive()
    }
}

/// The dataset that [`TokenFile::windows`] makes. An item is a [`Window`], whose target is the token after each of
/// its input's. [`Joined::unmatched`](crate::dataset::Joined::unmatched) joins those of several files.
#[derive(Clone)]
pub struct TokenWindows {
    tokens: TokenFile,
    slider: Slider,
}

impl Dataset<Window<Array1<u32>>> for TokenWindows {
    fn get(&self, index: usize) -> Result<Window<Array1<u32>>, DatasetError> {
        self.slider.get(index, |_, positions, context| {
            context.permits().inspect(|permits| permits.begin_reading(self.tokens.file.path()));
            let mut tokens = self.tokens.read(positions.span.clone())?;
            if positions.dilation > 1 {
                tokens = tokens.into_iter().step_by(positions.dilation).collect();
            }
            let target = tokens[1..].to_vec().into();
            tokens.pop();
            Ok(Window { input: tokens.into(), target })
        })
    }

    fn get_many(&self, indices: Vec<usize>) -> Result<Vec<Window<Array1<u32>>>, DatasetError> {
        each_in_its_scope(&indices, |index| self.get(index))
    }

    fn len(&self) -> usize {
        self.slider.answer_len()
    }
}

impl Sharded for TokenWindows {
    fn blocks(&self) -> Result<Blocks> {
        let (layout, width) = (&self.slider.layout, self.tokens.encoding.width);
        let stride_bytes = (layout.stride() as u64).saturating_mul(width as u64);
        let in_a_block = (BLOCK_BYTES / stride_bytes).max(1) as usize;
        let counts =
            (0..layout.len()).step_by(in_a_block).map(|at| in_a_block.min(layout.len() - at));
        Ok(Blocks::new(counts.map(|count| (count, (count as u64 * stride_bytes).min(BLOCK_BYTES)))))
    }
}

impl fmt::Debug for TokenWindows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TokenWindows")
            .field("tokens", &self.tokens)
            .field("len", &self.slider.layout.len())
            .finish_non_exhaustive()
    }
}
