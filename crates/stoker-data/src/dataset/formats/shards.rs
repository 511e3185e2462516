//! Parquet files, and WebDataset's tar files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use stoker_store::shards::{self, Choice, Format, Shards};

use crate::Result;
use crate::dataset::files::Files;
use crate::dataset::files::segmentation::MaskSettings;
use crate::dataset::inventory::Lookup;
use crate::dataset::options::{DataLayout, Options};
use crate::dataset::table::cells::{Cells, Numbers};
use crate::dataset::table::packed::Packed;
use crate::dataset::table::{Column, FileColumn, Masks, Table, known, once};
use crate::failure::bad_file;

pub(in crate::dataset) fn layout_of(format: Format) -> DataLayout {
    if format == Format::Parquet { DataLayout::Parquet } else { DataLayout::WebDataset }
}

/// `origin` is the path or the pattern that led to them.
pub(in crate::dataset) fn read(
    lookup: &Lookup,
    origin: &Path,
    format: Format,
    paths: &[PathBuf],
) -> Result<Table> {
    let shards =
        Shards::open(&lookup.tree, format, paths).map_err(|error| error.with_path(origin))?;
    of_shards(lookup, origin, format, &shards)
}

pub(in crate::dataset) fn of_shards(
    lookup: &Lookup,
    origin: &Path,
    format: Format,
    shards: &Shards,
) -> Result<Table> {
    let is_table = lookup.options.read_as == Some(DataLayout::Table);
    if is_table || (!shards.may_have_images() && lookup.options.image_column.is_none()) {
        return in_groups(lookup, origin, format, shards);
    }
    let options = &lookup.options;
    let packed =
        shards.declaration()?.map(|own| Packed::parse(own, options, origin)).transpose()?;
    let classes = packed.iter().flat_map(|(packed, _)| packed.names.clone()).collect();
    let choice = Choice { image: options.image_column.clone(), mask: options.mask_column.clone() };
    let rows = shards.images(&choice).map_err(|error| error.with_path(origin))?;
    let images = Files::of_rows(&lookup.tree, origin, rows.clone());
    let dictionary = |name: &str| {
        let (rows, name) = (rows.clone(), name.to_owned());
        once(move || rows.dictionary(&name))
    };
    let mut table = Table {
        dictionaries: shards.value_columns().into_iter().map(dictionary).collect(),
        images: Some(FileColumn { name: rows.column().into(), read: known(images.clone()) }),
        locate: Table::of_images(origin, layout_of(format), options, images).locate,
        ..with_values(lookup, origin, format, shards, &rows)
    };
    let (all, tree, path, len) =
        (shards.clone(), lookup.tree.clone(), origin.to_owned(), table.len());
    table.other_files = Some(Arc::new(move |name, _| {
        let rows = all
            .has_files_called(name)
            .then(|| all.images(&Choice { image: Some(name.into()), mask: None }));
        match rows.transpose()? {
            Some(rows) if rows.len() != len => Err(bad_file(
                &path,
                format!("{} of its {len} samples have {name:?}; add it to the others", rows.len()),
            )),
            rows => Ok(rows.map(|rows| Files::of_rows(&tree, &path, rows))),
        }
    }));
    // A second column of images is taken for masks, whatever its name, only if masks are asked for.
    if choice.mask.is_some() || options.wants_masks || shards.have_masks() {
        let (shards, tree, origin) = (shards.clone(), lookup.tree.clone(), origin.to_owned());
        let name = choice.mask.clone().unwrap_or("mask".into());
        let settings = MaskSettings { classes, ..MaskSettings::default() };
        let read = once(move || {
            let [_, masks] = shards.images_and_masks(&choice)?;
            Ok(Masks { files: Files::of_rows(&tree, &origin, masks), settings: settings.clone() })
        });
        table.masks = Some(FileColumn { name, read });
    }
    Ok(packed.into_iter().fold(table, as_packed))
}

/// The keys of a tar file's JSON lose their prefix, so that both formats give the same columns.
fn as_packed(mut table: Table, (packed, options): (Packed, Options)) -> Table {
    for Column { name, .. } in &mut table.columns {
        *name = name.strip_prefix("json.").unwrap_or(name).into();
    }
    let packed = Arc::new(packed);
    let declaring = packed.clone();
    let declared = Arc::new(move |name: &str| Ok(declaring.classes_of(name)));
    Table { options: options.into(), declared, packed: Some(packed), ..table }
}

/// The values alone, which are read a row group at a time.
fn in_groups(lookup: &Lookup, origin: &Path, format: Format, shards: &Shards) -> Result<Table> {
    let (declaring, groups) = (shards.clone(), shards.groups()?);
    let declared = Arc::new(move |name: &str| declaring.classes(name));
    let whole = Table { declared, ..Table::new(origin, layout_of(format), &lookup.options, 0) };
    let names = Vec::from_iter(shards.value_columns().into_iter().map(String::from));
    let sizes = Vec::from_iter(groups.iter().map(|group| (group.rows.len(), group.bytes)));
    let (empty, own) = (whole.clone(), names.clone());
    Ok(whole.in_groups(names, &sizes, move |at| {
        let (group, len) = (groups[at].clone(), groups[at].rows.len());
        let column = |name: &String| {
            let (group, own) = (group.clone(), name.clone());
            let read = move || match group.numbers(&own)? {
                Some(values) => {
                    Ok(Cells::Numbers(Numbers { values, shape: Vec::new(), len }.into()))
                }
                None => Ok(Cells::Json(group.cells(&own)?.into())),
            };
            Column { name: name.clone(), cells: once(read) }
        };
        let columns = own.iter().map(column).collect();
        let locate = move |row, error: crate::Error| {
            error.with_context(format!("row {}", group.rows.start + row)).with_path(group.path())
        };
        Ok(Table { len, columns, locate: Arc::new(locate), ..empty.clone() })
    }))
}

/// The values alone, of one Parquet file.
pub(super) fn values(lookup: &Lookup, path: &Path) -> Result<Table> {
    let shards = Shards::open(&lookup.tree, Format::Parquet, &[path.into()])?;
    Ok(with_values(lookup, path, Format::Parquet, &shards, &shards.rows()))
}

fn with_values(
    lookup: &Lookup,
    origin: &Path,
    format: Format,
    shards: &Shards,
    rows: &shards::Files,
) -> Table {
    let column = |name: &str| {
        let (rows, own) = (rows.clone(), name.to_owned());
        Column { name: name.into(), cells: once(move || Ok(Cells::Json(rows.cells(&own)?.into()))) }
    };
    let (declaring, places) = (shards.clone(), rows.clone());
    let locate = move |row, error: crate::Error| {
        let (shard, row) = places.row(row);
        error.with_context(format!("row {row}")).with_path(shard)
    };
    Table {
        columns: shards.value_columns().into_iter().map(column).collect(),
        declared: Arc::new(move |name| declaring.classes(name)),
        locate: Arc::new(locate),
        ..Table::new(origin, layout_of(format), &lookup.options, rows.len())
    }
}
