//! A table as the writer of shards takes it.

use std::collections::HashSet;
use std::sync::Arc;

use super::Table;
use super::packed::{KEY, Packed, PackedTarget};
use super::roles::{ClassColumns, TargetKind};
use crate::dataset::files::{DetectionFiles, SegmentationFolder};
use crate::dataset::options::Options;
use crate::{Error, Result, Setting};

impl SegmentationFolder {
    pub(crate) fn declaration(&self) -> Packed {
        Packed::new(PackedTarget::Mask, self.classes().into())
            .with(Setting::Fill, self.settings.fill)
    }
}

impl DetectionFiles {
    pub(crate) fn declaration(&self) -> Packed {
        let mut packed = Packed::new(PackedTarget::Objects, self.classes().into());
        packed.category_ids.clone_from(&self.notes.category_ids);
        packed
    }
}

impl Table {
    /// With any defaults that its data states.
    pub(crate) fn options(&self) -> &Arc<Options> {
        &self.options
    }

    /// The keys that its rows were given when they were packed, if they were.
    pub(crate) fn packed_keys(&self) -> Result<Option<Vec<String>>> {
        self.packed.as_ref().map(|_| self.column(KEY)).transpose()
    }

    /// The warning for the columns that a target of this `kind` is not made of.
    pub(crate) fn columns_beside(&self, kind: &TargetKind) -> Result<Option<Error>> {
        let used = match kind {
            // An object has too many columns to tell.
            TargetKind::Objects => return Ok(None),
            TargetKind::Nothing | TargetKind::Mask => Vec::new(),
            TargetKind::Text(name) => self.columns_called(name),
            TargetKind::Values(names) => {
                names.iter().flat_map(|own| self.columns_called(own)).collect()
            }
            TargetKind::Class | TargetKind::Classes => match self.class_columns()? {
                Some(ClassColumns::OneHot(columns)) => columns,
                Some(ClassColumns::One(column)) => vec![column],
                None => Vec::new(),
            },
        };
        let (used, mut others) = (HashSet::<_>::from_iter(used), self.free_columns());
        others.retain(|column| !used.contains(column));
        let is_meant = others.is_empty() || self.packed.is_some() || self.options.unlabelled;
        Ok((!is_meant).then(|| {
            let cause = format!(
                "its columns {} are no part of the target, and are not packed",
                self.listed(others)
            );
            crate::failure::bad_file(&self.origin, cause)
        }))
    }
}
