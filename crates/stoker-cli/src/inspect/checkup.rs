use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::path::PathBuf;

use burn::data::dataset::Dataset;
use burn_stoker::dataset::Sample;
use burn_stoker::inspect::{AnyDataset, AnyTarget, Concern, Warning};
use burn_stoker::{Depth, Error, Layout, Result};
use rayon::prelude::*;
use stoker_core::failure::{bad_file, catch_panic};
use stoker_vision::internal::{file_notes, little_endian_bytes, stored_channels};
use xxhash_rust::xxh3::xxh3_128;

use super::box_survey::{BoxSurvey, empty_boxes};

/// What decoding every sample of some data found.
#[derive(Debug, Clone, Default)]
pub struct Checkup {
    /// The number of samples in all splits.
    pub count: usize,
    /// Why each sample that cannot be read cannot. One with several bad boxes is here for each.
    pub bad_samples: Vec<Error>,
    /// Each pair of channel count and depth that occurs, the commonest first.
    pub forms: Vec<Form>,
    /// The split and the name of each class with no samples there.
    pub empty_classes: Vec<(Option<String>, String)>,
    /// Each group of samples whose decoded pixels are the same, in one split or across several.
    pub duplicates: Vec<Vec<SampleId>>,
    /// The files in a folder that are not samples.
    pub ignored: Vec<PathBuf>,
    /// All other findings, those of one kind together.
    pub warnings: Vec<Warning>,
}

/// The images that are stored with one number of channels and one depth.
#[derive(Debug, Clone, PartialEq, Eq)]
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
    /// Among a billion images, two different ones share it by a chance of one in 10^20.
    digest: ([usize; 3], String, u128),
    warnings: Vec<Warning>,
    boxes: BoxSurvey,
}

impl Checkup {
    /// Decodes and verifies every sample of `splits`, on all cores, and calls `progress` after each.
    pub fn run(splits: &[AnyDataset], progress: impl Fn() + Send + Sync) -> Self {
        let (mut checkup, mut groups) = (Self::default(), BTreeMap::<_, Vec<_>>::new());
        for dataset in splits {
            let (about, mut boxes) = (dataset.about(), BoxSurvey::default());
            let attempt = |index| {
                let outcome = catch_panic("the dataset", || examine(dataset, index));
                progress();
                outcome.map_err(|error| error.with_samples([index]).with_path(&about.origin))
            };
            let outcomes: Vec<_> = (0..dataset.len()).into_par_iter().map(attempt).collect();
            for outcome in outcomes {
                match outcome {
                    Ok(examined) => {
                        checkup.count_form(&examined);
                        checkup.warnings.extend(examined.warnings);
                        boxes.add(examined.boxes);
                        groups
                            .entry(examined.digest)
                            .or_default()
                            .push((checkup.count, examined.id));
                    }
                    Err(error) => checkup.bad_samples.push(error),
                }
                checkup.count += 1;
            }
            let empty = about.classes.iter().filter(|&(_, count)| *count == 0);
            checkup
                .empty_classes
                .extend(empty.map(|(name, _)| (about.split.clone(), name.clone())));
            checkup.ignored.extend_from_slice(&about.ignored);
            checkup.bad_samples.extend_from_slice(&about.bad_targets);
            checkup.warnings.extend_from_slice(&about.warnings);
            let suspicion = boxes.suspicion(about);
            checkup.warnings.extend(suspicion.map(|error| Warning::new(Concern::BoxFormat, error)));
        }
        // What concerns all the splits is told by each.
        let (mut told, mut listed) = (HashSet::new(), HashSet::new());
        checkup.warnings.retain(|warning| told.insert(warning.details.to_string()));
        checkup.ignored.retain(|path| listed.insert(path.clone()));
        checkup.warnings.sort_by_key(|warning| warning.concern);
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
    let (sample, origin) = (dataset.get_verified(index)?, &dataset.about().origin);
    let mut warnings = warnings_of(&sample);
    for Warning { details, .. } in &mut warnings {
        *details =
            details.clone().with_samples([index]).with_path(sample.image.path().unwrap_or(origin));
    }
    let boxes = sample.target.boxes().as_ref().map(BoxSurvey::of).unwrap_or_default();
    let image = sample.image.with_layout(Layout::Hwc);
    let (channels, depth, bytes) =
        (stored_channels(&image), image.depth(), little_endian_bytes(&image)?);
    let is_finite = |value: &[u8; 4]| f32::from_le_bytes(*value).is_finite();
    if depth == Depth::F32 && !bytes.as_chunks().0.iter().all(is_finite) {
        let problem =
            "the image holds NaN or infinity, which would spoil training; replace those values";
        return Err(bad_file(image.path().unwrap_or(origin), problem));
    }
    let digest = (image.shape(), depth.to_string(), xxh3_128(&bytes));
    let id = SampleId {
        split: dataset.about().split.clone(),
        index,
        path: image.path().map(PathBuf::from),
    };
    Ok(Examined { id, channels, depth, digest, warnings, boxes })
}

fn warnings_of(sample: &Sample<AnyTarget>) -> Vec<Warning> {
    let mask = if let AnyTarget::Mask(mask) = &sample.target { Some(mask.image()) } else { None };
    let mut warnings = Vec::new();
    for (image, is_mask) in
        std::iter::once((&sample.image, false)).chain(mask.map(|mask| (mask, true)))
    {
        let (Some(notes), Some(path)) = (file_notes(image), image.path()) else { continue };
        let warning =
            |concern| move |error: &Error| Warning::new(concern, error.clone().with_path(path));
        warnings.extend(notes.dropped.iter().map(warning(Concern::DroppedBands)));
        warnings.extend(notes.flaw.iter().map(warning(Concern::FlawedFile)));
        warnings.extend(notes.orientation.iter().map(warning(Concern::Orientation)));
        if is_mask && notes.is_lossy {
            let cause = "this mask's compression is lossy, which invents class ids at every edge; export the masks again as PNG";
            warnings.push(Warning::new(Concern::LossyMask, bad_file(path, cause)));
        }
    }
    if let (Some(boxes), Some(path)) = (&sample.target.boxes(), sample.image.path()) {
        warnings.extend(empty_boxes(boxes).into_iter().map(|empty| {
            let cause = format!(
                "the box {empty:?} has no area in the image; SanitizeBoundingBoxes drops it"
            );
            Warning::new(Concern::EmptyBox, bad_file(path, cause))
        }));
    }
    warnings
}
