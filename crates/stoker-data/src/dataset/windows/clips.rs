//! Windows over the frames of videos, each of which is a folder of images.

use std::cmp::Ordering;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use burn_dataset::{Dataset, DatasetError};

use super::layout::{Layout, Slider, SlidingWindow};
use crate::dataset::deferred::note_images;
use crate::dataset::draws::each_in_its_scope;
use crate::dataset::keys::len_and_keys;
use crate::dataset::{Frames, IntoSample, Labelled, Paths, Sample, read_sample};
use crate::failure::argument;
use crate::groups::indices_by_key;
use crate::{Result, random};

/// Clips of the images in a dataset, where each folder is a video. An item is the [`Frames`] of a clip, and the
/// first frame's target.
///
/// Frames are in the natural order of their names, so `2.jpg` comes before `10.jpg`. A pipeline on the clips
/// draws once for each, and gives each frame noise of its own. All frames of a clip are read with one random
/// state, so a pipeline beneath gives them the same crop, flip and colours too, and the same noise.
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// // The files are such as `videos/diving/clip_7/12.jpg`.
/// let clips = Clips::new(ImageFolder::open("videos")?, SlidingWindow::new(16).random_start(true))?;
/// let (frames, class) = clips.transform_first(RandomResizedCrop::new(112)).get(0)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Clips<D, T = usize> {
    dataset: D,
    read: fn(&D, usize) -> Result<Sample<T>>,
    /// The indices of each video's frames, in order.
    videos: Arc<[Vec<usize>]>,
    slider: Slider,
}

impl<D, T> Clips<D, T> {
    /// Clips of this many frames, or of a [`SlidingWindow`]. No image is read. A warning counts the videos that
    /// are too short for a clip.
    ///
    /// # Errors
    /// If all are too short, or if a frame has no file.
    pub fn new<I, E>(frames: D, window: impl Into<SlidingWindow>) -> Result<Self>
    where
        D: Dataset<I, E> + Paths,
        I: IntoSample<Target = T>,
        E: std::error::Error + Send + Sync + 'static,
    {
        let (len, keys) = len_and_keys(|| frames.len());
        let path_of = |index| {
            frames.path_of(index).ok_or_else(|| {
                argument(
                    "it has no file, so its video is not known; make clips of images in folders",
                )
                .with_samples([index])
            })
        };
        let paths = (0..len).map(path_of).collect::<Result<Vec<_>>>()?;
        let mut videos = indices_by_key(paths.iter().map(|path| path.parent()));
        for video in &mut videos {
            video.sort_by(|&one, &other| natural_order(&paths[one], &paths[other]));
        }
        let videos: Arc<[_]> = videos.into();
        let layout =
            Layout::new(window.into(), 0, videos.iter().map(Vec::len), ["videos", "frames"])?;
        let own = videos.clone();
        let slider = Slider::new(layout, true, move |video, start| keys.get(own[video][start]));
        Ok(Self { dataset: frames, read: read_sample, videos, slider })
    }

    /// The number of each clip's video, for averaging predictions or as the groups of a split.
    pub fn videos(&self) -> Vec<usize> {
        (0..self.slider.layout.len()).map(|index| self.slider.layout.locate(index).0).collect()
    }

    /// The dataset of frames.
    pub fn dataset(&self) -> &D {
        &self.dataset
    }

    /// Before any random shift.
    fn first_frame(&self, index: usize) -> usize {
        let (video, start) = self.slider.layout.locate(index);
        self.videos[video][start]
    }
}

/// Compares file names with each run of digits as a number.
fn natural_order(one: &Path, other: &Path) -> Ordering {
    fn pieces(path: &Path) -> impl Iterator<Item = (u8, usize, &[u8])> {
        let name = path.file_stem().unwrap_or_default().as_encoded_bytes();
        name.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()).map(|piece| {
            // Without their zeros, the longer of two numbers is the larger, however long they are.
            let digits = &piece[piece.iter().take_while(|&&byte| byte == b'0').count()..];
            (if piece[0].is_ascii_digit() { b'0' } else { piece[0] }, digits.len(), digits)
        })
    }
    pieces(one).cmp(pieces(other)).then_with(|| one.cmp(other))
}

impl<D: Send + Sync, T> Dataset<(Frames, T)> for Clips<D, T> {
    fn get(&self, index: usize) -> Result<(Frames, T), DatasetError> {
        self.slider.get(index, |video, positions, context| {
            let (scope, mut frames, mut first_target) = (random::fork(), Vec::new(), None);
            for frame in positions.iter().map(|position| self.videos[video][position]) {
                let Sample { image, target } = scope.enter(|| (self.read)(&self.dataset, frame))?;
                frames.push(image);
                first_target.get_or_insert(target);
            }
            note_images(context, &frames);
            Ok((Frames::new(frames)?, first_target.expect("a clip has a frame")))
        })
    }

    fn get_many(&self, indices: Vec<usize>) -> Result<Vec<(Frames, T)>, DatasetError> {
        each_in_its_scope(&indices, |index| self.get(index))
    }

    fn len(&self) -> usize {
        self.slider.answer_len()
    }
}

/// A clip has the label of its first frame, before any random shift.
impl<D: Labelled, T> Clips<D, T> {
    /// Its labels, given those of the dataset beneath.
    fn own_labels(&self, labels: Vec<usize>) -> Vec<usize> {
        (0..self.slider.layout.len()).map(|index| labels[self.first_frame(index)]).collect()
    }
}

impl<D: Labelled, T> Labelled for Clips<D, T> {
    fn labels(&self) -> Vec<usize> {
        self.own_labels(self.dataset.labels())
    }

    fn try_labels(&self) -> Result<Vec<usize>> {
        Ok(self.own_labels(self.dataset.try_labels()?))
    }

    fn classes(&self) -> Vec<String> {
        self.dataset.classes()
    }
}

/// A clip has the path of its first frame, before any random shift.
impl<D: Paths, T> Paths for Clips<D, T> {
    fn path_of(&self, index: usize) -> Option<PathBuf> {
        self.dataset.path_of(self.first_frame(index))
    }
}

impl<D, T> fmt::Debug for Clips<D, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Clips")
            .field("videos", &self.videos.len())
            .field("len", &self.slider.layout.len())
            .finish_non_exhaustive()
    }
}
