use std::fmt;
use std::sync::{Mutex, PoisonError};

use burn::tensor::{DType, Device, FloatDType, Int, Tensor, TensorData};
use stoker_core::stopwatch::{Stage, in_stage};
use stoker_vision::internal::{Gathering, bytes_of, fit_target, gathering};

use super::context::indices_of;
use super::stacking::check_alike;
use super::{Collate, ImageBatch, TryBatcher};
use crate::dataset::Sample;
use crate::failure::incompatible;
use crate::{ImageStack, Layout, Result};

/// Places are i32, and half of that range marks the fill.
pub(crate) const MAX_RESIDENT_BYTES: usize = 1 << 30;
/// Added to any real offsets, and even to itself, it stays below 0.
const FILL_OFFSET: i32 = -(MAX_RESIDENT_BYTES as i32);

/// The batcher of [`Loader::on_device`](crate::loader::Loader::on_device). It uploads each batch's
/// row and column numbers, and no pixels.
pub struct ResidentBatcher {
    stack: ImageStack,
    /// The stack on each device that has asked for a batch, four bytes to a word.
    copies: Mutex<Vec<(Device, Tensor<1, Int>)>>,
}

impl ResidentBatcher {
    pub(crate) fn new(stack: ImageStack) -> Self {
        Self { stack, copies: Mutex::default() }
    }

    fn words_on(&self, device: &Device) -> Tensor<1, Int> {
        let mut copies = self.copies.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, words)) = copies
            .iter()
            .find(|(known, _)| known == device && known.is_autodiff() == device.is_autodiff())
        {
            return words.clone();
        }
        let word = |bytes: &[u8]| {
            i32::from_le_bytes(std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0)))
        };
        let words: Vec<_> = bytes_of(&self.stack).unwrap_or_default().chunks(4).map(word).collect();
        let shape = [words.len()];
        let words = Tensor::from_data(TensorData::new(words, shape), (device, DType::I32));
        copies.push((device.clone(), words.clone()));
        words
    }

    fn gather(&self, plans: &[Gathering], layout: Layout, device: &Device) -> Tensor<4> {
        let [channel_axis, row_axis, column_axis] =
            if layout == Layout::Chw { [1, 2, 3] } else { [3, 1, 2] };
        let along = |axis: usize, values: usize| {
            std::array::from_fn::<_, 4, _>(|at| {
                if at == 0 {
                    plans.len()
                } else if at == axis {
                    values / plans.len()
                } else {
                    1
                }
            })
        };
        let offsets = |axis, offsets: &mut dyn Iterator<Item = Option<usize>>| {
            let offsets: Vec<_> =
                offsets.map(|offset| offset.map_or(FILL_OFFSET, |offset| offset as i32)).collect();
            let shape = along(axis, offsets.len());
            Tensor::<4, Int>::from_data(TensorData::new(offsets, shape), (device, DType::I32))
        };
        let by_channel = |figure: fn(&Gathering, usize) -> f32| {
            let figures: Vec<_> = plans
                .iter()
                .flat_map(|plan| (0..plan.channels.len()).map(move |channel| figure(plan, channel)))
                .collect();
            let shape = along(channel_axis, figures.len());
            Tensor::<4>::from_data(TensorData::new(figures, shape), (device, DType::F32))
        };

        let places =
            offsets(
                channel_axis,
                &mut plans.iter().flat_map(|plan| plan.channels.iter().copied().map(Some)),
            ) + offsets(row_axis, &mut plans.iter().flat_map(|plan| plan.rows.iter().copied()))
                + offsets(
                    column_axis,
                    &mut plans.iter().flat_map(|plan| plan.columns.iter().copied()),
                );
        let (shape, is_fill, places) =
            (places.dims(), places.clone().lower_elem(0), places.clamp_min(0));
        let words = self
            .words_on(device)
            .select(0, places.clone().bitwise_right_shift_scalar(2).flatten(0, 3))
            .reshape(shape);
        let bytes = words
            .bitwise_right_shift(places.bitwise_and_scalar(3).bitwise_left_shift_scalar(3))
            .bitwise_and_scalar(0xff);
        let values = bytes.cast(FloatDType::F32)
            * by_channel(|plan, channel| plan.finish[channel][0])
            + by_channel(|plan, channel| plan.finish[channel][1]);
        values
            .mask_where(is_fill, by_channel(|plan, channel| plan.fill[channel]).expand(shape))
            .cast(device.settings().float_dtype)
    }
}

impl<T: Collate> TryBatcher<Sample<T>> for ResidentBatcher {
    type Batch = ImageBatch<T::Batch>;

    fn try_batch(&self, mut items: Vec<Sample<T>>, device: &Device) -> Result<Self::Batch> {
        let indices = indices_of(items.len());
        items.iter_mut().try_for_each(|sample| {
            fit_target(&mut sample.target, &sample.image, sample.image.size())
        })?;
        let (images, targets): (Vec<_>, _) =
            items.into_iter().map(|sample| (sample.image, sample.target)).unzip();
        let first = check_alike(&images, &indices)?;
        let plans: Option<Vec<_>> =
            images.iter().map(|image| gathering(image, &self.stack)).collect();
        let plans = plans.ok_or_else(|| {
            incompatible("an image is not from the data set on the device; use Loader::builder")
        })?;
        let (images, sizes) = (
            in_stage(Stage::Upload, || self.gather(&plans, first.layout(), device)),
            vec![first.size(); images.len()],
        );
        let targets = T::collate(targets, device)?;
        Ok(ImageBatch { images, targets, indices, paths: vec![None; sizes.len()], sizes })
    }
}

impl fmt::Debug for ResidentBatcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResidentBatcher").field("stack", &self.stack).finish_non_exhaustive()
    }
}
