//! A dataset's `decode_options` changes only the settings that were made.

use burn_stoker::prelude::*;
use stoker_tests::files::{IMAGE_KINDS, write};

const COCO: &str = r#"{"images": [{"id": 1, "file_name": "a.jpg"}], "categories": [{"id": 1, "name": "cat"}],
    "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [1, 2, 3, 4]}]}"#;
const VOC: &str = "<annotation><object><name>cat</name>
    <bndbox><xmin>2</xmin><ymin>3</ymin><xmax>4</xmax><ymax>6</ymax></bndbox></object></annotation>";

fn pixels<T>(dataset: impl Dataset<Sample<T>>) -> Vec<u8> {
    dataset.get(0).unwrap().image.to_vec().unwrap()
}

#[test]
fn a_photo_stays_under_its_boxes_and_its_mask_whatever_else_is_set() {
    for orientation in 2..=4 {
        let (folder, path) =
            (tempfile::tempdir().unwrap(), format!("{IMAGE_KINDS}/orientation_{orientation}.jpg"));
        let (root, images) = (folder.path(), folder.path().join("JPEGImages"));
        write(images.join("a.jpg"), std::fs::read(&path).unwrap());
        write(root.join("Annotations/a.xml"), VOC);
        write(root.join("ImageSets/Main/train.txt"), "a\n");
        let mask = write(root.join("SegmentationClass/a.png"), "");
        image::GrayImage::new(53, 37).save(mask).unwrap();
        let coco = CocoDetection::builder(&images, write(root.join("coco.json"), COCO));

        let all = |options: DecodeOptions| {
            let masks = SegmentationFolder::builder(&images, root.join("SegmentationClass"));
            [
                pixels(coco.build().unwrap().decode_options(options.clone())),
                pixels(coco.build_instances().unwrap().decode_options(options.clone())),
                pixels(Voc::open(root).unwrap().decode_options(options.clone())),
                pixels(masks.build().unwrap().decode_options(options)),
            ]
        };
        let [stored, upright] = [false, true].map(|is_turned| {
            DecodeOptions::new()
                .exif_orientation(is_turned)
                .open(&path)
                .unwrap()
                .to_vec::<u8>()
                .unwrap()
        });
        assert_ne!(stored, upright);
        for options in
            [DecodeOptions::new().max_pixels(1 << 20), DecodeOptions::new().reduced_scale(true)]
        {
            assert!(all(options).iter().all(|found| *found == stored));
        }
        assert!(
            all(DecodeOptions::new().exif_orientation(true)).iter().all(|found| *found == upright)
        );
    }
}

#[test]
fn a_second_call_keeps_the_settings_of_the_first() {
    let files = ImageFiles::new([(format!("{IMAGE_KINDS}/baseline.jpg"), ())])
        .decode_options(DecodeOptions::new().color(ColorMode::Gray))
        .decode_options(DecodeOptions::new().max_pixels(1 << 20));
    assert_eq!(files.get(0).unwrap().image.channels(), 1);
    let files = files.decode_options(DecodeOptions::new().color(ColorMode::Rgb));
    assert_eq!(files.get(0).unwrap().image.channels(), 3);
}
