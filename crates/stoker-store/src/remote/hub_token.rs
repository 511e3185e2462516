//! The user's token for the Hub, which may expire and be renewed while data is read.

use std::path::PathBuf;
use std::sync::Mutex;

use reqwest::{StatusCode, Url};
use stoker_core::failure::argument;
use stoker_core::{Error, ErrorKind, Result, warn};

use crate::threads::lock;

pub(super) enum Source {
    /// The variable's name and its value.
    Variable(&'static str, String),
    /// `huggingface_hub` writes a new token there before the old one expires.
    File(PathBuf),
    Disabled,
}

pub(super) struct Token {
    source: Source,
    endpoint: Url,
    /// A token that the Hub refused for something that it then gave without one.
    invalid: Mutex<Option<String>>,
}

fn is_well_formed(token: &str) -> bool {
    token.bytes().all(|byte| byte.is_ascii_graphic())
}

impl Token {
    pub fn new(source: Source, endpoint: &Url) -> Result<Self> {
        let token = Self { source, endpoint: endpoint.clone(), invalid: Mutex::default() };
        if token.read().is_some_and(|text| !is_well_formed(&text)) {
            let (place, fix) = token.place_and_fix();
            return Err(argument(format!(
                "the Hub's token in {place} has characters that no token has; {fix}"
            )));
        }
        Ok(token)
    }

    fn read(&self) -> Option<String> {
        let text = match &self.source {
            Source::Variable(_, value) => value.clone(),
            Source::File(path) => std::fs::read_to_string(path).ok()?,
            Source::Disabled => return None,
        };
        Some(text.trim_start_matches('\u{feff}').trim().to_owned()).filter(|text| !text.is_empty())
    }

    fn place_and_fix(&self) -> (String, &'static str) {
        match &self.source {
            Source::Variable(name, _) => (name.to_string(), "set that to a valid token"),
            Source::File(path) => (path.display().to_string(), "run `hf auth login` again"),
            Source::Disabled => Default::default(),
        }
    }

    /// The token goes only to the Hub itself.
    pub fn is_for(&self, url: &Url) -> bool {
        url.origin() == self.endpoint.origin()
    }

    /// The token as it is now, unless it is known to be invalid.
    pub fn current(&self) -> Option<String> {
        let token = self.read().filter(|text| is_well_formed(text));
        token.filter(|token| lock(&self.invalid).as_ref() != Some(token))
    }

    /// Keeps `token` from being sent again.
    pub fn note_invalid(&self, token: &str) {
        if lock(&self.invalid).replace(token.into()).is_none_or(|known| known != token) {
            let (place, fix) = self.place_and_fix();
            let message = format!(
                "the Hub refused the token in {place}, so public data is read without one; {fix}"
            );
            warn(Error::new(ErrorKind::Other, message));
        }
    }

    /// The cause and the fix, if the token is why the Hub answered `status`.
    pub fn explain(&self, status: StatusCode) -> Option<String> {
        if status != StatusCode::UNAUTHORIZED {
            return None;
        }
        if matches!(self.source, Source::Disabled) {
            let message = "the Hub does not give it without a token, and none is sent; \
                           check its name, or unset HF_HUB_DISABLE_IMPLICIT_TOKEN";
            return Some(message.into());
        }
        let (place, fix) = self.place_and_fix();
        self.read()
            .map(|_| format!("the Hub refused the token in {place}, which may have expired; {fix}"))
    }
}
