//! The instructions that leave each pixel in its place.

use burn::tensor::{FloatDType, IndexingUpdateOp, Int, Tensor};
use stoker_vision::internal::LUMA_WEIGHTS;

use super::group::{COLUMNS, Group, Member, ROWS};

const LEVELS: usize = 256;

fn planes(values: Tensor<4>) -> [Tensor<4>; 3] {
    [0, 1, 2].map(|channel| values.clone().narrow(1, channel, 1))
}

fn weighted(values: Tensor<4>, weights: [f32; 3]) -> Tensor<4> {
    let [red, green, blue] = planes(values);
    red * weights[0] + green * weights[1] + blue * weights[2]
}

impl Group<'_> {
    pub fn scale(&self, values: Tensor<4>) -> Tensor<4> {
        let channels = self.shape()[1];
        let are_all = |start: usize, neutral: f32| {
            self.members
                .iter()
                .all(|member| (0..channels).all(|channel| member.float(start + channel) == neutral))
        };
        let values = if are_all(0, 1.0) { values } else { values * self.by_channel(0) };
        if are_all(channels, 0.0) { values } else { values + self.by_channel(channels) }
    }

    pub fn split(&self, values: Tensor<4>) -> Tensor<4> {
        let number = |at| self.each(|member| member.number(at));
        let is_above = values.clone().greater_equal(number(0).expand(values.dims()));
        (values.clone() + number(1)).mask_where(is_above, values * number(2) + number(3))
    }

    fn luma(&self, values: Tensor<4>) -> Tensor<4> {
        let luma = weighted(values, LUMA_WEIGHTS);
        if self.first().rounding.floors { luma.floor() } else { luma }
    }

    fn blend(&self, values: Tensor<4>, other: Tensor<4>) -> Tensor<4> {
        values * self.each(|member| member.number(0))
            + other * self.each(|member| 1.0 - member.number(0))
    }

    pub fn saturate(&self, values: Tensor<4>) -> Tensor<4> {
        let gray = self.luma(values.clone());
        self.blend(values, gray)
    }

    pub fn contrast(&self, values: Tensor<4>) -> Tensor<4> {
        let gray = if self.shape()[1] == 3 { self.luma(values.clone()) } else { values.clone() };
        let channels = gray.dims()[1];
        let count =
            self.each(|member| (channels * member.side(ROWS) * member.side(COLUMNS)) as f32);
        // Short sums first keep f32 exact enough on any backend.
        let sum = self.beside(gray, 0.0).sum_dim(COLUMNS).sum_dim(ROWS).sum_dim(1);
        self.blend(values, sum / count)
    }

    pub fn autocontrast(&self, values: Tensor<4>) -> Tensor<4> {
        let low = self.beside(values.clone(), f32::MAX).min_dim(COLUMNS).min_dim(ROWS);
        let range =
            self.beside(values.clone(), f32::MIN).max_dim(COLUMNS).max_dim(ROWS) - low.clone();
        let is_flat = range.clone().lower_equal_elem(0.0);
        let step = (range * (1.0 / self.first().rounding.high)).mask_fill(is_flat.clone(), 1.0);
        (values - low.mask_fill(is_flat, 0.0)) / step
    }

    /// The rule is Pillow's. Its gradient is 0, as that of any table.
    pub fn equalize(&self, values: Tensor<4>) -> Tensor<4> {
        let [count, channels, height, _] = self.shape();
        let (by_level, by_row) = ([count, channels, 1, LEVELS], [count, channels, height, LEVELS]);
        // What lies beside an image counts for nothing.
        let bytes = self.beside(values.clone().detach(), 0.0).int().clamp(0, LEVELS as i32 - 1);
        let ones = self.beside(values.ones_like().detach(), 0.0).int();
        // A histogram for each row keeps a device's threads apart.
        let counts = Tensor::<4, Int>::zeros(by_row, &self.device)
            .scatter(COLUMNS, bytes.clone(), ones, IndexingUpdateOp::Add)
            .sum_dim(ROWS);
        let below = counts.clone().cumsum(COLUMNS) - counts.clone();
        let below_last = below.clone().mask_fill(counts.equal_elem(0), 0).max_dim(COLUMNS);
        let step = below_last.div_scalar(LEVELS as i32 - 1).expand(by_level);
        let levels = (below + step.clone().div_scalar(2))
            .div(step.clone().clamp_min(1))
            .clamp_max(LEVELS as i32 - 1);
        let unchanged =
            Tensor::arange(0..LEVELS as i64, &self.device).unsqueeze::<4>().expand(by_level);
        let table = levels.mask_where(step.equal_elem(0), unchanged).cast(FloatDType::F32);
        let equalized = table.flatten::<3>(ROWS, COLUMNS).gather(2, bytes.flatten(ROWS, COLUMNS));
        equalized.reshape(self.shape()) + values * 0.0
    }

    /// A turn keeps a pixel's largest and smallest value, so the hue is measured in sixths times their
    /// distance. That needs no division, whose gradient would be undefined for grey.
    pub fn hsv(&self, values: Tensor<4>) -> Tensor<4> {
        let [red, green, blue] = planes(values);
        // Choosing by a mask is several times slower than this on a CPU.
        let excess =
            |one: &Tensor<4>, other: &Tensor<4>| (one.clone() - other.clone()).clamp_min(0.0);
        let gap = excess(&green, &blue);
        let (higher, lower) = (blue.clone() + gap.clone(), green.clone() - gap);
        let (over_red, under_red) = (excess(&higher, &red), excess(&red, &lower));
        let (top, bottom) = (red.clone() + over_red.clone(), red - under_red.clone());
        let chroma = over_red.clone() + under_red;
        // The hue is the distance round the circle from red, on the side of green or on that of blue.
        let side = green.greater_equal(blue).cast(FloatDType::F32) * 2.0 - 1.0;
        let hue = (higher + lower - bottom * 2.0 + over_red) * side;
        // A channel lies below the top by its peak's distance from the hue, less a sixth.
        let turns = self.floats(self.along(1, 3), |member, channel| {
            (member.number(0) - 2.0 * channel as f32 + 9.0) % 6.0 - 3.0
        });
        let from_opposite = ((chroma.clone() * turns + hue).abs() - chroma.clone() * 3.0).abs();
        let above_bottom = (from_opposite - chroma.clone()).clamp_min(0.0);
        let below_top = (chroma.clone() - above_bottom).clamp_min(0.0);
        if self
            .members
            .iter()
            .all(|member| [1, 2, 3].map(|at| member.number(at)) == [1.0, 1.0, f32::MAX])
        {
            return top - below_top;
        }
        let [saturation, value, greatest] =
            [1, 2, 3].map(|at| self.each(|member| member.number(at)));
        let new_top = (top.clone() * value).min_pair(greatest.expand(top.dims()));
        let stretch = new_top.clone() * saturation.clone()
            / top.max_pair(chroma * saturation).clamp_min(1e-12);
        new_top - below_top * stretch
    }

    pub fn gray(&self, values: Tensor<4>) -> Tensor<4> {
        weighted(values, [0, 1, 2].map(|at| self.members[0].number(at)))
            .repeat_dim(1, self.shape()[1])
    }

    /// The planes in each table, on the canvas. `area` gives their top, bottom, left and right.
    fn field(&self, area: impl Fn(Member) -> [usize; 4]) -> Tensor<4> {
        let shape @ [.., height, width] = self.shape();
        self.floats(shape, |member, at| {
            let ([top, bottom, left, right], row, x) = (area(member), at / width, at % width);
            let (channel, y) = (row / height, row % height);
            match (top..bottom).contains(&y) && (left..right).contains(&x) {
                true => {
                    member.float((channel * (bottom - top) + y - top) * (right - left) + x - left)
                }
                false => 0.0,
            }
        })
    }

    pub fn noise(&self, values: Tensor<4>) -> Tensor<4> {
        values + self.field(|member| [0, member.side(ROWS), 0, member.side(COLUMNS)])
    }

    pub fn erase(&self, values: Tensor<4>) -> Tensor<4> {
        let area = |member: Member| [1, 2, 3, 4].map(|at| member.own.numbers[at] as usize);
        let is_kept = self.any_axis(|member, axis, at| {
            let [top, bottom, left, right] = area(member);
            !if axis == ROWS { top..bottom } else { left..right }.contains(&at)
        });
        let shape = self.shape();
        let erased = if self.first().numbers[0] == 1 {
            self.field(area)
        } else {
            self.by_channel(0).expand(shape)
        };
        match is_kept {
            Some(is_kept) => erased.mask_where(is_kept.expand(shape), values),
            None => erased + values * 0.0,
        }
    }
}
