//! A mask's class ids, from the pixels of any file.

use super::bad_file;
use crate::pixel::Value;
use crate::{Depth, Image, Layout, Pixel, Result, Setting};

/// One channel of `u8` or `u16`, from the stored numbers of any file.
pub fn narrowed(mut image: Image) -> Result<Image> {
    fn is_gray<P: Pixel>(image: &mut Image) -> Result<bool> {
        let channels = image.channels();
        let mut pixels = image.render_as(Layout::Hwc)?.values::<P>().chunks_exact(channels);
        Ok(channels <= 4 && pixels.all(|pixel| pixel[0] == pixel[1] && pixel[1] == pixel[2]))
    }

    if image.channels() > 2 && !with_pixel!(image.depth(), P => is_gray::<P>(&mut image))? {
        let cause =
            format!("it has {} channels, so it holds colours and not class ids", image.channels());
        let fix = "give each colour's class with {}, or save it as a grey or palette PNG";
        return Err(bad_file(cause).with_fix(fix, [Setting::MaskColors]));
    }
    image.keep_channels(1);
    if image.depth() == Depth::F32 {
        let values = image.render()?.values::<f32>();
        if let Some(value) = values.iter().find(|&&value| f32::from(u16::truncated(value)) != value)
        {
            return Err(bad_file(format!(
                "it holds {value}, which is no class id; save whole numbers from 0 to 65535, such as 255 for pixels to ignore"
            )));
        }
        image.convert_depth(Depth::U16, 1.0)?;
    }
    Ok(image)
}
