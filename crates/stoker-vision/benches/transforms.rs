//! This library's side of `benches/transforms.py`. For each line on standard input, which holds a
//! step of the catalogue, it prints the microseconds that the step takes on an image.

use std::hint::black_box;
use std::time::{Duration, Instant};

use stoker_vision::target::{BoxFormat, Boxes};
use stoker_vision::transform::{Compose, Transform};
use stoker_vision::{Depth, ImageStack, Layout};

const SHAPE: [usize; 3] = [375, 500, 3];
const DURATION: Duration = Duration::from_millis(100);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Some(path) = std::env::args().nth(1).filter(|argument| !argument.starts_with('-')) else {
        println!("run benches/transforms.py, which drives this program");
        return Ok(());
    };
    let ([height, width, channels], bytes) = (SHAPE, std::fs::read(path)?);
    let count = bytes.len() / (height * width * channels);
    let photos = ImageStack::new(bytes, [count, height, width, channels], Layout::Hwc)?;
    let boxes = Boxes::new([([100.0, 80.0, 350.0, 300.0], 0)], BoxFormat::Xyxy, [height, width])?;

    let (mut bytes, mut floats) = (vec![0u8; 1 << 22], vec![0f32; 1 << 22]);
    for line in std::io::stdin().lines() {
        let step: Compose = format!(r#"{{"version": 1, "transform": [{}]}}"#, line?).parse()?;
        let target = step.steps().any(|step| step.name() == "RandomIoUCrop").then_some(&boxes);
        let (start, mut calls) = (Instant::now(), 0);
        while start.elapsed() < DURATION {
            for photo in (0..count).filter_map(|index| photos.get(index)) {
                let (output, _) = step.apply_with(photo, target.cloned())?;
                // Writing the values out, as the batcher does, runs whatever was left pending.
                let len = output.shape().iter().product();
                match output.depth() {
                    Depth::U8 => output.write_to(black_box(&mut bytes[..len]))?,
                    _ => output.write_to(black_box(&mut floats[..len]))?,
                }
            }
            calls += count;
        }
        println!("{}", start.elapsed().as_secs_f64() * 1e6 / calls as f64);
    }
    Ok(())
}
