//! Resampling, on `fast_image_resize`.

use std::cell::RefCell;
use std::ops::Range;

use fast_image_resize::images::{TypedCroppedImage, TypedImage, TypedImageRef};
use fast_image_resize::{FilterType, PixelTrait, ResizeAlg, ResizeOptions, Resizer, pixels};

use super::View;
use crate::{Depth, Pixel};

thread_local! {
    static RESIZER: RefCell<Resizer> = RefCell::new(Resizer::new());
}

/// A rectangle in one plane, or in interleaved bytes of three or four to a pixel.
pub(crate) struct Window<'a, P> {
    pub source: View<'a, P>,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

impl<P: Pixel> Window<'_, P> {
    /// `P` is `u8`.
    pub fn as_bytes(&self) -> Window<'_, u8> {
        let View { values, row_stride, pixel_stride, channel_stride } = self.source;
        let source =
            View { values: bytemuck::cast_slice(values), row_stride, pixel_stride, channel_stride };
        Window { source, rows: self.rows.clone(), columns: self.columns.clone() }
    }
}

/// Filters `window` to `[height, width]`, with antialiasing. The output keeps the pixel stride.
pub(crate) fn convolve<P: Pixel>(
    window: &Window<P>,
    filter: FilterType,
    size: [usize; 2],
    output: &mut [P],
) {
    let convolve = match (P::DEPTH, window.source.pixel_stride) {
        (Depth::U8, 3) => convolve_as::<P, pixels::U8x3>,
        (Depth::U8, 4) => convolve_as::<P, pixels::U8x4>,
        (Depth::U8, 1) => convolve_as::<P, pixels::U8>,
        (Depth::U16, 1) => convolve_as::<P, pixels::U16>,
        (Depth::F32, 1) => convolve_as::<P, pixels::F32>,
        (depth, stride) => {
            unreachable!("{stride} interleaved {depth} channels are split into planes first")
        }
    };
    convolve(window, filter, size, output);
}

fn convolve_as<P: Pixel, F: PixelTrait>(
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
