//! Datasets of windows that slide along sequences: the rows of series, the tokens of a file, the frames of videos.

mod clips;
mod item;
mod layout;
mod rows;
mod series;
mod token_file;
mod token_format;

pub use self::clips::Clips;
pub use self::item::Window;
pub use self::layout::SlidingWindow;
pub use self::rows::{Series, SeriesRows};
pub use self::series::Windows;
pub use self::token_file::{TokenFile, TokenWindows};
pub use self::token_format::TokenFormat;
