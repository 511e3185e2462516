//! Batching items that are no `Sample`s: structs, clips, tuples and plain values.

use stoker_data::collate::{BatchContext, BatchInfo, item};

use super::collate::{Collate, describe};
use super::images::{BatchesKind, ImageBatcher};
use super::library::Device;
use super::staging::Staging;
use super::{Slot, Staged, TryBatcher};
use crate::dataset::ImageItem;
use crate::{Image, Result};

/// A batch of items that have no struct of their own for one, such as tuples or vectors.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ItemBatch<T> {
    /// See [`Collate`].
    pub values: T,
    /// The samples' indices, and their images' files, sizes and origins.
    pub info: BatchInfo,
}

impl<T> ItemBatch<T> {
    /// See [`BatchInfo::keys`].
    pub fn keys(&self) -> Vec<String> {
        self.info.keys()
    }
}

impl ImageBatcher {
    #[inline]
    fn prepare_item(&self, item: &mut impl Collate, slot: Slot, device: &Device) -> Result<()> {
        let mut view = 0;
        item.visit_images(&mut |images: &mut [Image]| {
            view += 1;
            self.prepare_view(view - 1, images, slot, device)
        })
    }
}

fn stage_described<B, I: Collate>(
    (items, info): (Vec<I>, BatchInfo),
    staging: &mut Staging,
) -> Result<Staged<B, ItemBatch<I::Batch>>> {
    let values = I::stage(items, staging)?;
    Ok(Box::new(|_, device| Ok(ItemBatch { values: values(device)?, info })))
}

macro_rules! batches_kind {
    ($kind:ty, [$($bound:tt)*], $batch:ty, |$items:ident, $staging:ident| $stage:expr) => {
        impl<I: $($bound)*> BatchesKind<I, $kind> for ImageBatcher {
            type Batch = $batch;

            #[inline]
            fn prepare(&self, item: &mut I, slot: Slot<'_>, device: &Device) -> Result<()> {
                self.prepare_item(item, slot, device)
            }

            fn stage(&self, $items: Vec<I>, batch: &BatchContext, device: &Device) -> Result<Staged<Self, Self::Batch>> {
                let $staging = &mut self.staging(batch, device);
                $stage
            }
        }
    };
}

batches_kind!(item::Plain, [Collate], ItemBatch<I::Batch>, |items, staging| {
    stage_described(describe(items, staging)?, staging)
});
batches_kind!(
    item::Clip,
    [Collate + ImageItem<Output = I>],
    ItemBatch<I::Batch>,
    |items, staging| stage_described(staging.arrange(items)?, staging)
);
batches_kind!(item::Derived, [Collate], I::Batch, |items, staging| {
    let batch = I::stage(items, staging)?;
    Ok(Box::new(|_, device| batch(device)))
});

/// Makes an [`ItemBatch`] of any item that implements [`Collate`].
///
/// The default batcher takes a pair to be an image and its target, so any other pair needs this one. So does an
/// item whose `Collate` is written by hand.
///
/// ```
/// use burn::data::dataset::InMemDataset;
/// use burn_stoker::prelude::*;
///
/// let rows = InMemDataset::new(vec![([0.5f32, 1.5], 3usize); 10]);
/// let loader = Loader::builder(rows).batch_size(4).batcher(ItemBatcher::new()).build()?;
/// let (features, classes) = loader.iter().next().unwrap()?.values;
/// assert_eq!((features.dims(), classes.dims()), ([4, 2], [4]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct ItemBatcher(ImageBatcher);

impl ItemBatcher {
    /// A batcher that treats each part of an item as its type's [`Collate`] says.
    pub fn new() -> Self {
        Self::default()
    }
}

impl<I: Collate> TryBatcher<I> for ItemBatcher {
    type Batch = ItemBatch<I::Batch>;

    #[inline]
    fn prepare(&self, item: &mut I, slot: Slot<'_>, device: &Device) -> Result<()> {
        self.0.prepare_item(item, slot, device)
    }

    fn stage(
        &self,
        items: Vec<I>,
        batch: &BatchContext,
        device: &Device,
    ) -> Result<Staged<Self, Self::Batch>> {
        let staging = &mut self.0.staging(batch, device);
        stage_described(describe(items, staging)?, staging)
    }

    fn try_batch(&self, items: Vec<I>, device: &Device) -> Result<Self::Batch> {
        self.stage(items, &BatchContext::current(), device)?(self, device)
    }
}
