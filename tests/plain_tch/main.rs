//! Batches of `tch::Tensor`s. burn's batches on flex are the reference for their values.

mod batches;
mod loader;
mod memory;

use burn::tensor::kind::Basic;
use burn_stoker::prelude::{Image, IntoImage};
use burn_stoker::random::Generator;
use tch::Kind;

/// The names that differ between the libraries, so that one expression can describe a loader of either.
macro_rules! library {
    ($name:ident, $($root:ident)::+, $device:expr) => {
        mod $name {
            pub use $($root)::+::batch::{
                CutMix, ImageBatcher, ItemBatcher, MixMode, MixUp, MixUpOrCutMix, Upload,
            };
            use $($root)::+::loader::LoaderBuilder;
            use $($root)::+::prelude::*;

            pub fn load<I: 'static>(dataset: impl Dataset<I> + 'static) -> LoaderBuilder<I> {
                Loader::builder(dataset).device(&$device)
            }

            #[derive(Clone, Collate)]
            pub struct Patient {
                pub age: Option<f32>,
                pub name: String,
            }

            #[derive(Clone, Collate)]
            pub struct Lesion {
                pub image: Image,
                pub second: Image,
                pub outline: Option<Mask>,
                pub patient: Patient,
                #[collate(pad(fill = -100, multiple = 4))]
                pub tokens: Vec<i64>,
                #[collate(list, fixed)]
                pub id: u64,
            }
        }
    };
}

library!(on_burn, burn_stoker, burn::tensor::Device::flex());
library!(on_tch, burn_stoker::tch, tch::Device::Cpu);

/// A tensor of either library, as tch would hold it.
#[derive(Debug, PartialEq)]
struct Values {
    kind: Kind,
    shape: Vec<i64>,
    values: Vec<f64>,
}

trait Read {
    fn read(&self) -> Values;
}

impl Read for tch::Tensor {
    fn read(&self) -> Values {
        let values = self.flatten(0, -1).to_kind(Kind::Double).try_into().unwrap();
        Values { kind: self.kind(), shape: self.size(), values }
    }
}

impl<const D: usize, K: Basic> Read for burn::Tensor<D, K> {
    fn read(&self) -> Values {
        let kind = match self.dtype() {
            dtype if dtype.is_float() => Kind::Float,
            dtype if dtype.is_bool() => Kind::Bool,
            _ => Kind::Int64,
        };
        let shape = self.dims().map(|side| side as i64).into();
        Values { kind, shape, values: self.to_data().iter::<f64>().collect() }
    }
}

fn noise(seed: usize, [height, width]: [usize; 2]) -> Image {
    let mut rng = Generator::new(seed as u64);
    let pixels = ndarray::Array3::from_shape_simple_fn((height, width, 3), || rng.below(256) as u8);
    pixels.into_image().unwrap()
}
