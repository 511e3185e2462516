//! Several views of an image, and the alternating flip.

use burn_stoker::prelude::*;
use stoker_tests::*;

#[test]
fn views_are_independent_and_reproducible() {
    let views = || {
        Views::new([
            RandomResizedCrop::new(8),
            RandomResizedCrop::new(8),
            RandomResizedCrop::new(4),
        ])
        .then(ToTensor::new())
    };
    let first_batch = |workers| {
        on_flex(numbered(9).transform_views(views()))
            .batch_size(5)
            .num_workers(workers)
            .build()
            .unwrap()
            .iter()
            .next()
            .unwrap()
            .unwrap()
    };
    let batch = first_batch(0);
    assert_eq!(
        batch.views.iter().map(|view| view.dims()).collect::<Vec<_>>(),
        [[5, 3, 8, 8], [5, 3, 8, 8], [5, 3, 4, 4]]
    );
    assert_eq!(
        (batch.indices, floats(batch.targets.float())),
        (sorted(0..5), vec![0.0, 1.0, 2.0, 3.0, 4.0])
    );
    let [ours, again] = [batch.views, first_batch(3).views]
        .map(|views| views.into_iter().map(floats).collect::<Vec<_>>());
    assert!(ours[0] != ours[1] && ours == again);
}

#[test]
fn each_image_is_flipped_in_every_other_epoch() {
    let arrows =
        ArrayDataset::new(ndarray::Array3::from_shape_fn((400, 1, 2), |(.., x)| x as f32), 0..400)
            .unwrap();
    let flipping = || arrows.clone().transform_first(AlternatingFlip::new());
    let loader = on_flex(flipping()).batch_size(32).shuffle(true).build().unwrap();
    let flipped = [(); 3].map(|()| {
        let batches = epoch(&loader);
        sorted(
            indices(&batches)
                .into_iter()
                .zip(images(&batches))
                .filter(|(_, image)| image[0] == 1.0)
                .map(|(index, _)| index),
        )
    });
    assert_eq!((sorted(flipped[..2].concat()), &flipped[2]), (sorted(0..400), &flipped[0]));
    assert!((160..240).contains(&flipped[0].len()));

    let alone = flipping();
    let reads = [(); 4].map(|()| alone.get(7).unwrap().image.to_vec::<f32>().unwrap()[0]);
    assert!(reads.windows(2).all(|pair| pair[0] != pair[1]));
}

#[test]
fn each_view_is_padded_to_its_own_multiple() {
    let images = FromFn(2, |n| Ok((ndarray::Array2::<f32>::ones((3 + 2 * n, 2)), n)));
    let views = Views::new([Compose::new(), Compose::new().then(CenterCrop::new(1))]);
    let loader = on_flex(images.transform_views(views)).batch_size(2);
    let loader = loader.batcher(ImageBatcher::new().pad_to_multiple(2)).build().unwrap();
    let batch = loader.iter().next().unwrap().unwrap();
    assert_eq!((batch.views[0].dims(), batch.sizes[0][0]), ([2, 6, 2, 1], [3, 2].into()));
    assert_eq!(floats(batch.views[1].clone()), [1.0, 0.0, 0.0, 0.0].repeat(2));
}
