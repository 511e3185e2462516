use crate::failure::incompatible;
use crate::image::Move;
use crate::image::trail::Moment;
use crate::{Depth, Error, ErrorKind, Image, Interpolation, IntoImage, Layout, Result, Setting};

/// A class id for each pixel. It moves with its image, always by the nearest pixel, and no colour
/// step touches it.
#[derive(Debug)]
pub struct Mask {
    image: Image,
    fill: u16,
    pub(super) made: Moment,
}

impl Clone for Mask {
    fn clone(&self) -> Self {
        let mut image = self.image.clone();
        super::footprint::visit_clone(&mut image);
        Self { image, ..*self }
    }
}

impl Mask {
    /// A mask from `u8` or `u16` ids. Open a file with [`ColorMode::ClassIds`](crate::ColorMode).
    /// Several channels are several masks, such as one for each object.
    pub fn new(ids: impl IntoImage) -> Result<Self> {
        let image = ids.into_image()?;
        if image.depth() == Depth::F32 {
            return Err(image.blame(incompatible(
                "a mask holds class ids, but this one is f32; give u8 or u16",
            )));
        }
        Ok(Self { image, fill: 0, made: Moment::now() })
    }

    /// A mask from a picture in which each class has a colour. Several colours may share a class.
    ///
    /// # Errors
    /// If the picture is not `u8` RGB, or has a colour that `classes` lacks.
    pub fn from_colors(picture: impl IntoImage, classes: &[([u8; 3], u16)]) -> Result<Self> {
        let picture = picture.into_image()?.with_layout(Layout::Hwc);
        let refuse = |cause: String| picture.blame(Error::new(ErrorKind::BadFile, cause));
        if (picture.depth(), picture.channels()) != (Depth::U8, 3) {
            return Err(refuse(
                "a mask of colours has three channels of u8; save it as RGB".into(),
            ));
        }
        let (colors, width) = (picture.to_vec::<u8>()?, picture.width());
        let mut ids = Vec::with_capacity(colors.len() / 3);
        for run in colors.as_chunks::<3>().0.chunk_by(|a, b| a == b) {
            let Some(&(_, id)) = classes.iter().find(|(color, _)| *color == run[0]) else {
                let ([red, green, blue], row, column) =
                    (run[0], ids.len() / width, ids.len() % width);
                let cause = format!(
                    "the colour #{red:02x}{green:02x}{blue:02x} at row {row}, column {column} has no class"
                );
                return Err(refuse(cause).with_fix("add it to {}", [Setting::MaskColors]));
            };
            ids.resize(ids.len() + run.len(), id);
        }
        let mut image = Image::from_vec(ids, [picture.height(), width, 1], Layout::Hwc)?;
        if classes.iter().all(|&(_, id)| id <= u8::MAX.into()) {
            image.convert_depth(Depth::U8, 1.0)?;
        }
        (image.state.carried.path, image.state.carried.notes) =
            (picture.state.carried.path.clone(), picture.state.carried.notes.clone());
        Self::new(image)
    }

    setters! {
        /// The id of pixels that come from outside the mask, such as the one that the loss ignores.
        /// The default is 0.
        fill: u16;
    }

    /// The id that [`fill`](Self::fill) set.
    pub fn fill_id(&self) -> u16 {
        self.fill
    }

    /// The ids.
    pub fn image(&self) -> &Image {
        &self.image
    }

    pub(super) fn settle(&mut self) -> Result<()> {
        crate::image::settle(&mut self.image)
    }

    pub(super) fn follow(&mut self, change: Move) -> Result<()> {
        let mut image = self.image.clone();
        let moved = match change {
            Move::Crop { top, left, size } => image.crop(top, left, size),
            Move::Pad(padding, mode) => image.pad(padding, mode, &self.fill.into()).map(|()| image),
            Move::FlipHorizontal => Ok(image.flip_horizontal()),
            Move::FlipVertical => Ok(image.flip_vertical()),
            Move::Resize(size) => image.resize(size, Interpolation::NearestExact),
            Move::Warp(warp) => image.warp(warp, Interpolation::NearestExact, &self.fill.into()),
        };
        self.image = moved.map_err(|error| error.with_context("the mask"))?;
        Ok(())
    }
}
