use std::path::Path;

use crate::failure::bad_file;
use crate::{Depth, Pixel, Result};

/// From a value of any type to one of the images' depth.
pub(super) struct Conversion<P> {
    pub scale: f64,
    pub narrow: fn(f64) -> P,
}

impl<P: Pixel + Into<f64>> Conversion<P> {
    /// Refuses a value that an integer depth cannot hold, in the name of the file at `path`.
    #[inline]
    pub fn apply(&self, value: f64, path: &Path) -> Result<P> {
        let value = value * self.scale;
        let narrowed = (self.narrow)(value);
        if P::DEPTH != Depth::F32 && narrowed.into() != value {
            let cause =
                format!("it holds {value}, which {} cannot; choose another depth", P::DEPTH);
            return Err(bad_file(path, cause));
        }
        Ok(narrowed)
    }
}
