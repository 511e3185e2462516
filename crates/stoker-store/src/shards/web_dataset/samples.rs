//! From a tar file's members to samples.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use stoker_core::Result;

use crate::archive::tar::Directory;
use crate::cache::Cache;
use crate::shards::{Contents, FileColumn, ValueColumn};
use crate::volume::is_litter;
use crate::{Object, extension_of, has_image_extension};

const TEXT_SUFFIXES: [&str; 9] =
    ["cls", "cls2", "class", "index", "inx", "id", "txt", "text", "transcript"];
const JSON_SUFFIXES: [&str; 2] = ["json", "jsn"];
/// A longer field is no label or caption.
pub(in crate::shards) const LONGEST_VALUE: u64 = 1 << 20;
/// Past this, keys are data and not the names of columns.
const MAX_VALUE_COLUMNS: usize = 128;

/// One of a sample's files.
#[derive(Serialize, Deserialize)]
pub(super) struct Member {
    pub column: usize,
    pub range: Range<u64>,
    /// Only in an index that may outlive the shard that it was made from.
    pub checksum: Option<u32>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Sample {
    pub key: Box<str>,
    pub members: Vec<Member>,
}

/// All that is learnt from walking a shard.
pub(super) struct Table {
    pub contents: Contents,
    pub samples: Vec<Sample>,
    /// One for each of the contents' values.
    pub cells: Vec<Vec<Value>>,
    pub unpacked_size: Option<u64>,
}

pub(super) fn holds_value(name: &str) -> bool {
    let suffix = last_suffix(name);
    TEXT_SUFFIXES.contains(&&*suffix) || JSON_SUFFIXES.contains(&&*suffix)
}

fn last_suffix(name: &str) -> String {
    name.rsplit('.').next().unwrap_or_default().to_lowercase()
}

/// What is not text, or not JSON, is null.
fn parse_value(name: &str, bytes: &[u8]) -> Value {
    let text = std::str::from_utf8(bytes).map(|text| text.trim_start_matches('\u{feff}'));
    match text {
        Ok(text) if JSON_SUFFIXES.contains(&&*extension_of(Path::new(name))) => {
            serde_json::from_str(text).unwrap_or_default()
        }
        text => text.ok().into(),
    }
}

/// The places of the dots in a member's own name.
fn dots(name: &str) -> impl Iterator<Item = usize> {
    let start = name.rfind('/').map_or(0, |slash| slash + 1);
    name[start..].match_indices('.').map(move |(at, _)| start + at)
}

/// A key ends at the first dot, but `cat.1.jpg` and `cat.1.cls` show that `cat.1` is one.
fn dotted_keys<'a>(names: impl Iterator<Item = &'a str> + Clone) -> HashSet<&'a str> {
    let numbered_stem = |name: &'a str| {
        let (first, last) = (dots(name).next()?, dots(name).last()?);
        name[first..last].contains(|c: char| c.is_ascii_digit()).then_some(&name[..last])
    };
    let of_images: HashSet<_> = names
        .clone()
        .filter(|name| has_image_extension(Path::new(name)))
        .filter_map(numbered_stem)
        .collect();
    names
        .filter(|name| holds_value(name))
        .filter_map(numbered_stem)
        .filter(|stem| of_images.contains(stem))
        .collect()
}

impl Table {
    /// `progress` is told of each member's end.
    pub fn walk(
        file: &Arc<dyn Object>,
        cache: &Cache,
        has_checksums: bool,
        progress: impl Fn(u64),
    ) -> Result<Self> {
        // By where each member starts, which a link shares with its target.
        let (mut values, mut checksums) = (HashMap::new(), HashMap::new());
        let Directory { members, unpacked_size } =
            Directory::walk(file, cache, &mut |name, range, content| {
                let mut content = flate2::CrcReader::new(content);
                if holds_value(name) && range.end - range.start <= LONGEST_VALUE {
                    let mut bytes = Vec::new();
                    content.read_to_end(&mut bytes)?;
                    values.insert(range.start, parse_value(name, &bytes));
                }
                if has_checksums {
                    io::copy(&mut content, &mut io::sink())?;
                    checksums.insert(range.start, content.crc().sum());
                }
                progress(range.end);
                Ok(())
            })?;
        let (files, mut samples) = group(&members);
        for member in samples.iter_mut().flat_map(|sample| &mut sample.members) {
            member.checksum = checksums.get(&member.range.start).copied();
        }
        let (names, cells): (Vec<_>, _) =
            value_columns(&files, &samples, &values).into_iter().unzip();
        let values = names
            .into_iter()
            .map(|name| ValueColumn { name, classes: None, fields: Vec::new() })
            .collect();
        let (shapes, runs) = shapes(&samples);
        Ok(Self {
            contents: Contents { values, files, shapes, runs, declaration: None },
            samples,
            cells,
            unpacked_size,
        })
    }
}

/// Samples come in the order of their first members, which need not lie together.
fn group(members: &[(String, Range<u64>)]) -> (Vec<FileColumn>, Vec<Sample>) {
    let members =
        members.iter().filter(|(name, _)| !name.split('/').any(|part| is_litter(part.as_ref())));
    let dotted = dotted_keys(members.clone().map(|(name, _)| name.as_str()));
    let (mut files, mut columns, mut samples, mut latest) =
        (Vec::new(), HashMap::new(), Vec::<Sample>::new(), HashMap::new());
    for (name, range) in members {
        let key_end = dots(name).find(|&at| dotted.contains(&name[..at])).or(dots(name).next());
        let (key, field) = key_end.map_or((name.as_str(), ""), |at| (&name[..at], &name[at + 1..]));
        let column = *columns.entry(field).or_insert_with(|| {
            files.push(FileColumn {
                name: field.into(),
                holds_images: Some(has_image_extension(Path::new(name))),
            });
            files.len() - 1
        });
        // A field that comes again starts another sample of the same key.
        let open =
            latest.get(key).filter(|(_, seen): &&(usize, HashSet<_>)| !seen.contains(&column));
        if open.is_none() {
            latest.insert(key, (samples.len(), HashSet::new()));
            samples.push(Sample { key: key.into(), members: Vec::new() });
        }
        let (position, seen) = latest.get_mut(key).expect("it was just made");
        seen.insert(column);
        samples[*position].members.push(Member { column, range: range.clone(), checksum: None });
    }
    (files, samples)
}

/// A field goes by its last suffix too, if no other of its sample has that. Each key of a JSON object is a column.
fn value_columns(
    files: &[FileColumn],
    samples: &[Sample],
    values: &HashMap<u64, Value>,
) -> BTreeMap<String, Vec<Value>> {
    let mut columns = BTreeMap::<_, Vec<Value>>::new();
    let suffixes: Vec<_> = files.iter().map(|file| last_suffix(&file.name)).collect();
    for (row, Sample { members, .. }) in samples.iter().enumerate() {
        let mut put = |name: String, value: &Value| {
            if columns.len() < MAX_VALUE_COLUMNS || columns.contains_key(&name) {
                columns.entry(name).or_insert_with(|| vec![Value::Null; samples.len()])[row] =
                    value.clone();
            }
        };
        let with_values = members
            .iter()
            .filter_map(|member| Some((member.column, values.get(&member.range.start)?)));
        let with_values: Vec<_> = with_values.take(MAX_VALUE_COLUMNS).collect();
        for &(column, value) in &with_values {
            let is_alone = with_values
                .iter()
                .all(|&(other, _)| other == column || suffixes[other] != suffixes[column]);
            for name in is_alone
                .then(|| suffixes[column].clone())
                .into_iter()
                .chain([files[column].name.to_lowercase()])
            {
                match value.as_object() {
                    Some(object) => {
                        object.iter().for_each(|(key, value)| put(format!("{name}.{key}"), value))
                    }
                    None => put(name, value),
                }
            }
        }
    }
    columns
}

fn shapes(samples: &[Sample]) -> (Vec<Vec<usize>>, Vec<(u32, usize)>) {
    let (mut shapes, mut positions, mut runs) =
        (Vec::new(), HashMap::new(), Vec::<(u32, usize)>::new());
    for sample in samples {
        let mut columns: Vec<_> = sample.members.iter().map(|member| member.column).collect();
        columns.sort_unstable();
        let shape = *positions.entry(columns).or_insert_with_key(|columns| {
            shapes.push(columns.clone());
            shapes.len() - 1
        });
        match runs.last_mut().filter(|run| run.1 == shape) {
            Some((rows, _)) => *rows += 1,
            None => runs.push((1, shape)),
        }
    }
    (shapes, runs)
}
