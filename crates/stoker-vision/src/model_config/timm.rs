//! timm's `config.json`, as `resolve_data_config` and `create_transform` read it.

use serde::Deserialize;

use super::config::Config;
use super::{ModelConfig, mean_colour};
use crate::transform::*;
use crate::{Interpolation, Result, Size};

const HARMLESS: &str =
    "architecture classifier custom_load description file first_conv fixed_input_size
    global_pool hf_hub_filename hf_hub_id label_descriptions label_names label_offset labels license
    min_input_size notes num_classes num_features origin_url paper_ids paper_name pool_size source
    state_dict tag tags test_pool_size url";

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum CropMode {
    Center,
    Squash,
    Border,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Filter {
    Nearest,
    Bilinear,
    Bicubic,
    Lanczos,
}

/// Older files have no `pretrained_cfg` round the keys.
pub(super) fn is_config(config: &Config) -> bool {
    config.has("pretrained_cfg")
        || (config.has("input_size") && !config.has("model_type") && !config.has("size"))
}

pub(super) fn steps(mut file: Config) -> Result<ModelConfig> {
    let mut config = file.take_object("pretrained_cfg")?.unwrap_or(file);
    let [channels, height, width] = config.take_or("input_size", [3, 224, 224])?;
    let size = Size::new(height, width);
    let test_size = config
        .take("test_input_size")?
        .map(|[_, height, width]: [usize; 3]| Size::new(height, width));
    let interpolation = match config.take_or("interpolation", Filter::Bicubic)? {
        Filter::Nearest => Interpolation::NearestExact,
        Filter::Bilinear => Interpolation::Bilinear,
        Filter::Bicubic => Interpolation::Bicubic,
        Filter::Lanczos => Interpolation::Lanczos,
    };
    let (share, mode) = (
        config.take_crop_share("crop_pct", 0.875)?,
        config.take_or("crop_mode", CropMode::Center)?,
    );
    let test_share = config.take_crop_share("test_crop_pct", share)?;
    let imagenet = Normalize::imagenet();
    let mean = config.take_by_channel("mean", imagenet.mean())?;
    let std = config.take_by_channel("std", imagenet.std())?;
    if let Some((key, values)) = [("mean", &mean), ("std", &std)]
        .into_iter()
        .find(|(_, values)| ![1, channels].contains(&values.len()))
    {
        return Err(config.refusal(
            key,
            format!("{values:?}"),
            format!("input_size has {channels} channel(s); give a value for each"),
        ));
    }
    config.finish(HARMLESS)?;

    let fit = |size: Size, share: f64| {
        let [height, width] = [size.height, size.width].map(|side| (side as f64 / share) as usize);
        let (exact, crop) = (Resize::new([height, width]), CenterCrop::new(size));
        let (resize, crop) = match mode {
            CropMode::Center if height == width => (Resize::new(height), crop),
            CropMode::Center => (exact.keep_ratio(KeepRatio::Cover), crop),
            CropMode::Squash => (exact, crop),
            CropMode::Border => {
                (exact.keep_ratio(KeepRatio::Inside), crop.fill(mean_colour(&mean).as_slice()))
            }
        };
        Compose::new().then(resize.interpolation(interpolation)).then(crop)
    };
    let (test_fit, fit) = (Some(fit(test_size.unwrap_or(size), test_share)), fit(size, share));
    let finish = Compose::new().then(ToTensor::new()).then(Normalize::new(&mean, std));
    let steps = ModelConfig {
        channels,
        test_fit,
        jitters_colour: true,
        mean,
        ..ModelConfig::new(fit, Some(size), interpolation, finish)
    };
    steps.validate().map_err(|error| config.blame(error))?;
    Ok(steps)
}
