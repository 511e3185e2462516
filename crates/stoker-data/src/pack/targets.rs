//! The columns that hold each kind of target.

use serde_json::{Value, json};
use stoker_store::shards::write::{Columns, IMAGE, Kind, LABEL, Row, RowFile, TEXT};

use crate::dataset::table::packed::{
    KEY, LABELS, OBJECTS, Packed, PackedTarget, VALUES, floats, objects_cell,
};
use crate::failure::incompatible;
use crate::inspect::AnyTarget;
use crate::{FileFormat, Result};

const MASK: &str = "mask";
const IMAGE_ID: &str = "image_id";
const HEIGHT: &str = "height";
const WIDTH: &str = "width";

/// Only the data's reader knows whether numbers stand for several classes.
pub(super) fn kind_of(target: &AnyTarget) -> PackedTarget {
    match target {
        AnyTarget::None => PackedTarget::None,
        AnyTarget::Class(_) => PackedTarget::Class,
        AnyTarget::Values(_) => PackedTarget::Values,
        AnyTarget::Text(_) => PackedTarget::Text,
        AnyTarget::Mask(_) => PackedTarget::Mask,
        AnyTarget::Instances(_) => PackedTarget::Objects,
    }
}

/// `id_kind` is the type of the ids of images with objects.
pub(super) fn columns_of(declaration: &Packed, id_kind: &Kind) -> Columns {
    let class = || Kind::Class(declaration.names.clone());
    let own = match declaration.target {
        PackedTarget::None => vec![],
        PackedTarget::Class => vec![(LABEL, class())],
        PackedTarget::Classes => vec![(LABELS, class().list())],
        PackedTarget::Values => vec![(VALUES, Kind::Float.list())],
        PackedTarget::Text => vec![(TEXT, Kind::Text)],
        PackedTarget::Mask => vec![(MASK, Kind::Image)],
        PackedTarget::Objects => vec![
            (OBJECTS, declaration.objects_kind()),
            (IMAGE_ID, id_kind.clone()),
            (HEIGHT, Kind::Integer),
            (WIDTH, Kind::Integer),
        ],
    };
    [vec![(IMAGE, Kind::Image)], own, vec![(KEY, Kind::Text)]].concat()
}

/// Adds the cells of `target` to `row`.
pub(super) fn put(target: AnyTarget, declaration: &Packed, row: &mut Row) -> Result<()> {
    let known = |label: usize| match declaration.names.len() {
        count if count > 0 && label >= count => Err(incompatible(format!(
            "it has the label {label}, but there are only {count} class names; name every class"
        ))),
        _ => Ok(label),
    };
    let cells: Vec<(&str, Value)> = match (declaration.target, target) {
        (PackedTarget::None, AnyTarget::None) => vec![],
        (PackedTarget::Class, AnyTarget::Class(label)) => vec![(LABEL, known(label)?.into())],
        (PackedTarget::Classes, AnyTarget::Values(flags)) => {
            vec![(LABELS, (0..flags.len()).filter(|&label| flags[label] != 0.0).collect())]
        }
        (PackedTarget::Values, AnyTarget::Values(values)) => {
            if !values.iter().all(|value| value.is_finite()) {
                return Err(incompatible("its target holds NaN or infinity; replace those values"));
            }
            vec![(VALUES, floats(&values).into())]
        }
        (PackedTarget::Text, AnyTarget::Text(text)) => vec![(TEXT, text.into())],
        (PackedTarget::Mask, AnyTarget::Mask(mask)) => {
            let channels = mask.image().channels();
            if channels > 1 {
                let cause = format!(
                    "its mask has {channels} channels, but a packed one has one; give Instances"
                );
                return Err(incompatible(cause));
            }
            let bytes = mask.image().encode(FileFormat::Png)?;
            row.files.push(RowFile { column: MASK, extension: FileFormat::Png.extension(), bytes });
            vec![]
        }
        (PackedTarget::Objects, AnyTarget::Instances(all)) => {
            all.objects().iter().try_for_each(|object| known(object.label()).map(drop))?;
            vec![
                (OBJECTS, objects_cell(&all)),
                (IMAGE_ID, json!(all.id())),
                (HEIGHT, all.canvas().height.into()),
                (WIDTH, all.canvas().width.into()),
            ]
        }
        _ => {
            return Err(incompatible(
                "its target is of another kind than the first sample's; make them alike",
            ));
        }
    };
    row.values.extend(cells.into_iter().map(|(name, cell)| (name.into(), cell)));
    Ok(())
}
