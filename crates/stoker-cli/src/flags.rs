//! The flag for each setting that the library's errors name.

use burn_stoker::{Error, Setting};

/// The error's line, with flags in the place of methods.
pub fn in_flags(error: &Error) -> String {
    error.describe(name)
}

pub fn name(setting: Setting) -> &'static str {
    flag(setting).unwrap_or(setting.name())
}

/// `None` for settings of targets that the program does not read.
fn flag(setting: Setting) -> Option<&'static str> {
    Some(match setting {
        Setting::ColorUnchanged => "--color unchanged",
        Setting::PagesAsBands => "--pages-as-bands",
        Setting::ExifOrientation => "--exif-orientation",
        Setting::NoVerify => "--no-verify",
        Setting::MaxPixels => "--max-pixels",
        Setting::MaxBytes => "--max-bytes",
        Setting::Download => "`stoker download`",
        Setting::Split => "--split",
        Setting::Unlabelled | Setting::Values | Setting::MultiLabel => "--unlabelled",
        Setting::Classes => "--classes",
        Setting::Filter => "--exclude",
        Setting::Root => "--root",
        Setting::PathColumn => "--path-column",
        Setting::LabelColumn => "--label-column",
        Setting::ImageColumn => "--image-column",
        Setting::MaskColumn => "--mask-column",
        Setting::DropUnlabelled => "--drop-unlabelled",
        Setting::Config => "--config",
        Setting::DiskCache => "--disk-cache",
        Setting::BlockShuffle => "--block-shuffle",
        Setting::PathTemplate => "--path-template",
        Setting::Encoding => "--encoding",
        Setting::Layout => "--layout",
        Setting::ImagesArray => "--images-array",
        Setting::TargetsArray => "--targets-array",
        Setting::TargetsFile => "--targets-file",
        Setting::ImageSuffix => "--image-suffix",
        Setting::MaskSuffix => "--mask-suffix",
        Setting::AllowUnpaired => "--allow-unpaired",
        Setting::MaskColors => "--mask-colors",
        Setting::DropBadBoxes => "--drop-bad-boxes",
        Setting::KeepCrowds => "--keep-crowds",
        Setting::BoxFormat => "--box-format",
        Setting::FlipOrder => "--flip-order",
        Setting::PadToMultiple => "--pad-to-multiple",
        Setting::Cache => "--cache",
        Setting::ReadsInFlight => "--reads-in-flight",
        Setting::ReadTimeout => "--read-timeout",
        Setting::NumWorkers => "--workers",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_setting_is_a_flag_of_each_command_that_can_meet_it() {
        let program = crate::Arguments::command();
        for &setting in Setting::ALL {
            let commands: &[_] = match setting {
                Setting::Download | Setting::LabelSeparator | Setting::DecimalComma => continue,
                Setting::PadToMultiple
                | Setting::Cache
                | Setting::BlockShuffle
                | Setting::ReadsInFlight
                | Setting::ReadTimeout
                | Setting::NumWorkers => &["bench"],
                _ => &["stats", "check", "preview", "bench"],
            };
            let long = flag(setting).and_then(|flag| flag[2..].split(' ').next());
            for name in commands {
                let mut arguments = program.find_subcommand(name).unwrap().get_arguments();
                assert!(
                    long.is_some() && arguments.any(|each| each.get_long() == long),
                    "{setting:?}"
                );
            }
        }
    }
}
