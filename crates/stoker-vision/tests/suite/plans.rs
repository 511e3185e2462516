//! What a pipeline drew is all in its plan.

use stoker_vision::internal::{Color, Op, Plan};
use stoker_vision::random::{Generator, with_seed};
use stoker_vision::target::Move;
use stoker_vision::transform::*;
use stoker_vision::{Depth, Image, Layout};

use crate::folding::random_step;
use crate::support::{CATALOGUE, DEPTHS, LAYOUTS, assert_refused, noise, values};

fn contents(image: &Image) -> ([usize; 3], Depth, Vec<f32>) {
    (image.shape(), image.depth(), values(image))
}

/// Gives whether the step takes such images at all.
fn replays(step: &impl Transform, seed: u64, shape: [usize; 3], depth: Depth) -> bool {
    let [first, second] = [0, 1].map(|at| noise(seed + at, shape, depth, LAYOUTS[at as usize]));
    let recorded =
        with_seed(seed, || Plan::record(first.with_layout(Layout::Hwc), |image| step.apply(image)));
    let Ok((_, plan)) = recorded else { return false };
    let second = second.with_layout(Layout::Hwc);
    let expected = with_seed(seed, || step.apply(&second)).unwrap();
    // Under another seed, any draw that the plan lacks would show.
    let replayed = with_seed(!seed, || plan.apply(second)).unwrap();
    assert!(contents(&replayed) == contents(&expected), "seed {seed}, {}: {plan:?}", step.name());
    true
}

#[test]
fn each_steps_plan_gives_a_second_image_what_the_step_would() {
    let others = Compose::new()
        .then(TimmAugment::new("rand-m9-n8"))
        .then(TimmAugment::new("3a"))
        .then(TimmAugment::new("augmix-m5-w3"))
        .then(Resize::new(20).interpolation(stoker_vision::Interpolation::Random))
        .then(
            Compose::new()
                .then(ToTensor::new())
                .then(RandomErasing::new(1.0).random_value().max_count(3)),
        );
    let steps = CATALOGUE.with(|all| Vec::from_iter(all.steps().chain(others.steps())));
    let refusing = steps.iter().filter(|step| {
        let shape = if step.name().ends_with("Crop") { [270, 350, 3] } else { [30, 41, 3] };
        (0..4).filter(|&seed| replays(*step, seed, shape, Depth::U8)).count() < 4
    });
    // These need a target.
    assert_eq!(
        Vec::from_iter(refusing.map(|step| step.name())),
        [
            "RandomIoUCrop",
            "ClassLimitedCrop",
            "SanitizeBoundingBoxes",
            "TightenBoxes",
            "FormatInstances",
            "ClampBoundingBoxes",
            "ClampKeyPoints",
            "ConvertBoundingBoxFormat"
        ]
    );
}

#[test]
fn a_pipelines_plan_gives_a_second_image_what_the_pipeline_would() {
    let is_compared = |&seed: &u64| {
        let rng = &mut Generator::new(seed);
        let pipeline = (0..4).fold(Compose::new(), |steps, _| steps.then(random_step(rng)));
        // A range that ToTensor reads from the first image is part of its plan.
        !pipeline.to_toml().unwrap().contains("min_max = true")
            && replays(
                &pipeline,
                seed,
                [1 + rng.below(20), 1 + rng.below(20), 3],
                DEPTHS[rng.below(3)],
            )
    };
    let compared = (0..600).filter(is_compared).count();
    assert!(compared > 200, "{compared}");
}

#[test]
fn a_plan_lists_the_draws_and_marks_a_step_that_it_cannot_see_into() {
    let renewed =
        Lambda::new(|image: Image| Image::from_array(image.to_array::<u8>()?, image.layout()));
    let pipeline = Compose::new()
        .then(RandomHorizontalFlip::new(0.0))
        .then(Crop::new(1, 2, 3))
        .then(RandomPosterize::new(4).p(1.0))
        .then(renewed);
    let image = noise(0, [8, 8, 3], Depth::U8, Layout::Hwc);
    let (_, plan) = Plan::record(image.clone(), |image| pipeline.apply(image)).unwrap();
    assert!(
        matches!(
            plan.ops(),
            [
                Op::Move(Move::Crop { top: 1, left: 2, .. }, _),
                Op::Color(Color::Posterize(4)),
                Op::Opaque
            ]
        ),
        "{plan:?}"
    );
    assert_refused(plan.apply(image.clone()), &["new image", "built-in steps"]);
    assert_refused(plan.apply(image.crop(0, 0, 7).unwrap()), &["7x7", "8x8"]);
}

#[test]
fn any_pipeline_survives_its_file() {
    let mut compared = 0;
    for seed in 0..300 {
        let rng = &mut Generator::new(seed);
        let pipeline = (0..3).fold(Compose::new(), |steps, _| match rng.below(6) {
            0 => steps.then(RandomApply::new(random_step(rng)).p(rng.uniform(0.0, 1.0))),
            1 => steps.then(RandomChoice::new().or(random_step(rng)).or(random_step(rng))),
            2 => steps.then(RandomOrder::new().and(random_step(rng)).and(random_step(rng))),
            _ => steps.then(random_step(rng)),
        });
        let image = noise(seed, [12, 17, 3], Depth::U8, Layout::Hwc);
        let output = |steps: &Compose| {
            with_seed(seed, || steps.apply(&image)).ok().map(|image| contents(&image))
        };
        let (toml, expected) = (pipeline.to_toml().unwrap(), output(&pipeline));
        for text in [toml.clone(), serde_json::to_string(&pipeline).unwrap()] {
            let read: Compose = text.parse().unwrap();
            assert!(output(&read) == expected, "seed {seed}: {text}");
            assert_eq!(read.to_toml().unwrap(), toml, "seed {seed}");
        }
        compared += usize::from(expected.is_some());
    }
    assert!(compared > 150, "{compared}");
}

#[test]
fn a_new_image_at_the_end_of_a_nested_pipeline_keeps_its_place_on_the_original() {
    let copy =
        Lambda::new(|image: Image| Image::from_array(image.to_array::<u8>()?, image.layout()));
    let inner = Compose::new().then(Crop::new(1, 2, 4)).then(copy);
    let pipeline = Compose::new().then(Crop::new(10, 20, 8)).then(inner);
    let output = pipeline.apply(ndarray::Array3::<u8>::zeros((40, 40, 3))).unwrap();
    assert_eq!(output.origin().crop_offset(), [11, 22]);
}
