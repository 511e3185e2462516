//! Small datasets as tools export them, and reading any back as lines of text.

mod case;
pub mod exports;
pub mod generated;
mod places;
pub mod reported;

use std::collections::BTreeSet;
use std::path::Path;

use burn_stoker::Result;
use burn_stoker::prelude::*;

pub use self::case::Case;
pub use self::places::Places;

/// The name that a [`Case`]'s lines give a split.
pub fn split_name(name: Option<&str>) -> &str {
    match name.map(str::to_lowercase).as_deref() {
        None | Some("default") => "-",
        Some("train" | "training") => "train",
        Some("val" | "valid" | "validation" | "dev") => "val",
        Some("test" | "testing") => "test",
        _ => name.unwrap_or_default(),
    }
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap().to_string_lossy().into()
}

pub fn objects_line(objects: impl Iterator<Item = (String, [f64; 4])>) -> String {
    let object = |(class, corners): (String, [f64; 4])| {
        format!(" {class} {}", corners.map(|own| (own.round() as i64).to_string()).join(" "))
    };
    format!("objects{}", Vec::from_iter(objects.map(object)).join(";"))
}

fn target_line(target: AnyTarget, classes: &[String]) -> String {
    match target {
        AnyTarget::None => "none".into(),
        AnyTarget::Class(label) => format!("class {}", classes[label]),
        AnyTarget::Values(values) if classes.is_empty() => {
            format!("values {}", Vec::from_iter(values.iter().map(f32::to_string)).join(","))
        }
        AnyTarget::Values(flags) => {
            let present = classes
                .iter()
                .zip(flags)
                .filter(|&(_, flag)| flag == 1.0)
                .map(|(name, _)| name.as_str());
            format!("classes {}", Vec::from_iter(BTreeSet::from_iter(present)).join(","))
        }
        AnyTarget::Text(text) => format!("text {text}"),
        AnyTarget::Mask(mask) => {
            let ids =
                ToDtype::new(Depth::U16).apply(mask.image()).unwrap().to_vec::<u16>().unwrap();
            format!(
                "mask {}",
                Vec::from_iter(BTreeSet::from_iter(ids).iter().map(u16::to_string)).join(",")
            )
        }
        AnyTarget::Instances(all) => objects_line(all.objects().iter().map(|object| {
            (classes[object.label()].clone(), object.coordinates(BoxFormat::Xyxy).map(f64::from))
        })),
    }
}

/// The samples of one split.
pub fn lines_of(dataset: &AnyDataset) -> Result<Vec<String>> {
    let (split, classes) = (split_name(dataset.split()), dataset.classes());
    let line = |index| {
        let Sample { image, target, .. } = dataset.get(index)?;
        Ok(format!(
            "{split} {} {}",
            file_name(image.path().unwrap()),
            target_line(target, &classes)
        ))
    };
    (0..dataset.len()).map(line).collect()
}

/// The samples of every split.
pub fn read(data: &DataPath) -> Result<Vec<String>> {
    Ok(data.open_all()?.iter().map(lines_of).collect::<Result<Vec<_>>>()?.concat())
}

impl Case {
    /// `data` with the options that it needs.
    pub fn with_options(&self, mut data: DataPath) -> DataPath {
        self.options.iter().for_each(|&(setting, text)| data.set(setting, text).unwrap());
        data
    }
}
