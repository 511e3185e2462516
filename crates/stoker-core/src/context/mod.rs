//! What a read needs to know beside its index.
//!
//! A loader makes a [`Context`] for each task, and this library's code passes it on as an argument. burn's
//! `Dataset::get`, `Mapper::map` and `Batcher::batch` and users' steps have no argument for it, so one
//! thread-local carries it across those calls.

#![allow(unsafe_code, reason = "the thread-local points to a context on the stack")]

pub(crate) mod scope;
pub(crate) mod stopwatch;

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::path::Path;
use std::ptr::NonNull;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use self::scope::Scope;
use self::stopwatch::{Stage, Stopwatch};
use crate::offload::Offload;

thread_local! {
    static CURRENT: Cell<Option<NonNull<Context>>> = const { Cell::new(None) };
}

/// A task's claims on what a loader's threads share.
///
/// A loader overlaps slow reads by calling `get` on more threads than it has cores. So a dataset asks for bytes
/// before it reads, and for a core before it decodes or transforms.
pub trait Permits {
    /// Names the file that the sample needs, for a warning if it never comes.
    fn begin_reading(&self, path: &Path);

    /// Waits until `bytes` more of files may be held. They count until the sample is done.
    fn reserve_bytes(&self, bytes: u64);

    /// Waits until the file that was last reserved may be decoded to `bytes`. They count as long as it does.
    fn reserve_decoded_bytes(&self, bytes: u64);

    /// Waits until the task may keep a core busy.
    fn acquire_core(&self);

    /// Gives that core back.
    fn release_core(&self);
}

/// The state of one task of a loader, or of one call outside any.
#[derive(Default)]
pub struct Context {
    /// Where random draws come from.
    pub(crate) scope: Cell<Option<Scope>>,
    /// One for each sample of the `get_many` that is under way.
    pub(crate) lent_scopes: RefCell<Vec<Scope>>,
    /// Splits the task's time among the stages.
    pub stopwatch: Stopwatch,
    /// An index that is read soon after this one, so that a dataset can prefetch its row or its label.
    pub next_index: Cell<Option<usize>>,
    /// The one after that, for a row that leads to more memory.
    pub later_index: Cell<Option<usize>>,
    /// What the sample's images will take in a batch, as far as is known.
    pub image_bytes: Cell<usize>,
    /// What its target holds, as far as is known.
    pub target_bytes: Cell<usize>,
    /// What the batcher has added to the batch in the making, beyond what its samples hold.
    pub collated_bytes: Cell<usize>,
    /// What the task has handed to a device.
    pub sent_bytes: Cell<usize>,
    /// Set where steps are to leave their work on pixels to the batch's device.
    pub offload: OnceCell<Arc<Offload>>,
    defers_decoding: Cell<bool>,
    permits: Option<Box<dyn Permits>>,
    has_core: Cell<bool>,
    time_on_core: Cell<Duration>,
    /// Values of types that this crate cannot name, the innermost last.
    provided: RefCell<Vec<Rc<dyn Any>>>,
}

/// Runs `undo` when it is dropped, after a panic too.
struct Finally<F: FnMut()>(F);

impl<F: FnMut()> Drop for Finally<F> {
    #[inline]
    fn drop(&mut self) {
        self.0();
    }
}

/// Runs `work` while `cell` holds `value`.
#[inline]
pub(crate) fn while_set<T: Copy, R>(cell: &Cell<T>, value: T, work: impl FnOnce() -> R) -> R {
    let outer = cell.replace(value);
    let _restore = Finally(|| cell.set(outer));
    work()
}

impl Context {
    /// For a task that shares cores and memory with others through `permits`.
    pub fn with_permits(permits: Box<dyn Permits>) -> Self {
        Self { permits: Some(permits), ..Self::default() }
    }

    /// Runs `work`, in which this is the thread's context.
    #[inline]
    pub fn enter<R>(&self, work: impl FnOnce() -> R) -> R {
        let outer = CURRENT.replace(Some(self.into()));
        let _restore = Finally(|| CURRENT.set(outer));
        work()
    }

    /// Gives `work` the thread's context, if it has one.
    #[inline]
    pub fn peek<R>(work: impl FnOnce(Option<&Self>) -> R) -> R {
        // SAFETY: only `enter` sets the pointer, from a borrow that lasts until it takes the pointer back. That is
        // further up this thread's stack, and `work` cannot keep the reference.
        work(CURRENT.get().map(|context| unsafe { context.as_ref() }))
    }

    /// Gives `work` the thread's context, or a new one that lasts as long as the call.
    #[inline]
    pub fn with<R>(work: impl FnOnce(&Self) -> R) -> R {
        Self::peek(|current| match current {
            Some(context) => work(context),
            None => Self::with_new(work),
        })
    }

    #[cold]
    fn with_new<R>(work: impl FnOnce(&Self) -> R) -> R {
        let context = Self::default();
        context.enter(|| work(&context))
    }

    /// Runs `work`, in which [`provided`](Self::provided) finds `value`.
    pub fn provide<R>(&self, value: Rc<dyn Any>, work: impl FnOnce() -> R) -> R {
        self.provided.borrow_mut().push(value);
        let _withdraw = Finally(|| {
            let value = self.provided.borrow_mut().pop();
            drop(value);
        });
        work()
    }

    /// The innermost value of this type that a caller has provided.
    #[inline]
    pub fn provided<T: Any>(&self) -> Option<Rc<T>> {
        let values = self.provided.borrow();
        values.iter().rfind(|value| value.is::<T>())?.clone().downcast().ok()
    }

    /// Runs `read`, in which datasets leave files undecoded, since the caller may crop them further.
    #[inline]
    pub fn deferring_decoding<R>(&self, read: impl FnOnce() -> R) -> R {
        while_set(&self.defers_decoding, true, read)
    }

    /// Whether a caller will decode what this dataset leaves undecoded.
    #[inline]
    pub fn defers_decoding(&self) -> bool {
        self.defers_decoding.get()
    }

    /// `None` outside a loader, and for samples that are too quick to wait for anything.
    #[inline]
    pub fn permits(&self) -> Option<&dyn Permits> {
        self.permits.as_deref()
    }

    /// Runs `work`, which keeps a core busy, once the loader has one to spare.
    #[inline]
    pub fn on_core<R>(&self, work: impl FnOnce() -> R) -> R {
        let _core =
            self.permits().filter(|_| !self.has_core.get()).map(|permits| self.acquire(permits));
        work()
    }

    #[cold]
    fn acquire<'a>(&'a self, permits: &'a dyn Permits) -> impl Drop + 'a {
        permits.acquire_core();
        self.has_core.set(true);
        let start = Instant::now();
        Finally(move || {
            self.time_on_core.set(self.time_on_core.get() + start.elapsed());
            self.has_core.set(false);
            permits.release_core();
        })
    }

    /// Like [`on_core`](Self::on_core), and the time counts as transforming.
    #[inline]
    pub fn transforming<R>(&self, work: impl FnOnce() -> R) -> R {
        self.on_core(|| self.stopwatch.in_stage(Stage::Transform, work))
    }

    /// Like [`on_core`](Self::on_core), for a sample's last step. One that has had a core before does not wait
    /// again, since its pixels would leave the cache meanwhile.
    #[inline]
    pub fn finishing<R>(&self, work: impl FnOnce() -> R) -> R {
        if self.time_on_core().is_zero() { self.on_core(work) } else { work() }
    }

    /// What the sample that was last read holds. The next one starts from 0.
    #[inline]
    pub fn take_sample_bytes(&self) -> usize {
        self.image_bytes.take().saturating_add(self.target_bytes.take())
    }

    /// Tells the thread's loader, if it has one, that the batch in the making holds `bytes` more.
    pub fn note_collated_bytes(bytes: usize) {
        Self::peek(|context| {
            let total = context.map(|context| &context.collated_bytes);
            total.inspect(|total| total.set(total.get().saturating_add(bytes)));
        });
    }

    /// Tells the thread's loader, if it has one, that `bytes` more have gone to a device.
    pub fn note_sent_bytes(bytes: usize) {
        Self::peek(|context| context.map(|context| context.sent_bytes.update(|sent| sent + bytes)));
    }

    /// Gives `read` the [`offload`](Self::offload) of the thread's loader, if there is one.
    #[inline]
    pub fn with_offload<R>(read: impl FnOnce(&Offload) -> R) -> Option<R> {
        Self::peek(|context| context?.offload.get().map(|offload| read(offload)))
    }

    /// Makes the thread's `next_index` and `later_index` those of the dataset from which `indices` choose.
    #[inline]
    pub fn renumber_next_index(indices: &[usize]) {
        Self::peek(|context| {
            for next in context.into_iter().flat_map(|own| [&own.next_index, &own.later_index]) {
                next.set(next.get().and_then(|index| indices.get(index).copied()));
            }
        });
    }

    /// How long the task has held a permit for a core.
    #[inline]
    pub fn time_on_core(&self) -> Duration {
        self.time_on_core.get()
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::*;

    impl Permits for Rc<RefCell<String>> {
        fn begin_reading(&self, _: &Path) {}

        fn reserve_bytes(&self, _: u64) {}

        fn reserve_decoded_bytes(&self, _: u64) {}

        fn acquire_core(&self) {
            self.borrow_mut().push('+');
        }

        fn release_core(&self) {
            self.borrow_mut().push('-');
        }
    }

    #[test]
    fn a_context_crosses_calls_and_a_panic_undoes_what_was_set() {
        let calls = Rc::<RefCell<String>>::default();
        let context = Context::with_permits(Box::new(calls.clone()));
        let number = || Context::with(|found| found.provided::<i32>().map(|number| *number));
        let failing = || {
            context.provide(Rc::new(2), || {
                assert_eq!(number(), Some(2));
                context
                    .deferring_decoding(|| context.on_core(|| context.on_core(|| panic!("a step"))))
            })
        };
        context.enter(|| {
            context.provide(Rc::new(1), || {
                let payload = catch_unwind::<_, ()>(AssertUnwindSafe(failing)).unwrap_err();
                assert_eq!((payload.downcast_ref(), number()), (Some(&"a step"), Some(1)));
            })
        });
        assert_eq!((calls.take().as_str(), context.defers_decoding()), ("+-", false));
        assert!(Context::peek(|current| current.is_none()));
    }
}
