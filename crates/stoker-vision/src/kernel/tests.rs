//! Every vector path against the plain one, and the plain one against indexing by hand.

use super::axis::Axis;
use super::render::{self, Gather, Rescale};
use super::{View, bilinear, color, filter, gray, reduce, resize, table, warp};
use crate::Layout;
use crate::random::Generator;
use stoker_core::cpu::on_each_level;

const CASES: usize = if cfg!(miri) { 40 } else { 2000 };

fn random_bytes(rng: &mut Generator, len: usize) -> Vec<u8> {
    (0..len).map(|_| rng.below(256) as u8).collect()
}

/// A random chain of edits, made to an axis and to a plain list of sources.
fn random_axis(rng: &mut Generator, len: usize) -> (Axis, Vec<Option<usize>>) {
    let mut axis = Axis::identity(len);
    let mut list: Vec<_> = (0..len).map(Some).collect();
    for _ in 0..rng.below(5) {
        let (before, after, len) = (rng.below(9), rng.below(9), list.len() as isize);
        let padded = |source: &dyn Fn(isize) -> Option<isize>| -> Vec<_> {
            (-(before as isize)..len + after as isize)
                .map(|at| source(at).and_then(|at| list[at as usize]))
                .collect()
        };
        let bounce = |mut at: isize, edge: isize| {
            while len > 1 && !(0..len).contains(&at) {
                at = if at < 0 { -at - edge } else { 2 * (len - 1) - at + edge };
            }
            Some(at.clamp(0, len - 1))
        };
        list = match rng.below(6) {
            0 => {
                axis.flip();
                list.iter().rev().copied().collect()
            }
            1 => {
                let start = rng.below(list.len());
                let kept = 1 + rng.below(list.len() - start);
                axis.crop(start, kept);
                list[start..start + kept].to_vec()
            }
            2 => {
                axis.pad_with_fill(before, after);
                padded(&|at| (0..len).contains(&at).then_some(at))
            }
            3 => {
                axis.pad_with_edge(before, after);
                padded(&|at| Some(at.clamp(0, len - 1)))
            }
            mode => {
                axis.pad_with_mirror(before, after, mode == 4);
                padded(&|at| bounce(at, isize::from(mode == 4)))
            }
        };
    }
    (axis, list)
}

#[test]
fn rendering_equals_indexing_by_hand() {
    let mut rng = Generator::new(1);
    for case in 0..CASES {
        let (height, width, stored) = (1 + rng.below(6), 1 + rng.below(45), 1 + rng.below(5));
        let channels = 1 + rng.below(stored);
        let values = &random_bytes(&mut rng, height * width * stored);
        let source = match rng.below(2) {
            0 => {
                View { values, row_stride: width, pixel_stride: 1, channel_stride: height * width }
            }
            _ => {
                View { values, row_stride: width * stored, pixel_stride: stored, channel_stride: 1 }
            }
        };
        let ((rows, ys), (columns, xs)) =
            (random_axis(&mut rng, height), random_axis(&mut rng, width));
        let layout = [Layout::Chw, Layout::Hwc][rng.below(2)];
        let fill = [7.0, 8.0, 9.0, 10.0, 11.0];
        let rescale: Vec<_> = (0..channels)
            .map(|c| Rescale { shift: [1.0, 0.1 * c as f32], scale: [0.3, 1.7] })
            .collect();

        let len = ys.len() * xs.len() * channels;
        let (mut bytes, mut floats) = (vec![0; len], vec![0.0; len]);
        for (c, (y, x)) in (0..channels)
            .flat_map(|c| (0..len / channels).map(move |at| (c, at)))
            .map(|(c, at)| (c, (at / xs.len(), at % xs.len())))
        {
            let at = match layout {
                Layout::Chw => (c * ys.len() + y) * xs.len() + x,
                Layout::Hwc => (y * xs.len() + x) * channels + c,
            };
            let byte = ys[y].zip(xs[x]).map(|(y, x)| {
                values[y * source.row_stride + x * source.pixel_stride + c * source.channel_stride]
            });
            bytes[at] = byte.unwrap_or(fill[c] as u8);
            floats[at] =
                byte.map_or(fill[c], |byte| ((f32::from(byte) - 1.0) * 0.3 - 0.1 * c as f32) * 1.7);
        }

        let gather =
            Gather { source, rows: &rows, columns: &columns, channels, fill: &fill, layout };
        on_each_level(|| {
            let (mut copied, mut converted) = (vec![1; len], vec![f32::NAN; len]);
            render::copy(&gather, &mut copied);
            render::convert(&gather, &rescale, values, &mut converted);
            assert_eq!(copied, bytes, "case {case}");
            assert_eq!(converted, floats, "case {case}");
            if layout == Layout::Hwc && matches!(channels, 3 | 4) {
                let mut quads = vec![1; len / channels * 4];
                render::copy_to_quads(&gather, &mut quads);
                assert!(
                    quads.chunks(4).map(|quad| &quad[..channels]).eq(bytes.chunks(channels)),
                    "case {case}"
                );
            }
        });
    }
}

#[test]
fn colour_kernels_and_reductions_agree_on_every_level() {
    let mut rng = Generator::new(2);
    for pixels in [1, 15, 64, 203] {
        let bytes = random_bytes(&mut rng, pixels * 3);
        let floats: Vec<f32> = bytes.iter().map(|&byte| f32::from(byte) / 200.0 - 0.1).collect();
        let results = on_each_level(|| (colour_results(&bytes), colour_results(&floats)));
        assert!(results.iter().all(|result| *result == results[0]), "{pixels} pixels");
    }
}

fn colour_results<P: crate::Pixel>(input: &[P]) -> impl PartialEq + use<P> {
    let [mut gray, mut saturated, mut turned] = [(); 3].map(|()| input.to_vec());
    color::grayscale(input, &mut gray);
    color::saturate(input, 1.6, &mut saturated);
    color::shift_hue(input, -0.3, &mut turned);
    (
        gray,
        saturated,
        turned,
        reduce::mean(input),
        reduce::squared_deviation(input, 0.4),
        reduce::extremes(input),
    )
}

#[test]
fn tables_and_filters_agree_on_every_level() {
    let mut rng = Generator::new(3);
    for (height, width) in [(1, 1), (3, 5), (17, 11), (9, 70)] {
        let (bytes, table) =
            (random_bytes(&mut rng, height * width * 3), random_bytes(&mut rng, 256));
        let rows = filter::Rows { width, channels: 3 };
        let results = on_each_level(|| {
            let mut outputs = [(); 3].map(|()| vec![0; bytes.len()]);
            table::look_up(table.as_slice().try_into().unwrap(), &bytes, &mut outputs[0]);
            filter::blur(
                &bytes,
                rows,
                &filter::gaussian(7, 1.5),
                &filter::gaussian(3, 0.8),
                &mut outputs[1],
            );
            filter::sharpen(&bytes, rows, 2.0, &mut outputs[2]);
            outputs
        });
        assert!(results.iter().all(|result| *result == results[0]), "{height}x{width}");
        assert!(
            results[0][0]
                .iter()
                .zip(&bytes)
                .all(|(&found, &byte)| found == table[usize::from(byte)])
        );
    }
}

#[test]
fn warps_agree_on_every_level_and_read_in_bounds_wherever_the_places_are() {
    let mut rng = Generator::new(4);
    let (source, size) = (random_bytes(&mut rng, 13 * 12 * 4), [13, 12]);
    let wild = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e30];
    let [xs, ys] = [(); 2]
        .map(|()| (0..99).map(|_| rng.uniform(-6.0, 12.0) as f32).chain(wild).collect::<Vec<_>>());
    for taps in [warp::Taps::Nearest, warp::Taps::Linear, warp::Taps::Cubic, warp::Taps::SharpCubic]
    {
        let results = on_each_level(|| {
            let (mut places, mut quads, mut plane) = (
                warp::Places::new(xs.len(), &size.map(|side| 0..side), taps),
                vec![[0; 4]; xs.len()],
                vec![0; xs.len()],
            );
            places.set(&xs, &ys);
            places.read_quads(source.as_chunks().0, &mut quads);
            places.read_plane(&source[..13 * 12], &mut plane);
            (quads, plane)
        });
        assert!(results.iter().all(|result| *result == results[0]), "{taps:?}");
    }
}

#[test]
fn bilinear_resizing_agrees_on_every_level_and_with_the_general_resizer() {
    let mut rng = Generator::new(5);
    for _ in 0..CASES / 4 {
        let ([height, width, new_height, new_width], stride) =
            ([(); 4].map(|()| 1 + rng.below(50)), [1, 3, 4][rng.below(3)]);
        let values = &random_bytes(&mut rng, height * width * stride);
        let source =
            View { values, row_stride: width * stride, pixel_stride: stride, channel_stride: 1 };
        let mut window = resize::Window {
            source,
            rows: rng.below(height)..height,
            columns: rng.below(width)..width,
        };
        let output_stride = if stride == 1 { 1 } else { 4 };
        let results = on_each_level(|| {
            let mut output = vec![0; new_height * new_width * output_stride];
            let filters = [(window.rows.len(), new_height), (window.columns.len(), new_width)]
                .map(|(from, to)| bilinear::Filter::new(from, to, 0..to));
            bilinear::resize(&mut window, &filters, new_height, &mut output);
            output
                .chunks(output_stride)
                .flat_map(|pixel| &pixel[..stride])
                .copied()
                .collect::<Vec<u8>>()
        });
        let mut expected = vec![0u8; results[0].len()];
        resize::convolve(
            &window,
            fast_image_resize::FilterType::Bilinear,
            [new_height, new_width],
            &mut expected,
        );
        assert!(results.iter().all(|result| *result == results[0]));
        assert!(
            results[0].iter().zip(expected).all(|(found, expected)| found.abs_diff(expected) <= 1)
        );
    }
}

#[test]
fn grey_of_interleaved_bytes_equals_that_of_planes() {
    let mut rng = Generator::new(9);
    for len in 0..CASES / 10 {
        for stride in [3, 4] {
            let mut pixels = random_bytes(&mut rng, len * stride);
            pixels.iter_mut().take(stride).for_each(|value| *value = 255);
            let plane = |channel| pixels.iter().skip(channel).step_by(stride).copied();
            let mut expected = vec![0; len];
            color::grayscale(&Vec::from_iter((0..3).flat_map(plane)), &mut expected);
            let convert = [gray::from_interleaved::<3>, gray::from_interleaved::<4>][stride - 3];
            on_each_level(|| {
                let mut found = vec![0; len];
                convert(&pixels, &mut found);
                assert_eq!(found, expected);
            });
        }
    }
}
