use std::path::PathBuf;

use burn_stoker::Result;
use burn_stoker::dataset::{Builtin, BuiltinBuilder};
use burn_stoker::download::cache_dir;
use burn_stoker::prelude::*;
use clap::{Args, ValueEnum};

use crate::terminal::{Report, counted};

/// Fetch and verify a dataset
#[derive(Args)]
#[command(after_help = "Examples:\n  stoker download cifar10\n  stoker download mnist --root data")]
pub struct Download {
    /// The dataset
    #[arg(ignore_case = true)]
    name: Name,
    /// Where to put it [default: $BURN_STOKER_CACHE, or burn-stoker in your cache folder]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// A base URL to use in place of the built-in ones; may be repeated
    #[arg(long, value_name = "URL")]
    mirror: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Name {
    Mnist,
    #[value(aliases = ["fashionmnist", "fashion_mnist"])]
    FashionMnist,
    Kmnist,
    #[value(alias = "cifar-10")]
    Cifar10,
    #[value(alias = "cifar-100")]
    Cifar100,
}

impl Download {
    pub fn run(self) -> Result<Report> {
        match self.name {
            Name::Mnist => self.fetch(Mnist::builder()),
            Name::FashionMnist => self.fetch(FashionMnist::builder()),
            Name::Kmnist => self.fetch(Kmnist::builder()),
            Name::Cifar10 => self.fetch(Cifar10::builder()),
            Name::Cifar100 => self.fetch(Cifar100::builder()),
        }
    }

    fn fetch(self, builder: BuiltinBuilder<impl Builtin>) -> Result<Report> {
        let root = self.root.map_or_else(cache_dir, Ok)?;
        let builder = self
            .mirror
            .into_iter()
            .fold(builder.root(&root).download(true), BuiltinBuilder::mirror);
        let (train, test) = (builder.train()?.len(), builder.test()?.len());
        let mut report = Report::default();
        report.line(format!(
            "{} and {} are in {}",
            counted(train, "training image"),
            counted(test, "test image"),
            root.display()
        ));
        Ok(report)
    }
}
