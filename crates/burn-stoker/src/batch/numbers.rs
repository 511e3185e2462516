//! Batches of numbers, arrays and sequences. `stoker_data::collate` stacks and pads them, and this uploads them.

use std::sync::Arc;

use ndarray::{ArrayBase, Data, Ix0, Ix1, Ix2, Ix3, Ix4, Ix5, Ix6, IxDyn};
use stoker_data::collate::{Number, Padded, Row, Sequence, Stored, pad};

use super::collate::{Collate, collate_by_stage};
use super::library::{
    Basic, Bool, Device, Element, Float, HostArray, Int, MaybeClone, Tensor, reshape,
};
use super::staging::{Pending, Staging};
use super::upload::{self, exact_floats};
use crate::Result;
use crate::failure::argument;

/// A number, with the kind of tensor that holds it.
pub trait Scalar: Number<Stored: Element> {
    /// `Float` or `Int`.
    type Kind: Basic;

    /// The tensor of `array`, which has `D` axes.
    fn upload<const D: usize>(
        array: HostArray<Self::Stored>,
        device: &Device,
    ) -> Tensor<D, Self::Kind>;
}

/// For values that lie in order already.
fn stage_flat<N: Scalar, const D: usize>(
    values: Vec<N>,
    shape: [usize; D],
    staging: &Staging,
) -> Result<Pending<Tensor<D, N::Kind>>> {
    let array = HostArray::of_flat(values, shape.into(), staging.batch)?;
    Ok(Box::new(|device| Ok(N::upload::<D>(array, device))))
}

impl<N: Scalar, const LEN: usize> Collate for [N; LEN] {
    type Batch = Tensor<2, N::Kind>;

    collate_by_stage!();

    fn stage(rows: Vec<Self>, staging: &mut Staging<'_>) -> Result<Pending<Self::Batch>> {
        let shape = [rows.len(), LEN];
        stage_flat(rows.into_flattened(), shape, staging)
    }
}

impl<N: Scalar, const LEN: usize, const WIDTH: usize> Collate for [[N; WIDTH]; LEN] {
    type Batch = Tensor<3, N::Kind>;

    collate_by_stage!();

    fn stage(rows: Vec<Self>, staging: &mut Staging<'_>) -> Result<Pending<Self::Batch>> {
        let shape = [rows.len(), LEN, WIDTH];
        stage_flat(rows.into_flattened().into_flattened(), shape, staging)
    }
}

impl<S: Data<Elem = N> + Send + 'static, N: Scalar> Collate for ArrayBase<S, Ix0, N> {
    type Batch = Tensor<1, N::Kind>;

    collate_by_stage!();

    fn stage(arrays: Vec<Self>, staging: &mut Staging<'_>) -> Result<Pending<Self::Batch>> {
        stage_flat(arrays.iter().map(|array| array[()]).collect(), [arrays.len()], staging)
    }
}

/// A row, with the tensor that a stack of them becomes.
pub trait Stack: Row<Number: Scalar> {
    /// It has one axis more than the row.
    type Tensor: 'static;

    /// The tensor of `array`.
    fn upload(array: HostArray<Stored<Self>>, device: &Device) -> Self::Tensor;
}

macro_rules! stacks {
    ($([$($parameter:tt)*] $row:ty: $rank:literal),*) => {$(
        impl<N: Scalar, $($parameter)*> Stack for $row {
            type Tensor = Tensor<$rank, N::Kind>;

            fn upload(array: HostArray<N::Stored>, device: &Device) -> Self::Tensor {
                N::upload::<$rank>(array, device)
            }
        }
    )*};
}

stacks!([] Vec<N>: 2, [] Arc<[N]>: 2, [const WIDTH: usize] Vec<[N; WIDTH]>: 3);

/// `Collate` for rows that all have one shape.
macro_rules! collate_by_stacking {
    () => {
        type Batch = <Self as Stack>::Tensor;

        collate_by_stage!();

        fn stage(rows: Vec<Self>, staging: &mut Staging<'_>) -> Result<Pending<Self::Batch>> {
            let array = HostArray::of_rows(&rows, staging.batch)?;
            Ok(Box::new(|device| Ok(<Self as Stack>::upload(array, device))))
        }
    };
}

/// `Collate` for rows that are padded with zeros.
macro_rules! collate_by_padding {
    () => {
        type Batch = SequenceBatch;

        collate_by_stage!();

        fn stage(rows: Vec<Self>, staging: &mut Staging<'_>) -> Result<Pending<Self::Batch>> {
            Collate::stage(rows.into_iter().map(Sequence::new).collect(), staging)
        }
    };
}

macro_rules! scalars {
    ($kind:ty, $upload:path, $collate_rows:ident: $($number:ty),*) => {$(
        impl Scalar for $number {
            type Kind = $kind;

            fn upload<const D: usize>(array: HostArray<Self::Stored>, device: &Device) -> Tensor<D, $kind> {
                $upload(array, device)
            }
        }

        impl Collate for $number {
            type Batch = Tensor<1, $kind>;

            collate_by_stage!();

            fn stage(values: Vec<Self>, staging: &mut Staging<'_>) -> Result<Pending<Self::Batch>> {
                let shape = [values.len()];
                stage_flat(values, shape, staging)
            }
        }

        impl Collate for Vec<$number> {
            $collate_rows!();
        }

        impl Collate for Arc<[$number]> {
            $collate_rows!();
        }
    )*};
}

scalars!(Float, exact_floats, collate_by_stacking: f32, f64);
scalars!(Int, upload::array, collate_by_padding: bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

impl<N: Scalar, const WIDTH: usize> Collate for Vec<[N; WIDTH]> {
    collate_by_stacking!();
}

macro_rules! arrays {
    ($($dimension:ty: $rank:literal),*) => {$(
        stacks!([S: Data<Elem = N> + Send + 'static] ArrayBase<S, $dimension, N>: $rank);

        impl<S: Data<Elem = N> + Send + 'static, N: Scalar> Collate for ArrayBase<S, $dimension, N> {
            collate_by_stacking!();
        }
    )*};
}

arrays!(Ix1: 2, Ix2: 3, Ix3: 4, Ix4: 5, Ix5: 6, Ix6: 7);

/// A batch of arrays whose rank is known only at run time.
#[derive(Debug, MaybeClone)]
pub struct ArrayBatch<K: Basic = Float> {
    values: Tensor<1, K>,
    shape: Vec<usize>,
}

impl<K: Basic> ArrayBatch<K> {
    /// The number of samples, and the sides of each.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The tensor of that shape.
    ///
    /// # Errors
    /// If the shape does not have `D` axes.
    pub fn into_tensor<const D: usize>(self) -> Result<Tensor<D, K>> {
        let Self { values, shape } = self;
        <[usize; D]>::try_from(shape).map(|shape| reshape(values, shape)).map_err(|shape| {
            argument(format!(
                "a batch of the shape {shape:?} is no Tensor<{D}>; ask for a Tensor<{}>",
                shape.len()
            ))
        })
    }
}

impl<S: Data<Elem = N> + Send + 'static, N: Scalar> Stack for ArrayBase<S, IxDyn, N> {
    type Tensor = ArrayBatch<N::Kind>;

    fn upload(HostArray { values, shape }: HostArray<N::Stored>, device: &Device) -> Self::Tensor {
        let flat = HostArray { shape: vec![shape.iter().product()], values };
        ArrayBatch { values: N::upload::<1>(flat, device), shape }
    }
}

impl<S: Data<Elem = N> + Send + 'static, N: Scalar> Collate for ArrayBase<S, IxDyn, N> {
    collate_by_stacking!();
}

/// Sequences, each padded at its end to one length. The values are token ids by default.
#[derive(Debug, MaybeClone)]
#[non_exhaustive]
pub struct SequenceBatch<T = Tensor<2, Int>> {
    /// `[batch, length]`, and any further axes that the sequences have. The length is at least 1.
    pub values: T,
    /// Each sequence's length before it was padded.
    pub lengths: Vec<usize>,
    /// `[batch, length]`: true for padding, as the `mask_pad` of burn's attention takes it.
    pub padding_mask: Tensor<2, Bool>,
}

impl<R: Stack> Collate for Sequence<R> {
    type Batch = SequenceBatch<R::Tensor>;

    collate_by_stage!();

    fn stage(sequences: Vec<Self>, staging: &mut Staging<'_>) -> Result<Pending<Self::Batch>> {
        let Padded { array, lengths, is_padding } = pad(&sequences, staging.batch)?;
        Ok(Box::new(|device| {
            let padding_mask = upload::array(is_padding, device);
            Ok(SequenceBatch { values: R::upload(array, device), lengths, padding_mask })
        }))
    }
}
