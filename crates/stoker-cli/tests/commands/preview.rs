use image::{ImageBuffer, Luma, RgbImage};

use crate::support::*;

const FLIP: &str = r#"{type = "RandomHorizontalFlip", p = 1}"#;

fn sheet(scene: &Scene, data: &str) -> RgbImage {
    scene.run(&format!("preview p.toml {data} -o grid.png")).done();
    scene.read_image("grid.png").into_rgb8()
}

fn count(sheet: &RgbImage, colour: [u8; 3]) -> usize {
    sheet.pixels().filter(|pixel| pixel.0 == colour).count()
}

/// The lengths of the runs of dark and of coloured pixels along a row, as `(is_coloured, length)`.
fn runs(sheet: &RgbImage, y: u32) -> Vec<(bool, usize)> {
    let row: Vec<_> = (0..sheet.width()).map(|x| sheet[(x, y)].0).collect();
    let runs = row.chunk_by(|a, b| a == b).filter(|run| run[0].iter().any(|&value| value < 200));
    runs.map(|run| (run[0] != [run[0][0]; 3], run.len())).collect()
}

#[test]
fn normalize_is_undone_and_small_images_are_enlarged() {
    let scene = Scene::new();
    scene.plain("d/a/1.png", [8, 4], [200, 30, 90]).plain("d/b/1.png", [400, 400], [10, 130, 250]);
    scene.pipeline(r#"{type = "ToTensor"}, {type = "Compose", transforms = [{type = "Normalize", mean = [0.4, 0.5, 0.6], std = [0.2]}]}"#);
    let drawn = sheet(&scene, "d");
    assert_eq!(
        [[200, 30, 90], [10, 130, 250]].map(|colour| count(&drawn, colour)),
        [6 * 168 * 84, 6 * 168 * 168]
    );

    std::fs::rename(scene.path().join("d/a"), scene.path().join("d/aardvark")).unwrap();
    assert!(sheet(&scene, "d") != drawn, "the class's name is not drawn");
}

#[test]
fn twelve_bits_in_sixteen_are_stretched() {
    let scene = Scene::new();
    scene.image(
        "d/1.png",
        ImageBuffer::<Luma<u16>, _>::from_vec(3, 1, vec![0, 1365, 4095]).unwrap(),
    );
    for steps in ["", r#"{type = "ToTensor"}"#, r#"{type = "ToTensor", range = [0, 4095]}"#] {
        let drawn = sheet(scene.pipeline(steps), "d");
        assert_eq!(count(&drawn, [255; 3]), 6 * 56 * 56, "{steps}");
        assert!(count(&drawn, [85; 3]) >= 6 * 56 * 56, "{steps}");
    }
}

#[test]
fn masks_and_boxes_follow_the_pipeline() {
    let scene = Scene::new();
    scene.pipeline(FLIP).plain("seg/images/1.png", [3, 3], [9; 3]);
    scene.image(
        "seg/masks/1.png",
        image::GrayImage::from_fn(3, 3, |x, _| [u8::from(x == 0)].into()),
    );
    let (masked, clear) = ((true, 56), (false, 112));
    assert_eq!(runs(&sheet(&scene, "seg"), 100)[..4], [masked, clear, clear, masked]);

    let (edge, inside, outside) = ((true, 2), (false, 36), (false, 80));
    assert_eq!(
        runs(&sheet(&scene, coco(&scene)), 110)[..8],
        [edge, inside, edge, outside, outside, edge, inside, edge]
    );
}

#[test]
fn the_seed_decides_the_sheet() {
    let scene = Scene::new();
    scene
        .file("d/1.png", stoker_tests::files::png(0))
        .pipeline(r#"{type = "RandomCrop", size = 5}"#);
    assert!(
        sheet(&scene, "d --seed 1") == sheet(&scene, "d --seed 1")
            && sheet(&scene, "d --seed 1") != sheet(&scene, "d")
    );
}
