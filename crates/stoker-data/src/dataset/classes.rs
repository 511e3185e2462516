//! Choosing, renaming and matching classes by their names.

use std::collections::HashSet;

use stoker_core::warn;

use super::labelled::ClassList;
use crate::Result;
use crate::failure::argument;

/// A dataset whose classes can be changed with no pixels read: any that is [`Labelled`](super::Labelled),
/// and [`DetectionFiles`](super::DetectionFiles).
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let two = ImageFolder::open("animals")?.choose_classes(["dog", "cat"])?;
/// let kinds = ImageFolder::open("breeds")?.rename_classes(|name| name.replace("kitten", "cat"))?;
/// # Ok::<(), burn_stoker::Error>(())
/// ```
pub trait NamedClasses: Sized + sealed::Sealed {
    /// The dataset with its new classes.
    type Output;

    /// Keeps only these classes, whose labels are their places in `names`. A sample of another class is
    /// left out. An object of another class is left out of its image, which stays.
    ///
    /// # Errors
    /// If a name is no class, or comes twice.
    fn choose_classes(self, names: impl IntoIterator<Item: Into<String>>) -> Result<Self::Output> {
        let old = ClassList::new(self.class_names())?;
        let names = Vec::from_iter(names.into_iter().map(Into::into));
        if let Some(name) = names.iter().find(|name| old.position(name).is_none()) {
            let (count, first) = (old.len(), Vec::from_iter(old.into_names().into_iter().take(5)));
            return Err(argument(format!(
                "there is no class {name:?}; choose among the {count}, which start with {first:?}"
            )));
        }
        let numbering = Numbering::new(&old.into_names(), &ClassList::new(names)?);
        self.renumbered(numbering)
    }

    /// Gives each class the name that `rename` makes of its own. Those that then share a name are one
    /// class, in the place of the first.
    fn rename_classes<S: Into<String>>(self, rename: impl Fn(&str) -> S) -> Result<Self::Output> {
        let renamed = Vec::from_iter(self.class_names().iter().map(|name| rename(name).into()));
        self.renumbered(Numbering::new(&renamed, &ClassList::merged(&renamed)))
    }

    #[doc(hidden)]
    fn class_names(&self) -> Vec<String>;

    #[doc(hidden)]
    fn renumbered(self, numbering: Numbering) -> Result<Self::Output>;
}

pub(super) mod sealed {
    pub trait Sealed {}
}

/// From one list of classes to another.
pub struct Numbering {
    /// By the old label.
    pub(crate) labels: Vec<Option<usize>>,
    pub(crate) classes: Vec<String>,
}

impl Numbering {
    fn new(old: &[String], new: &ClassList) -> Self {
        Self {
            labels: old.iter().map(|name| new.position(name)).collect(),
            classes: new.names().into(),
        }
    }

    /// One for each list, onto the classes of them all, in the order in which those first come.
    pub(super) fn onto_union(lists: &[Vec<String>]) -> impl Iterator<Item = Self> {
        let (all, mut seen) = (ClassList::merged(lists.iter().flatten()), HashSet::new());
        let is_twin =
            |name: &&String| !seen.insert(name.to_lowercase().replace([' ', '_', '-'], ""));
        if let Some(name) = all.names().iter().find(is_twin) {
            warn(format!(
                "the joined class {name:?} is spelled nearly like another; if they are one, use rename_classes"
            ));
        }
        lists.iter().map(move |old| Self::new(old, &all))
    }
}
