use std::sync::Arc;

use ndarray::ArrayView2;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::failure::{argument, incompatible};
use crate::image::plan::Op;
use crate::transform::Transform;
use crate::{Depth, Image, Result};

/// Flattens an f32 image in CHW order, subtracts a mean and multiplies by a matrix, as ZCA
/// whitening does.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct LinearTransformation {
    #[serde(deserialize_with = "read_rows", serialize_with = "write_rows")]
    transformation_matrix: Arc<[Vec<f32>]>,
    mean_vector: Vec<f32>,
}

fn read_rows<'de, D: Deserializer<'de>>(file: D) -> Result<Arc<[Vec<f32>]>, D::Error> {
    crate::transform::file::matrix(file).map(Arc::from)
}

fn write_rows<S: Serializer>(rows: &[Vec<f32>], file: S) -> Result<S::Ok, S::Error> {
    rows.serialize(file)
}

impl LinearTransformation {
    /// Computes `(image - mean_vector) * transformation_matrix`. The matrix is square, with a side
    /// of the number of values in an image.
    pub fn new<'a>(
        transformation_matrix: impl Into<ArrayView2<'a, f32>>,
        mean_vector: impl Into<Vec<f32>>,
    ) -> Self {
        let rows =
            transformation_matrix.into().rows().into_iter().map(|row| row.to_vec()).collect();
        Self { transformation_matrix: rows, mean_vector: mean_vector.into() }
    }

    fn check_shape(&self) -> Result<()> {
        let side = self.mean_vector.len();
        if side == 0
            || self.transformation_matrix.len() != side
            || self.transformation_matrix.iter().any(|row| row.len() != side)
        {
            return Err(argument(format!(
                "mean_vector has {side} values; give a square transformation_matrix with as many rows, and at least one"
            )));
        }
        Ok(())
    }
}

impl Transform for LinearTransformation {
    fn transform(&self, mut image: Image) -> Result<Image> {
        self.check_shape()?;
        let (len, side) = (image.size().pixels() * image.channels(), self.mean_vector.len());
        if image.depth() != Depth::F32 || len != side {
            return Err(incompatible(format!(
                "it takes {side} f32 values, but the image has {len} of {}; put it after Resize and ToTensor",
                image.depth()
            )));
        }
        image =
            image.run(Op::Linear(self.mean_vector.clone(), self.transformation_matrix.clone()))?;
        // Looking through the whole matrix for each image would double the work.
        if !image.render()?.values::<f32>().iter().all(|value| value.is_finite()) {
            self.validate()?;
        }
        Ok(image)
    }

    fn validate(&self) -> Result<()> {
        self.check_shape()?;
        if !self
            .transformation_matrix
            .iter()
            .flatten()
            .chain(&self.mean_vector)
            .all(|value| value.is_finite())
        {
            return Err(argument(
                "transformation_matrix or mean_vector holds NaN or infinity; give finite numbers",
            ));
        }
        Ok(())
    }
}

impl std::fmt::Debug for LinearTransformation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("LinearTransformation")
            .field("side", &self.mean_vector.len())
            .finish_non_exhaustive()
    }
}
