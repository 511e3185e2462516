use super::{Compose, Transform};
use crate::failure::argument;
use crate::target::Targets;
use crate::{Image, Result, random};

/// Runs another transform as the epochs go by, for progressive resizing or a growing magnitude.
///
/// It goes by each sample's own [epoch](random::epoch), so the change comes at the right batch however
/// far the loader works ahead, and after a resume.
///
/// ```
/// # extern crate stoker_vision as burn_stoker;
/// use burn_stoker::transform::*;
///
/// let crops = Schedule::new(RandomResizedCrop::new(128)).from_epoch(60, RandomResizedCrop::new(224));
/// let policy = Schedule::over(0..=15, |epoch| RandAugment::new().magnitude(epoch as usize));
/// Compose::new().then(crops).then(policy).validate()?;
/// # Ok::<(), burn_stoker::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Schedule {
    pub(super) transforms: Compose,
    /// At which each of them takes over.
    pub(super) epochs: Vec<u64>,
}

impl Schedule {
    /// Starts with `transform`, in epoch 0.
    pub fn new(transform: impl Transform) -> Self {
        Self { transforms: Compose::new().then(transform), epochs: vec![0] }
    }

    /// A transform from each of `epochs` on, which start at 0 and rise. The last one stays.
    pub fn over<T: Transform>(
        epochs: impl IntoIterator<Item = u64>,
        transform: impl FnMut(u64) -> T,
    ) -> Self {
        let epochs = Vec::from_iter(epochs);
        let transforms = epochs.iter().copied().map(transform).fold(Compose::new(), Compose::then);
        Self { transforms, epochs }
    }

    /// Runs `transform` in place of the earlier ones from `epoch` on.
    #[must_use]
    pub fn from_epoch(mut self, epoch: u64, transform: impl Transform) -> Self {
        self.epochs.push(epoch);
        Self { transforms: self.transforms.then(transform), ..self }
    }

    fn check_epochs(&self) -> Result<()> {
        let (epochs, steps) = (&self.epochs, self.transforms.steps.len());
        if epochs.len() == steps && epochs.first() == Some(&0) && epochs.is_sorted_by(|a, b| a < b)
        {
            return Ok(());
        }
        Err(argument(format!(
            "epochs is {epochs:?}; give one for each of the {steps} transforms, starting at 0 and rising"
        )))
    }
}

impl Transform for Schedule {
    transform_by_transform_with!();

    fn transform_with(&self, image: Image, targets: &mut Targets<'_>) -> Result<Image> {
        self.check_epochs()?;
        let epoch = random::epoch();
        self.transforms.run(
            self.epochs.partition_point(|&start| start <= epoch) - 1,
            image,
            targets,
        )
    }

    fn validate(&self) -> Result<()> {
        self.check_epochs().and_then(|()| self.transforms.validate())
    }
}
