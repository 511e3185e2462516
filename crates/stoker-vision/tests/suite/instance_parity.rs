//! Objects, against pycocotools, torchvision and OpenCV.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use stoker_vision::target::{BoxFormat, Instance, InstanceMask, Instances};
use stoker_vision::transform::*;
use stoker_vision::{Depth, Image, Layout, Size};

use crate::support::{assert_refused, largest_difference, noise, values};

fn cases(name: &str) -> Vec<Value> {
    read(&serde_json::from_str(include_str!("../reference/instances.json")).unwrap(), name)
}

fn read<T: DeserializeOwned>(case: &Value, key: &str) -> T {
    T::deserialize(&case[key]).unwrap()
}

fn pixels(mask: &InstanceMask) -> Vec<u8> {
    mask.to_image().unwrap().to_vec().unwrap()
}

#[test]
fn polygons_are_drawn_as_pycocotools_draws_them() {
    for case in cases("polygons") {
        let (rings, size): (Vec<Vec<f64>>, [usize; 2]) =
            (read(&case, "rings"), read(&case, "size"));
        assert_eq!(
            InstanceMask::from_polygons(&rings, size).unwrap().to_compressed(),
            case["text"],
            "{case}"
        );
    }
}

#[test]
fn runs_are_read_and_written_as_pycocotools_does() {
    for case in cases("runs") {
        let (size, text): ([usize; 2], String) = (read(&case, "size"), read(&case, "text"));
        let expected = Vec::from_iter(
            read::<Vec<String>>(&case, "rows").concat().bytes().map(|digit| digit - b'0'),
        );
        let image = Image::from_vec(expected.clone(), [size[0], size[1], 1], Layout::Hwc).unwrap();
        for mask in [
            InstanceMask::from_counts(read::<Vec<u64>>(&case, "counts"), size),
            InstanceMask::from_compressed(&text, size),
            InstanceMask::from_image(image, |value| value > 0.0),
        ] {
            let mask = mask.unwrap();
            assert_eq!((&pixels(&mask), &mask.to_compressed()), (&expected, &text));
            assert_eq!(mask.area(), expected.iter().filter(|&&value| value == 1).count());
        }
    }
}

#[test]
fn bad_masks_are_refused() {
    assert_refused(InstanceMask::from_counts([3, 4], [3, 3]), &["3x3"]);
    assert_refused(InstanceMask::from_counts([u64::MAX, 10], [3, 3]), &["3x3"]);
    assert_refused(InstanceMask::from_compressed("é", [3, 3]), &["compressed"]);
    assert_refused(InstanceMask::from_polygons(&[[0.0, 1.0, f64::NAN, 2.0]], 3), &["finite"]);
    let huge = InstanceMask::from_polygons(&[[-1e30, -1e30, 1e30, -1e30, 0.0, 1e30]], 9).unwrap();
    assert_eq!(huge.area(), 81);
}

fn objects_of(case: &Value, size: Size) -> Instances {
    let boxes = read::<Vec<[f32; 4]>>(case, "boxes").into_iter();
    let parts = boxes
        .zip(read::<Vec<String>>(case, "masks"))
        .zip(read::<Vec<Vec<[f32; 2]>>>(case, "points"));
    let objects = parts.map(|((corners, mask), points)| {
        let object = Instance::new(corners, BoxFormat::Xyxy, 0).unwrap();
        let points = points.into_iter().map(|[x, y]| [x, y, 2.0]);
        let object = object.with_key_points(points, Some([0, 1, 2].into())).unwrap();
        object.with_mask(InstanceMask::from_compressed(&mask, size).unwrap())
    });
    Instances::new(objects, size).unwrap()
}

#[test]
fn objects_move_as_in_torchvision() {
    let (cases, image) = (cases("geometry"), noise(0, [40, 53, 3], Depth::U8, Layout::Hwc));
    for case in &cases[1..] {
        let step: Compose =
            json!({"version": 1, "transform": [case["step"]]}).to_string().parse().unwrap();
        let (output, found) = step.apply_with(&image, objects_of(&cases[0], image.size())).unwrap();
        let (expected, name) =
            (objects_of(case, output.size()), case["step"]["type"].as_str().unwrap());
        assert_eq!(found.len(), expected.len());
        // torchvision flips a point as a pixel's number, and here it is a place.
        let offset =
            ["RandomHorizontalFlip", "RandomVerticalFlip"].map(|flip| f32::from(name == flip));
        for (found, expected) in found.objects().iter().zip(expected.objects()) {
            let corners = [found, expected].map(|object| object.coordinates(BoxFormat::Xyxy));
            assert!(largest_difference(&corners[0], &corners[1]) < 1e-4, "{name}: {corners:?}");
            assert!(pixels(found.mask().unwrap()) == pixels(expected.mask().unwrap()), "{name}");
            for (found, [x, y, _]) in found.key_points().iter().zip(expected.key_points()) {
                assert!(
                    largest_difference(&found[..2], &[x + offset[0], y + offset[1]]) < 1e-4,
                    "{name}: {found:?}"
                );
            }
        }
    }
}

#[test]
fn hsv_gains_are_opencvs() {
    for case in cases("hsv") {
        let [hue, saturation, value] = read::<[f64; 3]>(&case, "gains").map(|gain| [gain; 2]);
        let [input, expected] = ["input", "output"].map(|key| {
            Image::from_vec(read::<Vec<u8>>(&case, key), [1, 100, 3], Layout::Hwc).unwrap()
        });
        let output =
            RandomHsv::new().hue(hue).saturation(saturation).value(value).apply(input).unwrap();
        assert!(
            largest_difference(&values(&output), &values(&expected)) <= 1.0,
            "{}",
            case["gains"]
        );
    }
}
