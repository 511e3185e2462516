//! What the examples share: a small network, a training loop, a picture and a contact sheet.

mod classifier;
mod scene;
mod sheet;

pub use classifier::{Classifier, accuracy, train};
pub use scene::landscape;
pub use sheet::save_sheet;

/// The folder of the Fashion-MNIST sample that comes with the repository.
pub const FASHION_SAMPLE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../datasets/fashion-mnist-sample");

/// The result of an example's `main`.
pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;
