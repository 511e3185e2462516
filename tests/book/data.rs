//! Small, made-up stand-ins for the files that the book's programs open.

use std::fs;
use std::path::Path;

use burn_stoker::prelude::*;
use stoker_examples::{Outcome, made_up};

const CLASSES: [&str; 2] = ["cat", "dog"];

fn file(path: &Path, content: impl AsRef<[u8]>) -> Outcome {
    fs::create_dir_all(path.parent().ok_or("it has no folder")?)?;
    Ok(fs::write(path, content)?)
}

fn table(path: &Path, header: &str, rows: usize, row: impl Fn(usize) -> String) -> Outcome {
    file(path, format!("{header}\n{}\n", Vec::from_iter((0..rows).map(row)).join("\n")))
}

pub fn write(root: &Path) -> Outcome {
    let at = |path: &str| root.join(path);
    made_up::cifar10(&at("cache"), 4)?;
    made_up::idx_files(&at("cache/fashion-mnist"), 20)?;
    made_up::photos(&at("pets"), &CLASSES, 10)?;
    file(&at("timm/resnet18.a1_in1k/config.json"), made_up::TIMM_CONFIG)?;
    file(&at("timm/resnet18.a1_in1k/model.safetensors"), "weights")?;

    let photo = fs::read(at("pets/cat/1.jpg"))?;
    let mask = ndarray::Array2::from_shape_fn(made_up::PHOTO_SIZE, |(y, _)| u8::from(y > 40));
    let mask = mask.into_image()?.encode(burn_stoker::FileFormat::Png)?;
    for number in 0..4 {
        for split in ["train", "val"] {
            file(&at(&format!("export/images/{split}/{number}.jpg")), &photo)?;
            file(&at(&format!("export/labels/{split}/{number}.txt")), "1 0.5 0.5 0.4 0.3\n")?;
        }
        file(&at(&format!("scenes/images/{number}.jpg")), &photo)?;
        file(&at(&format!("scenes/masks/{number}.png")), &mask)?;
        file(&at(&format!("captioned/{number}.jpg")), &photo)?;
        file(&at(&format!("captioned/{number}.txt")), format!("photo number {number}"))?;
    }
    file(&at("export/data.yaml"), "train: images/train\nval: images/val\nnames: [cat, dog]\n")?;
    for (video, frame) in (0..10).flat_map(|video| (0..16).map(move |frame| (video, frame))) {
        file(&at(&format!("videos/{}/clip_{video}/{frame}.jpg", CLASSES[video % 2])), &photo)?;
    }

    let pet = |row: usize| format!("pets/{}/{}.jpg", CLASSES[row % 2], row / 2);
    table(&at("photos.csv"), "file,label,tags,weight", 8, |row| {
        format!("{},{},{},{row}.5", pet(row), CLASSES[row % 2], ["old;tame", "tame"][row % 2])
    })?;
    table(&at("faces.csv"), "file,left_x,left_y,right_x,right_y", 4, |row| {
        format!("{},40,30,8{row},31", pet(row))
    })?;
    table(&at("lesions.csv"), "image,patient,age,target", 20, |row| {
        format!("{},p{},{},{}", pet(row), row / 2, ["61", "", "40"][row % 3], row % 2)
    })?;
    table(&at("houses.csv"), "area,age,town,price", 30, |row| {
        format!(
            "{},{},{},{}",
            50 + row,
            ["3", "", "20"][row % 3],
            ["Ulm", "Graz"][row % 2],
            99 * row
        )
    })?;
    table(&at("sales.csv"), "date,store,sales,visitors", 224, |row| {
        format!("2026-{:02}-{:02},s{},{row},{}", 1 + row / 56, 1 + row / 2 % 28, row % 2, row % 7)
    })?;
    table(&at("reviews.csv"), "text,label", 40, |row| {
        format!("a {}fine film,{}", "very ".repeat(row), row % 2)
    })?;
    file(&at("tokens.bin"), Vec::from_iter((0..20_000u16).flat_map(u16::to_le_bytes)))
}
