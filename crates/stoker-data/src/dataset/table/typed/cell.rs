//! One cell as a value of any type.

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, Deserializer, IntoDeserializer, Visitor};
use serde_json::Value;

use crate::dataset::table::cells::{Cell, MAX_EXACT, Numbers};
use crate::dataset::table::fault::Fault;
use crate::dataset::table::numbers::Notation;

#[derive(Clone, Copy)]
pub(super) struct CellReader<'a> {
    pub cell: Cell<'a>,
    pub notation: Notation,
    /// Whether `NA` and the like are words, as they are for a `String`.
    pub is_text: bool,
}

impl<'a> CellReader<'a> {
    fn of<'b>(self, cell: Cell<'b>) -> CellReader<'b> {
        CellReader { cell, notation: self.notation, is_text: self.is_text }
    }

    #[inline(always)]
    fn float(self) -> Result<f64, Fault> {
        self.notation.of_plain_cell(self.cell).map_or_else(|| self.any_float(), Ok)
    }

    #[inline(never)]
    fn any_float(self) -> Result<f64, Fault> {
        self.notation.of_cell(self.cell)?.ok_or_else(Fault::missing)
    }

    #[inline]
    fn integer<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let is_whole = |&own: &f64| own.abs() < MAX_EXACT && own as i64 as f64 == own;
        match self.notation.of_plain_cell(self.cell).filter(is_whole) {
            Some(number) => visitor.visit_i64(number as i64),
            None => self.any_integer(visitor),
        }
    }

    #[inline(never)]
    fn any_integer<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        // Ids and times in nanoseconds have more digits than a float.
        let (signed, unsigned) = match self.cell {
            Cell::Json(Value::Number(number)) => (number.as_i64(), number.as_u64()),
            cell => match cell.as_str().map(|text| text.trim().parse::<i128>()) {
                Some(Ok(number)) => (number.try_into().ok(), number.try_into().ok()),
                _ => (None, None),
            },
        };
        match (signed, unsigned) {
            (Some(number), _) => visitor.visit_i64(number),
            (_, Some(number)) => visitor.visit_u64(number),
            _ => match self.float()? {
                number if number.fract() == 0.0 && number.abs() < MAX_EXACT => {
                    visitor.visit_i64(number as i64)
                }
                _ => Err(Fault::Cell(
                    "is not a whole number; correct it, or make its field a float".into(),
                )),
            },
        }
    }

    fn items<'de, 'b, V: Visitor<'de>>(
        self,
        cells: impl Iterator<Item = Cell<'b>>,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        SeqDeserializer::new(cells.map(|cell| self.of(cell))).deserialize_any(visitor)
    }

    /// `ndarray` asks for a version, a shape and the values.
    fn array<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let Cell::Numbers(values, shape) = self.cell else {
            let numbers = Numbers::of_list(&self.cell.json());
            let numbers = numbers.ok_or_else(|| de::Error::custom("it is no array of numbers"));
            return numbers.and_then(|own| self.of(own.row(0)).array(visitor));
        };
        let (sides, lens) =
            (Vec::from_iter(shape.iter().map(|&side| side as f64)), [shape.len(), values.len()]);
        let parts =
            [Cell::Label(1), Cell::Numbers(&sides, &lens[..1]), Cell::Numbers(values, &lens[1..])];
        self.items(parts.into_iter(), visitor)
    }
}

impl<'de> IntoDeserializer<'de, Fault> for CellReader<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! forward {
    ($($method:ident)* => $other:ident) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            self.$other(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for CellReader<'_> {
    type Error = Fault;

    forward!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 => integer);
    forward!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 => integer);
    forward!(deserialize_string deserialize_char deserialize_identifier => deserialize_str);
    forward!(deserialize_bytes deserialize_byte_buf => deserialize_seq);
    forward!(deserialize_ignored_any => deserialize_unit);

    /// With no type to go by, text is a number only if writing that number gives the same text.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let as_number = |text: &str| {
            text.parse().ok().filter(|own: &serde_json::Number| own.to_string() == text)
        };
        match self.cell {
            Cell::Text(text) if let Some(number) = as_number(text) => Value::Number(number),
            cell => cell.json().into_owned(),
        }
        .deserialize_any(visitor)
        .map_err(de::Error::custom)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.cell.text().trim().to_lowercase().as_str() {
            "true" | "yes" | "1" | "1.0" => visitor.visit_bool(true),
            "false" | "no" | "0" | "0.0" => visitor.visit_bool(false),
            _ if self.cell.lacks_number() => Err(Fault::missing()),
            _ => Err(Fault::Cell("is neither true nor false; correct it".into())),
        }
    }

    #[inline(always)]
    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.float()? as f32 {
            number if number.is_finite() => visitor.visit_f32(number),
            _ => Err(Fault::Cell("is too large for an f32; correct it".into())),
        }
    }

    #[inline(always)]
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_f64(self.float()?)
    }

    /// A CSV file cannot tell a missing text from an empty one, so both are empty.
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_str(&self.cell.text())
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match if self.is_text { self.cell.is_missing() } else { self.cell.lacks_number() } {
            true => visitor.visit_none(),
            false => visitor.visit_some(self),
        }
    }

    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.cell {
            Cell::Numbers(values, [count, inner @ ..]) => {
                let len = inner.iter().product::<usize>();
                self.items(
                    (0..*count).map(|at| Cell::Numbers(&values[at * len..][..len], inner)),
                    visitor,
                )
            }
            cell => match &*cell.json() {
                Value::Array(items) => self.items(items.iter().map(Cell::Json), visitor),
                Value::Null => Err(Fault::missing()),
                _ => Err(Fault::Cell(
                    "is no list; correct it, or make one of columns with Table::gather".into(),
                )),
            },
        }
    }

    #[inline]
    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match &*self.cell.json() {
            Value::Object(fields) => {
                let entries =
                    fields.iter().map(|(key, own)| (key.as_str(), self.of(Cell::Json(own))));
                visitor.visit_map(MapDeserializer::new(entries))
            }
            Value::Null => Err(Fault::missing()),
            _ => Err(de::Error::custom("it has no fields")),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &[&str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        if fields == ["v", "dim", "data"] {
            self.array(visitor)
        } else {
            self.deserialize_map(visitor)
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match self.cell.is_missing() {
            true => Err(Fault::missing()),
            false => visitor.visit_enum(self.cell.text().trim().into_deserializer()),
        }
    }
}
