//! What tells a dataset's samples apart without reading them, so that a loader can tell their order.
//!
//! burn's `Dataset` has no method for that, and wrappers hide the type beneath them. Every wrapper does
//! pass `len` on, so this crate's datasets hand over their keys when [`len_and_keys`] calls that.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use stoker_core::context::Context;
use stoker_vision::internal::Key;

/// What is known of one sample. Text is hashed.
#[derive(Debug, Clone, Copy, Default)]
pub struct SampleKey {
    /// Its file's name and folder, or its shard's name and its row.
    pub location: Option<u64>,
    /// Its own file's name, without the extension.
    pub file: Option<u64>,
    /// Its index in the dataset that a subset has chosen it from.
    pub source_index: Option<u64>,
    pub label: Option<u64>,
}

impl SampleKey {
    pub fn of_file(path: &Path) -> Self {
        let file = hash(path.file_stem());
        let location = hash(path.parent().and_then(Path::file_name)).with(file.value());
        Self { location: Some(location.value()), file: Some(file.value()), ..Self::default() }
    }

    /// `shard` is the hash of its name.
    pub fn of_row(shard: Key, row: usize) -> Self {
        Self { location: Some(shard.with(row as u64).value()), ..Self::default() }
    }

    /// The key of an item that is made of this sample and `other`.
    pub fn beside(self, other: Self) -> Self {
        let both = |part: fn(Self) -> Option<u64>| {
            [self, other]
                .into_iter()
                .filter_map(part)
                .reduce(|first, second| Key::new(first).with(second).value())
        };
        Self {
            location: both(|key| key.location),
            file: both(|key| key.file),
            source_index: both(|key| key.source_index),
            label: both(|key| key.label),
        }
    }

    /// Only a class counts, since other targets may be rounded anew when they are stored anew.
    pub fn with_target(self, target: &dyn std::any::Any) -> Self {
        Self { label: target.downcast_ref::<usize>().map(|&label| label as u64), ..self }
    }
}

pub(super) fn name_hash(path: &Path) -> Key {
    hash(path.file_name())
}

/// Saved states hold these, so it must not change.
fn hash(name: Option<&std::ffi::OsStr>) -> Key {
    let bytes = name.unwrap_or_default().as_encoded_bytes();
    let word = |bytes: &[u8]| bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
    bytes.chunks(8).map(word).fold(Key::new(bytes.len() as u64), Key::with)
}

/// Gives the key of the sample at an index.
#[derive(Clone)]
pub struct Keys(Arc<dyn Fn(usize) -> SampleKey + Send + Sync>);

impl Keys {
    pub fn new(key: impl Fn(usize) -> SampleKey + Send + Sync + 'static) -> Self {
        Self(Arc::new(key))
    }

    pub fn unknown() -> Self {
        Self::new(|_| SampleKey::default())
    }

    pub fn get(&self, index: usize) -> SampleKey {
        (self.0)(index)
    }
}

/// The length and the keys of each dataset that has answered, while a call asks for them.
type Answers = RefCell<Vec<(usize, Keys)>>;

/// Runs `len`, a call of a dataset's `len`. A wrapper that adds up the lengths of several datasets is
/// taken to join them, and one with any other length has unknown keys.
pub fn len_and_keys(len: impl FnOnce() -> usize) -> (usize, Keys) {
    let answers = Rc::<Answers>::default();
    let len = Context::with(|context| context.provide(answers.clone(), len));
    let parts = answers.take();
    let (mut starts, mut end) = (Vec::new(), 0usize);
    for (len, _) in &parts {
        starts.push(end);
        end = end.saturating_add(*len);
    }
    let of_part = move |index| {
        let part = starts.partition_point(|&start| start <= index) - 1;
        parts[part].1.get(index - starts[part])
    };
    (len, if end == len { Keys::new(of_part) } else { Keys::unknown() })
}

/// The body of a dataset's `len`. `keys` is called only if they are asked for.
#[inline]
pub(super) fn answer(len: usize, keys: impl FnOnce() -> Keys) -> usize {
    if let Some(answers) = Context::peek(|context| context?.provided::<Answers>()) {
        let own = (len, keys());
        answers.borrow_mut().push(own);
    }
    len
}
