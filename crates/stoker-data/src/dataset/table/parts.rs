//! Working on a table a row group at a time, so that it need not be in memory at once.

use std::sync::Arc;

use super::cells::Cells;
use super::groups::Groups;
use super::{Column, Table, once};
use crate::Result;

type MakeCells = dyn Fn(&Table) -> Result<Cells> + Send + Sync;

/// So many groups are read at once for a whole column.
const GROUPS_AT_ONCE: usize = 16;

impl Table {
    /// Fills a table that has no columns. `sizes` has each group's rows and bytes, and each that `read` gives has
    /// the columns `names`.
    pub(in crate::dataset) fn in_groups(
        self,
        names: Vec<String>,
        sizes: &[(usize, u64)],
        read: impl Fn(usize) -> Result<Self> + Send + Sync + 'static,
    ) -> Self {
        let (len, groups) = (sizes.iter().map(|own| own.0).sum(), Groups::new(sizes, read));
        let column = |(at, name)| {
            let (read, count) = (groups.read.clone(), sizes.len());
            let parts = move || {
                stoker_store::in_parallel(0..count, GROUPS_AT_ONCE, |own| read(own)?.cells(at))
            };
            Column { name, cells: once(move || Ok(Cells::joined(&parts()?))) }
        };
        let own = groups.clone();
        let locate = move |row, error| {
            let (group, row) = own.locate(row);
            (own.read)(group).map_or_else(|failure| failure, |table| (table.locate)(row, error))
        };
        let columns = names.into_iter().enumerate().map(column).collect();
        Self { len, columns, locate: Arc::new(locate), groups: Some(groups), ..self }
    }

    /// Its rows, as tables that each fit in memory.
    pub(super) fn parts(&self) -> Box<dyn Iterator<Item = Result<Self>> + '_> {
        let Some(groups) = &self.groups else { return Box::new([Ok(self.clone())].into_iter()) };
        let filled = groups.lens().into_iter().enumerate().filter(|&(_, len)| len > 0);
        Box::new(filled.map(|(group, _)| (groups.read)(group)))
    }

    /// With a column `name`, in the place of any that is called so. `make` gives its cells for any of the rows.
    pub(super) fn with_column(&self, name: &str, make: Arc<MakeCells>) -> Self {
        let (mut table, whole, own) = (self.clone(), self.clone(), make.clone());
        let column = Column { name: name.into(), cells: once(move || own(&whole)) };
        match table.columns.iter_mut().find(|own| own.name == name) {
            Some(old) => (*old, table.dictionaries) = (column, Vec::new()),
            None => table.columns.push(column),
        }
        let (declared, own) = (self.declared.clone(), name.to_owned());
        table.declared = Arc::new(move |name| if name == own { Ok(None) } else { declared(name) });
        if let Some(groups) = &mut table.groups {
            let (read, name) = (groups.read.clone(), name.to_owned());
            groups.read = Arc::new(move |group| Ok(read(group)?.with_column(&name, make.clone())));
        }
        table
    }
}
