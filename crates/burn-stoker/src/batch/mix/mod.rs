//! Batchers that blend each image with another of its batch, and their classes likewise.

pub(super) mod pixels;
pub(super) mod plan;

use stoker_data::collate::{BatchContext, BatchInfo};

use self::plan::Plan;
use super::library::{Device, FloatDType, HostArray, Tensor};
use super::route::Route;
use super::stacker::Upload;
use super::upload;
use super::{ImageBatch, Slot, Staged, TryBatcher};
use crate::Result;
use crate::dataset::{IntoSample, Sample};
use crate::failure::{argument, incompatible};

const MAX_CLASSES: usize = 1 << 24;

/// Which images share one draw of whether, how and how much they are mixed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MixMode {
    /// All of a batch.
    #[default]
    Batch,
    /// Two partners.
    Pair,
    /// None: each has its own.
    Element,
}

#[derive(Debug, Clone)]
pub(super) struct Mixer {
    pub num_classes: usize,
    mixup_alpha: f64,
    cutmix_alpha: f64,
    cutmix_p: f64,
    p: f64,
    pub label_smoothing: f64,
    mode: Option<MixMode>,
    until_epoch: Option<u64>,
    route: Route,
}

impl Mixer {
    pub fn validate(&self) -> Result<()> {
        let shares =
            [("p", self.p), ("cutmix_p", self.cutmix_p), ("label_smoothing", self.label_smoothing)];
        if let Some((name, value)) =
            shares.into_iter().find(|(_, value)| !(0.0..=1.0).contains(value))
        {
            return Err(argument(format!("{name} is {value}; give a number from 0 to 1")));
        }
        if let Some((name, alpha)) = [("MixUp", self.mixup_alpha), ("CutMix", self.cutmix_alpha)]
            .into_iter()
            .find(|(_, alpha)| *alpha != 0.0 && !(f64::MIN_POSITIVE..=1e9).contains(alpha))
        {
            return Err(argument(format!(
                "{name}'s alpha is {alpha}; give a number up to 1e9, or 0 to turn it off"
            )));
        }
        if !(1..=MAX_CLASSES).contains(&self.num_classes) {
            return Err(argument(format!(
                "num_classes is {}; give 1 to {MAX_CLASSES}",
                self.num_classes
            )));
        }
        Ok(())
    }

    fn stage(
        &self,
        samples: Vec<Sample>,
        batch: &BatchContext,
        device: &Device,
    ) -> Result<Staged<Self, ImageBatch<Tensor<2>>>> {
        self.validate()?;
        if let Some(position) = samples.iter().position(|sample| sample.target >= self.num_classes)
        {
            let error = incompatible(format!(
                "its label is {}, but num_classes is {}; raise that",
                samples[position].target, self.num_classes
            ));
            return Err(batch.blame(error, samples.len(), &[position]));
        }
        let (images, labels): (Vec<_>, Vec<_>) =
            samples.into_iter().map(|sample| (sample.image, sample.target)).unzip();
        let info = BatchInfo::new(images.len(), images.iter(), batch);
        let mut images = self.route.stage(vec![images], 0, batch, device)?.remove(0);
        let plan = Plan::draw(self, labels.len(), info.sizes[0], &info.indices, batch.has_copies);
        let is_mixed = pixels::try_on_host(&plan, &mut images);

        let (smoothing, shape) =
            (self.label_smoothing as f32, vec![labels.len(), self.num_classes]);
        let even = std::iter::repeat_n(smoothing / self.num_classes as f32, shape[0] * shape[1]);
        let mut targets = HostArray::<f32>::collect(shape, even)?;
        let rows: &mut [f32] = targets.values.as_mut();
        for (position, row) in rows.chunks_exact_mut(self.num_classes).enumerate() {
            let own_share = plan.own_share(position);
            row[labels[position]] += (1.0 - smoothing) * own_share;
            row[labels[plan.partners[position]]] += (1.0 - smoothing) * (1.0 - own_share);
        }
        Ok(Box::new(move |mixer, device| {
            let mix = |values, layout| {
                if is_mixed { values } else { pixels::on_device(&plan, values, layout) }
            };
            let (images, targets) =
                (mixer.route.send(images, device, mix), upload::array(targets, device));
            Ok(ImageBatch::new(images, targets, info))
        }))
    }
}

macro_rules! mixing_batcher {
    ($(#[$doc:meta])* $name:ident, alphas = [$mixup:literal, $cutmix:literal], $($(#[$setter_doc:meta])* $setter:ident => $field:ident),*) => {
        $(#[$doc])*
        ///
        /// Give it to the loader with [`batcher`](crate::loader::LoaderBuilder::batcher).
        /// The targets are `[batch, classes]` probabilities. A batch of one is left unmixed.
        ///
        /// An image's partner is the one before it. With a [`mode`](Self::mode), or under a
        /// [`RepeatedSampler`](crate::sampler::RepeatedSampler), images go in pairs, and never with a copy of
        /// their own sample. One image of an odd batch then stays as it is.
        #[derive(Debug, Clone)]
        #[must_use]
        pub struct $name(pub(super) Mixer);

        impl $name {
            /// For class indices below `num_classes`.
            pub fn new(num_classes: usize) -> Self {
                Self(Mixer { num_classes, mixup_alpha: $mixup, cutmix_alpha: $cutmix, cutmix_p: 0.5, p: 1.0,
                    label_smoothing: 0.0, mode: None, until_epoch: None, route: Route::default() })
            }

            /// The probability of mixing at all. The default is 1.
            pub fn p(self, p: f64) -> Self {
                Self(Mixer { p, ..self.0 })
            }

            /// Which images share a draw, as in timm. By default the whole batch does.
            pub fn mode(self, mode: MixMode) -> Self {
                Self(Mixer { mode: Some(mode), ..self.0 })
            }

            /// Mixes nothing from this epoch on, counted from 0. The targets are still smoothed.
            pub fn until_epoch(self, epoch: u64) -> Self {
                Self(Mixer { until_epoch: Some(epoch), ..self.0 })
            }

            /// The share of each target to spread evenly over all classes. The default is 0.
            pub fn label_smoothing(self, label_smoothing: f64) -> Self {
                Self(Mixer { label_smoothing, ..self.0 })
            }

            /// As [`ImageBatcher::upload`](super::ImageBatcher::upload).
            pub fn upload(mut self, upload: Upload) -> Self {
                self.0.route.stacker.upload = upload;
                self
            }

            /// As [`ImageBatcher::dtype`](super::ImageBatcher::dtype).
            pub fn dtype(mut self, dtype: FloatDType) -> Self {
                self.0.route.dtype = Some(dtype);
                self
            }

            $(
                $(#[$setter_doc])*
                pub fn $setter(self, $setter: f64) -> Self {
                    Self(Mixer { $field: $setter, ..self.0 })
                }
            )*
        }

        impl<I: IntoSample<Target = usize>> TryBatcher<I> for $name {
            type Batch = ImageBatch<Tensor<2>>;

            fn validate(&self) -> Result<()> {
                self.0.validate().map_err(|error| error.with_context(stringify!($name)))
            }

            fn prepare(&self, item: &mut I, slot: Slot<'_>, device: &Device) -> Result<()> {
                let views = item.image_mut().map(std::slice::from_mut).unwrap_or_default();
                self.0.route.stacker.prepare(views, slot, device, true)
            }

            fn stage(&self, items: Vec<I>, batch: &BatchContext, device: &Device) -> Result<Staged<Self, Self::Batch>> {
                let staged = self.0.stage(I::into_samples(items)?, batch, device);
                let staged = staged.map_err(|error| error.with_context(stringify!($name)))?;
                Ok(Box::new(move |batcher, device| staged(&batcher.0, device)))
            }

            fn try_batch(&self, items: Vec<I>, device: &Device) -> Result<Self::Batch> {
                let samples = I::into_samples(items)?;
                <Self as TryBatcher<Sample>>::stage(self, samples, &BatchContext::current(), device)?(self, device)
            }
        }
    };
}

mixing_batcher! {
    /// A batcher that blends each image with another, after Zhang and others (2018).
    ///
    /// ```
    /// # use burn_stoker::prelude::*;
    /// # let dataset = ArrayDataset::new(ndarray::Array4::<u8>::zeros((10, 8, 8, 3)), 0..10)?.transform_first(ToTensor::new());
    /// let loader = Loader::builder(dataset).batch_size(4).batcher(MixUp::new(10).alpha(0.2)).build()?;
    /// assert_eq!(loader.iter().next().unwrap()?.targets.dims(), [4, 10]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    MixUp, alphas = [1.0, 0.0],
    /// The parameter of the beta distribution that the share is drawn from. The default is 1.
    alpha => mixup_alpha
}

mixing_batcher! {
    /// A batcher that pastes a rectangle of another image into each, after Yun and others (2019).
    CutMix, alphas = [0.0, 1.0],
    /// The parameter of the beta distribution that the share is drawn from. The default is 1.
    alpha => cutmix_alpha
}

mixing_batcher! {
    /// A batcher that does [`MixUp`] to some batches and [`CutMix`] to the others.
    MixUpOrCutMix, alphas = [1.0, 1.0],
    /// MixUp's alpha. The default is 1, and 0 leaves only CutMix.
    mixup_alpha => mixup_alpha,
    /// CutMix's alpha. The default is 1, and 0 leaves only MixUp.
    cutmix_alpha => cutmix_alpha,
    /// The probability of CutMix. The default is 0.5.
    cutmix_p => cutmix_p
}
