//! The numbers that a batch takes from one image's objects.

use super::{Instance, Instances};
use crate::failure::incompatible;
use crate::target::BoxFormat;
use crate::{Result, Size};

/// What [`FormatInstances`](crate::transform::FormatInstances) has set.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Output {
    pub format: BoxFormat,
    pub is_normalized: bool,
    pub mask_stride: Option<usize>,
}

impl Default for Output {
    fn default() -> Self {
        Self { format: BoxFormat::Xyxy, is_normalized: false, mask_stride: None }
    }
}

/// What a batch divides x and y by.
fn units(instances: &Instances) -> [f32; 2] {
    let Size { height, width } = instances.canvas();
    if instances.output.is_normalized { [width as f32, height as f32] } else { [1.0; 2] }
}

/// The box of `object`, which is one of `instances`.
pub fn batch_box(instances: &Instances, object: &Instance) -> [f32; 4] {
    let (numbers, units) = (object.coordinates(instances.output.format), units(instances));
    std::array::from_fn(|at| numbers[at] / units[at % 2])
}

/// An object's key points as a batch has them. Those that are not labelled, or have left the image, are zeros.
pub fn batch_key_points(instances: &Instances, object: &Instance) -> Vec<[f32; 3]> {
    let [across, down] = units(instances);
    let scaled = move |&[x, y, visibility]: &[f32; 3]| [x / across, y / down, visibility];
    object
        .key_points()
        .iter()
        .map(move |point| if point[2] > 0.0 { scaled(point) } else { [0.0; 3] })
        .collect()
}

/// The size of its masks in a batch, if they are asked for.
pub fn batch_mask_size(instances: &Instances) -> Option<Size> {
    let (stride, size) =
        (instances.output.mask_stride?, instances.padded.unwrap_or(instances.canvas()));
    Some(Size::new(size.height.div_ceil(stride), size.width.div_ceil(stride)))
}

/// Paints the masks one after another into `output`, which is clear.
pub fn paint_masks(instances: &Instances, output: &mut [bool]) -> Result<()> {
    let (Some(size), Some(stride)) = (batch_mask_size(instances), instances.output.mask_stride)
    else {
        return Ok(());
    };
    for (object, output) in
        instances.objects.iter().zip(output.chunks_exact_mut(size.pixels().max(1)))
    {
        let mask = object.mask().ok_or_else(|| {
            let image = instances.id().map_or(String::new(), |id| format!(" in the image {id}"));
            incompatible(format!(
                "an object of class {}{image} has no mask; drop mask_stride, or drop such objects with Instances::retain",
                object.label
            ))
        })?;
        match stride {
            1 => mask.runs().paint(output, size.width, [0; 2]),
            _ => mask
                .runs()
                .stretched([(1.0 / stride as f64, 0.0); 2], size)
                .paint(output, size.width, [0; 2]),
        }
    }
    Ok(())
}
