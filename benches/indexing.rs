//! The time and memory that indexing takes, for 100,000 and 1,000,000 files. Linux only.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use burn_stoker::prelude::*;
use stoker_benches::resident_megabytes;

type Outcome = Result<(), Box<dyn std::error::Error>>;

fn main() -> Outcome {
    if let [_, mode, root] = &std::env::args().collect::<Vec<_>>()[..]
        && !mode.starts_with('-')
    {
        return measure(mode, Path::new(root));
    }
    println!("| index | files | seconds | bytes a file | at the peak |\n|---|---|---|---|---|");
    for classes in [100, 1000] {
        let root = tempfile::tempdir()?;
        make_files(root.path(), classes)?;
        for mode in ["ImageFolder", "ImageList"] {
            // A process of its own, so that no freed memory is there to be reused.
            assert!(
                Command::new(std::env::current_exe()?)
                    .arg(mode)
                    .arg(root.path())
                    .status()?
                    .success()
            );
        }
    }
    Ok(())
}

/// A thousand empty files a class, named as ImageNet's are, and a list of them.
fn make_files(root: &Path, classes: usize) -> Outcome {
    let mut list = String::from("path,label\n");
    for class in (0..classes).map(|class| format!("n{class:08}")) {
        std::fs::create_dir(root.join(&class))?;
        let first = root.join(format!("{class}/{class}_00000.JPEG"));
        std::fs::write(&first, [])?;
        for number in 0..1000 {
            let name = format!("{class}/{class}_{number:05}.JPEG");
            if number > 0 {
                std::fs::hard_link(&first, root.join(&name))?;
            }
            writeln!(list, "{name},{class}")?;
        }
    }
    Ok(std::fs::write(root.join("list.csv"), list)?)
}

fn measure(mode: &str, root: &Path) -> Outcome {
    let (before, start) = (resident_megabytes("VmRSS"), Instant::now());
    let files = if mode == "ImageList" {
        ImageList::open(root.join("list.csv"))?
    } else {
        ImageFolder::open(root)?
    };
    let seconds = start.elapsed().as_secs_f64();
    let [kept, peak] = ["VmRSS", "VmHWM"]
        .map(|field| (resident_megabytes(field) - before) * 1e6 / files.len() as f64);
    println!("| {mode} | {} | {seconds:.2} | {kept:.0} | {peak:.0} |", files.len());
    Ok(())
}
