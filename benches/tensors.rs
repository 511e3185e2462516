//! `apply_to_tensor`, as a contender of `tensors.py`.
//!
//! usage: tensors DEVICE PIPELINE.toml BATCH SIDE [gradients]

use std::time::Instant;

use burn::tensor::{Distribution, Tensor};
use burn_stoker::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let [device, pipeline, batch, side, rest @ ..] = &arguments[..] else {
        return Err("run it through benches/tensors.py".into());
    };
    let (pipeline, batch, side) = (Compose::load(pipeline)?, batch.parse()?, side.parse()?);
    let (device, has_gradients) = (burn_stoker::device_by_name(device)?, !rest.is_empty());
    let device = if has_gradients { device.autodiff() } else { device };
    let images = Tensor::<4>::random([batch, 3, side, side], Distribution::Default, &device);
    let step = || {
        let input = if has_gradients { images.clone().require_grad() } else { images.clone() };
        let output = pipeline.apply_to_tensor(input).expect("the pipeline failed");
        if has_gradients {
            output.sum().backward();
        }
        device.sync().expect("the device failed");
        std::iter::once(batch)
    };
    stoker_benches::take_turns(Instant::now(), step);
    Ok(())
}
