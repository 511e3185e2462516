//! What a user has chosen of a data set of shards. `builder.rs` has the methods that set it.

use std::path::PathBuf;

use stoker_store::shards::{Choice, Format};

use crate::Storage;
use crate::dataset::files::segmentation::MaskSettings;
use crate::target::BoxFormat;

/// The settings of a [`Parquet`](super::Parquet), a [`WebDataset`](super::WebDataset) or a
/// [`HubDataset`](super::HubDataset).
///
/// A column that is not named is found, where only one reading fits. Otherwise building fails with
/// an error that lists the columns. No image is read, but for a few whose sizes show the
/// [format of the boxes](Self::box_format).
#[derive(Debug, Clone)]
#[must_use]
pub struct ShardsBuilder {
    pub(super) source: PathBuf,
    pub(super) format: Option<Format>,
    pub(super) storage: Storage,
    pub(super) config: Option<String>,
    pub(super) split: Option<String>,
    pub(super) choice: Choice,
    pub(super) label_column: Option<String>,
    pub(super) classes: Option<Vec<String>>,
    pub(super) drop_unlabelled: bool,
    pub(super) masks: MaskSettings,
    pub(super) box_format: Option<BoxFormat>,
    pub(super) drop_bad_boxes: bool,
    pub(super) keep_crowds: bool,
}
