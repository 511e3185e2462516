//! Which of a table's columns hold its target.

use std::collections::HashSet;

use super::Table;
use super::cells::{Cell, items, shown};
use super::packed::{PackedTarget, VALUES};
use super::rows::ColumnTest;
use crate::dataset::names::{ColumnNames, folded};
use crate::dataset::options::DataLayout;
use crate::{Error, Result, Setting};

/// WebDataset's own fields of classes, which win over any key of a JSON field.
const CLASS_FIELDS: [&str; 2] = ["cls", "cls2"];
/// Unlike a comma or a space, these are rare in a class's name.
const MARKS: [char; 2] = [';', '|'];
/// In this many rows, some class occurs twice.
const ROWS_WITH_A_REPEAT: usize = 8;

/// What is made of a table's columns.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum TargetKind {
    Nothing,
    Class,
    Classes,
    Values(Vec<String>),
    Text(String),
    Mask,
    Objects,
}

impl TargetKind {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Nothing => "none",
            Self::Class => "class",
            Self::Classes => "classes",
            Self::Values(_) => "values",
            Self::Text(_) => "text",
            Self::Mask => "mask",
            Self::Objects => "objects",
        }
    }
}

/// Where the classes are.
pub(super) enum ClassColumns {
    One(usize),
    /// A column for each class, with a 1 where an image has it and a 0 elsewhere.
    OneHot(Vec<usize>),
}

impl Table {
    pub(super) fn training(&self) -> Option<Self> {
        (self.earlier.first()?.table)().ok()
    }

    /// The columns that have no other role. A data frame's index has no name.
    pub(super) fn free_columns(&self) -> Vec<usize> {
        let of_files =
            [self.images.as_ref().map(|own| &own.name), self.masks.as_ref().map(|own| &own.name)];
        let roles = [ColumnNames::PATHS, ColumnNames::IDS, ColumnNames::SPLITS];
        self.columns_where(|_, name| {
            !(name.is_empty()
                || name.starts_with("Unnamed: ")
                || of_files.iter().flatten().any(|own| *own == name)
                || roles.iter().any(|names| names.has(name)))
        })
    }

    /// The column of classes that the layout, the user, a usual name or a declaration shows.
    pub(in crate::dataset) fn label_column(&self) -> Result<Option<usize>> {
        if let (None, Some(name)) = (self.class_column, &self.options.label_column) {
            return self.position(name).map(Some);
        }
        let is_of_masks = |name: &str| self.masks.as_ref().is_some_and(|masks| masks.name == name);
        let tests: [ColumnTest; 4] = [
            &|at, _| Some(at) == self.class_column,
            &|_, name| CLASS_FIELDS.contains(&name),
            &|_, name| (ColumnNames::LABELS.has(name) || name == "json.cls") && !is_of_masks(name),
            &|_, name| !matches!((self.declared)(name), Ok(None)),
        ];
        match tests.into_iter().map(|test| self.columns_where(test)).find(|found| !found.is_empty())
        {
            Some(several) if several.len() > 1 => Err(self
                .refuse_columns(format!(
                    "any of the columns {} could hold the classes",
                    self.listed(several)
                ))
                .with_fix("name one with {}", [Setting::LabelColumn])),
            found => Ok(found.map(|only| only[0])),
        }
    }

    fn one_hot_columns(&self) -> Result<Option<Vec<usize>>> {
        let free = self.free_columns();
        if free.len() < 2 || self.layout.is_shards() {
            return Ok(None);
        }
        // CelebA writes -1 where an image lacks a class. Beside 0, that would be a third value.
        let mut absent = None;
        for &column in &free {
            let mut is_flag = |cell: Cell| match cell.number() {
                Some(flag @ (0.0 | -1.0)) => *absent.get_or_insert(flag) == flag,
                other => other == Some(1.0),
            };
            if !self.cells(column)?.iter().all(&mut is_flag) {
                return Ok(None);
            }
        }
        Ok(Some(free))
    }

    /// A list's only other column, unless its cells show it to hold something else.
    fn guessed_label_column(&self) -> Result<Option<usize>> {
        let mut free = self.free_columns();
        free.retain(|&at| !ColumnNames::TEXTS.has(&self.columns[at].name));
        let (&[only], DataLayout::List) = (&free[..], self.layout) else { return Ok(None) };
        let cells = self.cells(only)?;
        let counts_rows =
            |first| cells.iter().zip(first..).all(|(cell, own)| cell.number() == Some(own as f64));
        let (mut seen, is_second) = (HashSet::new(), self.columns[only].name == "2");
        let doubt = if cells
            .iter()
            .take(1)
            .any(|cell| stoker_store::has_image_extension(cell.text().as_ref().as_ref()))
        {
            "names files"
        } else if !is_second
            && ((self.len >= ROWS_WITH_A_REPEAT
                && cells.iter().all(|cell| seen.insert(cell.text())))
                || (only == 0 && self.len > 2 && (counts_rows(0_usize) || counts_rows(1))))
        {
            "differs in every row"
        } else {
            return Ok(Some(only));
        };
        Err(self.with_fix_for_target(
            self.refuse_columns(format!("its other column {doubt}, so it may hold no classes")),
        ))
    }

    /// A split that has none of the training split's classes has none.
    pub(super) fn class_columns(&self) -> Result<Option<ClassColumns>> {
        if let Some(column) = self.label_column()? {
            return Ok(Some(ClassColumns::One(column)));
        }
        if let Some(columns) = self.one_hot_columns()? {
            return Ok(Some(ClassColumns::OneHot(columns)));
        }
        let of_training =
            self.training().filter(|_| self.layout == DataLayout::List).and_then(|training| {
                let ClassColumns::One(column) = training.class_columns().ok()?? else {
                    return None;
                };
                Some(self.columns().position(|own| own == training.columns[column].name))
            });
        Ok(of_training.map_or_else(|| self.guessed_label_column(), Ok)?.map(ClassColumns::One))
    }

    fn with_fix_for_target(&self, error: Error) -> Error {
        let fix = "give a column's name, or its position from 1, with {}, {} or {}; or use {}";
        error.with_fix(
            fix,
            [Setting::LabelColumn, Setting::Values, Setting::Text, Setting::Unlabelled],
        )
    }

    /// For a table in which `what` was looked for.
    pub(super) fn has_no(&self, what: &str) -> Error {
        match self.free_columns() {
            free if free.is_empty() || self.is_unannotated => {
                let cause = match self.natural_target() {
                    Ok(TargetKind::Nothing) | Err(_) => format!("it has no {what}, only images"),
                    Ok(other) => {
                        format!("it is {}, which has no {what}, but {}", self.layout, other.name())
                    }
                };
                self.refuse_columns(cause).with_fix("use {}", [Setting::Unlabelled])
            }
            free => self.with_fix_for_target(self.refuse_columns(format!(
                "none of its columns {} is known to hold {what}",
                self.listed(free)
            ))),
        }
    }

    /// The target that the options ask for, or else the one that the columns show.
    pub(crate) fn natural_target(&self) -> Result<TargetKind> {
        let options = &self.options;
        if !self.has_images() {
            return Ok(TargetKind::Nothing);
        }
        let only_in_training = |name| {
            self.columns_called(name).is_empty()
                && self.training().is_some_and(|training| !training.columns_called(name).is_empty())
        };
        if options.unlabelled
            || self.is_unannotated
            || options.named_columns().any(only_in_training)
        {
            return Ok(TargetKind::Nothing);
        }
        let asked = (options.values.clone().map(TargetKind::Values))
            .or(options.text.clone().map(TargetKind::Text))
            .or((options.multi_label || options.label_separator.is_some())
                .then_some(TargetKind::Classes))
            .or(options.mask_column.as_ref().map(|_| TargetKind::Mask));
        if let Some(asked) = asked {
            return Ok(asked);
        }
        if let Some(packed) = self.packed.as_ref().filter(|_| options.label_column.is_none()) {
            return Ok(match packed.target {
                PackedTarget::None => TargetKind::Nothing,
                PackedTarget::Class => TargetKind::Class,
                PackedTarget::Classes => TargetKind::Classes,
                PackedTarget::Values => TargetKind::Values(vec![VALUES.into()]),
                PackedTarget::Text if self.layout == DataLayout::Parquet => {
                    TargetKind::Text("text".into())
                }
                PackedTarget::Text => TargetKind::Text("txt".into()),
                PackedTarget::Mask => TargetKind::Mask,
                PackedTarget::Objects => TargetKind::Objects,
            });
        }
        if self.has_objects()? {
            return Ok(TargetKind::Objects);
        }
        let texts = self.columns_where(|_, name| ColumnNames::TEXTS.has(name));
        let has_labels = self.label_column()?.is_some();
        if self.masks.is_some() && !has_labels {
            return Ok(TargetKind::Mask);
        }
        // A sidecar of text is the sample's own, and a key of its JSON file only describes it.
        if let Some(&text) =
            texts.iter().min_by_key(|&&at| self.columns[at].name.starts_with("json."))
            && !has_labels
        {
            let is_whole =
                !self.layout.is_shards() || !self.cells(text)?.iter().any(Cell::is_missing);
            let text = TargetKind::Text(self.columns[text].name.clone());
            return Ok(if is_whole { text } else { TargetKind::Nothing });
        }
        let is_multi_label_in_training = || {
            let training = (!self.layout.is_shards()).then(|| self.training()).flatten();
            training.is_some_and(|own| matches!(own.natural_target(), Ok(TargetKind::Classes)))
        };
        // A test split's list has the training split's columns, but for its targets.
        let has_training_targets = || {
            self.training().is_some_and(|training| {
                self.columns().all(|name| training.columns().any(|own| own == name))
                    && training.natural_target().is_ok()
            })
        };
        match self.class_columns()?.map(|columns| self.kind_of_classes(columns)).transpose()? {
            Some(TargetKind::Class) if is_multi_label_in_training() => Ok(TargetKind::Classes),
            Some(kind) => Ok(kind),
            None if self.free_columns().is_empty()
                || self.layout.is_shards()
                || has_training_targets() =>
            {
                Ok(TargetKind::Nothing)
            }
            None => Err(self.has_no("its targets")),
        }
    }

    fn kind_of_classes(&self, columns: ClassColumns) -> Result<TargetKind> {
        let are_several = match columns {
            ClassColumns::OneHot(columns) => {
                self.one_hot_labels(&columns)?.iter().any(|own| own.len() != 1)
            }
            ClassColumns::One(column) if self.class_column == Some(column) => false,
            ClassColumns::One(column) => {
                let table = self.with_each_value(column)?;
                let cells = table.cells(column)?;
                if cells.iter().all(|cell| self.is_no_class(cell)) {
                    return Ok(TargetKind::Nothing);
                }
                cells.iter().any(|cell| cell.is_list() && items(&cell.json()).len() != 1)
                    || table.has_separated_classes(column)?
            }
        };
        Ok(if are_several { TargetKind::Classes } else { TargetKind::Class })
    }

    /// Whether cells such as `cat;dog` have several classes, as they do if a class occurs in another cell too.
    /// `R&amp;D` alone is refused, and so is `scab rust` beside `rust` under a heading such as `labels`.
    fn has_separated_classes(&self, column: usize) -> Result<bool> {
        let (name, cells) = (folded(&self.columns[column].name), self.cells(column)?);
        fn text_of(cell: Cell<'_>) -> Option<&str> {
            cell.as_str().filter(|_| !cell.is_list())
        }
        let whole = HashSet::<_>::from_iter(cells.iter().filter_map(text_of));
        let (mut parts, is_plural) = (HashSet::new(), name.ends_with('s') && name != "class");
        let has_marks = whole.iter().any(|text| text.contains(MARKS));
        let mut all = whole.iter().flat_map(|text| text.split(MARKS)).map(str::trim);
        if has_marks && (is_plural || !all.all(|part| parts.insert(part))) {
            return Ok(true);
        }
        let has_class = |text: &str| {
            text.split([' ', ',']).any(|part| !part.is_empty() && whole.contains(part))
        };
        let is_doubtful = |text: &str| {
            text.contains(MARKS)
                || (is_plural && text.contains([' ', ',']) && (name == "tags" || has_class(text)))
        };
        if self.options.label_column.is_some() || !whole.iter().any(|text| is_doubtful(text)) {
            return Ok(false);
        }
        let row = cells.iter().position(|cell| text_of(cell).is_some_and(is_doubtful)).unwrap_or(0);
        let cause = format!("{} could be one class or several", shown(&cells.get(row).text()));
        let fix = "for several set {}, or for one name the column with {}";
        Err(self.refuse(row, cause).with_fix(fix, [Setting::LabelSeparator, Setting::LabelColumn]))
    }

    /// Outside a list, -1 marks the samples of a test split.
    #[inline]
    pub(super) fn is_no_class(&self, cell: Cell) -> bool {
        let is_listed = || self.options.classes.iter().flatten().any(|name| name == "-1");
        match cell {
            Cell::Json(_) | Cell::Numbers(..) if cell.number() == Some(-1.0) => !is_listed(),
            _ => cell.is_missing() || cell.as_str().is_some_and(|text| text.trim().is_empty()),
        }
    }

    /// For each row, the positions in `columns` that have a 1.
    pub(super) fn one_hot_labels(&self, columns: &[usize]) -> Result<Vec<Vec<usize>>> {
        let mut labels = vec![Vec::new(); self.len];
        for (label, &column) in columns.iter().enumerate() {
            for (own, cell) in labels.iter_mut().zip(self.cells(column)?.iter()) {
                own.extend((cell.number() == Some(1.0)).then_some(label));
            }
        }
        Ok(labels)
    }
}
