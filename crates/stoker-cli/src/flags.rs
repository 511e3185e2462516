//! A flag for each option of a dataset, made from the option's one definition.

use std::marker::PhantomData;

use burn_stoker::dataset::DataPath;
use burn_stoker::{Error, Setting};
use bytesize::ByteSize;
use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use stoker_core::Flag;

/// The error's line, with flags in the place of methods.
pub fn in_flags(error: &Error) -> String {
    error.describe(Setting::flag_name)
}

/// The options that a command takes.
pub trait Scope {
    fn takes(setting: Setting, flag: Flag) -> bool;
}

/// Each flag that was given, with its text as the library takes it.
pub struct Flags<S>(Vec<(Setting, String)>, PhantomData<S>);

impl<S: Scope> Flags<S> {
    fn all() -> impl Iterator<Item = (Setting, Flag)> {
        let flags = Setting::ALL.iter().filter_map(|&setting| Some((setting, setting.flag()?)));
        flags.filter(|&(setting, flag)| S::takes(setting, flag))
    }

    pub fn apply(&self, mut data: DataPath) -> DataPath {
        for (setting, text) in &self.0 {
            data.set(*setting, text).expect("its flag's parser has tried that");
        }
        data
    }
}

fn argument(setting: Setting, Flag { heading, help, value }: Flag) -> Arg {
    let name = setting.flag_name();
    let argument = Arg::new(name.clone())
        .long(name[2..].to_owned())
        .help(help.trim().trim_end_matches('.'))
        .help_heading(heading)
        .action(ArgAction::Append)
        .value_name(value);
    let checked = move |text: &str| {
        let text =
            if value == "SIZE" { text.parse::<ByteSize>()?.0.to_string() } else { text.into() };
        DataPath::new("").set(setting, &text).map(|()| text)
    };
    match (value, DataPath::choices(setting)) {
        ("", _) => Arg::value_name(argument, None::<&str>).action(ArgAction::SetTrue),
        ("BOOL", _) => argument
            .num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true")
            .value_parser(checked),
        (_, choices) if !choices.is_empty() => {
            argument.ignore_case(true).value_parser(PossibleValuesParser::new(choices))
        }
        _ => argument.allow_hyphen_values(matches!(value, "TEXT" | "A,B")).value_parser(checked),
    }
}

impl<S: Scope> Args for Flags<S> {
    fn augment_args(command: Command) -> Command {
        command.args(Self::all().map(|(setting, flag)| argument(setting, flag)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<S: Scope> FromArgMatches for Flags<S> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |(setting, flag): (Setting, Flag)| {
            let name = setting.flag_name();
            let texts = match flag.value {
                "" => Vec::from_iter(
                    matches.get_flag(&name).then(|| (!name.starts_with("--no-")).to_string()),
                ),
                _ => matches.get_many::<String>(&name).into_iter().flatten().cloned().collect(),
            };
            texts.into_iter().map(move |text| (setting, text))
        };
        Ok(Self(Self::all().flat_map(given).collect(), PhantomData))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_setting_that_is_no_option_of_a_data_set_is_a_flag_of_bench_or_pack() {
        let program = crate::Arguments::command();
        program.clone().debug_assert();
        for setting in Setting::ALL.iter().filter(|&&setting| setting != Setting::Download) {
            let name = setting.flag_name();
            let mut arguments = ["bench", "pack"]
                .into_iter()
                .flat_map(|command| program.find_subcommand(command).unwrap().get_arguments());
            assert!(
                arguments.any(|each| each.get_long() == name[2..].split(' ').next()),
                "{setting:?}"
            );
        }
    }
}
