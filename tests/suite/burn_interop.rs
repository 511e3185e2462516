//! Our pieces among burn's stock ones.

use burn::data::dataloader::DataLoaderBuilder;
use burn::data::dataset::InMemDataset;
use burn::data::dataset::transform::{MapperDataset, PartialDataset};
use burn::tensor::Device;
use burn_stoker::prelude::*;
use stoker_tests::*;

#[test]
fn our_data_set_pipeline_and_batcher_run_in_burns_loader() {
    let fashion = FashionMnist::builder().root(FASHION_SAMPLE).test().unwrap();
    let pipeline = Compose::new().then(RandomHorizontalFlip::new(1.0)).then(ToTensor::new());
    let mapped = MapperDataset::new(fashion.clone(), pipeline.into_mapper());
    let stock = DataLoaderBuilder::new(ImageBatcher::new())
        .batch_size(64)
        .num_workers(1)
        .set_device(Device::flex())
        .build(mapped);

    let batches = epoch(&*stock);
    assert_eq!(
        batches.iter().flat_map(|batch| batch.targets.clone()).collect::<Vec<_>>(),
        fashion.labels()
    );
    for (index, image) in images(&batches).iter().enumerate() {
        let bytes = fashion.get(index).unwrap().image.to_vec::<u8>().unwrap();
        let mirrored: Vec<_> = bytes
            .chunks(28)
            .flat_map(|row| row.iter().rev())
            .map(|&byte| f64::from(byte) / 255.0)
            .collect();
        assert_close(image, &mirrored, 1e-6);
    }
}

#[test]
fn a_mapper_can_end_in_a_tensor() {
    let items = InMemDataset::new(vec![(ndarray::array![[0u8, 255]], "name")]);
    let (tensor, target) =
        MapperDataset::new(items, ToTensor::new().into_mapper().to_tensor(&Device::flex()))
            .get(0)
            .unwrap();
    assert_eq!((tensor.dims(), floats(tensor), target), ([1, 1, 2], vec![0.0, 1.0], "name"));
    assert_refused(
        Normalize::mnist().into_mapper().try_map(numbered(1).get(0).unwrap()),
        &["Normalize", "ToTensor"],
    );
}

#[test]
fn the_loaders_seed_reaches_through_burns_wrappers() {
    let wrapped =
        PartialDataset::new(MapperDataset::new(numbered(20), augmentation().into_mapper()), 0, 20);
    let through_burn = on_flex(wrapped).batch_size(6).shuffle(true).num_workers(3).build().unwrap();
    assert!(
        epoch(&through_burn) == epoch(&augmented(20).batch_size(6).shuffle(true).build().unwrap())
    );
}

#[test]
fn our_batcher_as_a_plain_burn_batcher_still_gives_indices() {
    let loader = augmented(5).batch_size(5).burn_batcher(ImageBatcher::new()).build().unwrap();
    assert_eq!(indices(&epoch(&loader)), [0, 1, 2, 3, 4]);
}
