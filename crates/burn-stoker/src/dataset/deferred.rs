//! Leaving a file undecoded until the last of a chain of transforms has cropped it.

use std::cell::Cell;

use stoker_vision::internal::settle;

use super::Sample;
use crate::{Image, Result, seat};

thread_local! {
    static IS_LOADING_DEFERRED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `read`, telling the transformed data sets in it to leave files undecoded, since more crops
/// may follow.
#[inline]
pub(super) fn with_loading_deferred<R>(read: impl FnOnce() -> R) -> R {
    struct Restore(bool);

    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            IS_LOADING_DEFERRED.set(self.0);
        }
    }

    let _outer = Restore(IS_LOADING_DEFERRED.replace(true));
    read()
}

/// Ends a data set's step: does what is pending, unless a step above is to.
#[inline]
pub(super) fn finish<T>(mut image: Image, target: T) -> Result<Sample<T>> {
    if !IS_LOADING_DEFERRED.get() {
        settle(&mut image)?;
    }
    seat::note_images(std::slice::from_ref(&image));
    Ok(Sample::new(image, target))
}
