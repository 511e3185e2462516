use std::path::PathBuf;

use burn_stoker::Result;
use burn_stoker::pack::{self, PackedSplit, ShardFormat};
use bytesize::ByteSize;
use clap::{Args, ValueEnum};
use indicatif::HumanCount;

use crate::arguments::Data;
use crate::flags::in_flags;
use crate::terminal::{Report, counted, note};

/// Write every split as shards, with its classes and targets. Run it again to finish a run that was stopped
#[derive(Args)]
#[command(
    after_help = "Examples:\n  stoker pack pets/ -o packed --max-side 256\n  stoker pack export.zip -o packed --format parquet --shard-size 500MB"
)]
pub struct Pack {
    /// The folder to write, which must be new or empty
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
    /// Tar files with their index, or Parquet files as the Hugging Face Hub has them
    #[arg(long, value_name = "FORMAT", default_value = "webdataset", ignore_case = true)]
    format: Format,
    /// The size at which a shard ends [default: 256 MiB]
    #[arg(long, value_name = "SIZE")]
    shard_size: Option<ByteSize>,
    /// Shrink each image with a longer side than this, and its target with it. Other files are copied
    #[arg(long, value_name = "N")]
    max_side: Option<usize>,
    /// Make every image that is encoded anew a JPEG of this quality [default: 90 for lossy files, and PNG for others]
    #[arg(long, value_name = "N")]
    quality: Option<u8>,
    /// The seed of the samples' order
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Keep the samples in their order
    #[arg(long, conflicts_with = "seed")]
    no_shuffle: bool,
    /// Leave out the samples whose files are damaged or missing, with a warning for each
    #[arg(long)]
    skip_bad_files: bool,
    /// Replace an earlier pack in the folder, once the new one is whole
    #[arg(long)]
    overwrite: bool,
    /// The number of samples that are made at once [default: one for each core, and more for a URL]
    #[arg(long, value_name = "N")]
    workers: Option<usize>,
    #[command(flatten)]
    data: Data,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Webdataset,
    Parquet,
}

impl Pack {
    pub fn run(self) -> Result<Report> {
        let format = match self.format {
            Format::Webdataset => ShardFormat::WebDataset,
            Format::Parquet => ShardFormat::Parquet,
        };
        let job = pack::Pack::new(&self.output)
            .data(self.data.path())
            .format(format)
            .seed(self.seed)
            .shuffle(!self.no_shuffle)
            .skip_bad_files(self.skip_bad_files)
            .overwrite(self.overwrite)
            .on_warning(|warning| note(&format!("stoker: warning: {}", in_flags(warning))));
        let job = self.shard_size.iter().map(|size| size.0).fold(job, pack::Pack::shard_size);
        let job = self.max_side.into_iter().fold(job, pack::Pack::max_side);
        let job = self.quality.into_iter().fold(job, pack::Pack::quality);
        let job = self.workers.into_iter().fold(job, pack::Pack::num_workers);
        let mut report = Report::default();
        job.write()?.iter().for_each(|split| report.line(summary(split)));
        Ok(report)
    }
}

fn summary(
    PackedSplit { name, files, bytes, samples, resumed, skipped, .. }: &PackedSplit,
) -> String {
    let (samples, shards) = (counted(*samples, "sample"), counted(files.len(), "shard"));
    let notes = [(*resumed, "from an earlier run"), (*skipped, "left out")].into_iter();
    let notes = notes.filter(|&(count, _)| count > 0);
    let notes = notes.map(|(count, what)| format!("; {} {what}", HumanCount(count as u64)));
    format!("{name}: {samples} in {shards}, {}{}", ByteSize(*bytes), String::from_iter(notes))
}
