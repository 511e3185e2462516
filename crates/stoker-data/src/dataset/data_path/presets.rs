//! The builders that each open one layout, and say which one they see if they are given another.

use std::path::Path;

use super::DataPath;
use crate::Result;
use crate::dataset::options::DataLayout;
use crate::dataset::{ArrayDataset, CocoDetection, DetectionFiles, ImageFiles, SegmentationFolder};

macro_rules! presets {
    ($($(#[$doc:meta])* $name:ident: $output:ty = [$($layout:ident),*];)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        #[non_exhaustive]
        pub struct $name;

        impl $name {
            /// Opens the training split, or the only one, with no options.
            pub fn open(path: impl AsRef<Path>) -> Result<$output> {
                Self::builder(path).build()
            }

            /// Starts to describe the data at `path`.
            pub fn builder(path: impl AsRef<Path>) -> DataPath<$output> {
                DataPath::of(path, &[$(DataLayout::$layout),*])
            }
        }
    )*};
}

presets! {
    /// Images sorted into a folder for each class: `root/cat/1.jpg`, `root/dog/more/2.png`.
    ///
    /// Classes and files come in torchvision's order, so labels and indices are the same as there. The labels in a
    /// `metadata.csv` or `metadata.jsonl` win over the folders. `build_unlabelled` gives every image below the root.
    ///
    /// ```no_run
    /// # extern crate stoker_data as burn_stoker;
    /// # use burn_stoker::prelude::*;
    /// let train = ImageFolder::open("pets/train")?;
    /// let valid = ImageFolder::builder("pets").split("valid").build()?;
    /// let other = ImageFolder::builder("more-pets").classes(train.classes()).build()?;
    /// # Ok::<(), burn_stoker::Error>(())
    /// ```
    ///
    /// On a folder of splits it opens the training split. Links are followed. Hidden files, `__MACOSX`, `__pycache__` and `Thumbs.db` are
    /// passed over. Other files that are no images are listed by [`ignored`](ImageFiles::ignored), and so are images in no class's
    /// folder, which a warning counts. Beyond torchvision's extensions, GIF files, the rest of the PNM family and images with no
    /// extension are samples. So are HEIC, AVIF and JPEG XL files, which then fail by name.
    ///
    /// The folders of another layout, such as VOC's, are refused unless [`classes`](DataPath::classes) is given. A folder with one real
    /// class is read, with a warning. `read_as(DataLayout::Classes)` keeps to the folders beside a `metadata` file.
    ImageFolder: ImageFiles = [Classes, ImageFolder];

    /// A file with a row for each image, or for each box, or a folder that holds one. It may be CSV, TSV, text
    /// separated by spaces, JSON Lines or Parquet.
    ///
    /// The list is read as spreadsheets save it. Where only one reading fits the files on disk, it is taken. What
    /// could mean two things is an error that names the row and the option that decides it.
    ///
    /// ```no_run
    /// # extern crate stoker_data as burn_stoker;
    /// # use burn_stoker::prelude::*;
    /// let pets = ImageList::open("pets.csv")?;
    /// let ages = ImageList::builder("faces.csv").path_column("photo").build_values(["age"])?;
    /// # Ok::<(), burn_stoker::Error>(())
    /// ```
    ///
    /// It takes commas, semicolons, tabs, bars or spaces; UTF-8, or UTF-16 with a byte-order mark; any line ending; up to 50 rows of
    /// titles; empty rows; spaces round cells; backslashes in paths; and decimal commas.
    ///
    /// # Columns
    ///
    /// Columns are found by their usual names, in any letter case. Failing that, the files on disk decide:
    ///
    /// - The paths are the column that names files. A name may hold spaces, and an id may lack its extension.
    /// - They start from the list's folder, or else from the one folder in it that has the files.
    /// - The classes are the only other column, unless that is called `caption` or the like, or never repeats. Several columns
    ///   of only 0 and 1 (or -1 and 1) are a class each.
    /// - A second column of files, whose name or paths are those of masks, holds the masks.
    /// - The first row is a header unless it names a file or looks like the rows below it.
    ///
    /// | the list has | set |
    /// |---|---|
    /// | no column, or two, that could be meant | `path_column`, `label_column`, `mask_column`: a name, or a position from 1 such as `"2"` |
    /// | rows with no target | `drop_unlabelled` |
    /// | files elsewhere, or in several folders | `root` |
    /// | ids with several extensions, or paths made of several columns | `path_template`, such as `"images/{label}/{}.jpg"` |
    /// | `Cat` beside `cat`; names beside numbers; `N/A`; negative numbers | `classes` |
    /// | `1,234`, and no other number that shows the decimal mark | `decimal_comma` |
    /// | `sea lion`, and no cell with a separator | `label_separator` |
    /// | `R&amp;D`, whose parts are in no other cell | `label_separator` for several classes, or `label_column` for one |
    /// | text that is not UTF-8 | `encoding` |
    ///
    /// # Food-101, Oxford Pets and CUB
    ///
    /// These layouts are from the sets' own documentation, and are tested on small imitations, not on real copies.
    ///
    /// ```no_run
    /// # extern crate stoker_data as burn_stoker;
    /// # use burn_stoker::prelude::*;
    /// let food = ImageList::builder("food-101/meta/train.txt").root("food-101/images").build_by_folder()?;
    ///
    /// let pets = ImageList::builder("oxford-iiit-pet/annotations/trainval.txt").root("oxford-iiit-pet/images");
    /// let breeds = (1..=37).map(|number| number.to_string());
    /// let pets = pets.path_column("1").path_template("{}.jpg").label_column("2").classes(breeds).build()?;
    ///
    /// let birds = ImageList::builder("CUB_200_2011/images.txt").root("CUB_200_2011/images").build_by_folder()?;
    /// let split = std::fs::read_to_string("CUB_200_2011/train_test_split.txt")?;
    /// let is_training = Vec::from_iter(split.lines().map(|line| line.ends_with(" 1")));
    /// let birds = Subset::filter(birds, |_, index| is_training[index]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ImageList: ImageFiles = [List, ImageFolder];

    /// Images with a text file of labels each, as ultralytics, darknet and Roboflow write them: boxes, polygons,
    /// poses or [rotated boxes](DataPath::build_rotated).
    ///
    /// It is given as its `data.yaml`, under any name, or as its folder or archive, which need have none.
    /// An image with no label file has no objects. Photos are turned upright, as ultralytics turns them.
    ///
    /// ```no_run
    /// # extern crate stoker_data as burn_stoker;
    /// # use burn_stoker::prelude::*;
    /// let train = Yolo::open("export/data.yaml")?;
    /// let valid = Yolo::builder("export").split("val").build()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// - The classes are the file's `names`, or those in `classes.txt`, `obj.names` or `_darknet.labels`.
    /// - A folder that is not where the file says is sought beside the file by its last parts, which mends Roboflow's
    ///   `../train/images` and the paths of another machine. A `download` script is never run.
    /// - Warnings count the images with no label file, the label files with no image, and repeated rows, which are read once.
    /// - Poses need `kpt_shape`, and `flip_idx` to be mirrored.
    /// - A row of eight coordinates is a polygon, unless it is read as a rotated box.
    Yolo: DetectionFiles = [Yolo];

    /// Images with an XML file each, as Pascal VOC, labelImg and Roboflow write them.
    ///
    /// Images and annotations pair up by their names, whatever `filename` says. Corners become those of pixels
    /// counted from 0, and each object's id is its place in its file, from 1. The classes are the names in every
    /// split, sorted. `build_masks` gives the masks in `SegmentationClass`.
    ///
    /// ```no_run
    /// # extern crate stoker_data as burn_stoker;
    /// # use burn_stoker::prelude::*;
    /// let objects = Voc::builder("VOC2012").split("val").object_masks(true).build()?;
    /// let masks = Voc::builder("VOC2012").build_masks()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// VOC's corners count from 1 and include both ends, so 1 is taken from `xmin` and `ymin`. The boxes of `part`s are no objects,
    /// and a size of zero comes from the image.
    Voc: DetectionFiles = [Voc];

    /// Images in a column of Parquet files, as the Hugging Face Hub keeps them. It needs the `parquet` feature.
    ///
    /// The files are given as one file, a pattern, or a folder, whose splits are found as on the Hub.
    ///
    /// ```no_run
    /// # extern crate stoker_data as burn_stoker;
    /// # use burn_stoker::prelude::*;
    /// let train = Parquet::open("s3://bucket/imagenet/data/train-*.parquet")?;
    /// let test = Parquet::builder("cifar100").split("test").label_column("fine_label").build()?;
    /// # Ok::<(), burn_stoker::Error>(())
    /// ```
    ///
    /// Images are `struct<bytes, path>` or plain binary. Where `bytes` is null, `path` is looked for from the file's folder and the two
    /// above it. Columns go by name in each file, and a folder such as `label=cat` is a column. Every codec but LZO is read; encrypted files are not.
    Parquet: ImageFiles = [Parquet];

    /// Tar files in which the members of a sample share the start of their names: `0001.jpg`, `0001.cls`.
    ///
    /// A field such as `cls` or `seg.png` is a column, and so is each key of a JSON field, such as
    /// `json.label`. Shards with no `stoker.index` beside them are indexed when they are first opened,
    /// which reads remote ones whole.
    ///
    /// ```no_run
    /// # extern crate stoker_data as burn_stoker;
    /// # use burn_stoker::prelude::*;
    /// let train = WebDataset::open("s3://bucket/train-{0000..1023}.tar")?;
    /// let scenes = WebDataset::builder("scenes").mask_column("seg.png").build_masks()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// A sample is the members of a shard whose names agree up to the first dot, even if they lie apart. A field that comes again starts a
    /// new sample, and `cat.1.jpg` beside `cat.1.cls` has the key `cat.1`. The image is found for each sample by its last suffix, and may be a `.npy`
    /// array. Members that belong to no image are left out, with a warning. An `_info.json` beside the shards, as timm has it, gives the splits
    /// and the shards' lengths, which are checked, and may list `class_names`.
    ///
    /// `stoker index` writes a `stoker.index`, with each sample's offset, labels and checksums. A shard that differs from it is an error
    /// that is never skipped. Shards that it does not list are indexed as if it were not there.
    WebDataset: ImageFiles = [WebDataset];

    /// ImageNet-1k (ILSVRC 2012) or Tiny ImageNet, in the folder that their downloads are in. Nothing needs
    /// unpacking or sorting.
    ///
    /// | from | the folder holds |
    /// |---|---|
    /// | image-net.org | `ILSVRC2012_img_train.tar`, `ILSVRC2012_img_val.tar` and `ILSVRC2012_devkit_t12.tar.gz`, or any of them unpacked |
    /// | Kaggle | `ILSVRC/Data/CLS-LOC`, `LOC_synset_mapping.txt` and `LOC_val_solution.csv` |
    /// | a sorted copy | `train` and `val`, with a folder for each class |
    /// | Tiny ImageNet | `train`, `val` and `wnids.txt`; or it is the zip file |
    ///
    /// The classes are the sorted WordNet ids, such as `n01440764`, so labels and indices are torchvision's.
    /// The test split has no labels.
    ///
    /// It is tested on small imitations of each layout, not on a real copy.
    ///
    /// ```no_run
    /// # extern crate stoker_data as burn_stoker;
    /// # use burn_stoker::prelude::*;
    /// let valid = ImageNet::builder("imagenet").split("val").build()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ImageNet: ImageFiles = [ImageNet];

    /// Images in a `.npy` or `.npz` file, of shape NHW, NHWC or NCHW.
    ///
    /// `uint8`, `uint16` and `float32` keep their depth, and `bool` becomes `u8` black and white. All
    /// other types become f32 with their values unchanged, which ToTensor does not scale: see
    /// [`depth`](DataPath::depth). A `.npy` file of 64 MiB or more stays on disk, and saving over it is an error.
    ///
    /// A split takes the arrays named like `x_train` and `y_train`, or `train_images` and `train_labels`. With
    /// none they are named like `x` and `y`, or `images` and `labels`.
    ///
    /// ```no_run
    /// # extern crate stoker_data as burn_stoker;
    /// # use burn_stoker::prelude::*;
    /// let keras = Npy::builder("mnist.npz").split("train").build()?;
    /// let own = Npy::builder("images.npy").targets_file("labels.npy").build()?;
    /// # Ok::<(), burn_stoker::Error>(())
    /// ```
    ///
    /// Either byte order and memory order is read. A file in Fortran order is always read into memory. Of an image over 1 MiB
    /// that stays on disk, only its crop is read. [`memory_map(false)`](DataPath::memory_map) is faster for small images.
    Npy: ArrayDataset = [Arrays];
}

/// A dataset on the Hugging Face Hub, of any layout. It needs the `remote` feature, and most need `parquet`.
///
/// It is read at the commit that its revision has when it is opened. `HF_TOKEN`, `HF_HUB_OFFLINE` and
/// the like mean what they do in Python, and the files that Python has downloaded are used.
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let train = HubDataset::open("uoft-cs/cifar10")?;
/// let test = HubDataset::builder("uoft-cs/cifar10@v1.0").split("test").build()?;
/// # Ok::<(), burn_stoker::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct HubDataset;

impl HubDataset {
    /// Opens the training split, with one class for each image.
    pub fn open(name: impl AsRef<str>) -> Result<ImageFiles> {
        Self::builder(name).build()
    }

    /// Starts to describe the dataset `OWNER/NAME`, or `OWNER/NAME@REVISION` with a branch, a tag or a commit.
    pub fn builder(name: impl AsRef<str>) -> DataPath<ImageFiles> {
        let name = name.as_ref().trim_start_matches("hf://datasets/");
        let (name, revision) = name.split_at(name.find('@').unwrap_or(name.len()));
        DataPath::of(format!("hf://datasets/{name}{}", revision.replace('/', "%2F")), &[])
    }
}

impl CocoDetection {
    /// Reads `annotations`, whose file names are relative to `images`.
    ///
    /// # Errors
    /// If an id is repeated or refers to nothing, a box is bad, or the boxes are plainly corners or fractions.
    pub fn open(images: impl AsRef<Path>, annotations: impl AsRef<Path>) -> Result<Self> {
        Self::builder(images, annotations).build()
    }

    /// Starts to describe the data that [`open`](Self::open) would read.
    pub fn builder(images: impl AsRef<Path>, annotations: impl AsRef<Path>) -> DataPath<Self> {
        DataPath::of(annotations, &[DataLayout::Coco]).root(images)
    }
}

impl SegmentationFolder {
    /// Starts to describe two folders whose files pair up by their paths: `images/a/1.jpg` goes with
    /// `masks/a/1.png`. They may be one folder, if the masks have a suffix.
    pub fn builder(images: impl AsRef<Path>, masks: impl AsRef<Path>) -> DataPath<Self> {
        DataPath::of(images, &[DataLayout::Masks]).masks(masks)
    }
}
