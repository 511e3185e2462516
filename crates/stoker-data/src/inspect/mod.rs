//! Opening data of any kind.

mod any_dataset;
mod any_target;
mod index;
mod open;
mod overview;

#[doc(hidden)]
pub use any_dataset::About;
pub use any_dataset::AnyDataset;
pub use any_target::AnyTarget;
#[doc(hidden)]
pub use index::WrittenIndex;
#[doc(hidden)]
pub use open::Contents;
pub(crate) use open::{open_split, take_warnings};
pub use overview::Overview;

#[doc(no_inline)]
pub use crate::dataset::DataPath;
#[doc(hidden)]
pub use crate::dataset::files::detection::SLACK as BOX_SLACK;
pub use crate::dataset::warning::{Concern, Warning};
