//! Downloads, all from a server on loopback.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use burn_stoker::download::{Download, cache_dir};
use burn_stoker::prelude::*;
use sha2::{Digest, Sha256};
use stoker_tests::assert_refused;
use stoker_tests::files::{list, write};
use stoker_tests::process::{PATIENCE, Suspended, with_short_timeout, without_hanging};
use stoker_tests::server::{AUTHORITY, Server, serve_over_tls};
use tempfile::tempdir;

const BAD_MIRRORS: [&str; 5] = ["forbidden", "html", "corrupt", "long", "cut"];

fn content() -> Vec<u8> {
    (0..200_000).map(|at| (at % 253) as u8).collect()
}

fn download(mirrors: impl IntoIterator<Item = String>) -> Download {
    let sha256: String =
        Sha256::digest(content()).iter().map(|byte| format!("{byte:02X}")).collect();
    let download = Download::new("data.bin", 200_000, &sha256).timeout(PATIENCE);
    mirrors.into_iter().fold(download, Download::mirror)
}

/// Runs this program again as a process that fetches from `mirror` into the cache folder.
fn spawn_fetch(mirror: &str, cache: &Path, variables: &[(&str, &str)]) -> Child {
    fetch_command(mirror, cache, variables).spawn().unwrap()
}

fn fetch_command(mirror: &str, cache: &Path, variables: &[(&str, &str)]) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command
        .args(["--exact", "downloads::the_cache_folder_follows_its_variable"])
        .stdout(Stdio::null());
    for variable in ["ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"] {
        command.env_remove(variable).env_remove(variable.to_lowercase());
    }
    command
        .env("STOKER_TEST_MIRROR", mirror)
        .env("BURN_STOKER_CACHE", cache)
        .envs(variables.iter().copied());
    command
}

/// Also the body of the processes that `spawn_fetch` starts.
#[test]
fn the_cache_folder_follows_its_variable() {
    if let Ok(mirror) = std::env::var("STOKER_TEST_MIRROR") {
        let path = download([mirror]).fetch(cache_dir().unwrap()).unwrap();
        return assert_eq!(std::fs::read(path).unwrap(), content());
    }
    let (server, cache) = (Server::start(content()), tempdir().unwrap());
    assert!(spawn_fetch(&server.url("good"), cache.path(), &[]).wait().unwrap().success());
    assert!(cache.path().join("data.bin").is_file());
}

#[test]
fn bad_mirrors_give_way_to_the_next() {
    let (server, folder) = (Server::start(content()), tempdir().unwrap());
    let download = download(BAD_MIRRORS.iter().chain(&["moved"]).map(|mirror| server.url(mirror)));
    assert_eq!(std::fs::read(download.fetch(folder.path()).unwrap()).unwrap(), content());
    download.fetch(folder.path()).unwrap();
    assert_eq!(server.requests().len(), BAD_MIRRORS.len() + 2);
}

#[test]
fn when_all_mirrors_fail_the_error_says_which_file_to_put_where() {
    let (server, folder) = (Server::start(content()), tempdir().unwrap());
    let result = download(BAD_MIRRORS.map(|mirror| server.url(mirror))).fetch(folder.path());
    let path = folder.path().join("data.bin").display().to_string();
    let causes = ["403", "HTML page", "its SHA-256 is", "more than the 200000 bytes"];
    assert_refused(result, &[&causes[..], &[&path, "put it at this path"]].concat());
    assert_eq!(list(folder.path()), [".data.bin.lock"]);
}

#[test]
fn a_mirror_that_is_silent_or_too_slow_is_named_and_gives_way_to_the_next() {
    for (mirror, cause) in [("silent", "timeout"), ("stall", "timeout"), ("trickle", "too slow")] {
        let (server, folder) = (Server::start(content()), tempdir().unwrap());
        let fetch = |mirrors: &[&str], timeout| {
            let mirrors = mirrors.iter().map(|mirror| server.url(mirror));
            match download(mirrors).timeout(timeout).fetch(folder.path()) {
                Ok(path) => Ok(std::fs::read(path).unwrap()),
                Err(error) => Err(error.to_string()),
            }
        };
        let error = with_short_timeout(|timeout| {
            let error = fetch(&[mirror], timeout).unwrap_err();
            (cause == "timeout" || !error.contains("timeout")).then_some(error)
        });
        assert!(error.contains(cause), "{error}");
        assert_eq!(list(folder.path()), [".data.bin.lock"]);
        assert_eq!(with_short_timeout(|timeout| fetch(&[mirror, "good"], timeout).ok()), content());
    }
}

/// A process that has written half of the file, and gets no more.
fn spawn_stalled(server: &Server, cache: &Path) -> Child {
    let mut stalled = spawn_fetch(&server.url("stall"), cache, &[]);
    while !cache.join(".data.bin.part").metadata().is_ok_and(|file| file.len() > 0) {
        assert!(
            stalled.try_wait().unwrap().is_none(),
            "the process ended before it wrote anything"
        );
        std::thread::sleep(Duration::from_millis(10));
    }
    stalled
}

#[test]
#[cfg_attr(not(unix), ignore = "needs signals")]
fn a_suspended_download_holds_up_no_other() {
    let (server, cache) = (Server::start(content()), tempdir().unwrap());
    let _suspended = Suspended::new(spawn_stalled(&server, cache.path()));
    let (download, folder) = (download([server.url("good")]), cache.path().to_owned());
    let path = without_hanging(move || download.fetch(folder)).unwrap();
    assert_eq!(std::fs::read(path).unwrap(), content());
}

#[test]
fn a_private_authority_is_trusted_once_the_system_trusts_it() {
    let (mirror, cache) = (serve_over_tls(content()), tempdir().unwrap());
    let trusting = [("SSL_CERT_FILE", AUTHORITY)];
    assert!(spawn_fetch(&mirror, cache.path(), &trusting).wait().unwrap().success());
    let untrusting = download([mirror]).fetch(cache.path().join("other"));
    assert_refused(untrusting, &["data.bin", "certificate", "SSL_CERT_FILE"]);
}

#[test]
fn a_process_that_dies_midway_leaves_nothing_that_counts() {
    let (server, cache) = (Server::start(content()), tempdir().unwrap());
    let mut stalled = spawn_stalled(&server, cache.path());
    stalled.kill().unwrap();
    stalled.wait().unwrap();
    assert!(!cache.path().join("data.bin").exists());
    assert_eq!(
        std::fs::read(download([server.url("good")]).fetch(cache.path()).unwrap()).unwrap(),
        content()
    );
}

#[test]
fn of_eight_processes_one_downloads() {
    let (server, cache) = (Server::start(content()), tempdir().unwrap());
    let processes = [(); 8].map(|()| spawn_fetch(&server.url("slow"), cache.path(), &[]));
    assert_eq!(processes.map(|mut process| process.wait().unwrap().success()), [true; 8]);
    assert_eq!(server.requests(), ["GET /slow/data.bin"]);
}

#[test]
fn proxy_variables_are_obeyed() {
    for (variable, scheme, no_proxy) in
        [("HTTP_PROXY", "http"), ("ALL_PROXY", "socks5")].into_iter().flat_map(
            |(variable, scheme)| ["", "127.0.0.1"].map(|no_proxy| (variable, scheme, no_proxy)),
        )
    {
        let (origin, proxy, cache) =
            (Server::start(content()), Server::start(content()), tempdir().unwrap());
        let variables =
            [(variable, &*proxy.url("").replace("http", scheme)), ("NO_PROXY", no_proxy)];
        assert!(
            spawn_fetch(&origin.url("moved"), cache.path(), &variables).wait().unwrap().success()
        );
        let (asked, spared) =
            if no_proxy.is_empty() { (&proxy, &origin) } else { (&origin, &proxy) };
        let start =
            if no_proxy.is_empty() && scheme == "http" { origin.url("") } else { "/".into() };
        let expected =
            ["moved/data.bin", "good/elsewhere"].map(|path| format!("GET {start}{path}"));
        assert_eq!((asked.requests(), spared.requests()), (expected.into(), vec![]));
    }
}

#[test]
fn a_process_that_waits_for_another_says_so() {
    let (server, cache) = (Server::start(content()), tempdir().unwrap());
    let lock = std::fs::File::create(cache.path().join(".data.bin.lock")).unwrap();
    lock.lock().unwrap();
    let mut command = fetch_command(&server.url("good"), cache.path(), &[]);
    let mut waiting = command.stderr(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(waiting.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(line.contains("waiting for another process"), "{line}");
    drop(lock);
    assert!(waiting.wait().unwrap().success());
}

#[test]
fn a_users_file_is_never_overwritten() {
    let (server, folder) = (Server::start(content()), tempdir().unwrap());
    let mine = write(folder.path().join("data.bin"), "mine");
    assert_refused(
        download([server.url("good")]).fetch(folder.path()),
        &["data.bin", "move it away"],
    );
    assert_eq!(std::fs::read(mine).unwrap(), b"mine");
    assert_refused(
        Download::new("../up", 1, &"0".repeat(64)).fetch(folder.path()),
        &["plain file name"],
    );
}

#[test]
fn data_sets_ask_only_the_given_mirror_and_only_for_what_is_missing() {
    let (server, root) = (Server::start(content()), tempdir().unwrap());
    assert_refused(
        Cifar10::builder().root(root.path()).download(true).mirror(server.url("good")).train(),
        &["cifar-10-binary.tar.gz", "170052171"],
    );
    write(root.path().join("mnist/t10k-images-idx3-ubyte"), "already here");
    assert_refused(
        Mnist::builder().root(root.path()).download(true).mirror(server.url("good/")).test(),
        &["mnist/t10k-labels", "4542"],
    );
    FashionMnist::builder()
        .root(stoker_tests::FASHION_SAMPLE)
        .download(true)
        .mirror(server.url("good"))
        .test()
        .unwrap();
    assert_eq!(
        server.requests(),
        ["GET /good/cifar-10-binary.tar.gz", "GET /good/t10k-labels-idx1-ubyte.gz"]
    );
}
