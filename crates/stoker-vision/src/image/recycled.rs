//! A box whose memory goes back to its thread, so that making one seldom allocates.

#![allow(clippy::vec_box, reason = "the boxes themselves are what is kept")]

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use super::State;

/// Enough for the images of a very large batch.
const MAX_SPARE: usize = 4096;

thread_local! {
    static SPARE: RefCell<Vec<Box<Option<State>>>> = const { RefCell::new(Vec::new()) };
}

/// An image moves some twenty times between its data set and its batch. Behind a pointer, its few
/// hundred bytes stay where they are. Both options are `Some` until it is dropped.
pub(crate) struct Recycled(Option<Box<Option<State>>>);

impl Recycled {
    /// The state is made once its place is known, which spares a copy.
    #[inline(always)]
    pub fn new(state: impl FnOnce() -> State) -> Self {
        let spare = SPARE.try_with(|spare| spare.borrow_mut().pop()).ok().flatten();
        let mut place = spare.unwrap_or_default();
        place.get_or_insert_with(state);
        Self(Some(place))
    }
}

impl Deref for Recycled {
    type Target = State;

    #[inline(always)]
    fn deref(&self) -> &State {
        self.0.as_deref().and_then(Option::as_ref).expect("it is full until dropped")
    }
}

impl DerefMut for Recycled {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut State {
        self.0.as_deref_mut().and_then(Option::as_mut).expect("it is full until dropped")
    }
}

impl Clone for Recycled {
    fn clone(&self) -> Self {
        Self::new(|| State::clone(self))
    }
}

impl Drop for Recycled {
    fn drop(&mut self) {
        let Some(mut place) = self.0.take() else { return };
        *place = None;
        // When the thread is ending the list may be gone, and the box is simply freed.
        let _ = SPARE.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            if spare.len() < MAX_SPARE {
                spare.push(place);
            }
        });
    }
}
