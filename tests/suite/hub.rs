//! Datasets on the Hub, through a stand-in on loopback.

use std::collections::HashSet;

use burn_stoker::prelude::*;
use stoker_tests::files::{files_below, png, write, zip};
use stoker_tests::hub::{Hub, TOKEN};
use stoker_tests::process::{argument, this_test, warnings_of};
use stoker_tests::shards::*;
use stoker_tests::{assert_refused, epoch, indices, on_flex, sorted};

struct Scene {
    fixtures: Fixtures,
    hub: Hub,
}

impl Scene {
    fn new() -> Self {
        let fixtures = Fixtures::new("");
        let hub = Hub::start(&fixtures.path("hub"));
        hub.push("me/pets", "main", &fixtures.path("datasets-old/pets"));
        Self { fixtures, hub }
    }

    fn storage(&self) -> Storage {
        self.hub.storage(self.fixtures.storage(), &self.fixtures.path("home"))
    }

    fn open(&self, name: &str, storage: Storage) -> burn_stoker::Result<ImageFiles> {
        HubDataset::builder(name).storage(storage).build()
    }

    fn push(&self, repository: &str, files: &[(&str, Vec<u8>)]) {
        files.iter().for_each(|(name, content)| {
            drop(write(self.fixtures.path(repository).join(name), content))
        });
        self.hub.push(repository, "main", &self.fixtures.path(repository));
    }
}

#[test]
fn a_branch_is_pinned_to_its_commit_and_each_file_is_resolved_once() {
    let scene = Scene::new();
    let files = scene.open("me/pets", scene.storage().disk_cache(0)).unwrap();
    let old = std::fs::read_to_string(scene.fixtures.path("hub/me/pets/refs/main")).unwrap();
    scene.hub.push("me/pets", "main", &scene.fixtures.path("parquet/spark"));
    scene.hub.push("me/pets", "refs/convert/parquet", &scene.fixtures.path("tars/pets"));
    assert_samples(&files, 0..12);
    let (requests, _) = scene.hub.api.take_requests();
    assert_eq!(requests.iter().filter(|request| request.path.contains("/resolve/")).count(), 2);

    assert_samples(&scene.open("me/pets", scene.storage()).unwrap(), BY_CLASS);
    assert_samples(&scene.open(&format!("me/pets@{old}"), scene.storage()).unwrap(), 0..12);
    assert_samples(&scene.open("me/pets@refs/convert/parquet", scene.storage()).unwrap(), 0..12);
    let pattern = WebDataset::builder("hf://datasets/me/pets@refs/convert/parquet/*2.tar");
    assert_samples(&pattern.storage(scene.storage()).build().unwrap(), 5..12);
    assert_refused(scene.open("me/pets@v9", scene.storage()), &["me/pets@v9", "no such revision"]);
    assert_refused(scene.open("pets", scene.storage()), &["OWNER/NAME"]);
}

#[test]
fn an_epoch_of_each_format_takes_one_resolve_a_file_and_meets_no_refusal() {
    let scene = Scene::new();
    let fixtures = &scene.fixtures;
    let loose = (0..12).map(|number| {
        (format!("{}/{number:02}.png", CLASSES[usize::from(number % 3)]), png(number))
    });
    let (names, contents): (Vec<_>, Vec<_>) = loose.unzip();
    let loose = Vec::from_iter(names.iter().map(String::as_str).zip(contents));
    scene.push("me/loose", &loose);
    scene.push("me/zip", &[("pets.zip", zip(&loose))]);
    scene.hub.push("me/new", "main", &fixtures.path("datasets-new/pets"));
    write_shards(&fixtures.path("shards"), 2, 6, 200_000);
    scene.hub.push("me/tars", "main", &fixtures.path("shards"));
    let on_the_web = scene.hub.api.url("datasets/me/tars/resolve/main/{0..1}.tar");
    for storage in [scene.storage().disk_cache(0), scene.storage()] {
        let names = ["me/pets", "me/new", "me/tars", "me/zip", "me/loose"];
        let builders = names.map(HubDataset::builder).into_iter();
        for builder in builders.chain([WebDataset::builder(&on_the_web)]) {
            let files = builder.storage(storage.clone()).build().unwrap();
            assert_eq!(sorted(numbers(&files)), Vec::from_iter(0..12));
            let loader = on_flex(files.transform_first(ToTensor::new())).batch_size(4);
            let loader = loader.shuffle(true).reads_in_flight(8).build().unwrap();
            assert_eq!(sorted(indices(&epoch(&loader))), Vec::from_iter(0..12));
            let (mut resolves, _) = scene.hub.api.take_requests();
            resolves.retain(|request| request.path.contains("/resolve/"));
            // On the web, an index and an `_info.json` are looked for, and are not there.
            resolves.retain(|request| !request.path.ends_with("_info.json"));
            resolves.retain(|request| !request.path.ends_with("stoker.index"));
            let files = HashSet::<_>::from_iter(resolves.iter().map(|request| &request.path));
            assert!(!files.is_empty() && files.len() == resolves.len(), "{resolves:?}");
            assert_eq!(scene.hub.refusals(), 0);
        }
    }
}

#[test]
fn a_zip_on_the_hub_is_opened_by_its_own_address() {
    let scene = Scene::new();
    let images = [("bird/a.png", png(0)), ("cat/b.png", png(1)), ("dog/c.png", png(2))];
    write_shards(&scene.fixtures.path("shards"), 1, 3, 0);
    let shard = std::fs::read(scene.fixtures.path("shards/0.tar")).unwrap();
    scene.push("me/zips", &[("train.zip", zip(&images)), ("shards.zip", zip(&[("0.tar", shard)]))]);
    for name in ["me/zips/train.zip", "me/zips/shards.zip"] {
        let detected = DataPath::new(format!("hf://datasets/{name}")).storage(scene.storage());
        assert_eq!(detected.open().unwrap().len(), 3);
        assert_samples(&scene.open(name, scene.storage()).unwrap(), 0..3);
    }
}

#[test]
fn a_token_that_is_renewed_in_its_file_is_read_again() {
    let scene = Scene::new();
    scene.hub.push("private/pets", "main", &scene.fixtures.path("datasets-new/pets"));
    let saved = write(scene.fixtures.path("home/token"), TOKEN);
    let files = scene.open("private/pets", scene.storage().disk_cache(0)).unwrap();
    scene.hub.renew_token("hf_SECRETrenewed");
    scene.hub.expire_signatures();
    let error = files.get(0).unwrap_err();
    let opening = scene.open("private/pets", scene.storage()).unwrap_err();
    write(&saved, "hf_SECRETrenewed");
    assert_samples(&files, 0..12);
    for message in [error.to_string(), opening.to_string()] {
        assert!(!message.contains("SECRET") && !message.contains("no such"), "{message}");
        let phrases = ["refused the token", saved.to_str().unwrap(), "hf auth login"];
        assert_refused(Err::<(), _>(message), &phrases);
    }
}

#[test]
fn public_data_is_read_without_a_token_that_is_refused() {
    if argument().is_some() {
        let scene = Scene::new();
        let storage = scene.storage().variable("HF_TOKEN", "hf_SECRETexpired");
        return assert_samples(&scene.open("me/pets", storage).unwrap(), 0..12);
    }
    let warnings = warnings_of(this_test(""));
    assert_eq!(warnings.matches("refused the token in HF_TOKEN").count(), 1, "{warnings}");
    assert!(!warnings.contains("SECRET"));
}

#[test]
fn no_token_is_sent_where_that_is_disabled() {
    let scene = Scene::new();
    scene.hub.push("private/pets", "main", &scene.fixtures.path("datasets-new/pets"));
    write(scene.fixtures.path("home/token"), TOKEN);
    let storage = scene.storage().variable("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1");
    assert_samples(&scene.open("me/pets", storage.clone()).unwrap(), 0..12);
    let refused = scene.open("private/pets", storage.variable("HF_TOKEN", TOKEN));
    assert_refused(refused, &["private/pets", "HF_HUB_DISABLE_IMPLICIT_TOKEN"]);
    assert!(!format!("{:?}", scene.hub.api.take_requests()).contains(TOKEN));
}

#[test]
fn a_part_that_python_has_downloaded_is_not_taken_for_the_whole() {
    let scene = Scene::new();
    write_shards(&scene.fixtures.path("shards"), 2, 3, 0);
    let shard = std::fs::read(scene.fixtures.path("shards/0.tar")).unwrap();
    let (folder, commit) = (scene.fixtures.path("home/hub/datasets--me--tars"), "a".repeat(40));
    write(folder.join("refs/main"), &commit);
    write(folder.join(format!("snapshots/{commit}/0.tar")), &shard);
    scene.hub.api.stop();
    assert_refused(scene.open("me/tars", scene.storage()), &["failed", "HF_HUB_OFFLINE"]);
    let offline = || scene.storage().variable("HF_HUB_OFFLINE", "1");
    assert_samples(&scene.open("me/tars", offline()).unwrap(), 0..3);

    let file = |id| serde_json::json!({"size": shard.len(), "blob_id": id});
    let files = serde_json::json!({"0.tar": file("b"), "1.tar": file("c")});
    let listing = serde_json::json!({"format_version": 1, "files": files});
    write(folder.join(format!("trees/{commit}.json")), listing.to_string());
    assert_refused(scene.open("me/tars", offline()), &["1.tar", "HF_HUB_OFFLINE"]);
}

#[test]
fn an_expired_signature_is_renewed() {
    let scene = Scene::new();
    let files = scene.open("me/pets", scene.storage().disk_cache(0)).unwrap();
    for _ in 0..3 {
        scene.hub.expire_signatures();
        assert_samples(&files, 0..12);
    }
}

#[test]
fn the_token_follows_a_renaming_but_goes_to_no_other_host() {
    let scene = Scene::new();
    scene.hub.push("private/pets", "main", &scene.fixtures.path("datasets-new/pets"));
    assert_refused(
        scene.open("private/pets", scene.storage()),
        &["private/pets", "gated", "HF_TOKEN"],
    );
    let storage = scene.storage().variable("HF_TOKEN", TOKEN).disk_cache(0);
    assert!(!format!("{storage:?}").contains(TOKEN));
    assert_samples(&scene.open("private/pets", storage).unwrap(), 0..12);
    write(scene.fixtures.path("home/token"), format!("{TOKEN}\n"));
    let files = scene
        .open("old/pets", scene.storage().disk_cache(0).retry_for(Default::default()))
        .unwrap();
    assert_samples(&files, 0..12);
    let (requests, _) = scene.hub.files.take_requests();
    assert!(!requests.is_empty() && !format!("{requests:?}").contains(TOKEN));
    scene.hub.files.stop();
    let error = files.get(0).unwrap_err();
    assert!(
        error.to_string().contains("failed") && !format!("{error} {error:?}").contains("SECRET")
    );
}

#[test]
fn what_has_been_read_opens_offline_or_with_the_hub_down() {
    let scene = Scene::new();
    let offline = || scene.storage().variable("HF_HUB_OFFLINE", "1");
    assert_refused(scene.open("me/pets", offline()), &["me/pets", "HF_HUB_OFFLINE"]);
    assert_samples(&scene.open("me/pets", scene.storage()).unwrap(), 0..12);
    let _ = (scene.hub.api.take_requests(), scene.hub.files.take_requests());
    assert_samples(&scene.open("me/pets", offline()).unwrap(), 0..12);
    assert_refused(
        HubDataset::builder("me/pets").storage(offline()).split("test").build(),
        &["test-00000", "HF_HUB_OFFLINE"],
    );
    assert!(
        scene.hub.api.take_requests().0.is_empty() && scene.hub.files.take_requests().0.is_empty()
    );
    scene.hub.api.stop();
    assert_samples(&scene.open("me/pets", scene.storage()).unwrap(), 0..12);
}

#[test]
fn repositories_of_images_and_of_zips_have_splits_that_share_their_labels() {
    let scene = Scene::new();
    let train =
        [("train/bird/a b.png", png(0)), ("train/cat/b.png", png(1)), ("train/dog/c.png", png(2))];
    let test = [("test/cat/d.png", png(4)), ("test/dog/e.png", png(5))];
    let all = [&train[..], &test].concat();
    scene.push("me/loose", &[&all[..], &[("sample.png", png(9))]].concat());
    scene.push("me/one-zip", &[("data.zip", zip(&all))]);
    scene.push(
        "me/zips",
        &[
            ("train-1.zip", zip(&train[..1])),
            ("train-2.zip", zip(&train[1..])),
            ("test.zip", zip(&test)),
        ],
    );
    let listed = |folder: &str, rows: &str| {
        (format!("{folder}/metadata.csv"), format!("file_name,label\n{rows}").into_bytes())
    };
    let lists = [
        listed("train", "bird/a b.png,bird\ncat/b.png,cat\ndog/c.png,dog"),
        listed("test", "cat/d.png,cat\ndog/e.png,dog"),
    ];
    scene.push(
        "me/listed",
        &[all, lists.iter().map(|(name, rows)| (name.as_str(), rows.clone())).collect()].concat(),
    );
    for name in ["me/loose", "me/one-zip", "me/zips", "me/listed"] {
        assert_samples(&scene.open(name, scene.storage()).unwrap(), 0..3);
        let test =
            HubDataset::builder(name).storage(scene.storage()).split("test").build().unwrap();
        assert_samples(&test, [4, 5]);
        assert_eq!(test.classes(), CLASSES);
    }
    scene.push("me/vehicles", &[("car/a.png", png(0)), ("train/b.png", png(1))]);
    assert_eq!(scene.open("me/vehicles", scene.storage()).unwrap().classes(), ["car", "train"]);
}

#[test]
#[ignore = "needs STOKER_TEST_PYTHON, a Python with huggingface_hub"]
fn huggingface_hub_lists_and_downloads_from_the_stand_in_and_its_cache_is_used() {
    let scene = Scene::new();
    let source = scene.fixtures.path("datasets-new/pets");
    scene.hub.push("private/pets", "main", &source);
    let script = "from huggingface_hub import HfApi, snapshot_download
print(*(file.path for file in HfApi().list_repo_tree('old/pets', repo_type='dataset', recursive=True)))
print(snapshot_download('private/pets', repo_type='dataset'))";
    let mut python = std::process::Command::new(std::env::var("STOKER_TEST_PYTHON").unwrap());
    python
        .args(["-c", script])
        .env("HF_ENDPOINT", scene.hub.api.url("").trim_end_matches('/'))
        .env("HF_TOKEN", TOKEN);
    python
        .env("HF_HOME", scene.fixtures.path("home"))
        .env_remove("HF_HUB_CACHE")
        .env_remove("HF_HUB_OFFLINE");
    let output = python.env("HF_HUB_DISABLE_TELEMETRY", "1").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let (names, printed) = (files_below(&source), String::from_utf8(output.stdout).unwrap());
    let (listed, snapshot) = printed.trim().split_once('\n').unwrap();
    assert_eq!(listed, names.join(" "));
    for name in names {
        assert_eq!(
            std::fs::read(format!("{snapshot}/{name}")).unwrap(),
            std::fs::read(source.join(name)).unwrap()
        );
    }

    scene.hub.files.take_requests();
    for (name, value) in [("HF_HUB_OFFLINE", "1"), ("HF_TOKEN", TOKEN)] {
        assert_samples(
            &scene.open("private/pets", scene.storage().variable(name, value)).unwrap(),
            0..12,
        );
    }
    assert!(scene.hub.files.take_requests().0.is_empty());
}
