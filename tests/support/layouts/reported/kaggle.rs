//! Competitions and popular datasets of Kaggle, unpacked.

use burn_stoker::Setting;

use serde_json::json;

use super::super::case::Case;

/// Kaggle's Dogs vs. Cats has the class only in each file's name, and its test photos in `test1`.
pub fn dogs_vs_cats() -> Case {
    Case::new("kaggle_dogs_vs_cats")
        .photos(["train/cat.0.jpg", "train/cat.1.jpg", "train/dog.0.jpg", "train/dog.1.jpg"])
        .photos(["test1/1.jpg", "test1/2.jpg"])
        .file("sampleSubmission.csv", "id,label\n1,0\n2,0\n")
        .holds(["train cat.0.jpg class cat", "train cat.1.jpg class cat"])
        .holds(["train dog.0.jpg class dog", "train dog.1.jpg class dog"])
        .holds(["test 1.jpg none", "test 2.jpg none"])
}

/// Kaggle's cassava competition numbers the classes in `train.csv`. Their names, in a JSON file, are not read.
pub fn cassava() -> Case {
    let names = json!({
        "0": "Cassava Bacterial Blight (CBB)",
        "1": "Cassava Brown Streak Disease (CBSD)",
        "2": "Cassava Green Mottle (CGM)",
        "3": "Cassava Mosaic Disease (CMD)",
        "4": "Healthy",
    });
    Case::new("kaggle_cassava")
        .photos([
            "train_images/1004417.jpg",
            "train_images/2081736.jpg",
            "train_images/3390254.jpg",
        ])
        .photos(["test_images/2275018.jpg"])
        .file("train.csv", "image_id,label\n1004417.jpg,3\n2081736.jpg,0\n3390254.jpg,4\n")
        .file("sample_submission.csv", "image_id,label\n2275018.jpg,4\n")
        .file("label_num_to_disease_map.json", names.to_string())
        .file("train_tfrecords/ld_train00-3.tfrec", "")
        .file("test_tfrecords/ld_test00-1.tfrec", "")
        .holds([
            "train 1004417.jpg class 3",
            "train 2081736.jpg class 0",
            "train 3390254.jpg class 4",
            "test 2275018.jpg none",
        ])
}

/// Kaggle's chest X-rays are class folders in splits, with a second copy and a `__MACOSX` folder beside the splits.
pub fn chest_xray() -> Case {
    let scans = Case::default().photos([
        "train/NORMAL/IM-0210-0001.jpeg",
        "train/PNEUMONIA/person4_bacteria_9.jpeg",
        "val/NORMAL/NORMAL2-IM-1502-0001.jpeg",
        "val/PNEUMONIA/person1960_bacteria_4890.jpeg",
        "test/NORMAL/IM-0008-0001.jpeg",
        "test/PNEUMONIA/person2_virus_7.jpeg",
    ]);
    let mut case = Case::new("kaggle_chest_xray").is_refused(&["several datasets"]);
    for (path, content) in scans.files {
        let (folder, name) = path.rsplit_once('/').unwrap();
        case = case
            .file(format!("chest_xray/{path}"), content.clone())
            .file(format!("chest_xray/chest_xray/{path}"), content)
            .file(
                format!("chest_xray/__MACOSX/chest_xray/{folder}/._{name}"),
                "\0\x05\x16\x07\0\x02\0\0Mac OS X",
            );
    }
    case.file("chest_xray/chest_xray/.DS_Store", "\0\0\0\x01Bud1").holds([
        "train IM-0210-0001.jpeg class NORMAL",
        "train person4_bacteria_9.jpeg class PNEUMONIA",
        "val NORMAL2-IM-1502-0001.jpeg class NORMAL",
        "val person1960_bacteria_4890.jpeg class PNEUMONIA",
        "test IM-0008-0001.jpeg class NORMAL",
        "test person2_virus_7.jpeg class PNEUMONIA",
    ])
}

/// Kaggle's HAM10000 has its photos in two folders that are not classes, and one table whose `dx` is the class.
pub fn ham10000() -> Case {
    let table = "lesion_id,image_id,dx,dx_type,age,sex,localization\n\
        HAM_0000201,ISIC_0024410,bkl,histo,70.0,female,face\n\
        HAM_0000201,ISIC_0029520,bkl,histo,70.0,female,face\n\
        HAM_0003340,ISIC_0024411,nv,follow_up,35.0,male,lower extremity\n\
        HAM_0005120,ISIC_0029521,mel,histo,,unknown,back\n";
    let columns: String = (0..64).map(|n| format!("pixel{n:04}")).collect::<Vec<_>>().join(",");
    let rows = ["2", "2", "4", "6"].map(|label| "150,".repeat(64) + label).join("\n");
    Case::new("kaggle_ham10000")
        .is_refused(&["HAM10000_metadata.csv"])
        .with(Setting::LabelColumn, "dx")
        .photos([
            "HAM10000_images_part_1/ISIC_0024410.jpg",
            "HAM10000_images_part_1/ISIC_0024411.jpg",
        ])
        .photos([
            "HAM10000_images_part_2/ISIC_0029520.jpg",
            "HAM10000_images_part_2/ISIC_0029521.jpg",
        ])
        .file("HAM10000_metadata.csv", table)
        .file("hmnist_8_8_L.csv", format!("{columns},label\n{rows}\n"))
        .holds(["- ISIC_0024410.jpg class bkl", "- ISIC_0024411.jpg class nv"])
        .holds(["- ISIC_0029520.jpg class bkl", "- ISIC_0029521.jpg class mel"])
}

/// Kaggle's Plant Pathology 2021 puts a photo's classes into one cell, with spaces between them.
pub fn plant_pathology() -> Case {
    let table = "image,labels\n\
        81a04c7e55d2b9f0.jpg,healthy\n\
        93be17d0c4a6f825.jpg,scab frog_eye_leaf_spot complex\n\
        a5c9e2f8107b3d46.jpg,rust complex\n\
        d27f60b1e9834ac5.jpg,scab\n";
    Case::new("kaggle_plant_pathology")
        .is_refused(&["train.csv"])
        .with(Setting::LabelSeparator, " ")
        .photos(["train_images/81a04c7e55d2b9f0.jpg", "train_images/93be17d0c4a6f825.jpg"])
        .photos(["train_images/a5c9e2f8107b3d46.jpg", "train_images/d27f60b1e9834ac5.jpg"])
        .photos(["test_images/c40d8a3b72e915f6.jpg"])
        .file("train.csv", table)
        .file("sample_submission.csv", "image,labels\nc40d8a3b72e915f6.jpg,healthy\n")
        .holds([
            "train 81a04c7e55d2b9f0.jpg classes healthy",
            "train 93be17d0c4a6f825.jpg classes complex,frog_eye_leaf_spot,scab",
            "train a5c9e2f8107b3d46.jpg classes complex,rust",
            "train d27f60b1e9834ac5.jpg classes scab",
            "test c40d8a3b72e915f6.jpg none",
        ])
}

/// Kaggle's CelebA has a column of 1 or -1 for each attribute, and its splits as 0, 1 and 2 in another table.
pub fn celeba() -> Case {
    let names = ["000001.jpg", "000002.jpg", "000003.jpg", "000004.jpg"];
    let table = |header: &str, rows: [&str; 4]| {
        let rows: Vec<_> =
            names.iter().zip(rows).map(|(name, row)| format!("{name},{row}\n")).collect();
        format!("image_id,{header}\n{}", rows.concat())
    };
    let attributes = ["-1,-1,-1,1,1", "1,1,1,-1,-1", "-1,-1,1,-1,1", "-1,1,-1,-1,-1"];
    let boxes = ["20,10,50,60", "25,8,48,62", "18,12,55,58", "30,5,45,66"];
    let landmarks = "lefteye_x,lefteye_y,righteye_x,righteye_y,nose_x,nose_y,\
        leftmouth_x,leftmouth_y,rightmouth_x,rightmouth_y";
    Case::new("kaggle_celeba")
        .is_refused(&["has targets for"])
        .photos(names.map(|name| format!("img_align_celeba/img_align_celeba/{name}")))
        .file(
            "list_attr_celeba.csv",
            table("5_o_Clock_Shadow,Eyeglasses,Male,Smiling,Young", attributes),
        )
        .file("list_eval_partition.csv", table("partition", ["0", "0", "1", "2"]))
        .file("list_bbox_celeba.csv", table("x_1,y_1,width,height", boxes))
        .file(
            "list_landmarks_align_celeba.csv",
            table(landmarks, ["40,30,60,30,50,42,42,55,58,55"; 4]),
        )
        .holds([
            "train 000001.jpg classes Smiling,Young",
            "train 000002.jpg classes 5_o_Clock_Shadow,Eyeglasses,Male",
            "val 000003.jpg classes Male,Young",
            "test 000004.jpg classes Eyeglasses",
        ])
}

/// Kaggle's CamVid has a folder of colour masks, named with `_L`, beside each split, and a table of the colours.
pub fn camvid() -> Case {
    let table = "name,r,g,b\n\
        Building,128,0,0\nCar,64,0,128\nRoad,128,64,128\nSky,128,128,128\nVoid,0,0,0\nWall,64,192,0\n";
    let [building, car, road, sky, void] =
        [[128, 0, 0], [64, 0, 128], [128, 64, 128], [128; 3], [0; 3]];
    Case::new("kaggle_camvid")
        .photos(["CamVid/train/0001TP_009240.png", "CamVid/train/0016E5_00420.png"])
        .photos(["CamVid/val/0006R0_f01050.png", "CamVid/test/Seq05VD_f00330.png"])
        .color_mask("CamVid/train_labels/0001TP_009240_L.png", &[building, road, sky])
        .color_mask("CamVid/train_labels/0016E5_00420_L.png", &[car, road, void])
        .color_mask("CamVid/val_labels/0006R0_f01050_L.png", &[road, sky])
        .color_mask("CamVid/test_labels/Seq05VD_f00330_L.png", &[building, car])
        .file("CamVid/class_dict.csv", table)
        .holds(["train 0001TP_009240.png mask 0,2,3", "train 0016E5_00420.png mask 1,2,4"])
        .holds(["val 0006R0_f01050.png mask 2,3", "test Seq05VD_f00330.png mask 0,1"])
}
