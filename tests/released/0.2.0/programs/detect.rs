//! Learns to find a bright rectangle, from a YOLO folder and with two steps of its own, and takes the
//! predictions back to the original pictures.

use std::fs;
use std::path::Path;

use burn::module::Module;
use burn::nn::LinearConfig;
use burn::optim::{AdamConfig, GradientsParams};
use burn::tensor::{Device, Tensor};
use burn_stoker::prelude::*;
use burn_stoker::random::{self, Generator};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const SIDE: usize = 16;
const EPOCHS: u64 = 40;
const PICTURE: [usize; 2] = [48, 64];
const RECTANGLE: [usize; 2] = [16, 20];

/// Moves the picture right and down by up to two pixels. Its boxes follow.
struct Nudge;

impl Transform for Nudge {
    fn transform(&self, image: Image) -> burn_stoker::Result<Image> {
        let (size, [left, top]) = (image.size(), [(); 2].map(|()| random::rng().below(3)));
        Crop::new(0, 0, size).apply(Pad::new([left, top, 0, 0]).apply(image)?)
    }
}

/// Lays a faint copy of a partner over the picture. It is no object.
struct Ghost;

impl Combine<Instances> for Ghost {
    fn combine(
        &self,
        (image, objects): (Image, Instances),
        partners: Vec<(Image, Instances)>,
    ) -> burn_stoker::Result<(Image, Instances)> {
        let mut values = image.with_layout(Layout::Hwc).to_array::<u8>()?;
        for (partner, _) in partners {
            let faint = partner.with_layout(Layout::Hwc).to_array::<u8>()?;
            values.zip_mut_with(&faint, |own, other| *own = (*own).max(other / 32));
        }
        Ok((Image::from_array(values, Layout::Hwc)?, objects))
    }
}

fn write_scenes(root: &Path) -> Outcome {
    let (mut rng, [height, width], [rows, columns]) = (Generator::new(1), PICTURE, RECTANGLE);
    for (split, count) in [("train", 64), ("val", 10)] {
        let [images, labels] = ["images", "labels"].map(|kind| root.join(split).join(kind));
        fs::create_dir_all(&images).and_then(|()| fs::create_dir_all(&labels))?;
        for number in 0..count {
            let [top, left] = [height - rows, width - columns].map(|room| 8 + rng.below(room - 16));
            let picture = image::GrayImage::from_fn(width as u32, height as u32, |x, y| {
                let is_inside = (left..left + columns).contains(&(x as usize))
                    && (top..top + rows).contains(&(y as usize));
                [255 * u8::from(is_inside)].into()
            });
            picture.save(images.join(format!("{number}.png")))?;
            let row = [left + columns / 2, top + rows / 2, columns, rows].into_iter();
            let shares = row.zip([width, height, width, height]);
            let cells = shares.map(|(pixels, side)| format!(" {}", pixels as f64 / side as f64));
            fs::write(
                labels.join(format!("{number}.txt")),
                format!("0{}", String::from_iter(cells)),
            )?;
        }
    }
    let description = "train: train/images\nval: val/images\nnames: [rectangle]\n";
    Ok(fs::write(root.join("data.yaml"), description)?)
}

/// The share of the light that is in each row and in each column.
fn profiles(images: Tensor<4>) -> Tensor<2> {
    let grey = images.mean_dim(1);
    let light: Tensor<2> = grey.clone().sum_dim(2).sum_dim(3).flatten(1, 3);
    let sums = [2, 3].map(|axis| grey.clone().sum_dim(axis).flatten::<2>(1, 3));
    Tensor::cat(sums.into(), 1) / light
}

fn main() -> Outcome {
    let root = tempfile::tempdir()?;
    write_scenes(root.path())?;
    let device = Device::flex().autodiff();
    device.seed(7);

    let files = Yolo::open(root.path())?;
    assert_eq!(files.classes(), ["rectangle"]);
    let augment = Compose::new()
        .then(Nudge)
        .then(RandomHorizontalFlip::default())
        .then(SanitizeBoundingBoxes::new().min_visibility(0.5))
        .then(ToTensor::new())
        .then(FormatInstances::new().format(BoxFormat::Cxcywh).normalize(true));
    let fitted = files.transform(Letterbox::new(SIDE)).cached(1 << 20);
    let train = fitted.combined(Ghost).p(0.5).until_epoch(EPOCHS - 10).transform(augment);
    let loader = Loader::builder(train).batch_size(8).shuffle(true).device(&device).build()?;

    let (mut model, mut adam) =
        (LinearConfig::new(2 * SIDE, 4).init(&device), AdamConfig::new().init());
    for epoch in 0..EPOCHS {
        for batch in &loader {
            let ImageBatch { images, targets, .. } = batch?;
            assert_eq!(targets.counts, [1; 8]);
            let miss = model.forward(profiles(images)) - targets.boxes.flatten(1, 2);
            let gradients =
                GradientsParams::from_grads((miss.clone() * miss).mean().backward(), &model);
            model = adam.step(0.05 * (1.0 - epoch as f64 / EPOCHS as f64), model, gradients);
        }
    }

    let (model, valid) = (model.valid(), Yolo::builder(root.path()).split("val").build()?);
    let mut results = CocoResults::new(&valid);
    let fitted =
        valid.clone().transform(Compose::new().then(Letterbox::new(SIDE)).then(ToTensor::new()));
    for batch in &Loader::builder(fitted).batch_size(4).device(&Device::flex()).build()? {
        let ImageBatch { images, targets, origins, indices, .. } = batch?;
        let pixels = Vec::from_iter(
            (model.forward(profiles(images)) * SIDE as f32).into_data().iter::<f32>(),
        );
        for (at, &coordinates) in pixels.as_chunks().0.iter().enumerate() {
            let found = Instance::new(coordinates, BoxFormat::Cxcywh, 0)?.with_score(1.0);
            let found = origins[at].restore(Instances::new([found], SIDE)?)?;
            let [found_box, true_box] = [&found, &valid.get(indices[at])?.target]
                .map(|objects| objects.objects()[0].coordinates(BoxFormat::Xyxy));
            let is_close =
                found_box.iter().zip(true_box).all(|(one, other)| (one - other).abs() < 2.0);
            assert!(is_close, "{found_box:?} is not {true_box:?}");
            results.add(&targets.ids[at], &found)?;
        }
    }
    results.save(root.path().join("results.json"))?;
    let saved: Vec<serde_json::Value> =
        serde_json::from_slice(&fs::read(root.path().join("results.json"))?)?;
    assert_eq!(saved.len(), 10);
    Ok(())
}
