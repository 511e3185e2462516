//! From a file's tree of values to transforms, with errors that say where and suggest what.

use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::registry::{Arguments, ENTRIES, arguments_of};
use super::{MAX_NESTING, VERSION};
use crate::failure::argument;
use crate::transform::views::Split;
use crate::transform::*;
use crate::{Error, Result};

const CONTAINERS: [&str; 6] =
    ["Compose", "InputOnly", "RandomApply", "RandomChoice", "RandomOrder", "Schedule"];
const SPLITTERS: [&str; 3] = ["FiveCrop", "TenCrop", "Views"];
/// torchvision's and Gluon's names for what has another name here.
const OTHER_NAMES: [(&str, &str); 10] = [
    ("RandomFlipLeftRight", "RandomHorizontalFlip"),
    ("RandomFlipTopBottom", "RandomVerticalFlip"),
    ("RandomColorJitter", "ColorJitter"),
    ("RandomBrightness", "ColorJitter"),
    ("RandomContrast", "ColorJitter"),
    ("RandomSaturation", "ColorJitter"),
    ("RandomHue", "ColorJitter"),
    ("ConvertImageDtype", "ToDtype"),
    ("Cast", "ToDtype"),
    ("ToPILImage", "ToImage"),
];

pub(super) fn names() -> impl Iterator<Item = &'static str> + Clone {
    ENTRIES.iter().map(|entry| entry.name).chain(CONTAINERS).chain(SPLITTERS)
}

fn suggest<'a>(unknown: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    let likeness = |name: &str| {
        strsim::normalized_damerau_levenshtein(&unknown.to_lowercase(), &name.to_lowercase())
    };
    match known.clone().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(best) if likeness(best) >= 0.5 => format!("did you mean {best:?}?"),
        Some(_) => format!("choose from {}", known.collect::<Vec<_>>().join(", ")),
        None => "it takes none".to_owned(),
    }
}

/// Enough of a value to recognise it by.
fn brief(value: &Value) -> String {
    value.to_string().chars().take(60).collect()
}

fn refuse_unknown(given: &Arguments, known: &[&str]) -> Result<()> {
    match given.keys().find(|key| !known.contains(&key.as_str())) {
        Some(key) => {
            let key: String = key.chars().take(60).collect();
            Err(argument(format!(
                "there is no setting called {key:?}; {}",
                suggest(&key, known.iter().copied())
            )))
        }
        None => Ok(()),
    }
}

/// Lays `given` over `template`, and reads the result.
fn fill_in<T>(
    template: &Value,
    required: &[&str],
    given: Arguments,
    read: impl Fn(&Arguments) -> serde_json::Result<T>,
) -> Result<T> {
    let template = template.as_object().cloned().unwrap_or_default();
    let known: Vec<_> = template.keys().map(String::as_str).collect();
    refuse_unknown(&given, &known)?;
    if let Some(missing) = required.iter().find(|&&key| !given.contains_key(key)) {
        return Err(argument(format!("it has no {missing}; add one")));
    }
    let with = |arguments: &mut dyn Iterator<Item = (&String, &Value)>| {
        let mut merged = template.clone();
        merged.extend(arguments.map(|(key, value)| (key.clone(), value.clone())));
        read(&merged)
    };
    // serde does not say which argument it failed on, so each is tried alone.
    with(&mut given.iter()).map_err(|error| {
        let culprit = given.iter().find_map(|argument| {
            with(&mut [argument].into_iter()).err().map(|error| (argument, error))
        });
        argument(culprit.map_or(error.to_string(), |((key, value), error)| {
            format!("{key} is {}: {:.200}", brief(value), error.to_string())
        }))
    })
}

/// The steps of a whole file.
pub(super) fn document(document: Value) -> Result<Vec<Value>> {
    let Value::Object(mut document) = document else {
        return Err(argument(
            "it is not a pipeline; give a `version` and a list called `transform`",
        ));
    };
    match document.get("version") {
        Some(version) if *version == VERSION => {}
        Some(version) if version.as_str() == Some(&VERSION.to_string()) => {}
        Some(version) => {
            return Err(argument(format!(
                "its version is {}, but this release reads version {VERSION}; correct it, or upgrade",
                brief(version)
            )));
        }
        None => {
            return Err(argument(format!(
                "it has no version; put `version = {VERSION}` at its top"
            )));
        }
    }
    refuse_unknown(&document, &["version", "transform"])?;
    list(&mut document, "transform")
}

fn list(arguments: &mut Arguments, key: &str) -> Result<Vec<Value>> {
    match arguments.remove(key) {
        Some(Value::Array(steps)) => Ok(steps),
        _ => Err(argument(format!(
            "it has no list called `{key}`; in TOML, head each step with two brackets, as in [[transform]]"
        ))),
    }
}

/// A step's type, as this library spells it, and its arguments.
fn parse(position: usize, step: Value) -> Result<(&'static str, Arguments)> {
    let refuse =
        |message: String| Err(argument(message).with_context(format!("step {}", position + 1)));
    let Value::Object(mut arguments) = step else {
        return refuse(format!("{} is not a step; give a table with a `type`", brief(&step)));
    };
    let Some(Value::String(given)) = arguments.remove("type") else {
        return refuse("it has no `type`; name a transform".to_owned());
    };
    if let Some(name) = names().find(|name| name.eq_ignore_ascii_case(&given)) {
        return Ok((name, arguments));
    }
    let given: String = given.chars().take(60).collect();
    let fix = match OTHER_NAMES.iter().find(|(other, _)| *other == given) {
        Some((_, ours)) => format!("use {ours:?}"),
        None if matches!(&*given, "MixUp" | "CutMix") => {
            "it works on batches, so give it to the loader as its batcher".to_owned()
        }
        None if matches!(&*given, "Mosaic" | "Blend" | "CopyPaste") => {
            "it takes several samples, so give it to the dataset's `combined`".to_owned()
        }
        None => suggest(&given, names()),
    };
    refuse(format!("there is no transform called {given:?}; {fix}"))
}

pub(super) fn is_splitter(step: &Value) -> bool {
    step["type"]
        .as_str()
        .is_some_and(|given| SPLITTERS.iter().any(|name| name.eq_ignore_ascii_case(given)))
}

fn locate(position: usize, name: &str) -> impl Fn(Error) -> Error {
    move |error| error.with_context(format!("step {} ({name})", position + 1))
}

pub(super) fn compose(steps: Vec<Value>, depth: usize) -> Result<Compose> {
    if depth > MAX_NESTING {
        return Err(argument(format!(
            "steps are nested more than {MAX_NESTING} deep; flatten them"
        )));
    }
    let read = |(position, value)| {
        parse(position, value).and_then(|(name, arguments)| {
            step(name, arguments, depth).map_err(locate(position, name))
        })
    };
    Ok(Compose { steps: steps.into_iter().enumerate().map(read).collect::<Result<_>>()? })
}

fn step(name: &str, mut arguments: Arguments, depth: usize) -> Result<Arc<dyn Transform>> {
    let step = match ENTRIES.iter().find(|entry| entry.name == name) {
        Some(entry) => {
            adapt(name, &mut arguments)?;
            fill_in(&(entry.template)(), entry.required, arguments, entry.read)?
        }
        None if SPLITTERS.contains(&name) => {
            return Err(argument(
                "it gives several images; load the file as Views, with one such step at the top level",
            ));
        }
        None => container(name, arguments, depth)?,
    };
    step.validate().map(|()| step)
}

/// Takes torchvision's forms of arguments that have another here, or none.
fn adapt(name: &str, arguments: &mut Arguments) -> Result<()> {
    arguments.remove("inplace");
    if arguments.remove("antialias").is_some_and(|antialias| antialias != true) {
        return Err(argument("resizing always antialiases; remove antialias"));
    }
    if let ("RandomAffine", Some(shear @ [_, _, _, _])) =
        (name, arguments.get("shear").and_then(Value::as_array).cloned().as_deref())
    {
        arguments.extend([
            ("shear".to_owned(), shear[..2].into()),
            ("shear_y".to_owned(), shear[2..].into()),
        ]);
    }
    Ok(())
}

/// A step's one argument beside its own steps.
fn only_argument<T: DeserializeOwned>(key: &str, default: Value, given: Arguments) -> Result<T> {
    fill_in(&json!({key: default}), &[], given, |all| T::deserialize(&all[key]))
}

fn container(name: &str, mut arguments: Arguments, depth: usize) -> Result<Arc<dyn Transform>> {
    refuse_unknown(
        &arguments,
        match name {
            "RandomApply" | "RandomChoice" => &["transforms", "p"],
            "Schedule" => &["transforms", "epochs"],
            _ => &["transforms"],
        },
    )?;
    let transforms = compose(list(&mut arguments, "transforms")?, depth + 1)?;
    Ok(match name {
        "RandomApply" => {
            Arc::new(RandomApply { transforms, p: only_argument("p", json!(0.5), arguments)? })
        }
        "RandomChoice" => {
            Arc::new(RandomChoice { transforms, p: only_argument("p", json!(null), arguments)? })
        }
        "InputOnly" => Arc::new(InputOnly { transforms }),
        "RandomOrder" => Arc::new(RandomOrder { transforms }),
        "Schedule" => Arc::new(Schedule {
            transforms,
            epochs: only_argument("epochs", json!([]), arguments)?,
        }),
        _ => Arc::new(transforms),
    })
}

pub(super) fn views(steps: Vec<Value>) -> Result<Views> {
    let (mut before, mut views) = (Compose::new(), None::<Views>);
    for (position, value) in steps.into_iter().enumerate() {
        let (name, arguments) = parse(position, value)?;
        match &mut views {
            None if SPLITTERS.contains(&name) => {
                views = Some(splitter(name, arguments).map_err(locate(position, name))?)
            }
            None => before.steps.push(step(name, arguments, 0).map_err(locate(position, name))?),
            Some(views) => {
                views.after.steps.push(step(name, arguments, 0).map_err(locate(position, name))?)
            }
        }
    }
    views
        .map(|views| before.split(views))
        .ok_or_else(|| argument("it has no FiveCrop, TenCrop or Views step; load it as a Compose"))
}

fn splitter(name: &str, mut arguments: Arguments) -> Result<Views> {
    let views = Views::of(match name {
        "FiveCrop" => {
            Split::Five(fill_in(&arguments_of(&FiveCrop::new(1)), &["size"], arguments, |all| {
                Deserialize::deserialize(all)
            })?)
        }
        "TenCrop" => {
            Split::Ten(fill_in(&arguments_of(&TenCrop::new(1)), &["size"], arguments, |all| {
                Deserialize::deserialize(all)
            })?)
        }
        _ => {
            refuse_unknown(&arguments, &["transforms", "counts"])?;
            let steps = compose(list(&mut arguments, "transforms")?, 1)?.steps;
            let counts: Vec<u8> = only_argument("counts", json!(vec![1; steps.len()]), arguments)?;
            if counts.len() != steps.len() {
                return Err(argument(format!(
                    "counts is {counts:?}; give one for each of the {} transforms",
                    steps.len()
                )));
            }
            let copies = |(step, count): (_, u8)| {
                std::iter::repeat_n(Compose::of_shared(step), count.into())
            };
            Split::Each(steps.into_iter().zip(counts).flat_map(copies).collect())
        }
    });
    views.validate().map(|()| views)
}
