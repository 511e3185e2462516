//! What `#[derive(Collate)]` expands to. It is no part of the interface.

pub use stoker_data::collate::item;
pub use stoker_data::dataset::image_item::{Followers, Input, Pictures};

pub use super::collate::{Visit, collate_at_once, describe, stage_field};
pub use super::library::Device;
pub use super::numbers::Stack;
pub use super::options::{CollateOption, stage_partial};
pub use super::staging::{Pending, Staging};
