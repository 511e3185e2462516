use stoker_tests::files::{idx, list};
use stoker_tests::server::Server;

use crate::support::*;

#[test]
fn a_file_that_is_not_the_official_one_is_not_kept() {
    let (scene, server) = (Scene::new(), Server::start(vec![1; 100]));
    let line = format!(
        "download mnist --root data --mirror {} --mirror {}",
        server.url("forbidden"),
        server.url("good")
    );
    scene.run(&line).fails(1, &["no mirror delivered it", "403", "SHA-256 440fcabf"]);
    assert_eq!(
        server.requests(),
        ["GET /forbidden/train-images-idx3-ubyte.gz", "GET /good/train-images-idx3-ubyte.gz"]
    );
    assert!(list(&scene.path().join("data/mnist")).iter().all(|name| name.ends_with(".lock")));
}

#[test]
fn files_that_are_in_place_are_read_and_not_fetched() {
    let (scene, server) = (Scene::new(), Server::start(Vec::new()));
    for split in ["train", "t10k"] {
        scene.file(&format!("data/kmnist/{split}-images-idx3-ubyte"), idx(&[2, 1, 1], &[0, 9]));
        scene.file(&format!("data/kmnist/{split}-labels-idx1-ubyte"), idx(&[2], &[0, 9]));
    }
    scene
        .run(&format!("download kmnist --root data --mirror {}", server.url("good")))
        .done()
        .prints(&["2 training images and 2 test images are in data"]);
    assert!(server.requests().is_empty());
    scene.run("stats data").done().prints(&["tsu"]);
}
