//! Batches of values that some samples lack.

use std::path::PathBuf;
use std::sync::Arc;

use ndarray::{ArrayBase, RawData};
use stoker_data::collate::{Row, Sequence};

use super::collate::{Collate, Visit, collate_by_stage};
use super::library::{Bool, HostArray, MaybeClone, Tensor};
use super::numbers::Scalar;
use super::staging::{Pending, Staging};
use super::upload;
use crate::dataset::Frames;
use crate::target::{Boxes, Dense, Flow, Instances, KeyPoints, Mask, RotatedBoxes};
use crate::{Image, Result};

/// Numbers that some samples lack.
#[derive(Debug, MaybeClone)]
#[non_exhaustive]
pub struct OptionBatch<T = Tensor<1>> {
    /// It has a row for every sample, which is 0 where the sample has none.
    pub values: T,
    /// `[batch]`: whether each sample has one.
    pub present: Tensor<1, Bool>,
}

/// Values that some samples lack, and for which nothing can stand in, such as masks.
#[derive(Debug, MaybeClone)]
#[non_exhaustive]
pub struct PartialBatch<T> {
    /// The batch of those samples that have one, unless none has.
    pub values: Option<T>,
    /// The place of each of those samples in the whole batch.
    pub positions: Vec<usize>,
}

/// Says how an `Option` of the type is batched.
#[diagnostic::on_unimplemented(
    message = "an `Option` of `{Self}` cannot be gathered into a batch",
    note = "derive `Collate` for a struct that holds it, or keep it on the host with `#[collate(list)]`"
)]
pub trait CollateOption: Collate {
    /// The batch of the options.
    type Options;

    /// As `Collate::stage`.
    fn stage_options(
        options: Vec<Option<Self>>,
        staging: &mut Staging<'_>,
    ) -> Result<Pending<Self::Options>>;
}

impl<T: CollateOption> Collate for Option<T> {
    type Batch = T::Options;

    collate_by_stage!();

    fn stage(options: Vec<Self>, staging: &mut Staging<'_>) -> Result<Pending<Self::Batch>> {
        T::stage_options(options, staging)
    }

    #[inline]
    fn visit_images(&mut self, visit: &mut impl Visit) -> Result<()> {
        self.as_mut().map_or(Ok(()), |value| value.visit_images(visit))
    }
}

fn stage_filled<T: Collate + Copy>(
    options: Vec<Option<T>>,
    zero: T,
    staging: &mut Staging,
) -> Result<Pending<OptionBatch<T::Batch>>> {
    let present = HostArray::collect(vec![options.len()], options.iter().map(Option::is_some))?;
    let values =
        T::stage(options.into_iter().map(|value| value.unwrap_or(zero)).collect(), staging)?;
    Ok(Box::new(move |device| {
        Ok(OptionBatch { values: values(device)?, present: upload::array(present, device) })
    }))
}

#[diagnostic::do_not_recommend]
impl<N: Scalar + Collate> CollateOption for N {
    type Options = OptionBatch<N::Batch>;

    fn stage_options(
        options: Vec<Option<N>>,
        staging: &mut Staging<'_>,
    ) -> Result<Pending<Self::Options>> {
        stage_filled(options, N::default(), staging)
    }
}

impl<N: Scalar, const LEN: usize> CollateOption for [N; LEN] {
    type Options = OptionBatch<Tensor<2, N::Kind>>;

    fn stage_options(
        options: Vec<Option<Self>>,
        staging: &mut Staging<'_>,
    ) -> Result<Pending<Self::Options>> {
        stage_filled(options, [N::default(); LEN], staging)
    }
}

macro_rules! listed_options {
    ($($text:ty),*) => {$(
        impl CollateOption for $text {
            type Options = Vec<Option<Self>>;

            fn stage_options(options: Vec<Option<Self>>, _: &mut Staging<'_>) -> Result<Pending<Self::Options>> {
                Ok(Box::new(|_| Ok(options)))
            }
        }
    )*};
}

listed_options!(String, &'static str, Arc<str>, PathBuf);

/// Stages the values that are there, as a batch of their own.
pub fn stage_partial<T: Collate>(
    options: Vec<Option<T>>,
    staging: &mut Staging,
) -> Result<Pending<PartialBatch<T::Batch>>> {
    let count = options.len();
    let present =
        options.into_iter().enumerate().filter_map(|(position, value)| Some((position, value?)));
    let (positions, values): (Vec<_>, Vec<_>) = present.unzip();
    let values = match positions.len() {
        0 => None,
        all if all == count => Some(T::stage(values, staging)?),
        _ => {
            let batch = &staging.batch.subset(count, &positions);
            Some(T::stage(values, &mut Staging { batch, ..*staging })?)
        }
    };
    Ok(Box::new(|device| {
        Ok(PartialBatch { values: values.map(|values| values(device)).transpose()?, positions })
    }))
}

macro_rules! partial_options {
    ($([$($parameter:tt)*] $value:ty),*) => {$(
        impl<$($parameter)*> CollateOption for $value
        where
            Self: Collate,
        {
            type Options = PartialBatch<Self::Batch>;

            fn stage_options(options: Vec<Option<Self>>, staging: &mut Staging<'_>) -> Result<Pending<Self::Options>> {
                stage_partial(options, staging)
            }
        }
    )*};
}

partial_options!([] Image, [] Frames, [] Mask, [] Dense, [] Flow);
partial_options!([] Boxes, [] RotatedBoxes, [] KeyPoints, [] Instances);
partial_options!([T] Vec<T>, [T] Arc<[T]>, [R: Row] Sequence<R>, [S: RawData<Elem = N>, D, N] ArrayBase<S, D, N>);
partial_options!([T, const WIDTH: usize, const LEN: usize] [[T; WIDTH]; LEN], [A, B] (A, B), [A, B, C] (A, B, C));
