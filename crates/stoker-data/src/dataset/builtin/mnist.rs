//! MNIST, and the two datasets that share its file names and format.

use std::path::{Path, PathBuf};

use super::{ArrayDataset, BuiltinBuilder, Location, Official, Open, Split, idx, not_found};
use crate::failure::bad_file;
use crate::{Result, Setting};

struct Family {
    name: &'static str,
    /// Ours, then torchvision's.
    folders: [&'static str; 2],
    mirrors: &'static [&'static str],
    /// The images and labels of the training split, then of the test split.
    files: [Official; 4],
    classes: [&'static str; 10],
    /// How each split's labels start, which tells the families' files apart.
    first_labels: &'static [[usize; 16]],
}

static MNIST: Family = Family {
    name: "Mnist",
    folders: ["mnist", "MNIST"],
    mirrors: &[
        "https://storage.googleapis.com/cvdf-datasets/mnist/",
        "https://ossci-datasets.s3.amazonaws.com/mnist/",
    ],
    files: [
        Official {
            name: "train-images-idx3-ubyte.gz",
            bytes: 9_912_422,
            sha256: "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
        },
        Official {
            name: "train-labels-idx1-ubyte.gz",
            bytes: 28_881,
            sha256: "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
        },
        Official {
            name: "t10k-images-idx3-ubyte.gz",
            bytes: 1_648_877,
            sha256: "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
        },
        Official {
            name: "t10k-labels-idx1-ubyte.gz",
            bytes: 4_542,
            sha256: "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
        },
    ],
    classes: ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"],
    first_labels: &[
        [5, 0, 4, 1, 9, 2, 1, 3, 1, 4, 3, 5, 3, 6, 1, 7],
        [7, 2, 1, 0, 4, 1, 4, 9, 5, 9, 0, 6, 9, 0, 1, 5],
    ],
};

static FASHION_MNIST: Family = Family {
    name: "FashionMnist",
    folders: ["fashion-mnist", "FashionMNIST"],
    mirrors: &["http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/"],
    files: [
        Official {
            name: "train-images-idx3-ubyte.gz",
            bytes: 26_421_880,
            sha256: "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
        },
        Official {
            name: "train-labels-idx1-ubyte.gz",
            bytes: 29_515,
            sha256: "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
        },
        Official {
            name: "t10k-images-idx3-ubyte.gz",
            bytes: 4_422_102,
            sha256: "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
        },
        Official {
            name: "t10k-labels-idx1-ubyte.gz",
            bytes: 5_148,
            sha256: "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
        },
    ],
    classes: [
        "T-shirt/top",
        "Trouser",
        "Pullover",
        "Dress",
        "Coat",
        "Sandal",
        "Shirt",
        "Sneaker",
        "Bag",
        "Ankle boot",
    ],
    first_labels: &[
        [9, 0, 0, 3, 0, 2, 7, 2, 5, 5, 0, 9, 5, 5, 7, 9],
        [9, 2, 1, 1, 6, 1, 4, 6, 5, 7, 4, 5, 7, 3, 4, 1],
    ],
};

static KMNIST: Family = Family {
    name: "Kmnist",
    folders: ["kmnist", "KMNIST"],
    mirrors: &["http://codh.rois.ac.jp/kmnist/dataset/kmnist/"],
    files: [
        Official {
            name: "train-images-idx3-ubyte.gz",
            bytes: 18_165_135,
            sha256: "51467d22d8cc72929e2a028a0428f2086b092bb31cfb79c69cc0a90ce135fde4",
        },
        Official {
            name: "train-labels-idx1-ubyte.gz",
            bytes: 29_497,
            sha256: "e38f9ebcd0f3ebcdec7fc8eabdcdaef93bb0df8ea12bee65224341c8183d8e17",
        },
        Official {
            name: "t10k-images-idx3-ubyte.gz",
            bytes: 3_041_136,
            sha256: "edd7a857845ad6bb1d0ba43fe7e794d164fe2dce499a1694695a792adfac43c5",
        },
        Official {
            name: "t10k-labels-idx1-ubyte.gz",
            bytes: 5_120,
            sha256: "20bb9a0ef54c7db3efc55a92eef5582c109615df22683c380526788f98e42a1c",
        },
    ],
    classes: ["o", "ki", "su", "tsu", "na", "ha", "ma", "ya", "re", "wo"],
    first_labels: &[],
};

impl Family {
    fn owns(&self, labels: &[usize]) -> bool {
        self.first_labels.iter().any(|first| labels.starts_with(first))
    }

    fn open(&self, location: &Location, split: Split) -> Result<ArrayDataset> {
        let root = location.root()?;
        let (prefix, official) = match split {
            Split::Train => ("train", &self.files[..2]),
            Split::Test => ("t10k", &self.files[2..]),
        };
        let find = |folder: &Path| {
            [("images", 3), ("labels", 1)]
                .map(|(kind, axes)| idx::find(folder, &format!("{prefix}-{kind}"), axes))
        };
        let [ours, torchvisions] = self.folders.map(|folder| root.join(folder));
        let folders = [&ours, &torchvisions.join("raw"), &torchvisions, &root, &root.join("raw")];
        if let Some([Some(images), Some(labels)]) = folders
            .into_iter()
            .map(|folder| find(folder))
            .find(|files| files.iter().all(Option::is_some))
        {
            return self.read(&images, &labels);
        }
        if !location.download {
            return Err(not_found(
                &root,
                format!(
                    "{}'s {} and {} are not both here or in {}/",
                    self.name, official[0].name, official[1].name, self.folders[0]
                ),
            )
            .with_fix("put them there, or fetch them with {}", [Setting::Download]));
        }
        let fetch = |found: Option<PathBuf>, file| {
            found.map_or_else(|| location.fetch(file, self.mirrors, &ours), Ok)
        };
        let [images, labels] = find(&ours);
        self.read(&fetch(images, &official[0])?, &fetch(labels, &official[1])?)
    }

    fn read(&self, images: &Path, labels: &Path) -> Result<ArrayDataset> {
        let pair = idx::read_pair(images, labels, 0..=9)?;
        if let Some(other) = [&MNIST, &FASHION_MNIST]
            .into_iter()
            .find(|family| family.owns(&pair.labels))
            .filter(|owner| owner.name != self.name)
        {
            return Err(bad_file(
                labels,
                format!(
                    "it belongs to {0}, not {1}; open it with {0}, or give {1} another root",
                    other.name, self.name
                ),
            ));
        }
        pair.into_dataset(self.classes)
    }
}

macro_rules! family {
    ($(#[$doc:meta])* $name:ident, $family:ident) => {
        $(#[$doc])*
        ///
        /// 60,000 training and 10,000 test images of 28x28 grey `u8`, from IDX files, gzipped or not.
        #[derive(Debug, Clone)]
        #[non_exhaustive]
        pub struct $name;

        impl $name {
            /// Starts to say where the files are.
            pub fn builder() -> BuiltinBuilder<Self> {
                BuiltinBuilder::new(Self)
            }
        }

        impl Open for $name {
            fn open(&self, location: &Location, split: Split) -> Result<ArrayDataset> {
                $family.open(location, split)
            }
        }
    };
}

family! {
    /// Handwritten digits, by LeCun, Cortes and Burges.
    ///
    /// ```no_run
    /// # extern crate stoker_data as burn_stoker;
    /// # use burn_stoker::prelude::*;
    /// let test = Mnist::builder().root("data").test()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    Mnist, MNIST
}

family! {
    /// Ten kinds of clothing, by Zalando Research.
    FashionMnist, FASHION_MNIST
}

family! {
    /// Ten cursive Japanese characters, by the Center for Open Data in the Humanities.
    Kmnist, KMNIST
}

/// The classes of whichever family has these labels, or else is named in their file's path.
pub(super) fn likely_classes(labels: &[usize], path: &Path) -> Option<[&'static str; 10]> {
    let (families, path) =
        ([&FASHION_MNIST, &KMNIST, &MNIST], path.to_string_lossy().to_lowercase());
    let owner = families.into_iter().find(|family| family.owns(labels));
    let named = || {
        families.into_iter().find(|family| {
            family.folders.iter().any(|folder| path.contains(&folder.to_lowercase()))
        })
    };
    owner
        .or_else(named)
        .map(|family| family.classes)
        .filter(|_| labels.iter().all(|&label| label < 10))
}
