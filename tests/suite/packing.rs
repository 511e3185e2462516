//! Packing data as shards, and opening those again.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use burn_stoker::pack::Pack;
use burn_stoker::pack::PackedSplit;
use burn_stoker::pack::ShardFormat;
use burn_stoker::prelude::*;
use burn_stoker::random::Generator;
use burn_stoker::target::ImageId;
use burn_stoker::{Result, Setting};
use stoker_tests::files::{files_below, image_folder, list, png, write};
use stoker_tests::layouts::{Case, Places, exports, generated, reported};
use stoker_tests::web::WebServer;
use stoker_tests::{FromFn, assert_close, assert_refused, labelled, numbered, sorted};

const FORMATS: [ShardFormat; 2] = [ShardFormat::WebDataset, ShardFormat::Parquet];

fn values_of(image: &Image) -> ([usize; 3], Vec<f32>) {
    let image = ToDtype::new(Depth::F32).apply(image).unwrap().with_layout(Layout::Hwc);
    (image.shape(), image.to_vec().unwrap())
}

/// All that there is to a target. Corners are kept as sizes, which may round them.
fn text_of(target: &AnyTarget) -> String {
    let object = |own: &Instance| {
        let mask = own.mask().map(|mask| (mask.to_compressed(), mask.polygons()));
        let flags = (own.label(), own.id(), own.is_crowd(), own.is_difficult());
        let corners = own.coordinates(BoxFormat::Xyxy);
        format!("{corners:.3?} {flags:?} {mask:?} {:?} {:?}", own.key_points(), own.flip_order())
    };
    match target {
        AnyTarget::Mask(mask) => format!("{} {:?}", mask.fill_id(), values_of(mask.image())),
        AnyTarget::Instances(all) => {
            let objects = Vec::from_iter(all.objects().iter().map(object));
            format!("{} {:?} {objects:?}", all.canvas(), all.id().map(ImageId::to_string))
        }
        other => format!("{other:?}"),
    }
}

fn assert_same<T: Into<AnyTarget>>(
    found: &AnyDataset,
    source: &impl Dataset<Sample<T>>,
    name: &str,
) {
    assert_eq!(found.len(), source.len(), "{name}");
    for index in 0..source.len() {
        let (found, expected) = (found.get(index).unwrap(), source.get(index).unwrap());
        assert!(values_of(&found.image) == values_of(&expected.image), "{name}: sample {index}");
        assert_eq!(text_of(&found.target), text_of(&expected.target.into()), "{name}");
    }
}

fn keys_in(folder: &Path, split: &str) -> Vec<String> {
    DataPath::new(folder).split(split).table().unwrap().column("key").unwrap()
}

fn shards_of(splits: &[PackedSplit]) -> Vec<Vec<u8>> {
    splits.iter().flat_map(|split| &split.files).map(|file| std::fs::read(file).unwrap()).collect()
}

fn in_order(folder: &Path, format: ShardFormat) -> Pack {
    Pack::new(folder).format(format).shuffle(false)
}

fn assert_cases_open_again(cases: Vec<Case>) {
    let mut packed = 0;
    for case in cases.iter().filter(|case| !case.is_unreadable()) {
        let root = tempfile::tempdir().unwrap();
        case.write_to(&root.path().join("data"));
        let data = case.with_options(DataPath::new(root.path().join("data")));
        let mut sources = data.open_all().unwrap();
        sources.retain(|source| !source.is_empty());
        for format in FORMATS {
            let folder = root.path().join(format!("{format:?}"));
            let splits = in_order(&folder, format).data(data.clone()).write();
            let splits = splits.unwrap_or_else(|error| panic!("{}: {error}", case.name));
            assert_eq!(DataPath::new(&folder).open_all().unwrap().len(), sources.len());
            for (source, PackedSplit { name, .. }) in sources.iter().zip(&splits) {
                let found = DataPath::new(&folder).split(name).open().unwrap();
                assert_eq!(found.split(), source.split().or(Some("train")), "{}", case.name);
                assert_eq!(found.classes(), source.classes(), "{}", case.name);
                assert_same(&found, source, case.name);
                packed += 1;
            }
        }
    }
    assert!(packed > cases.len());
}

#[test]
fn every_export_opens_again_with_its_splits_classes_pixels_and_targets() {
    assert_cases_open_again(exports::cases());
}

#[test]
fn so_does_every_layout_from_public_reports() {
    assert_cases_open_again(reported::cases());
}

#[test]
fn so_does_generated_data() {
    assert_cases_open_again((0..2).flat_map(generated::cases).collect());
}

#[test]
fn an_archive_and_a_bucket_pack_as_their_folder_does_and_a_web_server_can_serve_that() {
    let case = Case::new("pets").photos(["val/cat/a.jpg", "val/dog/b.png", "val/dog/c.jpg"]);
    let (places, root) = (Places::start(), tempfile::tempdir().unwrap());
    let (paths, server) = (places.of(&case), WebServer::of_folder(root.path()));
    let source = AnyDataset::open(&paths[0]).unwrap();
    for format in FORMATS {
        for (place, path) in paths.iter().enumerate() {
            let name = format!("{format:?}{place}");
            let data = DataPath::new(path).storage(places.storage());
            in_order(&root.path().join(&name), format).data(data).write().unwrap();
            let served = DataPath::new(server.url(&name)).storage(places.storage());
            assert_same(&served.open().unwrap(), &source, &name);
        }
    }
}

fn random_objects(rng: &mut Generator, size: Size) -> Result<Instances> {
    let mut objects = Vec::new();
    for _ in 0..rng.below(4) {
        let corners = [0.0, 0.0, 6.0, 6.0].map(|start| rng.uniform(start, start + 6.0) as f32);
        let mut object = Instance::new(corners, BoxFormat::Xyxy, rng.below(3))?
            .with_crowd(rng.chance(0.3))
            .with_difficult(rng.chance(0.3));
        if rng.chance(0.5) {
            object = object.with_id(rng.below(1 << 30) as i64);
        }
        let ring = [(); 8].map(|()| rng.uniform(0.0, 12.0) as f32);
        let polygons = InstanceMask::from_polygons(&vec![ring; 1 + rng.below(2)], size)?;
        object = match rng.below(3) {
            0 => object,
            1 => object.with_mask(InstanceMask::from_compressed(&polygons.to_compressed(), size)?),
            _ => object.with_mask(polygons),
        };
        if rng.chance(0.5) {
            let order = [None, Some(vec![]), Some(vec![1, 0])][rng.below(3)].clone();
            let points = [[ring[0], ring[1], 2.0], [ring[2], ring[3], 1.0]];
            object = object.with_key_points(points, order.map(Into::into))?;
        }
        objects.push(object);
    }
    Ok(Instances::new(objects, size)?.with_id(ImageId::Text(format!("{}.x", rng.below(9)))))
}

#[test]
fn any_data_set_keeps_its_depth_its_channels_and_its_target() {
    let texts = ["007", "", " a\n", "[1, 2]", "null", "猫", "1e5", "{\"a\": 1}"];
    let sample = move |kind: usize, index: usize| {
        let mut rng = Generator::new(index as u64);
        let (size, channels) = (Size::new(12, 13), 1 + index % 6);
        let values = Vec::from_iter((0..12 * 13 * channels).map(|_| rng.below(256) as u8));
        let image = Image::from_vec(values, [channels, 12, 13], Layout::Chw)?;
        let image =
            ToDtype::new([Depth::U8, Depth::U16, Depth::F32][index / 6 % 3]).apply(image)?;
        let ids = ndarray::Array2::from_shape_simple_fn((12, 13), || rng.below(999) as u16);
        let target = match kind {
            0 => AnyTarget::None,
            1 => AnyTarget::Class(index % 2),
            2 => vec![rng.normal() as f32, 1e-30, f32::MAX].into(),
            3 => texts[index % texts.len()].to_owned().into(),
            4 => Mask::new(ids)?.fill(255).into(),
            _ => random_objects(&mut rng, size)?.into(),
        };
        Ok(Sample::new(image, target))
    };
    for (kind, format) in (0..6).flat_map(|kind| FORMATS.map(|format| (kind, format))) {
        let (folder, source) =
            (tempfile::tempdir().unwrap(), || FromFn(60, move |at| sample(kind, at)));
        let pack = in_order(folder.path(), format).split("train", source()).shard_size(40_000);
        assert!(pack.classes(["b", "a", "b"]).write().unwrap()[0].files.len() > 1);
        let found = AnyDataset::open(folder.path()).unwrap();
        assert_same(&found, &source(), &format!("{kind} {format:?}"));
        assert!(![1, 4, 5].contains(&kind) || found.classes() == ["b", "a", "b"]);
    }
}

#[test]
fn files_are_copied_and_their_names_stay_text() {
    let names = ["a.b.c.png", "a.b.png", "猫 1.PNG", "x..y.png", "photo.jpg", "../up.png"];
    let root = tempfile::tempdir().unwrap();
    let rows = (0..).zip(names).map(|(seed, name)| {
        write(root.path().join("data").join(name), png(seed));
        format!("{name},{}\n", ["cat", "dog"][usize::from(seed % 2)])
    });
    let data = write(
        root.path().join("data/list.csv"),
        format!("path,label\n{}", String::from_iter(rows)),
    );
    for format in FORMATS {
        let [first, second] =
            ["first", "second"].map(|name| root.path().join(format!("{name}{format:?}")));
        let shard =
            &shards_of(&in_order(&first, format).data(DataPath::new(&data)).write().unwrap())[0];
        assert!((0..6).map(png).all(|file| shard.windows(file.len()).any(|own| own == file)));
        assert_eq!(keys_in(&first, "train"), names);
        Pack::new(&second).data(DataPath::new(&first)).shuffle(false).write().unwrap();
        assert_eq!(keys_in(&second, "train"), names);
        let mut members = tar::Archive::new(
            std::fs::File::open(second.join("train-00000-of-00001.tar")).unwrap(),
        );
        let members =
            members.entries().unwrap().map(|own| own.unwrap().path().unwrap().into_owned());
        let expected =
            (0..6).flat_map(|at| ["png", "cls", "json"].map(|field| format!("{at:09}.{field}")));
        assert!(members.eq(expected.map(std::path::PathBuf::from)));
    }
}

#[test]
fn a_split_keeps_any_name_and_its_files_stay_in_the_folder() {
    let names = ["../up", "test-dev", "test.dev", "all", "猫*"];
    for format in FORMATS {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("packed");
        let pack = Pack::new(&folder).format(format);
        (1..)
            .zip(names)
            .fold(pack, |pack, (len, name)| pack.split(name, numbered(len)))
            .write()
            .unwrap();
        assert_eq!(list(root.path()), ["packed"]);
        for (len, name) in (1..).zip(names) {
            assert_eq!(DataPath::new(&folder).split(name).open().unwrap().len(), len);
        }
    }
}

#[test]
fn the_seed_alone_decides_the_order_and_the_bytes() {
    for format in FORMATS {
        let pack = |seed, workers| {
            let folder = tempfile::tempdir().unwrap();
            let flipped = numbered(200).transform_first(RandomHorizontalFlip::default());
            let pack = Pack::new(folder.path()).format(format).split("train", flipped);
            let splits = pack.seed(seed).num_workers(workers).shard_size(30_000).write().unwrap();
            (shards_of(&splits), DataPath::new(folder.path()).build_labelled().unwrap().labels())
        };
        let (shards, order) = pack(1, 1);
        assert!(shards.len() > 2 && shards.iter().all(|shard| shard.len() <= 33_000));
        assert!(pack(1, 7) == (shards, order.clone()) && pack(2, 1).1 != order);
        assert!(!order.is_sorted() && sorted(order) == Vec::from_iter(0..200));
    }
}

#[test]
fn a_resize_moves_the_targets_and_keeps_lossless_files_lossless() {
    let coco = serde_json::json!({
        "images": [{"id": 4, "file_name": "a.jpg"}, {"id": 5, "file_name": "b.png"}],
        "categories": [{"id": 3, "name": "cat"}, {"id": 9, "name": "dog"}],
        "annotations": [{"image_id": 4, "category_id": 9, "bbox": [10, 20, 40, 30],
            "segmentation": [[10, 20, 50, 20, 10, 50]], "keypoints": [30, 22, 2]}],
    });
    let case =
        Case::new("").photos(["a.jpg", "b.png"]).file("_annotations.coco.json", coco.to_string());
    let root = tempfile::tempdir().unwrap();
    case.write_to(&root.path().join("data"));
    let folder = root.path().join("packed");
    let pack =
        in_order(&folder, ShardFormat::WebDataset).data(DataPath::new(root.path().join("data")));
    let shard = &shards_of(&pack.max_side(50).write().unwrap())[0];
    let files = DataPath::new(&folder).build_instances().unwrap();
    assert!(files.path(0).ends_with("000000000.jpg") && files.path(1).ends_with("000000001.png"));
    assert!(shard.windows(6).any(|own| own == b"\xff\xdd\0\x04\0\x04"));
    assert_eq!(
        (files.sizes().unwrap(), files.category_id(1)),
        (vec![Size::new(40, 50); 2], Some(9))
    );
    let target = files.get(0).unwrap().target;
    let [object] = target.objects() else { panic!("{target:?}") };
    assert_close(&object.coordinates(BoxFormat::Xywh), &[5, 10, 20, 15], 1e-5);
    assert_close(
        object.mask().unwrap().polygons().unwrap()[0].as_flattened(),
        &[5, 10, 25, 10, 5, 25],
        1e-5,
    );
    assert_close(object.key_points().as_flattened(), &[15, 11, 2], 1e-5);
}

#[test]
fn a_photo_stays_turned_as_it_was_read() {
    for (orientation, stated) in [(3, None), (3, Some("true")), (6, None), (3, Some("false"))] {
        let case = Case::new("turned")
            .turned_photo("images/a.jpg", orientation)
            .mask("masks/a.png", &[0, 1]);
        let set = |case: Case, text| case.with(Setting::ExifOrientation, text);
        assert_cases_open_again(vec![stated.into_iter().fold(case, set)]);
    }
    let case = Case::new("classes").turned_photo("cat/a.jpg", 6).photos(["dog/b.jpg"]);
    assert_cases_open_again(vec![case.clone(), case.with(Setting::ExifOrientation, "false")]);
}

#[test]
fn a_stopped_run_goes_on_from_its_last_shard_and_gives_the_same_bytes() {
    for format in FORMATS {
        let [stopped, whole] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let (images, limit) = (numbered(90), Arc::new(AtomicUsize::new(70)));
        let pack = |folder: &Path| {
            let (images, limit) = (images.clone(), limit.clone());
            let get = move |index| match index < limit.load(Relaxed) {
                true => images.get(index),
                false => panic!("it stops here"),
            };
            let pack = in_order(folder, format).shard_size(12_000);
            pack.split("val", numbered(5)).split("train", FromFn(90, get))
        };
        assert_refused(pack(stopped.path()).write(), &["it stops here"]);
        assert_eq!(list(stopped.path()), [".stoker-pack"]);
        assert_refused(pack(stopped.path()).seed(1).write(), &["unfinished", "overwrite"]);
        limit.store(90, Relaxed);
        let [resumed, fresh] =
            [&stopped, &whole].map(|folder| pack(folder.path()).write().unwrap());
        assert!(resumed[0].resumed == 5 && (45..=70).contains(&resumed[1].resumed), "{resumed:?}");
        assert!(shards_of(&resumed) == shards_of(&fresh));
        assert_eq!(files_below(stopped.path()), files_below(whole.path()));
        assert_eq!(pack(stopped.path()).write().unwrap()[1].resumed, 90);
    }
}

#[test]
fn a_run_that_stopped_while_it_named_its_shards_is_refused_by_readers_and_finished_by_the_next() {
    let folder = tempfile::tempdir().unwrap();
    let pack = Pack::new(folder.path()).split("train", numbered(9)).shard_size(9_000);
    let files = pack.write().unwrap().remove(0).files;
    let hidden = folder.path().join(".stoker-pack");
    std::fs::rename(&files[2], hidden.join("0-2.part")).unwrap();
    let record = std::fs::read_to_string(hidden.join("record.json")).unwrap();
    write(hidden.join("record.json"), record.replace("done", "moving"));
    assert_refused(AnyDataset::open(folder.path()), &["train-00002-of-00005.tar"]);
    assert_eq!(pack.write().unwrap()[0].resumed, 9);
    assert_eq!(AnyDataset::open(folder.path()).unwrap().len(), 9);
}

#[test]
fn a_bad_file_stops_it_until_that_is_mended_or_skipped_and_changed_files_are_packed_anew() {
    let data = image_folder(["cat/a.png", "cat/b.png", "cat/c.png", "dog/d.png", "dog/e.png"]);
    write(data.path().join("dog/e.png"), "<html>");
    let [mended, skipped] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let pack =
        |folder: &Path| in_order(folder, FORMATS[0]).data(DataPath::new(data.path())).shard_size(1);
    for folder in [&mended, &skipped] {
        assert_refused(
            pack(folder.path()).write(),
            &["sample 4", "e.png", "HTML", "skip_bad_files"],
        );
    }
    let split = pack(skipped.path()).skip_bad_files(true).write().unwrap().remove(0);
    assert_eq!((split.samples, split.resumed, split.skipped), (4, 3, 1));

    write(data.path().join("dog/e.png"), png(77));
    write(data.path().join("cat/b.png"), png(78));
    assert_eq!(pack(mended.path()).write().unwrap()[0].resumed, 1);
    let source = AnyDataset::open(data.path()).unwrap();
    assert_same(&AnyDataset::open(mended.path()).unwrap(), &source, "mended");
    assert_refused(pack(skipped.path()).write(), &["have changed", "overwrite"]);
}

#[test]
fn nothing_is_replaced_unasked_or_before_the_new_shards_are_whole() {
    let folder = tempfile::tempdir().unwrap();
    let contents = || {
        let names = files_below(folder.path()).into_iter().filter(|name| !name.starts_with('.'));
        BTreeMap::from_iter(
            names.map(|name| (name.clone(), std::fs::read(folder.path().join(name)).unwrap())),
        )
    };
    let pack = |labels: [usize; 2]| Pack::new(folder.path()).split("train", labelled(labels));
    write(folder.path().join("notes.txt"), "mine");
    assert_refused(pack([0, 1]).write(), &["notes.txt", "overwrite"]);
    assert_eq!(list(folder.path()), ["notes.txt"]);
    pack([0, 1]).format(ShardFormat::Parquet).shard_size(1).overwrite(true).write().unwrap();
    let before = contents();
    assert_refused(pack([0, 1]).write(), &["other settings", "overwrite"]);
    assert_refused(
        pack([1, 1]).format(ShardFormat::Parquet).shard_size(1).write(),
        &["have changed"],
    );
    assert_refused(pack([0, 5]).classes(["a"]).overwrite(true).write(), &["the label 5"]);
    assert!(contents() == before);
    pack([1, 1]).overwrite(true).write().unwrap();
    let names =
        ["README.md", "_info.json", "notes.txt", "stoker.index", "train-00000-of-00001.tar"];
    assert_eq!(list(folder.path())[1..], names);
    assert_eq!(WebDataset::open(folder.path()).unwrap().labels(), [1, 1]);
}

#[test]
fn what_cannot_be_packed_or_read_back_is_refused() {
    let (data, root) = (image_folder(["cat/a.png", "dog/b.png"]), tempfile::tempdir().unwrap());
    let to = |folder: &Path| Pack::new(folder).data(DataPath::new(data.path())).overwrite(true);
    for folder in [data.path(), &data.path().join("new/packed"), data.path().parent().unwrap()] {
        assert_refused(to(folder).write(), &["lie in one another"]);
    }
    let folder = root.path().join("packed");
    assert_refused(to("s3://bucket/packed".as_ref()).write(), &["local folder"]);
    assert_refused(to(&folder).max_side(0).write(), &["0 pixels"]);
    assert_refused(to(&folder).quality(101).write(), &["1 to 100"]);
    assert_refused(to(&folder).split("train", numbered(1)).write(), &["two splits"]);
    assert_refused(Pack::new(&folder).write(), &["no samples"]);
    let table = write(root.path().join("table.csv"), "a,b\n1,2\n3,4\n");
    assert_refused(Pack::new(&folder).data(DataPath::new(table)).write(), &["no images"]);
    assert!(!folder.exists());

    let long = || FromFn(1, |_| Ok(Sample::new(numbered(1).get(0)?.image, "a".repeat(2 << 20))));
    assert_refused(Pack::new(&folder).split("train", long()).write(), &["sample 0", "Parquet"]);
    Pack::new(&folder).split("train", long()).format(ShardFormat::Parquet).write().unwrap();
    assert_same(&AnyDataset::open(&folder).unwrap(), &long(), "long");
}

#[test]
fn shards_of_a_later_version_or_with_other_classes_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let data =
        image_folder(["train/cat/a.png", "train/dog/a.png", "val/cat/a.png", "val/owl/a.png"]);
    Pack::new(folder.path()).data(DataPath::new(data.path())).write().unwrap();
    assert_eq!(
        WebDataset::open(folder.path().join("val-*.tar")).unwrap().classes(),
        ["cat", "dog", "owl"]
    );
    assert_refused(WebDataset::open(folder.path().join("*.tar")), &["open each by itself"]);
    let info = std::fs::read_to_string(folder.path().join("_info.json")).unwrap();
    write(folder.path().join("_info.json"), info.replace("\"version\": 1", "\"version\": 2"));
    assert_refused(WebDataset::open(folder.path()), &["version 2", "upgrade"]);
}
