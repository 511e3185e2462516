//! Which column each field of a type is read from, and reading one row.

use std::sync::Arc;

use serde::de::value::MapAccessDeserializer;
use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, IntoDeserializer, MapAccess, Visitor,
};
use serde::forward_to_deserialize_any;
use serde_json::Value;
use stoker_store::in_parallel;
use stoker_vision::internal::hand_over;

use super::cell::CellReader;
use super::fields::{Kind, WithKey, kind_of_field, names_of};
use super::pictures::{Picture, Pictures};
use crate::dataset::table::Table;
use crate::dataset::table::cells::{Cell, Cells};
use crate::dataset::table::fault::Fault;
use crate::dataset::table::numbers::Notation;
use crate::dataset::table::rows::Locate;
use crate::{Error, ErrorKind, Result};

pub(super) struct Field {
    name: String,
    column: usize,
    kind: Kind,
    /// Each of the table's rows' label, for an integer whose column names classes.
    labels: Option<Vec<usize>>,
    /// For text whose column numbers classes.
    classes: Option<Arc<[Value]>>,
}

impl Field {
    pub fn new(table: &Table, name: &str, column: usize, kind: Kind) -> Result<Self> {
        let names_classes = || -> Result<bool> {
            let Some(first) = table.parts().next().transpose()? else { return Ok(false) };
            let cells = first.cells(column)?;
            let is_name =
                |cell| Notation::default().of_cell(cell).is_err() || matches!(cell, Cell::Label(_));
            let first = cells.iter().find(|cell| !cell.lacks_number());
            Result::Ok(first.is_some_and(|cell| is_name(cell) || table.options.classes.is_some()))
        };
        let is_label = kind == Kind::Integer && table.label_column().ok().flatten() == Some(column);
        let labels = (is_label && names_classes()?)
            .then(|| table.labels_and_classes())
            .transpose()?
            .map(|own| own.0);
        let declared =
            (table.declared)(&table.columns[column].name)?.filter(|_| kind == Kind::Text);
        let classes = declared.map(|names| names.iter().map(|name| name.as_str().into()).collect());
        Ok(Self { name: name.into(), column, kind, labels, classes })
    }
}

/// The cells of some fields, in a whole table or in one of its row groups.
pub(super) struct Part {
    columns: Vec<(String, Cells)>,
    notation: Notation,
    locate: Locate,
}

/// A row by its number in its table, and in its part.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub row: usize,
    pub part: &'a Part,
    pub in_part: usize,
}

impl Part {
    pub fn of(table: &Table, fields: &[Field]) -> Result<Self> {
        let column = |field: &Field| {
            Ok((table.columns[field.column].name.clone(), table.cells(field.column)?))
        };
        let columns = in_parallel(fields, table.threads(), column)?;
        let numeric = fields
            .iter()
            .zip(&columns)
            .filter(|own| matches!(own.0.kind, Kind::Float | Kind::Integer));
        let notation = table.notation(&Vec::from_iter(numeric.map(|(_, own)| own.1.clone())));
        Ok(Self { columns, notation, locate: table.locate.clone() })
    }
}

impl<'a> Place<'a> {
    /// The value of `fields[at]`.
    #[inline(always)]
    pub fn value<'de, S: DeserializeSeed<'de>>(
        self,
        fields: &[Field],
        at: usize,
        seed: S,
    ) -> Result<S::Value> {
        let field = &fields[at];
        let (cell, notation) = (self.cell(field, at), self.part.notation);
        seed.deserialize(CellReader { cell, notation, is_text: field.kind == Kind::Text })
            .map_err(|fault| self.refuse(field, at, fault))
    }

    #[inline(always)]
    fn cell<'b>(self, field: &'b Field, at: usize) -> Cell<'b>
    where
        'a: 'b,
    {
        let cell = self.part.columns[at].1.get(self.in_part);
        match (&field.labels, &field.classes) {
            (None, None) => cell,
            (Some(labels), _) => Cell::Label(labels[self.row]),
            (_, Some(classes)) => {
                let class =
                    cell.number().map(|label| classes.get(label as usize).filter(|_| label >= 0.0));
                class.map_or(cell, |class| Cell::Json(class.unwrap_or(&Value::Null)))
            }
        }
    }

    #[cold]
    fn refuse(self, field: &Field, at: usize, fault: Fault) -> Error {
        (self.part.locate)(
            self.in_part,
            fault.of_cell(self.cell(field, at), &self.part.columns[at].0),
        )
    }
}

/// How a table's rows become values of one type.
pub(super) struct Plan {
    pub fields: Vec<Field>,
    pub pictures: Option<Pictures>,
    /// The names that are no column's, which is right for an alias.
    unmatched: Vec<&'static str>,
}

impl Plan {
    /// With the table that it is for, which has a row for each image if objects are read.
    pub fn of<T: DeserializeOwned>(table: &Table) -> Result<(Self, Table)> {
        let Some(names) = names_of::<T>() else {
            let field = |(at, name)| Field::new(table, name, at, Kind::Other);
            let fields = table.columns().enumerate().map(field).collect::<Result<_>>()?;
            return Ok((Self { fields, pictures: None, unmatched: Vec::new() }, table.clone()));
        };
        let kinds = Vec::from_iter(names.iter().map(|&name| (name, kind_of_field::<T>(name))));
        let pictures = Pictures::of(table, &kinds)?;
        let has_objects = kinds.iter().any(|own| own.1 == Kind::Objects);
        let table = if has_objects { table.by_image()? } else { table.clone() };
        let (mut fields, mut unmatched) = (Vec::new(), Vec::new());
        for (name, kind) in kinds {
            match kind {
                Kind::Image | Kind::Mask | Kind::Objects => {}
                _ if table.columns_called(name).is_empty() => unmatched.push(name),
                _ => fields.push(Field::new(&table, name, table.position(name)?, kind)?),
            }
        }
        Ok((Self { fields, pictures, unmatched }, table))
    }

    fn entries<'a>(
        &'a self,
        place: Place<'a>,
        pictures: Vec<(&'static str, Picture)>,
    ) -> Entries<'a> {
        Entries { fields: &self.fields, place, next: 0, pictures }
    }

    #[inline]
    pub fn read<T: DeserializeOwned>(&self, place: Place, pictures: Vec<Picture>) -> Result<T> {
        let names = self.pictures.iter().flat_map(|own| &own.names);
        let named = names.zip(pictures).filter_map(|(name, picture)| Some(((*name)?, picture)));
        T::deserialize(MapAccessDeserializer::new(self.entries(place, named.collect())))
            .map_err(|fault| located(fault, place))
    }

    /// Refuses a row's bad cells, and reads no file.
    #[inline]
    pub fn check<T: DeserializeOwned>(&self, place: Place) -> Result<()> {
        let is_picture = |name| self.pictures.iter().any(|own| own.names.contains(&Some(name)));
        match T::deserialize(MapAccessDeserializer::new(self.entries(place, Vec::new()))) {
            Err(Fault::MissingField(name)) if is_picture(name) => Ok(()),
            outcome => outcome.map(drop).map_err(|fault| located(fault, place)),
        }
    }

    /// Refuses a field that has no column, unless it is optional and the training split has one. Otherwise a
    /// misspelt `Option` would be `None` in every row.
    pub fn require_columns<T: DeserializeOwned>(&self, table: &Table, place: Place) -> Result<()> {
        let with_key = |name| {
            T::deserialize(MapAccessDeserializer::new(WithKey::new(
                self.entries(place, Vec::new()),
                name,
            )))
        };
        for &name in &self.unmatched {
            let is_in_training =
                || table.training().is_some_and(|own| !own.columns_called(name).is_empty());
            let is_required =
                matches!(with_key(None), Err(Fault::MissingField(own)) if own == name);
            match with_key(Some(name)) {
                Err(Fault::Located(error)) => return Err(*error),
                Err(Fault::DuplicateField) => {}
                _ if !is_required && is_in_training() => {}
                _ => return Err(table.has_no_column(name)),
            }
        }
        Ok(())
    }
}

#[cold]
fn located(fault: Fault, place: Place) -> Error {
    match fault {
        Fault::Located(error) => *error,
        other => (place.part.locate)(
            place.in_part,
            Error::new(ErrorKind::BadFile, format!("it {other}")),
        ),
    }
}

/// A row's values, and then its pictures.
struct Entries<'a> {
    fields: &'a [Field],
    place: Place<'a>,
    next: usize,
    pictures: Vec<(&'static str, Picture)>,
}

impl<'de> MapAccess<'de> for Entries<'_> {
    type Error = Fault;

    #[inline(always)]
    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Fault> {
        let name = self.fields.get(self.next).map(|own| own.name.as_str());
        let name = name.or(self.pictures.last().map(|own| own.0));
        name.map(|name| seed.deserialize(name.into_deserializer())).transpose()
    }

    #[inline]
    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Fault> {
        if self.next == self.fields.len() {
            return seed.deserialize(self.pictures.pop().ok_or(Fault::MissingField("value"))?.1);
        }
        self.next += 1;
        self.place
            .value(self.fields, self.next - 1, seed)
            .map_err(|error| Fault::Located(error.into()))
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.fields.len() - self.next + self.pictures.len())
    }
}

impl<'de> Deserializer<'de> for Picture {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self {
            Self::Image(image) => hand_over(image, visitor),
            Self::Mask(mask) => hand_over(mask, visitor),
            Self::Objects(objects) => hand_over(objects, visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &str,
        visitor: V,
    ) -> Result<V::Value, Fault> {
        if name.starts_with('$') {
            self.deserialize_any(visitor)
        } else {
            visitor.visit_newtype_struct(self)
        }
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple
        tuple_struct map struct enum identifier ignored_any
    }
}
