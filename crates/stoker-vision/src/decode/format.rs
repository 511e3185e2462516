//! Telling a file's format by its first bytes.

/// The formats that are decoded.
#[allow(missing_docs)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Bmp,
    Gif,
    Jpeg,
    Png,
    Pnm,
    /// With BigTIFF.
    Tiff,
    WebP,
}

impl Format {
    /// Twelve bytes of `file` are enough.
    pub fn of(file: &[u8]) -> Option<Self> {
        Some(match file {
            [0xff, 0xd8, 0xff, ..] => Self::Jpeg,
            _ if file.starts_with(b"\x89PNG\r\n\x1a\n") => Self::Png,
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Self::WebP,
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Self::Tiff,
            [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Self::Gif,
            [b'B', b'M', ..] => Self::Bmp,
            [b'P', b'1'..=b'7', ..] => Self::Pnm,
            _ => return None,
        })
    }

    /// The usual extension of its files.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Bmp => "bmp",
            Self::Gif => "gif",
            Self::Jpeg => "jpg",
            Self::Png => "png",
            Self::Pnm => "pnm",
            Self::Tiff => "tif",
            Self::WebP => "webp",
        }
    }
}
