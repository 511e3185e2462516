//! What is kept on disk, and what is therefore not fetched.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use burn_stoker::prelude::*;
use stoker_tests::files::{files_below, write};
use stoker_tests::process::{Suspended, argument, this_test, without_hanging};
use stoker_tests::shards::*;
use stoker_tests::web::{Ending, Reply, WebServer};
use stoker_tests::{epoch, indices, on_flex, sorted};

const SAMPLES: usize = 120;

/// Also gives the shards' bytes.
fn served() -> (Fixtures, WebServer, usize) {
    let fixtures = Fixtures::empty();
    let bytes = write_shards(&fixtures.path("data"), 4, SAMPLES / 4, 100_000);
    let server = WebServer::of_folder(fixtures.path("data"));
    (fixtures, server, bytes)
}

fn read_all(server: &WebServer, storage: Storage) -> usize {
    assert_samples(
        &WebDataset::builder(server.url("{0..3}.tar")).storage(storage).build().unwrap(),
        0..SAMPLES,
    );
    server.take_requests().1
}

fn bytes_in(folder: &Path) -> usize {
    files_below(folder)
        .iter()
        .map(|name| folder.join(name).metadata().unwrap().len() as usize)
        .sum()
}

#[test]
fn each_byte_is_fetched_once_and_the_next_epoch_or_run_fetches_none() {
    let (fixtures, server, bytes) = served();
    let files =
        WebDataset::builder(server.url("{0..3}.tar")).storage(fixtures.storage()).build().unwrap();
    let loader = on_flex(without_kept_pixels(&files).transform_first(ToTensor::new()))
        .batch_size(8)
        .shuffle(true)
        .build()
        .unwrap();
    let first = epoch(&loader);
    // The first byte of each shard is asked for when it is opened.
    assert_eq!((first.len(), server.take_requests().1), (15, bytes + 4));
    assert_eq!((epoch(&loader).len(), server.take_requests().0.len()), (15, 0));
    assert_eq!(read_all(&server, fixtures.storage()), 4);
}

#[test]
fn damage_to_the_cache_costs_only_a_new_fetch() {
    let (fixtures, server, bytes) = served();
    read_all(&server, fixtures.storage());
    let damages: [fn(&mut Vec<u8>); 4] = [
        |content| content.iter_mut().step_by(3000).for_each(|byte| *byte ^= 1),
        |content| content.truncate(content.len() / 8192 * 4096),
        |content| content.fill(0),
        |content| drop(content.drain(..content.len().min(4096))),
    ];
    for damage in damages {
        for path in files_below(&fixtures.path("cache"))
            .iter()
            .map(|name| fixtures.path("cache").join(name))
        {
            let mut content = std::fs::read(&path).unwrap();
            damage(&mut content);
            write(path, content);
        }
        assert!(read_all(&server, fixtures.storage()) > bytes * 9 / 10);
        assert_eq!(read_all(&server, fixtures.storage()), 4);
    }
}

#[test]
fn a_cache_that_cannot_be_written_costs_only_new_fetches() {
    let (fixtures, server, bytes) = served();
    let blocked = write(fixtures.path("a file"), "");
    assert!(read_all(&server, fixtures.storage().cache_dir(blocked)) > bytes);
    assert!(read_all(&server, fixtures.storage().disk_cache(0)) > bytes);
    assert!(!fixtures.path("cache").exists());
}

#[test]
fn a_small_cache_keeps_its_budget_and_a_true_shuffle_stops_fetching_whole_blocks() {
    let (fixtures, server, bytes) = served();
    DataPath::new(fixtures.path("data")).write_index(None).unwrap();
    let storage = fixtures.storage().disk_cache(bytes as u64 / 10);
    let files = WebDataset::builder(server.url("{0..3}.tar")).storage(storage).build().unwrap();
    let loader = on_flex(files.transform_first(ToTensor::new()))
        .batch_size(8)
        .shuffle(true)
        .seed(0)
        .num_workers(0)
        .build()
        .unwrap();
    assert_eq!(sorted(indices(&epoch(&loader))), Vec::from_iter(0..SAMPLES));
    let (fetched, kept) = (server.take_requests().1, bytes_in(&fixtures.path("cache")));
    // A whole block for each sample would be five times the bytes.
    assert!(
        fetched < bytes * 3 / 2 && (1..=bytes / 10).contains(&kept),
        "{fetched} and {kept} of {bytes}"
    );
}

/// Also the body of the processes that it starts.
#[test]
fn eight_processes_share_one_cold_cache_though_one_is_killed() {
    if let Ok(pattern) = std::env::var("STOKER_TEST_SHARDS") {
        return assert_samples(&WebDataset::open(pattern).unwrap(), 0..SAMPLES);
    }
    let (fixtures, server, bytes) = served();
    let spawn = |_| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args([
            "--exact",
            "disk_cache::eight_processes_share_one_cold_cache_though_one_is_killed",
        ]);
        command
            .env("STOKER_TEST_SHARDS", server.url("{0..3}.tar"))
            .env("BURN_STOKER_CACHE", fixtures.path("cache"));
        command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    let mut killed = spawn(0);
    while server.take_requests().1 < 1000 && killed.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    killed.kill().and_then(|()| killed.wait()).unwrap();
    for mut process in Vec::from_iter((0..8).map(spawn)) {
        assert!(process.wait().unwrap().success());
    }
    // The server may still have been answering the one that was killed.
    assert!(server.take_requests().1 < 2 * bytes);
    assert_eq!(read_all(&server, fixtures.storage()), 4);
}

/// Makes each lock below `folder` look long untouched, so that a test need not wait for it to lapse.
fn age_locks(folder: &std::path::Path) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            age_locks(&path);
        } else if path.extension().is_some_and(|extension| extension == "lock")
            && let Ok(lock) = std::fs::File::open(path)
        {
            lock.set_modified(std::time::UNIX_EPOCH).unwrap();
        }
    }
}

#[test]
#[cfg_attr(not(unix), ignore = "needs signals")]
fn a_suspended_process_holds_up_no_other() {
    if let Some(pattern) = argument() {
        return assert_samples(&WebDataset::open(pattern).unwrap(), 0..SAMPLES);
    }
    let (fixtures, ..) = served();
    let (root, is_stalling) = (fixtures.path("data"), Arc::new(AtomicBool::new(true)));
    let stalls = is_stalling.clone();
    let server = WebServer::start(move |request| match request.file_in(&root) {
        reply if stalls.load(Relaxed) && reply.body.len() > 1 => {
            Reply { ending: Ending::Stall, ..reply }
        }
        reply => reply,
    });
    let mut first = this_test(&server.url("{0..3}.tar"));
    first.env("BURN_STOKER_CACHE", fixtures.path("cache")).stderr(Stdio::null());
    let mut first = first.spawn().unwrap();
    while server.take_requests().1 < 1000 {
        assert!(first.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(10));
    }
    let _suspended = Suspended::new(first);
    age_locks(&fixtures.path("cache"));
    is_stalling.store(false, Relaxed);
    without_hanging(move || {
        read_all(&server, fixtures.storage());
        assert_eq!(read_all(&server, fixtures.storage()), 4);
    });
}

#[test]
fn a_process_that_stopped_while_it_counted_the_cache_holds_up_no_other() {
    let (fixtures, server, _) = served();
    let usage = std::fs::File::create(write(fixtures.path("cache/store-1/usage"), "")).unwrap();
    usage.lock().unwrap();
    // It stopped long ago, so the test need not wait for its lock to lapse.
    usage.set_modified(std::time::UNIX_EPOCH).unwrap();
    without_hanging(move || {
        read_all(&server, fixtures.storage());
        assert_eq!(read_all(&server, fixtures.storage()), 4);
    });
}

#[test]
#[cfg_attr(not(unix), ignore = "needs sparse files")]
fn the_default_cache_is_capped_but_spares_what_a_larger_one_holds() {
    let (fixtures, server, _) = served();
    let in_memory = tempfile::tempdir_in("/dev/shm").ok();
    let caches = in_memory.iter().map(|folder| (folder.path().to_owned(), 2));
    for (cache, cap) in caches.chain([(fixtures.path("cache"), 20)]) {
        let old = write(cache.join("store-1/data/0/old"), "");
        std::fs::File::create(&old).unwrap().set_len(cap << 30).unwrap();
        read_all(&server, Storage::new().cache_dir(&cache));
        assert!(!old.exists(), "{cache:?} holds more than {cap} GiB");
    }

    let (cache, gibibyte) = (fixtures.path("large"), 1 << 30);
    for number in 0..32 {
        let old = write(cache.join(format!("store-1/data/0/{number}")), "");
        std::fs::File::create(old).unwrap().set_len(gibibyte as u64).unwrap();
    }
    let open = |name, storage: Storage| {
        WebDataset::builder(server.url(name)).storage(storage.cache_dir(&cache)).build().unwrap()
    };
    open("0.tar", Storage::new().disk_cache(64 << 30));
    open("1.tar", Storage::new());
    // It is never more than half of what the cache has and could get, which on a full disk is about 16 GiB.
    let has_space = fs4::available_space(&cache).unwrap() > 32 << 30;
    assert!(bytes_in(&cache) > if has_space { 24 } else { 12 } * gibibyte);
}
