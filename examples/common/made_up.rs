//! Tiny stand-ins for real datasets, on which the tests run the examples and the book. Each class has its own brightness.

use std::fs;
use std::path::Path;

use burn_stoker::prelude::*;

use crate::Outcome;

/// The height and width of the [`photos`].
pub const PHOTO_SIZE: (usize, usize) = (96, 128);

/// The `config.json` of a timm model for small images.
pub const TIMM_CONFIG: &str = r#"{"pretrained_cfg": {"input_size": [3, 32, 32]}}"#;

fn brightness(class: usize, classes: usize) -> u8 {
    (20 + 200 * class / (classes - 1)) as u8
}

/// Writes `count` JPEG files into a folder for each class.
pub fn photos(root: &Path, classes: &[&str], count: usize) -> Outcome {
    for (label, class) in classes.iter().enumerate() {
        fs::create_dir_all(root.join(class))?;
        for number in 0..count {
            let value =
                |(y, x, _)| brightness(label, classes.len()) + ((x + y * number) % 30) as u8;
            let pixels = ndarray::Array3::from_shape_fn((PHOTO_SIZE.0, PHOTO_SIZE.1, 3), value);
            pixels.into_image()?.save(root.join(class).join(format!("{number}.jpg")))?;
        }
    }
    Ok(())
}

/// Writes both splits in MNIST's format, with `count` images each.
pub fn idx_files(root: &Path, count: u32) -> Outcome {
    fs::create_dir_all(root)?;
    let header = |words: &[u32]| Vec::from_iter(words.iter().flat_map(|word| word.to_be_bytes()));
    let labels = Vec::from_iter((0..count).map(|number| (number % 10) as u8));
    let pixels =
        Vec::from_iter(labels.iter().flat_map(|&label| [brightness(label.into(), 10); 28 * 28]));
    for split in ["train", "t10k"] {
        let write = |name, header: Vec<u8>, values: &[u8]| {
            fs::write(root.join(format!("{split}-{name}-ubyte")), [&header, values].concat())
        };
        write("labels-idx1", header(&[0x801, count]), &labels)?;
        write("images-idx3", header(&[0x803, count, 28, 28]), &pixels)?;
    }
    Ok(())
}

/// Writes CIFAR-10's six binary files, with `count` images each.
pub fn cifar10(root: &Path, count: usize) -> Outcome {
    let folder = root.join("cifar-10-batches-bin");
    fs::create_dir_all(&folder)?;
    let record =
        |label: usize| [&[label as u8][..], &[brightness(label, 10); 3 * 32 * 32]].concat();
    let records = Vec::from_iter((0..count).flat_map(|number| record(number % 10)));
    for name in (1..=5).map(|number| format!("data_batch_{number}")).chain(["test_batch".into()]) {
        fs::write(folder.join(format!("{name}.bin")), &records)?;
    }
    Ok(())
}
