//! The bar for a long pass over bytes.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// It shows when standard error is a terminal, and leaves nothing behind.
pub(crate) fn progress_bar(bytes: u64, message: &str) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes} {eta}")
        .expect("the template is valid");
    ProgressBar::new(bytes)
        .with_style(style)
        .with_message(message.to_owned())
        .with_finish(ProgressFinish::AndClear)
}
