//! Data on a web server that fails.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use burn_stoker::prelude::*;
use stoker_tests::shards::*;
use stoker_tests::web::{Ending, Reply, WebServer};
use stoker_tests::{Seen, assert_refused, epoch, on_flex};

/// With no disk cache, so that each sample takes a request.
fn open(
    fixtures: &Fixtures,
    server: &WebServer,
    retry_for: u64,
) -> burn_stoker::Result<ImageFiles> {
    let storage = fixtures.storage().disk_cache(0).timeout(Duration::from_millis(500));
    WebDataset::builder(server.url("{0..1}.tar"))
        .storage(storage.retry_for(Duration::from_secs(retry_for)))
        .build()
}

fn loader(files: ImageFiles) -> Loader {
    let builder = on_flex(files.transform_first(ToTensor::new()))
        .batch_size(4)
        .shuffle(true)
        .seed(1)
        .reads_in_flight(2)
        .prefetch(1);
    builder.skip_bad_files(true).max_skipped_share(1.0).build().unwrap()
}

/// Two shards, and an epoch of them as read from the disk.
fn data() -> (Fixtures, Vec<Seen>) {
    let fixtures = Fixtures::empty();
    write_shards(&fixtures.path("data"), 2, 20, 1000);
    let expected = epoch(&loader(
        WebDataset::builder(fixtures.path("data")).storage(fixtures.storage()).build().unwrap(),
    ));
    (fixtures, expected)
}

#[test]
fn passing_faults_change_no_batch() {
    let (fixtures, expected) = data();
    let faults: [fn(Reply) -> Reply; 6] = [
        |_| Reply::new(429, ""),
        |_| Reply::new(500, ""),
        |_| Reply::new(503, ""),
        |reply| Reply { ending: Ending::Cut, ..reply },
        |reply| Reply { ending: Ending::Stall, ..reply },
        |reply| Reply { body: reply.body[..reply.body.len() / 2].into(), ..reply },
    ];
    for fault in faults {
        let (root, count) = (fixtures.path("data"), AtomicUsize::new(0));
        let server = WebServer::start(move |request| match count.fetch_add(1, Relaxed) % 5 {
            0 => fault(request.file_in(&root)),
            _ => request.file_in(&root),
        });
        assert_eq!(epoch(&loader(open(&fixtures, &server, 30).unwrap())), expected);
    }
}

#[test]
fn a_server_may_be_killed_and_restarted_in_mid_epoch() {
    let (fixtures, expected) = data();
    let server = WebServer::of_folder(fixtures.path("data"));
    let loader = loader(open(&fixtures, &server, 30).unwrap());
    let mut batches = loader.iter().map(|batch| Seen::from(batch.unwrap()));
    let first = batches.next();
    server.stop();
    server.take_requests();
    std::thread::scope(|scope| {
        scope.spawn(|| (std::thread::sleep(Duration::from_millis(700)), server.restart()));
        assert_eq!(Vec::from_iter(first.into_iter().chain(batches)), expected);
    });
    assert!(!server.take_requests().0.is_empty());
}

#[test]
fn retry_after_is_obeyed() {
    let (fixtures, _) = data();
    for (name, value) in [("Retry-After", "1"), ("RateLimit", "\"resolvers\";r=0;t=1")] {
        let (root, refused_at) = (fixtures.path("data"), Mutex::new(None));
        let server = WebServer::start(move |request| match &mut *refused_at.lock().unwrap() {
            _ if request.path != "/0.tar" => request.file_in(&root),
            first @ None => {
                *first = Some(Instant::now());
                Reply::new(429, "").header(name, value)
            }
            Some(time) if time.elapsed() < Duration::from_secs(1) => Reply::new(403, "too soon"),
            Some(_) => request.file_in(&root),
        });
        assert_samples(&open(&fixtures, &server, 30).unwrap(), 0..40);
    }
}

#[test]
fn lasting_faults_are_errors_that_no_loader_skips() {
    let (fixtures, _) = data();
    let path = fixtures.path("data/1.tar");
    let content = std::fs::read(&path).unwrap();
    type Fault<'a> = &'a dyn Fn(&WebServer);
    let faults: [(Fault, &[&str]); 4] = [
        (&WebServer::stop, &[".tar", "requests to http://127.0.0.1", "failed"]),
        (&|_| std::fs::write(&path, &content).unwrap(), &["1.tar", "has changed"]),
        (&|_| std::fs::write(&path, &content[..600]).unwrap(), &["1.tar", "has changed"]),
        (&|_| std::fs::remove_file(&path).unwrap(), &["1.tar", "has gone"]),
    ];
    for (fault, phrases) in faults {
        std::fs::write(&path, &content).unwrap();
        let server = WebServer::of_folder(fixtures.path("data"));
        let files = open(&fixtures, &server, 0).unwrap();
        fault(&server);
        assert_refused(loader(files).iter().try_for_each(|batch| batch.map(drop)), phrases);
    }
    assert_refused(
        open(&fixtures, &WebServer::start(|_| Reply::new(503, "")), 0),
        &["0.tar", "503"],
    );
    let circle = WebServer::start(|_| Reply::new(302, "").header("Location", "/again"));
    assert_refused(open(&fixtures, &circle, 0), &["0.tar", "redirects"]);
}
