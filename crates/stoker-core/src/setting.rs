//! The settings that an error can offer as its fix.

macro_rules! settings {
    ($($(#[$doc:meta])* $variant:ident => $name:literal,)*) => {
        /// A setting that an [`Error`](crate::Error) names. A program with its own way to set it, such
        /// as a flag, can say so through [`Error::describe`](crate::Error::describe).
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Setting {
            $($(#[$doc])* $variant,)*
        }

        impl Setting {
            /// Every setting of this release.
            #[doc(hidden)]
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// What a program that uses this library writes.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

settings! {
    /// Keeps every band of an image file.
    ColorUnchanged => "ColorMode::Unchanged",
    /// Reads the pages of a TIFF file as the bands of one image.
    PagesAsBands => "pages_as_bands",
    /// Turns photos upright.
    ExifOrientation => "exif_orientation",
    /// Reads what is left of a damaged JPEG file.
    NoVerify => "verify(false)",
    /// The most pixels that an image file may claim.
    MaxPixels => "max_pixels",
    /// The most bytes that an image may take.
    MaxBytes => "max_bytes",
    /// Fetches a built-in data set.
    Download => "download(true)",
    /// The part of the data to read.
    Split => "split",
    /// Reads the images without targets.
    Unlabelled => "build_unlabelled",
    /// Reads the targets as numbers, not as classes.
    Values => "build_values",
    /// The classes, in label order.
    Classes => "classes",
    /// Leaves files of a folder out.
    Filter => "filter",
    /// The folder that relative paths start from.
    Root => "root",
    /// A list's column of paths.
    PathColumn => "path_column",
    /// A list's column of classes.
    LabelColumn => "label_column",
    /// The column of images in Parquet files, or their field in WebDataset shards.
    ImageColumn => "image_column",
    /// Likewise for masks.
    MaskColumn => "mask_column",
    /// Reads any number of classes for each image.
    MultiLabel => "build_multi_label",
    /// Leaves out the samples of shards that have no label.
    DropUnlabelled => "drop_unlabelled",
    /// The configuration of a repository.
    Config => "config",
    /// How a list's cell becomes a path.
    PathTemplate => "path_template",
    /// What separates several classes in one cell of a list.
    LabelSeparator => "label_separator",
    /// Whether a list's numbers have a decimal comma.
    DecimalComma => "decimal_comma",
    /// The text encoding of a list or of annotations.
    Encoding => "encoding",
    /// The order of an array's axes.
    Layout => "layout",
    /// The name of an archive's array of images.
    ImagesArray => "images",
    /// The name of an archive's array of targets.
    TargetsArray => "targets",
    /// Another file that holds an array's targets.
    TargetsFile => "targets_file",
    /// What ends the names of images that have masks.
    ImageSuffix => "suffixes",
    /// What ends the names of masks.
    MaskSuffix => "suffixes",
    /// Passes over images with no mask, and masks with no image.
    AllowUnpaired => "allow_unpaired",
    /// The class of each colour in a mask.
    MaskColors => "colors",
    /// Leaves out boxes that no object can have.
    DropBadBoxes => "drop_bad_boxes",
    /// How four numbers describe a box.
    BoxFormat => "box_format",
    /// Reads crowd regions as boxes.
    KeepCrowds => "keep_crowds",
    /// The key point that takes each one's place in a mirror image.
    FlipOrder => "flip_order",
    /// Pads the images of a batch to one size.
    PadToMultiple => "pad_to_multiple",
    /// Keeps decoded images in memory.
    Cache => "cached",
    /// The most bytes that are kept on disk.
    DiskCache => "Storage::disk_cache",
    /// An order that reads few parts of the data at a time.
    BlockShuffle => "BlockShuffleSampler",
    /// The number of reads that may be under way.
    ReadsInFlight => "reads_in_flight",
    /// How long one sample may take.
    ReadTimeout => "read_timeout",
    /// The number of threads that make batches.
    NumWorkers => "num_workers",
}
