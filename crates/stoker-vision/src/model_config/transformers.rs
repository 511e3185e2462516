//! The configs of transformers' image processors. A key that one leaves out has its class's default.

use serde::Deserialize;
use stoker_core::warn;

use super::ModelConfig;
use super::config::Config;
use crate::transform::*;
use crate::{Interpolation, Result, Size};

const HARMLESS: &str = "_processor_class _valid_processor_keys device disable_grouping do_convert_annotations
    do_convert_rgb format processor_class return_segmentation_masks return_tensors transformers_version";
const TYPE_KEYS: [&str; 2] = ["image_processor_type", "feature_extractor_type"];
/// From this side on, ConvNeXt squashes the image and crops nothing.
const CONVNEXT_SQUASHES_FROM: usize = 384;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Processor {
    Beit,
    Clip,
    ConvNext,
    Deit,
    Detr,
    Segformer,
    Siglip,
    Vit,
}

use Processor::*;

/// Each with the start of its classes' names, and the `model_type`s that use it.
const PROCESSORS: [(Processor, &str, &[&str]); 9] = [
    (Beit, "Beit", &["beit", "data2vec-vision"]),
    (Clip, "Bit", &["bit", "dinov2"]),
    (Clip, "CLIP", &["clip"]),
    (ConvNext, "ConvNext", &["convnext", "convnextv2", "cvt", "regnet", "resnet"]),
    (Deit, "DeiT", &["deit"]),
    (Detr, "Detr", &["detr"]),
    (Segformer, "Segformer", &["segformer"]),
    (Siglip, "Siglip", &["siglip"]),
    (Vit, "ViT", &["swin", "swinv2", "vit", "vit_mae", "vit_msn"]),
];

#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(
    expecting = "expected a number, a pair, height and width, shortest_edge with or without longest_edge, or max_height and max_width"
)]
enum Sides {
    Bare(usize),
    Pair([usize; 2]),
    Exact { height: usize, width: usize },
    Shortest { shortest_edge: usize, longest_edge: Option<usize> },
    Within { max_height: usize, max_width: usize },
}

pub(super) fn is_config(config: &Config) -> bool {
    let telling = ["image_processor", "model_type", "image_mean", "do_resize", "do_normalize"];
    telling.iter().chain(&TYPE_KEYS).any(|key| config.has(key))
}

/// `model` gives the model's own config, which decides the processor if the file names none.
pub(super) fn steps(
    mut file: Config,
    model: impl FnOnce() -> Result<Option<Config>>,
) -> Result<ModelConfig> {
    let mut config = file.take_object("image_processor")?.unwrap_or(file);
    let named = Processor::named_in(&mut config, model)?;
    let processor = named.unwrap_or(Vit);
    if named.is_none()
        && (!is_config(&config) || config.has("crop_size") || config.has("do_center_crop"))
    {
        return Err(config.bad(
            "it names no processor; add its image_processor_type, or put the model's config.json beside it",
        ));
    }
    let interpolation = match config
        .take_or("resample", if matches!(processor, Vit | Detr | Segformer) { 2 } else { 3 })?
    {
        0 => Interpolation::NearestExact,
        1 => Interpolation::Lanczos,
        2 => Interpolation::BilinearExact,
        3 => Interpolation::Bicubic,
        other => {
            return Err(config.refusal(
                "resample",
                other,
                "no such filter is here; give 0, 1, 2 or 3",
            ));
        }
    };
    let sides = processor.take_sides(&mut config)?;
    let (fit, size) = processor.take_fit(&mut config, sides, interpolation)?;
    let (finish, mean) = processor.take_finish(&mut config)?;
    let mut steps = ModelConfig { mean, ..ModelConfig::new(fit, size, interpolation, finish) };
    let flip = Compose::new().then(RandomHorizontalFlip::default());
    steps.random_fit = match (processor, sides, size) {
        (Detr, Some(Sides::Shortest { shortest_edge, longest_edge }), _) => {
            // As 480, 512 and so on to 800 are of DETR's own size.
            let scales = RandomShortestSize::new(
                (15..=25).map(|step| (shortest_edge.saturating_mul(step) / 25).max(1)),
            );
            flip.then(
                longest_edge
                    .into_iter()
                    .fold(scales, RandomShortestSize::max_size)
                    .interpolation(interpolation),
            )
        }
        (Detr, ..) => steps.fit.steps().fold(flip, Compose::then),
        (Segformer, _, Some(size)) => flip
            .then(ScaleJitter::new(size).scale_range(0.5, 2.0).interpolation(interpolation))
            .then(FixedSizeCrop::new(size)),
        _ => steps.random_fit,
    };
    config.allow("data_format", "channels_first");
    ["do_center_crop", "do_pad", "use_square_size"]
        .into_iter()
        .for_each(|key| config.allow(key, false));
    config.finish(HARMLESS)?;
    steps.validate().map_err(|error| config.blame(error))?;
    if named.is_none() {
        warn(config.bad(
            "it names no processor, so it is read as ViT's; to be sure, put the model's config.json beside it",
        ));
    }
    Ok(steps)
}

impl Processor {
    fn named_in(
        config: &mut Config,
        model: impl FnOnce() -> Result<Option<Config>>,
    ) -> Result<Option<Self>> {
        let unknown = |config: &Config, key, name: &str| {
            let known = Vec::from_iter(PROCESSORS.iter().map(|(_, name, _)| *name)).join(", ");
            config.refusal(
                key,
                name,
                format!("only the processors of {known} are known; write the pipeline yourself"),
            )
        };
        let [newer, older] = TYPE_KEYS
            .map(|key| Ok::<_, crate::Error>(config.take::<String>(key)?.map(|name| (key, name))));
        if let Some((key, name)) = newer?.or(older?) {
            let class = name.trim_end_matches("Fast").trim_end_matches("Pil");
            let start =
                class.strip_suffix("ImageProcessor").or(class.strip_suffix("FeatureExtractor"));
            let found = PROCESSORS.iter().find(|(_, known, _)| Some(*known) == start);
            return found.map(|found| Some(found.0)).ok_or_else(|| unknown(config, key, &name));
        }
        let Some(mut model) = model()? else { return Ok(None) };
        let Some(name) = model.take::<String>("model_type")? else { return Ok(None) };
        let found = PROCESSORS.iter().find(|(.., models)| models.contains(&name.as_str()));
        found.map(|found| Some(found.0)).ok_or_else(|| unknown(&model, "model_type", &name))
    }

    /// The resize, with a bare number read as this processor reads it.
    fn take_sides(self, config: &mut Config) -> Result<Option<Sides>> {
        let exact = |side| Sides::Exact { height: side, width: side };
        let default = match self {
            Beit | Siglip | Vit => exact(224),
            Deit => exact(256),
            Segformer => exact(512),
            Clip => Sides::Shortest { shortest_edge: 224, longest_edge: None },
            ConvNext => Sides::Shortest { shortest_edge: 384, longest_edge: None },
            Detr => Sides::Bare(800),
        };
        let is_square =
            config.take_or("default_to_square", matches!(self, Beit | Deit | Segformer | Vit))?;
        let longest_edge =
            if self == Detr { Some(config.take_or("max_size", 1333)?) } else { None };
        let sides = match config.take_or("size", default)? {
            Sides::Bare(side) if is_square => exact(side),
            Sides::Bare(shortest_edge) => Sides::Shortest { shortest_edge, longest_edge },
            other => other,
        };
        Ok(config.take_or("do_resize", true)?.then_some(sides))
    }

    /// The steps that resize and crop, and the size to train at, if there is one.
    fn take_fit(
        self,
        config: &mut Config,
        sides: Option<Sides>,
        interpolation: Interpolation,
    ) -> Result<(Compose, Option<Size>)> {
        let mut crop = None;
        if !matches!(self, Detr | Segformer) {
            let size = take_size(config, "crop_size")?
                .or(matches!(self, Beit | Clip | Deit).then_some(224.into()));
            if config.take_or("do_center_crop", matches!(self, Clip | Deit))? {
                crop = Some(size.ok_or_else(|| {
                    config.refusal("do_center_crop", true, "there is no crop_size; add one")
                })?);
            }
        }
        let share = if self == ConvNext { config.take_crop_share("crop_pct", 0.875)? } else { 1.0 };
        let mut own_crop = None;
        let resize = sides.map(|sides| match sides {
            Sides::Shortest { shortest_edge: side, .. }
                if self == ConvNext && side < CONVNEXT_SQUASHES_FROM =>
            {
                own_crop = Some(side.into());
                (Resize::new((side as f64 / share) as usize), side.into())
            }
            Sides::Shortest { shortest_edge: side, .. } if self == ConvNext => {
                (Resize::new([side; 2]), side.into())
            }
            Sides::Bare(side) | Sides::Shortest { shortest_edge: side, longest_edge: None } => {
                (Resize::new(side), side.into())
            }
            Sides::Shortest { shortest_edge: side, longest_edge: Some(longest) } => {
                (Resize::new(side).max_size(longest).rounding(Rounding::Transformers), side.into())
            }
            Sides::Pair([height, width]) | Sides::Exact { height, width } => {
                (Resize::new([height, width]), Size::new(height, width))
            }
            Sides::Within { max_height, max_width } => {
                let size = Size::new(max_height, max_width);
                (
                    Resize::new(size)
                        .keep_ratio(KeepRatio::Inside)
                        .rounding(Rounding::Transformers),
                    size,
                )
            }
        });
        let size = crop.or(resize.as_ref().map(|&(_, size)| size));
        let resized = resize
            .into_iter()
            .fold(Compose::new(), |fit, (resize, _)| fit.then(resize.interpolation(interpolation)));
        let crops = own_crop
            .into_iter()
            .chain(crop)
            .map(|size: Size| CenterCrop::new(size).rounding(Rounding::Transformers));
        Ok((crops.fold(resized, Compose::then), size))
    }

    /// The steps that rescale and normalise, and the mean.
    fn take_finish(self, config: &mut Config) -> Result<(Compose, Vec<f32>)> {
        let defaults = match self {
            Clip => Normalize::new(
                [0.481_454_66, 0.457_827_5, 0.408_210_73],
                [0.268_629_54, 0.261_302_6, 0.275_777_1],
            ),
            Detr | Segformer => Normalize::imagenet(),
            _ => Normalize::new([0.5; 3], [0.5; 3]),
        };
        let factor: f64 = config.take_or("rescale_factor", 1.0 / 255.0)?;
        let white = if config.take_or("do_rescale", true)? { 1.0 / factor } else { 1.0 };
        let is_usual = white as f32 == 255.0;
        let mut finish = Compose::new().then(if is_usual {
            ToTensor::new()
        } else {
            ToTensor::new().range(0.0, white)
        });
        let mean = config.take_by_channel("image_mean", defaults.mean())?;
        let std = config.take_by_channel("image_std", defaults.std())?;
        if config.take_or("do_normalize", true)? {
            finish = finish.then(Normalize::new(&mean, std));
        }
        if matches!(self, Beit | Segformer) {
            let older = config.take_or("reduce_labels", false)?;
            if config.take_or("do_reduce_labels", older)? {
                finish = finish.then(ReduceLabels::new());
            }
        }
        // With no size, padding is the batcher's work.
        if self == Detr
            && let (true, Some(size)) =
                (config.take_or("do_pad", true)?, take_size(config, "pad_size")?)
        {
            finish = finish.then(FixedSizeCrop::new(size));
        }
        Ok((finish, mean.iter().map(|mean| mean * white as f32 / 255.0).collect()))
    }
}

fn take_size(config: &mut Config, key: &str) -> Result<Option<Size>> {
    match config.take(key)? {
        Some(Sides::Bare(side)) => Ok(Some(side.into())),
        Some(Sides::Pair([height, width]) | Sides::Exact { height, width }) => {
            Ok(Some(Size::new(height, width)))
        }
        Some(_) => Err(config.refusal(
            key,
            "an edge",
            "it must be a whole size; give its height and width",
        )),
        None => Ok(None),
    }
}
