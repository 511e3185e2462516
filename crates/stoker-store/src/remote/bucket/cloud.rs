//! The three clouds, and the variables that configure each.

use std::collections::BTreeMap;

use stoker_core::{Error, ErrorKind};

pub(super) type Variables = BTreeMap<String, String>;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::remote) enum Cloud {
    Amazon,
    Google,
    Azure,
}

/// As `object_store` reads a switch.
pub(super) fn is_on(value: &str) -> bool {
    ["1", "true", "on", "yes", "y"].iter().any(|on| value.eq_ignore_ascii_case(on))
}

impl Cloud {
    pub(super) fn prefix(self) -> &'static str {
        match self {
            Self::Amazon => "AWS_",
            Self::Google => "GOOGLE_",
            Self::Azure => "AZURE_",
        }
    }

    pub(super) fn advice_on_credentials(self) -> &'static str {
        match self {
            Self::Amazon => {
                "check the credentials in the AWS_ variables or in ~/.aws, or for public dataset AWS_SKIP_SIGNATURE=true"
            }
            Self::Google => {
                "check the credentials in the GOOGLE_ variables, or for public dataset GOOGLE_SKIP_SIGNATURE=true"
            }
            Self::Azure => {
                "check the credentials in the AZURE_ variables, or for public dataset AZURE_SKIP_SIGNATURE=true"
            }
        }
    }

    pub(super) fn refusal(self, cause: String) -> Error {
        Error::new(ErrorKind::Io, format!("{cause}; {}", self.advice_on_credentials()))
    }
}
