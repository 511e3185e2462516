//! Batchers that blend each image with the one before it, and their classes likewise.

use burn::tensor::{Device, FloatDType, Tensor};

use super::canvas::Form;
use super::context::{blame, indices_of};
use super::route::{Route, Stacked};
use super::stacking::paths_of;
use super::upload::{self, Upload};
use super::{ImageBatch, Slot, TryBatcher, batcher_that_panics};
use crate::dataset::{IntoSample, Sample};
use crate::failure::{argument, incompatible};
use crate::random::{self, Generator};
use crate::{Image, Layout, Result};

const MAX_CLASSES: usize = 1 << 24;

#[derive(Debug, Clone)]
struct Mixer {
    num_classes: usize,
    mixup_alpha: f64,
    cutmix_alpha: f64,
    cutmix_p: f64,
    p: f64,
    label_smoothing: f64,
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
            .find(|(_, alpha)| !(f64::MIN_POSITIVE..=1e9).contains(alpha))
        {
            return Err(argument(format!(
                "{name}'s alpha is {alpha}; give a number above 0, up to 1e9, or turn it off with p or cutmix_p"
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

    fn mix(&self, samples: Vec<Sample>, device: &Device) -> Result<ImageBatch<Tensor<2>>> {
        self.validate()?;
        let indices = indices_of(samples.len());
        if let Some(position) = samples.iter().position(|sample| sample.target >= self.num_classes)
        {
            let error = incompatible(format!(
                "its label is {}, but num_classes is {}; raise that",
                samples[position].target, self.num_classes
            ));
            return Err(blame(error, &indices, &[position]));
        }
        let (images, labels): (Vec<_>, Vec<_>) =
            samples.into_iter().map(|sample| (sample.image, sample.target)).unzip();
        let (paths, sizes) = (paths_of(&images), images.iter().map(Image::size).collect());
        let origins = images.iter().map(Image::origin).collect();
        let (images, own_share) =
            self.mix_images(self.route.stack(images, 0, &indices, device)?, device);

        let (smoothing, shape) = (self.label_smoothing as f32, [labels.len(), self.num_classes]);
        let mut targets = vec![smoothing / self.num_classes as f32; shape[0] * shape[1]];
        for (position, row) in targets.chunks_exact_mut(self.num_classes).enumerate() {
            row[labels[position]] += (1.0 - smoothing) * own_share;
            row[labels[(position + shape[0] - 1) % shape[0]]] +=
                (1.0 - smoothing) * (1.0 - own_share);
        }
        let targets = upload::tensor(targets, shape, device);
        Ok(ImageBatch { images, targets, indices, paths, sizes, origins })
    }

    /// Also gives the share that each image keeps of itself. The first image's partner is the last.
    fn mix_images(&self, mut stacked: Stacked, device: &Device) -> (Tensor<4>, f32) {
        let (mut rng, count) = (random::rng(), stacked.canvas.shape[0]);
        if count == 1 || !rng.chance(self.p) {
            return (self.route.send(stacked, device), 1.0);
        }
        if rng.chance(self.cutmix_p) {
            let own_share = cut(&mut stacked, rng.dirichlet(self.cutmix_alpha, 2)[0], &mut rng);
            return (self.route.send(stacked, device), own_share);
        }
        let own_share = rng.dirichlet(self.mixup_alpha, 2)[0] as f32;
        if stacked.canvas.form != Form::Bytes {
            blend(stacked.canvas.values_mut(), count, own_share);
        }
        // A blend of bytes is no byte, so the device makes it.
        let blend_there = |values: Tensor<4>| {
            values.clone() * own_share + values.roll_dim(1, 0) * (1.0 - own_share)
        };
        (self.route.send_with(stacked, device, blend_there), own_share)
    }
}

fn blend(values: &mut [f32], count: usize, own_share: f32) {
    let len = values.len() / count;
    let mut previous = values[values.len() - len..].to_vec();
    for image in values.chunks_exact_mut(len) {
        for (value, previous) in image.iter_mut().zip(&mut previous) {
            (*value, *previous) = (*value * own_share + *previous * (1.0 - own_share), *value);
        }
    }
}

/// Pastes a rectangle, and gives the share that is left. The edges may cut it off, so that may rise.
fn cut(Stacked { canvas, layout, .. }: &mut Stacked, own_share: f64, rng: &mut Generator) -> f32 {
    let [count, planes, height, width, pixel_values] = match (canvas.shape, *layout) {
        ([count, channels, height, width], Layout::Chw) => [count, channels, height, width, 1],
        ([count, height, width, channels], _) => [count, 1, height, width, channels],
    };
    let [columns, rows] = [width, height].map(|side| {
        let (centre, reach) =
            (rng.below(side), (0.5 * (1.0 - own_share).sqrt() * side as f64) as usize);
        centre.saturating_sub(reach)..side.min(centre + reach)
    });
    let pixel_bytes = pixel_values * canvas.form.value_bytes();
    let len = planes * height * width * pixel_bytes;
    let bytes = &mut canvas.values_mut::<u8>()[..count * len];
    let mut previous = bytes[(count - 1) * len..].to_vec();
    for image in bytes.chunks_exact_mut(len) {
        for row in
            (0..planes).flat_map(|plane| rows.clone().map(move |y| (plane * height + y) * width))
        {
            let span = (row + columns.start) * pixel_bytes..(row + columns.end) * pixel_bytes;
            image[span.clone()].swap_with_slice(&mut previous[span]);
        }
    }
    1.0 - (rows.len() * columns.len()) as f32 / (height * width) as f32
}

macro_rules! mixing_batcher {
    ($(#[$doc:meta])* $name:ident, cutmix_p = $cutmix_p:literal, $($(#[$setter_doc:meta])* $setter:ident => $field:ident),*) => {
        $(#[$doc])*
        ///
        /// Give it to the loader with [`batcher`](crate::loader::LoaderBuilder::batcher).
        /// The targets are `[batch, classes]` probabilities. A batch of one is left unmixed.
        #[derive(Debug, Clone)]
        #[must_use]
        pub struct $name(Mixer);

        impl $name {
            /// For class indices below `num_classes`.
            pub fn new(num_classes: usize) -> Self {
                Self(Mixer { num_classes, mixup_alpha: 1.0, cutmix_alpha: 1.0, cutmix_p: $cutmix_p, p: 1.0, label_smoothing: 0.0, route: Route::default() })
            }

            /// The probability that a batch is mixed at all. The default is 1.
            pub fn p(self, p: f64) -> Self {
                Self(Mixer { p, ..self.0 })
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

            fn prepare(&self, item: &mut I, slot: Slot<'_>) -> Result<()> {
                let views = item.image_mut().map(std::slice::from_mut).unwrap_or_default();
                self.0.route.prepare(views, slot, true)
            }

            fn try_batch(&self, items: Vec<I>, device: &Device) -> Result<Self::Batch> {
                self.0.mix(I::into_samples(items)?, device).map_err(|error| error.with_context(stringify!($name)))
            }
        }

        batcher_that_panics!($name);
    };
}

mixing_batcher! {
    /// A batcher that blends each image with the one before it, after Zhang and others (2018).
    MixUp, cutmix_p = 0.0,
    /// Of the beta distribution that the share is drawn from. The default is 1.
    alpha => mixup_alpha
}

mixing_batcher! {
    /// A batcher that pastes a rectangle of the image before into each, after Yun and others (2019).
    CutMix, cutmix_p = 1.0,
    /// Of the beta distribution that the share is drawn from. The default is 1.
    alpha => cutmix_alpha
}

mixing_batcher! {
    /// A batcher that does [`MixUp`] to some batches and [`CutMix`] to the others.
    MixUpOrCutMix, cutmix_p = 0.5,
    /// MixUp's alpha. The default is 1.
    mixup_alpha => mixup_alpha,
    /// CutMix's alpha. The default is 1.
    cutmix_alpha => cutmix_alpha,
    /// The probability of CutMix. The default is 0.5.
    cutmix_p => cutmix_p
}
