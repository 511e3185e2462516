//! A program as a few launches of CubeCL kernels, through burn's backend extension.
//!
//! A program is cut into passes. A pass starts with an instruction that reads other pixels or needs statistics,
//! and goes on with all that need only their own pixel. One launch does a pass for every image of the
//! batch, whatever its instructions are, and reads them as data. So there are just two kernels to compile, and
//! nothing to tune.

mod encoding;
mod pass;
mod point;
mod reading;
mod statistics;

use burn::backend::tensor::{FloatTensor, IntTensor};
use burn::backend::{Backend, Dispatch, backend_extension};
use burn::tensor::{DType, Int, Shape, Tensor};
use burn_cubecl::CubeBackend;
use burn_cubecl::kernel::into_contiguous;
use burn_cubecl::ops::numeric::empty_device_dtype;
use burn_cubecl::tensor::CubeTensor;
use cubecl::calculate_cube_count_elemwise;
use cubecl::prelude::{CubeCount, CubeDim};

use self::encoding::{CHANNELS, Launches};
pub(crate) use self::encoding::{Encoded, takes};
use self::statistics::LEVELS;
use super::Input;
use crate::batch::upload;

/// The most that every device takes.
const UNITS: u32 = 256;

#[backend_extension(Cube, Fusion)]
trait RunProgram: Backend {
    #[fusion(dtype = { let _ = source; DType::F32 }, shape = Shape::new([launches.values()]))]
    fn run_on_words(
        source: IntTensor<Self>,
        program: IntTensor<Self>,
        launches: Launches,
    ) -> FloatTensor<Self>;

    #[fusion(dtype = source, shape = Shape::new([launches.values()]))]
    fn run_on_floats(
        source: FloatTensor<Self>,
        program: IntTensor<Self>,
        launches: Launches,
    ) -> FloatTensor<Self>;
}

impl RunProgram for CubeBackend {
    fn run_on_words(source: CubeTensor, program: CubeTensor, launches: Launches) -> CubeTensor {
        launch(source, program, &launches)
    }

    fn run_on_floats(source: CubeTensor, program: CubeTensor, launches: Launches) -> CubeTensor {
        launch(source, program, &launches)
    }
}

/// Every buffer is flat, since CUDA and ROCm may pad the rows of any other.
fn launch(source: CubeTensor, program: CubeTensor, launches: &Launches) -> CubeTensor {
    let (client, device, images) = (source.client.clone(), source.device.clone(), launches.images);
    let floats = |len: usize| {
        empty_device_dtype(client.clone(), device.clone(), Shape::new([len]), DType::F32)
    };
    let has_statistics = launches.passes.iter().any(|pass| pass.needs_statistics);
    let statistics = floats(if has_statistics { images * CHANNELS * LEVELS } else { 1 });
    let (mut input, mut input_slot) = (into_contiguous(source), 0);
    for (number, pass) in launches.passes.iter().enumerate() {
        let is_last = number + 1 == launches.passes.len();
        let (bounds, bytes) = (
            (launches.bounds + number * images) as u32,
            if number == 0 { launches.value_bytes } else { 4 },
        );
        if pass.needs_statistics {
            statistics::gather_statistics::launch(
                &client,
                CubeCount::Static(images as u32, CHANNELS as u32, 1),
                CubeDim::new_1d(LEVELS as u32),
                input.clone().into_buffer_arg(),
                program.clone().into_buffer_arg(),
                statistics.clone().into_buffer_arg(),
                bounds,
                images as u32,
                input_slot,
                bytes,
            );
        }
        // The device's pool reuses buffers of a few sizes best.
        let len = images * pass.values;
        let output = floats(if is_last {
            len
        } else {
            len.next_multiple_of(len.next_power_of_two().div_ceil(8))
        });
        let cube = CubeDim::new_1d(UNITS);
        pass::run_pass::launch(
            &client,
            calculate_cube_count_elemwise(&client, images * pass.pixels, cube),
            cube,
            input.into_buffer_arg(),
            program.clone().into_buffer_arg(),
            statistics.clone().into_buffer_arg(),
            output.clone().into_buffer_arg(),
            bounds,
            images as u32,
            input_slot,
            bytes,
            pass.pixels as u32,
            pass.values as u32,
            u32::from(is_last && launches.interleaves),
        );
        (input, input_slot) = (output, pass.values as u32);
    }
    input
}

impl Encoded {
    pub fn run(self, input: Input) -> Tensor<4> {
        let (Self { words, shape, mut launches }, device) = (self, input.device());
        let len = [words.len()];
        let plain = device.clone().without_autodiff();
        let program = upload::tensor::<1, Int>(words, len, (&plain, DType::I32)).into_dispatch();
        let output = Tensor::<1>::from_dispatch(match input {
            Input::Packed(words, bytes) => {
                launches.value_bytes = bytes as u32;
                Dispatch::run_on_words(words.without_autodiff().into_dispatch(), program, launches)
            }
            Input::Floats(values) => Dispatch::run_on_floats(
                values.without_autodiff().into_dispatch(),
                program,
                launches,
            ),
            Input::Images(images) => {
                let values = images.without_autodiff().flatten::<1>(0, 3);
                Dispatch::run_on_floats(values.into_dispatch(), program, launches)
            }
        });
        let output = output.reshape(shape);
        match device.gradient_checkpointing_strategy() {
            Some(strategy) => output.autodiff().with_gradient_checkpointing_strategy(strategy),
            None => output,
        }
    }
}
