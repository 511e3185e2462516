//! An object's parts stay together, on the way out and on the way back.

use ndarray::Array2;
use stoker_vision::random::{Generator, with_seed};
use stoker_vision::target::{BoxFormat, Instance, InstanceMask, Instances};
use stoker_vision::transform::*;
use stoker_vision::{Image, IntoImage, Size};

use crate::support::{assert_refused, largest_difference};

const SIZE: Size = Size::new(96, 128);

/// A triangle in each quarter, with a key point halfway to each corner. Each one's pixels hold its label.
fn scene(rng: &mut Generator) -> (Image, Instances) {
    let mut image = Array2::<u8>::zeros((SIZE.height, SIZE.width));
    let objects = Vec::from_iter((1..=4).map(|label: usize| {
        let mut near = |x: f64, y: f64| [x + rng.uniform(0.0, 9.0), y + rng.uniform(0.0, 9.0)];
        let shift = [(label % 2 * 64) as f64, (label / 3 * 48) as f64];
        let ring = [near(2.0, 2.0), near(52.0, 6.0), near(20.0, 36.0)]
            .map(|[x, y]| [x + shift[0], y + shift[1]].map(|at| at as f32));
        let extreme = |axis: usize, pick: fn(f32, f32) -> f32| {
            ring.iter().map(|corner| corner[axis]).reduce(pick).unwrap()
        };
        let corners = [
            extreme(0, f32::min),
            extreme(1, f32::min),
            extreme(0, f32::max),
            extreme(1, f32::max),
        ];
        let middle = [0, 1].map(|axis| ring.iter().map(|corner| corner[axis]).sum::<f32>() / 3.0);
        let points = ring.map(|[x, y]| [(x + middle[0]) / 2.0, (y + middle[1]) / 2.0, 2.0]);
        let polygon = InstanceMask::from_polygons(&[ring.as_flattened()], SIZE).unwrap();
        let pixels = polygon.to_image().unwrap();
        image
            .iter_mut()
            .zip(pixels.to_vec::<u8>().unwrap())
            .for_each(|(value, inside)| *value += inside * label as u8);
        let mask = if label > 2 {
            InstanceMask::from_image(pixels, |value| value > 0.0).unwrap()
        } else {
            polygon
        };
        let object = Instance::new(corners, BoxFormat::Xyxy, label)
            .unwrap()
            .with_mask(mask)
            .with_id(label as i64);
        object.with_key_points(points, Some([1, 0, 2].into())).unwrap()
    }));
    (image.into_image().unwrap(), Instances::new(objects, SIZE).unwrap())
}

/// Steps that take the nearest pixel, so that labels in the image stay labels. None doubles a length.
const STEPS: &str = r#"version = 1
transform = [
  { type = "RandomHorizontalFlip" },
  { type = "RandomVerticalFlip" },
  { type = "RandomQuarterTurn" },
  { type = "RandomCrop", size = [70, 90], padding = 6, pad_if_needed = true },
  { type = "RandomSizeCrop", min_size = 60, max_size = 120 },
  { type = "FixedSizeCrop", size = [110, 100] },
  { type = "RandomZoomOut", side_range = [1, 1.5], p = 1 },
  { type = "Resize", size = [100, 110], interpolation = "nearest-exact" },
  { type = "RandomRotation", degrees = 180 },
  { type = "RandomRotation", degrees = 40, expand = true },
  { type = "RandomAffine", degrees = 20, translate = [0.1, 0.1], scale = [0.8, 1.2], shear = 10, size = 100 },
  { type = "RandomPerspective", distortion_scale = 0.3, p = 1, interpolation = "nearest-exact" },
  { type = "ElasticTransform", alpha = 80, interpolation = "nearest-exact" },
  { type = "RandomIoUCrop", min_scale = 0.7 },
  { type = "TightenBoxes" },
  { type = "SanitizeBoundingBoxes", min_size = 8 },
]"#;

fn random_chain(rng: &mut Generator) -> Compose {
    let steps = Vec::from_iter(STEPS.parse::<Compose>().unwrap().steps());
    let chain = (0..=rng.below(5)).fold(Compose::new(), |chain, _| {
        let step = steps[rng.below(steps.len())].clone();
        // As in torchvision, this one marks the objects to drop, for the next to drop them.
        let sanitize = (step.name() == "RandomIoUCrop").then(SanitizeBoundingBoxes::new);
        chain.then(step).then(sanitize)
    });
    chain.then(SanitizeBoundingBoxes::new())
}

fn centres(mask: &InstanceMask) -> Vec<[f32; 2]> {
    let pixels = mask.to_image().unwrap().to_array::<u8>().unwrap();
    pixels
        .indexed_iter()
        .filter(|(_, value)| **value > 0)
        .map(|((y, x, _), _)| [x as f32 + 0.5, y as f32 + 0.5])
        .collect()
}

fn holds([left, top, right, bottom]: [f32; 4], [x, y]: [f32; 2], slack: f32) -> bool {
    (left - slack..=right + slack).contains(&x) && (top - slack..=bottom + slack).contains(&y)
}

#[test]
fn after_any_chain_each_box_holds_its_own_mask_and_key_points() {
    let mut checked = 0;
    for seed in 0..600 {
        let mut rng = Generator::new(seed);
        let ((image, objects), chain) = (scene(&mut rng), random_chain(&mut rng));
        let (image, objects) = with_seed(seed, || chain.apply_with(image, objects)).unwrap();
        let labels = image.to_array::<u8>().unwrap();
        assert_eq!(objects.canvas(), image.size());
        for object in objects.objects() {
            let (corners, pixels) =
                (object.coordinates(BoxFormat::Xyxy), centres(object.mask().unwrap()));
            let context = format!("seed {seed}, object {}, {chain:?}", object.label());
            assert_eq!(object.id(), Some(object.label() as i64));
            // Each resampling may move an edge by half a pixel.
            assert!(pixels.iter().all(|&centre| holds(corners, centre, 1.5)), "{context}");
            let mut points = object.key_points().iter().filter(|point| point[2] > 0.0);
            assert!(points.all(|&[x, y, _]| holds(corners, [x, y], 1e-3)), "{context}");

            let is_own = |label: u8| usize::from(label) == object.label();
            let shared = pixels
                .iter()
                .filter(|&&[x, y]| is_own(labels[[y as usize, x as usize, 0]]))
                .count();
            let union =
                pixels.len() + labels.iter().filter(|&&label| is_own(label)).count() - shared;
            assert!(
                union < 300 || shared as f32 > 0.85 * union as f32,
                "{shared} of {union}: {context}"
            );
            checked += usize::from(union >= 300);
        }
    }
    assert!(checked > 1200, "{checked}");
}

#[test]
fn after_any_chain_key_points_and_masks_find_their_way_back() {
    for seed in 0..300 {
        let mut rng = Generator::new(seed);
        let ((image, before), chain) = (scene(&mut rng), random_chain(&mut rng));
        let labels = image.to_array::<u8>().unwrap();
        let (image, moved) = with_seed(seed, || chain.apply_with(image, before.clone())).unwrap();
        let restored = image.origin().restore(moved).unwrap();
        assert_eq!((restored.canvas(), image.origin().size()), (SIZE, SIZE));
        // A field of displacements is inverted at whole pixels, by guesses.
        let is_bent = chain.steps().any(|step| step.name() == "ElasticTransform");
        let slack = if is_bent { 0.25 } else { 0.01 };
        for object in restored.objects() {
            let (own, pixels) =
                (&before.objects()[object.label() - 1], centres(object.mask().unwrap()));
            for (found, expected) in
                object.key_points().iter().zip(own.key_points()).filter(|(found, _)| found[2] > 0.0)
            {
                assert!(
                    largest_difference(found, expected) < slack,
                    "seed {seed}: {found:?} is not {expected:?} after {chain:?}"
                );
            }
            let inside = pixels
                .iter()
                .filter(|&&[x, y]| {
                    usize::from(labels[[y as usize, x as usize, 0]]) == object.label()
                })
                .count();
            assert!(
                pixels.len() < 300 || inside as f32 > 0.9 * pixels.len() as f32,
                "seed {seed}: {inside} of {}",
                pixels.len()
            );
        }
    }
}

fn boxed(corners: [f32; 4]) -> Instance {
    Instance::new(corners, BoxFormat::Xyxy, 0).unwrap()
}

fn through(step: impl Transform, objects: impl IntoIterator<Item = Instance>) -> Vec<Instance> {
    let (_, moved) = step
        .apply_with(Array2::<u8>::zeros((20, 20)), Instances::new(objects, 20).unwrap())
        .unwrap();
    moved.objects().to_vec()
}

#[test]
fn left_and_right_swap_in_a_mirror_but_not_in_a_half_turn() {
    let points = [[5.0, 4.0, 2.0], [3.0, 2.0, 1.0], [8.0, 2.0, 2.0]];
    let face =
        boxed([0.0, 0.0, 10.0, 10.0]).with_key_points(points, Some([0, 2, 1].into())).unwrap();
    let flip = RandomHorizontalFlip::new(1.0);
    assert_eq!(
        through(flip.clone(), [face.clone()])[0].key_points(),
        [[15.0, 4.0, 2.0], [12.0, 2.0, 2.0], [17.0, 2.0, 1.0]]
    );
    let half_turn = Compose::new().then(flip).then(RandomVerticalFlip::new(1.0));
    assert_eq!(
        through(half_turn, [face.clone()])[0].key_points(),
        [[15.0, 16.0, 2.0], [17.0, 18.0, 1.0], [12.0, 18.0, 2.0]]
    );
    assert_refused(face.with_key_points(points, Some([1, 2, 0].into())), &["flip order"]);
}

#[test]
fn a_box_is_tightened_to_what_a_crop_leaves_of_its_mask() {
    let ell = InstanceMask::from_polygons(
        &[[2.0, 2.0, 6.0, 2.0, 6.0, 14.0, 18.0, 14.0, 18.0, 18.0, 2.0, 18.0]],
        20,
    )
    .unwrap();
    let (object, crop) = (boxed([2.0, 2.0, 18.0, 18.0]).with_mask(ell), Crop::new(0, 0, [10, 20]));
    let cut = through(crop.clone(), [object.clone()]).remove(0);
    assert_eq!((cut.coordinates(BoxFormat::Xyxy), cut.visibility()), ([2.0, 2.0, 18.0, 10.0], 0.5));
    assert!(cut.mask().unwrap().polygons().is_some());
    let then = |step: Box<dyn Transform>| Compose::new().then(crop.clone()).then(step);
    assert_eq!(
        through(then(Box::new(TightenBoxes::new())), [object.clone()])[0]
            .coordinates(BoxFormat::Xyxy),
        [2.0, 2.0, 6.0, 10.0]
    );
    for (least, kept) in [(0.5, 1), (0.6, 0)] {
        assert_eq!(
            through(
                then(Box::new(SanitizeBoundingBoxes::new().min_visibility(least))),
                [object.clone()]
            )
            .len(),
            kept
        );
    }
}

#[test]
fn what_a_crop_has_cut_off_does_not_come_back_in_the_padding() {
    let square =
        InstanceMask::from_polygons(&[[0.0, 0.0, 20.0, 0.0, 20.0, 20.0, 0.0, 20.0]], 20).unwrap();
    let steps = Compose::new().then(CenterCrop::new(6)).then(Pad::new(4));
    let object = through(steps, [boxed([0.0, 0.0, 20.0, 20.0]).with_mask(square)]).remove(0);
    assert_eq!(
        (object.mask().unwrap().area(), object.coordinates(BoxFormat::Xyxy)),
        (36, [4.0, 4.0, 10.0, 10.0])
    );
}

#[test]
fn a_mirror_refuses_key_points_whose_flip_order_is_not_stated() {
    let points = [[5.0, 4.0, 2.0], [3.0, 2.0, 1.0]];
    let face = |order: Option<&[usize]>| {
        boxed([0.0, 0.0, 10.0, 10.0]).with_key_points(points, order.map(Into::into)).unwrap()
    };
    let (image, flip) = (Array2::<u8>::zeros((20, 20)), RandomHorizontalFlip::new(1.0));
    let unpaired = || Instances::new([face(None)], 20).unwrap();
    assert_refused(flip.apply_with(&image, unpaired()), &["mirrored", "flip_order"]);
    assert_refused(RandomVerticalFlip::new(1.0).apply_with(&image, unpaired()), &["flip_order"]);
    let origin = flip.apply(&image).unwrap().origin();
    assert_refused(origin.restore(unpaired()), &["flip_order"]);
    let half_turn = Compose::new().then(flip.clone()).then(RandomVerticalFlip::new(1.0));
    assert_eq!(
        through(half_turn, [face(None)])[0].key_points(),
        [[15.0, 16.0, 2.0], [17.0, 18.0, 1.0]]
    );
    for unswapped in [&[][..], &[0, 1]] {
        let moved = through(flip.clone(), [face(Some(unswapped))]);
        assert_eq!(moved[0].key_points(), [[15.0, 4.0, 2.0], [17.0, 2.0, 1.0]]);
    }
}
