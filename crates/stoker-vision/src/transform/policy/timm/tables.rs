//! The sets of operations and the learned policies, with the figures that timm has for them.

use super::operation::Operation::{self, *};

/// Operations that run one after another, each with its probability and its magnitude.
pub(super) type Chain = &'static [(Operation, f64, f64)];

pub(super) const RAND: [Operation; 15] = [
    AutoContrast,
    Equalize,
    Invert,
    Rotate,
    Posterize,
    Solarize,
    SolarizeAdd,
    Color,
    Contrast,
    Brightness,
    Sharpness,
    ShearX,
    ShearY,
    TranslateXRel,
    TranslateYRel,
];
pub(super) const INCREASING: [Operation; 15] = [
    AutoContrast,
    Equalize,
    Invert,
    Rotate,
    PosterizeIncreasing,
    SolarizeIncreasing,
    SolarizeAdd,
    ColorIncreasing,
    ContrastIncreasing,
    BrightnessIncreasing,
    SharpnessIncreasing,
    ShearX,
    ShearY,
    TranslateXRel,
    TranslateYRel,
];
pub(super) const AUGMIX: [Operation; 13] = [
    AutoContrast,
    ColorIncreasing,
    ContrastIncreasing,
    BrightnessIncreasing,
    SharpnessIncreasing,
    Equalize,
    Rotate,
    PosterizeIncreasing,
    SolarizeIncreasing,
    ShearX,
    ShearY,
    TranslateXRel,
    TranslateYRel,
];
pub(super) const THREE: [Operation; 3] = [SolarizeIncreasing, Desaturate, GaussianBlur];
pub(super) const THREE_WEIGHTED: [(Operation, f64); 14] = [
    (SolarizeIncreasing, 6.0),
    (Desaturate, 6.0),
    (GaussianBlur, 6.0),
    (Rotate, 3.0),
    (ShearX, 2.0),
    (ShearY, 2.0),
    (PosterizeIncreasing, 1.0),
    (AutoContrast, 1.0),
    (ColorIncreasing, 1.0),
    (SharpnessIncreasing, 1.0),
    (ContrastIncreasing, 1.0),
    (BrightnessIncreasing, 1.0),
    (Equalize, 1.0),
    (Invert, 1.0),
];
pub(super) const WEIGHTED: [(Operation, f64); 15] = [
    (Rotate, 3.0),
    (ShearX, 2.0),
    (ShearY, 2.0),
    (TranslateXRel, 1.0),
    (TranslateYRel, 1.0),
    (ColorIncreasing, 0.25),
    (SharpnessIncreasing, 0.25),
    (AutoContrast, 0.25),
    (SolarizeIncreasing, 0.05),
    (SolarizeAdd, 0.05),
    (ContrastIncreasing, 0.05),
    (BrightnessIncreasing, 0.05),
    (Equalize, 0.05),
    (PosterizeIncreasing, 0.05),
    (Invert, 0.05),
];

/// AutoAugment's, from its paper.
macro_rules! original {
    ($posterize:ident) => {
        &[
            &[($posterize, 0.4, 8.0), (Rotate, 0.6, 9.0)],
            &[(Solarize, 0.6, 5.0), (AutoContrast, 0.6, 0.0)],
            &[(Equalize, 0.8, 0.0), (Equalize, 0.6, 0.0)],
            &[($posterize, 0.6, 7.0), ($posterize, 0.6, 6.0)],
            &[(Equalize, 0.4, 0.0), (Solarize, 0.2, 4.0)],
            &[(Equalize, 0.4, 0.0), (Rotate, 0.8, 8.0)],
            &[(Solarize, 0.6, 3.0), (Equalize, 0.6, 0.0)],
            &[($posterize, 0.8, 5.0), (Equalize, 1.0, 0.0)],
            &[(Rotate, 0.2, 3.0), (Solarize, 0.6, 8.0)],
            &[(Equalize, 0.6, 0.0), ($posterize, 0.4, 6.0)],
            &[(Rotate, 0.8, 8.0), (Color, 0.4, 0.0)],
            &[(Rotate, 0.4, 9.0), (Equalize, 0.6, 0.0)],
            &[(Equalize, 0.0, 0.0), (Equalize, 0.8, 0.0)],
            &[(Invert, 0.6, 0.0), (Equalize, 1.0, 0.0)],
            &[(Color, 0.6, 4.0), (Contrast, 1.0, 8.0)],
            &[(Rotate, 0.8, 8.0), (Color, 1.0, 2.0)],
            &[(Color, 0.8, 8.0), (Solarize, 0.8, 7.0)],
            &[(Sharpness, 0.4, 7.0), (Invert, 0.6, 0.0)],
            &[(ShearX, 0.6, 5.0), (Equalize, 1.0, 0.0)],
            &[(Color, 0.4, 0.0), (Equalize, 0.6, 0.0)],
            &[(Equalize, 0.4, 0.0), (Solarize, 0.2, 4.0)],
            &[(Solarize, 0.6, 5.0), (AutoContrast, 0.6, 0.0)],
            &[(Invert, 0.6, 0.0), (Equalize, 1.0, 0.0)],
            &[(Color, 0.6, 4.0), (Contrast, 1.0, 8.0)],
            &[(Equalize, 0.8, 0.0), (Equalize, 0.6, 0.0)],
        ]
    };
}

/// AutoAugment's, as EfficientNet was trained with.
macro_rules! v0 {
    ($posterize:ident) => {
        &[
            &[(Equalize, 0.8, 0.0), (ShearY, 0.8, 4.0)],
            &[(Color, 0.4, 9.0), (Equalize, 0.6, 0.0)],
            &[(Color, 0.4, 1.0), (Rotate, 0.6, 8.0)],
            &[(Solarize, 0.8, 3.0), (Equalize, 0.4, 0.0)],
            &[(Solarize, 0.4, 2.0), (Solarize, 0.6, 2.0)],
            &[(Color, 0.2, 0.0), (Equalize, 0.8, 0.0)],
            &[(Equalize, 0.4, 0.0), (SolarizeAdd, 0.8, 3.0)],
            &[(ShearX, 0.2, 9.0), (Rotate, 0.6, 8.0)],
            &[(Color, 0.6, 1.0), (Equalize, 1.0, 0.0)],
            &[(Invert, 0.4, 0.0), (Rotate, 0.6, 0.0)],
            &[(Equalize, 1.0, 0.0), (ShearY, 0.6, 3.0)],
            &[(Color, 0.4, 7.0), (Equalize, 0.6, 0.0)],
            &[($posterize, 0.4, 6.0), (AutoContrast, 0.4, 0.0)],
            &[(Solarize, 0.6, 8.0), (Color, 0.6, 9.0)],
            &[(Solarize, 0.2, 4.0), (Rotate, 0.8, 9.0)],
            &[(Rotate, 1.0, 7.0), (TranslateYRel, 0.8, 9.0)],
            &[(ShearX, 0.0, 0.0), (Solarize, 0.8, 4.0)],
            &[(ShearY, 0.8, 0.0), (Color, 0.6, 4.0)],
            &[(Color, 1.0, 0.0), (Rotate, 0.6, 2.0)],
            &[(Equalize, 0.8, 0.0), (Equalize, 0.0, 0.0)],
            &[(Equalize, 1.0, 0.0), (AutoContrast, 0.6, 0.0)],
            &[(ShearY, 0.4, 7.0), (SolarizeAdd, 0.6, 7.0)],
            &[($posterize, 0.8, 2.0), (Solarize, 0.6, 10.0)],
            &[(Solarize, 0.6, 8.0), (Equalize, 0.6, 0.0)],
            &[(Color, 0.8, 6.0), (Rotate, 0.4, 5.0)],
        ]
    };
}

pub(super) fn learned(name: &str) -> Result<&'static [Chain], String> {
    Ok(match name {
        "original" => original!(PosterizeOriginal),
        "originalr" => original!(PosterizeIncreasing),
        "v0" => v0!(Posterize),
        "v0r" => v0!(PosterizeIncreasing),
        "3a" => {
            &[&[(Solarize, 1.0, 5.0)], &[(Desaturate, 1.0, 10.0)], &[(GaussianBlurRand, 1.0, 10.0)]]
        }
        _ => return Err("start it with rand, augmix, original, originalr, v0, v0r or 3a".into()),
    })
}
