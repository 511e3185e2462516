//! What one call takes.

use crate::Image;

/// One image of a call.
pub enum Source<'a> {
    File(&'a [u8]),
    Image(&'a Image),
}

/// The bytes of an image file, an [`Image`], or a slice, an array or a `Vec` of either.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a file's bytes, an image or a list of them",
    note = "lend other bytes as a slice: `&body[..]`",
    note = "make an `Image` of pixels with `Image::from_slice` or `into_image`"
)]
pub trait ImageInput {
    /// Adds its images to `sources`.
    #[doc(hidden)]
    fn list<'a>(&'a self, sources: &mut Vec<Source<'a>>);
}

impl ImageInput for Image {
    fn list<'a>(&'a self, sources: &mut Vec<Source<'a>>) {
        sources.push(Source::Image(self));
    }
}

impl ImageInput for [u8] {
    fn list<'a>(&'a self, sources: &mut Vec<Source<'a>>) {
        sources.push(Source::File(self));
    }
}

impl<T: ImageInput> ImageInput for [T] {
    fn list<'a>(&'a self, sources: &mut Vec<Source<'a>>) {
        self.iter().for_each(|each| each.list(sources));
    }
}

impl<T: ImageInput + ?Sized> ImageInput for &T {
    fn list<'a>(&'a self, sources: &mut Vec<Source<'a>>) {
        (**self).list(sources);
    }
}

macro_rules! as_slice {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<$($generics)*> ImageInput for $type {
            fn list<'a>(&'a self, sources: &mut Vec<Source<'a>>) {
                self.as_slice().list(sources);
            }
        }
    )*};
}

as_slice!([] Vec<u8>, [const N: usize] [u8; N], [T: ImageInput] Vec<T>, [T: ImageInput, const N: usize] [T; N]);
