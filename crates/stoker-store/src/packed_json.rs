//! The form in which indexes are stored: JSON, in zlib's format, which has a checksum.

use std::io::{self, Read};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::expansion::most_unpacked;

pub(crate) fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    let json = serde_json::to_vec(value).expect("an index has only text as keys");
    let mut bytes = Vec::new();
    let mut encoder = flate2::bufread::ZlibEncoder::new(&json[..], flate2::Compression::default());
    encoder.read_to_end(&mut bytes).expect("memory does not fail to be read");
    bytes
}

/// The JSON text.
pub(crate) fn unpack(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut json = Vec::new();
    flate2::bufread::ZlibDecoder::new(bytes)
        .take(most_unpacked(bytes.len() as u64))
        .read_to_end(&mut json)?;
    Ok(json)
}

pub(crate) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> io::Result<T> {
    Ok(serde_json::from_slice(&unpack(bytes)?)?)
}
