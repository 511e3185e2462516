//! What the threads of a loader share while a device runs its transforms.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::warn;

/// Its presence in a read's context makes steps leave their work on pixels to the batch's device.
#[derive(Debug, Default)]
pub struct Offload {
    /// Whether the dataset's pixels stay on the device from one batch to the next.
    pub keeps_data: bool,
    host_steps: Mutex<Vec<HostStep>>,
}

/// A step that has run on the host, with every step before it, although a device was to run it.
///
/// The steps after it go to the device. Those beneath `cached` always run on the host, and so do the moves of masks, boxes and key points.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct HostStep {
    /// The step's name.
    pub step: String,
    /// Why the device did not run it.
    pub reason: Reason,
    /// The images that it has happened to so far.
    pub images: u64,
}

/// Why a step has run on the host.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// It has no form for a device: `Jpeg`, `AugMix`, `LinearTransformation`, and the transforms of `combined`.
    HostOnly,
    /// It needs the values of the pixels, as `ToTensor` with `min_max` does.
    ReadsPixels,
    /// It makes an image from scratch. A transform of your own that only calls `Image`'s methods and other transforms runs on the device.
    NewImage,
    /// Its input has over 65,536 pixels, and over four times those of its output, so sending the output is cheaper. Over a
    /// megapixel of a tiled TIFF counts too, as do colour changes before a resize under `reduced_scale`. This reason gives no warning.
    LargeInput,
    /// Its input has NaN or infinite values, which a device's filters would spread further than the host's.
    NotFinite,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::HostOnly => "it has no form for a device",
            Self::ReadsPixels => "it reads the values of the pixels",
            Self::NewImage => "it makes a new image",
            Self::LargeInput => "its input is too large to send",
            Self::NotFinite => "its input has NaN or infinite values",
        })
    }
}

impl fmt::Display for HostStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} runs on the host, with every step before it, since {}",
            self.step, self.reason
        )
    }
}

impl Offload {
    /// See [`keeps_data`](Self::keeps_data).
    pub fn new(keeps_data: bool) -> Self {
        Self { keeps_data, ..Self::default() }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<HostStep>> {
        self.host_steps.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Counts one image. The first for a step is a warning, unless the host was merely the cheaper place.
    #[cold]
    pub fn note(&self, step: &str, reason: Reason) {
        let mut steps = self.lock();
        if let Some(known) =
            steps.iter_mut().find(|known| (&*known.step, known.reason) == (step, reason))
        {
            known.images += 1;
            return;
        }
        let first = HostStep { step: step.into(), reason, images: 1 };
        steps.push(first.clone());
        drop(steps);
        if reason != Reason::LargeInput {
            warn(first);
        }
    }

    /// By name.
    pub fn host_steps(&self) -> Vec<HostStep> {
        let mut steps = self.lock().clone();
        steps.sort_by_key(|step| (step.step.clone(), step.reason as u8));
        steps
    }
}
