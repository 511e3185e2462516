//! Every step and every recipe gives the host's batches, within the tolerances of docs/reference/transforms.md.

use burn::tensor::{Device, Tensor};
use burn_stoker::batch::{MultiViewBatch, TryBatcher};
use burn_stoker::prelude::*;
use stoker_tests::*;

use super::{picture, share_beyond, steps};

/// Unoptimised backends would take many minutes over photos of the real size.
const SHRINKAGE: usize = if cfg!(debug_assertions) { 8 } else { 1 };
const PHOTO_SIZES: [[usize; 2]; 4] = [[375, 500], [375, 500], [420, 370], [333, 470]];

const CATALOGUE: &str = include_str!("../../../crates/stoker-vision/tests/catalogue.toml");
/// The modes and the orders that the catalogue lacks.
const VARIANTS: &str = r#"
  { type = "Resize", size = [120, 650] },
  { type = "Resize", size = 200, interpolation = "nearest" },
  { type = "Resize", size = [200, 600], interpolation = "bicubic" },
  { type = "Resize", size = 240, interpolation = "lanczos" },
  { type = "RandomResizedCrop", size = 224, interpolation = "bilinear-exact" },
  { type = "Pad", padding = [500, 40], padding_mode = "symmetric" },
  { type = "Pad", padding = 40, padding_mode = "edge" },
  { type = "Pad", padding = 40, fill = 1 }, { type = "Pad", padding = 32 }, { type = "RandomEqualize", p = 1 },
  { type = "RandomRotation", degrees = 60, expand = true, interpolation = "bicubic", fill = 1 },
  { type = "RandomSolarize", threshold = 0.5, p = 1 },
  { type = "RandomPosterize", bits = 5, p = 1 }, { type = "RandomGrayscale", p = 0.5 }, { type = "RandomAutocontrast", p = 1 },
  { type = "GaussianBlur", kernel_size = [3, 7] }, { type = "RandomCrop", size = 224 }, { type = "RandomHsv" },
  { type = "GaussianNoise", clip = false, mean = 0.1 }, { type = "Cutout", size = 100, num_holes = 3, fill = 1 },
  { type = "ToTensor" }, { type = "RandomErasing", p = 0.8, value = "random", max_count = 3 },
  { type = "ToTensor", range = [0.1, 300] }, { type = "Normalize", mean = 0.4, std = 2 }, { type = "Normalize", mean = 0.1, std = 0.5 },
  { type = "ToDtype", dtype = "u8", scale = true }, { type = "RandomInvert", p = 1 },
  { type = "TimmAugment", policy = "rand-m7-n3", interpolation = "bicubic" },
  { type = "TimmAugment", policy = "rand-m9-n3-t3aw", interpolation = "nearest" },
  { type = "TrivialAugmentWide", interpolation = "bilinear" }, { type = "TrivialAugmentWide" },
"#;

macro_rules! recipes {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../../crates/stoker-cli/recipes/", $name, ".toml")))),*]
    };
}

const RECIPES: [(&str, &str); 20] = recipes![
    "cifar10-eval",
    "cifar10-train",
    "deit",
    "detr-eval",
    "detr-train",
    "dino",
    "imagenet-eval",
    "imagenet-randaugment",
    "imagenet-train",
    "mask-rcnn-eval",
    "mask-rcnn-train",
    "mnist-eval",
    "mnist-train",
    "resnet-a1",
    "resnet-a2",
    "resnet-a3",
    "simclr",
    "three-augment",
    "yolo-eval",
    "yolo-train"
];

/// Divides the sizes and the places in a pipeline file by [`SHRINKAGE`], unless they are small already.
fn shrunk(text: &str) -> String {
    let mut is_length = false;
    let shrink = |token: &str| {
        let word = token.trim_end_matches(|each: char| !each.is_alphanumeric());
        match word.parse::<usize>() {
            Ok(len @ 30..) if is_length => {
                return token.replace(word, &(len / SHRINKAGE).to_string());
            }
            Err(_) if !word.is_empty() => {
                is_length = ["size", "padding", "top", "left"].iter().any(|key| word.ends_with(key))
            }
            _ => {}
        }
        token.to_string()
    };
    text.split_inclusive(|each: char| " ,[]\n".contains(each)).map(shrink).collect()
}

/// Of several sizes, so that they share a canvas on the device.
fn photos(
    count: usize,
    channels: usize,
    depth: Depth,
) -> impl Dataset<(Image, (Instances, Mask, KeyPoints))> + 'static {
    FromFn(count, move |index: usize| {
        let [height, width] = PHOTO_SIZES[index % PHOTO_SIZES.len()].map(|side| side / SHRINKAGE);
        let values = picture(index as u64, [channels, height, width]).permuted_axes([1, 2, 0]);
        let image = match depth {
            Depth::U8 => Image::from_array(values.mapv(|value| (value * 255.0) as u8), Layout::Hwc),
            Depth::U16 => {
                Image::from_array(values.mapv(|value| (value * 65535.0) as u16), Layout::Hwc)
            }
            _ => Image::from_array(values, Layout::Hwc),
        };
        let object = Instance::new(
            [0.2, 0.2, 0.7, 0.8].map(|share| share * height as f32),
            BoxFormat::Xyxy,
            1,
        )?;
        let ids = ndarray::Array2::from_shape_fn((height, width), |(y, x)| ((y + x) / 9) as u8);
        let object = object
            .with_mask(InstanceMask::from_image(&ids, |id| id > 2.0)?)
            .with_key_points([[9.0, 9.0, 2.0]], None)?;
        let point = KeyPoints::new([[9.0, 9.0]], [height, width])?;
        Ok((image?, (Instances::new([object], [height, width])?, Mask::new(ids)?, point)))
    })
}

/// The values of one batch of all of `dataset`, or its error. With no device, the host transforms.
fn batch_of<I: Send + 'static, O: Send + 'static>(
    dataset: impl Dataset<I> + 'static,
    device: Option<&Device>,
    tensors: impl Fn(O) -> Vec<Tensor<4>>,
) -> Result<Vec<f32>, String>
where
    ImageBatcher: TryBatcher<I, Batch = O>,
{
    let len = dataset.len();
    let builder = Loader::builder(dataset)
        .batcher(ImageBatcher::new().pad_to_multiple(1))
        .batch_size(len)
        .seed(5);
    let builder =
        builder.transform_on_device(device.is_some()).device(device.unwrap_or(&Device::flex()));
    let batch = builder.num_workers(0).build().unwrap().iter().next().unwrap();
    batch
        .map(|batch| tensors(batch).into_iter().flat_map(floats).collect())
        .map_err(|error| error.to_string())
}

/// Compares `run` on each device with the host, and gives whether it makes a batch at all.
fn compare(
    case: &str,
    [tolerance, share]: [f32; 2],
    failures: &mut Vec<String>,
    run: impl Fn(Option<&Device>) -> Result<Vec<f32>, String>,
) -> bool {
    let expected = run(None);
    for (name, device) in devices() {
        match (run(Some(&device)), &expected) {
            (Ok(found), Ok(expected)) => {
                let beyond = share_beyond(&found, expected, tolerance);
                let unequal = share_beyond(&found, expected, 1e-4);
                println!(
                    "{name}: {case}: {:.3}% unequal, {:.3}% beyond",
                    100.0 * unequal,
                    100.0 * beyond
                );
                if beyond > share.into() {
                    failures
                        .push(format!("{name}: {case}: a share of {beyond} is beyond {tolerance}"));
                }
            }
            (found, expected) => assert_eq!(found.err(), expected.clone().err(), "{name}: {case}"),
        }
    }
    expected.is_ok()
}

/// A pixel may fall on either side of an edge or a threshold only in these steps.
const WITH_THRESHOLDS: [&str; 5] = ["Rotat", "Augment", "Affine", "Perspective", "Elastic"];

/// Gives the steps that make no batch of such images and their targets, with one error on the host and on each device.
fn compare_every_step(channels: usize, depth: Depth, tolerance: f32) -> Vec<&'static str> {
    let mut failures = Vec::new();
    let lines = CATALOGUE.lines().chain(VARIANTS.lines()).filter(|line| line.starts_with("  {"));
    let is_refused = |line: &&str| {
        let pipeline = steps(&shrunk(line)).then(ToTensor::new());
        let share =
            if WITH_THRESHOLDS.iter().any(|name| line.contains(name)) { 0.0005 } else { 0.0 };
        let count = if line.contains("Augment") { 24 } else { 4 };
        !compare(line, [tolerance, share], &mut failures, |device| {
            batch_of(photos(count, channels, depth).transform(pipeline.clone()), device, |batch| {
                vec![batch.images]
            })
        })
    };
    let refused =
        Vec::from_iter(lines.filter(is_refused).filter_map(|line| line.split('"').nth(1)));
    assert!(failures.is_empty(), "{failures:#?}");
    refused
}

#[test]
fn every_step_gives_the_hosts_floats() {
    assert_eq!(compare_every_step(3, Depth::F32, 1e-4), ["RandomSolarize", "Jpeg", "AugMix"]);
}

#[test]
fn every_step_gives_the_hosts_bytes_within_a_grey_level() {
    assert_eq!(compare_every_step(3, Depth::U8, 1.01 / 255.0), ["AugMix"]);
}

#[test]
fn every_step_takes_sixteen_bits_of_grey() {
    assert_eq!(
        compare_every_step(1, Depth::U16, 1e-4),
        ["RandomLighting", "Jpeg", "AugMix", "Compose", "RandomApply"]
    );
}

#[test]
fn steps_that_need_no_colours_take_many_bands() {
    let pipeline = steps(&shrunk(
        r#"{ type = "RandomCrop", size = 224 }, { type = "RandomChannelPermutation" }, { type = "GaussianNoise" },
           { type = "Rotate", degrees = 90 }, { type = "ToTensor", layout = "hwc" }"#,
    ));
    let mut failures = Vec::new();
    let run = |device: Option<&Device>| {
        batch_of(photos(3, 5, Depth::U16).transform(pipeline.clone()), device, |batch| {
            vec![batch.images]
        })
    };
    assert!(
        compare("five bands", [1e-4, 0.0], &mut failures, run) && failures.is_empty(),
        "{failures:#?}"
    );
}

#[test]
fn every_recipe_gives_the_hosts_batches() {
    let mut failures = Vec::new();
    // A grey level is at most 1/57 once it is normalised.
    for (depth, tolerance) in [(Depth::U8, 2.02 / 57.0), (Depth::F32, 1e-4)] {
        for (name, text) in RECIPES {
            let (text, channels) = (shrunk(text), if name.starts_with("mnist") { 1 } else { 3 });
            let text = if depth == Depth::F32 {
                text.replace("threshold = 128", "threshold = 0.5")
            } else {
                text
            };
            let photos = || photos(4, channels, depth);
            let run = |device: Option<&Device>| match text.parse::<Compose>() {
                Ok(steps) => {
                    batch_of(photos().transform(steps), device, |batch| vec![batch.images])
                }
                Err(_) => batch_of(
                    photos()
                        .transform(|(image, _)| Ok((image, 0usize)))
                        .transform_views(text.parse::<Views>().unwrap()),
                    device,
                    |batch: MultiViewBatch| batch.views,
                ),
            };
            let is_made =
                compare(&format!("{name}, {depth}"), [tolerance, 0.0005], &mut failures, run);
            assert!(is_made, "{name}, {depth}: {:?}", run(None).err());
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}
