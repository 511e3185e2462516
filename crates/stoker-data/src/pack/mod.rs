//! Writing a dataset as WebDataset or Parquet shards.

mod image_file;
mod rows;
mod source;
mod targets;

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use burn_dataset::Dataset;
use stoker_store::shards::write::{Job, SplitToWrite};
#[doc(inline)]
pub use stoker_store::shards::{Format as ShardFormat, write::PackedSplit};
use stoker_store::{Tree, expand_home, is_remote};

use self::rows::{Settings, SplitRows};
use self::source::Source;
use crate::dataset::options::Options;
use crate::dataset::{DataPath, Sample};
use crate::failure::argument;
use crate::inspect::{AnyDataset, AnyTarget};
use crate::{Error, FileFormat, Result};

#[doc = include_str!("mod.md")]
#[must_use]
#[derive(Clone)]
pub struct Pack {
    folder: PathBuf,
    data: Vec<DataPath>,
    splits: Vec<(String, AnyDataset)>,
    classes: Vec<String>,
    format: ShardFormat,
    shard_size: u64,
    overwrite: bool,
    num_workers: Option<usize>,
    settings: Settings,
    warn: fn(&Error),
}

impl Pack {
    /// It will write to `folder`, which must be new or empty. Give it [`data`](Self::data), or each [`split`](Self::split).
    pub fn new(folder: impl AsRef<Path>) -> Self {
        Self {
            folder: expand_home(folder.as_ref()),
            data: Vec::new(),
            splits: Vec::new(),
            classes: Vec::new(),
            format: ShardFormat::WebDataset,
            shard_size: 256 << 20,
            overwrite: false,
            num_workers: None,
            settings: Settings {
                max_side: None,
                quality: None,
                seed: 0,
                shuffle: true,
                skip_bad_files: false,
            },
            warn: |warning| stoker_core::warn(warning),
        }
    }

    /// Adds every split of `data`, or the one that it names, with the target that [`DataPath::open`] gives.
    /// Its files are copied as they are, unless they are to be resized.
    pub fn data(mut self, data: DataPath) -> Self {
        self.data.push(data);
        self
    }

    /// Adds any dataset as the split `name`. Its images are encoded from their pixels, and its random steps draw from
    /// the [`seed`](Self::seed).
    pub fn split<T: Into<AnyTarget>>(
        mut self,
        name: impl Into<String>,
        dataset: impl Dataset<Sample<T>> + 'static,
    ) -> Self {
        self.splits.push((name.into(), AnyDataset::new(dataset)));
        self
    }

    /// Names the classes of each [`split`](Self::split), or its values. Without names, a class is called by its index.
    pub fn classes(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.classes = names.into_iter().map(Into::into).collect();
        self
    }

    /// The default is WebDataset. Parquet needs the feature `parquet`.
    pub fn format(self, format: ShardFormat) -> Self {
        Self { format, ..self }
    }

    /// The bytes at which a shard ends. The default is 256 MiB.
    pub fn shard_size(self, shard_size: u64) -> Self {
        Self { shard_size, ..self }
    }

    /// Shrinks each image with a longer side than this, and its target with it.
    pub fn max_side(mut self, pixels: usize) -> Self {
        self.settings.max_side = Some(pixels);
        self
    }

    /// Makes every image that is encoded anew a JPEG of this quality, if it can be one. By default only those from
    /// lossy files are, at 90, and the others are PNG.
    pub fn quality(mut self, quality: u8) -> Self {
        self.settings.quality = Some(quality);
        self
    }

    /// The seed of the samples' order. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }

    /// Whether each split's samples are shuffled, which is the default.
    pub fn shuffle(mut self, shuffle: bool) -> Self {
        self.settings.shuffle = shuffle;
        self
    }

    /// Leaves out the samples whose files are damaged or missing, with a warning for each. By default they are an error.
    pub fn skip_bad_files(mut self, skip: bool) -> Self {
        self.settings.skip_bad_files = skip;
        self
    }

    /// Replaces an earlier pack in the folder, and any file that has the name of a new one, once all the new ones are whole.
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// The number of samples that are made at once, which changes no byte. The default is one for each core, and more
    /// for data on a server.
    pub fn num_workers(self, count: usize) -> Self {
        Self { num_workers: Some(count), ..self }
    }

    /// What is done with each warning.
    #[doc(hidden)]
    pub fn on_warning(self, warn: fn(&Error)) -> Self {
        Self { warn, ..self }
    }

    /// Writes the shards that an earlier run has not.
    ///
    /// # Errors
    /// If a sample cannot be read, a file cannot be written, or the folder holds anything but this very pack.
    pub fn write(&self) -> Result<Vec<PackedSplit>> {
        self.validate()?;
        let (sources, threads) = self.sources()?;
        let rows =
            Vec::from_iter(sources.iter().map(|own| SplitRows::new(own, self.settings, self.warn)));
        let splits = sources.iter().zip(&rows).map(|(source, rows)| SplitToWrite {
            name: source.name.clone(),
            columns: targets::columns_of(&source.declaration, &source.id_kind),
            declaration: serde_json::json!(source.declaration),
            rows,
        });
        // A run that stopped at a bad file may go on without it.
        let settings = Settings { skip_bad_files: false, ..self.settings };
        let reading = sources.iter().map(|source| {
            let Options { exif_orientation, colors, .. } = &*source.options;
            (exif_orientation, colors)
        });
        let job = Job {
            folder: self.folder.clone(),
            format: self.format,
            shard_bytes: self.shard_size,
            overwrite: self.overwrite,
            threads: self.num_workers.unwrap_or(threads),
            settings: format!("{settings:?} {:?}", Vec::from_iter(reading)),
            splits: splits.collect(),
        };
        job.run()
    }

    fn validate(&self) -> Result<()> {
        if self.shard_size == 0 {
            return Err(argument("a shard cannot have 0 bytes; give a size such as 256 MiB"));
        }
        if self.settings.max_side == Some(0) {
            return Err(argument("a side cannot have 0 pixels; give a length such as 256"));
        }
        if self.splits.is_empty() && !self.classes.is_empty() {
            return Err(argument("classes are named only for a split; give them to the DataPath"));
        }
        self.settings.quality.map_or(Ok(()), |quality| FileFormat::Jpeg(quality).validate())
    }

    /// The splits to pack, and the number of threads that suits them.
    fn sources(&self) -> Result<(Vec<Source>, usize)> {
        let (mut sources, mut threads) = (Vec::new(), stoker_core::machine::cores());
        for data in &self.data {
            let (own, origin) = Source::all_of(data, &self.warn)?;
            require_apart(&origin, &self.folder)?;
            if is_remote(&origin) {
                threads = threads.max(Tree::listings_at_once(&origin));
            }
            sources.extend(own);
        }
        for (name, dataset) in &self.splits {
            if dataset.is_empty() {
                return Err(argument(format!("the split {name:?} has no samples; leave it out")));
            }
            sources.push(Source::of_pixels(name.clone(), dataset.clone(), self.classes.clone())?);
        }
        let mut names = HashSet::new();
        match sources.iter().find(|source| !names.insert(&source.name)) {
            Some(Source { name, .. }) => {
                Err(argument(format!("there are two splits called {name:?}; pack each by itself")))
            }
            None if sources.is_empty() => {
                Err(argument("there are no samples to pack; give some data"))
            }
            None => Ok((sources, threads)),
        }
    }
}

/// Shards among the data would be taken for it the next time, and an overwrite could remove the data itself.
fn require_apart(origin: &Path, folder: &Path) -> Result<()> {
    // Links are followed as far as the path exists, which that of a new folder or of a pattern does not.
    let real = |path: &Path| {
        let path = std::path::absolute(path).ok()?;
        let mut outer = path.ancestors();
        outer
            .find_map(|outer| Some(outer.canonicalize().ok()?.join(path.strip_prefix(outer).ok()?)))
    };
    let Some((data, output)) = real(origin).zip(real(folder)).filter(|_| !is_remote(origin)) else {
        return Ok(());
    };
    if data.starts_with(&output) || output.starts_with(&data) {
        let (folder, origin) = (folder.display(), origin.display());
        return Err(argument(format!(
            "{folder} and {origin} lie in one another; name a folder outside the data"
        )));
    }
    Ok(())
}

impl fmt::Debug for Pack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pack")
            .field("folder", &self.folder)
            .field("format", &self.format)
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}
