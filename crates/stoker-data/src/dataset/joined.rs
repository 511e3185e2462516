use std::error::Error;
use std::path::PathBuf;

use burn_dataset::Dataset;
use stoker_vision::internal::{borrowing_scopes, lending_scopes};

use super::classes::Numbering;
use super::keys::{self, len_and_keys};
use super::labelled::ClassList;
use super::{
    Blocks, Labelled, NamedClasses, Paths, Retargeted, Sample, Sharded, Subset, assert_in_range,
};
use crate::Result;

/// Datasets one after another.
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let photos = Joined::new([ImageFolder::open("2025")?, ImageFolder::open("2026")?])?;
/// let mixture = MixtureSampler::new(photos.lens(), [0.3, 0.7]);
/// let with_cifar = Joined::pair(photos, Cifar10::builder().train()?)?;
/// # Ok::<(), burn_stoker::Error>(())
/// ```
///
/// [`new`](Self::new) matches classes by name, and warns of two names that differ only in letter case, spaces, dashes or underscores.
/// To evaluate on one part with the joined labels, open it with `.classes(joined.classes())`. The join must come before `transform`, `combined` and `WithLabels`, after which a target need not be its label. So must
/// [`NamedClasses`](super::NamedClasses)' methods.
#[derive(Debug, Clone)]
pub struct Joined<D> {
    parts: Vec<D>,
    /// The index past each part's last sample.
    ends: Vec<usize>,
}

/// A part of a [`Joined::pair`].
#[derive(Debug, Clone)]
pub enum Either<A, B> {
    /// The one whose samples come first.
    First(A),
    /// The other.
    Second(B),
}

impl<D> Joined<D> {
    /// Matches the classes by name. The first part keeps its labels, and each new name takes the next.
    pub fn new<I, E>(parts: impl IntoIterator<Item: NamedClasses<Output = D>>) -> Result<Self>
    where
        D: Dataset<I, E>,
        E: Error + Send + Sync + 'static,
    {
        let parts = Vec::from_iter(parts);
        let lists = Vec::from_iter(parts.iter().map(NamedClasses::class_names));
        let parts = parts.into_iter().zip(Numbering::onto_union(&lists));
        let matched = parts.map(|(part, numbering)| part.renumbered(numbering));
        Ok(Self::unmatched(matched.collect::<Result<Vec<_>>>()?))
    }

    /// Leaves the targets as they are, for those that are no classes.
    pub fn unmatched<I, E>(parts: impl IntoIterator<Item = D>) -> Self
    where
        D: Dataset<I, E>,
        E: Error + Send + Sync + 'static,
    {
        let (parts, mut end) = (Vec::from_iter(parts), 0);
        let ends = parts.iter().map(|part| {
            end += part.len();
            end
        });
        Self { ends: ends.collect(), parts }
    }

    /// The datasets, with their new labels.
    pub fn parts(&self) -> &[D] {
        &self.parts
    }

    /// Each part's number of samples.
    pub fn lens(&self) -> Vec<usize> {
        (0..self.parts.len()).map(|part| self.ends[part] - self.start_of(part)).collect()
    }

    /// Which part the sample at `index` is of, and its index there.
    ///
    /// # Panics
    /// If `index` is out of range.
    #[doc(hidden)]
    pub fn locate(&self, index: usize) -> (usize, usize) {
        assert_in_range(index, self.start_of(self.parts.len()));
        let part = self.ends.partition_point(|&end| end <= index);
        (part, index - self.start_of(part))
    }

    fn start_of(&self, part: usize) -> usize {
        part.checked_sub(1).map_or(0, |before| self.ends[before])
    }
}

impl<A: Labelled + Dataset<Sample>, B: Labelled + Dataset<Sample>>
    Joined<Retargeted<Subset<Either<A, B>>>>
{
    /// As [`new`](Self::new), for two datasets of different types.
    pub fn pair(first: A, second: B) -> Result<Self> {
        Self::new([Either::First(first), Either::Second(second)])
    }
}

impl<D: Dataset<I, E>, I, E: Error + Send + Sync + 'static> Dataset<I, E> for Joined<D> {
    #[inline]
    fn get(&self, index: usize) -> Result<I, E> {
        let (part, index) = self.locate(index);
        self.parts[part].get(index)
    }

    /// Each part gets one call, and the scopes of its own samples.
    fn get_many(&self, indices: Vec<usize>) -> Result<Vec<I>, E> {
        let mut wanted = Vec::from_iter(indices.iter().map(|&index| self.locate(index)).zip(0..));
        wanted.sort_by_key(|&((part, _), _)| part);
        let mut items = Vec::from_iter(indices.iter().map(|_| None));
        borrowing_scopes(|scopes| {
            let has_scopes = scopes.len() == indices.len();
            for group in wanted.chunk_by(|((one, _), _), ((next, _), _)| one == next) {
                let (own, places): (_, Vec<usize>) =
                    group.iter().map(|&((_, index), place)| (index, place)).unzip();
                let mut lent =
                    places.iter().filter(|_| has_scopes).map(|&place| scopes[place]).collect();
                let found = lending_scopes(&mut lent, || self.parts[group[0].0.0].get_many(own))?;
                places.iter().zip(lent).for_each(|(&place, scope)| scopes[place] = scope);
                places.iter().zip(found).for_each(|(&place, item)| items[place] = Some(item));
            }
            Ok(items.into_iter().flatten().collect())
        })
    }

    fn len(&self) -> usize {
        let of_parts = || len_and_keys(|| self.parts.iter().map(D::len).sum()).1;
        keys::answer(self.start_of(self.parts.len()), of_parts)
    }
}

/// The labels are matched by their classes' names, even where the targets are [not](Joined::unmatched).
impl<D: Labelled> Joined<D> {
    /// Its labels, given those of each part.
    fn own_labels(&self, labels: Vec<Vec<usize>>) -> Vec<usize> {
        let all = ClassList::merged(&self.classes());
        let of_part = |(part, labels): (&D, Vec<usize>)| {
            let new = Vec::from_iter(part.classes().iter().map(|name| all.position(name)));
            // A label that has no name cannot be matched, so it stays as it is.
            labels.into_iter().map(move |old| new.get(old).copied().flatten().unwrap_or(old))
        };
        self.parts.iter().zip(labels).flat_map(of_part).collect()
    }
}

impl<D: Labelled> Labelled for Joined<D> {
    fn labels(&self) -> Vec<usize> {
        self.own_labels(self.parts.iter().map(D::labels).collect())
    }

    fn try_labels(&self) -> Result<Vec<usize>> {
        Ok(self.own_labels(self.parts.iter().map(D::try_labels).collect::<Result<_>>()?))
    }

    fn classes(&self) -> Vec<String> {
        ClassList::merged(&Vec::from_iter(self.parts.iter().flat_map(D::classes))).into_names()
    }

    fn labels_are_targets(&self) -> bool {
        let all = self.classes();
        self.parts.iter().all(|part| part.labels_are_targets() && all.starts_with(&part.classes()))
    }
}

impl<D: Paths> Paths for Joined<D> {
    fn path_of(&self, index: usize) -> Option<PathBuf> {
        let (part, index) = self.locate(index);
        self.parts[part].path_of(index)
    }
}

impl<D: Sharded> Sharded for Joined<D> {
    fn blocks(&self) -> Result<Blocks> {
        Ok(Blocks::joined(&self.parts.iter().map(D::blocks).collect::<Result<Vec<_>>>()?))
    }
}

macro_rules! on_either {
    ($trait:path, [$($generics:tt)*], $(fn $method:ident($($argument:ident: $type:ty),*) -> $output:ty;)*) => {
        impl<A: $trait, B: $trait, $($generics)*> $trait for Either<A, B> {$(
            fn $method(&self, $($argument: $type),*) -> $output {
                match self {
                    Self::First(part) => part.$method($($argument),*),
                    Self::Second(part) => part.$method($($argument),*),
                }
            }
        )*}
    };
}

on_either! { Dataset<I, E>, [I, E: Error + Send + Sync + 'static],
    fn get(index: usize) -> Result<I, E>;
    fn get_many(indices: Vec<usize>) -> Result<Vec<I>, E>;
    fn len() -> usize;
}
on_either! { Labelled, [],
    fn labels() -> Vec<usize>;
    fn classes() -> Vec<String>;
    fn labels_are_targets() -> bool;
}
on_either! { Paths, [], fn path_of(index: usize) -> Option<PathBuf>; }
on_either! { Sharded, [], fn blocks() -> Result<Blocks>; }
