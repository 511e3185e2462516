//! The commands that write an image.

use std::path::PathBuf;

use burn_stoker::dataset::DataPath;
use burn_stoker::{Result, Setting, device_by_name};
use clap::Args;
use stoker_core::Flag;

use crate::arguments::{Data, device_name, output_ending_in};
use crate::flags::{Flags, Scope};
use crate::inspect::{self, apply_on_device, save_image};
use crate::recipes::Pipeline;
use crate::terminal::Report;

/// Run a pipeline on one image
#[derive(Args)]
#[command(
    after_help = "Examples:\n  stoker apply imagenet-eval cat.jpg -o cat.npy\n  stoker apply my.toml scan.npy -o scan.png --seed 3"
)]
pub struct Apply {
    #[command(flatten)]
    pipeline: Pipeline,
    /// An image file, or a .npy array of shape HW or HWC
    input: PathBuf,
    /// A .npy file of the values (CHW after ToTensor, else HWC), or a .png file with Normalize undone
    #[arg(short, long, value_name = "OUT", value_parser = output_ending_in(&["npy", "png"]))]
    output: PathBuf,
    /// The seed of the random steps
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The device that the tensor is made on: flex, ndarray, wgpu, libtorch or cuda; wgpu:N or cuda:N for a GPU
    #[arg(long, value_name = "D", default_value = "flex", value_parser = device_name)]
    device: String,
    /// Run the pipeline on the device, and leave the host only decoding and drawing
    #[arg(long)]
    on_device: bool,
    #[command(flatten)]
    flags: Flags<Self>,
}

impl Scope for Apply {
    fn takes(_: Setting, flag: Flag) -> bool {
        flag.heading == "Images"
    }
}

impl Apply {
    pub fn run(self) -> Result<Report> {
        let device = device_by_name(&self.device)?;
        let mut pipeline = self.pipeline.load_single()?;
        if self.output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png")) {
            pipeline = pipeline.unnormalized();
        }
        let input = self.flags.apply(DataPath::new(&self.input)).open_image()?;
        let output = apply_on_device(&pipeline, input, self.seed, &device, self.on_device)?;
        save_image(&output, &self.output)?;
        Ok(Report::default())
    }
}

/// Draw samples beside their augmentations
#[derive(Args)]
#[command(
    after_help = "Examples:\n  stoker preview cifar10-train data/ -o grid.png\n  stoker preview my.toml instances_val.json -o grid.png --seed 3"
)]
pub struct Preview {
    #[command(flatten)]
    pipeline: Pipeline,
    /// The .png file to write
    #[arg(short, long, value_name = "OUT", value_parser = output_ending_in(&["png"]))]
    output: PathBuf,
    /// The seed of the choice of samples, and of the random steps
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The number of samples to show
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u8).range(1..=100))]
    samples: u8,
    #[command(flatten)]
    data: Data,
}

impl Preview {
    pub fn run(self) -> Result<Report> {
        let preview = inspect::Preview::new(&self.pipeline.load_single()?)
            .seed(self.seed)
            .samples(self.samples.into());
        save_image(&preview.draw(&self.data.open()?)?, &self.output)?;
        Ok(Report::default())
    }
}
