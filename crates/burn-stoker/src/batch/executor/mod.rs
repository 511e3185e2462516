//! Runs a [`Program`] on a device.
//!
//! `tensors` needs only burn's operations, so it runs anywhere, and has gradients. `kernel` does the same in a
//! few launches of CubeCL kernels, where there are no gradients to keep.

mod input;
#[cfg(all(feature = "fusion", any(feature = "wgpu", feature = "cuda")))]
mod kernel;
mod tensors;

use burn::tensor::{Device, Tensor};
use stoker_vision::internal::Program;

pub(crate) use self::input::Input;

/// A program, in the form that its device takes. Making it needs only the host.
pub(crate) enum Executable {
    Tensors(Program),
    #[cfg(all(feature = "fusion", any(feature = "wgpu", feature = "cuda")))]
    Kernel(kernel::Encoded),
}

impl Executable {
    /// For an input that needs no gradient.
    pub fn new(program: Program, _device: &Device) -> Self {
        #[cfg(all(feature = "fusion", any(feature = "wgpu", feature = "cuda")))]
        if super::backend::Backend::of(_device).is_cubecl() && kernel::takes(&program) {
            return Self::Kernel(kernel::Encoded::new(program));
        }
        Self::Tensors(program)
    }

    pub fn for_tensor(program: Program, input: &Tensor<4>) -> Self {
        #[cfg(feature = "fusion")]
        if input.is_tracked() {
            return Self::Tensors(program);
        }
        Self::new(program, &input.device())
    }

    /// Gives f32 values in the program's layout.
    pub fn run(self, input: Input) -> Tensor<4> {
        match self {
            Self::Tensors(program) => tensors::run(&program, input),
            #[cfg(all(feature = "fusion", any(feature = "wgpu", feature = "cuda")))]
            Self::Kernel(encoded) => encoded.run(input),
        }
    }
}
