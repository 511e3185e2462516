//! What a user has said of some data. Each option is defined in `stoker_core::data_options`.

mod layouts;
mod value;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

pub use self::layouts::DataLayout;
use self::layouts::*;
use self::value::{Field, Parse};
use super::warning::{Concern, Warning};
use crate::failure::argument;
use crate::target::BoxFormat;
use crate::{ColorMode, DecodeOptions, Depth, Error, Layout, Result, Setting, Storage};

/// Each colour, with its class id.
pub(crate) type Colors = Arc<[([u8; 3], u16)]>;
type Filter = Arc<dyn Fn(&Path) -> bool + Send + Sync>;

macro_rules! options {
    ($($heading:literal { $(
        #[doc = $doc:literal]
        $variant:ident $field:ident [$($type:tt)*] $value:literal for [$($layouts:ident)*]
        $(, flag $flag:literal)? $(, called $name:literal)?;
    )* })*) => {
        #[derive(Clone, Default)]
        pub(crate) struct Options {
            $($(pub $field: $($type)*,)*)*
            pub storage: Storage,
            pub filter: Option<Filter>,
            /// Whether COCO's masks and key points are left unread.
            pub boxes_alone: bool,
            /// Whether masks are the target that is being built.
            pub wants_masks: bool,
            /// Whether the data is opened to be looked at, so that a bad sample does not refuse the rest.
            pub is_lenient: bool,
            /// Where warnings are kept, if they are not to be printed.
            pub warnings: Option<Arc<Mutex<Vec<Warning>>>>,
        }

        impl Options {
            /// An error says what to give instead.
            pub fn set(&mut self, setting: Setting, text: &str) -> Result<(), String> {
                match setting {
                    $($(Setting::$variant => self.$field.set(Parse::parse(text)?),)*)*
                    _ => return Err("give an option of a dataset".into()),
                }
                Ok(())
            }

            pub fn choices(setting: Setting) -> Vec<&'static str> {
                match setting {
                    $($(Setting::$variant => <$($type)* as Field>::Value::choices(),)*)*
                    _ => Vec::new(),
                }
            }

            /// Each option that is set, with the layouts that it applies to.
            pub fn given(&self) -> impl Iterator<Item = (Setting, &'static [Set])> {
                let all: &[(_, _, &[Set])] =
                    &[$($((Setting::$variant, self.$field.is_set(), &[$($layouts),*]),)*)*];
                Vec::from_iter(all.iter().filter(|each| each.1).map(|each| (each.0, each.2))).into_iter()
            }
        }
    };
}

stoker_core::data_options!(options);

/// The error for a `setting` that has no use, since the data at `path` `is` something else.
pub(crate) fn does_not_apply(setting: Setting, path: &Path, is: impl std::fmt::Display) -> Error {
    argument(format!("{} {is}", path.display()))
        .with_fix("{} does not apply to that, so leave it out", [setting])
}

impl Options {
    /// Refuses an option that has no use for the data at `path`.
    pub fn require_to_apply(&self, layout: DataLayout, path: &Path) -> Result<()> {
        match self.given().find(|(_, sets)| !sets.iter().any(|set| set.contains(&layout))) {
            Some((setting, _)) => Err(does_not_apply(setting, path, format!("is {layout}"))),
            None => Ok(()),
        }
    }

    /// The settings that were made of how images are read.
    pub fn decoding(&self) -> DecodeOptions {
        let options = self.color.into_iter().fold(DecodeOptions::new(), DecodeOptions::color);
        let options = options.pages_as_bands(self.pages_as_bands);
        let options =
            self.exif_orientation.into_iter().fold(options, DecodeOptions::exif_orientation);
        let options = self.verify.into_iter().fold(options, DecodeOptions::verify);
        let options = self.max_pixels.into_iter().fold(options, DecodeOptions::max_pixels);
        self.max_bytes.into_iter().fold(options, DecodeOptions::max_bytes)
    }

    /// The columns that are given by name, other than that of the images.
    pub fn named_columns(&self) -> impl Iterator<Item = &str> {
        let single = [&self.label_column, &self.mask_column, &self.text].into_iter().flatten();
        single.chain(self.values.iter().flatten()).map(String::as_str)
    }

    /// Whether `exclude` names the file at `path`, or a folder that it is in below `root`.
    pub fn excludes(&self, root: &Path, path: &Path) -> bool {
        let mut inner = path.ancestors().take_while(|outer| *outer != root);
        inner.any(|outer| self.exclude.iter().any(|name| outer.ends_with(name)))
    }

    /// Whether the filter, if there is one, keeps the file at `path`.
    pub fn keeps(&self, path: impl FnOnce() -> PathBuf) -> bool {
        self.filter.as_ref().is_none_or(|keep| keep(&path()))
    }

    pub fn warn(&self, concern: Concern, details: Error) {
        match &self.warnings {
            Some(kept) => kept
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push(Warning::new(concern, details)),
            None => stoker_core::warn(details),
        }
    }
}
