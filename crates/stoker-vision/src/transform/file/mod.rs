//! Pipeline files, in TOML or JSON.

mod arguments;
mod read;
mod registry;
mod write;

use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};

pub(crate) use arguments::{one_or_many, short_floats};

use super::{Compose, Transform, Views};
use crate::{Error, Result};

const VERSION: u64 = 1;
const MAX_NESTING: usize = 16;
/// Room for the matrix of a LinearTransformation on CIFAR.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// The `type` of every step that a pipeline file can hold.
pub fn names() -> impl Iterator<Item = &'static str> {
    read::names()
}

/// A TOML document cannot start with a brace.
fn parse(text: &str) -> Result<Value> {
    let text = text.trim_start_matches('\u{feff}');
    if text.trim_start().starts_with('{') {
        return serde_json::from_str(text)
            .map_err(|error| Error::argument(format!("it is not valid JSON: {error}")));
    }
    toml::from_str(text).map_err(|error| {
        let line = error.span().map_or(1, |span| {
            1 + text.bytes().take(span.start).filter(|&byte| byte == b'\n').count()
        });
        Error::argument(format!("line {line}: it is not valid TOML: {}", error.message()))
    })
}

fn read_text(path: &Path) -> Result<String> {
    let failed = |error| Error::io(path, error);
    let file = std::fs::File::open(path).map_err(failed)?;
    if file.metadata().map_err(failed)?.len() > MAX_FILE_BYTES {
        return Err(Error::argument(format!(
            "it is past the limit of {MAX_FILE_BYTES} bytes; check that it is the pipeline file"
        )));
    }
    let mut bytes = Vec::new();
    file.take(MAX_FILE_BYTES).read_to_end(&mut bytes).map_err(failed)?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

macro_rules! pipeline_file {
    ($type:ident, $read:expr, $write:expr) => {
        impl $type {
            /// Reads a pipeline file in TOML or JSON, and checks every argument.
            ///
            /// # Errors
            /// For an unknown name, a bad value, or steps nested more than 16 deep.
            pub fn load(path: impl AsRef<Path>) -> Result<Self> {
                let path = path.as_ref();
                read_text(path).and_then(|text| text.parse()).map_err(|error| error.with_path(path))
            }

            /// The text of a pipeline file. For JSON, use serde.
            ///
            /// # Errors
            /// If a step is not a built-in transform, or has a bad argument.
            pub fn to_toml(&self) -> Result<String> {
                write::toml(&self.written_steps()?)
            }

            fn written_steps(&self) -> Result<Vec<Value>> {
                self.validate().and_then(|()| $write(self))
            }
        }

        /// Reads the text of a pipeline file, in TOML or JSON.
        impl std::str::FromStr for $type {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                parse(text).and_then(read::document).and_then($read)
            }
        }

        /// As a pipeline file, with its version.
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let steps = self.written_steps().map_err(serde::ser::Error::custom)?;
                json!({"version": VERSION, "transform": steps}).serialize(serializer)
            }
        }

        /// From a pipeline file, in any format that describes itself.
        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                read::document(Value::deserialize(deserializer)?).and_then($read).map_err(serde::de::Error::custom)
            }
        }
    };
}

pipeline_file!(Compose, |steps| read::compose(steps, 0), |compose| write::compose(compose, 0));
pipeline_file!(Views, read::views, write::views);
