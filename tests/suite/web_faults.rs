//! Data on a web server that fails.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use burn_stoker::prelude::*;
use stoker_tests::files::{png, write, zip};
use stoker_tests::process::{
    argument, this_test, warnings_of, with_short_timeout, without_hanging,
};
use stoker_tests::shards::*;
use stoker_tests::web::{Ending, Reply, Request, WebServer};
use stoker_tests::{Seen, assert_refused, epoch, indices, on_flex};

/// With no disk cache, so that each sample takes a request.
fn open_with(storage: Storage, server: &WebServer) -> burn_stoker::Result<ImageFiles> {
    WebDataset::builder(server.url("{0..1}.tar")).storage(storage.disk_cache(0)).build()
}

fn open(fixtures: &Fixtures, server: &WebServer) -> burn_stoker::Result<ImageFiles> {
    open_with(fixtures.storage(), server)
}

/// A request gets its three attempts and no more, so the outcome does not depend on their speed.
fn open_impatiently(fixtures: &Fixtures, server: &WebServer) -> burn_stoker::Result<ImageFiles> {
    open_with(fixtures.storage().retry_for(Duration::ZERO), server)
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

/// Every fifth reply has the `fault`, from the first on.
fn failing_now_and_then(fixtures: &Fixtures, fault: fn(Reply) -> Reply) -> WebServer {
    let (root, count) = (fixtures.path("data"), AtomicUsize::new(0));
    WebServer::start(move |request| match count.fetch_add(1, Relaxed) % 5 {
        0 => fault(request.file_in(&root)),
        _ => request.file_in(&root),
    })
}

#[test]
fn passing_faults_change_no_batch() {
    let (fixtures, expected) = data();
    let faults: [fn(Reply) -> Reply; 5] = [
        |_| Reply::new(429, ""),
        |_| Reply::new(500, ""),
        |_| Reply::new(503, ""),
        |reply| Reply { ending: Ending::Cut, ..reply },
        |reply| Reply { body: reply.body[..reply.body.len() / 2].into(), ..reply },
    ];
    let check = |fault| {
        let server = failing_now_and_then(&fixtures, fault);
        assert_eq!(epoch(&loader(open(&fixtures, &server).unwrap())), expected);
    };
    // Each spends its time waiting, so they run side by side.
    std::thread::scope(|scope| {
        for fault in faults {
            scope.spawn(move || check(fault));
        }
    });
}

#[test]
fn a_reply_that_stalls_is_asked_for_again() {
    let (fixtures, expected) = data();
    let found = with_short_timeout(|timeout| {
        let server =
            failing_now_and_then(&fixtures, |reply| Reply { ending: Ending::Stall, ..reply });
        match open_with(fixtures.storage().timeout(timeout), &server) {
            // A server that has yet to answer in time gets only three attempts.
            Err(error) if error.to_string().contains(": 3 requests") => None,
            files => Some(epoch(&loader(files.unwrap()))),
        }
    });
    assert_eq!(found, expected);
}

#[test]
fn a_server_may_be_killed_and_restarted_in_mid_epoch() {
    let (fixtures, expected) = data();
    let server = WebServer::of_folder(fixtures.path("data"));
    let loader = loader(open(&fixtures, &server).unwrap());
    let mut batches = loader.iter().map(|batch| Seen::from(batch.unwrap()));
    let first = batches.next();
    server.stop();
    server.take_requests();
    std::thread::scope(|scope| {
        scope.spawn(|| (std::thread::sleep(Duration::from_millis(300)), server.restart()));
        assert_eq!(Vec::from_iter(first.into_iter().chain(batches)), expected);
    });
    assert!(!server.take_requests().0.is_empty());
}

#[test]
fn retry_after_is_obeyed() {
    let (fixtures, _) = data();
    let check = |name, value: &'static str| {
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
        assert_samples(&open(&fixtures, &server).unwrap(), 0..40);
    };
    std::thread::scope(|scope| {
        scope.spawn(|| check("Retry-After", "1"));
        check("RateLimit", "\"resolvers\";r=0;t=1");
    });
}

#[test]
fn a_stated_wait_is_announced_lasts_a_second_more_and_uses_up_no_retries() {
    if argument().is_none() {
        let warnings = warnings_of(this_test(""));
        return assert_eq!(warnings.matches("waiting 1 s").count(), 3, "{warnings}");
    }
    let (fixtures, _) = data();
    let (root, refusals) = (fixtures.path("data"), Mutex::new(Vec::<Instant>::new()));
    let server = WebServer::start(move |request| {
        let mut refusals = refusals.lock().unwrap();
        match refusals.last() {
            _ if request.path != "/0.tar" => request.file_in(&root),
            Some(time) if time.elapsed() < Duration::from_secs(1) => Reply::new(403, "too soon"),
            _ if refusals.len() == 3 => request.file_in(&root),
            _ => {
                refusals.push(Instant::now());
                Reply::new(429, "").header("RateLimit", "\"api\";r=7;t=200, \"resolvers\";r=0;t=0")
            }
        }
    });
    without_hanging(move || assert_samples(&open_impatiently(&fixtures, &server).unwrap(), 0..40));
}

#[test]
fn a_rate_limit_that_never_ends_is_named() {
    let server = WebServer::start(|_| Reply::new(429, "").header("Retry-After", 0));
    let error = without_hanging(move || open_impatiently(&Fixtures::empty(), &server).unwrap_err());
    assert!(!error.to_string().contains("check the"), "{error}");
    assert_refused(Err::<(), _>(error), &["0.tar", "429", "limits"]);
}

#[test]
fn the_failures_of_a_gateway_are_retried() {
    let (fixtures, expected) = data();
    let (root, count) = (fixtures.path("data"), AtomicUsize::new(0));
    let server = WebServer::start(move |request| match count.fetch_add(1, Relaxed) {
        count if count % 4 == 0 => Reply::new(520 + (count / 4 % 5) as u16, ""),
        _ => request.file_in(&root),
    });
    assert_eq!(epoch(&loader(open(&fixtures, &server).unwrap())), expected);
}

#[test]
fn a_reply_that_is_capped_or_cut_is_taken_up_where_it_ended() {
    let (fixtures, expected) = data();
    for is_cut in [false, true] {
        let root = fixtures.path("data");
        let server = WebServer::start(move |request| match request.file_in(&root) {
            reply if is_cut && reply.body.len() > 700 => Reply { ending: Ending::Cut, ..reply },
            _ => request.capped(700).file_in(&root),
        });
        assert_eq!(epoch(&loader(open(&fixtures, &server).unwrap())), expected);
    }
}

#[test]
fn a_server_that_trickles_gets_a_warning_and_then_an_error() {
    if argument().is_none() {
        let warnings = warnings_of(this_test(""));
        // On a busy machine the first attempt may time out before its rate is known.
        let has_cause = |line: &str| line.contains("too slow") || line.contains("timeout");
        let is_announced = warnings.lines().any(|line| has_cause(line) && line.contains("trying"));
        return assert!(is_announced, "{warnings}");
    }
    let (fixtures, _) = data();
    let root = fixtures.path("data");
    let server = WebServer::start(move |request| Reply {
        ending: Ending::Trickle,
        ..request.file_in(&root)
    });
    let error = with_short_timeout(|timeout| {
        let storage = fixtures.storage().timeout(timeout).retry_for(Duration::ZERO);
        let error = open_with(storage, &server).unwrap_err();
        (!error.to_string().contains("timeout")).then_some(error)
    });
    assert_refused(Err::<(), _>(error), &[".tar", "too slow"]);
}

#[test]
fn a_file_that_was_skipped_for_a_404_is_tried_again_in_the_next_epoch() {
    for folder in ["loose", "packed.zip"] {
        let fixtures = Fixtures::empty();
        let mut rows = String::new();
        for number in 0..12 {
            write(fixtures.path(&format!("{number}/loose/a.png")), png(number));
            write(fixtures.path(&format!("{number}/packed.zip")), zip(&[("a.png", png(number))]));
            rows += &format!("{number}/{folder}/a.png,0\n");
        }
        write(fixtures.path("list.csv"), rows);
        let (root, is_missing) = (fixtures.path(""), Arc::new(AtomicBool::new(true)));
        let hides = is_missing.clone();
        let server = WebServer::start(move |request| match hides.load(Relaxed) {
            true if request.path.starts_with("/7/") => Reply::new(404, ""),
            _ => request.file_in(&root),
        });
        let list = ImageList::builder(server.url("list.csv")).storage(fixtures.storage());
        let files = list.build().unwrap();
        assert_eq!(indices(&epoch(&loader(files.clone()))).len(), 11);
        is_missing.store(false, Relaxed);
        assert_eq!(indices(&epoch(&loader(files))).len(), 12);
    }
}

#[test]
fn a_moment_of_404s_for_a_file_that_is_known_changes_no_batch() {
    let (fixtures, expected) = data();
    let (root, missing) = (fixtures.path("data"), Arc::new(AtomicUsize::new(0)));
    let (left, refused) = (missing.clone(), Mutex::new(HashSet::new()));
    let server = WebServer::start(move |request| {
        // No request is refused twice, since the time between two refusals would decide the outcome.
        let asked = (request.path.clone(), request.headers.get("range").cloned());
        let mut refused = refused.lock().unwrap();
        if left.load(Relaxed) == 0 || !refused.insert(asked) {
            return request.file_in(&root);
        }
        left.fetch_sub(1, Relaxed);
        Reply::new(404, "")
    });
    let files = open(&fixtures, &server).unwrap();
    missing.store(3, Relaxed);
    assert_eq!(epoch(&loader(files)), expected);
    assert_eq!(missing.load(Relaxed), 0);
}

#[test]
fn a_file_that_the_server_fails_to_give_is_not_taken_to_be_absent() {
    let (fixtures, _) = data();
    write(fixtures.path("data/_info.json"), r#"{"class_names": ["bird", "cat", "dog"]}"#);
    let serve = |status| {
        let root = fixtures.path("data");
        WebServer::start(move |request| match &*request.path {
            "/_info.json" => Reply::new(status, ""),
            _ => request.file_in(&root),
        })
    };
    assert_refused(open_impatiently(&fixtures, &serve(503)), &["_info.json", "503"]);
    // S3 answers so for a file that is not there, to those who may not list its folder.
    assert_samples(&open_impatiently(&fixtures, &serve(403)).unwrap(), 0..40);
}

#[test]
fn a_file_that_a_row_names_is_not_skipped_for_a_failure_of_its_server() {
    let fixtures = Fixtures::new("parquet/beside");
    let root = fixtures.path("parquet/beside");
    let server = WebServer::start(move |request| match &*request.path {
        "/files/7.png" => Reply::new(503, ""),
        _ => request.file_in(&root),
    });
    let storage = fixtures.storage().retry_for(Duration::ZERO);
    let files = Parquet::builder(server.url("data/all.parquet")).storage(storage).build().unwrap();
    assert_refused(loader(files).iter().try_for_each(|batch| batch.map(drop)), &["7.png", "503"]);
}

#[test]
fn a_redirect_that_is_signed_for_one_range_is_not_used_for_another() {
    let (fixtures, expected) = data();
    let root = fixtures.path("data");
    let range_of =
        |request: &Request| request.headers.get("range").cloned().unwrap_or("any".into());
    let files = WebServer::start(move |request| {
        let is_valid = request.query == "any" || request.query == range_of(request);
        if is_valid { request.file_in(&root) } else { Reply::new(403, "") }
    });
    let start = files.url("");
    let server = WebServer::start(move |request| {
        let target = format!("{start}{}?{}", &request.path[1..], range_of(request));
        Reply::new(302, "").header("Location", target)
    });
    assert_eq!(epoch(&loader(open(&fixtures, &server).unwrap())), expected);
    let (requests, _) = server.take_requests();
    assert_eq!(requests.iter().filter(|request| request.path == "/0.tar").count(), 2);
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
        let files = open_impatiently(&fixtures, &server).unwrap();
        fault(&server);
        assert_refused(loader(files).iter().try_for_each(|batch| batch.map(drop)), phrases);
    }
    assert_refused(
        open_impatiently(&fixtures, &WebServer::start(|_| Reply::new(503, ""))),
        &["0.tar", "503"],
    );
    let circle = WebServer::start(|_| Reply::new(302, "").header("Location", "/again"));
    assert_refused(open_impatiently(&fixtures, &circle), &["0.tar", "redirects"]);
}
