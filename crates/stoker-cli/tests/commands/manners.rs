//! What every command does about bad usage, bad paths, pipes, terminals and interruptions.

use stoker_tests::files::{list, png};

use crate::support::*;

#[test]
fn bad_data_is_one_line_and_status_1() {
    let scene = Scene::new();
    scene.file("d/1.png", png(1)).file("model.bin", "?").file("taken.png/file", "");
    std::fs::create_dir(scene.path().join("empty")).unwrap();
    for command in ["stats", "check", "bench imagenet-eval", "preview imagenet-eval -o grid.png"] {
        scene.run(&format!("{command} nowhere")).fails(1, &["nowhere", "check the path"]);
        scene.run(&format!("{command} empty")).fails(1, &["empty", "no image files"]);
        scene.run(&format!("{command} model.bin")).fails(1, &["model.bin", "no known kind"]);
    }
    scene.run("apply imagenet-eval nowhere.png -o out.png").fails(1, &["nowhere.png"]);
    scene.run("apply nowhere.toml d/1.png -o out.png").fails(1, &["nowhere.toml"]);
    for command in ["apply cifar10-eval d/1.png", "preview cifar10-eval d"] {
        for output in ["nowhere/out.png", "model.bin/out.png", "taken.png"] {
            scene.run(&format!("{command} -o {output}")).fails(1, &[output, "cannot write"]);
        }
    }
    assert_eq!(list(scene.path()), ["d", "empty", "model.bin", "taken.png"]);
}

#[test]
fn bad_usage_is_status_2() {
    let scene = Scene::new();
    for line in [
        "stoke",
        "stats",
        "apply a b -o c.jpg",
        "bench a b --batch-size 0",
        "bench a b --cache lots",
        "bench a b --device tpu",
    ] {
        let run = scene.run(line);
        assert!(
            run.status == Some(2) && run.out.is_empty() && run.err.starts_with("error:"),
            "{line}: {}",
            run.err
        );
    }
}

#[test]
fn help_has_examples_and_completions_know_the_flags() {
    let scene = Scene::new();
    for command in
        ["download", "stats", "check", "apply", "preview", "bench", "index", "pack", "doctor"]
    {
        scene
            .run(&format!("{command} --help"))
            .done()
            .prints(&[&format!("Examples:\n  stoker {command} ")]);
    }
    for shell in ["bash", "zsh", "fish"] {
        scene.run(&format!("completions {shell}")).done().prints(&["batch-size"]);
    }
}

#[test]
fn a_closed_pipe_is_quiet() {
    let scene = Scene::new();
    scene.file("d/1.png", png(1));
    for line in ["stats d", "check d --json", "completions bash", "--help"] {
        let (_, closed) = std::io::pipe().map(|(reader, writer)| (drop(reader), writer)).unwrap();
        Run::from(scene.command(STOKER).args(line.split(' ')).stdout(closed).output().unwrap())
            .done();
    }
}

#[test]
#[cfg(unix)]
fn control_characters_never_reach_the_terminal() {
    let (scene, name) = (Scene::new(), "\x1b[2J\u{9b}\r\n\u{202e}x");
    scene
        .file(&format!("good/{name}/{name}1.png"), png(1))
        .file(&format!("good/{name}/2.png"), png(1));
    scene.file(&format!("bad/{name}.png"), "junk");
    let missing = [format!("stats {name}"), format!("stats good --color {name}")];
    for line in [
        "stats good",
        "stats good --json",
        "check good",
        "check good --json",
        "stats bad",
        "check bad",
        "check bad --json",
        &missing[0],
        &missing[1],
    ] {
        let run = scene.run(line);
        let all = run.out + &run.err;
        assert!(
            all.contains('x') && !all.contains(['\x1b', '\u{9b}', '\r', '\u{202e}']),
            "{line:?}: {all:?}"
        );
    }
    assert_eq!(scene.run("stats good --json").json()["classes"][name], 2);
    scene.run("stats bad").fails(1, &[r"\u{1b}[2J"]);
}

/// A limit on the size of files kills the program in the middle of its write.
#[test]
#[cfg(target_os = "linux")]
fn an_interrupted_write_leaves_no_half_file() {
    let scene = Scene::new();
    scene.file("in.png", png(1)).file("old.npy", "as it was");
    for output in ["old.npy", "new.npy"] {
        let script =
            format!("ulimit -c 0; ulimit -f 8; exec \"$0\" apply imagenet-eval in.png -o {output}");
        let killed = scene.command("sh").args(["-c", &script, STOKER]).status().unwrap();
        assert_eq!(killed.code(), None);
    }
    assert_eq!(list(scene.path()), ["in.png", "old.npy"]);
    assert_eq!(std::fs::read(scene.path().join("old.npy")).unwrap(), b"as it was");
}
