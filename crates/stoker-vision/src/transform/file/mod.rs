//! Pipeline files, in TOML or JSON.

mod arguments;
#[cfg(feature = "fs")]
mod path;
mod read;
mod registry;
mod text;
mod write;

#[cfg(feature = "fs")]
use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Value, json};

pub(crate) use arguments::{one_or_many, short_floats};
#[cfg(feature = "fs")]
pub(crate) use path::load;
pub(crate) use text::matrix;

use super::views::Split;
use super::{Compose, RandomChoice, Transform, Views};
use crate::failure::argument;
use crate::{Error, Result};

const VERSION: u64 = 1;
const MAX_NESTING: usize = 16;

/// The `type` of every step that a pipeline file can hold.
pub fn names() -> impl Iterator<Item = &'static str> {
    read::names()
}

macro_rules! pipeline_file {
    ($type:ident, $read:expr, $write:expr) => {
        impl $type {
            /// Reads a pipeline file in TOML or JSON, and checks every argument.
            ///
            /// # Errors
            /// For an unknown name, a bad value, or steps nested more than 16 deep.
            #[cfg(feature = "fs")]
            pub fn load(path: impl AsRef<Path>) -> Result<Self> {
                path::load(path.as_ref())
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
                text::parse(text).and_then(read::document).and_then($read)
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

/// What a pipeline file holds, for a reader that takes both.
#[derive(Debug, Clone)]
pub enum AnyPipeline {
    /// It gives one image.
    Single(Compose),
    /// It gives several.
    Views(Views),
}

impl AnyPipeline {
    /// As [`Compose::load`].
    #[cfg(feature = "fs")]
    pub fn load(path: &Path) -> Result<Self> {
        path::load(path)
    }

    /// Of views, it makes one at random.
    pub fn into_single(self) -> Result<Compose> {
        match self {
            Self::Single(steps) => Ok(steps),
            Self::Views(Views { before, split: Split::Each(each), after }) => {
                Ok(after.steps().fold(
                    before.then(each.into_iter().fold(RandomChoice::new(), RandomChoice::or)),
                    Compose::then,
                ))
            }
            Self::Views(_) => Err(argument("it gives several crops at once; use CenterCrop here")),
        }
    }
}

impl std::str::FromStr for AnyPipeline {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let steps = text::parse(text).and_then(read::document)?;
        match steps.iter().any(read::is_splitter) {
            true => read::views(steps).map(Self::Views),
            false => read::compose(steps, 0).map(Self::Single),
        }
    }
}
