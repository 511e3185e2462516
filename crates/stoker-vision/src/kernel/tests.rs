//! Every vector path against the plain one, and the plain one against indexing by hand.

use super::axis::Axis;
use super::render::{self, Gather, Rescale};
use super::resample::Curve;
use super::{View, Window, bilinear, color, filter, gray, reduce, resize, table, transpose, warp};
use crate::random::Generator;
use crate::{Depth, Layout, Pixel};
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
        match case % 4 {
            0 => render_and_index::<u16>(&mut rng),
            1 => render_and_index::<f32>(&mut rng),
            _ => render_and_index::<u8>(&mut rng),
        }
    }
}

fn random_values<P: Pixel>(rng: &mut Generator, len: usize) -> Vec<P> {
    (0..len).map(|_| P::nearest(rng.uniform(-0.1, 1.1) as f32 * P::WHITE)).collect()
}

fn render_and_index<P: Pixel>(rng: &mut Generator) {
    // Only a large image is copied in the widest vectors.
    let [rows, columns] = if rng.chance(0.1) { [60, 200] } else { [6, 45] };
    let (height, width, stored) = (1 + rng.below(rows), 1 + rng.below(columns), 1 + rng.below(5));
    let (channels, values) =
        (1 + rng.below(stored), &random_values::<P>(rng, height * width * stored));
    let source = match rng.below(5) {
        0 | 1 => {
            View { values, row_stride: width, pixel_stride: 1, channel_stride: height * width }
        }
        2 | 3 => {
            View { values, row_stride: width * stored, pixel_stride: stored, channel_stride: 1 }
        }
        _ => View { values, row_stride: width * stored, pixel_stride: stored, channel_stride: 0 },
    };
    let ((rows, ys), (columns, xs)) = (random_axis(rng, height), random_axis(rng, width));
    let (layout, fill) = ([Layout::Chw, Layout::Hwc][rng.below(2)], [7.0, 8.0, 9.0, 10.0, 11.0]);
    let rescale = Vec::from_iter(
        (0..channels).map(|c| Rescale { shift: [1.0, 0.1 * c as f32], scale: [0.3, 1.7] }),
    );

    let len = ys.len() * xs.len() * channels;
    let (mut moved, mut floats) = (vec![P::zeroed(); len], vec![0.0; len]);
    for (c, y, x) in
        (0..len).map(|at| (at % channels, at / channels / xs.len(), at / channels % xs.len()))
    {
        let at = match layout {
            Layout::Chw => (c * ys.len() + y) * xs.len() + x,
            Layout::Hwc => (y * xs.len() + x) * channels + c,
        };
        let value = ys[y].zip(xs[x]).map(|(y, x)| {
            values[y * source.row_stride + x * source.pixel_stride + c * source.channel_stride]
        });
        moved[at] = value.unwrap_or(P::truncated(fill[c]));
        floats[at] =
            value.map_or(fill[c], |own| ((own.to_f32() - 1.0) * 0.3 - 0.1 * c as f32) * 1.7);
    }

    let gather = Gather { source, rows: &rows, columns: &columns, channels, fill: &fill, layout };
    on_each_level(|| {
        let (mut copied, mut converted) = (vec![P::truncated(1.0); len], vec![f32::NAN; len]);
        render::copy(&gather, &mut copied);
        render::convert(&gather, &rescale, bytemuck::cast_slice(values), &mut converted);
        assert_eq!((copied, converted), (moved.clone(), floats.clone()));
        if P::DEPTH == Depth::U8 && layout == Layout::Hwc && matches!(channels, 3 | 4) {
            let (mut quads, bytes) =
                (vec![1; len / channels * 4], bytemuck::cast_slice::<P, u8>(&moved));
            let source = Window { source, rows: 0..0, columns: 0..0 };
            let gather = Gather {
                source: source.cast().source,
                rows: &rows,
                columns: &columns,
                channels,
                fill: &fill,
                layout,
            };
            render::copy_to_quads(&gather, &mut quads);
            assert!(quads.chunks(4).map(|quad| &quad[..channels]).eq(bytes.chunks(channels)));
        }
    });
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

fn colour_results<P: Pixel>(input: &[P]) -> impl PartialEq + use<P> {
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
        reduce::extremes(input, 3),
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
            let mut places = warp::Places::new(xs.len(), &size.map(|side| 0..side), taps);
            let (mut quads, mut plane) = (vec![0; 4 * xs.len()], vec![0; xs.len()]);
            places.set(&xs, &ys);
            places.read_pixels(&source, 4, &mut quads);
            places.read_plane(&source[..13 * 12], &mut plane);
            for channels in [3, 4]
                .into_iter()
                .filter(|_| matches!(taps, warp::Taps::Nearest | warp::Taps::Linear))
            {
                assert_pixels_are_read_as_planes::<u16>(&mut places, xs.len(), channels);
                assert_pixels_are_read_as_planes::<f32>(&mut places, xs.len(), channels);
            }
            (quads, plane)
        });
        assert!(results.iter().all(|result| *result == results[0]), "{taps:?}");
    }
}

fn assert_pixels_are_read_as_planes<P: Pixel>(
    places: &mut warp::Places,
    len: usize,
    channels: usize,
) {
    let source = random_values::<P>(&mut Generator::new(6), 13 * 12 * channels);
    let (mut pixels, mut plane) = (vec![P::zeroed(); len * channels], vec![P::zeroed(); len]);
    places.read_pixels(&source, channels, &mut pixels);
    for channel in 0..channels {
        places.read_plane(&plane_of(&source, channel, channels), &mut plane);
        assert_eq!(plane_of(&pixels, channel, channels), plane);
    }
}

fn plane_of<P: Copy>(values: &[P], channel: usize, channels: usize) -> Vec<P> {
    values.iter().skip(channel).step_by(channels).copied().collect()
}

/// A window on `values`, which are made for it, and the size to resize it to.
fn random_resize<'a, P: Pixel>(
    rng: &mut Generator,
    values: &'a mut Vec<P>,
) -> (Window<'a, P>, [usize; 2]) {
    let [height, width, new_height, new_width] = [20, 150, 20, 90].map(|most| 1 + rng.below(most));
    let stride = [1, 3, 4][rng.below(3)];
    *values = random_values(rng, height * width * stride);
    let source =
        View { values, row_stride: width * stride, pixel_stride: stride, channel_stride: 1 };
    (
        Window { source, rows: rng.below(height)..height, columns: rng.below(width)..width },
        [new_height, new_width],
    )
}

#[test]
fn bilinear_resizing_agrees_on_every_level_and_with_the_general_resizer() {
    let (mut rng, mut values) = (Generator::new(5), Vec::new());
    for _ in 0..CASES / 4 {
        let (mut window, size @ [height, width]) = random_resize::<u8>(&mut rng, &mut values);
        let stride = window.source.pixel_stride;
        let results = on_each_level(|| {
            let filters = [(window.rows.len(), height), (window.columns.len(), width)]
                .map(|(from, to)| bilinear::Filter::new(from, to, 0..to));
            let output_stride = bilinear::output_stride(stride, &filters[1]);
            let mut output = vec![0; height * width * output_stride];
            bilinear::resize(&mut window, &filters, height, &mut output);
            Vec::from_iter(output.chunks(output_stride).flat_map(|pixel| &pixel[..stride]).copied())
        });
        let mut expected = vec![0u8; results[0].len()];
        resize::convolve(&window, Curve::Triangle, size, &mut expected);
        assert!(results.iter().all(|result| *result == results[0]));
        assert!(
            results[0].iter().zip(expected).all(|(found, expected)| found.abs_diff(expected) <= 1)
        );
    }
}

#[test]
fn resizing_gives_the_general_resizers_16_bits_and_nearly_its_floats() {
    use fast_image_resize::{FilterType, PixelTrait, pixels};

    fn compare<P: Pixel, Plane: PixelTrait>(rng: &mut Generator, tolerance: f32) {
        let mut values = Vec::new();
        let (window, size @ [height, width]) = random_resize::<P>(rng, &mut values);
        let (curve, filter) = [
            (Curve::Triangle, FilterType::Bilinear),
            (Curve::CatmullRom, FilterType::CatmullRom),
            (Curve::Lanczos, FilterType::Lanczos3),
        ][rng.below(3)];
        let View { values, row_stride, pixel_stride: stride, .. } = window.source;
        let results = on_each_level(|| {
            let mut output = vec![P::zeroed(); height * width * stride];
            resize::convolve(&window, curve, size, &mut output);
            output
        });
        assert!(results.iter().all(|result| *result == results[0]));
        for channel in 0..stride {
            let (values, mut expected) =
                (&plane_of(values, channel, stride), vec![P::zeroed(); height * width]);
            let source = View {
                values,
                row_stride: row_stride / stride,
                pixel_stride: 1,
                channel_stride: 1,
            };
            let plane =
                Window { source, rows: window.rows.clone(), columns: window.columns.clone() };
            resize::convolve_as::<P, Plane>(&plane, filter, size, &mut expected);
            for (found, expected) in
                plane_of(&results[0], channel, stride).into_iter().zip(expected)
            {
                assert!(
                    (found.to_f32() - expected.to_f32()).abs() <= tolerance,
                    "{curve:?} {found:?} {expected:?}"
                );
            }
        }
    }

    let mut rng = Generator::new(7);
    for _ in 0..CASES / 8 {
        compare::<u16, pixels::U16>(&mut rng, 0.0);
        compare::<f32, pixels::F32>(&mut rng, 5e-7);
    }
}

#[test]
fn a_nan_reaches_only_the_outputs_that_weigh_it() {
    let (mut values, mut output) = ([1.0; 12], [0.0; 4]);
    values[4] = f32::NAN;
    let source = View { values: &values, row_stride: 12, pixel_stride: 1, channel_stride: 1 };
    // The outputs' centres are the sources 1, 4, 7 and 10, and each reaches just short of the next.
    resize::convolve(
        &Window { source, rows: 0..1, columns: 0..12 },
        Curve::Triangle,
        [1, 4],
        &mut output,
    );
    assert_eq!(output.map(f32::is_nan), [false, true, false, false]);
}

#[test]
fn transposing_equals_indexing_by_hand() {
    let mut rng = Generator::new(8);
    for _ in 0..CASES / 4 {
        let [height, width, size] = [50, 20, 16].map(|most| 1 + rng.below(most));
        let bytes = random_bytes(&mut rng, height * width * size);
        let [ys, xs] = [height, width].map(|len| {
            Vec::from_iter(random_axis(&mut rng, len).1.into_iter().map(|at| at.unwrap_or(0)))
        });
        let mut found = vec![0; ys.len() * xs.len() * size];
        transpose::transpose(
            &bytes,
            size,
            &Vec::from_iter(ys.iter().map(|y| y * width * size)),
            &xs,
            &mut found,
        );
        let pixels = xs.iter().flat_map(|x| ys.iter().map(move |y| (y * width + x) * size));
        assert!(pixels.flat_map(|start| &bytes[start..][..size]).eq(&found));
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
            let convert =
                [gray::from_interleaved::<u8, 3>, gray::from_interleaved::<u8, 4>][stride - 3];
            on_each_level(|| {
                let mut found = vec![0; len];
                convert(&pixels, &mut found);
                assert_eq!(found, expected);
            });
        }
    }
}
