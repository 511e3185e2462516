//! Shared, immutable memory for pixels.

use std::marker::PhantomData;
use std::sync::Arc;

use crate::Pixel;

/// Pixel values of any depth, aligned for that depth.
#[derive(Clone)]
pub(crate) struct Buffer(Arc<dyn Storage>);

trait Storage: Send + Sync {
    fn bytes(&self) -> &[u8];
}

struct Owner<O, P>(O, PhantomData<P>);

impl<O: AsRef<[P]> + Send + Sync, P: Pixel> Storage for Owner<O, P> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self.0.as_ref())
    }
}

/// Aligned so that two reference counts never share a cache line.
#[repr(align(128))]
struct Alias(Buffer);

impl Storage for Alias {
    fn bytes(&self) -> &[u8] {
        self.0.bytes()
    }
}

impl Buffer {
    pub fn new<P: Pixel>(owner: impl AsRef<[P]> + Send + Sync + 'static) -> Self {
        Self(Arc::new(Owner(owner, PhantomData)))
    }

    /// The same memory behind a reference count of its own.
    pub fn alias(&self) -> Self {
        Self(Arc::new(Alias(self.clone())))
    }

    /// The address of what lends the bytes, and not of the bytes.
    #[inline]
    pub fn address(&self) -> *const u8 {
        Arc::as_ptr(&self.0).cast()
    }

    /// Some of its bytes, with no copy.
    #[cfg(feature = "formats")]
    pub fn part(&self, range: std::ops::Range<usize>) -> Self {
        struct Part(Buffer, std::ops::Range<usize>);

        impl Storage for Part {
            fn bytes(&self) -> &[u8] {
                &self.0.bytes()[self.1.clone()]
            }
        }

        Self(Arc::new(Part(self.clone(), range)))
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        self.0.bytes()
    }
}
