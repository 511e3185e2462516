//! Writing one image to a file.

use std::io::{self, Cursor, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use burn_stoker::transform::{ToImage, Transform};
use burn_stoker::{Depth, Error, Image, Pixel, Result};
use npyz::WriterBuilder;
use stoker_core::failure::{argument, incompatible};
use stoker_store::extension_of;

/// Writes a `.npy` file of the image's values and shape, or a `.png` file to look at. The file
/// appears whole or not at all.
///
/// In a PNG, floats from 0 to 1 become bytes: see [`Compose::unnormalized`](burn_stoker::transform::Compose::unnormalized).
///
/// # Errors
/// If the extension is another, or a PNG cannot hold the image.
pub fn save_image(image: &Image, path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    let content = match extension_of(path).as_str() {
        "npy" => match image.depth() {
            Depth::U8 => npy::<u8>(image),
            Depth::U16 => npy::<u16>(image),
            _ => npy::<f32>(image),
        },
        "png" => png(image),
        _ => Err(argument("an image is saved as .png or .npy; end the name with one of them")),
    };
    let content = content.map_err(|error| error.with_path(path))?;
    let write = || {
        // Renaming onto a folder would fail too late, and leave the temporary file behind.
        if path.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let mut file = AtomicWriteFile::open(path)?;
        file.write_all(&content)?;
        file.commit()
    };
    write().map_err(|error| Error::io(path, error).with_context("cannot write it"))
}

fn npy<P: Pixel + npyz::AutoSerialize>(image: &Image) -> Result<Vec<u8>> {
    let (values, shape, mut content) =
        (image.to_vec::<P>()?, image.shape().map(|side| side as u64), Vec::new());
    let write = || -> io::Result<()> {
        let mut writer = npyz::WriteOptions::new()
            .default_dtype()
            .shape(&shape)
            .writer(&mut content)
            .begin_nd()?;
        writer.extend(values)?;
        writer.finish()
    };
    write().map_err(Error::other)?;
    Ok(content)
}

fn png(image: &Image) -> Result<Vec<u8>> {
    let mut image = image.clone();
    if image.depth() == Depth::F32 {
        if !super::preview::is_mostly_unit(&image.to_vec()?) {
            return Err(incompatible(
                "the values are far outside 0 to 1, so a PNG would clip them; save as .npy, or give ToTensor a range or min_max",
            ));
        }
        image = ToImage::new().apply(image)?;
    }
    if image.channels() > 4 {
        return Err(incompatible(format!(
            "a PNG cannot hold {} channels; save as .npy",
            image.channels()
        )));
    }
    let mut content = Cursor::new(Vec::new());
    image.to_dynamic()?.write_to(&mut content, image::ImageFormat::Png).map_err(Error::other)?;
    Ok(content.into_inner())
}

pub(super) fn little_endian_bytes(image: &Image) -> Result<Vec<u8>> {
    Ok(match image.depth() {
        Depth::U8 => image.to_vec()?,
        Depth::U16 => image.to_vec()?.into_iter().flat_map(u16::to_le_bytes).collect(),
        _ => image.to_vec()?.into_iter().flat_map(f32::to_le_bytes).collect(),
    })
}
