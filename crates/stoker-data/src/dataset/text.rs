//! Text files, as editors and spreadsheets save them.

use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use stoker_core::machine::cores;
use stoker_core::object::zeros;
use stoker_store::{LocalFile, Object, Tree, in_parallel};

use crate::failure::{argument, bad_file};
use crate::{Error, Result, Setting};

/// A thread reads so much of a large file at a time.
const READ_BYTES: usize = 8 << 20;

pub(crate) struct Text {
    /// Bytes that the encoding does not allow have become U+FFFD.
    pub content: String,
    /// The encoding, if there were such bytes.
    broken_in: Option<&'static Encoding>,
}

pub(crate) fn encoding_called(name: Option<&str>) -> Result<Option<&'static Encoding>> {
    let find = |name: &str| {
        Encoding::for_label(name.as_bytes()).ok_or_else(|| {
            argument(format!(
                "there is no encoding called {name:?}; give a name such as \"windows-1252\""
            ))
        })
    };
    name.map(find).transpose()
}

/// A declaration that can be read as ASCII is not in UTF-16, whatever it says.
fn declared(file: &[u8]) -> Option<&'static Encoding> {
    let mut reader =
        quick_xml::Reader::from_reader(Some(file).filter(|file| file.starts_with(b"<?xml"))?);
    let Ok(quick_xml::events::Event::Decl(declaration)) = reader.read_event() else { return None };
    Encoding::for_label(&declaration.encoding()?.ok()?).map(Encoding::output_encoding)
}

/// A large local file is read on every core, since most of its time goes to faulting its memory in.
fn read_whole(tree: &Tree, path: &Path) -> Result<Vec<u8>> {
    let is_large = |file: &LocalFile| file.size() > READ_BYTES as u64;
    let Some(file) = LocalFile::at(path).ok().filter(is_large) else { return tree.read(path) };
    let mut bytes = zeros(file.size()).map_err(|error| error.with_path(path))?;
    let parts = (0..).step_by(READ_BYTES).zip(bytes.chunks_mut(READ_BYTES));
    in_parallel(parts, cores(), |(offset, part)| file.read_at(offset, part))?;
    Ok(bytes)
}

impl Text {
    /// A byte-order mark overrules `encoding`. The default is the one that an XML file declares, or else UTF-8.
    pub fn read(tree: &Tree, path: &Path, encoding: Option<&str>) -> Result<Self> {
        Self::decode(read_whole(tree, path)?, path, encoding_called(encoding)?)
    }

    /// Reads no more than the first `bytes` as text.
    pub fn read_start(
        tree: &Tree,
        path: &Path,
        encoding: Option<&str>,
        bytes: u64,
    ) -> Result<Self> {
        let file = tree.open(path)?;
        Self::decode(file.read(0..file.size().min(bytes))?, path, encoding_called(encoding)?)
    }

    fn decode(bytes: Vec<u8>, path: &Path, encoding: Option<&'static Encoding>) -> Result<Self> {
        // `encoding` is for all of a dataset's files, and so must not garble one that rightly says UTF-8.
        let is_right = |own: &&Encoding| *own == UTF_8 && str::from_utf8(&bytes).is_ok();
        let declared = declared(&bytes).filter(|own| encoding.is_none() || is_right(own));
        let encoding = declared.or(encoding).unwrap_or(UTF_8);
        if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
            return Err(bad_file(
                path,
                "it is a workbook or an archive, not text; unpack it, or save it as CSV",
            ));
        }
        // A COCO file has hundreds of megabytes, which are not worth a copy.
        let bytes = match encoding == UTF_8 && Encoding::for_bom(&bytes).is_none() {
            true => match String::from_utf8(bytes) {
                Ok(content) => return Ok(Self { content, broken_in: None }),
                Err(error) => error.into_bytes(),
            },
            false => bytes,
        };
        let (content, encoding, is_broken) = encoding.decode(&bytes);
        Ok(Self { content: content.into_owned(), broken_in: is_broken.then_some(encoding) })
    }

    /// The lines that are not blank, without the space round them, each with its number from 1.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &str)> {
        let lines = self
            .content
            .lines()
            .flat_map(|line| line.split(['\r', '\u{85}', '\u{2028}', '\u{2029}']));
        // Files that were joined have a byte-order mark where each began.
        let is_padding = |each: char| each.is_whitespace() || matches!(each, '\u{feff}' | '\u{1a}');
        (1..)
            .zip(lines.map(move |line| line.trim_matches(is_padding)))
            .filter(|(_, line)| !line.is_empty())
    }

    /// Refuses the first row that its encoding could not give.
    pub fn require_every_row_intact(&self) -> Result<()> {
        if self.broken_in.is_none() && memchr::memchr(0, self.content.as_bytes()).is_none() {
            return Ok(());
        }
        self.lines().try_for_each(|(line, row)| {
            self.require_intact(row).map_err(|error| error.with_context(format!("row {line}")))
        })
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
