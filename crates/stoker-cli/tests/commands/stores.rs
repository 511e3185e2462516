//! Shards, archives and URLs as DATA, and `stoker index`.

use serde_json::json;
use stoker_tests::hub::Hub;
use stoker_tests::shards::Fixtures;
use stoker_tests::web::WebServer;

use crate::support::{Run, STOKER};

/// `line` is split at spaces.
fn run_with(fixtures: &Fixtures, line: &str, variables: &[(&str, String)]) -> Run {
    let mut command = std::process::Command::new(STOKER);
    command
        .current_dir(fixtures.path(""))
        .env("BURN_STOKER_CACHE", fixtures.path("cache"))
        .env("NO_PROXY", "127.0.0.1");
    command.envs(variables.iter().cloned()).args(line.split(' ')).output().unwrap().into()
}

fn run(fixtures: &Fixtures, line: &str) -> Run {
    run_with(fixtures, line, &[])
}

#[test]
fn every_command_reads_shards_and_archives() {
    let fixtures = Fixtures::new("");
    for data in [
        "datasets-new/pets",
        "datasets-old/pets/data/train-*",
        "parquet/spark",
        "tars/timm",
        "tars/json.tar",
        "archives/pets.tgz",
        "archives/pets-mac.zip",
    ] {
        let stats = run(&fixtures, &format!("stats {data} --json")).done().json();
        assert_eq!(
            (&stats["count"], &stats["classes"]),
            (&json!(12), &json!({"bird": 4, "cat": 4, "dog": 4})),
            "{data}"
        );
        run(&fixtures, &format!("check {data} --split train")).done();
        run(&fixtures, &format!("preview imagenet-train {data} -o grid.png")).done();
        for order in ["--workers=1", "--block-shuffle", "--block-shuffle=1MB"] {
            assert_eq!(
                run(&fixtures, &format!("bench imagenet-train {data} {order} --json"))
                    .done()
                    .json()["count"],
                12
            );
        }
    }
}

#[test]
fn the_targets_are_found_or_named() {
    let fixtures = Fixtures::new("");
    let stats = |data: &str| run(&fixtures, &format!("stats {data} --json"));
    for data in [
        "tars/masks.tar",
        "datasets-new/masks.parquet",
        "datasets-old/masks.parquet --mask-column annotation",
    ] {
        assert_eq!(stats(data).done().json()["pixels"]["11"], 144, "{data}");
    }
    for data in ["tars/img2dataset", "tars/img2dataset/00000.tar", "datasets-new/pets --split test"]
    {
        assert_eq!(stats(data).done().json()["count"], 12);
    }
    stats("datasets-new/two-labels.parquet").fails(1, &["--label-column"]);
    stats("parquet/pair.parquet").fails(1, &["--image-column"]);
    stats("datasets-new/pets --split val").fails(1, &["--drop-unlabelled"]);
    let dropped = stats("datasets-new/pets --split val --drop-unlabelled");
    assert!(
        dropped.json()["count"] == 10 && dropped.err.contains("first of 2 sample(s)"),
        "{}",
        dropped.err
    );
    let odd = stats("tars/odd-names.tar");
    assert!(
        odd.json()["count"] == 12 && odd.err.contains("README") && odd.err.lines().count() == 1,
        "{}",
        odd.err
    );
}

#[test]
fn remote_shards_say_that_they_have_no_index_until_one_is_written() {
    let fixtures = Fixtures::new("tars/pets");
    let server = WebServer::of_folder(fixtures.path("tars/pets"));
    let pattern = server.url("train-{0000..0002}.tar?sig=SECRET");
    let first = run(&fixtures, &format!("check {pattern} --disk-cache 0 --json"));
    assert!(
        first.err.contains("no index") && !format!("{}{}", first.out, first.err).contains("SECRET"),
        "{}",
        first.err
    );
    assert!(!fixtures.path("cache").exists());
    run(&fixtures, &format!("index {pattern} --disk-cache 0"))
        .fails(1, &["stoker.index", "local file"]);
    run(&fixtures, &format!("index {pattern} -o made --disk-cache 0"))
        .done()
        .prints(&["made: 12 samples in 3 shard(s)"]);
    run(&fixtures, "index tars/pets").done().prints(&["stoker.index: 12 samples"]);
    assert_eq!(
        std::fs::read(fixtures.path("made")).unwrap(),
        std::fs::read(fixtures.path("tars/pets/stoker.index")).unwrap()
    );
    assert_eq!(run(&fixtures, &format!("stats {pattern} --json")).done().json()["count"], 12);
    run(&fixtures, &format!("stats {}", server.url("absent.tar")))
        .fails(1, &["absent.tar", "no such file"]);
}

#[test]
fn a_hub_repository_is_data() {
    let fixtures = Fixtures::new("");
    let hub = Hub::start(&fixtures.path("hub"));
    hub.push("me/pets", "main", &fixtures.path("datasets-new/pets"));
    let variables = [
        ("HF_ENDPOINT", hub.api.url("")),
        ("HF_HOME", fixtures.path("home").display().to_string()),
        ("HF_HUB_OFFLINE", "0".into()),
    ];
    assert_eq!(
        run_with(&fixtures, "stats hf://datasets/me/pets --json", &variables).done().json()["classes"]
            ["cat"],
        4
    );
    run_with(&fixtures, "stats hf://datasets/me/absent", &variables)
        .fails(1, &["me/absent", "no such dataset"]);
}
