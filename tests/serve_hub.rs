//! Serves a folder as the dataset `me/data` of a Hub on loopback, and prints what `HF_ENDPOINT` must be.

fn main() {
    let folder = std::env::args().nth(1).expect("give the folder to serve");
    let root = tempfile::tempdir().unwrap();
    let hub = stoker_tests::hub::Hub::start(root.path());
    hub.push("me/data", "main", folder.as_ref());
    println!("{}", hub.api.url(""));
    // It stops at the end of its input, so that its copy of the folder is removed.
    std::io::stdin().lines().for_each(drop);
}
