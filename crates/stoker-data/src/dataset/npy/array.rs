//! One NumPy array of numbers: its header through `npyz`, and its bytes in memory or in their file.

use std::fs::File;
use std::io::{BufReader, Read, Seek};
use std::path::{Path, PathBuf};

use npyz::half::f16;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};
use stoker_store::{LocalFile, Object};

use crate::Result;
use crate::failure::{bad_file, catch_panic, failed_read};

/// A smaller file is read whole.
const LARGE_BYTES: u64 = 64 << 20;
/// NumPy's own limit.
const MAX_HEADER_BYTES: usize = 10_000;
/// Deflate cannot shrink anything by more than this factor.
const MAX_DEFLATE_RATIO: u64 = 1032;

pub(in crate::dataset) struct Array {
    /// For errors.
    pub path: PathBuf,
    pub shape: Vec<usize>,
    /// In values.
    pub strides: Vec<usize>,
    pub element: Element,
    pub is_row_major: bool,
    /// The whole file, or only its start if it is `stored`.
    bytes: Box<dyn AsRef<[u8]> + Send + Sync>,
    pub data_start: usize,
    /// The file, if the values were left there.
    pub stored: Option<LocalFile>,
}

#[derive(Clone, Copy)]
pub(in crate::dataset) struct Element {
    pub kind: TypeChar,
    pub size: usize,
    pub is_big_endian: bool,
    /// From little-endian bytes.
    decode: fn([u8; 8]) -> f64,
}

impl Element {
    pub fn of(dtype: &DType) -> Option<Self> {
        let DType::Plain(plain) = dtype else { return None };
        let (kind, size) = (plain.type_char(), plain.num_bytes()?);
        let decode: fn([u8; 8]) -> f64 = match (kind, size) {
            (TypeChar::Bool, 1) => |bytes| f64::from(bytes[0] != 0),
            (TypeChar::Uint, 1 | 2 | 4 | 8) => |bytes| u64::from_le_bytes(bytes) as f64,
            (TypeChar::Int, 1) => |bytes| f64::from(bytes[0] as i8),
            (TypeChar::Int, 2) => |bytes| f64::from(u64::from_le_bytes(bytes) as i16),
            (TypeChar::Int, 4) => |bytes| f64::from(u64::from_le_bytes(bytes) as i32),
            (TypeChar::Int, 8) => |bytes| i64::from_le_bytes(bytes) as f64,
            (TypeChar::Float, 2) => {
                |bytes| f16::from_bits(u64::from_le_bytes(bytes) as u16).to_f64()
            }
            (TypeChar::Float, 4) => |bytes| f32::from_bits(u64::from_le_bytes(bytes) as u32).into(),
            (TypeChar::Float, 8) => f64::from_le_bytes,
            _ => return None,
        };
        Some(Self { kind, size, is_big_endian: plain.endianness() == Endianness::Big, decode })
    }

    /// The value whose bytes are `stored`.
    #[inline]
    pub fn value(&self, stored: &[u8]) -> f64 {
        let (bytes, push) = (stored.iter(), |word: u64, &byte: &u8| word << 8 | u64::from(byte));
        let word = if self.is_big_endian { bytes.fold(0, push) } else { bytes.rfold(0, push) };
        (self.decode)(word.to_le_bytes())
    }
}

impl Array {
    /// The value at `offset`, counted in values from the first, of an array in memory.
    #[inline]
    pub fn reader(&self) -> impl Fn(usize) -> f64 {
        let (data, element) = (self.data(), self.element);
        move |offset| element.value(&data[offset * element.size..][..element.size])
    }

    /// The values of `len` rows along its first axis, in row-major order.
    pub fn rows(&self, start: usize, len: usize) -> Result<Vec<f64>> {
        let (width, size) = (self.shape[1..].iter().product::<usize>(), self.element.size);
        let bytes = start * width * size..(start + len) * width * size;
        let decode =
            |bytes: &[u8]| bytes.chunks_exact(size).map(|own| self.element.value(own)).collect();
        let values: Vec<f64> = match &self.stored {
            Some(file) => decode(&file.read(
                (self.data_start + bytes.start) as u64..(self.data_start + bytes.end) as u64,
            )?),
            None if self.is_row_major => decode(&self.data()[bytes]),
            None => {
                let offset = |at: usize| {
                    let axes = self.shape.iter().zip(&self.strides).rev();
                    let step = |(rest, offset), (side, stride)| {
                        (rest / side, offset + rest % side * stride)
                    };
                    axes.fold((at, 0_usize), step).1
                };
                (start * width..(start + len) * width).map(offset).map(self.reader()).collect()
            }
        };
        let is_rounded = |value: &f64| value.abs() >= (1_u64 << f64::MANTISSA_DIGITS) as f64;
        if self.element.kind != TypeChar::Float && values.iter().any(is_rounded) {
            let cause = "it has integers past 2^53, which are not read exactly; save them in a Parquet file";
            return Err(bad_file(&self.path, cause));
        }
        Ok(values)
    }

    pub fn data(&self) -> &[u8] {
        &(*self.bytes).as_ref()[self.data_start..]
    }

    /// Reads the header alone. `None` for a column-major array, whose every image is spread over the whole file.
    fn left_in(path: &Path) -> Result<Option<Self>> {
        let file = LocalFile::at(path)?;
        let start = file.read(0..file.size().min(2 * MAX_HEADER_BYTES as u64))?;
        Ok(Some(Self::parse(path.into(), start, Some(file))?).filter(|array| array.is_row_major))
    }

    pub fn parse(
        path: PathBuf,
        bytes: impl AsRef<[u8]> + Send + Sync + 'static,
        stored: Option<LocalFile>,
    ) -> Result<Self> {
        let (header, data_start) = parse_header(&path, bytes.as_ref())?;
        let held =
            stored.as_ref().map_or(bytes.as_ref().len() as u64, Object::size) - data_start as u64;
        let element = Element::of(&header.dtype()).ok_or_else(|| not_numbers(&path))?;
        let needed = header
            .shape()
            .iter()
            .fold(element.size as u64, |product, &side| product.saturating_mul(side));
        if needed != held {
            return Err(bad_file(
                &path,
                format!(
                    "its header claims the shape {:?}, or {needed} bytes, but it holds {held}; replace it with a whole copy",
                    header.shape(),
                ),
            ));
        }
        let narrow = |sides: &[u64]| sides.iter().map(|&side| side as usize).collect();
        Ok(Self {
            path,
            shape: narrow(header.shape()),
            strides: narrow(header.strides()),
            element,
            is_row_major: header.order() == Order::C,
            bytes: Box::new(bytes),
            data_start,
            stored,
        })
    }
}

fn not_numbers(path: &Path) -> crate::Error {
    bad_file(
        path,
        "it holds objects, text, records or complex numbers; save it as integers or floats",
    )
}

/// The header and its length. The parser trusts its input, so this bounds it first.
pub(in crate::dataset) fn parse_header(path: &Path, bytes: &[u8]) -> Result<(NpyHeader, usize)> {
    let (start, len) = match bytes.strip_prefix(b"\x93NUMPY") {
        Some(&[1, _, a, b, ..]) => (10, usize::from(u16::from_le_bytes([a, b]))),
        Some(&[2 | 3, _, a, b, c, d, ..]) => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        _ => {
            return Err(bad_file(
                path,
                "it is not a .npy or .npz file; save it with numpy.save or numpy.savez",
            ));
        }
    };
    let damaged = || bad_file(path, "its header is damaged; save it again");
    let header = bytes
        .get(..start + len.min(MAX_HEADER_BYTES))
        .filter(|_| len <= MAX_HEADER_BYTES)
        .ok_or_else(damaged)?;
    // A plain array's header has one dictionary and one tuple, and no sums.
    let text = &header[start..];
    if text.iter().filter(|byte| b"{([".contains(byte)).count() > 2 {
        return Err(not_numbers(path));
    }
    let sides = text
        .split(|byte| !byte.is_ascii_digit())
        .filter_map(|digits| str::from_utf8(digits).ok()?.parse::<u64>().ok());
    if text.iter().any(|byte| b"+-".contains(byte))
        || sides
            .into_iter()
            .try_fold(1u64, |product, side| product.checked_mul(side.max(1)))
            .is_none()
    {
        return Err(damaged());
    }
    let parsed =
        catch_panic("the parser", || NpyHeader::from_reader(header).map_err(crate::Error::other));
    Ok((parsed.map_err(|_| damaged())?, header.len()))
}

/// A `.npy` file, or a `.npz` file of named arrays.
pub(in crate::dataset) enum ArrayFile {
    Single(PathBuf, File),
    Archive(PathBuf, zip::ZipArchive<BufReader<File>>),
}

impl ArrayFile {
    pub fn open(path: &Path) -> Result<Self> {
        let failed = |error| failed_read(path, error);
        let (mut file, mut start) = (File::open(path).map_err(failed)?, Vec::new());
        file.by_ref()
            .take(2)
            .read_to_end(&mut start)
            .and_then(|_| file.rewind())
            .map_err(failed)?;
        if start != b"PK" {
            return Ok(Self::Single(path.to_owned(), file));
        }
        let archive =
            zip::ZipArchive::new(BufReader::new(file)).map_err(|error| failed(error.into()))?;
        Ok(Self::Archive(path.to_owned(), archive))
    }

    /// The names of an archive's arrays, sorted.
    pub fn names(&self) -> Vec<String> {
        let Self::Archive(_, archive) = self else { return Vec::new() };
        let mut names: Vec<_> = archive
            .file_names()
            .flatten()
            .filter_map(|name| Some(name.strip_suffix(".npy")?.to_owned()))
            .collect();
        names.sort();
        names
    }

    /// An archive's array of that name, or the only array of a `.npy` file, whose values `may_stay` there if it is large.
    pub fn read(&mut self, name: &str, may_stay: bool) -> Result<Array> {
        match self {
            Self::Single(path, file) => {
                let len = file.metadata().map_err(|error| failed_read(path, error))?.len();
                if may_stay
                    && len >= LARGE_BYTES
                    && let Some(array) = Array::left_in(path)?
                {
                    return Ok(array);
                }
                Array::parse(path.clone(), read_all(path, file, len)?, None)
            }
            Self::Archive(path, archive) => {
                let archive_len = path.metadata().map_err(|error| failed_read(path, error))?.len();
                let path = path.join(name);
                let member = archive
                    .by_name(&format!("{name}.npy"))
                    .map_err(|error| failed_read(&path, error.into()))?;
                let len = member.size();
                if len > archive_len.saturating_mul(MAX_DEFLATE_RATIO) {
                    return Err(bad_file(
                        &path,
                        format!(
                            "it claims {len} bytes, more than the archive can hold; replace it with a whole copy"
                        ),
                    ));
                }
                let content = read_all(&path, member, len)?;
                Array::parse(path, content, None)
            }
        }
    }
}

fn read_all(path: &Path, content: impl Read, len: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let too_large = |_| {
        let cause = format!(
            "its {len} bytes do not fit in memory; save it as a .npy file in C order, which can stay on disk"
        );
        crate::Error::new(crate::ErrorKind::Io, cause).with_path(path)
    };
    bytes.try_reserve_exact(usize::try_from(len).unwrap_or(usize::MAX)).map_err(too_large)?;
    // Asking for one byte more reaches the end, where an archive verifies its checksum.
    content.take(len + 1).read_to_end(&mut bytes).map_err(|error| failed_read(path, error))?;
    Ok(bytes)
}
