//! The program whose instructions `benches/instructions.py` counts. It does each piece of work on each
//! level of vector instructions, between two calls of `instructions_mark`.

use std::hint::black_box;

use stoker_core::cpu::on_each_level;
use stoker_vision::random::with_seed;
use stoker_vision::transform::{Compose, Transform};
use stoker_vision::{Depth, Image, Layout, Result};

#[inline(never)]
fn instructions_mark() {
    black_box(());
}

/// The first run makes what is kept for later ones, such as tables.
fn count(mut work: impl FnMut() -> Result<()>) -> Result<()> {
    with_seed(0, &mut work)?;
    let marked = || {
        instructions_mark();
        let result = with_seed(0, &mut work);
        instructions_mark();
        result
    };
    on_each_level(marked).into_iter().collect()
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let Some(path) = arguments.next().filter(|argument| !argument.starts_with('-')) else {
        println!("run benches/instructions.py, which drives this program");
        return Ok(());
    };
    count(|| Image::open(&path)?.load())?;

    let mut photo = Image::open(&path)?;
    photo.load()?;
    let len = 2 * photo.shape().iter().product::<usize>();
    let (mut bytes, mut floats) = (vec![0u8; len], vec![0f32; len]);
    for step in arguments {
        let step: Compose = format!(r#"{{"version": 1, "transform": [{step}]}}"#).parse()?;
        count(|| {
            let output = step.apply(photo.clone())?;
            let len = output.shape().iter().product();
            match output.depth() {
                Depth::U8 => output.with_layout(Layout::Hwc).write_to(&mut bytes[..len]),
                _ => output.write_to(&mut floats[..len]),
            }
        })?;
    }
    Ok(())
}
