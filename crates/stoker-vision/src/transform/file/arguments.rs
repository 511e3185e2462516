//! Arguments that a file may give as one number or as a list.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::transform::ResizeTarget;
use crate::{Fill, Padding, Size};

pub(crate) fn one_or_many<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum OneOrMany<T> {
        One(T),
        Many(Vec<T>),
    }

    let kind = if std::any::type_name::<T>() == "usize" {
        "a whole number of 0 or more"
    } else {
        "a number"
    };
    match OneOrMany::deserialize(deserializer)
        .map_err(|_| D::Error::custom(format!("expected {kind}, or a list of them")))?
    {
        OneOrMany::One(one) => Ok(vec![one]),
        OneOrMany::Many(many) => Ok(many),
    }
}

/// Writes 0.4914 as that, and not as the f64 that the f32 nearest to it is.
pub(crate) fn short_floats<S: Serializer>(
    values: &[f32],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(values.iter().map(|&value| {
        value
            .to_string()
            .parse::<f64>()
            .ok()
            .filter(|&short| short as f32 == value)
            .unwrap_or(value.into())
    }))
}

macro_rules! numbers {
    ($type:ty, $expected:literal, |$value:ident, $serializer:ident| $write:expr, $($pattern:pat => $read:expr),*) => {
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, $serializer: S) -> Result<S::Ok, S::Error> {
                let $value = *self;
                $write
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                match one_or_many::<usize, D>(deserializer)?[..] {
                    $($pattern => Ok($read.into()),)*
                    _ => Err(D::Error::custom($expected)),
                }
            }
        }
    };
}

numbers! {
    Size, "expected one number, or [height, width]",
    |size, serializer| if size.height == size.width { size.height.serialize(serializer) } else { [size.height, size.width].serialize(serializer) },
    [side] => side,
    [height, width] => [height, width]
}

numbers! {
    ResizeTarget, "expected the shorter side, or [height, width]",
    |target, serializer| match target {
        ResizeTarget::ShorterSide(side) => side.serialize(serializer),
        ResizeTarget::Exact(size) => [size.height, size.width].serialize(serializer),
    },
    [side] => side,
    [height, width] => [height, width]
}

numbers! {
    Padding, "expected one number, [left and right, top and bottom], or [left, top, right, bottom]",
    |padding, serializer| match [padding.left, padding.top, padding.right, padding.bottom] {
        sides if sides == [padding.left; 4] => padding.left.serialize(serializer),
        sides => sides.serialize(serializer),
    },
    [all] => all,
    [across, down] => [across, down],
    [left, top, right, bottom] => [left, top, right, bottom]
}

impl Serialize for Fill {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        short_floats(&self.0, serializer)
    }
}

impl<'de> Deserialize<'de> for Fill {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(one_or_many::<f32, D>(deserializer)?.as_slice().into())
    }
}
