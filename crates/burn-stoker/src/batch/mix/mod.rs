//! Batchers that blend each image with another of its batch, and their classes likewise.

mod pixels;
mod plan;

use burn::tensor::{Device, FloatDType, Int, Tensor};
use stoker_data::collate::{BatchContext, BatchInfo};

use self::plan::Plan;
use super::route::Route;
use super::upload::{self, Upload};
use super::{ImageBatch, Slot, Staged, TryBatcher, batcher_that_panics};
use crate::dataset::{IntoSample, Sample};
use crate::failure::{argument, incompatible};
use crate::{Layout, Result, Size};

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
struct Mixer {
    num_classes: usize,
    mixup_alpha: f64,
    cutmix_alpha: f64,
    cutmix_p: f64,
    p: f64,
    label_smoothing: f64,
    mode: Option<MixMode>,
    until_epoch: Option<u64>,
    route: Route,
}

impl Mixer {
    fn validate(&self) -> Result<()> {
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
        let mut images = self.route.stage(images, 0, batch, device)?;
        let plan = Plan::draw(self, labels.len(), info.sizes[0], &info.indices, batch.has_copies);
        let is_mixed = pixels::try_on_host(&plan, &mut images);

        let (smoothing, shape) = (self.label_smoothing as f32, [labels.len(), self.num_classes]);
        let mut targets = vec![smoothing / self.num_classes as f32; shape[0] * shape[1]];
        for (position, row) in targets.chunks_exact_mut(self.num_classes).enumerate() {
            let own_share = plan.own_share(position);
            row[labels[position]] += (1.0 - smoothing) * own_share;
            row[labels[plan.partners[position]]] += (1.0 - smoothing) * (1.0 - own_share);
        }
        Ok(Box::new(move |mixer, device| {
            let mix = |values, layout| {
                if is_mixed { values } else { pixels::on_device(&plan, values, layout) }
            };
            let (images, targets) = (
                mixer.route.send_with(images, device, mix),
                upload::tensor(targets, shape, device),
            );
            Ok(ImageBatch::new(images, targets, info))
        }))
    }

    fn apply_to_tensor(
        &self,
        images: Tensor<4>,
        labels: Tensor<1, Int>,
    ) -> Result<(Tensor<4>, Tensor<2>)> {
        self.validate()?;
        let ([count, _, height, width], device) = (images.dims(), images.device());
        if labels.dims() != [count] || images.dims().contains(&0) {
            return Err(argument(format!(
                "the images have the shape {:?}, and there are {} labels; give some images, and a label for each",
                images.dims(),
                labels.dims()[0]
            )));
        }
        let plan = Plan::draw(self, count, Size::new(height, width), &[], false);
        let classes = Tensor::arange(0..self.num_classes as i64, &device).unsqueeze::<2>();
        let (labels, shape) = (labels.cast(classes.dtype()), [count, self.num_classes]);
        let own = labels.unsqueeze_dim::<2>(1).expand(shape).equal(classes.expand(shape)).float();
        let shares = Vec::from_iter((0..count).map(|position| plan.own_share(position)));
        let targets =
            pixels::with_partners(&plan, own, upload::tensor(shares, [count, 1], &device));
        let targets =
            targets * (1.0 - self.label_smoothing) + self.label_smoothing / self.num_classes as f64;
        let dtype = images.dtype();
        let images = pixels::on_device(&plan, images.cast(FloatDType::F32), Layout::Chw);
        Ok((images.cast(dtype), targets))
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
        pub struct $name(Mixer);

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
                self.0.route.upload = upload;
                self
            }

            /// As [`ImageBatcher::dtype`](super::ImageBatcher::dtype).
            pub fn dtype(mut self, dtype: FloatDType) -> Self {
                self.0.route.dtype = Some(dtype);
                self
            }

            /// Mixes `[batch, channels, height, width]` images that are already on their device, with draws from
            /// [`random::rng`](crate::random::rng). The labels are not read back, so one past the classes gets no share.
            pub fn apply_to_tensor(&self, images: Tensor<4>, labels: Tensor<1, Int>) -> Result<(Tensor<4>, Tensor<2>)> {
                self.0.apply_to_tensor(images, labels).map_err(|error| error.with_context(stringify!($name)))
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
                self.0.route.prepare(views, slot, device, true)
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

        batcher_that_panics!($name);
    };
}

mixing_batcher! {
    /// A batcher that blends each image with another, after Zhang and others (2018).
    MixUp, alphas = [1.0, 0.0],
    /// Of the beta distribution that the share is drawn from. The default is 1.
    alpha => mixup_alpha
}

mixing_batcher! {
    /// A batcher that pastes a rectangle of another image into each, after Yun and others (2019).
    CutMix, alphas = [0.0, 1.0],
    /// Of the beta distribution that the share is drawn from. The default is 1.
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
