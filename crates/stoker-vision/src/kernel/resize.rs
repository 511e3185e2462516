//! Choosing a resizer. Bytes go to `fast_image_resize` for the filters that `bilinear` does not have.

use std::cell::RefCell;
use std::ops::Range;

use fast_image_resize::images::{TypedCroppedImage, TypedImage, TypedImageRef};
use fast_image_resize::{FilterType, PixelTrait, ResizeAlg, ResizeOptions, Resizer, pixels};

use super::resample::{Curve, resize_floats, resize_words};
use super::{View, Window};
use crate::{Depth, Pixel};

thread_local! {
    static RESIZER: RefCell<Resizer> = RefCell::new(Resizer::new());
}

/// Filters `window` to `[height, width]`, with antialiasing. The output keeps the pixel stride.
pub(crate) fn convolve<P: Pixel>(
    window: &Window<P>,
    curve: Curve,
    size: [usize; 2],
    output: &mut [P],
) {
    use bytemuck::cast_slice_mut;
    let filter = match curve {
        Curve::Triangle => FilterType::Bilinear,
        Curve::CatmullRom => FilterType::CatmullRom,
        Curve::Lanczos => FilterType::Lanczos3,
    };
    let convolve = match (P::DEPTH, window.source.pixel_stride) {
        (Depth::F32, _) => {
            return resize_floats(&window.cast(), curve, size, cast_slice_mut(output));
        }
        (Depth::U16, _) => {
            return resize_words(&window.cast(), curve, size, cast_slice_mut(output));
        }
        (_, 3) => convolve_as::<u8, pixels::U8x3>,
        (_, 4) => convolve_as::<u8, pixels::U8x4>,
        _ => convolve_as::<u8, pixels::U8>,
    };
    convolve(&window.cast(), filter, size, cast_slice_mut(output));
}

pub(super) fn convolve_as<P: Pixel, F: PixelTrait>(
    window: &Window<P>,
    filter: FilterType,
    [height, width]: [usize; 2],
    output: &mut [P],
) {
    const FITS: &str = "the window lies in its source and the output has the size asked for";
    let Window { source, rows, columns } = window;
    let bytes = bytemuck::cast_slice(
        &source.values[rows.start * source.row_stride..rows.end * source.row_stride],
    );
    let whole_width = (source.row_stride / source.pixel_stride) as u32;
    let whole_rows =
        TypedImageRef::<F>::from_buffer(whole_width, rows.len() as u32, bytes).expect(FITS);
    // The crate's own crop option would let the filter read pixels outside the crop.
    let cropped = TypedCroppedImage::from_ref(
        &whole_rows,
        columns.start as u32,
        0,
        columns.len() as u32,
        rows.len() as u32,
    )
    .expect(FITS);
    let mut output =
        TypedImage::<F>::from_buffer(width as u32, height as u32, bytemuck::cast_slice_mut(output))
            .expect(FITS);
    // As in torchvision, a fourth channel is just a channel.
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(filter)).use_alpha(false);
    RESIZER
        .with_borrow_mut(|resizer| resizer.resize_typed(&cropped, &mut output, &options))
        .expect(FITS);
}

/// The source under each of `len` outputs' centres, with PyTorch's `nearest-exact` rounding.
pub(crate) fn centres(sources: Range<usize>, len: usize) -> impl Iterator<Item = usize> {
    let scale = f64::from(sources.len() as f32 / len as f32);
    (0..len).map(move |index| {
        sources.start + (((index as f64 + 0.5) * scale) as f32 as usize).min(sources.len() - 1)
    })
}

/// Takes the source pixel under each output pixel's centre.
pub(crate) fn pick_nearest<P: Pixel>(
    window: &Window<P>,
    [height, width]: [usize; 2],
    output: &mut [P],
) {
    fn pick<P: Pixel, const C: usize>(source: &[P], columns: &[usize], row: &mut [P]) {
        let source = source.as_chunks::<C>().0;
        for (pixel, &x) in row.as_chunks_mut::<C>().0.iter_mut().zip(columns) {
            *pixel = source[x];
        }
    }

    let View { values, row_stride, pixel_stride, .. } = window.source;
    let pick = match pixel_stride {
        1 => pick::<P, 1>,
        3 => pick::<P, 3>,
        4 => pick::<P, 4>,
        stride => unreachable!("{stride} interleaved channels are split into planes first"),
    };
    let columns: Vec<usize> = centres(window.columns.clone(), width).collect();
    for (row, y) in
        output.chunks_exact_mut(width * pixel_stride).zip(centres(window.rows.clone(), height))
    {
        pick(&values[y * row_stride..], &columns, row);
    }
}
