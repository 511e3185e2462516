//! What belongs to an object is dropped, and joined, together with it.

use ndarray::Array2;
use stoker_vision::random::{Generator, with_seed};
use stoker_vision::target::*;
use stoker_vision::transform::*;
use stoker_vision::{Image, IntoImage, Layout, Result};

use crate::support::{assert_refused, values};

const SIDE: usize = 24;

fn blank() -> Image {
    Array2::<u8>::zeros((SIDE, SIDE)).into_image().unwrap()
}

/// Squares of 2x2 at the given `[x, y]`, labelled by their positions in the list.
fn squares(places: &[[f32; 2]]) -> Boxes {
    Boxes::new(places.iter().map(|&[x, y]| [x, y, 2.0, 2.0]).zip(0..), BoxFormat::Xywh, SIDE)
        .unwrap()
}

fn crop_and_sanitize() -> Compose {
    Compose::new().then(Crop::new(0, 0, 12)).then(SanitizeBoundingBoxes::new())
}

#[test]
fn key_points_masks_and_numbers_stay_beside_their_boxes() {
    let (mut kept, mut dropped) = (0, 0);
    for seed in 0..100 {
        let rng = &mut Generator::new(seed);
        let places = Vec::from_iter(
            (0..2 + rng.below(6)).map(|_| [(); 2].map(|()| rng.below(SIDE - 2) as f32)),
        );
        // Each mask is filled with its object's number, counted from 1.
        let planes = Vec::from_iter((1..=places.len() as u8).map(|id| vec![id; SIDE * SIDE]));
        let mask = |ids: Vec<u8>| {
            let shape = [ids.len() / (SIDE * SIDE), SIDE, SIDE];
            Mask::new(Image::from_vec(ids, shape, Layout::Chw).unwrap()).unwrap()
        };
        let ends = places.iter().flat_map(|&[x, y]| [[x, y + 1.0], [x + 2.0, y + 1.0]]);
        let order = Vec::from_iter((0..2 * places.len()).map(|point| point ^ 1));
        let target = (
            Vec::from_iter(0..places.len()),
            squares(&places),
            KeyPoints::new(ends, SIDE).unwrap().flip_order(order).unwrap(),
            (mask(planes.concat()), Vec::from_iter(planes.into_iter().map(mask))),
        );
        let steps = Compose::new()
            .then(RandomCrop::new(14))
            .then(SanitizeBoundingBoxes::new().min_size(2.0))
            .then(RandomHorizontalFlip::default());
        let (_, (numbers, boxes, points, (stack, masks))) =
            with_seed(seed, || steps.apply_with(blank(), target)).unwrap();

        assert_eq!(numbers, boxes.labels(), "seed {seed}");
        let ids = Vec::from_iter(numbers.iter().map(|&number| number as f32 + 1.0));
        assert_eq!(
            Vec::from_iter(masks.iter().map(|mask| values(mask.image())[0])),
            ids,
            "seed {seed}"
        );
        let channels = Vec::from_iter(values(stack.image()).into_iter().step_by(14 * 14));
        assert_eq!(channels, if ids.is_empty() { vec![0.0] } else { ids }, "seed {seed}");
        let ends = boxes
            .coordinates()
            .into_iter()
            .flat_map(|[x, y, ..]| [[x, y + 1.0], [x + 2.0, y + 1.0]]);
        assert_eq!(points.points(), Vec::from_iter(ends), "seed {seed}");
        (kept, dropped) = (kept + boxes.len(), dropped + places.len() - boxes.len());
    }
    assert!(kept > 100 && dropped > 100, "{kept} {dropped}");
}

#[test]
fn what_cannot_be_matched_with_the_boxes_is_refused_and_what_describes_the_image_is_left() {
    let boxes = squares(&[[20.0, 20.0], [1.0, 1.0]]);
    let three = KeyPoints::new([[1.0, 1.0]; 3], SIDE).unwrap();
    assert_refused(
        crop_and_sanitize().apply_with(blank(), (boxes.clone(), three)),
        &["step 2", "3 key points", "2 boxes", "an array"],
    );
    assert_refused(
        crop_and_sanitize().apply_with(blank(), (boxes.clone(), vec![0.5f32; 3])),
        &["3 entries", "2 boxes", "an array"],
    );
    let target = (boxes, [0.1f32, 0.2], Mask::new(Array2::<u8>::ones((SIDE, SIDE))).unwrap());
    let (_, (boxes, numbers, mask)) = crop_and_sanitize().apply_with(blank(), target).unwrap();
    assert_eq!(
        (boxes.labels(), numbers, values(mask.image())),
        (&[1][..], [0.1, 0.2], vec![1.0; 144])
    );
}

#[test]
fn a_wrong_count_fails_at_once_and_an_array_makes_anything_the_whole_images() {
    let (kept, one_dropped) =
        (squares(&[[4.0, 4.0], [1.0, 1.0]]), squares(&[[20.0, 20.0], [1.0, 1.0]]));
    let points = |count| KeyPoints::new(vec![[1.0, 1.0]; count], SIDE).unwrap();
    assert_refused(
        crop_and_sanitize().apply_with(blank(), (kept.clone(), points(3))),
        &["3 key points"],
    );
    assert_refused(
        crop_and_sanitize().apply_with(blank(), (kept.clone(), vec![0u8; 3])),
        &["3 entries"],
    );

    let stack = || {
        Mask::new(
            Image::from_vec(vec![1u8; 2 * SIDE * SIDE], [2, SIDE, SIDE], Layout::Chw).unwrap(),
        )
        .unwrap()
    };
    let caption = std::sync::Arc::<str>::from("a court");
    let target = (one_dropped, [points(4)], [stack()], [vec![7u8, 8]], caption);
    let (_, (boxes, [corners], [mask], [tags], _)) =
        crop_and_sanitize().apply_with(blank(), target).unwrap();
    assert_eq!(
        (boxes.len(), corners.points().len(), mask.image().shape(), tags),
        (1, 4, [2, 12, 12], vec![7, 8])
    );

    let places = [[0, 0], [0, SIDE as isize]];
    let per_box = places.map(|place| ((blank(), (kept.clone(), stack())), place));
    assert_refused(
        collage([SIDE, 2 * SIDE], 0, per_box),
        &["a channel for each box", "Vec of masks"],
    );
    let whole = places.map(|place| ((blank(), (kept.clone(), [stack()])), place));
    let (_, (boxes, [mask])) = collage([SIDE, 2 * SIDE], 0, whole).unwrap();
    assert_eq!((boxes.len(), values(mask.image())), (4, vec![1.0; 4 * SIDE * SIDE]));
}

#[test]
fn a_collage_joins_the_numbers_of_its_objects_and_drops_those_that_it_cuts_off() {
    let tile = |numbers: Vec<u32>| {
        let object = |x| Instance::new([x, 0.0, 2.0, 2.0], BoxFormat::Xywh, 0).unwrap();
        (blank(), (Instances::new([object(1.0), object(20.0)], SIDE).unwrap(), numbers))
    };
    let joined =
        |second| collage([SIDE, 30], 0, [(tile(vec![1, 2]), [0, 0]), (tile(second), [0, 24])]);
    let (_, (objects, numbers)) = joined(vec![3, 4]).unwrap();
    assert_eq!((objects.len(), numbers), (3, vec![1, 2, 3]));
    assert_refused(joined(vec![3]), &["3 entries", "4 boxes"]);
}

#[test]
fn a_users_step_passes_the_targets_on_to_a_step_that_needs_them() {
    struct Wrapper(Compose);

    impl Transform for Wrapper {
        fn transform(&self, image: Image) -> Result<Image> {
            self.0.transform(image)
        }

        fn transform_with(&self, image: Image, targets: &mut Targets<'_>) -> Result<Image> {
            let image = image.flip_horizontal();
            assert_eq!(targets.find::<Boxes>(&image)?[0].coordinates()[0], [2.0, 1.0, 2.0, 2.0]);
            self.0.transform_with(image, targets)
        }
    }

    let boxes = squares(&[[20.0, 1.0], [1.0, 1.0]]);
    let (_, left) = Wrapper(crop_and_sanitize()).apply_with(blank(), boxes.clone()).unwrap();
    assert_eq!(left.labels(), [0]);
    let hiding = Lambda::new(|image| crop_and_sanitize().apply(image));
    assert_refused(hiding.apply_with(blank(), boxes), &["SanitizeBoundingBoxes", "transform_with"]);
}
