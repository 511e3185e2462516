//! `ImageList`, on lists as datasets are published.

use burn_stoker::prelude::*;
use stoker_tests::assert_refused;
use stoker_tests::files::{image_folder, write};

type Settings = fn(DataPath<ImageFiles>) -> DataPath<ImageFiles>;

/// Each row's file and class, of a list beside `files`.
fn read(files: &[&str], list: &str, settings: Settings) -> burn_stoker::Result<Vec<[String; 2]>> {
    let root = image_folder(files.iter().copied());
    let data = settings(ImageList::builder(write(root.path().join("list.txt"), list))).build()?;
    let name = |index| data.path(index).strip_prefix(root.path()).unwrap().display().to_string();
    Ok((0..)
        .zip(data.labels())
        .map(|(index, label)| [name(index), data.classes()[label].clone()])
        .collect())
}

#[track_caller]
fn assert_reads(files: [&str; 2], classes: [&str; 2], lists: &[&str], settings: Settings) {
    let expected = [0, 1].map(|row| [files[row], classes[row]].map(String::from));
    for list in lists {
        for saved in [list.to_string(), format!("\u{feff}{}\r\n\r\n", list.replace('\n', " \r\n"))]
        {
            assert_eq!(
                read(&files, &saved, settings).map_err(|error| error.to_string()),
                Ok(expected.to_vec()),
                "{saved:?}"
            );
        }
    }
}

#[test]
fn spaces_separate_columns_and_may_be_in_names() {
    let lists = [
        "a.jpg 1\nmy cat, 2.jpg 0",
        "a.jpg   1\n\"my cat, 2.jpg\" 0",
        "# path and class\na.jpg 1\nmy cat, 2.jpg 0",
        "path label\na.jpg 1\nmy cat, 2.jpg 0",
        "a 1\nmy cat, 2 0",
    ];
    assert_reads(["a.jpg", "my cat, 2.jpg"], ["1", "0"], &lists, |list| list);
    assert_reads(["a.jpg", "b.jpg"], ["sea lion", "cat"], &["a.jpg sea lion\nb.jpg cat"], |list| {
        list
    });
    assert_reads(["a.jpg", "b.jpg"], ["1", "0"], &["1 a.jpg\n0 b.jpg"], |list| list);
    assert_refused(read(&["a.jpg"], "a.jpg 3 7\na.jpg 1", |list| list), &["row 1", "several"]);
}

#[test]
fn ids_find_their_files() {
    let lists = [
        "id,label\n1.2.840,cat\n7,dog",
        "code;breed\n1.2.840;cat\n7;dog",
        "image,label\n1.2.840,cat\n7,dog",
        "1.2.840\tcat\n7\tdog",
        ",label,scan\n0,cat,1.2.840\n1,dog,7",
    ];
    assert_reads(["1.2.840.png", "7.JPG"], ["cat", "dog"], &lists, |list| list);
    assert_reads(["train/1.2.840.png", "train/7.JPG"], ["cat", "dog"], &lists, |list| list);
    // The labels happen to name a file too.
    assert_reads(["0.png", "1.png"], ["1", "1"], &["id,label\n0,1\n1,1", "0,1\n1,1"], |list| list);
}

#[test]
fn a_first_row_is_never_lost() {
    let rows = "a.JPEG\tn01\t0\t9\nb.JPEG\tn02\t0\t9";
    let (files, classes) = (["images/a.JPEG", "images/b.JPEG"], ["n01", "n02"]);
    assert_refused(read(&files, rows, |list| list), &["row 1", "position", "label_column"]);
    assert_reads(files, classes, &[rows], |list| list.label_column("2"));
    assert_reads(files, classes, &[rows], |list| list.path_column("1").label_column("2"));
    assert_reads(files, classes, &[rows], |list| list.path_column("a.JPEG").label_column("n01"));
    for missing_first in
        ["gone,cat\na,cat", "gone 3\na 4", "img_9,cow\na,cat", "a.jgp,cat\na.png,cat"]
    {
        assert_refused(read(&["a.png"], missing_first, |list| list), &["row 1", "is not a file"]);
    }
    assert_refused(read(&["a.png"], "gone,cow\na,cat", |list| list.header(false)), &["row 1"]);
}

#[test]
fn a_template_decides_what_the_disk_cannot() {
    let list = "id,label\na,cat\nb,dog";
    assert_refused(
        read(&["a.png", "a.jpg", "b.png"], list, |list| list),
        &["a.jpg", "path_template"],
    );
    assert_refused(read(&["x/a.png", "y/a.png", "x/b.png"], list, |list| list), &["root"]);
    let (files, classes) = (["in/cat/a_1.png", "in/dog/b_1.png"], ["cat", "dog"]);
    assert_refused(read(&files, list, |list| list), &["path_template"]);
    assert_reads(files, classes, &[list], |list| list.path_template("in/{label}/{}_1.png"));
    assert_reads(files, classes, &[list, "a cat\nb dog"], |list| {
        list.path_template("in/{2}/{}_1.png")
    });
}

#[test]
fn a_column_of_captions_is_not_taken_for_classes() {
    assert_refused(read(&["a.png"], "image,caption\na.png,A cat.", |list| list), &["label_column"]);
    let rows: String = (0..9).map(|row| format!("\na.png,note {row}")).collect();
    assert_refused(read(&["a.png"], &format!("image,notes{rows}"), |list| list), &["every row"]);
}

#[test]
fn metadata_in_a_folder_gives_its_labels() {
    let lines = "{\"file_name\": \"x/b.png\", \"label\": \"dog\", \"tags\": [\"p\", \"q\"]}\r\n\r\n{\"label\": \"cat\", \"file_name\": \"a.png\"}";
    for (name, content) in [
        ("metadata.jsonl", lines.replace("tags", "more")),
        ("metadata.csv", "file_name,label\nx/b.png,dog\na.png,cat".into()),
    ] {
        let root = image_folder(["a.png", "x/b.png"]);
        write(root.path().join(name), content);
        for data in [ImageList::open(root.path()), ImageFolder::open(root.path())] {
            let data = data.unwrap();
            assert_eq!((data.labels(), data.path(0)), (vec![1, 0], root.path().join("x/b.png")));
        }
    }
    let root = image_folder(["a.png", "x/b.png"]);
    let list = ImageList::builder(write(root.path().join("l.jsonl"), lines)).label_column("tags");
    assert!(list.build_multi_label().unwrap().targets().eq(&[vec![1.0; 2], vec![0.0; 2]]));
    write(root.path().join("l.jsonl"), format!("{lines}\n{{oops"));
    assert_refused(list.build_multi_label(), &["l.jsonl", "row 4", "JSON"]);
}

/// The lines of the manual.
#[test]
fn food_101_oxford_pets_and_cub_200_open_with_their_usual_labels() {
    let copy = image_folder([
        "food/images/apple_pie/1005649.jpg",
        "food/images/apple_pie/1011328.jpg",
        "food/images/waffles/1005755.jpg",
        "pets/images/Abyssinian_100.jpg",
        "pets/images/yorkshire_terrier_9.jpg",
        "birds/images/001.Black_footed_Albatross/Black_Footed_Albatross_0046_18.jpg",
        "birds/images/002.Laysan_Albatross/Laysan_Albatross_0002_1027.jpg",
    ]);
    let at = |name| copy.path().join(name);

    let list = write(at("food/meta/train.txt"), "waffles/1005755\napple_pie/1005649\n");
    let food = ImageList::builder(list).root(at("food/images"));
    let found = food.build_by_folder().unwrap();
    assert_eq!(
        (found.labels(), found.path(1)),
        (vec![1, 0], at("food/images/apple_pie/1005649.jpg"))
    );
    assert_eq!(
        food.clone().classes(["waffles", "pho", "apple_pie"]).build_by_folder().unwrap().labels(),
        [0, 2]
    );
    assert_refused(food.classes(["pho"]).build_by_folder(), &["waffles"]);

    write(at("pets/images/Abyssinian_100.mat"), "MATLAB");
    let list = write(
        at("pets/annotations/trainval.txt"),
        "Abyssinian_100 1 1 1\nyorkshire_terrier_9 37 2 25\n",
    );
    let pets = ImageList::builder(list).root(at("pets/images"));
    let breeds = (1..=37).map(|number| number.to_string());
    let pets = pets.path_column("1").path_template("{}.jpg").label_column("2").classes(breeds);
    assert_eq!(pets.build().unwrap().labels(), [0, 36]);

    let rows = "1 001.Black_footed_Albatross/Black_Footed_Albatross_0046_18.jpg\n\
                2 002.Laysan_Albatross/Laysan_Albatross_0002_1027.jpg\n";
    let birds = ImageList::builder(write(at("birds/images.txt"), rows)).root(at("birds/images"));
    let is_training = Vec::from_iter("1 0\n2 1\n".lines().map(|line| line.ends_with(" 1")));
    let birds = Subset::filter(birds.build_by_folder().unwrap(), |_, index| is_training[index]);
    assert_eq!((birds.labels(), birds.classes()[1].as_str()), (vec![1], "002.Laysan_Albatross"));
}
