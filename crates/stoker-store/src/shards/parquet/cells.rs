//! Reading a column of values.

use std::io::Cursor;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{ConvertedType, Type as Physical};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{DataType, Decimal};
use parquet::errors::ParquetError;
use parquet::file::metadata::page_index::RowGroupPageIndex;
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};
use parquet::file::properties::ReaderProperties;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::{SerializedPageReader, SerializedRowGroupReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;
use parquet::schema::types::{ColumnDescriptor, SchemaDescriptor, Type, TypePtr};
use serde_json::Value;
use stoker_core::Result;
use stoker_core::pages::prefer_huge_pages;

use super::guarded;
use crate::Object;
use crate::expansion::require_modest;

/// So many numbers stay in the processor's cache until they are converted.
const ROWS_AT_A_TIME: usize = 8192;

/// Where a column chunk lies, once it is seen not to expand past the limit.
pub(super) fn range_of(file: &dyn Object, chunk: &ColumnChunkMetaData) -> Result<Range<u64>> {
    // Some writers put 0 for a dictionary that is not there.
    let start = chunk
        .dictionary_page_offset()
        .filter(|&offset| offset > 0)
        .unwrap_or(chunk.data_page_offset()) as u64;
    let range = start..start.saturating_add(chunk.compressed_size() as u64);
    file.require_within(&range)?;
    let values = (chunk.num_values() as u64).saturating_mul(size_of::<Value>() as u64);
    require_modest(file.path(), file.size(), values.max(chunk.uncompressed_size() as u64))?;
    Ok(range)
}

/// The value of `field` in each row.
pub(super) fn read(
    file: &dyn Object,
    groups: &[RowGroupMetaData],
    field: &TypePtr,
) -> Result<Vec<Value>> {
    let Some(schema) = groups.first().map(RowGroupMetaData::schema_descr) else {
        return Ok(Vec::new());
    };
    let projection = guarded(file.path(), || {
        Type::group_type_builder(schema.name()).with_fields(vec![field.clone()]).build()
    })?;
    let wanted = SchemaDescriptor::new(projection.clone().into());
    let is_wanted = |chunk: &&ColumnChunkMetaData| {
        wanted.columns().iter().any(|leaf| leaf.path() == chunk.column_path())
    };
    let chunks = groups.iter().flat_map(|group| group.columns()).filter(is_wanted);
    let (chunks, properties) =
        (Arc::new(Chunks::gather(file, chunks)?), Arc::new(ReaderProperties::builder().build()));
    guarded(file.path(), || {
        let mut cells = Vec::new();
        for group in groups {
            let reader = SerializedRowGroupReader::new(
                chunks.clone(),
                group,
                RowGroupPageIndex::new(0, None),
                properties.clone(),
            )?;
            for row in RowIter::from_row_group(Some(projection.clone()), &reader)? {
                cells.extend(row?.get_column_iter().map(|(_, field)| to_json(field)));
            }
        }
        Ok(cells)
    })
}

/// Whether it has one signed integer or float in each row, which stands for nothing else.
pub(super) fn is_number(column: &ColumnDescriptor) -> bool {
    use ConvertedType::*;
    let is_plain = match column.converted_type() {
        NONE => column.logical_type_ref().is_none(),
        other => matches!(other, INT_8 | INT_16 | INT_32 | INT_64),
    };
    let is_flat = column.path().parts().len() == 1 && column.max_rep_level() == 0;
    is_plain
        && is_flat
        && matches!(
            column.physical_type(),
            Physical::INT32 | Physical::INT64 | Physical::FLOAT | Physical::DOUBLE
        )
}

pub(super) fn is_integer(field: &Type) -> bool {
    field.is_primitive() && matches!(field.get_physical_type(), Physical::INT32 | Physical::INT64)
}

/// Adds the numbers of a chunk's `rows` to `all`.
fn append<T: DataType>(
    mut reader: ColumnReaderImpl<T>,
    mut rows: usize,
    all: &mut Vec<f64>,
    convert: impl Fn(&T::T) -> f64,
) -> parquet::errors::Result<()> {
    let (mut levels, mut values) = (Vec::new(), Vec::new());
    while let (read @ 1.., ..) =
        reader.read_records(rows.min(ROWS_AT_A_TIME), Some(&mut levels), None, &mut values)?
    {
        rows = rows.saturating_sub(read);
        let mut numbers = values.iter().map(&convert);
        if values.len() < levels.len() {
            let of_level = |&level: &i16| if level == 0 { Some(f64::NAN) } else { numbers.next() };
            all.extend(levels.iter().map_while(of_level));
        } else {
            all.extend(numbers);
        }
        levels.clear();
        values.clear();
    }
    Ok(())
}

/// The numbers of `field` in each row, with NaN for a null. `None` unless a float holds each exactly.
pub(super) fn numbers(
    file: &dyn Object,
    groups: &[RowGroupMetaData],
    field: &TypePtr,
) -> Result<Option<Vec<f64>>> {
    let is_it = |chunk: &&ColumnChunkMetaData| {
        is_number(chunk.column_descr()) && chunk.column_descr().name() == field.name()
    };
    let chunks = groups.iter().map(|group| group.columns().iter().find(is_it));
    let Some(chunks) = chunks.collect::<Option<Vec<_>>>() else { return Ok(None) };
    let bytes = Arc::new(Chunks::gather(file, chunks.iter().copied())?);
    let lens = groups.iter().map(|group| group.num_rows() as usize);
    let mut all = Vec::with_capacity(lens.clone().sum());
    prefer_huge_pages(all.spare_capacity_mut());
    guarded(file.path(), || {
        for (chunk, rows) in chunks.iter().zip(lens) {
            let pages = SerializedPageReader::new(bytes.clone(), chunk, rows, None)?;
            match get_column_reader(chunk.column_descr_ptr(), Box::new(pages)) {
                ColumnReader::Int32ColumnReader(own) => {
                    append(own, rows, &mut all, |&own| own.into())?
                }
                ColumnReader::Int64ColumnReader(own) => {
                    append(own, rows, &mut all, |&own| own as f64)?
                }
                ColumnReader::FloatColumnReader(own) => {
                    append(own, rows, &mut all, |&own| own.into())?
                }
                ColumnReader::DoubleColumnReader(own) => append(own, rows, &mut all, |&own| own)?,
                _ => return Ok(None),
            }
        }
        let is_rounded = |number: &f64| number.abs() >= (1_u64 << f64::MANTISSA_DIGITS) as f64;
        let may_be_rounded = field.get_physical_type() == Physical::INT64;
        Ok((!may_be_rounded || !all.iter().any(is_rounded)).then_some(all))
    })
}

/// What is not finite becomes null.
fn to_json(field: &Field) -> Value {
    match *field {
        Field::Null => Value::Null,
        Field::Bool(value) => value.into(),
        Field::Byte(value) => value.into(),
        Field::Short(value) => value.into(),
        Field::Int(value) => value.into(),
        Field::Long(value) => value.into(),
        Field::UByte(value) => value.into(),
        Field::UShort(value) => value.into(),
        Field::UInt(value) => value.into(),
        Field::ULong(value) => value.into(),
        Field::Float16(value) => f64::from(value).into(),
        Field::Float(value) => value.into(),
        Field::Double(value) => value.into(),
        Field::Decimal(ref value) => to_float(value).into(),
        Field::Str(ref text) => text.as_str().into(),
        Field::Group(ref row) => {
            row.get_column_iter().map(|(name, field)| (name, to_json(field))).collect()
        }
        Field::ListInternal(ref list) => list.elements().iter().map(to_json).collect(),
        Field::MapInternal(ref map) => {
            let key =
                |key: &Field| to_json(key).as_str().map_or_else(|| key.to_string(), String::from);
            map.entries().iter().map(|(own, value)| (key(own), to_json(value))).collect()
        }
        Field::Bytes(_) => Value::Object(Default::default()),
        ref time => time.to_string().into(),
    }
}

fn to_float(decimal: &Decimal) -> f64 {
    let sign = decimal.data().first().map_or(0, |&byte| i128::from(byte as i8 >> 7));
    let unscaled = decimal.data().iter().fold(sign, |number, &byte| number << 8 | i128::from(byte));
    unscaled as f64 / 10_f64.powi(decimal.scale())
}

/// Parts of a file, each with its offset, in order.
struct Chunks(Vec<(u64, Bytes)>);

impl Chunks {
    fn gather<'a>(
        file: &dyn Object,
        chunks: impl Iterator<Item = &'a ColumnChunkMetaData>,
    ) -> Result<Self> {
        let mut ranges = chunks.map(|chunk| range_of(file, chunk)).collect::<Result<Vec<_>>>()?;
        ranges.sort_by_key(|range| range.start);
        let parts = file.gather(&ranges)?.into_iter().map(Bytes::from);
        Ok(Self(ranges.iter().map(|range| range.start).zip(parts).collect()))
    }

    fn rest_from(&self, start: u64) -> parquet::errors::Result<Bytes> {
        let found = self.0[..self.0.partition_point(|&(offset, _)| offset <= start)].last();
        let rest = found.filter(|(offset, bytes)| start - offset <= bytes.len() as u64);
        let (offset, bytes) =
            rest.ok_or_else(|| ParquetError::EOF("a page lies outside its column".into()))?;
        Ok(bytes.slice((start - offset) as usize..))
    }
}

impl Length for Chunks {
    fn len(&self) -> u64 {
        self.0.last().map_or(0, |(offset, bytes)| offset + bytes.len() as u64)
    }
}

impl ChunkReader for Chunks {
    type T = Cursor<Bytes>;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        self.rest_from(start).map(Cursor::new)
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        self.rest_from(start)?.get_bytes(0, length)
    }
}
