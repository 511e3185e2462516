//! What a device is told of a batch's images, as plain data. `burn-stoker` runs it.

mod color;
mod finish;
mod geometry;
mod lowering;
mod program;
mod resampling;
mod sources;

pub use finish::*;
pub use program::{Instruction, Kind, Program, Rounding};
pub use sources::{KeptPixels, Sources};
