//! Waiting for a future from code that is not async.

use stoker_core::{Error, Result};
use tokio::runtime::{Builder, Runtime};

use crate::threads::Lazy;

/// It serves only sockets and timers. Futures run on the thread that waits for them, which may
/// therefore belong to a runtime of the user's.
fn runtime() -> Result<&'static Runtime> {
    static RUNTIME: Lazy<Runtime> = Lazy::new();
    RUNTIME.get(|| {
        let mut builder = Builder::new_multi_thread();
        builder
            .worker_threads(1)
            .thread_name("stoker-net")
            .enable_all()
            .build()
            .map_err(Error::other)
    })
}

pub(crate) fn wait<F: Future>(future: F) -> Result<F::Output> {
    let _entered = runtime()?.enter();
    // Within a user's task, tokio would otherwise wait for that task to yield.
    Ok(futures_lite::future::block_on(tokio::task::unconstrained(future)))
}
