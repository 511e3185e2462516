//! A shuffled epoch of tiles from large PNG files with PNG masks, beside decoding each file once.
//!
//! It makes its own files in a temporary folder, which also holds the disk cache. With the defaults they
//! take about 3 GB, and the cache 5 GB.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;
use std::time::Instant;

use burn::tensor::Device;
use burn_stoker::prelude::*;
use burn_stoker::random::Generator;
use clap::Parser;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use stoker_benches::{WORKERS, spread};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const BATCH: usize = 16;

#[derive(Parser)]
struct Arguments {
    /// The height and width of each file
    #[arg(long, default_value_t = 4096)]
    side: u32,
    /// The height and width of a tile
    #[arg(long, default_value_t = 256)]
    tile: usize,
    /// The number of images in the smaller set. The larger has ten times as many
    #[arg(long, default_value_t = 8)]
    files: usize,
    /// How often each set is timed
    #[arg(long, default_value_t = 3)]
    rounds: usize,
    /// `cargo bench` passes this
    #[arg(long, hide = true)]
    bench: bool,
}

/// Slopes under noise, which compress about as an aerial photo does, and fields of classes. The files are
/// copies, since nothing tells files apart by their content.
fn write_scenes(root: &Path, count: usize, side: u32) -> Result<()> {
    // This is zlib's usual level, which Pillow and GDAL write.
    let encoder = |name: &str| -> Result<_> {
        let file = BufWriter::new(File::create(root.join(name))?);
        Ok(PngEncoder::new_with_quality(file, CompressionType::Default, FilterType::Adaptive))
    };
    let mut rng = Generator::new(0);
    let shade = |x, y| {
        [x / 23, y / 17, (x + y) / 41].map(|slope| (slope % 200) as u8 + rng.below(12) as u8).into()
    };
    image::RgbImage::from_fn(side, side, shade).write_with_encoder(encoder("images.png")?)?;
    let class = |x, y| [((x + y / 3) / 190 + y / 270) as u8 % 7].into();
    image::GrayImage::from_fn(side, side, class).write_with_encoder(encoder("masks.png")?)?;
    for kind in ["images", "masks"] {
        fs::create_dir(root.join(kind))?;
        for number in 0..count {
            fs::copy(root.join(format!("{kind}.png")), root.join(format!("{kind}/{number}.png")))?;
        }
    }
    Ok(())
}

fn seconds<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    let start = Instant::now();
    work().map(|outcome| (start.elapsed().as_secs_f64(), outcome))
}

/// On as many threads as the loader has workers.
fn decode_each(scenes: &SegmentationFolder) -> Result<()> {
    std::thread::scope(|scope| {
        let decode_share = |first| {
            let mut indices = (first..scenes.len()).step_by(WORKERS);
            scope.spawn(move || indices.try_for_each(|index| scenes.get(index).map(drop)))
        };
        let threads = Vec::from_iter((0..WORKERS).map(decode_share));
        Ok(threads.into_iter().try_for_each(|thread| thread.join().expect("decoding panicked"))?)
    })
}

/// The seconds to decode each file, for the first epoch with the opening of the tiles, and for the second.
fn round(root: &Path, tile: usize) -> Result<[f64; 3]> {
    let cache = tempfile::tempdir_in(root)?;
    let storage = Storage::new().cache_dir(cache.path()).disk_cache(16 << 30);
    let scenes = SegmentationFolder::builder(root.join("images"), root.join("masks"))
        .storage(storage)
        .build()?;
    let (decoding, ()) = seconds(|| decode_each(&scenes))?;
    let (opening, loader) = seconds(|| {
        let tiles = Tiles::grid(scenes, tile, 0)?.transform(ToTensor::new());
        let builder = Loader::builder(tiles).device(&Device::flex()).num_workers(WORKERS);
        Ok(builder.batch_size(BATCH).shuffle(true).build()?)
    })?;
    let epoch = || Ok(loader.iter().try_for_each(|batch| batch.map(drop))?);
    Ok([decoding, opening + seconds(epoch)?.0, seconds(epoch)?.0])
}

fn main() -> Result<()> {
    let Arguments { side, tile, files, rounds, .. } = Arguments::parse();
    // The tiles are opened on rayon's threads, of which there must be no more than the others get.
    rayon::ThreadPoolBuilder::new().num_threads(WORKERS).build_global()?;
    println!("| images | decoding each, s | first epoch, s | over decoding | second epoch, s |");
    println!("|---|---|---|---|---|");
    let mut first_epochs = Vec::new();
    for count in [files, 10 * files] {
        let root = tempfile::tempdir()?;
        write_scenes(root.path(), count, side)?;
        let times =
            (0..rounds.max(1)).map(|_| round(root.path(), tile)).collect::<Result<Vec<_>>>()?;
        let [decoding, first, second] =
            [0, 1, 2].map(|at| spread(times.iter().map(|round| round[at]))[1]);
        println!(
            "| {count} | {decoding:.2} | {first:.2} | {:.2}x | {second:.2} |",
            first / decoding
        );
        first_epochs.push(first);
    }
    println!("\nTen times the files take {:.1} times as long.", first_epochs[1] / first_epochs[0]);
    Ok(())
}
