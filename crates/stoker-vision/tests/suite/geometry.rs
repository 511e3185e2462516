//! Flow and rotated boxes, which are written against the public `Geometry` trait alone.

// Compiled here, outside their crate, they could not use anything private.
#[allow(dead_code)]
#[path = "../../src/target/flow.rs"]
mod flow;
#[allow(dead_code)]
#[path = "../../src/target/rotated.rs"]
mod rotated;

use ndarray::{Array2, Array3};
use stoker_vision::random::{Generator, with_seed};
use stoker_vision::target::{BoxFormat, Boxes, KeyPoints, Mask, Target};
use stoker_vision::transform::*;
use stoker_vision::{Image, Layout, PaddingMode};

use self::flow::Flow;
use self::rotated::RotatedBoxes;
use crate::support::{assert_refused, coordinates, largest_difference, values};
use crate::targets::{SIZE, geometric_step};

fn uniform_flow(size: [usize; 2], vector: [f32; 2]) -> Flow {
    let vectors = Array3::from_shape_fn((size[0], size[1], 2), |(_, _, at)| vector[at]);
    Flow::new(Image::from_array(vectors, Layout::Hwc).unwrap()).unwrap()
}

fn moved<T: Target>(step: impl Transform, size: [usize; 2], target: T) -> T {
    step.apply_with(Array2::<u8>::zeros(size), target).unwrap().1
}

#[test]
fn flow_is_mirrored_stretched_and_turned_with_its_image() {
    let cases: [(Box<dyn Transform>, [f32; 2]); 5] = [
        (Box::new(RandomHorizontalFlip::new(1.0)), [-3.0, 0.0]),
        (Box::new(RandomVerticalFlip::new(1.0)), [3.0, 0.0]),
        (Box::new(Resize::new(16)), [6.0, 0.0]),
        (Box::new(Crop::new(1, 2, 3)), [3.0, 0.0]),
        // Anticlockwise, so right becomes up.
        (Box::new(Rotate::new(90)), [0.0, -3.0]),
    ];
    for (step, [right, down]) in cases {
        let flow = moved(step, [8, 8], uniform_flow([8, 8], [3.0, 0.0]));
        let pixels = flow.image().height() * flow.image().width();
        let expected = [right, down, 1.0].map(|value| vec![value; pixels]).concat();
        assert!(largest_difference(&values(flow.image()), &expected) < 1e-6, "{right} {down}");
    }
}

#[test]
fn flow_is_not_valid_where_it_is_unknown_or_padded() {
    let sparse = Image::from_vec(vec![f32::NAN, 0.0, 2.0, 1.0], [1, 2, 2], Layout::Hwc).unwrap();
    let pad = Pad::new([0, 0, 1, 0]).padding_mode(PaddingMode::Edge);
    let steps = Compose::new().then(pad).then(RandomHorizontalFlip::new(1.0));
    let flow = moved(steps, [1, 2], Flow::new(sparse).unwrap());
    assert_eq!(values(flow.image()), [0.0, -2.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0]);
    assert_refused(Flow::new(Array2::<f32>::zeros((2, 2))), &["1 channel", "two of f32"]);
}

#[test]
fn rotated_boxes_turn_and_mirror_and_go_when_their_centre_leaves() {
    let ships = [([30.0, 40.0, 20.0, 10.0, 30.0], 4), ([80.0, 50.0, 8.0, 6.0, 0.0], 5)];
    let ships = RotatedBoxes::new(ships, 100).unwrap();
    let assert_first = |boxes: RotatedBoxes, expected: [f32; 5]| {
        assert!(largest_difference(&boxes.coordinates()[0], &expected) < 1e-3, "{boxes:?}");
    };
    let size = [100, 100];
    assert_first(
        moved(RandomHorizontalFlip::new(1.0), size, ships.clone()),
        [70.0, 40.0, 20.0, 10.0, -30.0],
    );
    assert_first(moved(Rotate::new(90), size, ships.clone()), [40.0, 70.0, 20.0, 10.0, -60.0]);
    assert_first(moved(Resize::new(50), size, ships.clone()), [15.0, 20.0, 10.0, 5.0, 30.0]);

    let steps = Compose::new()
        .then(Crop::new(0, 0, 79))
        .then(Pad::new(20))
        .then(SanitizeBoundingBoxes::new());
    let (left, weights) = moved(steps, size, (ships.clone(), vec![0.4f32, 0.5]));
    assert_eq!((left.labels(), weights), (&[4][..], vec![0.4]));

    let tile =
        || (Image::from_vec(vec![0u8; 10_000], [100, 100, 1], Layout::Hwc).unwrap(), ships.clone());
    let (_, both) = collage([100, 200], 0, [(tile(), [0, 0]), (tile(), [0, 100])]).unwrap();
    assert_eq!(
        (both.labels(), both.coordinates()[3]),
        (&[4, 5, 4, 5][..], [180.0, 50.0, 8.0, 6.0, 0.0])
    );
    assert_refused(RotatedBoxes::new([([0.0, 0.0, -1.0, 1.0, 0.0], 0)], 9), &["negative"]);
    assert_refused(RotatedBoxes::new([([0.0, 0.0, 1.0, 1.0, f32::NAN], 0)], 9), &["not finite"]);
}

/// The image holds each pixel's own row and column, so it tells where any place in it came from.
#[test]
fn every_kind_stays_on_its_pixels_and_the_inverse_takes_it_back() {
    let mut compared = 0;
    for seed in 0..300 {
        let rng = &mut Generator::new(seed);
        let [x, y] = [26 + rng.below(12), 20 + rng.below(8)].map(|at| at as f32 + 0.5);
        let turned =
            RotatedBoxes::new([([x, y, 8.0, 5.0, rng.uniform(-80.0, 80.0) as f32], 0)], SIZE)
                .unwrap();
        let corners = turned.corners()[0];
        let mark = Array2::from_shape_fn(SIZE, |(row, column)| {
            u8::from(row.abs_diff(y as usize) < 5 && column.abs_diff(x as usize) < 5)
        });
        let start = (
            (turned, Boxes::new([([x, y, 6.0, 6.0], 0)], BoxFormat::Cxcywh, SIZE).unwrap()),
            KeyPoints::new([[x, y], [x + 3.0, y - 2.0]], SIZE).unwrap().flip_order([]).unwrap(),
            uniform_flow(SIZE, [3.0, -2.0]),
            Mask::new(mark).unwrap(),
        );
        // No matrix describes an elastic warp, so a vector there depends on its exact start.
        let steps = std::iter::repeat_with(|| geometric_step(rng, false))
            .filter(|step| step.name() != "ElasticTransform");
        let steps = steps.take(3).fold(Compose::new(), Compose::then);
        let (image, target) =
            with_seed(seed, || steps.apply_with(coordinates(SIZE[0], SIZE[1]), start)).unwrap();
        let ((turned, _), points, flow, mask) = &target;
        let [width, height] = [image.width(), image.height()];
        let is_inside = |[x, y]: &[f32; 2]| {
            x.min(*y) > 3.0 && *x < width as f32 - 3.0 && *y < height as f32 - 3.0
        };
        if points.visible().contains(&false) || !turned.corners()[0].iter().all(is_inside) {
            continue;
        }
        let at = |image: &Image, [x, y]: [f32; 2], channel: usize| {
            values(image)[(channel * image.height() + y as usize) * image.width() + x as usize]
        };
        let (context, &[from, to]) = (format!("seed {seed}, {steps:?}"), points.points()) else {
            panic!()
        };
        let source = [1, 0].map(|channel| at(&image, from, channel) + 0.5);
        assert!(largest_difference(&source, &[x, y]) < 1.0, "{context}: {source:?}");
        assert_eq!(at(mask.image(), from, 0), 1.0, "{context}");
        let vector = [0, 1].map(|channel| at(flow.image(), from, channel));
        assert!(
            largest_difference(&vector, &[to[0] - from[0], to[1] - from[1]]) < 0.1,
            "{context}"
        );

        let ((turned, boxes), points, flow, mask) = image.origin().restore(target).unwrap();
        assert!(
            largest_difference(turned.corners()[0].as_flattened(), corners.as_flattened()) < 0.01,
            "{context}"
        );
        assert!(largest_difference(&points.points()[0], &[x, y]) < 0.01, "{context}");
        let [centre_x, centre_y, across, down] = boxes.coordinates()[0];
        assert!(
            (centre_x - x).abs() < across / 2.0 && (centre_y - y).abs() < down / 2.0,
            "{context}"
        );
        let vector = [0, 1].map(|channel| at(flow.image(), [x, y], channel));
        assert!(largest_difference(&vector, &[3.0, -2.0]) < 0.1, "{context}: {vector:?}");
        assert_eq!(at(mask.image(), [x, y], 0), 1.0, "{context}");
        compared += 1;
    }
    assert!(compared > 200, "{compared}");
}
