//! The filters that a thread has made last, since making one for a small image takes longer than using it.

use std::cell::RefCell;
use std::rc::Rc;

const KEPT: usize = 32;
/// A longer axis has a large filter, and pays little for it.
const LONGEST_KEPT_AXIS: usize = 512;

/// The newest comes last.
pub(crate) struct Recent<K, V>(RefCell<Vec<(K, Rc<V>)>>);

impl<K: PartialEq, V> Recent<K, V> {
    pub const fn new() -> Self {
        Self(RefCell::new(Vec::new()))
    }

    /// The filter of `key`, whose longer end has `len` pixels.
    pub fn get(&self, key: K, len: usize, make: impl FnOnce() -> V) -> Rc<V> {
        let mut all = self.0.borrow_mut();
        if let Some((_, known)) = all.iter().rfind(|(own, _)| *own == key) {
            return known.clone();
        }
        let made = Rc::new(make());
        if len <= LONGEST_KEPT_AXIS {
            let surplus = all.len().saturating_sub(KEPT - 1);
            all.drain(..surplus);
            all.push((key, made.clone()));
        }
        made
    }
}
