//! A target follows its image, or its sample is refused.

use burn::tensor::Device;
use burn_stoker::Result;
use burn_stoker::batch::{HostBatcher, TryBatcher};
use burn_stoker::prelude::*;
use ndarray::{Array2, Array3};
use stoker_tests::*;

const LEFT_BEHIND: &[&str] = &["without its target", "`transform`"];

type Scene = Sample<(Mask, f32)>;

fn mask(side: usize) -> Mask {
    Mask::new(Array2::<u8>::zeros((side, side))).unwrap()
}

/// One image of 8x8.
fn data(mask_side: usize) -> ArrayDataset<(Mask, f32)> {
    ArrayDataset::new(Array3::<f32>::zeros((1, 8, 8)), [(mask(mask_side), 1.0)]).unwrap()
}

fn first_batch<I: Send + 'static>(dataset: impl Dataset<I> + 'static) -> Result<()>
where
    ImageBatcher: TryBatcher<I, Batch: Send>,
{
    Ok(on_flex(dataset).build()?.iter().next().unwrap().map(drop)?)
}

fn flip() -> RandomHorizontalFlip {
    RandomHorizontalFlip::new(1.0)
}

fn flipped(image: Image) -> Result<Image> {
    Ok(image.flip_horizontal())
}

#[test]
fn a_step_on_the_image_alone_is_noticed_even_at_the_same_size() {
    let after = |step: Box<dyn Transform>| {
        first_batch(data(8).transform_first(step).transform_first(GaussianBlur::new(3)))
    };
    let renewed =
        Lambda::new(|image: Image| Image::from_array(image.to_array::<f32>()?, image.layout()));
    assert_refused(after(Box::new(flip())), LEFT_BEHIND);
    assert_refused(after(Box::new(Rotate::new(30))), LEFT_BEHIND);
    assert_refused(after(Box::new(ElasticTransform::new().sigma(1.0))), LEFT_BEHIND);
    assert_refused(after(Box::new(Compose::new().then(flip()).then(renewed.clone()))), LEFT_BEHIND);
    assert_refused(
        first_batch(data(8).transform_first(flip()).transform_first(renewed)),
        LEFT_BEHIND,
    );
    after(Box::new(CenterCrop::new(8))).unwrap();
    after(Box::new(RandomErasing::new(1.0))).unwrap();
}

#[test]
fn chained_steps_are_judged_together() {
    let padded = || data(8).transform_first(Pad::new(2));
    assert_refused(first_batch(padded().transform_first(Crop::new(0, 0, 8))), LEFT_BEHIND);
    first_batch(padded().transform_first(CenterCrop::new(8))).unwrap();
    first_batch(data(8).transform_first(flip()).transform_first(flip())).unwrap();
    assert_refused(first_batch(data(8).transform(flip()).transform_first(flip())), LEFT_BEHIND);

    // The mask was made for the size that the image is brought to.
    let resized = || data(4).transform_first(Resize::new(4));
    first_batch(resized()).unwrap();
    assert_refused(first_batch(resized().transform_first(flip())), LEFT_BEHIND);
}

#[test]
fn closures_and_views_are_watched() {
    assert_refused(
        first_batch(data(8).transform(|scene: Scene| scene.map_image(flipped))),
        LEFT_BEHIND,
    );
    let by_hand = |scene: Scene| Ok(Sample::new(scene.image.flip_vertical(), scene.target));
    assert_refused(first_batch(data(8).transform(by_hand)), LEFT_BEHIND);
    assert_refused(
        first_batch(FromFn(1, |_| Ok(data(8).get(0)?.map_image(flipped)?))),
        LEFT_BEHIND,
    );

    let views =
        |second: Box<dyn Transform>| {
            first_batch(data(8).transform_views(Views::new([
                Box::new(Identity::new()) as Box<dyn Transform>,
                second,
            ])))
        };
    assert_refused(views(Box::new(flip())), LEFT_BEHIND);
    assert_refused(views(Box::new(Resize::new(4))), &["4x4", "8x8"]);
    views(Box::new(GaussianBlur::new(3))).unwrap();
}

#[test]
fn a_target_that_is_moved_by_hand_is_taken_at_its_word() {
    let anew = |_| (mask(8), 1.0f32);
    first_batch(
        data(8).transform(move |scene: Scene| Ok(scene.map_image(flipped)?.map_target(anew))),
    )
    .unwrap();
    first_batch(data(8).transform(move |scene: Scene| scene.map_target(anew).map_image(flipped)))
        .unwrap();
    first_batch(FromFn(1, move |_| Ok(data(8).get(0)?.map_target(anew).map_image(flipped)?)))
        .unwrap();
    let together = |scene: Scene| flip().apply_with(scene.image, scene.target);
    first_batch(data(8).transform(together)).unwrap();
    assert_refused(first_batch(data(8).transform(together).transform_first(flip())), LEFT_BEHIND);
}

#[test]
fn the_data_set_refuses_it_whatever_the_batcher() {
    /// Looks at nothing but the number of samples.
    struct Count;

    impl TryBatcher<Sample<Boxes>> for Count {
        type Batch = usize;

        fn try_batch(&self, items: Vec<Sample<Boxes>>, _: &Device) -> Result<usize> {
            Ok(items.len())
        }
    }

    let data = || {
        let boxes = Boxes::new([([0.0, 0.0, 2.0, 2.0], 0)], BoxFormat::Xyxy, 8).unwrap();
        ArrayDataset::new(Array3::<f32>::zeros((1, 8, 8)), [boxes]).unwrap()
    };
    let flipped_alone = || data().transform_first(flip());
    assert_refused(flipped_alone().get(0), LEFT_BEHIND);
    assert_refused(data().transform_first(Rotate::new(9)).cached(1 << 20).get(0), LEFT_BEHIND);
    assert_refused(flip().into_mapper().try_map(data().get(0).unwrap()), LEFT_BEHIND);
    let own = on_flex(flipped_alone()).batcher(Count).build().unwrap();
    assert_refused(own.iter().next().unwrap(), LEFT_BEHIND);
    let host = on_flex(flipped_alone()).batcher(HostBatcher::new()).build().unwrap();
    assert_refused(host.iter().next().unwrap(), LEFT_BEHIND);
    let by_closure = data().transform(|sample: Sample<Boxes>| sample.map_image(flipped));
    let host = on_flex(by_closure).batcher(HostBatcher::new()).build().unwrap();
    assert_refused(host.iter().next().unwrap(), LEFT_BEHIND);

    let followed = data().transform(flip()).get(0).unwrap();
    assert_eq!(followed.target.coordinates(), [[6.0, 0.0, 8.0, 2.0]]);
}

#[test]
fn an_image_that_a_closure_rebuilds_is_taken_to_lie_where_it_did() {
    let rebuilt = |scene: Scene| {
        let image = Image::from_array(scene.image.to_array::<f32>()?, scene.image.layout())?;
        Ok(Sample::new(image, scene.target))
    };
    first_batch(data(8).transform(flip()).transform(rebuilt)).unwrap();
    let moved_alone = data(8).transform(flip()).transform(rebuilt).transform_first(flip());
    assert_refused(first_batch(moved_alone), LEFT_BEHIND);
}
