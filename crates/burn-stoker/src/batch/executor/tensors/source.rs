//! From the values that were sent to f32 images.

use burn::tensor::{FloatDType, Tensor};

use super::group::{COLUMNS, Group, ROWS};
use crate::batch::executor::Input;

impl Group<'_> {
    pub fn load(&self, input: &Input) -> Tensor<4> {
        let shape = self.shape();
        let offsets = |axis: usize| {
            self.ints(self.along(axis, shape[axis]), |step, at| {
                let start = if axis == 1 { step.own.numbers[0] as usize } else { 0 };
                start + at.min(step.side(axis) - 1) * step.own.numbers[axis] as usize
            })
        };
        let indices = (offsets(1) + offsets(ROWS) + offsets(COLUMNS)).flatten::<1>(0, 3);
        let (words, per_word, bits) = match input.clone() {
            Input::Packed(words, bytes) => (words, (4 / bytes).ilog2(), 8 * bytes as i32),
            Input::Floats(values) => return values.select(0, indices).reshape(shape),
            Input::Images(images) => {
                return images.flatten::<1>(0, 3).select(0, indices).reshape(shape);
            }
        };
        let (dtype, shifts) =
            (indices.dtype(), indices.clone().bitwise_and_scalar((1 << per_word) - 1) * bits);
        let words = words.select(0, indices.bitwise_right_shift_scalar(per_word)).cast(dtype);
        let values = words.bitwise_right_shift(shifts).bitwise_and_scalar((1 << bits) - 1);
        values.cast(FloatDType::F32).reshape(shape)
    }
}
