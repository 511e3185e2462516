//! Batches whose samples are alike, so that they stack with little padding or none.

use std::cmp::Reverse;
use std::hash::Hash;
use std::ops::Range;

use super::aspect_buckets::AspectBuckets;
use super::{Batching, Epoch, Order, Sampler, check_one_each};
use crate::failure::argument;
use crate::groups::indices_by_key;
use crate::{Result, Size};

/// The lengths in a bucket fall short of its longest by at most one part in this many.
const LENGTH_PARTS: usize = 10;

/// Makes batches of samples from one bucket: of one aspect ratio, of nearly one length, or with any one key.
///
/// Each epoch shuffles the samples within their buckets, and then the batches. Every sample comes once, so some
/// batches are not full, and every epoch has as many. Give the loader no batch size.
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// use burn_stoker::sampler::{BucketSampler, Epoch, Sampler};
///
/// let sampler = BucketSampler::by_tokens([3, 8, 2, 4, 3], 8).shuffle(false);
/// let batches = sampler.order(&Epoch::new(0, 0, 5)).batches();
/// assert_eq!(batches, Some(vec![vec![1], vec![3, 0], vec![4, 2]]));
/// ```
///
/// The lengths in a bucket are within a tenth of its longest, and its last batch is filled from the next shorter bucket. A sequence
/// that alone is past the budget of tokens is an error.
#[derive(Debug, Clone)]
#[must_use]
pub struct BucketSampler {
    buckets: Vec<Bucket>,
    /// Whether a bucket's last batch is filled from the next bucket, as padding allows for shorter sequences.
    borrows: bool,
    max_batch_size: usize,
    max_tokens: Option<usize>,
    shuffle: bool,
    drop_last: bool,
}

#[derive(Debug, Clone)]
struct Bucket {
    /// It is never empty. Among sequences the longest is first.
    indices: Vec<usize>,
    /// That of the longest sequence, or 1.
    length: usize,
}

impl BucketSampler {
    /// Batches of up to `batch_size` samples that share a key. `keys` holds each sample's.
    pub fn new(keys: impl IntoIterator<Item: Hash + Eq>, batch_size: usize) -> Self {
        let buckets = indices_by_key(keys).into_iter().map(|indices| Bucket { indices, length: 1 });
        Self::of_buckets(buckets.collect(), false, batch_size)
    }

    /// Batches of up to `batch_size` images that [`buckets.resize()`](AspectBuckets::resize) makes one size.
    /// `sizes` holds each image's.
    pub fn by_aspect(
        buckets: &AspectBuckets,
        sizes: impl IntoIterator<Item = Size>,
        batch_size: usize,
    ) -> Self {
        Self::new(sizes.into_iter().map(|size| buckets.bucket_of(size)), batch_size)
    }

    /// Batches of `batch_size` sequences of like lengths. `lengths` holds each sample's.
    ///
    /// The lengths in a bucket are within a tenth of its longest. What does not fill a batch there is joined by
    /// the next shorter sequences, so only the batch of the very shortest may not be full.
    pub fn by_length(lengths: impl IntoIterator<Item = usize>, batch_size: usize) -> Self {
        let mut sorted = Vec::from_iter(lengths.into_iter().zip(0..));
        sorted.sort_by_key(|&(length, _)| Reverse(length));
        let mut buckets = Vec::<Bucket>::new();
        for (length, index) in sorted {
            match buckets.last_mut() {
                Some(last) if last.length - length <= last.length / LENGTH_PARTS => {
                    last.indices.push(index);
                }
                _ => buckets.push(Bucket { indices: vec![index], length }),
            }
        }
        Self::of_buckets(buckets, true, batch_size)
    }

    /// Like [`by_length`](Self::by_length), but a batch has as many sequences as fit `max_tokens` when they are
    /// padded to its longest. If batches are padded further, to a multiple, round `lengths` up to that.
    pub fn by_tokens(lengths: impl IntoIterator<Item = usize>, max_tokens: usize) -> Self {
        Self { max_tokens: Some(max_tokens), ..Self::by_length(lengths, usize::MAX) }
    }

    fn of_buckets(buckets: Vec<Bucket>, borrows: bool, max_batch_size: usize) -> Self {
        Self { buckets, borrows, max_batch_size, max_tokens: None, shuffle: true, drop_last: false }
    }

    /// The most samples in a batch, which a budget of tokens does not bound otherwise.
    pub fn max_batch_size(self, max_batch_size: usize) -> Self {
        Self { max_batch_size, ..self }
    }

    /// Whether each epoch has new batches in a new order, as by default. If not, the longest sequences come
    /// first, and other buckets come as their first samples do.
    pub fn shuffle(self, shuffle: bool) -> Self {
        Self { shuffle, ..self }
    }

    /// Whether to leave out the batches that are not full. By default they are kept. A key or an aspect ratio
    /// with too few samples for one batch is then never seen.
    pub fn drop_last(self, drop_last: bool) -> Self {
        Self { drop_last, ..self }
    }

    fn len(&self) -> usize {
        self.buckets.iter().map(|bucket| bucket.indices.len()).sum()
    }

    /// Where each batch lies among the buckets' samples, when those are put in a row.
    fn cuts(&self) -> Vec<Range<usize>> {
        let (mut cuts, mut start, mut bucket_end, len) = (Vec::new(), 0, 0, self.len());
        for bucket in &self.buckets {
            bucket_end += bucket.indices.len();
            let fitting = self.max_tokens.map_or(usize::MAX, |most| most / bucket.length.max(1));
            let size = fitting.min(self.max_batch_size).max(1);
            let limit = if self.borrows { len } else { bucket_end };
            while start < bucket_end {
                let end = start + size.min(limit - start);
                if end - start == size || !self.drop_last {
                    cuts.push(start..end);
                }
                start = end;
            }
        }
        cuts
    }
}

impl Sampler for BucketSampler {
    fn order(&self, epoch: &Epoch) -> Order {
        let (mut rng, mut cuts) = (epoch.rng(), self.cuts());
        let mut row = Vec::with_capacity(self.len());
        for bucket in &self.buckets {
            let start = row.len();
            row.extend_from_slice(&bucket.indices);
            if self.shuffle {
                rng.shuffle(&mut row[start..]);
            }
        }
        if self.shuffle {
            rng.shuffle(&mut cuts);
        }
        Order::from_batches(cuts.into_iter().map(|cut| row[cut].iter().copied()))
    }

    fn batching(&self) -> Batching {
        Batching::Uneven
    }

    fn num_samples(&self, _: usize) -> usize {
        self.cuts().iter().map(Range::len).sum()
    }

    fn validate(&self, dataset_len: usize) -> Result<()> {
        check_one_each("keys, sizes or lengths", self.len(), dataset_len)?;
        if self.max_batch_size == 0 {
            return Err(argument("the sampler's batch size is 0; give at least 1"));
        }
        if let Some((most, longest)) = self.max_tokens.zip(self.buckets.first())
            && longest.length > most
        {
            let cause = format!(
                "its {} tokens are more than max_tokens, which is {most}; raise that, or cut the sequences short",
                longest.length
            );
            return Err(argument(cause).with_samples([longest.indices[0]]));
        }
        if dataset_len > 0 && self.cuts().is_empty() {
            return Err(argument(format!(
                "drop_last would drop all {dataset_len} samples, since no batch is full; make the batches smaller, or keep those"
            )));
        }
        Ok(())
    }
}
