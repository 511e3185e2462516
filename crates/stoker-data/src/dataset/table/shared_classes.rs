//! Giving a split the classes of the training split, so that a class which it lacks shifts no label.

use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::Table;
use crate::dataset::files::id::Id;
use crate::dataset::names::folded;
use crate::dataset::options::DataLayout;
use crate::dataset::warning::Concern;
use crate::failure::bad_file;
use crate::{Error, Result, Setting};

#[derive(Clone, Default)]
pub(super) struct Classes {
    pub names: Vec<String>,
    /// What COCO calls each. Other formats have none.
    pub ids: Vec<Id>,
}

impl From<Vec<String>> for Classes {
    fn from(names: Vec<String>) -> Self {
        Self { names, ids: Vec::new() }
    }
}

/// The training split's classes, and then those that only other splits have.
pub(super) struct Shared {
    pub classes: Classes,
    /// By the split's own label.
    pub labels: Vec<usize>,
}

/// The position in `known` of each of `own`, as `spelling` gives both. Two classes may have one name, and then
/// pair up in their order.
fn matched(own: &[String], known: &[String], spelling: fn(&str) -> String) -> Vec<Option<usize>> {
    let mut free = HashMap::<_, Vec<_>>::new();
    for (label, name) in known.iter().enumerate().rev() {
        free.entry(spelling(name)).or_default().push(label);
    }
    own.iter().map(|name| free.get_mut(&spelling(name))?.pop()).collect()
}

fn exactly(name: &str) -> String {
    name.nfc().collect()
}

impl Table {
    /// `None` if its own labels stand. `classes_of` gives another split's classes, which `are_declared` by the
    /// data or else follow from its rows.
    pub(super) fn shared_classes(
        &self,
        own: &Classes,
        are_declared: bool,
        classes_of: impl Fn(&Self) -> Result<Classes>,
    ) -> Result<Option<Shared>> {
        // They were shared before they were packed.
        if self.packed.is_some() {
            return Ok(None);
        }
        let are_numbered =
            own.names.iter().zip(0_usize..).all(|(name, at)| *name == at.to_string());
        let mut earlier =
            self.earlier.iter().filter(|_| self.options.classes.is_none()).filter_map(|split| {
                let read = if are_declared { split.declaring.as_ref()? } else { &split.table };
                Some(read().and_then(|table| classes_of(&table)))
            });
        let mut known = match earlier.next() {
            // Numbers are their own labels, whatever the training split holds.
            Some(Err(_)) if are_numbered => return Ok(None),
            Some(training) => training.map_err(|error| self.unreadable_training(error))?,
            None => return Ok(None),
        };
        let in_training = known.names.len();
        let exact = matched(&own.names, &known.names, exactly);
        let loose = matched(&own.names, &known.names, |name| folded(&exactly(name)));
        if let Some(at) = (0..exact.len()).find(|&at| exact[at].is_none() && loose[at].is_some()) {
            if loose.iter().zip(0..).all(|(&theirs, label)| theirs == Some(label)) {
                return Ok(None);
            }
            let (name, theirs) = (&own.names[at], &known.names[loose[at].unwrap_or_default()]);
            let cause =
                format!("its class {name:?} is not the training split's {theirs:?}, though nearly");
            return Err(bad_file(&self.origin, cause)
                .with_fix("spell them alike, or give the list of {}", [Setting::Classes]));
        }
        // The splits of few-shot learning have no class in common.
        if exact.iter().all(Option::is_none) && !exact.is_empty() {
            return Ok(None);
        }
        if exact.contains(&None) {
            earlier.flatten().for_each(|other| drop(known.add(&other)));
        }
        let labels = known.add(own);
        if let Some(at) = exact.iter().position(Option::is_none).filter(|_| !are_numbered) {
            let (first, count) = (&own.names[at], exact.iter().filter(|own| own.is_none()).count());
            let cause = format!(
                "{first:?} is the first of {count} class(es) that its training split lacks, whose labels start at {in_training}"
            );
            self.options.warn(Concern::Classes, bad_file(&self.origin, cause));
        }
        known.take_ids(own, &labels);
        Ok(Some(Shared { classes: known, labels }))
    }

    fn unreadable_training(&self, error: Error) -> Error {
        let cause =
            format!("it shares the classes of its training split, which cannot be read ({error})");
        let error = Error::new(error.kind(), cause).with_path(&self.origin);
        match self.layout {
            DataLayout::Coco => error.with_fix("mend that, or move it away", []),
            _ => error.with_fix("mend that, or give the list of {}", [Setting::Classes]),
        }
    }
}

impl Classes {
    /// Adds the classes that only `other` has, and gives the label here of each of its own.
    fn add(&mut self, other: &Self) -> Vec<usize> {
        let found = matched(&other.names, &self.names, exactly).into_iter().enumerate();
        let place = |(at, label): (usize, Option<usize>)| {
            label.unwrap_or_else(|| {
                self.names.push(other.names[at].clone());
                self.ids.extend(other.ids.get(at).cloned());
                self.names.len() - 1
            })
        };
        found.map(place).collect()
    }

    /// Predictions are written with a split's `own` ids, so one that means another class there cannot serve.
    fn take_ids(&mut self, own: &Self, labels: &[usize]) {
        if own.ids.is_empty() || self.ids.len() != self.names.len() {
            return self.ids.clear();
        }
        let taken = HashSet::<_>::from_iter(own.ids.iter().map(Id::text));
        let mut last = own.ids.iter().chain(&self.ids).filter_map(Id::number).max().unwrap_or(0);
        let own = HashMap::<_, _>::from_iter(labels.iter().copied().zip(&own.ids));
        for (label, id) in self.ids.iter_mut().enumerate() {
            if let Some(&own) = own.get(&label) {
                *id = own.clone();
            } else if taken.contains(&id.text()) {
                last = last.saturating_add(1);
                *id = Id::Number(last);
            }
        }
    }
}
