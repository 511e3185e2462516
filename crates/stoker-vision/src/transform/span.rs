use serde::{Deserialize, Serialize};

/// An argument that is one number or `(low, high)`. Each transform says what one number means.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number or [low, high]")]
#[non_exhaustive]
pub enum Span {
    /// One number.
    One(f64),
    /// Two bounds.
    Between([f64; 2]),
}

impl Span {
    /// One number reaches that far to both sides of `centre`.
    pub(super) fn around(self, centre: f64) -> [f64; 2] {
        match self {
            Self::One(reach) => [centre - reach, centre + reach],
            Self::Between(bounds) => bounds,
        }
    }

    /// One number is both bounds.
    pub(super) fn exactly(self) -> [f64; 2] {
        match self {
            Self::One(value) => [value; 2],
            Self::Between(bounds) => bounds,
        }
    }
}

impl Default for Span {
    fn default() -> Self {
        Self::One(0.0)
    }
}

macro_rules! span_from {
    ($($number:ty),*) => {$(
        impl From<$number> for Span {
            fn from(value: $number) -> Self {
                Self::One(value.into())
            }
        }

        impl From<[$number; 2]> for Span {
            fn from(bounds: [$number; 2]) -> Self {
                Self::Between(bounds.map(f64::from))
            }
        }

        impl From<($number, $number)> for Span {
            fn from((low, high): ($number, $number)) -> Self {
                [low, high].into()
            }
        }
    )*};
}

span_from!(i32, f64);
