//! The `configs` in the front matter of a Hub repository's `README.md`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use stoker_core::Result;
use stoker_core::failure::bad_file;

use crate::Tree;

#[derive(Deserialize)]
pub(super) struct Config {
    #[serde(default = "default_name")]
    pub config_name: String,
    #[serde(default)]
    pub default: bool,
    #[serde(default)]
    pub data_dir: String,
    data_files: Option<DataFiles>,
}

fn default_name() -> String {
    "default".into()
}

#[derive(Deserialize)]
#[serde(untagged)]
enum DataFiles {
    All(Patterns),
    Listed(Vec<SplitFiles>),
    BySplit(BTreeMap<String, Patterns>),
}

#[derive(Deserialize)]
struct SplitFiles {
    /// A year may name one.
    split: serde_json::Value,
    path: Patterns,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Patterns {
    One(String),
    Several(Vec<String>),
}

impl Patterns {
    fn list(&self) -> &[String] {
        match self {
            Self::One(pattern) => std::slice::from_ref(pattern),
            Self::Several(patterns) => patterns,
        }
    }
}

impl Config {
    /// Each split's name and patterns. With none, the names of the files decide.
    pub fn splits(&self) -> Vec<(String, &[String])> {
        let name = |split: &serde_json::Value| {
            split.as_str().map_or_else(|| split.to_string(), str::to_owned)
        };
        match &self.data_files {
            None => Vec::new(),
            Some(DataFiles::All(patterns)) => vec![("train".into(), patterns.list())],
            Some(DataFiles::Listed(splits)) => {
                splits.iter().map(|each| (name(&each.split), each.path.list())).collect()
            }
            Some(DataFiles::BySplit(splits)) => {
                splits.iter().map(|(name, patterns)| (name.clone(), patterns.list())).collect()
            }
        }
    }
}

/// None if `folder` has no card, or that lists none.
pub(super) fn configs(tree: &Tree, folder: &Path) -> Result<Vec<Config>> {
    #[derive(Deserialize)]
    struct Card {
        configs: Option<Vec<Config>>,
    }
    let path = folder.join("README.md");
    if !tree.is_file(&path) {
        return Ok(Vec::new());
    }
    let text = tree.read_text(&path)?.replace("\r\n", "\n").replace('\r', "\n");
    let mut lines = text.trim_start().lines().map(str::trim_end);
    let front: Vec<_> = lines
        .next()
        .filter(|&line| line == "---")
        .map_or(Vec::new(), |_| lines.take_while(|&line| line != "---").collect());
    // The rest of a card is often long, and not always valid.
    let mut own = front.into_iter().skip_while(|line| !line.starts_with("configs"));
    let is_inner = |line: &&str| line.is_empty() || line.starts_with([' ', '\t', '-', '#', ']']);
    let yaml: Vec<_> = own.next().into_iter().chain(own.take_while(is_inner)).collect();
    if yaml.is_empty() {
        return Ok(Vec::new());
    }
    let card: Card = serde_saphyr::from_str(&yaml.join("\n")).map_err(|error| {
        let cause = error.to_string();
        bad_file(
            &path,
            format!(
                "its `configs` cannot be read ({}); correct them, or give a pattern of files",
                cause.lines().next().unwrap_or_default()
            ),
        )
    })?;
    Ok(card.configs.unwrap_or_default())
}
