//! Sorting a file's columns into files and values.

use std::path::Path;
use std::sync::Arc;

use parquet::basic::{ConvertedType, Type as Physical};
use parquet::errors::Result;
use parquet::file::metadata::FileMetaData;
use parquet::schema::types::{ColumnDescriptor, Type, TypePtr};
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::shards::{DECLARATION_KEY, FileColumn, ValueColumn};

#[derive(Clone)]
pub(super) enum Source {
    Field(TypePtr),
    /// From a folder such as `label=cat`, in which Spark and Hive keep what all of a file's rows share.
    Folder(Value),
}

#[derive(Clone)]
pub(super) struct Binary {
    /// The position of its bytes among the file's leaf columns.
    pub leaf: usize,
    /// For `struct<bytes, path>`: that struct, with the path alone.
    pub path_field: Option<TypePtr>,
}

#[derive(Clone)]
pub(super) struct Columns {
    pub values: Vec<(ValueColumn, Source)>,
    pub files: Vec<(FileColumn, Binary)>,
    pub declaration: Option<Arc<Value>>,
}

const FEATURES_KEY: &str = "huggingface";

fn text_in_footer<'a>(about: &'a FileMetaData, key: &str) -> Option<&'a str> {
    about.key_value_metadata()?.iter().find(|pair| pair.key == key)?.value.as_deref()
}

fn json_in_footer(about: &FileMetaData, key: &str) -> Option<Value> {
    serde_json::from_str(text_in_footer(about, key)?).ok()
}

/// Whether two files have the same [`Columns`].
pub(super) fn are_alike(one: &FileMetaData, other: &FileMetaData) -> bool {
    let agree = |key| text_in_footer(one, key) == text_in_footer(other, key);
    one.schema() == other.schema() && agree(FEATURES_KEY) && agree(DECLARATION_KEY)
}

/// What `datasets` says of each column.
fn features(about: &FileMetaData) -> Option<Value> {
    Some(json_in_footer(about, FEATURES_KEY)?.pointer_mut("/info/features")?.take())
}

/// The names of a `ClassLabel`, or of a list of them.
fn class_names(feature: &Value) -> Option<Arc<[String]>> {
    let label = [feature, &feature["feature"], &feature[0]]
        .into_iter()
        .find(|each| each["_type"] == "ClassLabel")?;
    let name = |name: &Value| name.as_str().map_or_else(|| name.to_string(), str::to_owned);
    Some(label["names"].as_array()?.iter().map(name).collect())
}

/// The fields of a struct, or of a list of them.
fn fields_of(column: &str, feature: &Value) -> Vec<ValueColumn> {
    let fields = [&feature["feature"], &feature[0], feature].into_iter().find_map(Value::as_object);
    let field = |(key, feature)| ValueColumn {
        name: format!("{column}.{key}"),
        classes: class_names(feature),
        fields: Vec::new(),
    };
    fields.into_iter().flatten().map(field).collect()
}

fn holds_bytes(leaf: &ColumnDescriptor) -> bool {
    matches!(leaf.physical_type(), Physical::BYTE_ARRAY)
        && (leaf.converted_type(), leaf.max_rep_level()) == (ConvertedType::NONE, 0)
        && leaf.logical_type_ref().is_none()
}

fn only_path(field: &Type) -> Result<Option<TypePtr>> {
    let children = if field.is_group() { field.get_fields() } else { &[] };
    let is_text =
        |path: &Type| path.is_primitive() && path.get_physical_type() == Physical::BYTE_ARRAY;
    let Some(path) = children.iter().find(|child| child.name() == "path" && is_text(child)) else {
        return Ok(None);
    };
    let group =
        Type::group_type_builder(field.name()).with_repetition(field.get_basic_info().repetition());
    Ok(Some(group.with_fields(vec![path.clone()]).build()?.into()))
}

impl Columns {
    pub fn of(about: &FileMetaData) -> Result<Self> {
        let (features, leaves) =
            (features(about).unwrap_or_default(), about.schema_descr().columns());
        let declaration = json_in_footer(about, DECLARATION_KEY).map(Arc::new);
        let mut columns = Self { values: Vec::new(), files: Vec::new(), declaration };
        for field in about.schema().get_fields() {
            let (name, feature) = (field.name().to_owned(), &features[field.name()]);
            let is_own = |parts: &[String]| {
                parts[0] == name && (parts.len() == 1 || parts[1..] == ["bytes"])
            };
            match leaves.iter().position(|leaf| holds_bytes(leaf) && is_own(leaf.path().parts())) {
                Some(leaf) => {
                    // Sound and video are structs of the same form.
                    let holds_images = feature["_type"]
                        .as_str()
                        .filter(|&kind| kind != "Value")
                        .map(|kind| kind == "Image");
                    columns.files.push((
                        FileColumn { name, holds_images },
                        Binary { leaf, path_field: only_path(field)? },
                    ));
                }
                None => columns.values.push((
                    ValueColumn {
                        fields: fields_of(&name, feature),
                        classes: class_names(feature),
                        name,
                    },
                    Source::Field(field.clone()),
                )),
            }
        }
        Ok(columns)
    }

    /// With the columns that the folders of `path` give.
    pub fn with_folders(mut self, path: &Path) -> Self {
        for (name, text) in path
            .ancestors()
            .skip(1)
            .map_while(|folder| folder.file_name()?.to_str()?.split_once('='))
        {
            let text =
                Some(text).filter(|&text| !matches!(text, "__HIVE_DEFAULT_PARTITION__" | "NULL"));
            let value = text.map(|text| percent_decode_str(text).decode_utf8_lossy()).into();
            if self.values.iter().all(|(column, _)| column.name != name) {
                self.values.push((
                    ValueColumn { name: name.into(), classes: None, fields: Vec::new() },
                    Source::Folder(value),
                ));
            }
        }
        self
    }
}
