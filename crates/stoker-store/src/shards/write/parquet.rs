//! Writing a Parquet file as `datasets` 5 does: images plain and uncompressed, in pages that an index finds.

use std::fs::File;
use std::io;
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, FloatType, Int64Type};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::{ColumnPath, Type};
use serde_json::{Value, json};

use super::schema::{Columns, Kind, Row};
use super::shard_writer::ShardWriter;
use crate::shards::DECLARATION_KEY;

/// A row group is held in memory until it is written.
const GROUP_BYTES: u64 = 32 << 20;
/// About what a row's path and its share of the pages' headers take.
const ROW_OVERHEAD: u64 = 32;

pub(super) struct ParquetWriter {
    file: SerializedFileWriter<File>,
    columns: Columns,
    /// The open row group, by leaf column.
    leaves: Vec<Leaf>,
    pending_bytes: u64,
}

enum Values {
    Integers(Vec<i64>),
    Floats(Vec<f32>),
    Flags(Vec<bool>),
    Bytes(Vec<ByteArray>),
}

/// The values of one leaf column, and the levels that say where in their rows they lie.
struct Leaf {
    values: Values,
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
}

#[derive(Clone, Copy, Default)]
struct Levels {
    /// How many of the fields and lists round a value are there.
    definition: i16,
    /// The list of which it starts a new item, counted from the outermost.
    repetition: i16,
    /// How many lists it is in.
    lists: i16,
}

fn type_of(name: &str, kind: &Kind) -> Result<Type> {
    let leaf = |name, physical, logical| {
        let builder = Type::primitive_type_builder(name, physical).with_logical_type(logical);
        builder.with_repetition(Repetition::OPTIONAL).build()
    };
    let group = |name, repetition, fields: Vec<Type>| {
        let fields = fields.into_iter().map(Arc::new).collect();
        Type::group_type_builder(name).with_repetition(repetition).with_fields(fields)
    };
    match kind {
        Kind::Class(_) | Kind::Integer => leaf(name, Physical::INT64, None),
        Kind::Float => leaf(name, Physical::FLOAT, None),
        Kind::Flag => leaf(name, Physical::BOOLEAN, None),
        Kind::Text => leaf(name, Physical::BYTE_ARRAY, Some(LogicalType::String)),
        Kind::Image => {
            let bytes = leaf("bytes", Physical::BYTE_ARRAY, None)?;
            group(name, Repetition::OPTIONAL, vec![bytes, type_of("path", &Kind::Text)?]).build()
        }
        Kind::List(item) => {
            let items = group("list", Repetition::REPEATED, vec![type_of("element", item)?]);
            let list = group(name, Repetition::OPTIONAL, vec![items.build()?]);
            list.with_logical_type(Some(LogicalType::List)).build()
        }
        Kind::Struct(fields) => {
            let fields = fields.iter().map(|(name, kind)| type_of(name, kind));
            group(name, Repetition::OPTIONAL, fields.collect::<Result<_>>()?).build()
        }
    }
}

fn leaves_in(kind: &Kind) -> usize {
    match kind {
        Kind::Image => 2,
        Kind::List(item) => leaves_in(item),
        Kind::Struct(fields) => fields.values().map(leaves_in).sum(),
        _ => 1,
    }
}

/// Adds `value` to the leaves of its `kind`, which are the first of `leaves`.
fn shred(kind: &Kind, value: &Value, at: Levels, leaves: &mut [Leaf]) -> Result<()> {
    let inner = Levels { definition: at.definition + 1, ..at };
    let mut end = |at| leaves[..leaves_in(kind)].iter_mut().for_each(|leaf| leaf.mark(at));
    match (kind, value) {
        (_, Value::Null) => end(at),
        (Kind::List(_), Value::Array(items)) if items.is_empty() => end(inner),
        (Kind::List(kind), Value::Array(items)) => {
            let mut next = Levels { definition: at.definition + 2, lists: at.lists + 1, ..at };
            for item in items {
                shred(kind, item, next, leaves)?;
                next.repetition = next.lists;
            }
        }
        (Kind::Struct(fields), _) => {
            let mut first = 0;
            for (name, kind) in fields {
                shred(kind, &value[name], inner, &mut leaves[first..])?;
                first += leaves_in(kind);
            }
        }
        _ => leaves[0].push(value, inner)?,
    }
    Ok(())
}

impl Leaf {
    fn new(physical: Physical) -> Self {
        let values = match physical {
            Physical::INT64 => Values::Integers(Vec::new()),
            Physical::FLOAT => Values::Floats(Vec::new()),
            Physical::BOOLEAN => Values::Flags(Vec::new()),
            _ => Values::Bytes(Vec::new()),
        };
        Self { values, definitions: Vec::new(), repetitions: Vec::new() }
    }

    fn mark(&mut self, at: Levels) {
        self.definitions.push(at.definition);
        self.repetitions.push(at.repetition);
    }

    fn push(&mut self, value: &Value, at: Levels) -> Result<()> {
        self.mark(at);
        let pushed = match &mut self.values {
            Values::Integers(all) => value.as_i64().map(|own| all.push(own)),
            Values::Floats(all) => value.as_f64().map(|own| all.push(own as f32)),
            Values::Flags(all) => value.as_bool().map(|own| all.push(own)),
            Values::Bytes(all) => {
                let text = value.as_str().map_or_else(|| value.to_string(), String::from);
                all.push(text.into_bytes().into());
                Some(())
            }
        };
        pushed.ok_or_else(|| ParquetError::General(format!("{value} is not of its column's type")))
    }

    fn push_file(&mut self, bytes: Vec<u8>, at: Levels) {
        self.mark(at);
        let Values::Bytes(all) = &mut self.values else { unreachable!("an image is bytes") };
        all.push(bytes.into());
    }

    /// Leaves it empty.
    fn write(&mut self, column: &mut SerializedColumnWriter) -> Result<()> {
        fn write<T: DataType>(
            column: &mut SerializedColumnWriter,
            values: &mut Vec<T::T>,
            [definitions, repetitions]: &[Vec<i16>; 2],
        ) -> Result<()> {
            let values = std::mem::take(values);
            column.typed::<T>().write_batch(&values, Some(definitions), Some(repetitions)).map(drop)
        }

        let levels = &[&mut self.definitions, &mut self.repetitions].map(std::mem::take);
        match &mut self.values {
            Values::Integers(all) => write::<Int64Type>(column, all, levels),
            Values::Floats(all) => write::<FloatType>(column, all, levels),
            Values::Flags(all) => write::<BoolType>(column, all, levels),
            Values::Bytes(all) => write::<ByteArrayType>(column, all, levels),
        }
    }
}

/// A full disk must still show as one.
fn as_io(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |own| *own),
        other => io::Error::other(other),
    }
}

fn size_of_row(row: &Row) -> u64 {
    let values = row.values.values().map(|value| value.to_string().len() as u64);
    row.file_bytes() + values.sum::<u64>() + ROW_OVERHEAD
}

impl ParquetWriter {
    pub fn new(file: File, columns: &Columns, declaration: &Value) -> io::Result<Self> {
        let features = columns.iter().map(|(name, kind)| (*name, kind.as_feature()));
        let features = json!({"info": {"features": Value::from_iter(features)}});
        let footer = [("huggingface", &features), (DECLARATION_KEY, declaration)]
            .map(|(key, value)| KeyValue::new(key.into(), value.to_string()));
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_key_value_metadata(Some(footer.into()));
        for (name, _) in columns.iter().filter(|(_, kind)| *kind == Kind::Image) {
            let bytes = || ColumnPath::new(vec![name.to_string(), "bytes".into()]);
            properties = properties
                .set_column_compression(bytes(), Compression::UNCOMPRESSED)
                .set_column_dictionary_enabled(bytes(), false)
                .set_column_statistics_enabled(bytes(), EnabledStatistics::None);
        }
        let open = || {
            let fields = columns.iter().map(|(name, kind)| type_of(name, kind).map(Arc::new));
            let root =
                Type::group_type_builder("schema").with_fields(fields.collect::<Result<_>>()?);
            SerializedFileWriter::new(file, root.build()?.into(), properties.build().into())
        };
        let file = open().map_err(as_io)?;
        let leaves = file.schema_descr().columns().iter();
        let leaves = leaves.map(|leaf| Leaf::new(leaf.physical_type())).collect();
        Ok(Self { file, columns: columns.clone(), leaves, pending_bytes: 0 })
    }

    fn add(&mut self, mut row: Row) -> Result<()> {
        self.pending_bytes += size_of_row(&row);
        let mut first = 0;
        for (name, kind) in &self.columns {
            let leaves = &mut self.leaves[first..];
            if let Some(at) = row.files.iter().position(|file| file.column == *name) {
                let (file, at) =
                    (row.files.swap_remove(at), Levels { definition: 2, ..Levels::default() });
                leaves[1].push(&row.file_name(&file.field()).into(), at)?;
                leaves[0].push_file(file.bytes, at);
            } else {
                let value = row.values.get(*name).unwrap_or(&Value::Null);
                shred(kind, value, Levels::default(), leaves)?;
            }
            first += leaves_in(kind);
        }
        if self.pending_bytes >= GROUP_BYTES { self.write_group() } else { Ok(()) }
    }

    fn write_group(&mut self) -> Result<()> {
        if std::mem::take(&mut self.pending_bytes) == 0 {
            return Ok(());
        }
        let mut group = self.file.next_row_group()?;
        for leaf in &mut self.leaves {
            let mut column = group.next_column()?.expect("there is a column for each leaf");
            leaf.write(&mut column)?;
            column.close()?;
        }
        group.close().map(drop)
    }
}

impl ShardWriter for ParquetWriter {
    fn size_with(&self, row: &Row) -> u64 {
        self.file.bytes_written() as u64 + self.pending_bytes + size_of_row(row)
    }

    fn push(&mut self, row: Row) -> io::Result<()> {
        self.add(row).map_err(as_io)
    }

    fn finish(mut self: Box<Self>) -> io::Result<File> {
        self.write_group().and_then(|()| self.file.finish()).map_err(as_io)?;
        self.file.inner().try_clone()
    }
}
