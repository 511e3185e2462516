//! The targets of a dataset of files, as they are held.

use std::ops::Index;
use std::sync::OnceLock;

use stoker_core::cpu::prefetch;
use stoker_store::shards::Dictionary;

use crate::Result;

pub(in crate::dataset) enum Targets<T> {
    Whole(Vec<T>),
    /// A target for each entry of the dictionary, which tells each sample's.
    Coded {
        dictionary: Dictionary,
        targets: Vec<T>,
    },
    /// A number for each class would take gigabytes, so only each sample's labels are held.
    MultiHot {
        labels: Vec<Vec<usize>>,
        classes: usize,
        expand: fn(&[usize], usize) -> T,
        /// The targets that have been asked for by reference.
        lent: Box<[OnceLock<T>]>,
    },
}

impl Targets<Vec<f32>> {
    pub fn multi_hot(labels: Vec<Vec<usize>>, classes: usize) -> Self {
        let expand = |labels: &[usize], classes| {
            let mut target = vec![0.0; classes];
            labels.iter().for_each(|&label| target[label] = 1.0);
            target
        };
        let lent = labels.iter().map(|_| OnceLock::new()).collect();
        Self::MultiHot { labels, classes, expand, lent }
    }
}

impl<T> Targets<T> {
    pub fn len(&self) -> usize {
        match self {
            Self::Whole(targets) => targets.len(),
            Self::Coded { dictionary, .. } => dictionary.files().len(),
            Self::MultiHot { labels, .. } => labels.len(),
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &T> {
        (0..self.len()).map(|index| &self[index])
    }

    /// Only a dictionary can fail, since large data reads its shards' labels as they are needed.
    pub fn get(&self, index: usize) -> Result<&T> {
        Ok(match self {
            Self::Whole(targets) => &targets[index],
            Self::Coded { dictionary, targets } => &targets[dictionary.position(index)?],
            Self::MultiHot { labels, classes, expand, lent } => {
                lent[index].get_or_init(|| expand(&labels[index], *classes))
            }
        })
    }

    /// A shuffled sample's target is seldom in the processor's cache. Any `index` will do.
    pub fn prefetch(&self, index: usize) {
        match self {
            Self::Whole(targets) => prefetch(targets, index),
            Self::Coded { dictionary, .. } if index < self.len() => dictionary.prefetch(index),
            _ => {}
        }
    }

    /// Unlike `get`, this leaves nothing behind.
    pub fn cloned(&self, index: usize) -> Result<T>
    where
        T: Clone,
    {
        match self {
            Self::MultiHot { labels, classes, expand, .. } => Ok(expand(&labels[index], *classes)),
            _ => self.get(index).cloned(),
        }
    }
}

impl<T> Index<usize> for Targets<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        self.get(index).unwrap_or_else(|error| panic!("{error}"))
    }
}
