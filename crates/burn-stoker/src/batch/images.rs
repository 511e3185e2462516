use std::fmt;
use std::path::PathBuf;

use stoker_data::collate::item::{self, Item};
use stoker_data::collate::{BatchContext, BatchInfo, arrange, keys, pad_to, padded_size};
use stoker_vision::internal::{pad_target, require_aligned};

use super::collate::Collate;
use super::library::{Bool, Device, FloatDType, Int, MaybeClone, Tensor, either};
use super::route::Route;
use super::stacker::Upload;
use super::staging::{Pending, Staging};
use super::upload;
use super::{Slot, Staged, TryBatcher};
use crate::dataset::{IntoSample, MultiView, Sample};
use crate::failure::incompatible;
use crate::target::Target;
use crate::{Image, Origin, Result, Size};

/// Images and their targets on a device. The targets are class indices by default.
///
/// ```
/// # use burn_stoker::prelude::*;
/// # let dataset = ArrayDataset::new(ndarray::Array4::<u8>::zeros((10, 8, 8, 3)), 0..10)?.transform_first(ToTensor::new());
/// # let loader = Loader::builder(dataset).batch_size(2).build()?;
/// let batch = loader.iter().next().unwrap()?;
/// assert_eq!(batch.keys(), ["0", "1"]);
/// let ImageBatch { images, targets, .. } = batch;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, MaybeClone)]
#[non_exhaustive]
pub struct ImageBatch<T = Tensor<1, Int>> {
    /// `[batch, channels, height, width]`, unless ToTensor was given another layout.
    pub images: Tensor<4>,
    /// See [`Collate`].
    pub targets: T,
    /// Each sample's index in the loader's dataset. It is empty under burn's own loader, which
    /// does not tell a batcher the indices.
    pub indices: Vec<usize>,
    /// Each image's file, if it has one. Unlike the index, it is the same through any subset or wrapper.
    pub paths: Vec<Option<PathBuf>>,
    /// Each image's size before [`ImageBatcher::pad_to_multiple`] padded it.
    pub sizes: Vec<Size>,
    /// Each image's original size, its crop's offset, and the inverse transform for predictions.
    pub origins: Vec<Origin>,
}

impl<T> ImageBatch<T> {
    pub(super) fn new(images: Tensor<4>, targets: T, info: BatchInfo) -> Self {
        let BatchInfo { indices, paths, sizes, origins, .. } = info;
        Self { images, targets, indices, paths, sizes, origins }
    }

    /// A name for each sample, to write its prediction beside: its file, or else its
    /// [row](Origin::row), or else its index. Only that last one changes under a subset or a wrapper.
    pub fn keys(&self) -> Vec<String> {
        keys(self.paths.len(), &self.paths, &self.origins, &self.indices)
    }

    /// `[batch, height, width]`: true for the pixels that [`ImageBatcher::pad_to_multiple`] added, which
    /// is how DETR takes them. It is made on the device.
    pub fn padding_mask(&self) -> Tensor<3, Bool> {
        let padded = self.origins.first().map_or(Size::new(1, 1), Origin::transformed_size);
        let (count, device) = (self.sizes.len(), self.images.device());
        let is_past = |side: fn(&Size) -> usize, shape: [usize; 3]| {
            let flags = self
                .sizes
                .iter()
                .flat_map(|size| (0..side(&padded)).map(move |at| at >= side(size)));
            upload::tensor(flags.collect(), shape, &device)
        };
        either(
            is_past(|size| size.height, [count, padded.height, 1]),
            is_past(|size| size.width, [count, 1, padded.width]),
        )
    }
}

/// The views of a batch of images, and their targets.
#[derive(Debug, MaybeClone)]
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
    /// For each view, as [`ImageBatch::origins`].
    pub origins: Vec<Vec<Origin>>,
}

impl<T> MultiViewBatch<T> {
    /// As [`ImageBatch::keys`].
    pub fn keys(&self) -> Vec<String> {
        let origins = self.origins.first().map_or(&[][..], Vec::as_slice);
        keys(self.paths.len(), &self.paths, origins, &self.indices)
    }
}

/// The loader's default batcher. It renders each image straight into its place in one buffer, and
/// uploads that once. It also takes structs that [derive](macro@super::Collate) `Collate`, and plain values.
///
/// As a burn `Batcher` it panics where [`try_batch`](TryBatcher::try_batch) gives an error.
///
/// ```
/// # use burn_stoker::prelude::*;
/// # let dataset = ArrayDataset::new(ndarray::Array4::<u8>::zeros((10, 8, 8, 3)), 0..10)?.transform_first(ToTensor::new());
/// let padding = ImageBatcher::new().pad_to_multiple(32);
/// let loader = Loader::builder(dataset).batch_size(2).batcher(padding).build()?;
/// let batch = loader.iter().next().unwrap()?;
/// assert_eq!((batch.images.dims(), batch.sizes[0]), ([2, 3, 32, 32], Size::new(8, 8)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct ImageBatcher {
    route: Route,
    pad_to_multiple: Option<usize>,
}

impl ImageBatcher {
    /// A batcher of f32 images that all have one shape.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes images of different sizes, and pads them with zeros at the right and bottom to the
    /// batch's largest sides, rounded up to a multiple of `multiple`. Masks and dense targets get their own fill.
    #[must_use]
    pub fn pad_to_multiple(self, multiple: usize) -> Self {
        Self { pad_to_multiple: Some(multiple), ..self }
    }

    /// What to send to the device. By default an accelerator gets bytes where it can.
    #[must_use]
    pub fn upload(mut self, upload: Upload) -> Self {
        self.route.stacker.upload = upload;
        self
    }

    /// The type of the images on the device, such as `F16`. The default is the device's own.
    #[must_use]
    pub fn dtype(mut self, dtype: FloatDType) -> Self {
        self.route.dtype = Some(dtype);
        self
    }

    /// Padded images have no slots, since their size depends on the whole batch.
    #[inline]
    pub(super) fn prepare_views(
        &self,
        views: &mut [Image],
        slot: Slot,
        device: &Device,
    ) -> Result<()> {
        self.route.stacker.prepare(views, slot, device, self.pad_to_multiple.is_none())
    }

    /// Prepares the `images` that a sample has in one view.
    #[inline]
    pub(super) fn prepare_view(
        &self,
        view: usize,
        images: &mut [Image],
        slot: Slot,
        device: &Device,
    ) -> Result<()> {
        self.route.stacker.prepare_view(view, images, slot, device, self.pad_to_multiple.is_none())
    }

    pub(super) fn staging<'a>(
        &'a self,
        batch: &'a BatchContext,
        device: &'a Device,
    ) -> Staging<'a> {
        Staging {
            pad_to_multiple: self.pad_to_multiple,
            ..Staging::new(&self.route, batch, device)
        }
    }
}

pub(super) fn stage_samples<T: Collate + Target>(
    mut samples: Vec<Sample<T>>,
    staging: &mut Staging,
) -> Result<Pending<ImageBatch<T::Batch>>> {
    let info = arrange(&mut samples, staging.pad_to_multiple, staging.batch)?;
    let (images, targets) = samples.into_iter().map(|sample| (sample.image, sample.target)).unzip();
    let (images, targets) = (staging.images(images)?, T::stage(targets, staging)?);
    Ok(Box::new(|device| Ok(ImageBatch::new(images(device)?, targets(device)?, info))))
}

/// How [`ImageBatcher`] batches items `I` of one kind. The methods are those of [`TryBatcher`].
pub trait BatchesKind<I, Kind>: Sized {
    type Batch;

    fn prepare(&self, item: &mut I, slot: Slot<'_>, device: &Device) -> Result<()>;

    fn stage(
        &self,
        items: Vec<I>,
        batch: &BatchContext,
        device: &Device,
    ) -> Result<Staged<Self, Self::Batch>>;
}

impl<I: Item> TryBatcher<I> for ImageBatcher
where
    Self: BatchesKind<I, I::Kind>,
{
    type Batch = <Self as BatchesKind<I, I::Kind>>::Batch;

    fn validate(&self) -> Result<()> {
        padded_size(&[], self.pad_to_multiple).map(drop)
    }

    #[inline]
    fn prepare(&self, item: &mut I, slot: Slot<'_>, device: &Device) -> Result<()> {
        BatchesKind::prepare(self, item, slot, device)
    }

    fn stage(
        &self,
        items: Vec<I>,
        batch: &BatchContext,
        device: &Device,
    ) -> Result<Staged<Self, Self::Batch>> {
        BatchesKind::stage(self, items, batch, device)
    }

    fn try_batch(&self, items: Vec<I>, device: &Device) -> Result<Self::Batch> {
        BatchesKind::stage(self, items, &BatchContext::current(), device)?(self, device)
    }
}

impl<I: IntoSample<Target: Collate>> BatchesKind<I, item::Single> for ImageBatcher {
    type Batch = ImageBatch<<I::Target as Collate>::Batch>;

    #[inline]
    fn prepare(&self, item: &mut I, slot: Slot<'_>, device: &Device) -> Result<()> {
        self.prepare_views(
            item.image_mut().map(std::slice::from_mut).unwrap_or_default(),
            slot,
            device,
        )
    }

    fn stage(
        &self,
        items: Vec<I>,
        batch: &BatchContext,
        device: &Device,
    ) -> Result<Staged<Self, Self::Batch>> {
        let batch = stage_samples(I::into_samples(items)?, &mut self.staging(batch, device))?;
        Ok(Box::new(|_, device| batch(device)))
    }
}

impl<T: Collate + Target> BatchesKind<MultiView<T>, item::Views> for ImageBatcher {
    type Batch = MultiViewBatch<T::Batch>;

    fn prepare(&self, item: &mut MultiView<T>, slot: Slot<'_>, device: &Device) -> Result<()> {
        self.prepare_views(&mut item.views, slot, device)
    }

    fn stage(
        &self,
        mut items: Vec<MultiView<T>>,
        batch: &BatchContext,
        device: &Device,
    ) -> Result<Staged<Self, Self::Batch>> {
        let (len, indices) = (items.len(), batch.indices_of(items.len()));
        let count = items.first().map_or(1, |first| first.views.len());
        if let Some(position) = items.iter().position(|item| item.views.len() != count) {
            let error = incompatible(format!(
                "samples of {count} and {} views cannot share a batch; give each as many",
                items[position].views.len()
            ));
            return Err(batch.blame(error, len, &[0, position]));
        }
        let sizes_of = |view: usize| items.iter().map(|item| item.views[view].size()).collect();
        let sizes: Vec<Vec<_>> = (0..count).map(sizes_of).collect();
        let padded = sizes
            .iter()
            .map(|sizes| padded_size(sizes, self.pad_to_multiple))
            .collect::<Result<Vec<_>>>()?;
        for (position, MultiView { views, target, .. }) in items.iter_mut().enumerate() {
            let blame = |error| batch.blame(error, len, &[position]);
            views.iter().try_for_each(|view| require_aligned(view, target)).map_err(blame)?;
            if let Some(&Some(size)) = padded.first() {
                pad_target(target, size).map_err(blame)?;
            }
            for (view, padded) in views.iter_mut().zip(&padded) {
                if let Some(size) = *padded {
                    *view = pad_to(view, size).map_err(blame)?;
                }
            }
        }
        let (mut by_view, mut targets) = (vec![Vec::new(); count], Vec::new());
        for MultiView { views, target, .. } in items {
            by_view.iter_mut().zip(views).for_each(|(images, image)| images.push(image));
            targets.push(target);
        }
        let infos = by_view.iter().map(|images| BatchInfo::new(len, images.iter(), batch));
        let (paths, origins): (Vec<_>, _) = infos.map(|info| (info.paths, info.origins)).unzip();
        let paths = paths.into_iter().next().unwrap_or_else(|| vec![None; len]);
        let staging = &mut self.staging(batch, device);
        let (views, targets) = (staging.views(by_view)?, T::stage(targets, staging)?);
        Ok(Box::new(move |_, device| {
            let (views, targets) = (views(device)?, targets(device)?);
            Ok(MultiViewBatch { views, targets, indices, paths, sizes, origins })
        }))
    }
}

impl fmt::Debug for ImageBatcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ImageBatcher").finish_non_exhaustive()
    }
}
