//! Lists of images in CSV, TSV, plain text, JSON Lines or Parquet.

mod columns;
mod outline;
mod records;

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use stoker_store::shards::Format;

use self::columns::{Column, Template, bad_list};
use self::outline::{Outline, Search};
use self::records::{Document, Record, Syntax};
use super::locator::{Locator, Missing};
use super::plain::Lines;
use super::shards;
use crate::dataset::files::Files;
use crate::dataset::inventory::Lookup;
use crate::dataset::names::is_json_lines;
use crate::dataset::names::names_targets;
use crate::dataset::options::{DataLayout, Options};
use crate::dataset::table::cells::{Cell, Cells};
use crate::dataset::table::{self, FileColumn, Masks, Read, Table, known, once};
use crate::dataset::text::Text;
use crate::dataset::texts::Texts;
use crate::{Error, Result};

/// The list that the Hub's `imagefolder` keeps among its images.
pub(in crate::dataset) fn is_metadata(name: &str) -> bool {
    ["metadata.csv", "metadata.jsonl", "metadata.parquet"]
        .iter()
        .any(|known| name.eq_ignore_ascii_case(known))
}

/// So much of a file tells whether it is a list of images.
const JUDGED_BYTES: u64 = 1 << 20;
/// Of JSON Lines no more lines than this do, since each is parsed for its keys.
const JUDGED_JSON_LINES: usize = 256;
/// A list with no header that has a path, four numbers and a name is RetinaNet's.
const BOX_HEADER: [&str; 6] = ["path", "xmin", "ymin", "xmax", "ymax", "class"];

/// Refuses a file whose start shows no column of paths.
pub(in crate::dataset) fn require_paths(lookup: &Lookup, list: &Path) -> Result<()> {
    let mut start =
        Text::read_start(&lookup.tree, list, lookup.options.encoding.as_deref(), JUDGED_BYTES)?;
    let is_cut = lookup.tree.open(list)?.size() > JUDGED_BYTES;
    start.content.truncate(
        start.content.rfind(['\n', '\r']).filter(|_| is_cut).unwrap_or(start.content.len()),
    );
    if is_json_lines(list)
        && let Some((end, _)) = start.content.match_indices('\n').nth(JUDGED_JSON_LINES)
    {
        start.content.truncate(end);
    }
    let (locator, template) = (Locator::new(lookup, list, Vec::new()), Template::default());
    // A column that is named but not there is another fault.
    let options = Options { header: lookup.options.header, ..Options::default() };
    let search =
        Search { options: &options, template: &template, locator: &locator, may_be_table: true };
    search.outline(&Document::new(start, list)?).map(drop).map_err(|error| error.with_path(list))
}

pub(in crate::dataset) fn read(lookup: &Lookup, list: &Path, layout: DataLayout) -> Result<Table> {
    let locator = Arc::new(Locator::new(lookup, list, Vec::new()));
    let template = Template::parse(lookup.options.path_template.as_deref())?;
    let search = Search {
        options: &lookup.options,
        template: &template,
        locator: &locator,
        may_be_table: false,
    };
    let read = || match Format::of(list) {
        Some(Format::Parquet) => {
            let table = Table { layout, ..shards::values(lookup, list)? };
            let outline = search.of_table(&table)?;
            Ok((table, outline))
        }
        _ => of_text(lookup, list, layout, &search),
    };
    let (mut table, outline) = read().map_err(|error: Error| error.with_path(list))?;
    let options = &lookup.options;
    let missing =
        if options.allow_missing || options.is_lenient { Missing::Allow } else { Missing::Refuse };
    let (plain, own) = (Arc::new(table.clone()), locator.clone());
    let files = move |cells: Vec<usize>, template: Template, is_mask| -> Read<Files> {
        let (table, locator) = (plain.clone(), own.clone());
        once(move || {
            locator.files(paths(&table, &cells, &template)?, is_mask, missing, &*table.locate)
        })
    };
    let name = |column: usize| table.columns[column].name.clone();
    let images = FileColumn {
        name: name(outline.path),
        read: files(outline.in_template, template.clone(), false),
    };
    let masks = mask_column(&table, outline.path, &locator)?.map(|column| {
        let files = files(vec![column], Template::default(), true);
        let read = move || Ok(Masks { files: files()?, settings: Default::default() });
        FileColumn { name: name(column), read: Arc::new(read) as Read<_> }
    });
    let plain = table.clone();
    table.other_files = Some(Arc::new(move |name, is_mask| {
        let column = plain.columns_called(name).first().copied().filter(|&at| at != outline.path);
        column.map(|at| files(vec![at], Template::default(), is_mask)()).transpose()
    }));
    (table.images, table.masks) = (Some(images), masks);
    Ok(table)
}

/// Each row's path, from the `columns` that `template` names.
fn paths(table: &Table, columns: &[usize], template: &Template) -> Result<Arc<Texts>> {
    let cells = columns.iter().map(|&column| table.cells(column)).collect::<Result<Vec<_>>>()?;
    for (own, &column) in cells.iter().zip(columns) {
        if let Some(row) = own.iter().position(Cell::is_missing) {
            let name = &table.columns[column].name;
            let cause =
                format!("it has no path in the column {name:?}; fill it in, or remove the row");
            return Err((table.locate)(row, bad_list(cause)));
        }
    }
    Ok(match &cells[..] {
        [Cells::Text(texts)] if template.is_plain() => texts.clone(),
        _ => Arc::new(
            (0..table.len)
                .map(|row| template.fill(cells.iter().map(|own| own.get(row).text())))
                .collect(),
        ),
    })
}

/// One whose name, or whose paths, are those of masks.
fn mask_column(table: &Table, path: usize, locator: &Locator) -> Result<Option<usize>> {
    if let Some(name) = &table.options.mask_column {
        return Ok(table.columns_called(name).first().copied());
    }
    for (column, name) in table.columns().enumerate().filter(|&(column, _)| column != path) {
        let cells = table.cells(column)?;
        let first = cells.iter().next().and_then(Cell::as_str).unwrap_or_default();
        let is_image = stoker_store::has_image_extension(first.as_ref());
        if is_image && (names_targets(name) || names_targets(first)) && locator.has(first) {
            return Ok(Some(column));
        }
    }
    Ok(None)
}

fn of_text(
    lookup: &Lookup,
    list: &Path,
    layout: DataLayout,
    search: &Search,
) -> Result<(Table, Outline)> {
    let document = Document::new(lookup.text(list)?, list)?;
    let outline = search.outline(&document)?;
    let Outline { syntax, ref header, first_line, path, width, .. } = outline;
    let mut columns = vec![Texts::default(); width];
    let mut lines = Lines::default();
    document.visit(syntax, |record| {
        // Lists that were joined end to end repeat the header.
        if record.line < first_line
            || header.as_ref().is_some_and(|header| header.cells == record.cells)
        {
            return Ok(ControlFlow::Continue(()));
        }
        if syntax == Syntax::Spaced {
            search.join_path(record, path);
        }
        if outline.ends_in_phrase && path + 1 < width {
            record.join(width - 1..record.cells.len().max(width - 1));
        }
        require_sound(record, &outline)
            .map_err(|error| error.with_context(format!("row {}", record.line)))?;
        columns.iter_mut().enumerate().for_each(|(at, texts)| texts.push(record.cell(at)));
        lines.push(record.line);
        Ok(ControlFlow::Continue(()))
    })?;
    let rows = lines.rows;
    if rows == 0 {
        return Err(bad_list("it has no rows below its header; add some"));
    }
    let is_box = |at: usize| columns[at].get(0).parse::<f64>().is_ok() == (1..5).contains(&at);
    let has_boxes =
        outline.names.is_none() && (width, path) == (BOX_HEADER.len(), 0) && (0..width).all(is_box);
    let name = |at: usize| match &outline.names {
        Some(names) => names.cell(at).to_owned(),
        None if has_boxes => BOX_HEADER[at].into(),
        None => (at + 1).to_string(),
    };
    let column =
        |(at, texts)| table::Column { name: name(at), cells: known(Cells::Text(Arc::new(texts))) };
    let table = Table {
        columns: columns.into_iter().enumerate().map(column).collect(),
        locate: lines.into_locate(list),
        first_line: Some(header.as_ref().map_or(first_line, |header| header.line))
            .filter(|&line| line > 0),
        has_semicolons: syntax == Syntax::Delimited(b';'),
        ..Table::new(list, layout, &lookup.options, rows)
    };
    Ok((table, outline))
}

fn require_sound(record: &Record, outline: &Outline) -> Result<()> {
    if record.cells.len() > outline.width {
        let (cells, columns) = (record.cells.len(), outline.width);
        let separator =
            if let Syntax::Delimited(byte) = outline.syntax { byte.into() } else { ' ' };
        return Err(bad_list(format!(
            "it has {cells} cells, but there are {columns} columns; put quotation marks round any cell that holds {separator:?}"
        )));
    }
    // A caption may run over lines, but a stray quotation mark swallows the rows up to the next one.
    let swallows_rows = |(at, cell): (usize, &String)| {
        let is_key = || {
            at == outline.path
                || outline.width == 2
                || outline.names.iter().any(|names| Column::Labels.matches(names).contains(&at))
        };
        let is_text =
            || outline.names.iter().any(|names| Column::Texts.matches(names).contains(&at));
        cell.contains('\n') && is_key() && !is_text()
    };
    if record.cells.iter().enumerate().any(swallows_rows) {
        return Err(bad_list("a cell runs over several lines; check its quotation marks"));
    }
    Ok(())
}
