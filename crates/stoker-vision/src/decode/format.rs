//! Telling a file's format by its first bytes.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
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
}
