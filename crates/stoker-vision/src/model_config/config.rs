//! A JSON object whose keys are taken out as they are understood.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{Error, ErrorKind, Result};

/// One of a model's JSON files.
pub struct Config {
    path: Option<PathBuf>,
    /// None is null.
    keys: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number, or one for each channel")]
enum ByChannel {
    One(f32),
    Each(Vec<f32>),
}

impl Config {
    /// `path` is for errors to name.
    pub fn parse(text: &str, path: Option<&Path>) -> Result<Self> {
        let empty = Self { path: path.map(Path::to_owned), keys: Map::new() };
        let keys = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
            let cause = error.to_string();
            empty.bad(format!("it is no JSON object ({cause:.200}); give the model's config"))
        })?;
        Ok(empty.with_keys(keys))
    }

    fn with_keys(&self, mut keys: Map<String, Value>) -> Self {
        keys.retain(|_, value| !value.is_null());
        Self { path: self.path.clone(), keys }
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.keys.contains_key(key)
    }

    pub(super) fn take<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>> {
        let read = |value: Value| {
            T::deserialize(&value).map_err(|error| {
                self.refusal(key, &value, format!("{:.200}; correct it", error.to_string()))
            })
        };
        let value = self.keys.get(key).cloned().map(read).transpose();
        self.keys.remove(key);
        value
    }

    pub(super) fn take_or<T: DeserializeOwned>(&mut self, key: &str, default: T) -> Result<T> {
        Ok(self.take(key)?.unwrap_or(default))
    }

    pub(super) fn take_by_channel(&mut self, key: &str, default: &[f32]) -> Result<Vec<f32>> {
        Ok(match self.take(key)? {
            Some(ByChannel::One(value)) => vec![value],
            Some(ByChannel::Each(values)) => values,
            None => default.into(),
        })
    }

    /// The share of the resized image's side that the crop keeps.
    pub(super) fn take_crop_share(&mut self, key: &str, default: f64) -> Result<f64> {
        match self.take_or(key, default)? {
            share @ 0.01..=100.0 => Ok(share),
            share => Err(self.refusal(
                key,
                share,
                "no crop keeps that share of a side; give one such as 0.875",
            )),
        }
    }

    pub(super) fn take_object(&mut self, key: &str) -> Result<Option<Self>> {
        Ok(self.take(key)?.map(|keys| self.with_keys(keys)))
    }

    /// Passes over a key if it has this value, at which it does nothing.
    pub(super) fn allow(&mut self, key: &str, value: impl Into<Value>) {
        if self.keys.get(key) == Some(&value.into()) {
            self.keys.remove(key);
        }
    }

    /// Refuses any key that is left, unless `harmless`, a list with spaces between, has it.
    pub(super) fn finish(&self, harmless: &str) -> Result<()> {
        match self.keys.iter().find(|(key, _)| !harmless.split_whitespace().any(|known| known == *key)) {
            Some((key, value)) => Err(self.refusal(key, value, "it is not understood, and may change the pixels; remove it if it does not, or write the pipeline yourself")),
            None => Ok(()),
        }
    }

    pub(super) fn refusal(&self, key: &str, value: impl ToString, why: impl AsRef<str>) -> Error {
        self.bad(format!("{key:.60} is {:.60}: {}", value.to_string(), why.as_ref()))
    }

    pub(super) fn bad(&self, message: impl Into<String>) -> Error {
        self.blame(Error::new(ErrorKind::BadFile, message))
    }

    pub(super) fn blame(&self, error: Error) -> Error {
        self.path.iter().fold(error, Error::with_path)
    }
}
