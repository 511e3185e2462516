//! `stoker pack`, and what is left when it is killed or cannot write.

use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use burn_stoker::random::Generator;
use stoker_tests::files::{files_below, list, png};

use crate::support::*;

fn with_photos() -> Scene {
    let (scene, mut rng) = (Scene::new(), Generator::new(0));
    for at in 0..48 {
        let noise =
            image::RgbImage::from_fn(64, 48, |_, _| [(); 3].map(|()| rng.below(256) as u8).into());
        scene.image(
            &format!(
                "data/{}/{}/{at}.jpg",
                ["train", "train", "val"][at % 3],
                ["cat", "dog"][at % 2]
            ),
            noise,
        );
    }
    scene
}

/// Each file that is not hidden, with its content.
fn visible(folder: &Path) -> Vec<(String, Vec<u8>)> {
    let names = if folder.exists() { files_below(folder) } else { Vec::new() };
    let names = names.into_iter().filter(|name| !name.starts_with('.'));
    names.map(|name| (name.clone(), std::fs::read(folder.join(name)).unwrap())).collect()
}

#[test]
fn it_says_what_it_wrote_and_names_the_flag_that_helps() {
    let scene = with_photos();
    scene
        .run("pack data -o out --max-side 32")
        .done()
        .prints(&["train: 32 samples in 1 shard, ", "val: 16"]);
    let stats = scene.run("stats out --split val --json").json();
    assert_eq!((numbers(&stats["width"]), &stats["classes"]["dog"]), (vec![32.0; 2], &8.into()));
    scene.run("pack data -o out --max-side 32").done().prints(&["; 32 from an earlier run"]);
    scene.run("pack data -o out --format parquet").fails(1, &["out", "--overwrite"]);
    scene.run("pack data -o out --format parquet --split val --overwrite").done();
    assert_eq!(list(&scene.path().join("out/data")), ["val-00000-of-00001.parquet"]);
    scene.run("pack data -o data/out").fails(2, &["outside the data"]);
    scene.run("pack data -o other --quality 0").fails(2, &["1 to 100"]);
    scene.file("file", "mine").run("pack data -o file").fails(1, &["file", "cannot write"]);

    scene
        .file("data/val/cat/bad.jpg", "")
        .run("pack data -o other")
        .fails(1, &["bad.jpg", "--skip-bad-files"]);
    let run =
        scene.run("pack data -o other --skip-bad-files").prints(&["16 samples", "; 1 left out"]);
    assert!(run.status == Some(0) && run.err.contains("bad.jpg: it is left out"), "{}", run.err);
}

#[test]
fn it_warns_of_the_columns_that_it_leaves_out() {
    let scene = Scene::new();
    scene.file("d/a.png", png(1)).file("d/list.csv", "path,label,age\na.png,cat,3\n");
    let run = scene.run("pack d/list.csv -o out");
    assert!(run.status == Some(0) && run.err.contains("[\"age\"] are no part"), "{}", run.err);
}

/// The moments differ from run to run, but what is asserted holds at any.
#[test]
fn a_kill_at_any_moment_leaves_only_whole_shards_and_the_next_run_finishes() {
    let (scene, mut rng) = (with_photos(), Generator::new(1));
    let rounds = std::env::var("STOKER_TEST_SEEDS").map_or(6, |count| count.parse().unwrap());
    for format in ["webdataset", "parquet"] {
        let line = |output: &str| {
            format!("pack data -o {output} --format {format} --max-side 50 --shard-size 14kB")
        };
        let start = Instant::now();
        scene.run(&line(format)).done();
        let (time, whole) = (start.elapsed(), visible(&scene.path().join(format)));
        for output in (0..rounds).map(|round| format!("{format}-{round}")) {
            for _ in 0..3 {
                let mut command = scene.command(STOKER);
                let mut child =
                    command.args(line(&output).split(' ')).stdout(Stdio::null()).spawn().unwrap();
                std::thread::sleep(time.mul_f64(rng.uniform(0.0, 0.8)));
                child.kill().and_then(|()| child.wait()).unwrap();
                let found = visible(&scene.path().join(&output));
                assert!(found.iter().all(|file| whole.contains(file)));
                assert_eq!(scene.run(&format!("check {output}")).status == Some(0), found == whole);
            }
            scene.run(&line(&output)).done();
            assert!(visible(&scene.path().join(&output)) == whole);
        }
    }
}

/// A limit on the size of files fails a write as a full disk does, or else kills the program in the middle of it.
#[test]
#[cfg(target_os = "linux")]
fn a_write_that_fails_leaves_no_shard_and_the_next_run_finishes() {
    let scene = with_photos();
    for format in ["webdataset", "parquet"] {
        let line =
            |output: &str| format!("pack data -o {output} --format {format} --shard-size 40kB");
        scene.run(&line(format)).done();
        for (trap, blocks) in [("", 9), ("trap '' XFSZ;", 0), ("trap '' XFSZ;", 30)] {
            let output = format!("{format}-{blocks}");
            let script =
                format!("{trap} ulimit -c 0; ulimit -f {blocks}; exec \"$0\" {}", line(&output));
            let run =
                Run::from(scene.command("sh").args(["-c", &script, STOKER]).output().unwrap());
            match trap {
                "" => assert_eq!(run.status, None),
                _ => run.fails(1, &[&output, "cannot write", "too large"]),
            }
            assert_eq!(list(&scene.path().join(&output)), [".stoker-pack"]);
            scene.run(&line(&output)).done();
            assert!(visible(&scene.path().join(output)) == visible(&scene.path().join(format)));
        }
    }
}

#[test]
fn two_runs_do_not_share_a_folder() {
    let scene = with_photos();
    let lock = std::fs::File::open(
        scene.file("out/.stoker-pack/lock", "").path().join("out/.stoker-pack/lock"),
    );
    lock.as_ref().unwrap().lock().unwrap();
    scene.run("pack data -o out").fails(1, &["another process"]);
}
