//! The list that Hugging Face's `imagefolder` layout keeps among its images.

use std::path::{Path, PathBuf};

use stoker_store::Tree;

const METADATA: &[&str] = &["metadata.csv", "metadata.jsonl"];

pub(crate) fn is_metadata(list: &Path) -> bool {
    list.file_name()
        .is_some_and(|name| METADATA.iter().any(|known| name.eq_ignore_ascii_case(known)))
}

pub(crate) fn metadata_in(tree: &Tree, folder: &Path) -> Option<PathBuf> {
    METADATA.iter().map(|name| folder.join(name)).find(|list| tree.is_file(list))
}
