//! Numbering a file's categories as the training split's file beside it does.

use std::collections::HashSet;
use std::path::Path;

use serde::Deserialize;
use stoker_store::Tree;

use super::file::{Category, without_nan};
use crate::Result;
use crate::dataset::files::id::Id;
use crate::dataset::files::text::Text;
use crate::dataset::files::training_split::{SharedClasses, training_twin};
use crate::failure::bad_file;

const KEY: &str = "\"categories\"";
/// The categories lie this near to an end of most files, which then need not be read whole.
const END_BYTES: u64 = 2 << 20;

type IdAndName = (Id, String);

/// Puts them in label order.
pub(super) fn sort(categories: &mut [Category]) {
    categories.sort_by_key(|Category { id, .. }| id.number().map_or(id.clone(), Id::Number));
}

/// The sorted categories of the file at `path`, each at its label in training, with those that it lacks between
/// them. Also gives the label of each of `own`.
pub(super) fn shared(
    tree: &Tree,
    path: &Path,
    encoding: Option<&str>,
    own: &[Category],
) -> Result<(Vec<IdAndName>, Vec<usize>)> {
    let unreadable = |error| {
        let cause = format!(
            "it shares the classes of the training file beside it, which cannot be read ({error})"
        );
        bad_file(path, cause).with_fix("mend that, or move it away", [])
    };
    let training = training_twin(tree, path).map(|twin| read(tree, &twin, encoding));
    let mut training = training.transpose().map_err(unreadable)?.unwrap_or_default();
    sort(&mut training);
    let names =
        |categories: &[Category]| Vec::from_iter(categories.iter().map(|each| each.name.clone()));
    let Some(SharedClasses { classes, labels }) =
        SharedClasses::new(&names(own), names(&training), path)
    else {
        let categories = own.iter().map(|each| (each.id.clone(), each.name.clone()));
        return Ok((categories.collect(), (0..own.len()).collect()));
    };
    // Predictions are written with these ids, so one that means another class in this file cannot serve.
    let taken = HashSet::<_>::from_iter(own.iter().map(|each| each.id.text()));
    let mut last =
        own.iter().chain(&training).filter_map(|each| each.id.number()).max().unwrap_or(0);
    let mut ids = vec![None; classes.len()];
    own.iter().zip(&labels).for_each(|(each, &label)| ids[label] = Some(each.id.clone()));
    let id_of = |(label, id): (usize, Option<Id>)| match id {
        Some(id) => id,
        None if !taken.contains(&training[label].id.text()) => training[label].id.clone(),
        None => {
            last = last.saturating_add(1);
            Id::Number(last)
        }
    };
    Ok((ids.into_iter().enumerate().map(id_of).zip(classes).collect(), labels))
}

fn read(tree: &Tree, path: &Path, encoding: Option<&str>) -> Result<Vec<Category>> {
    #[derive(Deserialize)]
    struct File {
        categories: Vec<Category>,
    }

    let file = tree.open(path)?;
    if encoding.is_none() && file.size() > 2 * END_BYTES {
        for start in [file.size() - END_BYTES, 0] {
            if let Some(categories) =
                found_in(&String::from_utf8_lossy(&file.read(start..start + END_BYTES)?))
            {
                return Ok(categories);
            }
        }
    }
    let text = Text::read(tree, path, encoding)?;
    let file: File = serde_json::from_str(&without_nan(&text.content))
        .map_err(|error| bad_file(path, format!("it is not a COCO file ({error})")))?;
    Ok(file.categories)
}

/// `None` unless this part of a file has the key just once, and all of its list.
fn found_in(part: &str) -> Option<Vec<Category>> {
    let (_, after) = part.split_once(KEY).filter(|(_, after)| !after.contains(KEY))?;
    let list = after.trim_start().strip_prefix(':')?;
    Vec::deserialize(&mut serde_json::Deserializer::from_str(list)).ok()
}
