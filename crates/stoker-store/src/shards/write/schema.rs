//! The columns of the rows that are written, and what the `datasets` library calls their types.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;
use serde_json::{Map, Value, json};

/// The type of a column. Any cell, and any part of one, may be null.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum Kind {
    /// An encoded image, which is a file of its row.
    Image,
    /// A position among these names.
    Class(Vec<String>),
    /// An integer of 64 bits.
    Integer,
    /// A float of 32 bits.
    Float,
    /// True or false.
    Flag,
    /// In UTF-8.
    Text,
    /// Any number of one kind.
    List(Box<Kind>),
    /// Named fields.
    Struct(BTreeMap<&'static str, Kind>),
}

/// One of a row's files.
pub struct RowFile {
    /// Its column.
    pub column: &'static str,
    /// Without its dot.
    pub extension: &'static str,
    /// Its content.
    pub bytes: Vec<u8>,
}

/// One sample. A column that it lacks is null.
pub struct Row {
    /// It names the row's files, so no two rows of a split may have the same.
    pub number: usize,
    /// Its images.
    pub files: Vec<RowFile>,
    /// All its other cells, by their columns.
    pub values: Map<String, Value>,
}

/// The column of the main image.
pub const IMAGE: &str = "image";
/// The column of one class, which is a tar file's `cls`.
pub const LABEL: &str = "label";
/// The column of text, which is a tar file's `txt`.
pub const TEXT: &str = "text";

impl Row {
    /// A user's own name could hold dots, which end a WebDataset key, or lead out of a folder.
    pub(super) fn file_name(&self, field: &str) -> String {
        format!("{:09}.{field}", self.number)
    }

    pub(super) fn file_bytes(&self) -> u64 {
        self.files.iter().map(|file| file.bytes.len() as u64).sum()
    }
}

impl RowFile {
    /// `jpg` for the main image, and `mask.png` for another.
    pub(super) fn field(&self) -> String {
        match self.column {
            IMAGE => self.extension.into(),
            column => format!("{column}.{}", self.extension),
        }
    }
}

impl Kind {
    /// A list of this kind.
    #[must_use]
    pub fn list(self) -> Self {
        Self::List(self.into())
    }

    /// The kind of a column that is `self` in one split and `other` in another, since `datasets` wants one for all.
    fn joined(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Class(own), Self::Class(theirs)) if own.starts_with(theirs) => self.clone(),
            (Self::Class(own), Self::Class(theirs)) if theirs.starts_with(own) => other.clone(),
            (Self::List(own), Self::List(theirs)) => own.joined(theirs).list(),
            (Self::Struct(own), Self::Struct(theirs)) => Self::Struct(
                own.iter()
                    .map(|(&name, kind)| (name, kind.joined(theirs.get(name).unwrap_or(kind))))
                    .collect(),
            ),
            (Self::Class(_) | Self::Integer, Self::Class(_) | Self::Integer) => Self::Integer,
            _ if self == other => self.clone(),
            _ => Self::Text,
        }
    }

    /// `datasets` refuses a `ClassLabel` in which two classes have one name, as two of ImageNet's do.
    pub(super) fn class_names(&self) -> Option<&[String]> {
        let Self::Class(names) = self else { return None };
        let is_valid = !names.is_empty() && HashSet::<_>::from_iter(names).len() == names.len();
        is_valid.then_some(names)
    }

    fn dtype(&self) -> &'static str {
        match self {
            Self::Image => "image",
            Self::Float => "float32",
            Self::Flag => "bool",
            Self::Text => "string",
            _ => "int64",
        }
    }

    /// As a Parquet file's footer has it. Every release of `datasets` reads a `Sequence`.
    #[cfg(feature = "parquet")]
    pub(super) fn as_feature(&self) -> Value {
        match (self, self.class_names()) {
            (_, Some(names)) => json!({"_type": "ClassLabel", "names": names}),
            (Self::Image, _) => json!({"_type": "Image"}),
            (Self::List(item), _) => json!({"_type": "Sequence", "feature": item.as_feature()}),
            (Self::Struct(fields), _) => {
                fields.iter().map(|(&name, kind)| (name, kind.as_feature())).collect()
            }
            _ => json!({"_type": "Value", "dtype": self.dtype()}),
        }
    }

    /// As a card has it.
    fn in_card(&self) -> Value {
        match (self, self.class_names()) {
            (_, Some(names)) => json!({"dtype": {"class_label": {"names": names}}}),
            (Self::List(item), _) => json!({"sequence": item.in_card()}),
            (Self::Struct(fields), _) => {
                let fields = fields.iter().map(|(name, kind)| kind.named_in_card(name));
                json!({"struct": Value::from_iter(fields)})
            }
            _ => json!({"dtype": self.dtype()}),
        }
    }

    pub(super) fn named_in_card(&self, name: &str) -> Value {
        let mut feature = self.in_card();
        feature["name"] = name.into();
        feature
    }
}

/// Each column's name and kind, in order.
pub type Columns = Vec<(&'static str, Kind)>;

/// The columns that any of the splits has.
pub(super) fn joined<'a>(splits: impl IntoIterator<Item = &'a Columns>) -> Columns {
    let mut all = Columns::new();
    for (name, kind) in splits.into_iter().flatten() {
        match all.iter_mut().find(|(known, _)| known == name) {
            Some((_, known)) => *known = known.joined(kind),
            None => all.push((name, kind.clone())),
        }
    }
    all
}
