//! Leaving a file undecoded until the last of a chain of transforms has cropped it.

use std::cell::Cell;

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

#[inline]
pub(super) fn is_loading_deferred() -> bool {
    IS_LOADING_DEFERRED.get()
}
