//! Makes a module of each Rust block in the book and the README, and lists those that are to be run.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const ROOT: &str = "../..";
const MAIN: &str = "fn main() -> Result<(), Box<dyn std::error::Error>> {";

fn pages(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(Vec::from_iter(
            path.extension().filter(|&own| own == "md").map(|_| path.into()),
        ));
    }
    let below = fs::read_dir(path)?.map(|entry| pages(&entry?.path()));
    Ok(below.collect::<io::Result<Vec<_>>>()?.concat())
}

fn main() -> io::Result<()> {
    let (mut modules, mut programs) = (String::new(), String::new());
    let sources = ["README.md", "docs"].map(|name| Path::new(ROOT).join(name));
    sources.iter().for_each(|path| println!("cargo::rerun-if-changed={}", path.display()));
    for page in [pages(&sources[0])?, pages(&sources[1])?].concat() {
        let text = fs::read_to_string(&page)?;
        let mut lines = (1..).zip(text.lines());
        while let Some((number, fence)) = lines.find(|(_, line)| line.starts_with("```rust")) {
            let block = lines.by_ref().map(|(_, line)| line).take_while(|&line| line != "```");
            let code = Vec::from_iter(block).join("\n");
            let lints = if code.contains(MAIN) { "" } else { "#[allow(unused)]" };
            let code = match code.contains(MAIN) {
                true => code.replace(MAIN, &format!("pub {MAIN}")),
                false => format!("use burn_stoker::prelude::*;\npub {MAIN}\n{code}\nOk(())\n}}"),
            };
            let name = format!("{}:{number}", page.strip_prefix(ROOT).unwrap_or(&page).display());
            let module = name.to_lowercase().replace(|own: char| !own.is_alphanumeric(), "_");
            let (condition, is_run) = match fence {
                "```rust" => ("", true),
                "```rust,tch" => ("#[cfg(feature = \"tch\")]", true),
                "```rust,no_run" => ("#[allow(dead_code)]", false),
                _ => return Err(io::Error::other(format!("{name} has the unknown fence {fence}"))),
            };
            modules += &format!("{condition} {lints} mod {module} {{\n{code}\n}}\n");
            if is_run {
                programs += &format!("{condition} ({name:?}, {module}::main),\n");
            }
        }
    }
    let output = Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("programs.rs");
    fs::write(output, format!("{modules}const PROGRAMS: &[Program] = &[\n{programs}];\n"))
}
