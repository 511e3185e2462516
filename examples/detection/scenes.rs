//! Scenes of discs, squares and triangles, written as a YOLO dataset.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use burn_stoker::random::Generator;
use image::RgbImage;
use stoker_examples::Outcome;

const DESCRIPTION: &str = "train: images/train\nval: images/val\nnames: [disc, square, triangle]\n";

/// `count` are for training, and a quarter as many more for validation.
pub fn write(root: &Path, count: usize) -> Outcome {
    let mut rng = Generator::new(1);
    for (split, count) in [("train", count), ("val", count / 4)] {
        let [images, labels] = ["images", "labels"].map(|kind| root.join(kind).join(split));
        fs::create_dir_all(&images).and_then(|()| fs::create_dir_all(&labels))?;
        for number in 0..count {
            let (image, rows) = draw(&mut rng)?;
            image.save(images.join(format!("{number}.png")))?;
            fs::write(labels.join(format!("{number}.txt")), rows)?;
        }
    }
    Ok(fs::write(root.join("data.yaml"), DESCRIPTION)?)
}

/// Up to four shapes that do not touch, and their label file.
fn draw(rng: &mut Generator) -> Outcome<(RgbImage, String)> {
    let [width, height] = [(); 2].map(|()| (90 + rng.below(40)) as f64);
    let mut image = RgbImage::from_fn(width as u32, height as u32, |_, _| {
        [(); 3].map(|()| 30 + rng.below(50) as u8).into()
    });
    let (mut rows, mut placed) = (String::new(), Vec::<[f64; 3]>::new());
    for _ in 0..4 {
        let (class, radius) = (rng.below(3), rng.uniform(10.0, 22.0));
        let [x, y] = [width, height].map(|side| rng.uniform(radius, side - radius));
        if placed
            .iter()
            .any(|other| (x - other[0]).abs().max((y - other[1]).abs()) < radius + other[2])
        {
            continue;
        }
        placed.push([x, y, radius]);
        writeln!(
            rows,
            "{class} {} {} {} {}",
            x / width,
            y / height,
            2.0 * radius / width,
            2.0 * radius / height
        )?;
        let colour = [(); 3].map(|()| 100 + rng.below(156) as u8);
        for (column, row, pixel) in image.enumerate_pixels_mut() {
            let [across, down] =
                [(column, x), (row, y)].map(|(at, middle)| (f64::from(at) + 0.5 - middle) / radius);
            let reach = [
                across.hypot(down),
                across.abs().max(down.abs()),
                down.max(2.0 * across.abs() - down),
            ];
            if reach[class] <= 1.0 {
                pixel.0 = colour;
            }
        }
    }
    Ok((image, rows))
}
