//! A data set, a target, two transforms and a sampler of a user's own, loaded and resumed.

use std::path::{Path, PathBuf};

use burn::data::dataset::DatasetError;
use burn::tensor::{Device, Tensor};
use burn_stoker::batch::{BoxesBatch, Collate, KeyPointsBatch};
use burn_stoker::prelude::*;
use burn_stoker::sampler::{Epoch, Order, Sampler};
use burn_stoker::target::Parts;
use burn_stoker::{Error, ErrorKind, Result, random};
use ndarray::{Array3, s};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;
type Batch = ImageBatch<<Marker as Collate>::Batch>;
/// A sample's index and pixels.
type Seen = (usize, Vec<f32>);

const SIDE: usize = 24;
const MARKER: usize = 4;
/// A record is the marker's left and top, its weight, and then the grey pixels.
const RECORD: usize = 3 + SIDE * SIDE;

/// Images of one bright square each, packed in one file.
struct Pack {
    path: PathBuf,
    bytes: Vec<u8>,
}

impl Pack {
    fn write(path: &Path, count: usize) -> std::io::Result<()> {
        let mut bytes = Vec::new();
        for index in 0..count {
            let (left, top) = (4 + index % 12, 4 + index * 5 % 12);
            let mut pixels = Array3::<u8>::zeros((SIDE, SIDE, 1));
            pixels.slice_mut(s![top..top + MARKER, left..left + MARKER, ..]).fill(200);
            bytes.extend([left as u8, top as u8, index as u8]);
            bytes.extend(pixels);
        }
        std::fs::write(path, bytes)
    }

    fn open(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(|error| Error::io(path, error))?;
        Ok(Self { path: path.into(), bytes })
    }

    fn read(&self, index: usize) -> Result<Sample<Marker>> {
        let record = self.bytes.get(index * RECORD..(index + 1) * RECORD).ok_or_else(|| {
            Error::new(ErrorKind::BadFile, "the record is cut short").with_path(&self.path)
        })?;
        let ([x, y, weight], side) = ([0, 1, 2].map(|at| f32::from(record[at])), MARKER as f32);
        let marker = Marker {
            outline: Boxes::new([([x, y, side, side], 0)], BoxFormat::Xywh, SIDE)?,
            centre: KeyPoints::new([[x + side / 2.0, y + side / 2.0]], SIDE)?.continuous(true),
            weight,
        };
        Ok(Sample::new(Image::from_slice(&record[3..], [SIDE, SIDE, 1], Layout::Hwc)?, marker))
    }
}

impl Dataset<Sample<Marker>> for Pack {
    fn get(&self, index: usize) -> Result<Sample<Marker>, DatasetError> {
        Ok(self.read(index)?)
    }

    fn len(&self) -> usize {
        self.bytes.len().div_ceil(RECORD)
    }
}

#[derive(Clone)]
struct Marker {
    outline: Boxes,
    centre: KeyPoints,
    weight: f32,
}

impl Target for Marker {
    fn parts<'a>(&'a mut self, parts: &mut Parts<'a>) {
        self.outline.parts(parts);
        self.centre.parts(parts);
    }
}

impl Collate for Marker {
    type Batch = (BoxesBatch, KeyPointsBatch, Tensor<1>);

    fn collate(markers: Vec<Self>, device: &Device) -> Result<Self::Batch> {
        let fields = |marker: Self| (marker.outline, marker.centre, marker.weight);
        Collate::collate(markers.into_iter().map(fields).collect(), device)
    }
}

/// Dims the image by a random factor.
struct RandomDim;

impl Transform for RandomDim {
    fn transform(&self, image: Image) -> Result<Image> {
        let gain = random::rng().uniform(0.5, 1.0);
        let values = image.to_array::<u8>()?.mapv(|value| (f64::from(value) * gain) as u8);
        Image::from_array(values, image.layout())
    }
}

/// Shifts the image by up to so many pixels each way, and turns half of the images upside down.
struct RandomShake(usize);

impl Transform for RandomShake {
    fn transform(&self, image: Image) -> Result<Image> {
        let (mut rng, size) = (random::rng(), image.size());
        let [top, left] = [(); 2].map(|()| rng.below(2 * self.0 + 1));
        let shifted = Pad::new(self.0).apply(image)?.crop(top, left, size)?;
        Ok(if rng.chance(0.5) { shifted.flip_horizontal().flip_vertical() } else { shifted })
    }
}

/// Visits every sample, and the hard ones a second time.
struct HardTwice(Vec<usize>);

impl Sampler for HardTwice {
    fn order(&self, epoch: &Epoch) -> Order {
        let mut indices: Vec<_> = (0..epoch.dataset_len()).chain(self.0.clone()).collect();
        epoch.rng().shuffle(&mut indices);
        indices.into()
    }

    fn num_samples(&self, dataset_len: usize) -> usize {
        dataset_len + self.0.len()
    }
}

fn loader(path: &Path, workers: usize) -> Result<Loader<Batch>> {
    let augment = Compose::new().then(RandomShake(3)).then(RandomDim).then(ToTensor::new());
    Loader::builder(Pack::open(path)?.transform(augment))
        .batch_size(4)
        .sampler(HardTwice(vec![1, 2, 3, 5]))
        .seed(7)
        .num_workers(workers)
        .device(&Device::flex())
        .build()
}

fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().iter().collect()
}

/// The batches' samples, once their targets are seen to lie on their markers.
fn checked(batches: impl Iterator<Item = Result<Batch, DatasetError>>) -> Outcome<Vec<Seen>> {
    let mut seen = Vec::new();
    for batch in batches {
        let ImageBatch { images, targets: (outlines, centres, weights), indices, .. } = batch?;
        assert_eq!(images.dims(), [4, 1, SIDE, SIDE]);
        let (boxes, points) = (values(outlines.boxes), values(centres.points));
        let weights = values(weights);
        for (at, pixels) in values(images).chunks(SIDE * SIDE).enumerate() {
            let corner = pixels.iter().position(|&value| value > 0.0).ok_or("no marker")?;
            let [x, y, side] = [corner % SIDE, corner / SIDE, MARKER].map(|value| value as f32);
            assert_eq!(boxes[4 * at..][..4], [x, y, side, side]);
            assert_eq!(points[2 * at..][..2], [x + side / 2.0, y + side / 2.0]);
            assert_eq!(weights[at], indices[at] as f32);
            assert!((100.0..=200.0).contains(&(255.0 * pixels[corner]).round()));
            seen.push((indices[at], pixels.to_vec()));
        }
    }
    Ok(seen)
}

fn main() -> Outcome {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("markers.pack");
    Pack::write(&path, 20)?;

    let whole = loader(&path, 0)?;
    let (first, second) = (checked(whole.iter())?, checked(whole.iter())?);
    assert_eq!((whole.len(), first.len()), (6, 24));
    assert!(first != second, "each epoch has its own draws");
    let hard: Vec<_> = first.iter().filter(|(index, _)| *index == 5).collect();
    assert!(hard.len() == 2 && hard[0] != hard[1], "each visit is augmented anew");

    // Neither the number of workers nor the interruption may change a pixel.
    let stopped = loader(&path, 2)?;
    assert!(checked(stopped.iter().take(2))? == first[..8]);
    let saved = serde_json::to_string(&stopped.state()?)?;
    let resumed = loader(&path, 1)?;
    resumed.restore(&serde_json::from_str(&saved)?)?;
    assert!(checked(resumed.iter())? == first[8..]);
    assert!(checked(resumed.iter())? == second);

    // The data set's own error arrives whole, and costs only its batch.
    std::fs::write(&path, &std::fs::read(&path)?[..20 * RECORD - 1])?;
    let errors: Vec<_> =
        loader(&path, 2)?.iter().filter_map(Result::err).map(Error::from).collect();
    let [error] = &errors[..] else { panic!("expected one error: {errors:?}") };
    assert_eq!(error.kind(), ErrorKind::BadFile);
    assert_eq!((error.samples(), error.path()), (&[19][..], Some(&*path)));
    Ok(())
}
