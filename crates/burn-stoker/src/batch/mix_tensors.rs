//! Mixing burn's tensors that are already on their device.

use burn::tensor::{FloatDType, Int, Tensor};

use super::mix::plan::Plan;
use super::mix::{CutMix, MixUp, MixUpOrCutMix, Mixer, pixels};
use super::upload;
use crate::failure::argument;
use crate::{Layout, Result, Size};

impl Mixer {
    fn apply_to_tensor(
        &self,
        images: Tensor<4>,
        labels: Tensor<1, Int>,
    ) -> Result<(Tensor<4>, Tensor<2>)> {
        self.validate()?;
        let ([count, _, height, width], device) = (images.dims(), images.device());
        if labels.dims() != [count] || images.dims().contains(&0) {
            return Err(argument(format!(
                "the images have the shape {:?}, and there are {} labels; give some images, and a label for each",
                images.dims(),
                labels.dims()[0]
            )));
        }
        let plan = Plan::draw(self, count, Size::new(height, width), &[], false);
        let classes = Tensor::arange(0..self.num_classes as i64, &device).unsqueeze::<2>();
        let (labels, shape) = (labels.cast(classes.dtype()), [count, self.num_classes]);
        let own = labels.unsqueeze_dim::<2>(1).expand(shape).equal(classes.expand(shape)).float();
        let shares = Vec::from_iter((0..count).map(|position| plan.own_share(position)));
        let targets =
            pixels::with_partners(&plan, own, upload::tensor(shares, [count, 1], &device));
        let targets =
            targets * (1.0 - self.label_smoothing) + self.label_smoothing / self.num_classes as f64;
        let dtype = images.dtype();
        let images = pixels::on_device(&plan, images.cast(FloatDType::F32), Layout::Chw);
        Ok((images.cast(dtype), targets))
    }
}

macro_rules! mixing_tensors {
    ($($name:ident),*) => {$(
        impl $name {
            /// Mixes `[batch, channels, height, width]` images that are already on their device, with draws from
            /// [`random::rng`](crate::random::rng). The labels are not read back, so one past the classes gets no share.
            pub fn apply_to_tensor(&self, images: Tensor<4>, labels: Tensor<1, Int>) -> Result<(Tensor<4>, Tensor<2>)> {
                self.0.apply_to_tensor(images, labels).map_err(|error| error.with_context(stringify!($name)))
            }
        }
    )*};
}

mixing_tensors!(MixUp, CutMix, MixUpOrCutMix);
