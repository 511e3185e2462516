//! From the values that were sent to f32 images.

use burn::tensor::{FloatDType, Int, Tensor};

use super::group::{COLUMNS, Group, ROWS};

impl Group<'_> {
    pub fn load_floats(&self, values: &Tensor<1>) -> Tensor<4> {
        values.clone().select(0, self.source_indices()).reshape(self.shape())
    }

    /// `words` hold integers of so many `bytes` each.
    pub fn unpack(&self, words: &Tensor<1, Int>, bytes: usize) -> Tensor<4> {
        let (indices, per_word, bits) =
            (self.source_indices(), (4 / bytes).ilog2(), 8 * bytes as i32);
        let (dtype, shifts) =
            (indices.dtype(), indices.clone().bitwise_and_scalar((1 << per_word) - 1) * bits);
        let words =
            words.clone().select(0, indices.bitwise_right_shift_scalar(per_word)).cast(dtype);
        let values = words.bitwise_right_shift(shifts).bitwise_and_scalar((1 << bits) - 1);
        values.cast(FloatDType::F32).reshape(self.shape())
    }

    /// Where each value of the output lies among those that were sent.
    fn source_indices(&self) -> Tensor<1, Int> {
        let shape = self.shape();
        let offsets = |axis: usize| {
            self.ints(self.along(axis, shape[axis]), |member, at| {
                let start = if axis == 1 { member.own.numbers[0] as usize } else { 0 };
                start + at.min(member.side(axis) - 1) * member.own.numbers[axis] as usize
            })
        };
        (offsets(1) + offsets(ROWS) + offsets(COLUMNS)).flatten(0, 3)
    }
}
