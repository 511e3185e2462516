//! What a loader needs from burn's `SupervisedTraining`, which tells it nothing.

use burn::train::{LearnerModel, SupervisedTraining};

use crate::loader::Loader;

/// Resuming a `SupervisedTraining` together with its loader. It needs the feature `train`.
pub trait SupervisedTrainingExt {
    /// Goes on after epoch `checkpoint`, counted from 1, with the model, the optimizer and the
    /// loader's order, draws and schedules. burn's own `checkpoint` would repeat the loader's first epoch.
    ///
    /// `loader` is the one that the training was given, or a clone of it. If the validation loader
    /// shuffles or augments, call this with that one too.
    #[must_use]
    fn resume<O: Send + 'static>(self, checkpoint: usize, loader: &Loader<O>) -> Self;
}

impl<M: LearnerModel> SupervisedTrainingExt for SupervisedTraining<M> {
    fn resume<O: Send + 'static>(self, checkpoint: usize, loader: &Loader<O>) -> Self {
        loader.set_epoch(checkpoint as u64);
        self.checkpoint(checkpoint)
    }
}
