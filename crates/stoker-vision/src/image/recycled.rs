//! A box whose memory goes back to its thread, so that making one seldom allocates.

#![allow(clippy::vec_box, reason = "the boxes themselves are what is kept")]

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use super::State;

/// Enough for the images of a very large batch.
const MAX_SPARE: usize = 4096;

thread_local! {
    static SPARE: RefCell<Vec<Box<Place>>> = const { RefCell::new(Vec::new()) };
}

struct Place {
    state: Option<State>,
    /// The address of the list that it belongs in. Any other thread would only hoard it.
    home: usize,
}

/// An image moves some twenty times between its dataset and its batch. Behind a pointer, its few
/// hundred bytes stay where they are. Both options are `Some` until it is dropped.
pub(crate) struct Recycled(Option<Box<Place>>);

impl Recycled {
    /// The state is made once its place is known, which spares a copy.
    #[inline(always)]
    pub fn new(state: impl FnOnce() -> State) -> Self {
        let take = |spare: &RefCell<Vec<_>>| (spare.borrow_mut().pop(), spare.as_ptr().addr());
        let (spare, home) = SPARE.try_with(take).unwrap_or_default();
        let mut place = spare.unwrap_or_else(|| Box::new(Place { state: None, home }));
        place.state.get_or_insert_with(state);
        Self(Some(place))
    }
}

impl Deref for Recycled {
    type Target = State;

    #[inline(always)]
    fn deref(&self) -> &State {
        self.0.as_deref().and_then(|place| place.state.as_ref()).expect("it is full until dropped")
    }
}

impl DerefMut for Recycled {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut State {
        self.0
            .as_deref_mut()
            .and_then(|place| place.state.as_mut())
            .expect("it is full until dropped")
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
        place.state = None;
        // When the thread is ending the list may be gone, and the box is simply freed.
        let _ = SPARE.try_with(|spare| {
            let (is_home, mut spare) = (spare.as_ptr().addr() == place.home, spare.borrow_mut());
            if is_home && spare.len() < MAX_SPARE {
                spare.push(place);
            }
        });
    }
}
