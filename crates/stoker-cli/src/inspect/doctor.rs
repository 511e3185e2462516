//! Trying each way to a device against the host's values.

use burn::tensor::{Device, FloatDType, Tensor};
use burn_stoker::batch::{
    CutMix, HostBatcher, ImageBatch, ImageBatcher, MixUp, TryBatcher, Upload,
};
use burn_stoker::dataset::{ArrayDataset, DatasetExt, Sample};
use burn_stoker::loader::{Loader, LoaderBuilder};
use burn_stoker::random::Generator;
use burn_stoker::transform::*;
use burn_stoker::{Error, ImageStack, Layout, Result};
use stoker_core::failure::{argument, catch_panic};

use super::Throughput;

const SIDE: usize = 224;
const FULL_BATCHES: usize = 2;
const MAX_BATCH_SIZE: usize = 1024;

/// Sends augmented batches to a device in every way, reads them back, and times each way.
#[derive(Debug, Clone)]
#[must_use]
pub struct Doctor {
    device: Device,
    batch_size: usize,
    tolerance: Option<f32>,
}

/// How one way to the device fared.
#[derive(Debug, Clone)]
pub struct Trial {
    /// Such as `bytes, channels last`.
    pub way: &'static str,
    /// The greatest difference from the host's values that passes.
    pub tolerance: f32,
    /// What was measured, or what stopped it.
    pub outcome: Result<Measurement>,
}

/// The figures of a [`Trial`].
#[derive(Debug, Clone, Copy)]
pub struct Measurement {
    /// The greatest difference of a value or a target. It is infinite for a NaN or a wrong count.
    pub difference: f32,
    /// The loader's rate, with images that are already in memory.
    pub images_per_second: f64,
}

impl Trial {
    /// Whether the device got the host's values.
    pub fn passed(&self) -> bool {
        self.outcome.as_ref().is_ok_and(|measured| measured.difference <= self.tolerance)
    }
}

impl Doctor {
    /// For `device`, with batches of 32 images of 224x224.
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone(), batch_size: 32, tolerance: None }
    }

    /// From 2 to 1024.
    pub fn batch_size(self, batch_size: usize) -> Self {
        Self { batch_size, ..self }
    }

    /// One tolerance for every way. The default is 1e-5, or the rounding of a shorter type.
    pub fn tolerance(self, tolerance: f32) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// Tries the ways that the device has, and tells `progress` of each as it starts.
    ///
    /// # Errors
    /// If a setting is out of range. A way that fails is a [`Trial`] like any other.
    pub fn run(&self, progress: impl Fn(&str)) -> Result<Vec<Trial>> {
        let data = self.noise()?;
        let default_type = self.device.settings().float_dtype;
        let trial = |way, dtype, measure: &dyn Fn() -> Result<Measurement>| {
            progress(way);
            let tolerance = self.tolerance.unwrap_or_else(|| rounding_of(dtype));
            Trial { way, tolerance, outcome: catch_panic("the device", measure) }
        };
        let builder = |layout| Loader::builder(data.clone().transform_first(pipeline(layout)));
        let on_host =
            |layout| values_on_host(&self.build(builder(layout).batcher(HostBatcher::new()))?);

        let uploads = [
            ("floats", Upload::Floats, Layout::Chw, default_type),
            ("bytes", Upload::Bytes, Layout::Chw, default_type),
            ("floats, channels last", Upload::Floats, Layout::Hwc, default_type),
            ("bytes, channels last", Upload::Bytes, Layout::Hwc, default_type),
            ("bytes, to f16", Upload::Bytes, Layout::Chw, FloatDType::F16),
            ("bytes, to bf16", Upload::Bytes, Layout::Chw, FloatDType::BF16),
        ];
        let mut trials = Vec::new();
        for (way, upload, layout, dtype) in uploads {
            if self.device.supports_dtype(dtype) {
                trials.push(trial(way, dtype, &|| {
                    let batcher = ImageBatcher::new().upload(upload).dtype(dtype);
                    let loader = self.build(builder(layout).batcher(batcher))?;
                    measure(&loader, |labels| labels.float(), &on_host(layout)?)
                }));
            }
        }
        trials.push(trial("transformed there", default_type, &|| {
            let resized = || Loader::builder(data.clone().transform_first(resizing_pipeline()));
            let expected = values_on_host(&self.build(resized().batcher(HostBatcher::new()))?)?;
            measure(
                &self.build(resized().transform_on_device(true))?,
                |labels| labels.float(),
                &expected,
            )
        }));
        trials.push(trial("gathered on the device", default_type, &|| {
            let loader = self.build(Loader::on_device(data.clone(), pipeline(Layout::Chw))?)?;
            measure(&loader, |labels| labels.float(), &on_host(Layout::Chw)?)
        }));
        // Floats are mixed on the host, and their way has been tried by now.
        let mixed = |loader: &dyn Fn(Upload) -> Result<Loader<ImageBatch<Tensor<2>>>>| {
            let expected = values_on_device(&loader(Upload::Floats)?, |targets| targets)?;
            measure(&loader(Upload::Bytes)?, |targets| targets, &expected)
        };
        let (classes, plain) = (self.len(), || builder(Layout::Chw));
        trials.push(trial("bytes, MixUp", default_type, &|| {
            mixed(&|upload| self.build(plain().batcher(MixUp::new(classes).upload(upload))))
        }));
        trials.push(trial("bytes, CutMix", default_type, &|| {
            mixed(&|upload| self.build(plain().batcher(CutMix::new(classes).upload(upload))))
        }));
        Ok(trials)
    }

    /// The last batch is of one image.
    fn len(&self) -> usize {
        FULL_BATCHES * self.batch_size + 1
    }

    fn noise(&self) -> Result<ArrayDataset> {
        if !(2..=MAX_BATCH_SIZE).contains(&self.batch_size) {
            let size = self.batch_size;
            return Err(argument(format!("the batch size is {size}; give 2 to {MAX_BATCH_SIZE}")));
        }
        if let Some(tolerance) =
            self.tolerance.filter(|value| !(0.0..f32::INFINITY).contains(value))
        {
            return Err(argument(format!("the tolerance is {tolerance}; give a number from 0")));
        }
        let (shape, mut rng) = ([self.len(), SIDE, SIDE, 3], Generator::new(0));
        let pixels = (0..shape.iter().product()).map(|_: usize| rng.below(256) as u8);
        ArrayDataset::new(
            ImageStack::new(Vec::from_iter(pixels), shape, Layout::Hwc)?,
            0..self.len(),
        )
    }

    fn build<B: TryBatcher<Sample, Batch: Send + 'static>>(
        &self,
        builder: LoaderBuilder<Sample, B>,
    ) -> Result<Loader<B::Batch>> {
        builder.batch_size(self.batch_size).shuffle(true).device(&self.device).build()
    }
}

/// Channels last has odd sides, so that the last batch's bytes are no whole number of words.
fn pipeline(layout: Layout) -> Compose {
    let side = if layout == Layout::Chw { SIDE } else { SIDE - 1 };
    Compose::new()
        .then(RandomCrop::new(side).padding(16).fill([10, 20, 250]))
        .then(RandomHorizontalFlip::default())
        .then(pipeline_end(layout))
}

/// It has each kind of pass, and no step whose rounding could differ from the host's.
fn resizing_pipeline() -> Compose {
    Compose::new()
        .then(RandomResizedCrop::new(SIDE / 2))
        .then(RandomQuarterTurn::default())
        .then(RandomEqualize::default())
        .then(pipeline_end(Layout::Chw))
}

fn pipeline_end(layout: Layout) -> Compose {
    Compose::new().then(ToTensor::new().layout(layout)).then(Normalize::imagenet())
}

/// For values below 4. A device may round either way, so that is a whole step of a short type.
fn rounding_of(dtype: FloatDType) -> f32 {
    match dtype {
        FloatDType::F16 | FloatDType::Flex32 => 2e-3,
        FloatDType::BF16 => 1.6e-2,
        _ => 1e-5,
    }
}

/// Each batch's images, then its targets.
fn values_on_host(loader: &Loader<burn_stoker::batch::HostBatch>) -> Result<Vec<f32>> {
    let mut values = Vec::new();
    for batch in loader.iter() {
        let batch = batch?;
        values.extend(batch.values());
        values.extend(batch.targets().iter().map(|&target| target as f32));
    }
    Ok(values)
}

/// As [`values_on_host`].
fn values_on_device<T: Send + 'static, const D: usize>(
    loader: &Loader<ImageBatch<T>>,
    as_floats: impl Fn(T) -> Tensor<D>,
) -> Result<Vec<f32>> {
    let mut values = Vec::new();
    for batch in loader.iter() {
        let ImageBatch { images, targets, .. } = batch?;
        for data in [images.try_into_data(), as_floats(targets).try_into_data()] {
            values.extend(
                data.map_err(Error::other)?.try_into_vec_as::<f32>().map_err(Error::other)?,
            );
        }
    }
    Ok(values)
}

fn measure<T: Send + 'static, const D: usize>(
    loader: &Loader<ImageBatch<T>>,
    as_floats: impl Fn(T) -> Tensor<D>,
    expected: &[f32],
) -> Result<Measurement> {
    let difference = greatest_difference(&values_on_device(loader, as_floats)?, expected);
    let images_per_second = Throughput::measure(loader, || ())?.images_per_second;
    Ok(Measurement { difference, images_per_second })
}

fn greatest_difference(found: &[f32], expected: &[f32]) -> f32 {
    let differences = found.iter().zip(expected).map(|(found, expected)| (found - expected).abs());
    let start = if found.len() == expected.len() { 0.0 } else { f32::INFINITY };
    differences.map(|each| if each.is_nan() { f32::INFINITY } else { each }).fold(start, f32::max)
}

#[cfg(test)]
mod tests {
    use super::greatest_difference;

    #[test]
    fn one_wrong_missing_or_undefined_value_shows() {
        let differences = [&[1.0, 2.0][..], &[1.0, 1.5], &[1.0], &[f32::NAN, 2.0]]
            .map(|found| greatest_difference(found, &[1.0, 2.0]));
        assert_eq!(differences, [0.0, 0.5, f32::INFINITY, f32::INFINITY]);
    }
}
