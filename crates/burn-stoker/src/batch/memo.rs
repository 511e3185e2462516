//! What is made once for each device, and not for each batch.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use burn::tensor::Device;

/// Enough for the constants of several views on each of a machine's devices. A pipeline may give
/// every batch new ones, so there has to be a bound.
const CAPACITY: usize = 64;

/// The values that were last asked for, by device and key.
pub(super) struct Memo<K, V>(Mutex<Vec<Entry<K, V>>>);

type Entry<K, V> = (Device, K, Arc<OnceLock<V>>);

impl<K: PartialEq, V: Clone> Memo<K, V> {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// The value is made and cloned outside the lock, since either may wait for the device.
    pub fn get(&self, device: &Device, key: K, make: impl FnOnce() -> V) -> V {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // A device equals its autodiff twin, but their tensors do not mix.
        let found = entries.iter().rposition(|(known_device, known_key, _)| {
            (known_device, known_device.is_autodiff(), known_key)
                == (device, device.is_autodiff(), &key)
        });
        let entry =
            found.map_or_else(|| (device.clone(), key, Arc::default()), |at| entries.remove(at));
        if entries.len() == CAPACITY {
            entries.remove(0);
        }
        let value = entry.2.clone();
        entries.push(entry);
        drop(entries);
        value.get_or_init(make).clone()
    }
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn making_one_value_holds_up_no_other() {
        let (memo, device) = (Memo::new(), Device::flex());
        let other = || {
            std::thread::scope(|scope| scope.spawn(|| memo.get(&device, 1, || 10)).join().unwrap())
        };
        assert_eq!(memo.get(&device, 0, || other() + 1), 11);
    }

    #[test]
    fn a_value_in_use_is_made_once_however_many_others_pass() {
        let (memo, device, mut made) = (Memo::new(), Device::flex(), 0);
        for passing in 1..1000 {
            memo.get(&device, 0, || made += 1);
            memo.get(&device, passing, || ());
        }
        assert_eq!((made, memo.0.into_inner().unwrap().len()), (1, CAPACITY));
    }
}
