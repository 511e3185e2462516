//! What the examples share: two networks, a training loop, a picture, ways to draw, and data for tests.

mod classifier;
mod draw;
pub mod made_up;
mod network;
mod resnet;
mod scene;
mod sheet;

pub use classifier::{accuracy, train};
pub use draw::draw_objects;
pub use network::Classifier;
pub use resnet::ResNet18;
pub use scene::{landscape, landscape_objects};
pub use sheet::save_sheet;

/// The folder of the Fashion-MNIST sample that comes with the repository.
pub const FASHION_SAMPLE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../datasets/fashion-mnist-sample");

/// The result of an example's `main`.
pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;
