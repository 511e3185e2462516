//! A table's rows as structs.

use burn_stoker::prelude::*;
use burn_stoker::random::Generator;
use ndarray::{Array2, ArrayD, array};
use serde::Deserialize;
use stoker_tests::files::{houses, image_folder, npy, png, tar, write};
use stoker_tests::layouts::{Case, Places, exports};
use stoker_tests::shards::Fixtures;
use stoker_tests::{assert_refused, on_flex};

#[derive(Debug, Clone, PartialEq, Deserialize, Collate)]
struct House {
    #[collate(list)]
    id: usize,
    area: Option<f32>,
    age: Option<u8>,
    rooms: usize,
    town: Option<String>,
    sold: bool,
    note: String,
    price: f32,
}

fn all<T: serde::de::DeserializeOwned>(table: &Table) -> burn_stoker::Result<Vec<T>> {
    Ok(table.rows::<T>()?.iter().collect::<Result<_, _>>()?)
}

fn of_text<T: serde::de::DeserializeOwned>(name: &str, text: &str) -> burn_stoker::Result<Vec<T>> {
    let folder = tempfile::tempdir().unwrap();
    all(&Table::open(write(folder.path().join(name), text))?)
}

#[test]
fn values_are_those_of_pandas_in_every_format_and_place() {
    let ((folder, expected), places) = (houses(), Places::start());
    let expected: Vec<House> = serde_json::from_value(expected["rows"].clone()).unwrap();
    for (case, name) in
        [("csv", "houses.csv"), ("jsonl", "houses.jsonl"), ("parquet", "houses.parquet")]
    {
        let case = Case::new(case).file(name, std::fs::read(folder.path().join(name)).unwrap());
        for path in places.of(&case).into_iter().chain([folder.path().join(name)]) {
            let table = DataPath::new(&path).storage(places.storage()).table().unwrap();
            assert_eq!(all::<House>(&table).unwrap(), expected, "{path:?}");
            assert_eq!(table.rows::<House>().unwrap().in_memory().unwrap().items(), expected);
        }
    }
}

#[test]
fn row_groups_stream_by_the_block_shuffle_and_resume() {
    let (folder, _) = houses();
    let table = Table::open(folder.path().join("houses.parquet")).unwrap();
    let rows = table.rows::<House>().unwrap().cache_bytes(1);
    let loader = || {
        let sampler = BlockShuffleSampler::new(&rows).unwrap();
        on_flex(rows.clone()).sampler(sampler).batch_size(10).seed(3).build().unwrap()
    };
    let ids = |batch: Result<HouseBatch, DatasetError>| batch.unwrap().id;
    let whole = Vec::from_iter(loader().iter().flat_map(ids));
    let groups = Vec::from_iter(whole.iter().map(|id| (id - (1 << 60)) / 16));
    assert!(!whole.is_sorted() && groups.chunk_by(usize::eq).count() < 30, "{groups:?}");
    assert_eq!(stoker_tests::sorted(whole.clone()), Vec::from_iter((1 << 60)..(1 << 60) + 60));

    let (first, second) = (loader(), loader());
    let mut batches = first.iter();
    batches.by_ref().take(2).for_each(drop);
    second.restore(&first.state().unwrap()).unwrap();
    assert_eq!(Vec::from_iter(second.iter().flat_map(ids)), whole[20..]);
}

#[derive(Debug, PartialEq, Deserialize)]
struct Point {
    x: f32,
    #[serde(alias = "count")]
    n: Option<i32>,
}

#[test]
fn a_table_is_read_as_people_save_it() {
    let expected = [Point { x: 1.5, n: Some(2) }, Point { x: -3.0, n: None }];
    for text in [
        "x,n\n1.5,2\n-3,\n",
        "\u{feff}X;N\r\n1,5;2\r\n-3;NA\r\n\r\n",
        "x\tcount\r1.5\t2.0\r-3e0\tnan",
        "sep=|\n\"x\"|n|\n 1.5 |2|\n\u{2212}3|null|\n",
        ",x, n\n0,1.5, 2\n,x, n\n1,-3,\n",
    ] {
        assert_eq!(of_text::<Point>("t.csv", text).unwrap(), expected, "{text:?}");
    }
}

#[test]
fn a_first_row_with_numbers_is_a_header_or_a_sample_only_where_the_rest_shows_it() {
    let folder = tempfile::tempdir().unwrap();
    let open = |text| DataPath::new(write(folder.path().join("t.csv"), text));
    for (text, len) in
        [("5.1,cat\n4.9,cat\n", 2), ("0.5,2\n1,3\n", 2), ("0,1\n0.5,2\n", 1), ("0,1,a\n1,1,a\n", 2)]
    {
        assert_eq!(open(text).table().unwrap().len(), len, "{text:?}");
    }
    for text in ["id,400.5\ns1,0.3\n", "0,1\n0,1\n1,1\n"] {
        assert_refused(open(text).table(), &["t.csv", "header"]);
    }
    assert_eq!(open("0,1\n0,1\n1,1\n").header(true).table().unwrap().len(), 2);
}

#[test]
fn pythons_nan_in_json_is_missing_unless_it_is_text() {
    let folder = tempfile::tempdir().unwrap();
    let table =
        Table::open(write(folder.path().join("t.jsonl"), r#"{"s": "\"NaN\\", "x": NaN}"#)).unwrap();
    assert_eq!(table.column("s").unwrap(), ["\"NaN\\"]);
    assert_eq!(table.column_as::<Option<f32>>("x").unwrap(), [None]);
}

#[test]
fn a_bad_cell_or_row_is_named_with_its_file() {
    for (text, phrases) in [
        ("x,n\n1,2\n\nabc,3\n", &["t.csv", "row 4", "\"abc\"", "the column \"x\""][..]),
        ("x,n\r\n1,2\r\n,3\r\n", &["row 3", "the column \"x\"", "Option"]),
        ("x,n,s\n1,2,\"a\nb\"\n1,2.5,c\n", &["row 4", "\"n\"", "whole number"]),
        ("x,n\n1,3000000000\n", &["row 2", "\"n\"", "i32"]),
        ("x,n\ninf,1\n", &["row 2", "finite"]),
        ("x,n\n1e300,1\n", &["row 2", "too large"]),
        ("x;n\n1.234;1\n", &["row 2", "decimal_comma"]),
        ("x,n\n1,2\n1\n", &["row 3", "1 cell(s)"]),
        ("x,n\n1,2\n1,2,3\n", &["row 3", "3 cell(s)"]),
        ("x,n\n1,\"2\n1,2\n", &["row 2", "never closed"]),
        ("x,m\n1,2\n", &["no column called", "[\"x\", \"m\"]"]),
        ("x,2020\n1,2\n", &["\"2020\"", "header"]),
        ("x,n\n", &["t.csv", "no rows"]),
    ] {
        assert_refused(of_text::<Point>("t.csv", text), phrases);
    }
    assert_refused(
        of_text::<Point>("t.jsonl", "{\"x\":1,\"n\":1}\n\n{\"x\":[1]}"),
        &["row 3", "\"x\""],
    );

    #[derive(Debug, Deserialize)]
    struct Strict {
        #[serde(rename = "area")]
        _area: f32,
    }
    let (folder, expected) = houses();
    let row = expected["rows"].as_array().unwrap().iter().position(|row| row["area"].is_null());
    let table = Table::open(folder.path().join("houses.parquet")).unwrap();
    assert_refused(
        all::<Strict>(&table),
        &["houses.parquet", &format!("row {}", row.unwrap()), "\"area\""],
    );
}

#[test]
fn any_text_reads_back_however_the_file_is_cut_for_threads() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Line {
        n: usize,
        text: String,
    }
    let (mut rng, pieces) = (Generator::new(5), ["\n", "\"", ",", " ", "NA", "é", "\r\n", "7,x\n"]);
    let mut text =
        || String::from_iter((0..rng.below(60)).map(|_| pieces[rng.below(pieces.len())]));
    let lines = Vec::from_iter((0..30_000).map(|n| Line { n, text: text() }));
    let rows = lines.iter().map(|own| format!("{},\"{}\"\n", own.n, own.text.replace('"', "\"\"")));
    let file = format!("n,text\n{}", String::from_iter(rows));
    assert!(file.len() > 3 << 19 && of_text::<Line>("t.csv", &file).unwrap() == lines);

    let plain = format!("x,n\n{}oops,1\n", "1.25,12345\n".repeat(200_000));
    assert_refused(of_text::<Point>("t.csv", &plain), &["row 200002"]);
}

#[test]
fn lists_arrays_enums_and_structs_are_fields() {
    #[derive(Debug, PartialEq, Deserialize)]
    #[serde(rename_all = "lowercase")]
    enum Kind {
        Cat,
    }
    #[derive(Debug, PartialEq, Deserialize)]
    struct Row {
        tokens: Vec<u32>,
        grid: Array2<f32>,
        kind: Kind,
        at: Point,
    }
    let row = Row {
        tokens: vec![4, 5],
        grid: array![[1.0], [2.5]],
        kind: Kind::Cat,
        at: Point { x: 1.0, n: None },
    };
    let lines = r#"{"tokens": [4, 5], "grid": [[1], [2.5]], "kind": "cat", "at": {"x": 1}}"#;
    let csv = "tokens,grid,kind,at\n\"[4, 5]\",\"[[1], [2.5]]\",cat,{'x': 1}\n";
    assert_eq!(
        [of_text("t.jsonl", lines).unwrap(), of_text::<Row>("t.csv", csv).unwrap()]
            .map(|own| own[0] == row),
        [true; 2]
    );
}

#[test]
fn an_array_of_any_rank_has_a_row_along_its_first_axis() {
    #[derive(Deserialize)]
    struct Row {
        x: ArrayD<i16>,
        y: u8,
    }
    let folder = tempfile::tempdir().unwrap();
    let values = Vec::from_iter((0..24_000_i16).flat_map(i16::to_le_bytes));
    let targets =
        write(folder.path().join("y_train.npy"), npy("|u1", "1000,", &[[1, 2]; 500].concat()));
    for (shape, sides) in [("1000, 24", &[24][..]), ("1000, 2, 1, 3, 2, 2", &[2, 1, 3, 2, 2])] {
        let path = write(folder.path().join("x_train.npy"), npy("<i2", shape, &values));
        let rows =
            DataPath::new(path).targets_file(&targets).table().unwrap().rows::<Row>().unwrap();
        let Row { x, y } = rows.get(999).unwrap();
        assert_eq!((x.shape(), y), (sides, 2));
        assert!(x.into_iter().eq(23_976..24_000));
    }
    let ids = write(folder.path().join("ids.npy"), npy("<i8", "1,", &(1_i64 << 60).to_le_bytes()));
    assert_refused(Table::open(ids).unwrap().column("ids"), &["ids.npy", "2^53"]);
    let mut by_columns = npy("|u1", "2, 3", &[0, 3, 1, 4, 2, 5]);
    let at = by_columns.windows(5).position(|own| own == b"False").unwrap();
    by_columns[at..at + 5].copy_from_slice(b"True ");
    let table = Table::open(write(folder.path().join("x.npy"), by_columns)).unwrap();
    assert_eq!(table.column_as::<[u8; 3]>("x").unwrap(), [[0, 1, 2], [3, 4, 5]]);
}

#[test]
fn a_test_split_may_lack_an_optional_field_and_shares_the_classes() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Row {
        x: u8,
        label: Option<usize>,
    }
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in
        [("train", "x,label\n1,owl\n2,cat\n"), ("valid", "x,label\n3,owl\n"), ("test", "x\n4\n")]
    {
        write(folder.path().join(format!("{name}.csv")), text);
    }
    let first = |table: Table| table.rows::<Row>().unwrap().get(0).unwrap();
    for (split, x, label) in [("train", 1, Some(1)), ("valid", 3, Some(1)), ("test", 4, None)] {
        assert_eq!(
            first(DataPath::new(folder.path()).split(split).table().unwrap()),
            Row { x, label }
        );
        assert_eq!(
            first(Table::open(folder.path().join(format!("{split}.csv"))).unwrap()),
            Row { x, label }
        );
    }
    let owls = Subset::new(Table::open(folder.path()).unwrap(), [0]).unwrap();
    assert_eq!(first(Table::from(&owls)).label, Some(1));
    let unlabelled = Table::open(folder.path().join("test.csv")).unwrap();
    let wrapped = Joined::unmatched([Subset::repeat(unlabelled.clone(), 2).unwrap()]).transform(Ok);
    assert_refused(stratified_k_fold(wrapped, 2, 0), &["test.csv", "classes"]);
    assert_refused(stratified_k_fold(unlabelled, 2, 0), &["test.csv", "classes"]);
}

#[test]
fn images_and_masks_are_fields_that_move_together() {
    #[derive(Deserialize, Collate)]
    struct Lesion {
        image: Image,
        outline: Mask,
        age: Option<f32>,
        tokens: Vec<u32>,
        target: usize,
    }
    let (folder, mut case) = (tempfile::tempdir().unwrap(), Case::new(""));
    let mut list = String::from("image,outline,patient,age,tokens,target\n");
    for n in 0..8 {
        case = case.photos([format!("{n}.png")]).mask(format!("o/{n}.png"), &[0, 1]);
        list += &format!(
            "{n}.png,o/{n}.png,p{},,\"{:?}\",{}\n",
            n / 2,
            vec![n; n + 1],
            ["no", "yes"][n % 2]
        );
    }
    case.file("train.csv", list).write_to(folder.path());
    let table = Table::open(folder.path().join("train.csv")).unwrap();
    let patients = table.column("patient").unwrap();
    let folds = stratified_group_k_fold(table.rows::<Lesion>().unwrap(), &patients, 2, 7).unwrap();
    let in_part = |part: &Subset<_>| Vec::from_iter(part.indices().iter().map(|&at| &patients[at]));
    assert!(in_part(&folds[0].train).iter().all(|own| !in_part(&folds[0].valid).contains(own)));

    let train = folds[0].train.clone().transform(RandomHorizontalFlip::new(1.0));
    let Lesion { image, outline, age, target, .. } = train.get(1).unwrap();
    assert_eq!(
        (image.to_vec::<u8>().unwrap()[0], outline.image().to_vec::<u8>().unwrap()[0]),
        (99, 1)
    );
    assert_eq!((age, target), (None, 1));
    let batch = on_flex(train.transform(ToTensor::new()))
        .batch_size(4)
        .build()
        .unwrap()
        .iter()
        .next()
        .unwrap()
        .unwrap();
    assert_eq!((batch.image.dims(), batch.outline.dims()), ([4, 3, 80, 100], [4, 80, 100]));
}

#[test]
fn so_they_are_in_folders_shards_and_annotation_files() {
    #[derive(Deserialize)]
    struct Named {
        photo: Image,
        label: String,
    }
    let (root, fixtures) =
        (image_folder(["cat/a.png", "dog/b.png"]), Fixtures::new("datasets-new"));
    let Named { photo, label } = all(&Table::open(root.path()).unwrap()).unwrap().remove(1);
    assert_eq!((photo.path(), &*label), (Some(&*root.path().join("dog/b.png")), "dog"));
    let pets = all::<Named>(&Table::open(fixtures.path("datasets-new/pets")).unwrap()).unwrap();
    assert!(pets.iter().all(|own| own.label
        == stoker_tests::shards::CLASSES[stoker_tests::shards::number_of(&own.photo) % 3]));

    #[derive(Deserialize)]
    struct Pair {
        right: Image,
        left: Image,
        txt: String,
    }
    let members = [("1.left.png", png(1)), ("1.right.png", png(2)), ("1.txt", "hi".into())];
    let shard = DataPath::new(write(root.path().join("pairs.tar"), tar(&members)));
    let Pair { right, left, txt } =
        all(&shard.image_column("left").table().unwrap()).unwrap().remove(0);
    assert_eq!(([left, right].map(|own| own.to_vec::<u8>().unwrap()[2]), &*txt), ([1, 2], "hi"));
    let members = [("1.txt", "hi".into()), ("1.json", "{\"n\": 3}".into())];
    let texts = Table::open(write(root.path().join("texts.tar"), tar(&members))).unwrap();
    assert_eq!(
        (texts.column("txt").unwrap(), texts.column_as::<u8>("n").unwrap()),
        (vec!["hi".into()], vec![3])
    );

    #[derive(Deserialize)]
    struct Scene {
        objects: Instances,
        width: usize,
    }
    let case =
        exports::cases().into_iter().find(|case| case.name == "csv_one_row_per_box").unwrap();
    case.write_to(&root.path().join("boxes"));
    let scenes = all::<Scene>(&Table::open(root.path().join("boxes")).unwrap()).unwrap();
    assert_eq!(
        Vec::from_iter(scenes.iter().map(|own| (own.objects.len(), own.width))),
        [(2, 100), (1, 100)]
    );
}

#[test]
fn any_json_lines_give_the_values_that_serde_json_reads_from_each() {
    let mut rng = Generator::new(0);
    let numbers = ["null", "-1", "7", "0.25", "-1e-3"];
    let others = ["3.0", "-0", "9007199254740993", "1e300", "\"7\"", "[1]", "true"];
    // The file is parsed in pieces, and each later column first has another value in a later one.
    let row = |number: usize| {
        let entry = |_| {
            let key = rng.below(others.len() + 1).min(number / 1000);
            let is_other = key > 0 && number > 2000 * key && rng.below(50) == 0;
            format!(
                "\"k{key}\": {}",
                if is_other { others[key - 1] } else { numbers[rng.below(5)] }
            )
        };
        format!("{{{}}}\n", Vec::from_iter((0..number % 7).map(entry)).join(", "))
    };
    let (text, folder) = (String::from_iter((0..16_000).map(row)), tempfile::tempdir().unwrap());
    let table = Table::open(write(folder.path().join("rows.jsonl"), &text)).unwrap();
    assert_eq!((table.len(), table.columns().count()), (16_000, 8));
    for (index, line) in text.lines().enumerate() {
        let expected: serde_json::Value = serde_json::from_str(line).unwrap();
        assert!(table.get(index).unwrap().iter().all(|(key, own)| *own == expected[key]), "{line}");
    }
}

#[test]
fn a_table_stays_one_beside_photos_that_its_cells_happen_to_name() {
    let folder = tempfile::tempdir().unwrap();
    let photos = ["0", "1", "2", "3", "Ulm"].map(|stem| format!("photos/{stem}.png"));
    Case::new("").photos(photos).write_to(folder.path());
    let open = |header: &str, rows: usize, row: &dyn Fn(usize) -> String| {
        let path = folder.path().join("rows.csv");
        write(&path, format!("{header}\n{}", Vec::from_iter((0..rows).map(row)).join("\n")));
        Table::open(path).unwrap()
    };
    let table = open("rooms,town,price", 12, &|row| format!("{},Ulm,{}", row % 3, 99 * row));
    assert_eq!((table.has_images(), table.column_as::<usize>("price").unwrap()[2]), (false, 198));
    assert!(open("specimen,price", 4, &|row| format!("{row},9.5")).has_images());
}
