use burn_stoker::prelude::*;

const COLOURS: [[u8; 3]; 3] = [[255, 0, 255], [0, 255, 255], [255, 255, 255]];

/// Draws each object's box, `thickness` pixels wide, and tints its mask, in the colour of its class.
pub fn draw_objects(
    image: &Image,
    objects: &Instances,
    thickness: f32,
) -> burn_stoker::Result<Image> {
    let mut pixels = ToImage::new().apply(image)?.to_array::<u8>()?;
    for object in objects.objects() {
        let ([left, top, right, bottom], colour) =
            (object.coordinates(BoxFormat::Xyxy), COLOURS[object.label() % COLOURS.len()]);
        let mask = object.mask().map(|mask| mask.to_image()?.to_array::<u8>()).transpose()?;
        for ((row, column, channel), value) in pixels.indexed_iter_mut() {
            let (x, y) = (column as f32 + 0.5, row as f32 + 0.5);
            if (0.0..thickness).contains(&(x - left).min(right - x).min(y - top).min(bottom - y)) {
                *value = colour[channel];
            } else if mask.as_ref().is_some_and(|mask| mask[[row, column, 0]] > 0) {
                *value = *value - *value / 3 + colour[channel] / 3;
            }
        }
    }
    pixels.into_image()
}
