//! Data on a web server that works.

use burn_stoker::prelude::*;
use stoker_tests::files::{files_below, png, write};
use stoker_tests::shards::*;
use stoker_tests::web::{Ending, Reply, WebServer};
use stoker_tests::{assert_refused, augmentation, epoch, on_flex};

#[test]
fn every_store_and_format_gives_the_same_batches_and_resumes() {
    let fixtures = Fixtures::new("");
    let server = WebServer::of_folder(fixtures.path(""));
    let loader = |files: ImageFiles| {
        on_flex(files.transform_first(augmentation()))
            .batch_size(5)
            .shuffle(true)
            .seed(3)
            .build()
            .unwrap()
    };
    let loose = ImageFiles::new((0..12).map(|number| {
        (write(fixtures.path(&format!("{number}.png")), png(number)), usize::from(number % 3))
    }));
    let rows: String = (0..12).map(|number| format!("{number}.png,{}\n", number % 3)).collect();
    write(fixtures.path("list.csv"), rows);
    let reference = loader(loose);
    let expected = [epoch(&reference), epoch(&reference)];
    for root in [format!("{}/", fixtures.path("").display()), server.url("")] {
        let parquet = |version| {
            Parquet::builder(format!(
                "{root}datasets-{version}/pets/data/train-0000{{0..1}}-of-00002.parquet"
            ))
        };
        let builders = [
            parquet("old"),
            parquet("new"),
            WebDataset::builder(format!("{root}tars/pets/train-{{0000..0002}}.tar")),
        ];
        let list =
            ImageList::builder(format!("{root}list.csv")).storage(fixtures.storage()).build();
        for files in builders
            .map(|builder| builder.storage(fixtures.storage()).build())
            .into_iter()
            .chain([list])
        {
            let (first, resumed) = (loader(files.clone().unwrap()), loader(files.unwrap()));
            assert_eq!(epoch(&first), expected[0]);
            let mut batches = first.iter();
            batches.next().unwrap().unwrap();
            resumed.restore(&first.state().unwrap()).unwrap();
            assert_eq!(epoch(&resumed), expected[1][1..]);
        }
    }
}

#[test]
fn it_works_inside_a_runtime_of_the_users() {
    let fixtures = Fixtures::empty();
    write_shards(&fixtures.path("data"), 1, 200, 0);
    let server = WebServer::of_folder(fixtures.path("data"));
    for mut runtime in
        [tokio::runtime::Builder::new_current_thread(), tokio::runtime::Builder::new_multi_thread()]
    {
        let data =
            WebDataset::builder(server.url("0.tar")).storage(fixtures.storage().disk_cache(0));
        let runtime = runtime.build().unwrap();
        runtime
            .block_on(runtime.spawn(async move { assert_samples(&data.build().unwrap(), 0..200) }))
            .unwrap();
    }
}

#[test]
fn a_server_that_ignores_ranges_is_read_whole_once() {
    let fixtures = Fixtures::new("datasets-new/pets");
    for has_length in [true, false] {
        let root = fixtures.path("datasets-new/pets/data");
        let server = WebServer::start(move |request| {
            let mut request = request.clone();
            request.headers.remove("range");
            Reply {
                ending: if has_length { Ending::Whole } else { Ending::Unannounced },
                ..request.file_in(&root)
            }
        });
        let files = Parquet::builder(server.url("train-00000-of-00002.parquet"))
            .storage(fixtures.storage())
            .build();
        assert_samples(&files.unwrap(), 0..6);
        let (requests, _) = server.take_requests();
        assert_eq!(requests.len(), 2);
        assert!(requests.iter().all(|request| request.headers["accept-encoding"] == "identity"));
    }
}

#[test]
fn passwords_and_signatures_are_sent_to_their_own_server_and_never_shown() {
    let fixtures = Fixtures::empty();
    write_shards(&fixtures.path("data"), 2, 3, 0);
    let (other, root) = (WebServer::of_folder(fixtures.path("data")), fixtures.path("data"));
    let moved = other.url("1.tar");
    let server = WebServer::start(move |request| {
        match (&*request.query, request.headers.get("authorization")) {
            (query, Some(login))
                if query.starts_with("sig=SECRET") && login == "Basic bWU6U0VDUkVU" =>
            {
                match &*request.path {
                    "/1.tar" => Reply::new(302, "").header("Location", &moved),
                    _ => request.file_in(&root),
                }
            }
            _ => Reply::new(403, "SECRET"),
        }
    });
    let open = |name: &str| {
        WebDataset::builder(server.url(name).replace("://", "://me:SECRET@"))
            .storage(fixtures.storage())
            .build()
    };
    let files = open("{0..1}.tar?sig=SECRET").unwrap();
    assert_samples(&files, 0..6);
    assert!(
        !format!("{files:?} {:?} {:?}", files.path(0), files_below(&fixtures.path("cache")))
            .contains("SECRET")
    );
    let (redirected, _) = other.take_requests();
    assert!(!redirected.is_empty() && !format!("{redirected:?}").contains("SECRET"));
    assert!(redirected.iter().all(|request| !request.headers.contains_key("authorization")));

    // A new signature is no new file.
    server.take_requests();
    assert_samples(&open("0.tar?sig=SECRET2").unwrap(), 0..3);
    assert_eq!(server.take_requests().1, 1);

    let refused = open("0.tar?wrong=SECRET").unwrap_err();
    assert_refused(Err::<(), _>(&refused), &["/0.tar", "403", "credentials"]);
    server.stop();
    let errors = [
        refused,
        open("2.tar?sig=SECRET").unwrap_err(),
        ImageFolder::open("s3://key:SECRET@bucket/a").unwrap_err(),
    ];
    assert!(
        !format!("{errors:?} {}", errors.iter().map(ToString::to_string).collect::<String>())
            .contains("SECRET")
    );
}

#[test]
fn addresses_that_differ_only_in_their_queries_are_different_files() {
    let fixtures = Fixtures::empty();
    write_shards(&fixtures.path("data"), 3, 3, 0);
    let root = fixtures.path("data");
    let server = WebServer::start(move |request| {
        let mut request = request.clone();
        request.path = format!(
            "{}{}",
            request.path.replace("get.tar", ""),
            request.query.replace("id=", "") + ".tar"
        );
        let mut reply = request.file_in(&root);
        reply.headers.retain(|&(name, _)| name != "ETag");
        reply.header("ETag", "\"all alike\"")
    });
    assert_samples(
        &WebDataset::builder(server.url("get.tar?id={0..2}"))
            .storage(fixtures.storage())
            .build()
            .unwrap(),
        0..9,
    );
}

#[test]
fn what_is_not_there_is_named() {
    let fixtures = Fixtures::empty();
    let server = WebServer::of_folder(fixtures.path(""));
    let open = |address: &str| WebDataset::builder(address).storage(fixtures.storage()).build();
    assert_refused(open(&server.url("a.tar")), &["/a.tar", "no such file"]);
    assert_refused(open(&server.url("*.tar")), &["does not list", "{0000..0099}"]);
    assert_refused(open("ftp://127.0.0.1/a.tar"), &["unknown scheme"]);
}
