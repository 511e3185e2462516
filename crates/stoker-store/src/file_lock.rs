//! Locks between processes that never wait for a holder that has stopped.
//!
//! The system ends a lock with its process, but not when the process is suspended. So a holder keeps
//! touching its lock's file, and one that has not done so for a while is no longer waited for.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use crate::threads::lock;

const HEARTBEAT: Duration = Duration::from_secs(1);
const STALE_AFTER: Duration = Duration::from_secs(5);
/// The time that a new holder has for its first touch.
const GRACE: Duration = Duration::from_millis(250);
const LONGEST_POLL: Duration = Duration::from_millis(20);

/// The locks of this process.
static HELD: Mutex<Registry> = Mutex::new(Registry { locks: Vec::new(), has_heartbeat: false });

struct Registry {
    locks: Vec<Arc<Held>>,
    has_heartbeat: bool,
}

struct Held {
    file: File,
    path: PathBuf,
    released: OnceLock<()>,
}

impl Held {
    /// If it fails, others only stop waiting too early.
    fn touch(&self) {
        let _ = self.file.set_modified(SystemTime::now());
    }
}

/// It ends when no lock is held.
fn heartbeat() {
    loop {
        std::thread::sleep(HEARTBEAT);
        let mut registry = lock(&HELD);
        if registry.locks.is_empty() {
            registry.has_heartbeat = false;
            return;
        }
        let locks = registry.locks.clone();
        drop(registry);
        locks.iter().for_each(|held| held.touch());
    }
}

pub(crate) struct FileLock(Arc<Held>);

impl FileLock {
    /// Makes the file if it is missing. `None` if another thread or process holds it.
    pub fn try_new(path: &Path) -> io::Result<Option<Self>> {
        let file =
            File::options().create(true).truncate(false).read(true).write(true).open(path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            outcome => outcome?,
        }
        let held = Arc::new(Held { file, path: path.into(), released: OnceLock::new() });
        held.touch();
        let mut registry = lock(&HELD);
        registry.locks.push(held.clone());
        if !registry.has_heartbeat {
            let thread = std::thread::Builder::new().name("stoker-locks".into());
            registry.has_heartbeat = thread.spawn(heartbeat).is_ok();
        }
        Ok(Some(Self(held)))
    }

    pub fn file(&self) -> &File {
        &self.0.file
    }

    pub fn path(&self) -> &Path {
        &self.0.path
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        // Waiting threads may keep the file open.
        let _ = self.0.file.unlock();
        lock(&HELD).locks.retain(|held| !Arc::ptr_eq(held, &self.0));
        let _ = self.0.released.set(());
    }
}

/// The holder of a lock has stopped.
#[derive(Debug)]
pub(crate) struct Stale;

/// Waits until the lock at `path` is released, without taking it.
pub(crate) fn wait_for(path: &Path) -> Result<(), Stale> {
    let start = Instant::now();
    let Ok(file) = File::options().write(true).open(path) else { return Ok(()) };
    loop {
        let is_it = |held: &&Arc<Held>| held.path.as_os_str() == path.as_os_str();
        let own = lock(&HELD).locks.iter().find(is_it).cloned();
        if let Some(held) = own {
            held.released.wait();
            return Ok(());
        }
        if !matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            return Ok(());
        }
        if start.elapsed() >= GRACE && is_stale(&file) {
            // Another waiter may have broken the lock, and a new holder have made its file again.
            return if File::open(path).is_ok_and(|now| is_stale(&now)) {
                Err(Stale)
            } else {
                Ok(())
            };
        }
        std::thread::sleep((start.elapsed() / 8).clamp(Duration::from_micros(200), LONGEST_POLL));
    }
}

/// Like [`wait_for`], but a stale lock is taken from its holder, by removing its file. Only for
/// locks that two processes may come to hold without harm.
pub(crate) fn wait_or_break(path: &Path) -> io::Result<()> {
    match wait_for(path).or_else(|Stale| fs::remove_file(path)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}

/// A time in the future is no sign of life either, since clocks are set back and differ between machines.
fn is_stale(file: &File) -> bool {
    let age = |time: SystemTime| time.elapsed().unwrap_or_else(|ahead| ahead.duration());
    let touched_at = file.metadata().and_then(|about| about.modified());
    touched_at.map_or(true, |time| age(time) > STALE_AFTER)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_goes_stale_only_if_its_holder_stops_touching_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lock");
        let running = FileLock::try_new(&path).unwrap().unwrap();
        assert!(FileLock::try_new(&path).unwrap().is_none());
        running.file().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        let start = Instant::now();
        while is_stale(running.file()) {
            assert!(start.elapsed() < 60 * HEARTBEAT, "it is never touched");
            std::thread::sleep(LONGEST_POLL);
        }
        drop(running);

        for touched_at in [SystemTime::UNIX_EPOCH, SystemTime::now() + 100 * STALE_AFTER] {
            let stopped = File::create(&path).unwrap();
            stopped.lock().and_then(|()| stopped.set_modified(touched_at)).unwrap();
            assert!(wait_for(&path).is_err());
            wait_or_break(&path).unwrap();
            assert!(FileLock::try_new(&path).unwrap().is_some());
        }
    }
}
