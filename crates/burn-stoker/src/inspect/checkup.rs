use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use burn::data::dataset::Dataset;
use rayon::prelude::*;
use sha2::{Digest, Sha256};
use stoker_vision::internal::stored_channels;

use super::single::little_endian_bytes;
use super::{AnyDataset, AnyTarget};
use crate::failure::catch_panic;
use crate::{Depth, Error, Layout, Result};

/// What decoding every sample of some data found.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Checkup {
    /// The number of samples in all splits.
    pub count: usize,
    /// Why each sample that cannot be read cannot.
    pub bad_samples: Vec<Error>,
    /// Each pair of channel count and depth that occurs, the commonest first.
    pub forms: Vec<Form>,
    /// The split and the name of each class with no samples there.
    pub empty_classes: Vec<(Option<String>, String)>,
    /// Each group of samples whose decoded pixels are the same, in one split or across several.
    pub duplicates: Vec<Vec<SampleId>>,
    /// The files in a folder that are not samples.
    pub ignored: Vec<PathBuf>,
}

/// The images that are stored with one number of channels and one depth.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Form {
    /// In the file, before any conversion to RGB.
    pub channels: usize,
    /// The type of the values.
    pub depth: Depth,
    /// The number of images.
    pub count: usize,
    /// The first of them.
    pub example: SampleId,
}

/// Tells a sample from all others. It prints as its file, or else as its split and index.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct SampleId {
    /// The split's name, if the data has splits.
    pub split: Option<String>,
    /// The index in that split.
    pub index: usize,
    /// The image's file, if it has one of its own.
    pub path: Option<PathBuf>,
}

impl fmt::Display for SampleId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.path, &self.split) {
            (Some(path), _) => path.display().fmt(f),
            (None, Some(split)) => write!(f, "{split} sample {}", self.index),
            (None, None) => write!(f, "sample {}", self.index),
        }
    }
}

struct Examined {
    id: SampleId,
    channels: usize,
    depth: Depth,
    digest: [u8; 32],
}

impl Checkup {
    /// Decodes every sample of `splits`, on all cores, and calls `progress` after each.
    pub fn run(splits: &[AnyDataset], progress: impl Fn() + Send + Sync) -> Self {
        let (mut checkup, mut groups) = (Self::default(), BTreeMap::<_, Vec<_>>::new());
        for dataset in splits {
            let attempt = |index| {
                let outcome = catch_panic("the data set", || examine(dataset, index));
                progress();
                outcome.map_err(|error| error.with_samples([index]).with_path(&dataset.origin))
            };
            let outcomes: Vec<_> = (0..dataset.len()).into_par_iter().map(attempt).collect();
            for outcome in outcomes {
                match outcome {
                    Ok(examined) => {
                        checkup.count_form(&examined);
                        groups
                            .entry(examined.digest)
                            .or_default()
                            .push((checkup.count, examined.id));
                    }
                    Err(error) => checkup.bad_samples.push(error),
                }
                checkup.count += 1;
            }
            let empty = dataset.class_counts().into_iter().filter(|&(_, count)| count == 0);
            checkup.empty_classes.extend(empty.map(|(name, _)| (dataset.split.clone(), name)));
            checkup.ignored.extend(dataset.ignored());
        }
        let mut groups: Vec<_> = groups.into_values().filter(|group| group.len() > 1).collect();
        groups.sort_by_key(|group| group[0].0);
        checkup.duplicates =
            groups.into_iter().map(|group| group.into_iter().map(|(_, id)| id).collect()).collect();
        checkup.forms.sort_by_key(|form| std::cmp::Reverse(form.count));
        checkup
    }

    fn count_form(&mut self, &Examined { ref id, channels, depth, .. }: &Examined) {
        match self.forms.iter_mut().find(|form| (form.channels, form.depth) == (channels, depth)) {
            Some(form) => form.count += 1,
            None => self.forms.push(Form { channels, depth, count: 1, example: id.clone() }),
        }
    }
}

fn examine(dataset: &AnyDataset, index: usize) -> Result<Examined> {
    let sample = dataset.get(index).map_err(Error::other)?;
    if let AnyTarget::Mask(mask) = &sample.target {
        mask.image().clone().load()?;
    }
    let image = sample.image.with_layout(Layout::Hwc);
    let (channels, depth, bytes) =
        (stored_channels(&image), image.depth(), little_endian_bytes(&image)?);
    let is_finite = |value: &[u8; 4]| f32::from_le_bytes(*value).is_finite();
    if depth == Depth::F32 && !bytes.as_chunks().0.iter().all(is_finite) {
        let problem =
            "the image holds NaN or infinity, which would spoil training; replace those values";
        return Err(crate::failure::bad_file(image.path().unwrap_or(&dataset.origin), problem));
    }
    let digest = Sha256::new()
        .chain_update(format!("{:?}{depth}", image.shape()))
        .chain_update(bytes)
        .finalize()
        .into();
    let id =
        SampleId { split: dataset.split.clone(), index, path: image.path().map(PathBuf::from) };
    Ok(Examined { id, channels, depth, digest })
}
