//! What this library's writer says of its shards, so that nothing about them is guessed, and its column of objects.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use stoker_store::shards::write::{Kind, LABEL};

use super::shapes::cause_of;
use crate::dataset::files::id::Id;
use crate::dataset::options::Options;
use crate::failure::bad_file;
use crate::target::{BoxFormat, Instance, InstanceMask, Instances};
use crate::{ColorMode, Layout, Result, Setting, Size};

const VERSION: u32 = 1;
/// What the data may choose for its reader. It has no say in limits, or in what is verified.
const DEFAULTS: [Setting; 7] = [
    Setting::BoxFormat,
    Setting::Color,
    Setting::ExifOrientation,
    Setting::Fill,
    Setting::KeepCrowds,
    Setting::Layout,
    Setting::PagesAsBands,
];

/// The columns that only some targets have.
pub(crate) const KEY: &str = "key";
pub(crate) const LABELS: &str = "labels";
pub(crate) const VALUES: &str = "values";
pub(crate) const OBJECTS: &str = "objects";

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum PackedTarget {
    None,
    Class,
    Classes,
    Values,
    Text,
    Mask,
    Objects,
}

/// The declaration of one split.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Packed {
    version: u32,
    pub target: PackedTarget,
    /// The names of its classes, or of its values.
    pub names: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(in crate::dataset) category_ids: Vec<Id>,
    /// The text of each option that it is read with, unless the reader sets that.
    options: BTreeMap<String, String>,
}

impl Packed {
    /// Every packed file is right once it is turned as its EXIF says.
    pub fn new(target: PackedTarget, names: Vec<String>) -> Self {
        let options = BTreeMap::new();
        let own = Self { version: VERSION, target, names, category_ids: Vec::new(), options };
        match target {
            PackedTarget::Objects => {
                own.with(Setting::BoxFormat, "xywh").with(Setting::KeepCrowds, true)
            }
            _ => own,
        }
        .with(Setting::ExifOrientation, true)
    }

    pub fn with(mut self, setting: Setting, value: impl ToString) -> Self {
        debug_assert!(DEFAULTS.contains(&setting));
        self.options.insert(setting.name().into(), value.to_string());
        self
    }

    /// With the settings by which `options` decide an image's channels.
    pub fn read_as(self, options: &Options) -> Self {
        let color = match options.color {
            Some(ColorMode::Gray) => Some("gray"),
            Some(ColorMode::Unchanged) => Some("unchanged"),
            _ => None,
        };
        let given = [
            (Setting::Color, color),
            (
                Setting::Layout,
                options.layout.map(|own| if own == Layout::Chw { "chw" } else { "hwc" }),
            ),
            (Setting::PagesAsBands, options.pages_as_bands.then_some("true")),
        ];
        let given = given.into_iter().filter_map(|(setting, text)| Some((setting, text?)));
        given.fold(self, |own, (setting, text)| own.with(setting, text))
    }

    /// The declaration of the shards at `origin`, and `given` with its defaults.
    pub(in crate::dataset) fn parse(
        declaration: &Value,
        given: &Options,
        origin: &Path,
    ) -> Result<(Self, Options)> {
        let version = &declaration["version"];
        if *version != VERSION {
            let cause = format!(
                "it was packed in version {version}, and this release reads {VERSION}; upgrade, or pack it again"
            );
            return Err(bad_file(origin, cause));
        }
        let damaged = |cause: String| {
            bad_file(
                origin,
                format!("what it says of its target is damaged ({cause}); pack it again"),
            )
        };
        let own = Self::deserialize(declaration).map_err(|error| damaged(error.to_string()))?;
        let mut options = given.clone();
        for setting in DEFAULTS.into_iter().filter(|&own| given.given().all(|set| set.0 != own)) {
            let text = own.options.get(setting.name());
            text.map_or(Ok(()), |text| options.set(setting, text)).map_err(damaged)?;
        }
        Ok((own, options))
    }

    /// What the numbers of a column, or of a `column.field`, stand for.
    pub(in crate::dataset) fn classes_of(&self, column: &str) -> Option<Arc<[String]>> {
        let is_it = match self.target {
            PackedTarget::Class => [LABEL, "cls"].contains(&column),
            PackedTarget::Classes => column == LABELS,
            PackedTarget::Objects => column == "objects.category",
            _ => false,
        };
        (is_it && !self.names.is_empty()).then(|| self.names[..].into())
    }

    /// The type of [`objects_cell`]: a list for each field, as the Hub's datasets have them.
    pub fn objects_kind(&self) -> Kind {
        let fields = [
            ("bbox", Kind::Float.list()),
            ("category", Kind::Class(self.names.clone())),
            ("id", Kind::Integer),
            ("iscrowd", Kind::Flag),
            ("difficult", Kind::Flag),
            ("segmentation", Kind::Float.list().list()),
            ("rle", Kind::Text),
            ("keypoints", Kind::Float.list()),
            ("flip_order", Kind::Integer.list()),
        ];
        Kind::Struct(fields.map(|(name, kind)| (name, kind.list())).into())
    }
}

/// With the fewest digits that give each back. Widened as it is, it would print with twice as many.
pub(crate) fn floats(numbers: &[f32]) -> Vec<f64> {
    numbers.iter().map(|&own| own.to_string().parse().unwrap_or(own.into())).collect()
}

fn rings(mask: &InstanceMask) -> Option<Vec<&[[f32; 2]]>> {
    mask.polygons().filter(|rings| !rings.is_empty())
}

/// With every digit where fewer would round a corner the other way, and so change a pixel.
fn polygons(mask: &InstanceMask) -> Option<Value> {
    let exact = Vec::from_iter(rings(mask)?.into_iter().map(<[_]>::as_flattened));
    let short = Vec::from_iter(exact.iter().map(|ring| floats(ring)));
    let is_same = InstanceMask::from_polygons(&short, mask.size()).is_ok_and(|own| own == *mask);
    Some(if is_same { short.into() } else { exact.into() })
}

/// A field that none of the objects has is null.
pub(crate) fn objects_cell(all: &Instances) -> Value {
    let each =
        |field: &dyn Fn(&Instance) -> Value| Value::from_iter(all.objects().iter().map(field));
    let some = |field: &dyn Fn(&Instance) -> Option<Value>| {
        let cells = Vec::from_iter(all.objects().iter().map(field));
        json!(cells.iter().any(Option::is_some).then_some(cells))
    };
    let points = |own: &Instance| {
        Some(own.key_points().as_flattened())
            .filter(|all| !all.is_empty())
            .map(|all| floats(all).into())
    };
    json!({
        "bbox": each(&|own| floats(&own.coordinates(BoxFormat::Xywh)).into()),
        "category": each(&|own| own.label().into()),
        "id": some(&|own| own.id().map(Value::from)),
        "iscrowd": each(&|own| own.is_crowd().into()),
        "difficult": each(&|own| own.is_difficult().into()),
        "segmentation": some(&|own| polygons(own.mask()?)),
        "rle": some(&|own| Some(own.mask().filter(|mask| rings(mask).is_none())?.to_compressed().into())),
        "keypoints": some(&points),
        "flip_order": some(&|own| own.flip_order().map(Value::from)),
    })
}

/// Gives the object at `at` in an [`objects_cell`] the fields that the Hub has no usual form for. An error is the cause alone.
pub(super) fn completed(
    object: Instance,
    cell: &Value,
    at: usize,
    canvas: Size,
) -> Result<Instance, String> {
    let runs = cell["rle"][at].as_str().map(|counts| InstanceMask::from_compressed(counts, canvas));
    let object = runs.transpose().map_err(cause_of)?.into_iter().fold(object, Instance::with_mask);
    let malformed = |_| "its key points are not lists of numbers".to_owned();
    let numbers = Option::<Vec<f32>>::deserialize(&cell["keypoints"][at]).map_err(malformed)?;
    let order = Option::<Vec<usize>>::deserialize(&cell["flip_order"][at]).map_err(malformed)?;
    let points = numbers.unwrap_or_default().as_chunks().0.to_vec();
    let object = object.with_difficult(cell["difficult"][at] == true);
    object.with_key_points(points, order.map(Into::into)).map_err(cause_of)
}
