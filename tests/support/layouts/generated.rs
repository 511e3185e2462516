//! One made-up dataset, written in each layout with random names, splits and litter.

use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use serde_json::{Value, json};

use super::{Case, objects_line, split_name};

const CLASSES: [&str; 12] = [
    "cat",
    "Dog",
    "sea lion",
    "猫",
    "Öl",
    "St. Bernard",
    "n01440764",
    "t-shirt",
    "no_helmet",
    "NORMAL",
    "собака",
    "2 wheels",
];
const STEMS: [&str; 8] =
    ["IMG_#", "000#", "photo (#)", "写真#", "a.b.#", "frame-#_jpg.rf.9f3c", "#_é", "DSC #"];
const SPLITS: [&[&str]; 3] = [
    &["train", "Train", "training", "TRAIN"],
    &["val", "valid", "Validation"],
    &["test", "Test", "testing"],
];
const LITTER: [&str; 8] = [
    ".DS_Store",
    "Thumbs.db",
    "desktop.ini",
    "README.md",
    "LICENSE",
    "._a.jpg",
    "prepare.py",
    ".ipynb_checkpoints/a-checkpoint.jpg",
];

struct Photo {
    stem: String,
    name: String,
    class: usize,
    /// Each one's class, and its left, top, width and height.
    boxes: Vec<(usize, [u32; 4])>,
}

struct Data {
    classes: Vec<&'static str>,
    /// Data with no splits has one, whose name is empty.
    splits: Vec<(&'static str, Vec<Photo>)>,
    /// Whether its splits lie inside `images` and its like, and not above them.
    is_inside: bool,
}

#[derive(Clone, Copy)]
enum Target {
    Class,
    Text,
    Mask,
    Objects,
}

/// A writer adds the files of one split.
type Writer = fn(&Data, Case, &str, &[Photo]) -> Case;

/// The data of `seed` in every layout.
pub fn cases(seed: u64) -> Vec<Case> {
    let writers: [(_, _, Writer); 17] = [
        ("class_folders", Target::Class, class_folders),
        ("list", Target::Class, list),
        ("one_hot", Target::Class, one_hot),
        ("metadata", Target::Class, metadata),
        ("captions", Target::Text, captions),
        ("captions_in_metadata", Target::Text, captions_in_metadata),
        ("mask_folders", Target::Mask, mask_folders),
        ("masks_by_suffix", Target::Mask, masks_by_suffix),
        ("masks_beside_splits", Target::Mask, masks_beside_splits),
        ("yolo", Target::Objects, yolo),
        ("darknet", Target::Objects, darknet),
        ("voc", Target::Objects, voc),
        ("voc_beside", Target::Objects, voc_beside),
        ("coco", Target::Objects, coco),
        ("coco_beside", Target::Objects, coco_beside),
        ("labelme", Target::Objects, labelme),
        ("row_for_each_box", Target::Objects, row_for_each_box),
    ];
    let mut random = Random::seed_from_u64(seed);
    let data = Data::new(&mut random);
    let written = |(name, target, writer): (_, _, Writer)| {
        let add = |case, (split, photos): &(&str, Vec<Photo>)| {
            let lines = photos.iter().map(|photo| data.line(split, photo, target));
            writer(&data, case, split, photos).holds(lines)
        };
        littered(data.splits.iter().fold(Case::new(name), add), &mut random)
    };
    writers.map(written).into()
}

fn littered(mut case: Case, random: &mut Random) -> Case {
    // A file that every split writes is kept once.
    case.files.sort_by(|one, other| one.0.cmp(&other.0));
    case.files.dedup_by(|one, other| one.0 == other.0);
    let paths = Vec::from_iter(case.files.iter().map(|(path, _)| path.clone()));
    for name in LITTER.sample(random, 3).collect::<Vec<_>>() {
        let path = paths.choose(random).unwrap();
        let folder = path.rsplit_once('/').filter(|_| random.random()).unwrap_or_default().0;
        case = case.file(joined(&[folder, name]), "Nothing of the data.\n");
    }
    case.files.shuffle(random);
    case
}

fn joined(names: &[&str]) -> String {
    Vec::from_iter(names.iter().copied().filter(|name| !name.is_empty())).join("/")
}

fn corners([left, top, width, height]: [u32; 4]) -> [u32; 4] {
    [left, top, left + width, top + height]
}

impl Data {
    fn new(random: &mut Random) -> Self {
        let count = random.random_range(2..5);
        let classes = Vec::from_iter(CLASSES.sample(random, count).copied());
        let names = match random.random_range(0..4) {
            0 => vec![""],
            count => SPLITS[..count].iter().map(|names| *names.choose(random).unwrap()).collect(),
        };
        let (mut splits, mut number) = (Vec::new(), 0);
        for name in names {
            // The first split has every class, and the others may lack some.
            let len = if splits.is_empty() { count + 1 } else { random.random_range(1..4) };
            let photo = |at: usize| {
                number += 1;
                let stem = STEMS.choose(random).unwrap().replace('#', &number.to_string());
                let name = format!("{stem}.{}", ["jpg", "JPG", "jpeg"].choose(random).unwrap());
                let boxes = (0..random.random_range(1..3)).map(|own| {
                    let sides = [0..50, 0..40, 5..50, 5..40];
                    ((at + own) % count, sides.map(|side| random.random_range(side)))
                });
                Photo { stem, name, class: at % count, boxes: boxes.collect() }
            };
            splits.push((name, (0..len).map(photo).collect()));
        }
        Self { classes, splits, is_inside: random.random() }
    }

    fn line(&self, split: &str, photo: &Photo, target: Target) -> String {
        let target = match target {
            Target::Class => format!("class {}", self.classes[photo.class]),
            Target::Text => format!("text {}", self.caption(photo)),
            Target::Mask => format!("mask 0,{}", photo.class + 1),
            Target::Objects => objects_line(photo.boxes.iter().map(|&(class, sides)| {
                (self.classes[class].into(), corners(sides).map(f64::from))
            })),
        };
        format!("{} {} {target}", split_name(Some(split).filter(|own| !own.is_empty())), photo.name)
    }

    fn caption(&self, photo: &Photo) -> String {
        format!("A photo of a {}, \"outdoors\".", self.classes[photo.class])
    }

    /// The folder of one kind of file in one split.
    fn folder(&self, kind: &str, split: &str) -> String {
        joined(&if self.is_inside { [kind, split] } else { [split, kind] })
    }

    fn yolo_rows(&self, photo: &Photo) -> String {
        let row = |&(class, sides): &(usize, [u32; 4])| {
            let [left, top, width, height] = sides.map(f64::from);
            let (x, y) = ((left + width / 2.0) / 100.0, (top + height / 2.0) / 80.0);
            format!("{class} {x} {y} {} {}\n", width / 100.0, height / 80.0)
        };
        photo.boxes.iter().map(row).collect()
    }

    fn voc_file(&self, photo: &Photo) -> String {
        let object = |&(class, sides): &(usize, [u32; 4])| {
            let ([left, top, right, bottom], name) = (corners(sides), self.classes[class]);
            let (left, top) = (left + 1, top + 1);
            format!(
                "<object><name>{name}</name><bndbox><xmin>{left}</xmin><ymin>{top}</ymin>\
                 <xmax>{right}</xmax><ymax>{bottom}</ymax></bndbox></object>"
            )
        };
        let objects = String::from_iter(photo.boxes.iter().map(object));
        format!(
            "<annotation><size><width>100</width><height>80</height></size>{objects}</annotation>"
        )
    }

    fn coco_file(&self, photos: &[Photo]) -> String {
        let (mut images, mut annotations) = (Vec::new(), Vec::<Value>::new());
        for (id, photo) in photos.iter().enumerate() {
            images.push(json!({"id": id, "file_name": photo.name, "width": 100, "height": 80}));
            for (class, sides) in &photo.boxes {
                let own = annotations.len();
                annotations
                    .push(json!({"id": own, "image_id": id, "category_id": class, "bbox": sides}));
            }
        }
        let category = |(id, name)| json!({"id": id, "name": name});
        let categories = Vec::from_iter(self.classes.iter().enumerate().map(category));
        json!({"images": images, "annotations": annotations, "categories": categories}).to_string()
    }
}

impl Case {
    fn photos_in(self, folder: &str, photos: &[Photo]) -> Self {
        self.photos(photos.iter().map(|photo| joined(&[folder, &photo.name])))
    }

    /// A file for each of `photos`, whose name is its stem and `ending`.
    fn file_each(
        self,
        [folder, ending]: [&str; 2],
        photos: &[Photo],
        content: impl Fn(&Photo) -> String,
    ) -> Self {
        let path = |photo: &Photo| joined(&[folder, &format!("{}{ending}", photo.stem)]);
        photos.iter().fold(self, |case, photo| case.file(path(photo), content(photo)))
    }

    fn mask_each(self, [folder, ending]: [&str; 2], photos: &[Photo]) -> Self {
        let path = |photo: &Photo| joined(&[folder, &format!("{}{ending}", photo.stem)]);
        photos.iter().fold(self, |case, photo| case.mask(path(photo), &[0, photo.class as u8 + 1]))
    }

    /// The photos of a split in its folder, and a list of them there.
    fn listed(
        self,
        [split, name, header]: [&str; 3],
        photos: &[Photo],
        rows: impl Fn(&Photo) -> String,
    ) -> Self {
        let content = String::from(header) + &String::from_iter(photos.iter().map(rows));
        self.photos_in(split, photos).file(joined(&[split, name]), content)
    }
}

fn class_folders(data: &Data, case: Case, split: &str, photos: &[Photo]) -> Case {
    case.photos(photos.iter().map(|photo| joined(&[split, data.classes[photo.class], &photo.name])))
}

fn list(data: &Data, case: Case, split: &str, photos: &[Photo]) -> Case {
    let row = |photo: &Photo| format!("{},{}\n", photo.name, data.classes[photo.class]);
    let name = if split.is_empty() { "labels" } else { split };
    let content = format!("Image,Label\n{}", String::from_iter(photos.iter().map(row)));
    case.photos_in("images", photos).file(format!("{name}.csv"), content)
}

fn one_hot(data: &Data, case: Case, split: &str, photos: &[Photo]) -> Case {
    let header = format!("filename, {}\n", data.classes.join(", "));
    case.listed([split, "_classes.csv", &header], photos, |photo| {
        let flags = (0..data.classes.len()).map(|at| if at == photo.class { ", 1" } else { ", 0" });
        format!("{}{}\n", photo.name, String::from_iter(flags))
    })
}

fn metadata(data: &Data, case: Case, split: &str, photos: &[Photo]) -> Case {
    case.listed([split, "metadata.csv", "file_name,label\n"], photos, |photo| {
        format!("{},{}\n", photo.name, data.classes[photo.class])
    })
}

fn captions(data: &Data, case: Case, split: &str, photos: &[Photo]) -> Case {
    case.photos_in(split, photos).file_each([split, ".txt"], photos, |photo| data.caption(photo))
}

fn captions_in_metadata(data: &Data, case: Case, split: &str, photos: &[Photo]) -> Case {
    case.listed([split, "metadata.jsonl", ""], photos, |photo| {
        format!("{}\n", json!({"file_name": photo.name, "text": data.caption(photo)}))
    })
}

fn mask_folders(data: &Data, case: Case, split: &str, photos: &[Photo]) -> Case {
    case.photos_in(&data.folder("Images", split), photos)
        .mask_each([&data.folder("Masks", split), ".png"], photos)
}

fn masks_by_suffix(_: &Data, case: Case, split: &str, photos: &[Photo]) -> Case {
    case.photos_in(split, photos).mask_each([split, "_mask.png"], photos)
}

fn masks_beside_splits(_: &Data, case: Case, split: &str, photos: &[Photo]) -> Case {
    let split = if split.is_empty() { "train" } else { split };
    case.photos_in(split, photos).mask_each([&format!("{split}_masks"), ".png"], photos)
}

fn yolo(data: &Data, case: Case, split: &str, photos: &[Photo]) -> Case {
    let entry = |(key, (split, _)): (&str, &(&str, _))| {
        format!("{key}: {}\n", data.folder("images", split))
    };
    let entries = ["train", "val", "test"].into_iter().zip(&data.splits).map(entry);
    case.photos_in(&data.folder("images", split), photos)
        .file_each([&data.folder("labels", split), ".txt"], photos, |photo| data.yolo_rows(photo))
        .file(
            "data.yaml",
            format!("{}names: {}\n", String::from_iter(entries), json!(data.classes)),
        )
}

fn darknet(data: &Data, case: Case, split: &str, photos: &[Photo]) -> Case {
    case.photos_in(split, photos)
        .file_each([split, ".txt"], photos, |photo| data.yolo_rows(photo))
        .file(joined(&[split, "_darknet.labels"]), data.classes.join("\n"))
}

fn voc(data: &Data, case: Case, split: &str, photos: &[Photo]) -> Case {
    let files = [&*data.folder("annotations", split), ".xml"];
    case.photos_in(&data.folder("images", split), photos)
        .file_each(files, photos, |photo| data.voc_file(photo))
}

fn voc_beside(data: &Data, case: Case, split: &str, photos: &[Photo]) -> Case {
    case.photos_in(split, photos).file_each([split, ".xml"], photos, |photo| data.voc_file(photo))
}

fn coco(data: &Data, case: Case, split: &str, photos: &[Photo]) -> Case {
    let name = if split.is_empty() { "default" } else { split };
    case.photos_in(&joined(&["images", name]), photos)
        .file(format!("annotations/instances_{name}.json"), data.coco_file(photos))
}

fn coco_beside(data: &Data, case: Case, split: &str, photos: &[Photo]) -> Case {
    case.photos_in(split, photos)
        .file(joined(&[split, "_annotations.coco.json"]), data.coco_file(photos))
}

fn labelme(data: &Data, case: Case, split: &str, photos: &[Photo]) -> Case {
    case.photos_in(split, photos).file_each([split, ".json"], photos, |photo| {
        let shape = |&(class, sides): &(usize, [u32; 4])| {
            let points = corners(sides);
            let points = [&points[..2], &points[2..]];
            json!({"label": data.classes[class], "points": points, "shape_type": "rectangle"})
        };
        let shapes = Vec::from_iter(photo.boxes.iter().map(shape));
        json!({"shapes": shapes, "imagePath": photo.name, "imageHeight": 80, "imageWidth": 100})
            .to_string()
    })
}

fn row_for_each_box(data: &Data, case: Case, split: &str, photos: &[Photo]) -> Case {
    let header = "filename,class,xmin,ymin,xmax,ymax\n";
    case.listed([split, "_annotations.csv", header], photos, |photo| {
        let row = |&(class, sides): &(usize, [u32; 4])| {
            let corners = corners(sides).map(|own| own.to_string()).join(",");
            format!("{},{},{corners}\n", photo.name, data.classes[class])
        };
        photo.boxes.iter().map(row).collect()
    })
}
