//! Runs each program of the book in a process of its own, in a folder that has the files which the book names.

mod data;

use std::env;
use std::process::Command;

use stoker_examples::Outcome;

/// Its page and line, and its `main`.
type Program = (&'static str, fn() -> Outcome);

include!(concat!(env!("OUT_DIR"), "/programs.rs"));

/// It names the program that a child process runs.
const PROGRAM: &str = "BOOK_PROGRAM";

fn main() -> Outcome {
    if let Ok(chosen) = env::var(PROGRAM) {
        return PROGRAMS.iter().find(|(name, _)| *name == chosen).ok_or("no such program")?.1();
    }
    // As in the usual harness, an argument chooses by name, and none of these is ignored.
    let (flags, filters): (Vec<_>, Vec<_>) =
        env::args().skip(1).partition(|own| own.starts_with('-'));
    if flags.iter().any(|flag| flag == "--ignored" || flag == "--list") {
        return Ok(());
    }
    let is_chosen = |name: &str| filters.is_empty() || filters.iter().any(|own| name.contains(own));

    let (folder, mut failed) = (tempfile::tempdir()?, Vec::new());
    data::write(folder.path())?;
    for (name, _) in PROGRAMS.iter().filter(|(name, _)| is_chosen(name)) {
        let output = Command::new(env::current_exe()?)
            .current_dir(folder.path())
            .env(PROGRAM, name)
            .env("BURN_STOKER_CACHE", folder.path().join("cache"))
            // A program that missed its files would otherwise download them. Nothing listens on this port.
            .envs([("ALL_PROXY", "http://127.0.0.1:1"), ("NO_PROXY", ""), ("no_proxy", "")])
            .env("HF_HUB_OFFLINE", "1")
            // If this is unset, libwayland prints an error when wgpu looks for a GPU.
            .env("XDG_RUNTIME_DIR", folder.path())
            .output()?;
        // A warning means that the program is no model to copy.
        let is_ok = output.status.success() && output.stderr.is_empty();
        println!("test {name} ... {}", if is_ok { "ok" } else { "FAILED" });
        if !is_ok {
            println!("{}", String::from_utf8_lossy(&output.stderr));
            failed.push(name);
        }
    }
    assert!(failed.is_empty(), "{failed:?} failed");
    Ok(())
}
