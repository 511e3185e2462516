//! Batchers that blend each image with the one before it, and their classes likewise.

use burn::tensor::{Device, Tensor, TensorData};
use stoker_core::stopwatch::{Stage, in_stage};

use super::canvas::Form;
use super::context::{blame, indices_of};
use super::stacking::{Stacker, check_alike, paths_of};
use super::upload::Backend;
use super::{ImageBatch, Slot, TryBatcher, batcher_that_panics};
use crate::dataset::{IntoSample, Sample};
use crate::failure::{argument, incompatible};
use crate::random::{self, Generator};
use crate::{Layout, Result, Size};

const MAX_CLASSES: usize = 1 << 24;

#[derive(Debug, Clone)]
struct Mixer {
    num_classes: usize,
    mixup_alpha: f64,
    cutmix_alpha: f64,
    cutmix_p: f64,
    p: f64,
    label_smoothing: f64,
    stacker: Stacker,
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
        let first = check_alike(&images, &indices)?;
        let (size, channels, layout, paths) =
            (first.size(), first.channels(), first.layout(), paths_of(&images));
        let mut canvas =
            self.stacker.stack(images, 0, Form::Floats(Backend::of(device)), &indices, device)?;
        let (values, mut rng) = (canvas.values_mut(), random::rng());
        let own_share = if labels.len() == 1 || !rng.chance(self.p) {
            1.0
        } else if rng.chance(self.cutmix_p) {
            cut(values, size, channels, layout, rng.dirichlet(self.cutmix_alpha, 2)[0], &mut rng)
        } else {
            blend(values, labels.len(), rng.dirichlet(self.mixup_alpha, 2)[0] as f32)
        };

        let (smoothing, shape) = (self.label_smoothing as f32, [labels.len(), self.num_classes]);
        let mut targets = vec![smoothing / self.num_classes as f32; shape[0] * shape[1]];
        for (position, row) in targets.chunks_exact_mut(self.num_classes).enumerate() {
            row[labels[position]] += (1.0 - smoothing) * own_share;
            row[labels[(position + shape[0] - 1) % shape[0]]] +=
                (1.0 - smoothing) * (1.0 - own_share);
        }
        let sizes = vec![size; labels.len()];
        Ok(ImageBatch {
            images: in_stage(Stage::Upload, || {
                canvas.into_tensor(device.settings().float_dtype, device)
            }),
            targets: Tensor::from_data(TensorData::new(targets, shape), device),
            indices,
            paths,
            sizes,
        })
    }
}

/// Gives the share that each image keeps of itself. The first image's partner is the last.
fn blend(values: &mut [f32], count: usize, own_share: f32) -> f32 {
    let len = values.len() / count;
    let mut previous = values[values.len() - len..].to_vec();
    for image in values.chunks_exact_mut(len) {
        for (value, previous) in image.iter_mut().zip(&mut previous) {
            (*value, *previous) = (*value * own_share + *previous * (1.0 - own_share), *value);
        }
    }
    own_share
}

/// Like [`blend`], by pasting a rectangle. Its edges may cut it off, so the share may rise.
fn cut(
    values: &mut [f32],
    Size { height, width, .. }: Size,
    channels: usize,
    layout: Layout,
    own_share: f64,
    rng: &mut Generator,
) -> f32 {
    let [columns, rows] = [width, height].map(|side| {
        let (centre, reach) =
            (rng.below(side), (0.5 * (1.0 - own_share).sqrt() * side as f64) as usize);
        centre.saturating_sub(reach)..side.min(centre + reach)
    });
    let (planes, pixel_len) = if layout == Layout::Chw { (channels, 1) } else { (1, channels) };
    let len = height * width * channels;
    let mut previous = values[values.len() - len..].to_vec();
    for image in values.chunks_exact_mut(len) {
        for row in
            (0..planes).flat_map(|plane| rows.clone().map(move |y| (plane * height + y) * width))
        {
            let span = (row + columns.start) * pixel_len..(row + columns.end) * pixel_len;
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
                Self(Mixer { num_classes, mixup_alpha: 1.0, cutmix_alpha: 1.0, cutmix_p: $cutmix_p, p: 1.0, label_smoothing: 0.0, stacker: Stacker::default() })
            }

            /// The probability that a batch is mixed at all. The default is 1.
            pub fn p(self, p: f64) -> Self {
                Self(Mixer { p, ..self.0 })
            }

            /// The share of each target to spread evenly over all classes. The default is 0.
            pub fn label_smoothing(self, label_smoothing: f64) -> Self {
                Self(Mixer { label_smoothing, ..self.0 })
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
                self.0.stacker.prepare(views, slot, |_| Some(Form::Floats(Backend::of(slot.device))))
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
