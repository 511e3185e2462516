//! Writing an image to a file.

use std::io::{self, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;

use crate::failure::argument;
use crate::{Error, FileFormat, Image, Result};

impl Image {
    /// Writes a `.jpg`, `.png` or `.npy` file, which appears whole or not at all, in place of any that is there.
    /// [`encode`](Self::encode) takes another quality than 90.
    ///
    /// # Errors
    /// If the extension is another, or its [format](FileFormat) cannot hold the image.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let format = FileFormat::of_path(path).ok_or_else(|| {
            argument("an image is saved as .jpg, .png or .npy; end the name with one of them")
        });
        let content =
            format.and_then(|format| self.encode(format)).map_err(|error| error.with_path(path))?;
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
}
