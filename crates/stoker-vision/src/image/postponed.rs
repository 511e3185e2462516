//! Leaving an image's ops to a device.
//!
//! Steps draw as ever, and the image follows their sizes and types, but only lists the ops. Whatever asks
//! for its pixels makes the host run that list after all. So a step that no device can run needs no
//! special care: it runs on the host, after every step before it.

use std::mem::replace;
use std::sync::Arc;

use smallvec::SmallVec;
use stoker_core::context::Context;
use stoker_core::offload::Reason;

use super::plan::{Color, Eraser, Filter, Op};
use super::source::{Pending, Postponed, Source, Work};
use super::{Extent, Fused, Image, Maker, Raster, Size};
use crate::failure::incompatible;
use crate::{Depth, Error, Layout, Result};

/// An input of up to this many pixels is cheap to send, whatever becomes of it.
const SMALL_PIXELS: usize = 1 << 16;
/// Past this many times its output's pixels, an input takes more bytes than the finished floats.
const MAX_SHRINKAGE: usize = 4;
/// A larger image is not held whole for the sake of its crops, since a batch of them would take too much memory.
const MAX_WHOLE_PIXELS: usize = 1 << 20;

/// Where an image's ops are run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Executor {
    Host,
    /// The device of the sample's batch, as far as it can.
    Device,
    /// The device of a tensor that the image stands in for. The host never has the pixels.
    Tensor,
}

fn is_too_large(input_pixels: usize, output: Size) -> bool {
    input_pixels > SMALL_PIXELS.max(output.pixels().saturating_mul(MAX_SHRINKAGE))
}

fn refused_on_tensor(reason: Reason) -> Error {
    incompatible(format!(
        "{reason}, so it cannot run on a tensor; run it in the dataset's pipeline, or leave it out"
    ))
}

/// An image that takes the place of one of a tensor's, so that steps can draw for it.
pub fn stand_in([channels, height, width]: [usize; 3], depth: Depth) -> Result<Image> {
    let values = channels.saturating_mul(height).saturating_mul(width);
    let extent = Extent::checked(1, [channels, height, width], Layout::Chw, values)?;
    let refuse = |_: &_| Err(refused_on_tensor(Reason::ReadsPixels));
    let mut image = Image::pending(extent, depth, Maker::Step, refuse);
    image.state.metadata.executor = Executor::Tensor;
    Ok(image)
}

/// Does the host's share of the work on an image, which is all of it if no ops were postponed.
#[inline]
pub fn prepare_for_device(image: &mut Image) -> Result<()> {
    if image.postponed().is_none() {
        image.load()?;
    }
    // Only a step that has run on the host leaves a table.
    if image.state.fused.table.is_some() {
        image.load()?;
        image.apply_table();
    }
    Ok(())
}

/// Makes the host run any ops that were postponed.
pub fn run_postponed(image: &mut Image) -> Result<()> {
    if image.postponed().is_some() { image.load() } else { Ok(()) }
}

impl Image {
    #[inline]
    pub(super) fn postpones(&self) -> bool {
        self.state.metadata.executor != Executor::Host
    }

    #[inline]
    pub(super) fn postponed(&self) -> Option<&Postponed> {
        match &self.state.source {
            Source::Pending(Pending { work: Work::Postponed(postponed), .. }) => Some(postponed),
            _ => None,
        }
    }

    /// Follows the thread's loader, before a pipeline runs.
    #[inline]
    pub(crate) fn choose_executor(&mut self) {
        let metadata = &mut self.state.metadata;
        if metadata.executor != Executor::Tensor {
            metadata.executor =
                Context::with_offload(|_| Executor::Device).unwrap_or(Executor::Host);
            metadata.host_reason = None;
        }
    }

    /// For an image that a step has made from scratch, out of one with this executor.
    pub(super) fn continue_with(&mut self, executor: Executor) -> Result<()> {
        if executor == Executor::Tensor {
            return Err(refused_on_tensor(Reason::NewImage));
        }
        self.state.metadata.executor = executor;
        self.note_host(Reason::NewImage);
        Ok(())
    }

    /// The first reason that a step gives is the one that counts.
    #[inline]
    pub(super) fn note_host(&mut self, reason: Reason) {
        if self.state.metadata.executor == Executor::Device {
            self.state.metadata.host_reason.get_or_insert(reason);
        }
    }

    /// Tells the loader if the step that has just ended ran on the host.
    #[inline(always)]
    pub(crate) fn report_host<'a>(&mut self, name: impl FnOnce() -> &'a str) {
        if self.state.metadata.host_reason.is_some() {
            self.tell_loader(name());
        }
    }

    #[cold]
    fn tell_loader(&mut self, step: &str) {
        if let Some(reason) = self.state.metadata.host_reason.take() {
            Context::with_offload(|offload| offload.note(step, reason));
        }
    }

    /// Keeps views from trimming the source that they share, so that it is sent once.
    pub(crate) fn share_source(&mut self) {
        if self.postpones()
            && let Source::Pixels(pixels) = &mut self.state.source
        {
            pixels.is_kept |= pixels.extent.pixels() <= MAX_WHOLE_PIXELS;
        }
    }

    /// Postponing an op reads the image as it now is, but the host may find that it needs only a window of it.
    #[inline]
    pub(super) fn postpones_op(&mut self) -> bool {
        let is_large = |image: &Self| {
            image.maker() == Some(Maker::Windows) && image.size().pixels() > MAX_WHOLE_PIXELS
        };
        if self.postpones() && is_large(self) {
            self.note_host(Reason::LargeInput);
            return false;
        }
        self.postpones()
    }

    /// Refuses an image that a step has put in the place of a stand-in.
    pub(super) fn require_stand_in(&self) -> Result<()> {
        match self.state.metadata.executor {
            Executor::Tensor => Ok(()),
            _ => Err(refused_on_tensor(Reason::NewImage).with_context("a step")),
        }
    }

    pub(super) fn device_can_resize_to(&mut self, size: Size) -> bool {
        let is_large = self.state.metadata.executor == Executor::Device
            && is_too_large(self.size().pixels(), size);
        if is_large {
            self.note_host(Reason::LargeInput);
        }
        !is_large
    }

    /// At the end of a pipeline: whether the image has ops that a device should run.
    pub(super) fn is_left_to_device(&self) -> bool {
        let (Executor::Device, postponed) = (self.state.metadata.executor, self.postponed()) else {
            return true;
        };
        let Some(Postponed { source, most_pixels, .. }) = postponed else { return false };
        let floats = source.pixels().filter(|pixels| pixels.depth == Depth::F32);
        let is_finite = |pixels: &Raster| {
            pixels.values::<f32>().iter().fold(true, |all, value| all & value.is_finite())
        };
        let reason = match floats.is_none_or(is_finite) {
            false => Reason::NotFinite,
            true if is_too_large(*most_pixels, self.size()) => Reason::LargeInput,
            true => return true,
        };
        Context::with_offload(|offload| offload.note("the last step", reason));
        false
    }

    /// Makes room for fused ops that cannot join those which are pending.
    pub(super) fn flush(&mut self) -> Result<()> {
        if self.postpones() { self.postpone(None, self.size()) } else { self.render().map(drop) }
    }

    /// Gives whether it has. Otherwise the op is for `execute`, which fuses it, or runs it on the host. The
    /// checks that the host's kernels make are made here, so that both give the same errors.
    pub(super) fn try_to_postpone(&mut self, op: &Op) -> Result<bool> {
        match op {
            Op::Filter(Filter::Jpeg(_)) | Op::Linear(..) => {
                return self.leave_to_host().map(|()| false);
            }
            Op::Color(Color::Rgb) => return Ok(false),
            // The host may keep a curve pending, and so still decode at a reduced scale for a later resize.
            Op::Color(_) if self.maker() == Some(Maker::File { may_reduce: true }) => {
                self.note_host(Reason::LargeInput);
                return Ok(false);
            }
            Op::Color(Color::Gray(_)) => {
                self.drop_alpha()?;
                if self.channels() == 1 {
                    return Ok(false);
                }
                self.require_unnormalized()?;
            }
            Op::Convert(depth, _) if ![Depth::F32, self.depth()].contains(depth) => {
                self.require_unnormalized()?;
            }
            Op::Erase(_, Eraser::Fill(fill)) => drop(fill.resolve(self.channels(), self.depth())?),
            Op::Color(_) | Op::Filter(_) | Op::Noise { .. } | Op::Erase(..) => {}
            _ => return Ok(false),
        }
        self.postpone(Some(op.clone()), self.size()).map(|()| true)
    }

    /// For a step that no device can run.
    pub(super) fn leave_to_host(&mut self) -> Result<()> {
        if self.state.metadata.executor == Executor::Tensor {
            return Err(refused_on_tensor(Reason::HostOnly));
        }
        self.note_host(Reason::HostOnly);
        Ok(())
    }

    /// Lists the fused ops and then `op`, whose output has `size`.
    pub(super) fn postpone(&mut self, op: Option<Op>, size: Size) -> Result<()> {
        if self.state.metadata.executor == Executor::Device {
            prepare_for_device(self)?;
            if self.postponed().is_none() {
                self.load_and_trim()?;
            }
        }
        let (channels, depth) = match op {
            Some(Op::Color(Color::Gray(channels))) => (channels, self.depth()),
            Some(Op::Convert(depth, _)) => (self.channels(), depth),
            _ => (self.channels(), self.depth()),
        };
        let Size { height, width } = size;
        let extent = Extent { height, width, channels, order: self.layout() };
        let pixels = self.size().pixels().max(size.pixels());
        let state = &mut *self.state;
        let stage = (replace(&mut state.fused, Fused::identity(extent)), op);
        if let Source::Pending(pending) = &mut state.source
            && let Work::Postponed(postponed) = &mut pending.work
        {
            let postponed = Arc::make_mut(postponed);
            postponed.stages.push(stage);
            postponed.most_pixels = postponed.most_pixels.max(pixels);
            (pending.extent, pending.depth) = (extent, depth);
            return Ok(());
        }
        let source = state.source.clone();
        let postponed =
            Postponed { source, stages: SmallVec::from_iter([stage]), most_pixels: pixels };
        let (work, maker) = (Work::Postponed(Arc::new(postponed)), Maker::Step);
        state.source =
            Source::Pending(Pending { work, maker, extent, depth, is_transposed: false });
        Ok(())
    }
}
