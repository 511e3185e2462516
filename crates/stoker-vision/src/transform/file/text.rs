//! From a pipeline file's text to a tree of values, in bounded memory.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Result;
use crate::failure::argument;

/// A parser spends some hundred bytes on each value. A large matrix is not counted.
const MAX_VALUES: usize = 1_000_000;
const MATRIX_KEY: &str = "transformation_matrix";
const LARGE_MATRIX_BYTES: usize = 1 << 20;

/// A TOML document cannot start with a brace.
pub(super) fn parse(text: &str) -> Result<Value> {
    let text = &*with_matrices_quoted(text.trim_start_matches('\u{feff}'));
    let is_string = [false, true].into_iter().cycle();
    let unquoted = text
        .split('"')
        .zip(is_string)
        .filter(|&(part, is_string)| !(is_string && part.starts_with("[[")));
    let separators = |part: &str| part.bytes().filter(|byte| b",=[{.".contains(byte)).count();
    if unquoted.map(|(part, _)| separators(part)).sum::<usize>() > 2 * MAX_VALUES {
        return Err(argument(format!(
            "it is past the limit of {MAX_VALUES} values outside a {MATRIX_KEY}; check that it is the pipeline file"
        )));
    }
    if text.trim_start().starts_with('{') {
        return serde_json::from_str(text)
            .and_then(|mut tree| reread_floats(&mut tree, text).map(|()| tree))
            .map_err(|error| argument(format!("it is not valid JSON: {error}")));
    }
    toml::from_str(text).map_err(|error| {
        let line = error.span().map_or(1, |span| {
            1 + text.bytes().take(span.start).filter(|&byte| byte == b'\n').count()
        });
        argument(format!("line {line}: it is not valid TOML: {}", error.message()))
    })
}

/// serde_json may miss the last bit of a long number, and its feature that does not would change how
/// every other JSON file of a program is read. `tree` was parsed from `text`.
fn reread_floats(tree: &mut Value, text: &str) -> serde_json::Result<()> {
    match tree {
        Value::Number(number) if number.is_f64() => {
            *tree = text.parse::<f64>().map_err(serde_json::Error::custom)?.into();
        }
        Value::Array(items) => {
            for (item, text) in items.iter_mut().zip(serde_json::from_str::<Vec<&RawValue>>(text)?)
            {
                reread_floats(item, text.get())?;
            }
        }
        Value::Object(fields) => {
            for (name, text) in serde_json::from_str::<BTreeMap<String, &RawValue>>(text)? {
                fields.get_mut(&name).map_or(Ok(()), |field| reread_floats(field, text.get()))?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// Makes each large matrix a list of one string, which [`matrix`] reads straight into floats. Its
/// line breaks follow the string, so that later lines keep their numbers.
fn with_matrices_quoted(text: &str) -> Cow<'_, str> {
    let (mut quoted, mut rest) = (String::new(), text);
    let mut sought_from = 0;
    while let Some(key) = rest[sought_from..].find(MATRIX_KEY) {
        sought_from += key + MATRIX_KEY.len();
        let value = rest[sought_from..].trim_start_matches(['"', ':', '=', ' ', '\t']);
        let len = matrix_len(value);
        if len >= LARGE_MATRIX_BYTES {
            quoted += &rest[..rest.len() - value.len()];
            quoted += "[\"";
            for character in
                value[..len].chars().filter(|character| !character.is_ascii_whitespace())
            {
                // TOML allows a comma after a list's last item.
                if character == ']' && quoted.ends_with(',') {
                    quoted.pop();
                }
                quoted.push(character);
            }
            quoted.push('"');
            quoted.extend(value[..len].matches('\n'));
            quoted.push(']');
            (rest, sought_from) = (&value[len..], 0);
        }
    }
    if quoted.is_empty() { text.into() } else { (quoted + rest).into() }
}

/// The length of the list of lists of numbers that `text` starts with, or 0.
fn matrix_len(text: &str) -> usize {
    let mut depth = 0;
    for (at, byte) in text.bytes().enumerate() {
        match (byte, depth) {
            (b'[', 0 | 1) => depth += 1,
            (b']', 1) => return at + 1,
            (b']', 2) => depth -= 1,
            (b',' | b' ' | b'\t' | b'\r' | b'\n', 1..)
            | (b'0'..=b'9' | b'.' | b'-' | b'+' | b'e' | b'E', 2) => {}
            _ => break,
        }
    }
    0
}

/// Reads rows of numbers, or what [`with_matrices_quoted`] has made of them.
pub(crate) fn matrix<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<Vec<f32>>, D::Error> {
    let given = Value::deserialize(deserializer)?;
    match given.get(0).and_then(Value::as_str) {
        Some(quoted) if quoted.matches('[').nth(MAX_VALUES).is_some() => {
            Err(D::Error::custom("expected a square matrix"))
        }
        Some(quoted) => serde_json::from_str(quoted).map_err(D::Error::custom),
        None => serde_json::from_value(given).map_err(D::Error::custom),
    }
}
