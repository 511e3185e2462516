//! The items of burn's own vision datasets.

use burn::data::dataset::vision::{ImageFolderDataset, MnistItem};
use burn_stoker::prelude::*;
use stoker_tests::files::image_folder;
use stoker_tests::*;

#[test]
fn burns_image_folder_gives_the_batches_of_ours() {
    let root = image_folder(["cat/1.png", "dog/1.png"]);
    let burns = ImageFolderDataset::new_classification(root.path())
        .unwrap()
        .transform_first(augmentation());
    let ours = ImageFolder::open(root.path()).unwrap().transform_first(augmentation());
    assert!(
        epoch(&on_flex(burns).batch_size(2).build().unwrap())
            == epoch(&on_flex(ours).batch_size(2).build().unwrap())
    );
}

#[test]
fn an_mnist_item_is_scaled_like_bytes() {
    let mut item = MnistItem { image: [[0.0; 28]; 28], label: 7 };
    item.image[1][2] = 255.0;
    let sample = ToTensor::new().into_mapper().try_map(item.clone()).unwrap();
    assert_eq!((sample.target, sample.image.to_array::<f32>().unwrap()[[0, 1, 2]]), (7, 1.0));
    item.image[0][0] = 0.5;
    assert_refused(item.into_sample(), &["whole numbers"]);
}
