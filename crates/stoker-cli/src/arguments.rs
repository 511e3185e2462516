//! Arguments that several commands take.

use std::path::{Path, PathBuf};

use burn_stoker::inspect::DataPath;
use burn_stoker::{ColorMode, Error, Layout};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};

/// The library's errors name its own methods as the fix.
const FLAGS: &[(&str, &str)] = &[
    ("path_column", "--path-column"),
    ("label_column", "--label-column"),
    ("give the list of classes", "give --classes"),
    ("set its encoding", "set --encoding"),
    ("set the layout", "set --layout"),
    ("set the root", "set --root"),
    ("set the split, or name one with `images`", "call it x or images"),
    ("set the split, or name one with `targets`", "call it y or labels, or use --unlabelled"),
    ("use build_values", "use --unlabelled"),
    ("build_unlabelled", "--unlabelled"),
    ("ColorMode::Unchanged", "--color unchanged"),
    ("set download(true)", "run `stoker download`"),
    ("num_workers", "--workers"),
];

/// The error, with flags in place of methods.
pub fn in_flags(error: &Error) -> String {
    let line = error.to_string();
    // Only the fix, which comes last, is reworded: a file may have any name.
    let (cause, fix) = line.split_at(line.rfind("; ").unwrap_or(line.len()));
    cause.to_owned()
        + &FLAGS.iter().fold(fix.to_owned(), |fix, (method, flag)| fix.replace(method, flag))
}

#[derive(Args)]
pub struct Data {
    /// A folder of images, of IDX files or of CIFAR's; CIFAR's archive; or a .csv, COCO .json, .npy or .npz file
    data: PathBuf,
    /// The split to read [default: train; for check, all of them]
    #[arg(long)]
    split: Option<String>,
    #[command(flatten)]
    targets: Targets,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Args)]
#[command(next_help_heading = "Where the data is ambiguous")]
struct Targets {
    /// Read no targets
    #[arg(long)]
    unlabelled: bool,
    /// The classes of a folder or a list, in label order
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    classes: Option<Vec<String>>,
    /// The folder that the paths in a list or a COCO file start from
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// A list's column of paths
    #[arg(long, value_name = "NAME")]
    path_column: Option<String>,
    /// A list's column of classes
    #[arg(long, value_name = "NAME")]
    label_column: Option<String>,
    /// A list's encoding, such as windows-1252
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The file that holds a .npy file's labels
    #[arg(long, value_name = "FILE")]
    targets_file: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Where the data is ambiguous")]
pub struct Reading {
    /// The order of an array's axes
    #[arg(long, ignore_case = true)]
    layout: Option<AxisOrder>,
    /// The channels to give image files
    #[arg(long, default_value = "rgb", ignore_case = true)]
    color: Color,
}

#[derive(Clone, Copy, ValueEnum)]
enum AxisOrder {
    Hwc,
    Chw,
}

#[derive(Clone, Copy, ValueEnum)]
enum Color {
    Rgb,
    #[value(alias = "grey")]
    Gray,
    Unchanged,
}

impl Reading {
    pub fn of(&self, path: &Path) -> DataPath {
        let data = DataPath::new(path).color(match self.color {
            Color::Rgb => ColorMode::Rgb,
            Color::Gray => ColorMode::Gray,
            Color::Unchanged => ColorMode::Unchanged,
        });
        match self.layout {
            Some(AxisOrder::Hwc) => data.layout(Layout::Hwc),
            Some(AxisOrder::Chw) => data.layout(Layout::Chw),
            None => data,
        }
    }
}

impl Data {
    pub fn path(&self) -> DataPath {
        let Targets {
            unlabelled,
            classes,
            root,
            path_column,
            label_column,
            encoding,
            targets_file,
        } = &self.targets;
        let data = self.reading.of(&self.data).unlabelled(*unlabelled);
        let data = self.split.iter().fold(data, DataPath::split);
        let data = classes.iter().fold(data, DataPath::classes);
        let data = root.iter().fold(data, DataPath::root);
        let data = path_column.iter().fold(data, DataPath::path_column);
        let data = label_column.iter().fold(data, DataPath::label_column);
        let data = encoding.iter().fold(data, DataPath::encoding);
        targets_file.iter().fold(data, DataPath::targets_file)
    }
}

pub fn device_names() -> PossibleValuesParser {
    ["flex", "ndarray", "wgpu", "libtorch", "cuda"].into()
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
