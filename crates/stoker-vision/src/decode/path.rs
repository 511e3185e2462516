//! Opening an image by its path.

use std::path::Path;
use std::sync::Arc;

use stoker_core::object::{LocalFile, Object};

use super::windows::{is_windowed, open_windows, window_cache};
use super::{DecodeOptions, room_for_file};
use crate::{Image, Result};

impl Image {
    /// Opens a JPEG, PNG, WebP, TIFF, BMP, GIF or PNM file as upright RGB. [`DecodeOptions`] has
    /// other choices.
    ///
    /// A JPEG's pixels are decoded when they are first needed, and then only those that a pending
    /// crop leaves. [`load`](Self::load) decodes them at once.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        DecodeOptions::new().open(path)
    }
}

impl DecodeOptions {
    /// [`Image::open`] with these options.
    ///
    /// # Errors
    /// If the file is unreadable, of another format, damaged, cut short or past a limit.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Image> {
        let path = path.as_ref();
        let open = |file: LocalFile| {
            if let Some(cache) = window_cache() {
                return cache.open(Arc::new(file), self);
            }
            if is_windowed(&file) {
                return open_windows(self, Arc::new(file));
            }
            let mut bytes = room_for_file(self, file.size())?;
            file.read_at(0, &mut bytes)?;
            Ok(self.decode(bytes)?.with_path(path))
        };
        LocalFile::at(path).and_then(open).map_err(|error| error.with_path(path))
    }
}
