//! libtorch's own memory, which batches are written into.
//!
//! `tch` can wrap memory of ours, by `Tensor::from_blob`, but takes no deleter for it and does not tell when the last
//! view of it is gone. Memory that libtorch has allocated lives for as long as any tensor or graph uses it.

#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::ptr::NonNull;

use plain_tch::{Device, Tensor, kind};
use stoker_core::pages::prefer_huge_pages;
use stoker_data::collate::{Buffer, Memory, Zeroed};

/// A type of value that is collated.
pub trait Element: Copy + Send + Sync + 'static {
    /// What a tensor holds in its place. Integers are i64, as PyTorch's losses need, and floats f32, as on burn.
    type Held: kind::Element + Copy + Send + Sync;

    /// Converts it.
    fn held(self) -> Self::Held;
}

macro_rules! elements {
    ($($value:ty => $held:ty),*) => {$(
        impl Element for $value {
            type Held = $held;

            #[inline]
            fn held(self) -> $held {
                self as $held
            }
        }
    )*};
}

elements!(bool => bool, u8 => u8, i32 => i64, f32 => f32, f64 => f32);

/// A flat tensor on the CPU that is being filled, and that nothing else has a handle to.
pub struct Storage<S: Element> {
    tensor: Tensor,
    /// All of the tensor's memory.
    values: NonNull<[MaybeUninit<S::Held>]>,
    /// The values before this one are initialised.
    filled: usize,
}

// SAFETY: the pointer is to the tensor's own memory, and a tensor may go to any thread.
unsafe impl<S: Element> Send for Storage<S> {}
// SAFETY: a shared borrow only reads that memory, and never calls libtorch.
unsafe impl<S: Element> Sync for Storage<S> {}

impl<S: Element> Storage<S> {
    /// The tensor of that shape, in this very memory.
    pub fn into_tensor(mut self, shape: &[i64]) -> Tensor {
        let len = usize::try_from(shape.iter().product::<i64>());
        assert!(len == Ok(self.filled) && self.unfilled().is_empty(), "the values fill the shape");
        // Unlike a reshape it gives no view, on which some operations in place are refused.
        self.tensor.resize_(shape)
    }

    /// The values so far.
    pub fn as_slice(&self) -> &[S::Held] {
        // SAFETY: `self` keeps the memory alive, nothing else writes to it, and these values are initialised.
        unsafe { self.values.as_ref()[..self.filled].assume_init_ref() }
    }

    fn all(&mut self) -> &mut [MaybeUninit<S::Held>] {
        // SAFETY: `self` keeps the memory alive, and is the only way to it.
        unsafe { self.values.as_mut() }
    }

    fn unfilled(&mut self) -> &mut [MaybeUninit<S::Held>] {
        let filled = self.filled;
        &mut self.all()[filled..]
    }
}

impl<S: Element> Buffer<S> for Storage<S> {
    fn with_capacity(len: usize) -> Option<Self> {
        let options = (<S::Held as kind::Element>::KIND, Device::Cpu);
        let tensor = Tensor::f_empty([i64::try_from(len).ok()?], options).ok()?;
        // A tensor of no values has no memory. That of any other is contiguous, and aligned to 16 bytes or more.
        let start =
            if len == 0 { NonNull::dangling() } else { NonNull::new(tensor.data_ptr().cast())? };
        let values = NonNull::slice_from_raw_parts(start, len);
        let mut storage = Self { tensor, values, filled: 0 };
        prefer_huge_pages(storage.all());
        Some(storage)
    }

    #[inline]
    fn append(&mut self, values: impl Iterator<Item = S>) {
        let write = |count, (slot, value): (&mut MaybeUninit<_>, S)| {
            slot.write(value.held());
            count + 1
        };
        self.filled += self.unfilled().iter_mut().zip(values).fold(0, write);
    }
}

impl<S: Element<Held = S> + kind::Element> AsMut<[S]> for Storage<S> {
    fn as_mut(&mut self) -> &mut [S] {
        let filled = self.filled;
        // SAFETY: these values are initialised.
        unsafe { self.all()[..filled].assume_init_mut() }
    }
}

impl<S: Element<Held = S> + kind::Element> Zeroed<S> for Storage<S> {
    fn zeros(len: usize) -> Option<Self> {
        let mut storage = Self::with_capacity(len)?;
        storage.all().fill(MaybeUninit::new(S::ZERO));
        storage.filled = len;
        Some(storage)
    }
}

impl<S: Element<Held = S> + kind::Element + bytemuck::Pod> Storage<S> {
    /// `len` values that hold whatever libtorch's memory did, for images that overwrite every one. Zeroing them
    /// first would be a second pass over the batch, which the other workers wait for.
    ///
    /// They count as initialised, since they come from foreign code, and any bits are a value of `S`.
    pub fn arbitrary(len: usize) -> Option<Self> {
        Self::with_capacity(len).map(|storage| Self { filled: len, ..storage })
    }
}

impl<S: Element<Held = S> + kind::Element + bytemuck::Pod> Memory for Storage<S> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self.as_slice())
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(self.as_mut())
    }
}
