use std::fmt;

use super::Transform;
use crate::{Image, Result};

/// A closure as a transform.
///
/// ```
/// # extern crate stoker_vision as burn_stoker;
/// use burn_stoker::{Image, transform::*};
///
/// let threshold = Lambda::new(|image| {
///     let values = image.to_array::<u8>()?.mapv(|value| if value > 127 { 255u8 } else { 0 });
///     Image::from_array(values, image.layout())
/// });
/// assert_eq!(threshold.apply(ndarray::array![[3u8, 200]])?.to_vec::<u8>()?, [0, 255]);
/// # Ok::<(), burn_stoker::Error>(())
/// ```
#[derive(Clone)]
pub struct Lambda<F>(F);

impl<F: Fn(Image) -> Result<Image> + Send + Sync + 'static> Lambda<F> {
    /// Wraps `function`, which may draw from [`random::rng`](crate::random::rng).
    pub fn new(function: F) -> Self {
        Self(function)
    }
}

impl<F: Fn(Image) -> Result<Image> + Send + Sync + 'static> Transform for Lambda<F> {
    fn transform(&self, image: Image) -> Result<Image> {
        (self.0)(image)
    }
}

impl<F> fmt::Debug for Lambda<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Lambda")
    }
}
