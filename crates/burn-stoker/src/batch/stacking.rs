//! Putting images side by side in one canvas.

use std::path::PathBuf;
use std::sync::Arc;

use burn::tensor::Device;
use stoker_vision::internal::{finish_alike, render_batch, unfinished};

use super::canvas::{Canvas, Form};
use super::context::{blame, take_sheet};
use super::pool::BufferPool;
use super::sheet::Slot;
use crate::failure::{argument, incompatible};
use crate::tensor::require_floats;
use crate::{Depth, Image, Result, Setting, seat};

/// Smaller images are rendered faster all together, when each can fetch the next into the cache.
const MIN_VALUES_AHEAD: usize = 16 << 10;

#[derive(Debug, Clone, Default)]
pub(super) struct Stacker(BufferPool);

impl Stacker {
    /// Decodes a sample's `views`, and renders the large ones into their slots in the `form` that
    /// is given for each, if any is.
    #[inline]
    pub fn prepare(
        &self,
        views: &mut [Image],
        slot: Slot,
        form: impl Fn(&Image) -> Option<Form>,
    ) -> Result<()> {
        seat::note_images(views);
        let prepare_one = |(view, image): (usize, &mut Image)| {
            image.load()?;
            if image.height() * image.width() * image.channels() >= MIN_VALUES_AHEAD
                && image.depth() == Depth::F32
                && let Some(form) = form(image)
            {
                slot.render(view, image, form, &self.0)?;
            }
            Ok(())
        };
        seat::finishing(|| views.iter_mut().enumerate().try_for_each(prepare_one))
    }

    /// The canvas of one view's `images`, which must be [alike](check_alike). For bytes, they must
    /// [be bytes](are_bytes).
    pub fn stack(
        &self,
        images: Vec<Image>,
        view: usize,
        form: Form,
        indices: &[usize],
        device: &Device,
    ) -> Result<Canvas> {
        let sheet = take_sheet(view).filter(|sheet| sheet.holds(&images, form));
        if let Some(sheet) = sheet {
            drop(images);
            return Ok(Arc::into_inner(sheet)
                .expect("only its images shared the sheet")
                .into_canvas());
        }
        let [a, b, c] = images[0].shape();
        let mut canvas = Canvas::new([images.len(), a, b, c], form, device, &self.0)?;
        let rendered = match form {
            Form::Floats(_) => render_batch::<f32>(images.iter(), canvas.values_mut()),
            Form::Bytes => {
                let bytes: Vec<_> = images.iter().filter_map(unfinished).collect();
                render_batch::<u8>(bytes.iter(), canvas.values_mut())
            }
        };
        rendered.map_err(|(position, error)| blame(error, indices, &[position]))?;
        Ok(canvas)
    }
}

/// Whether the images are bytes that share a scale and a shift.
pub(super) fn are_bytes(images: &[Image]) -> bool {
    images.iter().all(|image| finish_alike(image, &images[0]) && unfinished(image).is_some())
}

pub(super) fn paths_of(images: &[Image]) -> Vec<Option<PathBuf>> {
    images.iter().map(|image| image.path().map(PathBuf::from)).collect()
}

/// Gives the first image, if all are f32 and of its shape.
pub(super) fn check_alike<'a>(images: &'a [Image], indices: &[usize]) -> Result<&'a Image> {
    let first = images
        .first()
        .ok_or_else(|| argument("a batch needs at least one sample; give it some"))?;
    for (position, image) in images.iter().enumerate() {
        require_floats(image).map_err(|error| blame(error, indices, &[position]))?;
        require_alike(first, image).map_err(|error| blame(error, indices, &[0, position]))?;
    }
    Ok(first)
}

#[inline]
fn require_alike(first: &Image, other: &Image) -> Result<()> {
    let (difference, fix, settings): (_, _, &[_]) = if first.size() != other.size() {
        (
            format!("{} and {} pixels", first.size(), other.size()),
            "add Resize with a height and a width, or a crop, to the pipeline, or set {}",
            &[Setting::PadToMultiple],
        )
    } else if first.channels() != other.channels() {
        (
            format!("{} and {} channels", first.channels(), other.channels()),
            "add Rgb or Grayscale to the pipeline",
            &[],
        )
    } else if first.layout() != other.layout() {
        (
            format!("layouts {:?} and {:?}", first.layout(), other.layout()),
            "add ToTensor to the pipeline",
            &[],
        )
    } else {
        return Ok(());
    };
    let files = first.path().zip(other.path()).map_or(String::new(), |(first, other)| {
        format!(" ({} and {})", first.display(), other.display())
    });
    Err(incompatible(format!("images of {difference} cannot share a batch{files}"))
        .with_fix(fix, settings))
}
