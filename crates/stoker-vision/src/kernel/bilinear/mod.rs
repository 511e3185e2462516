//! Antialiased bilinear resizing of bytes, the commonest work of all after decoding.
//!
//! Every output has the same number of taps, so the inner loops have no tails. On photos that
//! makes it several times as fast as the general resizer.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod filter;
mod plain;

#[cfg(target_arch = "x86_64")]
use stoker_core::cpu::has_avx2;

pub(crate) use self::filter::Filter;
use self::filter::LOAD_BYTES;
use super::resize::Window;

/// Resizes a plane to a plane, or pixels of three or four bytes to pixels of four. The window is what
/// the filters read.
pub(crate) fn resize(
    window: &Window<u8>,
    [down, across]: &[Filter; 2],
    height: usize,
    output: &mut [u8],
) {
    let Window { source, rows, columns } = window;
    let (stride, line_len) = (source.pixel_stride, columns.len() * source.pixel_stride);
    let corner = &source.values[rows.start * source.row_stride + columns.start * stride..];
    // The padding taps read on past the line, with weights of zero.
    let mut lines = [(); 2].map(|()| vec![0; line_len + across.taps * stride + LOAD_BYTES]);
    let row_len = output.len() / height;
    let mut spare_row = vec![0; row_len];

    for (pair, rows) in output.chunks_mut(2 * row_len).enumerate() {
        for (line, y) in lines.iter_mut().zip(2 * pair..height) {
            let (first, count) = down.spans[y];
            blend_rows(
                &corner[first * source.row_stride..],
                source.row_stride,
                &down.weights_of(y)[..count],
                &mut line[..line_len],
            );
        }
        let (upper, lower) = rows.split_at_mut(row_len);
        blend_columns(
            &lines,
            stride,
            across,
            [upper, if lower.is_empty() { &mut spare_row } else { lower }],
        );
    }
}

fn blend_rows(rows: &[u8], row_stride: usize, weights: &[i16], line: &mut [u8]) {
    #[cfg(target_arch = "x86_64")]
    if line.len() >= avx2::BLOCK && has_avx2() {
        // SAFETY: this processor has AVX2.
        return unsafe { avx2::blend_rows(rows, row_stride, weights, line) };
    }
    plain::blend_rows(rows, row_stride, weights, line);
}

fn blend_columns(lines: &[Vec<u8>; 2], stride: usize, filter: &Filter, rows: [&mut [u8]; 2]) {
    #[cfg(target_arch = "x86_64")]
    if stride > 1 && has_avx2() {
        let blend = if filter.enlarges {
            avx2::blend_columns::<true>
        } else {
            avx2::blend_columns::<false>
        };
        // SAFETY: this processor has AVX2.
        return unsafe { blend(lines, stride, filter, rows) };
    }
    plain::blend_columns(lines, stride, filter, rows);
}
