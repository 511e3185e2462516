//! Text files, as editors and spreadsheets save them.

use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use stoker_store::Tree;

use crate::failure::{argument, bad_file};
use crate::{Error, Result, Setting};

pub(super) struct Text {
    /// Bytes that the encoding does not allow have become U+FFFD.
    pub content: String,
    /// The encoding, if there were such bytes.
    broken_in: Option<&'static Encoding>,
}

impl Text {
    /// A byte-order mark overrules `encoding`, whose default is UTF-8.
    pub fn read(tree: &Tree, path: &Path, encoding: Option<&str>) -> Result<Self> {
        let name = encoding.unwrap_or(UTF_8.name());
        let encoding = Encoding::for_label(name.as_bytes()).ok_or_else(|| {
            argument(format!(
                "there is no encoding called {name:?}; give a name such as \"windows-1252\""
            ))
        })?;
        let bytes = tree.read(path)?;
        if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
            return Err(bad_file(
                path,
                "it is a workbook or an archive, not text; unpack it, or save it as CSV",
            ));
        }
        let (content, encoding, is_broken) = encoding.decode(&bytes);
        Ok(Self { content: content.into_owned(), broken_in: is_broken.then_some(encoding) })
    }

    /// Refuses a `part` of the text that its encoding could not give.
    pub fn require_intact(&self, part: &str) -> Result<()> {
        let is_lost =
            |c| c == '\0' || (c == char::REPLACEMENT_CHARACTER && self.broken_in.is_some());
        if part.contains(is_lost) {
            let cause = format!("it is not {} text", self.broken_in.unwrap_or(UTF_8).name());
            let fix = "save it as UTF-8, or set its {}";
            return Err(
                Error::new(crate::ErrorKind::BadFile, cause).with_fix(fix, [Setting::Encoding])
            );
        }
        Ok(())
    }
}
