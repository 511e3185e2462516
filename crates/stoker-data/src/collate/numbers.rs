//! Stacking numbers, and arrays of them, into one array on the host.

use std::sync::Arc;

use ndarray::{ArrayBase, Data, Dimension};

use super::{BatchContext, Buffer, HostArray};
use crate::failure::incompatible;
use crate::{Error, Result};

/// A type of value that a tensor can hold.
pub trait Number: Copy + Default + Send + Sync + 'static {
    /// What a batch holds in its place. Integers become i32, which is the widest that every backend has.
    type Stored: Copy + Send + 'static;

    /// Refuses the first of `values` that a batch cannot hold, and gives its position.
    fn check(values: &[Self]) -> Result<(), (usize, Error)>;

    /// Converts a value that has passed that check.
    fn stored(self) -> Self::Stored;

    /// Adds `values` to the end of `stored`.
    #[inline]
    fn append(values: &[Self], stored: &mut impl Buffer<Self::Stored>) -> Result<()> {
        Self::check(values).map_err(|(_, error)| error)?;
        stored.append(values.iter().map(|value| value.stored()));
        Ok(())
    }
}

macro_rules! numbers {
    ($stored:ty, $check:expr, $($number:ty),*) => {$(
        impl Number for $number {
            type Stored = $stored;

            #[inline]
            fn check(values: &[Self]) -> Result<(), (usize, Error)> {
                $check(values)
            }

            #[inline]
            fn stored(self) -> $stored {
                self as $stored
            }
        }
    )*};
}

numbers!(Self, |_| Ok(()), f32, f64);
numbers!(i32, require_narrow, bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

#[inline]
fn require_narrow<N: Copy + TryInto<i32> + std::fmt::Display>(
    values: &[N],
) -> Result<(), (usize, Error)> {
    let is_wide = |&value: &N| value.try_into().is_err();
    // A loop with no early exit is vectorised.
    let has_wide = values.iter().fold(false, |found, value| found | is_wide(value));
    let Some(position) = has_wide.then(|| values.iter().position(is_wide)).flatten() else {
        return Ok(());
    };
    let message = format!(
        "{} does not fit a 32-bit integer; number classes from 0, and keep ids on the host as text or with #[collate(list)]",
        values[position]
    );
    Err((position, incompatible(message)))
}

/// One sample's numbers, along one axis or more.
pub trait Row: Send + 'static {
    /// The type of each.
    type Number: Number;

    /// The length of the first axis, and those of the others.
    fn sides(&self) -> (usize, &[usize]);

    /// Adds the numbers to the end of `stored`, in row-major order.
    fn append_to(&self, stored: &mut impl Buffer<Stored<Self>>) -> Result<()>;
}

/// What a batch holds of the row `R`.
pub type Stored<R> = <<R as Row>::Number as Number>::Stored;

macro_rules! flat_rows {
    ($($row:ty),*) => {$(
        impl<N: Number> Row for $row {
            type Number = N;

            #[inline]
            fn sides(&self) -> (usize, &[usize]) {
                (self.len(), &[])
            }

            #[inline]
            fn append_to(&self, stored: &mut impl Buffer<N::Stored>) -> Result<()> {
                N::append(self, stored)
            }
        }
    )*};
}

flat_rows!(Vec<N>, Arc<[N]>);

impl<N: Number, const WIDTH: usize> Row for Vec<[N; WIDTH]> {
    type Number = N;

    fn sides(&self) -> (usize, &[usize]) {
        (self.len(), &[WIDTH])
    }

    fn append_to(&self, stored: &mut impl Buffer<N::Stored>) -> Result<()> {
        N::append(self.as_flattened(), stored)
    }
}

impl<S: Data<Elem = N> + Send + 'static, D: Dimension + 'static, N: Number> Row
    for ArrayBase<S, D, N>
{
    type Number = N;

    #[inline]
    fn sides(&self) -> (usize, &[usize]) {
        self.shape().split_first().map_or((1, &[]), |(&len, others)| (len, others))
    }

    #[inline]
    fn append_to(&self, stored: &mut impl Buffer<N::Stored>) -> Result<()> {
        match self.as_slice() {
            Some(values) => N::append(values, stored),
            None => N::append(&Vec::from_iter(self.iter().copied()), stored),
        }
    }
}

impl<B> HostArray<B> {
    /// The array of `values`, which lie in order already.
    pub fn of_flat<N: Number>(
        values: Vec<N>,
        shape: Vec<usize>,
        batch: &BatchContext,
    ) -> Result<Self>
    where
        B: Buffer<N::Stored>,
    {
        let each = shape[1..].iter().product::<usize>();
        N::check(&values)
            .map_err(|(position, error)| batch.blame(error, shape[0], &[position / each]))?;
        Self::collect(shape, values.into_iter().map(N::stored))
    }

    /// `rows` side by side. They must have one shape.
    pub fn of_rows<R: Row>(rows: &[R], batch: &BatchContext) -> Result<Self>
    where
        B: Buffer<Stored<R>>,
    {
        let (len, others) = rows.first().map_or((0, &[][..]), R::sides);
        let mut array = Self::with_capacity([&[rows.len(), len], others].concat())?;
        for (position, row) in rows.iter().enumerate() {
            let (own_len, own_others) = row.sides();
            if own_len != len || !own_others.iter().eq(others) {
                let fix = "give them one shape, or pad their first axis with #[collate(pad)] or Sequence::new";
                return Err(batch.blame(unlike(&rows[0], row, fix), rows.len(), &[0, position]));
            }
            row.append_to(&mut array.values)
                .map_err(|error| batch.blame(error, rows.len(), &[position]))?;
        }
        Ok(array)
    }
}

#[cold]
pub(super) fn unlike<R: Row>(first: &R, other: &R, fix: &str) -> Error {
    let shapes = match [first, other].map(R::sides) {
        [(first, []), (other, [])] => format!("{first} and {other} values"),
        sides => {
            let [first, other] = sides.map(|(len, others)| [&[len], others].concat());
            format!("the shapes {first:?} and {other:?}")
        }
    };
    incompatible(format!("arrays of {shapes} cannot share a batch; {fix}"))
}
