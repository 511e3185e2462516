//! One request on one thread, from a file's bytes to ResNet's floats. `benches/serving.py` takes turns with it.
//!
//! `cargo bench -p stoker-vision --bench serving -- CONTENDER CONFIG SECONDS FILE...` prints the milliseconds that a
//! file takes. `CONTENDER` is `stoker`, which reads the pipeline file or the model's config at `CONFIG`; or
//! `image-bilinear` or `image-bicubic`, for the `image` crate's usual lines.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use image::imageops::FilterType;
use stoker_vision::Preprocessor;
use stoker_vision::transform::Normalize;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

fn usual_lines(file: &[u8], filter: FilterType, imagenet: &Normalize) -> Outcome<Vec<f32>> {
    let photo = image::load_from_memory(file)?;
    let shorter = photo.width().min(photo.height());
    let [width, height] = [photo.width(), photo.height()].map(|side| side * 256 / shorter);
    let resized = photo.resize_exact(width, height, filter);
    let middle = resized.crop_imm((width - 224) / 2, (height - 224) / 2, 224, 224).into_rgb8();
    let (mut values, mean, std) = (vec![0.0; 3 * 224 * 224], imagenet.mean(), imagenet.std());
    for (at, pixel) in middle.pixels().enumerate() {
        for channel in 0..3 {
            values[channel * 224 * 224 + at] =
                (f32::from(pixel[channel]) / 255.0 - mean[channel]) / std[channel];
        }
    }
    Ok(values)
}

fn main() -> Outcome {
    let arguments = Vec::from_iter(std::env::args().skip(1).filter(|each| each != "--bench"));
    let [contender, config, seconds, paths @ ..] = &arguments[..] else {
        println!("serving: run benches/serving.py, which gives this its files");
        return Ok(());
    };
    let (preprocessor, imagenet) = (Preprocessor::load(config)?, Normalize::imagenet());
    let files = paths.iter().map(std::fs::read).collect::<Result<Vec<_>, _>>()?;
    let serve = |file: &Vec<u8>| match contender.as_str() {
        "stoker" => Ok(preprocessor.floats(file)?.images),
        "image-bilinear" => usual_lines(file, FilterType::Triangle, &imagenet),
        "image-bicubic" => usual_lines(file, FilterType::CatmullRom, &imagenet),
        other => Err(format!("there is no contender called {other}").into()),
    };
    serve(files.first().ok_or("give at least one file")?)?;
    let (seconds, start, mut served) = (seconds.parse()?, Instant::now(), 0);
    while start.elapsed().as_secs_f64() < seconds {
        files.iter().try_for_each(|file| serve(file).map(|values| drop(black_box(values))))?;
        served += files.len();
    }
    println!("{}", 1e3 * start.elapsed().as_secs_f64() / served as f64);
    Ok(())
}
