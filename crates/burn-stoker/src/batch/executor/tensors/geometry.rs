//! The instructions that read other pixels.

use burn::tensor::ops::PadMode;
use burn::tensor::{DType, Float, FloatDType, Int, Tensor};

use super::group::{COLUMNS, Group, Member, ROWS};
use crate::batch::upload;

/// Where a warp's fills start in its table.
const MATRIX: usize = 9;
/// A place this far outside an image has all its taps outside.
const REACH: f32 = 3.0;
/// The outputs of a resampling that share a matrix.
const BLOCK: usize = 32;

/// Takes the same pixels from each channel. `pixels` counts through a plane of `values`.
fn pick(values: Tensor<4>, pixels: Tensor<4, Int>) -> Tensor<4> {
    let ([count, channels, ..], [_, _, height, width]) = (values.dims(), pixels.dims());
    let pixels =
        pixels.reshape([count, 1, height * width]).expand([count, channels, height * width]);
    values.flatten::<3>(ROWS, COLUMNS).gather(2, pixels).reshape([count, channels, height, width])
}

/// The index that `at` stands for, if it lies outside `0..len`.
fn bordered(at: isize, len: usize, mirrors: bool) -> usize {
    let last = len as isize - 1;
    if !mirrors || last == 0 || (0..=last).contains(&at) {
        return at.clamp(0, last) as usize;
    }
    (last - (at.rem_euclid(2 * last) - last).abs()) as usize
}

/// Each tap of one block of a resampling: its output within the block, its source, and its weight.
fn taps_of_block(
    member: Member<'_>,
    axis: usize,
    block: usize,
) -> impl Iterator<Item = (usize, usize, f32)> {
    let ([_, mirrors, is_shared, taps, _], len) =
        (member.own.numbers.map(|number| number as usize), member.side(axis));
    (block * BLOCK..len.min((block + 1) * BLOCK)).flat_map(move |output| {
        let (start, weights) =
            (member.table[output] as i32 as isize, len + (1 - is_shared) * output * taps);
        let source =
            move |tap| bordered(start + tap as isize, member.input_side(axis), mirrors == 1);
        (0..taps).map(move |tap| (output % BLOCK, source(tap), member.float(weights + tap)))
    })
}

impl Group<'_> {
    pub fn gather(&self, mut values: Tensor<4>) -> Tensor<4> {
        let (shape @ [count, channels, ..], [height, width]) = (self.shape(), self.input);
        let channel = |member: Member, at: usize| member.table[3 * channels + at] as usize;
        let keeps_channels = |&member: &Member| (0..channels).all(|at| channel(member, at) == at);
        if values.dims()[1] != channels || !self.members.iter().all(keeps_channels) {
            values = values.gather(
                1,
                self.ints(self.along(1, channels), channel)
                    .expand([count, channels, height, width]),
            );
        }
        let index = |member: Member, axis: usize, at: usize| {
            let start = 4 * channels + if axis == ROWS { 0 } else { member.side(ROWS) };
            member.table[start + at.min(member.side(axis) - 1)] as i32
        };
        let offsets = |axis: usize, stride: usize| {
            self.ints(self.along(axis, shape[axis]), |member, at| {
                index(member, axis, at).max(0) as usize * stride
            })
        };
        let values = pick(values, offsets(ROWS, width) + offsets(COLUMNS, 1));
        let Some(is_fill) = self.any_axis(|member, axis, at| index(member, axis, at) < 0) else {
            return self.scale(values);
        };
        // A fill that was 0 before the scaling, as most are, can be set in place.
        let was_zero = |member: &Member| {
            member.table[channels..2 * channels] == member.table[2 * channels..3 * channels]
        };
        match self.members.iter().all(was_zero) {
            true => self.scale(values.mask_fill(is_fill.expand(shape), 0.0)),
            false => self
                .scale(values)
                .mask_where(is_fill.expand(shape), self.by_channel(2 * channels).expand(shape)),
        }
    }

    /// Each block of outputs is the product of a small matrix and the window of rows that it reads. That is far
    /// quicker than a pass over the batch for each tap, or than one matrix that is mostly zeros.
    pub fn resample(&self, values: Tensor<4>) -> Tensor<4> {
        let axis = if self.first().numbers[0] == 1 { COLUMNS } else { ROWS };
        let values = if axis == ROWS { values } else { values.swap_dims(ROWS, COLUMNS) };
        let ([count, channels, sources, breadth], outputs) =
            (values.dims(), self.output[axis - ROWS]);
        let blocks = outputs.div_ceil(BLOCK);
        let spans = self.list([count, 1, 1, blocks], |member, block| {
            let indices = taps_of_block(member, axis, block).map(|(_, index, _)| index);
            indices
                .fold([sources - 1, 0], |[first, last], index| [first.min(index), last.max(index)])
        });
        let longest = spans.iter().map(|[first, last]| last.saturating_sub(*first) + 1).max();
        let window = longest.unwrap_or(1).next_multiple_of(8);

        let mut matrices = vec![0f32; count * blocks * BLOCK * window];
        let mut rows = Vec::with_capacity(count * channels * blocks * window);
        for (image, (&member, spans)) in self.members.iter().zip(spans.chunks(blocks)).enumerate() {
            for (block, [first, _]) in spans.iter().enumerate() {
                let matrix = &mut matrices[(image * blocks + block) * BLOCK * window..];
                for (output, index, weight) in taps_of_block(member, axis, block) {
                    matrix[output * window + index - first] += weight;
                }
            }
            for plane in image * channels..(image + 1) * channels {
                let windows = spans.iter().flat_map(|&[first, _]| first..first + window);
                rows.extend(windows.map(|row| (plane * sources + row.min(sources - 1)) as i32));
            }
        }
        let matrices = upload::tensor::<4, Float>(
            matrices,
            [count, 1, blocks * BLOCK, window],
            (&self.device, DType::F32),
        );
        let (products, len) = (count * channels * blocks, [rows.len()]);
        let matrices = matrices.repeat_dim(1, channels).reshape([products, BLOCK, window]);
        let windows =
            values.flatten::<2>(0, ROWS).select(0, upload::tensor(rows, len, &self.device));
        let windows = windows.reshape([products, window, breadth]);
        if axis == ROWS {
            return matrices
                .matmul(windows)
                .reshape([count, channels, blocks * BLOCK, breadth])
                .narrow(ROWS, 0, outputs);
        }
        let columns = windows.swap_dims(1, 2).matmul(matrices.swap_dims(1, 2));
        let columns = columns.reshape([count * channels, blocks, breadth, BLOCK]).swap_dims(1, 2);
        columns.reshape([count, channels, breadth, blocks * BLOCK]).narrow(COLUMNS, 0, outputs)
    }

    pub fn warp(&self, values: Tensor<4>) -> Tensor<4> {
        let [across, down] = self.coordinates();
        let (columns, column_share) = self.taps(across, COLUMNS);
        let (rows, row_share) = self.taps(down, ROWS);
        let mut terms = rows
            .iter()
            .flat_map(|row| columns.iter().map(move |column| (row, column)))
            .map(|((row, row_weight), (column, column_weight))| {
                pick(values.clone(), row.clone() + column.clone())
                    * (row_weight.clone() * column_weight.clone())
            });
        let first = terms.next().expect("a warp has a tap");
        let sum = terms.fold(first, Tensor::add);
        let channels = self.shape()[1];
        if self
            .members
            .iter()
            .all(|member| (0..channels).all(|channel| member.float(MATRIX + channel) == 0.0))
        {
            return sum;
        }
        sum + (1.0 - row_share * column_share) * self.by_channel(MATRIX)
    }

    /// The x and the y that each output pixel reads.
    fn coordinates(&self) -> [Tensor<4>; 2] {
        let [count, channels, height, width] = self.shape();
        let row_of_matrix = |start: usize| {
            self.floats(self.along(COLUMNS, width), |member, x| member.float(start) * x as f32)
                + self.floats(self.along(ROWS, height), |member, y| {
                    member.float(start + 1) * y as f32 + member.float(start + 2)
                })
        };
        let is_affine = self
            .members
            .iter()
            .all(|member| [6, 7, 8].map(|at| member.float(at)) == [0.0, 0.0, 1.0]);
        // A pixel on the horizon reads the fill, and no NaN may reach the indices.
        let depth = (!is_affine)
            .then(|| row_of_matrix(6))
            .map(|depth| depth.clone().mask_fill(depth.equal_elem(0.0), 1e-20));
        [0, 1].map(|axis| {
            let coordinates = depth.iter().cloned().fold(row_of_matrix(3 * axis), Tensor::div);
            if self.first().numbers[2] == 0 {
                return coordinates;
            }
            let field = self.floats([count, 1, height, width], |member, at| {
                let (rows, columns) = (member.side(ROWS), member.side(COLUMNS));
                let (y, x) = ((at / width).min(rows - 1), (at % width).min(columns - 1));
                member.float(MATRIX + channels + (axis * rows + y) * columns + x)
            });
            coordinates + field
        })
    }

    /// Each tap's offset in a plane and its weight, and the sum of those. The fill gets the rest.
    fn taps(
        &self,
        coordinates: Tensor<4>,
        axis: usize,
    ) -> (Vec<(Tensor<4, Int>, Tensor<4>)>, Tensor<4>) {
        let [taps, as_pillow, ..] = self.first().numbers;
        let (shape, slope) = (coordinates.dims(), self.members[0].number(3));
        let last = self.each(|member| member.input_side(axis) as f32 - 1.0).expand(shape);
        let coordinates = coordinates.clamp(-REACH, self.input[axis - ROWS] as f32 + REACH);
        let nearest = || (coordinates.clone() + 0.5).floor();
        let before = if taps == 1 { nearest() } else { coordinates.clone().floor() };
        let t = || coordinates.clone() - before.clone();
        let outer = |t: Tensor<4>| (t.clone() - 1.0).square() * t * slope;
        let inner = |t: Tensor<4>| (t.clone() * (slope + 2.0) - (slope + 3.0)) * t.square() + 1.0;
        let weights = match taps {
            1 => vec![(0.0, None)],
            2 => vec![(0.0, Some(1.0 - t())), (1.0, Some(t()))],
            _ => [
                (-1.0, outer(t())),
                (0.0, inner(t())),
                (1.0, inner(1.0 - t())),
                (2.0, outer(1.0 - t())),
            ]
            .map(|(offset, weight)| (offset, Some(weight)))
            .into(),
        };
        // Both are whole numbers, so this is exact. It also gives 1 for an index inside the image, and else 0.
        let clamped = |index: Tensor<4>| {
            let inside = index.clone().clamp_min(0.0);
            let inside = inside.clone() - (inside - last.clone()).clamp_min(0.0);
            (inside.clone(), index.equal(inside).cast(FloatDType::F32))
        };
        let is_centre_inside = (as_pillow == 1).then(|| clamped(nearest()).1);
        let stride = if axis == ROWS { self.input[1] } else { 1 };
        let tap = |(offset, weight): (f32, Option<Tensor<4>>)| {
            let (index, is_inside) = clamped(before.clone() + offset);
            let is_inside = is_centre_inside.clone().unwrap_or(is_inside);
            (index.int() * stride as i32, weight.into_iter().fold(is_inside, Tensor::mul))
        };
        let taps = Vec::from_iter(weights.into_iter().map(tap));
        let share = taps.iter().map(|(_, weight)| weight.clone()).reduce(Tensor::add);
        (taps, share.expect("a warp has a tap"))
    }

    pub fn sharpen(&self, values: Tensor<4>) -> Tensor<4> {
        let shape @ [.., height, width] = self.shape();
        let summed = |values: Tensor<4>, axis: usize, len: usize| {
            let [before, own, after] =
                [0, 1, 2].map(|start| values.clone().narrow(axis, start, len));
            before + own + after
        };
        let padded = values.clone().pad([(1, 1), (1, 1)], PadMode::Constant(0.0));
        let smooth = (summed(summed(padded, ROWS, height), COLUMNS, width) + values.clone() * 4.0)
            * (1.0 / 13.0);
        let smooth = if self.first().rounding.floors { (smooth + 0.5).floor() } else { smooth };
        let sharp =
            (smooth - values.clone()) * self.each(|member| 1.0 - member.number(0)) + values.clone();
        let is_border = self.any_axis(|member, axis, at| at == 0 || at + 1 >= member.side(axis));
        self.rounded(sharp)
            .mask_where(is_border.expect("an image has a border").expand(shape), values)
    }
}
