use burn_stoker::prelude::*;
use ndarray::{Array2, Array3, array};
use stoker_tests::*;

#[test]
fn both_kinds_of_deviation_are_computed_over_images_of_any_size() {
    let images = [array![[0u8, 255]], array![[51, 51], [51, 51]]];
    let statistics =
        ChannelStatistics::compute(&FromFn(2, |index: usize| Ok((images[index].clone(), ()))))
            .unwrap();
    // The values are 0, 1 and four of 0.2: their mean is 0.3, and their mean square 1.16 / 6.
    let std = (1.16f64 / 6.0 - 0.09).sqrt();
    assert_close(&statistics.mean, &[0.3], 1e-12);
    assert_close(&statistics.std, &[std], 1e-12);
    assert_close(&statistics.mean_image_std, &[0.25], 1e-12);
    assert_close(statistics.normalize().std(), &[std], 1e-7);
}

#[test]
fn a_large_offset_does_not_swamp_a_small_spread() {
    let data = FromFn(100, |index| Ok((Array2::from_elem((3, 3), 1e6 + (index % 2) as f32), ())));
    assert_close(&ChannelStatistics::compute(&data).unwrap().std, &[0.5], 1e-9);
}

#[test]
fn data_without_statistics_is_refused() {
    for odd_one in [5, 64] {
        let mixed = FromFn(65, |index| {
            Ok((Array3::<u8>::zeros((2, 2, if index == odd_one { 1 } else { 3 })), ()))
        });
        assert_refused(ChannelStatistics::compute(&mixed), &[&format!("sample {odd_one}"), "Rgb"]);
    }
    assert_refused(
        ChannelStatistics::compute(&FromFn(1, |_| Ok((array![[f32::NAN]], ())))),
        &["sample 0", "NaN"],
    );
    assert_refused(ChannelStatistics::compute(&numbered(0)), &["empty"]);
}

#[test]
#[ignore = "needs STOKER_TEST_DATA"]
fn real_data_gives_the_known_figures() {
    let check = |dataset: ArrayDataset, mean: &[f64], std: &[f64]| {
        let statistics = ChannelStatistics::compute(&dataset).unwrap();
        assert_close(&statistics.mean, mean, 1e-5);
        assert_close(&statistics.std, std, 1e-5);
        statistics
    };
    check(Mnist::builder().root(real_data("")).train().unwrap(), &[0.130660], &[0.308108]);
    check(FashionMnist::builder().root(real_data("")).train().unwrap(), &[0.286041], &[0.353024]);
    let cifar = Cifar10::builder().root(real_data("")).train().unwrap();
    assert_eq!(cifar.labels()[..10], [6, 9, 9, 4, 1, 1, 2, 7, 8, 3]);
    let statistics = check(cifar, &[0.491250, 0.482090, 0.446521], &[0.245232, 0.242782, 0.260629]);
    assert_close(&statistics.mean_image_std, &[0.200441, 0.198690, 0.200751], 1e-5);
}
