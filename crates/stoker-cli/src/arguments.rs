//! Arguments that several commands take.

use std::path::{Path, PathBuf};

use burn_stoker::inspect::{AnyDataset, DataPath};
use burn_stoker::{Result, Setting, Storage};
use bytesize::ByteSize;
use clap::Args;
use clap::builder::TypedValueParser;
use stoker_core::Flag;

use crate::flags::{Flags, Scope, in_flags};
use crate::terminal;

#[derive(Args)]
pub struct Data {
    /// The top folder or the archive of a dataset of any layout; Parquet or tar shards; a list, COCO, YOLO or NumPy file; or a URL, such as s3://BUCKET/X or hf://datasets/OWNER/NAME
    data: PathBuf,
    #[command(flatten)]
    flags: Flags<Self>,
    #[command(flatten)]
    store: Store,
}

impl Scope for Data {
    fn takes(_: Setting, _: Flag) -> bool {
        true
    }
}

#[derive(Args)]
#[command(next_help_heading = "Remote data")]
pub struct Store {
    /// The most that is kept on disk, under BURN_STOKER_CACHE; 0 keeps nothing [default: 20 GiB, or half of the free space if that is less]
    #[arg(long, value_name = "SIZE")]
    disk_cache: Option<ByteSize>,
}

impl Store {
    pub fn of(&self, path: &Path) -> DataPath {
        let storage = self
            .disk_cache
            .map(|size| size.0)
            .into_iter()
            .fold(Storage::new(), Storage::disk_cache);
        DataPath::new(path).storage(storage)
    }
}

impl Data {
    pub fn path(&self) -> DataPath {
        self.flags.apply(self.store.of(&self.data))
    }

    /// Opens one split, and tells of its warnings.
    pub fn open(&self) -> Result<AnyDataset> {
        self.path().open_quietly().inspect(tell_warnings)
    }
}

/// Tells of the first warning of each kind.
pub fn tell_warnings(dataset: &AnyDataset) {
    for alike in dataset.warnings().chunk_by(|one, other| one.concern == other.concern) {
        let heading = format!("{} ({})", alike[0].concern.title(), alike.len());
        terminal::note(&format!("stoker: warning: {heading}: {}", in_flags(&alike[0].details)));
    }
}

/// Takes a name that the library knows, so that a wrong one is refused before any work.
pub fn device_name(name: &str) -> Result<String> {
    burn_stoker::internal::split_device_name(name).map(|_| name.into())
}

/// Takes a path that ends in one of `extensions`, so that a wrong one is refused before any work.
pub fn output_ending_in(
    extensions: &'static [&'static str],
) -> impl TypedValueParser<Value = PathBuf> {
    clap::builder::PathBufValueParser::new().try_map(move |path| {
        let fits = path
            .extension()
            .is_some_and(|found| extensions.iter().any(|known| found.eq_ignore_ascii_case(known)));
        if fits {
            Ok(path)
        } else {
            Err(format!("end the name with .{}", extensions.join(" or .")))
        }
    })
}
