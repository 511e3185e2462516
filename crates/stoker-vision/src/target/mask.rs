use super::{Canvas, Dense, Geometry, Move};
use crate::failure::incompatible;
use crate::image::{Extent, Maker, Raster, Region, is_in_windows};
use crate::{Depth, Error, ErrorKind, Image, IntoImage, Layout, Result, Setting, Size};

/// A class id for each pixel. It moves with its image, always by the nearest pixel, and no colour
/// step touches it.
///
/// ```
/// # extern crate stoker_vision as burn_stoker;
/// # use burn_stoker::{target::*, transform::*, *};
/// let mask = Mask::new(ndarray::array![[1u8, 2]])?.fill(255);
/// let (_, mask) = Pad::new([1, 0]).apply_with(ndarray::array![[9u8, 9]], mask)?;
/// assert_eq!(mask.image().to_vec::<u8>()?, [255, 1, 2, 255]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Mask {
    pub(crate) ids: Dense,
    fill: u16,
}

impl Mask {
    /// A mask from `u8` or `u16` ids. Open a file with [`ColorMode::ClassIds`](crate::ColorMode).
    /// Several channels are several masks. If there is one for each of the [`Boxes`](super::Boxes)
    /// beside it, each is dropped with its box.
    pub fn new(ids: impl IntoImage) -> Result<Self> {
        let image = ids.into_image()?;
        if image.depth() == Depth::F32 {
            return Err(image.blame(incompatible(
                "a mask holds class ids, but this one is f32; give u8 or u16",
            )));
        }
        Ok(Self { ids: Dense::values(image)?, fill: 0 })
    }

    /// A mask from a picture in which each class has a colour. Several colours may share a class.
    ///
    /// # Errors
    /// If the picture is not `u8` RGB, or has a colour that `classes` lacks.
    pub fn from_colors(picture: impl IntoImage, classes: &[([u8; 3], u16)]) -> Result<Self> {
        let picture = picture.into_image()?.with_layout(Layout::Hwc);
        if (picture.depth(), picture.channels()) != (Depth::U8, 3) {
            let cause = "a mask of colours has three channels of u8; save it as RGB";
            return Err(picture.blame(Error::new(ErrorKind::BadFile, cause)));
        }
        let is_narrow = classes.iter().all(|&(_, id)| id <= u8::MAX.into());
        let depth = if is_narrow { Depth::U8 } else { Depth::U16 };
        let (extent, classes) =
            (Extent { channels: 1, ..picture.extent(Layout::Hwc) }, classes.to_vec());
        let colors = picture.clone();
        let mut image = Image::pending(extent, depth, Maker::Step, move |region| {
            let mut ids = ids_of(colors.clone(), region, &classes)?;
            ids.convert_depth(depth, 1.0)?;
            Ok((ids.render()?.clone(), region.corner()))
        });
        (image.state.metadata.path, image.state.metadata.notes) =
            (picture.state.metadata.path.clone(), picture.state.metadata.notes.clone());
        if !is_in_windows(&picture) {
            image.load()?;
        }
        Self::new(image)
    }

    /// The id of pixels that come from outside the mask, such as the one that the loss ignores.
    /// The default is 0.
    #[must_use]
    pub fn fill(self, fill: u16) -> Self {
        Self { ids: self.ids.fill(fill), fill }
    }

    /// The id that [`fill`](Self::fill) set.
    pub fn fill_id(&self) -> u16 {
        self.fill
    }

    /// The ids.
    pub fn image(&self) -> &Image {
        &self.ids.image
    }
}

impl Geometry for Mask {
    fn canvas_mut(&mut self) -> &mut Canvas {
        self.ids.canvas_mut()
    }

    fn follow(&mut self, change: &Move, canvas: Size) -> Result<()> {
        self.ids.follow(change, canvas)
    }

    fn dense(&mut self) -> Option<&mut Dense> {
        Some(&mut self.ids)
    }

    /// An image cannot have no channels, so an empty one is left when every object is dropped.
    fn keep(&mut self, is_kept: &[bool]) -> Result<()> {
        let image = &mut self.ids.image;
        if image.channels() == 1 || image.channels() != is_kept.len() {
            return Ok(());
        }
        let all = image.render_as(Layout::Chw)?;
        let channels = is_kept.iter().filter(|&&is_kept| is_kept).count().max(1);
        let (extent, pixels) = (Extent { channels, ..all.extent }, all.extent.pixels());
        let kept = with_pixel!(all.depth, P => Raster::build(extent, |output: &mut [P]| {
            output.fill(P::default());
            let planes = all.values().chunks_exact(pixels).zip(is_kept).filter(|(_, is_kept)| **is_kept);
            output.chunks_exact_mut(pixels).zip(planes).for_each(|(output, (plane, _))| output.copy_from_slice(plane));
        }));
        image.replace(kept);
        Ok(())
    }
}

fn ids_of(picture: Image, region: &Region, classes: &[([u8; 3], u16)]) -> Result<Image> {
    let ([top, left], size) = (region.corner(), region.size());
    let colors = picture.crop(top, left, size)?.to_vec::<u8>()?;
    let mut ids = Vec::with_capacity(size.pixels());
    for run in colors.as_chunks::<3>().0.chunk_by(|a, b| a == b) {
        let Some(&(_, id)) = classes.iter().find(|(color, _)| *color == run[0]) else {
            let ([red, green, blue], row, column) =
                (run[0], top + ids.len() / size.width, left + ids.len() % size.width);
            let cause = format!(
                "the colour #{red:02x}{green:02x}{blue:02x} at row {row}, column {column} has no class"
            );
            return Err(Error::new(ErrorKind::BadFile, cause)
                .with_fix("add it to {}", [Setting::MaskColors]));
        };
        ids.resize(ids.len() + run.len(), id);
    }
    Image::from_vec(ids, [size.height, size.width, 1], Layout::Hwc)
}
