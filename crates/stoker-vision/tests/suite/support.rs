use std::io::Cursor;

use stoker_vision::random::Generator;
use stoker_vision::transform::{Compose, Transform};
use stoker_vision::{Depth, Image, Layout, Result};

pub const LAYOUTS: [Layout; 2] = [Layout::Hwc, Layout::Chw];
pub const DEPTHS: [Depth; 3] = [Depth::U8, Depth::U16, Depth::F32];

thread_local! {
    pub static CATALOGUE: Compose = include_str!("../catalogue.toml").parse().unwrap();
}

/// One array that a script in `reference/` wrote.
pub fn reference_array(name: &str) -> npyz::NpyFile<Cursor<Vec<u8>>> {
    let archives: [&[u8]; 3] = [
        include_bytes!("../reference/reference.npz"),
        include_bytes!("../reference/timm.npz"),
        include_bytes!("../reference/images.npz"),
    ];
    let read = |archive| {
        std::io::Read::bytes(std::io::BufReader::new(
            zip::ZipArchive::new(Cursor::new(archive))
                .ok()?
                .by_name(&format!("{name}.npy"))
                .ok()?,
        ))
        .collect::<Result<Vec<u8>, _>>()
        .ok()
    };
    let bytes =
        archives.into_iter().find_map(read).unwrap_or_else(|| panic!("no reference called {name}"));
    npyz::NpyFile::new(Cursor::new(bytes)).unwrap()
}

pub fn reference(name: &str) -> Image {
    image_of(reference_array(name))
}

/// From an array whose channels come first.
pub fn image_of(array: npyz::NpyFile<Cursor<Vec<u8>>>) -> Image {
    let shape = std::array::from_fn(|axis| array.shape()[axis] as usize);
    match array.dtype().descr().as_str() {
        "'|u1'" => Image::from_vec(array.into_vec::<u8>().unwrap(), shape, Layout::Chw),
        "'<u2'" => Image::from_vec(array.into_vec::<u16>().unwrap(), shape, Layout::Chw),
        _ => Image::from_vec(array.into_vec::<f32>().unwrap(), shape, Layout::Chw),
    }
    .unwrap()
}

/// The values in CHW order, whatever the depth.
pub fn values(image: &Image) -> Vec<f32> {
    let image = image.clone().with_layout(Layout::Chw);
    match image.depth() {
        Depth::U8 => image.to_vec::<u8>().unwrap().into_iter().map(f32::from).collect(),
        Depth::U16 => image.to_vec::<u16>().unwrap().into_iter().map(f32::from).collect(),
        _ => image.to_vec().unwrap(),
    }
}

/// A copy with nothing pending, stored in `layout`.
pub fn stored_as(image: &Image, layout: Layout) -> Image {
    let image = image.clone().with_layout(layout);
    match image.depth() {
        Depth::U8 => Image::from_array(image.to_array::<u8>().unwrap(), layout),
        Depth::U16 => Image::from_array(image.to_array::<u16>().unwrap(), layout),
        _ => Image::from_array(image.to_array::<f32>().unwrap(), layout),
    }
    .unwrap()
}

pub fn noise(
    seed: u64,
    [height, width, channels]: [usize; 3],
    depth: Depth,
    layout: Layout,
) -> Image {
    let mut rng = Generator::new(seed);
    let (shape, draws) = ([height, width, channels], 0..height * width * channels);
    let image = match depth {
        Depth::U8 => {
            Image::from_vec(draws.map(|_| rng.below(256) as u8).collect(), shape, Layout::Hwc)
        }
        Depth::U16 => {
            Image::from_vec(draws.map(|_| rng.below(65536) as u16).collect(), shape, Layout::Hwc)
        }
        _ => Image::from_vec(
            draws.map(|_| rng.uniform(0.0, 1.0) as f32).collect(),
            shape,
            Layout::Hwc,
        ),
    };
    stored_as(&image.unwrap(), layout)
}

/// A two-channel f32 image whose pixels hold their own row and column.
pub fn coordinates(height: usize, width: usize) -> Image {
    let array =
        ndarray::Array3::from_shape_fn((2, height, width), |(axis, y, x)| [y, x][axis] as f32);
    Image::from_array(array, Layout::Chw).unwrap()
}

pub fn largest_difference(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap()
}

/// Holds a transform to torchvision's output on each named input, stored in either layout.
#[track_caller]
pub fn assert_parity(case: &str, inputs: &str, tolerance: f32, transform: impl Transform) {
    for input in inputs.split(' ') {
        let expected = reference(&format!("{case}/{input}"));
        for layout in LAYOUTS {
            let output = transform.apply(stored_as(&reference(input), layout)).unwrap();
            assert_eq!(
                (output.size(), output.channels()),
                (expected.size(), expected.channels()),
                "{case}/{input}"
            );
            let difference = largest_difference(&values(&output), &values(&expected));
            assert!(difference <= tolerance, "{case}/{input} in {layout:?} is off by {difference}");
        }
    }
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(result: Result<T>, phrases: &[&str]) {
    let message = result.unwrap_err().to_string();
    for phrase in phrases {
        assert!(message.contains(phrase), "{phrase:?} is not in {message:?}");
    }
}
