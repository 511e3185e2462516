//! Arguments that several commands take.

use std::path::{Path, PathBuf};

use burn_stoker::inspect::{AnyDataset, DataPath};
use burn_stoker::target::BoxFormat;
use burn_stoker::{ColorMode, Layout, Result, Storage};
use bytesize::ByteSize;
use clap::builder::TypedValueParser;
use clap::{Args, ValueEnum};

use crate::flags::in_flags;
use crate::terminal;

#[derive(Args)]
pub struct Data {
    /// A folder, zip or tar of images; Parquet or tar shards; YOLO or VOC data; a list, COCO or NumPy file; MNIST's or CIFAR's files; or a URL, such as s3://BUCKET/X or hf://datasets/OWNER/NAME
    data: PathBuf,
    /// The split to read [default: train; for check, all of them]
    #[arg(long)]
    split: Option<String>,
    #[command(flatten)]
    classes: Classes,
    #[command(flatten)]
    lists: Lists,
    #[command(flatten)]
    shards: Shards,
    #[command(flatten)]
    store: Store,
    #[command(flatten)]
    arrays: Arrays,
    #[command(flatten)]
    annotations: Annotations,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Args)]
#[command(next_help_heading = "Classes")]
struct Classes {
    /// Read no targets
    #[arg(long)]
    unlabelled: bool,
    /// The classes of a folder, a list, or YOLO or VOC data, in label order
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    classes: Option<Vec<String>>,
    /// Leave out this folder or file of a folder of images
    #[arg(long, value_name = "NAME")]
    exclude: Vec<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Lists")]
struct Lists {
    /// The folder that the paths in a list or a COCO file start from
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// The column of paths, by its name or its position from 1
    #[arg(long, value_name = "COLUMN")]
    path_column: Option<String>,
    /// The column of classes, likewise; in shards too
    #[arg(long, value_name = "COLUMN")]
    label_column: Option<String>,
    /// How a row becomes a path, such as images/{label}/{}.jpg
    #[arg(long, value_name = "TEMPLATE")]
    path_template: Option<String>,
    /// Whether the first row names the columns
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    header: Option<bool>,
    /// The encoding of a list or of annotations, such as windows-1252
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Shards")]
struct Shards {
    /// The column of images in Parquet files, or their field in tar shards
    #[arg(long, value_name = "COLUMN")]
    image_column: Option<String>,
    /// The column of masks, likewise
    #[arg(long, value_name = "COLUMN")]
    mask_column: Option<String>,
    /// Leave out the samples that have no label
    #[arg(long)]
    drop_unlabelled: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Remote data")]
pub struct Store {
    /// The configuration of a repository that has several
    #[arg(long, value_name = "NAME")]
    config: Option<String>,
    /// The most that is kept on disk, under BURN_STOKER_CACHE; 0 keeps nothing [default: 20 GiB, or half of the free space if that is less]
    #[arg(long, value_name = "SIZE")]
    disk_cache: Option<ByteSize>,
}

impl Store {
    pub fn apply(&self, data: DataPath) -> DataPath {
        let storage = self
            .disk_cache
            .map(|size| size.0)
            .into_iter()
            .fold(Storage::new(), Storage::disk_cache);
        self.config.iter().fold(data.storage(storage), DataPath::config)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Arrays")]
struct Arrays {
    /// The array of images in a .npz file
    #[arg(long, value_name = "NAME")]
    images_array: Option<String>,
    /// The array of labels in a .npz file
    #[arg(long, value_name = "NAME")]
    targets_array: Option<String>,
    /// The file that holds a .npy file's labels
    #[arg(long, value_name = "FILE")]
    targets_file: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Masks and boxes")]
struct Annotations {
    /// What ends the names of images before the extension
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    image_suffix: Option<String>,
    /// What ends the names of masks before the extension, such as _mask
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    mask_suffix: Option<String>,
    /// Pass over images with no mask, and masks with no image
    #[arg(long)]
    allow_unpaired: bool,
    /// The class id of each colour in the masks, such as 000000=0,ff8000=1
    #[arg(long, value_name = "RRGGBB=ID", value_delimiter = ',', value_parser = color_and_class)]
    mask_colors: Option<Vec<([u8; 3], u16)>>,
    /// Leave out the objects that cannot be read, such as a box with a negative side
    #[arg(long)]
    drop_bad_boxes: bool,
    /// Read regions with iscrowd set as boxes
    #[arg(long)]
    keep_crowds: bool,
    /// How a column of objects in shards writes its boxes [default: the one that fits the images]
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    box_format: Option<BoxOrder>,
    /// The key point that takes each one's place in a mirror image, such as 0,2,1
    #[arg(long, value_name = "POINTS", value_delimiter = ',')]
    flip_order: Option<Vec<usize>>,
    /// Read VOC's masks of classes in place of its boxes
    #[arg(long)]
    class_masks: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum BoxOrder {
    Xywh,
    Xyxy,
    Cxcywh,
}

#[derive(Args)]
#[command(next_help_heading = "Images")]
pub struct Reading {
    /// The order of an array's axes
    #[arg(long, ignore_case = true)]
    layout: Option<AxisOrder>,
    /// The channels to give image files
    #[arg(long, default_value = "rgb", ignore_case = true)]
    color: Color,
    /// Read the pages of a TIFF file as the bands of one image
    #[arg(long)]
    pages_as_bands: bool,
    /// Whether to turn photos upright [default: unless they have masks, or COCO's or VOC's boxes]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    exif_orientation: Option<bool>,
    /// Read what is left of damaged JPEG files
    #[arg(long)]
    no_verify: bool,
    /// The most pixels that a file may claim [default: 268435456]
    #[arg(long, value_name = "N")]
    max_pixels: Option<u64>,
    /// The most that a file, or its decoded pixels, may take [default: 1GiB]
    #[arg(long, value_name = "SIZE")]
    max_bytes: Option<ByteSize>,
}

fn color_and_class(pair: &str) -> Result<([u8; 3], u16), &'static str> {
    let parsed = pair.split_once('=').and_then(|(color, id)| {
        let digits =
            Some(color.trim().trim_start_matches('#')).filter(|digits| digits.len() == 6)?;
        let [_, rgb @ ..] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
        Some((rgb, id.trim().parse().ok()?))
    });
    parsed.ok_or("give six hexadecimal digits and a class id, such as ff8000=1")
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
        let data = data.pages_as_bands(self.pages_as_bands).verify(!self.no_verify);
        let data = self.exif_orientation.into_iter().fold(data, DataPath::exif_orientation);
        let data = self.max_pixels.into_iter().fold(data, DataPath::max_pixels);
        let data = self.max_bytes.map(|size| size.0).into_iter().fold(data, DataPath::max_bytes);
        match self.layout {
            Some(AxisOrder::Hwc) => data.layout(Layout::Hwc),
            Some(AxisOrder::Chw) => data.layout(Layout::Chw),
            None => data,
        }
    }
}

impl Data {
    pub fn path(&self) -> DataPath {
        let Self { classes, lists, shards, arrays, annotations, .. } = self;
        let data = self.reading.of(&self.data).unlabelled(classes.unlabelled);
        let data = self.split.iter().fold(data, DataPath::split);
        let data = classes.classes.iter().fold(data, DataPath::classes);
        let data = classes.exclude.iter().fold(data, DataPath::exclude);
        let data = lists.root.iter().fold(data, DataPath::root);
        let data = lists.path_column.iter().fold(data, DataPath::path_column);
        let data = lists.label_column.iter().fold(data, DataPath::label_column);
        let data = lists.path_template.iter().fold(data, DataPath::path_template);
        let data = lists.header.into_iter().fold(data, DataPath::header);
        let data = lists.encoding.iter().fold(data, DataPath::encoding);
        let data = shards.image_column.iter().fold(data, DataPath::image_column);
        let data = shards.mask_column.iter().fold(data, DataPath::mask_column);
        let data = self.store.apply(data.drop_unlabelled(shards.drop_unlabelled));
        let data = arrays.images_array.iter().fold(data, DataPath::images_array);
        let data = arrays.targets_array.iter().fold(data, DataPath::targets_array);
        let data = arrays.targets_file.iter().fold(data, DataPath::targets_file);
        let data = annotations.mask_colors.clone().into_iter().fold(data, DataPath::mask_colors);
        let box_format = annotations.box_format.map(|order| match order {
            BoxOrder::Xywh => BoxFormat::Xywh,
            BoxOrder::Xyxy => BoxFormat::Xyxy,
            BoxOrder::Cxcywh => BoxFormat::Cxcywh,
        });
        let data = box_format.into_iter().fold(data, DataPath::box_format);
        let data = annotations.flip_order.clone().into_iter().fold(data, DataPath::flip_order);
        let [images, masks] = [&annotations.image_suffix, &annotations.mask_suffix]
            .map(|suffix| suffix.as_deref().unwrap_or_default());
        data.suffixes(images, masks)
            .allow_unpaired(annotations.allow_unpaired)
            .drop_bad_boxes(annotations.drop_bad_boxes)
            .keep_crowds(annotations.keep_crowds)
            .class_masks(annotations.class_masks)
            .instances(true)
    }

    /// Opens one split, and tells of the first warning of each kind.
    pub fn open(&self) -> Result<AnyDataset> {
        let dataset = self.path().open()?;
        for alike in dataset.warnings().chunk_by(|one, other| one.concern == other.concern) {
            let heading = format!("{} ({})", alike[0].concern.title(), alike.len());
            terminal::note(&format!("stoker: warning: {heading}: {}", in_flags(&alike[0].details)));
        }
        Ok(dataset)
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
