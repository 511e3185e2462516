//! The names of shards, and the files that tell readers of them: timm's `_info.json` and the Hub's card.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use serde_json::{Map, Value, json};
use stoker_core::printable;

use super::folder::Written;
use super::job::Job;
use super::schema::{Columns, Kind, LABEL};
use super::tar::FIELDS;
use crate::has_image_extension;
use crate::shards::{DECLARATION_KEY, Format};

/// A longer name of a split could make that of a file too long.
const LONGEST_STEM: usize = 48;

pub(super) struct Listing<'a> {
    job: &'a Job<'a>,
    columns: &'a Columns,
    written: &'a [Vec<Written>],
    /// What each split is called in the names of files, and by `datasets`, which takes only words and refuses `all`.
    stems: Vec<String>,
}

/// JSON is YAML, once the characters that YAML takes for line breaks, or refuses, are escaped.
fn yaml(value: &Value) -> String {
    let escaped = |character: char| match character.to_string() {
        own if printable(&own) == own && !"\u{feff}\u{fffe}\u{ffff}".contains(character) => own,
        _ => format!("\\u{:04x}", u32::from(character)),
    };
    value.to_string().chars().map(escaped).collect()
}

impl<'a> Listing<'a> {
    pub fn new(job: &'a Job, columns: &'a Columns, written: &'a [Vec<Written>]) -> Self {
        let mut taken = HashSet::from(["all".to_owned(), String::new()]);
        let stems = job.splits.iter().map(|split| {
            let letters = split.name.chars().take(LONGEST_STEM);
            let mut stem =
                String::from_iter(letters.map(|own| if own.is_alphanumeric() { own } else { '_' }));
            while !taken.insert(stem.to_lowercase()) {
                stem.push('_');
            }
            stem
        });
        Self { job, columns, written, stems: stems.collect() }
    }

    fn name(&self, split: usize, number: &str) -> String {
        let name = format!("{}-{number}-of-{:05}", self.stems[split], self.written[split].len());
        match self.job.format {
            Format::Parquet => format!("data/{name}.parquet"),
            Format::WebDataset => format!("{name}.tar"),
        }
    }

    /// The names of a split's shards, from the folder.
    pub fn shards(&self, split: usize) -> Vec<String> {
        let numbers = 0..self.written[split].len();
        numbers.map(|number| self.name(split, &format!("{number:05}"))).collect()
    }

    pub fn info(&self) -> String {
        let splits = self.job.splits.iter().zip(self.written).enumerate();
        let splits = splits.map(|(position, (split, shards))| {
            let lengths = Vec::from_iter(shards.iter().map(|shard| shard.samples));
            let about = json!({
                "name": split.name,
                "num_samples": lengths.iter().sum::<usize>(),
                "filenames": self.shards(position),
                "shard_lengths": lengths,
                DECLARATION_KEY: split.declaration,
            });
            (split.name.clone(), about)
        });
        let mut info = json!({"splits": Map::from_iter(splits)});
        if let Some((_, Kind::Class(names))) = self.columns.iter().find(|own| own.0 == LABEL) {
            info["class_names"] = json!(names);
        }
        format!("{info:#}\n")
    }

    /// The columns that `datasets` makes of tar files with these `fields`, which it would otherwise guess from five
    /// samples. `None` if some are arrays, whose shapes are not known.
    fn features_of_tars(&self, fields: &BTreeSet<String>) -> Option<Vec<Value>> {
        let values = self.columns.iter().filter(|(_, kind)| *kind != Kind::Image).cloned();
        let mut json = BTreeMap::from_iter(values);
        let mut kinds = BTreeMap::from([("__key__", Kind::Text), ("__url__", Kind::Text)]);
        kinds.extend(FIELDS.iter().filter_map(|&(name, field)| Some((field, json.remove(name)?))));
        kinds.insert("json", Kind::Struct(json));
        for field in fields {
            if has_image_extension(Path::new(&format!("_.{field}"))) {
                kinds.insert(field, Kind::Image);
            }
            kinds.get(&**field)?;
        }
        Some(kinds.iter().map(|(name, kind)| kind.named_in_card(name)).collect())
    }

    /// `fields` are those of any tar files.
    pub fn card(&self, fields: &BTreeSet<String>) -> String {
        let mut card = String::from("---\nconfigs:\n- config_name: default\n  data_files:\n");
        for (split, stem) in self.stems.iter().enumerate() {
            let [name, path] = [stem, &self.name(split, "*")].map(|text| yaml(&json!(text)));
            card += &format!("  - split: {name}\n    path: {path}\n");
        }
        let features = match self.job.format {
            Format::WebDataset => self.features_of_tars(fields),
            Format::Parquet => {
                Some(self.columns.iter().map(|(name, kind)| kind.named_in_card(name)).collect())
            }
        };
        if let Some(features) = features {
            card += "dataset_info:\n  features:\n";
            card.extend(features.iter().map(|feature| format!("  - {}\n", yaml(feature))));
        }
        card + "---\n"
    }
}
