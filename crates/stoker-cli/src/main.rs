//! The `stoker` program. A command's file parses its arguments and prints, and `inspect` does the work.

mod arguments;
mod bench;
mod check;
mod doctor;
mod download;
mod flags;
mod index;
mod inspect;
mod pack;
mod pictures;
mod recipes;
mod show;
mod stats;
mod tables;
mod terminal;

use std::process::ExitCode;

use burn_stoker::{ErrorKind, Result};
use clap::{CommandFactory, Parser, Subcommand};
use stoker_core::failure::catch_panic;

use crate::terminal::Report;

const BAD_DATA: u8 = 1;
const BAD_USAGE: u8 = 2;

/// Check image datasets, and see and time what a pipeline does to them.
#[derive(Parser)]
#[command(
    name = "stoker",
    version,
    after_help = "\
Examples:
  stoker show export.zip
  stoker check pets/
  stoker preview imagenet-train pets/ -o grid.png

Exit status: 0 done, 1 bad data, 2 bad usage."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Download(download::Download),
    Show(show::Show),
    Stats(stats::Stats),
    Check(check::Check),
    Apply(pictures::Apply),
    Preview(pictures::Preview),
    Bench(bench::Bench),
    Index(index::Index),
    Pack(pack::Pack),
    Doctor(doctor::Doctor),
    /// Print a shell's completion script
    #[command(after_help = "Examples:\n  source <(stoker completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Command {
    fn run(self) -> Result<Report> {
        match self {
            Self::Download(command) => command.run(),
            Self::Show(command) => command.run(),
            Self::Stats(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Apply(command) => command.run(),
            Self::Preview(command) => command.run(),
            Self::Bench(command) => command.run(),
            Self::Index(command) => command.run(),
            Self::Pack(command) => command.run(),
            Self::Doctor(command) => command.run(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "stoker", &mut script);
                Ok(Report::verbatim(String::from_utf8_lossy(&script).into_owned()))
            }
        }
    }
}

fn main() -> ExitCode {
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() => {
            error.to_string().lines().for_each(terminal::note);
            return BAD_USAGE.into();
        }
        Err(help) => help.exit(),
    };
    // The library turns the panics of decoders and drivers into errors, which say all there is to say.
    std::panic::set_hook(Box::new(|_| {}));
    let outcome = catch_panic("it stopped at a bug: stoker", || arguments.command.run());
    match outcome.and_then(Report::print) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => BAD_DATA.into(),
        Err(error) => {
            terminal::note(&format!("stoker: {}", flags::in_flags(&error)));
            // An argument that is wrong in a file names that file, and a step that refuses an image its sample.
            let is_usage = error.kind() == ErrorKind::InvalidArgument
                && error.path().is_none()
                && error.samples().is_empty();
            if is_usage { BAD_USAGE } else { BAD_DATA }.into()
        }
    }
}
