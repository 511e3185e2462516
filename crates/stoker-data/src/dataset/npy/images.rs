//! An array as a stack of images.

use std::marker::PhantomData;
use std::sync::Arc;

use npyz::TypeChar;
use stoker_vision::internal::{in_row, of_values};

use super::array::Array;
use super::conversion::Conversion;
use super::stored::StoredImages;
use crate::dataset::array::Images;
use crate::failure::argument;
use crate::{Depth, Image, ImageStack, Layout, Pixel, Result, Setting};

/// An axis longer than this is taken for a side, not for the channels.
const USUAL_CHANNELS: usize = 4;

struct Values<P>(Array, PhantomData<P>);

impl<P: Pixel> AsRef<[P]> for Values<P> {
    fn as_ref(&self) -> &[P] {
        bytemuck::cast_slice(self.0.data())
    }
}

pub(super) fn images(
    mut array: Array,
    layout: Option<Layout>,
    depth: Option<Depth>,
) -> Result<Images> {
    let layout = settle_layout(&mut array, layout).map_err(|error| error.with_path(&array.path))?;
    let element = array.element;
    let stored_depth = match (element.kind, element.size) {
        (TypeChar::Uint, 1) => Some(Depth::U8),
        (TypeChar::Uint, 2) => Some(Depth::U16),
        (TypeChar::Float, 4) => Some(Depth::F32),
        _ => None,
    };
    let depth = depth.or(stored_depth).unwrap_or(if element.kind == TypeChar::Bool {
        Depth::U8
    } else {
        Depth::F32
    });
    let is_native = stored_depth == Some(depth)
        && (element.size == 1 || element.is_big_endian == cfg!(target_endian = "big"));
    match depth {
        Depth::U8 => stack(array, layout, is_native, 255.0, |value| value as u8),
        Depth::U16 => stack(array, layout, is_native, 65535.0, |value| value as u16),
        _ => stack(array, layout, is_native, 1.0, |value| value as f32),
    }
}

/// Gives the array four axes, and tells their order.
fn settle_layout(array: &mut Array, declared: Option<Layout>) -> Result<Layout> {
    let shape = array.shape.clone();
    let refuse = |problem: &str| Err(argument(format!("an array of shape {shape:?} {problem}")));
    let ambiguous =
        |problem, fix| refuse(problem).map_err(|error| error.with_fix(fix, [Setting::Layout]));
    match (shape.as_slice(), declared) {
        _ if shape.contains(&0) => refuse("is empty; check how it was saved"),
        (&[_, _, 1 | 3 | 4], None) => ambiguous(
            "could be one image with channels or a stack of narrow grey ones",
            "give it a first axis that counts the images, or set {}",
        ),
        (&[_, _, _], _) => {
            array.shape.push(1);
            array.strides.push(0);
            Ok(Layout::Hwc)
        }
        (&[_, _, _, _], Some(layout)) => Ok(layout),
        (&[_, first, _, last], None) => match (first <= USUAL_CHANNELS, last <= USUAL_CHANNELS) {
            (true, false) => Ok(Layout::Chw),
            (false, true) => Ok(Layout::Hwc),
            _ => ambiguous("could have its channels first or last", "set {}"),
        },
        _ => refuse(
            "is no stack of images; reshape it to [count, height, width], with or without an axis of channels",
        ),
    }
}

fn stack<P: Pixel + Into<f64>>(
    mut array: Array,
    layout: Layout,
    is_native: bool,
    white: f64,
    narrow: fn(f64) -> P,
) -> Result<Images> {
    let shape @ [len, a, b, c] = std::array::from_fn(|axis| array.shape[axis]);
    let scale = if array.element.kind == TypeChar::Bool { white } else { 1.0 };
    let conversion = Conversion { scale, narrow };
    if let Some(file) = array.stored.take() {
        let (Array { data_start, element, .. }, conversion) =
            (array, (!is_native).then_some(conversion));
        return Ok(
            StoredImages { file, data_start, shape, layout, element, conversion }.into_images()
        );
    }
    if is_native && array.is_row_major && bytemuck::try_cast_slice::<u8, P>(array.data()).is_ok() {
        // The file of one sample is no dataset's to keep.
        if array.strides[0] == 0 && len == 1 {
            let image = of_values(Values::<P>(array, PhantomData), [a, b, c], layout)?;
            return Ok(Images::Read {
                len,
                read: Arc::new(move |_| Ok(image.clone())),
                read_all: None,
            });
        }
        return ImageStack::new(Values::<P>(array, PhantomData), shape, layout).map(Images::Stack);
    }
    // Each image is converted when it is read, so the array is not held twice.
    let read = move |index: usize| {
        let (value_at, strides) = (array.reader(), &array.strides);
        let mut values = Vec::with_capacity(a * b * c);
        for (i, j) in (0..a).flat_map(|i| (0..b).map(move |j| (i, j))) {
            for k in 0..c {
                let offset = index * strides[0] + i * strides[1] + j * strides[2] + k * strides[3];
                values.push(conversion.apply(value_at(offset), &array.path)?);
            }
        }
        Ok(in_row(Image::from_vec(values, [a, b, c], layout)?, index))
    };
    Ok(Images::Read { len, read: Arc::new(read), read_all: None })
}
