//! The one definition of each option of a dataset, and the other settings that an error can offer as its fix.

/// Hands the macro `$then` every option of a dataset, under its heading in `stoker --help`.
///
/// This crate makes of each a [`Setting`], `stoker-data` a field and a builder method, and the program a flag.
/// An entry is its text, its variant, its method, its type, its flag's value, and the sets of layouts that it
/// applies to. Its flag, and its name in errors, are its method's unless they follow.
#[doc(hidden)]
#[macro_export]
macro_rules! data_options {
    ($then:ident $(, $($before:tt)*)?) => { $then! { $($($before)*)?
        "Data" {
            /// The split to read. The default is the training split, or the only one.
            Split split [Option<String>] "NAME" for [ALL];
            /// The layout of the data, where its files leave a doubt.
            ReadAs read_as [Option<DataLayout>] "LAYOUT" for [ALL];
            /// A folder or a file to leave out, by its name or its last names. It may be given several times.
            Exclude exclude [Vec<PathBuf>] "NAME" for [LOOSE SHARDS TABLES];
            /// The configuration of a repository that has several.
            Config config [Option<String>] "NAME" for [LOOSE SHARDS TABLES];
            /// The encoding of text with no byte-order mark, and of the names in a zip file, such as gbk. The default is UTF-8.
            Encoding encoding [Option<String>] "NAME" for [LOOSE TABLES];
        }
        "Targets" {
            /// Reads the images alone, whatever annotations they have.
            Unlabelled unlabelled [bool] "" for [ALL], called "build_unlabelled";
            /// Reads any number of classes for each image.
            MultiLabel multi_label [bool] "" for [COLUMNS CLASSES], called "build_multi_label";
            /// The columns whose numbers are the target.
            Values values [Option<Vec<String>>] "A,B" for [COLUMNS ARRAYS], called "build_values";
            /// The column whose text is the target.
            Text text [Option<String>] "COLUMN" for [COLUMNS], called "build_text";
            /// The classes in label order, in place of those that the data has.
            Classes classes [Option<Vec<String>>] "A,B" for [COLUMNS CLASSES YOLO VOC LABELME MASKS];
            /// Leaves out the samples whose target is missing, with a warning that counts them.
            DropUnlabelled drop_unlabelled [bool] "" for [COLUMNS];
        }
        "Columns" {
            /// The column of classes or of objects, by its name or its position from 1.
            LabelColumn label_column [Option<String>] "COLUMN" for [COLUMNS];
            /// A list's column of paths, by its name or its position from 1.
            PathColumn path_column [Option<String>] "COLUMN" for [LISTS];
            /// The column of images in Parquet files, or their field in tar shards.
            ImageColumn image_column [Option<String>] "COLUMN" for [SHARDS];
            /// The column of masks.
            MaskColumn mask_column [Option<String>] "COLUMN" for [LISTS SHARDS];
            /// What separates several classes in one cell. The default is a semicolon, a bar or a comma.
            LabelSeparator label_separator [Option<char>] "CHARACTER" for [COLUMNS];
            /// Whether 1,234 is a little over one. By default the other numbers decide.
            DecimalComma decimal_comma [Option<bool>] "BOOL" for [COLUMNS];
        }
        "Lists" {
            /// The folder that the paths in a list or a COCO file start from.
            Root root [Option<PathBuf>] "DIR" for [LISTS COCO];
            /// How a row becomes a path, such as images/{label}/{}.jpg, where {} is the column of paths.
            PathTemplate path_template [Option<String>] "TEMPLATE" for [LISTS];
            /// Whether the first row names the columns. By default it does unless it looks like the rest.
            Header header [Option<bool>] "BOOL" for [LISTS TABLES];
            /// Leaves a row's missing file to fail when it is read, and not when the data is opened.
            AllowMissing allow_missing [bool] "" for [LISTS];
        }
        "Masks" {
            /// The folder of masks, where its name does not show it.
            Masks masks [Option<PathBuf>] "DIR" for [MASKS];
            /// What ends the names of images before the extension. Other images are passed over.
            ImageSuffix image_suffix [Option<String>] "TEXT" for [MASKS];
            /// What ends the names of masks before the extension, such as _mask. Other masks are passed over.
            MaskSuffix mask_suffix [Option<String>] "TEXT" for [MASKS];
            /// Passes over images with no mask, and masks with no image.
            AllowUnpaired allow_unpaired [bool] "" for [MASKS];
            /// The class id of each colour in the masks. Any other colour is an error.
            MaskColors colors [Option<Colors>] "RRGGBB=ID" for [MASKS LISTS SHARDS], flag "mask-colors";
            /// The id of pixels that a step brings in from outside a mask. The default is 0, and 255 for VOC.
            Fill fill [Option<u16>] "ID" for [MASKS LISTS SHARDS];
            /// Reads VOC's masks of classes, in place of its boxes.
            ClassMasks class_masks [bool] "" for [MASKS];
        }
        "Objects" {
            /// Leaves out the objects that cannot be read, such as a box with a negative side.
            DropBadBoxes drop_bad_boxes [bool] "" for [COLUMNS COCO YOLO VOC LABELME];
            /// Reads regions with iscrowd set as objects. CVAT sets it on every mask.
            KeepCrowds keep_crowds [bool] "" for [COLUMNS COCO];
            /// How a column writes its boxes. The default is the one format in which they fit their images.
            BoxFormat box_format [Option<BoxFormat>] "FORMAT" for [COLUMNS];
            /// The key point that takes each one's place in a mirror image, such as 0,2,1.
            FlipOrder flip_order [Option<Vec<usize>>] "POINTS" for [COCO YOLO LABELME];
            /// Reads YOLO's OBB rows, or CVAT's rotation, as polygons of a rotated box's four corners.
            Rotated rotated [bool] "" for [COCO YOLO], called "build_rotated";
            /// Leaves out the objects that VOC marks as difficult.
            DropDifficult drop_difficult [bool] "" for [VOC];
            /// Gives each of VOC's objects its mask from SegmentationObject.
            ObjectMasks object_masks [bool] "" for [VOC];
        }
        "Arrays" {
            /// The array of images in a .npz file.
            ImagesArray images_array [Option<String>] "NAME" for [ARRAYS];
            /// The array of targets in a .npz file.
            TargetsArray targets_array [Option<String>] "NAME" for [ARRAYS];
            /// Another file that holds an array's targets.
            TargetsFile targets_file [Option<PathBuf>] "FILE" for [ARRAYS];
            /// The depth to give an array's images, such as u8 for bytes that were saved as int64. No value is scaled.
            Depth depth [Option<Depth>] "DEPTH" for [ARRAYS];
            /// Whether a .npy file of 64 MiB or more stays on disk, which is the default.
            MemoryMap memory_map [Option<bool>] "BOOL" for [ARRAYS];
        }
        "Images" {
            /// The order of an array's axes, where its shape leaves a doubt.
            Layout layout [Option<Layout>] "AXES" for [ARRAYS LOOSE SHARDS];
            /// The channels to give image files. The default is RGB.
            Color color [Option<ColorMode>] "COLOR" for [LOOSE SHARDS];
            /// Reads the pages of a TIFF file as the bands of one image.
            PagesAsBands pages_as_bands [bool] "" for [LOOSE SHARDS];
            /// Whether to turn photos upright. By default the annotations decide.
            ExifOrientation exif_orientation [Option<bool>] "BOOL" for [LOOSE SHARDS];
            /// Without verification, what is left of a damaged JPEG file is read. By default damage is an error.
            NoVerify verify [Option<bool>] "" for [LOOSE SHARDS], flag "no-verify", called "verify(false)";
            /// The most pixels that a file may claim. The default is 268435456.
            MaxPixels max_pixels [Option<u64>] "N" for [LOOSE SHARDS];
            /// The most that a file, or its decoded pixels, may take. The default is 1 GiB.
            MaxBytes max_bytes [Option<u64>] "SIZE" for [LOOSE SHARDS];
        }
    }};
}

/// What the `stoker` program makes a flag of.
#[derive(Debug, Clone, Copy)]
pub struct Flag {
    /// Its part of the help.
    pub heading: &'static str,
    /// Its text there.
    pub help: &'static str,
    /// What its value is called. A switch has none.
    pub value: &'static str,
}

macro_rules! settings {
    (
        others { $(#[doc = $other_doc:literal] $other:ident $other_name:literal $other_flag:literal;)* }
        $($heading:literal { $(
            #[doc = $doc:literal]
            $variant:ident $method:ident $type:tt $value:literal for $layouts:tt
            $(, flag $flag:literal)? $(, called $name:literal)?;
        )* })*
    ) => {
        /// A setting that an [`Error`](crate::Error) names as its fix.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Setting {
            $($(#[doc = $doc] $variant,)*)*
            $(#[doc = $other_doc] $other,)*
        }

        impl Setting {
            /// Every setting of this release.
            #[doc(hidden)]
            pub const ALL: &[Self] = &[$($(Self::$variant,)*)* $(Self::$other),*];

            /// What a program that uses this library writes.
            pub fn name(self) -> &'static str {
                match self {
                    $($(Self::$variant => [$($name,)? stringify!($method)][0],)*)*
                    $(Self::$other => $other_name,)*
                }
            }

            /// What a user of the `stoker` program writes.
            #[doc(hidden)]
            pub fn flag_name(self) -> String {
                match self {
                    $($(Self::$variant => {
                        format!("--{}", [$($flag,)? stringify!($method)][0].replace('_', "-"))
                    })*)*
                    $(Self::$other => $other_flag.into(),)*
                }
            }

            /// `None` unless it is an option of a dataset.
            #[doc(hidden)]
            pub fn flag(self) -> Option<Flag> {
                match self {
                    $($(Self::$variant => Some(Flag { heading: $heading, help: $doc, value: $value }),)*)*
                    _ => None,
                }
            }
        }
    };
}

data_options! { settings,
    others {
        /// Keeps every band of an image file.
        ColorUnchanged "DecodeOptions::color(ColorMode::Unchanged)" "--color unchanged";
        /// Fetches a built-in dataset.
        Download "download(true)" "`stoker download`";
        /// The most bytes that are kept on disk.
        DiskCache "Storage::disk_cache" "--disk-cache";
        /// Pads the images of a batch to one size.
        PadToMultiple "pad_to_multiple" "--pad-to-multiple";
        /// Keeps decoded images in memory.
        Cache "cached" "--cache";
        /// An order that reads few parts of the data at a time.
        BlockShuffle "BlockShuffleSampler" "--block-shuffle";
        /// The number of reads that may be under way.
        ReadsInFlight "reads_in_flight" "--reads-in-flight";
        /// How long one sample may take.
        ReadTimeout "read_timeout" "--read-timeout";
        /// The number of threads that make batches.
        NumWorkers "num_workers" "--workers";
        /// Replaces what is in the folder that shards are written to.
        Overwrite "overwrite(true)" "--overwrite";
        /// Packs the rest of a dataset that has bad files.
        SkipBadFiles "skip_bad_files(true)" "--skip-bad-files";
    }
}
