//! One-channel f32 TIFF files whose values lie far outside 0..1, and three ways to scale them.
//!
//! `cargo run --release --example float_images`

use std::fs::File;
use std::path::Path;

use burn::tensor::Device;
use burn_stoker::prelude::*;
use stoker_examples::Outcome;
use tiff::encoder::{TiffEncoder, colortype::Gray32Float};

const SIDE: u32 = 64;

fn main() -> Outcome {
    run(Path::new("output/elevation")).map(drop)
}

/// Gives the lowest and the highest value under each scaling.
fn run(root: &Path) -> Outcome<Vec<(f32, f32)>> {
    write_elevation_maps(root)?;
    let maps =
        ImageFolder::open(root)?.decode_options(DecodeOptions::new().color(ColorMode::Unchanged));
    let statistics = ChannelStatistics::compute(&maps)?;
    println!(
        "{} maps; mean {:.1} m, deviation {:.1} m",
        statistics.count, statistics.mean[0], statistics.std[0]
    );

    let scalings = [
        ("kept as they are", Compose::new().then(ToTensor::new())),
        ("a known range to 0..1", Compose::new().then(ToTensor::new().range(-5000.0, 5000.0))),
        ("each map's own range to 0..1", Compose::new().then(ToTensor::new().min_max(true))),
        ("standardised", Compose::new().then(ToTensor::new()).then(statistics.normalize())),
    ];
    let mut ranges = Vec::new();
    for (name, scaling) in scalings {
        // Resizing clamps nothing, so it can come before the scaling.
        let pipeline = Compose::new()
            .then(Resize::new(32))
            .then(RandomHorizontalFlip::default())
            .then(scaling);
        let loader = Loader::builder(maps.clone().transform_first(pipeline))
            .batch_size(maps.len())
            .device(&Device::flex())
            .build()?;
        for batch in &loader {
            let images = batch?.images;
            let (low, high) = (
                images.clone().min().into_scalar::<f32>(),
                images.clone().max().into_scalar::<f32>(),
            );
            println!("{name}: {:?} from {low:.2} to {high:.2}", images.dims());
            ranges.push((low, high));
        }
    }
    Ok(ranges)
}

/// Made-up heights in metres.
fn write_elevation_maps(root: &Path) -> Outcome {
    for (class, base) in [("mountain", 3000.0), ("seabed", -3500.0)] {
        std::fs::create_dir_all(root.join(class))?;
        for number in 1..=8u8 {
            let wave = |at: u32| (at as f32 * 0.02 * f32::from(number)).sin();
            let heights: Vec<f32> = (0..SIDE * SIDE)
                .map(|at| base + 900.0 * wave(at % SIDE) * wave(at / SIDE))
                .collect();
            let file = File::create(root.join(class).join(format!("{number}.tiff")))?;
            TiffEncoder::new(file)?.write_image::<Gray32Float>(SIDE, SIDE, &heights)?;
        }
    }
    Ok(())
}

#[test]
fn each_scaling_gives_its_range() {
    let folder = tempfile::tempdir().unwrap();
    let [kept, known, own, standardised] = run(folder.path()).unwrap()[..] else { panic!() };
    assert!(kept.0 < -4000.0 && kept.1 > 3500.0, "{kept:?}");
    assert!((known.0 - (kept.0 + 5000.0) / 10_000.0).abs() < 1e-4, "{known:?}");
    assert!(own.0.abs() < 1e-4 && (own.1 - 1.0).abs() < 1e-4, "{own:?}");
    assert!(standardised.0 < -1.0 && standardised.1 < 2.0, "{standardised:?}");
}
