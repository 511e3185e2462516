use burn_stoker::prelude::*;
use ndarray::Array3;

/// A 500x375 landscape with a house, a tree and a sun: lopsided, colourful and a little hazy, so
/// that every transform shows on it.
pub fn landscape() -> burn_stoker::Result<Image> {
    let colour_at = |x: f32, y: f32| -> [f32; 3] {
        let within = |[left, top, right, bottom]: [f32; 4]| {
            (left..right).contains(&x) && (top..bottom).contains(&y)
        };
        let near = |[centre_x, centre_y]: [f32; 2], radius: f32| {
            (x - centre_x).hypot(y - centre_y) < radius
        };
        let is_window = within([190.0, 195.0, 250.0, 245.0])
            && (x - 220.0).abs() > 2.0
            && (y - 220.0).abs() > 2.0;
        match () {
            () if is_window => [120.0, 190.0, 220.0],
            () if within([125.0, 220.0, 165.0, 300.0]) => [70.0, 60.0, 130.0],
            () if within([100.0, 170.0, 280.0, 300.0]) => [215.0, 195.0, 160.0],
            () if y < 170.0 && y > 90.0 + 0.75 * (x - 190.0).abs() => {
                [190.0 - 30.0 * (y / 10.0).fract(), 60.0, 55.0]
            }
            () if near([385.0, 195.0], 52.0) => [45.0, 105.0 + (195.0 - y) * 0.5, 60.0],
            () if within([375.0, 230.0, 395.0, 310.0]) => [105.0, 75.0, 50.0],
            () if within([0.0, 325.0, 500.0, 360.0]) && x % 25.0 < 9.0 => [220.0; 3],
            () if y > 265.0 + 14.0 * (x / 70.0).sin() => [80.0, 270.0 - 0.35 * y, 70.0],
            () if near([415.0, 70.0], 36.0) => [225.0, 200.0, 70.0],
            () => [70.0 + 0.42 * y, 130.0 + 0.3 * y, 215.0],
        }
    };
    Array3::from_shape_fn((375, 500, 3), |(y, x, channel)| {
        colour_at(x as f32, y as f32)[channel] as u8
    })
    .into_image()
}

/// The house, the tree and the sun of the [`landscape`].
pub fn landscape_objects() -> burn_stoker::Result<Instances> {
    const SIZE: [usize; 2] = [375, 500];
    let disc = |x: f32, y: f32, radius: f32| {
        let angles = (0..24).map(|step| step as f32 * std::f32::consts::TAU / 24.0);
        Vec::from_iter(
            angles.flat_map(|angle| [x + radius * angle.cos(), y + radius * angle.sin()]),
        )
    };
    let house =
        vec![190., 90., 296., 170., 280., 170., 280., 300., 100., 300., 100., 170., 84., 170.];
    let trunk = vec![375., 230., 395., 230., 395., 310., 375., 310.];
    let shapes = [
        ([84.0, 90.0, 296.0, 300.0], vec![house]),
        ([333.0, 143.0, 437.0, 310.0], vec![disc(385.0, 195.0, 52.0), trunk]),
        ([379.0, 34.0, 451.0, 106.0], vec![disc(415.0, 70.0, 36.0)]),
    ];
    let object = |((corners, rings), label): ((_, Vec<_>), _)| {
        Ok(Instance::new(corners, BoxFormat::Xyxy, label)?
            .with_mask(InstanceMask::from_polygons(&rings, SIZE)?))
    };
    Instances::new(
        shapes.into_iter().zip(0..).map(object).collect::<burn_stoker::Result<Vec<_>>>()?,
        SIZE,
    )
}
