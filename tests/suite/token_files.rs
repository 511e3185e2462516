//! Flat files of tokens.

use burn_stoker::dataset::Window;
use burn_stoker::prelude::*;
use ndarray::{Array1, array};
use stoker_tests::files::write;
use stoker_tests::web::WebServer;
use stoker_tests::*;

/// The files that NumPy has saved under this name.
fn saved(name: &str) -> Vec<Vec<u8>> {
    let texts: Vec<String> = serde_json::from_value(sequences_fixture(name)).unwrap();
    texts.iter().map(|text| text.chars().map(|byte| byte as u8).collect()).collect()
}

/// The folder must outlive the file.
fn open(
    content: &[u8],
    format: TokenFormat,
) -> (burn_stoker::Result<TokenFile>, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    (TokenFile::open(write(folder.path().join("tokens"), content), format), folder)
}

fn counting(count: u32) -> Vec<u8> {
    (0..count).flat_map(u32::to_le_bytes).collect()
}

fn items(windows: &impl Dataset<Window<Array1<u32>>>) -> Vec<[Vec<u32>; 2]> {
    let all = (0..windows.len()).map(|index| windows.get(index).unwrap());
    all.map(|window| [window.input.to_vec(), window.target.to_vec()]).collect()
}

#[test]
fn every_kind_of_integer_is_read_as_numpy_wrote_it() {
    for content in saved("tokens") {
        let (file, _folder) = open(&content, TokenFormat::Npy);
        let file = file.unwrap();
        assert_eq!((file.len(), file.read(0..6).unwrap()), (6, vec![3, 1, 4, 127, 0, 9]));
    }
    let bytes = [0x50, 0xc3, 1, 0, 0xff, 0xff, 0xff, 0xff];
    let (file, _folder) = open(&bytes, TokenFormat::U16);
    assert_eq!(file.unwrap().read(0..4).unwrap(), [50_000, 1, 65_535, 65_535]);
    let (file, _folder) = open(&bytes, TokenFormat::U32);
    assert_eq!(file.unwrap().read(0..2).unwrap(), [115_536, u32::MAX]);
}

#[test]
fn each_target_is_the_next_token_and_no_window_crosses_a_split() {
    let (file, _folder) = open(&counting(12), TokenFormat::U32);
    let [train, valid] = file.unwrap().split([7, 5]).unwrap();
    assert_eq!(items(&train.windows(3).unwrap()), [[[0, 1, 2], [1, 2, 3]], [[3, 4, 5], [4, 5, 6]]]);
    let overlapping = valid.windows(SlidingWindow::new(3).stride(1)).unwrap();
    assert_eq!(items(&overlapping), [[[7, 8, 9], [8, 9, 10]], [[8, 9, 10], [9, 10, 11]]]);
    let dilated = valid.windows(SlidingWindow::new(2).dilation(2)).unwrap();
    assert_eq!(items(&dilated), [[[7, 9], [9, 11]]]);

    let [first, second] = train
        .split([3, 4])
        .unwrap()
        .map(|part| on_flex(part.windows(2).unwrap()).batcher(Listing).build().unwrap());
    assert_eq!(
        second.iter().next().unwrap().unwrap(),
        [Window { input: array![3, 4], target: array![4, 5] }]
    );
    assert_refused(second.restore(&first.state().unwrap()), &["saved on other"]);
}

#[test]
fn a_loader_batches_windows_by_default() {
    let (file, _folder) = open(&counting(8), TokenFormat::U32);
    let loader = on_flex(file.unwrap().windows(3).unwrap()).batch_size(2).build().unwrap();
    let WindowBatch { input, target, .. } = loader.iter().next().unwrap().unwrap();
    input.into_data().assert_eq(&[[0, 1, 2], [3, 4, 5]].into(), false);
    target.into_data().assert_eq(&[[1, 2, 3], [4, 5, 6]].into(), false);
}

#[test]
fn a_large_file_is_not_loaded() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("holes.bin");
    // It takes no room on the disk, and would not fit in memory.
    std::fs::File::create(&path).unwrap().set_len(1 << 38).unwrap();
    let file = TokenFile::open(path, TokenFormat::U16).unwrap();
    let windows = file.windows(SlidingWindow::new(4).stride(1)).unwrap();
    assert_eq!(windows.len(), (1 << 37) - 4);
    let builder = on_flex(windows).batcher(Listing).sampler(PermutationSampler::new());
    let batch = builder.batch_size(2).build().unwrap().iter().next().unwrap().unwrap();
    assert_eq!(batch, vec![Window { input: Array1::zeros(4), target: Array1::zeros(4) }; 2]);
}

#[test]
fn a_url_gives_the_batches_of_the_local_file_and_resumes_its_state() {
    let folder = tempfile::tempdir().unwrap();
    let path = write(folder.path().join("served/tokens.bin"), counting(5000));
    let server = WebServer::of_folder(folder.path().join("served"));
    let storage = Storage::new().cache_dir(folder.path().join("cache"));
    let files = [
        TokenFile::open(path, TokenFormat::U32),
        TokenFile::open_with(server.url("tokens.bin"), TokenFormat::U32, &storage),
    ];
    let [local, remote] = files.map(|file| {
        let windows = file.unwrap().windows(SlidingWindow::new(64).random_start(true)).unwrap();
        let sampler = BlockShuffleSampler::new(&windows).unwrap();
        on_flex(windows).batcher(Listing).batch_size(8).sampler(sampler).build().unwrap()
    });
    let starts = local.iter().flat_map(Result::unwrap).map(|own| own.input[0] as usize / 64);
    assert_eq!(sorted(starts), Vec::from_iter(0..78));
    last_of(3, &local);
    remote.restore(&local.state().unwrap()).unwrap();
    let [local, remote] = [local, remote].map(|own| own.endless().take(12).map(Result::unwrap));
    assert!(local.eq(remote));
}

#[test]
fn a_file_of_another_format_is_refused() {
    let npy = &saved("tokens")[2];
    assert_refused(open(npy, TokenFormat::U16).0, &["tokens", "give TokenFormat::Npy"]);
    assert_refused(open(&counting(4), TokenFormat::Npy).0, &["not a .npy file"]);
    assert_refused(open(&[0; 6], TokenFormat::U32).0, &["4 bytes each", "has 6 bytes"]);
    assert_refused(open(&npy[..npy.len() - 2], TokenFormat::Npy).0, &["claims 6 tokens"]);
    for content in saved("not tokens") {
        assert_refused(open(&content, TokenFormat::Npy).0, &["not a 1-D array of integers"]);
    }
    for len in 0..npy.len() {
        assert!(open(&npy[..len], TokenFormat::Npy).0.is_err(), "{len}");
    }
    assert_refused(TokenFile::open("no/such.bin", TokenFormat::U16), &["such.bin"]);
}

#[test]
fn bad_ids_and_ranges_are_errors() {
    for content in saved("bad ids") {
        let (file, _folder) = open(&content, TokenFormat::Npy);
        let file = file.unwrap();
        let windows = file.windows(1).unwrap();
        assert_eq!(windows.get(0).unwrap(), Window { input: array![1], target: array![2] });
        assert_refused(windows.get(1), &["sample 1", "token 2 is negative or past"]);
        assert_refused(file.read(3..5), &["no tokens 3..5"]);
        assert_refused(file.windows(4), &["spans 5 tokens", "at most 4"]);
    }
    assert_refused(open(&[], TokenFormat::U16).0.unwrap().windows(1), &["at most 0"]);
}
