//! Each transform against torchvision's output.

use stoker_vision::transform::*;
use stoker_vision::{Interpolation, PaddingMode};

use crate::support::assert_parity;

const EXACT: f32 = 0.0;
const GREY_LEVEL: f32 = 1.0;

#[test]
fn pads_are_exact() {
    use PaddingMode::*;
    for (name, mode) in
        [("constant", Constant), ("edge", Edge), ("reflect", Reflect), ("symmetric", Symmetric)]
    {
        assert_parity(
            &format!("pad_{name}"),
            "rgb gray signed",
            EXACT,
            Pad::new([1, 2, 3, 4]).padding_mode(mode),
        );
    }
    assert_parity("pad_colour", "rgb", EXACT, Pad::new([2, 1]).fill([10, 20, 30]));
    assert_parity("pad_reflect_far", "rgb", EXACT, Pad::new(25).padding_mode(Reflect));
    assert_parity("pad_symmetric_far", "rgb", EXACT, Pad::new(25).padding_mode(Symmetric));
}

#[test]
fn crops_and_flips_are_exact() {
    assert_parity("crop", "rgb deep", EXACT, Lambda::new(|image| image.crop(3, 2, [9, 8])));
    for [height, width] in [[8, 8], [10, 6], [20, 14], [6, 16]] {
        assert_parity(
            &format!("center_crop_{height}x{width}"),
            "rgb",
            EXACT,
            CenterCrop::new([height, width]),
        );
    }
    assert_parity("flip_horizontal", "rgb rgba signed", EXACT, RandomHorizontalFlip::new(1.0));
    assert_parity("flip_vertical", "rgb rgba signed", EXACT, RandomVerticalFlip::new(1.0));
}

#[test]
fn resizes_are_antialiased_like_torchvisions() {
    use Interpolation::*;
    for [height, width] in [[9, 7], [30, 23], [12, 31]] {
        let check = |name: &str, inputs, tolerance, filter| {
            assert_parity(
                &format!("{name}_{height}x{width}"),
                inputs,
                tolerance,
                Resize::new([height, width]).interpolation(filter),
            );
        };
        check("nearest_exact", "rgb gray rgba wide signed", EXACT, NearestExact);
        check("bilinear", "rgb gray rgba wide", GREY_LEVEL, Bilinear);
        check("bilinear", "rgb wide", EXACT, BilinearExact);
        check("bicubic", "rgb gray rgba wide", 2.0 * GREY_LEVEL, Bicubic);
        check("lanczos", "rgb gray wide", 2.0 * GREY_LEVEL, Lanczos);
        check("bilinear", "signed", 1e-4, Bilinear);
        check("bicubic", "signed", 1e-4, Bicubic);
    }
    assert_parity("shorter_side", "rgb wide", GREY_LEVEL, Resize::new(8));
    assert_parity("max_size", "rgb wide", GREY_LEVEL, Resize::new(20).max_size(25));
    assert_parity("bilinear_deep", "deep", 1.0, Resize::new([9, 7]));
    let resized_crop = Lambda::new(|image| image.crop(5, 7, [30, 21])?.resize(12, Bilinear));
    assert_parity("resized_crop", "wide", GREY_LEVEL, resized_crop);
}

#[test]
fn to_tensor_and_normalize_match_to_a_millionth() {
    let normalized = |normalize| Compose::new().then(ToTensor::new()).then(normalize);
    assert_parity("to_tensor", "bytes deep signed", 1e-6, ToTensor::new());
    assert_parity("imagenet", "bytes deep unit", 1e-6, normalized(Normalize::imagenet()));
    assert_parity("mnist", "gray bytes", 1e-6, normalized(Normalize::mnist()));
}

#[test]
fn channel_conversions_match() {
    assert_parity("grayscale", "rgb", GREY_LEVEL, Grayscale::new());
    assert_parity("grayscale", "unit", 1e-6, Grayscale::new());
    assert_parity("grayscale_3", "rgb gray", GREY_LEVEL, Grayscale::new().num_output_channels(3));
    assert_parity("to_rgb", "gray rgba", EXACT, Rgb::new());
}

#[test]
fn each_colour_step_is_within_a_grey_level() {
    let check = |case: String, jitter: ColorJitter| {
        assert_parity(&case, "rgb gray", GREY_LEVEL, jitter.clone());
        assert_parity(&case, "unit", 1e-5, jitter);
    };
    for factor in [0.0, 0.6, 1.7] {
        check(format!("brightness_{factor}"), ColorJitter::new().brightness([factor; 2]));
        check(format!("contrast_{factor}"), ColorJitter::new().contrast([factor; 2]));
        check(format!("saturation_{factor}"), ColorJitter::new().saturation([factor; 2]));
    }
    for turns in [-0.5, -0.2, 0.07, 0.5] {
        check(format!("hue_{turns}"), ColorJitter::new().hue([turns; 2]));
    }
}
