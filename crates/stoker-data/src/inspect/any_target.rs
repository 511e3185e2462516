//! A target whose kind is known only at run time.

use crate::target::{Boxes, Instances, Mask, Parts, Target};

/// The target of an [`AnyDataset`](super::AnyDataset)'s sample.
#[derive(Debug, Clone)]
pub enum AnyTarget {
    /// The data has no targets.
    None,
    /// A class index.
    Class(usize),
    /// A class id for each pixel.
    Mask(Mask),
    /// Boxes, each with a class index.
    Boxes(Box<Boxes>),
    /// Objects, with whatever masks and key points they have.
    Instances(Box<Instances>),
}

impl AnyTarget {
    /// Its boxes, if it has any.
    pub fn boxes(&self) -> Option<Boxes> {
        match self {
            Self::Boxes(boxes) => Some(Boxes::clone(boxes)),
            Self::Instances(instances) => Some(instances.boxes()),
            _ => None,
        }
    }
}

impl Target for AnyTarget {
    fn parts<'a>(&'a mut self, parts: &mut Parts<'a>) {
        match self {
            Self::None | Self::Class(_) => {}
            Self::Mask(mask) => mask.parts(parts),
            Self::Boxes(boxes) => boxes.parts(parts),
            Self::Instances(instances) => instances.parts(parts),
        }
    }
}

macro_rules! any_target_from {
    ($($target:ty: $given:pat => $any:expr),*) => {$(
        impl From<$target> for AnyTarget {
            fn from($given: $target) -> Self {
                $any
            }
        }
    )*};
}

any_target_from! {
    (): () => Self::None,
    usize: class => Self::Class(class),
    Mask: mask => Self::Mask(mask),
    Boxes: boxes => Self::Boxes(boxes.into()),
    Instances: instances => Self::Instances(instances.into())
}
