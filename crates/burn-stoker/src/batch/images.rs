use std::fmt;
use std::path::PathBuf;

use burn::tensor::{Device, FloatDType, Int, Tensor};
use stoker_vision::internal::{fit_target, render_batch, render_batch_as_bytes};

use super::canvas::Canvas;
use super::indices::{blame, indices_of};
use super::pool::BufferPool;
use super::upload::{self, Backend, Upload};
use super::{Collate, TryBatcher, batcher_that_panics};
use crate::dataset::{IntoSample, MultiView};
use crate::failure::{argument, incompatible};
use crate::tensor::require_floats;
use crate::transform::{Pad, Transform};
use crate::{Image, Result, Setting, Size, timing};

/// Images and their targets on a device. The targets are class indices by default.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ImageBatch<T = Tensor<1, Int>> {
    /// `[batch, channels, height, width]`, unless ToTensor was given another layout.
    pub images: Tensor<4>,
    /// See [`Collate`].
    pub targets: T,
    /// Each sample's index in the loader's data set. It is empty under burn's own loader, which
    /// does not tell a batcher the indices.
    pub indices: Vec<usize>,
    /// Each image's file, if it has one. Unlike the index, it is the same through any subset or wrapper.
    pub paths: Vec<Option<PathBuf>>,
    /// Each image's size before [`ImageBatcher::pad_to_multiple`] padded it.
    pub sizes: Vec<Size>,
}

/// The views of a batch of images, and their targets.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct MultiViewBatch<T = Tensor<1, Int>> {
    /// A tensor for each view. They may differ in size.
    pub views: Vec<Tensor<4>>,
    /// See [`Collate`].
    pub targets: T,
    /// As [`ImageBatch::indices`].
    pub indices: Vec<usize>,
    /// As [`ImageBatch::paths`].
    pub paths: Vec<Option<PathBuf>>,
    /// For each view, as [`ImageBatch::sizes`].
    pub sizes: Vec<Vec<Size>>,
}

/// The loader's default batcher. It renders each image straight into its place in one buffer, and
/// uploads that once.
///
/// As a burn `Batcher` it panics where [`try_batch`](TryBatcher::try_batch) gives an error.
#[derive(Clone, Default)]
pub struct ImageBatcher {
    buffers: BufferPool,
    pad_to_multiple: Option<usize>,
    upload: Upload,
    dtype: Option<FloatDType>,
}

impl ImageBatcher {
    /// A batcher of f32 images that all have one shape.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes images of different sizes, and pads them with zeros at the right and bottom to the
    /// batch's largest sides, rounded up to a multiple of `multiple`. Masks get their own fill.
    #[must_use]
    pub fn pad_to_multiple(self, multiple: usize) -> Self {
        Self { pad_to_multiple: Some(multiple), ..self }
    }

    fn padded_size(&self, sizes: &[Size]) -> Result<Option<Size>> {
        let Some(multiple) = self.pad_to_multiple else { return Ok(None) };
        let largest = |side: fn(&Size) -> usize| {
            sizes.iter().map(side).max().unwrap_or(0).checked_next_multiple_of(multiple)
        };
        let size = largest(|size| size.height).zip(largest(|size| size.width));
        size.map(|size| Some(size.into()))
            .ok_or_else(|| argument("pad_to_multiple is 0; give 1 to pad no further than needed"))
    }

    /// What to send to the device. By default an accelerator gets bytes where it can.
    #[must_use]
    pub fn upload(self, upload: Upload) -> Self {
        Self { upload, ..self }
    }

    /// The type of the images on the device, such as `F16`. The default is the device's own.
    #[must_use]
    pub fn dtype(self, dtype: FloatDType) -> Self {
        Self { dtype: Some(dtype), ..self }
    }

    /// Finished values, in host memory that suits the device.
    pub(super) fn render<'a>(
        &self,
        images: impl Images<'a>,
        indices: &[usize],
        backend: Backend,
        device: &Device,
    ) -> Result<Canvas> {
        let mut canvas =
            Canvas::new(shape_of(images.clone(), indices)?, backend, device, &self.buffers);
        render_into(images, indices, canvas.values_mut())?;
        Ok(canvas)
    }

    fn stack<'a>(
        &self,
        images: impl Images<'a>,
        indices: &[usize],
        device: &Device,
    ) -> Result<Tensor<4>> {
        let (backend, dtype) =
            (Backend::of(device), self.dtype.unwrap_or_else(|| device.settings().float_dtype));
        if self.dtype.is_some() && !device.supports_dtype(dtype) {
            return Err(argument(format!(
                "{device:?} cannot compute in {dtype:?}; choose another dtype or device"
            )));
        }
        if self.upload == Upload::Bytes
            || (self.upload == Upload::Auto && backend == Backend::Accelerator)
        {
            let first = check_alike(images.clone(), indices)?;
            let [a, b, c] = first.shape();
            let mut buffer = self.buffers.take(upload::byte_len(images.len() * a * b * c, device));
            if let Some(finish) = render_batch_as_bytes(images.clone(), buffer.values_mut())? {
                return Ok(timing::mark(|| {
                    upload::bytes(
                        buffer,
                        [images.len(), a, b, c],
                        first.layout(),
                        &finish,
                        dtype,
                        device,
                    )
                }));
            }
            if self.upload == Upload::Bytes {
                return Err(incompatible(
                    "the images are no longer bytes with one scale and shift; end the pipeline with ToTensor and Normalize on u8, or use Upload::Auto",
                ));
            }
        }
        let canvas = self.render(images, indices, backend, device)?;
        Ok(timing::mark(|| canvas.into_tensor(dtype, device)))
    }
}

pub(super) fn paths_of<'a>(images: impl Iterator<Item = &'a Image>) -> Vec<Option<PathBuf>> {
    images.map(|image| image.path().map(PathBuf::from)).collect()
}

pub(super) trait Images<'a>: ExactSizeIterator<Item = &'a Image> + Clone {}

impl<'a, T: ExactSizeIterator<Item = &'a Image> + Clone> Images<'a> for T {}

/// The shape of a batch of `images`, if they can share one.
pub(super) fn shape_of<'a>(images: impl Images<'a>, indices: &[usize]) -> Result<[usize; 4]> {
    let [a, b, c] = check_alike(images.clone(), indices)?.shape();
    Ok([images.len(), a, b, c])
}

pub(super) fn render_into<'a>(
    images: impl Images<'a>,
    indices: &[usize],
    values: &mut [f32],
) -> Result<()> {
    render_batch(images, values).map_err(|(position, error)| blame(error, indices, &[position]))
}

/// Gives the first image, if all are f32 and of its shape.
pub(super) fn check_alike<'a>(images: impl Images<'a>, indices: &[usize]) -> Result<&'a Image> {
    let first = images
        .clone()
        .next()
        .ok_or_else(|| argument("a batch needs at least one sample; give it some"))?;
    for (position, image) in images.enumerate() {
        require_floats(image).map_err(|error| blame(error, indices, &[position]))?;
        require_alike(first, image).map_err(|error| blame(error, indices, &[0, position]))?;
    }
    Ok(first)
}

/// Pads at the right and bottom.
fn pad_to(image: &Image, size: Size) -> Result<Image> {
    Pad::new([
        0,
        0,
        size.width.saturating_sub(image.width()),
        size.height.saturating_sub(image.height()),
    ])
    .apply(image)
}

#[inline]
fn require_alike(first: &Image, other: &Image) -> Result<()> {
    let (difference, fix, settings): (_, _, &[_]) = if first.size() != other.size() {
        (
            format!("{} and {} pixels", first.size(), other.size()),
            "add Resize with a height and a width, or a crop, to the pipeline, or set {}",
            &[Setting::PadToMultiple],
        )
    } else if first.channels() != other.channels() {
        (
            format!("{} and {} channels", first.channels(), other.channels()),
            "add Rgb or Grayscale to the pipeline",
            &[],
        )
    } else if first.layout() != other.layout() {
        (
            format!("layouts {:?} and {:?}", first.layout(), other.layout()),
            "add ToTensor to the pipeline",
            &[],
        )
    } else {
        return Ok(());
    };
    let files = first.path().zip(other.path()).map_or(String::new(), |(first, other)| {
        format!(" ({} and {})", first.display(), other.display())
    });
    Err(incompatible(format!("images of {difference} cannot share a batch{files}"))
        .with_fix(fix, settings))
}

impl<I: IntoSample<Target: Collate>> TryBatcher<I> for ImageBatcher {
    type Batch = ImageBatch<<I::Target as Collate>::Batch>;

    fn validate(&self) -> Result<()> {
        self.padded_size(&[]).map(drop)
    }

    fn try_batch(&self, items: Vec<I>, device: &Device) -> Result<Self::Batch> {
        let indices = indices_of(items.len());
        let mut samples = I::into_samples(items)?;
        let sizes: Vec<_> = samples.iter().map(|sample| sample.image.size()).collect();
        let padded = self.padded_size(&sizes)?;
        for (position, sample) in samples.iter_mut().enumerate() {
            let blame = |error| blame(error, &indices, &[position]);
            fit_target(&mut sample.target, &sample.image, padded.unwrap_or(sizes[position]))
                .map_err(blame)?;
            if let Some(size) = padded {
                sample.image = pad_to(&sample.image, size).map_err(blame)?;
            }
        }
        let images = self.stack(samples.iter().map(|sample| &sample.image), &indices, device)?;
        let paths = paths_of(samples.iter().map(|sample| &sample.image));
        let targets =
            Collate::collate(samples.into_iter().map(|sample| sample.target).collect(), device)?;
        Ok(ImageBatch { images, targets, indices, paths, sizes })
    }
}

impl<T: Collate> TryBatcher<MultiView<T>> for ImageBatcher {
    type Batch = MultiViewBatch<T::Batch>;

    fn validate(&self) -> Result<()> {
        self.padded_size(&[]).map(drop)
    }

    fn try_batch(&self, mut items: Vec<MultiView<T>>, device: &Device) -> Result<Self::Batch> {
        let (indices, count) =
            (indices_of(items.len()), items.first().map_or(1, |first| first.views.len()));
        if let Some(position) = items.iter().position(|item| item.views.len() != count) {
            let error = incompatible(format!(
                "samples of {count} and {} views cannot share a batch; give each as many",
                items[position].views.len()
            ));
            return Err(blame(error, &indices, &[0, position]));
        }
        let sizes_of = |view: usize| items.iter().map(|item| item.views[view].size()).collect();
        let sizes: Vec<Vec<_>> = (0..count).map(sizes_of).collect();
        let padded =
            sizes.iter().map(|sizes| self.padded_size(sizes)).collect::<Result<Vec<_>>>()?;
        for (position, MultiView { views, target }) in items.iter_mut().enumerate() {
            let blame = |error| blame(error, &indices, &[position]);
            // The target must lie on every view. Its masks are padded once, as the first view is.
            for (number, (view, padded)) in views.iter_mut().zip(&padded).enumerate().rev() {
                let size = padded.filter(|_| number == 0).unwrap_or(view.size());
                fit_target(target, view, size).map_err(blame)?;
                if let Some(size) = *padded {
                    *view = pad_to(view, size).map_err(blame)?;
                }
            }
        }
        let stack =
            |view: usize| self.stack(items.iter().map(|item| &item.views[view]), &indices, device);
        let views = (0..count).map(stack).collect::<Result<_>>()?;
        let paths = paths_of(items.iter().filter_map(|item| item.views.first()));
        let targets = T::collate(items.into_iter().map(|item| item.target).collect(), device)?;
        Ok(MultiViewBatch { views, targets, indices, paths, sizes })
    }
}

batcher_that_panics!(ImageBatcher);

impl fmt::Debug for ImageBatcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ImageBatcher").finish_non_exhaustive()
    }
}
