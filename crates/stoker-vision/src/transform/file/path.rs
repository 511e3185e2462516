//! Reading a pipeline file by its path.

use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use stoker_core::warn;

use crate::failure::argument;
use crate::{Error, Result};

/// Room for the matrix of a LinearTransformation on CIFAR.
const MAX_FILE_BYTES: u64 = 256 << 20;

pub(crate) fn load<T: FromStr<Err = Error>>(path: &Path) -> Result<T> {
    read(path).and_then(|text| text.parse()).map_err(|error| error.with_path(path))
}

fn read(path: &Path) -> Result<String> {
    let failed = |error| Error::io(path, error);
    let file = std::fs::File::open(path).map_err(failed)?;
    if file.metadata().map_err(failed)?.len() > MAX_FILE_BYTES {
        return Err(argument(format!(
            "it is past the limit of {MAX_FILE_BYTES} bytes; check that it is the pipeline file"
        )));
    }
    let mut bytes = Vec::new();
    file.take(MAX_FILE_BYTES).read_to_end(&mut bytes).map_err(failed)?;
    let (text, encoding, is_broken) = encoding_rs::UTF_8.decode(&bytes);
    let broken_lines =
        (1..).zip(text.lines()).filter(|(_, line)| is_broken && line.contains('\u{fffd}'));
    let refusal = |number| {
        argument(format!("line {number}: it is not {} text; save it as UTF-8", encoding.name()))
    };
    // Every name is ASCII, so only a comment can hold such bytes and do no harm.
    let is_in_comment =
        |line: &str| line.split('#').next().is_some_and(|code| !code.contains('\u{fffd}'));
    if let Some((number, _)) = broken_lines.clone().find(|(_, line)| !is_in_comment(line)) {
        return Err(refusal(number));
    }
    broken_lines.take(1).for_each(|(number, _)| warn(refusal(number).with_path(path)));
    Ok(text.into_owned())
}
