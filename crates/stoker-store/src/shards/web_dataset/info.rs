//! timm's `_info.json`, which lies beside its shards.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use stoker_core::Result;
use stoker_core::failure::bad_file;

use crate::Tree;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::shards) struct Info {
    pub splits: BTreeMap<String, Split>,
    #[serde(alias = "classes", alias = "classnames", alias = "labels")]
    class_names: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::shards) struct Split {
    pub filenames: Vec<String>,
    shard_lengths: Vec<usize>,
    #[serde(rename = "stoker")]
    declaration: Option<Value>,
}

impl Info {
    /// It is empty if `folder` has none.
    pub fn of(tree: &Tree, folder: &Path) -> Result<Self> {
        let path = folder.join("_info.json");
        if !tree.is_file(&path) {
            return Ok(Self::default());
        }
        serde_json::from_str(&tree.read_text(&path)?).map_err(|error| {
            bad_file(&path, format!("it is not as timm writes it ({error}); correct or remove it"))
        })
    }

    pub fn classes(&self) -> Option<Arc<[String]>> {
        self.class_names.as_deref().map(Arc::from)
    }

    /// The number of samples in each shard, and its split's declaration, by the name of its file.
    pub fn shards(self) -> BTreeMap<String, (usize, Option<Arc<Value>>)> {
        let of_split = |split: Split| {
            let declarations = std::iter::repeat(split.declaration.map(Arc::new));
            split.filenames.into_iter().zip(split.shard_lengths.into_iter().zip(declarations))
        };
        self.splits.into_values().flat_map(of_split).collect()
    }
}
