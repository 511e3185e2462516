//! The bar for a long pass over bytes or samples.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub(crate) fn progress_bar(bytes: u64, message: &str) -> ProgressBar {
    bar("{msg} {wide_bar} {bytes}/{total_bytes} {eta}", bytes, message)
}

pub(crate) fn counting_bar(samples: usize, message: &str) -> ProgressBar {
    bar("{msg} {wide_bar} {human_pos}/{human_len} samples, {eta} left", samples as u64, message)
}

/// It shows when standard error is a terminal, and leaves nothing behind.
fn bar(template: &str, len: u64, message: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::new(len)
        .with_style(style)
        .with_message(message.to_owned())
        .with_finish(ProgressFinish::AndClear)
}
