use burn_stoker::inspect::AnyTarget;
use burn_stoker::target::{Instances, Mask};
use burn_stoker::transform::{ToDtype, ToTensor, Transform};
use burn_stoker::{Depth, Image, Interpolation, Layout, Result, Size};

/// The longest side at which a sample is shown.
pub(super) const CELL: usize = 168;

/// A sample at the size at which it is shown.
pub(super) struct Cell {
    /// Three for each pixel, scaled as ToTensor scales them.
    pub values: Vec<f32>,
    pub shown: Size,
    /// For each pixel, the class whose mask covers it.
    pub tints: Vec<Option<usize>>,
    pub size: Size,
    pub depth: Depth,
    pub target: AnyTarget,
}

impl Cell {
    pub fn new((image, target): (Image, AnyTarget)) -> Result<Self> {
        let (size, depth, longer) =
            (image.size(), image.depth(), image.height().max(image.width()));
        // A whole factor keeps an enlarged image's pixels square and alike.
        let (side, interpolation) = match CELL / longer {
            0 => (CELL, Interpolation::Bilinear),
            factor => (factor * longer, Interpolation::NearestExact),
        };
        let shown =
            Size::from([size.height, size.width].map(|each| (each * side).div_ceil(longer)));
        let floats =
            ToTensor::new().layout(Layout::Hwc).apply(image.resize(shown, interpolation)?)?;
        let rgb = |pixel: &[f32]| pixel.first_chunk().copied().unwrap_or([pixel[0]; 3]);
        let values = floats.to_vec()?.chunks_exact(floats.channels()).flat_map(rgb).collect();
        let tints = match &target {
            AnyTarget::Mask(mask) => tints_of_classes(mask, shown)?,
            AnyTarget::Instances(instances) => tints_of_objects(instances, shown)?,
            _ => Vec::new(),
        };
        Ok(Self { values, shown, tints, size, depth, target })
    }

    /// The row and the column at which a place in the sample is shown.
    pub fn place_of(&self, [x, y]: [f32; 2]) -> [usize; 2] {
        [(y, self.size.height, self.shown.height), (x, self.size.width, self.shown.width)].map(
            |(at, side, shown)| ((at * shown as f32 / side as f32).round() as usize).min(shown),
        )
    }
}

fn tints_of_classes(mask: &Mask, size: Size) -> Result<Vec<Option<usize>>> {
    let resized = mask.image().clone().resize(size, Interpolation::NearestExact)?;
    let ids = ToDtype::new(Depth::U16).apply(resized.with_layout(Layout::Chw))?.to_vec::<u16>()?;
    Ok(ids.into_iter().map(|id| (id > 0).then_some(id.into())).collect())
}

fn tints_of_objects(instances: &Instances, size: Size) -> Result<Vec<Option<usize>>> {
    let mut tints = vec![None; size.height * size.width];
    for object in instances.objects() {
        let Some(mask) = object.mask() else { continue };
        let pixels = mask.to_image()?.resize(size, Interpolation::NearestExact)?.to_vec::<u8>()?;
        tints
            .iter_mut()
            .zip(pixels)
            .filter(|&(_, is_inside)| is_inside > 0)
            .for_each(|(tint, _)| *tint = Some(object.label()));
    }
    Ok(tints)
}
