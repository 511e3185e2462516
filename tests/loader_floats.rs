//! Writes what a loader gives for a folder of classes to standard output, as little-endian f32, for `browser.py`.
//!
//! `cargo run --bin loader-floats PIPELINE FOLDER`

use std::io::Write;

use burn_stoker::prelude::*;
use stoker_tests::{floats, on_flex};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, pipeline, folder] = &Vec::from_iter(std::env::args())[..] else {
        return Err("give a pipeline file and a folder".into());
    };
    let data = ImageFolder::open(folder)?.transform_first(Compose::load(pipeline)?);
    for batch in &on_flex(data).batch_size(8).build()? {
        let values = floats(batch?.images).into_iter();
        std::io::stdout().write_all(&Vec::from_iter(values.flat_map(f32::to_le_bytes)))?;
    }
    Ok(())
}
