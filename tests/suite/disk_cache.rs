//! What is kept on disk, and what is therefore not fetched.

use std::path::Path;
use std::process::{Command, Stdio};

use burn_stoker::inspect::DataPath;
use burn_stoker::prelude::*;
use stoker_tests::files::{files_below, write};
use stoker_tests::shards::*;
use stoker_tests::web::WebServer;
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
    let loader = on_flex(files.transform_first(ToTensor::new()))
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
