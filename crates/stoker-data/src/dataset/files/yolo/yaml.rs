//! The parts of a `data.yaml` that are read. Its `download` script is never run.

use std::fmt;
use std::path::Path;

use serde::de::{Error as _, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use stoker_store::Tree;

use crate::Result;
use crate::dataset::files::text::Text;
use crate::failure::bad_file;

#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct Yaml {
    pub path: Option<String>,
    train: Texts,
    #[serde(alias = "validation", alias = "valid")]
    val: Texts,
    test: Texts,
    pub names: Texts,
    pub nc: Option<usize>,
    pub kpt_shape: Option<[usize; 2]>,
    pub flip_idx: Option<Vec<usize>>,
}

impl Yaml {
    pub fn read(tree: &Tree, path: &Path, encoding: Option<&str>) -> Result<Self> {
        let text = Text::read(tree, path, encoding)?;
        let refuse = |cause: String| bad_file(path, cause).with_fix("correct it", []);
        // YAML forbids tabs before an entry, but editors put them there.
        let yaml: Self =
            serde_saphyr::from_str(&text.content.replace('\t', " ")).map_err(|error| {
                let error = error.to_string();
                refuse(format!(
                    "it is not a YOLO data file ({})",
                    error.lines().next().unwrap_or_default()
                ))
            })?;
        let all = [&yaml.train, &yaml.val, &yaml.test, &yaml.names]
            .into_iter()
            .flat_map(|texts| &texts.0);
        all.chain(&yaml.path)
            .try_for_each(|part| text.require_intact(part))
            .map_err(|error| error.with_path(path))?;
        match (yaml.nc, yaml.names.0.len(), yaml.kpt_shape) {
            _ if yaml.splits().next().is_none() => {
                Err(refuse("it is not a YOLO data file: it has no `train`, `val` or `test`".into()))
            }
            (Some(stated), named @ 1.., _) if stated != named => {
                Err(refuse(format!("its nc is {stated}, but it has {named} names")))
            }
            (.., Some([points, width])) if points == 0 || !matches!(width, 2 | 3) => {
                Err(refuse(format!(
                    "its kpt_shape is [{points}, {width}], not a number of points and then 2 or 3"
                )))
            }
            _ => Ok(yaml),
        }
    }

    /// Each one's name, and its folders and lists.
    pub fn splits(&self) -> impl Iterator<Item = (&str, &[String])> {
        let all = [("train", &self.train), ("val", &self.val), ("test", &self.test)];
        all.into_iter()
            .map(|(name, entries)| (name, &entries.0[..]))
            .filter(|(_, entries)| !entries.is_empty())
    }
}

/// One text, a list, or a map from 0, 1, 2 and so on. Each stays as it is written, be it `no` or `007`.
#[derive(Default)]
pub(super) struct Texts(pub Vec<String>);

impl<'de> Deserialize<'de> for Texts {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for Texts {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a text or a list")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_str<E>(self, text: &str) -> Result<Self, E> {
        Ok(Self(Some(text.into()).into_iter().filter(|_| !text.is_empty()).collect()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose()).collect::<Result<_, _>>().map(Self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self, A::Error> {
        let entries = std::iter::from_fn(|| map.next_entry::<String, String>().transpose());
        let mut entries = entries.collect::<Result<Vec<_>, _>>()?;
        entries.sort_by_key(|(number, _)| number.parse::<usize>().ok());
        match entries
            .iter()
            .zip(0..)
            .find(|((number, _), position)| number.parse::<usize>() != Ok(*position))
        {
            Some((_, position)) => {
                Err(A::Error::custom(format!("the names have none for the class {position}")))
            }
            None => Ok(Self(entries.into_iter().map(|(_, name)| name).collect())),
        }
    }
}
