//! Images whose ops the device runs. The host sends their sources, and a program for each tensor.

use std::sync::{Arc, Mutex, PoisonError};

use burn::tensor::{DType, Device, Tensor};
use stoker_core::context::Context;
use stoker_data::collate::{BatchContext, BufferPool, Lease, Memory, check_alike};
use stoker_vision::internal::{KeptPixels, Sources, prepare_for_device};

use super::executor::{Executable, Input};
use super::memo::Memo;
use super::upload;
use crate::{Depth, Image, Layout, Result};

/// Datasets' pixels, on each device that has asked for a batch of them.
pub(super) type KeptCopies = Memo<KeptPixels, Input>;

/// One tensor of a batch.
pub(super) struct Offloaded {
    /// The batch's other views have the same.
    pixels: Arc<Mutex<Pixels>>,
    depth: Depth,
    layout: Layout,
    program: Executable,
}

#[allow(clippy::large_enum_variant, reason = "there is one for each batch")]
enum Pixels {
    Kept(KeptPixels),
    OnHost(Option<Lease>),
    Sent(Input),
}

impl Offloaded {
    pub fn of_views(
        mut views: Vec<Vec<Image>>,
        keeps_data: bool,
        pool: &BufferPool,
        batch: &BatchContext,
        device: &Device,
    ) -> Result<Vec<Self>> {
        for images in &mut views {
            check_alike(images, batch)?;
            let count = images.len();
            for (position, image) in images.iter_mut().enumerate() {
                prepare_for_device(image)
                    .map_err(|error| batch.blame(error, count, &[position]))?;
            }
        }
        if views.is_empty() {
            return Ok(Vec::new());
        }
        let sources = Sources::new(&views, keeps_data)?;
        let pixels = Arc::new(Mutex::new(match sources.kept() {
            Some(kept) => Pixels::Kept(kept),
            None => {
                // Each batch has another length, and the pool can reuse only a buffer that is long enough.
                let len = sources.byte_len().next_multiple_of(4);
                let mut buffer = pool.take(len.next_power_of_two())?;
                buffer.truncate(len);
                sources.write(buffer.bytes_mut());
                Context::note_collated_bytes(sources.byte_len());
                Pixels::OnHost(Some(buffer))
            }
        }));
        let of_view = |view| {
            let program = sources.program(view)?;
            Context::note_collated_bytes(program.size());
            let (pixels, depth, layout) = (pixels.clone(), sources.depth(), program.layout);
            Ok(Self { pixels, depth, layout, program: Executable::new(program, device) })
        };
        (0..views.len()).map(of_view).collect()
    }

    /// Gives f32 values, and their layout.
    pub fn run(self, copies: &KeptCopies, device: &Device) -> (Tensor<4>, Layout) {
        let mut pixels = self.pixels.lock().unwrap_or_else(PoisonError::into_inner);
        let input = match &mut *pixels {
            Pixels::Kept(kept) => copies.get(device, kept.clone(), || {
                let (bytes, mut words) =
                    (kept.as_ref(), vec![0.0; kept.as_ref().len().div_ceil(4)]);
                words.bytes_mut()[..bytes.len()].copy_from_slice(bytes);
                send(Box::new(words), self.depth, device)
            }),
            Pixels::OnHost(buffer) => {
                send(Box::new(buffer.take().expect("it is sent once")), self.depth, device)
            }
            Pixels::Sent(input) => input.clone(),
        };
        *pixels = Pixels::Sent(input.clone());
        (self.program.run(input), self.layout)
    }
}

/// `memory` is a whole number of words.
fn send(memory: Box<dyn Memory>, depth: Depth, device: &Device) -> Input {
    if depth == Depth::F32 {
        return Input::Floats(Tensor::from_data(
            upload::lend(memory, DType::F32),
            (device, DType::F32),
        ));
    }
    let words = Tensor::from_data(upload::lend(memory, DType::I32), (device, DType::I32));
    Input::Packed(words, if depth == Depth::U8 { 1 } else { 2 })
}
