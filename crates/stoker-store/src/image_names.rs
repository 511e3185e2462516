//! Telling which files are images.

use std::ffi::OsStr;
use std::path::Path;

use crate::{Object, Tree};

const IMAGE_EXTENSIONS: &str = "jpg jpeg jpe jfif png webp tif tiff bmp gif pnm pbm pgm ppm pam";
/// These become samples too, so that they fail aloud when read and are not lost in silence.
const UNSUPPORTED_EXTENSIONS: &str = "heic heif avif jxl jp2";

/// In any letter case.
pub fn has_image_extension(path: &Path) -> bool {
    let mut known = IMAGE_EXTENSIONS.split(' ').chain(UNSUPPORTED_EXTENSIONS.split(' '));
    path.extension()
        .is_some_and(|extension| known.any(|known| extension.eq_ignore_ascii_case(known)))
}

pub(crate) fn starts_like_image(file: &dyn Object) -> bool {
    let signatures: [&[u8]; 5] = [b"\xff\xd8\xff", b"\x89PNG", b"GIF8", b"II*\0", b"MM\0*"];
    file.read(0..12).is_ok_and(|start| {
        signatures.iter().any(|signature| start.starts_with(signature)) || start.ends_with(b"WEBP")
    })
}

impl Tree {
    /// For a name that does not tell, such as `0001` or `frame.0001`, the first bytes do.
    pub fn is_image(&self, path: &Path) -> bool {
        let is_telling = |extension: &OsStr| {
            extension.len() <= 4 && extension.as_encoded_bytes().iter().any(u8::is_ascii_alphabetic)
        };
        if path.extension().is_some_and(is_telling) {
            return has_image_extension(path);
        }
        self.open(path).is_ok_and(|file| starts_like_image(&*file))
    }
}
