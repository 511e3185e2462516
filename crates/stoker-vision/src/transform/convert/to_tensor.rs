use serde::{Deserialize, Serialize};

use crate::failure::{argument, incompatible};
use crate::kernel::reduce::extremes;
use crate::transform::Transform;
use crate::{Depth, Image, Layout, Result};

/// Makes the values f32 and puts the channels first.
///
/// By default `u8` is divided by 255, `u16` by 65535, and **`f32` is kept as it is**, whatever its
/// range. Nothing is clamped. The result is still an [`Image`]: the batcher makes the tensor.
///
/// ```
/// # extern crate stoker_vision as burn_stoker;
/// # use burn_stoker::{target::*, transform::*, *};
/// assert_eq!(ToTensor::new().apply(ndarray::array![[0u8, 255]])?.to_vec::<f32>()?, [0.0, 1.0]);
/// assert_eq!(ToTensor::new().range(0.0, 4096.0).apply(ndarray::array![[1024u16]])?.to_vec::<f32>()?, [0.25]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToTensor {
    range: Option<[f64; 2]>,
    min_max: bool,
    layout: Layout,
}

impl ToTensor {
    /// Scales by the depth, and outputs CHW.
    pub fn new() -> Self {
        Self { range: None, min_max: false, layout: Layout::Chw }
    }

    setters! {
        /// Maps `low` to 0 and `high` to 1, such as `(0.0, 4095.0)` for a 12-bit sensor.
        range: Some range;
        /// Whether to map each image's own minimum to 0 and maximum to 1, over all its channels.
        /// A constant image becomes 0.
        min_max: bool;
        /// The layout of the output.
        layout: Layout;
    }
}

default_is_new!(ToTensor);

/// The shift and scale that take `low..high` to 0..1, if f32 can hold them.
fn to_unit(low: f32, high: f32) -> Option<(f32, f32)> {
    let scale = 1.0 / (high - low);
    (low.is_finite() && scale.is_finite() && scale > 0.0).then_some((low, scale))
}

impl Transform for ToTensor {
    fn transform(&self, mut image: Image) -> Result<Image> {
        self.validate()?;
        let shift_and_scale = if self.min_max {
            let pixels = image.render()?;
            let [low, high] = with_pixel!(pixels.depth, P => extremes::<P>(pixels.values(), 1)[0]);
            let constant =
                (low.is_finite() && high - low < f32::MIN_POSITIVE).then_some((low, 0.0));
            Some(constant.or(to_unit(low, high)).ok_or_else(|| {
                incompatible(format!("the image's values run from {low} to {high}, which min_max cannot scale; replace the infinite or NaN ones"))
            })?)
        } else if let Some([low, high]) = self.range {
            to_unit(low as f32, high as f32)
        } else {
            (image.depth() != Depth::F32).then(|| (0.0, 1.0 / image.depth().white()))
        };
        if let Some(shift_and_scale) = shift_and_scale {
            image.rescale(|_| shift_and_scale)?;
        }
        Ok(image.with_layout(self.layout))
    }

    #[inline]
    fn validate(&self) -> Result<()> {
        match self.range {
            Some(_) if self.min_max => Err(argument("both range and min_max are set; choose one")),
            Some([low, high]) if to_unit(low as f32, high as f32).is_none() => {
                Err(argument(format!(
                    "range is ({low}, {high}); give two different finite numbers, the smaller first"
                )))
            }
            _ => Ok(()),
        }
    }
}
