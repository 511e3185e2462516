//! Windows over series.

use std::collections::BTreeSet;

use burn_stoker::dataset::Window;
use burn_stoker::prelude::*;
use burn_stoker::random::Generator;
use ndarray::{Array2, array};
use stoker_tests::*;

/// Row `r` is `[r, 100 + r]`.
fn rows(count: usize) -> Array2<usize> {
    Array2::from_shape_fn((count, 2), |(row, column)| 100 * column + row)
}

/// The rows of an item's input, and then of its target.
fn rows_of(Window { input, target }: Window<Array2<usize>>) -> Vec<usize> {
    input.column(0).iter().chain(target.column(0)).copied().collect()
}

fn all_rows(windows: &Windows<usize>) -> Vec<Vec<usize>> {
    (0..windows.len()).map(|index| rows_of(windows.get(index).unwrap())).collect()
}

#[test]
fn a_window_has_its_rows_and_its_columns_in_any_memory_order() {
    let by_columns = rows(9).t().as_standard_layout().into_owned().reversed_axes();
    for series in [rows(9), by_columns].map(Series::new) {
        let windows = Windows::new(&series, SlidingWindow::new(2).stride(3), 1).unwrap();
        assert_eq!(windows.first_rows(), [0, 3, 6]);
        let (input, target) = (array![[3, 103], [4, 104]], array![[5, 105]]);
        assert_eq!(windows.get(1).unwrap(), Window { input, target });
        let chosen = windows.input_columns([1, 0]).unwrap().target_columns([1]).unwrap();
        let (input, target) = (array![[106, 6], [107, 7]], array![[108]]);
        assert_eq!(chosen.get(2).unwrap(), Window { input, target });
        let dilated = Windows::new(&series, SlidingWindow::new(2).dilation(3), 1).unwrap();
        assert_eq!(all_rows(&dilated), [[0, 3, 6], [1, 4, 7], [2, 5, 8]]);
        assert_eq!(Windows::new(&series, 9, 0).unwrap().get(0).unwrap().target.dim(), (0, 2));
    }
}

#[test]
fn a_loader_batches_windows_by_default() {
    let series = Series::new(rows(9).mapv(|value| value as f32));
    let last_batch = |horizon| {
        let windows = Windows::new(&series, SlidingWindow::new(2).stride(2), horizon).unwrap();
        let builder = on_flex(windows.target_columns([1]).unwrap()).batch_size(2);
        let loader: Loader<WindowBatch> = builder.build().unwrap();
        loader.iter().last().unwrap().unwrap()
    };
    let batch = last_batch(1);
    assert_eq!((batch.keys(), &batch.info().indices), (vec!["2".into(), "3".into()], &vec![2, 3]));
    let input = [[[4.0f32, 104.0], [5.0, 105.0]], [[6.0, 106.0], [7.0, 107.0]]];
    batch.input.into_data().assert_eq(&input.into(), false);
    batch.target.into_data().assert_eq(&[[[106.0f32]], [[108.0]]].into(), false);
    assert_eq!(last_batch(0).target.dims(), [2, 0, 1]);
}

#[test]
fn windows_cross_neither_series_nor_the_gaps_of_a_split() {
    let series = Series::with_ids(rows(10), "ababababcc".chars()).unwrap();
    let whole = Windows::new(&series, 2, 1).unwrap();
    assert_eq!(all_rows(&whole), [[0, 2, 4], [2, 4, 6], [1, 3, 5], [3, 5, 7]]);
    let without_row_2 = Subset::new(series, [9, 8, 7, 6, 5, 4, 3, 1, 0]).unwrap();
    let pairs = Windows::new(without_row_2, 1, 1).unwrap();
    assert_eq!(all_rows(&pairs), [[4, 6], [1, 3], [3, 5], [5, 7], [8, 9]]);
}

#[test]
fn the_parts_of_any_split_have_just_the_windows_that_lie_within_them() {
    for seed in 0..30 {
        let mut rng = Generator::new(seed);
        let ids = Vec::from_iter((0..120).map(|_| rng.below(4)));
        let (length, horizon) = (1 + rng.below(3), rng.below(3));
        let series = Series::with_ids(rows(120), &ids).unwrap();
        let of_series = |id| Vec::from_iter((0..120).filter(|&row| ids[row] == id));
        let of_each = Vec::from_iter((0..4).map(of_series));
        let [early, late] = time_split(series.clone(), 0..120, [0.5, 0.5]).unwrap();
        let [some, others] = group_split(series.clone(), &ids, [0.5, 0.5], seed).unwrap();
        let [most, _] = random_split(series, [0.9, 0.1], seed).unwrap();
        for part in [early, late, some, others, most] {
            let expected = of_each.iter().flat_map(|own| own.windows(length + horizon));
            let expected =
                expected.filter(|own| own.iter().all(|row| part.indices().contains(row)));
            let mut found = all_rows(&Windows::new(&part, length, horizon).unwrap());
            found.sort();
            assert!(found.iter().eq(BTreeSet::from_iter(expected)), "seed {seed}");
        }
    }
}

#[test]
fn a_random_start_reaches_every_place_and_follows_the_seed() {
    let window = SlidingWindow::new(3).stride(4).random_start(true);
    let windows = Windows::new(Series::new(rows(13)), window, 1).unwrap();
    let starts = |seed, workers, get_many| {
        let builder = on_flex(windows.clone()).batcher(Listing).batch_size(3).seed(seed);
        let loader = builder.num_workers(workers).get_many(get_many).build().unwrap();
        let epochs = loader.endless().take(40).map(Result::unwrap);
        Vec::from_iter(epochs.map(|all| Vec::from_iter(all.into_iter().map(|own| rows_of(own)[0]))))
    };
    let epochs = starts(1, 0, false);
    let of_window =
        |at: usize| Vec::from_iter(BTreeSet::from_iter(epochs.iter().map(|own| own[at])));
    assert_eq!([0, 1, 2].map(of_window), [vec![0, 1, 2, 3], vec![4, 5, 6, 7], vec![8, 9]]);
    assert_eq!(starts(1, 2, false), epochs);
    assert_eq!(starts(1, 2, true), epochs);
    assert_ne!(starts(2, 0, false), epochs);
}

#[test]
fn a_state_is_refused_by_the_windows_of_another_part() {
    let [early, late] = time_split(Series::new(rows(20)), 0..20, [10, 10])
        .unwrap()
        .map(|part| on_flex(Windows::new(part, 3, 1).unwrap()).batcher(Listing).build().unwrap());
    assert_refused(late.restore(&early.state().unwrap()), &["another subset"]);
}

#[test]
fn windows_that_cannot_be_made_are_refused() {
    let (series, window) = (Series::new(rows(5)), SlidingWindow::new(2));
    assert_refused(Windows::new(&series, 4, 2), &["spans 6 rows", "at most 5"]);
    assert_refused(Windows::new(&series, usize::MAX, usize::MAX), &["at most 5"]);
    assert_refused(Windows::new(Series::new(rows(0)), 1, 0), &["at most 0"]);
    assert_refused(Windows::new(&series, 0, 1), &["length is 0"]);
    assert_refused(Windows::new(&series, window.stride(0), 1), &["stride is 0"]);
    assert_refused(Windows::new(&series, window.dilation(0), 1), &["dilation is 0"]);
    assert_refused(Windows::new(&series, 2, 1).unwrap().target_columns([2]), &["no column 2"]);
    assert_refused(Series::with_ids(rows(5), [1, 1]), &["2 series ids", "5 samples"]);
}
