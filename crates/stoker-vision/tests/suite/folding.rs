//! Deferring work never changes a result.

use std::sync::Arc;

use stoker_vision::random::{Generator, with_seed};
use stoker_vision::transform::*;
use stoker_vision::{Image, Interpolation, PaddingMode};

use crate::support::{CATALOGUE, DEPTHS, LAYOUTS, noise, stored_as, values};

fn pick<T: Copy>(rng: &mut Generator, options: &[T]) -> T {
    options[rng.below(options.len())]
}

pub fn random_step(rng: &mut Generator) -> Arc<dyn Transform> {
    let size = [1 + rng.below(24), 1 + rng.below(24)];
    let padding = [0; 4].map(|_| rng.below(7));
    let mode = pick(
        rng,
        &[
            PaddingMode::Constant,
            PaddingMode::Constant,
            PaddingMode::Edge,
            PaddingMode::Reflect,
            PaddingMode::Symmetric,
        ],
    );
    let filter = pick(
        rng,
        &[
            Interpolation::NearestExact,
            Interpolation::Bilinear,
            Interpolation::Bicubic,
            Interpolation::Lanczos,
        ],
    );
    let fill = pick(rng, &[0, 0, 1, 200]);
    match rng.below(20) {
        0 | 1 => Arc::new(Pad::new(padding).padding_mode(mode).fill(fill)),
        2 => Arc::new(
            RandomCrop::new(size)
                .padding(padding)
                .pad_if_needed(true)
                .padding_mode(mode)
                .fill(fill),
        ),
        3 => Arc::new(CenterCrop::new(size)),
        4 => Arc::new(RandomHorizontalFlip::new(0.8)),
        5 => Arc::new(RandomVerticalFlip::new(0.8)),
        6 => Arc::new(Resize::new(size).interpolation(filter)),
        7 => Arc::new(RandomResizedCrop::new(size).interpolation(filter)),
        8 => Arc::new(ToTensor::new().layout(pick(rng, &LAYOUTS))),
        9 => Arc::new(
            pick(rng, &[&ToTensor::new().min_max(true), &ToTensor::new().range(-3.0, 300.0)])
                .clone(),
        ),
        10 => Arc::new(Normalize::new([0.4], [0.3])),
        11 => {
            Arc::new(pick(rng, &[&Normalize::imagenet(), &Normalize::imagenet().inverse()]).clone())
        }
        12 => Arc::new(ToImage::new().depth(pick(rng, &DEPTHS))),
        13 => Arc::new(ColorJitter::new().brightness(0.7)),
        14 => Arc::new(ColorJitter::new().brightness(0.4).contrast(0.4).saturation(0.4).hue(0.2)),
        15 => Arc::new(Grayscale::new().num_output_channels(pick(rng, &[1, 3]))),
        16..=18 => {
            let (others, degrees) =
                (CATALOGUE.with(|all| all.steps().collect::<Vec<_>>()), rng.uniform(0.0, 180.0));
            let keeps_the_size =
                others.iter().skip_while(|step| step.name() != "ColorJitter").cloned();
            let rotation = Arc::new(
                RandomRotation::new(degrees).interpolation(Interpolation::Bilinear).fill(fill),
            );
            let options: Vec<Arc<dyn Transform>> =
                keeps_the_size.chain([rotation.clone() as _, rotation as _]).collect();
            options[rng.below(options.len())].clone()
        }
        _ => Arc::new(Rgb::new()),
    }
}

#[test]
fn folded_pipelines_equal_step_by_step_ones_bit_for_bit() {
    let mut steps_compared = 0;
    for seed in 0..3000 {
        let rng = &mut Generator::new(seed);
        let shape = [1 + rng.below(20), 1 + rng.below(20), pick(rng, &[1, 2, 3, 3, 3, 4, 5])];
        let mut folded = noise(
            seed,
            shape,
            pick(rng, &[DEPTHS[0], DEPTHS[0], DEPTHS[1], DEPTHS[2]]),
            pick(rng, &LAYOUTS),
        );
        let mut stepwise = folded.clone();
        for position in 0..8 {
            let step = random_step(rng);
            // A step that refuses this image, such as Normalize on bytes, is left out of both.
            let Ok(next) = with_seed(seed + position, || step.apply(&folded)) else { continue };
            folded = next;
            let rendered = stored_as(&stepwise, pick(rng, &LAYOUTS)).with_layout(stepwise.layout());
            stepwise = with_seed(seed + position, || step.apply(rendered)).unwrap();
            let context = format!("seed {seed}, step {position} ({})", step.name());
            assert_eq!(
                (folded.shape(), folded.depth()),
                (stepwise.shape(), stepwise.depth()),
                "{context}"
            );
            assert_eq!(values(&folded), values(&stepwise), "{context}");
            assert_eq!(values(&stored_as(&folded, LAYOUTS[0])), values(&stepwise), "{context}");
            steps_compared += 1;
        }
    }
    assert!(steps_compared > 17_000, "only {steps_compared} steps ran");
}

#[test]
fn a_resize_or_a_warp_that_reads_only_what_is_kept_gives_the_same_bits() {
    let file = include_bytes!("../reference/images/baseline.jpg");
    let smooth = Interpolation::Bilinear;
    for seed in 0..300 {
        let mut rng = Generator::new(seed);
        let size = [0; 2].map(|_| 8 + rng.below(150));
        let steps: [Arc<dyn Transform>; 3] = [
            Arc::new(Resize::new(size)),
            Arc::new(FixedSizeCrop::new([0; 2].map(|_| 1 + rng.below(90)))),
            Arc::new(
                RandomAffine::new([0, 30][rng.below(2)])
                    .scale(0.5, 3.0)
                    .translate(0.4, 0.4)
                    .size(20)
                    .interpolation(smooth),
            ),
        ];
        let run = |settle: fn(Image) -> Image| {
            let start = settle(Image::decode(file.to_vec()).unwrap());
            with_seed(seed, || {
                steps.iter().fold(start, |image, step| settle(step.transform(image).unwrap()))
            })
        };
        assert!(
            values(&run(|image| image)) == values(&run(|image| stored_as(&image, LAYOUTS[0]))),
            "seed {seed}"
        );
    }
}
