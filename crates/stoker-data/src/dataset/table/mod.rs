//! Rows with named columns, which every reader gives, and the targets that are made of those.

mod box_format;
pub(super) mod cells;
mod datasets;
mod decimal;
mod encoder;
mod fault;
pub(super) mod grid;
mod groups;
pub(super) mod keyed;
mod labels;
mod numbers;
mod object_columns;
pub(super) mod objects;
mod overview;
pub(crate) mod packed;
mod parts;
mod records;
mod roles;
pub(super) mod rows;
pub(super) mod shapes;
mod shared_classes;
mod summary;
mod to_pack;
mod typed;

pub(crate) use datasets::with_fix_for_bad_box;
pub use encoder::{Encoder, FittedEncoder, Impute};
pub(crate) use roles::TargetKind;
pub use rows::Table;
pub(super) use rows::{Column, Earlier, FileColumn, Masks, Read, known, once};
pub use summary::ColumnSummary;
pub use typed::Rows;
