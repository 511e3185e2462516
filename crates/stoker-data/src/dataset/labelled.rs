use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use unicode_normalization::UnicodeNormalization;

use crate::Result;
use crate::failure::argument;

/// A larger number is an id, not a class index.
pub(super) const MAX_NUMBERED_CLASSES: usize = 1_000_000;

/// A dataset with one class for each sample, which it can tell without reading any pixels.
///
/// Every wrapper of this library passes the classes on, whatever it makes of the targets.
/// [`WithLabels`](super::WithLabels) gives any dataset some.
pub trait Labelled {
    /// Each sample's class index, in order.
    fn labels(&self) -> Vec<usize>;

    /// The labels, or why there are none, where only the data can tell. A wrapper must pass the error on.
    #[doc(hidden)]
    fn try_labels(&self) -> crate::Result<Vec<usize>> {
        Ok(self.labels())
    }

    /// Each class's name, by class index.
    fn classes(&self) -> Vec<String>;

    /// Whether a target that is a class is sure to be the sample's label, as renumbering the classes needs.
    #[doc(hidden)]
    fn labels_are_targets(&self) -> bool {
        true
    }
}

/// The methods of [`Labelled`] for a wrapper whose samples are those of `$inner`, one for one.
macro_rules! forward_labels {
    (|$own:ident| $inner:expr) => {
        fn labels(&self) -> Vec<usize> {
            let $own = self;
            $inner.labels()
        }

        fn try_labels(&self) -> crate::Result<Vec<usize>> {
            let $own = self;
            $inner.try_labels()
        }

        fn classes(&self) -> Vec<String> {
            let $own = self;
            $inner.classes()
        }
    };
}
pub(super) use forward_labels;

impl<D: Labelled + ?Sized> Labelled for Arc<D> {
    forward_labels!(|own| **own);

    fn labels_are_targets(&self) -> bool {
        D::labels_are_targets(self)
    }
}

/// Names for classes that have none: their indices, up to the largest label.
pub(super) fn numbered_classes<'a>(labels: impl IntoIterator<Item = &'a usize>) -> Vec<String> {
    labels
        .into_iter()
        .max()
        .into_iter()
        .flat_map(|&last| 0..=last)
        .map(|label| label.to_string())
        .collect()
}

/// Class names, no two alike, that can be looked up quickly. An accent matches however it is
/// encoded, since macOS stores it apart from its letter.
pub(super) struct ClassList {
    names: Vec<String>,
    positions: HashMap<String, usize>,
    has_numbers: bool,
}

impl ClassList {
    pub fn new(names: Vec<String>) -> Result<Self> {
        let mut positions = HashMap::new();
        for (position, name) in names.iter().enumerate() {
            if positions.insert(name.nfc().collect(), position).is_some() {
                return Err(argument(format!("the class {name:?} is listed twice; list it once")));
            }
        }
        Ok(Self {
            has_numbers: names.iter().any(|name| name.parse::<i64>().is_ok()),
            names,
            positions,
        })
    }

    /// A name that comes again is passed over.
    pub fn merged<'a>(names: impl IntoIterator<Item = &'a String>) -> Self {
        let mut seen = HashSet::<String>::new();
        let names = names.into_iter().filter(|name| seen.insert(name.nfc().collect()));
        Self::new(names.cloned().collect()).expect("no two are alike")
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn len(&self) -> usize {
        self.names.len()
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions
            .get(name)
            .or_else(|| self.positions.get(&name.nfc().collect::<String>()))
            .copied()
    }

    pub fn has_numbers(&self) -> bool {
        self.has_numbers
    }

    pub fn into_names(self) -> Vec<String> {
        self.names
    }
}
