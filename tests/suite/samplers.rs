use burn_stoker::prelude::*;
use burn_stoker::sampler::{Epoch, Sampler};
use stoker_tests::*;

fn order(sampler: &impl Sampler, epoch: u64, len: usize) -> Vec<usize> {
    sampler.validate(len).unwrap();
    let order: Vec<_> = sampler.order(&Epoch::new(3, epoch, len)).iter().collect();
    assert_eq!(order.len(), sampler.num_samples(len));
    order
}

fn counts(indices: impl IntoIterator<Item = usize>, len: usize) -> Vec<u32> {
    let mut counts = vec![0; len];
    indices.into_iter().for_each(|index| counts[index] += 1);
    counts
}

#[test]
fn every_permutation_is_equally_likely() {
    let code = |epoch| {
        order(&RandomSampler::new(), epoch, 3)
            .iter()
            .take(2)
            .fold(0, |code, index| code * 3 + index)
    };
    assert_close(
        &counts((0..6000).map(code), 9),
        &[0, 1000, 1000, 1000, 0, 1000, 1000, 1000, 0],
        120.0,
    );
}

#[test]
fn data_sorted_by_class_is_shuffled_globally() {
    let first_tenth = order(&RandomSampler::new(), 0, 10_000).into_iter().take(1000);
    assert_close(&counts(first_tenth.map(|index| index / 1000), 10), &[100; 10], 40.0);
}

#[test]
fn a_random_sampler_can_run_long_or_replace() {
    assert_close(&counts(order(&RandomSampler::new().num_samples(25), 0, 10), 10), &[2.5; 10], 0.5);
    let missed = counts(order(&RandomSampler::new().replacement(true), 0, 10_000), 10_000)
        .into_iter()
        .filter(|&count| count == 0);
    assert_close(&[missed.count() as f64], &[10_000.0 / std::f64::consts::E], 150.0);
    assert_refused(RandomSampler::new().num_samples(1).validate(0), &["empty"]);
}

#[test]
fn a_subset_sampler_yields_data_set_indices_with_transforms_applied() {
    let data = numbered(100)
        .transform_first(Compose::new().then(CenterCrop::new(2)).then(ToTensor::new()));
    let loader = on_flex(data)
        .batch_size(3)
        .sampler(SubsetRandomSampler::new([90, 7, 42, 55]))
        .build()
        .unwrap();
    let batches = epoch(&loader);
    assert_eq!((loader.num_items(), sorted(indices(&batches))), (4, vec![7, 42, 55, 90]));
    assert!(
        batches.iter().all(|batch| batch.targets == batch.indices && batch.images[0].len() == 12)
    );
    assert_refused(
        augmented(10).sampler(SubsetRandomSampler::new([3, 10])).build(),
        &["index 10", "10 samples"],
    );
}

#[test]
fn weights_set_the_shares_and_zero_is_never_drawn() {
    for scale in [1.0, 1e307, 1e-310] {
        let weights = [0.0, 5.0, 0.0, 15.0, 0.0].map(|weight| weight * scale);
        let drawn = counts(order(&WeightedRandomSampler::new(weights, 8000), 0, 5), 5);
        assert_eq!([drawn[0], drawn[2], drawn[4]], [0; 3]);
        assert_close(&drawn, &[0, 2000, 0, 6000, 0], 160.0);
    }
}

#[test]
fn without_replacement_the_first_draw_still_follows_the_weights() {
    let sampler = WeightedRandomSampler::new([1.0, 0.0, 3.0, 4.0], 3).replacement(false);
    assert_eq!(sorted(order(&sampler, 0, 4)), [0, 2, 3]);
    assert_close(
        &counts((0..4000).map(|epoch| order(&sampler, epoch, 4)[0]), 4),
        &[500, 0, 1500, 2000],
        130.0,
    );
}

#[test]
fn more_than_two_to_the_24_weights_work() {
    // Past 2^24, an f32 total stops growing, and the last weights would never be drawn.
    let len = (1 << 24) + (1 << 22);
    let drawn = order(&WeightedRandomSampler::new(vec![1.0f32; len], 5000), 0, len);
    assert_close(&counts(drawn.into_iter().map(|index| index >> 24), 2), &[4000, 1000], 120.0);
}

#[test]
fn bad_weights_are_refused() {
    let refused = |weights: &[f64], phrase| {
        assert_refused(
            WeightedRandomSampler::new(weights.to_vec(), 2).replacement(false).validate(2),
            &[phrase],
        )
    };
    refused(&[1.0], "1 weights");
    refused(&[1.0, -1.0], "sample 1");
    refused(&[f64::NAN, 1.0], "sample 0");
    refused(&[0.0, 0.0], "every weight is 0");
    refused(&[0.0, 1.0], "without replacement");
}

#[test]
fn class_balance_is_exact_and_repeats_evenly() {
    let labels = [vec![0; 90], vec![2; 10]].concat();
    let drawn = counts(order(&ClassBalancedSampler::new(&labels), 0, 100), 100);
    assert_eq!((drawn[..90].iter().sum::<u32>(), drawn[..90].iter().max()), (50, Some(&1)));
    assert_eq!(drawn[90..], [5; 10]);
    assert_refused(ClassBalancedSampler::new(labels).validate(99), &["100 labels"]);
}

#[test]
fn an_order_that_cannot_fit_in_memory_is_refused() {
    let build = |sampler: Box<dyn Sampler>| augmented(2).sampler(sampler).build();
    let count = 100_000_000_000;
    assert_refused(build(Box::new(RandomSampler::new().num_samples(count))), &["num_samples"]);
    assert_refused(build(Box::new(WeightedRandomSampler::new([1, 1], count))), &["num_samples"]);
    assert_refused(
        build(Box::new(ClassBalancedSampler::new([0, 1]).num_samples(count))),
        &["num_samples"],
    );
}

fn permutation(seed: u64, len: usize) -> burn_stoker::sampler::Order {
    PermutationSampler::new().order(&Epoch::new(seed, 0, len))
}

#[test]
fn the_computed_shuffle_is_a_permutation_of_any_length() {
    for len in (0..70).chain([255, 256, 257, 511, 513, 70_001]) {
        assert_eq!(sorted(permutation(3, len).iter()), Vec::from_iter(0..len));
    }
    assert!(permutation(3, usize::MAX).get(usize::MAX - 1).is_some());
}

/// Chi-squared over its degrees of freedom, for counts that should all be alike.
fn unevenness(cells: usize, draws: impl Iterator<Item = usize>) -> f64 {
    let mut counts = vec![0.0; cells];
    draws.for_each(|cell| counts[cell] += 1.0);
    let expected = counts.iter().sum::<f64>() / cells as f64;
    counts.iter().map(|count| (count - expected).powi(2) / expected).sum::<f64>()
        / (cells - 1) as f64
}

/// Each bound is four standard deviations, of `sqrt(2 / degrees)`, round 1.
#[test]
fn the_computed_shuffle_mixes_evenly() {
    let rank_among_all = |order: Vec<usize>| {
        (0..5).fold(0, |rank, at| {
            rank * (5 - at) + order[at..].iter().filter(|&&later| later < order[at]).count()
        })
    };
    let orders = (0..6000).map(|seed| rank_among_all(permutation(seed, 5).iter().collect()));
    assert_close(&[unevenness(120, orders)], &[1.0], 0.52);

    let (billion, part) = (permutation(1, 1_000_000_000), |index: usize| index / 31_250_000);
    for distance in [1, 1024, 1 << 15] {
        let pairs = (0..50_000).map(|at| [at, at + distance].map(|at| billion.get(at).unwrap()));
        assert_close(
            &[unevenness(1024, pairs.clone().map(|[one, other]| 32 * part(one) + part(other)))],
            &[1.0],
            0.18,
        );
        assert_close(
            &[unevenness(1024, pairs.map(|[one, other]| 32 * (one % 32) + other % 32))],
            &[1.0],
            0.18,
        );
    }
}

#[test]
fn repeats_are_dealt_to_ranks_as_timm_deals_them() {
    let shuffled = order(&RandomSampler::new(), 4, 30);
    let all = Vec::from_iter(shuffled.iter().flat_map(|&index| [index; 3]).take(30));
    let repeated = RepeatedSampler::new(RandomSampler::new(), 3);
    assert_eq!(order(&repeated, 4, 30), all);
    for (rank, ranks) in [(0, 2), (1, 2), (2, 3), (4, 5)] {
        let (own, expected) = (Rank::new(rank, ranks).unwrap(), all[rank..].iter().step_by(ranks));
        let outside = order(&DistributedSampler::new(repeated.clone(), own), 4, 30);
        let inside = RepeatedSampler::new(DistributedSampler::new(RandomSampler::new(), own), 3);
        assert!(outside.iter().eq(expected) && order(&inside, 4, 30) == outside);
    }
    let copies = images(&epoch(&augmented(3).sampler(repeated).build().unwrap()));
    assert!(copies[0] != copies[1] && copies[1] != copies[2]);
    assert_refused(RepeatedSampler::new(RandomSampler::new(), 0).validate(3), &["repeats is 0"]);
}

#[test]
fn each_batch_has_p_classes_with_k_samples() {
    let labels = Vec::from_iter(
        [(0, 2), (3, 9), (4, 9), (7, 9), (8, 30)]
            .into_iter()
            .flat_map(|(class, count)| vec![class; count]),
    );
    assert_eq!(order(&PkSampler::new(&labels, 2, 4), 0, 59).len(), 64);
    let drawn = order(&PkSampler::new(&labels, 2, 4).batches(500), 0, 59);
    for batch in drawn.chunks(8) {
        assert_ne!(labels[batch[0]], labels[batch[4]]);
        for group in batch.chunks(4) {
            let different = counts(group.to_vec(), 59).iter().filter(|&&count| count > 0).count();
            assert!(group.iter().all(|&index| labels[index] == labels[group[0]]));
            assert_eq!(different, if labels[group[0]] == 0 { 2 } else { 4 });
        }
    }
    assert!(counts(drawn.clone(), 59).iter().all(|&count| count > 0));
    let by_class = counts(drawn.iter().map(|&index| labels[index]), 9);
    assert_close(&by_class, &[800, 0, 0, 800, 800, 0, 0, 800, 800], 100.0);
    assert_refused(PkSampler::new(&labels, 6, 4).validate(59), &["p is 6", "5 classes"]);
}

#[test]
fn a_mixture_gives_each_part_its_share_and_repeats_evenly() {
    let mixture = MixtureSampler::new([3, 0, 90, 7], [3, 0, 7, 0]);
    let drawn = counts(order(&mixture, 0, 100), 100);
    assert_eq!((&drawn[..3], drawn[3..93].iter().sum::<u32>()), (&[10; 3][..], 70));
    assert!(drawn[3..].iter().all(|&count| count <= 1));
    let rare = MixtureSampler::new([1, 9], [0.02, 0.98]);
    let times: u32 = (0..1000).map(|epoch| counts(order(&rare, epoch, 10), 10)[0]).sum();
    assert_close(&[times], &[200], 50.0);
    assert_refused(mixture.validate(99), &["[3, 0, 90, 7]", "99"]);
    for weights in [vec![1.0], vec![0.0, 0.0], vec![-1.0, 2.0], vec![f64::NAN, 1.0], vec![1.0, 1.0]]
    {
        assert_refused(MixtureSampler::new([5, 0], weights).validate(5), &["weights"]);
    }
}
